//! Gives an expression the type that its place calls for.
//!
//! Expressions are checked from the leaves up. One whose type is open is built like any other, and rewritten in place
//! once its place is known, so no expression is checked twice.

use super::casts::can_cast;
use super::classes::Class;
use super::deferred::Deferred;
use super::operands::{Operand, Ty};
use super::{Checker, types};
use crate::diagnostic::{counted, quoted};
use crate::l1::stack::with_room;
use crate::l1::{Expr, ExprId, ExprKind, Site, Type, TypeId};
use crate::source::Span;

/// Whether an expression has no operator outside its brackets, so that one can follow it.
fn is_primary(text: &str) -> bool {
    let mut depth = 0;
    text.bytes().all(|byte| {
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        depth > 0 || byte.is_ascii_alphanumeric() || b"_.)]\"".contains(&byte)
    })
}

impl Checker<'_> {
    /// Puts the operand in a place that calls for `ty`, which is declared at `cause`.
    #[inline]
    pub(super) fn coerce(&mut self, operand: Operand, ty: TypeId, cause: Option<Span>) -> ExprId {
        if operand.ty != Ty::Typed(ty) || ty == TypeId::ERROR {
            with_room(|| self.convert(operand, ty, cause));
        }
        operand.id
    }

    fn convert(&mut self, operand: Operand, ty: TypeId, cause: Option<Span>) {
        let (id, content) = (operand.id, self.program.types.content(ty));
        if ty == TypeId::ERROR || operand.ty == Ty::ERROR {
            return self.spoil();
        }
        let deferred =
            if matches!(operand.ty, Ty::Typed(_) | Ty::Number(_)) { None } else { self.deferred.remove(&id) };
        match (operand.ty, deferred, content) {
            (_, Some(Deferred::Branches(branches)), _) => {
                branches.into_iter().for_each(|branch| _ = self.coerce(branch, ty, cause));
                self.set_type(id, ty);
            }
            (_, Some(Deferred::Call(call)), _) => {
                let found = self.instantiate(id, *call, Some(ty));
                self.coerce(Operand::typed(id, found, operand.span), ty, cause);
            }
            (_, Some(Deferred::Elements(elements)), _) => {
                self.convert_array(operand, elements, content.unwrap_or(ty), cause);
                self.wrap_if(content.is_some(), id, ty);
            }
            (Ty::Call(_), ..) => _ = self.coerce(Operand::typed(id, self.program[id].ty, operand.span), ty, cause),
            (Ty::None(_), _, Some(_)) => self.set_type(id, ty),
            (Ty::Typed(found), ..) if content == Some(found) => self.wrap_if(true, id, ty),
            (Ty::Number(_) | Ty::Text(_), _, Some(content)) => {
                self.convert(operand, content, cause);
                self.wrap_if(true, id, ty);
            }
            (Ty::Number(number), ..) if Class::Number.admits(&self.program.types, ty) => {
                self.convert_number(operand, number, self.program.scalar(ty));
            }
            (Ty::Text(length), ..) if matches!(self.program[ty], Type::Text(_)) => {
                if length > self.program.types.part_count(ty) {
                    let message =
                        format!("{} does not fit `{}`", quoted(self.text(operand.span)), self.program.type_name(ty));
                    let error = types::error(operand.span, message).label(counted(length as usize, "byte"));
                    self.report(cause.into_iter().fold(error, |error, cause| error.also(cause, "declared here")));
                }
                self.set_type(id, ty);
            }
            _ => self.mismatch(operand, ty, cause),
        }
    }

    fn convert_array(&mut self, array: Operand, elements: Vec<Operand>, ty: TypeId, cause: Option<Span>) {
        let (Ty::Array(open), Type::Array { element, length, index }) = (array.ty, self.program[ty]) else {
            return self.mismatch(array, ty, cause);
        };
        let (found, found_index) = self.open_arrays[open].extent;
        if found_index.is_some() && found_index != index {
            return self.mismatch(array, ty, cause);
        }
        if found != u64::from(length) {
            let error =
                types::error(array.span, format!("expected {}, found {found}", counted(length as usize, "element")));
            self.report(cause.into_iter().fold(error, |error, cause| error.also(cause, "declared here")));
        }
        elements.into_iter().for_each(|operand| _ = self.coerce(operand, element, cause));
        self.set_type(array.id, ty);
    }

    /// Makes a `T` a `T?` under the id that it has, since whatever holds it has been built.
    fn wrap_if(&mut self, is_optional: bool, id: ExprId, optional: TypeId) {
        if is_optional {
            let content = self.program[id];
            let (kind, site) = (ExprKind::Some(self.program.exprs.push(content)), Site { number: 0, ..content.site });
            self.program.exprs[id] = Expr { kind, ty: optional, site };
        }
    }

    #[cold]
    fn mismatch(&mut self, operand: Operand, ty: TypeId, cause: Option<Span>) {
        let message = format!("expected `{}`, found {}", self.program.type_name(ty), self.described(operand.ty));
        let error = types::error(operand.span, message).maybe_help(self.conversion(operand, ty));
        self.report(cause.into_iter().fold(error, |error, cause| error.also(cause, "declared here")));
    }

    /// How to make the operand a `ty`.
    pub(super) fn conversion(&self, operand: Operand, ty: TypeId) -> Option<String> {
        let (types, text) = (&self.program.types, self.text(operand.span));
        let shown = if text.len() <= 40 && is_primary(text) { text } else { "(…)" };
        let (from, wanted) = (operand.ty.provisional(), types.content(ty).unwrap_or(ty));
        let name = types.name(wanted);
        Some(match (operand.ty, types[from], types[wanted]) {
            (Ty::None(_), ..) => format!("only an optional can be `none`: declare it as `{name}?`"),
            (_, Type::Optional(_), _) if wanted == ty => {
                format!("it may be `none`: write `{shown} ?? DEFAULT`, or `if let x = {shown} {{ … }}`")
            }
            (_, Type::Optional(inner), _) if can_cast(types, inner, wanted) => {
                format!("convert its value: `if let x = {shown} {{ x as {name} }} else {{ none }}`")
            }
            (Ty::Number(_), _, Type::Duration) => "give the number a unit, as in `0s` or `250ms`".into(),
            (Ty::Number(_) | Ty::Text(_), _, Type::Time) => "a time is written `\"2024-03-01T14:30Z\" as time`".into(),
            (Ty::Text(1), _, Type::Scalar(crate::scalar::Scalar::U8)) => format!("`{text}[0]` is its byte"),
            (_, Type::Array { length: found, index: found_index, .. }, Type::Array { length, index, .. })
                if found == length && found_index != index =>
            {
                "an array that an enum indexes is a type of its own: copy the elements with `for`".into()
            }
            (Ty::Typed(_) | Ty::Number(_), _, Type::Array { element, length, .. })
                if types.scalar(from).is_some() && types.scalar(element).is_some() =>
            {
                format!("write each element, or `[value; {length}]` for {}", counted(length as usize, "equal one"))
            }
            (Ty::Number(_), _, Type::Enum(id)) => {
                format!("name a member, as in `{name}.{}`", types.enums[id].members[0].declaration.name)
            }
            (Ty::Number(_), ..) if wanted == TypeId::BOOL => "write `true` or `false`".into(),
            _ if wanted == TypeId::BOOL && Class::Number.admits(types, from) => format!("compare it: `{shown} != 0`"),
            _ if can_cast(types, from, wanted) => format!("nothing converts implicitly: write `{shown} as {name}`"),
            _ => return None,
        })
    }
}
