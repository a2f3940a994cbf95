//! Estimates the cycles that a step takes, with vectors or without.

use index_vec::index_vec;

use crate::l0::analysis::{Cfg, Frequencies, Loops};
use crate::l0::{Block, Function, Op, Regions, Value};
use crate::opt::cost::{self, CriticalPath, weights};
use crate::opt::counted::Count;
use crate::opt::memory::{Objects, accessed_type};
use crate::scalar::BinaryOp::*;

/// The cycles for which a load waits if it overlaps a recent store of another shape.
const STALL: f32 = 12.0;
/// A block that runs in a lesser share of the steps does not hold up the others.
const MIN_CRITICAL_SHARE: f32 = 0.1;
/// The work of keeping a carried cell on the stack.
const SPILL: usize = 5;

/// How often each block runs in a step.
pub fn frequencies(step: &Function, cfg: &Cfg) -> Frequencies {
    let loops = Loops::new(cfg);
    Frequencies::new(step, cfg, &loops, |id| Count::of(step, cfg, &loops.all[id]).map(|count| count.iterations))
}

/// The bytes within which lanes are cheap to move.
pub fn narrowest(step: &Function) -> u32 {
    step.cpu.target().vectors.as_ref().map_or(u32::MAX, |vectors| vectors.narrowest)
}

pub struct Estimate {
    pub cycles: f32,
    /// The share of the work that is in blocks with vectors.
    pub vector_share: f32,
}

pub fn estimate(step: &Function, regions: &Regions) -> Estimate {
    let cfg = Cfg::new(step);
    let frequencies = frequencies(step, &cfg);
    let (mut all, mut with_vectors) = (carrying(step), 0.0);
    for &block in &cfg.order {
        let insts = &step[block].insts;
        let own = frequencies[block] * (insts.iter().map(|&inst| work(step, inst)).sum::<f32>() + 1.0);
        all += own;
        with_vectors += if insts.iter().any(|&inst| step[inst].ty.is_vector()) { own } else { 0.0 };
    }
    let busy = all / weights(step).issue_width;
    let is_usual = |block: Block| frequencies[block] > MIN_CRITICAL_SHARE;
    let path = CriticalPath::new(step, &cfg, is_usual, |inst| Some(latency(step, inst)));
    let waiting = path.recurrence + stalls(step, regions, &frequencies);
    // The two overlap, but never perfectly.
    Estimate { cycles: busy.max(waiting) + busy.min(waiting) / 2.0, vector_share: with_vectors / all }
}

fn work(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    let varying = || inst.args.iter().filter(|&&lane| step.as_constant(lane).is_none()).count();
    match inst.op {
        Op::Pack if varying() == 0 => 0.0,
        Op::Pack => weights(step).lane_move * inst.args.len() as f32,
        Op::Extract(lane) => {
            weights(step).lane_move * (1 + u32::from(lane) * inst.ty.size() / narrowest(step)).min(2) as f32
        }
        _ if inst.ty.is_vector() => vector_work(step, value),
        _ => cost::work(step, value),
    }
}

/// The work of the instruction on vectors that does this operation.
pub fn vector_work(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    match inst.op {
        Op::Binary(MulWrap) if inst.ty.scalar.size() == 8 => 4.0 * weights(step).vector,
        Op::Binary(Quotient | Remainder) => 8.0 * weights(step).vector,
        _ => cost::work(step, value).max(weights(step).vector),
    }
}

/// The work of moving carried cells: from one to another, and to and from the stack.
fn carrying(step: &Function) -> f32 {
    let params = step.carried_params();
    let results = step.blocks.iter().filter(|block| block.terminator.edges().is_empty());
    let results = results.flat_map(|block| block.terminator.operands().iter().zip(params));
    let moves = results.filter(|&(result, param)| result != param && params.contains(result)).count();
    (moves + SPILL * params.len().saturating_sub(step.cpu.target().integer_registers)) as f32
}

fn latency(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    let crossing = |vector: Value| if step[vector].ty.size() > narrowest(step) { 4.0 } else { 2.0 };
    match inst.op {
        Op::Extract(0) if inst.ty.scalar.is_float() => 0.0,
        Op::Extract(_) => crossing(inst.args[0]) + 1.0,
        Op::Shuffle(_) | Op::Splat => crossing(value),
        Op::Pack => crossing(value) + 4.0,
        _ if inst.ty.is_vector() => cost::latency(step, value).max(step.cpu.target().latencies.vector),
        _ => cost::latency(step, value),
    }
}

/// The wait of a step that loads vectors from an array in which it stores scalars, or vectors at other places.
fn stalls(step: &Function, regions: &Regions, frequencies: &Frequencies) -> f32 {
    let objects = Objects::new(step, regions);
    // The shares of steps with a vector load, and with an access that does not line up with whole vectors.
    let [mut wide_share, mut odd_share] = [(); 2].map(|()| index_vec![0.0f32; objects.all.len()]);
    for (block, data) in step.blocks.iter_enumerated() {
        for (inst, id) in data.insts.iter().filter_map(|&inst| Some((inst, objects.of(inst)?))) {
            let (ty, object) = (accessed_type(step, inst), &objects.all[id]);
            let is_load = step[inst].is_load();
            let is_shifted =
                step[inst].op.address().is_some_and(|at| (at.offset - object.address.offset) % ty.size() > 0);
            if is_load && ty.is_vector() {
                wide_share[id] = wide_share[id].max(frequencies[block].min(1.0));
            }
            if object.stores > 0 && (is_shifted || !is_load && !ty.is_vector()) {
                odd_share[id] = odd_share[id].max(frequencies[block].min(1.0));
            }
        }
    }
    STALL * objects.all.indices().map(|id| odd_share[id].min(wide_share[id])).fold(0.0, f32::max)
}
