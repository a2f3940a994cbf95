//! The check `ownership`: everything belongs to exactly one core, and stays within it.

use std::iter::repeat;

use index_vec::{Idx, IndexVec, index_vec};

use super::Wiring;
use super::sends::{Sends, Target};
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::{StreamId, StreamKind};
use crate::l1::errors::Errors;
use crate::l1::{ActorId, CoreId, Item, Node, PipelineId, Program, Reads, RoutineId};
use crate::source::Span;

/// For each item of a kind, the core that claims it, and where.
type Claims<I> = IndexVec<I, Option<(CoreId, Span)>>;

pub struct Owners {
    pub actors: Claims<ActorId>,
    pub leaves: Claims<RoutineId>,
    pub pipelines: Claims<PipelineId>,
    pub clocked: Claims<StreamId>,
    pub writers: Claims<StreamId>,
}

impl Owners {
    /// The core of an actor, a leaf or a pipeline.
    pub fn of(&self, item: impl Into<Item>) -> Option<CoreId> {
        let claim = match item.into() {
            Item::Actor(id) => self.actors[id],
            Item::Leaf(id) => self.leaves[id],
            Item::Pipeline(id) => self.pipelines[id],
            _ => None,
        };
        claim.map(|(core, _)| core)
    }

    fn is_clock(&self, stream: StreamId, core: CoreId) -> bool {
        self.clocked[stream].is_some_and(|(clocked, _)| clocked == core)
    }
}

fn error(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(Check::Ownership, span, message)
}

/// What an item does to the core that lists it.
fn verb(item: Item) -> &'static str {
    if let Item::Stream(_) = item { "clocks" } else { "is in" }
}

/// Gives the owners if the check passes.
pub fn check(program: &Program, wiring: &Wiring, sends: &Sends, errors: &mut Errors) -> Option<Owners> {
    let mut check = Ownership { program, wiring, sends, errors };
    let mut owners = check.lists();
    check.unclaimed_members(&owners);
    // With a member in the wrong core, or in none, its streams and neighbours would look wrong too.
    if check.errors.passed(Check::Ownership) {
        check.streams(&mut owners);
        check.borders(&owners);
        check.reads(&owners);
        check.each_handlers(&owners);
    }
    errors.passed(Check::Ownership).then_some(owners)
}

struct Ownership<'a> {
    program: &'a Program,
    wiring: &'a Wiring,
    sends: &'a Sends,
    errors: &'a mut Errors,
}

impl Ownership<'_> {
    fn core(&self, core: CoreId) -> &str {
        self.program.name(Item::Core(core))
    }

    fn lists(&mut self) -> Owners {
        let program = self.program;
        let mut owners = Owners {
            actors: index_vec![None; program.actors.len()],
            leaves: index_vec![None; program.routines.len()],
            pipelines: index_vec![None; program.pipelines.len()],
            clocked: index_vec![None; program.streams.len()],
            writers: index_vec![None; program.streams.len()],
        };
        let mut finally = owners.pipelines.clone();
        for (core, members) in self.wiring.members.iter_enumerated() {
            self.claim_all(&mut owners.actors, core, &members.actors, Item::Actor);
            self.claim_all(&mut owners.leaves, core, &members.leaves, Item::Leaf);
            self.claim_all(&mut owners.pipelines, core, &members.pipelines, Item::Pipeline);
            self.claim_all(&mut finally, core, &members.finally, Item::Pipeline);
        }
        // One core may run a pipeline both in its steps and at the end.
        for (id, claim) in finally.into_iter_enumerated() {
            if let Some((core, span)) = claim.filter(|&(core, _)| owners.of(Item::Pipeline(id)) != Some(core)) {
                self.claim_all(&mut owners.pipelines, core, &[(id, span)], Item::Pipeline);
            }
        }
        owners
    }

    fn claim_all<I: Idx>(&mut self, claims: &mut Claims<I>, core: CoreId, list: &[(I, Span)], item: fn(I) -> Item) {
        for &(id, span) in list {
            let (first_core, first) = *claims[id].get_or_insert((core, span));
            if first_core != core {
                self.contested(item(id), verb(item(id)), (first_core, first), (core, span));
            } else if first != span {
                let error = error(span, format!("{} is listed twice", self.program.the(item(id))));
                self.errors.push(error.label("listed again here").also(first, "first listed here"));
            }
        }
    }

    fn contested(&mut self, item: Item, verb: &str, first: (CoreId, Span), second: (CoreId, Span)) {
        let ((first_core, first), (second_core, second)) = (first, second);
        let error = error(second, format!("{} {verb} two cores", self.program.the(item)))
            .label(format!("`{}`", self.core(second_core)))
            .also(first, format!("`{}`", self.core(first_core)))
            .note("cores share nothing but channels, each of which has one writer and clocks one core");
        self.errors.push(error);
    }

    fn unclaimed_members(&mut self, owners: &Owners) {
        for &item in &self.program.items {
            let list = match item {
                Item::Actor(_) => "`actors`",
                Item::Leaf(_) => "`leaves`",
                Item::Pipeline(_) => "`pipelines` or `finally`",
                _ => continue,
            };
            if owners.of(item).is_none() {
                self.unclaimed(item, "is in no core", format!("add `{}` to a core's {list}", self.program.name(item)));
            }
        }
    }

    fn unclaimed(&mut self, item: Item, what: &str, help: String) {
        let message = format!("{} {what}", self.program.the(item));
        self.errors.push(error(self.program.declaration(item).span, message).help(help));
    }

    fn streams(&mut self, owners: &mut Owners) {
        let program = self.program;
        for (id, core) in program.cores.iter_enumerated() {
            for clock in core.clock.streams() {
                self.claim_all(&mut owners.clocked, id, &[(clock.stream, clock.span)], Item::Stream);
            }
            for send in program.routines_of(core).flat_map(|routine| self.sends.from(routine)) {
                if let Target::Stream(stream) = send.target {
                    let first @ (first_core, _) = *owners.writers[stream].get_or_insert((id, send.span));
                    if first_core != id {
                        self.contested(Item::Stream(stream), "is written by", first, (id, send.span));
                    }
                }
            }
        }
        for (id, stream) in program.streams.iter_enumerated() {
            let name = &stream.declaration.name;
            if stream.kind != StreamKind::Output && owners.clocked[id].is_none() {
                self.unclaimed(Item::Stream(id), "clocks no core", format!("give a core `steps: per {name}`"));
            }
            if matches!(stream.kind, StreamKind::Output | StreamKind::Channel) && owners.writers[id].is_none() {
                self.unclaimed(
                    Item::Stream(id),
                    "is never written",
                    format!("write to it with `emit({name}(…))`, or remove it"),
                );
            }
        }
    }

    /// Stages and messages stay in their core.
    fn borders(&mut self, owners: &Owners) {
        let (program, sends) = (self.program, self.sends);
        for (id, core) in program.cores.iter_enumerated() {
            let pipelines = core.step.pipelines.iter().chain(&core.finally.pipelines);
            let stages = pipelines.flat_map(|&pipeline| &program[pipeline].stages).copied();
            let sent = program.routines_of(core).flat_map(|routine| sends.from(routine));
            let targets = sent.filter_map(|send| match send.target {
                Target::Actor(actor) => Some((Node::Actor(actor), send.span)),
                _ => None,
            });
            for (node, span) in stages.chain(targets) {
                if let Some(other) = owners.of(node).filter(|&other| other != id) {
                    let error =
                        error(span, format!("{} belongs to the core `{}`", program.the(node), self.core(other)));
                    let error = error.label(format!("this is in the core `{}`", self.core(id)));
                    let help = "cores share nothing but channels: `emit` to a `channel` that clocks the other core";
                    self.errors.push(error.help(help));
                }
            }
        }
    }

    fn reads(&mut self, owners: &Owners) {
        let program = self.program;
        let mut in_finally: IndexVec<RoutineId, Option<Span>> = index_vec![None; program.routines.len()];
        for &pipeline in program.cores.iter().flat_map(|core| &core.finally.pipelines) {
            for &(node, span) in &program[pipeline].stages {
                if let Node::Leaf(leaf) = node {
                    in_finally[leaf] = Some(span);
                }
            }
        }
        let mut first_reads: IndexVec<RoutineId, Option<(StreamId, Span)>> = index_vec![None; program.routines.len()];
        for &(leaf, reads, span) in &self.wiring.reads {
            let (Reads::Stream(stream), Some(core)) = (reads, owners.of(Item::Leaf(leaf))) else { continue };
            let (first_stream, first) = *first_reads[leaf].get_or_insert((stream, span));
            if !owners.is_clock(stream, core) {
                self.not_a_clock(stream, core, span, "a leaf reads only a stream that its core has in `steps: per`");
            } else if first_stream != stream && owners.is_clock(first_stream, core) {
                let error = error(span, format!("{} reads two streams", program.the(Item::Leaf(leaf))));
                let error = error.also(first, "the first one").note("a step has the record of only one stream");
                self.errors.push(
                    error.help("give each stream a leaf, or an `on each` in an actor that keeps what they share"),
                );
            } else if let Some(stage) = in_finally[leaf] {
                let name = program.name(Item::Stream(stream));
                let error = error(span, format!("there is no record of `{name}` to read in `finally`"));
                let error = error.also(stage, "the leaf runs here, after the last record");
                self.errors.push(error.help("keep what it needs in an actor, and read that through a window"));
            }
        }
    }

    fn each_handlers(&mut self, owners: &Owners) {
        let program = self.program;
        for (core, &actor) in program.cores.iter_enumerated().flat_map(|(id, core)| repeat(id).zip(&core.actors)) {
            for &(stream, routine) in program[actor].each.iter().filter(|each| !owners.is_clock(each.0, core)) {
                let note = "`on each` is for a stream that the actor's core has in `steps: per`";
                self.not_a_clock(stream, core, program[routine].declaration.span, note);
            }
        }
    }

    fn not_a_clock(&mut self, stream: StreamId, core: CoreId, span: Span, note: &str) {
        let name = self.program.name(Item::Stream(stream));
        let mut error = error(span, format!("`{name}` does not clock the core `{}`", self.core(core))).note(note);
        if self.wiring.members[core].has_steps {
            error = error.also(self.program[core].clock_span, "the core's clock");
        }
        self.errors.push(error);
    }
}
