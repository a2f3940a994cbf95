//! Loop unrolling (Dongarra and Hinds, "Unrolling Loops in Fortran", 1979) of innermost loops: wholly where that fits a
//! budget, and otherwise a few iterations at a time.

use std::cell::LazyCell;

use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::counted::{self, Count};
use super::edit::{self, Copier, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use super::reg2mem::demote_escaping;
use crate::l0::analysis::{Affine, Loop, LoopId, Loops};
use crate::l0::{Function, Op, RegionKind, Role, Terminator, Value};

/// Unrolls wholly, which makes a step's indices constant and gives vectors straight code to work on.
pub const PASS: Pass = Pass {
    name: "unroll",
    requires: &[Fact::Cfg, Fact::Loops],
    preserves: &[],
    run: |function, facts, context| edit::is_hot(function) && run(function, facts, context, WHOLE_LOOP, 0),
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
/// The most iterations of a loop that branches on the elements of an array in the state. Unrolled, its branches would
/// part the elements for good, where `pack` can test many at once in the loop.
const MAX_BRANCHING_ITERATIONS: usize = 31;
/// The most iterations of a loop that can end early, if unrolling fixes no index. The later ones seldom run.
const MAX_SPECULATIVE_ITERATIONS: usize = 4;
/// The most instructions that one round adds to a function.
const GROWTH: usize = 3000;

struct Chosen<'a> {
    found: &'a Loop,
    /// How many iterations are to stand in a row.
    factor: usize,
    unrolling: Unrolling,
}

#[derive(Clone, Copy, PartialEq)]
enum Unrolling {
    /// The loop stays, and only the first copy tests for its end.
    InPart,
    /// Exactly the copies run.
    Whole,
    /// At most the copies run, so each keeps its test.
    UpToBound,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context, whole: usize, part: usize) -> bool {
    let (cfg, loops) = (facts.cfg(), facts.loops());
    let mut budget = GROWTH;
    let mut groups = index_vec![None; function.blocks.len()];
    let mut chosen = Vec::new();
    let lets_mask_out = LazyCell::new(|| loops_that_let_masks_out(function, loops));
    let homes = LazyCell::new(|| edit::defining_blocks(function));
    for (id, found) in loops.all.iter_enumerated().filter(|&(id, _)| loops.is_innermost(id)) {
        let size = edit::size(function, found.blocks.iter().copied());
        let fits = |factor: usize, most: usize| factor.saturating_mul(size) <= most.min(budget);
        let is_early = part == 0;
        let (factor, unrolling) = match Count::of(function, cfg, found) {
            Some(count) if is_early && is_better_as_loop(function, found, count, context) => continue,
            Some(_) if !is_early && lets_mask_out.contains(&id) => continue,
            Some(Count { iterations, .. }) if fits(iterations, whole) => (iterations, Unrolling::Whole),
            Some(Count { iterations, .. }) => {
                let divides = |&factor: &usize| iterations % factor == 0 && fits(factor, part);
                let Some(factor) = [4, 2].into_iter().find(divides) else { continue };
                (factor, Unrolling::InPart)
            }
            None if is_early
                && let Some(bound) = counted::bound(function, cfg, &homes, found)
                && (1..=MAX_SPECULATIVE_ITERATIONS).contains(&bound)
                && fits(bound - 1, SHORT_LOOP) =>
            {
                (bound, Unrolling::UpToBound)
            }
            None => continue,
        };
        budget = budget.saturating_sub(factor * size);
        found.blocks.iter().for_each(|&block| groups[block] = Some(id.index()));
        chosen.push(Chosen { found, factor, unrolling });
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

fn is_better_as_loop(function: &Function, found: &Loop, count: Count, context: &Context) -> bool {
    let counter = function[found.header].params[count.position];
    let indexed =
        || function.insts_in(&found.blocks).filter_map(|inst| function[inst].place().zip(function[inst].op.address()));
    let is_fixed = |index: Value| Affine::forms(function, index, u8::BITS).any(|form| form.base == counter);
    let mut edges = found.blocks[1..].iter().flat_map(|&block| function[block].terminator.edges());
    let can_end_early = edges.any(|edge| !found.blocks.contains(&edge.target));
    if can_end_early
        && count.iterations > MAX_SPECULATIVE_ITERATIONS
        && indexed().next().is_some()
        && !indexed().any(|(index, _)| is_fixed(index))
    {
        return true;
    }
    let writes = function.insts_in(&found.blocks).any(|inst| matches!(function[inst].op, Op::Store(_) | Op::Emit(_)));
    count.iterations > MAX_BRANCHING_ITERATIONS
        && context.options.tunes()
        && (can_end_early || found.blocks.len() > 2 && !writes)
        && indexed().any(|(_, address)| context.regions[address.region].kind == RegionKind::State)
}

fn unroll(function: &mut Function, &Chosen { found, factor, unrolling }: &Chosen) {
    // The header runs once more than the body, so a whole unrolling needs one more copy, of which only that stays.
    let mut copies = vec![Copier::default()];
    copies.extend(
        (1..factor + usize::from(unrolling != Unrolling::InPart)).map(|_| Copier::copy(function, &found.blocks)),
    );
    for (iteration, copy) in copies.iter().enumerate() {
        let header = copy.block(found.header);
        let next_header = copies[(iteration + 1) % copies.len()].block(found.header);
        for &block in &found.blocks {
            let edges = function[copy.block(block)].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = next_header);
        }
        let is_decided = match unrolling {
            Unrolling::InPart => iteration > 0,
            Unrolling::Whole => true,
            Unrolling::UpToBound => iteration == factor,
        };
        if is_decided {
            let edge = function[header].terminator.edges()[usize::from(iteration == factor)].clone();
            function[header].terminator = Terminator::Jump(edge);
        }
    }
}
