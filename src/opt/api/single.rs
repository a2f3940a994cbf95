//! `run` for one record a call, which is how control loops call it. Every other call goes on to the batch loop.

use super::inline::Inlinee;
use super::write_back::stores_early;
use crate::interface::Status;
use crate::l0::{Args, Bias, Edge, Function, FunctionId, Role, Terminator, Type};
use crate::opt::abi::{Abi, Lifecycle, Progress};
use crate::opt::edit::Builder;
use crate::scalar::Comparison;

pub fn build(step: &Inlinee, batch: FunctionId, abi: &Abi, is_recoverable: bool) -> Function {
    let (mut function, io) = abi.function(Role::Run);
    let b = &mut Builder::new(&mut function);
    let input = abi.input.expect("only a core with an input has records");
    let other = b.add_block("batch");
    b.function[other].terminator = Terminator::TailCall(batch, Args::from_slice(&[io]));

    let one = b.constant(Type::U64, 1);
    let record = b.load(Type::U64, input.next, Some(io));
    let (next, end) = (input.skip(b, record, one), b.load(Type::U64, input.end, Some(io)));
    let is_batch = b.compare(Comparison::Ne, next, end);
    b.leave_if(is_batch, Edge::to(other), Bias::Unlikely);
    let is_stopped = abi.compare_phase(b, Comparison::Ne, Lifecycle::Running);
    b.leave_if(is_stopped, Edge::to(other), Bias::Unlikely);
    for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
        let is_short = port.open(b, io, port.per_step);
        b.leave_if(is_short, Edge::to(other), Bias::Unlikely);
    }

    b.store(input.cursor, None, record);
    // Progress is not written back before the step ends, so a fault has none to put right.
    abi.report_faults(b, io, Lifecycle::Faulted, Vec::new());
    let number = b.load(Type::U64, abi.step_counter, None);
    let args: Args = [number].into_iter().chain(step.load_carried(b)).collect();
    if is_recoverable && step.can_fault {
        let after = step.inline(b, abi, &args, Some(record));
        step.store_carried(b, &after);
    } else {
        Inlinee::new(stores_early(&step.function), abi).inline(b, abi, &args, Some(record));
    }
    let progress = abi.advance(b, Progress { number, record: Some(record) }, one);
    abi.commit(b, io, progress);
    b.return_status(Status::Done);
    function
}
