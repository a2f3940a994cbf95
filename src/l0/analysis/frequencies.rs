//! How often each block runs, after Wu and Larus, "Static Branch Frequency and Program Profile Analysis" (1994).

use index_vec::{IndexVec, index_vec};

use super::{Cfg, LoopId, Loops};
use crate::l0::{Bias, Block, Function, Terminator};

/// The share of a biased branch's runs that its cold edge gets.
const COLD_SHARE: f32 = 0.05;
/// What a loop is taken to run, where nothing better is known.
const SOME_ITERATIONS: usize = 4;

/// Runs of each block for one of the function.
pub struct Frequencies(IndexVec<Block, f32>);

impl Bias {
    /// How likely a branch with this bias is to take its first edge.
    pub fn probability(self) -> f32 {
        match self {
            Bias::Likely => 1.0 - COLD_SHARE,
            Bias::Unlikely => COLD_SHARE,
            Bias::Unknown | Bias::Erratic => 0.5,
        }
    }
}

impl Frequencies {
    /// From the biases of the branches. `iterations` gives the trip count of each loop that has a known one.
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        loops: &Loops,
        iterations: impl Fn(LoopId) -> Option<usize>,
    ) -> Frequencies {
        let tests: IndexVec<LoopId, f32> =
            loops.all.indices().map(|id| iterations(id).unwrap_or(SOME_ITERATIONS) as f32 + 1.0).collect();
        let mut runs = index_vec![0.0; function.blocks.len()];
        runs[Block::ENTRY] = 1.0;
        for &block in &cfg.order {
            let around = loops.innermost[block];
            // The ways out of a loop can add up to more than the way in.
            let outer = loops.around(block).map(|id| loops.all[id].header).find(|&header| header != block);
            runs[block] = f32::min(runs[block], runs[outer.unwrap_or(Block::ENTRY)]);
            if let Some(id) = around.filter(|&id| loops.all[id].header == block) {
                runs[block] *= tests[id];
            }
            let edges = function[block].terminator.edges();
            let left = |side: usize| around.filter(|&id| !loops.contains(id, edges[side].target));
            let first = match function[block].terminator {
                Terminator::Branch { .. } if let Some(id) = left(0) => 1.0 / tests[id],
                Terminator::Branch { .. } if let Some(id) = left(1) => 1.0 - 1.0 / tests[id],
                Terminator::Branch { bias, .. } => bias.probability(),
                _ => 1.0,
            };
            for (edge, share) in edges.iter().zip([first, 1.0 - first]) {
                if !cfg.is_back_edge(block, edge.target) {
                    runs[edge.target] += share * runs[block];
                }
            }
        }
        Frequencies(runs)
    }
}

impl std::ops::Index<Block> for Frequencies {
    type Output = f32;

    fn index(&self, block: Block) -> &f32 {
        &self.0[block]
    }
}
