//! Replaces branches with selects, where running both sides costs less than guessing the side wrongly.

mod cost;
mod flatten;

use std::collections::BTreeSet;

use cost::Profitability;
use flatten::Flattener;

use super::edit::drop_unreachable;
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::ranges::Ranges;
use crate::l0::{Block, Function, Op, Role, Terminator, Value};

pub const PASS: Pass = Pass {
    name: "if-convert",
    requires: CONTROL_FLOW,
    preserves: &[],
    run: |function, facts, context| {
        function.role == Role::Step && run(function, facts, context, Some(Profitability::new(function, facts)))
    },
};

/// Converts every branch that can be, whatever it costs, as vectors need.
pub const ALL: Pass = Pass { run: |function, facts, context| run(function, facts, context, None), ..PASS };

/// The blocks between a branch and the first block that all ways from it reach.
struct Hammock {
    head: Block,
    /// In the graph's order.
    inside: Vec<Block>,
    join: Block,
}

impl Hammock {
    /// The head and the blocks inside.
    fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::once(self.head).chain(self.inside.iter().copied())
    }
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context, mut model: Option<Profitability>) -> bool {
    let has_proofs = function.insts().any(|inst| matches!(function[inst].op, Op::Within(_)));
    let ranges = has_proofs.then(|| Ranges::new(function, facts, context));
    let mut flattener = Flattener::new(function, ranges);
    let mut changed = false;
    // Inner branches first.
    for &head in facts.cfg().order.iter().rev() {
        let function = flattener.function();
        let most_blocks = if model.is_some() { cost::MAX_BLOCKS } else { usize::MAX };
        if let Some(hammock) = hammock(function, facts, head, most_blocks)
            && model.as_mut().is_none_or(|model| model.accepts(function, &hammock))
        {
            context.speculated.extend(function.insts_in(&hammock.inside).filter(|&inst| function[inst].is_store()));
            flattener.flatten(&hammock);
            changed = true;
        }
    }
    flattener.finish();
    if changed {
        drop_unreachable(function);
    }
    changed
}

/// The hammock that a block's branch opens, unless it has another way in, a loop, or a call.
fn hammock(function: &Function, facts: &Facts, head: Block, most_blocks: usize) -> Option<Hammock> {
    let Terminator::Branch { .. } = function[head].terminator else { return None };
    let cfg = facts.cfg();
    let (mut frontier, mut inside) = (BTreeSet::new(), Vec::new());
    let mut block = head;
    loop {
        for edge in function[block].terminator.edges() {
            if cfg.is_back_edge(block, edge.target) {
                return None;
            }
            frontier.insert(cfg.rank(edge.target));
        }
        block = cfg.order[frontier.pop_first()?];
        if frontier.is_empty() {
            return Some(Hammock { head, inside, join: block });
        }
        let is_fixed = |&inst: &Value| matches!(function[inst].op, Op::CallExtern(_) | Op::Fill(..));
        if inside.len() == most_blocks
            || !facts.dominators().dominates(head, block)
            || cfg.is_loop_header(block)
            || function[block].terminator.edges().is_empty()
            || function[block].insts.iter().any(is_fixed)
        {
            return None;
        }
        inside.push(block);
    }
}
