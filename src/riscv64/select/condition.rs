//! Branches, bools, and selects.

use std::ops::Not;

use super::Selector;
use crate::backend::mir::Kind;
use crate::backend::registers::GENERAL;
use crate::backend::risc::{Branch, Instruction, Reg};
use crate::backend::select::Select;
use crate::l0::{Op, Value};
use crate::riscv64::isa::*;
use crate::riscv64::machine::Riscv64;
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

/// A branch, and the registers that it compares.
#[derive(Clone, Copy)]
pub struct Test(pub u32, pub [Reg; 2]);

impl Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        Test(self.0 ^ OPPOSITE, self.1)
    }
}

impl Test {
    pub fn less(scalar: Scalar, sources: [Reg; 2]) -> Test {
        Test(if scalar.is_signed() { BLT } else { BLTU }, sources)
    }

    pub fn nonzero(register: Reg) -> Test {
        !Test(BEQ, [register, Reg::Zero])
    }

    fn negated_if(self, negated: bool) -> Test {
        if negated { !self } else { self }
    }

    fn of(comparison: Comparison, scalar: Scalar, [a, b]: [Reg; 2]) -> Test {
        match comparison {
            Comparison::Eq => Test(BEQ, [a, b]),
            Comparison::Lt => Test::less(scalar, [a, b]),
            Comparison::Gt => Test::less(scalar, [b, a]),
            _ => !Test::of(comparison.negated(), scalar, [a, b]),
        }
    }
}

impl Selector<'_> {
    pub(super) fn branch_if(&mut self, Test(bits, sources): Test) -> Branch {
        Branch { word: self.word(bits, None, &sources), inverse: OPPOSITE }
    }

    /// What holds if a bool does.
    pub(super) fn test(&mut self, value: Value) -> Test {
        let (value, negated) = self.strip_not(value);
        let conjunction = self.fold(value, Op::Binary(BinaryOp::And));
        let denial = conjunction.and_then(|(a, b)| {
            [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some([self.operands_of(b, Op::Unary(UnaryOp::Not))?.0, a]))
        });
        let test = match (self.fused_comparison(value), denial) {
            (Some((comparison, a, b)), _) => self.comparing(comparison, a, b),
            (_, Some(operands)) => Test(BLTU, operands.map(|operand| self.low(operand))),
            _ => Test::nonzero(self.low(value)),
        };
        test.negated_if(negated)
    }

    pub(super) fn comparing(&mut self, comparison: Comparison, a: Value, b: Value) -> Test {
        let scalar = self.scalar(a);
        if scalar.is_float() {
            let (holds, negated) = self.compare_floats(comparison, a, b);
            return Test::nonzero(holds).negated_if(negated);
        }
        let (comparison, second) = match self.bounds(comparison, b).next() {
            Some((comparison, bits)) => (comparison, self.number(Riscv64::image(scalar, bits))),
            None => (comparison, self.extended(b)),
        };
        Test::of(comparison, scalar, [self.extended(a), second])
    }

    /// A comparison as 0 or 1, and whether that is its opposite.
    fn compare_floats(&mut self, comparison: Comparison, a: Value, b: Value) -> (Reg, bool) {
        let (word, operands) = match comparison {
            Comparison::Eq | Comparison::Ne => (FEQ, [a, b]),
            Comparison::Lt => (FLT, [a, b]),
            Comparison::Le => (FLE, [a, b]),
            Comparison::Gt => (FLT, [b, a]),
            Comparison::Ge => (FLE, [b, a]),
        };
        let sources = operands.map(|operand| self.low(operand));
        (self.general(word | precision(self.ty(a).size()), &sources), comparison == Comparison::Ne)
    }

    /// A comparison, or its negation, as 0 or 1.
    pub(super) fn materialise(&mut self, value: Value, negated: bool) -> Reg {
        let (comparison, a, b) = self.ordered_comparison(value).expect("only a comparison is materialised");
        let (holds, is_opposite) = if self.scalar(a).is_float() {
            let (holds, is_opposite) = self.compare_floats(comparison, a, b);
            (holds, is_opposite != negated)
        } else {
            self.compare_integers(comparison.with_truth(!negated), a, b)
        };
        if is_opposite { self.general(XORI | low_part(1), &[holds]) } else { holds }
    }

    fn compare_integers(&mut self, comparison: Comparison, a: Value, b: Value) -> (Reg, bool) {
        use Comparison::*;
        let (scalar, first) = (self.scalar(a), self.extended(a));
        let [immediate, register] = if scalar.is_signed() { [SLTI, SLT] } else { [SLTIU, SLTU] };
        let strict = self.bounds(comparison, b).find(|(comparison, _)| !matches!(comparison, Le | Ge));
        let (comparison, bound) =
            strict.map_or((comparison, None), |(it, bits)| (it, Some(Riscv64::image(scalar, bits))));
        let holds = match (comparison, bound) {
            (Lt, Some(bound)) => self.with_constant([immediate, register], first, bound as i64),
            (Eq | Ne, _) => {
                let difference = match bound {
                    Some(0) => first,
                    Some(bound) => self.with_constant([XORI, XOR], first, bound as i64),
                    None => {
                        let second = self.extended(b);
                        self.general(XOR, &[first, second])
                    }
                };
                if comparison == Eq {
                    self.general(SEQZ, &[difference])
                } else {
                    self.general(SLTU, &[Reg::Zero, difference])
                }
            }
            _ => {
                let second = if let Some(bound) = bound { self.number(bound) } else { self.extended(b) };
                self.general(register, &if matches!(comparison, Lt | Ge) { [first, second] } else { [second, first] })
            }
        };
        (holds, matches!(comparison, Le | Ge))
    }

    /// `kept` unless the test fails, and then the result of the word.
    pub(super) fn unless(&mut self, test: Test, kept: Reg, bits: u32, sources: &[Reg]) -> Reg {
        let kept = self.in_register(kept);
        let (branch, (result, register)) = (self.branch_if(test), self.replaces(kept));
        let word = self.word(bits, register, sources);
        self.append(Kind::Machine(Instruction::Unless(branch, word)));
        result
    }

    /// A value as one word that may be skipped.
    fn as_word(&mut self, value: Value) -> (u32, Vec<Reg>) {
        let ty = self.ty(value);
        let short = |this: &Self, value| this.image_of(value).and_then(|number| IMMEDIATE.put(number));
        let sum = self.fold(value, Op::Binary(BinaryOp::AddWrap)).filter(|_| !self.must_wrap(value));
        match (short(self, value), sum.and_then(|(a, b)| Some((a, short(self, b)?)))) {
            _ if self.class(ty) != GENERAL => (FSGNJ | DOUBLE, vec![self.low(value); 2]),
            (Some(field), _) => (ADDI | field, vec![Reg::Zero]),
            (_, Some((a, field))) => (ADDI | sized(ty.size()) | field, vec![self.low(a)]),
            _ => (ADDI, vec![self.low(value)]),
        }
    }

    /// `a` if the test holds, and else `b`.
    pub(super) fn choose(&mut self, test: Test, a: Value, b: Value) -> Reg {
        let keeps_b = self.overwrite_fitness(b) > self.overwrite_fitness(a);
        let (kept, other) = if keeps_b { (b, a) } else { (a, b) };
        let ((word, sources), kept) = (self.as_word(other), self.low(kept));
        self.unless(test.negated_if(keeps_b), kept, word, &sources)
    }

    pub(super) fn min_or_max(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        if let Some(operand) = self.as_magnitude(op, a, b) {
            let (size, operand) = (sized(self.ty(operand).size()), self.extended(operand));
            return self.unless(!Test(BLT, [operand, Reg::Zero]), operand, SUB | size, &[Reg::Zero, operand]);
        }
        let (a, b) = if self.overwrite_fitness(b) > self.overwrite_fitness(a) { (b, a) } else { (a, b) };
        let [kept, other] = [a, b].map(|operand| self.extended(operand));
        let loses = Test::less(self.scalar(a), if op == BinaryOp::Min { [other, kept] } else { [kept, other] });
        self.unless(!loses, kept, ADDI, &[other])
    }
}
