//! Short blocks that are written again wherever code would jump to them.

use crate::backend::allocate::Assignment;
use crate::backend::mir::{Function, Inst, Isa, Kind, indices};
use crate::target::OptLevel;

/// For each block, whether it may be copied.
pub fn find<I: Isa>(function: &Function<I>, assignment: &Assignment, level: OptLevel) -> Vec<bool> {
    (0..function.blocks.len())
        .map(|block| level.may_grow_code() && is_short_tail(function, assignment, block))
        .collect()
}

/// Whether a block is a few instructions that return or close a loop. A copy of it saves a taken jump.
fn is_short_tail<I: Isa>(function: &Function<I>, assignment: &Assignment, block: usize) -> bool {
    const MAX_INSTRUCTIONS: usize = 14;
    let data = &function.blocks[block];
    let goes_back = |from: usize| function.blocks[from].successors.iter().any(|to| to.index() <= block);
    let is_tail = match data.successors[..] {
        [] => true,
        [a, b] => [a, b].iter().any(|edge| function.blocks[edge.index()].insts.len() == 1 && goes_back(edge.index())),
        _ => false,
    };
    if !is_tail || function.is_loop_header(block) || data.is_cold {
        return false;
    }
    let insts = function.insts[indices(&data.insts)].iter().filter(|inst| !matches!(inst.kind, Kind::Bind(_)));
    let moves = assignment.moves_among(&data.insts);
    // A trap has only one stub.
    let cost = |inst: &Inst<I>| if let Kind::Trap(_) = inst.kind { MAX_INSTRUCTIONS + 1 } else { 1 };
    insts.map(cost).sum::<usize>() + moves.count() <= MAX_INSTRUCTIONS
}
