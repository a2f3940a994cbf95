//! Programs of the shapes that vectorise across steps: one handler, made of a few recurrences that feed each other.

use l1c::scalar::Scalar;

use super::{Effect, Family, Generator, Signature, Type, Variable, is_number};

/// The state that the recurrences have asked for, each field with its initial value if that matters.
pub type State = Vec<(Variable, Option<String>)>;

impl Generator {
    pub(super) fn kernel(&mut self) {
        let input = self.stream("input");
        match self.rng.u32(..100) {
            _ if self.family == Family::Loops => {}
            0..8 => return self.map(&input),
            8..30 => return self.sweep(&input),
            _ => {}
        }
        let message = Signature { name: "Record".into(), ..input.clone() };
        let (mut state, mut outputs) = (State::new(), Vec::new());
        self.block("actor kernel", &[], |this| {
            this.block(&format!("on {message}"), &message.fields, |this| {
                let most = if this.family == Family::Loops { 1 } else { 4 };
                this.several(1..=most, |this| this.recurrence(&mut state));
                outputs = this.several(1..=2, Self::results);
            });
            this.state(&state);
        });
        outputs.iter().for_each(|output| say!(self, "output {output}"));
        self.block("leaf feed", &[], |this| {
            this.reads(&input);
            this.block("process", &[], |this| {
                let fields: Vec<_> = input.fields.iter().map(|field| field.through(&input.name).path).collect();
                this.perhaps(10, |this| say!(this, "forward(kernel, Record({}))", fields.join(", ")));
            });
        });
        self.schedule(Some(&input), &["kernel".into()], &["feed".into()]);
    }

    pub(super) fn state(&mut self, state: &State) {
        self.block("state", &[], |this| {
            for (field, value) in state {
                match value {
                    Some(value) => say!(this, "{} = {value}", field.declaration()),
                    None => this.field(field),
                }
            }
        });
    }

    /// No state, and one formula for every field of a type.
    fn map(&mut self, input: &Signature) {
        say!(self, "output {}", Signature { name: "mapped".into(), ..input.clone() });
        self.block("leaf map", &[], |this| {
            say!(this, "reads {}", input.name);
            let seed = this.rng.u64(..);
            let formula = |field: &Variable| {
                let mut formula = String::new();
                this.rng.seed(seed);
                this.scoped(&[field.through(&input.name)], |this| formula = this.expression(field.ty, 2));
                formula
            };
            let fields: Vec<_> = input.fields.iter().map(formula).collect();
            this.block("process", &[], |this| say!(this, "emit(mapped({}))", fields.join(", ")));
        });
        self.schedule(Some(input), &[], &["map".into()]);
    }

    /// No state, and many single operations on the fields. Only the first is likely to fault.
    fn sweep(&mut self, input: &Signature) {
        let fields =
            self.several(4..=12, |this| Variable::read_only(this.name("y"), Type::Scalar(this.scalar_that(is_number))));
        let output = Signature { name: "swept".into(), fields, result: None };
        say!(self, "output {output}");
        self.block("leaf sweep", &[], |this| {
            this.reads(input);
            this.block("process", &[], |this| {
                this.risk = 100;
                for Variable { path, ty, .. } in &output.fields {
                    let Type::Scalar(scalar) = *ty else { continue };
                    let (x, constant) = (this.expression(*ty, 0), this.literal(*ty));
                    let value = match this.rng.u32(..10) {
                        0..7 if this.risk > 0 => {
                            format!("({x} {} {})", this.pick(&["+", "+", "-", "*"]), this.operand(*ty, 0))
                        }
                        0..3 if scalar.is_float() => format!("({x} {} {constant})", this.pick(&["+", "-", "*", "/"])),
                        _ if scalar.is_float() && this.chance(15) => {
                            format!("({x} {} {})", this.pick(&["+", "-", "*"]), this.pick(&["0.0", "-0.0"]))
                        }
                        _ if scalar.is_float() => this.float(scalar, 0),
                        0..3 => format!("({x} {} {})", this.pick(&["/", "%"]), this.divisor(scalar, 0)),
                        3..6 => this.probe(*ty, 0),
                        _ => this.integer(scalar, 0),
                    };
                    say!(this, "let {path} = {value}");
                    this.risk = 0;
                }
                let paths: Vec<_> = output.fields.iter().map(|field| field.path.as_str()).collect();
                say!(this, "emit(swept({}))", paths.join(", "));
            });
        });
        self.schedule(Some(input), &[], &["sweep".into()]);
    }

    /// Emits what has been computed to a new output: always, sometimes, or more than once.
    fn results(&mut self) -> Signature {
        let shown = match self.pick(&[0, 0, 0, 0, 2, 4, 8]) {
            0 => self.several(1..=3, |this| this.variable_that(|it| it.lengths.is_empty())),
            last => {
                let plain: Vec<_> = self.scope.iter().filter(|it| it.lengths.is_empty()).cloned().map(Some).collect();
                plain[plain.len().saturating_sub(last)..].to_vec()
            }
        };
        let shown = shown.into_iter().flatten();
        let (paths, fields): (Vec<_>, _) =
            shown.map(|it| (it.path, Variable::read_only(self.name("y"), it.ty))).unzip();
        let output = Signature { name: self.name("o"), fields, result: None };
        self.perhaps(35, |this| say!(this, "emit({}({}))", output.name, paths.join(", ")));
        if self.chance(12) {
            self.perhaps(60, |this| this.effect(&Effect::Emit(output.clone())));
        }
        output
    }

    pub(super) fn add_field(
        &mut self,
        state: &mut State,
        scalar: Scalar,
        lengths: &[u32],
        value: Option<String>,
    ) -> String {
        let field =
            Variable { path: self.name("s"), ty: Type::Scalar(scalar), lengths: lengths.into(), is_writable: true };
        state.push((field.clone(), value));
        field.path
    }

    /// Gives later code a name for a value.
    pub(super) fn share(&mut self, scalar: Scalar, value: &str) -> String {
        let local = Variable::read_only(self.name("r"), Type::Scalar(scalar));
        say!(self, "let {} = {value}", local.declaration());
        self.scope.push(local.clone());
        local.path
    }

    pub(super) fn recurrence(&mut self, state: &mut State) {
        let scalar = self.scalar_that(is_number);
        let depth = self.rng.u32(0..=2);
        let value = self.expression(Type::Scalar(scalar), depth);
        let x = self.share(scalar, &value);
        match self.rng.u32(..100) {
            0..28 if self.family == Family::Loops => self.stencil(state, scalar, &x),
            28..58 if self.family == Family::Loops => self.array_loops(state, scalar, &x),
            58..88 if self.family == Family::Loops => self.scan(state, scalar, &x),
            88..94 if self.family == Family::Loops => self.layer(state, scalar, &x),
            _ if self.family == Family::Loops => self.bank(state, scalar, &x),
            0..42 => self.fold(state, scalar, &x),
            42..50 => self.automaton(state),
            50..54 => self.matrix(state, scalar, &x),
            54..66 => self.ring(state, scalar, &x),
            66..73 => self.shift_register(state, scalar, &x),
            73..80 => self.histogram(state, scalar, &x),
            80..83 => self.array_loops(state, scalar, &x),
            83..84 => self.bank(state, scalar, &x),
            84..88 if let Some(table) = self.variable_that(|it| !it.lengths.is_empty()) => {
                let element = self.element(&table, 1);
                let converted = self.convert(&element, table.ty, Type::Scalar(scalar));
                self.share(scalar, &converted);
            }
            88..94 => self.statements(1..=2),
            94..96 => self.checksum(state, &x, scalar),
            _ => {}
        }
    }

    pub(super) fn plus(&mut self, scalar: Scalar) -> &'static str {
        if scalar.is_float() || (scalar.size() >= 4 && self.chance(70)) || self.dares() { "+" } else { "+%" }
    }

    /// One scalar of state. Later code sees its value before the step, after it, or not at all.
    fn fold(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (s, plus) = (self.add_field(state, scalar, &[], None), self.plus(scalar));
        let (extreme, order) = (self.pick(&["min", "max"]), self.pick(&["<", ">", "<=", ">="]));
        let ty = Type::Scalar(scalar);
        if self.chance(30) {
            self.share(scalar, &s);
        }
        self.perhaps(35, |this| match this.rng.u32(..24) {
            0..3 => say!(this, "{s} {plus}= {x}"),
            3 => say!(this, "{s} {plus}= 1"),
            4 => say!(this, "{s} {}= {x}", plus.replace('+', "-")),
            5 => say!(this, "{s} = {extreme}({s}, {x})"),
            6 => say!(this, "{s} = {extreme}({x}, {s})"),
            7 => say!(this, "{s} = (if ({x} {order} {s}) {{ {x} }} else {{ {s} }})"),
            8 if scalar.is_integer() => say!(this, "{s} {}= {x}", this.pick(&["&", "|", "^"])),
            8..11 => say!(this, "{s} = {x}"),
            11 => say!(this, "{s} = (if {} {{ {} }} else {{ ({s} {plus} {x}) }})", this.condition(0), this.literal(ty)),
            12 => say!(this, "{s} = {extreme}(({s} {plus} {x}), {})", this.literal(ty)),
            14 | 15 if scalar.is_integer() => {
                say!(this, "{s} = (({s} *% {}) {} {x})", this.literal(ty), this.pick(&["+%", "^"]))
            }
            16 if scalar.is_integer() => {
                let (shift, bit, mask) =
                    (this.rng.u32(1..4), this.condition(0), this.pick(&[7, 127, scalar.greatest()]));
                say!(this, "{s} = ((({s} << {shift}) | ({bit} as {ty})) & {mask})");
            }
            17 if scalar.is_integer() => {
                say!(this, "{s} = (if {} {{ 0 }} else {{ (({s} * 10) + ({x} & 7)) }})", this.condition(0))
            }
            18 => {
                let (sum, limit) = (format!("({s} {plus} {x})"), this.literal(ty));
                say!(this, "{s} = (if ({sum} {order} {limit}) {{ {sum} }} else {{ {s} }})");
            }
            19 | 20 if scalar.is_float() => {
                say!(this, "{s} = (({s} * {}) + {x})", this.pick(&["0.5", "0.8", "-0.25", "0.99"]))
            }
            19 | 20 => {
                let (resets, start, factor) = (this.condition(0), this.literal(ty), this.literal(ty));
                say!(this, "{s} = (if {resets} {{ {start} }} else {{ (({s} ^ {x}) *% {factor}) }})");
            }
            13 => say!(this, "{s} = (({s} / 2) {plus} {x})"),
            _ => this
                .scoped(&[Variable::read_only(s.clone(), ty)], |this| say!(this, "{s} = {}", this.expression(ty, 2))),
        });
        if self.chance(10) {
            self.perhaps(100, |this| say!(this, "{s} = {}", this.literal(ty)));
        }
        if self.chance(65) {
            self.share(scalar, &s);
        }
    }

    /// One or two cells of few values, which move on by conditions or by a table.
    fn automaton(&mut self, state: &mut State) {
        let cells = self.several(1..=2, |this| {
            let (count, scalar) =
                (this.pick(&[2, 2, 3, 4, 5, 8]), this.pick(&[Scalar::U8, Scalar::U8, Scalar::U32, Scalar::I64]));
            let start = this.rng.u32(..count).to_string();
            (this.add_field(state, scalar, &[], Some(start)), scalar, count)
        });
        let is_on = self.add_field(state, Scalar::Bool, &[], None);
        for &(ref s, scalar, count) in &cells {
            let (other, _, others) = self.pick(&cells);
            match self.rng.u32(..5) {
                0 => {
                    let (table, rows) =
                        (self.name("T"), self.initial(&[count, 4], &|this| this.rng.u32(..count).to_string()));
                    self.late_items += &format!("const {table}: [[{scalar}; 4]; {count}] = {rows}\n");
                    say!(self, "{s} = {table}[{s}][{}]", self.index(4, 1));
                }
                1 => say!(self, "{s} = (if {} {{ min(({s} + 1), {}) }} else {{ 0 }})", self.condition(0), count - 1),
                2 => self.perhaps(90, |this| say!(this, "{s} = (({s} + 1) % {count})")),
                _ => {
                    for _ in 0..self.rng.u32(1..=4) {
                        let head = format!(
                            "if (({other} == {}) && ({is_on} || {}))",
                            self.rng.u32(..others),
                            self.condition(0)
                        );
                        self.block(&head, &[], |this| say!(this, "{s} = {}", this.rng.u32(..count)));
                    }
                }
            }
            self.share(scalar, s);
        }
        if self.chance(50) {
            say!(self, "{is_on} = (if {is_on} {{ {} }} else {{ {} }})", self.condition(0), self.condition(0));
            self.share(Scalar::Bool, &is_on);
        }
    }

    /// A CRC, bit by bit.
    fn checksum(&mut self, state: &mut State, x: &str, from: Scalar) {
        let scalar = self.pick(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]);
        let (crc, polynomial) = (self.add_field(state, scalar, &[], None), scalar.wrap(self.rng.u64(..)));
        let (bit, shift) = self.pick(&[(1, ">>"), (1u64 << (scalar.bits() - 1), "<<")]);
        say!(self, "{crc} ^= {}", self.convert(x, Type::Scalar(from), Type::Scalar(scalar)));
        let head = format!("for k in 0..{}", self.pick(&[7, 8, 8, 9, 16]));
        self.block(&head, &[], |this| {
            let shifted = format!("({crc} {shift} 1)");
            say!(this, "{crc} = (if (({crc} & {bit}) != 0) {{ ({shifted} ^ {polynomial}) }} else {{ {shifted} }})");
        });
        self.share(scalar, &crc);
    }
}
