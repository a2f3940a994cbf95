//! Whether a recurrence is likely to forget where it started, so that two runs of it on one input come to agree.
//!
//! This only chooses a plan. The code that it leads to checks that the runs did agree.

use rustc_hash::FxHashMap;

use super::flat::{CarriedCell, FlatStep};
use super::flow::ValueSet;
use crate::l0::{Op, Value};
use crate::scalar::BinaryOp::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Forgets {
    /// As a sum or a hash does.
    Never,
    /// As a filter does, until rounding hides the difference.
    Gradually,
    /// As whatever is reset or clamped does.
    AtOnce,
}

pub fn forgets(flat: &FlatStep, cell: CarriedCell, cycle: &ValueSet) -> Forgets {
    // For each value that the cell's old value flows into, what can become of it on the way.
    let mut ways = FxHashMap::<Value, Forgets>::from_iter([(cell.before, Forgets::Never)]);
    for &value in flat.insts().iter().filter(|&&value| cycle[value]) {
        let inst = &flat.function[value];
        let operands = &inst.args[usize::from(inst.op == Op::Select)..];
        let Some(earlier) = operands.iter().filter_map(|operand| ways.get(operand).copied()).max() else { continue };
        let own = match inst.op {
            Op::Compare(_) => continue,
            Op::Select | Op::Binary(Min | Max | Lesser | Greater)
                if !operands.iter().all(|operand| ways.contains_key(operand)) =>
            {
                Forgets::AtOnce
            }
            Op::Binary(Mul | Div) if inst.ty.scalar.is_float() => Forgets::Gradually,
            Op::Binary(Quotient) => Forgets::Gradually,
            Op::Binary(ShiftRight) if inst.ty.scalar.is_signed() => Forgets::Gradually,
            Op::Load(_) if flat.range(value).magnitude() < 64 => Forgets::AtOnce,
            _ => Forgets::Never,
        };
        ways.insert(value, earlier.max(own));
    }
    ways.get(&cell.after).copied().unwrap_or(Forgets::AtOnce)
}
