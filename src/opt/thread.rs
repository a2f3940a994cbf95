//! Sends an edge straight on, where what it passes to a block decides that block's branch. This is what joins a
//! conditional message to its handler, and the parts of `&&` and `||` to the code that they guard.

use index_vec::index_vec;

use super::edit::{self, Copier, demote_escaping, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use crate::l0::{Block, Edge, Function, Op, Role, Terminator, Value};
use crate::scalar::{self, Bits};

pub const PASS: Pass = Pass { name: "thread", requires: &[Fact::Cfg], preserves: &[], run };

/// The most instructions that are copied to save a branch.
const LARGEST_BLOCK: usize = 4;

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let cfg = facts.cfg();
    let mut groups = index_vec![None; function.blocks.len()];
    // Each block, with the edges into it that decide its branch one way, and the other.
    let mut found: Vec<(Block, [Vec<(Block, usize)>; 2])> = Vec::new();
    for &block in cfg.order.iter().filter(|_| function.role == Role::Step) {
        let predecessors = &cfg.predecessors[block];
        let Terminator::Branch { condition, .. } = function[block].terminator else { continue };
        // The edges of a block that is copied change, so what follows it waits for the next round.
        let follows_copy = predecessors.iter().any(|&from| groups[from].is_some());
        if predecessors.len() < 2
            || cfg.is_loop_header(block)
            || follows_copy
            || edit::size(function, [block]) > LARGEST_BLOCK
        {
            continue;
        }
        let mut sides = [Vec::new(), Vec::new()];
        for &from in predecessors {
            for (index, edge) in
                function[from].terminator.edges().iter().enumerate().filter(|(_, edge)| edge.target == block)
            {
                if let Some(truth) = constant_along(function, edge, condition) {
                    sides[usize::from(truth == 0)].push((from, index));
                }
            }
        }
        if sides.iter().any(|edges| !edges.is_empty()) {
            groups[block] = Some(block.index());
            found.push((block, sides));
        }
    }
    if found.is_empty() {
        return false;
    }
    demote_escaping(function, &groups, context);
    for (block, sides) in found {
        for (side, edges) in sides.into_iter().enumerate().filter(|(_, edges)| !edges.is_empty()) {
            let copy = Copier::copy(function, &[block]).block(block);
            function[copy].terminator = Terminator::Jump(function[copy].terminator.edges()[side].clone());
            edges.into_iter().for_each(|(from, index)| function[from].terminator.edges_mut()[index].target = copy);
        }
    }
    drop_unreachable(function);
    true
}

/// What a value of the edge's target is when that edge is taken, if it is a constant.
fn constant_along(function: &Function, edge: &Edge, value: Value) -> Option<Bits> {
    let passed = |value: Value| {
        let position = function[edge.target].params.iter().position(|&param| param == value);
        function.as_constant(position.map_or(value, |position| edge.args[position]))
    };
    match (function[value].op, &function[value].args[..]) {
        (Op::Compare(comparison), &[a, b]) => {
            Some(scalar::compare(comparison, function[a].ty.scalar, passed(a)?, passed(b)?).into())
        }
        _ => passed(value),
    }
}
