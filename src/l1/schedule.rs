//! Pipelines and cores: what runs, when, and in which order.

use super::{ActorId, Declaration, FieldId, PipelineId, RoutineId, TypeId};
use crate::interface::{StreamId, Written};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub declaration: Declaration,
    /// Each with the span of its name here.
    pub stages: Vec<(Node, Span)>,
}

/// What can stand in a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Leaf(RoutineId),
    Actor(ActorId),
    /// It does nothing.
    Stream(StreamId),
}

#[derive(Clone, Debug)]
pub struct Core {
    pub declaration: Declaration,
    /// In the order in which their `initially` and `finally` run.
    pub actors: Vec<ActorId>,
    pub leaves: Vec<RoutineId>,
    pub clock: Clock,
    /// The value of `steps`.
    pub clock_span: Span,
    pub step: Phase,
    pub finally: Phase,
    /// The streams that any of its routines emit to, in source order.
    pub writes: Vec<Written>,
    /// The built-in `output`, if any of its routines has an `emit(e)`.
    pub output: Option<Output>,
    /// Only for the core that runs the tests, whose actors are only copies, and whose params can change within its step.
    /// It has the field that holds what `step()` gives there.
    pub harness: Option<FieldId>,
}

#[derive(Clone, Debug)]
pub enum Clock {
    Steps(u64),
    /// As listed, with the timers. There are several only with `by`.
    Per(Vec<ClockStream>),
}

#[derive(Clone, Copy, Debug)]
pub struct ClockStream {
    pub stream: StreamId,
    /// The index of the field that `by` names.
    pub by: Option<u32>,
    /// Its name in `steps`.
    pub span: Span,
}

impl Clock {
    pub fn streams(&self) -> &[ClockStream] {
        match self {
            Clock::Steps(_) => &[],
            Clock::Per(streams) => streams,
        }
    }
}

/// The most values that a core of a closed program emits. The counts saturate.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// A scalar.
    pub ty: TypeId,
    pub per_step: u64,
    pub in_finish: u64,
}

/// A step, or the run of `finally`.
#[derive(Clone, Debug, Default)]
pub struct Phase {
    pub pipelines: Vec<PipelineId>,
    /// The leaves and actors of those pipelines, each once, in the order in which they run.
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub work: Work,
    /// Its name in the first pipeline that mentions it.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Work {
    Leaf(RoutineId),
    Actor {
        actor: ActorId,
        /// The handlers that an earlier stage has a `forward` to, in source order. No others run.
        inbox: Vec<Delivery>,
        /// The most messages of all kinds together.
        most: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    pub handler: RoutineId,
    /// The most messages. It is 0 if they are sent only from loops that have no iterations.
    pub most: u32,
}
