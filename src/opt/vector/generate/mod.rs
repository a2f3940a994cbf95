//! Builds the function that a plan describes: a loop over chunks, each of which runs the plan's loops and then commits.

mod arithmetic;
mod automaton;
mod checks;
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

use line::Line;
use rustc_hash::{FxHashMap, FxHashSet};
use vector_loop::VectorLoop;

use super::analysis::Source;
use super::classify::Recurrence;
use super::phases::{Phase, Shape};
use super::plan::Plan;
use crate::interface::Status;
use crate::l0::{Address, Args, Bias, Function, Origin, RegionId, Regions, Value};
use crate::opt::abi::{Abi, Progress};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

pub fn function(plan: &Plan, abi: &Abi, context: &mut Context) -> Function {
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
    let lines = plan.analysis.rings.iter().map(|ring| Line::new(ring, plan, context)).collect();
    let list = plan.values(Phase::Sparse).next().map(|_| context.add_local("emitting", (plan.chunk + plan.lanes) * 4));
    let spare = (plan.shape == Shape::Segments).then(|| context.add_local("spare", plan.chunk * plan.lane_size()));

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
        Chunk { start: abi.resume(b, io), steps, shared: &shared, heads: Vec::new(), results: Vec::new() }.build(b);
        let left = b.binary(SubWrap, left[0], steps);
        (b.compare_with(Comparison::Ge, left, plan.least_steps()), Args::from_slice(&[left]))
    });
    b.return_status(Status::Done);
    function
}

/// The scalar in which a buffer holds a value.
fn stored(plan: &Plan, value: Value) -> Scalar {
    match plan.analysis.flat.function[value].ty.scalar {
        Scalar::Bool => Scalar::integer(plan.lane_size(), false),
        // The scalar loop may have values that no lane could hold, for the sparse one.
        ty if ty.size() > plan.lane_size() && plan.analysis.needs_wide_lanes(value) => ty,
        ty => plan.holder(ty).scalar,
    }
}

/// What is the same for every chunk.
struct Shared<'a> {
    plan: &'a Plan<'a>,
    abi: &'a Abi<'a>,
    regions: &'a Regions,
    erratic: &'a FxHashSet<Origin>,
    io: Value,
    buffers: FxHashMap<Value, RegionId>,
    lines: Vec<Line<'a>>,
    /// The positions in the chunk of the steps that the sparse loop visits, as `u32`s.
    list: Option<RegionId>,
    /// What buffers are transposed through.
    spare: Option<RegionId>,
    invariants: FxHashMap<Value, Value>,
}

impl Shared<'_> {
    fn step(&self) -> &Function {
        &self.plan.analysis.flat.function
    }

    /// The scalar for a value that is the same in every step.
    fn invariant(&self, b: &mut Builder, value: Value) -> Value {
        let known = self.invariants.get(&value).copied();
        known.unwrap_or_else(|| b.constant(self.step()[value].ty, self.step().as_constant(value).unwrap_or(0)))
    }

    fn compute_invariants(&mut self, b: &mut Builder) {
        let (analysis, flat) = (self.plan.analysis, self.plan.analysis.flat);
        b.return_on_faults(self.io);
        let steady = || flat.cells.iter().filter(|cell| analysis.sources[cell.before] == Source::Invariant);
        for cell in steady() {
            self.invariants.insert(cell.before, b.load(flat.function[cell.before].ty, cell.address, None));
        }
        for &value in flat.insts().iter().filter(|&&value| analysis.sources[value] == Source::Invariant) {
            let inst = &flat.function[value];
            let args: Args = inst.args.iter().map(|&arg| self.invariant(b, arg)).collect();
            b.origin = inst.origin;
            self.invariants.insert(value, b.build(inst.op, inst.ty, &args));
        }
        b.origin = Origin::CORE;
        for cell in steady() {
            let (before, after) = (self.invariant(b, cell.before), self.invariant(b, cell.after));
            let still_changes = b.compare(Comparison::Ne, before, after);
            b.return_if(still_changes, Status::Fault, Bias::Unlikely);
        }
    }
}

struct Chunk<'a> {
    shared: &'a Shared<'a>,
    start: Progress,
    /// A multiple of the lanes.
    steps: Value,
    /// For each ring, the slot that the first step stores to.
    heads: Vec<Value>,
    /// What the cells hold after the chunk, to be stored once nothing can fail.
    results: Vec<(Address, Value)>,
}

impl Chunk<'_> {
    fn build(mut self, b: &mut Builder) {
        let Shared { plan, abi, io, .. } = *self.shared;
        b.return_on_faults(io);
        self.finish_counters(b);
        self.heads = self.shared.lines.iter().map(|line| line.fill(b, &self)).collect();
        let has = |phase| plan.values(phase).next().is_some();
        if has(Phase::Before) || plan.shape == Shape::Segments && !plan.buffered.is_empty() {
            VectorLoop::build(b, &mut self, Phase::Before);
        }
        if plan.shape == Shape::Segments {
            segments::run(b, &mut self);
        } else if has(Phase::Serial) {
            scalar_loop::every_step(b, &mut self);
        }
        if has(Phase::After) || has(Phase::Sparse) {
            let listed = VectorLoop::build(b, &mut self, Phase::After);
            listed.into_iter().for_each(|count| scalar_loop::listed_steps(b, &self, count));
        }
        self.shared.lines.iter().zip(&self.heads).for_each(|(line, &head)| line.empty(b, head, self.steps));
        self.results.iter().for_each(|&(address, value)| _ = b.store(address, None, value));
        let end = abi.advance(b, self.start, self.steps);
        abi.commit(b, io, end);
    }

    /// What a cell holds before the chunk.
    fn initial(&self, b: &mut Builder, cell: usize) -> Value {
        let cell = self.shared.plan.analysis.flat.cells[cell];
        b.load(self.shared.step()[cell.before].ty, cell.address, None)
    }

    /// What a cell that only counts holds after that many steps of the chunk.
    fn counter(&self, b: &mut Builder, index: usize, steps: Value, is_checked: bool) -> Option<Value> {
        let analysis = self.shared.plan.analysis;
        let (&Recurrence::Induction { .. } | &Recurrence::Round { .. }) = &analysis.recurrences[index] else {
            return None;
        };
        let first = self.initial(b, index);
        let ty = b.ty(first).scalar;
        Some(match analysis.recurrences[index] {
            Recurrence::Round { modulus, stride } => {
                let (first, steps) = (b.convert(first, Scalar::U32), b.convert(steps, Scalar::U32));
                let travelled = b.binary_with(MulWrap, steps, stride);
                let sum = b.binary(AddWrap, first, travelled);
                let reduced = b.binary_with(Remainder, sum, modulus);
                b.convert(reduced, ty)
            }
            Recurrence::Induction { stride, .. } => {
                let steps = b.convert(steps, ty);
                let travelled = b.binary_with(MulWrap, steps, stride);
                let can_fault = is_checked && self.shared.step()[analysis.flat.cells[index].after].can_fault();
                b.binary(if can_fault { Add } else { AddWrap }, first, travelled)
            }
            _ => return None,
        })
    }

    fn finish_counters(&mut self, b: &mut Builder) {
        for (index, cell) in self.shared.plan.analysis.flat.cells.iter().enumerate() {
            let last = self.counter(b, index, self.steps, true);
            self.results.extend(last.map(|last| (cell.address, last)));
        }
    }
}
