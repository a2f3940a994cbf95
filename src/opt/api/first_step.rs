//! `run` for a core whose actors have an `initially`. Only the first step needs that code, so the others run in a
//! function that was built without it, and see what it has set as constant.

use index_vec::IndexVec;

use super::lifecycle::require_running;
use super::single;
use crate::l0::{Args, Bias, Edge, Function, FunctionId, Role, Terminator, Type};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::steps::Inlinee;
use crate::scalar::Comparison;

/// `later` is `run` for a state that has completed a step.
pub fn build(step: &Inlinee, later: Function, abi: &Abi, functions: &mut IndexVec<FunctionId, Function>) -> Function {
    let later = functions.push(later);
    let (mut first, io) = abi.function(Role::Helper("first"));
    let b = &mut Builder::new(&mut first);
    require_running(b, abi, io);
    single::run_step_if_able(b, step, abi, io);
    b.terminate(Terminator::TailCall(later, Args::from_slice(&[io])));
    let first = functions.push(first);

    let (mut run, io) = abi.function(Role::Run);
    let b = &mut Builder::new(&mut run);
    let (start, done) = (b.add_block("first"), b.load(Type::U64, abi.step_counter, None));
    b.function[start].terminator = Terminator::TailCall(first, Args::from_slice(&[io]));
    let is_first = b.compare_with(Comparison::Eq, done, 0);
    b.leave_if(is_first, Edge::to(start), Bias::Unlikely);
    b.terminate(Terminator::TailCall(later, Args::from_slice(&[io])));
    run
}
