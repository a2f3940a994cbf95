//! Signatures and bodies, and what follows from the calls between them: sizes, sends and the check `recursion`.

use index_vec::{IndexVec, index_vec};

use super::context::{Meaning, Mode, Surroundings};
use super::demand::Subject;
use super::operands::Operand;
use super::{Checker, names, types};
use crate::diagnostic::{Check, Diagnostic, listed, quoted};
use crate::l1::graph::{Edge, Graph};
use crate::l1::stack::with_room;
use crate::l1::*;
use crate::scalar::Fault;
use crate::source::{FileId, Span};
use crate::syntax::{Ast, ast};

pub const NO_RECURSION: &str = "every step must end, so there is no recursion: use a `for` loop";

/// The syntax that all kinds of routine share.
#[derive(Clone, Copy)]
pub struct Source {
    pub parameters: List<ast::Parameter>,
    pub result: Option<ast::TypeId>,
    pub body: ast::Body,
}

impl Source {
    pub fn of_body(body: ast::Body) -> Source {
        Source { parameters: List::EMPTY, result: None, body }
    }
}

pub struct RoutineState {
    pub source: Source,
    pub around: Surroundings,
    /// Once its body is checked: whether that has no error, and uses nothing that has one.
    pub is_sound: Option<bool>,
    constancy: Option<Constancy>,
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
enum Constancy {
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
        source: Source,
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
        })
    }

    pub(super) fn resolve_signature(&mut self, routine: RoutineId) {
        let Source { parameters, result, .. } = self.routines[routine].source;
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
        let (kind, source) = (RoutineKind::Test { faults }, Source::of_body(test.body));
        let routine = self.declare_routine(declaration, kind, source, Surroundings::of_file(file));
        self.program.items.extend(file.is_main().then_some(Item::Test(routine)));
    }

    /// Whether the body is sound. `span` is the name that needs it.
    fn demand_body(&mut self, routine: RoutineId, span: Span) -> bool {
        self.routines[routine].is_sound.unwrap_or_else(|| {
            let around = self.routines[routine].around.clone();
            self.demand(Subject::Body(routine), span, around, |checker| Some(checker.body(routine))) == Some(true)
        })
    }

    fn body(&mut self, id: RoutineId) -> bool {
        let Source { parameters, result, body } = self.routines[id].source;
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

    /// Notes a call of a routine, by the name at `span`, in the code that `caller` runs.
    pub(super) fn note_call(&mut self, caller: Option<RoutineId>, callee: RoutineId, span: Span) {
        if let Some(caller) = caller {
            return self.routines[caller].calls.push((callee, span));
        }
        if !matches!(self.here.mode, Mode::Constant { .. }) {
            return;
        }
        if let RoutineKind::ActorFunction(_) = self.program[callee].kind {
            return self.at_run_time(span, "a function of an actor");
        }
        match self.constancy(callee, span) {
            Constancy::Constant => {}
            Constancy::Spoilt => self.spoil(),
            Constancy::Variable(variable) => {
                let reason =
                    format!("it can reach {}, which is known only when the program runs", quoted(self.text(variable)));
                if let Some(error) = self.not_constant(span, &format!("the result of `{}`", self.text(span))) {
                    self.report(error.also(variable, reason));
                }
            }
        }
    }

    fn constancy(&mut self, routine: RoutineId, span: Span) -> Constancy {
        if let Some(constancy) = self.routines[routine].constancy {
            return constancy;
        }
        let is_sound = self.demand_body(routine, span);
        // Whoever comes back here meanwhile has found a cycle of calls, which `follow_calls` reports.
        self.routines[routine].constancy = Some(Constancy::Spoilt);
        let mut constancy = match self.routines[routine].first_variable {
            Some(variable) => Constancy::Variable(variable),
            None if is_sound => Constancy::Constant,
            None => Constancy::Spoilt,
        };
        for index in 0..self.routines[routine].calls.len() {
            if let Constancy::Constant = constancy {
                let (callee, span) = self.routines[routine].calls[index];
                constancy = with_room(|| self.constancy(callee, span));
            }
        }
        *self.routines[routine].constancy.insert(constancy)
    }

    /// Gives all the `emit(e)`s of each core one type.
    pub(super) fn settle_emitted_values(&mut self) {
        let (mut emitted, checked) = (std::mem::take(&mut self.emitted_values), self.routines.next_idx());
        let mut cores: IndexVec<RoutineId, Option<CoreId>> = index_vec![None; self.program.routines.len()];
        for (id, core) in self.program.cores.iter_enumerated() {
            let functions = core.actors.iter().flat_map(|&actor| &self.program[actor].functions).copied();
            self.program.routines_of(core).chain(functions).for_each(|routine| _ = cores[routine].get_or_insert(id));
        }
        emitted.sort_by_key(|&(routine, value)| (cores[routine], value.span));
        // What is in no core has no others to agree with.
        for group in emitted.chunk_by(|a, b| cores[a.0].is_some() && cores[a.0] == cores[b.0]) {
            let mut values: Vec<Operand> = group.iter().map(|&(_, value)| value).collect();
            let shared = self.shared_type(&mut values, "the values that a core emits");
            let ty = self.default_type(Operand { ty: shared, ..values[0] });
            values.into_iter().for_each(|value| _ = self.coerce(value, ty, None));
            if let Some(core) = cores[group[0].0] {
                self.program.cores[core].output = Some(Output { ty, per_step: 0, in_finish: 0 });
            }
        }
        self.check_bodies_from(checked);
    }

    /// Rejects cycles of calls, and gives each routine the size and the sends of its callees.
    pub(super) fn follow_calls(&mut self) {
        let calls = self.routines.iter().enumerate().flat_map(|(from, state)| {
            state.calls.iter().map(move |&(callee, span)| Edge { from, to: callee.index(), span })
        });
        let graph = Graph::new(self.routines.len(), calls.collect());
        let (order, cycles) = graph.post_order();
        for cycle in &cycles {
            let name = |node| &*self.program[RoutineId::new(node)].declaration.name;
            let message = format!("the function `{}` calls itself", name(cycle.first().from));
            let error = cycle.explain(Diagnostic::error(Check::Recursion, cycle.first().span, message), "calls", name);
            self.report(error.help(NO_RECURSION));
        }
        for caller in order {
            for &Edge { to: callee, .. } in graph.edges_from(caller) {
                let (routines, states) = (&mut self.program.routines.raw, &mut self.routines.raw);
                if cycles.is_empty() {
                    routines[caller].size = routines[caller].size.saturating_add(routines[callee].size);
                }
                states[caller].first_forward = states[caller].first_forward.or(states[callee].first_forward);
                states[caller].first_emit = states[caller].first_emit.or(states[callee].first_emit);
            }
            self.forbid_sends(caller.into());
        }
    }

    fn forbid_sends(&mut self, routine: RoutineId) {
        let RoutineState { first_forward, first_emit, .. } = self.routines[routine];
        let (sends, help) = match self.program[routine].kind {
            RoutineKind::Initially(_) => {
                ([first_forward, first_emit], "it only sets up the state: send in the first step")
            }
            RoutineKind::Finally(_) => {
                ([first_forward, None], "`emit` here, or `forward` in one of the core's `finally` pipelines")
            }
            _ => return,
        };
        let (name, end) = (self.program[routine].declaration.span, self.program[routine].end);
        for keyword in sends.into_iter().flatten() {
            let error =
                types::error(keyword, format!("`{}` cannot `{}`", self.text(name), self.text(keyword))).help(help);
            self.report(if name.to(end).contains(keyword) {
                error
            } else {
                error.also(name, "this calls the function")
            });
        }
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
