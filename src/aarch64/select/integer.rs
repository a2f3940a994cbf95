//! Arithmetic on integers and bools.

use super::Selector;
use super::condition::signed;
use super::operands::{Operation, Shifted};
use crate::aarch64::isa::*;
use crate::backend::registers::GENERAL;
use crate::backend::risc::Reg;
use crate::backend::select::Effect;
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Fault, Scalar, UnaryOp};

/// Turn a `madd` into its relatives.
const SUBTRACT_PRODUCT: u32 = 1 << 15;
const UNSIGNED_FACTORS: u32 = 1 << 23;

fn signedness(scalar: Scalar) -> u32 {
    if scalar.is_signed() { 0 } else { UNSIGNED_FACTORS }
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Reg {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            _ if self.is_made_from_flags(value) => self.materialise(value),
            (Op::Binary(op), &[a, b]) => self.integer_binary(value, op, a, b),
            (Op::Unary(UnaryOp::Not), &[a]) => self.not(value, a),
            (Op::Unary(op), &[a]) => self.count_bits(op, a),
            (Op::Select, &[condition, a, b]) => self.select_integer(value, condition, a, b),
            (Op::Index(length), &[index]) => {
                // A negative index is too large when it is read as unsigned.
                let register = self.extended(index);
                self.compare_to(self.register_size(index), register, length.into());
                self.trap(Self::branch_if(Condition::HIGHER_OR_SAME), Fault::Index);
                register
            }
            _ => Reg::Operand(self.unsupported()),
        }
    }

    fn result_of(&mut self, Operation(word, sources): Operation) -> Reg {
        self.general(word, &sources)
    }

    fn integer_binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> Reg {
        use BinaryOp::*;
        let (scalar, size) = (self.scalar(value), self.register_size(value));
        if self.as_shift(value).is_none() {
            self.avoid_wrapping(value, op, a, b);
        }
        let raw = match op {
            Add | Sub => return self.checked_sum(op, a, b),
            Mul if self.constant(b) == Some(2) => return self.checked_sum(Add, a, a),
            Mul => return self.checked_product(value, a, b),
            _ if let Some(shifted) = self.as_shift(value) => return self.shift_by_constant(value, shifted),
            And | Or | Xor => return self.logic(value, op, a, b),
            Min | Max => return self.min_or_max(op, a, b),
            Quotient | Remainder => {
                let [a, b] = [a, b].map(|operand| self.exact(operand));
                let quotient = self.general(if scalar.is_signed() { SDIV } else { UDIV } | sized(size), &[a, b]);
                let remainder = MADD | SUBTRACT_PRODUCT | sized(size);
                return if op == Quotient { quotient } else { self.general(remainder, &[quotient, b, a]) };
            }
            MulHalves => return self.long_product(scalar, a, b),
            MulHigh => return self.high_product(value, a, b, 0),
            ShiftRight => {
                let sources = [self.exact(a), self.low(b)];
                return self.general(SHIFT | (Shift::right(scalar.is_signed()) as u32) << 10 | sized(size), &sources);
            }
            ShiftLeft => {
                let sources = [self.low(a), self.low(b)];
                self.general(SHIFT | sized(size), &sources)
            }
            Rotl | Rotr => self.rotate(op, a, b),
            AddWrap | SubWrap => self.sum(value, op, a, b),
            MulWrap => self.product(a, b, 0, Reg::Zero),
            Div | Rem | Shl | Shr | Lesser | Greater => Reg::Operand(self.unsupported()),
        };
        self.wrapped(value, raw)
    }

    fn sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> Reg {
        let is_sum = op == BinaryOp::AddWrap;
        let (kind, (a, b)) = if is_sum { (0, self.commuted(a, b)) } else { (SUBTRACT, (a, b)) };
        if let Some(addend) = self.addend(value, b) {
            let first = self.low(a);
            let operation = self.with_addend(kind, self.register_size(value), first, addend);
            return self.result_of(operation);
        }
        for (a, b) in [(a, b), (b, a)].into_iter().take(if is_sum { 2 } else { 1 }) {
            let product = self.fold(b, Op::Binary(BinaryOp::MulWrap)).filter(|_| self.as_shift(b).is_none());
            if let Some((x, y)) = product.filter(|_| self.ty(b).size() >= 4 || !self.is_wanted_extended(b)) {
                let addend = self.low(a);
                return self.product(x, y, if is_sum { 0 } else { SUBTRACT_PRODUCT }, addend);
            }
            if let Some((flag, _)) = self.fold(b, Op::Convert).filter(|&(flag, _)| is_sum && self.is_in_flags(flag)) {
                let counted = self.low(a);
                let condition = self.flags(flag);
                return self.conditional(CSINC | sized(self.register_size(value)), !condition, [counted; 2]);
            }
        }
        let first = self.low(a);
        let operation = self.with_operand(kind, first, b);
        self.result_of(operation)
    }

    /// `addend ± a × b`
    fn product(&mut self, a: Value, b: Value, kind: u32, addend: Reg) -> Reg {
        let (size, (a, b)) = (self.register_size(a), self.constant_last(a, b));
        let rest = self.constant(b).map(|factor| factor.wrapping_sub(1)).filter(|rest| rest.is_power_of_two());
        if let Some(rest) = rest.filter(|rest| addend == Reg::Zero && kind == 0 && rest.ilog2() < 8 * size) {
            let operand = self.low(a);
            return self.general(ADD | sized(size) | Shift::Left.by(rest.ilog2()), &[operand; 2]);
        }
        let half = |value: Value| match self.operands_of(value, Op::Convert) {
            Some((narrow, _)) if self.scalar(narrow) == Scalar::I32 && self.is_fusable(value) => Some(narrow),
            _ => self.constant(value).and(self.immediate(value)).map(|_| value),
        };
        let (word, a, b) = match half(a).zip(half(b)).filter(|_| size == 8) {
            Some((a, b)) => (SMADDL, a, b),
            None => (MADD | sized(size), a, b),
        };
        let sources = [self.low(a), self.low(b), addend];
        self.general(word | kind, &sources)
    }

    /// The 64-bit product of the operands' low 32 bits.
    fn long_product(&mut self, scalar: Scalar, a: Value, b: Value) -> Reg {
        let sources = [self.exact(a), self.exact(b), Reg::Zero];
        self.general(SMADDL | signedness(scalar), &sources)
    }

    /// The upper half of a product, shifted right by `count` if it has fewer than 64 bits.
    fn high_product(&mut self, value: Value, a: Value, b: Value, count: u32) -> Reg {
        let scalar = self.scalar(value);
        if scalar.size() == 8 {
            let sources = [self.low(a), self.low(b)];
            return self.general(SMULH | signedness(scalar), &sources);
        }
        let (whole, width) = (self.long_product(scalar, a, b), scalar.bits());
        // Thirty-two bits are taken as they are, which leaves zeros above them.
        let (size, is_signed) =
            if width == 32 { (8, scalar.is_signed() && count > 0) } else { (4, scalar.is_signed()) };
        self.general(extract(size, is_signed, width + count, width - count), &[whole])
    }

    fn checked_sum(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (scalar, size, is_sum) = (self.scalar(a), self.register_size(a), op == BinaryOp::Add);
        let (kind, (a, b)) = if is_sum { (0, self.commuted(a, b)) } else { (SUBTRACT, (a, b)) };
        let (is_undone, first) = (self.overwrites_field(a, b), self.exact(a));
        let kind = if scalar.size() >= 4 { kind | SET_FLAGS } else { kind };
        let Operation(word, mut sources) = match self.constant(b) {
            Some(bits) => self.with_addend(kind, size, first, signed(size, bits)),
            None => {
                self.pass_exactly(b);
                self.with_operand(kind, first, b)
            }
        };
        let sum =
            self.defining(GENERAL, if scalar.size() >= 4 { Effect::SetsFlags } else { Effect::None }, word, &sources);
        let branch = match (scalar.size() >= 4, scalar.is_signed()) {
            (true, true) => Self::branch_if(Condition::OVERFLOW),
            (true, false) => Self::branch_if(Condition::LOWER.negated_if(is_sum)),
            (false, true) => Self::branch_if(self.exceeds(scalar, 4, sum)),
            // A carry and a borrow both set the bit above the value.
            (false, false) => self.branch_on_bit(sum, scalar.bits()),
        };
        sources[0] = sum;
        self.overflow_if(branch, is_undone.then_some(((word ^ SUBTRACT) & !SET_FLAGS, &sources)));
        sum
    }

    /// Makes sure that a narrow value is extended, whichever way it is asked for.
    pub(super) fn pass_exactly(&mut self, value: Value) {
        if self.ty(value).size() < 4 {
            self.want_extended(value);
        }
    }

    /// Sets the flags by whether a register of that size holds a number that a scalar cannot.
    fn exceeds(&mut self, scalar: Scalar, size: u32, number: Reg) -> Condition {
        let low_bits = extension(scalar.size(), scalar.is_signed(), 0);
        self.set_flags(ADD_EXTENDED | SUBTRACT | SET_FLAGS | DISCARD | sized(size) | low_bits, &[number; 2]);
        Condition::NOT_EQUAL
    }

    fn checked_product(&mut self, value: Value, a: Value, b: Value) -> Reg {
        let scalar = self.scalar(value);
        if scalar.size() < 8 {
            let whole = self.long_product(scalar, a, b);
            let overflowed = self.exceeds(scalar, 8, whole);
            self.overflow_if(Self::branch_if(overflowed), None);
            let is_ragged = scalar.is_signed() && self.is_wanted_extended(value);
            return if is_ragged { self.general(MOV, &[Reg::Zero, whole]) } else { whole };
        }
        let [a, b] = [a, b].map(|operand| self.low(operand));
        let high = self.general(SMULH | signedness(scalar), &[a, b]);
        let low = self.general(MADD | WIDE, &[a, b, Reg::Zero]);
        let branch = if scalar.is_signed() {
            self.set_flags(ADD | SUBTRACT | SET_FLAGS | DISCARD | WIDE | Shift::Arithmetic.by(63), &[high, low]);
            Self::branch_if(Condition::NOT_EQUAL)
        } else {
            self.branch_on_register(CBNZ | WIDE, high)
        };
        self.overflow_if(branch, None);
        low
    }

    fn logic(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (size, (a, b)) = (self.register_size(value), self.constant_last(a, b));
        let mask = self.function.as_integer(b).filter(|&mask| op == BinaryOp::And && mask >= 0).map(|mask| mask as u64);
        let width = mask.filter(|mask| mask.wrapping_add(1).is_power_of_two()).map_or(0, u64::count_ones);
        if let Some(Shifted { value: whole, shift: Shift::Logical | Shift::Arithmetic, count }) = self.shifted(a)
            && width > 0
            && count + width <= self.scalar(a).bits()
        {
            let operand = self.low(whole);
            return self.general(extract(size, false, count, width), &[operand]);
        }
        if mask.is_none() {
            self.pass_extension(value, [a, b]);
        }
        let kind = match op {
            BinaryOp::Or => OR,
            BinaryOp::Xor => XOR,
            _ => 0,
        };
        let operation = self.logical(kind, a, b);
        self.result_of(operation)
    }

    fn not(&mut self, value: Value, a: Value) -> Reg {
        self.pass_extension(value, [a; 2]);
        let (scalar, operand) = (self.scalar(value), self.low(a));
        if scalar.size() < 4 && !scalar.is_signed() {
            let ones = (scalar.greatest().count_ones() - 1) << 10;
            self.general(AND_IMMEDIATE | XOR | ones, &[operand])
        } else {
            self.general(AND | OR | INVERT | sized(self.register_size(value)), &[Reg::Zero, operand])
        }
    }

    fn shift_by_constant(&mut self, value: Value, Shifted { value: a, shift, count }: Shifted) -> Reg {
        let (size, width, is_signed) =
            (self.register_size(value), self.scalar(value).bits(), shift == Shift::Arithmetic);
        let high =
            self.fold(a, Op::Binary(BinaryOp::MulHigh)).filter(|_| shift == Shift::right(self.scalar(a).is_signed()));
        let (word, operand) = match (shift, high) {
            (_, Some((x, y))) if size == 4 && !(is_signed && self.is_wanted_extended(value)) => {
                return self.high_product(a, x, y, count);
            }
            (Shift::Rotate, _) => {
                let operand = self.low(a);
                return self.general(bitfield(EXTR, size, 0, count), &[operand; 2]);
            }
            (Shift::Left, _) if let Some((narrow, _)) = self.widening(a) => {
                let scalar = self.scalar(narrow);
                (deposit(size, scalar.is_signed(), count, scalar.bits().min(width - count)), narrow)
            }
            // Only the value's own bits are moved, so the result is extended even where its operand is not.
            (Shift::Left, _) => (deposit(size, width < 32 && self.scalar(a).is_signed(), count, width - count), a),
            _ => (extract(size, is_signed, count, width - count), a),
        };
        let operand = self.low(operand);
        self.general(word, &[operand])
    }

    /// A narrow value is first repeated throughout 32 bits.
    fn rotate(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (size, width) = (self.register_size(a), self.scalar(a).bits());
        let (mut operand, mut count) = (self.low(a), self.low(b));
        if width < 32 {
            let sources = [
                self.general(extract(4, false, 0, width), &[operand]),
                self.number(u64::from(u32::MAX / ((1 << width) - 1))),
                Reg::Zero,
            ];
            operand = self.general(MADD, &sources);
        }
        if op == BinaryOp::Rotl {
            count = self.general(ADD | SUBTRACT, &[Reg::Zero, count]);
        }
        self.general(SHIFT | (Shift::Rotate as u32) << 10 | sized(size), &[operand, count])
    }

    fn count_bits(&mut self, op: UnaryOp, a: Value) -> Reg {
        let (size, width, mut operand) = (self.register_size(a), self.scalar(a).bits(), self.low(a));
        if width < 32 {
            // The value goes to the end that counting starts from, and a bit just past it stops the count.
            let start = if op == UnaryOp::LeadingZeros { 32 - width } else { 0 };
            operand = self.general(deposit(4, false, start, width), &[operand]);
            if op != UnaryOp::Popcount {
                let stop = if start == 0 { width } else { start - 1 };
                operand = self.general(AND_IMMEDIATE | OR | (32 - stop) << 16, &[operand]);
            }
        }
        match op {
            UnaryOp::LeadingZeros => self.general(CLZ | sized(size), &[operand]),
            UnaryOp::TrailingZeros => {
                let reversed = self.general(RBIT | sized(size), &[operand]);
                self.general(CLZ | sized(size), &[reversed])
            }
            UnaryOp::Popcount => {
                let bytes = self.floating(if size == 8 { FMOV_IN_WIDE } else { FMOV_IN }, &[operand]);
                let counts = self.floating(V_CNT, &[bytes]);
                let sum = self.floating(V_ADDV_BYTES, &[counts]);
                self.general(FMOV_OUT, &[sum])
            }
            _ => Reg::Operand(self.unsupported()),
        }
    }
}
