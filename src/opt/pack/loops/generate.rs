//! Builds vector loops before a loop, each narrower than the last, for as long as enough iterations are left.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::body::{Accumulation, Action, LoopBody};
use super::iterations::Iterations;
use crate::l0::{Args, Bias, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::opt::edit::{Builder, identity};
use crate::opt::pack::lanes;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, UnaryOp};

/// The most instructions that an iteration of a vector loop is made to have by repeating the body.
const MAX_ITERATION_SIZE: usize = 48;

pub fn widen(function: &mut Function, body: &LoopBody, widths: RangeInclusive<usize>) {
    let (step, header) = (body.step, body.header);
    let b = &mut Builder::new(function);
    b.origin = step[header].origin;
    b.block = b.add_block("vectors");
    let edges = b.function[body.count.outside].terminator.edges_mut();
    let entry = edges.iter_mut().find(|edge| edge.target == header).expect("the loop has a way in");
    let mut values = std::mem::replace(entry, Edge::to(b.block)).args;
    // No variable of the loop has one value while several iterations run.
    for &inst in body.blocks.iter().flat_map(|&block| &step[block].insts) {
        if let Op::Bind(cell) = step[inst].op {
            b.bind(cell, None);
        }
    }
    let (mut left, can_stop) = (body.count.iterations, body.hazards().next().is_some());
    let widths =
        std::iter::successors(Some(*widths.end()), |lanes| Some(lanes / 2).filter(|half| widths.contains(half)));
    for lanes in widths.take(if can_stop { 1 } else { usize::MAX }) {
        if left >= lanes {
            VectorLoop { b, body, lanes }.build(&mut values, left - left % lanes);
        }
        left %= lanes;
    }
    b.jump(header, &values);
    if left == 0 && !can_stop {
        b.function[header].terminator = Terminator::Jump(b.function[header].terminator.edges()[1].clone());
    }
}

struct VectorLoop<'a, 'f> {
    b: &'a mut Builder<'f>,
    body: &'a LoopBody<'a>,
    lanes: usize,
}

impl VectorLoop<'_, '_> {
    /// Runs that many iterations unless it meets a hazard, and brings the values for the loop's parameters up to date.
    ///
    /// Its own parameters are the counter, a vector for each accumulator, and for each again the number of the
    /// iteration that last changed it, counted from 1. Only extremes use that.
    fn build(&mut self, values: &mut Args, iterations: usize) {
        let (body, start) = (self.body, values[self.body.count.position]);
        let mut first = Args::from_slice(&[start]);
        for accumulator in &body.accumulators {
            let scalar = body.step[accumulator.param].ty.scalar;
            let ty = lanes::vector(scalar, self.lanes);
            first.push(match accumulator.kind {
                Accumulation::Fold(Some(op)) => {
                    self.b.constant(ty, identity(op, scalar).expect("a fold has an identity"))
                }
                _ => self.b.splat_to(values[accumulator.position], self.lanes),
            });
        }
        first.extend(body.accumulators.iter().map(|_| self.b.constant(Iterations::numbers(self.lanes), 0)));
        let (chains, each) = (self.chains(iterations), first.len() - 1);
        let first: Args = [start].into_iter().chain(first[1..].repeat(chains)).collect();
        let ((header, now), (done, stop)) = (self.b.add_join("for", &first), self.b.add_join("done", &[start]));
        self.b.jump(header, &first);
        self.b.block = header;
        let end = self.b.binary_with(AddWrap, start, iterations as u64);
        let (condition, iteration) = (self.b.compare(Comparison::Lt, now[0], end), self.b.add_block("iteration"));
        let edges = [Edge::to(iteration), Edge { target: done, args: Args::from_slice(&[end]) }];
        self.b.terminate(Terminator::Branch { condition, edges, bias: Bias::Unknown });

        self.b.block = iteration;
        let chain = |index: usize| &now[1 + index * each..][..each];
        let mut next = Args::from_slice(&now[..1]);
        for index in 0..chains {
            next.extend(self.iteration(next[0], chain(index), start, done));
            next[0] = self.b.binary_with(AddWrap, next[0], self.lanes as u64);
        }
        self.b.jump(header, &next);

        self.b.block = done;
        values[body.count.position] = if body.hazards().next().is_some() { stop[0] } else { end };
        let mut vectors = Args::from_slice(chain(0));
        for (index, accumulator) in body.accumulators.iter().enumerate() {
            if let Accumulation::Fold(Some(op)) = accumulator.kind {
                vectors[index] =
                    (1..chains).fold(vectors[index], |all, other| self.b.binary(op, all, chain(other)[index]));
            }
        }
        self.combine(&vectors, values);
    }

    /// How many sets of accumulators alternate, so that each vector need not wait for the one before.
    fn chains(&self, iterations: usize) -> usize {
        let body = self.body;
        let only_folds = body.accumulators.iter().all(|accumulator| matches!(accumulator.kind, Accumulation::Fold(_)));
        let can_split = only_folds && !body.accumulators.is_empty() && body.hazards().next().is_none();
        let suits = |&chains: &usize| {
            iterations.is_multiple_of(chains * self.lanes)
                && iterations > chains * self.lanes
                && chains * body.actions.len() <= MAX_ITERATION_SIZE
        };
        [4, 2].into_iter().filter(|_| can_split).find(suits).unwrap_or(1)
    }

    /// Runs one vector of iterations from that counter, and gives the next values of one set of accumulators.
    fn iteration(&mut self, counter: Value, now: &[Value], start: Value, done: Block) -> Args {
        let (body, lanes, origin) = (self.body, self.lanes, self.b.origin);
        let (partials, numbers) = now.split_at(body.accumulators.len());
        let mut iterations = Iterations {
            b: self.b,
            body,
            lanes,
            is_reversed: body.is_reversed(),
            scalars: FxHashMap::from_iter([(body.step[body.header].params[body.count.position], counter)]),
            vectors: body
                .accumulators
                .iter()
                .map(|accumulator| accumulator.param)
                .zip(partials.iter().copied())
                .collect(),
        };
        let hazards = body.hazards().count();
        let waits = |inst: Value| hazards > 0 && body.step[inst].is_store();
        for &action in &body.actions {
            match action {
                Action::Compute(inst) if waits(inst) => {}
                Action::Compute(inst) => iterations.instruction(inst),
                Action::Avoid(hazard) => {
                    let met = iterations.meets(hazard);
                    stop_if_any(
                        iterations.b,
                        met,
                        done,
                        counter,
                        hazards == 1 && body.only_looks() && !iterations.is_reversed,
                    );
                }
            }
        }
        body.insts().filter(|&inst| waits(inst)).for_each(|store| iterations.instruction(store));
        iterations.b.origin = origin;
        let mut next = Args::from_slice(now);
        for (index, accumulator) in body.accumulators.iter().enumerate() {
            let Accumulation::Extreme { update, candidate, beats } = accumulator.kind else {
                next[index] = iterations.vector(body.next(accumulator.position));
                continue;
            };
            let (candidates, before) = (iterations.vector(candidate), iterations.b.binary_with(SubWrap, start, 1));
            let (improves, number) = (
                iterations.b.compare(beats, candidates, partials[index]),
                iterations.b.binary(SubWrap, counter, before),
            );
            let number = iterations.b.convert(number, Iterations::numbers(lanes).scalar);
            let counted = iterations.counting(number, 1);
            next[index] = iterations.vector(update);
            next[partials.len() + index] = iterations.b.select(improves, counted, numbers[index]);
        }
        next
    }

    /// Combines the lanes of each accumulator.
    fn combine(&mut self, vectors: &[Value], values: &mut Args) {
        let (b, accumulators) = (&mut *self.b, &self.body.accumulators);
        let (partials, numbers) = vectors.split_at(accumulators.len());
        for (index, accumulator) in accumulators.iter().enumerate() {
            let leader = if let Accumulation::Follower(leader) = accumulator.kind { leader } else { index };
            let value = &mut values[accumulator.position];
            *value = match accumulators[leader].kind {
                Accumulation::Fold(Some(op)) => {
                    let folded = b.fold_lanes(op, partials[index]);
                    let folded = b.convert(folded, b.ty(*value).scalar);
                    b.binary(op, *value, folded)
                }
                Accumulation::Extreme { update, beats, .. } if let Op::Binary(op) = self.body.step[update].op => {
                    let best = b.spread_across(op, partials[leader]);
                    let (is_beaten, never) =
                        (b.compare(beats, best, partials[leader]), b.integer(b.ty(numbers[leader]), -1));
                    let numbers = b.select(is_beaten, never, numbers[leader]);
                    let first = b.spread_across(Min, numbers);
                    let is_first = b.compare(Comparison::Eq, numbers, first);
                    let chosen = chosen_lane(b, is_first, partials[index]);
                    b.convert(chosen, b.ty(*value).scalar)
                }
                _ => unreachable!("the body has been checked"),
            };
        }
    }
}

/// Goes to `done` with the counter if any lane of a mask is set. With `skips`, the lanes before that one count as done.
fn stop_if_any(b: &mut Builder, mask: Value, done: Block, counter: Value, skips: bool) {
    let (bits, stop) = (b.build(Op::MaskBits, Type::U32, &[mask]), b.add_block("stop"));
    let any = b.compare_with(Comparison::Ne, bits, 0);
    b.leave_if(any, Edge::to(stop), Bias::Unlikely);
    let next = std::mem::replace(&mut b.block, stop);
    let skipped = if skips { b.unary(UnaryOp::TrailingZeros, bits) } else { b.constant(Type::U32, 0) };
    let skipped = b.convert(skipped, b.ty(counter).scalar);
    let counter = b.binary(AddWrap, counter, skipped);
    b.jump(done, &[counter]);
    b.block = next;
}

/// What the chosen lanes of a vector hold, which is the same in all of them.
fn chosen_lane(b: &mut Builder, mask: Value, vector: Value) -> Value {
    let scalar = b.ty(vector).scalar;
    let bits = b.bitcast(vector, scalar.unsigned());
    let zero = b.constant(b.ty(bits), 0);
    let chosen = b.select(mask, bits, zero);
    let lane = b.fold_lanes(Or, chosen);
    b.bitcast(lane, scalar)
}
