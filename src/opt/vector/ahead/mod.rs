//! Splits a step into a front, which vectors compute for a whole chunk ahead of time, and a back, which stays the scalar
//! code that it was, with its branches, loops and arrays. The back loads what it needs of the front from buffers.
//!
//! The front needs nothing of the back and has no effect but on its own state, so it may run any number of steps early.
//! A check that fails in it drops the chunk before anything has changed. One that fails in the back is a fault.

mod back;
mod early;
mod exports;
mod front;
mod survey;

use early::Early;
use exports::Exports;
use survey::SplitSurvey;

use super::cost::{self, ScalarCost};
use crate::l0::{Function, Value};
use crate::opt::edit;
use crate::opt::manager::Context;
use crate::target::Cpu;

/// A larger step would take too long to compile once more.
const MAX_STEP_SIZE: usize = 1500;
/// In cycles a step.
const MIN_GAIN: f32 = 0.7;

pub struct Split<'a> {
    survey: SplitSurvey<'a>,
    early: Early,
    exports: Exports,
    /// Estimates for a step, of the back and of the whole.
    pub back_cycles: f32,
    pub cycles: f32,
}

impl<'a> Split<'a> {
    /// The best split, if it promises to be faster than the `whole` step.
    pub fn new(step: &'a Function, whole: ScalarCost, cpu: Cpu, context: &Context) -> Option<Self> {
        if edit::size(step, step.blocks.indices()) > MAX_STEP_SIZE || context.logs_writes {
            return None;
        }
        let survey = SplitSurvey::new(step, cpu, context);
        let priced = early::choices(&survey, context).into_iter().filter_map(|early| {
            let exports = Exports::new(&survey, &early);
            let (front_cycles, saved) = exports.trade(&survey, &early);
            let waiting = cost::waiting(step, &survey.facts, &survey.frequencies, |value| !early.is_early(value));
            let back_cycles = ScalarCost { work: whole.work - saved, waiting, ..whole }.cycles();
            let cycles = back_cycles + front_cycles;
            let least = match early.waiting {
                // A scalar loop in the front competes with the back for the same units.
                waiting if waiting > 0.0 => (1.0 - cost::MARGIN) * whole.cycles(),
                // The arms of so large a front will turn out to share work.
                _ if back_cycles < whole.cycles() / 2.0 => 0.0,
                // A branch that is mispredicted costs less the sooner it is decided.
                _ if whole.mispredicted > whole.cycles() / 2.0 => MIN_GAIN,
                // It must still pay if it takes twice as long as it should.
                _ => MIN_GAIN.max(front_cycles),
            };
            let pays = whole.cycles() - cycles >= least || context.options.eager;
            (pays && !exports.values.is_empty()).then_some((early, exports, back_cycles, cycles))
        });
        let (early, exports, back_cycles, cycles) = priced.min_by(|a, b| a.3.total_cmp(&b.3))?;
        Some(Split { survey, early, exports, back_cycles, cycles })
    }

    /// The values that the back loads.
    pub fn exported(&self) -> &[Value] {
        &self.exports.values
    }
}
