//! `init`, `finish` and `recover`, and what a call does on a state that is not running.

use crate::interface::{Status, offset};
use crate::l0::{Args, Bias, Edge, Function, Op, RegionId, Role, Type, Value};
use crate::opt::abi::{Abi, Lifecycle};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::steps::Inlinee;
use crate::scalar::{Comparison, Fault};

pub fn init(setup: &Inlinee, state: RegionId, abi: &Abi, context: &Context) -> Function {
    let mut function = abi.plain_function(Role::Init);
    let b = &mut Builder::new(&mut function);
    let zero = b.constant(Type::U64, 0);
    b.push(Op::Fill(state.at(0), context.core.size / 8), Type::NONE, &[zero]);
    if setup.can_fault {
        // There is nobody to tell, but the state is then not running.
        b.return_on_faults(zero);
    }
    setup.inline(b, abi, None, &[], None);
    abi.set_phase(b, Lifecycle::Running);
    function
}

pub fn finish(finally: &Inlinee, abi: &Abi) -> Function {
    let (mut function, io) = abi.function(Role::Finish);
    let b = &mut Builder::new(&mut function);
    let is_finished = abi.compare_phase(b, Comparison::Eq, Lifecycle::Finished);
    b.return_if(is_finished, Status::Done, Bias::Unlikely);
    require_running(b, abi, io);
    let written = || abi.outputs.iter().filter(|port| port.in_finish > 0);
    for port in written() {
        let is_short = port.open(b, io, port.in_finish);
        b.return_if(is_short, Status::Full, Bias::Unlikely);
    }
    abi.report_faults(b, io, Lifecycle::Faulted, Vec::new());
    finally.inline(b, abi, None, &[], None);
    for port in written() {
        let next = b.load(Type::U64, port.cursor, None);
        b.store(port.next, Some(io), next);
    }
    abi.set_phase(b, Lifecycle::Finished);
    b.return_status(Status::Done);
    function
}

/// Clears the fault of a step or of `finally`. A state that was misused stays as it is.
pub fn recover(abi: &Abi) -> Function {
    let mut function = abi.plain_function(Role::Recover);
    let b = &mut Builder::new(&mut function);
    let has_faulted = abi.compare_phase(b, Comparison::Eq, Lifecycle::Faulted);
    b.when(has_faulted, Bias::Unknown, &[], |b| {
        let zero = b.constant(Type::U64, 0);
        for word in (offset::FAULT_KIND..=offset::FAULT_STEP).step_by(8) {
            b.store(abi.header.at(word), None, zero);
        }
        abi.set_phase(b, Lifecycle::Running);
        Args::new()
    });
    function
}

/// Goes on only if the state is running. An earlier fault stands, and anything else is a `state` fault.
pub fn require_running(b: &mut Builder, abi: &Abi, io: Value) {
    let (refuse, is_stopped) = (b.add_block("refuse"), abi.compare_phase(b, Comparison::Ne, Lifecycle::Running));
    b.leave_if(is_stopped, Edge::to(refuse), Bias::Unlikely);
    let running = std::mem::replace(&mut b.block, refuse);
    for phase in [Lifecycle::Faulted, Lifecycle::Misused] {
        let has_faulted = abi.compare_phase(b, Comparison::Eq, phase);
        b.return_if(has_faulted, Status::Fault, Bias::Unknown);
    }
    abi.report_faults(b, io, Lifecycle::Misused, Vec::new());
    let never = b.boolean(false);
    b.guard(never, Fault::State);
    b.return_status(Status::Fault);
    b.block = running;
}
