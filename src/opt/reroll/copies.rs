//! Finds the copies of a handler that follow each other, and gives each its own blocks.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::l0::analysis::Cfg;
use crate::l0::{Block, Edge, Function, Origins, RoutineId, RoutineKind, ScopeId, ScopeKind, Terminator};

/// For each scope, the expansion of a handler in which it lies, and that handler.
pub type Handlers = IndexVec<ScopeId, Option<(ScopeId, RoutineId)>>;

pub fn handlers(origins: &Origins) -> Handlers {
    let mut handlers = Handlers::new();
    for (id, scope) in origins.scopes.iter_enumerated() {
        handlers.push(match scope.kind {
            ScopeKind::Expansion { routine, .. } if origins.routines[routine].kind == RoutineKind::Handler => {
                Some((id, routine))
            }
            _ => scope.parent().and_then(|parent| handlers[parent]),
        });
    }
    handlers
}

/// A place between instructions.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Point {
    /// Of the block, in reverse postorder.
    rank: usize,
    position: usize,
}

struct Expansion {
    handler: RoutineId,
    start: Point,
    end: Point,
}

/// Gives each row of copies as their first blocks, and the block after the last. The origins are only a hint of where
/// to cut: nothing is taken from them on trust.
pub fn cut_out(function: &mut Function, origins: &Origins, handlers: &Handlers) -> Vec<Vec<Block>> {
    let order = Cfg::new(function).order;
    let follows =
        |a: &Expansion, b: &Expansion| a.handler == b.handler && a.end.rank == b.start.rank && a.end <= b.start;
    let mut rows: Vec<Vec<Point>> = Vec::new();
    for row in expansions(function, &order, origins, handlers).chunk_by(follows) {
        let [first, second, ..] = row else { continue };
        // What takes a message apart stands before its handler.
        let preamble = second.start.position - first.end.position;
        let start = first.start.position.checked_sub(preamble).map(|position| Point { position, ..first.start });
        if let Some(start) = start.filter(|start| rows.last().is_none_or(|earlier| earlier.last() <= Some(start))) {
            rows.push([start].into_iter().chain(row.iter().map(|expansion| expansion.end)).collect());
        }
    }
    // From the end, so that the other points stay true.
    let mut cut = |point: &Point| split(function, order[point.rank], point.position);
    let mut rows: Vec<Vec<Block>> = rows.iter().rev().map(|row| row.iter().rev().map(&mut cut).collect()).collect();
    rows.iter_mut().for_each(|row| row.reverse());
    rows
}

/// In the order of their starts.
fn expansions(function: &Function, order: &[Block], origins: &Origins, handlers: &Handlers) -> Vec<Expansion> {
    let (mut expansions, mut numbers) = (Vec::new(), FxHashMap::default());
    for (rank, &block) in order.iter().enumerate() {
        for (position, &inst) in function[block].insts.iter().enumerate() {
            let Some((scope, handler)) = handlers[origins[function[inst].origin].scope] else { continue };
            let number = *numbers.entry(scope).or_insert_with(|| {
                expansions.push(Expansion { handler, start: Point { rank, position }, end: Point::default() });
                expansions.len() - 1
            });
            expansions[number].end = Point { rank, position: position + 1 };
        }
    }
    expansions
}

/// Moves the rest of a block to a new one.
fn split(function: &mut Function, block: Block, position: usize) -> Block {
    let rest = function.add_block("handle", function[block].origin);
    function[rest].insts = function[block].insts.split_off(position);
    function[rest].terminator = std::mem::replace(&mut function[block].terminator, Terminator::Jump(Edge::to(rest)));
    rest
}
