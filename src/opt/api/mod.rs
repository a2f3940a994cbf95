//! Builds the functions of the C API around the three bodies.

mod batch;
mod inline;
mod lifecycle;
mod patience;
mod single;
mod write_back;

use index_vec::IndexVec;
use inline::Body;

use super::abi::Abi;
use super::manager::Context;
use super::{pack, recover, vector};
use crate::l0::{self, Checkpoint, Role};
use crate::target::OptLevel;

/// A step that is larger than this gains nothing from a second copy for calls with one record.
const LARGEST_SINGLE: usize = 400;
/// A step that has vector loops is packed too, for short calls, if it is at least this large.
const LEAST_PACKED_SINGLE: usize = 100;
/// The cycles that it costs to go by way of the batch loop and a wide one.
const CALL_OF_WIDE: f32 = 24.0;

pub fn run(core: &mut l0::Core, context: &mut Context) {
    let mut abi = Abi::new(context);
    if let Some(port) = abi.input {
        core.origins.record = Some(port.cursor);
        context.visible.insert(port.cursor.region);
    }
    let bodies: [_; 3] = std::mem::take(&mut core.functions).raw.try_into().expect("a split core has three bodies");
    let [setup, mut step, finally] = bodies.map(|function| Body::new(function, &abi));
    let mut functions = IndexVec::new();
    if context.options.recoverable {
        abi.undo = recover::undo(&abi, context).map(|undo| functions.push(undo)).zip(recover::log_count(context));
        functions.push(lifecycle::recover(&abi));
    }
    functions.push(lifecycle::init(&setup, &abi, context));

    let is_optimised = context.options.level == OptLevel::O2;
    let mut wide = Vec::new();
    if is_optimised && !context.options.scalar_only {
        let mut loops = vector::loops(&step.function, &abi, context);
        if loops.is_empty() || step.size >= LEAST_PACKED_SINGLE {
            let versions = pack::versions(&step.function, loops.is_empty(), context);
            step = versions.named.map_or(step, |packed| Body::new(packed, &abi));
            loops.extend(versions.wider.into_iter().map(|pack::Version { step, saving }| vector::VectorLoop {
                function: batch::wide(&Body::new(step, &abi), &abi, context),
                least_steps: (CALL_OF_WIDE / saving).ceil() as u32,
            }));
        }
        for vector::VectorLoop { function, least_steps } in loops {
            wide.push(batch::Wide { cpu: function.cpu, least_steps, id: functions.push(function) });
        }
    }
    let always_goes_wide = !wide.is_empty() && wide.iter().all(|wide| wide.least_steps == 1);
    if is_optimised && abi.input.is_some() && step.size <= LARGEST_SINGLE && !always_goes_wide {
        let batch = functions.push(batch::build(Role::Helper("batch"), &step, &wide, &abi, context));
        functions.push(single::build(&step, batch, &abi, context.options.recoverable));
    } else {
        functions.push(batch::build(Role::Run, &step, &wide, &abi, context));
    }
    functions.push(lifecycle::finish(&finally, &abi));
    core.functions = functions;
    core.checkpoint = Checkpoint::Canonical;
}
