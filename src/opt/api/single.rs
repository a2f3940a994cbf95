//! `run` that tests for a record and for room before each step, and keeps everything in memory between steps.

use super::lifecycle::require_running;
use crate::interface::Status;
use crate::l0::{Args, Bias, Edge, Function, FunctionId, Role, Terminator, Type, Value};
use crate::opt::abi::{Abi, Lifecycle, Progress};
use crate::opt::edit::Builder;
use crate::opt::steps::Inlinee;
use crate::scalar::Comparison;

/// In a larger step than this, a register is worth more than the load that fills it again.
const MAX_SIZE_WITH_SPARE_REGISTERS: usize = 48;

/// For one record a call, which is how control loops call it. Every other call goes on to the batch loop.
pub fn build(role: Role, step: &Inlinee, batch: FunctionId, abi: &Abi) -> Function {
    let (mut function, io) = abi.function(role);
    let b = &mut Builder::new(&mut function);
    let input = abi.input.expect("only a core with an input has records");
    let other = b.add_block("batch");
    b.function[other].terminator = Terminator::TailCall(batch, Args::from_slice(&[io]));

    let one = b.constant(Type::U64, 1);
    let record = b.load(Type::U64, input.next, Some(io));
    let (next, end) = (input.skip(b, record, one), b.load(Type::U64, input.end, Some(io)));
    // In C there is no pointer to beyond the end of an empty buffer.
    let is_batch = if b.function.cpu.target().is_intermediate {
        let bytes = input.remaining(b, io);
        b.compare_with(Comparison::Ne, bytes, input.stream.size)
    } else {
        b.compare(Comparison::Ne, next, end)
    };
    b.leave_if(is_batch, Edge::to(other), Bias::Unlikely);
    let is_stopped = abi.compare_phase(b, Comparison::Ne, Lifecycle::Running);
    b.leave_if(is_stopped, Edge::to(other), Bias::Unlikely);
    for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
        let is_short = port.open(b, io, port.per_step);
        b.leave_if(is_short, Edge::to(other), Bias::Unlikely);
    }
    run_step(b, step, abi, io, Some(record));
    b.return_status(Status::Done);
    function
}

/// For any number of records, in the least code.
pub fn build_loop(step: &Inlinee, abi: &Abi) -> Function {
    let (mut function, io) = abi.function(Role::Run);
    let b = &mut Builder::new(&mut function);
    require_running(b, abi, io);
    let again = b.add_block("again");
    b.jump(again, &[]);
    b.block = again;
    run_step_if_able(b, step, abi, io);
    b.jump(again, &[]);
    function
}

/// Runs the next step, or returns if there is no record or no room.
pub fn run_step_if_able(b: &mut Builder, step: &Inlinee, abi: &Abi, io: Value) {
    let input = abi.input.expect("only a core with an input has records");
    let bytes = input.remaining(b, io);
    let is_done = b.compare_with(Comparison::Lt, bytes, input.stream.size);
    b.return_if(is_done, Status::Done, Bias::Unknown);
    for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
        let is_short = port.open(b, io, port.per_step);
        b.return_if(is_short, Status::Full, Bias::Unlikely);
    }
    let record = b.load(Type::U64, input.next, Some(io));
    run_step(b, step, abi, io, Some(record));
}

/// Runs a step on a record, or a timer's on none, with the outputs' cursors set, and commits it.
pub fn run_step(b: &mut Builder, step: &Inlinee, abi: &Abi, io: Value, record: Option<Value>) {
    if let Some((input, record)) = abi.input.zip(record) {
        b.store(input.cursor, None, record);
    }
    // Progress is not written back before the step ends, so a fault has none to put right.
    abi.report_faults(b, io, Lifecycle::Faulted, Vec::new());
    let carried = step.load_carried(b);
    let after = step.inline(b, abi, None, &carried, record);
    step.store_carried(b, &after);
    let is_small = step.size <= MAX_SIZE_WITH_SPARE_REGISTERS;
    let record = if is_small { record } else { abi.input.map(|input| b.load(Type::U64, input.next, Some(io))) };
    let (number, one) = (b.load(Type::U64, abi.step_counter, None), b.constant(Type::U64, 1));
    let progress = abi.advance(b, Progress { number, record }, one);
    abi.commit(b, io, progress);
}
