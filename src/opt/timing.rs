//! Rough costs of scalar instructions on a current wide processor, for the cost models.

use crate::l0::{Function, Inst, Op, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::UnaryOp;

pub const INSTRUCTIONS_A_CYCLE: f32 = 4.5;

/// How many simple instructions could run in the time that this one takes of the processor.
pub fn work(function: &Function, value: Value) -> f32 {
    let inst = &function[value];
    match inst.op {
        Op::Param | Op::Bind(_) | Op::Within(_) => 0.0,
        Op::Binary(Quotient | Remainder) if function.as_constant(inst.args[1]).is_some() => 5.0,
        Op::Binary(Quotient | Remainder) => 28.0,
        Op::Binary(Div) | Op::Unary(UnaryOp::Sqrt) => 18.0,
        Op::Emit(_) => 1.5 * inst.args.len() as f32,
        Op::Store(_) => 2.0,
        // It is mostly an operand of what uses it.
        Op::Load(_) if inst.args.is_empty() => 0.4,
        Op::Convert if !inst.ty.scalar.is_float() => 0.5,
        _ if inst.can_fault() => 2.0,
        _ if inst.ty.scalar.is_float() => 1.3,
        _ => 1.0,
    }
}

/// The cycles from its operands to its result.
pub fn latency(inst: &Inst) -> f32 {
    match inst.op {
        Op::Within(_) | Op::Index(_) => 0.0,
        Op::Load(_) => 4.5,
        Op::Binary(Quotient | Remainder) => 7.0,
        Op::Binary(Div) | Op::Unary(UnaryOp::Sqrt) => 13.0,
        Op::Binary(Mul | MulWrap) => 3.0,
        Op::Binary(Min | Max) => 2.0,
        Op::Convert if !inst.ty.scalar.is_float() => 0.3,
        _ if inst.ty.scalar.is_float() => 2.5,
        _ => 1.0,
    }
}
