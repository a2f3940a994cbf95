//! What the loops of a chunk share.

use rustc_hash::{FxHashMap, FxHashSet};

use super::line::DelayLine;
use crate::interface::Status;
use crate::l0::analysis::Interval;
use crate::l0::{Address, Args, Bias, Edge, Function, Op, Origin, RegionId, Regions, Terminator, Type, Value};
use crate::opt::abi::{Abi, Progress};
use crate::opt::edit::Builder;
use crate::opt::options::Options;
use crate::opt::vector::classify::Recurrence;
use crate::opt::vector::plan::{STATUS_BITS, VectorPlan};
use crate::opt::vector::producer::Producer;
use crate::opt::vector::ring::Ring;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// The scalar in which a buffer holds a value.
pub fn stored(plan: &VectorPlan, value: Value) -> Scalar {
    let inst = &plan.analysis.flat.function[value];
    match inst.ty.scalar {
        _ if inst.op == Op::Nop => stored(plan, inst.args[0]),
        Scalar::Bool => Scalar::integer(plan.lane_size(), false),
        // The scalar loop may have values that no lane could hold, for the sparse one.
        ty if ty.size() > plan.lane_size() && plan.analysis.needs_wide_lanes(value) => ty,
        ty => plan.holder(ty).scalar,
    }
}

/// What is the same for every chunk.
pub struct Shared<'a> {
    pub plan: &'a VectorPlan<'a>,
    pub abi: &'a Abi<'a>,
    pub regions: &'a Regions,
    pub erratic: &'a FxHashSet<Origin>,
    pub options: Options,
    pub io: Value,
    pub buffers: FxHashMap<Value, RegionId>,
    pub lines: Vec<DelayLine<'a>>,
    /// The positions in the chunk of the steps that the sparse loop visits, as `u32`s.
    pub list: Option<RegionId>,
    /// What buffers are transposed through.
    pub spare: Option<RegionId>,
    /// In a loop that stops: each cell's trail, the lanes of each input of a group, and the price of the
    /// wrong guesses so far.
    pub trails: FxHashMap<usize, RegionId>,
    pub operands: FxHashMap<Value, RegionId>,
    pub account: Option<Address>,
    /// The indices of the gather at hand.
    pub indices: Option<RegionId>,
    pub invariants: FxHashMap<Value, Value>,
}

impl Shared<'_> {
    pub fn step(&self) -> &Function {
        &self.plan.analysis.flat.function
    }

    /// The scalar for a value that is the same in every step.
    pub fn invariant(&self, b: &mut Builder, value: Value) -> Value {
        let known = self.invariants.get(&value).copied();
        known.unwrap_or_else(|| b.constant(self.step()[value].ty, self.step().as_constant(value).unwrap_or(0)))
    }

    pub fn compute_invariants(&mut self, b: &mut Builder) {
        let (analysis, flat) = (self.plan.analysis, self.plan.analysis.flat);
        b.return_on_faults(self.io);
        let steady = || flat.cells.iter().filter(|cell| analysis.producers[cell.before] == Producer::Invariant);
        for cell in steady() {
            self.invariants.insert(cell.before, b.load(flat.function[cell.before].ty, cell.address, None));
        }
        for &value in flat.insts().iter().filter(|&&value| analysis.producers[value] == Producer::Invariant) {
            let inst = &flat.function[value];
            let args: Args = inst.args.iter().map(|&arg| self.invariant(b, arg)).collect();
            b.origin = inst.origin;
            if matches!(inst.op, Op::Guard(_)) && self.plan.stops() {
                let fails = b.not(args[0]);
                self.stop_if(b, fails);
            } else {
                self.invariants.insert(value, b.build(inst.op, inst.ty, &args));
            }
        }
        b.origin = Origin::CORE;
        for cell in steady().filter(|cell| cell.after != cell.before) {
            let (before, after) = (self.invariant(b, cell.before), self.invariant(b, cell.after));
            let still_changes = b.compare(Comparison::Ne, before, after);
            if self.plan.stops() { self.stop_if(b, still_changes) } else { b.give_up_if(still_changes) }
        }
    }

    /// Adds to the price of the corrections.
    pub fn charge(&self, b: &mut Builder, price: u32) {
        let account = self.account.expect("a plan with guesses has an account");
        let spent = b.load(Type::U32, account, None);
        let spent = b.binary_with(AddWrap, spent, price);
        b.store(account, None, spent);
    }

    /// Returns a status, with the price of the guesses that have gone wrong.
    pub fn report(&self, b: &mut Builder, status: Status) {
        let none = b.constant(Type::U32, 0);
        let spent = self.account.map_or(none, |account| b.load(Type::U32, account, None));
        let price =
            b.binary_with(AddWrap, spent, if matches!(status, Status::Done) { 0 } else { self.plan.stop_price });
        let whole_steps = b.binary_with(And, price, -1 << STATUS_BITS);
        let report = b.binary_with(Or, whole_steps, status as u32);
        b.terminate(Terminator::Return(Args::from_slice(&[report])));
    }

    /// Leaves the next step to scalar code if the condition holds.
    pub fn stop_if(&self, b: &mut Builder, condition: Value) {
        if b.function.as_constant(condition) != Some(0) {
            let stopped = b.add_block("stopped");
            b.leave_if(condition, Edge::to(stopped), Bias::Unlikely);
            let onward = std::mem::replace(&mut b.block, stopped);
            self.report(b, Status::Full);
            b.block = onward;
        }
    }
}

pub struct Chunk<'a> {
    pub shared: &'a Shared<'a>,
    pub start: Progress,
    /// A multiple of the lanes.
    pub steps: Value,
    /// For each ring, the slot that the first step stores to.
    pub heads: Vec<Value>,
    /// What the cells hold after the chunk, to be stored once nothing can fail.
    pub results: Vec<(usize, Value)>,
}

impl Chunk<'_> {
    /// What a cell holds before the chunk.
    pub fn initial(&self, b: &mut Builder, cell: usize) -> Value {
        let cell = self.shared.plan.analysis.flat.cells[cell];
        b.load(self.shared.step()[cell.before].ty, cell.address, None)
    }

    /// What the counter that a ring's indices follow holds before the chunk.
    pub fn ring_root(&self, b: &mut Builder, ring: &Ring) -> Value {
        self.shared.plan.analysis.flat.cell_of(ring.root).map_or(self.start.number, |cell| self.initial(b, cell))
    }

    /// What a cell that only counts holds after that many steps of the chunk.
    pub fn counter(&self, b: &mut Builder, index: usize, steps: Value, is_checked: bool) -> Option<Value> {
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

    /// What the cells that only count hold after the chunk, with their checks.
    pub fn finish_counters(&self, b: &mut Builder) -> Vec<(usize, Value)> {
        let (analysis, cells) = (self.shared.plan.analysis, 0..self.shared.plan.analysis.flat.cells.len());
        for cell in cells.clone() {
            if let Recurrence::Round { modulus, .. } = analysis.recurrences[cell]
                && !analysis.flat.range(analysis.flat.cells[cell].before).is_within(Interval::new(0, modulus - 1))
            {
                let first = self.initial(b, cell);
                let first = b.convert(first, Scalar::U64);
                let is_off_orbit = b.compare_with(Comparison::Ge, first, modulus);
                b.give_up_if(is_off_orbit);
            }
        }
        cells.filter_map(|cell| Some((cell, self.counter(b, cell, self.steps, true)?))).collect()
    }
}
