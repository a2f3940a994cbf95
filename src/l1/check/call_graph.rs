//! What follows from the calls between routines: which are constant, their sizes and sends, and the check `recursion`.

use super::context::Mode;
use super::routines::{Constancy, RoutineState};
use super::{Checker, types};
use crate::diagnostic::{Check, Diagnostic, quoted};
use crate::l1::graph::{Edge, Graph};
use crate::l1::stack::with_room;
use crate::l1::{RoutineId, RoutineKind};
use crate::source::Span;

pub const NO_RECURSION: &str = "every step must end, so there is no recursion: use a `for` loop";

impl Checker<'_> {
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
        self.program.routines[routine].is_evaluated = true;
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
