//! What one run of each routine can send, and how much of it. What an actor's function sends counts as its caller's.

use index_vec::{IndexVec, index_vec};

use crate::interface::StreamId;
use crate::l1::graph::{Edge, Graph};
use crate::l1::{ActorId, Block, ExprId, ExprKind, List, Program, RoutineId, RoutineKind, StatementKind};
use crate::source::Span;
use crate::syntax::list::Arena;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// Every `forward` counts for both its handler and its actor: the sides of an `if` may differ in one only.
    Handler(RoutineId),
    Actor(ActorId),
    Stream(StreamId),
    /// The built-in `output`.
    Output,
}

/// What one run of a routine sends to one target.
#[derive(Clone, Copy)]
pub struct Sent {
    pub target: Target,
    /// It saturates.
    pub most: u64,
    /// The first statement that sends there.
    pub span: Span,
}

pub struct Sends {
    lists: IndexVec<RoutineId, List<Sent>>,
    arena: Arena<Sent>,
}

impl Sends {
    pub fn of(program: &Program) -> Sends {
        let mut sends = Sends { lists: index_vec![List::EMPTY; program.routines.len()], arena: Arena::default() };
        let mut found = Vec::new();
        let entries = program.routines.indices().filter(|&routine| match program[routine].kind {
            RoutineKind::Leaf { .. } => true,
            _ => program.actor_of(routine).is_some() && !is_actor_function(program, routine),
        });
        for routine in functions_in_call_order(program).chain(entries) {
            let may_call = program.actor_of(routine).is_some_and(|actor| !program[actor].functions.is_empty());
            Counter { program, sends: &sends, may_call, found: &mut found }.block(program[routine].body, 1);
            let mark = sends.arena.begin();
            found.drain(..).for_each(|send| sends.arena.push(send));
            sends.lists[routine] = sends.arena.finish(mark);
        }
        sends
    }

    /// One for each target, in order.
    pub fn from(&self, routine: RoutineId) -> &[Sent] {
        &self.arena[self.lists[routine]]
    }

    /// The first `forward` of the routine to that actor.
    pub fn to_actor(&self, routine: RoutineId, actor: ActorId) -> Option<Span> {
        let sends = self.from(routine);
        sends.binary_search_by_key(&Target::Actor(actor), |send| send.target).ok().map(|index| sends[index].span)
    }
}

fn is_actor_function(program: &Program, routine: RoutineId) -> bool {
    matches!(program[routine].kind, RoutineKind::ActorFunction(_))
}

/// The functions of all actors, each after those that it calls.
fn functions_in_call_order(program: &Program) -> impl Iterator<Item = RoutineId> {
    fn in_expr(program: &Program, from: usize, expr: ExprId, calls: &mut Vec<Edge>) {
        if let ExprKind::Call(callee, _) = program[expr].kind {
            calls.push(Edge { from, to: callee.index(), span: program[expr].site.span });
        }
        program.each_operand(expr, &mut |operand| in_expr(program, from, operand, calls));
    }
    fn in_block(program: &Program, from: usize, block: Block, calls: &mut Vec<Edge>) {
        for statement in &program[block] {
            program.each_expr(&statement.kind, &mut |expr| in_expr(program, from, expr, calls));
            program.each_block(&statement.kind, &mut |inner| in_block(program, from, inner, calls));
        }
    }
    let mut calls = Vec::new();
    for routine in program.routines.indices().filter(|&routine| is_actor_function(program, routine)) {
        in_block(program, routine.index(), program[routine].body, &mut calls);
    }
    let (order, _) = Graph::new(program.routines.len(), calls).post_order();
    order.into_iter().map(RoutineId::new).filter(|&routine| is_actor_function(program, routine))
}

/// Each of its methods appends what a piece of code sends if it runs `times` times.
struct Counter<'a> {
    program: &'a Program,
    sends: &'a Sends,
    /// Whether the routine's actor has functions. If not, no expression sends.
    may_call: bool,
    found: &'a mut Vec<Sent>,
}

impl Counter<'_> {
    /// It appends one send for each target.
    fn block(&mut self, block: Block, times: u64) {
        let (program, start) = (self.program, self.found.len());
        for statement in &program[block] {
            if self.may_call {
                program.each_expr(&statement.kind, &mut |expr| self.expr(expr, times));
            }
            let send = |target| Sent { target, most: times, span: statement.site.span };
            match statement.kind {
                StatementKind::Forward(handler, _) => {
                    self.found.push(send(Target::Handler(handler)));
                    self.found.extend(program.actor_of(handler).map(|actor| send(Target::Actor(actor))));
                }
                StatementKind::Emit(stream, _) => self.found.push(send(Target::Stream(stream))),
                StatementKind::EmitValue(_) => self.found.push(send(Target::Output)),
                StatementKind::For { turns, body, .. } => self.block(body, times.saturating_mul(turns)),
                StatementKind::If(..) | StatementKind::Match(..) => {
                    let sides = self.found.len();
                    program.each_block(&statement.kind, &mut |side| self.block(side, times));
                    merge(self.found, sides, u64::max);
                }
                _ => {}
            }
        }
        merge(self.found, start, u64::saturating_add);
    }

    fn expr(&mut self, expr: ExprId, times: u64) {
        let program = self.program;
        match program[expr].kind {
            ExprKind::If(choices, otherwise) => {
                program[choices].iter().for_each(|choice| self.expr(choice.condition, times));
                self.one_of(program[choices].iter().map(|choice| choice.value).chain([otherwise]), times);
            }
            ExprKind::Match(subject, cases, otherwise) => {
                self.expr(subject, times);
                self.one_of(program[cases].iter().map(|case| case.body).chain([otherwise]), times);
            }
            kind => {
                program.each_operand(expr, &mut |operand| self.expr(operand, times));
                if let ExprKind::Call(callee, _) = kind {
                    let repeated = |send: &Sent| Sent { most: send.most.saturating_mul(times), ..*send };
                    self.found.extend(self.sends.from(callee).iter().map(repeated));
                }
            }
        }
    }

    fn one_of(&mut self, sides: impl Iterator<Item = ExprId>, times: u64) {
        let start = self.found.len();
        for side in sides {
            let side_start = self.found.len();
            self.expr(side, times);
            merge(self.found, side_start, u64::saturating_add);
        }
        merge(self.found, start, u64::max);
    }
}

/// Sorts the sends from `start` on, and combines those that have one target.
fn merge(found: &mut Vec<Sent>, start: usize, combine: fn(u64, u64) -> u64) {
    found[start..].sort_by_key(|send| send.target);
    let mut end = start;
    for index in start..found.len() {
        if end > start && found[end - 1].target == found[index].target {
            found[end - 1].most = combine(found[end - 1].most, found[index].most);
        } else {
            found[end] = found[index];
            end += 1;
        }
    }
    found.truncate(end);
}
