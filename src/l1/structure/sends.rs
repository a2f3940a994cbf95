//! What one run of each routine can send, and how much of it.

use index_vec::IndexVec;

use crate::interface::StreamId;
use crate::l1::{ActorId, Block, List, Program, RoutineId, RoutineKind, StatementKind};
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

#[derive(Clone, Copy)]
pub struct Send {
    pub target: Target,
    /// It saturates.
    pub most: u64,
    /// The first statement that sends there.
    pub span: Span,
}

pub struct Sends {
    lists: IndexVec<RoutineId, List<Send>>,
    arena: Arena<Send>,
}

impl Sends {
    pub fn of(program: &Program) -> Sends {
        let (mut arena, mut found) = (Arena::default(), Vec::new());
        let lists = program.routines.iter().map(|routine| {
            let mark = arena.begin();
            count(program, routine.body, 1, &mut found);
            found.drain(..).for_each(|send| arena.push(send));
            arena.finish(mark)
        });
        Sends { lists: lists.collect(), arena }
    }

    /// One for each target, in order.
    pub fn from(&self, routine: RoutineId) -> &[Send] {
        &self.arena[self.lists[routine]]
    }

    /// The first `forward` of the routine to that actor.
    pub fn to_actor(&self, routine: RoutineId, actor: ActorId) -> Option<Span> {
        let sends = self.from(routine);
        sends.binary_search_by_key(&Target::Actor(actor), |send| send.target).ok().map(|index| sends[index].span)
    }
}

/// Appends what a block sends if it runs `times` times, once for each target.
fn count(program: &Program, block: Block, times: u64, found: &mut Vec<Send>) {
    let start = found.len();
    for statement in &program[block] {
        let send = |target| Send { target, most: times, span: statement.site.span };
        match statement.kind {
            StatementKind::Forward(handler, _) => {
                if let RoutineKind::Handler { actor, .. } = program[handler].kind {
                    found.extend([send(Target::Handler(handler)), send(Target::Actor(actor))]);
                }
            }
            StatementKind::Emit(stream, _) => found.push(send(Target::Stream(stream))),
            StatementKind::EmitValue(_) => found.push(send(Target::Output)),
            StatementKind::For { turns, body, .. } => count(program, body, times.saturating_mul(turns), found),
            StatementKind::If(arms, otherwise) => {
                let sides = found.len();
                for side in program[arms].iter().map(|arm| arm.body).chain([otherwise]) {
                    count(program, side, times, found);
                }
                merge(found, sides, u64::max);
            }
            _ => {}
        }
    }
    merge(found, start, u64::saturating_add);
}

/// Sorts the sends from `start` on, and combines those that have one target.
fn merge(found: &mut Vec<Send>, start: usize, combine: fn(u64, u64) -> u64) {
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
