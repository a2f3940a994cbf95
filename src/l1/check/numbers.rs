//! Number literals, and how an untyped number gets its type.
//!
//! It is built like any other expression, with each literal in a type that holds it. When its place calls for a type,
//! `settle` walks it once and rewrites it in that type.

use super::classes::Class;
use super::operands::{Operand, Ty, Untyped};
use super::operators::class_of;
use super::{Checker, types};
use crate::diagnostic::{Diagnostic, quoted};
use crate::l1::stack::with_room;
use crate::l1::{ExprId, ExprKind, LinkKind, Operation, TypeId};
use crate::scalar::{self, Bits, Scalar, UnaryOp};
use crate::source::Span;
use crate::syntax::Number;

type Settled<T> = Result<T, Box<Diagnostic>>;

impl Checker<'_> {
    /// `held_as` is the type of the bits, which an untyped literal gives up when it is settled.
    pub(super) fn literal(&mut self, bits: Bits, held_as: TypeId, ty: Ty, span: Span) -> Operand {
        let site = self.site(span);
        Operand { id: self.push(ExprKind::Const(bits, None), held_as, site), ty, span }
    }

    pub(super) fn number(&mut self, number: Number, is_negative: bool, span: Span) -> Operand {
        let float = |value: f64| (TypeId::F64, if is_negative { -value } else { value }.to_bits());
        let (held_as, bits) = match number {
            Number::Integer(value) if !is_negative => {
                (if (value as i64) < 0 { TypeId::U64 } else { TypeId::I64 }, value)
            }
            Number::Integer(value) if value <= i64::MIN.unsigned_abs() => (TypeId::I64, value.wrapping_neg()),
            Number::Integer(value) => float(value as f64),
            Number::Huge(value) | Number::Float(value) => float(value),
        };
        let (is_float, is_large) = (matches!(number, Number::Float(_)), held_as != TypeId::I64 && !is_negative);
        self.literal(bits, held_as, Ty::Number(Untyped { is_float, is_large, ..Untyped::default() }), span)
    }

    /// An untyped constant, such as a length, that some integer type holds.
    pub(super) fn count(&mut self, number: i128, span: Span) -> Operand {
        self.number(Number::Integer(number.unsigned_abs() as u64), number < 0, span)
    }

    pub(super) fn convert_number(&mut self, operand: Operand, number: Untyped, scalar: Scalar) {
        if number.is_quotient && scalar.is_float() {
            self.report(quotient_as_float(operand.span, scalar));
        } else if let Err(error) = self.settle(operand.id, scalar) {
            self.report(*error);
        }
    }

    /// Rewrites an untyped expression in a number type, up to its first error.
    fn settle(&mut self, id: ExprId, scalar: Scalar) -> Settled<()> {
        let (expr, ty) = (self.program[id], TypeId::of(scalar));
        match expr.kind {
            ExprKind::Const(bits, name) => {
                let bits = self.literal_as(scalar, self.program.scalar(expr.ty), bits, expr.site.span)?;
                self.program.exprs[id].kind = ExprKind::Const(bits, name);
            }
            ExprKind::Unary(UnaryOp::Neg, operand) if self.negates_to_least(operand, scalar) => {
                self.program.exprs[id].kind = ExprKind::Const(scalar.least() as u64, None);
            }
            _ => with_room(|| self.settle_operands(id, scalar))?,
        }
        self.program.exprs[id].ty = ty;
        Ok(())
    }

    fn settle_operands(&mut self, id: ExprId, scalar: Scalar) -> Settled<()> {
        let (expr, ty) = (self.program[id], TypeId::of(scalar));
        match expr.kind {
            ExprKind::Unary(op, operand) => {
                self.settle_operator(Class::of_unary(op), ty, expr.site.span)?;
                self.settle(operand, scalar)
            }
            ExprKind::Chain(first, links) => {
                self.settle(first, scalar)?;
                for index in 0..links.len() {
                    let link = &mut self.program.links[links][index];
                    link.ty = ty;
                    let (LinkKind::Binary(op, operand), span) = (link.kind, link.site.span) else { continue };
                    self.settle_operator(class_of(op), ty, span)?;
                    if !matches!(op, Operation::Plain(op) if op.takes_count()) {
                        self.settle(operand, scalar)?;
                    }
                }
                Ok(())
            }
            ExprKind::If(choices, otherwise) => {
                (0..choices.len()).try_for_each(|index| self.settle(self.program[choices][index].value, scalar))?;
                self.settle(otherwise, scalar)
            }
            ExprKind::Match(_, cases, otherwise) => {
                (0..cases.len()).try_for_each(|index| self.settle(self.program[cases][index].body, scalar))?;
                self.settle(otherwise, scalar)
            }
            _ => {
                self.coerce(Operand { id, ty: Ty::Call(id), span: expr.site.span }, ty, None);
                Ok(())
            }
        }
    }

    /// Whether the operand is a constant such as `128`, which like a literal fits `i8` only after a minus sign.
    fn negates_to_least(&self, operand: ExprId, scalar: Scalar) -> bool {
        let (ExprKind::Const(bits, name), Some(from)) =
            (self.program[operand].kind, self.program[operand].ty.primitive())
        else {
            return false;
        };
        let is_named = name.is_some()
            || self
                .here
                .around
                .generics()
                .iter()
                .any(|(generic, _)| self.text(generic.span) == self.text(self.program[operand].site.span));
        is_named && scalar.is_signed() && from.is_integer() && -from.to_integer(bits) == scalar.least()
    }

    fn settle_operator(&self, class: Class, ty: TypeId, span: Span) -> Settled<()> {
        if class.admits(&self.program.types, ty) {
            return Ok(());
        }
        let note = format!("all of this untyped expression is evaluated as `{}`", self.program.type_name(ty));
        Err(Box::new(self.outside(class, ty, span, &quoted(self.text(span))).note(note)))
    }

    /// The value in type `to` of the literal or untyped constant at `span`, which is held as a `from`.
    fn literal_as(&self, to: Scalar, from: Scalar, bits: Bits, span: Span) -> Settled<Bits> {
        if from.is_integer() && to.is_integer() && to.holds(from.to_integer(bits)) {
            return Ok(bits);
        }
        let text = self.text(span);
        let is_named = !text.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        let misfit = || {
            let value = (is_named && from.is_integer()).then(|| format!(", which is {},", from.to_integer(bits)));
            types::error(span, format!("{}{} does not fit `{to}`", quoted(text), value.unwrap_or_default()))
        };
        if to.is_float() {
            let is_negative_zero = bits == 0 && text.starts_with('-');
            let converted = if is_negative_zero { to.nearest(-0.0) } else { scalar::convert(from, to, bits) };
            let is_too_large = to.to_float(converted).is_infinite() && (!is_named || from.to_float(bits).is_finite());
            return if is_too_large { Err(misfit().label("it is too large").into()) } else { Ok(converted) };
        }
        let is_huge_integer = !is_named && (text.contains("0x") || !text.contains(['.', 'e', 'E']));
        Err(Box::new(if from.is_float() && !is_huge_integer {
            let help = "write an integer, or make the other side a float with `as f64`";
            let error = types::error(span, format!("expected `{to}`, found a float"));
            error.note("a float never becomes an integer").help(help)
        } else {
            misfit().label(format!("`{to}` holds {} to {}", to.least(), to.greatest()))
        }))
    }
}

fn quotient_as_float(span: Span, ty: Scalar) -> Diagnostic {
    types::error(span, format!("a division of integers cannot become `{ty}`"))
        .label("this holds a `/` of integers, directly or through a constant")
        .note("`1 / 1000` could mean 0 or 0.001")
        .help("write `1.0 / 1000` to keep the fraction, or `floor(1.0 / 1000)` to drop it")
}
