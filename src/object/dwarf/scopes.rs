//! The tree of a core's scopes as a debugger sees it, and the code that each scope has in one function.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::step_counter;
use crate::code::{self, Row, Unwind};
use crate::l0::analysis::Cfg;
use crate::l0::{self, Op, Origin, Origins, ScopeId, ScopeKind, Value};

/// Debuggers read entries recursively, so the code of a scope deeper than this counts as its ancestor's.
const MAX_DEPTH: u32 = 500;

/// The parts of a function's text that belong to a scope or to one inside it, in order.
pub type CodeRanges = SmallVec<[Range<u32>; 2]>;

pub type Extents = IndexVec<ScopeId, CodeRanges>;

#[derive(Clone, Copy)]
struct ScopeNode {
    /// The scope whose entry stands for this one: itself, or an ancestor if it has nothing to show.
    shown_as: ScopeId,
    /// The scope of that entry's parent.
    parent: ScopeId,
    depth: u32,
}

pub struct Tree {
    nodes: IndexVec<ScopeId, ScopeNode>,
    /// The scopes that get entries, each followed by those inside it.
    preorder: Vec<ScopeId>,
}

impl Tree {
    pub fn new(origins: &Origins) -> Tree {
        let mut nodes: IndexVec<ScopeId, ScopeNode> = IndexVec::with_capacity(origins.scopes.len());
        for (id, scope) in origins.scopes.iter_enumerated() {
            let is_empty = matches!(scope.kind, ScopeKind::Block { .. }) && scope.variables.is_empty();
            nodes.push(match scope.parent().map(|parent| nodes[parent]) {
                None => ScopeNode { shown_as: id, parent: id, depth: 0 },
                Some(outer) if is_empty || outer.depth == MAX_DEPTH => outer,
                Some(outer) => ScopeNode { shown_as: id, parent: outer.shown_as, depth: outer.depth + 1 },
            });
        }
        let inner = || nodes.iter_enumerated().filter(|(id, node)| node.shown_as == *id && node.depth > 0);

        let mut sizes: IndexVec<ScopeId, usize> = index_vec![1; nodes.len()];
        inner().rev().for_each(|(id, node)| sizes[node.parent] += sizes[id]);
        let mut preorder = vec![ScopeId::CORE; sizes[ScopeId::CORE]];
        let mut next_child: IndexVec<ScopeId, usize> = index_vec![1; nodes.len()];
        for (id, node) in inner() {
            let position = next_child[node.parent];
            preorder[position] = id;
            next_child[id] = position + 1;
            next_child[node.parent] += sizes[id];
        }
        Tree { nodes, preorder }
    }

    /// The scopes that get entries, in the order of those, with their depths.
    pub fn preorder(&self) -> impl Iterator<Item = (ScopeId, u32)> {
        self.preorder.iter().map(|&id| (id, self.nodes[id].depth))
    }

    /// The extent of every scope in a function, given the scope of each row in turn. Prologue and epilogues belong
    /// to none, not even the core's: its variables cannot be found there.
    pub fn extents(&self, function: &code::Function, mut scope_of: impl FnMut(&Row) -> ScopeId) -> Extents {
        let mut extents = index_vec![CodeRanges::new(); self.nodes.len()];
        // The scopes around the current instruction, by depth, with the offsets at which they were entered.
        let mut open: Vec<(ScopeId, u32)> = Vec::new();
        let mut leave = |open: &mut Vec<(ScopeId, u32)>, depth: usize, end: u32| {
            open.drain(depth..).for_each(|(scope, start)| extents[scope].push(start..end));
        };
        let mut entered = Vec::new();
        for body in bodies(function) {
            for (range, row) in runs(function, body.clone()) {
                let mut node = self.nodes[scope_of(row)];
                let kept = loop {
                    let depth = node.depth as usize;
                    if open.get(depth).is_some_and(|&(scope, _)| scope == node.shown_as) {
                        break depth + 1;
                    }
                    entered.push((node.shown_as, range.start));
                    if depth == 0 {
                        break 0;
                    }
                    node = self.nodes[node.parent];
                };
                leave(&mut open, kept, range.start);
                open.extend(entered.drain(..).rev());
            }
            leave(&mut open, 0, body.end);
        }
        extents
    }
}

/// Tells apart the copies of the step that an unrolled loop holds. A debugger sets a breakpoint once in each entry,
/// so it would miss the steps of a copy that had no entries of its own.
pub struct Copies {
    pub count: u32,
    /// Empty if there is only one copy.
    of_values: IndexVec<Value, u32>,
}

impl Copies {
    /// A copy begins where the step counter is bound. Copy 0 is what comes before the first.
    pub fn new(function: &l0::Function, core: &l0::Core) -> Copies {
        let Some(counter) = step_counter(core).filter(|counter| function.promoted.contains(counter)) else {
            return Copies { count: 1, of_values: IndexVec::new() };
        };
        let mut copies = Copies { count: 1, of_values: index_vec![0; function.values.len()] };
        for &inst in Cfg::new(function).order.iter().flat_map(|&block| &function[block].insts) {
            copies.count += u32::from(function[inst].op == Op::Bind(counter));
            copies.of_values[inst] = copies.count - 1;
        }
        copies
    }

    /// Gives each row in turn its copy. One without an instruction stays in that of the row before it.
    pub fn of_rows(&self) -> impl FnMut(&Row) -> u32 {
        let mut current = 0;
        move |row| {
            current = row.value.and_then(|value| self.of_values.get(value).copied()).unwrap_or(current);
            current
        }
    }
}

/// The rows that have code within a part of a function, each with its share of that part.
pub fn runs(function: &code::Function, part: Range<u32>) -> impl Iterator<Item = (Range<u32>, &Row)> {
    let rows = &function.rows[function.rows.partition_point(|row| row.offset <= part.start).saturating_sub(1)..];
    let ends = rows.iter().skip(1).map(|row| row.offset).chain([part.end]);
    let runs = rows.iter().zip(ends).take_while(move |(row, _)| row.offset < part.end);
    runs.map(move |(row, end)| (row.offset.max(part.start)..end.min(part.end), row)).filter(|run| !run.0.is_empty())
}

/// The parts of a function in which its frame is set up.
pub fn bodies(function: &code::Function) -> Vec<Range<u32>> {
    let mut bodies = Vec::new();
    let mut start = Some(function.prologue_end);
    for &(offset, step) in &function.unwind {
        match step {
            Unwind::RememberState => bodies.extend(start.take().map(|start| start..offset)),
            Unwind::RestoreState => start = Some(offset),
            _ => {}
        }
    }
    bodies.extend(start.map(|start| start..function.bytes.len() as u32));
    bodies
}

/// The parts of a function's bodies that some statement or stage asked for.
pub fn stages(function: &code::Function, bodies: &[Range<u32>]) -> Vec<Range<u32>> {
    let mut parts: Vec<Range<u32>> = Vec::new();
    let runs = bodies.iter().flat_map(|body| runs(function, body.clone()));
    for (range, _) in runs.filter(|(_, row)| row.origin != Origin::CORE) {
        match parts.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => parts.push(range),
        }
    }
    parts
}
