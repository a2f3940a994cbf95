//! Conditions in the flags, and the branches and selects that read them.

use super::Selector;
use super::operands::Operation;
use crate::aarch64::immediates;
use crate::aarch64::isa::*;
use crate::backend::mir::Kind;
use crate::backend::registers::{GENERAL, VECTOR};
use crate::backend::risc::{Branch, Instruction, Reg, Word};
use crate::backend::select::Effect;
use crate::l0::{Op, Type, Value};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar, UnaryOp};

/// The most comparisons in one chain of `ccmp`s.
const MAX_CHAIN: u32 = 6;
const COMPARE: u32 = SUBTRACT | SET_FLAGS;

/// With a NaN, the flags say "unordered", for which only `Ne` holds.
fn condition_for(comparison: Comparison, scalar: Scalar) -> Condition {
    match (comparison, scalar.is_signed(), scalar.is_float()) {
        (Comparison::Eq, ..) => Condition::EQUAL,
        (Comparison::Ne, ..) => Condition::NOT_EQUAL,
        (Comparison::Lt, true, _) => Condition::LESS,
        (Comparison::Lt, _, true) => Condition::NEGATIVE,
        (Comparison::Lt, ..) => Condition::LOWER,
        (Comparison::Le, true, _) => Condition::LESS_OR_EQUAL,
        (Comparison::Le, ..) => Condition::LOWER_OR_SAME,
        (Comparison::Gt, false, false) => Condition::HIGHER,
        (Comparison::Gt, ..) => Condition::GREATER,
        (Comparison::Ge, false, false) => Condition::HIGHER_OR_SAME,
        (Comparison::Ge, ..) => Condition::GREATER_OR_EQUAL,
    }
}

impl Selector<'_> {
    fn only_flags(&mut self, effect: Effect, bits: u32, sources: &[Reg]) {
        let word = self.word(bits, None, sources);
        self.append(Kind::Machine(Instruction::Word(word, effect)));
    }

    /// Appends a word that does nothing but set the flags.
    pub(super) fn set_flags(&mut self, bits: u32, sources: &[Reg]) {
        self.only_flags(Effect::SetsFlags, bits, sources);
    }

    fn flags_of(&mut self, Operation(word, sources): Operation) {
        self.set_flags(word | DISCARD, &sources);
    }

    pub(super) fn compare_to(&mut self, size: u32, register: Reg, bound: i64) {
        let operation = self.with_addend(COMPARE, size, register, bound);
        self.flags_of(operation);
    }

    /// An integer word that reads the flags.
    pub(super) fn conditional(&mut self, word: u32, condition: Condition, sources: [Reg; 2]) -> Reg {
        self.defining(GENERAL, Effect::Other, word | condition.field(), &sources)
    }

    pub(super) fn choose_float(&mut self, size: u32, condition: Condition, sources: [Reg; 2]) -> Reg {
        self.defining(VECTOR, Effect::Other, FCSEL | precision(size) | condition.field(), &sources)
    }

    pub(super) fn branch_if(condition: Condition) -> Branch {
        Branch { word: Word::bare(B_COND | condition.0), inverse: 1 }
    }

    pub(super) fn branch_on_register(&mut self, bits: u32, tested: Reg) -> Branch {
        let tested = self.reads(tested);
        Branch { word: self.word(bits, Some(tested), &[]), inverse: 1 << 24 }
    }

    pub(super) fn branch_on_bit(&mut self, tested: Reg, bit: u32) -> Branch {
        self.branch_on_register(TBNZ | (bit / 32) << 31 | (bit % 32) << 19, tested)
    }

    pub(super) fn branch_on(&mut self, value: Value) -> Branch {
        let (value, negated) = self.strip_not(value);
        let branch = if self.is_in_flags(value) {
            self.branch_without_flags(value).unwrap_or_else(|| Self::branch_if(self.flags(value)))
        } else {
            let tested = self.extended(value);
            self.branch_on_register(CBNZ, tested)
        };
        branch.negated_if(negated)
    }

    /// A comparison with zero, or of one bit.
    fn branch_without_flags(&mut self, value: Value) -> Option<Branch> {
        let (comparison, a, b) = self.ordered_comparison(value)?;
        let (comparison, _) = self.bounds(comparison, b).next().filter(|&(_, bound)| bound == 0)?;
        let (scalar, masked) = (self.scalar(a), self.fold(a, Op::Binary(BinaryOp::And)));
        let bit = masked.and_then(|(_, mask)| self.constant(mask)).filter(|mask| mask.is_power_of_two());
        let branch = match (comparison, masked.zip(bit)) {
            (Comparison::Eq | Comparison::Ne, Some(((whole, _), bit))) => {
                let tested = self.low(whole);
                self.branch_on_bit(tested, bit.ilog2())
            }
            (Comparison::Eq | Comparison::Ne, _) => {
                let (size, tested) = match self.fold(a, Op::MaskBits) {
                    Some((mask, _)) => self.any_lane(mask),
                    None => (self.register_size(a), self.exact(a)),
                };
                self.branch_on_register(CBNZ | sized(size), tested)
            }
            (Comparison::Lt | Comparison::Ge, _) if scalar.is_signed() => {
                let tested = self.low(a);
                self.branch_on_bit(tested, scalar.bits() - 1)
            }
            _ => return None,
        };
        Some(branch.negated_if(matches!(comparison, Comparison::Eq | Comparison::Ge)))
    }

    /// For an `and` or an `or` of bools: whether it is the latter, and its operands.
    fn compound(&self, value: Value) -> Option<(bool, Value, Value)> {
        let (a, b) =
            [BinaryOp::And, BinaryOp::Or].into_iter().find_map(|op| self.operands_of(value, Op::Binary(op)))?;
        (self.ty(value) == Type::BOOL).then_some((self.inst(value).op == Op::Binary(BinaryOp::Or), a, b))
    }

    /// Whether a bool is better computed here than read from a register.
    pub(super) fn is_in_flags(&self, value: Value) -> bool {
        let (inner, _) = self.strip_not(value);
        self.fused_comparison(inner).is_some() || self.compound(inner).is_some() && self.is_foldable(inner)
    }

    /// Whether a bool that is wanted in a register gets there by way of the flags.
    pub(super) fn is_made_from_flags(&self, value: Value) -> bool {
        let inst = self.inst(value);
        match inst.op {
            Op::Compare(_) => true,
            Op::Unary(UnaryOp::Not) => inst.ty == Type::BOOL && self.is_in_flags(value),
            _ => self.compound(value).is_some_and(|(_, a, b)| self.is_in_flags(a) || self.is_in_flags(b)),
        }
    }

    /// A bool as 0 or 1.
    pub(super) fn materialise(&mut self, value: Value) -> Reg {
        if let Some((is_or, a, b)) =
            self.compound(value).filter(|&(_, a, b)| !self.is_in_flags(a) || !self.is_in_flags(b))
        {
            let (tested, held) = if self.is_in_flags(a) { (a, b) } else { (b, a) };
            let (held, condition) = (self.extended(held), self.flags(tested));
            return self.conditional(if is_or { CSINC } else { CSEL }, condition.negated_if(is_or), [held, Reg::Zero]);
        }
        let (value, negated) = self.strip_not(value);
        let condition = self.computed_flags(value, MAX_CHAIN).negated_if(negated);
        self.conditional(CSINC, !condition, [Reg::Zero; 2])
    }

    /// Sets the flags so that the returned condition is a bool's value.
    pub(super) fn flags(&mut self, value: Value) -> Condition {
        self.chained_flags(value, MAX_CHAIN)
    }

    fn chained_flags(&mut self, value: Value, room: u32) -> Condition {
        let (value, negated) = self.strip_not(value);
        if room > 0 && self.is_in_flags(value) {
            return self.computed_flags(value, room).negated_if(negated);
        }
        let held = self.extended(value);
        self.compare_to(4, held, 0);
        Condition::NOT_EQUAL.negated_if(negated)
    }

    /// The flags of a comparison or a compound.
    fn computed_flags(&mut self, value: Value, room: u32) -> Condition {
        let Some((is_or, a, b)) = self.compound(value) else {
            let (comparison, a, b) = self.ordered_comparison(value).expect("other bools are in registers");
            return self.compare(comparison, a, b);
        };
        if !self.is_in_flags(a) && !self.is_in_flags(b) {
            let operation = if is_or {
                Operation(ADD | SET_FLAGS, [a, b].map(|operand| self.extended(operand)).into_iter().collect())
            } else {
                [a, b].into_iter().for_each(|operand| self.want_extended(operand));
                self.logical(TEST, a, b)
            };
            self.flags_of(operation);
            return Condition::NOT_EQUAL;
        }
        let (first, last) = if self.cost_of_ccmp(b) > self.cost_of_ccmp(a) { (b, a) } else { (a, b) };
        let is_open = self.chained_flags(first, room - 1).negated_if(is_or);
        self.compare_if(is_open, last, is_or)
    }

    /// How much is lost if a bool is not the first of its chain.
    fn cost_of_ccmp(&self, value: Value) -> u32 {
        let (value, _) = self.strip_not(value);
        match self.fused_comparison(value) {
            Some((_, a, b)) if self.constant(b).is_some() => u32::from(
                self.scalar(a).is_float() || self.function.as_integer(b).is_some_and(|bound| bound.abs() > 31),
            ),
            Some(_) => 0,
            None => 2 * u32::from(self.is_in_flags(value)),
        }
    }

    /// Sets the flags by a bool if `is_open` holds, and else so that the returned condition is `otherwise`.
    fn compare_if(&mut self, is_open: Condition, value: Value, otherwise: bool) -> Condition {
        let (value, negated) = self.strip_not(value);
        let (condition, word, sources) = match self.fused_comparison(value) {
            None => (Condition::NOT_EQUAL, CCMN_IMMEDIATE | SUBTRACT, vec![self.extended(value)]),
            Some((comparison, a, b)) if self.scalar(a).is_float() => (
                condition_for(comparison, self.scalar(a)),
                FCCMP | precision(self.ty(a).size()),
                vec![self.low(a), self.low(b)],
            ),
            Some((comparison, a, b)) => {
                let (scalar, size, first) = (self.scalar(a), self.register_size(a), self.exact(a));
                let mut bounds = self.bounds(comparison, b).map(|(comparison, bits)| (comparison, signed(size, bits)));
                match bounds.find(|(_, bound)| bound.unsigned_abs() < 32) {
                    Some((comparison, bound)) => {
                        let fields = if bound < 0 { 0 } else { SUBTRACT } | (bound.unsigned_abs() as u32) << 16;
                        (condition_for(comparison, scalar), CCMN_IMMEDIATE | sized(size) | fields, vec![first])
                    }
                    None => (condition_for(comparison, scalar), CCMP | sized(size), vec![first, self.exact(b)]),
                }
            }
        };
        let condition = condition.negated_if(negated);
        self.only_flags(
            Effect::UpdatesFlags,
            word | is_open.field() | condition.negated_if(!otherwise).satisfying_flags(),
            &sources,
        );
        condition
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Condition {
        let (scalar, size) = (self.scalar(a), self.register_size(a));
        if scalar.is_float() {
            let first = self.low(a);
            if self.constant(b).is_some_and(|bits| scalar.to_float(bits) == 0.0) {
                self.set_flags(FCMP_ZERO | precision(size), &[first]);
            } else {
                let second = self.low(b);
                self.set_flags(FCMP | precision(size), &[first, second]);
            }
            return condition_for(comparison, scalar);
        }
        let mut bounds = self.bounds(comparison, b).map(|(comparison, bits)| (comparison, signed(size, bits)));
        let short = bounds.find(|(_, bound)| immediates::addend(bound.unsigned_abs()).is_some());
        match short.or(self.constant(b).map(|bits| (comparison, signed(size, bits)))) {
            Some((comparison @ (Comparison::Eq | Comparison::Ne), 0))
                if let Some((x, y)) = self.fold(a, Op::Binary(BinaryOp::And)) =>
            {
                if self.function.as_integer(y).is_none_or(|mask| mask < 0) {
                    [x, y].into_iter().for_each(|operand| self.pass_exactly(operand));
                }
                let operation = self.logical(TEST, x, y);
                self.flags_of(operation);
                condition_for(comparison, scalar)
            }
            Some((comparison, bound)) => {
                let first = self.exact(a);
                self.compare_to(size, first, bound);
                condition_for(comparison, scalar)
            }
            None => {
                [a, b].into_iter().for_each(|operand| self.pass_exactly(operand));
                // Otherwise in one order, so that the tests of a pair share their comparison.
                let swaps = (self.suits_second(a), a) > (self.suits_second(b), b);
                let (comparison, a, b) = if swaps { (comparison.swapped(), b, a) } else { (comparison, a, b) };
                let first = self.low(a);
                let operation = self.with_operand(COMPARE, first, b);
                self.flags_of(operation);
                condition_for(comparison, scalar)
            }
        }
    }

    /// For a value that a conditional select can make of another: the word, and the other unless that is zero.
    fn as_modified(&self, value: Value) -> Option<(u32, Option<Value>)> {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            (Op::Const(1), _) => Some((CSINC, None)),
            (Op::Const(bits), _) if signed(self.register_size(value), bits) == -1 => Some((CSINV, None)),
            _ if !self.is_foldable(value) || self.must_wrap(value) => None,
            (Op::Binary(BinaryOp::AddWrap), &[a, b]) if self.constant(b) == Some(1) => Some((CSINC, Some(a))),
            (Op::Binary(BinaryOp::SubWrap), &[a, b]) if self.constant(a) == Some(0) => Some((CSNEG, Some(b))),
            (Op::Unary(UnaryOp::Not), &[a]) if inst.ty.size() >= 4 => Some((CSINV, Some(a))),
            _ => None,
        }
    }

    pub(super) fn select_integer(&mut self, value: Value, condition: Value, a: Value, b: Value) -> Reg {
        self.pass_extension(value, [a, b]);
        let swaps = self.as_modified(b).is_none() && self.as_modified(a).is_some();
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let (word, other) = self.as_modified(b).unwrap_or((CSEL, Some(b)));
        let sources = [self.low(a), other.map_or(Reg::Zero, |other| self.low(other))];
        let condition = self.flags(condition).negated_if(swaps);
        self.conditional(word | sized(self.register_size(value)), condition, sources)
    }

    pub(super) fn min_or_max(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (scalar, size, (a, b)) = (self.scalar(a), self.register_size(a), self.constant_last(a, b));
        if let Some(operand) = self.as_magnitude(op, a, b) {
            let operand = self.low(operand);
            self.compare_to(size, operand, 0);
            return self.conditional(CSNEG | sized(size), Condition::GREATER_OR_EQUAL, [operand; 2]);
        }
        let sources = [self.exact(a), self.exact(b)];
        if scalar.is_signed() && sources[1] == Reg::Zero {
            let kind = if op == BinaryOp::Max { INVERT } else { 0 };
            return self.general(AND | kind | sized(size) | Shift::Arithmetic.by(8 * size - 1), &[sources[0]; 2]);
        }
        let is_less = self.compare(Comparison::Lt, a, b);
        self.conditional(CSEL | sized(size), is_less.negated_if(op == BinaryOp::Max), sources)
    }
}

/// A constant as the signed number that a register of that size has.
pub fn signed(size: u32, bits: Bits) -> i64 {
    if size == 8 { bits as i64 } else { (bits as i32).into() }
}
