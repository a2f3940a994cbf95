//! Calls of functions, methods and C.

use super::arguments::{Formals, Matched};
use super::context::{Holder, Mode};
use super::deferred::Target;
use super::instances::Callee;
use super::names::{self, Definition, Namespace};
use super::operands::Operand;
use super::places::{Named, OpenPlace};
use super::{Checker, types};
use crate::diagnostic::Diagnostic;
use crate::l1::*;
use crate::source::Span;
use crate::syntax::ast::{self, FunctionId, ItemId, ItemKind, Name};

pub fn is_callable(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Function(_) | ItemKind::Extern { .. } | ItemKind::Struct(_))
}

impl Checker<'_> {
    /// The namespace of the functions that the routine names directly.
    pub(super) fn own_functions(&self) -> Option<Namespace> {
        self.here.around.holder.map(|holder| match holder {
            Holder::Struct(item, _) => Namespace::Methods(item),
            Holder::Actor(actor) => Namespace::ActorFunctions(actor),
        })
    }

    /// Whether the program declares something of that name that can be called from here.
    pub(super) fn is_declared_function(&self, name: Name) -> bool {
        self.peek_item(name.symbol, is_callable).is_some()
            || self.own_functions().is_some_and(|functions| self.names.find(functions, name.symbol).is_some())
    }

    /// `name(arguments)`. The result may be of the type [`TypeId::UNIT`].
    pub(super) fn call(&mut self, name: Name, arguments: &[ast::Argument], span: Span) -> Operand {
        let own: Option<FunctionId> = self.own_functions().and_then(|functions| self.try_member(functions, name));
        let result = match (own, self.here.around.holder, self.here.around.generic(name.symbol)) {
            (Some(function), Some(holder @ Holder::Struct(item, ty)), _) => {
                let callee = Callee { item, function, holder: Some(holder) };
                self.call_method(callee, self.receiver(ty, name.span), name.span, name, arguments)
            }
            (Some(function), Some(holder @ Holder::Actor(actor)), _) => {
                self.called.insert(function);
                self.note_effect(name, "a function of the actor");
                let item = self.actor_items[actor];
                self.call_function(Callee { item, function, holder: Some(holder) }, None, name, arguments)
            }
            (.., Some((_, GenericArgument::Type(ty)))) if matches!(self.program[ty], Type::Struct(_) | Type::Error) => {
                self.plain_type(name);
                self.construct_type(ty, name, arguments)
            }
            _ => match self.peek_item(name.symbol, is_callable) {
                Some(item) => self.use_definition(name).and_then(|_| self.call_item(item, name, arguments)),
                None if matches!(self.definition(name.symbol), Some(Definition::Broken)) => self.give_up(arguments),
                None => self.call_built_in(name, arguments, span),
            },
        };
        result.map_or_else(|| self.unknown(span), |operand| Operand { span, ..operand })
    }

    /// `holder.name(arguments)`, where `span` is the holder.
    pub(super) fn call_member(
        &mut self,
        holder: Named,
        span: Span,
        name: Name,
        arguments: &[ast::Argument],
    ) -> Operand {
        let result = match holder {
            Named::Library(file, _) => match self.exported(file, name) {
                Some(item) if is_callable(&self.ast[item].kind) => self.call_item(item, name, arguments),
                Some(item) => {
                    self.fail(self.wrong_kind(name.span, item, "function")).or_else(|| self.give_up(arguments))
                }
                None => self.give_up(arguments),
            },
            Named::Item(item, _) if let Some(Item::Actor(actor)) = self.items[item].part => {
                self.report(self.call_into_actor(actor, name));
                self.give_up(arguments)
            }
            Named::Item(item, holder) if matches!(self.ast[item].kind, ItemKind::Struct(_)) => {
                let help = format!(
                    "a method is called on a value, as in `x.{}(…)`; to make a value, write a plain `fn`",
                    self.text(name.span)
                );
                self.report(self.wrong_kind(holder.span, item, "value").help(help));
                self.give_up(arguments)
            }
            _ => match self.method_of(holder, span, name) {
                Some((callee, place)) => self.call_method(callee, place, span, name, arguments),
                None => self.give_up(arguments),
            },
        };
        result.unwrap_or_else(|| self.unknown(span))
    }

    fn method_of(&mut self, holder: Named, span: Span, name: Name) -> Option<(Callee, OpenPlace)> {
        let place = self.place_of(holder, span)?;
        let item = self.struct_before(&place, span, name, "method")?;
        let function = self.member(Namespace::Methods(item), name)?;
        Some((Callee { item, function, holder: Some(Holder::Struct(item, place.ty)) }, place))
    }

    fn call_item(&mut self, item: ItemId, name: Name, arguments: &[ast::Argument]) -> Option<Operand> {
        match &self.ast[item].kind {
            &ItemKind::Function(function) => {
                self.call_function(Callee { item, function, holder: None }, None, name, arguments)
            }
            &ItemKind::Extern { parameters, .. } => self.call_extern(item, &self.ast[parameters], name, arguments),
            ItemKind::Struct(definition) if definition.generics.is_empty() => {
                let ty = self.struct_type(item, &[], name.span);
                self.construct_type(ty, name, arguments)
            }
            ItemKind::Struct(definition) => {
                let matched = self.match_fields(item, definition, name, arguments)?;
                self.call_generic(Target::Struct(item), name, matched)
            }
            _ => None,
        }
    }

    /// `span` is the receiver.
    fn call_method(
        &mut self,
        callee: Callee,
        place: OpenPlace,
        span: Span,
        name: Name,
        arguments: &[ast::Argument],
    ) -> Option<Operand> {
        let function = &self.ast[callee.function];
        self.note_use(place.root, span, !function.is_mut || function.result.is_some());
        if function.is_mut {
            self.require_assignable(&place, Some(name));
            self.note_effect(name, "a `mut fn`");
        }
        let receiver = self.finish_place(place);
        self.call_function(callee, Some(receiver), name, arguments)
    }

    /// A call that changes something must not be skipped by accident.
    fn note_effect(&mut self, name: Name, noun: &str) {
        let text = self.text(name.span);
        self.here.effects += 1;
        match self.here.mode {
            Mode::Conditionally(operator) => {
                let help = match operator {
                    "??" => "call it first, and keep its result in a `let`".into(),
                    _ => format!(
                        "use `{}`, with any comparison in parentheses, or call it first in a `let`",
                        &operator[..1]
                    ),
                };
                let error = types::error(
                    name.span,
                    format!("`{text}` is {noun}, and cannot stand on the right of `{operator}`"),
                );
                self.report(
                    error
                        .label("it would not always run")
                        .note("a monitor that misses an update goes wrong in silence")
                        .help(help),
                );
            }
            Mode::InElseIf => {
                let message = format!("`{text}` is {noun}, and runs only if no earlier condition holds");
                let help = "call it before the `if` in a `let`, or nest the `if` in `else { … }` if this is meant";
                self.warn(Diagnostic::warning("skipped", name.span, message).help(help));
            }
            _ => {}
        }
    }

    fn call_function(
        &mut self,
        callee: Callee,
        receiver: Option<Place>,
        name: Name,
        arguments: &[ast::Argument],
    ) -> Option<Operand> {
        let function = &self.ast[callee.function];
        let formals = Formals::Parameters(&self.ast[function.parameters]);
        let matched = self.match_arguments(name, function.name.span, formals, arguments)?;
        if !function.generics.is_empty() {
            return self.call_generic(Target::Function(callee, receiver), name, matched);
        }
        let routine = self.routine_for(callee, &[], name.span)?;
        let (kind, ty) = self.invoke(routine, receiver, &matched, self.runner(), name.span);
        let site = self.counted_site(name.span);
        Some(Operand::typed(self.push(kind, ty, site), ty, name.span))
    }

    /// A call of a routine in the code that `caller` runs, and its type.
    pub(super) fn invoke(
        &mut self,
        routine: RoutineId,
        receiver: Option<Place>,
        matched: &Matched,
        caller: Option<RoutineId>,
        span: Span,
    ) -> (ExprKind, TypeId) {
        let arguments = self.fill_parameters(routine, matched);
        self.note_call(caller, routine, span);
        let kind = receiver
            .map_or(ExprKind::Call(routine, arguments), |place| ExprKind::CallMethod(routine, place, arguments));
        (kind, self.program[routine].result)
    }

    pub(super) fn fill_parameters(&mut self, routine: RoutineId, matched: &Matched) -> List<Argument> {
        let formals = Formals::Parameters(&self.ast[self.routines[routine].source.parameters]);
        self.fill(matched, formals, |checker, position| {
            checker.program[checker.program[routine].parameters[position]].ty
        })
    }

    fn call_extern(
        &mut self,
        item: ItemId,
        parameters: &[ast::Parameter],
        name: Name,
        arguments: &[ast::Argument],
    ) -> Option<Operand> {
        let formals = Formals::Parameters(parameters);
        let matched = self.match_arguments(name, self.ast[item].name.span, formals, arguments)?;
        let function = self.extern_item(item, name.span)?;
        let arguments =
            self.fill(&matched, formals, |checker, position| checker.program[function].parameters[position].ty);
        self.at_run_time(name.span, "the result of a C function");
        self.here.effects += 1;
        let (ty, site) = (self.program[function].result.unwrap_or(TypeId::UNIT), self.counted_site(name.span));
        Some(Operand::typed(self.push(ExprKind::CallExtern(function, arguments), ty, site), ty, name.span))
    }

    #[cold]
    pub(super) fn no_result(&self, call: ExprId, span: Span) -> Diagnostic {
        let declaration = match self.program[call].kind {
            ExprKind::CallExtern(id, _) => &self.program[id].declaration,
            ExprKind::Call(id, _) | ExprKind::CallMethod(id, ..) => &self.program[id].declaration,
            _ => unreachable!("only a call can lack a result"),
        };
        types::error(span, format!("`{}` has no result", declaration.name))
            .also(declaration.span, "declared without `->`")
    }

    /// A call that stands as a statement, whose site is the statement's.
    pub(super) fn call_statement(&mut self, call: ast::ExprId, site: Site) -> Option<StatementKind> {
        let Named::Value(operand) = self.named(call) else { return None };
        let ty = self.by_default(operand);
        let expr = &mut self.program.exprs[operand.id];
        if expr.site.number == self.here.sites {
            (self.here.sites, self.here.size) = (self.here.sites - 1, self.here.size.saturating_sub(1));
            expr.site.number = site.number;
        }
        let has_effect = match expr.kind {
            ExprKind::Call(id, _) | ExprKind::CallMethod(id, ..) => {
                matches!(
                    self.program[id].kind,
                    RoutineKind::Method { is_mut: true, .. } | RoutineKind::ActorFunction(_)
                )
            }
            kind => matches!(kind, ExprKind::CallExtern(..)),
        };
        if !has_effect && !matches!(ty, TypeId::UNIT | TypeId::ERROR) {
            let error = types::error(self.ast[call].span, "the result of this call is not used");
            let note = "it changes nothing, since its arguments are copies, so all that it does is give its result";
            return self.fail(error.note(note).help("use the result, as in `let x = …`"));
        }
        Some(StatementKind::Call(operand.id))
    }

    #[cold]
    fn call_into_actor(&self, actor: ActorId, name: Name) -> Diagnostic {
        let (actor, text) = (self.program.name(Item::Actor(actor)), self.text(name.span));
        let error = names::error(name.span, format!("nothing can be called on the actor `{actor}`"));
        let error = error.note("only an actor's own code calls its functions, by their names alone");
        error.help(format!("to send it a message, write `forward({actor}, {text}(…))`"))
    }
}
