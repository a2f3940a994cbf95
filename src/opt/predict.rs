//! Guesses which of the remaining branches are seldom taken, so that their code is laid out of the way.

use index_vec::index_vec;

use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Bias, Block, Function, Op, Role, Terminator, Value};
use crate::scalar::{BinaryOp, Comparison};

pub const PASS: Pass = Pass { name: "predict", requires: &[Fact::Cfg, Fact::Dominators], preserves: CONTROL_FLOW, run };

/// A byte that is compared with a number below this is taken for an enum or a flag.
const FEW_CASES: u64 = 8;

fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    if function.role != Role::Step {
        return false;
    }
    // Of the blocks that each dominates: whether any emits a record, and the rank of the last.
    let mut emits = index_vec![false; function.blocks.len()];
    let mut last = index_vec![0; function.blocks.len()];
    for &block in facts.cfg().order.iter().rev() {
        emits[block] |= function[block].insts.iter().any(|&inst| matches!(function[inst].op, Op::Emit(_)));
        last[block] = last[block].max(facts.cfg().rank(block));
        if let Some(parent) = facts.dominators().parent(block) {
            emits[parent] |= emits[block];
            last[parent] = last[parent].max(last[block]);
        }
    }
    // Within what is out of the way already, another detour gains nothing.
    let (mut changed, mut cold) = (false, None);
    for &block in &facts.dominators().preorder {
        if cold.is_some_and(|arm| facts.dominators().dominates(arm, block)) {
            continue;
        }
        let Terminator::Branch { condition, ref edges, bias: Bias::Unknown } = function[block].terminator else {
            continue;
        };
        // An alert is an arm that emits a record, and that the other edge only jumps over.
        let is_arm = |side: usize| facts.cfg().predecessors[edges[side].target].len() == 1;
        let is_skipped =
            |side: usize| !is_arm(1 - side) && facts.cfg().rank(edges[1 - side].target) > last[edges[side].target];
        let is_alert = |side: usize| is_arm(side) && is_skipped(side) && emits[edges[side].target];
        let guess = match stays_unclamped(function, condition) {
            Some(true) => Bias::Likely,
            Some(false) => Bias::Unlikely,
            None if is_alert(0) || is_arm(0) && warms_up(function, condition, edges[0].target) => Bias::Unlikely,
            None if is_alert(1) => Bias::Likely,
            None if is_arm(0) && is_arm(1) && is_in_one_phase(function, condition) => Bias::Unlikely,
            None => continue,
        };
        let side = usize::from(guess == Bias::Likely);
        cold = is_arm(side).then_some(edges[side].target);
        if let Terminator::Branch { bias, .. } = &mut function[block].terminator {
            (*bias, changed) = (guess, true);
        }
    }
    changed
}

/// Whether a condition asks if a cell of the state has one particular value.
fn is_in_one_phase(function: &Function, condition: Value) -> bool {
    let Some((Comparison::Eq, cell, phase)) = function.as_comparison(condition) else { return false };
    function.carried_params().contains(&cell) && function.as_constant(phase).is_some()
}

/// Whether a condition picks among a few cases by an enum, a flag or a bit, which tends to be erratic.
pub fn picks_a_case(function: &Function, condition: Value) -> bool {
    let Some((Comparison::Eq | Comparison::Ne, value, case)) = function.as_comparison(condition) else { return false };
    match (function[value].op, &function[value].args[..], function.as_constant(case)) {
        (Op::Load(_), [], Some(..FEW_CASES)) => function[value].ty.size() == 1,
        (Op::Binary(BinaryOp::And), &[_, mask], Some(_)) => {
            function.as_constant(mask).is_some_and(u64::is_power_of_two)
        }
        _ => false,
    }
}

/// For a comparison of a value with itself clamped: its truth where the clamp changes nothing.
fn stays_unclamped(function: &Function, condition: Value) -> Option<bool> {
    let (comparison @ (Comparison::Eq | Comparison::Ne), a, b) = function.as_comparison(condition)? else {
        return None;
    };
    let inner = |value: Value| {
        let is_clamp = matches!(
            function[value].op,
            Op::Binary(BinaryOp::Min | BinaryOp::Max | BinaryOp::Lesser | BinaryOp::Greater)
        );
        function[value].args.iter().copied().filter(move |_| is_clamp)
    };
    let clamps =
        |clamped: Value, value: Value| inner(clamped).any(|arg| arg == value || inner(arg).any(|arg| arg == value));
    (clamps(a, b) || clamps(b, a)).then_some(comparison == Comparison::Eq)
}

/// Whether an arm counts up something in memory that is below a constant, and does nothing else.
fn warms_up(function: &Function, condition: Value, arm: Block) -> bool {
    let Some((Comparison::Lt, count, limit)) = function.as_comparison(condition) else { return false };
    let mut work = function[arm].insts.iter().map(|&inst| &function[inst]).filter(|inst| !inst.is_marker());
    let (Some(sum), Some(store), None) = (work.next(), work.next(), work.next()) else { return false };
    let counts = sum.op == Op::Binary(BinaryOp::AddWrap) && sum.args[0] == count && store.is_store();
    counts && function.as_constant(limit).is_some()
}
