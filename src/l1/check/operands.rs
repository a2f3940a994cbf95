//! Checked expressions, whose type may still be open, and the type that several of them share.

use index_vec::define_index_type;

use super::Checker;
use super::classes::Class;
use super::types::{self, Dimension};
use crate::diagnostic::{counted, quoted};
use crate::l1::{Expr, ExprId, ExprKind, Site, TypeId, Value};
use crate::source::Span;

define_index_type! { pub struct OpenArrayId = u32; }

/// A checked expression.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: ExprId,
    pub ty: Ty,
    pub span: Span,
}

impl Operand {
    pub fn typed(id: ExprId, ty: TypeId, span: Span) -> Operand {
        Operand { id, ty: Ty::Typed(ty), span }
    }
}

/// All but `Typed` wait for their place to give them a type. They hold what decides it where the place gives none.
#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Typed(TypeId),
    Number(Untyped),
    /// Text literals, with the length of the longest.
    Text(u32),
    /// It may be `none`. With the type of its other values, if that is known.
    None(Option<TypeId>),
    /// An array's brackets.
    Array(OpenArrayId),
    /// It has the type of this call, whose generics are still open.
    Call(ExprId),
}

impl Ty {
    pub const ERROR: Ty = Ty::Typed(TypeId::ERROR);

    pub fn typed(self) -> Option<TypeId> {
        if let Ty::Typed(ty) = self { Some(ty) } else { None }
    }

    /// What its expression has for a type until it gets its own.
    pub fn provisional(self) -> TypeId {
        match self {
            Ty::Typed(ty) => ty,
            Ty::Number(number) => number.default_type(),
            _ => TypeId::UNIT,
        }
    }
}

#[derive(Clone, Copy)]
pub struct OpenArray {
    pub element: Ty,
    pub extent: Dimension,
}

/// What an untyped number holds, which decides the types that it can take.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Untyped {
    /// A float literal.
    pub is_float: bool,
    /// An integer literal too large for `i64`.
    pub is_large: bool,
    /// A `/` of integers.
    pub is_quotient: bool,
    /// A generic call, which keeps a constant from acting as a literal.
    pub has_call: bool,
    /// It has no default type, since it holds only generic calls that are open. This is the first of them.
    pub open_call: Option<ExprId>,
}

impl Untyped {
    pub fn default_type(self) -> TypeId {
        match self {
            Untyped { is_float: true, .. } => TypeId::F64,
            Untyped { is_large: true, .. } => TypeId::U64,
            _ => TypeId::I64,
        }
    }

    fn with(self, other: Untyped) -> Untyped {
        Untyped {
            is_float: self.is_float || other.is_float,
            is_large: self.is_large || other.is_large,
            is_quotient: self.is_quotient || other.is_quotient,
            has_call: self.has_call || other.has_call,
            open_call: other.open_call.and(self.open_call),
        }
    }
}

impl Checker<'_> {
    pub(super) fn push(&mut self, kind: ExprKind, ty: TypeId, site: Site) -> ExprId {
        self.count_type(ty);
        self.program.exprs.push(Expr { kind, ty, site })
    }

    pub(super) fn set_type(&mut self, id: ExprId, ty: TypeId) {
        self.count_type(ty);
        self.program.exprs[id].ty = ty;
    }

    /// An operation on a struct counts as one on each field.
    #[inline]
    fn count_type(&mut self, ty: TypeId) {
        if ty >= TypeId::ERROR {
            self.here.spoilt += usize::from(ty == TypeId::ERROR);
            self.here.size += self.program.types.contents(ty).fields - 1;
        }
    }

    /// Adds an expression that a profile does not count.
    pub(super) fn push_uncounted(&mut self, kind: ExprKind, ty: Ty, span: Span) -> Operand {
        Operand { id: self.push(kind, ty.provisional(), Site { span, number: 0 }), ty, span }
    }

    /// An expression whose value is known.
    pub(super) fn known(&mut self, value: Value, ty: Ty, span: Span) -> Operand {
        let kind = match self.program.types.scalar(ty.provisional()) {
            Some(_) => ExprKind::Const(value.bits(), None),
            None => ExprKind::Value(self.program.values.push(value)),
        };
        self.push_uncounted(kind, ty, span)
    }

    /// Stands for an expression that has an error.
    pub(super) fn unknown(&mut self, span: Span) -> Operand {
        self.push_uncounted(ExprKind::Const(0, None), Ty::ERROR, span)
    }

    /// The type of an operand in a place that calls for none.
    pub(super) fn default_type(&mut self, operand: Operand) -> TypeId {
        match operand.ty {
            Ty::Typed(ty) => ty,
            Ty::Call(call) | Ty::Number(Untyped { open_call: Some(call), .. }) => self.resolve_call(call, None),
            Ty::Number(number) => number.default_type(),
            Ty::Text(length) => self.text_type(length.max(1).into(), operand.span),
            Ty::Array(id) => {
                let OpenArray { element, extent } = self.open_arrays[id];
                let element = self.default_type(Operand { ty: element, ..operand });
                self.array_type(element, extent, operand.span)
            }
            Ty::None(content) => {
                let content = content.map_or("i64".into(), |content| self.program.type_name(content));
                let error = types::error(operand.span, "`none` needs a place that calls for an optional type");
                self.report(error.help(format!("declare the type, as in `let x: {content}? = …`")));
                TypeId::ERROR
            }
        }
    }

    /// Gives an operand its default type, unless it has one. The result is the operand's type.
    pub(super) fn by_default(&mut self, operand: Operand) -> TypeId {
        let ty = self.default_type(operand);
        self.coerce(operand, ty, None);
        ty
    }

    /// What two operands can share, or `None` if they cannot. A mistake that this lets pass is found when they get it.
    pub(super) fn join(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let content = |ty| self.program.types.content(ty);
        Some(match (a, b) {
            (Ty::Number(x), Ty::Number(y)) => Ty::Number(x.with(y)),
            (Ty::ERROR, _) | (_, Ty::ERROR) => Ty::ERROR,
            (Ty::Typed(x), Ty::Typed(y)) if x == y || content(x) == Some(y) => a,
            (Ty::Typed(x), Ty::Typed(y)) => return (content(y) == Some(x)).then_some(b),
            (Ty::None(_), Ty::Typed(ty)) | (Ty::Typed(ty), Ty::None(_)) if content(ty).is_none() => Ty::None(Some(ty)),
            (typed @ Ty::Typed(_), _) | (_, typed @ Ty::Typed(_)) => typed,
            (Ty::None(x), Ty::None(y)) => Ty::None(x.or(y)),
            (call @ Ty::Call(_), _) | (_, call @ Ty::Call(_)) => call,
            (none @ Ty::None(_), _) | (_, none @ Ty::None(_)) => none,
            (Ty::Text(x), Ty::Text(y)) => Ty::Text(x.max(y)),
            (Ty::Array(x), Ty::Array(y)) => {
                let (x, y) = (self.open_arrays[x], self.open_arrays[y]);
                let element = self.join(x.element, y.element).filter(|_| x.extent.0 == y.extent.0)?;
                Ty::Array(self.open_arrays.push(OpenArray { element, extent: x.extent.max(y.extent) }))
            }
            _ => return None,
        })
    }

    /// If the operand is a call with open generics, lets another operand be its place.
    pub(super) fn offer(&mut self, operand: &mut Operand, other: Ty) {
        if let (Ty::Call(call), Ty::Typed(place)) = (operand.ty, other)
            && call == operand.id
        {
            operand.ty = Ty::Typed(self.resolve_call(call, Some(place)));
        }
    }

    /// The type that two operands will share, without giving it to them. `subject` names them in an error.
    pub(super) fn common(&mut self, a: Operand, b: Operand, subject: impl FnOnce(&Self) -> (Span, String)) -> Ty {
        self.join(a.ty, b.ty).unwrap_or_else(|| {
            let (span, subject) = subject(self);
            self.report_difference(a, b, span, &subject);
            Ty::ERROR
        })
    }

    #[cold]
    fn report_difference(&mut self, a: Operand, b: Operand, span: Span, subject: &str) {
        let types = &self.program.types;
        let rank = |ty| (Class::Number.admits(types, ty), types.contents(ty).has_float, types.layout(ty).size);
        let help =
            a.ty.typed()
                .zip(b.ty.typed())
                .and_then(|(x, y)| if rank(x) < rank(y) { self.conversion(a, y) } else { self.conversion(b, x) });
        let (x, y) = (self.described(a.ty), self.described(b.ty));
        let error = types::error(span, format!("{subject} have different types, {x} and {y}"));
        let error = if span == b.span { error.label(y) } else { error.also(b.span, y) };
        self.report(error.also(a.span, x).maybe_help(help));
    }

    /// The type that all the operands will share, without giving it to them.
    pub(super) fn shared_type(&mut self, operands: &mut [Operand], subject: &str) -> Ty {
        if let Some(typed) = operands.iter().find(|operand| operand.ty.typed().is_some()).map(|operand| operand.ty) {
            operands.iter_mut().for_each(|operand| self.offer(operand, typed));
        }
        let witness = operands.iter().copied().reduce(|witness, next| {
            let ty = self.common(witness, next, |_| (next.span, subject.into()));
            Operand { ty, ..if ty == witness.ty { witness } else { next } }
        });
        witness.map_or(Ty::ERROR, |witness| witness.ty)
    }

    /// How messages speak of a type.
    pub(super) fn described(&self, ty: Ty) -> String {
        match ty {
            Ty::Typed(ty) => quoted(&self.program.type_name(ty)),
            Ty::Number(number) => if number.is_float { "a float" } else { "an integer" }.into(),
            Ty::Text(_) => "a text".into(),
            Ty::None(_) => "`none`".into(),
            Ty::Array(id) => match self.open_arrays[id].extent {
                (_, Some(index)) => format!("an array indexed by `{}`", self.program[index].declaration.name),
                (length, None) => format!("an array of {}", counted(length as usize, "element")),
            },
            Ty::Call(_) => "a generic result".into(),
        }
    }
}
