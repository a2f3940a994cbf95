//! Expressions of any type.

use l1c::scalar::{Fault, Scalar};

use super::code::Code;
use super::types::{BOOL, Type, Value};
use super::writer::Writer;

/// Generic functions that a program may call with any types, each under the text that calls it.
pub const LIBRARY: [(&str, &str); 5] = [
    ("some(", "fn some<T>(x: T) -> T? { return x }\n"),
    ("absent(", "fn absent<T>(_x: T) -> T? { return none }\n"),
    ("choose(", "fn choose<T>(c: bool, a: T, b: T) -> T { return if c { a } else { b } }\n"),
    (
        "reversed(",
        "fn reversed<T, const N>(a: [T; N]) -> [T; N] {
let b: [T; N]
for i in 0..N { b[N - 1 - i] = a[i] }
return b
}\n",
    ),
    (
        "appended(",
        "fn appended<T, const N>(a: [T; N], x: T) -> [T; N + 1] {
let b = [x; N + 1]
for i in 0..len(a) { b[i] = a[i] }
return b
}\n",
    ),
];

impl Writer {
    /// An expression that has its type by itself.
    pub fn expression(&mut self, ty: &Type, depth: u32) -> Code {
        self.spend(1 + ty.size() as u32 / 8);
        let (is_cut, code) = (self.is_cut(), self.whole_expression(ty, depth));
        if is_cut { self.typed_literal(ty, ty.default()) } else { code }
    }

    /// An expression beside a typed one, from which a literal can take its type.
    pub fn beside(&mut self, ty: &Type, depth: u32) -> Code {
        match ty {
            Type::Scalar(_) | Type::Text(_) if self.chance(25) => self.literal(ty),
            Type::Optional(inner) if self.chance(30) => self.expression(inner, depth).map("$", |it| Ok(it.some())),
            _ => self.expression(ty, depth),
        }
    }

    /// An expression for a place that calls for its type.
    pub fn placed(&mut self, ty: &Type, depth: u32) -> Code {
        let inner = depth.saturating_sub(1);
        match (self.rng.u32(..100), ty) {
            (0..14, _) => self.literal(ty),
            (14..40, Type::Optional(value)) => self.placed(value, depth).map("$", |value| Ok(value.some())),
            (14..26, _) if let Some((element, length)) = ty.elements() => {
                let elements = self.several(length..=length, |this| this.placed(element, inner));
                Code::all(elements, ", ").map("[$]", |parts| Ok(Value::Parts(parts)))
            }
            (14..18, Type::Struct(own)) => Code::constant(format!("{}()", own.name), ty.default()),
            (40..46, _) if depth > 0 => {
                self.either(inner, &mut |this, _| this.placed(ty, inner).map("{ $ }", Ok)).map("($)", Ok)
            }
            _ => self.expression(ty, depth),
        }
    }

    fn whole_expression(&mut self, ty: &Type, depth: u32) -> Code {
        if (depth == 0 || self.chance(30))
            && let Some((code, _)) = self.read(&|other| other == ty, depth)
        {
            return code;
        }
        let Some(depth) = depth.checked_sub(1) else {
            let value = self.value(ty);
            return self.typed_literal(ty, value);
        };
        let arm =
            |this: &mut Self, is_first| if is_first { this.expression(ty, depth) } else { this.beside(ty, depth) };
        let leads_here = |whole: &Type| whole.reaches(&|part| part == ty);
        match self.rng.u32(..100) {
            0..28 if let Some((call, callee)) = self.call(|it| it.result.as_ref().is_some_and(leads_here), depth) => {
                self.part_of(call, callee.result.as_ref().unwrap_or(ty), ty, depth)
            }
            28..36 => self.either(depth, &mut |this, is_first| arm(this, is_first).map("{ $ }", Ok)).map("($)", Ok),
            36..41 => self.matching(depth, ", ", &mut |this, is_first| arm(this, is_first)).map("($)", Ok),
            41..55 if ty.is_optional() || self.palette.contains(&ty.optional()) => self.or_else(ty, depth),
            55..58 => {
                let operands = vec![self.condition(depth), self.expression(ty, depth), self.expression(ty, depth)];
                Code::all(operands, ", ").map("choose($)", |all| Ok(all[if all[0].is_true() { 1 } else { 2 }].clone()))
            }
            58..62 if let Some(whole) = self.type_that(|whole| whole != ty && leads_here(whole)) => {
                let value = self.construction(&whole, depth);
                self.part_of(value, &whole, ty, depth)
            }
            62..66 if *ty == Type::Scalar(Scalar::U64) && !self.scope.is_constant => {
                self.effects.is_dynamic = true;
                Code::new("step()", |machine| Ok(Value::new(Scalar::U64, machine.step)))
            }
            _ => self.construction(ty, depth),
        }
    }

    /// `a ?? b`
    fn or_else(&mut self, ty: &Type, depth: u32) -> Code {
        let is_optional = ty.is_optional();
        let left = self.expression(&if is_optional { ty.clone() } else { ty.optional() }, depth);
        let right =
            self.without_mutation(|it| if is_optional { it.expression(ty, depth) } else { it.beside(ty, depth) });
        Code::new(format!("({left} ?? {right})"), move |machine| match left.run(machine)?.into_option() {
            Some(value) => Ok(if is_optional { value.some() } else { value }),
            None => right.run(machine),
        })
    }

    /// An operation that makes a value of this type.
    pub fn construction(&mut self, ty: &Type, depth: u32) -> Code {
        match ty {
            &BOOL => self.condition(depth),
            Type::Scalar(_) | Type::Time | Type::Duration => self.arithmetic(ty, depth),
            Type::Enum(kind) if self.chance(3 * self.risk) => {
                let (from, kind) = (Type::Scalar(self.integer_type()), kind.clone());
                let pattern = format!("($ as {})", kind.name);
                self.expression(&from, depth).map(&pattern, move |it| kind.member(it.number()).ok_or(Fault::Cast))
            }
            Type::Enum(_) => self.expression(ty, depth),
            &Type::Text(capacity) => {
                let is_daring = self.chance(4 * self.risk);
                let from = self.type_that(|other| matches!(*other, Type::Text(own) if own <= capacity || is_daring));
                let fits = move |text: Value| if text.text().len() <= capacity { Ok(text) } else { Err(Fault::Cast) };
                self.expression(from.as_ref().unwrap_or(ty), depth).map(&format!("($ as {})", self.spell(ty)), fits)
            }
            Type::Optional(inner) => self.expression(inner, depth).map("some($)", |value| Ok(value.some())),
            Type::Array(element, length) => self.array(element, *length, depth),
            Type::Table(element, kind) => self.repeated(element, kind.numbers.len(), &kind.name, depth),
            Type::Struct(own) => {
                let fields = self.arguments(&own.fields, !own.arguments.is_empty(), depth);
                fields.map(&format!("{}$", own.name), |parts| Ok(Value::Parts(parts)))
            }
        }
    }

    fn repeated(&mut self, element: &Type, length: usize, spelling: &str, depth: u32) -> Code {
        self.expression(element, depth).map(&format!("[$; {spelling}]"), move |it| Ok(Value::Parts(vec![it; length])))
    }

    fn array(&mut self, element: &Type, length: usize, depth: u32) -> Code {
        let array = |length| Type::Array(element.clone().into(), length);
        match self.rng.u32(..100) {
            0..15 => self
                .expression(&array(length), depth)
                .map("reversed($)", |array| Ok(Value::Parts(array.into_parts().into_iter().rev().collect()))),
            15..25 if length > 1 => {
                let operands = vec![self.expression(&array(length - 1), depth), self.expression(element, depth)];
                Code::all(operands, ", ")
                    .map("appended($)", |mut both| Ok(Value::Parts([both.remove(0).into_parts(), both].concat())))
            }
            25..80 if length <= 5 => {
                let mut elements = self.several(length - 1..=length - 1, |this| this.beside(element, depth));
                let typed = self.expression(element, depth);
                elements.insert(self.rng.usize(..length), typed);
                Code::all(elements, ", ").map("[$]", |parts| Ok(Value::Parts(parts)))
            }
            _ => self.repeated(element, length, &self.spell_length(length), depth),
        }
    }
}
