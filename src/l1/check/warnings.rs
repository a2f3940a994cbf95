//! Warnings that need the whole program: of what is never used, and of faults that are certain.

use super::{Checker, names};
use crate::diagnostic::{Check, Diagnostic};
use crate::l1::RoutineKind;
use crate::l1::errors::{MAX_DIAGNOSTICS, is_repeat};
use crate::l1::fold::{self, Folder};
use crate::source::{FileId, Span};
use crate::syntax::ast::ItemKind;

impl Checker<'_> {
    #[cold]
    pub(super) fn warn(&mut self, warning: Diagnostic) {
        let is_wanted = self.warnings.len() < MAX_DIAGNOSTICS && !self.sources.file(warning.span()).is_standard();
        if is_wanted && !self.warnings.iter().any(|other| is_repeat(other, &warning)) {
            self.warnings.push(warning);
        }
    }

    /// Warns of something that depends on values, unless other generic arguments could make it right.
    pub(super) fn warn_unless_generic(&mut self, warning: Diagnostic) {
        if self.here.around.instance.is_none() {
            self.warn(warning);
        }
    }

    pub(super) fn warn_of_unused(&mut self, noun: &str, span: Span) {
        let name = self.text(span);
        if !name.starts_with('_') && self.warnings.len() < MAX_DIAGNOSTICS {
            let warning = Diagnostic::warning("unused", span, format!("the {noun} `{name}` is never used"));
            self.warn(
                warning.help(format!("remove it, or call it `_{name}` to keep it")).fix(Span::at(span.start), "_"),
            );
        }
    }

    pub(super) fn warn_of_faults(&mut self) {
        if !self.errors.passed(Check::Limit) {
            return;
        }
        let mut folder = Folder::new(&self.program, &self.constants.truncated);
        for (routine, state) in self.program.routines.iter().zip(&self.routines) {
            let expects_fault = matches!(routine.kind, RoutineKind::Test { faults: Some(_) });
            if state.around.instance.is_none() && !expects_fault && !self.sources[state.around.file].is_standard() {
                folder.block(routine.body);
            }
        }
        for (fault, span) in folder.faults.into_iter().take(MAX_DIAGNOSTICS) {
            let message = format!("this operation faults (`{}`) whenever it is reached", fault.name());
            self.warn(Diagnostic::warning("fault", span, message).label(fold::cause(fault)));
        }
    }

    pub(super) fn warn_of_unused_items(&mut self, is_library: bool) {
        if is_library || !self.errors.passed(Check::Limit) {
            return;
        }
        for (noun, span) in self.unused() {
            match noun {
                "state field" => self.warn_of_unread(span),
                _ => self.warn_of_unused(noun, span),
            }
        }
    }

    /// The nouns and names of what nothing uses. Other kinds of item are in a core, or else an error.
    fn unused(&self) -> Vec<(&'static str, Span)> {
        let mut unused = Vec::new();
        for item in self.ast[FileId::MAIN].item_ids() {
            let noun = match &self.ast[item].kind {
                ItemKind::Actor(actor) => {
                    let functions = actor.functions.iter().filter(|function| !self.called.contains(function));
                    unused.extend(functions.map(|&function| ("function", self.ast[function].name.span)));
                    continue;
                }
                ItemKind::Function(_) | ItemKind::Extern { .. } => "function",
                kind @ (ItemKind::Const { .. }
                | ItemKind::Param { .. }
                | ItemKind::Enum { .. }
                | ItemKind::Struct(_)) => names::noun(kind),
                _ => continue,
            };
            unused.extend((!self.items[item].is_used).then_some((noun, self.ast[item].name.span)));
        }
        // The report of a closed program shows its state.
        if !self.program.is_closed() {
            let unread = self.program.fields.iter().zip(&self.is_field_read).filter(|&(_, &is_read)| !is_read);
            unused.extend(unread.map(|(field, _)| ("state field", field.declaration.span)));
        }
        unused.retain(|&(_, span)| !self.text(span).starts_with('_'));
        unused.truncate(MAX_DIAGNOSTICS);
        unused
    }

    fn warn_of_unread(&mut self, span: Span) {
        let name = self.text(span);
        let warning = Diagnostic::warning("unused", span, format!("the state field `{name}` is never read"));
        self.warn(warning.help(format!("remove it, or call it `_{name}` if it is there for a host or a debugger")));
    }
}
