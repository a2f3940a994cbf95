//! The first two passes over the items: their names, and then the scalar types in their signatures.

use rustc_hash::FxHashMap;

use super::names::{self, Owner};
use super::types::{self, Slot};
use super::{Checker, UNKNOWN};
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::{Clock, Element, ExternId, Shape};
use crate::l1::*;
use crate::source::Span;
use crate::syntax::ast::{self, ItemKind, Name};

const MOST_ENUM_MEMBERS: usize = 256;
/// The arguments of each kind that C passes in registers.
const MOST_INTEGER_ARGUMENTS: usize = 6;
const MOST_FLOAT_ARGUMENTS: usize = 8;

impl Checker<'_> {
    /// Adds every item to the program, with blanks for whatever names another.
    pub(super) fn declare_items(&mut self) {
        for item in &self.ast.items {
            let declared = self.declare_item(item);
            self.program.items.push(declared);
            match declared {
                Item::Pipeline(id) => self.define_member(Owner::Pipelines, item.name, id.index()),
                Item::Core(id) => self.define_member(Owner::Cores, item.name, id.index()),
                _ => self.define(item.name, declared),
            }
        }
        if self.program.cores.is_empty() {
            let span = self.ast.items.last().map_or_else(Span::default, |item| item.name.span);
            let error = names::error(span, "the program has no core").note("a core says what runs, and how often");
            self.report(error.help("add one: `core main { actors: […]  leaves: […]  pipelines: […]  steps: 1 }`"));
        }
    }

    fn declaration(&self, name: Name, extent: Span) -> Declaration {
        let comment = self.ast.comment(self.source, extent);
        Declaration { name: self.ast[name.symbol].clone(), span: name.span, comment }
    }

    fn declare_item(&mut self, item: &ast::Item) -> Item {
        let (ast, declaration) = (self.ast, self.declaration(item.name, item.span));
        match item.kind {
            ItemKind::Const(ref constant) => {
                let (shape, is_untyped) = (Shape::from(UNKNOWN), constant.ty.is_none());
                self.constant_states.push(Default::default());
                Item::Constant(self.program.constants.push(Constant {
                    declaration,
                    shape,
                    is_untyped,
                    value: Init::Scalar(0),
                }))
            }
            ItemKind::Param { .. } => {
                Item::Param(self.program.params.push(Param { declaration, ty: UNKNOWN, default: 0 }))
            }
            ItemKind::Enum(members) => self.declare_enum(declaration, &ast[members]),
            ItemKind::Stream { kind, keyword, fields } => {
                let id = self.program.streams.push(Stream { declaration, kind, keyword, fields: Vec::new() });
                for (index, field) in ast[fields].iter().enumerate() {
                    self.define_member(Owner::Record(id), field.name, index);
                }
                Item::Stream(id)
            }
            ItemKind::Function { body, .. } => {
                Item::Function(self.declare_routine(declaration, RoutineKind::Function { result: UNKNOWN }, body))
            }
            ItemKind::Extern { .. } => {
                Item::Extern(self.program.externs.push(Extern { declaration, parameters: Vec::new(), result: None }))
            }
            ItemKind::Actor(ref actor) => self.declare_actor(declaration, actor),
            ItemKind::Leaf { body, .. } => {
                Item::Leaf(self.declare_routine(declaration, RoutineKind::Leaf { reads: Vec::new() }, body))
            }
            ItemKind::Pipeline(_) => {
                Item::Pipeline(self.program.pipelines.push(Pipeline { declaration, stages: Vec::new() }))
            }
            ItemKind::Core(_) => Item::Core(self.program.cores.push(Core {
                clock_span: declaration.span,
                declaration,
                actors: Vec::new(),
                leaves: Vec::new(),
                clock: Clock::Steps(1),
                step: Phase::default(),
                finally: Phase::default(),
                writes: Vec::new(),
                output: None,
            })),
        }
    }

    fn declare_enum(&mut self, declaration: Declaration, members: &[Name]) -> Item {
        let id = self.program.enums.next_idx();
        for (index, &member) in members.iter().enumerate() {
            self.define_member(Owner::Enum(id), member, index);
        }
        if let Some(extra) = members.get(MOST_ENUM_MEMBERS) {
            let message = format!("the enum `{}` has {} members", declaration.name, members.len());
            let error = Diagnostic::error(Check::Limit, extra.span, message).label("the first one too many");
            self.errors.push(error.note(format!("an enum is stored as a `u8`, so the limit is {MOST_ENUM_MEMBERS}")));
        }
        let members = members.iter().map(|&member| self.declaration(member, member.span)).collect();
        Item::Enum(self.program.enums.push(Enum { declaration, members }))
    }

    fn declare_routine(&mut self, declaration: Declaration, kind: RoutineKind, body: ast::Body) -> RoutineId {
        let ast::Body { end, fingerprint, .. } = body;
        self.routine_slots.push(List::EMPTY);
        self.wiring.names_a_field.push(false);
        let routine =
            Routine { declaration, kind, parameters: Vec::new(), body: List::EMPTY, end, fingerprint, size: 0 };
        self.program.routines.push(routine)
    }

    fn declare_actor(&mut self, declaration: Declaration, members: &ast::Actor) -> Item {
        let actor = self.program.actors.next_idx();
        let fields = (0..).zip(&members.state).map(|(index, field)| {
            let (declaration, shape) = (self.declaration(field.name, field.span), Shape::from(UNKNOWN));
            let id = self.program.fields.push(StateField { declaration, actor, index, shape, init: None });
            self.define_member(Owner::State(actor), field.name, id.index());
            id
        });
        let fields = fields.collect();
        let windows = members.windows.iter().map(|window| {
            let declaration = self.declaration(window.name, window.span);
            let id = self.program.windows.push(Window { declaration, actor, fields: Vec::new(), readers: Vec::new() });
            self.define_member(Owner::Windows(actor), window.name, id.index());
            id
        });
        let windows = windows.collect();
        let handlers = (0..).zip(&members.handlers).map(|(index, handler)| {
            let declaration = self.declaration(handler.name, handler.span);
            let id = self.declare_routine(declaration, RoutineKind::Handler { actor, index }, handler.body);
            self.define_member(Owner::Handlers(actor), handler.name, id.index());
            id
        });
        let handlers = handlers.collect();
        Item::Actor(self.program.actors.push(Actor { declaration, fields, windows, handlers }))
    }

    pub(super) fn signature(&mut self, item: Item, syntax: &ItemKind) {
        match (item, syntax) {
            (Item::Param(id), &ItemKind::Param { ty, .. }) => self.program.params[id].ty = self.scalar_type(ty),
            (Item::Stream(id), &ItemKind::Stream { fields, .. }) => {
                let slots = self.resolve_slots(fields);
                self.stream_slots.push(slots);
                self.program.streams[id].fields = self.described(fields, slots);
            }
            (Item::Function(id), &ItemKind::Function { parameters, result, .. }) => {
                self.routine_slots[id] = self.resolve_slots(parameters);
                self.program.routines[id].kind = RoutineKind::Function { result: self.scalar_type(result) };
            }
            (Item::Extern(id), &ItemKind::Extern { parameters, result }) => {
                self.extern_signature(id, parameters, result)
            }
            (Item::Actor(id), ItemKind::Actor(actor)) => {
                for (index, handler) in actor.handlers.iter().enumerate() {
                    let routine = self.program[id].handlers[index];
                    self.routine_slots[routine] = self.resolve_slots(handler.parameters);
                }
            }
            _ => {}
        }
    }

    fn resolve_slots(&mut self, fields: List<ast::Field>) -> List<Slot> {
        let mark = self.slots.begin();
        for field in &self.ast[fields] {
            let ty = self.scalar_type(field.ty);
            self.slots.push(Slot { ty, span: field.name.span.to(field.ty.span) });
        }
        self.slots.finish(mark)
    }

    fn described(&self, fields: List<ast::Field>, slots: List<Slot>) -> Vec<Field> {
        let pairs = self.ast[fields].iter().zip(&self.slots[slots]);
        pairs.map(|(field, slot)| Field { declaration: self.declaration(field.name, slot.span), ty: slot.ty }).collect()
    }

    fn extern_signature(&mut self, id: ExternId, parameters: List<ast::Field>, result: Option<Name>) {
        let slots = self.resolve_slots(parameters);
        self.extern_slots.push(slots);
        self.program.externs[id].parameters = self.described(parameters, slots);
        let mut first_spans = FxHashMap::default();
        for field in &self.ast[parameters] {
            self.forbid_hiding(field.name);
            if let Some(first) = first_spans.insert(field.name.symbol, field.name.span) {
                self.twice(field.name, first);
            }
        }
        let kinds = [(false, MOST_INTEGER_ARGUMENTS, "integer, bool or enum"), (true, MOST_FLOAT_ARGUMENTS, "float")];
        for (is_float, most, kind) in kinds {
            if let Some(extra) =
                self.slots[slots].iter().filter(|slot| slot.ty.scalar().is_float() == is_float).nth(most)
            {
                let message = format!("an `extern fn` takes at most {most} {kind} parameters");
                self.report(types::error(extra.span, message).label("one too many"));
            }
        }
        let Some(result) = result else { return };
        let ty = self.scalar_type(result);
        self.program.externs[id].result = Some(ty);
        if matches!(ty, Element::Enum(_)) && ty != UNKNOWN {
            let help = format!("return `u8`, and check it with `as {}`", self.text(result.span));
            let error = types::error(result.span, "an `extern fn` cannot return an enum");
            self.report(error.note("C could return a number that is no member").help(help));
        }
    }
}
