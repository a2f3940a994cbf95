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
mod obstacle;
mod orbit;
mod phases;
mod plan;
mod quiet;
mod remarks;
mod ring;

use analysis::StepAnalysis;
use flat::FlatStep;
use obstacle::Obstacle;

use super::abi::Abi;
use super::manager::Context;
use super::memory::Object;
use super::options::Remark;
use crate::interface::Clock;
use crate::l0::analysis::Interval;
use crate::l0::{Function, Origin};

/// No count of steps gets this far, or from here to the end of 64 bits.
const FAR_FROM_WRAPPING: i128 = 1 << 62;
pub const MIN_STEPS: u64 = 64;

/// `status wide(io, steps)`: runs whole vectors of steps, and returns `Done` unless it gave up or a step faulted.
pub struct WideLoop {
    pub function: Function,
    /// With fewer steps than this, calling it does not pay.
    pub min_steps: u32,
    /// An estimate for one step.
    pub cycles: f32,
}

/// The loops worth having, widest first. `is_whole` says that nothing else changes the state.
pub fn loops(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Vec<WideLoop> {
    let mut remarks = Vec::new();
    let quiet = quiet::quiet_step(step, context).and_then(|quiet| {
        context.sees_part_of_step = true;
        let loops = build(&quiet, step, false, abi, context, &mut remarks);
        context.sees_part_of_step = false;
        loops.ok()
    });
    let loops = quiet.map_or_else(|| build(step, step, is_whole, abi, context, &mut remarks), Ok);
    let loops = loops.unwrap_or_else(|Obstacle(origin, cause)| {
        remarks.push(Remark { origin, message: format!("steps are not vectorised: {cause}") });
        Vec::new()
    });
    context.remarks.append(&mut remarks);
    loops
}

/// Loops that run `part`, which is the scalar `step` or its quiet form.
fn build(
    part: &Function,
    step: &Function,
    is_whole: bool,
    abi: &Abi,
    context: &mut Context,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<WideLoop>, Obstacle> {
    if matches!(context.core.clock, Clock::Steps(..MIN_STEPS)) {
        return Err(Obstacle(Origin::CORE, "there are too few"));
    }
    let flat = FlatStep::new(part, is_whole, context)?;
    let analysis = StepAnalysis::new(&flat, context);
    for root in analysis.rings.iter().map(|ring| ring.root).filter(|&root| flat.function[root].ty.size() == 8) {
        let (cell, ty) =
            (flat.cell_of(root).map_or(abi.step_counter, |cell| flat.cells[cell].address), flat.function[root].ty);
        context.assumptions.note(&Object::cell(cell, ty.scalar), Interval::new(0, FAR_FROM_WRAPPING), &context.regions);
    }
    let loops = plan_and_generate(&analysis, step, abi, context, remarks);
    // Guesses can fail for every chunk, so they are the last resort.
    loops.or_else(|obstacle| {
        let guessing = analysis.with_guesses(context);
        guessing.and_then(|analysis| plan_and_generate(&analysis, step, abi, context, remarks).ok()).ok_or(obstacle)
    })
}

fn plan_and_generate(
    analysis: &StepAnalysis,
    step: &Function,
    abi: &Abi,
    context: &mut Context,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<WideLoop>, Obstacle> {
    let mut loops = Vec::new();
    for cpu in
        context.options.candidates().filter(|cpu| cpu.target().vectors.as_ref().is_some_and(|unit| unit.permutes))
    {
        match cost::cheapest_plan(analysis, step, cpu, abi, context) {
            Ok(plan) => {
                remarks.push(plan.headline());
                if context.sees_part_of_step && loops.is_empty() {
                    let message = "steps that take a rare, heavy branch are left to scalar code".into();
                    remarks.push(Remark { origin: Origin::CORE, message });
                }
                remarks.extend(plan.details().into_iter().filter(|_| loops.is_empty()));
                let function = context.with_own_frame(|context| generate::function(&plan, abi, context));
                loops.push(WideLoop { function, min_steps: plan.min_steps(), cycles: plan.cycles });
            }
            // What does not pay on one processor does not on a lesser.
            Err(obstacle) if loops.is_empty() => return Err(obstacle),
            Err(_) => break,
        }
    }
    Ok(loops)
}
