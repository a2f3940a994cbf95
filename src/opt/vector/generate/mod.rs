//! Builds the function that a plan describes: a loop over chunks, each of which runs the plan's loops and then commits.

mod arithmetic;
mod automaton;
mod back;
mod checks;
mod chunk;
mod convert;
mod delays;
mod evidence;
mod fieldwise;
mod guess;
mod harmless;
mod lanes;
mod line;
mod pending;
mod records;
mod scalar_loop;
mod scan;
mod segments;
mod serial;
mod slices;
mod stop;
mod table;
mod timers;
mod trail;
mod uniform;
mod update;
mod vector_loop;

use super::ahead::Split;
use back::Back;
use chunk::{Chunk, Shared, stored};
use line::DelayLine;
use rustc_hash::FxHashMap;
use trail::trail_size;
use vector_loop::VectorLoop;

use super::phases::{ChunkPhase, SerialForm};
use super::plan::VectorPlan;
use super::ring::FAR_FROM_WRAPPING;
use crate::interface::Status;
use crate::l0::{Args, Bias, Block, Function, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// A loop that corrects its guesses reports their price after no more steps than this.
const MAX_UNREPORTED: u32 = 1024;

/// The plan is for the front of `split`, if there is one.
pub fn function(plan: &VectorPlan, split: Option<&Split>, abi: &Abi, context: &mut Context) -> Function {
    let flat = plan.analysis.flat;
    let (mut function, io, steps) = abi.wide_function(plan.cpu);
    // No variable has one value while a vector of steps runs.
    function.promoted = flat.function.promoted.iter().copied().chain([abi.step_counter]).collect();
    function.promoted.extend(abi.input.map(|port| port.cursor));
    for ring in &plan.analysis.rings {
        function.promoted.extend((0..ring.length).map(|index| ring.address.plus(index * ring.element.size())));
    }
    let trailed = plan.values(ChunkPhase::After).filter(|_| plan.stops()).filter_map(|value| flat.cell_of(value));
    let (mut trails, head) = (FxHashMap::default(), |cell: usize| plan.taps[cell].map_or(cell, |tap| tap.head));
    for cell in trailed {
        let trail = *trails.entry(head(cell)).or_insert_with(|| context.add_local("trail", trail_size(plan, cell)));
        trails.insert(cell, trail);
    }
    let mut buffer = |name, value: Value, length: u32| context.add_local(name, length * stored(plan, value).size());
    let buffers =
        plan.buffered.iter().chain(&flat.exports).map(|&value| (value, buffer("buffer", value, plan.chunk))).collect();
    let (groups, mut operands) = (&plan.analysis.groups, FxHashMap::default());
    for input in groups.iter().flat_map(|group| group.inputs(&plan.analysis.flow, &plan.analysis.producers)) {
        operands.entry(input).or_insert_with(|| buffer("operand", input, plan.lanes));
    }
    let account = groups.iter().any(|group| group.is_guessed()).then(|| context.add_local("account", 4).at(0));
    let indices = plan.scalarised.first().map(|_| context.add_local("indices", plan.cpu.vector_size()));
    let lines = plan.analysis.rings.iter().map(|ring| DelayLine::new(ring, plan, context)).collect();
    let list =
        plan.values(ChunkPhase::Sparse).next().map(|_| context.add_local("emitting", (plan.chunk + plan.lanes) * 4));
    let spare = (plan.shape == SerialForm::Segments).then(|| context.add_local("spare", plan.chunk * plan.lane_size()));

    let back = split.map(|split| Back::new(split, plan, &buffers, abi, context));
    function.promoted.extend(back.iter().flat_map(|back| &back.step.function.promoted));

    let mut b = Builder::new(&mut function);
    let mut steps = b.binary_with(And, steps, -i64::from(plan.granule()));
    if let Some(account) = account {
        let zero = b.constant(Type::U32, 0);
        b.store(account, None, zero);
        steps = b.binary_with(Min, steps, MAX_UNREPORTED);
    }
    let mut shared = Shared {
        plan,
        abi,
        regions: &context.regions,
        erratic: &context.erratic,
        options: context.options,
        io,
        buffers,
        lines,
        list,
        spare,
        trails,
        operands,
        account,
        indices,
        invariants: FxHashMap::default(),
    };
    shared.compute_invariants(&mut b);
    b.repeat(&[steps], |b, left| {
        back.iter().for_each(|back| back.leave(b, abi));
        let steps = b.binary_with(Min, left[0], plan.chunk);
        let start = abi.resume(b, io);
        build_chunk(b, Chunk { start, steps, shared: &shared, heads: Vec::new(), results: Vec::new() }, back.as_ref());
        let left = b.binary(SubWrap, left[0], steps);
        (b.compare_with(Comparison::Ge, left, plan.min_steps()), Args::from_slice(&[left]))
    });
    shared.report(&mut b, Status::Done);
    function
}

/// Makes such a function stop at once until that many steps have been completed.
pub fn wait_for_step(function: &mut Function, steps: u64, abi: &Abi) {
    let (insts, terminator) =
        (std::mem::take(&mut function[Block::ENTRY].insts), function[Block::ENTRY].terminator.take());
    let mut b = Builder::new(function);
    let done = b.load(Type::U64, abi.step_counter, None);
    let is_early = b.compare_with(Comparison::Lt, done, steps);
    b.return_if(is_early, Status::Full, Bias::Unlikely);
    insts.into_iter().for_each(|inst| b.keep(inst));
    b.terminate(terminator);
}

/// Runs the loops of one chunk, and commits it.
fn build_chunk(b: &mut Builder, mut chunk: Chunk, back: Option<&Back>) {
    let Shared { plan, abi, io, .. } = *chunk.shared;
    b.return_on_faults(io);
    let counters = chunk.finish_counters(b);
    let fill = |line: &DelayLine| {
        let root = chunk.ring_root(b, line.ring);
        if plan.stops() && b.ty(root).size() == 8 {
            let root = b.convert(root, Scalar::U64);
            let may_wrap = b.compare_with(Comparison::Gt, root, FAR_FROM_WRAPPING);
            b.give_up_if(may_wrap);
        }
        line.fill(b, root)
    };
    chunk.heads = chunk.shared.lines.iter().map(fill).collect();
    if plan.has(ChunkPhase::Before) || plan.shape == SerialForm::Segments && !plan.buffered.is_empty() {
        VectorLoop::build(b, &mut chunk, ChunkPhase::Before);
    }
    if plan.shape == SerialForm::Segments {
        segments::run(b, &mut chunk);
    } else if plan.has(ChunkPhase::Serial) {
        scalar_loop::every_step(b, &mut chunk);
    }
    let reach = plan.stops().then(|| VectorLoop::build_stopping(b, &chunk));
    let listed = match reach {
        Some(reach) => chunk.shared.list.map(|_| reach.listed),
        None if plan.has(ChunkPhase::After) || plan.has(ChunkPhase::Sparse) => {
            VectorLoop::build(b, &mut chunk, ChunkPhase::After)
        }
        None => None,
    };
    listed.into_iter().for_each(|count| scalar_loop::listed_steps(b, &chunk, count));

    let (steps, results) = match reach {
        Some(reach) => (reach.steps, chunk.state_at(b, reach)),
        None => (chunk.steps, [counters, std::mem::take(&mut chunk.results)].concat()),
    };
    chunk.shared.lines.iter().zip(&chunk.heads).for_each(|(line, &head)| line.empty(b, head, steps));
    results.into_iter().for_each(|(cell, value)| _ = b.store(plan.analysis.flat.cells[cell].address, None, value));
    if let Some(back) = back {
        return back.run(b, &chunk);
    }
    let end = abi.advance(b, chunk.start, steps);
    abi.commit(b, io, end);
    let has_stopped = b.compare(Comparison::Ne, steps, chunk.steps);
    chunk.shared.stop_if(b, has_stopped);
}
