//! Ends a chunk at the first step that fails a check, and keeps the steps before it.
//!
//! Every vector form lets a lane depend only on the lanes before it. So up to the first failure all values are exact,
//! that failure is flagged in its own lane, and what the cells held before that lane's step is the true state. What is
//! computed past it may be nonsense, which nothing reads and no operation minds.

use super::chunk::{Chunk, stored};
use super::vector_loop::VectorLoop;
use crate::l0::{Address, Bias, Block, Edge, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::phases::ChunkPhase;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Scalar, UnaryOp};

/// How far the last vector loop of a chunk got.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The steps that count.
    pub steps: Value,
    /// The lane of the step after them, or the number of lanes if the loop ran to its end.
    pub lane: Value,
    /// The length of the list of emitting steps.
    pub listed: Value,
}

/// A cursor or a length that an iteration has moved on, by `stride` for each lane of `mask`.
pub struct Advance {
    pub from: Value,
    pub mask: Value,
    pub stride: u32,
    /// The length of the list has none.
    pub cursor: Option<Address>,
}

impl VectorLoop<'_, '_, '_> {
    /// The chunk's last vector loop, which stops at a failure.
    pub fn build_stopping(b: &mut Builder, chunk: &Chunk) -> Reach {
        let zero = b.constant(Type::U64, 0);
        let lanes = b.integer(Type::U64, chunk.shared.plan.lanes);
        chunk.results.iter().for_each(|&(cell, value)| chunk.leave_on_trail(b, cell, chunk.steps, value));
        let mut this = VectorLoop::open(b, chunk, ChunkPhase::After, zero);
        this.compute_all();
        let listed = this.emit_records().unwrap_or(zero);
        let (join, reach) = this.b.add_join("reach", &[zero; 3]);
        this.stop_if_flagged(join);
        this.close();
        this.last_values().into_iter().for_each(|(cell, value)| chunk.leave_on_trail(this.b, cell, lanes, value));
        this.b.jump(join, &[chunk.steps, lanes, listed]);
        this.b.block = join;
        this.checks.give_up_if_flagged(b);
        Reach { steps: reach[0], lane: reach[1], listed: reach[2] }
    }

    /// Leaves the lanes that have failed a check for the last loop to stop at.
    pub fn pass_flags_on(&mut self) {
        let Some(flags) = self.chunk.shared.flags else { return };
        let (flagged, index) = (self.checks.take_flagged(self.b, self.plan.vector(Scalar::Bool)), self.index());
        let flagged = self.as_lanes(flagged);
        self.b.store(flags.at(0), index, flagged);
    }

    /// Keeps what a cell of this loop holds before each lane's step.
    pub fn keep_trail(&mut self, cell: usize, vector: Value) {
        let before = self.plan.analysis.flat.cells[cell].before;
        if let Some(&trail) = self.chunk.shared.trails.get(&cell).filter(|_| self.trailed.insert(cell)) {
            let vector = self.b.convert(vector, stored(self.plan, before));
            self.b.store(trail.at(0), None, vector);
        }
    }

    fn stop_if_flagged(&mut self, join: Block) {
        let mut flagged = self.checks.take_flagged(self.b, self.plan.vector(Scalar::Bool));
        if let Some(flags) = self.chunk.shared.flags {
            let (index, ty) = (self.index(), self.plan.vector(Scalar::integer(self.plan.lane_size(), false)));
            let earlier = self.b.load(ty, flags.at(0), index);
            let earlier = self.b.convert_or_test(earlier, Scalar::Bool);
            flagged = self.b.binary(Or, flagged, earlier);
        }
        let (any, stop) = (self.b.any(flagged), self.b.add_block("stop"));
        let bits = self.b.build(Op::MaskBits, Type::U32, &[flagged]);
        self.b.leave_if(any, Edge::to(stop), Bias::Unlikely);
        let onward = std::mem::replace(&mut self.b.block, stop);

        let lane = self.b.unary(UnaryOp::TrailingZeros, bits);
        let lane = self.b.convert(lane, Scalar::U64);
        let (less, inverse) = (self.b.binary_with(SubWrap, bits, 1), self.b.not(bits));
        let (counted, mut listed) = (self.b.binary(And, less, inverse), self.b.constant(Type::U64, 0));
        for Advance { from, mask, stride, cursor } in std::mem::take(&mut self.advances) {
            let count = if self.b.function.as_constant(mask) == Some(1) {
                lane
            } else {
                let chosen = self.b.build(Op::MaskBits, Type::U32, &[mask]);
                let chosen = self.b.binary(And, chosen, counted);
                let count = self.b.unary(UnaryOp::Popcount, chosen);
                self.b.convert(count, Scalar::U64)
            };
            let distance = self.b.binary_with(MulWrap, count, stride);
            let reached = self.b.binary(AddWrap, from, distance);
            match cursor {
                Some(cursor) => _ = self.b.store(cursor, None, reached),
                None => listed = reached,
            }
        }
        let steps = self.b.binary(AddWrap, self.position, lane);
        self.b.jump(join, &[steps, lane, listed]);
        self.b.block = onward;
    }
}

impl Chunk<'_> {
    /// Where a cell's value before one step is kept: by lane if the last loop computes it, and otherwise by position.
    fn trail(&self, b: &mut Builder, cell: usize, index: Value) -> (Address, Option<Value>) {
        let plan = self.shared.plan;
        let (region, length) = match self.shared.trails.get(&cell) {
            Some(&trail) => (trail, plan.lanes),
            None => (self.shared.buffers[&plan.analysis.flat.cells[cell].before], plan.chunk),
        };
        (region.at(0), Some(b.within(index, length + 1)))
    }

    /// Ends a cell's trail with its value after the chunk.
    fn leave_on_trail(&self, b: &mut Builder, cell: usize, end: Value, value: Value) {
        let plan = self.shared.plan;
        let (value, (address, index)) =
            (b.convert(value, stored(plan, plan.analysis.flat.cells[cell].before)), self.trail(b, cell, end));
        b.store(address, index, value);
    }

    /// What each cell that changes holds after the steps that count.
    pub fn state_at(&self, b: &mut Builder, reach: Reach) -> Vec<(usize, Value)> {
        let (plan, flat) = (self.shared.plan, self.shared.plan.analysis.flat);
        let value = |cell: usize| {
            let before = flat.cells[cell].before;
            let Some(phase) = plan.phases[before] else {
                return Some((cell, self.counter(b, cell, reach.steps, false)?));
            };
            let (address, index) =
                self.trail(b, cell, if phase == ChunkPhase::After { reach.lane } else { reach.steps });
            let kept = b.load(stored(plan, before), address, index);
            Some((cell, b.convert_or_test(kept, flat.function[before].ty.scalar)))
        };
        (0..flat.cells.len()).filter_map(value).collect()
    }
}
