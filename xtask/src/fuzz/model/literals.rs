//! Values that are chosen while writing, and their text.

use l1c::scalar::Scalar;

use super::code::Code;
use super::types::{BOOL, Type, Value};
use super::writer::Writer;
use crate::fuzz::generate::{WORDS, boundary};

const UNITS: [(&str, i128); 7] = [
    ("d", 86_400_000_000_000),
    ("h", 3_600_000_000_000),
    ("min", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("us", 1000),
    ("ns", 1),
];
const SOME_TIME: (&str, i128) = ("2024-03-01T14:30Z", 1_709_303_400_000_000_000);

impl Writer {
    pub fn value(&mut self, ty: &Type) -> Value {
        match ty {
            &BOOL => self.rng.bool().into(),
            Type::Enum(kind) => Value::integer(kind.scalar, self.pick(&kind.numbers)),
            _ if let Some(scalar) = ty.scalar().filter(|_| self.chance(2 + self.risk)) => {
                Value::new(scalar, boundary(&mut self.rng, scalar))
            }
            &Type::Scalar(scalar) if scalar.is_float() => {
                Value::new(scalar, scalar.nearest(self.pick(&[0.0, -0.0, 1.0, -1.5, 0.1, 2.0, 7.75, 100.0, 300.5])))
            }
            &Type::Scalar(scalar) => {
                let number: i128 = self.pick(&[0, 1, 1, 2, 3, 4, 7, 10, 50, 100, 127, -1, -3, -100]);
                Value::integer(scalar, if scalar.holds(number) { number } else { -number })
            }
            Type::Time if self.chance(20) => Value::integer(Scalar::I64, SOME_TIME.1),
            Type::Time | Type::Duration => {
                let unit = if self.chance(50) { 1 } else { self.pick(&UNITS).1 };
                Value::integer(Scalar::I64, unit * self.pick(&[1, 2, 5, 7, 90, -3]))
            }
            &Type::Text(capacity) => Value::Text(self.pick(WORDS).bytes().take(capacity).collect()),
            Type::Optional(inner) if self.chance(65) => self.value(inner).some(),
            Type::Optional(_) => Value::Optional(None),
            // Only `[e; E]` makes one without a place that calls for it.
            Type::Table(element, kind) => Value::Parts(vec![self.value(element); kind.numbers.len()]),
            _ => Value::Parts(ty.parts().into_iter().map(|part| self.value(part)).collect()),
        }
    }

    /// A literal for a place that calls for its type.
    pub fn literal(&mut self, ty: &Type) -> Code {
        let value = self.value(ty);
        Code::constant(self.spell_value(ty, &value, false), value)
    }

    pub fn typed_literal(&self, ty: &Type, value: Value) -> Code {
        Code::constant(self.spell_value(ty, &value, true), value)
    }

    /// The text of a value. Unless it `is_typed`, it needs a place that calls for its type.
    pub fn spell_value(&self, ty: &Type, value: &Value, is_typed: bool) -> String {
        let cast = |text: String| if is_typed { format!("({text} as {})", self.spell(ty)) } else { text };
        let list = |parts: &[Value], is_typed| {
            let parts = ty.parts().into_iter().zip(parts).map(|(ty, part)| self.spell_value(ty, part, is_typed));
            parts.collect::<Vec<_>>().join(", ")
        };
        match (ty, value) {
            (&BOOL, _) => value.is_true().to_string(),
            (&Type::Scalar(scalar), _) if scalar.is_float() => match scalar.to_float(value.scalar().1) {
                number if number.is_nan() => format!("{}.NAN", self.spell(ty)),
                f64::INFINITY => format!("{}.INF", self.spell(ty)),
                f64::NEG_INFINITY => format!("(-{}.INF)", self.spell(ty)),
                number => cast(format!("{number:?}")),
            },
            (Type::Scalar(scalar), _) if value.number() == scalar.greatest() => format!("{}.MAX", self.spell(ty)),
            (Type::Scalar(scalar), _) if scalar.is_signed() && value.number() == scalar.least() => {
                format!("{}.MIN", self.spell(ty))
            }
            (Type::Scalar(_), _) => cast(value.number().to_string()),
            (Type::Time, _) if value.number() == SOME_TIME.1 => format!("({:?} as time)", SOME_TIME.0),
            (Type::Duration, _) if Scalar::I64.holds(-value.number()) => {
                let (name, unit) = UNITS.into_iter().find(|(_, unit)| value.number() % unit == 0).unwrap_or(UNITS[6]);
                format!("({}{name})", value.number() / unit)
            }
            (Type::Time | Type::Duration, _) => format!("({} as {})", value.number(), self.spell(ty)),
            (Type::Enum(kind), _) => {
                format!("{}.M{}", kind.name, kind.numbers.iter().take_while(|&&it| it != value.number()).count())
            }
            (_, Value::Text(bytes)) => cast(format!("{:?}", String::from_utf8_lossy(bytes))),
            (Type::Optional(inner), Value::Optional(value)) => match (value, is_typed) {
                (Some(value), false) => self.spell_value(inner, value, false),
                (Some(value), true) => format!("some({})", self.spell_value(inner, value, true)),
                (None, false) => "none".into(),
                (None, true) => format!("absent({})", self.spell_value(inner, &inner.default(), true)),
            },
            (Type::Table(element, kind), Value::Parts(parts)) if is_typed => {
                format!("[{}; {}]", self.spell_value(element, &parts[0], true), kind.name)
            }
            (Type::Struct(own), Value::Parts(parts)) => {
                // Typed elements decide a generic before the place does, and would give no table or optional.
                let first = &own.fields[0].ty;
                let is_plain = |ty: &Type| matches!(ty, Type::Scalar(_) | Type::Text(_));
                let may_be_untyped = is_plain(first) || matches!(first, Type::Array(element, _) if is_plain(element));
                format!("{}({})", own.name, list(parts, !own.arguments.is_empty() && (is_typed || !may_be_untyped)))
            }
            (_, Value::Parts(parts)) => format!("[{}]", list(parts, is_typed)),
            _ => unreachable!("{value:?} is not of its type"),
        }
    }
}
