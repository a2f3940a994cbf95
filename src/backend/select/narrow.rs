//! Integers that are narrower than their registers.
//!
//! Each is extended as its target's [`image`](Select::image) says, and a bool is 0 or 1, so most conversions are free.
//! Where no user cares about the bits above a value, they are left as they fall.

use super::selector::{Select, Selector};
use crate::l0::Value;
use crate::l0::analysis::Interval;
use crate::scalar::{BinaryOp, Scalar};

/// How many operations back a value's range is sought.
const MAX_DEPTH: u32 = 3;

/// What a conversion between integers takes.
pub enum Resizing {
    /// The operand's register serves as it is.
    Nothing,
    /// It serves if the operand is extended.
    ExtendedOperand,
    Instruction,
}

impl<I: Select> Selector<'_, I> {
    fn interval(&self, value: Value) -> Interval {
        Interval::nearby(self.function, value, MAX_DEPTH)
    }

    /// Whether an integer is known to be in `0..=most`.
    pub fn is_at_most(&self, value: Value, most: i128) -> bool {
        self.interval(value).is_within(Interval::new(0, most))
    }

    /// Whether a user cares about the bits above a result of 8 or 16 bits.
    pub fn must_wrap(&self, value: Value) -> bool {
        self.ty(value).size() < 4 && self.is_wanted_extended(value)
    }

    /// Where extended operands give a narrow result that is extended, asks for those rather than put the result right.
    pub fn avoid_wrapping(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let scalar = self.scalar(value);
        let is_exact = self.must_wrap(value)
            && matches!(op, BinaryOp::AddWrap | BinaryOp::SubWrap | BinaryOp::MulWrap | BinaryOp::ShiftLeft)
            && (op != BinaryOp::ShiftLeft || self.is_at_most(b, i128::from(scalar.bits()) - 1))
            && self.interval(a).apply(op, self.interval(b), Scalar::I64).fits(scalar);
        if is_exact {
            [a, b].into_iter().for_each(|operand| self.want_extended(operand));
            self.usage.values[value].is_wanted_extended = false;
        }
    }

    /// For `value`, a conversion of `operand`.
    pub fn resizing(&self, value: Value, operand: Value) -> Resizing {
        let (from, to) = (self.scalar(operand), self.scalar(value));
        if to.size() <= from.size() && !self.is_wanted_extended(value) || from.size() == 8 && to.size() == 8 {
            return Resizing::Nothing;
        }
        let fills_register = |scalar: Scalar| I::image(scalar, scalar.wrap(u64::MAX)) == scalar.wrap(u64::MAX);
        let is_free = match to.size() {
            8 => fills_register(from),
            4 => from.size() <= 4,
            _ => to.holds_all(from),
        };
        let most = if fills_register(Scalar::U32) { to.greatest() } else { to.greatest().min(i32::MAX.into()) };
        if is_free || self.is_at_most(operand, most) { Resizing::ExtendedOperand } else { Resizing::Instruction }
    }
}
