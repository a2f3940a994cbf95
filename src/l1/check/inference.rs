//! Infers the generics of a call: from its typed arguments, then from its place, and last from the defaults of its
//! untyped arguments.
//!
//! Types are matched against the syntax of the declaration, so nothing is instantiated until all is known.

use super::arguments::{Formals, Matched};
use super::deferred::{Deferred, GenericCall, Inference, Target, Unknown};
use super::instances::Callee;
use super::operands::{OpenArray, Operand, Ty, Untyped};
use super::{Checker, advice, types};
use crate::diagnostic::Diagnostic;
use crate::l1::{ExprId, ExprKind, GenericArgument, List, Type, TypeId};
use crate::syntax::ast::{self, ItemId, ItemKind, Name, TypeKind};

impl<'a> Checker<'a> {
    fn declaration_of(&self, target: Target) -> (ItemId, List<ast::Generic>, Formals<'a>) {
        match target {
            Target::Function(Callee { item, function, .. }, _) => {
                (item, self.ast[function].generics, Formals::Parameters(&self.ast[self.ast[function].parameters]))
            }
            Target::Struct(item) => {
                (item, self.struct_syntax(item).generics, Formals::Fields(&self.struct_syntax(item).fields))
            }
        }
    }

    fn struct_syntax(&self, item: ItemId) -> &'a ast::Struct {
        let ItemKind::Struct(definition) = &self.ast[item].kind else { unreachable!("the item is a struct") };
        definition
    }

    pub(super) fn call_generic(&mut self, target: Target, name: Name, matched: Matched) -> Option<Operand> {
        let (item, generics, formals) = self.declaration_of(target);
        let unknown = |&generic| Unknown { generic, value: None, guess: None, has_met_other_kind: false };
        let unknowns = self.ast[generics].iter().map(unknown).collect();
        let mut inference = Inference { file: self.items[item].file, unknowns, argument: None, is_spoilt: false };
        for &(position, operand) in &matched {
            inference.argument = Some(operand.span);
            self.learn(&mut inference, formals.get(position).ty, operand);
        }
        // An array of typed elements is a typed argument, though it yields to one whose type is closed.
        for unknown in inference.unknowns.iter_mut().filter(|unknown| unknown.value.is_none()) {
            if let Some(guess) = unknown.guess.filter(|guess| self.has_typed_elements(guess.ty)) {
                unknown.value = Some((GenericArgument::Type(self.default_type(guess)), Some(guess.span)));
            }
        }
        if inference.is_spoilt || self.ast[item].is_damaged {
            return None;
        }
        let site = self.counted_site(name.span);
        let id = self.push(ExprKind::Step, TypeId::UNIT, site);
        let open = self.open_result(&inference, target, id);
        let call = GenericCall { target, name, matched, caller: self.runner(), inference };
        let Some(ty) = open else { return Some(Operand::typed(id, self.instantiate(id, call, None), name.span)) };
        self.deferred.insert(id, Deferred::Call(Box::new(call)));
        Some(Operand { id, ty, span: name.span })
    }

    fn has_typed_elements(&self, ty: Ty) -> bool {
        let Ty::Array(id) = ty else { return false };
        let element = self.open_arrays[id].element;
        element.typed().is_some() || self.has_typed_elements(element)
    }

    /// How the call acts until it has a place, if its place could tell anything.
    fn open_result(&self, inference: &Inference, target: Target, call: ExprId) -> Option<Ty> {
        let Target::Function(callee, _) = target else {
            return inference.unknowns.iter().any(|unknown| unknown.value.is_none()).then_some(Ty::Call(call));
        };
        let result = self.ast[callee.function].result.filter(|&result| self.is_open(inference, result))?;
        Some(
            match self
                .generic_in_type(inference, result)
                .and_then(|at| inference.unknowns[at].guess)
                .map(|guess| guess.ty)
            {
                Some(Ty::Number(number)) => Ty::Number(Untyped { has_call: true, ..number }),
                _ => Ty::Call(call),
            },
        )
    }

    /// The type of a generic call, which is settled now if it was open.
    pub(super) fn resolve_call(&mut self, id: ExprId, place: Option<TypeId>) -> TypeId {
        match self.deferred.remove(&id) {
            Some(Deferred::Call(call)) => self.instantiate(id, *call, place),
            _ => self.program[id].ty,
        }
    }

    /// Chooses the instance that the expression calls, and gives its type.
    pub(super) fn instantiate(&mut self, id: ExprId, mut call: GenericCall, place: Option<TypeId>) -> TypeId {
        if let Some(place) = place {
            call.inference.argument = None;
            self.learn_from_place(&mut call.inference, call.target, Operand::typed(id, place, call.name.span));
        }
        let instance = self.conclude(&mut call).and_then(|arguments| {
            let formals = self.declaration_of(call.target).2;
            for (position, operand) in &mut call.matched {
                self.forget_enum_indices(&call.inference, formals.get(*position).ty, operand);
            }
            match call.target {
                Target::Function(callee, receiver) => {
                    let routine = self.routine_for(callee, &arguments, call.name.span)?;
                    Some(self.invoke(routine, receiver, &call.matched, call.caller, call.name.span))
                }
                Target::Struct(item) => {
                    let ty = self.struct_type(item, &arguments, call.name.span);
                    Some((self.construct(ty, self.struct_syntax(item), call.matched, call.name.span), ty))
                }
            }
        });
        let (kind, ty) = instance.unwrap_or((ExprKind::Const(0, None), TypeId::ERROR));
        self.program.exprs[id].kind = kind;
        self.set_type(id, ty);
        ty
    }

    fn learn_from_place(&mut self, inference: &mut Inference, target: Target, place: Operand) {
        let ty = place.ty.provisional();
        let content = self.program.types.content(ty).unwrap_or(ty);
        match (target, self.program[content]) {
            (Target::Function(callee, _), _) if let Some(result) = self.ast[callee.function].result => {
                let is_optional = matches!(self.ast[result].kind, TypeKind::Optional(_));
                self.learn(
                    inference,
                    result,
                    Operand { ty: Ty::Typed(if is_optional { ty } else { content }), ..place },
                );
            }
            (Target::Struct(item), Type::Struct(id)) if self.instances.templates[id].0 == item => {
                for (position, argument) in self.program[id].arguments.clone().into_iter().enumerate() {
                    self.bind(inference, position, argument);
                }
            }
            _ => inference.is_spoilt |= ty == TypeId::ERROR,
        }
    }

    /// Falls back on the defaults of the untyped arguments, and gives the value of every generic.
    fn conclude(&mut self, call: &mut GenericCall) -> Option<Vec<GenericArgument>> {
        let (inference, formals) = (&mut call.inference, self.declaration_of(call.target).2);
        for unknown in inference.unknowns.iter_mut().filter(|unknown| unknown.value.is_none()) {
            unknown.value = match unknown.guess {
                Some(Operand { ty: Ty::Text(length), .. }) if unknown.generic.is_const => {
                    Some((GenericArgument::Number(length.max(1).into()), None))
                }
                Some(guess) if !matches!(guess.ty, Ty::None(_)) => {
                    Some((GenericArgument::Type(self.default_type(guess)), None))
                }
                _ => None,
            };
        }
        for &(position, operand) in &call.matched {
            let pattern = formals.get(position).ty;
            if matches!(operand.ty, Ty::Call(_) | Ty::Array(_)) && self.is_open(inference, pattern) {
                inference.argument = Some(operand.span);
                let ty = Ty::Typed(self.default_type(operand));
                self.learn(inference, pattern, Operand { ty, ..operand });
            }
        }
        let is_error = |unknown: &Unknown| matches!(unknown.value, Some((GenericArgument::Type(TypeId::ERROR), _)));
        if inference.is_spoilt || inference.unknowns.iter().any(is_error) {
            return None;
        }
        match inference.unknowns.iter().find(|unknown| unknown.value.is_none()) {
            Some(open) => self.fail(self.left_open(call.name, open)),
            None => inference.unknowns.iter().map(|unknown| Some(unknown.value?.0)).collect(),
        }
    }

    #[cold]
    fn left_open(&self, callee: Name, &Unknown { generic, has_met_other_kind, .. }: &Unknown) -> Diagnostic {
        let name = self.text(generic.name.span);
        let message = format!("nothing tells what `{name}` is in this call of `{}`", self.text(callee.span));
        let error = types::error(callee.span, message).also(generic.name.span, "declared here");
        match (has_met_other_kind, generic.is_const) {
            (true, true) => error.help("a generic that is a type is declared without `const`"),
            (true, false) => error.help(advice::number_generic(name)).fix(generic.name.span, format!("const {name}")),
            (false, _) => error
                .note("a generic is inferred from the arguments, and from the type that the place calls for")
                .help("give the result a type, as in `let x: TYPE = …`"),
        }
    }

    /// The generic that a type names, and nothing more.
    fn generic_in_type(&self, inference: &Inference, pattern: ast::TypeId) -> Option<usize> {
        let TypeKind::Named(path, arguments) = self.ast[pattern].kind else { return None };
        if let ([name], true) = (&self.ast[path], arguments.is_empty()) {
            inference.position(name.symbol)
        } else {
            None
        }
    }

    /// The same for a length. Nothing is inferred from one that computes.
    fn generic_in_expr(&self, inference: &Inference, pattern: ast::ExprId) -> Option<usize> {
        match self.ast[pattern].kind {
            ast::ExprKind::Name(symbol) => inference.position(symbol),
            ast::ExprKind::Parenthesised(inner) => self.generic_in_expr(inference, inner),
            _ => None,
        }
    }

    /// Whether matching the type could tell the value of a generic that has none yet.
    fn is_open(&self, inference: &Inference, pattern: ast::TypeId) -> bool {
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
    fn learn(&mut self, inference: &mut Inference, pattern: ast::TypeId, found: Operand) {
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
            (TypeKind::Named(path, patterns), _, Some(Type::Struct(id)))
                if self.peek_path(inference.file, &self.ast[path]) == Some(self.instances.templates[id].0) =>
            {
                for (&pattern, argument) in self.ast[patterns].iter().zip(self.program[id].arguments.clone()) {
                    let at = match (pattern, argument) {
                        (ast::GenericArgument::Type(inner), GenericArgument::Type(ty)) => {
                            self.learn(inference, inner, part(Ty::Typed(ty)));
                            None
                        }
                        (ast::GenericArgument::Type(name), _) => self.generic_in_type(inference, name),
                        (ast::GenericArgument::Value(value), _) => self.generic_in_expr(inference, value),
                    };
                    at.into_iter().for_each(|at| self.bind(inference, at, argument));
                }
            }
            _ => {}
        }
    }

    /// A generic number takes the length, and a generic type the enum that indexes.
    fn learn_length(&mut self, inference: &mut Inference, written: ast::ExprId, (length, index): types::Extent) {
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

    fn bind(&mut self, inference: &mut Inference, at: usize, value: GenericArgument) {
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

    /// Makes a `[T; E]` a plain array wherever it meets a generic length.
    fn forget_enum_indices(&mut self, inference: &Inference, pattern: ast::TypeId, operand: &mut Operand) {
        match operand.ty {
            Ty::Typed(ty) => {
                let plain = self.without_enum_indices(inference, pattern, ty);
                (operand.ty, self.program.exprs[operand.id].ty) = (Ty::Typed(plain), plain);
            }
            Ty::Array(id) if let TypeKind::Array(inner, _) = self.ast[pattern].kind => {
                if self.has_generic_length(inference, pattern) {
                    self.open_arrays[id].extent.1 = None;
                }
                if let Some(mut deferred) = self.deferred.remove(&operand.id) {
                    match &mut deferred {
                        Deferred::Elements(parts) => {
                            parts.iter_mut().for_each(|part| self.forget_enum_indices(inference, inner, part))
                        }
                        Deferred::Branches(parts) => {
                            parts.iter_mut().for_each(|part| self.forget_enum_indices(inference, pattern, part))
                        }
                        Deferred::Call(_) => {}
                    }
                    self.deferred.insert(operand.id, deferred);
                }
            }
            _ => {}
        }
    }

    fn has_generic_length(&self, inference: &Inference, pattern: ast::TypeId) -> bool {
        let TypeKind::Array(_, length) = self.ast[pattern].kind else { return false };
        self.generic_in_expr(inference, length).is_some_and(|at| inference.unknowns[at].generic.is_const)
    }

    fn without_enum_indices(&mut self, inference: &Inference, pattern: ast::TypeId, ty: TypeId) -> TypeId {
        let plain = match (self.ast[pattern].kind, self.program[ty]) {
            (TypeKind::Optional(inner), Type::Optional(content)) => {
                Type::Optional(self.without_enum_indices(inference, inner, content))
            }
            (TypeKind::Optional(inner), _) => return self.without_enum_indices(inference, inner, ty),
            (TypeKind::Array(inner, _), Type::Array { element, length, index }) => {
                let index = index.filter(|_| !self.has_generic_length(inference, pattern));
                Type::Array { element: self.without_enum_indices(inference, inner, element), length, index }
            }
            _ => return ty,
        };
        self.program.types.intern(plain)
    }
}
