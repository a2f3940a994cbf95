//! Unrolls innermost loops that count: wholly where that fits a budget, and otherwise a few iterations at a time.

use std::cell::LazyCell;

use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::counted::Count;
use super::edit::{self, Copier, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use super::reg2mem::demote_escaping;
use crate::l0::analysis::{Loop, LoopId, Loops};
use crate::l0::{Function, Inst, Op, RegionKind, Role, Terminator};

/// Unrolls wholly, which makes a step's indices constant and gives vectors straight code to work on.
pub const PASS: Pass = Pass {
    name: "unroll",
    requires: &[Fact::Cfg, Fact::Loops],
    preserves: &[],
    run: |function, facts, context| function.role == Role::Step && run(function, facts, context, WHOLE_LOOP, 0),
};

/// Spares the loops that are left some of their counting. Code that runs once stays as it is.
pub const IN_PART: Pass = Pass {
    run: |function, facts, context| {
        matches!(function.role, Role::Run | Role::Helper(_)) && run(function, facts, context, SHORT_LOOP, PART_OF_LOOP)
    },
    ..PASS
};

/// The most instructions that a loop may become when it is unrolled wholly, early or late, and when in part.
const WHOLE_LOOP: usize = 1000;
const SHORT_LOOP: usize = 160;
const PART_OF_LOOP: usize = 48;
/// A search with more iterations than this is left for `pack`, which tests many iterations at once.
const MAX_SEARCH_LENGTH: usize = 31;
/// The most instructions that one round adds to a function.
const GROWTH: usize = 3000;

struct Chosen<'a> {
    found: &'a Loop,
    iterations: usize,
    /// How many iterations are to stand in a row.
    factor: usize,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context, whole: usize, part: usize) -> bool {
    let loops = facts.loops();
    let mut budget = GROWTH;
    let mut groups = index_vec![None; function.blocks.len()];
    let mut chosen = Vec::new();
    let lets_mask_out = LazyCell::new(|| loops_that_let_masks_out(function, loops));
    for (id, found) in loops.all.iter_enumerated() {
        let Some(Count { iterations, .. }) = Count::of(function, facts.cfg(), found).filter(|_| loops.is_innermost(id))
        else {
            continue;
        };
        if iterations > MAX_SEARCH_LENGTH && function.role == Role::Step && searches(function, found, context) {
            continue;
        }
        if function.role != Role::Step && lets_mask_out.contains(&id) {
            continue;
        }
        let size = edit::size(function, found.blocks.iter().copied());
        let fits = |factor: usize, most: usize| factor.saturating_mul(size) <= most.min(budget);
        let in_part = [4, 2].into_iter().find(|&factor| iterations % factor == 0 && fits(factor, part));
        let Some(factor) = fits(iterations, whole).then_some(iterations).or(in_part) else { continue };
        budget -= factor * size;
        found.blocks.iter().for_each(|&block| groups[block] = Some(id.index()));
        chosen.push(Chosen { found, iterations, factor });
    }
    if chosen.is_empty() {
        return false;
    }
    demote_escaping(function, &groups, context);
    chosen.iter().for_each(|chosen| unroll(function, chosen));
    drop_unreachable(function);
    true
}

/// What leaves an unrolled loop goes through a local for a while, which a mask cannot.
fn loops_that_let_masks_out(function: &Function, loops: &Loops) -> FxHashSet<LoopId> {
    let (homes, mut found) = (edit::defining_blocks(function), FxHashSet::default());
    for (block, data) in function.blocks.iter_enumerated() {
        let passed = data.terminator.edges().iter().flat_map(|edge| &edge.args);
        let used = data.insts.iter().flat_map(|&inst| &function[inst].args).chain(passed);
        let masks = used.filter(|&&value| function[value].ty.is_mask());
        found.extend(masks.filter_map(|&mask| loops.innermost[homes[mask]?]).filter(|&id| !loops.contains(id, block)));
    }
    found
}

/// Whether a loop looks through an array of the state until it finds something, or for the best element and its place.
fn searches(function: &Function, found: &Loop, context: &Context) -> bool {
    let insts = || function.insts_in(&found.blocks).map(|inst| &function[inst]);
    let walks_state = |inst: &Inst| {
        inst.place().and(inst.op.address()).is_some_and(|at| context.regions[at.region].kind == RegionKind::State)
    };
    let mut edges = found.blocks[1..].iter().flat_map(|&block| function[block].terminator.edges());
    let can_end_early = edges.any(|edge| !found.blocks.contains(&edge.target));
    let keeps_best = found.blocks.len() > 2
        && function[found.header].params.len() > 2
        && !insts().any(|inst| matches!(inst.op, Op::Store(_) | Op::Emit(_)));
    (can_end_early || keeps_best) && insts().any(walks_state)
}

fn unroll(function: &mut Function, &Chosen { found, iterations, factor }: &Chosen) {
    let is_whole = factor == iterations;
    // The header runs once more than the body, so a whole unrolling needs one more copy, of which only that stays.
    let mut copies = vec![Copier::default()];
    copies.extend((1..factor + usize::from(is_whole)).map(|_| Copier::copy(function, &found.blocks)));
    for (iteration, copy) in copies.iter().enumerate() {
        let (header, next_header) =
            (copy.block(found.header), copies[(iteration + 1) % copies.len()].block(found.header));
        for &block in &found.blocks {
            let edges = function[copy.block(block)].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = next_header);
        }
        if is_whole || iteration > 0 {
            let edge = function[header].terminator.edges()[usize::from(iteration == factor)].clone();
            function[header].terminator = Terminator::Jump(edge);
        }
    }
}
