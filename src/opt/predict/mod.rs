//! Static branch prediction: which way each branch of a step goes, and how often a processor will get it wrong.
//!
//! The direction combines independent heuristics as Wu and Larus do in "Static Branch Frequency and Program Profile
//! Analysis" (1994). Theirs describe systems code. Ours describe a program that watches or controls something, and in
//! which little happens in most steps. A profile's word, which arrives as a [`Bias`], stands above all of them.

mod arms;
mod conditions;
mod counts;
mod direction;
mod volatility;

use direction::Directions;
use index_vec::IndexVec;
use volatility::Volatilities;

use super::edit::is_hot;
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Bias, Block, Function, Terminator};
use crate::target::Weights;

/// Writes the predictions into the branches, so that a back end lays rare code out of the way.
pub const PASS: Pass = Pass { name: "predict", requires: CONTROL_FLOW, preserves: CONTROL_FLOW, run };

/// An edge that is no more likely than this is cold.
const COLD: f32 = 0.2;
/// The share of runs that are mispredicted, where a profile saw a branch go one way or change often.
const BIASED_MISSES: f32 = 0.02;
const ERRATIC_MISSES: f32 = 0.45;
/// The least for a branch in a loop, where one instruction stands for the tests of many elements.
const MISSES_IN_LOOP: f32 = 0.12;
/// What is left of a branch's misses if it has a cold arm, in a step that mostly checks that all is well.
const SHARE_OF_ALARM: f32 = 0.2;

#[derive(Clone, Copy)]
pub struct Prediction {
    /// The probability of the first edge.
    pub taken: f32,
    /// The share of its runs that the processor mispredicts.
    pub misses: f32,
}

impl Prediction {
    /// That of a jump.
    const CERTAIN: Prediction = Prediction { taken: 1.0, misses: 0.0 };

    pub fn of_edge(self, side: usize) -> f32 {
        if side == 0 { self.taken } else { 1.0 - self.taken }
    }

    pub fn is_cold(self, side: usize) -> bool {
        self.of_edge(side) <= COLD
    }

    /// The work that a branch is expected to take. A cold arm is a jump away and a jump back.
    pub fn cost(self, weights: &Weights) -> f32 {
        let jumps = f32::min(2.0 * self.taken.min(1.0 - self.taken), 0.5);
        weights.branch + jumps * weights.taken_branch + self.misses * weights.misprediction
    }
}

/// A prediction for the terminator of each block of a step. `facts` has all of [`CONTROL_FLOW`].
pub fn predictions(step: &Function, facts: &Facts, context: &Context) -> IndexVec<Block, Prediction> {
    let volatilities = Volatilities::new(step, facts.cfg(), &context.regions);
    let directions = Directions::new(step, facts, &volatilities, &context.regions);
    let predict = |block: Block| {
        let Terminator::Branch { condition, bias, .. } = step[block].terminator else { return Prediction::CERTAIN };
        let least = if facts.loops().innermost[block].is_some() { MISSES_IN_LOOP } else { 0.0 };
        let misses = volatilities.misses(step, condition).max(least);
        match bias {
            Bias::Unknown => {
                let taken = directions.taken(block);
                let is_alarm = taken.min(1.0 - taken) <= COLD && volatilities.mostly_checks();
                Prediction { taken, misses: if is_alarm { misses * SHARE_OF_ALARM } else { misses } }
            }
            Bias::Erratic => Prediction { taken: bias.probability(), misses: ERRATIC_MISSES },
            Bias::Likely | Bias::Unlikely => {
                Prediction { taken: bias.probability(), misses: misses.min(BIASED_MISSES) }
            }
        }
    };
    step.blocks.indices().map(predict).collect()
}

/// For each branch, any edge that its condition and its effects call cold, even one that holds most of the step.
pub fn suspected_cold_edges(step: &Function, facts: &Facts, context: &Context) -> IndexVec<Block, Option<usize>> {
    let volatilities = Volatilities::new(step, facts.cfg(), &context.regions);
    let directions = Directions::new(step, facts, &volatilities, &context.regions);
    let suspect = |block| {
        let prediction = Prediction { taken: directions.leaning(block), ..Prediction::CERTAIN };
        (0..2).find(|&side| prediction.is_cold(side))
    };
    step.blocks.indices().map(suspect).collect()
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if !is_hot(function) {
        return false;
    }
    let (predictions, mut changed) = (predictions(function, facts, context), false);
    // Within what is out of the way already, another detour gains nothing.
    let mut cold_arm = None;
    for &block in &facts.dominators().preorder {
        if cold_arm.is_some_and(|arm| facts.dominators().dominates(arm, block)) {
            continue;
        }
        if let Terminator::Branch { edges, bias: bias @ Bias::Unknown, .. } = &mut function[block].terminator
            && let Some(side) = (0..2).find(|&side| predictions[block].is_cold(side))
        {
            (*bias, changed) = ([Bias::Unlikely, Bias::Likely][side], true);
            cold_arm = Some(edges[side].target).filter(|&arm| facts.cfg().predecessors[arm].len() == 1);
        }
    }
    changed
}
