//! Builds the function that a plan describes: a loop over chunks, each of which runs the plan's loops and then commits.

mod arithmetic;
mod automaton;
mod checks;
mod chunk;
mod delays;
mod evidence;
mod fieldwise;
mod guesses;
mod lanes;
mod line;
mod records;
mod scalar_loop;
mod scan;
mod segments;
mod table;
mod update;
mod vector_loop;

use chunk::{Chunk, Shared, stored};
use line::DelayLine;
use rustc_hash::FxHashMap;
use vector_loop::VectorLoop;

use super::phases::{ChunkPhase, SerialForm};
use super::plan::VectorPlan;
use crate::interface::Status;
use crate::l0::{Args, Function, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::*;
use crate::scalar::Comparison;

pub fn function(plan: &VectorPlan, abi: &Abi, context: &mut Context) -> Function {
    let flat = plan.analysis.flat;
    let (mut function, io, steps) = abi.wide_function(plan.cpu);
    // No variable has one value while a vector of steps runs.
    function.promoted = flat.function.promoted.iter().copied().chain([abi.step_counter]).collect();
    function.promoted.extend(abi.input.map(|port| port.cursor));
    for ring in &plan.analysis.rings {
        function.promoted.extend((0..ring.length).map(|index| ring.address.plus(index * ring.element.size())));
    }
    let buffer = |&value: &Value| (value, context.add_local("buffer", plan.chunk * stored(plan, value).size()));
    let buffers = plan.buffered.iter().map(buffer).collect();
    let lines = plan.analysis.rings.iter().map(|ring| DelayLine::new(ring, plan, context)).collect();
    let list =
        plan.values(ChunkPhase::Sparse).next().map(|_| context.add_local("emitting", (plan.chunk + plan.lanes) * 4));
    let spare = (plan.shape == SerialForm::Segments).then(|| context.add_local("spare", plan.chunk * plan.lane_size()));

    let mut b = Builder::new(&mut function);
    let steps = b.binary_with(And, steps, -i64::from(plan.granule()));
    let mut shared = Shared {
        plan,
        abi,
        regions: &context.regions,
        erratic: &context.erratic,
        io,
        buffers,
        lines,
        list,
        spare,
        invariants: FxHashMap::default(),
    };
    shared.compute_invariants(&mut b);
    b.repeat(&[steps], |b, left| {
        let steps = b.binary_with(Min, left[0], plan.chunk);
        let start = abi.resume(b, io);
        build_chunk(b, Chunk { start, steps, shared: &shared, heads: Vec::new(), results: Vec::new() });
        let left = b.binary(SubWrap, left[0], steps);
        (b.compare_with(Comparison::Ge, left, plan.min_steps()), Args::from_slice(&[left]))
    });
    b.return_status(Status::Done);
    function
}

/// Runs the loops of one chunk, and commits it.
fn build_chunk(b: &mut Builder, mut chunk: Chunk) {
    let Shared { plan, abi, io, .. } = *chunk.shared;
    b.return_on_faults(io);
    chunk.finish_counters(b);
    chunk.heads = chunk
        .shared
        .lines
        .iter()
        .map(|line| {
            let root = chunk.ring_root(b, line.ring);
            line.fill(b, root)
        })
        .collect();
    let has = |phase| plan.values(phase).next().is_some();
    if has(ChunkPhase::Before) || plan.shape == SerialForm::Segments && !plan.buffered.is_empty() {
        VectorLoop::build(b, &mut chunk, ChunkPhase::Before);
    }
    if plan.shape == SerialForm::Segments {
        segments::run(b, &mut chunk);
    } else if has(ChunkPhase::Serial) {
        scalar_loop::every_step(b, &mut chunk);
    }
    if has(ChunkPhase::After) || has(ChunkPhase::Sparse) {
        let listed = VectorLoop::build(b, &mut chunk, ChunkPhase::After);
        listed.into_iter().for_each(|count| scalar_loop::listed_steps(b, &chunk, count));
    }
    chunk.shared.lines.iter().zip(&chunk.heads).for_each(|(line, &head)| line.empty(b, head, chunk.steps));
    chunk.results.iter().for_each(|&(address, value)| _ = b.store(address, None, value));
    let end = abi.advance(b, chunk.start, chunk.steps);
    abi.commit(b, io, end);
}
