//! The tree of a core's scopes as a debugger sees it, and the code that each scope has in one function.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::code::{self, Row, Unwind};
use crate::l0::{Origin, Origins, ScopeId, ScopeKind};

/// Debuggers read entries recursively, so the code of a scope deeper than this counts as its ancestor's.
const MAX_DEPTH: u32 = 500;

/// The parts of a function's text that belong to a scope or to one inside it, in order.
pub type Extent = SmallVec<[Range<u32>; 2]>;

#[derive(Clone, Copy)]
struct Node {
    /// The scope whose entry stands for this one: itself, or an ancestor if it has nothing to show.
    shown_as: ScopeId,
    /// The scope of that entry's parent.
    parent: ScopeId,
    depth: u32,
}

pub struct Tree {
    nodes: IndexVec<ScopeId, Node>,
    /// The scopes that get entries, each followed by those inside it.
    preorder: Vec<ScopeId>,
}

impl Tree {
    pub fn new(origins: &Origins) -> Tree {
        let mut nodes: IndexVec<ScopeId, Node> = IndexVec::with_capacity(origins.scopes.len());
        for (id, scope) in origins.scopes.iter_enumerated() {
            let is_empty = matches!(scope.kind, ScopeKind::Block { .. }) && scope.variables.is_empty();
            nodes.push(match scope.parent().map(|parent| nodes[parent]) {
                None => Node { shown_as: id, parent: id, depth: 0 },
                Some(outer) if is_empty || outer.depth == MAX_DEPTH => outer,
                Some(outer) => Node { shown_as: id, parent: outer.shown_as, depth: outer.depth + 1 },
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

    /// The extent of every scope in a function. Prologue and epilogues belong to none, not even the core's: its
    /// variables cannot be found there.
    pub fn extents(&self, function: &code::Function, origins: &Origins) -> IndexVec<ScopeId, Extent> {
        let mut extents = index_vec![Extent::new(); self.nodes.len()];
        // The scopes around the current instruction, by depth, with the offsets at which they were entered.
        let mut open: Vec<(ScopeId, u32)> = Vec::new();
        let mut leave = |open: &mut Vec<(ScopeId, u32)>, depth: usize, end: u32| {
            open.drain(depth..).for_each(|(scope, start)| extents[scope].push(start..end));
        };
        let mut entered = Vec::new();
        for body in bodies(function) {
            for (range, row) in runs(function, body.clone()) {
                let mut node = self.nodes[origins[row.origin].scope];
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
