//! Intervals of integers, and what each operation does to them.

use crate::l0::{Function, Op, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

/// Beyond every integer type, and well within what an `f32` holds.
const FLOAT_END: i128 = 1 << 100;

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Interval {
        Interval { low: low.into(), high: high.into() }
    }

    pub fn exactly(number: i128) -> Interval {
        Interval::new(number, number)
    }

    /// Every value of a type. For floats its ends stand for all that lies beyond, and the whole for NaN too.
    pub fn of(ty: Scalar) -> Interval {
        if ty.is_float() { Interval::new(-FLOAT_END, FLOAT_END) } else { Interval::new(ty.least(), ty.greatest()) }
    }

    /// What an instruction on integers gives, if that follows from the intervals that `of` gives its operands.
    pub fn derive(function: &Function, value: Value, of: impl Fn(Value) -> Interval) -> Option<Interval> {
        let (inst, ty) = (&function[value], function[value].ty.scalar);
        let arg = |position: usize| of(inst.args[position]);
        if ty.is_float() || function[*inst.args.last()?].ty.scalar.is_float() {
            return None;
        }
        Some(match inst.op {
            Op::Binary(op) if op.is_checked(ty) => arg(0).apply(op, arg(1), ty).meet(Interval::of(ty)),
            Op::Binary(op) => arg(0).apply(op, arg(1), ty).wrapped(ty),
            Op::Compare(comparison) => Interval::exactly(arg(0).compare(comparison, arg(1))?.into()),
            Op::Convert => arg(0).wrapped(ty),
            Op::Index(length) | Op::Within(length) => arg(0).meet(Interval::new(0, length - 1)),
            Op::Unary(UnaryOp::Popcount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => {
                Interval::new(0, ty.bits())
            }
            Op::Select => arg(1).hull(arg(2)),
            _ => return None,
        })
    }

    /// What the last `depth` instructions that lead to a value show of it, wherever it is used.
    pub fn nearby(function: &Function, value: Value, depth: u32) -> Interval {
        let derived = || Interval::derive(function, value, |arg| Interval::nearby(function, arg, depth - 1));
        let known = function.as_integer(value).map(Interval::exactly).or_else(|| (depth > 0).then(derived)?);
        known.unwrap_or_else(|| Interval::of(function[value].ty.scalar))
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, other: Interval) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn fits(self, ty: Scalar) -> bool {
        self.is_within(Interval::of(ty))
    }

    pub fn magnitude(self) -> i128 {
        self.high.max(self.low.saturating_neg())
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The common part. Where there is none the code is never reached, and the nearest value of `other` will do.
    pub fn meet(self, other: Interval) -> Interval {
        Interval::new(self.low.clamp(other.low, other.high), self.high.clamp(other.low, other.high))
    }

    /// What is left after keeping the low bits of a type.
    pub fn wrapped(self, ty: Scalar) -> Interval {
        if self.fits(ty) { self } else { Interval::of(ty) }
    }

    fn corners(self, other: Interval, apply: fn(i128, i128) -> i128) -> Interval {
        let sides = [self.low, self.high]
            .map(|a| Interval::exactly(apply(a, other.low)).hull(Interval::exactly(apply(a, other.high))));
        sides[0].hull(sides[1])
    }

    /// The results of an operation on integers of type `ty`, before any check or wrapping.
    pub fn apply(self, op: BinaryOp, other: Interval, ty: Scalar) -> Interval {
        use BinaryOp::*;
        let is_count = other.is_within(Interval::new(0, ty.bits() - 1));
        let all_ones = |high: i128| (high as u128 + 1).next_power_of_two() as i128 - 1;
        match op {
            Add | AddWrap => Interval::new(self.low + other.low, self.high + other.high),
            Sub | SubWrap => Interval::new(self.low - other.high, self.high - other.low),
            Mul | MulWrap => self.corners(other, i128::saturating_mul),
            Quotient if other.low > 0 || other.high < 0 => self.corners(other, |a, b| a / b),
            Quotient => Interval::new(if ty.is_signed() { -self.magnitude() } else { 0 }, self.magnitude()),
            Remainder => {
                let most = (other.magnitude() - 1).max(0);
                Interval::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
            }
            ShiftLeft if is_count => self.corners(other, |a, b| a.saturating_mul(1 << b)),
            ShiftRight if is_count => self.corners(other, |a, b| a >> b),
            And if self.low >= 0 && other.low >= 0 => Interval::new(0, self.high.min(other.high)),
            And if self.low >= 0 => Interval::new(0, self.high),
            And if other.low >= 0 => Interval::new(0, other.high),
            Or | Xor if self.low >= 0 && other.low >= 0 => Interval::new(0, all_ones(self.high.max(other.high))),
            Min => Interval::new(self.low.min(other.low), self.high.min(other.high)),
            Max => Interval::new(self.low.max(other.low), self.high.max(other.high)),
            _ => Interval::of(ty),
        }
    }

    /// The comparison's answer, if it is the same for all values.
    pub fn compare(self, comparison: Comparison, other: Interval) -> Option<bool> {
        let always = |comparison| match comparison {
            Comparison::Eq => self == other && self.single().is_some(),
            Comparison::Ne => self.high < other.low || other.high < self.low,
            Comparison::Lt => self.high < other.low,
            Comparison::Le => self.high <= other.low,
            Comparison::Gt => self.low > other.high,
            Comparison::Ge => self.low >= other.high,
        };
        if always(comparison) { Some(true) } else { always(comparison.negated()).then_some(false) }
    }

    /// The values of type `ty` for which the comparison can hold.
    pub fn given(self, comparison: Comparison, other: Interval, ty: Scalar) -> Interval {
        let allowed = match comparison {
            Comparison::Eq => other,
            Comparison::Ne if other.single() == Some(self.low) => Interval::new(self.low + 1, i128::MAX),
            Comparison::Ne if other.single() == Some(self.high) => Interval::new(i128::MIN, self.high - 1),
            Comparison::Ne => self,
            Comparison::Lt => Interval::new(i128::MIN, other.high - 1),
            Comparison::Le => Interval::new(i128::MIN, other.high),
            Comparison::Gt => Interval::new(other.low + 1, i128::MAX),
            Comparison::Ge => Interval::new(other.low, i128::MAX),
        };
        self.meet(allowed).meet(Interval::of(ty))
    }
}
