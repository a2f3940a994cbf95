//! The quiet step: a step without its rare, heavy arms, as a trace compiler would leave it. Each branch to one becomes
//! a check, so a chunk in which it is taken is dropped and replayed like one that faults.
//!
//! Scalar code still runs those arms, so nothing may be inferred about the state from the quiet step alone.

use std::cell::OnceCell;

use index_vec::{IndexVec, index_vec};

use crate::l0::{Bias, Block, Function, Op, Terminator, Type};
use crate::opt::edit::{self, Builder};
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::predict::suspected_cold_edges;
use crate::scalar::Fault;

/// A smaller arm costs less in every step than dropping a chunk does now and then.
const MIN_HEAVY_SIZE: usize = 64;

/// What a block dominates.
#[derive(Clone, Copy, Default)]
struct Arm {
    size: usize,
    /// Whether it has a loop, a call of C or an access by index, which vectors do badly or not at all.
    is_awkward: bool,
}

/// `None` if the step has no such arm. An eager build takes any rare arm for heavy.
pub fn quiet_step(step: &Function, context: &Context) -> Option<Function> {
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let (arms, suspects) = (arms(step, &facts), OnceCell::new());
    let cuts = facts.cfg().order.iter().filter_map(|&block| {
        let Terminator::Branch { ref edges, bias, .. } = step[block].terminator else { return None };
        let is_heavy = |side: usize| {
            let Arm { size, is_awkward } = arms[edges[side].target];
            let is_large = size >= MIN_HEAVY_SIZE || context.options.eager;
            let is_own = facts.cfg().predecessors[edges[side].target].len() == 1;
            // On a mere suspicion, only what would spoil the vectors anyway is left out.
            is_own && if bias == Bias::Unknown { is_large && is_awkward } else { is_large }
        };
        let is_cold = |side: usize| match bias {
            Bias::Unlikely => side == 0,
            Bias::Likely => side == 1,
            Bias::Unknown => suspects.get_or_init(|| suspected_cold_edges(step, &facts, context))[block] == Some(side),
            Bias::Erratic => false,
        };
        let cold = (0..2).find(|&side| is_heavy(side) && is_cold(side))?;
        facts.loops().innermost[block].is_none().then_some((block, 1 - cold))
    });
    let cuts = Some(Vec::from_iter(cuts)).filter(|cuts| !cuts.is_empty())?;
    let mut quiet = step.clone();
    cuts.into_iter().for_each(|(block, hot)| keep_only(&mut quiet, block, hot));
    edit::drop_unreachable(&mut quiet);
    Some(quiet)
}

fn arms(step: &Function, facts: &Facts) -> IndexVec<Block, Arm> {
    let mut arms = index_vec![Arm::default(); step.blocks.len()];
    for &block in facts.cfg().order.iter().rev() {
        let insts = || step[block].insts.iter().map(|&inst| &step[inst]);
        let is_unbounded = facts.cfg().is_loop_header(block)
            || insts().any(|inst| matches!(inst.op, Op::CallExtern(_) | Op::Call(_) | Op::Fill(..)));
        arms[block].size += if is_unbounded { MIN_HEAVY_SIZE } else { edit::size(step, [block]) };
        arms[block].is_awkward |= is_unbounded || insts().any(|inst| inst.place().is_some());
        if let Some(parent) = facts.dominators().parent(block) {
            let Arm { size, is_awkward } = arms[block];
            arms[parent] = Arm { size: arms[parent].size + size, is_awkward: arms[parent].is_awkward || is_awkward };
        }
    }
    arms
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
