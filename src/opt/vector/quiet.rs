//! The quiet step: a step without its rare, heavy arms, as a trace compiler would leave it. Each branch to one becomes
//! a check, so a chunk in which it is taken is dropped and replayed like one that faults.
//!
//! Scalar code still runs those arms, so nothing may be inferred about the state from the quiet step alone.

use index_vec::{IndexVec, index_vec};

use crate::l0::{Bias, Block, Function, Op, Terminator, Type};
use crate::opt::edit::{self, Builder};
use crate::opt::manager::{CONTROL_FLOW, Facts};
use crate::scalar::Fault;

/// A smaller arm costs less in every step than dropping a chunk does now and then.
const MIN_HEAVY_SIZE: usize = 64;

/// `None` if the step has no such arm. An eager build takes any rare arm for heavy.
pub fn quiet_step(step: &Function, is_eager: bool) -> Option<Function> {
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let weights = dominated_weights(step, &facts);
    let cuts = facts.cfg().order.iter().filter_map(|&block| {
        let Terminator::Branch { ref edges, bias: bias @ (Bias::Likely | Bias::Unlikely), .. } = step[block].terminator
        else {
            return None;
        };
        let cold = usize::from(bias == Bias::Likely);
        let arm = edges[cold].target;
        let is_own = facts.cfg().predecessors[arm].len() == 1 && facts.loops().innermost[block].is_none();
        (is_own && (is_eager || weights[arm] >= MIN_HEAVY_SIZE)).then_some((block, 1 - cold))
    });
    let cuts = Some(Vec::from_iter(cuts)).filter(|cuts| !cuts.is_empty())?;
    let mut quiet = step.clone();
    cuts.into_iter().for_each(|(block, hot)| keep_only(&mut quiet, block, hot));
    edit::drop_unreachable(&mut quiet);
    Some(quiet)
}

/// The size of all that each block dominates. A loop or a call of C keeps any step from vectors, so it counts as heavy.
fn dominated_weights(step: &Function, facts: &Facts) -> IndexVec<Block, usize> {
    let mut weights = index_vec![0; step.blocks.len()];
    for &block in facts.cfg().order.iter().rev() {
        let calls = step[block].insts.iter().any(|&inst| matches!(step[inst].op, Op::CallExtern(_) | Op::Fill(..)));
        weights[block] +=
            if calls || facts.cfg().is_loop_header(block) { MIN_HEAVY_SIZE } else { edit::size(step, [block]) };
        if let Some(parent) = facts.dominators().parent(block) {
            weights[parent] += weights[block];
        }
    }
    weights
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
