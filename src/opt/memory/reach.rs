//! Which bytes one access can touch.

use std::ops::Range;

use crate::l0::analysis::Interval;
use crate::l0::{Function, Op, Type, Value};
use crate::scalar::BinaryOp::{Add, AddWrap, Mul, MulWrap, ShiftLeft};
use crate::scalar::Scalar;

/// How many instructions back an index is followed.
const MAX_DEPTH: u32 = 6;

pub fn accessed_type(function: &Function, inst: Value) -> Type {
    match function[inst].op {
        Op::Load(_) => function[inst].ty,
        _ => function[function[inst].args[0]].ty,
    }
}

/// The number of values that an index can have.
pub fn index_length(function: &Function, index: Value) -> u32 {
    match function[index].op {
        Op::Index(length) | Op::Within(length) => length,
        Op::Const(index) => index as u32 + 1,
        op => unreachable!("{op:?} is no index"),
    }
}

pub fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Within `bytes`, an access touches `width` of them at a multiple of `stride` from their start.
#[derive(Clone, Debug)]
pub struct Reach {
    pub bytes: Range<u32>,
    pub width: u32,
    /// It is 0 if the place is fixed.
    pub stride: u32,
}

impl Reach {
    /// That of an access to the core's own memory, at that offset in its region.
    pub fn of(function: &Function, inst: Value, offset: u32) -> Reach {
        let ty = accessed_type(function, inst);
        let (width, element) = (ty.size(), ty.scalar.size());
        let (last, stride, spread) = match (function[inst].op, function[inst].place()) {
            (Op::Fill(_, count), _) => (count.saturating_sub(1) * width, width, 0),
            (_, Some(index)) => {
                let length = index_length(function, index);
                let own = || (factor(function, index, MAX_DEPTH), 0);
                let (factor, spread) =
                    nested(function, index).filter(|&(factor, _)| factor < length).unwrap_or_else(own);
                ((length - 1) * element, factor.clamp(1, length).max(1) * element, spread * element)
            }
            (_, None) => (0, 0, 0),
        };
        Reach { bytes: offset..offset + last + width, width: spread + width, stride }
    }
}

/// For an index into an array that is a field in an array of structs: a number of which it is a multiple, but for at
/// most the second number.
fn nested(function: &Function, index: Value) -> Option<(u32, u32)> {
    let sum = *function[index].args.first()?;
    let (Op::Binary(AddWrap), &[x, y]) = (function[sum].op, &function[sum].args[..]) else { return None };
    let range = |term| Interval::nearby(function, term, MAX_DEPTH);
    let is_exact = range(x).apply(AddWrap, range(y), Scalar::U64).fits(Scalar::U64) && function[sum].ty == Type::U64;
    [(x, y), (y, x)].into_iter().filter(|_| is_exact).find_map(|(outer, inner)| {
        let (stride, spread) = (factor(function, outer, MAX_DEPTH), u32::try_from(range(inner).high).ok()?);
        (spread < stride.saturating_sub(1) && gcd(stride, factor(function, inner, MAX_DEPTH)) == 1)
            .then_some((stride, spread))
    })
}

/// A number of which an integer is always a multiple. A field in an array of structs has such an index.
fn factor(function: &Function, value: Value, depth: u32) -> u32 {
    let inst = &function[value];
    let Some(depth) = depth.checked_sub(1).filter(|_| inst.ty.scalar.is_integer()) else { return 1 };
    let (of, range) = (|arg| factor(function, arg, depth), |arg| Interval::nearby(function, arg, depth));
    let ty = inst.ty.scalar;
    let exact = match (inst.op, &inst.args[..]) {
        (Op::Const(_), _) => function.as_integer(value).and_then(|number| u32::try_from(number).ok()),
        (Op::Index(_) | Op::Within(_), &[x]) => Some(of(x)),
        (Op::Convert, &[x]) if function[x].ty.scalar.is_integer() && range(x).fits(ty) => Some(of(x)),
        (Op::Binary(op @ (Add | AddWrap | Mul | MulWrap | ShiftLeft)), &[x, y])
            if inst.can_fault() || range(x).apply(op, range(y), ty).fits(ty) =>
        {
            match op {
                Add | AddWrap => Some(gcd(of(x), of(y))),
                ShiftLeft => {
                    function.as_constant(y).and_then(|count| of(x).checked_mul(1u32.checked_shl(count.min(32) as u32)?))
                }
                _ => of(x).checked_mul(of(y)),
            }
        }
        _ => None,
    };
    exact.unwrap_or(1)
}
