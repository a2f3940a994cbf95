//! Programs like real monitors: a few actors with modes, latches, timers and filters, whose alarms are rare.

use l1c::scalar::Scalar;

use super::kernel::State;
use super::{BOOL, Effect, Generator, Signature, Type, Variable, is_number};

impl Generator {
    /// A chain of actors. Each gets its messages from the leaf or the actor before it.
    pub(super) fn monitor(&mut self) {
        let mut input = self.signature("input", 2..=5);
        input.fields.extend(self.several(0..=3, |this| Variable::read_only(this.name("x"), BOOL)));
        say!(self, "input {input}");
        let actors = self.several(1..=3, |this| this.name("actor"));
        let mut outputs = Vec::new();
        let mut messages = Vec::new();
        self.block("leaf feed", &[], |this| {
            this.reads(&input);
            let fields: Vec<_> = input.fields.iter().map(|field| field.through(&input.name)).collect();
            this.block("process", &[], |this| messages = this.send(&actors[0], &fields));
        });
        let mut shown = Vec::new();
        for (index, name) in actors.iter().enumerate() {
            let (mut state, mut sent) = (State::new(), Vec::new());
            self.block(&format!("actor {name}"), &[], |this| {
                let mut fields = Vec::new();
                for (number, message) in messages.iter().enumerate() {
                    this.block(&format!("on {message}"), &[&fields[..], &message.fields].concat(), |this| {
                        let outer = this.scope.len();
                        this.several(if number == 0 { 3..=7 } else { 1..=2 }, |this| {
                            this.rule(&mut state, &mut outputs)
                        });
                        if this.chance(40) {
                            this.idiom(&mut state);
                        }
                        if let Some(next) = actors.get(index + 1).filter(|_| number == 0) {
                            let results = this.scope[outer - message.fields.len()..].to_vec();
                            sent = this.send(next, &results[results.len().saturating_sub(6)..]);
                        }
                    });
                    fields = state.iter().map(|(field, _)| field.clone()).collect();
                }
                this.state(&state);
                if !fields.is_empty() {
                    let names: Vec<_> = fields.iter().map(|field| field.path.as_str()).collect();
                    say!(this, "window all : ({}) readers(report)", names.join(", "));
                    shown.push((name.clone(), fields));
                }
            });
            messages = sent;
        }
        self.block("leaf report", &[], |this| {
            this.reads(&input);
            for (actor, fields) in &shown {
                say!(this, "reads {actor}.all");
                this.scope.extend(fields.iter().map(|field| field.through(&format!("{actor}.all"))));
            }
            this.block("process", &[], |this| this.perhaps(50, |this| this.report(&mut outputs)));
        });
        outputs.iter().for_each(|output| say!(self, "output {output}"));
        self.schedule(Some(&input), &actors, &["feed".into(), "report".into()]);
    }

    /// Passes values on: always, sometimes, as one of several messages, or in a loop. Gives the messages.
    fn send(&mut self, actor: &str, values: &[Variable]) -> Vec<Signature> {
        let fields = values.iter().map(|value| Variable::read_only(self.name("x"), value.ty)).collect();
        let mut messages = vec![Signature { name: self.name("On"), fields, result: None }];
        let paths: Vec<_> = values.iter().map(|value| value.path.as_str()).collect();
        let forward = format!("forward({actor}, {}({}))", messages[0].name, paths.join(", "));
        let others = self.pick(&[0, 0, 0, 1, 2, 3]);
        messages.extend(self.several(others..=others, |this| this.signature("On", 0..=2)));
        let is_exclusive = self.chance(60);
        for (number, message) in messages[1..].iter().enumerate() {
            let joint = if number == 0 {
                ""
            } else if is_exclusive {
                "} else "
            } else {
                "}\n"
            };
            let head = format!("{joint}if {} {{", self.event());
            head.lines().for_each(|line| self.line(line));
            self.effect(&Effect::Forward(actor.into(), message.clone()));
        }
        if others > 0 {
            self.line(if is_exclusive { "} else {" } else { "}" });
        }
        match self.rng.u32(..100) {
            0..8 => self.block("for k in 0..2", &[], |this| this.perhaps(60, |this| this.line(&forward))),
            _ => self.perhaps(15, |this| this.line(&forward)),
        }
        if others > 0 && is_exclusive {
            self.line("}");
        }
        messages
    }

    /// A condition as a monitor has them: flags and thresholds, joined.
    fn event(&mut self) -> String {
        match self.rng.u32(..100) {
            0..18 => format!("({} {} {})", self.event(), self.pick(&["&&", "&&", "||"]), self.event()),
            18..55 if let Some(flag) = self.variable_that(|it| it.ty == BOOL && it.lengths.is_empty()) => {
                if self.chance(25) { format!("(!{})", flag.path) } else { flag.path }
            }
            18..92 if let Some(value) = self.variable_that(|it| it.ty != BOOL && it.lengths.is_empty()) => {
                let orders: &[_] =
                    if let Type::Enum(_) = value.ty { &["==", "!="] } else { &["<", ">", ">", ">=", "=="] };
                format!("({} {} {})", value.path, self.pick(orders), self.literal(value.ty))
            }
            92..94 => format!("(step() {} {})", self.pick(&["<", "<=", "==", "!=", ">", ">="]), self.span() - 1),
            _ => self.condition(1),
        }
    }

    fn when(&mut self, body: impl FnOnce(&mut Self)) {
        let head = format!("if {}", self.event());
        self.block(&head, &[], body);
    }

    /// A field that the rest of the handler can see.
    fn shown_field(&mut self, state: &mut State, ty: Type) -> String {
        let field = Variable { path: self.name("s"), ty, lengths: Vec::new(), is_writable: true };
        let is_count = matches!(ty, Type::Scalar(scalar) if scalar.is_integer());
        state.push((field.clone(), is_count.then(|| "0".into())));
        self.scope.push(field.clone());
        field.path
    }

    /// Emits some values, perhaps with work that nothing else needs, to a new output.
    fn report(&mut self, outputs: &mut Vec<Signature>) {
        if let Some(output) = outputs.last().cloned().filter(|_| outputs.len() > 2 || self.chance(30)) {
            return self.effect(&Effect::Emit(output));
        }
        let mut values = self.several(1..=4, |this| {
            let ty = this.variable_that(|_| true).map_or(BOOL, |variable| variable.ty);
            let depth = this.pick(&[0, 0, 0, 2]);
            (this.expression(ty, depth), ty)
        });
        values.extend(self.chance(50).then(|| ("step()".into(), Type::Scalar(Scalar::U64))));
        let (values, fields): (Vec<_>, _) =
            values.into_iter().map(|(value, ty)| (value, Variable::read_only(self.name("y"), ty))).unzip();
        let name = self.name("o");
        say!(self, "emit({name}({}))", values.join(", "));
        outputs.push(Signature { name, fields, result: None });
    }

    fn rule(&mut self, state: &mut State, outputs: &mut Vec<Signature>) {
        match self.rng.u32(..100) {
            0..12 => self.modes(state, outputs),
            12..32 => self.latch(state),
            32..48 => self.timer(state),
            48..60 => self.signal(state),
            60..63 => self.slots(state),
            63..65 => self.sampled_ring(state),
            65..70 => self.recurrence(state),
            70..78 => self.when(|this| {
                let count = this.shown_field(state, Type::Scalar(Scalar::U32));
                say!(this, "{count} += 1");
                this.report(outputs);
            }),
            78..83 if let Some(watched) = self.variable_that(|it| it.lengths.is_empty()) => {
                let last = self.shown_field(state, watched.ty);
                self.block(&format!("if ({} != {last})", watched.path), &[], |this| this.report(outputs));
                say!(self, "{last} = {}", watched.path);
            }
            83..87 => {
                let flags = self.shown_field(state, Type::Scalar(Scalar::U8));
                for bit in 0..self.rng.u32(2..5) {
                    self.when(|this| say!(this, "{flags} {}= {}", this.pick(&["|", "|", "&", "^"]), 1 << bit));
                }
            }
            87..91 => self.channels(state),
            91..93 => self.tallies(state),
            93..96 => self.recurrence(state),
            _ => self.statements(1..=1),
        }
    }

    /// A state machine, whose transitions reset a timer, and some of which wait for it.
    fn modes(&mut self, state: &mut State, outputs: &mut Vec<Signature>) {
        let byte = Type::Scalar(Scalar::U8);
        let ty = self.palette.iter().copied().find(|ty| matches!(ty, Type::Enum(2..=5))).unwrap_or(byte);
        let count = if let Type::Enum(count) = ty { count } else { self.rng.u32(2..6) };
        let member = |number: u32| if ty == byte { number.to_string() } else { format!("{ty}.M{number}") };
        let (mode, timer) = (self.shown_field(state, ty), self.shown_field(state, Type::Scalar(Scalar::U16)));
        for number in 0..count {
            match number {
                0 => say!(self, "if ({mode} == {}) {{", member(0)),
                _ if number == count - 1 => self.line("} else {"),
                _ => say!(self, "}} else if ({mode} == {}) {{", member(number)),
            }
            let is_timed = self.chance(35);
            if is_timed {
                say!(self, "{timer} += 1");
            }
            for exit in 0..self.pick(&[1, 1, 2]) {
                let test = if is_timed && exit == 0 { format!("({timer} >= {})", self.span()) } else { self.event() };
                self.block(&format!("if {test}"), &[], |this| {
                    say!(
                        this,
                        "{mode} = {}",
                        member(if exit == 0 { (number + 1) % count } else { this.rng.u32(..count) })
                    );
                    say!(this, "{timer} = 0");
                    if this.chance(12) {
                        this.report(outputs);
                    }
                });
            }
        }
        self.line("}");
    }

    /// A number of steps to wait, near the sizes of vectors and words or not.
    fn span(&mut self) -> u32 {
        self.pick(&[1, 2, 3, 5, 8, 15, 30, 32, 63, 64, 65, 100])
    }

    /// One bool of state: set and reset, an edge, or an operator of past-time logic.
    fn latch(&mut self, state: &mut State) {
        let (a, b) = (self.event(), self.event());
        let s = self.shown_field(state, BOOL);
        match self.rng.u32(..7) {
            0 | 1 => {
                say!(self, "if {a} {{");
                say!(self, "{s} = true");
                say!(self, "}} else if {b} {{");
                say!(self, "{s} = false");
                self.line("}");
            }
            2 => say!(self, "{s} = (({s} || {a}) && (!{b}))"),
            3 => say!(self, "{s} = ({b} || ({a} && {s}))"),
            4 => say!(self, "{s} {}= {a}", self.pick(&["|", "&", "^"])),
            _ => {
                self.share(Scalar::Bool, &format!("({a} && (!{s}))"));
                say!(self, "{s} = {a}");
            }
        }
    }

    /// Counts the steps for which something has held, or down from when it did.
    fn timer(&mut self, state: &mut State) {
        let scalar = self.pick(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U32, Scalar::I32, Scalar::U64]);
        let (event, span) = (self.event(), self.span());
        let s = self.shown_field(state, Type::Scalar(scalar));
        match self.rng.u32(..6) {
            0 => say!(self, "{s} = (if {event} {{ ({s} + 1) }} else {{ 0 }})"),
            1 => say!(self, "{s} = (if {event} {{ min(({s} + 1), {span}) }} else {{ 0 }})"),
            2 => say!(self, "{s} = (if {event} {{ {span} }} else if ({s} > 0) {{ ({s} - 1) }} else {{ 0 }})"),
            3 => say!(self, "{s} = (if {event} {{ min(({s} + 2), {span}) }} else {{ (max({s}, 1) - 1) }})"),
            4 => say!(self, "{s} = (({s} << 1) | ({event} as {scalar}))"),
            _ => {
                say!(self, "{s} += 1");
                self.block(&format!("if (({s} > {span}) || {event})"), &[], |this| say!(this, "{s} = 0"));
            }
        }
        let (order, bound) = (self.pick(&[">=", ">=", "==", ">"]), self.pick(&[span, span, 0, 1]));
        let test = if self.chance(30) {
            let param = self.name("p");
            self.late_items += &format!("param {param}: {scalar} = {bound}\n");
            if self.rng.bool() { format!("({s} {order} {param})") } else { format!("({param} {order} {s})") }
        } else {
            format!("({s} {order} {bound})")
        };
        self.share(Scalar::Bool, &test);
    }

    /// A number that follows another: filtered, limited, held, or summed up to a clamp.
    fn signal(&mut self, state: &mut State) {
        let (scalar, depth) = (self.scalar_that(is_number), self.rng.u32(0..=2));
        let ty = Type::Scalar(scalar);
        let value = self.expression(ty, depth);
        let (x, event, plus) = (self.share(scalar, &value), self.event(), self.plus(scalar));
        let (s, minus, limit) = (self.shown_field(state, ty), plus.replace('+', "-"), self.span());
        match self.rng.u32(..7) {
            0 if scalar.is_float() => say!(self, "{s} += (0.25 * ({x} - {s}))"),
            0 | 1 => say!(self, "{s} = (({s} {minus} ({s} / 4)) {plus} ({x} / 4))"),
            2 => say!(self, "{s} = min(max({x}, ({s} {minus} 2)), ({s} {plus} 2))"),
            3 => self.block(&format!("if {event}"), &[], |this| say!(this, "{s} = {x}")),
            4 => say!(self, "{s} = (if {event} {{ {x} }} else {{ {}({s}, {x}) }})", self.pick(&["min", "max"])),
            _ => {
                say!(self, "{s} {plus}= {x}");
                say!(self, "if ({s} > {limit}) {{");
                say!(self, "{s} = {limit}");
                say!(self, "}} else if {event} {{");
                say!(self, "{s} = 0");
                self.line("}");
            }
        }
    }

    /// A timer and a latch for each of several channels, which are the bits of a value.
    fn channels(&mut self, state: &mut State) {
        let (count, span) = (self.pick(&[2, 3, 4, 8]), self.span());
        let value = self.expression(Type::Scalar(Scalar::U8), 1);
        let (bits, active) = (self.share(Scalar::U8, &value), self.share(Scalar::U8, "0"));
        let timers = self.add_field(state, Scalar::U16, &[count], Some(format!("[0; {count}]")));
        let latches = self.add_field(state, Scalar::Bool, &[count], None);
        self.block(&format!("for k in 0..{count}"), &[], |this| {
            say!(this, "if ((({bits} >> k) & 1) == 0) {{");
            say!(this, "{timers}[k] = 0");
            say!(this, "}} else if ({timers}[k] < {span}) {{");
            say!(this, "{timers}[k] += 1");
            this.line("} else {");
            say!(this, "{latches}[k] = {}", this.event());
            this.line("}");
            this.block(&format!("if {latches}[k]"), &[], |this| say!(this, "{active} |= (1 << k)"));
        });
    }

    /// A small array, of which the record picks the element to read and to write.
    fn slots(&mut self, state: &mut State) {
        let (scalar, count) = (self.scalar_that(is_number), self.pick(&[2, 3, 5, 8, 12]));
        let (slots, plus) = (self.add_field(state, scalar, &[count], None), self.plus(scalar));
        let element = format!("{slots}[{}]", self.index(count, 1));
        let (old, value) = (self.share(scalar, &element), self.expression(Type::Scalar(scalar), 1));
        self.perhaps(50, |this| match this.rng.u32(..4) {
            3 => this.block(&format!("for k in 0..{count}"), &[], |this| say!(this, "{slots}[k] {plus}= {value}")),
            0 => say!(this, "{element} = ({old} {plus} 1)"),
            1 => say!(this, "{slots}[{}] = {value}", this.index(count, 0)),
            _ => say!(this, "{element} = max({old}, {value})"),
        });
    }

    /// A ring that only some steps fill.
    fn sampled_ring(&mut self, state: &mut State) {
        let (scalar, count) = (self.scalar_that(is_number), self.pick(&[4, 12, 32]));
        let (ring, head) =
            (self.add_field(state, scalar, &[count], None), self.shown_field(state, Type::Scalar(Scalar::U32)));
        let (oldest, value) = (self.shown_field(state, Type::Scalar(scalar)), self.expression(Type::Scalar(scalar), 1));
        self.when(|this| {
            say!(this, "{oldest} = {ring}[({head} % {count})]");
            say!(this, "{ring}[({head} % {count})] = {value}");
            say!(this, "{head} = (({head} +% 1) % {count})");
        });
    }

    /// More fields than there are registers.
    fn tallies(&mut self, state: &mut State) {
        let (scalar, count) = (self.scalar_that(is_number), self.pick(&[12, 20, 70]));
        let (mut before, plus) = (self.expression(Type::Scalar(scalar), 0), self.plus(scalar));
        for _ in 0..count {
            let field = self.add_field(state, scalar, &[], Some("0".into()));
            match self.rng.u32(..8) {
                0 => self.when(|this| say!(this, "{field} {plus}= 1")),
                1 => say!(self, "{field} = max({field}, {before})"),
                _ => say!(self, "{field} = (({field} / 2) {plus} ({before} / 2))"),
            }
            before = field;
        }
        self.share(scalar, &before);
    }
}
