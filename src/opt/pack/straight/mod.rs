//! SLP vectorisation, after Larsen and Amarasinghe: packs like operations of one block into vectors.
//!
//! Seeds are carried arrays, stores to neighbouring places, records, the leaves of reductions, and the copies of an
//! expression that unrolling has made. Packs grow from them towards their operands, and then towards their users, for
//! as long as that saves work. A pack of accesses is made only if the block's schedule admits it.

mod chains;
mod dependences;
mod gather;
mod generate;
mod grow;
mod plan;
mod schedule;
mod seeds;
mod survey;

use survey::Survey;

use crate::l0::Function;
use crate::opt::edit;
use crate::opt::manager::{Context, Facts};
use crate::opt::{dce, mem2reg};
use crate::target::Cpu;

/// A larger step is left alone, so that the time and the stack that packing takes are bounded.
const MAX_STEP_SIZE: usize = 3000;

pub fn pack(step: &Function, cpu: Cpu, context: &mut Context) -> Option<Function> {
    if !seeds::may_exist(step) || edit::size(step, step.blocks.indices()) > MAX_STEP_SIZE {
        return None;
    }
    let mut step = step.clone();
    if chains::split_off_nans(&mut step) {
        dce::PASS.apply(&mut step, &mut Facts::default(), context);
    }
    chains::bring_together(&mut step);
    // Cells that are too many to carry as scalars may be few as vectors.
    let mut carrying = step.clone();
    if mem2reg::FOR_VECTORS.apply(&mut carrying, &mut Facts::default(), context)
        && let Some(packed) = pack_as_it_is(carrying, cpu, context)
        && packed.carried.len() <= mem2reg::MAX_CARRIED
    {
        return Some(packed);
    }
    pack_as_it_is(step, cpu, context)
}

fn pack_as_it_is(step: Function, cpu: Cpu, context: &mut Context) -> Option<Function> {
    let survey = Survey::new(step, &context.regions);
    let plan = seeds::plan(&survey, cpu, context);
    let mut packed = (!plan.packs.is_empty()).then(|| generate::step(&survey, &plan))?;
    dce::PASS.apply(&mut packed, &mut Facts::default(), context);
    Some(packed)
}
