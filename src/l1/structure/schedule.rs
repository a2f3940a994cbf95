//! The order of each core's stages, and the bounds on its messages and records. On the way it finds cycles of
//! stages, messages that would be left over, and bounds past the limit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Owners;
use super::sends::{Send, Sends, Target};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::interface::{StreamId, Written};
use crate::l1::errors::Errors;
use crate::l1::graph::{Edge, Graph};
use crate::l1::{ActorId, Delivery, Item, Node, Phase, Program, RoutineId, Stage, Work};
use crate::source::Span;

/// Of messages to one actor, or records to one stream, in one step.
const MOST_SENDS: u64 = 1 << 20;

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
    let phases =
        program.cores.iter().map(|core| (traffic.phase(&core.step, "step"), traffic.phase(&core.finally, "`finally`")));
    let phases: Vec<_> = phases.collect();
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

/// The stages of a phase, in the order in which its pipelines first mention them.
#[derive(Default)]
struct Mentions {
    stages: Vec<(Node, Span)>,
    numbers: FxHashMap<Node, usize>,
    /// From each stage to the next in a pipeline.
    edges: Vec<Edge>,
}

impl Mentions {
    fn of(program: &Program, phase: &Phase) -> Mentions {
        let mut mentions = Mentions::default();
        for &pipeline in &phase.pipelines {
            let mut previous = None;
            for &(node, span) in &program[pipeline].stages {
                // A stream at the end holds nothing up, and could only close a cycle that is one of channels.
                if previous.is_some() && matches!(node, Node::Stream(_)) {
                    break;
                }
                let to = *mentions.numbers.entry(node).or_insert(mentions.stages.len());
                if to == mentions.stages.len() {
                    mentions.stages.push((node, span));
                }
                mentions.edges.extend(previous.replace(to).map(|from| Edge { from, to, span }));
            }
        }
        mentions
    }

    /// Of the stages that may run next, the first one mentioned does. Those in or after a cycle are left out.
    fn order(&self, graph: &Graph) -> Vec<usize> {
        let mut waits_for = vec![0; self.stages.len()];
        for edge in &self.edges {
            waits_for[edge.to] += 1;
        }
        let mut ready: BinaryHeap<_> =
            (0..waits_for.len()).filter(|&stage| waits_for[stage] == 0).map(Reverse).collect();
        let mut order = Vec::with_capacity(waits_for.len());
        while let Some(Reverse(stage)) = ready.pop() {
            order.push(stage);
            for edge in graph.edges_from(stage) {
                waits_for[edge.to] -= 1;
                if waits_for[edge.to] == 0 {
                    ready.push(Reverse(edge.to));
                }
            }
        }
        order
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
    fn phase(&mut self, phase: &Phase, period: &'static str) -> Scheduled {
        self.period = period;
        let mentions = Mentions::of(self.program, phase);
        let graph = Graph::new(mentions.stages.len(), mentions.edges.clone());
        let mut order = mentions.order(&graph);
        let mut has_run = vec![false; mentions.stages.len()];
        let has_cycle = order.len() < mentions.stages.len();
        if has_cycle {
            order = self.cycles(&mentions, &graph);
        }
        let mut stages = Vec::with_capacity(order.len());
        for number in order {
            // With a cycle there is no earlier or later, and only a target that is missing is an error.
            has_run[number] = !has_cycle;
            let (node, span) = mentions.stages[number];
            let work = match node {
                Node::Stream(_) => continue,
                Node::Leaf(leaf) => {
                    self.routine(leaf, 1, span, &mentions, &has_run);
                    Work::Leaf(leaf)
                }
                Node::Actor(actor) => {
                    let handlers = self.program[actor].handlers.iter();
                    let pending = handlers.filter_map(|&handler| Some((handler, self.to_handlers[handler].take()?)));
                    let inbox: Vec<_> =
                        pending.map(|(handler, most)| Delivery { handler, most: within_limit(most) }).collect();
                    for delivery in &inbox {
                        self.routine(delivery.handler, delivery.most.into(), span, &mentions, &has_run);
                    }
                    Work::Actor { actor, inbox, most: within_limit(std::mem::take(&mut self.to_actors[actor])) }
                }
            };
            stages.push(Stage { work, span });
        }
        Scheduled { stages, records: std::mem::take(&mut self.records), values: std::mem::take(&mut self.values) }
    }

    /// Reports the cycles, and gives an order that ignores the edges which close them.
    fn cycles(&mut self, mentions: &Mentions, graph: &Graph) -> Vec<usize> {
        let (order, cycles) = graph.post_order();
        for cycle in cycles {
            let name = |stage: usize| self.program.name(mentions.stages[stage].0);
            let message = format!("the pipelines make `{}` run before itself", name(cycle.first().from));
            let error =
                cycle.explain(Diagnostic::error(Check::Finiteness, cycle.first().span, message), "runs before", name);
            self.errors.push(error.help("for feedback, let a leaf that stands before an actor read its window"));
        }
        order.into_iter().rev().collect()
    }

    /// Adds what `times` runs of a routine send, in the stage that is named at `stage`.
    fn routine(&mut self, routine: RoutineId, times: u64, stage: Span, mentions: &Mentions, has_run: &[bool]) {
        let is_later = |actor| mentions.numbers.get(&Node::Actor(actor)).is_some_and(|&number| !has_run[number]);
        for send in self.sends.from(routine) {
            let (total, limited) = match send.target {
                Target::Handler(handler) if !self.program.actor_of(handler).is_some_and(is_later) => continue,
                Target::Handler(handler) => (self.to_handlers[handler].get_or_insert(0), None),
                Target::Actor(actor) if !is_later(actor) => {
                    let target = mentions.numbers.get(&Node::Actor(actor)).map(|&number| mentions.stages[number].1);
                    self.left_over(send, actor, stage, target);
                    continue;
                }
                Target::Actor(actor) => (&mut self.to_actors[actor], Some((Item::Actor(actor), "messages"))),
                Target::Stream(stream) => {
                    (self.records.entry(stream).or_insert(0), Some((Item::Stream(stream), "records")))
                }
                Target::Output => (&mut self.values, None),
            };
            let before = std::mem::replace(total, total.saturating_add(send.most.saturating_mul(times)));
            if let Some((item, things)) = limited.filter(|_| before <= MOST_SENDS && *total > MOST_SENDS) {
                let message = format!("{} can get too many {things} in one {}", self.program.the(item), self.period);
                let error = Diagnostic::error(Check::Limit, send.span, message).label(format!(
                    "{} so far, and the limit is {}",
                    grouped(*total),
                    grouped(MOST_SENDS)
                ));
                self.errors.push(error.note("the bound counts every turn of a loop, and the larger side of an `if`"));
            }
        }
    }

    /// `target` is where the actor stands among the stages, if it does.
    fn left_over(&mut self, send: &Send, actor: ActorId, sender: Span, target: Option<Span>) {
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
                .help(format!("put `{name}` after the sender in a pipeline")),
            None => error
                .also(sender, format!("the sender runs here, and `{name}` not at all"))
                .help(format!("add `-> {name}` after the sender")),
        });
    }
}

/// A bound past the limit has been reported, and goes on as 1 so that it causes no further errors.
fn within_limit(most: u64) -> u32 {
    if most > MOST_SENDS { 1 } else { most as u32 }
}
