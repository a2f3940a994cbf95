//! `run` for one record a call, which is how control loops call it. Every other call goes on to the batch loop.

use super::inline::Body;
use crate::interface::Status;
use crate::l0::{Args, Bias, Block, Edge, Function, FunctionId, Role, Terminator, Type, Value};
use crate::opt::abi::{Abi, Phase};
use crate::opt::edit::Builder;
use crate::scalar::Comparison;

pub fn build(step: &Body, batch: FunctionId, abi: &Abi) -> Function {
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
    let is_stopped = abi.compare_phase(b, Comparison::Ne, Phase::Running);
    b.leave_if(is_stopped, Edge::to(other), Bias::Unlikely);
    for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
        let is_short = port.lacks_room(b, io, port.per_step);
        b.leave_if(is_short, Edge::to(other), Bias::Unlikely);
    }

    let mut progress = abi.resume(b, io);
    progress.record = Some(record);
    b.store(input.cursor, None, record);
    // Nothing is written back before the step ends, so a fault has nothing to put right.
    abi.report_faults(b, io, Phase::Faulted, Vec::new());
    let before = step.load_carried(b);
    let args: Args = [progress.number].into_iter().chain(before).collect();
    let after = step.inline(b, abi, &args, Some(record));
    step.store_carried(b, &after);
    // Read again, so that a step that does not ask for its number holds no register for it.
    progress.number = b.load(Type::U64, abi.step_counter, None);
    let progress = abi.advance(b, progress, one);
    abi.commit(b, io, progress);
    b.return_status(Status::Done);
    function
}

impl Body {
    pub fn load_carried(&self, b: &mut Builder) -> Args {
        let params = &self.function[Block::ENTRY].params[1..];
        self.function
            .carried
            .iter()
            .zip(params)
            .map(|(&cell, &param)| b.load(self.function[param].ty, cell, None))
            .collect()
    }

    pub fn store_carried(&self, b: &mut Builder, values: &[Value]) {
        self.function.carried.iter().zip(values).for_each(|(&cell, &value)| _ = b.store(cell, None, value));
    }
}
