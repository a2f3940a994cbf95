//! The forms in which a target can ask for a value.

use regalloc2::VReg;

use super::instruction::Reg;
use super::select::RiscSelect;
use crate::backend::registers::GENERAL;
use crate::backend::select::{Resizing, Selector};
use crate::l0::{Op, Value};
use crate::scalar::{Bits, Comparison, Scalar};

impl<I: RiscSelect> Selector<'_, I> {
    /// Asks for a value, whatever lies above it in its register.
    pub fn low(&mut self, value: Value) -> Reg {
        match self.constant(value) {
            Some(bits) => self.any_constant(self.ty(value), bits),
            None => Reg::Operand(self.low_bits(value)),
        }
    }

    /// Asks for a value with all of its register right.
    pub fn extended(&mut self, value: Value) -> Reg {
        self.want_extended(value);
        self.low(value)
    }

    /// Asks for a value of which at least `size` bytes are right.
    pub fn right_to(&mut self, size: u32, value: Value) -> Reg {
        if self.ty(value).size() < size { self.extended(value) } else { self.low(value) }
    }

    /// Asks for a value that will be compared.
    pub fn exact(&mut self, value: Value) -> Reg {
        self.right_to(I::WORD, value)
    }

    /// Asks that the operands whose upper bits pass into those of `value` have them right, if anyone cares.
    pub fn pass_extension(&mut self, value: Value, operands: [Value; 2]) {
        if self.ty(value).size() < I::WORD && self.is_wanted_extended(value) {
            operands.into_iter().for_each(|operand| self.want_extended(operand));
        }
    }

    /// Puts right the bits above a result, if it [must](Self::must_wrap).
    pub fn wrapped(&mut self, value: Value, raw: Reg) -> Reg {
        if self.must_wrap(value) { I::extend(self, raw, self.scalar(value), false) } else { raw }
    }

    /// What a constant adds to a sum. One that will be wrapped anyway may as well be small.
    pub fn addend(&self, sum: Value, constant: Value) -> Option<i64> {
        let (scalar, bits) = (self.scalar(constant), self.constant(constant)?);
        let wraps = scalar.size() >= 4 || self.must_wrap(sum) || !self.is_wanted_extended(constant);
        Some(if wraps { Scalar::integer(scalar.size(), true).wrap(bits) } else { bits } as i64)
    }

    /// Whether the instruction in hand had best compute a cheap operand itself, since no later one needs it.
    pub fn is_fusable(&self, value: Value) -> bool {
        self.is_near(value) && self.usage.values[value].register == VReg::invalid()
    }

    /// An integer of 32 or 64 bits without the conversions that change only its signedness.
    pub fn same_bits(&self, mut value: Value) -> Value {
        while let Some((operand, _)) = self.operands_of(value, Op::Convert).filter(|_| self.is_fusable(value))
            && self.class(self.ty(value)) == GENERAL
            && self.scalar(value).size() >= 4
            && self.scalar(operand).is_integer()
            && self.scalar(operand).size() == self.scalar(value).size()
        {
            value = operand;
        }
        value
    }

    /// The two operands of a commutative operation, with any constant last.
    pub fn constant_last(&self, a: Value, b: Value) -> (Value, Value) {
        if self.constant(a).is_some() { (b, a) } else { (a, b) }
    }

    /// A comparison that is better done here than read from a register, with any constant last.
    pub fn fused_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        self.ordered_comparison(value).filter(|_| self.is_fusable(value))
    }

    pub fn ordered_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        let (comparison, a, b) = self.function.as_comparison(value)?;
        Some(if self.constant(a).is_some() { (comparison.swapped(), b, a) } else { (comparison, a, b) })
    }

    /// The ways to write a comparison with an integer constant, beginning with one that compares with zero.
    pub fn bounds(&self, comparison: Comparison, constant: Value) -> impl Iterator<Item = (Comparison, Bits)> + use<I> {
        use Comparison::*;
        let (scalar, bound) = (self.scalar(constant), self.function.as_integer(constant));
        let neighbour = bound.and_then(|bound| match comparison {
            Lt => Some((Le, bound - 1)),
            Le => Some((Lt, bound + 1)),
            Gt => Some((Ge, bound + 1)),
            Ge => Some((Gt, bound - 1)),
            Eq | Ne => None,
        });
        let mut forms = [bound.map(|bound| (comparison, bound)), neighbour.filter(|&(_, it)| scalar.holds(it))];
        forms.sort_by_key(|form| form.is_none_or(|(_, bound)| bound != 0));
        forms.into_iter().flatten().map(move |(comparison, bound)| match (comparison, bound) {
            (Gt, 0) if !scalar.is_signed() => (Ne, 0),
            (Le, 0) if !scalar.is_signed() => (Eq, 0),
            _ => (comparison, bound as Bits),
        })
    }

    pub(super) fn resize_integer(&mut self, value: Value, operand: Value) -> Reg {
        let (from, to) = (self.scalar(operand), self.scalar(value));
        match self.resizing(value, operand) {
            Resizing::Nothing => self.low(operand),
            _ if to.size() == 8 && self.is_foldable_load(operand) => self.load_as(operand, to.into()),
            Resizing::ExtendedOperand => self.extended(operand),
            Resizing::Instruction => {
                let (scalar, raw) =
                    if to.size() == 8 { (from, self.low(operand)) } else { (to, self.right_to(to.size(), operand)) };
                I::extend(self, raw, scalar, to.size() == 8)
            }
        }
    }
}
