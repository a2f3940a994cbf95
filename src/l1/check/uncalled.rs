//! Generics that nothing calls. They are checked with unknown arguments, which shows what they name and any mistake that
//! no arguments could mend. Such a mistake is a warning, since the language checks a generic only where it is called.

use rustc_hash::FxHashSet;

use super::Checker;
use super::context::Holder;
use super::instances::Callee;
use crate::diagnostic::{Check, Diagnostic, Kind};
use crate::l1::{GenericArgument, Item, List, TypeId};
use crate::syntax::ast::{self, FunctionId, ItemId, ItemKind};

impl Checker<'_> {
    /// It leaves the program as it was, and so must come after all that adds to it.
    pub(super) fn check_uncalled_generics(&mut self) {
        let is_for_editor = self.index.is_some();
        let uncalled = if is_for_editor || self.errors.passed(Check::Limit) { self.uncalled() } else { Vec::new() };
        if uncalled.is_empty() {
            return;
        }
        let kept = (self.program.clone(), std::mem::take(&mut self.errors), std::mem::take(&mut self.warnings));
        let first = self.routines.next_idx();
        uncalled.iter().for_each(|(item, functions)| self.declare_with_unknowns(*item, functions));
        self.check_bodies_from(first);
        let mistakes = std::mem::take(&mut self.errors).finish();
        (self.program, self.errors, self.warnings) = kept;
        self.wiring.names_a_field.truncate(first.index());

        let own_file = self.sources.main().span();
        for mut mistake in mistakes.into_iter().filter(|mistake| own_file.contains(mistake.span())) {
            // The other places include a call that the source does not have.
            mistake.labels.truncate(1);
            let warning = Diagnostic { kind: Kind::Warning("generic"), ..mistake };
            self.warn(warning.note("this becomes an error once the generic is used"));
        }
    }

    /// The items with generic code that has no instance, each with those functions. Only an editor needs a library's.
    fn uncalled(&self) -> Vec<(ItemId, Vec<FunctionId>)> {
        let called: FxHashSet<_> = self.instances.functions().collect();
        let items = self.own_items().filter(|&item| self.index.is_some() || self.items[item].file.is_main());
        let uncalled = items.filter_map(|item| {
            let (functions, is_unused_struct) = match &self.ast[item].kind {
                ItemKind::Function(function) => (std::slice::from_ref(function), false),
                ItemKind::Struct(it) => (&it.methods[..], !it.generics.is_empty() && !self.items[item].is_used),
                ItemKind::Actor(actor) => (&actor.functions[..], false),
                _ => return None,
            };
            let functions = Vec::from_iter(functions.iter().copied().filter(|function| !called.contains(function)));
            (!functions.is_empty() || is_unused_struct).then_some((item, functions))
        });
        uncalled.collect()
    }

    fn declare_with_unknowns(&mut self, item: ItemId, functions: &[FunctionId]) {
        let unknown = |generics: List<ast::Generic>| vec![GenericArgument::Type(TypeId::ERROR); generics.len()];
        let span = self.ast[item].name.span;
        let holder = match (&self.ast[item].kind, self.items[item].part) {
            (ItemKind::Struct(definition), _) => match self.struct_type(item, &unknown(definition.generics), span) {
                TypeId::ERROR => return,
                ty => Some(Holder::Struct(item, ty)),
            },
            (_, Some(Item::Actor(actor))) => Some(Holder::Actor(actor)),
            (ItemKind::Actor(_), _) => return,
            _ => None,
        };
        for &function in functions {
            self.routine_for(Callee { item, function, holder }, &unknown(self.ast[function].generics), span);
        }
    }
}
