//! Makes one branch of two that lead to the same rare code only together, as `now && !before` does. The first would
//! mostly have to jump over the second, and a jump that is taken costs more than a few instructions.

use super::hammock::Pair;
use super::profit::Profit;
use crate::l0::{Block, Function, Op, Terminator, Value};

use crate::opt::edit::{Builder, drop_unreachable, is_hot};
use crate::opt::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::scalar::BinaryOp;

/// LLVM's `SimplifyCFG` calls this folding a branch to a common destination.
pub const PASS: Pass = Pass { name: "merge-conditions", requires: CONTROL_FLOW, preserves: &[], run };

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if !is_hot(function) || !facts.cfg().order.iter().any(|&block| pair(function, facts, block).is_some()) {
        return false;
    }
    let (profit, mut changed) = (Profit::new(function, facts, context), false);
    for &outer in facts.cfg().order.iter().rev() {
        if let Some(pair) = pair(function, facts, outer).filter(|pair| profit.accepts_pair(function, pair)) {
            merge(function, &pair);
            changed = true;
        }
    }
    if changed {
        drop_unreachable(function);
    }
    changed
}

fn pair(function: &Function, facts: &Facts, outer: Block) -> Option<Pair> {
    let Terminator::Branch { condition, edges, .. } = &function[outer].terminator else { return None };
    let is_harmless = |&inst: &Value| {
        let inst = &function[inst];
        !inst.has_effect() && !inst.has_precondition() && inst.place().is_none()
    };
    if facts.loops().innermost[outer].is_some() || matches!(function[*condition].op, Op::HasRecord(_)) {
        return None;
    }
    (0..2).find_map(|side| {
        let (inner, data) = (edges[side].target, &function[edges[side].target]);
        let Terminator::Branch { edges: onward, .. } = &data.terminator else { return None };
        let common = onward.iter().position(|edge| *edge == edges[1 - side])?;
        let is_alone = facts.cfg().predecessors[inner].len() == 1 && data.params.is_empty();
        (is_alone && data.insts.iter().all(is_harmless)).then_some(Pair { outer, inner, sides: [side, 1 - common] })
    })
}

fn merge(function: &mut Function, &Pair { outer, inner, sides }: &Pair) {
    let insts = std::mem::take(&mut function[inner].insts);
    function[outer].insts.extend(insts);
    let (first, origin) = (function[outer].terminator.operands()[0], function[outer].origin);
    let Terminator::Branch { condition: second, mut edges, mut bias } = function[inner].terminator.take() else {
        return;
    };
    if sides[1] == 1 {
        edges.reverse();
        bias = bias.reversed();
    }
    let b = &mut Builder::new(function);
    (b.block, b.origin) = (outer, origin);
    let [first, second] =
        [(first, sides[0]), (second, sides[1])].map(|(holds, side)| if side == 0 { holds } else { b.not(holds) });
    let condition = b.binary(BinaryOp::And, first, second);
    b.terminate(Terminator::Branch { condition, edges, bias });
}
