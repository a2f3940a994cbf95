//! Where the ways out of each block meet again.

use index_vec::{IndexVec, index_vec};

use super::cfg::Cfg;
use crate::l0::{Block, Function};

/// The immediate post-dominators. They are exact outside loops. Within one, ways that only go round again are left out.
pub struct PostDominators(IndexVec<Block, Option<Block>>);

impl PostDominators {
    pub fn new(function: &Function, cfg: &Cfg) -> PostDominators {
        let mut parents: IndexVec<Block, Option<Block>> = index_vec![None; function.blocks.len()];
        let mut reaches_end = index_vec![false; function.blocks.len()];
        for &block in cfg.order.iter().rev() {
            let edges = function[block].terminator.edges();
            let onward = edges.iter().map(|edge| edge.target).filter(|&target| reaches_end[target]);
            let meet = |a: Option<Block>, b: Option<Block>| {
                let (mut a, mut b) = (a?, b?);
                while a != b {
                    if cfg.rank(a) < cfg.rank(b) { a = parents[a]? } else { b = parents[b]? }
                }
                Some(a)
            };
            let met = onward.map(Some).reduce(meet);
            (parents[block], reaches_end[block]) = (met.flatten(), met.is_some() || edges.is_empty());
        }
        PostDominators(parents)
    }

    /// The first other block that every way from this one passes.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0[block]
    }

    /// A block, and those that every way from it passes, in order.
    pub fn from(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.parent(block))
    }
}
