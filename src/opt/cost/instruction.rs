//! Reads the target's description for one instruction.

use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::UnaryOp;
use crate::target::{Cpu, LaneOp, Support, Weights};

pub fn weights(function: &Function) -> &'static Weights {
    &function.cpu.target().weights
}

/// How many simple instructions could run in the time that this scalar one takes of the processor.
pub fn work(function: &Function, value: Value) -> f32 {
    let (inst, weights) = (&function[value], weights(function));
    match inst.op {
        Op::Param | Op::Bind(_) | Op::Within(_) => 0.0,
        Op::Binary(Quotient | Remainder) if function.as_constant(inst.args[1]).is_some() => {
            weights.division_by_constant
        }
        Op::Binary(Quotient | Remainder) => weights.division,
        Op::Binary(Div) | Op::Unary(UnaryOp::Sqrt) => weights.float_division,
        // The stores of one record share a line of the cache, and so cost less than others.
        Op::Emit(_) => 0.75 * weights.store * inst.args.len() as f32,
        Op::Store(_) => weights.store,
        Op::Load(_) if inst.args.is_empty() => weights.fixed_load,
        Op::Convert if !inst.ty.scalar.is_float() => weights.extension,
        _ if inst.can_fault() => weights.checked,
        _ if inst.ty.scalar.is_float() => weights.float,
        _ => 1.0,
    }
}

/// The cycles from a scalar instruction's operands to its result.
pub fn latency(function: &Function, value: Value) -> f32 {
    let (inst, latencies) = (&function[value], &function.cpu.target().latencies);
    match inst.op {
        Op::Within(_) | Op::Index(_) => 0.0,
        Op::Load(_) => latencies.load,
        Op::Binary(Quotient | Remainder) => latencies.division,
        Op::Binary(Div) | Op::Unary(UnaryOp::Sqrt) => latencies.float_division,
        Op::Binary(Mul | MulWrap) => latencies.multiplication,
        Op::Binary(Min | Max) => latencies.extreme,
        Op::Convert if !inst.ty.scalar.is_float() => latencies.extension,
        _ if inst.ty.scalar.is_float() => latencies.float,
        _ => 1.0,
    }
}

/// How well a processor does a scalar instruction's arithmetic on vectors. `is_by_constant` says that its last operand
/// is one constant in all lanes.
pub fn vector_support(function: &Function, value: Value, cpu: Cpu, is_by_constant: bool) -> Support {
    let (inst, ty) = (&function[value], function[value].ty.scalar);
    cpu.target().supports(match inst.op {
        Op::Unary(op) => LaneOp::Unary(op),
        Op::Binary(op) => LaneOp::Binary { op, ty, is_by_constant },
        Op::Convert => LaneOp::Convert { from: function[inst.args[0]].ty.scalar, to: ty },
        _ => return Support::Native,
    })
}
