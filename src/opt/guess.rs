//! Guesses which of the remaining branches are seldom taken, so that their code is laid out of the way.

use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Bias, Block, Function, Op, Role, Terminator, Value};
use crate::scalar::{BinaryOp, Comparison};

pub const PASS: Pass = Pass { name: "guess", requires: &[Fact::Cfg], preserves: CONTROL_FLOW, run };

fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    let mut changed = false;
    for block in function.blocks.indices().filter(|_| function.role == Role::Step).collect::<Vec<_>>() {
        let Terminator::Branch { condition, ref edges, bias: Bias::Unknown } = function[block].terminator else {
            continue;
        };
        let is_arm = |side: usize| facts.cfg().predecessors[edges[side].target].len() == 1;
        let is_alert = |side: usize| is_arm(side) && !is_arm(1 - side) && emits(function, edges[side].target);
        let guess = match () {
            _ if is_alert(0) || is_arm(0) && warms_up(function, condition, edges[0].target) => Bias::Unlikely,
            _ if is_alert(1) => Bias::Likely,
            _ => continue,
        };
        if let Terminator::Branch { bias, .. } = &mut function[block].terminator {
            (*bias, changed) = (guess, true);
        }
    }
    changed
}

fn emits(function: &Function, block: Block) -> bool {
    function[block].insts.iter().any(|&inst| matches!(function[inst].op, Op::Emit(_)))
}

/// Whether an arm counts up a cell of the state that is below a constant, and does nothing else.
fn warms_up(function: &Function, condition: Value, arm: Block) -> bool {
    let (Op::Compare(Comparison::Lt), &[count, limit]) = (function[condition].op, &function[condition].args[..]) else {
        return false;
    };
    let mut work =
        function[arm].insts.iter().map(|&inst| &function[inst]).filter(|inst| !matches!(inst.op, Op::Bind(_)));
    let counts = work.next().is_some_and(|first| first.op == Op::Binary(BinaryOp::AddWrap) && first.args[0] == count);
    counts
        && function.as_constant(limit).is_some()
        && work.next().is_some_and(|store| matches!(store.op, Op::Store(_)))
        && work.next().is_none()
}
