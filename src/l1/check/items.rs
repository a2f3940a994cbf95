//! The first passes over the items: their names, the program's parts, and all that needs no body.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Checker;
use super::context::{Holder, Surroundings};
use super::instances::Callee;
use super::names::{self, Definition, Namespace};
use super::routines::RoutineSyntax;
use crate::l1::errors::with_article;
use crate::l1::*;
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, Imported, ItemId, ItemKind, Library, Name, Trigger};

pub struct ItemState {
    pub file: FileId,
    pub is_used: bool,
    /// What stands for it in the program, if it is of a kind that no library has.
    pub part: Option<Item>,
    /// Once it has been worked out: what stands for it, unless it has an error.
    pub result: Option<Option<Item>>,
}

pub fn belongs_in_library(kind: &ItemKind) -> bool {
    use ItemKind::*;
    matches!(kind, Const { .. } | Enum { .. } | Struct(_) | Function(_) | Extern { .. })
}

impl<'a> Checker<'a> {
    /// Fills the namespace of each file.
    pub(super) fn name_items(&mut self) {
        for item in &self.ast.items {
            let file = self.sources.file(item.span).id();
            let id = self.items.push(ItemState { file, is_used: false, part: None, result: None });
            if !file.is_main() && !belongs_in_library(&item.kind) {
                let message = format!("a library cannot hold {}", with_article(names::noun(&item.kind)));
                let note = "a library holds only imports, constants, enums, structs, functions and tests";
                self.report(names::error(item.name.span, message).note(note).help("move it to the program's own file"));
                self.define(file, item.name, Definition::Broken);
            } else if !matches!(item.kind, ItemKind::Pipeline(_) | ItemKind::Core(_)) {
                self.define(file, item.name, Definition::Item(id));
            }
            if let ItemKind::Struct(definition) = &item.kind {
                self.name_members(id, definition);
            }
        }
        for (file, syntax) in self.ast.files.iter_enumerated() {
            // A standard module that is never used has no file, which would show that two imports are one.
            let mut modules = FxHashSet::default();
            let is_new = |import: &&ast::Import| match (import.library, import.brings) {
                (Library::Standard(module), Imported::Module(name)) => modules.insert((module.symbol, name.symbol)),
                _ => true,
            };
            syntax.imports.iter().filter(is_new).for_each(|import| self.import(file, import));
        }
    }

    fn name_members(&mut self, item: ItemId, definition: &ast::Struct) {
        for (index, field) in definition.fields.iter().enumerate() {
            self.define_member(Namespace::Fields(item), field.name, index);
        }
        for &method in &definition.methods {
            self.define_function(
                Namespace::Methods(item),
                Namespace::Fields(item),
                self.ast[method].name,
                method.index(),
            );
        }
    }

    fn define_function(&mut self, functions: Namespace, fields: Namespace, name: Name, number: usize) {
        self.define_member(functions, name, number);
        if let Some(field) = self.names.find(fields, name.symbol) {
            self.twice(name, field.span);
        }
    }

    /// The stem of a library's file name.
    pub(super) fn library_name(&self, file: FileId) -> Option<&'a str> {
        Path::new(self.sources[file].name()).file_stem()?.to_str().filter(|_| !file.is_main())
    }

    pub(super) fn declaration(&self, name: Name, extent: Span) -> Declaration {
        let comment = self.ast.comment(self.sources, extent);
        Declaration { name: self.ast[name.symbol].clone(), library: None, span: name.span, comment }
    }

    pub(super) fn item_declaration(&self, item: ItemId) -> Declaration {
        let library = self.library_name(self.items[item].file).map(Arc::from);
        Declaration { library, ..self.declaration(self.ast[item].name, self.ast[item].span) }
    }

    /// Adds the params, streams, actors, leaves, pipelines and cores to the program, with blanks for whatever names
    /// another item.
    pub(super) fn declare_parts(&mut self) {
        for id in self.ast[FileId::MAIN].item_ids().filter(|&id| !belongs_in_library(&self.ast[id].kind)) {
            let part = self.declare_part(id);
            self.items[id].part = Some(part);
            self.made.push((id, part));
        }
    }

    fn declare_part(&mut self, id: ItemId) -> Item {
        let (item, declaration) = (&self.ast[id], self.item_declaration(id));
        match &item.kind {
            ItemKind::Param { .. } => {
                Item::Param(self.program.params.push(Param { declaration, ty: TypeId::ERROR, default: Value::Zero }))
            }
            ItemKind::Stream(stream) => {
                let ast::Stream { kind, keyword, .. } = **stream;
                let id =
                    self.program.streams.push(Stream { declaration, kind, keyword, fields: Vec::new(), period: None });
                for (index, field) in stream.fields.iter().enumerate() {
                    self.define_member(Namespace::Record(id), field.name, index);
                }
                Item::Stream(id)
            }
            ItemKind::Actor(actor) => {
                self.actor_items.push(id);
                Item::Actor(self.declare_actor(declaration, actor))
            }
            &ItemKind::Leaf { body, .. } => {
                let kind = RoutineKind::Leaf { reads: Vec::new() };
                Item::Leaf(self.declare_routine(
                    declaration,
                    kind,
                    RoutineSyntax::of_body(body),
                    Surroundings::default(),
                ))
            }
            ItemKind::Pipeline(_) => {
                let pipeline = self.program.pipelines.push(Pipeline { declaration, stages: Vec::new() });
                self.define_member(Namespace::Pipelines, item.name, pipeline.index());
                Item::Pipeline(pipeline)
            }
            ItemKind::Core(_) => {
                self.define_member(Namespace::Cores, item.name, self.program.cores.len());
                Item::Core(self.declare_core(declaration))
            }
            _ => unreachable!("what a library may hold is declared on demand"),
        }
    }

    pub(super) fn declare_core(&mut self, declaration: Declaration) -> CoreId {
        self.program.cores.push(Core {
            harness: None,
            clock_span: declaration.span,
            declaration,
            actors: Vec::new(),
            leaves: Vec::new(),
            clock: Clock::Steps(1),
            step: Phase::default(),
            finally: Phase::default(),
            writes: Vec::new(),
            output: None,
        })
    }

    fn declare_actor(&mut self, declaration: Declaration, members: &ast::Actor) -> ActorId {
        let actor = self.program.actors.next_idx();
        let around = Surroundings { holder: Some(Holder::Actor(actor)), ..Surroundings::default() };
        let (fields, windows, handlers, each, functions) = Default::default();
        let mut parts =
            Actor { declaration, fields, windows, handlers, each, initially: None, finally: None, functions };
        for (index, field) in (0..).zip(&members.state) {
            let declaration = self.declaration(field.name, field.span);
            let id = self.program.fields.push(StateField { declaration, actor, index, ty: TypeId::ERROR, init: None });
            self.is_field_read.push(false);
            self.define_member(Namespace::State(actor), field.name, id.index());
            parts.fields.push(id);
        }
        for window in &members.windows {
            let declaration = self.declaration(window.name, window.span);
            let id = self.program.windows.push(Window { declaration, actor, fields: Vec::new(), readers: Vec::new() });
            self.define_member(Namespace::Windows(actor), window.name, id.index());
            parts.windows.push(id);
        }
        for handler in &members.handlers {
            let kind = match handler.trigger {
                Trigger::Message => RoutineKind::Handler { actor, index: parts.handlers.len() as u32 },
                Trigger::Each => match self.stream_declared_as(handler.name) {
                    Some(stream) => RoutineKind::Each { actor, stream },
                    None => continue,
                },
                Trigger::Initially => RoutineKind::Initially(actor),
                Trigger::Finally => RoutineKind::Finally(actor),
            };
            let (declaration, parameters) = (self.declaration(handler.name, handler.span), handler.parameters);
            let source = RoutineSyntax { parameters, ..RoutineSyntax::of_body(handler.body) };
            let id = self.declare_routine(declaration, kind, source, around.clone());
            match self.program[id].kind {
                RoutineKind::Each { stream, .. } => parts.each.push((stream, id)),
                RoutineKind::Initially(_) => parts.initially = Some(id),
                RoutineKind::Finally(_) => parts.finally = Some(id),
                _ => {
                    self.define_member(Namespace::Handlers(actor), handler.name, id.index());
                    parts.handlers.push(id);
                }
            }
        }
        for &function in &members.functions {
            let name = self.ast[function].name;
            self.define_function(Namespace::ActorFunctions(actor), Namespace::State(actor), name, function.index());
        }
        self.program.actors.push(parts)
    }

    /// The items of the user's files.
    pub(super) fn own_items(&self) -> impl Iterator<Item = ItemId> + use<'a> {
        let (ast, files) = (self.ast, self.sources.files().iter().filter(|file| !file.is_standard()));
        files.flat_map(move |file| ast[file.id()].item_ids())
    }

    /// Gives types, values and signatures to all of the user's items that are not generic.
    pub(super) fn work_out_items(&mut self) {
        let ast = self.ast;
        // The enums come first so that their ids follow the source.
        for item in self.own_items().filter(|&item| matches!(ast[item].kind, ItemKind::Enum { .. })) {
            self.enum_item(item, ast[item].name.span);
        }
        self.evaluate_constants();
        for item in self.own_items() {
            let span = ast[item].name.span;
            match (&ast[item].kind, self.items[item].part) {
                (ItemKind::Struct(definition), _) => self.work_out_struct(item, definition),
                (&ItemKind::Function(function), _) => self.work_out_function(item, function, None),
                (ItemKind::Extern { .. }, _) => _ = self.extern_item(item, span),
                (ItemKind::Param { .. }, Some(_)) => self.param_default(item),
                (ItemKind::Stream(_), Some(_)) => self.timer_period(item),
                (ItemKind::Actor(actor), Some(Item::Actor(id))) => {
                    self.within(Surroundings::default(), |checker| checker.state(id, &actor.state));
                    for handler in self.program[id].handlers.clone() {
                        self.within(Surroundings::default(), |checker| checker.resolve_signature(handler));
                    }
                    for &function in &actor.functions {
                        self.work_out_function(item, function, Some(Holder::Actor(id)));
                    }
                }
                _ => {}
            }
        }
    }

    fn work_out_struct(&mut self, item: ItemId, definition: &ast::Struct) {
        self.check_generics(definition.generics, List::EMPTY);
        let instance = definition.generics.is_empty().then(|| self.struct_type(item, &[], self.ast[item].name.span));
        for &method in &definition.methods {
            match instance {
                Some(TypeId::ERROR) => {}
                Some(ty) => self.work_out_function(item, method, Some(Holder::Struct(item, ty))),
                None => self.check_generics(self.ast[method].generics, definition.generics),
            }
        }
    }

    fn work_out_function(&mut self, item: ItemId, function: ast::FunctionId, holder: Option<Holder>) {
        let syntax = &self.ast[function];
        self.check_generics(syntax.generics, List::EMPTY);
        if syntax.generics.is_empty() {
            self.routine_for(Callee { item, function, holder }, &[], syntax.name.span);
        }
    }

    /// Puts the items in source order, with those of libraries first.
    pub(super) fn list_items(&mut self) {
        self.made.sort_by_key(|&(item, _)| (self.items[item].file.is_main(), item));
        self.program.items.splice(..0, self.made.iter().map(|&(_, item)| item));
    }
}
