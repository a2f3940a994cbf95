//! Expressions. Most that could fault are tamed, in the ways that programmers use and range analysis must follow;
//! the rest are left alone, or tamed with an error of one.

use l1c::scalar::Scalar;

use super::input::{boundary, favourite};
use super::{BOOL, Generator, Signature, Type, Variable, is_number};

const ORDERS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

impl Generator {
    /// A literal, which is untyped if it is a number.
    pub(super) fn literal(&mut self, ty: Type) -> String {
        let scalar = match ty {
            Type::Enum(count) => return format!("{ty}.M{}", self.rng.u32(..count)),
            BOOL => return self.rng.bool().to_string(),
            Type::Scalar(scalar) => scalar,
        };
        if self.chance(25) {
            return favourite(self.seed, &mut self.rng).to_string() + if scalar.is_float() { ".0" } else { "" };
        }
        let is_boundary = self.chance(3 + self.risk);
        if scalar.is_float() {
            let usual = self.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 0.1, 2.5, -3.75, 10.0, 100.0]);
            return match if is_boundary { scalar.to_float(boundary(&mut self.rng, scalar)) } else { usual } {
                number if number.is_nan() => "(0.0 / 0.0)".into(),
                number if number.is_infinite() => format!("({:?} / 0.0)", number.signum()),
                number => format!("{number:?}"),
            };
        }
        let usual = self.pick(&[0, 1, 1, 2, 3, 4, 5, 7, 8, 10, 16, 31, 100, -1, -2, -7]);
        let usual = if scalar.holds(usual) { usual } else { -usual };
        if is_boundary { scalar.to_integer(boundary(&mut self.rng, scalar)) } else { usual }.to_string()
    }

    /// An expression for a place that calls for its type.
    pub(super) fn operand(&mut self, ty: Type, depth: u32) -> String {
        if self.chance(20) { self.literal(ty) } else { self.expression(ty, depth) }
    }

    pub(super) fn arguments(&mut self, signature: &Signature, depth: u32) -> String {
        let arguments: Vec<_> = signature.fields.iter().map(|field| self.operand(field.ty, depth)).collect();
        format!("{}({})", signature.name, arguments.join(", "))
    }

    /// A variable that passes the test. Later ones are likelier, so that computations build on each other.
    pub(super) fn variable_that(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<_> = self.scope.iter().filter(|variable| fits(variable)).collect();
        let mut draw = || self.rng.usize(..fitting.len().max(1));
        fitting.get(draw().max(draw())).copied().cloned()
    }

    /// The variable, or one of its elements.
    pub(super) fn element(&mut self, variable: &Variable, depth: u32) -> String {
        let indices: String =
            variable.lengths.iter().map(|&length| format!("[{}]", self.index(length, depth))).collect();
        format!("{}{indices}", variable.path)
    }

    pub(super) fn index(&mut self, length: u32, depth: u32) -> String {
        if self.chance(25) {
            return self.rng.u32(..length).to_string();
        }
        let scalar = self.scalar_that(Scalar::is_integer);
        let index = match depth {
            0 => self.atom(Type::Scalar(scalar), false),
            _ => self.expression(Type::Scalar(scalar), depth - 1),
        };
        let bound = length + u32::from(self.dares());
        match self.rng.u32(..4) {
            _ if self.dares() => index,
            0 if scalar.holds(bound.into()) => format!("({index} & {})", bound - 1),
            1 if scalar.holds(bound.into()) => format!("max(min({index}, {}), 0)", bound - 1),
            2 if scalar.holds(bound.into()) && !scalar.is_signed() => format!("({index} % {bound})"),
            _ => format!("(({index} as% u32) % {bound})"),
        }
    }

    /// A variable of the type if there is one, or else a conversion of another.
    fn atom(&mut self, ty: Type, may_index: bool) -> String {
        let is_plain = |variable: &Variable| variable.lengths.is_empty();
        if let Some(variable) = self.variable_that(|variable| variable.ty == ty && (may_index || is_plain(variable))) {
            return self.element(&variable, 0);
        }
        match self.variable_that(is_plain) {
            _ if self.chance(10) => self.convert("step()", Type::Scalar(Scalar::U64), ty),
            Some(variable) => self.convert(&variable.path, variable.ty, ty),
            None => format!("({} as {ty})", self.literal(ty)),
        }
    }

    pub(super) fn convert(&mut self, value: &str, from: Type, to: Type) -> String {
        let is_integer = |ty| matches!(ty, Type::Scalar(scalar) if scalar.is_integer());
        let is_float = |ty| matches!(ty, Type::Scalar(scalar) if scalar.is_float());
        let byte = Type::Scalar(Scalar::U8);
        match (from, to) {
            _ if from == to => value.into(),
            (_, BOOL) => format!("({value} != {})", self.literal(from)),
            (_, Type::Enum(_)) if is_integer(from) && self.dares() => format!("({value} as {to})"),
            (_, Type::Enum(count)) => format!("((({} as u32) % {count}) as {to})", self.convert(value, from, byte)),
            (BOOL | Type::Enum(_), _) if is_float(to) => format!("(({value} as u8) as {to})"),
            (Type::Scalar(narrow), Type::Scalar(wide)) if is_integer(from) && is_integer(to) => {
                let fits = wide.holds(narrow.least()) && wide.holds(narrow.greatest());
                format!("({value} {} {to})", if fits || self.dares() { "as" } else { "as%" })
            }
            (_, Type::Scalar(scalar)) if is_float(from) && is_integer(to) && !self.dares() => {
                let least = if scalar.is_signed() { -100.5 } else { -0.5 };
                format!("(max(min({value}, 100.5), {least}) as {to})")
            }
            _ => format!("({value} as {to})"),
        }
    }

    /// A typed expression.
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.chance(20) {
            return self.atom(ty, true);
        }
        let depth = depth - 1;
        let callees: Vec<_> = self.functions.iter().filter(|function| function.result == Some(ty)).cloned().collect();
        match (self.rng.u32(..100), ty) {
            (0..10, _) if !callees.is_empty() && self.iterations < 10 => {
                let callee = self.pick(&callees);
                self.arguments(&callee, depth)
            }
            (10..18, _) => {
                let (condition, first) = (self.condition(depth), self.expression(ty, depth));
                let middle = if self.chance(15) {
                    format!("if {} {{ {} }} else ", self.condition(0), self.operand(ty, 0))
                } else {
                    String::new()
                };
                format!("(if {condition} {{ {first} }} else {middle}{{ {} }})", self.operand(ty, depth))
            }
            (18..26, _) | (_, Type::Enum(_)) => {
                let from = self.any_type();
                let value = self.expression(from, depth);
                self.convert(&value, from, ty)
            }
            (26..30, _) if let Some(array) = self.variable_that(|it| it.ty == ty && !it.lengths.is_empty()) => {
                self.element(&array, depth + 1)
            }
            (30..38, Type::Scalar(scalar)) if scalar.is_integer() => self.probe(ty, depth),
            (_, BOOL) => self.condition(depth),
            (_, Type::Scalar(scalar)) if scalar.is_float() => self.float(scalar, depth),
            (_, Type::Scalar(scalar)) => self.integer(scalar, depth),
        }
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        match (self.rng.u32(..100), ty) {
            (0..20, _) if depth > 0 => {
                let operator = self.pick(&["&&", "||", "&&", "||", "&", "|", "^"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            (20..26, _) => format!("(!{})", self.condition(depth)),
            (26..34, _) => self.atom(BOOL, false),
            (34..44, Type::Scalar(scalar)) if scalar.is_float() => {
                format!("{}({})", self.pick(&["is_nan", "is_finite"]), self.expression(ty, depth))
            }
            _ => {
                let is_ordered = matches!(ty, Type::Scalar(scalar) if is_number(scalar));
                let operator = self.pick(if is_ordered { &ORDERS } else { &ORDERS[..2] });
                let right = if self.chance(40) { self.literal(ty) } else { self.expression(ty, depth) };
                format!("({} {operator} {right})", self.expression(ty, depth))
            }
        }
    }

    /// Tests a value again where a comparison has told something about it, to within one.
    pub(super) fn probe(&mut self, ty: Type, depth: u32) -> String {
        let value = self.expression(ty, depth.min(1));
        let (bound, order) = (favourite(self.seed, &mut self.rng).min(125), self.pick(&ORDERS));
        let [first, second] = [(); 2].map(|()| {
            let near = (bound + self.rng.i64(-1..=1)).max(1);
            match self.rng.u32(..8) {
                0 => format!("{}({value}, {near})", self.pick(&["min", "max"])),
                1 => format!("({value} {} {near})", self.pick(&["%", "/"])),
                2 if self.risk > 0 => format!("({value} - {near})"),
                _ => format!("(({value} {} {near}) as {ty})", self.pick(&ORDERS)),
            }
        });
        format!("(if ({value} {order} {bound}) {{ {first} }} else {{ {second} }})")
    }

    /// Two operands, of which one may be untyped.
    fn pair(&mut self, ty: Type, depth: u32) -> (String, String) {
        let (typed, other) = (self.expression(ty, depth), self.operand(ty, depth));
        if self.chance(80) { (typed, other) } else { (other, typed) }
    }

    pub(super) fn float(&mut self, scalar: Scalar, depth: u32) -> String {
        let ty = Type::Scalar(scalar);
        match self.rng.u32(..100) {
            0..65 => {
                let (a, b) = self.pair(ty, depth);
                format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "*", "/"]))
            }
            65..75 => {
                let (a, b) = self.pair(ty, depth);
                format!("{}({a}, {b})", self.pick(&["min", "max"]))
            }
            75..80 => format!("(-{})", self.expression(ty, depth)),
            80..83 => format!("from_bits({})", self.expression(Type::Scalar(scalar.unsigned()), depth)),
            _ => format!(
                "{}({})",
                self.pick(&["abs", "abs", "sqrt", "floor", "ceil", "round"]),
                self.expression(ty, depth)
            ),
        }
    }

    pub(super) fn integer(&mut self, scalar: Scalar, depth: u32) -> String {
        let ty = Type::Scalar(scalar);
        match self.rng.u32(..100) {
            0..28 => self.checked(scalar, depth),
            28..58 => {
                let (a, b) = self.pair(ty, depth);
                format!("({a} {} {b})", self.pick(&["+%", "-%", "*%", "&", "|", "^"]))
            }
            58..66 => {
                let (a, b) = self.pair(ty, depth);
                format!("{}({a}, {b})", self.pick(&["min", "max"]))
            }
            66..76 => {
                format!("({} {} {})", self.expression(ty, depth), self.pick(&["/", "%"]), self.divisor(scalar, depth))
            }
            76..85 => format!(
                "({} {} {})",
                self.expression(ty, depth),
                self.pick(&["<<", ">>"]),
                self.index(scalar.bits(), depth)
            ),
            85..88 => {
                let count = Type::Scalar(self.scalar_that(Scalar::is_integer));
                let count =
                    if self.chance(50) { self.rng.i32(-70..70).to_string() } else { self.expression(count, depth) };
                format!("{}({}, {count})", self.pick(&["rotl", "rotr"]), self.expression(ty, depth))
            }
            88..92 if scalar.is_signed() => format!("{}({}))", self.pick(&["(-", "(abs"]), self.expression(ty, depth)),
            88..92 if scalar.size() >= 4 => {
                let float = if scalar.size() == 4 { Scalar::F32 } else { Scalar::F64 };
                format!("to_bits({})", self.expression(Type::Scalar(float), depth))
            }
            92..95 => format!("(~{})", self.expression(ty, depth)),
            95 if let Some(array) = self.variable_that(|it| it.lengths.first().is_some_and(|&length| length < 100)) => {
                format!("({} ^ len({}))", self.expression(ty, depth), array.path)
            }
            _ => format!(
                "{}({})",
                self.pick(&["popcount", "leading_zeros", "trailing_zeros"]),
                self.expression(ty, depth)
            ),
        }
    }

    pub(super) fn divisor(&mut self, scalar: Scalar, depth: u32) -> String {
        let ty = Type::Scalar(scalar);
        match self.rng.u32(..10) {
            _ if self.dares() => self.operand(ty, depth),
            0..4 => {
                self.literal(ty).parse::<i128>().map_or(1, |number| if number == 0 { 6 } else { number }).to_string()
            }
            4..6 => scalar.to_integer(scalar.wrap(self.rng.u64(..) >> self.rng.u32(..64) | 1)).to_string(),
            6..8 => format!("({} | 1)", self.expression(ty, depth)),
            _ => format!("max({}, 1)", self.expression(ty, depth)),
        }
    }

    fn checked(&mut self, scalar: Scalar, depth: u32) -> String {
        let ty = Type::Scalar(scalar);
        let operator = self.pick(&["+", "+", "-", "*"]);
        let is_often_safe = scalar.size() >= 4 && (scalar.is_signed() || operator != "-");
        if self.dares() || (is_often_safe && self.chance(60)) {
            let (a, b) = self.pair(ty, depth);
            return format!("({a} {operator} {b})");
        }
        let slack = i128::from(self.dares());
        let (a, b, small) = (self.atom(ty, false), self.atom(ty, false), self.rng.i128(1..9));
        match operator {
            "-" if self.chance(50) => format!("(if ({a} >= {b}) {{ ({a} - {b}) }} else {{ ({b} - {a}) }})"),
            "-" => format!("(max({a}, {}) - {small})", scalar.least() + small - slack),
            "+" if self.chance(50) => {
                format!("(if ({a} <= {}) {{ ({a} + {small}) }} else {{ {b} }})", scalar.greatest() - small + slack)
            }
            "+" => format!("(({} >> 1) + ({b} >> 1))", self.expression(ty, depth)),
            _ => {
                let mask = (1i128 << (scalar.bits() / 2 - u32::from(scalar.is_signed()))) * (1 + slack) - 1;
                format!("(({} & {mask}) * ({b} & {mask}))", self.expression(ty, depth))
            }
        }
    }
}
