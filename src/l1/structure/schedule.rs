//! Each core's stages, with the bounds on its messages and records. On the way it finds messages that would be left
//! over, and bounds past the limit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};

use super::Owners;
use super::order::Order;
use super::sends::{Sends, Sent, Target};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::interface::{StreamId, Written};
use crate::l1::errors::Errors;
use crate::l1::{ActorId, Core, Delivery, Item, Node, Program, Reads, RoutineId, RoutineKind, Stage, Work};
use crate::source::Span;

/// Of messages to one actor, or records to one stream, in one step.
const MAX_SENDS: u64 = 1 << 20;
/// Each stream of a clock takes a pass over the stages. With more than this, their bounds are added up in one pass.
const MAX_SEPARATE_STREAMS: usize = 64;

pub fn run(program: &mut Program, sends: &Sends, owners: &Owners, errors: &mut Errors) {
    let mut traffic = Traffic {
        program,
        sends,
        errors,
        period: "",
        to_handlers: index_vec![None; program.routines.len()],
        to_actors: index_vec![0; program.actors.len()],
        records: BTreeMap::new(),
        values: 0,
    };
    let phases: Vec<_> = program.cores.iter().map(|core| (traffic.step(core), traffic.finally(core))).collect();
    for (stream, writer) in owners.writers.iter_enumerated() {
        let Some((core, _)) = *writer else { continue };
        let (step, finally) = &phases[core.index()];
        let most = |phase: &Scheduled| phase.records.get(&stream).map_or(0, |&most| most as u32);
        program.cores[core].writes.push(Written { stream, per_step: most(step), in_finish: most(finally) });
    }
    for (core, (step, finally)) in program.cores.iter_mut().zip(phases) {
        if let Some(output) = &mut core.output {
            (output.per_step, output.in_finish) = (step.values, finally.values);
        }
        (core.step.stages, core.finally.stages) = (step.stages, finally.stages);
    }
}

struct Scheduled {
    stages: Vec<Stage>,
    records: BTreeMap<StreamId, u64>,
    values: u64,
}

impl Scheduled {
    /// Bounds that hold for either of two runs of the same stages.
    fn or(mut self, other: Scheduled) -> Scheduled {
        for (ours, theirs) in self.stages.iter_mut().zip(other.stages) {
            if let (Work::Actor { inbox, most, .. }, Work::Actor { inbox: more, most: other_most, .. }) =
                (&mut ours.work, theirs.work)
            {
                *most = other_most.max(*most);
                inbox.extend(more);
                inbox.sort_by_key(|delivery| (delivery.handler, Reverse(delivery.most)));
                inbox.dedup_by_key(|delivery| delivery.handler);
            }
        }
        for (stream, most) in other.records {
            self.records.entry(stream).and_modify(|ours| *ours = most.max(*ours)).or_insert(most);
        }
        Scheduled { values: self.values.max(other.values), ..self }
    }
}

/// Follows one phase at a time, and counts what has been sent so far.
struct Traffic<'a> {
    program: &'a Program,
    sends: &'a Sends,
    errors: &'a mut Errors,
    /// What messages call the phase.
    period: &'static str,
    /// `None` until some statement sends the handler's message.
    to_handlers: IndexVec<RoutineId, Option<u64>>,
    to_actors: IndexVec<ActorId, u64>,
    records: BTreeMap<StreamId, u64>,
    values: u64,
}

impl Traffic<'_> {
    /// A step has the record of only one stream, so the bounds are those of the busiest.
    fn step(&mut self, core: &Core) -> Scheduled {
        self.period = "step";
        let (order, streams) = (Order::of(self.program, &core.step, self.errors), core.clock.streams());
        let mut run = |has_record: &dyn Fn(StreamId) -> bool| {
            let stages = self.stages(&order, has_record);
            self.finish(stages)
        };
        let separate = if streams.len() <= MAX_SEPARATE_STREAMS { streams } else { &[] };
        let bounds = separate.iter().map(|clock| run(&|stream| stream == clock.stream)).reduce(Scheduled::or);
        bounds.unwrap_or_else(|| run(&|_| true))
    }

    /// The `finally` pipelines, and then the `finally` of each actor.
    fn finally(&mut self, core: &Core) -> Scheduled {
        self.period = "`finally`";
        let order = Order::of(self.program, &core.finally, self.errors);
        let stages = self.stages(&order, &|_| false);
        for routine in core.actors.iter().filter_map(|&actor| self.program[actor].finally) {
            self.routine(routine, 1, &order, order.stages.len());
        }
        self.finish(stages)
    }

    fn finish(&mut self, stages: Vec<Stage>) -> Scheduled {
        Scheduled { stages, records: std::mem::take(&mut self.records), values: std::mem::take(&mut self.values) }
    }

    fn stages(&mut self, order: &Order, has_record: &dyn Fn(StreamId) -> bool) -> Vec<Stage> {
        let program = self.program;
        let mut stages = Vec::with_capacity(order.stages.len());
        for (place, &(node, span)) in order.stages.iter().enumerate() {
            let work = match node {
                Node::Stream(_) => continue,
                Node::Leaf(leaf) => {
                    let is_absent = |&reads: &Reads| matches!(reads, Reads::Stream(stream) if !has_record(stream));
                    if !matches!(&program[leaf].kind, RoutineKind::Leaf { reads } if reads.iter().any(is_absent)) {
                        self.routine(leaf, 1, order, place);
                    }
                    Work::Leaf(leaf)
                }
                Node::Actor(actor) => {
                    for &(_, each) in program[actor].each.iter().filter(|&&(stream, _)| has_record(stream)) {
                        self.routine(each, 1, order, place);
                    }
                    let handlers = program[actor].handlers.iter();
                    let pending = handlers.filter_map(|&handler| Some((handler, self.to_handlers[handler].take()?)));
                    let inbox: Vec<_> =
                        pending.map(|(handler, most)| Delivery { handler, most: within_limit(most) }).collect();
                    for delivery in &inbox {
                        self.routine(delivery.handler, delivery.most.into(), order, place);
                    }
                    Work::Actor { actor, inbox, most: within_limit(std::mem::take(&mut self.to_actors[actor])) }
                }
            };
            stages.push(Stage { work, span });
        }
        stages
    }

    /// Adds what `times` runs of a routine send, in the stage that has that place in the order.
    fn routine(&mut self, routine: RoutineId, times: u64, order: &Order, place: usize) {
        let is_later = |actor| order.is_after(Node::Actor(actor), place);
        for send in self.sends.from(routine) {
            let (total, limited) = match send.target {
                Target::Handler(handler) if !self.program.actor_of(handler).is_some_and(is_later) => continue,
                Target::Handler(handler) => (self.to_handlers[handler].get_or_insert(0), None),
                Target::Actor(actor) if !is_later(actor) => {
                    self.left_over(send, actor, order.stages[place].1, order.span_of(Node::Actor(actor)));
                    continue;
                }
                Target::Actor(actor) => (&mut self.to_actors[actor], Some((Item::Actor(actor), "messages"))),
                Target::Stream(stream) => {
                    (self.records.entry(stream).or_insert(0), Some((Item::Stream(stream), "records")))
                }
                Target::Output => (&mut self.values, None),
            };
            let before = std::mem::replace(total, total.saturating_add(send.most.saturating_mul(times)));
            if let Some((item, things)) = limited.filter(|_| before <= MAX_SENDS && *total > MAX_SENDS) {
                let message = format!("{} can get too many {things} in one {}", self.program.the(item), self.period);
                let error = Diagnostic::error(Check::Limit, send.span, message).label(format!(
                    "{} so far, and the limit is {}",
                    grouped(*total),
                    grouped(MAX_SENDS)
                ));
                self.errors.push(
                    error.note("the bound counts every iteration of a loop, and the largest arm of an `if` or `match`"),
                );
            }
        }
    }

    /// `target` is where the actor stands among the stages, if it does.
    fn left_over(&mut self, send: &Sent, actor: ActorId, sender: Span, target: Option<Span>) {
        let (name, period) = (self.program.name(Item::Actor(actor)), self.period);
        let error = Diagnostic::error(
            Check::Conservation,
            send.span,
            format!("this message to `{name}` would never be handled"),
        )
        .note(format!("a message is handled later in the same {period}, and none is kept for another"));
        self.errors.push(match target {
            Some(target) if target == sender => {
                error.label("an actor cannot `forward` to itself").help("keep what is left to do in its state")
            }
            Some(target) => error
                .also(target, format!("`{name}` runs first"))
                .also(sender, "and the sender after it")
                .help(if target == self.program[actor].declaration.span {
                    format!("declare `{name}` after the sender: without a pipeline, stages run in source order")
                } else {
                    format!("put `{name}` after the sender in a pipeline")
                }),
            None => error
                .also(sender, format!("the sender runs here, and `{name}` not at all"))
                .help(format!("add `-> {name}` after the sender")),
        });
    }
}

/// A bound past the limit has been reported, and goes on as 1 so that it causes no further errors.
fn within_limit(most: u64) -> u32 {
    if most > MAX_SENDS { 1 } else { most as u32 }
}
