//! `if`, `if let` and `match`, which are alike as expressions and as statements.

use std::ops::RangeInclusive;

use l1c::scalar::Scalar;

use super::code::Code;
use super::types::{BOOL, Type, Value};
use super::writer::{Access, Writer};

/// Writes an arm, given whether it is the first.
pub type Arm<'a, T> = &'a mut dyn FnMut(&mut Writer, bool) -> Code<T>;

enum Pattern {
    Exactly(Value),
    Range(RangeInclusive<i128>),
    Anything,
}

impl Pattern {
    fn fits(&self, value: &Value) -> bool {
        match self {
            Pattern::Exactly(own) => own == value,
            Pattern::Range(range) => range.contains(&value.number()),
            Pattern::Anything => true,
        }
    }
}

impl Writer {
    /// `if … A else B`, where the texts of the arms have their braces.
    pub fn either<T: 'static>(&mut self, depth: u32, arm: Arm<T>) -> Code<T> {
        if let Some(ty @ Type::Optional(inner)) = &self.type_that(Type::is_optional).filter(|_| self.chance(40)) {
            let (subject, name) = (self.expression(ty, depth), self.name("x"));
            let (slot, first) = self.scoped(|this| (this.declare(&name, inner, Access::ReadOnly), arm(this, true)));
            let second = arm(self, false);
            return Code::new(format!("if let {name} = {subject} {first} else {second}"), move |machine| {
                let Some(value) = subject.run(machine)?.into_option() else { return second.run(machine) };
                machine.slots[slot] = value;
                first.run(machine)
            });
        }
        let (condition, first, second) = (self.condition(depth), arm(self, true), arm(self, false));
        Code::new(format!("if {condition} {first} else {second}"), move |machine| {
            if condition.run(machine)?.is_true() { first.run(machine) } else { second.run(machine) }
        })
    }

    /// A `match` whose arms each follow `joint`.
    pub fn matching<T: 'static>(&mut self, depth: u32, joint: &str, arm: Arm<T>) -> Code<T> {
        let is_subject = |ty: &Type| match ty {
            Type::Scalar(scalar) => !scalar.is_float(),
            _ => matches!(ty, Type::Enum(_) | Type::Text(_)),
        };
        let ty = self.type_that(is_subject).unwrap_or(BOOL);
        let subject = self.expression(&ty, depth);
        let mut patterns = self.patterns(&ty);
        let (mut texts, mut arms) = (Vec::new(), Vec::new());
        while !patterns.is_empty() {
            // `_` stands alone.
            let joined = if patterns.len() > 2 && self.chance(30) { 2 } else { 1 };
            let (spellings, own): (Vec<_>, Vec<_>) = patterns.drain(..joined).unzip();
            let code = arm(self, arms.is_empty());
            texts.push(format!("{} => {code}", spellings.join(" | ")));
            arms.push((own, code));
        }
        let margin = if joint.ends_with('\n') { "\n" } else { " " };
        Code::new(format!("match {subject} {{{margin}{}{margin}}}", texts.join(joint)), move |machine| {
            let value = subject.run(machine)?;
            let chosen = arms.iter().find(|(patterns, _)| patterns.iter().any(|pattern| pattern.fits(&value)));
            chosen.expect("the patterns cover the type").1.run(machine)
        })
    }

    /// Patterns that cover a type between them, each with its text.
    fn patterns(&mut self, ty: &Type) -> Vec<(String, Pattern)> {
        let exactly = |this: &Self, value: Value| (this.spell_value(ty, &value, false), Pattern::Exactly(value));
        let mut patterns: Vec<_> = match ty {
            &BOOL => [false, true].map(|truth| exactly(self, truth.into())).into(),
            Type::Enum(kind) => kind.numbers.iter().map(|&it| exactly(self, Value::integer(kind.scalar, it))).collect(),
            _ => self.several(1..=5, |this| match (this.value(ty), ty) {
                (start, &Type::Scalar(scalar)) if this.chance(40) => this.range(scalar, start.number()),
                (value, _) => exactly(this, value),
            }),
        };
        self.rng.shuffle(&mut patterns);
        let is_covered = matches!(ty, &BOOL | Type::Enum(_));
        if !is_covered || self.chance(30) {
            patterns.truncate(patterns.len() - usize::from(is_covered));
            patterns.push(("_".into(), Pattern::Anything));
        }
        patterns
    }

    fn range(&mut self, scalar: Scalar, first: i128) -> (String, Pattern) {
        let last = (first + self.pick(&[0, 1, 3, 20, 1000])).min(scalar.greatest());
        let is_open = last < scalar.greatest() && self.chance(50);
        (
            if is_open { format!("{first}..{}", last + 1) } else { format!("{first}..={last}") },
            Pattern::Range(first..=last),
        )
    }
}
