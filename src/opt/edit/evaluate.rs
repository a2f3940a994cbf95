//! Runs one instruction at compile time.

use crate::l0::{Function, Op, Value};
use crate::scalar::{self, Bits};

/// What a scalar instruction gives for these operands, unless it faults or is more than arithmetic.
pub fn evaluate(function: &Function, value: Value, [a, b, c]: [Bits; 3]) -> Option<Bits> {
    let inst = &function[value];
    let from = || function[inst.args[0]].ty.scalar;
    Some(match inst.op {
        Op::Const(bits) => bits,
        Op::Unary(op) => scalar::unary(op, from(), a).ok()?,
        Op::Binary(op) => scalar::binary(op, inst.ty.scalar, a, b).ok()?,
        Op::Compare(comparison) => scalar::compare(comparison, from(), a, b).into(),
        Op::Select => {
            if a == 0 {
                c
            } else {
                b
            }
        }
        Op::Convert => scalar::convert(from(), inst.ty.scalar, a),
        Op::Within(length) | Op::Index(length) => Some(a).filter(|&a| a < length.into())?,
        _ => return None,
    })
}
