//! How items are wired together: the checks from `ownership` on, and the schedule and bounds that they make possible.

mod ownership;
mod pipelines;
mod schedule;
mod sends;
mod windows;

use index_vec::{IndexVec, index_vec};

use self::ownership::Owners;
use self::sends::Sends;
use super::errors::{Errors, MOST};
use super::graph::{Edge, Graph};
use super::{ActorId, CoreId, Item, Node, PipelineId, Program, Reads, RoutineId, WindowId};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::source::Span;
use crate::syntax::MOST_OPERATIONS;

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

pub fn run(program: &mut Program, wiring: &Wiring, errors: &mut Errors) {
    let sends = Sends::of(program);
    let Some(owners) = ownership::check(program, wiring, &sends, errors) else { return };
    windows::check(program, wiring, &sends, &owners, errors);
    pipelines::check(program, &owners, errors);
    if errors.passed(Check::Pipeline) {
        pipelines::check_leaves(program, wiring, &sends, errors);
        schedule::run(program, &sends, &owners, errors);
        check_channels(program, &owners, errors);
        check_sizes(program, errors);
    }
}

fn check_channels(program: &Program, owners: &Owners, errors: &mut Errors) {
    let edges = program.streams.indices().filter_map(|stream| {
        let ((from, _), (to, span)) = (owners.writers[stream]?, owners.clocked[stream]?);
        Some(Edge { from: to.index(), to: from.index(), span })
    });
    let (_, cycles) = Graph::new(program.cores.len(), edges.collect()).post_order();
    for cycle in cycles {
        let name = |node| program.name(Item::Core(CoreId::new(node)));
        let message = format!("the core `{}` waits for its own records", name(cycle.first().from));
        let error = cycle.explain(Diagnostic::error(Check::Finiteness, cycle.first().span, message), "waits for", name);
        errors.push(error.help("channels run one way: for feedback, put the stages in one core and use a window"));
    }
}

fn check_sizes(program: &Program, errors: &mut Errors) {
    for core in &program.cores {
        let size = program.routines_of(core).map(|id| program[id].size).fold(0, u64::saturating_add);
        let largest = program.routines_of(core).max_by_key(|&id| program[id].size);
        if let Some(largest) = largest.filter(|_| size > MOST_OPERATIONS) {
            let message = format!("the core `{}` has too many operators and statements", core.declaration.name);
            let error = Diagnostic::error(Check::Limit, core.declaration.span, message)
                .label(format!("{}, and the limit is {}", grouped(size), grouped(MOST_OPERATIONS)))
                .also(program[largest].declaration.span, "the largest part")
                .note("every call of a `fn` is expanded in place, while a loop counts once");
            errors.push(error);
        }
    }
}

/// A warning for each actor that is in no pipeline.
pub fn idle_actors(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let mut is_idle: IndexVec<ActorId, bool> = index_vec![true; program.actors.len()];
    for &(node, _) in program.pipelines.iter().flat_map(|pipeline| &pipeline.stages) {
        if let Node::Actor(actor) = node {
            is_idle[actor] = false;
        }
    }
    program.actors.indices().filter(move |&actor| is_idle[actor]).take(MOST).map(|actor| {
        let message = format!("{} never runs", program.the(Item::Actor(actor)));
        Diagnostic::warning("unused", program[actor].declaration.span, message).label("it is in no pipeline")
    })
}
