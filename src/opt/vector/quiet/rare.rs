//! Which blocks the quiet step does without: those that seldom run, and that emit a record, are much work or have no
//! vector form.

use index_vec::{IndexVec, index_vec};

use super::arrays::Accesses;
use crate::l0::{Bias, Block, Function, Op, Origin, Terminator, Value};
use crate::opt::edit;
use crate::opt::manager::{Context, Facts};
use crate::opt::predict::{predictions, suspected_cold_edges};
use crate::opt::vector::flat::obstacle_in;
use crate::opt::vector::obstacle::Obstacle;
use crate::opt::vector::sources::{CellSet, RECORD, Sources, only};
use crate::scalar::BinaryOp::{Add, AddWrap, And, Remainder};

/// What comes round in fewer steps than this is not rare.
const MIN_PERIOD: u64 = 48;
/// A smaller arm costs less in every step than a stop does now and then.
const MIN_HEAVY_SIZE: usize = 64;

/// A set of a step's blocks.
type BlockSet = IndexVec<Block, bool>;

/// Blocks, each with the place that is the reason.
pub struct Guesses {
    pub rare: Vec<(Block, Origin)>,
    /// Those that may fill a ring, which has a vector form only if every step does that.
    pub regular: Vec<(Block, Origin)>,
}

/// It fails if something stands in the way of vectors and is not rare. The `spared` accesses do not.
pub fn guesses(
    step: &Function,
    facts: &Facts,
    sources: &Sources,
    spared: &Accesses,
    context: &Context,
) -> Result<Guesses, Obstacle> {
    let (predictions, suspects) = (predictions(step, facts, context), suspected_cold_edges(step, facts, context));
    let is_suspect = |block: Block, side: usize| match step[block].terminator {
        Terminator::Branch { bias: Bias::Unknown, .. } => suspects[block] == Some(side),
        _ => predictions[block].is_cold(side),
    };
    let arms = arms(step, facts);
    // An arm that holds most of the step is an event all the same if it resets what it has waited for.
    let is_cold = |block: Block, side: usize| {
        let Terminator::Branch { condition, ref edges, .. } = step[block].terminator else { return false };
        let resets = arms[edges[side].target].assigned & sources.of(condition) != 0;
        (predictions[block].is_cold(side) || is_suspect(block, side) && resets)
            && !comes_round_soon(step, sources, condition)
    };
    let (may_be_common, is_common) = (reached(step, facts, is_cold), reached(step, facts, is_suspect));
    let is_unavoidable = on_quietest_ways(step, facts);

    let (mut rare, mut regular) = (Vec::new(), Vec::new());
    for &block in &facts.cfg().order {
        let insts = || step[block].insts.iter().map(|&inst| &step[inst]);
        let is_awkward =
            |inst: &&Value| step[**inst].is_store() && step[**inst].place().is_some() && !spared.contains_key(inst);
        let mut stores = step[block].insts.iter().filter(is_awkward).map(|&store| &step[store]);
        let is_keyed = |index: Value| sources.of(index) & RECORD != 0;
        match obstacle_in(step, block, facts.cfg(), context) {
            Some(obstacle) if is_common[block] => return Err(obstacle),
            Some(Obstacle(origin, _)) => rare.push((block, origin)),
            None if is_common[block] => {
                regular.extend(stores.clone().next().map(|store| (block, store.origin)));
                if let Some(store) = stores.find(|store| store.place().is_some_and(is_keyed)) {
                    return Err(Obstacle(store.origin, "this array is written one step at a time"));
                }
            }
            None => {
                let is_optional = !may_be_common[block] && !is_unavoidable[block];
                let emit = insts().find(|inst| is_optional && matches!(inst.op, Op::Emit(_)));
                // On a mere suspicion, only what would spoil the vectors anyway is left out.
                let is_heavy = arms[block].size >= MIN_HEAVY_SIZE && (!may_be_common[block] || arms[block].indexes);
                let reason = emit.or(stores.next()).or(insts().find(|inst| is_heavy && !inst.is_marker()));
                rare.extend(reason.map(|inst| (block, inst.origin)));
            }
        }
    }
    Ok(Guesses { rare, regular })
}

/// The blocks that can be reached without an edge that `is_barred` picks.
fn reached(step: &Function, facts: &Facts, is_barred: impl Fn(Block, usize) -> bool) -> BlockSet {
    let mut is_reached = index_vec![false; step.blocks.len()];
    is_reached[Block::ENTRY] = true;
    for &block in &facts.cfg().order {
        for (side, edge) in step[block].terminator.edges().iter().enumerate() {
            is_reached[edge.target] |= is_reached[block] && !is_barred(block, side);
        }
    }
    is_reached
}

/// The blocks on the ways through the step that emit the fewest records.
fn on_quietest_ways(step: &Function, facts: &Facts) -> BlockSet {
    let own = |block: Block| step[block].insts.iter().filter(|&&inst| matches!(step[inst].op, Op::Emit(_))).count();
    let (cfg, mut to_end) = (facts.cfg(), index_vec![0; step.blocks.len()]);
    let onward = |block: Block| {
        let targets = step[block].terminator.edges().iter().map(|edge| edge.target);
        targets.filter(move |&target| !cfg.is_back_edge(block, target))
    };
    let least_later = |to_end: &IndexVec<Block, usize>, block| onward(block).map(|target| to_end[target]).min();
    for &block in cfg.order.iter().rev() {
        to_end[block] = own(block) + least_later(&to_end, block).unwrap_or(0);
    }
    reached(step, facts, |block, side| {
        Some(to_end[step[block].terminator.edges()[side].target]) != least_later(&to_end, block)
    })
}

/// What a block dominates.
#[derive(Clone, Copy, Default)]
struct Dominated {
    size: usize,
    assigned: CellSet,
    /// Whether it has an access by index.
    indexes: bool,
}

fn arms(step: &Function, facts: &Facts) -> IndexVec<Block, Dominated> {
    let mut arms = index_vec![Dominated::default(); step.blocks.len()];
    for &block in facts.cfg().order.iter().rev() {
        let mut arm = arms[block];
        arm.size += edit::size(step, [block]);
        for &inst in &step[block].insts {
            arm.indexes |= step[inst].place().is_some();
            if let Op::Bind(address) = step[inst].op {
                arm.assigned |= step.carried.iter().position(|&cell| cell == address).map_or(0, only);
            }
        }
        arms[block] = arm;
        if let Some(parent) = facts.dominators().parent(block) {
            let Dominated { size, assigned, indexes } = arms[parent];
            arms[parent] =
                Dominated { size: size + arm.size, assigned: assigned | arm.assigned, indexes: indexes || arm.indexes };
        }
    }
    arms
}

/// Whether a condition tests a count of all steps against a small number.
fn comes_round_soon(step: &Function, sources: &Sources, condition: Value) -> bool {
    let Some((_, count, limit)) = step.as_comparison(condition) else { return false };
    let is_small = |value: Value| step.as_constant(value).is_some_and(|number| number < MIN_PERIOD);
    match (step[count].op, &step[count].args[..]) {
        (Op::Binary(Remainder | And), &[whole, modulus]) => {
            let counts = whole == step[Block::ENTRY].params[0] || counts_every_step(step, whole);
            is_small(modulus) && sources.of(whole) & RECORD == 0 && counts
        }
        _ => is_small(limit) && counts_every_step(step, count),
    }
}

/// Whether a value is a cell that the step adds a constant to before it has branched, or that sum.
fn counts_every_step(step: &Function, value: Value) -> bool {
    step[Block::ENTRY].insts.iter().any(|&sum| match (step[sum].op, &step[sum].args[..]) {
        (Op::Binary(Add | AddWrap), &[cell, stride]) => {
            [sum, cell].contains(&value) && step[cell].op == Op::Param && step.as_constant(stride).is_some()
        }
        _ => false,
    })
}
