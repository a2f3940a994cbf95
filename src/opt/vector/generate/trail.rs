//! In a loop that stops, each cell leaves in memory what it holds before each lane's step, and after the last.
//!
//! The state at a stop is read from there. It is also how most cells get from one iteration to the next, since a large
//! step has far more of them than there are registers.

use super::chunk::{Chunk, stored};
use super::timers;
use super::vector_loop::VectorLoop;
use crate::l0::{Address, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::plan::VectorPlan;
use crate::opt::vector::producer::Holding;

/// The vectors that follow a guessed cell's trail: the next iteration's guess, the stride, and that times the lanes.
pub const NEXT: u32 = 1;
pub const STRIDE: u32 = 2;
pub const LEAP: u32 = 3;

pub fn trail_size(plan: &VectorPlan, cell: usize) -> u32 {
    let before = plan.analysis.flat.cells[cell].before;
    match plan.analysis.holdings[before] {
        Holding::Slice => Type::U32.size(),
        Holding::Timer(_) => timers::TRAIL_SIZE,
        _ => trail_length(plan, cell) * stored(plan, before).size(),
    }
}

/// In lanes.
fn trail_length(plan: &VectorPlan, cell: usize) -> u32 {
    let is_guessed = plan.analysis.group(plan.analysis.flat.cells[cell].before).is_some_and(|group| group.is_guessed());
    plan.lanes * if is_guessed { LEAP + 1 } else { 2 }
}

impl VectorLoop<'_, '_, '_> {
    pub fn load_trail(&mut self, cell: usize, vector: u32) -> Value {
        let ty = self.plan.vector(stored(self.plan, self.plan.analysis.flat.cells[cell].before));
        self.b.load(ty, self.chunk.shared.trails[&cell].at(vector * ty.size()), None)
    }

    pub fn store_trail(&mut self, cell: usize, vector: u32, lanes: Value) {
        let lanes = self.b.convert(lanes, stored(self.plan, self.plan.analysis.flat.cells[cell].before));
        let offset = vector * self.b.ty(lanes).size();
        self.b.store(self.chunk.shared.trails[&cell].at(offset), None, lanes);
    }

    /// The lanes of a trail as its cell's vector.
    pub fn as_cell(&mut self, cell: usize, lanes: Value) -> Value {
        let flat = self.plan.analysis.flat;
        self.b.convert_or_test(lanes, self.plan.holder(flat.function[flat.cells[cell].before].ty.scalar).scalar)
    }
}

impl Chunk<'_> {
    fn trail(&self, b: &mut Builder, cell: usize, lane: Value) -> (Address, Option<Value>) {
        let (plan, before) = (self.shared.plan, self.shared.plan.analysis.flat.cells[cell].before);
        let start = plan.taps[cell].map_or(0, |tap| plan.lanes - tap.distance);
        // The index is said to reach the whole trail, which keeps all of it out of registers.
        let lane = b.within(lane, trail_length(plan, cell) - start);
        (self.shared.trails[&cell].at(start * stored(plan, before).size()), Some(lane))
    }

    /// What a cell holds before that lane's step.
    pub fn read_trail(&self, b: &mut Builder, cell: usize, lane: Value) -> Value {
        let before = self.shared.plan.analysis.flat.cells[cell].before;
        match self.shared.plan.analysis.holdings[before] {
            Holding::Slice => self.read_slice(b, cell, lane),
            Holding::Timer(_) => self.read_timer(b, cell, lane),
            _ => {
                let (address, index) = self.trail(b, cell, lane);
                let kept = b.load(stored(self.shared.plan, before), address, index);
                b.convert_or_test(kept, self.shared.step()[before].ty.scalar)
            }
        }
    }

    pub fn write_trail(&self, b: &mut Builder, cell: usize, lane: Value, value: Value) {
        let (before, (address, index)) = (self.shared.plan.analysis.flat.cells[cell].before, self.trail(b, cell, lane));
        let value = b.convert(value, stored(self.shared.plan, before));
        b.store(address, index, value);
    }
}
