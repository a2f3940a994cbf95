//! Predecessors, and an order of the reachable blocks.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::l0::{Block, Function};

#[derive(Clone, Debug, PartialEq)]
pub struct Cfg {
    /// Reverse postorder, in which a branch's first target comes before its second.
    pub order: Vec<Block>,
    /// The reachable ones, in `order`, once for each edge.
    pub predecessors: IndexVec<Block, SmallVec<[Block; 4]>>,
    rank: IndexVec<Block, u32>,
}

const UNREACHABLE: u32 = u32::MAX;

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        Cfg::reached_from(function, Block::ENTRY)
    }

    /// The graph of the blocks that `entry` reaches.
    pub fn reached_from(function: &Function, entry: Block) -> Cfg {
        let count = function.blocks.len();
        let mut rank = index_vec![UNREACHABLE; count];
        let mut order = Vec::with_capacity(count);
        let mut stack = vec![(entry, function[entry].terminator.edges().iter())];
        rank[entry] = 0;
        while let Some((block, edges)) = stack.last_mut() {
            match edges.next_back() {
                Some(edge) if rank[edge.target] == UNREACHABLE => {
                    rank[edge.target] = 0;
                    stack.push((edge.target, function[edge.target].terminator.edges().iter()));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        let mut predecessors = index_vec![SmallVec::new(); count];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position as u32;
            for edge in function[block].terminator.edges() {
                predecessors[edge.target].push(block);
            }
        }
        Cfg { order, predecessors, rank }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHABLE
    }

    /// The position of a reachable block in `order`.
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block] as usize
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors[block].last().is_some_and(|&from| self.is_back_edge(from, block))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }
}
