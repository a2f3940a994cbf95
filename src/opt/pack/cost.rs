//! Estimates the cycles that a step takes, with vectors or without.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::lanes::LEAST_SIZE;
use crate::l0::analysis::{Cfg, Loops};
use crate::l0::{Address, Bias, Block, Function, Op, Regions, Terminator, Value};
use crate::opt::cost;
use crate::opt::counted::Count;
use crate::opt::memory::{Objects, accessed_type};
use crate::scalar::BinaryOp::*;

/// In the units of [`cost::work`]: an instruction on vectors, and moving one scalar into or out of a vector.
pub const VECTOR: f32 = 1.5;
pub const LANE: f32 = 1.5;
/// The values that a loop can keep in registers.
const REGISTERS: usize = 14;
/// The cycles for which a load waits if it overlaps a recent store of another shape.
const STALL: f32 = 12.0;
/// How often a cold edge is taken, and how often a loop that does not count is taken to turn.
const SELDOM: f32 = 0.02;
const SOME_TURNS: usize = 4;

/// How often each block runs in a step.
pub fn frequencies(step: &Function, cfg: &Cfg) -> IndexVec<Block, f32> {
    let loops = Loops::new(cfg);
    let tests: IndexVec<_, f32> = (loops.all.iter())
        .map(|found| Count::of(step, cfg, found).map_or(SOME_TURNS, |count| count.iterations) as f32 + 1.0)
        .collect();
    let mut frequencies = index_vec![0.0; step.blocks.len()];
    frequencies[Block::ENTRY] = 1.0;
    for &block in &cfg.order {
        let around = loops.innermost[block];
        // The ways out of a loop can add up to more than the way in.
        let outer = loops.around(block).map(|id| loops.all[id].header).find(|&header| header != block);
        frequencies[block] = f32::min(frequencies[block], frequencies[outer.unwrap_or(Block::ENTRY)]);
        if let Some(id) = around.filter(|&id| loops.all[id].header == block) {
            frequencies[block] *= tests[id];
        }
        let edges = step[block].terminator.edges();
        let left = |side: usize| around.filter(|&id| !loops.contains(id, edges[side].target));
        let first = match step[block].terminator {
            Terminator::Branch { .. } if let Some(id) = left(0) => 1.0 / tests[id],
            Terminator::Branch { .. } if let Some(id) = left(1) => 1.0 - 1.0 / tests[id],
            Terminator::Branch { bias: Bias::Likely, .. } => 1.0 - SELDOM,
            Terminator::Branch { bias: Bias::Unlikely, .. } => SELDOM,
            Terminator::Branch { .. } => 0.5,
            _ => 1.0,
        };
        for (edge, share) in edges.iter().zip([first, 1.0 - first]) {
            if !cfg.is_back_edge(block, edge.target) {
                frequencies[edge.target] += share * frequencies[block];
            }
        }
    }
    frequencies
}

pub fn cycles(step: &Function, regions: &Regions) -> f32 {
    let cfg = Cfg::new(step);
    let frequencies = frequencies(step, &cfg);
    let in_block = |&block: &Block| step[block].insts.iter().map(|&inst| work(step, inst)).sum::<f32>() + 1.0;
    let work: f32 = cfg.order.iter().map(|block| frequencies[*block] * in_block(block)).sum();
    let busy = (work + carrying(step)) / cost::weights(step).issue_width;
    let waiting = recurrence(step, &cfg, &frequencies) + stalls(step, regions, &frequencies);
    // The two overlap, but never perfectly.
    busy.max(waiting) + busy.min(waiting) / 2.0
}

fn work(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    let varying = || inst.args.iter().filter(|&&lane| step.as_constant(lane).is_none()).count();
    match inst.op {
        Op::Pack if varying() == 0 => 0.0,
        Op::Pack => LANE * inst.args.len() as f32,
        Op::Extract(lane) => LANE * (1 + u32::from(lane) * inst.ty.size() / LEAST_SIZE).min(2) as f32,
        _ if inst.ty.is_vector() => vector_work(step, value),
        _ => cost::work(step, value),
    }
}

/// The work of the instruction on vectors that does this operation.
pub fn vector_work(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    match inst.op {
        Op::Binary(MulWrap) if inst.ty.scalar.size() == 8 => 4.0 * VECTOR,
        Op::Binary(Quotient | Remainder) => 8.0 * VECTOR,
        _ => cost::work(step, value).max(VECTOR),
    }
}

/// The work of moving carried cells: from one to another, and to and from the stack.
fn carrying(step: &Function) -> f32 {
    let params = step.carried_params();
    let results = step.blocks.iter().filter(|block| block.terminator.edges().is_empty());
    let results = results.flat_map(|block| block.terminator.operands().iter().zip(params));
    let moves = results.filter(|&(result, param)| result != param && params.contains(result)).count();
    (moves + 5 * params.len().saturating_sub(REGISTERS)) as f32
}

/// The cycles that a step waits for the one before: how much later each of a few steps has its results and its stores.
fn recurrence(step: &Function, cfg: &Cfg, frequencies: &IndexVec<Block, f32>) -> f32 {
    const STEPS: usize = 3;
    let mut ready = index_vec![f32::NEG_INFINITY; step.values.len()];
    let params = step.carried_params();
    params.iter().for_each(|&param| ready[param] = 0.0);
    let (mut ends, mut cells) = ([0.0; STEPS], FxHashMap::<Address, f32>::default());
    for end in &mut ends {
        let mut results = Vec::new();
        for &block in cfg.order.iter().filter(|&&block| frequencies[block] > 2.0 * SELDOM) {
            for &inst in &step[block].insts {
                let operands = step[inst].args.iter().map(|&arg| ready[arg]).fold(f32::NEG_INFINITY, f32::max);
                ready[inst] = operands + latency(step, inst);
                match (step[inst].op, step[inst].place()) {
                    (Op::Load(cell), None) => ready[inst] = cells.get(&cell).map_or(0.0, |at| at + latency(step, inst)),
                    (Op::Store(cell), None) => _ = cells.insert(cell, operands),
                    _ => {}
                }
            }
            for edge in step[block].terminator.edges().iter().filter(|edge| !cfg.is_back_edge(block, edge.target)) {
                for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                    ready[param] = ready[param].max(ready[arg]);
                }
            }
            if let Terminator::Return(values) = &step[block].terminator {
                results = values.iter().map(|&value| ready[value]).collect();
            }
        }
        params.iter().zip(&results).for_each(|(&param, &result)| ready[param] = result);
        *end = results.iter().chain(cells.values()).copied().fold(0.0, f32::max);
    }
    (ends[STEPS - 1] - ends[STEPS - 2]).max(0.0)
}

fn latency(step: &Function, value: Value) -> f32 {
    let inst = &step[value];
    let crossing = |vector: Value| if step[vector].ty.size() > LEAST_SIZE { 4.0 } else { 2.0 };
    match inst.op {
        Op::Extract(0) if inst.ty.scalar.is_float() => 0.0,
        Op::Extract(_) => crossing(inst.args[0]) + 1.0,
        Op::Shuffle(_) | Op::Splat => crossing(value),
        Op::Pack => crossing(value) + 4.0,
        _ if inst.ty.is_vector() => cost::latency(step, value).max(2.0),
        _ => cost::latency(step, value),
    }
}

/// The wait of a step that loads vectors from an array in which it stores scalars, or vectors at other places.
fn stalls(step: &Function, regions: &Regions, frequencies: &IndexVec<Block, f32>) -> f32 {
    let objects = Objects::new(step, regions);
    let mut is_loaded_wide = index_vec![false; objects.all.len()];
    // The share of steps with an access that does not line up with whole vectors.
    let mut odd_share = index_vec![0.0f32; objects.all.len()];
    for (block, data) in step.blocks.iter_enumerated() {
        for (inst, id) in data.insts.iter().filter_map(|&inst| Some((inst, objects.of(inst)?))) {
            let (ty, object) = (accessed_type(step, inst), &objects.all[id]);
            let is_load = step[inst].is_load();
            let is_shifted =
                step[inst].op.address().is_some_and(|at| (at.offset - object.address.offset) % ty.size() > 0);
            is_loaded_wide[id] |= is_load && ty.is_vector();
            if object.stores > 0 && (is_shifted || !is_load && !ty.is_vector()) {
                odd_share[id] = odd_share[id].max(frequencies[block].min(1.0));
            }
        }
    }
    STALL * objects.all.indices().filter(|&id| is_loaded_wide[id]).map(|id| odd_share[id]).fold(0.0, f32::max)
}
