//! Region scheduling, after Gupta and Soffa, "Region Scheduling" (1990). It reorders statements that do not depend on
//! each other, so that a branch comes right after the join that decides it, where jump threading can remove it. That
//! puts a message's handler on its sender's path even if other stages run between the two.
//!
//! Only statements that always run together change places, so each runs as often as before. [`dependences`] lists the
//! pairs that keep their order.

mod dependences;
mod order;
mod sequence;

use index_vec::index_vec;
use rustc_hash::{FxHashMap, FxHashSet};
use sequence::{Sequence, Statement};

use super::edit::defining_blocks;
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::analysis::PostDominators;
use crate::l0::{Block, Function, Op, RegionKind, Regions, Role, Terminator, Value};

pub const PASS: Pass = Pass { name: "schedule", requires: CONTROL_FLOW, preserves: &[], run };

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if function.role != Role::Step || function.blocks.len() == 1 {
        return false;
    }
    let post_dominators = PostDominators::new(function, facts.cfg());
    let mut can_be_constant = index_vec![false; function.values.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
            can_be_constant[param] |= function.as_constant(arg).is_some();
        }
    }
    let mut is_in_sequence = index_vec![false; function.blocks.len()];
    let mut plans = Vec::new();
    let mut makers = index_vec![None; function.values.len()];
    for &first in &facts.cfg().order {
        if is_in_sequence[first] {
            continue;
        }
        let blocks = sequence::blocks(facts, &post_dominators, first);
        blocks.iter().for_each(|&block| is_in_sequence[block] = true);
        if sequence::has_distant_test(function, &blocks, &can_be_constant)
            && let sequence = Sequence::new(function, blocks)
            && let Some(needs) = dependences::find(function, &context.regions, &sequence, &mut makers)
            && let Some(order) = order::choose(function, &sequence, &needs, &can_be_constant)
        {
            plans.push((sequence, order));
        }
    }
    if plans.is_empty() {
        return false;
    }
    let homes = defining_blocks(function);
    for (sequence, order) in &plans {
        let first = sequence.blocks[0];
        let is_earlier =
            |value: Value| homes[value].is_none_or(|home| home != first && facts.dominators().dominates(home, first));
        relink(function, &context.regions, sequence, order, is_earlier);
    }
    true
}

/// Writes a sequence's statements back in a new order. A region's join goes with it, as its edges lead there.
fn relink(
    function: &mut Function,
    regions: &Regions,
    sequence: &Sequence,
    order: &[usize],
    is_earlier: impl Fn(Value) -> bool,
) {
    let take = |&block: &Block| {
        let data = &mut function[block];
        (block, (std::mem::take(&mut data.insts), data.terminator.take(), data.origin))
    };
    let mut old: FxHashMap<_, _> = sequence.blocks.iter().map(take).collect();
    let mut current = sequence.blocks[0];
    let mut placed: FxHashSet<Value> = function[current].params.iter().copied().collect();
    for &index in order {
        let (head, join) = match sequence.statements[index] {
            Statement::Inst(inst) => {
                function[current].insts.push(inst);
                placed.insert(inst);
                continue;
            }
            Statement::Region { head, join } => (head, Some(join)),
            Statement::End(last) => (last, None),
        };
        let (insts, terminator, origin) = old.get_mut(&head).expect("a statement ends a block of its sequence");
        // A region that passes the markers of its variables would show a debugger what they held before.
        for &marker in insts.iter().filter(|inst| !placed.contains(inst)) {
            if let Op::Bind(cell) = function[marker].op
                && regions[cell.region].kind != RegionKind::State
            {
                let value = function[marker]
                    .args
                    .first()
                    .copied()
                    .filter(|&value| placed.contains(&value) || is_earlier(value));
                function.append(current, Op::Bind(cell), function[marker].ty, value.as_slice(), *origin);
            }
        }
        (function[current].terminator, function[current].origin) = (Terminator::take(terminator), *origin);
        if let Some(join) = join {
            placed.extend(&function[join].params);
            current = join;
        }
    }
}
