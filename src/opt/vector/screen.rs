//! Quick reasons not to flatten a step, which is most of the time that finding out would take.

use index_vec::index_vec;

use super::obstacle::Obstacle;
use super::sources::{CellSet, Sources, only};
use crate::l0::{Function, Terminator, Value};
use crate::opt::manager::{Context, Facts};
use crate::opt::{cost, edit};

/// A larger step has no room for its values in registers, and would take long to compile three times.
const MAX_STEP_SIZE: usize = 1200;
/// A smaller step than this may be a few filters, which segments can take.
const MIN_SERIAL_SIZE: usize = 150;
const MAX_SERIAL_SHARE: f32 = 0.45;

/// Refuses a step that is too long, or a large one that is mostly float arithmetic on its own results.
pub fn check(step: &Function, facts: &Facts, context: &Context) -> Result<(), Obstacle> {
    let size = edit::size(step, step.blocks.indices());
    if size > MAX_STEP_SIZE {
        return Err(Obstacle::TOO_LONG);
    }
    if size < MIN_SERIAL_SIZE || context.options.eager {
        return Ok(());
    }
    // The float cells that each value flows into.
    let mut feeds = index_vec![0 as CellSet; step.values.len()];
    for &block in facts.cfg().order.iter().rev() {
        if let Terminator::Return(results) = &step[block].terminator {
            let floats = results.iter().enumerate().filter(|&(_, &result)| step[result].ty.scalar.is_float());
            floats.for_each(|(cell, &result)| feeds[result] |= only(cell));
        }
        for edge in step[block].terminator.edges() {
            step[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| feeds[arg] |= feeds[param]);
        }
        for &inst in step[block].insts.iter().rev() {
            step[inst].args.iter().for_each(|&arg| feeds[arg] |= feeds[inst]);
        }
    }
    let sources = Sources::new(step, facts, &context.regions);
    let is_serial = |inst: Value| feeds[inst] & sources.of(inst) != 0;
    match step.insts().filter(|&inst| is_serial(inst)).last() {
        Some(last) if share(step, is_serial) > MAX_SERIAL_SHARE => Err(Obstacle::serial(step[last].origin)),
        _ => Ok(()),
    }
}

/// Of the work of all of a step's instructions.
fn share(step: &Function, picks: impl Fn(Value) -> bool) -> f32 {
    let work = |inst: Value| cost::work(step, inst);
    step.insts().filter(|&inst| picks(inst)).map(work).sum::<f32>() / step.insts().map(work).sum::<f32>()
}
