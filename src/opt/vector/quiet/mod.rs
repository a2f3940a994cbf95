//! The quiet step: what is left of a step while nothing happens. Its rare arms are cut off, as a trace compiler would
//! cut them, and its modes and latches are taken to keep their values.
//!
//! Every such guess becomes a check at the place where it could first go wrong. So a step that passes all checks does
//! just what the real step does, and one that fails a check must be run by the real step. Scalar code then changes the
//! state in ways that the quiet step does not show, so nothing may be inferred about the state from it.

mod arrays;
mod held;
mod rare;

use index_vec::{IndexVec, index_vec};
use rare::Guesses;

use super::cost::ScalarCost;
use super::obstacle::Obstacle;
use super::sources::Sources;
use crate::l0::{Address, Block, Function, Op, Origin, Terminator, Type, Value};
use crate::opt::edit::{self, Builder};
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::{Remark, booleans, dce, mem2reg, merge_arms};
use crate::scalar::Fault;

/// Even what is left of a larger step would be too long for vectors.
const MAX_STEP_SIZE: usize = 5000;

const CUT: &str = "this is guessed to be rare; a step that gets here runs in scalar code";
const HELD: &str = "this value is guessed to stay as it is; a step that changes it runs in scalar code";
const REGULAR: &str = "this is guessed to happen in every step; one that skips it runs in scalar code";
const TAKEN_APART: &str = "each element of this small array is a value of its own";

pub struct QuietStep {
    pub function: Function,
    /// What has been guessed, and where.
    pub remarks: Vec<Remark>,
    /// What such a step takes without vectors.
    pub scalar_cycles: f32,
    /// The cells that the whole step sets to a constant somewhere.
    pub restarted: Vec<Address>,
}

/// `None` if there is nothing to guess.
pub fn quiet_step(step: &Function, context: &mut Context) -> Result<Option<QuietStep>, Obstacle> {
    if edit::size(step, step.blocks.indices()) > MAX_STEP_SIZE {
        return Err(Obstacle::TOO_LONG);
    }
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let sources = Sources::new(step, &facts, &context.regions);
    let small = arrays::accesses(step, &sources, &context.regions);
    let Guesses { rare, regular } = rare::guesses(step, &facts, &sources, &small, context)?;
    let remark = |origin: Origin, message: &str| Remark { origin, message: message.into() };
    let mut remarks: Vec<Remark> = rare.iter().map(|&(_, origin)| remark(origin, CUT)).collect();
    let mut function = step.clone();
    for (block, origin) in regular {
        for (branch, side) in held::ways_into(step, &facts, block) {
            keep_only(&mut function, branch, side);
            remarks.push(remark(origin, REGULAR));
        }
    }
    let mut facts = cut(&mut function, rare.iter().map(|&(block, _)| block), context)?;
    let scalar_cycles = ScalarCost::of(&function, context).bar(context);
    remarks.extend(arrays::take_apart(&mut function, &small).into_iter().map(|origin| remark(origin, TAKEN_APART)));
    for pass in [&booleans::PASS, &merge_arms::PASS] {
        pass.apply(&mut function, &mut facts, context);
    }
    // A rare arm may have been all that kept an array in memory.
    if function.insts().any(|inst| function[inst].is_store() && function[inst].place().is_none()) {
        mem2reg::FOR_VECTORS.apply(&mut function, &mut facts, context);
    }

    facts.provide(&function, CONTROL_FLOW);
    let held = held::cells(&function, &facts, &Sources::new(&function, &facts, &context.regions));
    if !held.is_empty() {
        remarks.extend(held.iter().map(|cell| remark(cell.assigned_at, HELD)));
        let changing = held::hold(&mut function, &facts, &held);
        cut(&mut function, changing, context)?;
    }
    remarks.sort_by_key(|remark| remark.origin);
    remarks.dedup();
    let restart = |inst: Value| match (step[inst].op, &step[inst].args[..]) {
        (Op::Bind(cell), &[value]) if step.as_constant(value).is_some() => Some(cell),
        _ => None,
    };
    let restarted = step.insts().filter_map(restart).collect();
    Ok((!remarks.is_empty()).then_some(QuietStep { function, remarks, scalar_cycles, restarted }))
}

/// Removes these blocks and all that can only lead to them. Each branch that led there becomes a check.
fn cut(
    function: &mut Function,
    blocks: impl IntoIterator<Item = Block>,
    context: &mut Context,
) -> Result<Facts, Obstacle> {
    let mut is_cut: IndexVec<Block, bool> = index_vec![false; function.blocks.len()];
    blocks.into_iter().for_each(|block| is_cut[block] = true);
    let mut facts = Facts::default();
    facts.provide(function, CONTROL_FLOW);
    for &block in facts.cfg().order.iter().rev() {
        let edges = function[block].terminator.edges();
        let mut kept = (0..edges.len()).filter(|&side| !is_cut[edges[side].target]);
        match (kept.next(), kept.next()) {
            (None, _) => is_cut[block] |= !edges.is_empty(),
            (Some(side), None) if !is_cut[block] => keep_only(function, block, side),
            _ => {}
        }
    }
    if is_cut[Block::ENTRY] {
        return Err(Obstacle(Origin::CORE, "no step is quiet"));
    }
    edit::drop_unreachable(function);
    let mut facts = Facts::default();
    dce::PASS.apply(function, &mut facts, context);
    Ok(facts)
}

/// Replaces a block's branch with a check that it takes the edge with that index.
fn keep_only(function: &mut Function, block: Block, edge: usize) {
    let Terminator::Branch { condition, edges, .. } = function[block].terminator.clone() else { return };
    let origin = function[block].origin;
    let mut b = Builder::new(function);
    (b.block, b.origin) = (block, origin);
    let is_taken = if edge == 0 { condition } else { b.not(condition) };
    b.push(Op::Guard(Fault::Assert), Type::NONE, &[is_taken]);
    b.jump(edges[edge].target, &edges[edge].args);
}
