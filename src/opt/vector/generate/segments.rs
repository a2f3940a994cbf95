//! Serial recurrences that forget their past, with a segment of the chunk in each lane.
//!
//! A lane cannot know its first state, since that is the last of the lane before. So it guesses, and the pass is
//! repeated from the states that the lanes then ended in. Once a pass ends in the states that it started from, bit for
//! bit, every lane has run from its true state. That takes two passes if the past is forgotten within a segment.

use super::chunk::{Chunk, stored};
use super::vector_loop::VectorLoop;
use crate::l0::{Args, Op, RegionId, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::flat::CarriedCell;
use crate::opt::vector::phases::ChunkPhase;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

pub fn run(b: &mut Builder, chunk: &mut Chunk) {
    let (plan, flat) = (chunk.shared.plan, chunk.shared.plan.analysis.flat);
    let is_used =
        |value: Value, phase| plan.analysis.flow.users(value).iter().any(|&user| plan.phases[user] == Some(phase));
    let is_input =
        |&value: &Value| plan.phases[value] != Some(ChunkPhase::Serial) && is_used(value, ChunkPhase::Serial);
    plan.buffered.iter().copied().filter(is_input).for_each(|input| transpose(b, chunk, input, BufferOrder::Segments));

    let indices: Vec<usize> = plan.values(ChunkPhase::Serial).filter_map(|value| flat.cell_of(value)).collect();
    let cells: Vec<CarriedCell> = indices.iter().map(|&index| flat.cells[index]).collect();
    let true_start = |&index: &usize| {
        let (scalar, ty) = (chunk.initial(b, index), plan.vector(stored(plan, flat.cells[index].before)));
        let scalar = b.convert(scalar, ty.scalar);
        b.build(Op::Splat, ty, &[scalar])
    };
    let true_starts: Args = indices.iter().map(true_start).collect();
    // The first pass is only for its ends, so the second half of each segment will do.
    let (half, passes) = (b.binary_with(ShiftRight, chunk.steps, 1), b.integer(Type::U32, plan.spare_repeats as u32));
    let first: Args = [half, passes].into_iter().chain(true_starts.iter().copied()).collect();
    let mut last_pass = None;
    b.repeat(&first, |b, values| {
        let (from, passes, starts) = (values[0], values[1], &values[2..]);
        let mut pass = VectorLoop::open(b, chunk, ChunkPhase::Serial, from);
        let ends = pass.run_segments(&cells, starts);
        let mut moved = pass.b.constant(plan.vector(Scalar::Bool), 0);
        let next_start = |((&end, &start), &true_start): ((&Value, &Value), &Value)| {
            let next = pass.shift_in(true_start, end, 1);
            let [old, new] = [start, next].map(|lanes| pass.b.bitcast(lanes, pass.b.ty(lanes).scalar.unsigned()));
            let differs = pass.b.compare(Comparison::Ne, old, new);
            moved = pass.b.binary(Or, moved, differs);
            next
        };
        let next_starts: Args = ends.iter().zip(starts).zip(&true_starts).map(next_start).collect();
        let moved = pass.b.any(moved);
        last_pass = Some((ends, pass.checks));

        let (was_partial, is_last) =
            (b.compare_with(Comparison::Ne, from, 0), b.compare_with(Comparison::Eq, passes, 0));
        let again = b.binary(Or, moved, was_partial);
        let is_hopeless = b.binary(And, again, is_last);
        b.give_up_if(is_hopeless);
        let counters = [b.constant(Type::U64, 0), b.binary_with(SubWrap, passes, 1)];
        (again, counters.into_iter().chain(next_starts).collect())
    });
    let (ends, checks) = last_pass.expect("`repeat` builds its body");
    checks.give_up_if_flagged(b);
    for ((&index, cell), end) in indices.iter().zip(&cells).zip(ends) {
        chunk.results.push((index, b.scalar_at(end, plan.lanes - 1, flat.function[cell.before].ty.scalar)));
    }

    let is_output = |value: &Value| {
        plan.phases[*value].is_some()
            && [ChunkPhase::After, ChunkPhase::Sparse].into_iter().any(|later| is_used(*value, later))
    };
    let is_transposed = |value: &Value| plan.phases[*value] == Some(ChunkPhase::Serial) || is_input(value);
    plan.buffered
        .iter()
        .copied()
        .filter(is_output)
        .filter(is_transposed)
        .for_each(|output| transpose(b, chunk, output, BufferOrder::Steps));
}

impl VectorLoop<'_, '_, '_> {
    /// Builds the whole loop of one pass, and gives the cells' last values.
    fn run_segments(&mut self, cells: &[CarriedCell], starts: &[Value]) -> Args {
        let function = &self.plan.analysis.flat.function;
        for (cell, &start) in cells.iter().zip(starts) {
            let before = self
                .carry(|this| this.b.convert_or_test(start, this.plan.holder(function[cell.before].ty.scalar).scalar));
            self.vectors.insert(cell.before, before);
        }
        self.compute_all();
        let afters: Args = cells.iter().map(|cell| self.vector(cell.after)).collect();
        cells.iter().zip(&afters).for_each(|(cell, &after)| self.pass_on(self.vectors[&cell.before], after));
        self.close();
        afters.into_iter().map(|after| self.as_lanes(after)).collect()
    }
}

/// How a buffer's values are arranged.
#[derive(PartialEq)]
enum BufferOrder {
    Steps,
    /// One vector for each position in the segments.
    Segments,
}

/// Rearranges a buffer from the other order. Interleaving as many equal parts as there are lanes does that, in two
/// rounds of fewer parts.
fn transpose(b: &mut Builder, chunk: &Chunk, value: Value, to: BufferOrder) {
    let to_segments = to == BufferOrder::Segments;
    let (shared, plan) = (chunk.shared, chunk.shared.plan);
    let (buffer, spare) = (shared.buffers[&value], shared.spare.expect("a plan with segments has a spare buffer"));
    let ty = plan.vector(stored(plan, value));
    let first_parts = plan.lanes.min(8) / 2;
    for (from, to, parts) in [(buffer, spare, first_parts), (spare, buffer, plan.lanes / first_parts)] {
        let (zero, part_length) = (b.constant(Type::U64, 0), b.binary_with(Quotient, chunk.steps, parts));
        b.repeat(&[zero], |b, position| {
            let together = b.binary_with(MulWrap, position[0], parts);
            let mut place = |region: RegionId, is_apart: bool, part: u32| {
                let (base, offset) = if is_apart {
                    (position[0], b.binary_with(MulWrap, part_length, part))
                } else {
                    (together, b.integer(Type::U64, part * plan.lanes))
                };
                let index = b.binary(AddWrap, base, offset);
                (region.at(0), Some(b.within(index, plan.chunk - plan.lanes + 1)))
            };
            let places: Vec<_> =
                (0..parts).map(|part| [place(from, to_segments, part), place(to, !to_segments, part)]).collect();
            let loaded: Vec<Value> = places.iter().map(|&[(address, index), _]| b.load(ty, address, index)).collect();
            let moved = if to_segments {
                b.interleave(&loaded)
            } else {
                (0..parts).map(|part| b.column(&loaded, part)).collect()
            };
            places.iter().zip(moved).for_each(|(&[_, (address, index)], vector)| _ = b.store(address, index, vector));
            let next = b.binary_with(AddWrap, position[0], plan.lanes);
            (b.compare(Comparison::Ne, next, part_length), Args::from_slice(&[next]))
        });
    }
}
