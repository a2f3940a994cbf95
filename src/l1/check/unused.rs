//! Warnings of what is declared and never used.

use super::Checker;
use super::names::Definition;
use crate::diagnostic::Diagnostic;
use crate::l1::Item;
use crate::l1::errors::MOST;
use crate::source::Span;

impl Checker<'_> {
    pub(super) fn warn_of_unused(&mut self, noun: &str, span: Span) {
        let name = self.text(span);
        if !name.starts_with('_') && self.warnings.len() < MOST {
            let warning = Diagnostic::warning("unused", span, format!("the {noun} `{name}` is never used"));
            self.warnings.push(warning.help(format!("remove it, or call it `_{name}` to keep it")));
        }
    }

    /// Other kinds of item are in a core, or else an error.
    pub(super) fn warn_of_unused_items(&mut self) {
        for symbol in self.definitions.indices() {
            let Some(Definition::Item { item, is_used: false }) = self.definitions[symbol] else { continue };
            let noun = match item {
                Item::Constant(_) => "constant",
                Item::Param(_) => "param",
                Item::Enum(_) => "enum",
                Item::Function(_) | Item::Extern(_) => "function",
                _ => continue,
            };
            self.warn_of_unused(noun, self.program.declaration(item).span);
        }
    }
}
