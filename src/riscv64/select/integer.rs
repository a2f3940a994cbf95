//! Arithmetic on integers and bools.

use super::Selector;
use super::condition::Test;
use crate::backend::risc::{Reg, RiscSelect};
use crate::backend::select::Select;
use crate::l0::{Op, Value};
use crate::riscv64::isa::*;
use crate::riscv64::machine::Riscv64;
use crate::scalar::{BinaryOp, Fault, Scalar, UnaryOp};

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Reg {
        let (inst, scalar) = (self.inst(value), self.scalar(value));
        match (inst.op, &inst.args[..]) {
            (Op::Compare(_), _) => self.materialise(value, false),
            (Op::Binary(op), &[a, b]) => self.integer_binary(value, op, a, b),
            (Op::Unary(UnaryOp::Not), &[a]) if self.fused_comparison(a).is_some() => self.materialise(a, true),
            (Op::Unary(UnaryOp::Not), &[a]) => {
                self.pass_extension(value, [a; 2]);
                let operand = self.low(a);
                self.with_constant([XORI, XOR], operand, Riscv64::image(scalar, scalar.wrap(u64::MAX)) as i64)
            }
            (Op::Unary(op), &[a]) => self.count_bits(op, a),
            (Op::Select, &[condition, a, b]) => {
                self.pass_extension(value, [a, b]);
                let test = self.test(condition);
                self.choose(test, a, b)
            }
            (Op::Index(length), &[index]) => {
                // A negative index is too large when it is read as unsigned.
                let sources = [self.extended(index), self.number(length.into())];
                let branch = self.branch_if(!Test(BLTU, sources));
                self.trap(branch, Fault::Index);
                sources[0]
            }
            _ => Reg::Operand(self.unsupported()),
        }
    }

    fn integer_binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> Reg {
        use BinaryOp::*;
        let (scalar, size) = (self.scalar(value), sized(self.ty(value).size()));
        let (a, b) = if op.is_commutative(scalar) { self.constant_last(a, b) } else { (a, b) };
        let by_sign = |signed: u32, unsigned: u32| if scalar.is_signed() { signed } else { unsigned };
        self.avoid_wrapping(value, op, a, b);
        let raw = match op {
            Add if matches!(scalar, Scalar::U32 | Scalar::U64) && self.constant(b) == Some(1) => {
                return self.checked_increment(a, b);
            }
            Add | Sub | Mul
                if self.constant(b).is_some()
                    && let Some(result) = self.checked_by_constant(op, a, b) =>
            {
                return result;
            }
            Add | Sub => return self.checked_sum(op, a, b),
            Mul if self.constant(b) == Some(2) => return self.checked_sum(Add, a, a),
            Mul => return self.checked_product(value, a, b),
            And | Or | Xor => return self.logic(value, op, a, b),
            Min | Max => return self.min_or_max(op, a, b),
            Quotient | Remainder => {
                let sources = [a, b].map(|operand| self.right_to(4, operand));
                return self
                    .general(if op == Quotient { by_sign(DIV, DIVU) } else { by_sign(REM, REMU) } | size, &sources);
            }
            MulHalves => {
                let half = Scalar::integer(4, scalar.is_signed());
                let sources = [a, b].map(|operand| self.widened(operand, half));
                return self.general(MUL, &sources);
            }
            MulHigh => return self.high_product(value, a, b, 0),
            ShiftRight => return self.shift_right(a, b),
            ShiftLeft => {
                let operand = self.low(a);
                self.shift([SLLI | size, SLL | size], operand, b)
            }
            Rotl | Rotr => self.rotate(op, a, b),
            AddWrap | SubWrap | MulWrap => self.wrapping(op, size, a, b, self.addend(value, b)),
            Div | Rem | Shl | Shr | Lesser | Greater => Reg::Operand(self.unsupported()),
        };
        self.wrapped(value, raw)
    }

    /// A sum, a difference or a product of that size, whose right operand may be a known number.
    fn wrapping(&mut self, op: BinaryOp, size: u32, a: Value, b: Value, number: Option<i64>) -> Reg {
        use BinaryOp::*;
        let first = self.low(a);
        let word = match (op, number) {
            (Add | AddWrap, Some(number)) => return self.with_constant([ADDI | size, ADD | size], first, number),
            (Sub | SubWrap, Some(number)) => {
                return self.with_constant([ADDI | size, ADD | size], first, number.wrapping_neg());
            }
            (_, Some(factor @ 1..)) if factor.count_ones() == 1 => {
                return self.shift_by(SLLI | size, first, factor.ilog2());
            }
            (Add | AddWrap, _) => ADD,
            (Sub | SubWrap, _) => SUB,
            _ => MUL,
        };
        let second = self.low(b);
        self.general(word | size, &[first, second])
    }

    /// The low bits of a value that make up a `scalar`, extended to 64.
    pub(super) fn widened(&mut self, value: Value, scalar: Scalar) -> Reg {
        if let Some(bits) = self.constant(value) {
            return self.number(scalar.wrap(bits));
        }
        let is_own = scalar == self.scalar(value) && scalar != Scalar::U32;
        if is_own || scalar.size() == 8 || self.is_at_most(value, scalar.greatest().min(i32::MAX.into())) {
            return self.extended(value);
        }
        let raw = self.low(value);
        Riscv64::extend(self, raw, scalar, true)
    }

    /// The whole product of integers below 64 bits.
    fn long_product(&mut self, a: Value, b: Value) -> Reg {
        let sources = [a, b].map(|operand| self.widened(operand, self.scalar(a)));
        self.general(MUL, &sources)
    }

    /// The upper half of a product, shifted right by `count` if it has fewer than 64 bits.
    fn high_product(&mut self, value: Value, a: Value, b: Value, count: u32) -> Reg {
        let scalar = self.scalar(value);
        if scalar.size() == 8 {
            let sources = [self.low(a), self.low(b)];
            return self.general(if scalar.is_signed() { MULH } else { MULHU }, &sources);
        }
        let (whole, by_sign) = (self.long_product(a, b), scalar.is_signed() || scalar.size() == 4 && count == 0);
        self.shift_by(if by_sign { SRAI } else { SRLI }, whole, scalar.bits() + count)
    }

    /// A count that fills its register has overflowed if it comes to zero.
    fn checked_increment(&mut self, count: Value, one: Value) -> Reg {
        let (is_undone, add) = (self.overwrites_field(count, one), ADDI | sized(self.ty(count).size()));
        let count = self.low(count);
        let sum = [self.general(add | low_part(1), &[count])];
        let branch = self.branch_if(!Test::nonzero(sum[0]));
        self.overflow_if(branch, is_undone.then_some((add | low_part(-1), &sum)));
        sum[0]
    }

    /// Where only one end of the type can be passed, one comparison of the other operand comes before the operation.
    fn checked_by_constant(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Reg> {
        let (scalar, number) = (self.scalar(a), self.function.as_integer(b)?);
        let (is_greatest, limit) = match if op == BinaryOp::Sub { -number } else { number } {
            factor @ 1.. if op == BinaryOp::Mul && !scalar.is_signed() => (true, scalar.greatest() / factor),
            _ if op == BinaryOp::Mul => return None,
            addend @ 0.. => (true, scalar.greatest() - addend),
            addend => (false, scalar.least() - addend),
        };
        let (operand, limit) = (self.extended(a), self.number(Riscv64::image(scalar, limit as u64)));
        let branch = self.branch_if(Test::less(scalar, if is_greatest { [limit, operand] } else { [operand, limit] }));
        self.overflow_if(branch, None);
        Some(self.wrapping(op, sized(scalar.size()), a, b, self.image_of(b)))
    }

    fn checked_sum(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (scalar, size, is_sum) = (self.scalar(a), sized(self.ty(a).size()), op == BinaryOp::Add);
        let (is_undone, [first, second]) = (self.overwrites_field(a, b), [a, b].map(|operand| self.extended(operand)));
        let (word, inverse) = if is_sum { (ADD, SUB) } else { (SUB, ADD) };
        if !is_sum && !scalar.is_signed() {
            let branch = self.branch_if(Test(BLTU, [first, second]));
            self.overflow_if(branch, None);
            return self.general(word | size, &[first, second]);
        }
        let whole = (scalar == Scalar::I32).then(|| self.general(word, &[first, second]));
        let sum = self.general(word | size, &[first, second]);
        let test = match scalar {
            Scalar::U32 | Scalar::U64 => Test(BLTU, [sum, second]),
            Scalar::U8 | Scalar::U16 => !Test(BLTU, [sum, self.number(1 << scalar.bits())]),
            Scalar::I64 => {
                // The result must move away from the first operand in the direction of the second's sign.
                let order = if is_sum { [sum, first] } else { [first, sum] };
                if self.is_at_most(b, scalar.greatest()) {
                    Test(BLT, order)
                } else {
                    !Test(BEQ, [self.general(SLT, &order), self.general(SLTI, &[second])])
                }
            }
            _ => !Test(BEQ, [sum, whole.unwrap_or_else(|| Riscv64::extend(self, sum, scalar, false))]),
        };
        let (branch, undone) = (self.branch_if(test), [sum, second]);
        self.overflow_if(branch, (is_undone && test.1[0] == sum).then_some((inverse | size, &undone)));
        sum
    }

    fn checked_product(&mut self, value: Value, a: Value, b: Value) -> Reg {
        let scalar = self.scalar(value);
        let (product, test) = if scalar.size() == 8 {
            let (high, low) = (self.high_product(value, a, b, 0), self.wrapping(BinaryOp::Mul, 0, a, b, None));
            (low, Test(BEQ, [high, if scalar.is_signed() { self.shift_by(SRAI, low, 63) } else { Reg::Zero }]))
        } else {
            let whole = self.long_product(a, b);
            let kept = Riscv64::extend(self, whole, scalar, true);
            (kept, Test(BEQ, [kept, whole]))
        };
        let branch = self.branch_if(!test);
        self.overflow_if(branch, None);
        if scalar == Scalar::U32 && self.is_wanted_extended(value) {
            Riscv64::extend(self, product, scalar, false)
        } else {
            product
        }
    }

    fn logic(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> Reg {
        let words = match op {
            BinaryOp::And => [ANDI, AND],
            BinaryOp::Or => [ORI, OR],
            _ => [XORI, XOR],
        };
        let (scalar, number) = (self.scalar(value), self.image_of(b));
        if op == BinaryOp::And && scalar == Scalar::Bool {
            for (a, b) in [(a, b), (b, a)] {
                if let Some((negated, _)) = self.fold(b, Op::Unary(UnaryOp::Not)) {
                    let sources = [self.low(negated), self.low(a)];
                    return self.general(SLTU, &sources);
                }
            }
        }
        if op != BinaryOp::And || number.is_none_or(|mask| mask < 0) {
            self.pass_extension(value, [a, b]);
        }
        let first = self.low(a);
        match number {
            Some(number) => self.with_constant(words, first, number),
            None => {
                let second = self.low(b);
                self.general(words[1], &[first, second])
            }
        }
    }

    /// The first word for a constant count, and else the second.
    pub(super) fn shift(&mut self, [immediate, register]: [u32; 2], operand: Reg, count: Value) -> Reg {
        match self.constant(count) {
            Some(count) => {
                self.shift_by(immediate, operand, count as u32 % if immediate & ON_WORDS == 0 { 64 } else { 32 })
            }
            None => {
                let count = self.low(count);
                self.general(register, &[operand, count])
            }
        }
    }

    fn shift_right(&mut self, a: Value, count: Value) -> Reg {
        let (scalar, size) = (self.scalar(a), sized(self.ty(a).size()));
        if let Some(((x, y), count)) = self.fold(a, Op::Binary(BinaryOp::MulHigh)).zip(self.constant(count))
            && scalar.size() < 8
        {
            return self.high_product(a, x, y, count as u32 % scalar.bits());
        }
        let operand = self.right_to(4, a);
        self.shift(
            if scalar.is_signed() { [SRAI | size, SRA | size] } else { [SRLI | size, SRL | size] },
            operand,
            count,
        )
    }
}
