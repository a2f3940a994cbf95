//! Builds the functions of the C API around the three bodies.

mod back_off;
mod batch;
mod first_step;
mod lifecycle;
mod merge;
mod single;
mod unwind;

use index_vec::IndexVec;

use super::abi::Abi;
use super::manager::{Context, Vectorised, Wide};
use super::steps::Inlinee;
use super::{recover, residence, vector};
use crate::interface::Clock;
use crate::l0::{self, Checkpoint, Function, FunctionId, Home, Inst, Op, RegionKind, Role, Value};
use crate::scalar::{BinaryOp, UnaryOp};
use crate::target::{Cpu, OptLevel};

/// A step that is larger than this gains nothing from a second copy.
const MAX_COPIED_SIZE: usize = 1500;
/// In a larger one than this, the moves that a better processor saves are too small a share to be worth a third.
const MAX_UPGRADED_SIZE: usize = 150;
/// The cycles that it costs to go by way of the batch loop and a wide one.
const CALL_OF_WIDE: f32 = 24.0;
/// The loop for calls that are known to have many records.
const BATCH: Role = Role::Helper("batch");

pub fn run(core: &mut l0::Core, context: &mut Context) {
    let mut abi = Abi::new(context);
    if let Some(port) = abi.inputs.first() {
        core.origins.record = Some(port.cursor);
        context.record = core.origins.record;
        context.visible.insert(port.cursor.region);
    }
    let vectorised = std::mem::take(&mut context.vectorised);
    // The routines between the first body and the other two keep their numbers.
    let mut functions = std::mem::take(&mut core.functions);
    let [finally, step] = [(); 2].map(|()| functions.pop().expect("a split core has three bodies"));
    let setup = std::mem::replace(&mut functions[FunctionId::GRAPH], Function::new(Role::Init));
    let [setup, finally] = [setup, finally].map(|body| Inlinee::new(body, &abi));
    let state = context.add_region("state", context.core.size, RegionKind::Control, Home::State(0));
    functions[FunctionId::GRAPH] = lifecycle::init(&setup, state, &abi, context);
    if context.options.recoverable {
        let undo = recover::undo(state, &abi, context).map(|undo| functions.push(undo));
        abi.undo = undo.zip(recover::log_count(context));
        functions.push(lifecycle::recover(&abi));
    }

    let run = if let Clock::Merge(_) = context.core.clock {
        merge::build(&step, &abi, &mut functions, context)
    } else if vectorised.skips_first {
        let first = Inlinee::placed(&step, residence::all_in_memory, &abi, context.options);
        let later = run_function(Role::Helper("later"), step, vectorised, &abi, &mut functions, context);
        first_step::build(&first, later, &abi, &mut functions)
    } else {
        run_function(Role::Run, step, vectorised, &abi, &mut functions, context)
    };
    functions.push(run);
    functions.push(lifecycle::finish(&finally, &abi));
    core.functions = functions;
    unwind::lower(core, context);
    core.checkpoint = Checkpoint::Canonical;
}

/// A function in that role that runs the steps of one clock. Those that it calls are added to `functions`.
fn run_function(
    role: Role,
    step: Function,
    Vectorised { step: packed, mut wide, .. }: Vectorised,
    abi: &Abi,
    functions: &mut IndexVec<FunctionId, Function>,
    context: &mut Context,
) -> Function {
    let options = context.options;
    let place = |step: &Function, choose| Inlinee::placed(step, choose, abi, options);
    let body = packed.as_ref().unwrap_or(&step);
    // Vectors that only move a delay line along gain nothing while it is in memory, and stall on their own stores.
    let computes = |inst: Value| body[inst].ty.is_vector() && matches!(body[inst].op, Op::Binary(_) | Op::Compare(_));
    let alone = if body.insts().any(computes) { body } else { &step };
    let step = place(body, if options.tunes_for_speed() { residence::for_loop } else { residence::all_in_memory });
    let may_copy = options.level.may_grow_code() && step.size <= MAX_COPIED_SIZE;
    if may_copy
        && wide.is_empty()
        && step.size <= MAX_UPGRADED_SIZE
        && let Some(cpu) = scalar_upgrade(&step, context)
    {
        wide.push(Wide::Loop { function: batch::wide(&step, cpu, abi, context), min_steps: CALL_OF_WIDE as u32 });
    }
    let add = |wide: Wide| {
        let (function, min_steps) = match wide {
            Wide::Loop { function, min_steps } => (function, min_steps),
            Wide::Step { step, saving } => (
                batch::wide(&place(&step, residence::for_loop), step.cpu, abi, context),
                (CALL_OF_WIDE / saving).ceil() as u32,
            ),
        };
        batch::WideCallee { cpu: function.cpu, min_steps, id: functions.push(function) }
    };
    let wide: Vec<_> = wide.into_iter().map(add).collect();
    let always_goes_wide = !wide.is_empty() && wide.iter().all(|wide| wide.min_steps == 1);
    if may_copy && abi.input.is_some() && !always_goes_wide && role != BATCH {
        let batch = functions.push(batch::build(BATCH, &step, &wide, abi, context));
        single::build(role, &place(alone, residence::all_in_memory), batch, abi)
    } else if options.level == OptLevel::Os && abi.input.is_some() {
        single::build_loop(&step, abi)
    } else {
        batch::build(role, &step, &wide, abi, context)
    }
}

/// A better processor on which the scalar loop would need fewer instructions, if that is worth a second copy.
fn scalar_upgrade(step: &Inlinee, context: &Context) -> Option<Cpu> {
    let (function, options) = (&step.function, context.options);
    let gains = |inst: &Inst| match inst.op {
        Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => function.as_constant(inst.args[1]).is_none(),
        Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => true,
        op => matches!(op, Op::Binary(_)) && inst.ty.scalar.is_float(),
    };
    let runs_long = !matches!(context.core.clock, Clock::Steps(..vector::MIN_STEPS));
    let least = options.cpu.upgrades().iter().copied().rfind(|cpu| cpu.target().has_three_operands);
    least.filter(|_| !options.scalar_only && runs_long && function.insts().any(|inst| gains(&function[inst])))
}
