//! Register allocation, in one walk over the blocks.
//!
//! A live value is in one register, or else in its spill slot. When registers run short, the value that is needed last
//! gives way. A block starts with the registers of one of its predecessors, and moves on the other edges make theirs
//! agree. A loop that ends with other values in registers than it began with is walked again, beginning as it ended.
//!
//! `regalloc2` lends the vocabulary of operands, and its checker judges the result.

mod assignment;
mod blocks;
mod check;
mod edges;
mod file;
mod hints;
mod liveness;
mod slots;
mod walk;
mod webs;

pub use assignment::Assignment;
pub use check::check;

use super::mir::{Function, Isa};

/// Finds a register or a spill slot for every operand. Where it saves a move, it commutes an instruction.
pub fn allocate<I: Isa>(function: &mut Function<I>) -> Assignment {
    let liveness = liveness::Liveness::new(function);
    let mut walk = walk::Walk::new(function, &liveness);
    walk.blocks();
    let exchanged = std::mem::take(&mut walk.exchanged);
    let assignment = walk.finish();
    for position in exchanged {
        let inst = &mut function.insts[position as usize];
        if let Some((kind, operands)) = inst.commuted(&function.operands) {
            inst.kind = kind;
            function.operands[inst.operand_range()].copy_from_slice(&operands);
        }
    }
    assignment
}
