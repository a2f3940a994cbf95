//! Resolves the names that wire items together, and supplies the wiring that a short program leaves out.

use super::Checker;
use super::classes::Class;
use super::items::belongs_in_library;
use super::names::{self, Namespace};
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::StreamKind;
use crate::l1::errors::with_article;
use crate::l1::structure::Members;
use crate::l1::*;
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, ItemKind, Name};

fn ids<T: Copy>(list: &[(T, Span)]) -> Vec<T> {
    list.iter().map(|&(id, _)| id).collect()
}

impl Checker<'_> {
    pub(super) fn connect(&mut self) {
        for item in self.ast[FileId::MAIN].item_ids() {
            match (&self.ast[item].kind, self.items[item].part) {
                (ItemKind::Actor(actor), Some(Item::Actor(id))) => {
                    for (index, window) in actor.windows.iter().enumerate() {
                        self.connect_window(self.program[id].windows[index], window);
                    }
                }
                (ItemKind::Leaf { reads, .. }, Some(Item::Leaf(id))) => self.connect_leaf(id, reads),
                (&ItemKind::Pipeline(stages), Some(Item::Pipeline(id))) => {
                    self.program.pipelines[id].stages = self.resolve_all(stages, Self::stage);
                }
                (ItemKind::Core(core), Some(Item::Core(id))) => {
                    let clock = self.clock(id, core.steps);
                    self.connect_core(id, core, clock);
                }
                _ => {}
            }
        }
    }

    fn resolve_all<T>(&mut self, names: List<Name>, resolve: impl Fn(&mut Self, Name) -> Option<T>) -> Vec<(T, Span)> {
        let mut resolved = Vec::with_capacity(names.len());
        resolved.extend(self.ast[names].iter().filter_map(|&name| Some((resolve(self, name)?, name.span))));
        resolved
    }

    fn connect_window(&mut self, id: WindowId, window: &ast::Window) {
        let state = Namespace::State(self.program[id].actor);
        for (field, _) in self.resolve_all(window.fields, |checker, name| checker.member::<FieldId>(state, name)) {
            self.program.windows[id].fields.push(field);
            self.window_fields.insert((id, field));
            self.is_field_read[field] = true;
        }
        for (leaf, span) in self.resolve_all(window.readers, Self::reader) {
            self.program.windows[id].readers.push(leaf);
            self.wiring.readers.push((id, leaf, span));
        }
    }

    fn reader(&mut self, name: Name) -> Option<RoutineId> {
        let Some(other) = self.peek_item(name.symbol, |kind| !matches!(kind, ItemKind::Leaf { .. })) else {
            return self.leaf(name);
        };
        let noun = with_article(names::noun(&self.ast[other].kind));
        let message = format!("the reader `{}` is {noun}, not a leaf", self.text(name.span));
        let error = Diagnostic::error(Check::Window, name.span, message).note("only leaves read windows");
        self.fail(error.help("let a leaf read the window, and `forward` what it sees"))
    }

    fn connect_leaf(&mut self, leaf: RoutineId, sources: &[ast::Reads]) {
        self.routines[leaf].may_read_anything = self.is_damaged(self.program[leaf].declaration.span);
        let reads = sources.iter().filter_map(|&source| {
            let (reads, span) = match source {
                ast::Reads::Stream(name) => (self.stream(name).map(Reads::Stream), name.span),
                ast::Reads::Window(actor, name) => {
                    (self.window(actor, name).map(Reads::Window), actor.span.to(name.span))
                }
            };
            self.routines[leaf].may_read_anything |= reads.is_none();
            self.wiring.reads.push((leaf, reads?, span));
            self.leaf_reads.insert((leaf, reads?)).then_some(reads?)
        });
        self.program.routines[leaf].kind = RoutineKind::Leaf { reads: reads.collect() };
    }

    fn stage(&mut self, name: Name) -> Option<Node> {
        let fits = |kind: &_| matches!(kind, ItemKind::Actor(_) | ItemKind::Leaf { .. } | ItemKind::Stream(_));
        match self.part(name, "actor, leaf or stream", fits)? {
            Item::Actor(id) => Some(Node::Actor(id)),
            Item::Leaf(id) => Some(Node::Leaf(id)),
            Item::Stream(id) => Some(Node::Stream(id)),
            _ => None,
        }
    }

    /// What a missing list of a program's only core means, in source order.
    fn every<T>(&self, pick: impl Fn(Item) -> Option<T>) -> Vec<(T, Span)> {
        if self.program.cores.len() > 1 {
            return Vec::new();
        }
        let parts = self.items.iter().filter_map(|item| item.part);
        parts.filter_map(|part| Some((pick(part)?, self.program.declaration(part).span))).collect()
    }

    fn connect_core(&mut self, id: CoreId, core: &ast::Core, clock: Option<(Clock, Span)>) {
        let pipeline = |checker: &mut Self, name| checker.member(Namespace::Pipelines, name);
        let finally = self.resolve_all(core.finally.unwrap_or_default(), pipeline);
        let members = Members {
            actors: match core.actors {
                Some(names) => self.resolve_all(names, Self::actor),
                None => self.every(|item| if let Item::Actor(id) = item { Some(id) } else { None }),
            },
            leaves: match core.leaves {
                Some(names) => self.resolve_all(names, Self::leaf),
                None => self.every(|item| if let Item::Leaf(id) = item { Some(id) } else { None }),
            },
            pipelines: match core.pipelines {
                Some(names) => self.resolve_all(names, pipeline),
                None if self.program.pipelines.is_empty() => self.supply_pipeline(id),
                None => self.every(|item| match item {
                    Item::Pipeline(id) if finally.iter().all(|&(other, _)| other != id) => Some(id),
                    _ => None,
                }),
            },
            finally,
            has_steps: core.steps.is_some() || clock.is_some(),
        };
        let core = &mut self.program.cores[id];
        (core.actors, core.leaves) = (ids(&members.actors), ids(&members.leaves));
        (core.step.pipelines, core.finally.pipelines) = (ids(&members.pipelines), ids(&members.finally));
        if let Some(clock) = clock {
            (core.clock, core.clock_span) = clock;
        }
        self.wiring.members.push(members);
    }

    /// The pipeline of a program that declares none: all its actors and leaves.
    fn supply_pipeline(&mut self, core: CoreId) -> Vec<(PipelineId, Span)> {
        let stages = self.every(|item| match item {
            Item::Actor(id) => Some(Node::Actor(id)),
            Item::Leaf(id) => Some(Node::Leaf(id)),
            _ => None,
        });
        if stages.is_empty() {
            return Vec::new();
        }
        let declaration = Declaration { comment: Span::default(), ..self.program[core].declaration.clone() };
        let span = declaration.span;
        let id = self.program.pipelines.push(Pipeline { declaration, stages });
        self.program.items.push(Item::Pipeline(id));
        vec![(id, span)]
    }

    /// Gives a core to a program that has one input and declares none. Of a library, which needs none, the result is the
    /// error of taking it for a program.
    pub(super) fn supply_core(&mut self) -> Option<Diagnostic> {
        if !self.program.cores.is_empty() || self.has_syntax_errors {
            return None;
        }
        let inputs = self.program.streams.iter_enumerated().filter(|(_, stream)| stream.kind == StreamKind::Input);
        let inputs: Vec<_> = inputs.map(|(id, stream)| (id, stream.declaration.span)).collect();
        if let [(stream, span)] = inputs[..] {
            let id =
                self.declare_core(Declaration { name: "main".into(), library: None, span, comment: Span::default() });
            let clock = Clock::Per(vec![ClockStream { stream, by: None, span }]);
            self.connect_core(id, &ast::Core::default(), Some((clock, span)));
            self.program.items.push(Item::Core(id));
            return None;
        }
        let items = &self.ast.items[self.ast[FileId::MAIN].items.clone()];
        let span = items.last().map_or_else(Span::default, |item| item.name.span);
        let steps = match &inputs.iter().map(|&(_, span)| self.text(span)).collect::<Vec<_>>()[..] {
            [] => "1".into(),
            names => format!("per {} by {}", names.join(", "), self.likely_key().unwrap_or("FIELD")),
        };
        let error = names::error(span, "the program has no core")
            .note("a core says what runs, and how often; only a program with exactly one input can leave it out")
            .help(format!("add one: `core main {{ steps: {steps} }}`"));
        if items.iter().all(|item| belongs_in_library(&item.kind)) { Some(error) } else { self.fail(error) }
    }

    /// The first field that every input has, and that could order their records.
    fn likely_key(&self) -> Option<&str> {
        let mut inputs = self.program.streams.iter().filter(|stream| stream.kind == StreamKind::Input);
        let keys = inputs.next()?.fields.iter().filter(|field| Class::Key.admits(&self.program.types, field.ty));
        let is_shared =
            |name: &&str| inputs.clone().all(|it| it.fields.iter().any(|it| *it.declaration.name == **name));
        keys.map(|field| &*field.declaration.name).find(is_shared)
    }
}
