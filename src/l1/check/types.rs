//! Types, and how an untyped expression gets one.
//!
//! An untyped expression is built like any other, with each literal in a type that holds it. When its place calls
//! for a type, `settle` walks it once and rewrites it in that type.

use super::Checker;
use crate::diagnostic::{Check, Diagnostic, quoted};
use crate::interface::{Element, EnumId};
use crate::l1::{ExprId, ExprKind, LinkKind};
use crate::scalar::{self, BinaryOp, Bits, Scalar, UnaryOp};
use crate::source::Span;

/// The type of what has an error. No program that holds it leaves the checks.
pub const UNKNOWN: Element = Element::Enum(EnumId::from_raw_unchecked(u32::MAX));
pub const BOOL: Element = Element::Scalar(Scalar::Bool);

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Type, span, message)
}

/// What an untyped expression holds, which decides the types that it can take.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Untyped {
    /// A float literal.
    pub is_float: bool,
    /// An integer literal too large for `i64`.
    pub is_large: bool,
    /// A `/` of integers.
    pub is_quotient: bool,
}

impl Untyped {
    fn default_type(self) -> Element {
        Element::Scalar(match self {
            Untyped { is_float: true, .. } => Scalar::F64,
            Untyped { is_large: true, .. } => Scalar::U64,
            _ => Scalar::I64,
        })
    }

    pub fn with(self, other: Untyped) -> Untyped {
        Untyped {
            is_float: self.is_float || other.is_float,
            is_large: self.is_large || other.is_large,
            is_quotient: self.is_quotient || other.is_quotient,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Typed(Element),
    Untyped(Untyped),
}

impl Ty {
    pub fn or_default(self) -> Element {
        match self {
            Ty::Typed(ty) => ty,
            Ty::Untyped(untyped) => untyped.default_type(),
        }
    }
}

/// A checked expression.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: ExprId,
    pub ty: Ty,
    pub span: Span,
}

impl Operand {
    pub fn typed(id: ExprId, ty: Element, span: Span) -> Operand {
        Operand { id, ty: Ty::Typed(ty), span }
    }
}

/// A parameter or a record's field, which an argument fills.
#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: Element,
    pub span: Span,
}

/// The types that an operation takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Number,
    Integer,
    IntegerOrBool,
    SignedOrFloat,
    Float,
    Bool,
    FloatBits,
}

impl Class {
    pub fn of_binary(op: BinaryOp) -> Class {
        use BinaryOp::*;
        match op {
            Add | Sub | Mul | Div | Min | Max => Class::Number,
            And | Or | Xor => Class::IntegerOrBool,
            _ => Class::Integer,
        }
    }

    /// `Not` is `~` here.
    pub fn of_unary(op: UnaryOp) -> Class {
        use UnaryOp::*;
        match op {
            Neg | Abs => Class::SignedOrFloat,
            Not | Popcount | LeadingZeros | TrailingZeros => Class::Integer,
            FromBits => Class::FloatBits,
            _ => Class::Float,
        }
    }

    fn admits(self, ty: Element) -> bool {
        let Element::Scalar(scalar) = ty else { return ty == UNKNOWN };
        match self {
            Class::Number => scalar != Scalar::Bool,
            Class::Integer => scalar.is_integer(),
            Class::IntegerOrBool => !scalar.is_float(),
            Class::SignedOrFloat => scalar.is_signed() || scalar.is_float(),
            Class::Float => scalar.is_float(),
            Class::Bool => scalar == Scalar::Bool,
            Class::FloatBits => matches!(scalar, Scalar::U32 | Scalar::U64),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Class::Number => "a number",
            Class::Integer => "an integer",
            Class::IntegerOrBool => "an integer or a `bool`",
            Class::SignedOrFloat => "a signed integer or a float",
            Class::Float => "a float",
            Class::Bool => "a `bool`",
            Class::FloatBits => "a `u32` or a `u64`",
        }
    }
}

/// Whether `as` goes from the one type to the other.
pub fn can_cast(from: Element, to: Element) -> bool {
    from == to
        || from == UNKNOWN
        || match to {
            Element::Enum(_) => to == UNKNOWN || Class::Integer.admits(from),
            Element::Scalar(to) => to.is_integer() || to.is_float() && Class::Number.admits(from),
        }
}

impl Checker<'_> {
    /// Gives an untyped operand its default type. The result is the operand's type.
    pub(super) fn by_default(&mut self, operand: Operand) -> Element {
        let ty = operand.ty.or_default();
        self.coerce(operand, ty, None);
        ty
    }

    /// Puts the operand in a place that calls for `ty`, which is declared at `cause`.
    pub(super) fn coerce(&mut self, operand: Operand, ty: Element, cause: Option<Span>) -> ExprId {
        match operand.ty {
            Ty::Typed(found) if found == ty && ty != UNKNOWN => {}
            found if ty == UNKNOWN || found == Ty::Typed(UNKNOWN) => self.spoilt += 1,
            Ty::Untyped(untyped) if Class::Number.admits(ty) => {
                if untyped.is_quotient && ty.scalar().is_float() {
                    self.report(quotient_as_float(operand.span, ty.scalar()));
                } else if let Err(error) = self.settle(operand.id, ty.scalar()) {
                    self.report(*error);
                }
            }
            _ => {
                let message =
                    format!("expected `{}`, found {}", self.program.type_name(ty), self.described_type(operand.ty));
                let error = error(operand.span, message).maybe_help(self.conversion(operand, ty));
                self.report(cause.into_iter().fold(error, |error, cause| error.also(cause, "declared here")));
            }
        }
        operand.id
    }

    /// The type that two operands will share, without giving it to them. `subject` names them in an error.
    pub(super) fn common(&mut self, a: Operand, b: Operand, subject: impl FnOnce(&Self) -> (Span, String)) -> Ty {
        match (a.ty, b.ty) {
            (Ty::Untyped(x), Ty::Untyped(y)) => Ty::Untyped(x.with(y)),
            (typed, Ty::Untyped(_)) | (Ty::Untyped(_), typed) => typed,
            (Ty::Typed(x), Ty::Typed(y)) if x == y => a.ty,
            (Ty::Typed(UNKNOWN), _) | (_, Ty::Typed(UNKNOWN)) => Ty::Typed(UNKNOWN),
            (Ty::Typed(x), Ty::Typed(y)) => {
                let rank = |ty: Element| (Class::Number.admits(ty), ty.scalar().is_float(), ty.scalar().size());
                let help = if rank(x) < rank(y) { self.conversion(a, y) } else { self.conversion(b, x) };
                let (x, y) = (self.described_type(a.ty), self.described_type(b.ty));
                let (span, subject) = subject(self);
                let error = error(span, format!("{subject} have different types, {x} and {y}"));
                let error = if span == b.span { error.label(y) } else { error.also(b.span, y) };
                self.report(error.also(a.span, x).maybe_help(help));
                Ty::Typed(UNKNOWN)
            }
        }
    }

    /// Gives back the type if it is of the class. `subject` is what needs it to be.
    pub(super) fn require(
        &mut self,
        class: Class,
        ty: Element,
        span: Span,
        subject: impl FnOnce() -> String,
    ) -> Element {
        if class.admits(ty) {
            return ty;
        }
        self.report(self.outside(class, ty, span, &subject()));
        UNKNOWN
    }

    /// As [`require`](Self::require), for the operator or built-in at `span`.
    pub(super) fn require_for_operator(&mut self, class: Class, ty: Element, span: Span) -> Element {
        let text = self.text(span);
        self.require(class, ty, span, || quoted(text))
    }

    #[cold]
    fn outside(&self, class: Class, ty: Element, span: Span, subject: &str) -> Diagnostic {
        let (is_integer, is_float) = (Class::Integer.admits(ty), Class::Float.admits(ty));
        let help = match (class, subject) {
            (_, "`!`") if is_integer => "`~` flips an integer's bits, and `== 0` tests it",
            (_, "`~`") if ty == BOOL => "`!` negates a `bool`",
            (_, "`%`" | "`%=`") if is_float => "for floats, declare `extern fn fmod(x: f64, y: f64) -> f64`",
            (_, "`^`") if is_float => "`^` is exclusive or: to square a number, multiply it by itself",
            (Class::Float, _) if is_integer => "write a float such as `2.0`, or convert with `as f64`",
            (Class::FloatBits, _) if is_integer => "convert with `as u32` for an `f32`, or `as u64` for an `f64`",
            (Class::SignedOrFloat, "`-`") if is_integer => "convert to a signed type with `as`, or wrap with `0 -% x`",
            (Class::Number | Class::Integer, _) if !is_float => "`as u8` gives the number of a `bool` or an enum",
            _ => "",
        };
        let verb = if subject.starts_with('`') { "needs" } else { "must be" };
        let message = format!("{subject} {verb} {}, not `{}`", class.noun(), self.program.type_name(ty));
        error(span, message).maybe_help((!help.is_empty()).then(|| help.into()))
    }

    fn described_type(&self, ty: Ty) -> String {
        match ty {
            Ty::Typed(ty) => quoted(self.program.type_name(ty)),
            Ty::Untyped(untyped) => if untyped.is_float { "a float" } else { "an integer" }.into(),
        }
    }

    /// How to make the operand a `ty`.
    pub(super) fn conversion(&self, operand: Operand, ty: Element) -> Option<String> {
        let (from, text) = (operand.ty.or_default(), self.text(operand.span));
        let is_simple = matches!(
            self.program[operand.id].kind,
            ExprKind::Const(..) | ExprKind::Load(_) | ExprKind::Call(..) | ExprKind::Step
        );
        let shown = if is_simple && text.len() <= 40 { text } else { "(…)" };
        if ty == BOOL {
            return Class::Number.admits(from).then(|| format!("compare it: `{shown} != 0`"));
        }
        can_cast(from, ty)
            .then(|| format!("nothing converts implicitly: write `{shown} as {}`", self.program.type_name(ty)))
    }

    /// Rewrites an untyped expression in a number type, up to its first error.
    fn settle(&mut self, id: ExprId, scalar: Scalar) -> Result<(), Box<Diagnostic>> {
        let (expr, ty) = (self.program[id], Element::Scalar(scalar));
        match expr.kind {
            ExprKind::Const(bits, name) => {
                let bits = self.literal_as(scalar, expr.ty.scalar(), bits, expr.site.span, name.is_some())?;
                self.program.exprs[id].kind = ExprKind::Const(bits, name);
            }
            ExprKind::Unary(UnaryOp::Neg, operand) if self.negates_to_least(operand, scalar) => {
                self.program.exprs[id].kind = ExprKind::Const(scalar.least() as u64, None);
            }
            ExprKind::Unary(op, operand) => {
                self.settle_operator(Class::of_unary(op), ty, expr.site.span)?;
                self.settle(operand, scalar)?;
            }
            ExprKind::Chain(first, links) => {
                self.settle(first, scalar)?;
                for index in 0..links.len() {
                    let link = &mut self.program.links[links][index];
                    link.ty = ty;
                    let (LinkKind::Binary(op, operand), span) = (link.kind, link.site.span) else { continue };
                    self.settle_operator(Class::of_binary(op), ty, span)?;
                    if !op.takes_count() {
                        self.settle(operand, scalar)?;
                    }
                }
            }
            ExprKind::If(choices, otherwise) => {
                for index in 0..choices.len() {
                    self.settle(self.program[choices][index].value, scalar)?;
                }
                self.settle(otherwise, scalar)?;
            }
            _ => unreachable!("no other expression is untyped"),
        }
        self.program.exprs[id].ty = ty;
        Ok(())
    }

    /// Whether the operand is a constant such as `128`, which like a literal fits `i8` only after a minus sign.
    fn negates_to_least(&self, operand: ExprId, scalar: Scalar) -> bool {
        let from = self.program[operand].ty.scalar();
        matches!(self.program[operand].kind, ExprKind::Const(bits, Some(_))
            if scalar.is_signed() && from.is_integer() && -from.to_integer(bits) == scalar.least())
    }

    fn settle_operator(&self, class: Class, ty: Element, span: Span) -> Result<(), Box<Diagnostic>> {
        if class.admits(ty) {
            return Ok(());
        }
        let note = format!("all of this untyped expression is evaluated as `{}`", self.program.type_name(ty));
        Err(Box::new(self.outside(class, ty, span, &quoted(self.text(span))).note(note)))
    }

    /// The value in type `to` of the literal or untyped constant at `span`, which is held as a `from`.
    fn literal_as(
        &self,
        to: Scalar,
        from: Scalar,
        bits: Bits,
        span: Span,
        is_named: bool,
    ) -> Result<Bits, Box<Diagnostic>> {
        let text = self.text(span);
        let misfit = || {
            let value = (is_named && from.is_integer()).then(|| format!(", which is {},", from.to_integer(bits)));
            error(span, format!("{}{} does not fit `{to}`", quoted(text), value.unwrap_or_default()))
        };
        if to.is_float() {
            let is_negative_zero = bits == 0 && text.starts_with('-');
            let converted = if is_negative_zero { to.nearest(-0.0) } else { scalar::convert(from, to, bits) };
            let is_too_large = to.to_float(converted).is_infinite() && (!is_named || from.to_float(bits).is_finite());
            return if is_too_large { Err(misfit().label("it is too large").into()) } else { Ok(converted) };
        }
        if from.is_integer() && to.holds(from.to_integer(bits)) {
            return Ok(bits);
        }
        let is_huge_integer = !is_named && (text.contains("0x") || !text.contains(['.', 'e', 'E']));
        Err(Box::new(if from.is_float() && !is_huge_integer {
            let help = "write an integer, or make the other side a float with `as f64`";
            error(span, format!("expected `{to}`, found a float")).note("a float never becomes an integer").help(help)
        } else {
            misfit().label(format!("`{to}` holds {} to {}", to.least(), to.greatest()))
        }))
    }
}

fn quotient_as_float(span: Span, ty: Scalar) -> Diagnostic {
    error(span, format!("a division of integers cannot become `{ty}`"))
        .label("this holds a `/` of integers, directly or through a constant")
        .note("`1 / 1000` could mean 0 or 0.001")
        .help("write `1.0 / 1000` to keep the fraction, or `(1 / 1000) as f64` to drop it")
}
