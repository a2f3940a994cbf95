//! Intervals for the two ways in which integer filters are written. Both use a value twice, so that plain interval
//! arithmetic would let it grow without end, where in truth it leaks away.

use crate::l0::analysis::Interval;
use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::{self, Add, AddWrap, Quotient, ShiftRight, Sub, SubWrap};

/// A value, divided by a positive constant.
#[derive(Clone, Copy)]
pub struct Fraction {
    pub whole: Value,
    op: BinaryOp,
    constant: i128,
}

impl Fraction {
    pub fn of(function: &Function, value: Value) -> Option<Fraction> {
        let (Op::Binary(op @ (Quotient | ShiftRight)), &[whole, constant]) =
            (function[value].op, &function[value].args[..])
        else {
            return None;
        };
        let most = if op == ShiftRight { i128::from(function[value].ty.scalar.bits()) - 1 } else { i128::MAX };
        function.as_integer(constant).filter(|constant| (1..=most).contains(constant)).map(|constant| Fraction {
            whole,
            op,
            constant,
        })
    }

    pub fn divisor(self) -> i128 {
        if self.op == Quotient { self.constant } else { 1 << self.constant }
    }

    /// What is left of the whole without it. That never falls as the whole rises.
    fn rest(self, whole: Interval) -> Interval {
        let rest =
            |whole: i128| whole - if self.op == Quotient { whole / self.constant } else { whole >> self.constant };
        Interval::new(rest(whole.low), rest(whole.high))
    }
}

/// What a sum or difference gives before any check or wrapping, if it is a step of a filter.
pub fn exact(function: &Function, value: Value, of: impl Fn(Value) -> Interval) -> Option<Interval> {
    let ty = function[value].ty.scalar;
    let difference = |value: Value| match (function[value].op, &function[value].args[..]) {
        (Op::Binary(op @ (Sub | SubWrap)), &[a, b]) if op == Sub || of(a).apply(op, of(b), ty).fits(ty) => Some((a, b)),
        _ => None,
    };
    let fraction_of = |old: Value, part: Value| Fraction::of(function, part).filter(|fraction| fraction.whole == old);
    let sum = |old: Value, change: Value| match Fraction::of(function, change) {
        // `old + (new - old) / k` lies between the two.
        Some(Fraction { whole, .. }) => {
            difference(whole).filter(|&(_, same)| same == old).map(|(new, _)| of(old).hull(of(new)))
        }
        // `old + (new - old / k)`
        None => {
            let (new, leak) = difference(change)?;
            Some(fraction_of(old, leak)?.rest(of(old)).apply(Add, of(new), ty))
        }
    };
    match (function[value].op, &function[value].args[..]) {
        (Op::Binary(Add | AddWrap), &[a, b]) => sum(a, b).or_else(|| sum(b, a)),
        (Op::Binary(Sub | SubWrap), &[old, leak]) => Some(fraction_of(old, leak)?.rest(of(old))),
        _ => None,
    }
}
