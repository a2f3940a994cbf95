//! The making of a struct, which looks like a call.

use super::Checker;
use super::arguments::{Formals, Matched};
use super::operands::{Operand, Ty};
use crate::l1::{ExprKind, StructField, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind, Name};

impl Checker<'_> {
    /// `Point()` matches no field, and is the default value.
    pub(super) fn match_fields(
        &mut self,
        item: ItemId,
        definition: &ast::Struct,
        name: Name,
        arguments: &[ast::Argument],
    ) -> Option<Matched> {
        if arguments.is_empty() {
            return Some(Matched::new());
        }
        self.match_arguments(name, self.ast[item].name.span, Formals::Fields(&definition.fields), arguments)
    }

    pub(super) fn construct_type(&mut self, ty: TypeId, name: Name, arguments: &[ast::Argument]) -> Option<Operand> {
        let Type::Struct(id) = self.program[ty] else { return self.give_up(arguments) };
        let item = self.instances.templates[id].0;
        let ItemKind::Struct(definition) = &self.ast[item].kind else { return None };
        let matched = self.match_fields(item, definition, name, arguments)?;
        let kind = self.construct(ty, definition, matched, name.span);
        Some(self.push_uncounted(kind, Ty::Typed(ty), name.span))
    }

    /// A struct with those fields, and the declared values of the others.
    pub(super) fn construct(
        &mut self,
        ty: TypeId,
        definition: &ast::Struct,
        mut matched: Matched,
        span: Span,
    ) -> ExprKind {
        let (Type::Struct(id), false) = (self.program[ty], matched.is_empty()) else {
            return ExprKind::Value(self.program.values.push(self.program.types.default_value(ty)));
        };
        let mut is_given = vec![false; definition.fields.len()];
        matched.iter().for_each(|&(position, _)| is_given[position as usize] = true);
        for position in (0..is_given.len()).filter(|&position| !is_given[position]) {
            let StructField { ty, ref declared, .. } = self.program[id].fields[position];
            matched.push((position as u32, self.known(declared.clone().unwrap_or_default(), Ty::Typed(ty), span)));
        }
        let formals = Formals::Fields(&definition.fields);
        ExprKind::Aggregate(self.fill(&matched, formals, |checker, position| checker.program[id].fields[position].ty))
    }
}
