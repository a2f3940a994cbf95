//! `as`, `as%` and `as|`.

#[path = "../../../rt/moment.rs"]
mod moment;

use self::moment::Moment;
use super::classes::Class;
use super::operands::{Operand, Ty};
use super::operators::OpenChain;
use super::{Checker, types};
use crate::diagnostic::Diagnostic;
use crate::l1::{Choice, ExprKind, LinkKind, Type, TypeId, Types, Value};
use crate::source::Span;
use crate::syntax::{Cast, ast};

/// Whether `as` goes from the one type to the other.
pub fn can_cast(types: &Types, from: TypeId, to: TypeId) -> bool {
    match (types[from], types[to]) {
        (Type::Error, _) | (_, Type::Error) | (Type::Text(_), Type::Text(_)) => true,
        _ if from == to => types.scalar(from).is_some(),
        (Type::Time | Type::Duration, _) => to == TypeId::I64,
        (_, Type::Time | Type::Duration) => from == TypeId::I64,
        (_, Type::Enum(_)) => Class::Integer.admits(types, from),
        (Type::Scalar(_) | Type::Enum(_), Type::Scalar(to)) => {
            to.is_integer() || to.is_float() && Class::Number.admits(types, from)
        }
        _ => false,
    }
}

/// The nanoseconds since 1970 of a time in ISO 8601, or what is wrong with it.
fn parse_time(text: &str) -> Result<i64, &'static str> {
    let Moment { seconds, nanoseconds } =
        Moment::parse(text.as_bytes()).ok_or("this is no date and time in ISO 8601")?;
    let nanoseconds = i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds);
    nanoseconds.try_into().map_err(|_| "a `time` reaches only from 1677 to 2262")
}

impl Checker<'_> {
    /// The first operand of a chain, and the links that remain: `"…" as time` is one literal.
    pub(super) fn chain_start<'l>(&mut self, first: ast::ExprId, links: &'l [ast::Link]) -> (Operand, &'l [ast::Link]) {
        let (
            ast::ExprKind::Text(text),
            [ast::Link { kind: ast::LinkKind::Cast(Cast::Checked, target), .. }, rest @ ..],
        ) = (self.ast[first].kind, links)
        else {
            return (self.expr(first), links);
        };
        let (literal, span) = (self.ast[first].span, self.ast[first].span.to(self.ast[*target].span));
        if !matches!(self.ast[*target].kind, ast::TypeKind::Named(..)) || self.resolve_type(*target) != TypeId::TIME {
            return (self.expr(first), links);
        }
        match parse_time(&self.ast[text]) {
            Ok(nanoseconds) => (self.literal(nanoseconds as u64, TypeId::TIME, Ty::Typed(TypeId::TIME), span), rest),
            Err(flaw) => {
                let error = types::error(literal, "this text is not a `time`").label(flaw);
                self.report(
                    error.help(
                        "write it as in \"2024-03-01\", \"2024-03-01T14:30Z\" or \"2024-03-01T14:30:00.25+01:00\"",
                    ),
                );
                (self.unknown(span), rest)
            }
        }
    }

    pub(super) fn cast(&mut self, chain: &mut OpenChain, cast: Cast, operator: Span, target: ast::TypeId) {
        let (from, to, target) = (self.default_type(chain.value), self.resolve_type(target), self.ast[target].span);
        self.coerce_chain(chain, from);
        let (kind, operand) = match cast {
            Cast::Checked => (LinkKind::Cast, None),
            Cast::Wrapping => (LinkKind::Wrap, Some(Class::Integer)),
            Cast::Saturating => (LinkKind::Saturate, Some(Class::Number)),
        };
        if let Some(class) = operand {
            self.require_for_operator(class, from, operator);
            self.require(Class::Integer, to, target, || format!("the type after `{}`", cast.text()));
        } else if !can_cast(&self.program.types, from, to) {
            self.report(self.no_cast(from, to, operator));
        } else if let (Type::Text(_), Type::Text(_)) = (self.program[from], self.program[to]) {
            chain.value = Operand { span: chain.value.span.to(target), ..self.resized(chain.value, to, operator) };
            return;
        } else if self.program.types.contents(to).has_float && self.here.spoilt == 0 && !self.has_links(chain) {
            self.warn_of_truncation(chain.value, operator);
        }
        self.link(chain, kind, Ty::Typed(to), operator, target);
    }

    #[cold]
    fn no_cast(&self, from: TypeId, to: TypeId, operator: Span) -> Diagnostic {
        let (types, from_name, to_name) =
            (&self.program.types, self.program.type_name(from), self.program.type_name(to));
        let help = match (types[from], types[to]) {
            (Type::Optional(_), _) => Some("it may be `none`: write `(x ?? DEFAULT) as …`, or use `if let`".into()),
            (Type::Text(_), Type::Time) => {
                Some("only a literal becomes a `time`: declare a stream's field as `time`".into())
            }
            (Type::Duration, Type::Scalar(scalar)) if scalar.is_float() => {
                Some("`seconds` in `std.calendar` gives its seconds, and `as i64` its nanoseconds".into())
            }
            (Type::Scalar(_), Type::Duration) => Some("multiply by a unit, as in `n as i64 * 1ms`".into()),
            _ if types.scalar(from).is_none() || types.scalar(to).is_none() => None,
            _ if to == TypeId::BOOL => Some("compare instead, as in `x != 0`".into()),
            _ => Some(format!("go through an integer: `as i64 as {to_name}`")),
        };
        types::error(operator, format!("`as` does not turn `{from_name}` into `{to_name}`")).maybe_help(help)
    }

    /// `(1 / 200) as f32` is 0, and seldom meant to be.
    fn warn_of_truncation(&mut self, operand: Operand, cast: Span) {
        let is_integer = Class::Integer.admits(&self.program.types, operand.ty.provisional());
        if is_integer && let Some(division) = self.truncation(operand.id) {
            let warning =
                Diagnostic::warning("division", cast, "a division drops its fraction before this makes a float");
            let help = "divide floats, as in `1.0 / n as f64`; if the fraction should go, say so with `floor`";
            self.warn_unless_generic(warning.also(division, "this divides integers, and has a remainder").help(help));
        }
    }

    fn resized(&mut self, text: Operand, ty: TypeId, operator: Span) -> Operand {
        let capacity = self.program.types.part_count(ty) as usize;
        if matches!(self.program[text.id].kind, ExprKind::Value(value) if self.program[value].text().len() <= capacity)
        {
            self.set_type(text.id, ty);
        } else if text.ty != Ty::Typed(ty) {
            let site = self.counted_site(operator);
            return Operand::typed(self.push(ExprKind::Resize(text.id), ty, site), ty, text.span);
        }
        Operand::typed(text.id, ty, text.span)
    }

    /// A text, which may be optional, with a capacity that is no less than its own.
    pub(super) fn widened(&mut self, operand: Operand, capacity: u32) -> Operand {
        let (span, text) = (operand.span, self.text_type(capacity.into(), operand.span));
        match self.program.types.content(operand.ty.provisional()) {
            None => self.resized(operand, text, span),
            Some(content) if content == text => operand,
            Some(content) => {
                let ((condition, narrow), optional) =
                    (self.unwrapped(operand, content), self.optional_type(text, span));
                let wide = self.resized(narrow, text, span);
                let choice =
                    Choice { condition, value: self.coerce(wide, optional, None), site: self.counted_site(span) };
                let none = self.known(Value::Zero, Ty::Typed(optional), span);
                self.choose(vec![choice], none, span)
            }
        }
    }
}
