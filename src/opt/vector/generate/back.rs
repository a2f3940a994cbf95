//! Runs the back of a [split](crate::opt::vector::ahead) step over a chunk whose front is done.

use rustc_hash::FxHashMap;

use super::chunk::{Chunk, stored};
use crate::l0::{Address, Op, RegionId, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::residence;
use crate::opt::steps::{Inlinee, StepLoop};
use crate::opt::vector::ahead::Split;
use crate::opt::vector::plan::VectorPlan;

pub struct Back {
    pub step: Inlinee,
    position: Address,
}

impl Back {
    /// `buffers` has one for each of the plan's exports.
    pub fn new(
        split: &Split,
        plan: &VectorPlan,
        buffers: &FxHashMap<Value, RegionId>,
        abi: &Abi,
        context: &mut Context,
    ) -> Back {
        let (flat, position) = (plan.analysis.flat, context.add_local("position", 8).at(0));
        let fetch = |b: &mut Builder, export: usize, position: Value| {
            let (marker, original) = (flat.exports[export], b.function[split.exported()[export]].clone());
            let index = b.within(position, plan.chunk);
            let loaded = b.load(stored(plan, marker), buffers[&marker].at(0), Some(index));
            let value = b.convert_or_test(loaded, original.ty.scalar);
            if let Op::Index(length) | Op::Within(length) = original.op { b.within(value, length) } else { value }
        };
        let mut step = split.back(position, fetch, context);
        step.cpu = plan.cpu;
        let mut step = Inlinee::placed(&step, residence::for_loop, abi, context.options);
        step.scratch = Some(position);
        Back { step, position }
    }

    /// Tells a debugger that the record and the cells in registers are no longer those of the back's last step.
    pub fn leave(&self, b: &mut Builder, abi: &Abi) {
        let cells = self.step.function.promoted.iter().copied().chain(abi.input.map(|port| port.cursor));
        cells.chain([abi.step_counter]).for_each(|cell| b.bind(cell, None));
    }

    /// It commits the steps, as the front has its own state.
    pub fn run(&self, b: &mut Builder, chunk: &Chunk) {
        let zero = b.constant(Type::U64, 0);
        b.store(self.position, None, zero);
        StepLoop::new(&self.step, chunk.shared.abi, chunk.shared.io, chunk.shared.options).build(b, chunk.steps);
    }
}
