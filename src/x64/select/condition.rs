//! Conditions in the flags, and what is made of them there.

use regalloc2::VReg;

use super::forms::{Masking, RegOrMem, Selector};
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};
use crate::x64::isa::integer::{Alu, NEG, Shift, TEST, TEST_IMMEDIATE, cmov, set};
use crate::x64::isa::register::GENERAL;
use crate::x64::isa::vector::UCOMIS;
use crate::x64::isa::{Condition, Instruction, Rm, Size};
use crate::x64::machine::Form;

fn integer_condition(comparison: Comparison, signed: bool) -> Condition {
    match (comparison, signed) {
        (Comparison::Eq, _) => Condition::EQUAL,
        (Comparison::Ne, _) => Condition::NOT_EQUAL,
        (Comparison::Lt, true) => Condition::LESS,
        (Comparison::Le, true) => Condition::LESS_OR_EQUAL,
        (Comparison::Gt, true) => Condition::GREATER,
        (Comparison::Ge, true) => Condition::GREATER_OR_EQUAL,
        (Comparison::Lt, false) => Condition::BELOW,
        (Comparison::Le, false) => Condition::BELOW_OR_EQUAL,
        (Comparison::Gt, false) => Condition::ABOVE,
        (Comparison::Ge, false) => Condition::ABOVE_OR_EQUAL,
    }
}

impl Selector<'_> {
    /// Sets the flags so that the returned condition is a bool's value. Ask for all other operands first: a constant
    /// may change the flags.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        let (value, negated) = self.strip_not(value);
        let condition = if self.comparison(value).is_some() {
            self.compare(value)
        } else {
            self.compare_bools(value).unwrap_or_else(|| self.test(value))
        };
        condition.negated_if(negated)
    }

    /// Of bools, `a ^ b` is `a != b`, `a & !b` is `a > b`, and `!a & !b` leaves nothing in `a | b`.
    fn compare_bools(&mut self, value: Value) -> Option<Condition> {
        if let Some((a, b)) = self.fold(value, Op::Binary(BinaryOp::Xor)) {
            return Some(self.compare_integers(Comparison::Ne, a, b, true));
        }
        let (a, b) = self.fold(value, Op::Binary(BinaryOp::And))?;
        // The negation of a comparison costs nothing.
        let inverse = |value| {
            Some(self.fold(value, Op::Unary(UnaryOp::Not))?.0)
                .filter(|&flag| !self.is_foldable(flag) || self.comparison(flag).is_none())
        };
        Some(match (inverse(a), inverse(b)) {
            (Some(a), Some(b)) => {
                let (first, second) = (self.low_bits(a), self.exact_source(b));
                let either = self.combine(Alu::Or.into_register().at(Size::Byte), first, second);
                self.consume(Form::ZeroTest, TEST.at(Size::Byte), Some(either), either);
                Condition::EQUAL
            }
            (None, Some(b)) => self.compare_integers(Comparison::Gt, a, b, true),
            (Some(a), None) => self.compare_integers(Comparison::Gt, b, a, true),
            (None, None) => return None,
        })
    }

    fn compare(&mut self, value: Value) -> Condition {
        let Some((comparison, a, b)) = self.function.as_comparison(value) else { return self.test(value) };
        // An operand that is loaded for several copies of a comparison keeps them from sharing their flags.
        let is_alone = self.usage.values[value].uses == 1;
        if self.scalar(a).is_float() {
            self.compare_floats(comparison, a, b, is_alone)
        } else {
            self.compare_integers(comparison, a, b, is_alone)
        }
    }

    /// Finds whether an integer or bool is other than zero.
    fn test(&mut self, value: Value) -> Condition {
        let size = Size::of(self.ty(value).size());
        if let Some((a, b)) = self.fold(value, Op::Binary(BinaryOp::And)) {
            let (a, b) = self.commuted(a, b);
            if let Some(bits) = self.immediate(b).filter(|_| size != Size::Word)
                && let Some(memory) = self.folded_load(a)
            {
                self.consume(Form::Compare, TEST_IMMEDIATE.at(size).imm(bits), None, memory);
                return Condition::NOT_EQUAL;
            }
            let first = self.low_bits(a);
            match self.immediate(b) {
                Some(bits @ 0..128) => {
                    self.consume(Form::Compare, TEST_IMMEDIATE.at(Size::Byte).imm(bits), None, first)
                }
                Some(bits) if size != Size::Word => {
                    self.consume(Form::Compare, TEST_IMMEDIATE.at(size).imm(bits), None, first)
                }
                _ => {
                    let second = self.exact_source(b);
                    self.consume(Form::Compare, TEST.at(size), Some(first), second);
                }
            }
        } else if let Some(memory) = self.folded_load(value) {
            self.consume(Form::Compare, Alu::Cmp.immediate().at(size), None, memory);
        } else if !self.test_mask_bits(value) {
            let (register, size) = self.comparable(value);
            self.consume(Form::ZeroTest, TEST.at(size), Some(register), register);
        }
        Condition::NOT_EQUAL
    }

    /// A value in a register, and a size at which to compare it. An immediate of 16 bits would stall some decoders.
    fn comparable(&mut self, value: Value) -> (VReg, Size) {
        match Size::of(self.ty(value).size()) {
            Size::Word => (self.register(value), Size::Dword),
            size => (self.low_bits(value), size),
        }
    }

    fn compare_integers(&mut self, comparison: Comparison, a: Value, b: Value, may_load: bool) -> Condition {
        let is_loaded = |value| may_load && self.ty(value).size() != 2 && self.is_foldable_load(value);
        let swap = self.constant(a).is_some() || self.constant(b).is_none() && is_loaded(a);
        let (comparison, a, b) = if swap { (comparison.swapped(), b, a) } else { (comparison, a, b) };
        let condition = integer_condition(comparison, self.scalar(a).is_signed());
        let size = Size::of(self.ty(a).size());
        match self.immediate(b) {
            Some(0) if may_load && matches!(comparison, Comparison::Eq | Comparison::Ne) => _ = self.test(a),
            Some(bits) if is_loaded(a) => {
                let memory = self.exact_source(a);
                self.consume(Form::Compare, Alu::Cmp.immediate().at(size).imm(bits), None, memory);
            }
            Some(0) => {
                let (register, size) = self.comparable(a);
                self.consume(Form::Compare, TEST.at(size), Some(register), register);
            }
            Some(bits) => {
                let (register, size) = self.comparable(a);
                self.consume(Form::Compare, Alu::Cmp.immediate().at(size).imm(bits), None, register);
            }
            None => {
                let is_in_memory = is_loaded(b) || self.constant(b).is_some();
                let (first, size) = self.comparable(a);
                let second = if is_in_memory { self.exact_source(b) } else { self.comparable(b).0.into() };
                self.consume(Form::Compare, Alu::Cmp.into_register().at(size), Some(first), second);
            }
        }
        condition
    }

    /// `ucomis` sets the carry flag for a NaN, so every ordering is asked as "above".
    fn compare_floats(&mut self, comparison: Comparison, a: Value, b: Value, may_load: bool) -> Condition {
        let (condition, a, b) = match comparison {
            Comparison::Gt => (Condition::ABOVE, a, b),
            Comparison::Ge => (Condition::ABOVE_OR_EQUAL, a, b),
            Comparison::Lt => (Condition::ABOVE, b, a),
            Comparison::Le => (Condition::ABOVE_OR_EQUAL, b, a),
            _ if a == b => (Condition::PARITY.negated_if(comparison == Comparison::Eq), a, a),
            Comparison::Eq | Comparison::Ne => {
                let mask = self.compare_float_lanes(comparison, a, b, Masking::None);
                let bits = self.mask_bits(mask, 4, Size::Xmm);
                self.consume(Form::Compare, TEST_IMMEDIATE.at(Size::Byte).imm(1), None, bits);
                return Condition::NOT_EQUAL;
            }
        };
        let first = self.register(a);
        let second =
            if may_load || self.constant(b).is_some() { self.float_source(b) } else { self.register(b).into() };
        let operation = UCOMIS.of(self.ty(a).size()).at(Size::Dword);
        let (reg, rm) = (self.read(first), self.read_vector_rm(operation, second));
        self.push(Form::Compare, Instruction::new(operation, Some(reg), rm));
        condition
    }

    /// A comparison, or its negation, as 0 or 1. `setcc` writes only a byte, so for a `whole` register that is cleared first.
    pub(super) fn materialise(&mut self, value: Value, negated: bool, whole: bool) -> VReg {
        if !whole {
            let condition = self.compare(value).negated_if(negated);
            let (result, byte) = self.write(GENERAL);
            self.push(Form::Plain, Instruction::new(set(condition).at(Size::Dword), None, Rm::Register(byte)));
            return result;
        }
        let zero = self.integer_constant(0);
        let condition = self.compare(value).negated_if(negated);
        self.modify(set(condition).at(Size::Dword), zero)
    }

    /// For a bool that has been converted to an integer: the two values whose comparison leaves it in the carry flag.
    pub(super) fn carry_comparison(&self, value: Value) -> Option<(Value, Value)> {
        let (flag, _) = self.fold(value, Op::Convert)?;
        let (comparison, a, b) = self.comparison(flag)?;
        let (low, high) = match comparison {
            Comparison::Lt => (a, b),
            Comparison::Gt => (b, a),
            _ => return None,
        };
        (self.scalar(a).is_unsigned() && self.constant(low).is_none()).then_some((low, high))
    }

    /// `sum + (low < high)`, with the flags of an addition.
    pub(super) fn add_carry(&mut self, size: Size, sum: VReg, (low, high): (Value, Value)) -> VReg {
        self.compare_integers(Comparison::Lt, low, high, false);
        self.modify(Alu::Adc.immediate().at(size), sum)
    }

    /// Counts an unsigned integer up or down by one unless it is at the end, by the carry of a comparison with that end.
    pub(super) fn saturating_count(&mut self, stopped: Value, step: Value) -> Option<VReg> {
        let (scalar, step) = (self.scalar(stopped), self.constant(step)?);
        let most = scalar.is_unsigned().then(|| scalar.greatest() as u64)?;
        let (op, bound, compared, addend) = match step {
            1 => (BinaryOp::Min, most - 1, most as i32, 0),
            _ if step == most => (BinaryOp::Max, 1, 1, -1),
            _ => return None,
        };
        let (count, _) = self.fold(stopped, Op::Binary(op)).filter(|&(_, own)| self.constant(own) == Some(bound))?;
        let (size, register) = (self.register_size(count), self.register(count));
        self.consume(Form::Compare, Alu::Cmp.immediate().at(size).imm(compared), None, register);
        Some(self.modify(Alu::Adc.immediate().at(size).imm(addend), register))
    }

    pub(super) fn select_integer(&mut self, value: Value, condition: Value, a: Value, b: Value) -> VReg {
        let size = self.register_size(value);
        let power = |value| self.constant(value).filter(|bits| bits.is_power_of_two()).map(u64::ilog2);
        for (one, zero, negated) in [(a, b, false), (b, a, true)] {
            if let (Some(count), Some(0), Some(_)) = (power(one), self.constant(zero), self.comparison(condition)) {
                let bit = self.materialise(condition, negated, true);
                return if count == 0 {
                    bit
                } else {
                    self.modify(Shift::Shl.immediate().at(size).imm(count as i32), bit)
                };
            }
        }
        let keeps_a = self.overwrite_fitness(a) > self.overwrite_fitness(b);
        let (kept, moved) = if keeps_a { (a, b) } else { (b, a) };
        let (kept, moved) = (self.operand_of(value, kept), self.cmov_source(value, moved));
        let condition = self.condition(condition).negated_if(keeps_a);
        self.combine(cmov(condition).at(size), kept, moved)
    }

    fn cmov_source(&mut self, select: Value, value: Value) -> RegOrMem {
        self.constant_source(value).unwrap_or_else(|| self.operand_of(select, value).into())
    }

    pub(super) fn min_or_max(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> VReg {
        if let Some(a) = self.as_magnitude(op, a, b) {
            let (size, operand) = (self.register_size(a), self.register(a));
            let negative = self.modify(NEG.at(size), operand);
            return self.combine(cmov(Condition::LESS).at(size), negative, operand);
        }
        let (a, b) = self.commuted(a, b);
        let (size, first) = (self.register_size(a), self.register(a));
        let second = self.constant_source(b).unwrap_or_else(|| self.register(b).into());
        // In one order, so that the least and the greatest of a pair share their comparison.
        let is_in_order = match (self.immediate(b), second) {
            (Some(bits), _) => {
                self.consume(Form::Compare, Alu::Cmp.immediate().at(size).imm(bits), None, first);
                true
            }
            (None, Rm::Register(second)) if b < a => {
                self.consume(Form::Compare, Alu::Cmp.into_register().at(size), Some(second), first);
                false
            }
            (None, _) => {
                self.consume(Form::Compare, Alu::Cmp.into_register().at(size), Some(first), second);
                true
            }
        };
        let is_less = integer_condition(Comparison::Lt, scalar.is_signed());
        self.combine(cmov(is_less.negated_if((op == BinaryOp::Min) == is_in_order)).at(size), first, second)
    }
}
