//! Loops over arrays, which can vectorise within a step: several stores, swaps, both directions, reductions and
//! searches, on arrays that are also indexed at run time.

use l1c::scalar::Scalar;

use super::kernel::State;
use super::{Generator, Type, Variable};

/// Short loops are unrolled and then packed, and long ones become vector loops.
const SHORT: [u32; 10] = [2, 4, 5, 8, 8, 12, 16, 16, 16, 19];
const LONG: [u32; 8] = [24, 32, 48, 64, 67, 150, 256, 333];

/// The arrays that some loops share.
struct Arrays {
    scalar: Scalar,
    iterations: u32,
    /// How many more elements each has than a loop has iterations.
    spare: u32,
    all: Vec<Variable>,
    /// A value of this step.
    x: String,
}

impl Generator {
    pub(super) fn array_loops(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let iterations = if self.chance(65) { self.pick(&SHORT) } else { self.pick(&LONG) };
        let spare = self.pick(&[0, 1, 3, 3, 3, 4, 9, iterations]);
        let mut arrays = Arrays { scalar, iterations, spare, all: Vec::new(), x: x.into() };
        for _ in 0..self.pick(&[1, 2, 2, 2, 3]) {
            self.add_array(state, &mut arrays);
        }
        for array in arrays.all.iter().filter(|array| array.is_writable) {
            if self.chance(75) {
                let (index, value) = (self.run_time_index(array), self.convert(x, Type::Scalar(scalar), array.ty));
                say!(self, "{}[{index}] = {value}", array.path);
            }
        }
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let mut results = Vec::new();
            self.array_loop(&arrays, &mut results);
            self.scope.append(&mut results);
        }
        for array in &arrays.all {
            if let (true, Type::Scalar(own)) = (self.chance(65), array.ty) {
                let index = self.run_time_index(array);
                self.share(own, &format!("{}[{index}]", array.path));
            }
        }
    }

    /// Adds a field, a local, a constant, or two rows of one table that may be the same row.
    fn add_array(&mut self, state: &mut State, arrays: &mut Arrays) {
        let narrow = [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16, Scalar::U32, Scalar::F32, Scalar::I64];
        let scalar = if self.chance(82) { arrays.scalar } else { self.pick(&narrow) };
        let (ty, length) = (Type::Scalar(scalar), arrays.iterations + arrays.spare - u32::from(self.dares()));
        let array = |path: String, is_writable| Variable { path, ty, lengths: vec![length], is_writable };
        match self.rng.u32(..100) {
            0..12 if !arrays.all.is_empty() && length < 70 => {
                let (table, values) =
                    (array(self.name("T"), false), self.several(length..=length, |it| it.literal(ty)));
                self.late_items += &format!("const {} = [{}]\n", table.declaration(), values.join(", "));
                arrays.all.push(table);
            }
            12..20 if !arrays.all.is_empty() => {
                let local = array(self.name("a"), true);
                say!(self, "let {} = [{}; {length}]", local.declaration(), self.operand(ty, 0));
                arrays.all.push(local);
            }
            20..30 => {
                let table = self.add_field(state, scalar, &[3, length], None);
                arrays.all.extend(self.several(2..=2, |this| array(format!("{table}[{}]", this.index(3, 0)), true)));
            }
            _ => arrays.all.push(array(self.add_field(state, scalar, &[length], None), true)),
        }
    }

    fn run_time_index(&mut self, array: &Variable) -> String {
        let length = array.lengths[0];
        if self.chance(60) { format!("(step() % {length})") } else { self.index(length, 0) }
    }

    fn array_loop(&mut self, arrays: &Arrays, results: &mut Vec<Variable>) {
        let counter = self.pick(&[Scalar::I64, Scalar::I64, Scalar::U32, Scalar::I32, Scalar::U64, Scalar::U16]);
        let (has_total, start) = (self.chance(45), self.pick(&[0, 0, 0, 0, 0, 1]));
        if has_total {
            let wide = if arrays.scalar.is_float() { arrays.scalar } else { self.pick(&[Scalar::U32, Scalar::I64]) };
            let total = if self.chance(80) { arrays.scalar } else { wide };
            let first = if total == arrays.scalar && self.chance(50) { &arrays.x } else { "0" };
            self.share(total, first);
            self.share(counter, "0");
            self.share(Scalar::Bool, "false");
            *results = self.scope.split_off(self.scope.len() - 3);
        }
        self.perhaps(12, |this| {
            this.block(&format!("for k: {counter} in {start}..{}", arrays.iterations), &[], |this| {
                let counts = if has_total { [0, 0, 1, 2] } else { [1, 2, 2, 3] };
                let mut jobs = vec![false; this.pick(&counts)];
                jobs.extend(vec![true; if has_total { this.pick(&[1, 1, 2, 3]) } else { 0 }]);
                this.rng.shuffle(&mut jobs);
                for reduces in jobs {
                    if reduces { this.reduce(arrays, counter, results) } else { this.update(arrays, counter) }
                }
            });
        });
    }

    /// An element of an array, at an index that moves with `k`.
    fn walk(&mut self, array: &Variable, &Arrays { iterations, spare, .. }: &Arrays, counter: Scalar) -> Variable {
        let (offset, last) = (self.rng.u32(..=spare.min(9)), iterations - 1);
        let index = match self.rng.u32(..100) {
            0..30 if offset > 0 => format!("(k + {offset})"),
            30..39 => format!("({} - k)", last + offset),
            39..43 if spare > 0 => format!("(k + ({} as {counter}))", self.index(spare + 1, 0)),
            43..45 if spare > 0 => format!("(({} as {counter}) + ({last} - k))", self.index(spare + 1, 0)),
            45..60 if spare == iterations => format!("((2 * k) + {})", self.rng.u32(..2)),
            60..62 => format!("((k + 1) % {iterations})"),
            62..64 => self.index(array.lengths[0], 0),
            _ => "k".into(),
        };
        Variable { path: format!("{}[{index}]", array.path), lengths: Vec::new(), ..array.clone() }
    }

    fn any_element(&mut self, arrays: &Arrays, counter: Scalar, ty: Type) -> String {
        let array = self.pick(&arrays.all);
        let element = self.walk(&array, arrays, counter);
        self.convert(&element.path, element.ty, ty)
    }

    fn target(&mut self, arrays: &Arrays, counter: Scalar) -> Variable {
        let writable: Vec<_> = arrays.all.iter().filter(|array| array.is_writable).collect();
        let array = self.pick(&writable);
        self.walk(array, arrays, counter)
    }

    /// A value for one iteration, of operations that mostly have vector forms.
    fn lane(&mut self, arrays: &Arrays, counter: Scalar, scalar: Scalar, depth: u32) -> String {
        let ty = Type::Scalar(scalar);
        let inner = |this: &mut Self| this.lane(arrays, counter, scalar, depth.saturating_sub(1));
        match self.rng.u32(if depth == 0 { 0..50 } else { 15..100 }) {
            0..32 => self.any_element(arrays, counter, ty),
            32..46 => self.convert(&arrays.x, Type::Scalar(arrays.scalar), ty),
            46..50 => self.convert("k", Type::Scalar(counter), ty),
            50..76 => {
                let right = if self.chance(25) { self.literal(ty) } else { inner(self) };
                format!("({} {} {right})", inner(self), self.lane_operator(scalar))
            }
            76..82 => format!("{}({}, {})", self.pick(&["min", "max"]), inner(self), inner(self)),
            82..88 => {
                let test = format!("({} {} {})", inner(self), self.pick(&["<", ">=", "=="]), inner(self));
                format!("(if {test} {{ {} }} else {{ {} }})", inner(self), inner(self))
            }
            _ => {
                let operands = self.several(2..=2, |this| Variable::read_only(inner(this), ty));
                let outer = std::mem::replace(&mut self.scope, operands);
                let value = if scalar.is_float() { self.float(scalar, 0) } else { self.integer(scalar, 0) };
                self.scope = outer;
                value
            }
        }
    }

    fn lane_operator(&mut self, scalar: Scalar) -> &'static str {
        match scalar.is_float() || self.chance(3 + self.risk) {
            true => self.pick(&["+", "+", "-", "*"]),
            false => self.pick(&["+%", "+%", "-%", "*%", "^", "|", "&"]),
        }
    }

    /// A statement that changes an array, or may end the loop.
    fn update(&mut self, arrays: &Arrays, counter: Scalar) {
        let target = self.target(arrays, counter);
        let Type::Scalar(scalar) = target.ty else { unreachable!("the arrays hold numbers") };
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        let value = self.lane(arrays, counter, scalar, depth);
        match self.rng.u32(..100) {
            0..38 => say!(self, "{} = {value}", target.path),
            38..78 => say!(self, "{} {}= {value}", target.path, self.lane_operator(scalar)),
            78..88 => {
                let (other, saved) = (self.target(arrays, counter), self.name("t"));
                say!(self, "let {saved} = {}", target.path);
                say!(self, "{} = {}", target.path, self.convert(&other.path, other.ty, target.ty));
                say!(self, "{} = {}", other.path, self.convert(&saved, target.ty, other.ty));
            }
            88..94 => {
                let head = format!("if ({value} {} {})", self.pick(&["<", ">", "!="]), target.path);
                self.block(&head, &[], |this| say!(this, "{} = {value}", target.path));
            }
            94..97 => say!(self, "assert(({value} != {}))", self.literal(target.ty)),
            _ => {
                let (subject, bound) = if self.chance(30) {
                    ("k", self.rng.u32(..arrays.iterations).to_string())
                } else {
                    (&*value, self.literal(target.ty))
                };
                let head = format!("if ({subject} {} {bound})", self.pick(&["==", ">"]));
                self.block(&head, &[], |this| say!(this, "{}", this.pick(&["break", "break", "continue"])));
            }
        }
    }

    /// Gathers values into a total, a count or a flag, or finds where one is.
    fn reduce(&mut self, arrays: &Arrays, counter: Scalar, results: &[Variable]) {
        let [Variable { path: total, ty: Type::Scalar(scalar), .. }, at, flag] = results else { return };
        let (scalar, at, flag, depth) = (*scalar, &at.path, &flag.path, self.pick(&[0, 0, 1]));
        let (value, plus) = (self.lane(arrays, counter, scalar, depth), self.plus(scalar));
        let (order, other) = (self.pick(&["<", ">", "<=", ">=", "=="]), self.lane(arrays, counter, scalar, 0));
        let test = format!("({value} {order} {other})");
        match self.rng.u32(..18) {
            0 => say!(self, "{total} {}= {value}", plus.replace('+', "-")),
            1 => say!(self, "{total} {plus}= ({value} {} {other})", plus.replace('+', "*")),
            2 | 3 => say!(self, "{total} = {}({total}, {value})", self.pick(&["min", "max"])),
            4 => say!(self, "{total} = {}({value}, {total})", self.pick(&["min", "max"])),
            5 if scalar.is_integer() => say!(self, "{total} {}= {value}", self.pick(&["^", "|", "&", "*%"])),
            6 => self.block(&format!("if {test}"), &[], |this| say!(this, "{at} += 1")),
            7 => self.block(&format!("if {test}"), &[], |this| say!(this, "{total} {plus}= {value}")),
            8 if arrays.iterations <= counter.bits() => {
                self.block(&format!("if {test}"), &[], |this| say!(this, "{at} |= (1 << k)"));
            }
            9 => say!(self, "{flag} {}= {test}", self.pick(&["|", "^", "&"])),
            10 => self.block(&format!("if {test}"), &[], |this| {
                say!(this, "{flag} = {}", this.pick(&["true", &format!("(!{flag})")]));
            }),
            11 | 12 => self.block(&format!("if {test}"), &[], |this| {
                say!(this, "{at} = k");
                this.line("break");
            }),
            13 | 14 => self.block(&format!("if ({value} {order} {total})"), &[], |this| {
                say!(this, "{at} = k");
                say!(this, "{total} = {value}");
            }),
            15 => say!(self, "{total} = ({value} {} {total})", self.lane_operator(scalar)),
            _ => say!(self, "{total} {plus}= {value}"),
        }
    }

    /// A loop with nothing in the way of packing it but the order of its accesses, which are close to each other.
    pub(super) fn stencil(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (iterations, spare) = (self.pick(&[8, 12, 16, 16, 16, 24, 32]), self.rng.u32(3..=9));
        let length = iterations + spare;
        let arrays = self.several(2..=2, |this| this.add_field(state, scalar, &[length], None));
        let operators = if scalar.is_float() { ["+", "-", "+"] } else { ["+%", "-%", "^"] };
        let is_downwards = self.chance(20);
        let element = |this: &mut Self| {
            let (array, offset) = (&arrays[this.rng.usize(..3) / 2], this.rng.u32(..=spare));
            match is_downwards != this.chance(4) {
                true => format!("{array}[({} - k)]", iterations - 1 + offset),
                false => format!("{array}[(k + {offset})]"),
            }
        };
        for array in &arrays {
            say!(self, "{array}[(step() % {length})] = {x}");
        }
        self.several(1..=2, |this| {
            this.block(&format!("for k in 0..{iterations}"), &[], |this| {
                this.several(2..=3, |this| {
                    let operator = if this.chance(50) { this.pick(&operators) } else { "" };
                    say!(
                        this,
                        "{} {operator}= {}",
                        element(this),
                        if this.chance(45) { x.into() } else { element(this) }
                    );
                });
            });
        });
        self.share(scalar, &format!("{}[(step() % {length})]", arrays[1]));
    }

    /// The same formula for several fields, with a constant of its own in each.
    pub(super) fn bank(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (count, ty) = (self.pick(&[2, 4, 4, 5, 8]), Type::Scalar(scalar));
        let fields = self.several(count..=count, |this| this.add_field(state, scalar, &[], None));
        let (operators, shift) = (self.several(3..=3, |this| this.lane_operator(scalar)), self.pick(&[0, 0, 1]));
        self.perhaps(20, |this| {
            for (index, field) in fields.iter().enumerate() {
                let (other, constant) = (&fields[(index + shift) % fields.len()], this.literal(ty));
                let last = if this.chance(15) { this.lane_operator(scalar) } else { operators[2] };
                let [first, second] = [operators[0], operators[1]];
                say!(this, "{field} = ((({other} {first} {x}) {second} {constant}) {last} {field})");
            }
        });
        for field in &fields {
            self.share(scalar, field);
        }
    }

    /// A constant matrix times a vector, a row at a time, and a sum over the results.
    pub(super) fn layer(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (rows, columns, ty) = (self.pick(&[4, 6, 8, 16]), self.pick(&[2, 3, 6, 9, 16]), Type::Scalar(scalar));
        let (weights, values) = (self.name("T"), self.initial(&[rows, columns], &|this| this.literal(ty)));
        self.late_items += &format!("const {weights}: [[{scalar}; {columns}]; {rows}] = {values}\n");
        let (past, next) = (self.add_field(state, scalar, &[columns], None), self.name("a"));
        let (plus, times) = if scalar.is_float() { ("+", "*") } else { ("+%", "*%") };
        say!(self, "{past}[{}] = {x}", self.index(columns, 0));
        say!(self, "let {next}: [{scalar}; {rows}] = [0; {rows}]");
        self.block(&format!("for j in 0..{rows}"), &[], |this| {
            say!(this, "let sum = {x}");
            this.block(&format!("for k in 0..{columns}"), &[], |this| {
                say!(this, "sum {plus}= ({weights}[j][k] {times} {past}[k])");
            });
            say!(this, "{next}[j] = {}", this.pick(&["sum", "max(sum, 0)"]));
        });
        let total = self.share(scalar, "0");
        self.block(&format!("for j in 0..{rows}"), &[], |this| match this.rng.bool() {
            true => say!(this, "{total} {plus}= ({next}[j] {times} {next}[j])"),
            false => say!(this, "{total} = {}({total}, {next}[j])", this.pick(&["min", "max"])),
        });
    }
}
