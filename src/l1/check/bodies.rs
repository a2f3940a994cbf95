//! The last pass over the items: the bodies of functions, handlers and leaves.

use index_vec::{IndexVec, index_vec};

use super::Checker;
use super::names::{Binding, Meaning};
use super::types::{self, Operand};
use crate::interface::Shape;
use crate::l1::{CoreId, Item, List, Output, RoutineId};
use crate::syntax::Ast;
use crate::syntax::ast::{self, ItemKind};

impl Checker<'_> {
    pub(super) fn bodies(&mut self, item: Item, syntax: &ItemKind) {
        match (item, syntax) {
            (Item::Function(id), &ItemKind::Function { parameters, result, body }) => {
                self.body(id, parameters, body);
                if !always_returns(self.ast, body.block) {
                    let message = format!("the function `{}` can end without a result", self.program.name(item));
                    let error = types::error(body.end, message).also(result.span, "the result is declared here");
                    self.report(error.help("end it in a `return`, or in an `if` and `else` that both so end"));
                }
            }
            (Item::Leaf(id), &ItemKind::Leaf { body, .. }) => self.body(id, List::EMPTY, body),
            (Item::Actor(id), ItemKind::Actor(actor)) => self.scope(|checker| {
                for (index, field) in actor.state.iter().enumerate() {
                    checker.bind(field.name, Meaning::State(checker.program[id].fields[index]));
                }
                for (index, handler) in actor.handlers.iter().enumerate() {
                    checker.body(checker.program[id].handlers[index], handler.parameters, handler.body);
                }
            }),
            _ => {}
        }
    }

    fn body(&mut self, id: RoutineId, parameters: List<ast::Field>, body: ast::Body) {
        (self.routine, self.sites, self.size) = (Some(id), 0, 0);
        self.scope(|checker| {
            let locals = checker.ast[parameters].iter().enumerate().map(|(index, parameter)| {
                if let Some(Binding { meaning: Meaning::Parameter(_), span, .. }) =
                    checker.bindings[parameter.name.symbol]
                {
                    checker.twice(parameter.name, span);
                }
                let ty = checker.slots[checker.routine_slots[id]][index].ty;
                checker.new_local(parameter.name, Shape::from(ty), Meaning::Parameter)
            });
            checker.program.routines[id].parameters = locals.collect();
            checker.program.routines[id].body = checker.block(body.block);
        });
        self.program.routines[id].size = self.size;
        self.routine = None;
    }

    /// Gives all the `emit(e)`s of each core one type.
    pub(super) fn settle_emitted_values(&mut self) {
        let mut cores: IndexVec<RoutineId, Option<CoreId>> = index_vec![None; self.program.routines.len()];
        for (id, core) in self.program.cores.iter_enumerated() {
            for routine in self.program.routines_of(core) {
                cores[routine].get_or_insert(id);
            }
        }
        let mut emitted = std::mem::take(&mut self.emitted_values);
        emitted.sort_by_key(|&(routine, _)| cores[routine]);
        // What is in no core has no others to agree with.
        for group in emitted.chunk_by(|a, b| cores[a.0].is_some() && cores[a.0] == cores[b.0]) {
            let values: Vec<Operand> = group.iter().map(|&(_, value)| value).collect();
            let ty = self.shared_type(&values, "the values that a core emits").or_default();
            for value in values {
                self.coerce(value, ty, None);
            }
            if let Some(core) = cores[group[0].0] {
                self.program.cores[core].output = Some(Output { ty, per_step: 0, in_finish: 0 });
            }
        }
    }
}

fn always_returns(ast: &Ast, block: ast::Block) -> bool {
    match ast[block].last().map(|statement| &statement.kind) {
        Some(ast::StatementKind::Return(_)) => true,
        Some(&ast::StatementKind::If(arms, otherwise)) => {
            always_returns(ast, otherwise) && ast[arms].iter().all(|arm| always_returns(ast, arm.then))
        }
        _ => false,
    }
}
