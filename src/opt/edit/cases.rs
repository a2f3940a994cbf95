//! Tests of whether an integer is one of some neighbouring constants.

use super::builder::Builder;
use crate::l0::{Function, Op, Value};
use crate::scalar::{BinaryOp, Comparison};

/// `value` is one of `first..=last`, or with `is_negated` none of them.
pub struct Cases {
    value: Value,
    first: i128,
    last: i128,
    is_negated: bool,
}

impl Cases {
    /// Reads an equality with a constant, or what [`build`](Self::build) makes.
    fn of(function: &Function, test: Value) -> Option<Cases> {
        let (comparison, left, right) = function.as_comparison(test)?;
        let (ty, limit) = (function[left].ty, function.as_integer(right)?);
        let is_negated = matches!(comparison, Comparison::Ne | Comparison::Gt);
        let (value, first, last) = match (comparison, function[left].op, &function[left].args[..]) {
            _ if !ty.scalar.is_unsigned() || ty.is_vector() => return None,
            (Comparison::Eq | Comparison::Ne, ..) => (left, limit, limit),
            (Comparison::Le | Comparison::Gt, Op::Binary(BinaryOp::AddWrap), &[value, addend]) => {
                let first = ty.scalar.to_integer(ty.scalar.wrap(function.as_constant(addend)?.wrapping_neg()));
                (value, first, first + limit)
            }
            (Comparison::Le | Comparison::Gt, ..) => (left, 0, limit),
            _ => return None,
        };
        ty.scalar.holds(last).then_some(Cases { value, first, last, is_negated })
    }

    /// The one test that an `Or` of two tests comes to, or an `And` of two negated ones.
    pub fn joined(function: &Function, op: BinaryOp, a: Value, b: Value) -> Option<Cases> {
        let (a, b) = (Cases::of(function, a)?, Cases::of(function, b)?);
        let is_union = [a.is_negated, b.is_negated] == [op == BinaryOp::And; 2];
        let are_neighbours = a.value == b.value && a.first.max(b.first) <= a.last.min(b.last) + 1;
        (is_union && are_neighbours).then(|| Cases { first: a.first.min(b.first), last: a.last.max(b.last), ..a })
    }

    pub fn build(self, b: &mut Builder) -> Value {
        let distance = b.binary_with(BinaryOp::SubWrap, self.value, self.first);
        b.compare_with(if self.is_negated { Comparison::Gt } else { Comparison::Le }, distance, self.last - self.first)
    }
}
