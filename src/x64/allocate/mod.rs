//! Register allocation, in one walk over the blocks.
//!
//! A live value is in one register, or else in its spill slot. When registers run short, the value that is needed last
//! gives way. A block starts with the registers of one of its predecessors, and moves on the other edges make theirs
//! agree. A loop that ends with other values in registers than it began with is walked again, beginning as it ended.
//!
//! `regalloc2` lends the vocabulary of operands, and its checker judges the result.

mod blocks;
mod check;
mod edges;
mod liveness;
mod registers;
mod slots;
mod walk;
mod wishes;

use std::ops::Range;

pub use check::check;
use regalloc2::{Allocation, ProgPoint};
pub use registers::RegisterSet;

use super::mir::{Function, Inst};

/// Where a function's values are.
#[derive(Default)]
pub struct Assignment {
    /// For each of the function's operands.
    pub places: Vec<Allocation>,
    /// In order.
    pub moves: Vec<Move>,
    /// The eight-byte words that spill slots take. A slot is named by its first.
    pub spill_words: u32,
}

/// It is never from memory to memory.
#[derive(Clone, Copy)]
pub struct Move {
    pub at: ProgPoint,
    pub from: Allocation,
    pub to: Allocation,
}

impl Assignment {
    pub fn places(&self, inst: &Inst) -> &[Allocation] {
        &self.places[inst.operand_range()]
    }

    /// The moves from just before an instruction on.
    pub fn moves_from(&self, inst: u32) -> &[Move] {
        &self.moves[self.moves.partition_point(|step| step.at.inst().0 < inst)..]
    }

    /// The moves around these instructions.
    pub fn moves_among(&self, insts: &Range<u32>) -> impl Iterator<Item = &Move> {
        self.moves_from(insts.start).iter().take_while(|step| step.at.inst().0 < insts.end)
    }
}

/// It exchanges the operands of some instructions.
pub fn allocate(function: &mut Function) -> Assignment {
    let liveness = liveness::Liveness::new(function);
    let mut walk = walk::Walk::new(function, &liveness);
    walk.blocks();
    let exchanged = std::mem::take(&mut walk.exchanged);
    let assignment = walk.finish();
    for position in exchanged {
        let inst = &mut function.insts[position as usize];
        if let Some((opcode, operands)) = inst.commuted(&function.operands) {
            inst.instruction.operation.opcode = opcode;
            function.operands[inst.operand_range()].copy_from_slice(&operands);
        }
    }
    assignment
}
