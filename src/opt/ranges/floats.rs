//! Intervals for floats: the integers between which one lies. They show that it is no NaN, and that a cast fits.
//!
//! Only [`Interval::of`] the type allows a NaN. A bound at one of its ends allows that infinity.

use crate::l0::analysis::Interval;
use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::{Add, Div, Greater, Lesser, Mul, Sub};
use crate::scalar::{Comparison, Scalar, UnaryOp};

/// More than the relative error of rounding to an `f32`.
const ROUNDING: f64 = 1e-6;

fn anything() -> Interval {
    Interval::of(Scalar::F64)
}

/// The bounds of a float that is finite.
fn finite(range: Interval) -> Option<[f64; 2]> {
    (anything().low < range.low && range.high < anything().high).then_some([range.low as f64, range.high as f64])
}

/// An interval that holds what these numbers, and all between them, round to.
fn around(numbers: impl IntoIterator<Item = f64>) -> Interval {
    let outwards = |number: f64| {
        let slack = number.abs() * ROUNDING;
        Interval::new((number - slack).floor() as i128, (number + slack).ceil() as i128)
    };
    let hull = numbers.into_iter().map(outwards).reduce(Interval::hull);
    hull.filter(|&hull| finite(hull).is_some()).unwrap_or_else(anything)
}

pub fn constant(number: f64) -> Interval {
    let range = Interval::new(number.floor() as i128, number.ceil() as i128);
    if number.is_nan() || finite(range).is_none() { anything() } else { range }
}

/// What an instruction with a float for an operand or result gives, if `of` its operands shows that.
pub fn derive(function: &Function, value: Value, of: impl Fn(Value) -> Interval) -> Option<Interval> {
    let (inst, ty) = (&function[value], function[value].ty.scalar);
    let bounds = |value: Value| match function.as_constant(value) {
        Some(bits) => Some([function[value].ty.scalar.to_float(bits); 2]).filter(|[number, _]| number.is_finite()),
        None => finite(of(value)),
    };
    let corners = |x: Value, y: Value, apply: fn(f64, f64) -> f64| {
        let ([a, b], [c, d]) = (bounds(x)?, bounds(y)?);
        Some(around([apply(a, c), apply(a, d), apply(b, c), apply(b, d)]))
    };
    let ordered = |value: Value| Some(of(value)).filter(|&range| range != anything());
    match (inst.op, &inst.args[..]) {
        (Op::Convert, &[x]) if !function[x].ty.scalar.is_float() => Some(around([of(x).low as f64, of(x).high as f64])),
        (Op::Convert, &[x]) if ty.is_float() => bounds(x).map(around),
        (Op::Convert, &[x]) => Some(of(x)).filter(|range| range.fits(ty)),
        (Op::Binary(Add), &[x, y]) => corners(x, y, |a, b| a + b),
        (Op::Binary(Sub), &[x, y]) => corners(x, y, |a, b| a - b),
        (Op::Binary(Mul), &[x, y]) if x == y => {
            corners(x, y, |a, b| (a * b).max(0.0)).map(|range| range.hull(Interval::exactly(0)))
        }
        (Op::Binary(Mul), &[x, y]) => corners(x, y, |a, b| a * b),
        (Op::Binary(Div), &[x, y]) if bounds(y).is_some_and(|[low, high]| low > 0.0 || high < 0.0) => {
            corners(x, y, |a, b| a / b)
        }
        // These pass over a NaN on the right.
        (Op::Binary(Lesser), &[x, y]) => {
            let (a, b) = (ordered(x)?, of(y));
            Some(Interval::new(a.low.min(b.low), a.high.min(b.high)))
        }
        (Op::Binary(Greater), &[x, y]) => {
            let (a, b) = (ordered(x)?, of(y));
            Some(Interval::new(a.low.max(b.low), a.high.max(b.high)))
        }
        (Op::Unary(UnaryOp::Neg), &[x]) => ordered(x).map(|range| Interval::new(-range.high, -range.low)),
        (Op::Unary(UnaryOp::Abs), &[x]) => ordered(x).map(|range| Interval::new(0, range.magnitude())),
        (Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc), &[x]) => Some(of(x)),
        (Op::Unary(UnaryOp::Sqrt), &[x]) => {
            bounds(x).filter(|&[low, _]| low >= 0.0).map(|ends| around(ends.map(f64::sqrt)))
        }
        (Op::Select, &[_, x, y]) => Some(of(x).hull(of(y))),
        (Op::Compare(comparison), &[x, y]) => {
            let (a, b) = (ordered(x)?, ordered(y)?);
            let answer = match comparison {
                Comparison::Eq | Comparison::Ne if x == y => comparison == Comparison::Eq,
                _ if finite(a.hull(b)).is_some() => a.compare(comparison, b)?,
                _ => return None,
            };
            Some(Interval::exactly(answer.into()))
        }
        _ => None,
    }
}

/// What is left of a float's interval where it is known to compare so with another's.
pub fn given(own: Interval, comparison: Comparison, other: Interval) -> Interval {
    let allowed = match comparison {
        Comparison::Eq => other,
        Comparison::Lt | Comparison::Le => Interval::new(anything().low, other.high),
        Comparison::Gt | Comparison::Ge => Interval::new(other.low, anything().high),
        Comparison::Ne => return own,
    };
    own.meet(allowed)
}
