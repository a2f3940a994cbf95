//! Vectorises across steps: the lanes are consecutive steps.
//!
//! The step is flattened to one block, and each piece of its state is classed by its recurrence. Whatever has no
//! vector form runs in a scalar loop between two vector ones, a chunk of steps at a time. Checks only raise a flag;
//! a chunk that raises it is dropped before it has changed the state, and the ordinary loop replays it, so that a
//! fault keeps its exact place and step.

mod analysis;
mod classify;
mod cost;
mod flat;
mod flow;
mod forgetting;
mod generate;
mod orbit;
mod phases;
mod plan;
mod remarks;
mod ring;

use analysis::Analysis;
use flat::Flat;
use plan::Plan;

use super::Remark;
use super::abi::Abi;
use super::manager::Context;
use crate::interface::Clock;
use crate::l0::{Function, Origin};
use crate::target::Cpu;

pub const FEWEST_STEPS: u64 = 64;

/// `status wide(io, steps)`: runs whole vectors of steps, and returns `Done` unless it gave up or a step faulted.
pub struct VectorLoop {
    pub function: Function,
    /// With fewer steps than this, calling it does not pay.
    pub least_steps: u32,
    /// An estimate for one step.
    pub cycles: f32,
}

/// Why a step stays scalar.
struct Obstacle(Origin, &'static str);

/// The loops worth having, widest first.
pub fn loops(step: &Function, abi: &Abi, context: &mut Context) -> Vec<VectorLoop> {
    let mut remarks = Vec::new();
    let loops = build(step, abi, context, &mut remarks).unwrap_or_else(|Obstacle(origin, cause)| {
        remarks.push(Remark { origin, message: format!("steps are not vectorised: {cause}") });
        Vec::new()
    });
    context.remarks.append(&mut remarks);
    loops
}

fn build(
    step: &Function,
    abi: &Abi,
    context: &mut Context,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<VectorLoop>, Obstacle> {
    if matches!(context.core.clock, Clock::Steps(..FEWEST_STEPS)) {
        return Err(Obstacle(Origin::CORE, "there are too few"));
    }
    let flat = Flat::new(step, context)?;
    let analysis = Analysis::new(&flat, context);
    let loops = plan_and_generate(&analysis, step, abi, context, remarks);
    // Guesses can fail for every chunk, so they are the last resort.
    loops.or_else(|obstacle| {
        let guessing = analysis.with_guesses(context);
        guessing.and_then(|analysis| plan_and_generate(&analysis, step, abi, context, remarks).ok()).ok_or(obstacle)
    })
}

fn plan_and_generate(
    analysis: &Analysis,
    step: &Function,
    abi: &Abi,
    context: &mut Context,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<VectorLoop>, Obstacle> {
    let (mut loops, mut obstacle) = (Vec::new(), None);
    for cpu in context.options.candidates().filter(|&cpu| cpu >= Cpu::V3) {
        match Plan::new(analysis, step, cpu, abi, context) {
            Ok(plan) => {
                remarks.push(plan.headline());
                remarks.extend(plan.details().into_iter().filter(|_| loops.is_empty()));
                let function = context.with_own_frame(|context| generate::function(&plan, abi, context));
                loops.push(VectorLoop { function, least_steps: plan.least_steps(), cycles: plan.cycles });
            }
            Err(found) => obstacle = obstacle.or(Some(found)),
        }
    }
    obstacle.filter(|_| loops.is_empty()).map_or(Ok(loops), Err)
}
