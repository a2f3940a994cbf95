//! Natural loops and their nesting.

use index_vec::{IndexVec, define_index_type, index_vec};

use super::Cfg;
use crate::l0::Block;

define_index_type! { pub struct LoopId = u32; }

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// Its own and those of its inner loops, in the graph's order.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loops {
    /// An inner loop comes before the loops around it.
    pub all: IndexVec<LoopId, Loop>,
    pub innermost: IndexVec<Block, Option<LoopId>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let mut loops = Loops { all: IndexVec::new(), innermost: index_vec![None; cfg.predecessors.len()] };
        for &header in cfg.order.iter().rev() {
            let latches = cfg.predecessors[header].iter().filter(|&&from| cfg.is_back_edge(from, header));
            let mut pending: Vec<Block> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let id = loops.all.push(Loop { header, parent: None, blocks: Vec::new() });
            loops.innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                match loops.around(block).last() {
                    None => {
                        loops.innermost[block] = Some(id);
                        pending.extend(&cfg.predecessors[block]);
                    }
                    Some(inner) if inner != id => {
                        loops.all[inner].parent = Some(id);
                        pending.extend(&cfg.predecessors[loops.all[inner].header]);
                    }
                    Some(_) => {}
                }
            }
        }
        for &block in &cfg.order {
            let mut next = loops.innermost[block];
            while let Some(id) = next {
                loops.all[id].blocks.push(block);
                next = loops.all[id].parent;
            }
        }
        loops
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    /// Whether no other loop is inside this one.
    pub fn is_innermost(&self, id: LoopId) -> bool {
        self.all[id].blocks.iter().all(|&block| self.innermost[block] == Some(id))
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }
}
