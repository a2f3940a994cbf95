//! What an integer's last few operations show of its range. It tells when extending it would change nothing.

use super::selector::{Select, Selector};
use crate::l0::Value;
use crate::l0::analysis::Interval;
use crate::scalar::{BinaryOp, Scalar};

const MAX_DEPTH: u32 = 3;

impl<I: Select> Selector<'_, I> {
    fn interval(&self, value: Value) -> Interval {
        Interval::nearby(self.function, value, MAX_DEPTH)
    }

    /// Whether an integer is known to be in `0..=most`.
    pub fn is_at_most(&self, value: Value, most: i128) -> bool {
        self.interval(value).is_within(Interval::new(0, most))
    }

    /// Whether a wrapping sum, product or left shift of 8 or 16 bits is known to give what exact arithmetic would.
    pub fn is_exact(&self, op: BinaryOp, a: Value, b: Value) -> bool {
        let scalar = self.scalar(a);
        (op != BinaryOp::ShiftLeft || self.is_at_most(b, i128::from(scalar.bits()) - 1))
            && self.interval(a).apply(op, self.interval(b), Scalar::I64).fits(scalar)
    }
}
