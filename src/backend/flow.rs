//! What the stages before allocation know of a function's control flow. None of them changes it.

use crate::l0::analysis::{Cfg, Dominators, Frequencies, LoopId, Loops};
use crate::l0::{Block, Function};

pub struct ControlFlow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    pub frequencies: Frequencies,
    /// Forward edges go forward, and the blocks of a loop are together.
    pub order: Vec<Block>,
}

impl ControlFlow {
    pub fn new(function: &Function) -> ControlFlow {
        let cfg = Cfg::new(function);
        let (dominators, loops) = (Dominators::new(&cfg), Loops::new(&cfg));
        let frequencies = Frequencies::new(function, &cfg, &loops, |_| None);
        let mut order = Vec::with_capacity(cfg.order.len());
        keep_loops_together(&loops, &cfg.order, None, &mut order);
        ControlFlow { cfg, dominators, loops, frequencies, order }
    }

    pub fn innermost_loop(&self, block: Block) -> Option<LoopId> {
        self.loops.innermost[block]
    }

    /// The last block that always runs before the innermost loop around `block`.
    pub fn preheader(&self, block: Block) -> Option<Block> {
        self.dominators.parent(self.loops.all[self.innermost_loop(block)?].header)
    }

    pub fn leaves_loop(&self, from: Block, to: Block) -> bool {
        self.innermost_loop(from).is_some_and(|id| !self.loops.contains(id, to))
    }
}

fn keep_loops_together(loops: &Loops, blocks: &[Block], within: Option<LoopId>, order: &mut Vec<Block>) {
    for &block in blocks {
        match loops.innermost[block] {
            id if id == within => order.push(block),
            Some(id) if loops.all[id].header == block && loops.all[id].parent == within => {
                keep_loops_together(loops, &loops.all[id].blocks, Some(id), order);
            }
            _ => {}
        }
    }
}
