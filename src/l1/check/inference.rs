//! Infers the generics of a call: from its typed arguments, then from its place, and last from the defaults of its
//! untyped arguments.

use super::arguments::{Formals, Matched};
use super::deferred::{Deferred, GenericCall, Inference, Target, Unknown};
use super::instances::Callee;
use super::operands::{Operand, Ty, Untyped};
use super::{Checker, types};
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
        let guess = self.generic_in_type(inference, result).and_then(|at| inference.unknowns[at].guess);
        Some(match guess.map(|guess| guess.ty) {
            Some(Ty::Number(number)) => Ty::Number(Untyped { has_call: true, ..number }),
            _ => Ty::Call(call),
        })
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
            (true, false) => error.help(types::number_generic(name)).fix(generic.name.span, format!("const {name}")),
            (false, _) => error
                .note("a generic is inferred from the arguments, and from the type that the place calls for")
                .help("give the result a type, as in `let x: TYPE = …`"),
        }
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
