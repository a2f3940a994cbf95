//! Upper bounds that an integer's last few operations make plain. They show when extending it would change nothing.

use super::Selector;
use crate::l0::{Op, Value};
use crate::scalar::BinaryOp::*;

const DEPTH: u32 = 3;

impl Selector<'_> {
    /// Whether a value is known to be in `0..=most`.
    pub(super) fn is_at_most(&self, value: Value, most: i128) -> bool {
        self.bound(value, DEPTH).is_some_and(|bound| i128::from(bound) <= most)
    }

    /// Whether a wrapping operation is known to give what exact arithmetic would.
    pub(super) fn is_exact(&self, value: Value) -> bool {
        self.bound_from_operands(value, DEPTH).is_some()
    }

    /// The greatest that a value can be, if it cannot be negative.
    fn bound(&self, value: Value, depth: u32) -> Option<u64> {
        let scalar = self.scalar(value);
        self.bound_from_operands(value, depth)
            .or((!scalar.is_signed() && !scalar.is_float()).then_some(scalar.greatest() as u64))
    }

    fn bound_from_operands(&self, value: Value, depth: u32) -> Option<u64> {
        let (inst, depth) = (self.inst(value), depth.checked_sub(1));
        let operand = |index: usize| self.bound(inst.args[index], depth?);
        let count = || self.constant(inst.args[1]).filter(|&count| count < inst.ty.scalar.bits().into());
        let bound = match inst.op {
            _ if inst.ty.scalar.is_float() => return None,
            Op::Const(bits) => bits,
            Op::Index(length) | Op::Within(length) => length.into(),
            Op::Convert => operand(0)?,
            Op::Select => operand(1)?.max(operand(2)?),
            Op::Binary(And) => operand(0).into_iter().chain(operand(1)).min()?,
            Op::Binary(Or | Xor) => u64::MAX >> (operand(0)? | operand(1)? | 1).leading_zeros(),
            Op::Binary(Min) => operand(0)?.min(operand(1)?),
            Op::Binary(AddWrap) => operand(0)?.checked_add(operand(1)?)?,
            Op::Binary(MulWrap) => operand(0)?.checked_mul(operand(1)?)?,
            Op::Binary(ShiftLeft) => operand(0)?.checked_mul(1 << count()?)?,
            Op::Binary(ShiftRight) => operand(0)? >> count()?,
            _ => return None,
        };
        inst.ty.scalar.holds(bound.into()).then_some(bound)
    }
}
