//! Cores, with their streams, actors, leaves and pipelines.

use super::{Effect, Generator, Signature, Variable};

pub struct Actor {
    pub name: String,
    pub fields: Vec<Variable>,
    pub messages: Vec<Signature>,
}

/// A leaf, and what it has to do with the rest of its core.
struct Leaf<'a> {
    name: String,
    input: Option<&'a Signature>,
    reads: &'a [Actor],
    sends_to: &'a [Actor],
}

fn forwards(actors: &[Actor]) -> impl Iterator<Item = Effect> {
    actors
        .iter()
        .flat_map(|actor| actor.messages.iter().map(|message| Effect::Forward(actor.name.clone(), message.clone())))
}

impl Generator {
    pub(super) fn cores(&mut self) {
        let (is_closed, count) = (self.chance(25), self.pick(&[1, 1, 1, 1, 1, 1, 2, 3]));
        let mut channel = None;
        for left in (0..count).rev() {
            if is_closed {
                let ty = self.any_type();
                self.core(None, &[Effect::EmitValue(ty)]);
                continue;
            }
            let input = channel.take().or_else(|| self.chance(90).then(|| self.stream("input")));
            let mut outputs = self.several(1..=2, |this| this.stream("output"));
            channel = (left > 0 && self.chance(70)).then(|| self.stream("channel"));
            outputs.extend(channel.clone());
            self.core(input.as_ref(), &outputs.into_iter().map(Effect::Emit).collect::<Vec<_>>());
        }
    }

    pub(super) fn stream(&mut self, kind: &str) -> Signature {
        let stream = self.signature(kind, 1..=4);
        say!(self, "{kind} {stream}");
        stream
    }

    fn core(&mut self, input: Option<&Signature>, outputs: &[Effect]) {
        let actors = self.several(0..=3, |this| Actor {
            name: this.name("actor"),
            fields: this.several(0..=3, |this| this.variable("s", 25)),
            messages: this.several(1..=2, |this| this.signature("On", 0..=3)),
        });
        // The first leaf reads the state that the last step left in the actors that it does not send to.
        let (targets, watched) =
            actors.split_at(if self.chance(30) { self.rng.usize(..=actors.len()) } else { actors.len() });
        let mut leaves = vec![
            Leaf { name: self.name("feed"), input, reads: watched, sends_to: targets },
            Leaf { name: self.name("report"), input, reads: &actors, sends_to: &[] },
        ];
        if self.chance(35) {
            leaves.push(Leaf { name: self.name("flush"), input: None, reads: &[], sends_to: &actors });
            leaves.push(Leaf { name: self.name("close"), input: None, reads: &actors, sends_to: &[] });
        }
        let readers: Vec<_> = leaves.iter().map(|leaf| leaf.name.clone()).collect();
        for (index, actor) in actors.iter().enumerate() {
            self.effects = forwards(&actors[index + 1..]).chain(outputs.iter().cloned()).collect();
            self.actor(actor, &readers, |this| this.statements(1..=4));
        }
        leaves.iter().for_each(|leaf| self.leaf(leaf, outputs));
        let names: Vec<_> = actors.into_iter().map(|actor| actor.name).collect();
        self.schedule(input, &names, &readers);
    }

    /// An actor whose fields are in a window called `all`, and whose handlers come from `body`.
    pub(super) fn actor(&mut self, actor: &Actor, readers: &[String], mut body: impl FnMut(&mut Self)) {
        self.block(&format!("actor {}", actor.name), &actor.fields, |this| {
            for message in &actor.messages {
                this.block(&format!("on {message}"), &message.fields, &mut body);
            }
            this.block("state", &[], |this| actor.fields.iter().for_each(|field| this.field(field)));
            if !actor.fields.is_empty() {
                let fields: String = actor.fields.iter().map(|field| format!("{}, ", field.path)).collect();
                say!(this, "window all : ({fields}) readers({})", readers.join(", "));
            }
        });
    }

    pub(super) fn field(&mut self, field: &Variable) {
        if self.chance(50) {
            say!(self, "{} = {}", field.declaration(), self.initial(&field.lengths, &|this| this.literal(field.ty)));
        } else {
            say!(self, "{}", field.declaration());
        }
    }

    /// A leaf that sends sends to each of its actors, and any other writes each output.
    fn leaf(&mut self, leaf: &Leaf, outputs: &[Effect]) {
        let duties: Vec<_> =
            if leaf.sends_to.is_empty() { outputs.to_vec() } else { forwards(leaf.sends_to).collect() };
        self.effects = forwards(leaf.sends_to).chain(outputs.iter().cloned()).collect();
        self.block(&format!("leaf {}", leaf.name), &[], |this| {
            let windows = || leaf.reads.iter().filter(|actor| !actor.fields.is_empty());
            for actor in windows() {
                say!(this, "reads {}.all", actor.name);
                this.scope.extend(actor.fields.iter().map(|field| field.through(&format!("{}.all", actor.name))));
            }
            leaf.input.into_iter().for_each(|input| this.reads(input));
            this.block("process", &[], |this| {
                if let Some(actor) = windows().next().filter(|_| this.chance(30)) {
                    say!(this, "read({}.all.{})", actor.name, actor.fields[0].path);
                    this.scope.push(Variable { is_writable: false, ..actor.fields[0].clone() });
                }
                this.statements(0..=1);
                duties.iter().for_each(|duty| this.perhaps(35, |this| this.effect(duty)));
                this.statements(0..=1);
            });
        });
    }

    pub(super) fn reads(&mut self, input: &Signature) {
        say!(self, "reads {}", input.name);
        self.scope.extend(input.fields.iter().map(|field| field.through(&input.name)));
    }

    /// Statements that by this chance stand under a condition.
    pub(super) fn perhaps(&mut self, percent: u32, body: impl FnOnce(&mut Self)) {
        if self.chance(percent) {
            let head = format!("if {}", self.condition(1));
            self.block(&head, &[], body);
        } else {
            body(self);
        }
    }

    /// The core and its pipelines. Each pair of `leaves` stands around the actors: in a step, and then in `finally`.
    pub(super) fn schedule(&mut self, input: Option<&Signature>, actors: &[String], leaves: &[String]) {
        let mut members = Vec::new();
        for (ends, member) in leaves.chunks(2).zip(["pipelines", "finally"]) {
            let source = input.filter(|_| member == "pipelines" && (ends.len() + actors.len() < 2 || self.chance(30)));
            let stages =
                source.map(|stream| &stream.name).into_iter().chain(&ends[..1]).chain(actors).chain(&ends[1..]);
            let stages: Vec<_> = stages.map(String::as_str).collect();
            let parts: Vec<_> = if self.chance(25) { stages.windows(2).collect() } else { vec![&stages] };
            let names = parts.into_iter().map(|stages| {
                let name = self.name("line");
                say!(self, "pipeline {name} {{ {} }}", stages.join(" -> "));
                name
            });
            members.push(format!("{member}: [{}]", names.collect::<Vec<_>>().join(", ")));
        }
        let steps = input.map_or(self.pick(&[1, 2, 5, 20, 70]).to_string(), |stream| format!("per {}", stream.name));
        say!(self, "core {} {{", self.name("core"));
        say!(self, "actors: [{}]", actors.join(", "));
        say!(self, "leaves: [{}]", leaves.join(", "));
        members.iter().for_each(|member| self.line(member));
        say!(self, "steps: {steps}");
        self.line("}");
    }
}
