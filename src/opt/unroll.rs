//! Unrolls innermost loops that count: wholly where that fits a budget, and otherwise a few turns at a time.

use index_vec::index_vec;

use super::edit::{self, Copier, demote_escaping, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use crate::l0::analysis::{Cfg, Loop};
use crate::l0::{Block, Function, Op, Role, Terminator};
use crate::scalar::{BinaryOp, Comparison};

pub const PASS: Pass = Pass { name: "unroll", requires: &[Fact::Cfg, Fact::Loops], preserves: &[], run };

/// The most instructions that a loop may become when it is unrolled wholly, and when in part.
const WHOLE_LOOP: usize = 1000;
const PART_OF_LOOP: usize = 48;
/// The most instructions that one round adds to a function.
const GROWTH: usize = 3000;

/// A loop whose header leaves it after a known number of turns.
struct Counted<'a> {
    found: &'a Loop,
    turns: usize,
    /// How many turns are to stand in a row.
    factor: usize,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let loops = facts.loops();
    // Other code runs once.
    if function.role != Role::Step {
        return false;
    }
    let mut budget = GROWTH;
    let mut groups = index_vec![None; function.blocks.len()];
    let mut chosen = Vec::new();
    for (id, found) in loops.all.iter_enumerated() {
        let is_innermost = found.blocks.iter().all(|&block| loops.innermost[block] == Some(id));
        let Some(turns) = turns(function, facts.cfg(), found).filter(|_| is_innermost) else { continue };
        let size = edit::size(function, found.blocks.iter().copied());
        let fits = |factor: usize, most: usize| factor.saturating_mul(size) <= most.min(budget);
        let in_part = [4, 2].into_iter().find(|&factor| turns % factor == 0 && fits(factor, PART_OF_LOOP));
        let Some(factor) = fits(turns, WHOLE_LOOP).then_some(turns).or(in_part) else { continue };
        budget -= factor * size;
        found.blocks.iter().for_each(|&block| groups[block] = Some(id.index()));
        chosen.push(Counted { found, turns, factor });
    }
    if chosen.is_empty() {
        return false;
    }
    demote_escaping(function, &groups, context);
    chosen.iter().for_each(|counted| unroll(function, counted));
    drop_unreachable(function);
    true
}

/// The turns of a loop that the header leaves once a parameter has gone by ones from a constant to a constant.
fn turns(function: &Function, cfg: &Cfg, found: &Loop) -> Option<usize> {
    let header = &function[found.header];
    let Terminator::Branch { condition, edges, .. } = &header.terminator else { return None };
    let (Op::Compare(comparison), &[counter, end]) = (function[*condition].op, &function[*condition].args[..]) else {
        return None;
    };
    let position = header.params.iter().position(|&param| param == counter)?;
    let &[outside, latch] = &cfg.predecessors[found.header][..] else { return None };
    let passed = |from: Block| function[from].terminator.edges().iter().find(|edge| edge.target == found.header);
    let (first, next) = (passed(outside)?.args[position], &function[passed(latch)?.args[position]]);
    let leaves = found.blocks.contains(&edges[0].target) && !found.blocks.contains(&edges[1].target);
    if !leaves || next.op != Op::Binary(BinaryOp::AddWrap) || next.args[0] != counter {
        return None;
    }
    let ty = function[counter].ty.scalar;
    let number = |value| Some(ty.to_integer(function.as_constant(value)?));
    let turns = match (comparison, function.as_constant(next.args[1])?) {
        (Comparison::Lt, 1) => number(end)? - number(first)?,
        (Comparison::Ne, step) if step == ty.wrap(!0) => number(first)? - number(end)?,
        _ => return None,
    };
    usize::try_from(turns).ok().filter(|&turns| turns > 0)
}

fn unroll(function: &mut Function, &Counted { found, turns, factor }: &Counted) {
    let is_whole = factor == turns;
    // The header runs once more than the body, so a whole unrolling needs one more copy, of which only that stays.
    let mut copies = vec![Copier::default()];
    copies.extend((1..factor + usize::from(is_whole)).map(|_| Copier::copy(function, &found.blocks)));
    for (turn, copy) in copies.iter().enumerate() {
        let (header, next_header) = (copy.block(found.header), copies[(turn + 1) % copies.len()].block(found.header));
        for &block in &found.blocks {
            let edges = function[copy.block(block)].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = next_header);
        }
        if is_whole || turn > 0 {
            let edge = function[header].terminator.edges()[usize::from(turn == factor)].clone();
            function[header].terminator = Terminator::Jump(edge);
        }
    }
}
