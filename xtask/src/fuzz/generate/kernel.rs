//! Programs of the shapes that vectorise across steps: one handler, made of a few recurrences that feed each other.

use l1c::scalar::Scalar;

use super::{Effect, Generator, Signature, Type, Variable, is_number};

/// The state that the recurrences have asked for, each field with its initial value if that matters.
type State = Vec<(Variable, Option<String>)>;

impl Generator {
    pub(super) fn kernel(&mut self) {
        let input = self.stream("input");
        if self.chance(12) {
            return self.map(&input);
        }
        let message = Signature { name: "Record".into(), ..input.clone() };
        let (mut state, mut outputs) = (State::new(), Vec::new());
        self.block("actor kernel", &[], |this| {
            this.block(&format!("on {message}"), &message.fields, |this| {
                this.several(1..=4, |this| this.recurrence(&mut state));
                outputs = this.several(1..=2, Self::results);
            });
            this.block("state", &[], |this| {
                for (field, value) in &state {
                    match value {
                        Some(value) => say!(this, "{} = {value}", field.declaration()),
                        None => this.field(field),
                    }
                }
            });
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

    /// Emits what has been computed to a new output: always, sometimes, or more than once.
    fn results(&mut self) -> Signature {
        let shown = self.several(1..=3, |this| this.variable_that(|it| it.lengths.is_empty())).into_iter().flatten();
        let (paths, fields): (Vec<_>, _) =
            shown.map(|it| (it.path, Variable::read_only(self.name("y"), it.ty))).unzip();
        let output = Signature { name: self.name("o"), fields, result: None };
        self.perhaps(35, |this| say!(this, "emit({}({}))", output.name, paths.join(", ")));
        if self.chance(12) {
            self.perhaps(60, |this| this.effect(&Effect::Emit(output.clone())));
        }
        output
    }

    fn add_field(&mut self, state: &mut State, scalar: Scalar, lengths: &[u32], value: Option<String>) -> String {
        let field =
            Variable { path: self.name("s"), ty: Type::Scalar(scalar), lengths: lengths.into(), is_writable: true };
        state.push((field.clone(), value));
        field.path
    }

    /// Gives later code a name for a value.
    fn share(&mut self, scalar: Scalar, value: &str) -> String {
        let local = Variable::read_only(self.name("r"), Type::Scalar(scalar));
        say!(self, "let {} = {value}", local.declaration());
        self.scope.push(local.clone());
        local.path
    }

    fn recurrence(&mut self, state: &mut State) {
        let scalar = self.scalar_that(is_number);
        let depth = self.rng.u32(0..=2);
        let value = self.expression(Type::Scalar(scalar), depth);
        let x = self.share(scalar, &value);
        match self.rng.u32(..100) {
            0..38 => self.fold(state, scalar, &x),
            38..46 => self.automaton(state),
            46..50 => self.matrix(state, scalar, &x),
            50..60 => self.ring(state, scalar, &x),
            60..66 => self.shift_register(state, scalar, &x),
            66..72 => self.histogram(state, scalar, &x),
            72..78 => self.bank(state, scalar, &x),
            78..84 if let Some(table) = self.variable_that(|it| !it.lengths.is_empty()) => {
                let element = self.element(&table, 1);
                let converted = self.convert(&element, table.ty, Type::Scalar(scalar));
                self.share(scalar, &converted);
            }
            84..90 => self.statements(1..=2),
            _ => {}
        }
    }

    fn plus(&mut self, scalar: Scalar) -> &'static str {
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
        self.perhaps(35, |this| match this.rng.u32(..21) {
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

    /// A small matrix times a vector of state.
    fn matrix(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (size, plus, next) = (self.rng.u32(2..=4), self.plus(scalar), self.name("v"));
        let (times, values) =
            (plus.replace('+', "*"), self.initial(&[size, size], &|this| this.literal(Type::Scalar(scalar))));
        let (matrix, vector) =
            (self.add_field(state, scalar, &[size, size], Some(values)), self.add_field(state, scalar, &[size], None));
        say!(self, "let {next}: [{scalar}; {size}] = [{x}; {size}]");
        self.block(&format!("for j in 0..{size}"), &[], |this| {
            this.block(&format!("for k in 0..{size}"), &[], |this| {
                say!(this, "{next}[j] {plus}= ({matrix}[j][k] {times} {vector}[k])");
                if this.chance(30) {
                    say!(this, "{matrix}[j][k] = (({matrix}[j][k] / 2) {plus} {x})");
                }
            });
        });
        self.block(&format!("for j in 0..{size}"), &[], |this| say!(this, "{vector}[j] = ({next}[j] / 8)"));
        self.share(scalar, &format!("{vector}[{}]", size - 1));
    }

    fn ring(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.pick(&[1, 2, 3, 4, 7, 8, 16, 20, 32, 64, 100]);
        let ring = self.add_field(state, scalar, &[length], None);
        let (start, head_type) =
            (self.rng.u32(..length), self.pick(&[Scalar::U32, Scalar::U64, Scalar::I32, Scalar::U8]));
        let head = match self.chance(15) {
            true => format!("(step() % {length})"),
            false => self.add_field(state, head_type, &[], Some(start.to_string())),
        };
        let oldest = self.share(scalar, &format!("{ring}[{head}]"));
        say!(self, "{ring}[{head}] = {x}");
        let plus = self.plus(scalar);
        match self.rng.u32(..5) {
            0 => {
                let sum = self.add_field(state, scalar, &[], Some("0".into()));
                say!(self, "{sum} = (({sum} {plus} {x}) {} {oldest})", plus.replace('+', "-"));
                self.share(scalar, &sum);
            }
            1 => {
                let back = self.rng.u32(..=length);
                self.share(scalar, &format!("{ring}[((({head} + {length}) - {back}) % {length})]"));
            }
            3 => {
                let (total, extreme) = (self.share(scalar, x), self.pick(&["min", "max", ""]));
                self.block(&format!("for k in 0..{length}"), &[], |this| match extreme {
                    "" => say!(this, "{total} {plus}= {ring}[k]"),
                    _ => say!(this, "{total} = {extreme}({total}, {ring}[k])"),
                });
            }
            2 if length <= 20 => {
                let sum = self.share(scalar, "0");
                self.block(&format!("for k in 0..{length}"), &[], |this| {
                    say!(this, "{sum} {plus}= {ring}[(((({head} as i64) + {length}) - k) % {length})]");
                });
            }
            _ => {}
        }
        match self.rng.u32(..4) {
            _ if head.starts_with('(') => {}
            0 => say!(self, "{head} = (if ({head} == {}) {{ 0 }} else {{ ({head} + 1) }})", length - 1),
            1 if length.is_power_of_two() => say!(self, "{head} = (({head} + 1) & {})", length - 1),
            _ => self.perhaps(8, |this| say!(this, "{head} = (({head} + 1) % {length})")),
        }
    }

    fn shift_register(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.rng.u32(2..=9);
        let register = self.add_field(state, scalar, &[length], None);
        self.perhaps(10, |this| {
            this.block(&format!("for k in 0..{}", length - 1), &[], |this| {
                say!(this, "{register}[k] = {register}[(k + 1)]")
            });
            say!(this, "{register}[{}] = {x}", length - 1);
        });
        self.several(1..=2, |this| {
            let tap = this.rng.u32(..length);
            this.share(scalar, &format!("{register}[{tap}]"))
        });
    }

    fn histogram(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.pick(&[2, 8, 10, 64, 256]);
        let (bins, bin, plus) =
            (self.add_field(state, scalar, &[length], None), self.index(length, 1), self.plus(scalar));
        self.perhaps(25, |this| say!(this, "{bins}[{bin}] {plus}= {}", this.pick(&["1", x])));
        if self.chance(50) {
            self.share(scalar, &format!("{bins}[{bin}]"));
        }
    }

    /// The same work for each element of an array, which can vectorise within a step.
    fn bank(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (length, ty) = (self.pick(&[2, 4, 5, 8, 16, 19, 32, 67]), Type::Scalar(scalar));
        let (bank, plus) = (self.add_field(state, scalar, &[length], None), self.plus(scalar));
        let (total, element) = (self.share(scalar, x), Variable::read_only(format!("{bank}[k]"), ty));
        let total_variable = self.scope.pop();
        self.block(&format!("for k in 0..{length}"), &[element], |this| {
            say!(this, "{bank}[k] {}= {}", this.pick(&["", plus]), this.expression(ty, 2));
            match this.rng.u32(..5) {
                0 => say!(this, "{total} {plus}= {bank}[k]"),
                1 => say!(this, "{total} {plus}= ({bank}[k] {} {x})", plus.replace('+', "*")),
                2 => say!(this, "{total} = {}({total}, {bank}[k])", this.pick(&["min", "max"])),
                _ => {}
            }
        });
        self.scope.extend(total_variable);
    }
}
