//! How long a step waits for the one before it, on a processor that could run any number of instructions at once.
//!
//! This is the recurrence-bound initiation interval of modulo scheduling (Rau, "Iterative Modulo Scheduling", 1994). It
//! is found by playing a few steps, in which all that does not come from the state is ready from the start.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::l0::analysis::Cfg;
use crate::l0::{Address, Block, Function, Op, Terminator, Value};

/// The first steps fill the pipelines of cells that only pass values on, and the others are measured.
const WARM_UP_STEPS: usize = 2;
const MEASURED_STEPS: usize = 2;
const FROM_THE_START: f32 = f32::NEG_INFINITY;

pub struct CriticalPath {
    /// The cycles by which each step ends later than the one before.
    pub recurrence: f32,
    ready: IndexVec<Value, f32>,
}

impl CriticalPath {
    /// Only the blocks that `runs` picks count. `latency` gives nothing for an instruction that is computed elsewhere.
    pub fn new(
        step: &Function,
        cfg: &Cfg,
        runs: impl Fn(Block) -> bool,
        latency: impl Fn(Value) -> Option<f32>,
    ) -> CriticalPath {
        let (params, mut ready) = (step.carried_params(), index_vec![FROM_THE_START; step.values.len()]);
        params.iter().for_each(|&param| ready[param] = 0.0);
        let mut in_memory = FxHashMap::<Address, f32>::default();
        let mut ends = [0.0; WARM_UP_STEPS + MEASURED_STEPS];
        let mut results = Vec::new();
        for end in &mut ends {
            params.iter().zip(&results).for_each(|(&param, &result)| ready[param] = result);
            for &block in cfg.order.iter().filter(|&&block| runs(block)) {
                for &inst in &step[block].insts {
                    let Some(own) = latency(inst) else { continue };
                    let operands = step[inst].args.iter().map(|&arg| ready[arg]).fold(FROM_THE_START, f32::max);
                    ready[inst] = operands + own;
                    match (step[inst].op, step[inst].place()) {
                        (Op::Load(cell), None) => ready[inst] = in_memory.get(&cell).map_or(0.0, |at| at + own),
                        (Op::Store(cell), None) => _ = in_memory.insert(cell, operands),
                        _ => {}
                    }
                }
                let terminator = &step[block].terminator;
                for edge in terminator.edges().iter().filter(|edge| !cfg.is_back_edge(block, edge.target)) {
                    for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                        ready[param] = ready[param].max(ready[arg]);
                    }
                }
                if let Terminator::Return(values) = terminator {
                    results = values.iter().map(|&value| ready[value]).collect();
                }
            }
            *end = results.iter().chain(in_memory.values()).copied().fold(0.0, f32::max);
        }
        let elapsed = ends[WARM_UP_STEPS + MEASURED_STEPS - 1] - ends[WARM_UP_STEPS - 1];
        CriticalPath { recurrence: elapsed.max(0.0) / MEASURED_STEPS as f32, ready }
    }

    /// The cycle in which the last step has a value, if it has to wait for it at all.
    pub fn ready(&self, value: Value) -> Option<f32> {
        self.ready.get(value).copied().filter(|at| at.is_finite())
    }
}
