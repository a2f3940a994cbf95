//! The fields of records and windows, and which routines may see them.

use super::Checker;
use super::context::Mode;
use super::names::{self, Namespace};
use super::places::{Named, ReadOnly};
use crate::diagnostic::{Check, Diagnostic, quoted};
use crate::l1::{ActorId, FieldId, Reads, Receiver, Root, RoutineKind, WindowId};
use crate::source::Span;
use crate::syntax::ast::{ItemId, Name};

impl Checker<'_> {
    pub(super) fn record_field(&mut self, item: ItemId, name: Name, span: Span) -> Option<Named> {
        let (stream, _) = self.stream_item(item, span)?;
        if let Some(index) = &mut self.index {
            index.receivers.push(Receiver { name: name.span, item: Some(item) });
        }
        let field: usize = self.member(Namespace::Record(stream), name)?;
        self.require_reads(Reads::Stream(stream), span);
        Some(Named::Place(self.whole(Root::Record(stream, field as u32), Some(ReadOnly::Record), span, None)))
    }

    /// A window, or in a test a state field.
    pub(super) fn actor_member(&mut self, actor: ActorId, name: Name, span: Span) -> Option<Named> {
        let has = |namespace| self.names.find(namespace, name.symbol).is_some();
        let (is_field, is_window) = (has(Namespace::State(actor)), has(Namespace::Windows(actor)));
        if self.is_in_test() && (is_field || !is_window) {
            let field = self.member(Namespace::State(actor), name)?;
            return Some(Named::Place(self.whole(Root::State(field), Some(ReadOnly::Observed), span, None)));
        }
        if is_field && !is_window {
            return self.fail(not_a_value(span, self.text(span)));
        }
        self.member(Namespace::Windows(actor), name).map(Named::Window)
    }

    pub(super) fn window_field(&mut self, window: WindowId, name: Name, span: Span) -> Option<Named> {
        let field = self.field_in_window(window, name, span)?;
        // State has no types yet while constants are evaluated.
        if self.here.routine.is_none() {
            self.at_run_time(span, "a state field");
            return None;
        }
        let root = if self.is_in_test() { Root::State(field) } else { Root::Window(window, field) };
        Some(Named::Place(self.whole(root, Some(ReadOnly::Window), span, None)))
    }

    /// `span` is all of `actor.window.name`.
    pub(super) fn field_in_window(&mut self, window: WindowId, name: Name, span: Span) -> Option<FieldId> {
        let field = self.member(Namespace::State(self.program[window].actor), name)?;
        self.require_reads(Reads::Window(window), span);
        let declaration = &self.program[window].declaration;
        if self.here.routine.is_some()
            && !self.window_fields.contains(&(window, field))
            && !self.is_damaged(declaration.span)
        {
            let text = self.text(name.span);
            let message = format!("`{text}` is not in the window `{}`", declaration.name);
            let error = Diagnostic::error(Check::Window, name.span, message).also(declaration.span, "declared here");
            self.report(error.help(format!("add `{text}` to the window's fields")));
        }
        Some(field)
    }

    fn require_reads(&mut self, reads: Reads, span: Span) {
        if let Some(routine) = self.here.routine {
            self.wiring.names_a_field[routine] = true;
            let is_allowed = match (&self.program[routine].kind, reads) {
                (&RoutineKind::Each { stream, .. }, _) => reads == Reads::Stream(stream),
                (RoutineKind::Test { .. }, Reads::Window(_)) => true,
                _ => self.leaf_reads.contains(&(routine, reads)) || self.routines[routine].may_read_anything,
            };
            if is_allowed {
                return;
            }
        }
        let name = self.program.reads_name(reads);
        let help = match (self.here.routine.map(|routine| &self.program[routine].kind), reads) {
            // The size of a record's field is part of its type, which anything may ask for.
            (_, Reads::Stream(_)) if matches!(self.here.mode, Mode::Never) => return,
            (Some(RoutineKind::Leaf { .. }), _) => format!("add `reads {name}` before `process`"),
            (Some(RoutineKind::Each { .. }), Reads::Stream(_)) => {
                format!("only `on each {name}` sees its records: keep the value in the state there")
            }
            (
                Some(RoutineKind::Handler { .. } | RoutineKind::Initially(_) | RoutineKind::Finally(_)),
                Reads::Stream(_),
            ) => {
                format!("use it in `on each {name}`, or let a leaf `forward` it in a message")
            }
            (Some(RoutineKind::Test { .. }), _) => "a test sees records only by way of `expect`".into(),
            (Some(RoutineKind::Function | RoutineKind::Method { .. } | RoutineKind::ActorFunction(_)), _) => {
                "a function sees no record and no window: pass the value as a parameter".into()
            }
            (Some(_), _) => "only a leaf has `reads`: let one `forward` the value in a message".into(),
            // Its use in a constant is the error.
            (None, _) if matches!(self.here.mode, Mode::Constant { .. }) => return,
            (None, _) => "only a leaf has `reads`: declare a `const` for the length".into(),
        };
        let is_leaf = self.here.routine.is_some_and(|id| matches!(self.program[id].kind, RoutineKind::Leaf { .. }));
        let message = match reads {
            _ if is_leaf => format!("`{name}` is used without `reads {name}`"),
            Reads::Stream(_) => format!("there is no record of `{name}` here"),
            Reads::Window(_) => format!("the window `{name}` cannot be seen from here"),
        };
        self.report(Diagnostic::error(Check::Window, span, message).help(help));
    }
}

pub fn not_a_value(span: Span, text: &str) -> Diagnostic {
    let help = "a handler names its own state as `field`, and a leaf sees state as `actor.window.field`";
    names::error(span, format!("{} is not a value", quoted(text))).help(help)
}
