//! Shapes of L0 that every target looks for.

use super::selector::{Select, Selector};
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

impl<I: Select> Selector<'_, I> {
    /// A bool without the negations around it, and whether they negate it.
    pub fn strip_not(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some((operand, _)) = self.operands_of(value, Op::Unary(UnaryOp::Not)) {
            (value, negated) = (operand, !negated);
        }
        (value, negated)
    }

    /// A comparison that is better done again here than kept as a value.
    pub fn comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        self.function.as_comparison(value).filter(|_| self.is_near(value))
    }

    /// The operand, if this is `max(operand, -operand)` of signed integers that fill their lanes or registers.
    pub fn as_magnitude(&self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let negates = |&(a, b): &(Value, Value)| {
            let difference = self.operands_of(b, Op::Binary(BinaryOp::SubWrap));
            difference.is_some_and(|(zero, x)| x == a && self.constant(zero) == Some(0))
        };
        let applies = op == BinaryOp::Max && matches!(self.scalar(a), Scalar::I32 | Scalar::I64);
        [(a, b), (b, a)].into_iter().find(negates).map(|(a, _)| a).filter(|_| applies)
    }

    /// How good it is to overwrite a value: best if it goes round a loop, and worst if it must be copied first.
    pub fn overwrite_fitness(&self, value: Value) -> u8 {
        match self.inst(value).op {
            Op::Const(_) => 1,
            _ if !self.dies_here(value) => 0,
            Op::Param => 3,
            _ => 2,
        }
    }

    /// For a checked sum: whether it may overwrite the last copy of a field, which a debugger should show at a fault.
    pub fn overwrites_field(&self, a: Value, b: Value) -> bool {
        self.usage.values[a].is_field && self.dies_here(a) && a != b
    }
}
