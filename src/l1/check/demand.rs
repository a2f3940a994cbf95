//! Works out each declaration once, when it is first needed, and finds those that need themselves.

use super::Checker;
use super::context::Surroundings;
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::l1::graph::{Edge, Graph};
use crate::l1::stack::with_room;
use crate::l1::{Item, RoutineId};
use crate::source::Span;
use crate::syntax::ast::{FunctionId, ItemId, ItemKind};

/// The most declarations that wait for each other. Constants that only name constants do not wait.
const MAX_DEPTH: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// In any instance, if it is generic.
    Item(ItemId),
    Signature(FunctionId),
    Body(RoutineId),
}

/// A declaration that is being worked out, and the name that asked for it.
#[derive(Clone, Copy)]
pub struct Demand {
    subject: Subject,
    span: Span,
}

impl Checker<'_> {
    /// Works a declaration out, unless that is already under way.
    pub(super) fn demand<T>(
        &mut self,
        subject: Subject,
        span: Span,
        around: Surroundings,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if let Some(start) = self.demands.iter().position(|demand| demand.subject == subject) {
            self.report_cycle(start, span);
            return None;
        }
        if self.demands.len() == MAX_DEPTH {
            let error = Diagnostic::error(Check::Limit, span, "too many declarations need each other in a row");
            return self.fail(error.label(format!("the limit is {}", grouped(MAX_DEPTH as u64))));
        }
        self.demands.push(Demand { subject, span });
        let result = with_room(|| self.within(around, work));
        self.demands.pop();
        if result.is_none() {
            self.spoil();
        }
        result
    }

    /// As [`demand`](Self::demand), for an item that is not generic. Later uses get the same result.
    pub(super) fn demand_item(
        &mut self,
        item: ItemId,
        span: Span,
        work: impl FnOnce(&mut Self) -> Option<Item>,
    ) -> Option<Item> {
        if let Some(result) = self.items[item].result {
            self.here.spoilt += usize::from(result.is_none());
            return result;
        }
        self.demand(Subject::Item(item), span, Surroundings::of_file(self.items[item].file), |checker| {
            let result = work(checker);
            checker.items[item].result = Some(result);
            result
        })
    }

    fn subject_name(&self, subject: Subject) -> Span {
        match subject {
            Subject::Item(item) => self.ast[item].name.span,
            Subject::Signature(function) => self.ast[function].name.span,
            Subject::Body(routine) => self.program[routine].declaration.span,
        }
    }

    /// The demands from `start` on lead back to the first of them, at `closing`.
    #[cold]
    fn report_cycle(&mut self, start: usize, closing: Span) {
        let is_struct =
            |subject| matches!(subject, Subject::Item(item) if matches!(self.ast[item].kind, ItemKind::Struct(_)));
        let uses = self.demands[start + 1..].iter().map(|demand| demand.span).chain([closing]);
        let mut ring: Vec<_> = self.demands[start..].iter().map(|demand| demand.subject).zip(uses).collect();
        let rank = |subject| (!matches!(subject, Subject::Item(_)), self.subject_name(subject));
        let first = (0..ring.len()).min_by_key(|&index| rank(ring[index].0)).unwrap_or_default();
        ring.rotate_left(first);

        let ((subject, span), name) = (ring[0], |node: usize| self.text(self.subject_name(ring[node].0)));
        let (error, verb) = if ring.iter().all(|&(subject, _)| is_struct(subject)) {
            let error = Diagnostic::error(Check::Recursion, span, format!("the struct `{}` contains itself", name(0)));
            (error.help("every value has a fixed size: keep the parts in an array, and link them by index"), "contains")
        } else if let Subject::Item(item) = subject {
            let message = format!("the {} `{}` depends on itself", super::names::noun(&self.ast[item].kind), name(0));
            (Diagnostic::error(Check::Constant, span, message), "needs")
        } else {
            let error = Diagnostic::error(Check::Recursion, span, format!("the function `{}` calls itself", name(0)));
            (error.note("a constant expression in it needs its result"), "needs")
        };
        let edges = ring.iter().enumerate().map(|(from, &(_, span))| Edge { from, to: (from + 1) % ring.len(), span });
        let (_, cycles) = Graph::new(ring.len(), edges.collect()).post_order();
        self.report(cycles[0].explain(error, verb, name));
    }
}
