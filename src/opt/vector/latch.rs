//! Recognises latches, for [slicing](super::slicing).

use super::flow::{ValueSet, members};
use crate::l0::{Function, Op, Type, Value};
use crate::scalar::BinaryOp::{And, Or, Xor};
use crate::scalar::UnaryOp;

/// A bool that follows only itself and other bools.
#[derive(Clone, Debug)]
pub struct Latch {
    pub cycle: ValueSet,
    /// Whether a step may give the opposite of whatever it held.
    pub can_toggle: bool,
}

/// Whether an instruction only combines bools.
pub fn is_logic(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    inst.ty == Type::BOOL && matches!(inst.op, Op::Binary(And | Or | Xor) | Op::Unary(UnaryOp::Not) | Op::Select)
}

impl Latch {
    pub fn new(function: &Function, before: Value, cycle: &ValueSet) -> Option<Latch> {
        let mut operations = members(cycle).filter(|&member| member != before);
        let keeps_order = |member: Value| match function[member].op {
            Op::Select => !cycle[function[member].args[0]],
            op => matches!(op, Op::Binary(And | Or)),
        };
        let can_toggle = !operations.clone().all(keeps_order);
        operations.all(|member| is_logic(function, member)).then(|| Latch { cycle: cycle.clone(), can_toggle })
    }
}
