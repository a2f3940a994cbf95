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
use crate::interface::Clock;
use crate::l0::{self, Checkpoint, Function, Inst, Op, Role};
use crate::scalar::{BinaryOp, UnaryOp};
use crate::target::{Cpu, OptLevel};

/// A step that is larger than this gains nothing from a second copy for calls with one record.
const LARGEST_SINGLE: usize = 400;
/// A smaller step that is vectorised across steps is not worth the time that trying to pack it takes.
const LEAST_PACKED_WITH_RIVAL: usize = 32;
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
    let mut loops = Vec::new();
    if is_optimised && !context.options.scalar_only {
        loops = vectorise(&mut step, &abi, context);
        if loops.is_empty() && context.options.cpu == Cpu::V2 && gains_from_v3(&step, context) {
            loops.push((batch::wide(&step, Cpu::V3, &abi, context), CALL_OF_WIDE as u32));
        }
    }
    let add = |(function, least_steps): (Function, u32)| batch::Wide {
        cpu: function.cpu,
        least_steps,
        id: functions.push(function),
    };
    let wide: Vec<_> = loops.into_iter().map(add).collect();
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

/// Whether a step's scalar loop is worth a second copy, with AVX's three operands and BMI's shifts and counts.
fn gains_from_v3(step: &Body, context: &Context) -> bool {
    let function = &step.function;
    let gains = |inst: &Inst| match inst.op {
        Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => function.as_constant(inst.args[1]).is_none(),
        Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => true,
        op => matches!(op, Op::Binary(_)) && inst.ty.scalar.is_float(),
    };
    let runs_long = !matches!(context.core.clock, Clock::Steps(..vector::FEWEST_STEPS));
    runs_long && step.size <= LARGEST_SINGLE && function.insts().any(|inst| gains(&function[inst]))
}

/// Gives the wide loops, each with the least steps for which it pays, and packs the step itself where that pays.
fn vectorise(step: &mut Body, abi: &Abi, context: &mut Context) -> Vec<(Function, u32)> {
    let earlier_remarks = context.remarks.len();
    let across = vector::loops(&step.function, abi, context);
    let (rival, its_remarks) = (across.first().map(|widest| widest.cycles), earlier_remarks..context.remarks.len());
    let versions = if rival.is_none() || step.size >= LEAST_PACKED_WITH_RIVAL {
        pack::versions(&step.function, rival, context)
    } else {
        pack::Versions::default()
    };
    if let Some(packed) = versions.named {
        *step = Body::new(packed, abi);
    }
    if !versions.wins {
        return across.into_iter().map(|wide| (wide.function, wide.least_steps)).collect();
    }
    if rival.is_some() {
        context.remarks.drain(its_remarks);
    }
    let wide = |pack::Version { step, saving }| {
        let cpu = step.cpu;
        (batch::wide(&Body::new(step, abi), cpu, abi, context), (CALL_OF_WIDE / saving).ceil() as u32)
    };
    versions.wider.into_iter().map(wide).collect()
}
