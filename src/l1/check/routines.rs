//! The signatures and bodies of functions, handlers, leaves and tests.

use super::context::{Meaning, Surroundings};
use super::demand::Subject;
use super::{Checker, names, types};
use crate::diagnostic::listed;
use crate::l1::*;
use crate::scalar::Fault;
use crate::source::{FileId, Span};
use crate::syntax::{Ast, ast};

/// The syntax that all kinds of routine share.
#[derive(Clone, Copy)]
pub struct RoutineSyntax {
    pub parameters: List<ast::Parameter>,
    pub result: Option<ast::TypeId>,
    pub body: ast::Body,
}

impl RoutineSyntax {
    pub fn of_body(body: ast::Body) -> RoutineSyntax {
        RoutineSyntax { parameters: List::EMPTY, result: None, body }
    }
}

pub struct RoutineState {
    pub source: RoutineSyntax,
    pub around: Surroundings,
    /// Once its body is checked: whether that has no error, and uses nothing that has one.
    pub is_sound: Option<bool>,
    pub constancy: Option<Constancy>,
    pub calls: Vec<(RoutineId, Span)>,
    /// The first thing in its body that is known only when the program runs.
    pub first_variable: Option<Span>,
    pub first_forward: Option<Span>,
    pub first_emit: Option<Span>,
    /// Whether its `reads` have an error.
    pub may_read_anything: bool,
}

/// Whether a constant expression can call a routine.
#[derive(Clone, Copy)]
pub enum Constancy {
    Constant,
    /// It has an error, or one that it calls has.
    Spoilt,
    /// It can reach this, which is known only when the program runs.
    Variable(Span),
}

impl Checker<'_> {
    pub(super) fn declare_routine(
        &mut self,
        declaration: Declaration,
        kind: RoutineKind,
        source: RoutineSyntax,
        around: Surroundings,
    ) -> RoutineId {
        let ast::Body { end, fingerprint, .. } = source.body;
        self.wiring.names_a_field.push(false);
        self.routines.push(RoutineState {
            source,
            around,
            is_sound: None,
            constancy: None,
            calls: Vec::new(),
            first_variable: None,
            first_forward: None,
            first_emit: None,
            may_read_anything: false,
        });
        let (arguments, parameters, result, body) = (Vec::new(), Vec::new(), TypeId::UNIT, List::EMPTY);
        self.program.routines.push(Routine {
            declaration,
            kind,
            arguments,
            parameters,
            result,
            body,
            end,
            fingerprint,
            size: 0,
            is_evaluated: false,
        })
    }

    pub(super) fn resolve_signature(&mut self, routine: RoutineId) {
        let RoutineSyntax { parameters, result, .. } = self.routines[routine].source;
        let parameters = self.ast[parameters].iter().map(|parameter| {
            let ty = self.resolve_type(parameter.ty);
            self.new_local(parameter.name, ty)
        });
        self.program.routines[routine].parameters = parameters.collect();
        self.program.routines[routine].result = result.map_or(TypeId::UNIT, |result| self.resolve_type(result));
    }

    /// Checks the tests, and every routine that has been declared or that they lead to.
    pub(super) fn check_bodies(&mut self) {
        for file in self.sources.files().iter().filter(|file| !file.is_standard()) {
            self.ast[file.id()].tests.iter().for_each(|test| self.declare_test(file.id(), test));
        }
        self.check_bodies_from(RoutineId::new(0));
    }

    pub(super) fn check_bodies_from(&mut self, mut next: RoutineId) {
        while next < self.routines.next_idx() {
            self.demand_body(next, self.program[next].declaration.span);
            next += 1;
        }
    }

    fn declare_test(&mut self, file: FileId, test: &ast::Test) {
        let faults = test.faults.filter(|name| !name.is_missing()).and_then(|name| {
            let (text, kinds) = (self.text(name.span), Fault::ALL.into_iter().filter(|&fault| fault != Fault::State));
            kinds.clone().find(|fault| fault.name() == text).or_else(|| {
                let error = names::error(name.span, format!("there is no kind of fault `{text}`"));
                let error = error.help(format!("a fault is {}", listed(kinds.clone().map(Fault::name))));
                self.fail(error.suggest(name.span, text, kinds.map(Fault::name)))
            })
        });
        let (name, comment) = (self.ast[test.title.value].clone(), self.ast.comment(self.sources, test.span));
        let declaration = Declaration { name, library: None, span: test.title.span, comment };
        let (kind, source) = (RoutineKind::Test { faults }, RoutineSyntax::of_body(test.body));
        let routine = self.declare_routine(declaration, kind, source, Surroundings::of_file(file));
        self.program.items.extend(file.is_main().then_some(Item::Test(routine)));
    }

    /// Whether the body is sound. `span` is the name that needs it.
    pub(super) fn demand_body(&mut self, routine: RoutineId, span: Span) -> bool {
        self.routines[routine].is_sound.unwrap_or_else(|| {
            let around = self.routines[routine].around.clone();
            self.demand(Subject::Body(routine), span, around, |checker| Some(checker.body(routine))) == Some(true)
        })
    }

    fn body(&mut self, id: RoutineId) -> bool {
        let RoutineSyntax { parameters, result, body } = self.routines[id].source;
        self.here.routine = Some(id);
        for (index, parameter) in self.ast[parameters].iter().enumerate() {
            if let Some(first) = self.binding(parameter.name.symbol) {
                self.twice(parameter.name, first.span);
            }
            self.declare(parameter.name, Meaning::Parameter(self.program[id].parameters[index]));
        }
        self.program.routines[id].body = self.block(body.block);
        self.program.routines[id].size = self.here.size;
        if let Some(result) = result.filter(|_| !body.is_damaged && !always_returns(self.ast, body.block)) {
            let message = format!("the function `{}` can end without a result", self.program[id].declaration.name);
            let error = types::error(body.end, message).also(self.ast[result].span, "the result is declared here");
            self.report(
                error.help("end it in a `return`, or in an `if` and `else` or a `match` whose branches all so end"),
            );
        }
        *self.routines[id].is_sound.insert(self.here.spoilt == 0 && !body.is_damaged)
    }
}

fn always_returns(ast: &Ast, block: ast::Block) -> bool {
    match ast[block].last().map(|statement| statement.kind) {
        Some(ast::StatementKind::Return(_)) => true,
        Some(ast::StatementKind::If(arms, otherwise)) => {
            always_returns(ast, otherwise) && ast[arms].iter().all(|arm| always_returns(ast, arm.then))
        }
        Some(ast::StatementKind::Match(_, arms)) => ast[arms].iter().all(|arm| always_returns(ast, arm.then)),
        _ => false,
    }
}
