//! Ends a chunk at the first step that fails a check, and keeps the steps before it.
//!
//! Every vector form lets a lane depend only on the lanes before it. So up to the first failure all values are exact,
//! that failure is flagged in its own lane, and what the cells held before that lane's step is the true state. What is
//! computed past it may be nonsense, which nothing reads and no operation minds.

use super::chunk::Chunk;
use super::pending::{Advance, Reduction};
use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::{Args, Bias, Block, Edge, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::phases::ChunkPhase;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar, UnaryOp};

/// How far the vector loop of a chunk got.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The steps that count.
    pub steps: Value,
    /// The lane of the step after them, or the number of lanes if the loop ran to its end.
    pub lane: Value,
    /// The length of the list of emitting steps.
    pub listed: Value,
}

impl VectorLoop<'_, '_, '_> {
    /// The one vector loop of a chunk that can stop.
    pub fn build_stopping(b: &mut Builder, chunk: &Chunk) -> Reach {
        let zero = b.constant(Type::U64, 0);
        let lanes = b.integer(Type::U64, chunk.shared.plan.lanes);
        let mut this = VectorLoop::open(b, chunk, ChunkPhase::After, zero);
        this.compute_all();
        let listed = this.emit_records().unwrap_or(zero);
        let totals: Args = this.reductions.iter().map(|reduction| reduction.total).collect();
        let finished = [&[chunk.steps, lanes, listed], &totals[..]].concat();
        let (join, reach) = this.b.add_join("reach", &finished);
        this.stop_if_flagged(join);
        this.close();
        this.last_values().into_iter().for_each(|(cell, value)| chunk.write_trail(this.b, cell, lanes, value));
        this.b.jump(join, &finished);
        this.b.block = join;
        let reduced = this.reductions.iter().zip(&reach[3..]);
        this.results
            .extend(reduced.map(|(reduction, &total)| (reduction.cell, LastValue::Reduced(reduction.op, total))));
        this.last_values().into_iter().for_each(|(cell, value)| chunk.write_trail(this.b, cell, reach[1], value));
        this.checks.give_up_if_flagged(b);
        Reach { steps: reach[0], lane: reach[1], listed: reach[2] }
    }

    /// The lanes of a reduction without the steps from that lane on.
    fn total_before(&mut self, reduction: Reduction, lane: Value) -> Value {
        let ty = self.plan.vector(Scalar::integer(self.plan.lane_size(), true));
        let (numbers, lane) = (self.constants_here(ty, u64::from), self.b.convert(lane, ty.scalar));
        let limit = self.b.build(Op::Splat, ty, &[lane]);
        let counts = self.b.compare(Comparison::Lt, numbers, limit);
        self.b.select(counts, reduction.total, reduction.earlier)
    }

    fn stop_if_flagged(&mut self, join: Block) {
        let flagged = self.checks.take_flagged(self.b, self.plan.vector(Scalar::Bool));
        let mut bits = self.b.as_slice(flagged);
        if let Some(failed) = self.checks.failed.take() {
            let all = self.b.binary(Or, bits, failed);
            bits = self.b.binary_with(And, all, (1 << self.plan.lanes) - 1);
        }
        let (any, stop) = (self.b.compare_with(Comparison::Ne, bits, 0), self.b.add_block("stop"));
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
        let totals: Args =
            self.reductions.clone().into_iter().map(|reduction| self.total_before(reduction, lane)).collect();
        self.b.jump(join, &[&[steps, lane, listed], &totals[..]].concat());
        self.b.block = onward;
    }
}

impl Chunk<'_> {
    /// What each cell that changes holds after the steps that count.
    pub fn state_at(&self, b: &mut Builder, reach: Reach) -> Vec<(usize, Value)> {
        let value = |cell: usize| match self.shared.trails.contains_key(&cell) {
            true => Some((cell, self.read_trail(b, cell, reach.lane))),
            false => Some((cell, self.counter(b, cell, reach.steps, false)?)),
        };
        (0..self.shared.plan.analysis.flat.cells.len()).filter_map(value).collect()
    }
}
