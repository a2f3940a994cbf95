//! Streams and actors, in the short form that leaves out pipelines, and the core if it can.

use std::ops::Range;

use l1c::scalar::Scalar;

use super::code::Statement;
use super::program::{Actor, Input, Program, Record};
use super::types::{Field, Type, Value};
use super::writer::{Access, Signature, Variable, Writer};

/// An input, and the variables that an `on each` has for its fields.
type Stream = (Input, Vec<Variable>);

impl Writer {
    pub fn program(&mut self) -> (String, Program) {
        let mut text = self.types();
        let params = self.fields(0..=2, 100, Type::suits_host);
        for param in &params {
            text += &format!("param {}\n", self.spell_fields(std::slice::from_ref(param), ""));
        }
        let params = Record::new("params", &params, self.declare_all("", &params, Access::Param));
        for _ in 0..self.rng.u32(..4) {
            text += &if self.chance(55) { self.function(None, false) } else { self.item(Self::constant) };
        }
        let (streams, is_ordered) = self.inputs(&mut text);
        self.outputs = self.several(1..=2, |this| this.signature("out", 1, Type::suits_host));
        for Signature { name, parameters, .. } in &self.outputs {
            text += &format!("output {name}({})\n", self.spell_fields(parameters, ", "));
        }
        let count = self.pick(&[1, 1, 2, 2, 3]);
        let mut members = vec![(self.name("actor"), 0..0)];
        for _ in 1..count {
            let (name, first) = (self.name("actor"), self.handlers.len());
            let handlers = self.several(1..=2, |this| (name.clone(), this.signature("On", 0, |_| true)));
            self.handlers.extend(handlers);
            members.push((name, first..self.handlers.len()));
        }
        let actor = |(name, numbers): (String, _)| self.scoped(|this| this.actor(&name, numbers, &streams, &mut text));
        let actors = members.into_iter().map(actor).collect();
        let outputs = self.outputs.iter().map(|output| Record::new(&output.name, &output.parameters, Vec::new()));
        let (outputs, inputs) = (outputs.collect(), streams.into_iter().map(|(input, _)| input).collect());
        (text, Program { machine: self.machine.clone(), params, inputs, is_ordered, outputs, actors })
    }

    fn signature(&mut self, stem: &str, least: usize, fits: fn(&Type) -> bool) -> Signature {
        Signature { name: self.name(stem), parameters: self.fields(least..=least + 3, 0, fits), is_generic: false }
    }

    /// One input, or several with timers among them. Says whether they are ordered by their first fields.
    fn inputs(&mut self, text: &mut String) -> (Vec<Stream>, bool) {
        let keys = [
            Type::Time,
            Type::Duration,
            Type::Scalar(Scalar::U32),
            Type::Scalar(Scalar::I16),
            Type::Scalar(Scalar::U64),
        ];
        let key = self.chance(22).then(|| self.pick(&keys));
        let mut timers = if key.is_some() { self.several(0..=3, |this| this.chance(45)) } else { Vec::new() };
        timers.insert(self.rng.usize(..=timers.len()), false);
        let stream = |is_timer: bool| {
            let (name, at) = (self.name("in"), key.clone().map(|ty| Field { name: "at".into(), ty, declared: None }));
            let own = if is_timer { Vec::new() } else { self.fields(1..=4, 0, Type::suits_host) };
            let (fields, period) =
                ([Vec::from_iter(at), own].concat(), is_timer.then(|| self.pick(&[1, 3, 4, 10, 50])));
            let every = period.map(|period| match fields[0].ty {
                Type::Scalar(_) => format!(" every {period}"),
                _ => {
                    format!(" every {}", self.spell_value(&Type::Duration, &Value::integer(Scalar::I64, period), true))
                }
            });
            *text += &format!("input {name}({}){}\n", self.spell_fields(&fields, ", "), every.unwrap_or_default());
            let (first, slots) =
                (self.scope.variables.len(), self.declare_all(&format!("{name}."), &fields, Access::ReadOnly));
            (Input { record: Record::new(&name, &fields, slots), period }, self.scope.variables.split_off(first))
        };
        let streams: Vec<Stream> = timers.into_iter().map(stream).collect();
        if key.is_some() {
            let names: Vec<_> = streams.iter().map(|(input, _)| input.record.name.as_str()).collect();
            *text += &format!("core main {{ steps: per {} by at }}\n", names.join(", "));
        }
        (streams, key.is_some())
    }

    /// The first actor has no handlers. It sends every message and writes every output, which the others may too.
    fn actor(&mut self, name: &str, numbers: Range<usize>, streams: &[Stream], text: &mut String) -> Actor {
        let fields = self.fields(1..=4, 30, |_| true);
        let state = Record::new(name, &fields, self.declare_all("", &fields, Access::Assignable));
        *text += &format!("actor {name} {{\nstate {{\n{}\n}}\n", self.spell_fields(&fields, "\n"));
        let initially = self.member(25, "initially", text, |this| this.block(1..=2, |_| Vec::new()));
        (self.scope.may_emit, self.scope.handlers) = (true, numbers.end..self.handlers.len());
        *text += &self.several(0..=2, |this| this.function(None, true)).concat();

        let each = |(index, (input, variables)): (usize, &Stream)| {
            let has_duties = numbers.is_empty() && index == 0;
            let percent = if has_duties {
                100
            } else if numbers.is_empty() {
                90
            } else {
                25
            };
            self.member(percent, &format!("on each {}", input.record.name), text, |this| {
                this.scope.variables.extend_from_slice(variables);
                this.block(if has_duties { 2..=5 } else { 1..=2 }, |this| this.duties(has_duties))
            })
        };
        let on_each = streams.iter().enumerate().map(each).collect();
        let handler = |number: usize| {
            let Signature { name, parameters, .. } = self.handlers[number].1.clone();
            self.scoped(|this| {
                let slots = this.declare_all("", &parameters, Access::ReadOnly);
                let body = this.block(1..=3, |this| this.duties(false));
                *text += &format!("on {name}({}) {body}\n", this.spell_fields(&parameters, ", "));
                (slots, body)
            })
        };
        let handlers = numbers.clone().map(handler).collect();
        self.scope.handlers = 0..0;
        let finally = self.member(25, "finally", text, |this| this.block(0..=1, |this| this.duties(false)));
        *text += "}\n";
        Actor { state, on_each, numbers, handlers, initially, finally }
    }

    /// A member of an actor that is there by this chance.
    fn member(
        &mut self,
        percent: u32,
        head: &str,
        text: &mut String,
        body: impl FnOnce(&mut Self) -> Statement,
    ) -> Option<Statement> {
        let (is_cut, body) = self.chance(percent).then(|| (self.is_cut(), self.scoped(body)))?;
        (!is_cut).then_some(body).inspect(|body| *text += &format!("{head} {body}\n"))
    }

    /// The sends that end a block: all that are possible, or else a few.
    fn duties(&mut self, all: bool) -> Vec<Statement> {
        let mut sends = Vec::new();
        let mut add = |this: &mut Self, write: fn(&mut Self, usize) -> Statement, number| {
            if all || this.chance(30) {
                let (is_cut, send) = (this.is_cut(), write(this, number));
                sends.extend((!is_cut).then_some(send));
            }
        };
        self.scope.handlers.clone().for_each(|handler| add(self, Self::forward, handler));
        (0..self.outputs.len()).for_each(|output| add(self, Self::emit, output));
        sends
    }
}
