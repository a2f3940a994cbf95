//! Rewrites L1's richer operations as guards and operations that cannot fault. Afterwards only integer `Add`, `Sub`
//! and `Mul`, `Index` and `Guard` can.

use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Function, Inst, Op, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::scalar::{Fault, Scalar, UnaryOp};
use crate::target::OptLevel;

pub const PASS: Pass = Pass { name: "expand", requires: &[], preserves: CONTROL_FLOW, run };

/// A fill of up to this many scalars becomes stores, which can be promoted.
const SHORT_FILL: u32 = 64;
/// Where size comes first.
const TINY_FILL: u32 = 4;

fn run(function: &mut Function, _: &Facts, context: &mut Context) -> bool {
    let max_fill = if context.options.level == OptLevel::Os { TINY_FILL } else { SHORT_FILL };
    let wants = |inst: &Inst| match inst.op {
        Op::Binary(op) => matches!(op, Div | Rem | Shl | Shr | Min | Max | Rotl | Rotr),
        op => matches!(op, Op::Unary(_) | Op::Cast | Op::Fill(..)),
    };
    rewrite(function, function.blocks.indices(), wants, |b, inst| {
        let Inst { op, ty, ref args, .. } = b.function[inst];
        match (op, &args[..]) {
            (Op::Binary(op), &[x, y]) => binary(b, op, x, y),
            (Op::Unary(op), &[x]) => unary(b, op, x),
            (Op::Cast, &[x]) => Some(cast(b, x, ty.scalar)),
            (Op::Fill(address, count), &[value]) if count <= max_fill => {
                let size = b.ty(value).size();
                let mut last = None;
                for index in 0..count {
                    last = Some(b.store(address.plus(index * size), None, value));
                }
                last
            }
            _ => None,
        }
    })
}

fn binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x).scalar;
    Some(match op {
        Div | Rem if ty.is_integer() => divide(b, op, x, y),
        Shl | Shr => {
            let count = b.convert(y, b.ty(y).scalar.unsigned());
            let fits = b.compare_with(Lt, count, ty.bits());
            b.guard(fits, Fault::Shift);
            let count = b.convert(count, ty);
            b.binary(if op == Shl { ShiftLeft } else { ShiftRight }, x, count)
        }
        Rotl | Rotr if b.ty(y).scalar != ty => {
            let count = b.convert(y, ty);
            b.binary(op, x, count)
        }
        Min | Max if ty.is_float() => extreme(b, if op == Min { Lesser } else { Greater }, x, y),
        _ => return None,
    })
}

/// `Lesser` and `Greater` keep a NaN only on the left.
fn extreme(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Value {
    b.extreme_of_constant(op, x, y).unwrap_or_else(|| {
        let (chosen, is_nan) = (b.binary(op, x, y), b.compare(Ne, y, y));
        b.select(is_nan, y, chosen)
    })
}

fn divide(b: &mut Builder, op: BinaryOp, x: Value, mut y: Value) -> Value {
    let ty = b.ty(x).scalar;
    let is_nonzero = b.compare_with(Ne, y, 0);
    b.guard(is_nonzero, Fault::Divide);
    if ty.is_signed() && op == Div {
        let (other_dividend, other_divisor) = (b.compare_with(Ne, x, ty.least()), b.compare_with(Ne, y, -1));
        let fits = b.binary(Or, other_dividend, other_divisor);
        b.guard(fits, Fault::Overflow);
    } else if ty.is_signed() {
        // The remainder by -1 is that by 1, which the machine can compute for every dividend.
        let (is_minus_one, one) = (b.compare_with(Eq, y, -1), b.integer(ty, 1));
        y = b.select(is_minus_one, one, y);
    }
    b.binary(if op == Div { Quotient } else { Remainder }, x, y)
}

fn unary(b: &mut Builder, op: UnaryOp, x: Value) -> Option<Value> {
    let ty = b.ty(x);
    Some(match op {
        UnaryOp::Neg if ty.scalar.is_integer() => {
            let zero = b.integer(ty, 0);
            b.binary(Sub, zero, x)
        }
        UnaryOp::Abs if ty.scalar.is_integer() => {
            let (fits, zero) = (b.compare_with(Ne, x, ty.scalar.least()), b.integer(ty, 0));
            b.guard(fits, Fault::Overflow);
            let negated = b.binary(SubWrap, zero, x);
            b.binary(Max, x, negated)
        }
        UnaryOp::Round => {
            // The float just below a half, with the sign of `x`: a whole half would round 0.49999… up.
            let bits = b.bitcast(x, ty.scalar.unsigned());
            let sign = b.binary_with(And, bits, 1u64 << (ty.scalar.bits() - 1));
            let half = b.binary_with(Or, sign, ty.scalar.nearest(0.5) - 1);
            let half = b.bitcast(half, ty.scalar);
            let sum = b.binary(Add, x, half);
            b.unary(UnaryOp::Trunc, sum)
        }
        UnaryOp::IsNan => b.compare(Ne, x, x),
        UnaryOp::IsFinite => {
            let (magnitude, infinity) = (b.unary(UnaryOp::Abs, x), b.float(ty, f64::INFINITY));
            b.compare(Lt, magnitude, infinity)
        }
        UnaryOp::ToBits => {
            let (is_nan, bits) = (b.compare(Ne, x, x), b.bitcast(x, ty.scalar.unsigned()));
            let nan = b.constant(ty.scalar.unsigned(), ty.scalar.canonical_nan());
            b.select(is_nan, nan, bits)
        }
        UnaryOp::FromBits => b.bitcast(x, op.result(ty.scalar)),
        _ => return None,
    })
}

fn cast(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let from = b.ty(x).scalar;
    if to.is_float() || from == to {
        return b.convert(x, to);
    }
    let fits = if from.is_float() {
        // Where the float below the least integer is too far off to be that integer less one, nothing lies between.
        let below = from.to_float(from.nearest((to.least() - 1) as f64));
        let (low, high) = (b.float(from.into(), below), b.float(from.into(), (to.greatest() + 1) as f64));
        let is_above = b.compare(if below == to.least() as f64 { Ge } else { Gt }, x, low);
        b.guard(is_above, Fault::Cast);
        b.compare(Lt, x, high)
    } else {
        match (to.holds(from.least()), to.holds(from.greatest())) {
            (true, true) => b.boolean(true),
            (true, false) => b.compare_with(Le, x, to.greatest()),
            (false, true) => b.compare_with(Ge, x, 0),
            (false, false) => {
                let narrow = b.convert(x, to);
                let back = b.convert(narrow, from);
                b.compare(Eq, back, x)
            }
        }
    };
    b.guard(fits, Fault::Cast);
    b.convert(x, to)
}
