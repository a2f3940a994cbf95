//! The pass that gives state and params their values, and resolves the names that wire items together.

use super::Checker;
use super::names::{self, Meaning, Owner};
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::{Clock, StreamKind};
use crate::l1::structure::Members;
use crate::l1::{ActorId, CoreId, Item, List, Node, Reads, RoutineId, RoutineKind, WindowId};
use crate::source::Span;
use crate::syntax::ast::{self, ItemKind, Name};

impl Checker<'_> {
    pub(super) fn connect(&mut self, item: Item, syntax: &ItemKind) {
        match (item, syntax) {
            (Item::Param(id), &ItemKind::Param { default, .. }) => {
                let value = self.constant_of_type(default, self.program[id].ty, "a param's default");
                self.program.params[id].default = value.unwrap_or_default();
            }
            (Item::Actor(id), ItemKind::Actor(actor)) => {
                self.scope(|checker| checker.state(id, &actor.state));
                for (index, window) in actor.windows.iter().enumerate() {
                    self.connect_window(self.program[id].windows[index], window);
                }
            }
            (Item::Leaf(id), ItemKind::Leaf { reads, .. }) => self.connect_leaf(id, reads),
            (Item::Pipeline(id), &ItemKind::Pipeline(stages)) => {
                self.program.pipelines[id].stages = self.resolve_all(stages, Self::stage);
            }
            (Item::Core(id), ItemKind::Core(core)) => self.connect_core(id, core),
            _ => {}
        }
    }

    fn resolve_all<T>(&mut self, names: List<Name>, resolve: impl Fn(&mut Self, Name) -> Option<T>) -> Vec<(T, Span)> {
        let mut resolved = Vec::with_capacity(names.len());
        resolved.extend(self.ast[names].iter().filter_map(|&name| Some((resolve(self, name)?, name.span))));
        resolved
    }

    fn state(&mut self, actor: ActorId, fields: &[ast::StateField]) {
        for (index, field) in fields.iter().enumerate() {
            let (id, shape) = (self.program[actor].fields[index], self.shape(&field.ty));
            let init =
                field.init.as_ref().and_then(|init| self.constant_init(init, &shape, "a state field's first value"));
            (self.program.fields[id].shape, self.program.fields[id].init) = (shape, init);
            if !matches!(self.peek_item(field.name.symbol), Some(Item::Constant(_))) {
                self.declare(field.name, Meaning::EarlierField(id));
            }
        }
    }

    fn connect_window(&mut self, id: WindowId, window: &ast::Window) {
        let actor = self.program[id].actor;
        for (field, _) in self.resolve_all(window.fields, |checker, name| checker.member(Owner::State(actor), name)) {
            self.program.windows[id].fields.push(field);
            self.window_fields.insert((id, field));
        }
        for (leaf, span) in self.resolve_all(window.readers, Self::reader) {
            self.program.windows[id].readers.push(leaf);
            self.wiring.readers.push((id, leaf, span));
        }
    }

    fn reader(&mut self, name: Name) -> Option<RoutineId> {
        match self.peek_item(name.symbol) {
            Some(Item::Leaf(_)) | None => self.leaf(name),
            Some(other) => {
                let message =
                    format!("the reader `{}` is {}, not a leaf", self.text(name.span), self.program.noun(other));
                let error = Diagnostic::error(Check::Window, name.span, message).note("only leaves read windows");
                self.fail(error.help("let a leaf read the window, and `forward` what it sees"))
            }
        }
    }

    fn connect_leaf(&mut self, leaf: RoutineId, sources: &[ast::Reads]) {
        let reads = sources.iter().filter_map(|&source| {
            let (reads, span) = match source {
                ast::Reads::Stream(name) => (self.stream(name).map(Reads::Stream), name.span),
                ast::Reads::Window(actor, name) => {
                    (self.window(actor, name).map(Reads::Window), actor.span.to(name.span))
                }
            };
            let Some(reads) = reads else {
                self.spoilt_leaves.insert(leaf);
                return None;
            };
            self.wiring.reads.push((leaf, reads, span));
            self.leaf_reads.insert((leaf, reads)).then_some(reads)
        });
        self.program.routines[leaf].kind = RoutineKind::Leaf { reads: reads.collect() };
    }

    fn stage(&mut self, name: Name) -> Option<Node> {
        self.resolve(name, "actor, leaf or stream", |item| match item {
            Item::Actor(id) => Some(Node::Actor(id)),
            Item::Leaf(id) => Some(Node::Leaf(id)),
            Item::Stream(id) => Some(Node::Stream(id)),
            _ => None,
        })
    }

    fn connect_core(&mut self, id: CoreId, core: &ast::Core) {
        fn ids<T: Copy>(list: &[(T, Span)]) -> Vec<T> {
            list.iter().map(|&(id, _)| id).collect()
        }
        let pipeline = |checker: &mut Self, name| checker.member(Owner::Pipelines, name);
        let members = Members {
            actors: self.resolve_all(core.actors, Self::actor),
            leaves: self.resolve_all(core.leaves, Self::leaf),
            pipelines: self.resolve_all(core.pipelines, pipeline),
            finally: self.resolve_all(core.finally, pipeline),
            has_steps: core.steps.is_some(),
        };
        let clock = self.clock(id, core.steps);
        let core = &mut self.program.cores[id];
        (core.actors, core.leaves) = (ids(&members.actors), ids(&members.leaves));
        (core.step.pipelines, core.finally.pipelines) = (ids(&members.pipelines), ids(&members.finally));
        (core.clock, core.clock_span) = clock.unwrap_or((core.clock, core.clock_span));
        self.wiring.members.push(members);
    }

    fn clock(&mut self, core: CoreId, steps: Option<ast::Steps>) -> Option<(Clock, Span)> {
        match steps {
            None => {
                let declaration = &self.program[core].declaration;
                let message = format!("the core `{}` has no `steps`", declaration.name);
                let help = "add `steps: 100`, or `steps: per NAME` to run one step for each record of an input";
                self.fail(Diagnostic::error(Check::Finiteness, declaration.span, message).help(help))
            }
            Some(ast::Steps::Per(name)) => {
                let stream = self.stream(name)?;
                if self.program[stream].kind == StreamKind::Output {
                    let message = format!("`{}` is an output, not an input or a channel", self.text(name.span));
                    return self.fail(
                        names::error(name.span, message).help("to feed one core from another, declare a `channel`"),
                    );
                }
                Some((Clock::Per(stream), name.span))
            }
            Some(ast::Steps::Count(count)) => {
                let (span, count) = (self.ast[count].span, self.constant_integer(count, "`steps`")?);
                if count < 1 {
                    let error = Diagnostic::error(Check::Finiteness, span, "a core runs at least one step");
                    return self.fail(error.label(format!("this is {count}")));
                }
                Some((Clock::Steps(count as u64), span))
            }
        }
    }
}
