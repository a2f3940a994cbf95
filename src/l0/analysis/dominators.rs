//! The dominator tree.

use index_vec::{IndexVec, index_vec};

use super::Cfg;
use crate::l0::Block;

/// Edges that go back in the order are taken to close natural loops, so one sweep is enough. The verifier checks
/// that each such edge ends at a block that dominates it, which makes the tree exact.
#[derive(Clone, Debug, PartialEq)]
pub struct Dominators {
    /// Each block before those that it dominates, and siblings in the graph's order.
    pub preorder: Vec<Block>,
    parent: IndexVec<Block, Block>,
    subtree: IndexVec<Block, Subtree>,
}

/// The part of the preorder that a block dominates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Subtree {
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let (entry, count) = (cfg.order[0], cfg.predecessors.len());
        let mut parent = index_vec![entry; count];
        for &block in &cfg.order[1..] {
            let forward = cfg.predecessors[block].iter().copied().filter(|&from| !cfg.is_back_edge(from, block));
            // Latest first, so that the walks up a long `else if` chain add up to its length.
            let common = forward.rev().reduce(|mut a, mut b| {
                while a != b {
                    if cfg.rank(a) > cfg.rank(b) { a = parent[a] } else { b = parent[b] }
                }
                a
            });
            parent[block] = common.expect("a reachable block has an earlier predecessor");
        }
        let mut subtree = index_vec![Subtree::default(); count];
        for &block in cfg.order[1..].iter().rev() {
            subtree[block].size += 1;
            subtree[parent[block]].size += subtree[block].size;
        }
        subtree[entry].size += 1;
        let mut preorder = vec![entry; cfg.order.len()];
        let mut next_free: IndexVec<Block, u32> = index_vec![1; count];
        for &block in &cfg.order[1..] {
            let start = next_free[parent[block]];
            next_free[parent[block]] += subtree[block].size;
            (subtree[block].start, next_free[block]) = (start, start + 1);
            preorder[start as usize] = block;
        }
        Dominators { preorder, parent, subtree }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        (block != self.preorder[0]).then(|| self.parent[block])
    }

    /// A block, and those that dominate it, nearest first.
    pub fn from(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.parent(block))
    }

    /// Every reachable block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Subtree { start, size } = self.subtree[a];
        (start..start + size).contains(&self.subtree[b].start)
    }
}
