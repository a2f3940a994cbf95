//! Sends an edge straight on, where what it passes to a block decides that block's branch. This is what joins a
//! conditional message to its handler, and the parts of `&&` and `||` to the code that they guard.

use std::collections::BTreeMap;

use index_vec::index_vec;

use super::edit::{self, Copier, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use super::reg2mem::demote_escaping;
use crate::l0::analysis::Cfg;
use crate::l0::{Block, Edge, Function, Role, Terminator, Value};
use crate::scalar::{self, Bits};

pub const PASS: Pass = Pass { name: "jump-threading", requires: &[Fact::Cfg], preserves: &[], run };

/// The most instructions that are copied to save a branch.
const MAX_BLOCK_SIZE: usize = 4;

/// One of a block's edges, by its position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    from: Block,
    side: usize,
}

/// The edges into a block that all lead on along one edge, out of that block or of a test that follows it.
struct Shortcut {
    block: Block,
    ways_in: Vec<Way>,
    way_out: Way,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let cfg = facts.cfg();
    let mut groups = index_vec![None; function.blocks.len()];
    let mut shortcuts = Vec::new();
    for &block in cfg.order.iter().filter(|_| function.role == Role::Step) {
        let predecessors = &cfg.predecessors[block];
        // The edges of a block that is copied change, so what follows it waits for the next round.
        let follows_copy = predecessors.iter().any(|&from| groups[from].is_some());
        if predecessors.len() < 2
            || cfg.is_loop_header(block)
            || follows_copy
            || edit::size(function, [block]) > MAX_BLOCK_SIZE
        {
            continue;
        }
        let mut decided = BTreeMap::<Way, Vec<Way>>::new();
        for &from in predecessors {
            for (side, edge) in
                function[from].terminator.edges().iter().enumerate().filter(|(_, edge)| edge.target == block)
            {
                if let Some(way_out) = ways_on(function, cfg, edge).last() {
                    decided.entry(way_out).or_default().push(Way { from, side });
                    groups[block] = Some(block.index());
                }
            }
        }
        shortcuts.extend(decided.into_iter().map(|(way_out, ways_in)| Shortcut { block, ways_in, way_out }));
    }
    if shortcuts.is_empty() {
        return false;
    }
    // A later test is about to load what it passes on, so its edge is taken as it is now.
    let edge = |function: &Function, way: Way| function[way.from].terminator.edges()[way.side].clone();
    let later_edges: Vec<_> =
        shortcuts.iter().map(|cut| (cut.way_out.from != cut.block).then(|| edge(function, cut.way_out))).collect();
    demote_escaping(function, &groups, context);
    for (Shortcut { block, ways_in, way_out }, later_edge) in shortcuts.into_iter().zip(later_edges) {
        let copier = Copier::copy(function, &[block]);
        let mut jump = Terminator::Jump(later_edge.unwrap_or_else(|| edge(function, way_out)));
        jump.map_values(|value| copier.value(value));
        function[copier.block(block)].terminator = jump;
        ways_in
            .into_iter()
            .for_each(|way| function[way.from].terminator.edges_mut()[way.side].target = copier.block(block));
    }
    drop_unreachable(function);
    true
}

/// The edges that an edge decides on: out of its target, and then out of each block that only tests the target's
/// parameters again.
fn ways_on(function: &Function, cfg: &Cfg, edge: &Edge) -> impl Iterator<Item = Way> {
    let decide = move |from: Block| {
        let Terminator::Branch { condition, .. } = function[from].terminator else { return None };
        Some(Way { from, side: usize::from(constant_along(function, edge, condition)? == 0) })
    };
    let is_own =
        move |value: &Value| function[edge.target].params.contains(value) || function.as_constant(*value).is_some();
    std::iter::successors(decide(edge.target), move |way| {
        let next = function[way.from].terminator.edges()[way.side].target;
        let test = &function[next];
        let is_bare = test.insts.is_empty() && test.params.is_empty() && cfg.predecessors[next].len() == 1;
        // Anything else that it passed on might have to be loaded in it.
        let passes_own = test.terminator.edges().iter().all(|edge| edge.args.iter().all(is_own));
        (is_bare && passes_own).then(|| decide(next))?
    })
}

/// What a value of the edge's target is when that edge is taken, if it is a constant.
fn constant_along(function: &Function, edge: &Edge, value: Value) -> Option<Bits> {
    let passed = |value: Value| {
        let position = function[edge.target].params.iter().position(|&param| param == value);
        function.as_constant(position.map_or(value, |position| edge.args[position]))
    };
    match function.as_comparison(value) {
        Some((comparison, a, b)) => {
            Some(scalar::compare(comparison, function[a].ty.scalar, passed(a)?, passed(b)?).into())
        }
        None => passed(value),
    }
}
