//! The algebra of `Select`, which gives if-converted code the form that one would write without branches.

use super::builder::Builder;
use super::fold::{are_opposite, identity};
use crate::l0::{Op, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Comparison, Scalar, UnaryOp};

impl Builder<'_> {
    /// A simpler way to choose between two values.
    pub(super) fn fold_select(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let b = self;
        if let Some(truth) = b.function.as_constant(condition) {
            return Some(if truth == 1 { x } else { y });
        }
        if x == y || b.function[y].op == Op::Undefined {
            return Some(x);
        }
        if b.function[x].op == Op::Undefined {
            return Some(y);
        }
        if let Some([inverse]) = b.operands(condition, Op::Unary(UnaryOp::Not)) {
            return Some(b.select(inverse, y, x));
        }
        let (plain_x, plain_y) = (given(b, x, condition, true), given(b, y, condition, false));
        if (plain_x, plain_y) != (x, y) {
            return Some(b.select(condition, plain_x, plain_y));
        }
        if b.ty(x).scalar == Scalar::Bool {
            return logic(b, condition, x, y);
        }
        if is_neutral_unless(b, x, y, condition, true) {
            return Some(x);
        }
        if is_neutral_unless(b, y, x, condition, false) {
            return Some(y);
        }
        if let (Op::Binary(op @ (Lesser | Greater)), &[left, right]) = (b.function[y].op, &b.function[y].args[..])
            && right == x
            && b.function.as_comparison(condition) == Some((Comparison::Ne, x, x))
        {
            return b.extreme_of_constant(op, left, right);
        }
        extreme(b, condition, x, y).or_else(|| count(b, condition, x, y))
    }

    /// `Lesser` or `Greater` that keeps a NaN on the right too, if the left is a constant that lets the sides be exchanged.
    pub fn extreme_of_constant(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        match self.function.as_constant(left)? {
            // With the sides exchanged, -0 would win the tie with 0. Adding 0 turns it to 0, and changes nothing else.
            0 => {
                let chosen = self.binary(op, right, left);
                Some(self.binary(Add, chosen, left))
            }
            bits => (self.ty(left).scalar.to_float(bits).abs() > 0.0).then(|| self.binary(op, right, left)),
        }
    }
}

/// What `value` is, where the condition has that truth.
fn given(b: &Builder, value: Value, condition: Value, truth: bool) -> Value {
    let pick = |takes_first: bool, x, y| if takes_first { x } else { y };
    match b.operands(value, Op::Select) {
        Some([inner, x, y]) if inner == condition => pick(truth, x, y),
        Some([inner, x, y]) if are_opposite(b.function, inner, condition) => pick(!truth, x, y),
        _ => value,
    }
}

/// A choice between bools, as `And` and `Or`.
fn logic(b: &mut Builder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let known = |value, truth| if value == condition { Some(truth) } else { b.function.as_constant(value) };
    Some(match (known(x, 1), known(y, 0)) {
        (Some(1), _) => b.binary(Or, condition, y),
        (_, Some(0)) => b.binary(And, condition, x),
        (None, None) if !b.ty(x).is_vector() => return None,
        _ => {
            let inverse = b.not(condition);
            let (first, second) = (b.binary(And, condition, x), b.binary(And, inverse, y));
            if b.function.as_constant(y).is_some() { b.binary(Or, inverse, x) } else { b.binary(Or, first, second) }
        }
    })
}

/// Whether `updated` is an operation that gives `old` unless the condition has that truth.
fn is_neutral_unless(b: &Builder, updated: Value, old: Value, condition: Value, truth: bool) -> bool {
    let (Op::Binary(op), &[x, y]) = (b.function[updated].op, &b.function[updated].args[..]) else { return false };
    let scalar = b.ty(updated).scalar;
    let is_false_otherwise = |flag| if truth { flag == condition } else { are_opposite(b.function, flag, condition) };
    let otherwise = |operand| match b.operands(operand, Op::Convert) {
        Some([flag]) if is_false_otherwise(flag) => Some(0),
        _ => b.function.as_constant(given(b, operand, condition, !truth)),
    };
    let is_neutral = |operand| otherwise(operand).is_some_and(|bits| Some(bits) == identity(op, scalar));
    if matches!(op, Mul | MulWrap) && scalar.is_integer() && b.function.as_constant(old) == Some(0) {
        return given(b, y, condition, !truth) == old;
    }
    x == old && is_neutral(y) || y == old && op.is_commutative(scalar) && is_neutral(x)
}

/// A choice between the two sides of an ordering.
fn extreme(b: &mut Builder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let (comparison, left, right) = b.function.as_comparison(condition)?;
    let comparison = match (left, right) {
        sides if sides == (x, y) => comparison,
        sides if sides == (y, x) => comparison.swapped(),
        _ => return None,
    };
    Some(match (comparison, b.ty(x).scalar.is_float()) {
        (Comparison::Lt, true) => b.binary(Lesser, y, x),
        (Comparison::Gt, true) => b.binary(Greater, y, x),
        (_, true) => return None,
        (Comparison::Lt | Comparison::Le, false) => b.binary(Min, y, x),
        (Comparison::Gt | Comparison::Ge, false) => b.binary(Max, y, x),
        (Comparison::Eq, false) => y,
        (Comparison::Ne, false) => x,
    })
}

/// A choice that adds one or nothing. Vectors have masks for that.
fn count(b: &mut Builder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    if !ty.scalar.is_integer() || ty.is_vector() {
        return None;
    }
    let is_successor = |next: Value, value: Value| match (b.function.as_constant(next), b.function.as_constant(value)) {
        (Some(next), Some(value)) => (next, value) == (1, 0),
        _ => b
            .operands(next, Op::Binary(AddWrap))
            .is_some_and(|[a, k]| a == value && b.function.as_constant(k) == Some(1)),
    };
    let (flag, base) = match (is_successor(x, y), is_successor(y, x)) {
        (true, _) => (condition, y),
        (_, true) => (b.not(condition), x),
        _ => return None,
    };
    let increment = b.convert(flag, ty.scalar);
    Some(b.binary(AddWrap, base, increment))
}
