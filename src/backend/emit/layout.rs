//! The order in which blocks are written.

use super::frame::Frame;
use crate::backend::allocate::Assignment;
use crate::backend::mir::{Function, Isa, Kind, indices};
use crate::target::OptLevel;

pub struct BlockOrder {
    pub order: Vec<usize>,
    /// Where a jump to each block goes: past those that would only jump on.
    pub targets: Vec<usize>,
    /// The positions in `order` of the first and last blocks of each hot innermost loop, in order.
    pub tight_loops: Vec<(usize, usize)>,
}

impl BlockOrder {
    pub fn new<I: Isa>(function: &Function<I>, assignment: &Assignment, level: OptLevel, frame: &Frame) -> BlockOrder {
        let blocks = &function.blocks;
        let mut has_moves = vec![false; function.insts.len()];
        assignment.moves.iter().for_each(|step| has_moves[step.at.inst().index()] = true);
        let is_empty = |block: usize| {
            let is_idle = |inst: usize| {
                !has_moves[inst]
                    && matches!(function.insts[inst].kind, Kind::Jump | Kind::Bind(_) | Kind::Argument(None))
            };
            indices(&blocks[block].insts).all(is_idle)
                && !frame.is_made_in[block]
                && !frame.is_skipped(block, blocks[block].successors[0].index())
        };
        let mut targets: Vec<usize> = (0..blocks.len()).collect();
        // Going backwards, a forward jump finds its target's answer. A backward one ends at a header, which is kept.
        for block in (0..blocks.len()).rev() {
            let is_edge = level.is_optimised() || blocks[block].insts.len() == 1;
            if is_edge && !function.is_loop_header(block) && is_empty(block) {
                targets[block] = targets[blocks[block].successors[0].index()];
            }
        }
        let written = || (0..blocks.len()).filter(|&block| targets[block] == block);
        let mut order: Vec<usize> = written().filter(|&block| !blocks[block].is_cold).collect();
        let hot = order.clone();
        let mut tight_loops = Vec::new();
        for data in function.loops.iter().filter(|data| level.may_grow_code() && data.is_innermost) {
            let [start, end] =
                [data.blocks.start, data.blocks.end].map(|bound| hot.partition_point(|&block| block < bound));
            if start == end || blocks[data.blocks.start].is_cold {
                continue;
            }
            // A loop that ends in a test needs no jump of its own.
            let leaves = |&block: &usize| blocks[block].successors.iter().any(|to| !data.blocks.contains(&to.index()));
            let ends_in_jump = blocks[order[end - 1]].successors.len() == 1;
            if ends_in_jump && let Some(last) = order[start..end].iter().rposition(leaves) {
                order[start..end].rotate_left(last + 1);
            }
            tight_loops.push((start, end - 1));
        }
        tight_loops.sort_unstable();
        order.extend(written().filter(|&block| blocks[block].is_cold));
        BlockOrder { order, targets, tight_loops }
    }
}
