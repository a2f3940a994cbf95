//! How items are wired together: the checks from `ownership` on, and the schedule and bounds that they make possible.

mod clocks;
mod order;
mod ownership;
mod pipelines;
mod schedule;
mod sends;
mod unused;
mod windows;

use index_vec::IndexVec;

use self::ownership::Owners;
use self::sends::Sends;
pub use self::unused::warnings;
use super::errors::Errors;
use super::{ActorId, CoreId, PipelineId, Program, Reads, RoutineId, WindowId};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::source::Span;
use crate::syntax::MAX_OPERATIONS;

/// Where the source connects items, which only these checks need to know.
#[derive(Default)]
pub struct Wiring {
    pub members: IndexVec<CoreId, Members>,
    pub readers: Vec<(WindowId, RoutineId, Span)>,
    pub reads: Vec<(RoutineId, Reads, Span)>,
    /// Whether the routine names a field of a record or window.
    pub names_a_field: IndexVec<RoutineId, bool>,
}

/// The lists of a core.
pub struct Members {
    pub actors: Vec<(ActorId, Span)>,
    pub leaves: Vec<(RoutineId, Span)>,
    pub pipelines: Vec<(PipelineId, Span)>,
    pub finally: Vec<(PipelineId, Span)>,
    pub has_steps: bool,
}

/// Reports the errors, and if there are none, gives each core its schedule and bounds.
pub fn run(program: &mut Program, wiring: &Wiring, errors: &mut Errors) {
    let sends = Sends::of(program);
    let Some(owners) = ownership::check(program, wiring, &sends, errors) else { return };
    windows::check(program, wiring, &sends, &owners, errors);
    pipelines::check(program, &owners, errors);
    if errors.passed(Check::Pipeline) {
        pipelines::check_leaves(program, wiring, &sends, errors);
        pipelines::check_actors(program, errors);
        schedule::run(program, &sends, &owners, errors);
        clocks::check(program, &owners, errors);
        check_sizes(program, errors);
    }
}

fn check_sizes(program: &Program, errors: &mut Errors) {
    for core in &program.cores {
        let size = program.routines_of(core).map(|id| program[id].size).fold(0, u64::saturating_add);
        let largest = program.routines_of(core).max_by_key(|&id| program[id].size);
        if let Some(largest) = largest.filter(|_| size > MAX_OPERATIONS) {
            let message = format!("the core `{}` has too many operators and statements", core.declaration.name);
            let error = Diagnostic::error(Check::Limit, core.declaration.span, message)
                .label(format!("{}, and the limit is {}", grouped(size), grouped(MAX_OPERATIONS)))
                .also(program[largest].declaration.span, "the largest part")
                .note("a `fn` counts in full at every call, while a loop counts once");
            errors.push(error);
        }
    }
}
