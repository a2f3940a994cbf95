//! The shapes in a graph that if-conversion works on.

use std::collections::BTreeSet;

use crate::l0::{Block, Edge, Function, Op, Terminator, Value};
use crate::opt::manager::Facts;

/// The blocks between a branch and the first block that all ways from it reach.
pub struct Hammock {
    pub head: Block,
    /// In the graph's order.
    pub inside: Vec<Block>,
    pub join: Block,
}

/// A branch, and another that is all there is to one of its arms.
pub struct Pair {
    pub outer: Block,
    pub inner: Block,
    /// The sides of each that lead on towards the rare code.
    pub sides: [usize; 2],
}

impl Hammock {
    /// The one that a block's branch opens, unless it has another way in, a loop, a call or too many blocks.
    pub fn from(function: &Function, facts: &Facts, head: Block, max_blocks: usize) -> Option<Hammock> {
        let Terminator::Branch { condition, .. } = function[head].terminator else { return None };
        // `api` makes a copy of the step for each input, in which this branch is gone.
        if matches!(function[condition].op, Op::HasRecord(_)) {
            return None;
        }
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
            let is_fixed = |&inst: &Value| matches!(function[inst].op, Op::CallExtern(_) | Op::Call(_) | Op::Fill(..));
            if inside.len() == max_blocks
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

    /// The head and the blocks inside.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        std::iter::once(self.head).chain(self.inside.iter().copied())
    }

    /// The edges of the hammock that lead to one of its blocks, or to its join.
    pub fn edges_to<'a>(&'a self, function: &'a Function, target: Block) -> impl Iterator<Item = &'a Edge> + Clone {
        self.blocks().flat_map(|block| function[block].terminator.edges()).filter(move |edge| edge.target == target)
    }
}
