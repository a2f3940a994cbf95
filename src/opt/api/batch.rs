//! `run` for any number of records. It works out how many steps the input and the room allow, and runs those
//! without another check: in a vector loop where there is one, and otherwise in a scalar one.

use super::back_off::BackOff;
use super::lifecycle::require_running;
use crate::interface::{Clock, Status, offset};
use crate::l0::{Args, Bias, Edge, Function, FunctionId, Op, Role, Type, Value};
use crate::opt::abi::{Abi, Lifecycle};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::steps::{Inlinee, StepLoop};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};
use crate::target::Cpu;

/// A [`WideLoop`](crate::opt::vector::WideLoop), or a scalar loop that reports as one does.
pub struct WideCallee {
    pub cpu: Cpu,
    pub min_steps: u32,
    pub id: FunctionId,
}

pub fn build(role: Role, step: &Inlinee, wide: &[WideCallee], abi: &Abi, context: &mut Context) -> Function {
    let (mut function, io) = abi.function(role);
    let b = &mut Builder::new(&mut function);
    require_running(b, abi, io);
    let last = match context.core.clock {
        Clock::Steps(steps) => Some(last_step(b, abi, steps)),
        Clock::Per(_) | Clock::Merge(_) => None,
    };
    let least = wide.iter().map(|wide| wide.min_steps).max();
    let back_off = least.map(|_| BackOff::new(b, abi, context));
    let again = b.add_block("again");
    b.jump(again, &[]);
    b.block = again;
    let mut steps = possible_steps(b, abi, io, last);

    if let Some((least, back_off)) = least.zip(back_off) {
        let (scalar, count) = b.add_join("scalar", &[steps]);
        let in_scalar = |steps: Value| Edge { target: scalar, args: Args::from_slice(&[steps]) };
        let is_short = b.compare_with(Comparison::Lt, steps, least);
        b.leave_if(is_short, in_scalar(steps), Bias::Unknown);
        let waited = back_off.wait(b, steps);
        let is_waiting = b.compare_with(Comparison::Ne, waited, 0);
        b.leave_if(is_waiting, in_scalar(waited), Bias::Unknown);

        let before = b.load(Type::U64, abi.step_counter, None);
        let report = call_widest(b, wide, &[io, steps], in_scalar(steps));
        let has_faulted = abi.compare_phase(b, Comparison::Ne, Lifecycle::Running);
        b.return_if(has_faulted, Status::Fault, Bias::Unlikely);
        let after = b.load(Type::U64, abi.step_counter, None);
        let done = b.binary(SubWrap, after, before);
        back_off.learn(b, done, report);
        b.jump(again, &[]);
        (b.block, steps) = (scalar, count[0]);
    }
    StepLoop::new(step, abi, io, context.options).build(b, steps);
    b.jump(again, &[]);
    function
}

/// A [`WideCallee`] loop that takes one step at a time, with the instructions of a newer processor. It runs all the steps.
pub fn wide(step: &Inlinee, cpu: Cpu, abi: &Abi, context: &Context) -> Function {
    let (mut function, io, steps) = abi.wide_function(cpu);
    // Only a loop with vectors is named after them.
    if !step.function.insts().any(|inst| step.function[inst].ty.is_vector()) {
        function.role = Role::Helper("upgraded");
    }
    let b = &mut Builder::new(&mut function);
    StepLoop::new(step, abi, io, context.options).build(b, steps);
    b.return_status(Status::Done);
    function
}

/// The number of steps at which this call stops.
fn last_step(b: &mut Builder, abi: &Abi, steps: u64) -> Value {
    let (done, all) = (b.load(Type::U64, abi.step_counter, None), b.constant(Type::U64, steps));
    let slice = b.load(Type::U32, abi.header.at(offset::PACE), None);
    let (slice, left) = (b.convert(slice, Scalar::U64), b.binary(SubWrap, all, done));
    let (is_whole, part) = (b.compare_with(Comparison::Eq, slice, 0), b.binary(Min, slice, left));
    let end_of_slice = b.binary(AddWrap, done, part);
    b.select(is_whole, all, end_of_slice)
}

/// How many steps there are records and room for. The function returns if that is none.
pub fn possible_steps(b: &mut Builder, abi: &Abi, io: Value, last: Option<Value>) -> Value {
    let mut steps = match (abi.input, last) {
        (Some(port), _) => {
            let bytes = port.remaining(b, io);
            b.binary_with(Quotient, bytes, port.stream.size)
        }
        (None, last) => {
            let done = b.load(Type::U64, abi.step_counter, None);
            b.binary(SubWrap, last.expect("a core without an input counts its steps"), done)
        }
    };
    let is_done = b.compare_with(Comparison::Eq, steps, 0);
    b.return_if(is_done, Status::Done, Bias::Unknown);
    let wanted = steps;
    for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
        let bytes = port.remaining(b, io);
        let room = b.binary_with(Quotient, bytes, u64::from(port.per_step) * u64::from(port.stream.size));
        steps = b.binary(Min, steps, room);
    }
    if steps != wanted {
        let is_full = b.compare_with(Comparison::Eq, steps, 0);
        b.return_if(is_full, Status::Full, Bias::Unlikely);
    }
    steps
}

/// Calls the first of the loops that the processor can run, or leaves along `none`.
fn call_widest(b: &mut Builder, wide: &[WideCallee], args: &[Value], none: Edge) -> Value {
    let certain = b.function.cpu;
    let level = if wide[0].cpu <= certain {
        b.constant(Type::U32, certain as u64)
    } else {
        b.push(Op::CpuLevel, Type::U32, &[])
    };
    let (called, status) = b.add_join("called", &[level]);
    for WideCallee { cpu, id, .. } in wide {
        let here = b.block;
        let call = b.add_block("wide");
        b.block = call;
        let status = b.push(Op::Call(crate::l0::Callee::infallible(*id)), Type::U32, args);
        b.jump(called, &[status]);
        b.block = here;
        let is_able =
            if *cpu <= certain { b.boolean(true) } else { b.compare_with(Comparison::Ge, level, *cpu as u32) };
        b.leave_if(is_able, Edge::to(call), Bias::Unknown);
    }
    b.jump(none.target, &none.args);
    b.block = called;
    status[0]
}
