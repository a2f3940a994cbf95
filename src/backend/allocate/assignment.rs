//! The result of register allocation.

use std::ops::Range;

use regalloc2::{Allocation, ProgPoint};

use crate::backend::mir::{Inst, Isa};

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
    pub fn places<I: Isa>(&self, inst: &Inst<I>) -> &[Allocation] {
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
