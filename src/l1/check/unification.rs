//! Learns the values of generics by matching what a call is given against the syntax of its declaration. So nothing is
//! instantiated until all is known.

use super::deferred::{Deferred, Inference, Target, Unknown};
use super::operands::{OpenArray, Operand, Ty};
use super::{Checker, types};
use crate::l1::{ExprId, GenericArgument, Type};
use crate::syntax::ast::{self, TypeKind};

/// An argument that is itself a call with open generics.
#[derive(Clone, Copy)]
struct OpenCall<'i> {
    inference: &'i Inference,
    operand: Operand,
}

impl<'a> Checker<'a> {
    /// The generic that a type names, and nothing more.
    pub(super) fn generic_in_type(&self, inference: &Inference, pattern: ast::TypeId) -> Option<usize> {
        let TypeKind::Named(path, arguments) = self.ast[pattern].kind else { return None };
        if let ([name], true) = (&self.ast[path], arguments.is_empty()) {
            inference.position(name.symbol)
        } else {
            None
        }
    }

    /// The same for a length. Nothing is inferred from one that computes.
    pub(super) fn generic_in_expr(&self, inference: &Inference, pattern: ast::ExprId) -> Option<usize> {
        match self.ast[pattern].kind {
            ast::ExprKind::Name(symbol) => inference.position(symbol),
            ast::ExprKind::Parenthesised(inner) => self.generic_in_expr(inference, inner),
            _ => None,
        }
    }

    fn generic_in_argument(&self, inference: &Inference, pattern: ast::GenericArgument) -> Option<usize> {
        match pattern {
            ast::GenericArgument::Type(name) => self.generic_in_type(inference, name),
            ast::GenericArgument::Value(value) => self.generic_in_expr(inference, value),
        }
    }

    /// The generic arguments that a type gives, if it names that struct or an optional of it.
    fn arguments_for(
        &self,
        inference: &Inference,
        pattern: ast::TypeId,
        item: Option<ast::ItemId>,
    ) -> &'a [ast::GenericArgument] {
        match self.ast[pattern].kind {
            TypeKind::Optional(content) => self.arguments_for(inference, content, item),
            TypeKind::Named(path, arguments)
                if item.is_some() && self.peek_path(inference.file, &self.ast[path]) == item =>
            {
                &self.ast[arguments]
            }
            _ => &[],
        }
    }

    /// Whether matching the type could tell the value of a generic that has none yet.
    pub(super) fn is_open(&self, inference: &Inference, pattern: ast::TypeId) -> bool {
        let is_unknown = |at: Option<usize>| at.is_some_and(|at| inference.unknowns[at].value.is_none());
        let in_expr = |expr| is_unknown(self.generic_in_expr(inference, expr));
        match self.ast[pattern].kind {
            TypeKind::Named(_, arguments) => {
                is_unknown(self.generic_in_type(inference, pattern))
                    || self.ast[arguments].iter().any(|&argument| match argument {
                        ast::GenericArgument::Type(inner) => self.is_open(inference, inner),
                        ast::GenericArgument::Value(value) => in_expr(value),
                    })
            }
            TypeKind::Text(capacity) => in_expr(capacity),
            TypeKind::Array(element, length) => in_expr(length) || self.is_open(inference, element),
            TypeKind::Optional(content) => self.is_open(inference, content),
            TypeKind::Error => false,
        }
    }

    /// Learns what it can from an operand in a place of that declared type. A misfit is found when it gets its type.
    pub(super) fn learn(&mut self, inference: &mut Inference, pattern: ast::TypeId, found: Operand) {
        let (part, ty) = (|ty| Operand { ty, ..found }, found.ty.typed().map(|ty| self.program[ty]));
        inference.is_spoilt |= found.ty == Ty::ERROR;
        if let Some(at) = self.generic_in_type(inference, pattern) {
            return match found.ty {
                _ if inference.unknowns[at].generic.is_const => inference.unknowns[at].has_met_other_kind = true,
                Ty::Typed(ty) => self.bind(inference, at, GenericArgument::Type(ty)),
                Ty::Call(_) => {}
                _ => self.guess(inference, at, found),
            };
        }
        match (self.ast[pattern].kind, found.ty, ty) {
            (_, Ty::Call(call), _) => self.learn_from_call(inference, pattern, call, found),
            (TypeKind::Optional(content), Ty::None(Some(ty)), _)
            | (TypeKind::Optional(content), _, Some(Type::Optional(ty))) => {
                self.learn(inference, content, part(Ty::Typed(ty)));
            }
            (TypeKind::Optional(_), Ty::None(None), _) => {}
            (TypeKind::Optional(content), ..) => self.learn(inference, content, found),
            (TypeKind::Text(capacity), _, Some(Type::Text(bytes))) => {
                self.learn_length(inference, capacity, (bytes.into(), None))
            }
            (TypeKind::Text(capacity), Ty::Text(_), _) => {
                self.generic_in_expr(inference, capacity).into_iter().for_each(|at| self.guess(inference, at, found));
            }
            (TypeKind::Array(inner, written), _, Some(Type::Array { element, length, index })) => {
                self.learn_length(inference, written, (length.into(), index));
                self.learn(inference, inner, part(Ty::Typed(element)));
            }
            (TypeKind::Array(inner, written), Ty::Array(id), _) => {
                let OpenArray { element, extent } = self.open_arrays[id];
                self.learn_length(inference, written, extent);
                self.learn(inference, inner, part(element));
            }
            (TypeKind::Named(..), _, Some(Type::Struct(id))) => {
                let patterns = self.arguments_for(inference, pattern, Some(self.instances.templates[id].0));
                for (&pattern, value) in patterns.iter().zip(self.program[id].arguments.clone()) {
                    self.learn_argument(inference, pattern, value, found);
                }
            }
            _ => {}
        }
    }

    /// Takes over what an inner call knows and guesses of its result, so that both calls come to the same defaults.
    fn learn_from_call(&mut self, inference: &mut Inference, pattern: ast::TypeId, id: ExprId, operand: Operand) {
        let Some(Deferred::Call(call)) = self.deferred.remove(&id) else { return };
        let inner = OpenCall { inference: &call.inference, operand };
        match call.target {
            Target::Function(callee, _) => {
                if let Some(result) = self.ast[callee.function].result {
                    self.learn_from_result(inference, pattern, inner, result);
                }
            }
            Target::Struct(item) => {
                let arguments = self.arguments_for(inference, pattern, Some(item));
                for (at, &argument) in arguments.iter().enumerate().take(call.inference.unknowns.len()) {
                    self.learn_from_unknown(inference, argument, inner, at);
                }
            }
        }
        self.deferred.insert(id, Deferred::Call(call));
    }

    /// `result` is a part of the inner call's declared result, and `pattern` the same part of its place.
    fn learn_from_result(&mut self, outer: &mut Inference, pattern: ast::TypeId, inner: OpenCall, result: ast::TypeId) {
        use ast::GenericArgument::{Type, Value};
        if let Some(at) = self.generic_in_type(inner.inference, result) {
            return self.learn_from_unknown(outer, Type(pattern), inner, at);
        }
        let pairs = match (self.ast[pattern].kind, self.ast[result].kind) {
            (TypeKind::Optional(wanted), TypeKind::Optional(given)) => vec![(Type(wanted), Type(given))],
            (TypeKind::Optional(wanted), _) => vec![(Type(wanted), Type(result))],
            (TypeKind::Array(wanted, wanted_length), TypeKind::Array(given, given_length)) => {
                vec![(Type(wanted), Type(given)), (Value(wanted_length), Value(given_length))]
            }
            (_, TypeKind::Named(path, given)) => {
                let wanted = self.arguments_for(outer, pattern, self.peek_path(inner.inference.file, &self.ast[path]));
                wanted.iter().copied().zip(self.ast[given].iter().copied()).collect()
            }
            _ => Vec::new(),
        };
        for pair in pairs {
            if let Some(at) = self.generic_in_argument(inner.inference, pair.1) {
                self.learn_from_unknown(outer, pair.0, inner, at);
            } else if let (Type(wanted), Type(given)) = pair {
                self.learn_from_result(outer, wanted, inner, given);
            }
        }
    }

    fn learn_from_unknown(&mut self, outer: &mut Inference, pattern: ast::GenericArgument, inner: OpenCall, at: usize) {
        match (&inner.inference.unknowns[at], pattern) {
            (&Unknown { value: Some((value, _)), .. }, _) => self.learn_argument(outer, pattern, value, inner.operand),
            (&Unknown { guess: Some(guess), generic, .. }, ast::GenericArgument::Type(pattern))
                if !generic.is_const =>
            {
                self.learn(outer, pattern, guess);
            }
            _ => {}
        }
    }

    /// Learns from one generic argument of the type of `found`.
    fn learn_argument(
        &mut self,
        inference: &mut Inference,
        pattern: ast::GenericArgument,
        value: GenericArgument,
        found: Operand,
    ) {
        if let (ast::GenericArgument::Type(pattern), GenericArgument::Type(ty)) = (pattern, value) {
            self.learn(inference, pattern, Operand { ty: Ty::Typed(ty), ..found });
        } else if let Some(at) = self.generic_in_argument(inference, pattern) {
            self.bind(inference, at, value);
        }
    }

    /// A generic number takes the length, and a generic type the enum that indexes.
    fn learn_length(&mut self, inference: &mut Inference, written: ast::ExprId, (length, index): types::Dimension) {
        let Some(at) = self.generic_in_expr(inference, written) else { return };
        let value = match index.filter(|_| !inference.unknowns[at].generic.is_const) {
            Some(index) => GenericArgument::Type(self.program.types.intern(Type::Enum(index))),
            None => GenericArgument::Number(length.into()),
        };
        self.bind(inference, at, value);
    }

    fn guess(&mut self, inference: &mut Inference, at: usize, found: Operand) {
        let Unknown { generic, guess, .. } = &mut inference.unknowns[at];
        let subject = |checker: &Self| (found.span, format!("the arguments for `{}`", checker.text(generic.name.span)));
        let ty = guess.map_or(found.ty, |earlier| self.common(earlier, found, subject));
        inference.is_spoilt |= ty == Ty::ERROR;
        *guess = Some(Operand { ty, ..found });
    }

    pub(super) fn bind(&mut self, inference: &mut Inference, at: usize, value: GenericArgument) {
        let Unknown { generic, value: known, has_met_other_kind, .. } = &mut inference.unknowns[at];
        if generic.is_const != matches!(value, GenericArgument::Number(_)) {
            *has_met_other_kind = true;
            return;
        }
        let (first, earlier) = *known.get_or_insert((value, inference.argument));
        let Some((span, earlier)) = inference.argument.zip(earlier).filter(|_| first != value && !inference.is_spoilt)
        else {
            return;
        };
        inference.is_spoilt = true;
        let [first, second] = [first, value].map(|value| match value {
            GenericArgument::Type(ty) => format!("`{}`", self.program.type_name(ty)),
            GenericArgument::Number(number) => number.to_string(),
        });
        let name = self.text(generic.name.span);
        let error = types::error(span, format!("the arguments disagree on `{name}`: {first} and {second}"));
        let error = error.label(format!("this makes it {second}")).also(earlier, format!("this makes it {first}"));
        self.report(error.also(generic.name.span, "declared here"));
    }
}
