//! Builds the functions of the C API around the three bodies.

mod batch;
mod inline;
mod lifecycle;
mod single;
mod write_back;

use index_vec::IndexVec;
use inline::Body;

use super::abi::Abi;
use super::manager::Context;
use super::{recover, vector};
use crate::l0::{self, Checkpoint, Role};
use crate::target::OptLevel;

/// A step that is larger than this gains nothing from a second copy for calls with one record.
const LARGEST_SINGLE: usize = 400;

pub fn run(core: &mut l0::Core, context: &mut Context) {
    let mut abi = Abi::new(context);
    if let Some(port) = abi.input {
        core.origins.record = Some(port.cursor);
        context.visible.insert(port.cursor.region);
    }
    let bodies: [_; 3] = std::mem::take(&mut core.functions).raw.try_into().expect("a split core has three bodies");
    let [setup, step, finally] = bodies.map(|function| Body::new(function, &abi));
    let mut functions = IndexVec::new();
    if context.options.recoverable {
        abi.undo = recover::undo(&abi, context).map(|undo| functions.push(undo)).zip(recover::log_count(context));
        functions.push(lifecycle::recover(&abi));
    }
    functions.push(lifecycle::init(&setup, &abi, context));

    let is_optimised = context.options.level == OptLevel::O2;
    let loops = if is_optimised && !context.options.scalar_only {
        vector::loops(&step.function, &abi, context)
    } else {
        Vec::new()
    };
    let wide: Vec<_> =
        loops.into_iter().map(|wide| (wide.function.cpu, wide.least_steps, functions.push(wide.function))).collect();
    let wide: Vec<_> = wide.into_iter().map(|(cpu, least_steps, id)| batch::Wide { cpu, least_steps, id }).collect();
    if is_optimised && abi.input.is_some() && step.size <= LARGEST_SINGLE {
        let batch = functions.push(batch::build(Role::Helper("batch"), &step, &wide, &abi, context));
        functions.push(single::build(&step, batch, &abi, context.options.recoverable));
    } else {
        functions.push(batch::build(Role::Run, &step, &wide, &abi, context));
    }
    functions.push(lifecycle::finish(&finally, &abi));
    core.functions = functions;
    core.checkpoint = Checkpoint::Canonical;
}
