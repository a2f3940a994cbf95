//! Vectorises across steps: the lanes are consecutive steps.
//!
//! The step is flattened to one block, and each piece of its state is classed by its recurrence. Checks only raise a
//! flag, and the ordinary loop runs the step that raised it, so that a fault keeps its exact place and step.
//!
//! Where the flag is only for faults, it is tested once for a chunk, which is dropped before it has changed the state.
//! Whatever has no vector form then runs in a scalar loop between two vector ones.
//!
//! A [quiet] step expects to fail now and then, so its one loop stops at the very step, and keeps those before it. Its
//! cycles run [within that loop](fission), or are guessed.

mod analysis;
mod classify;
mod cost;
mod fission;
mod flat;
mod flow;
mod forgetting;
mod generate;
mod habit;
mod obstacle;
mod orbit;
mod phases;
mod plan;
mod producer;
mod quiet;
mod remarks;
mod ring;
mod screen;
mod slicing;
mod sources;
mod taps;
mod timer;

use analysis::StepAnalysis;
use classify::OnFailure;
use flat::FlatStep;
use obstacle::Obstacle;
pub use plan::STATUS_BITS;
use plan::VectorPlan;
use quiet::QuietStep;
use ring::FAR_FROM_WRAPPING;

use super::abi::Abi;
use super::edit;
use super::manager::Context;
use super::memory::Object;
use super::options::Remark;
use crate::interface::Clock;
use crate::l0::analysis::Interval;
use crate::l0::{Function, Origin};
use crate::target::Cpu;

pub const MIN_STEPS: u64 = 64;
/// In a smaller step than this, the conditional records are its very work and no exceptions.
const MIN_QUIET_SIZE: usize = 64;

/// `report wide(io, steps)`, which runs some of the steps. The report's status is `Done` if the loop can go on, `Full`
/// if it has stopped at a step that needs scalar code, and `Fault` if it has dropped a chunk or a step has faulted. The
/// bits above are the price of its wrong guesses, as the number of steps whose gain those have used up.
pub struct WideLoop {
    pub function: Function,
    /// With fewer steps than this, calling it does not pay.
    pub min_steps: u32,
    /// An estimate for one step.
    pub cycles: f32,
}

/// The loops worth having, widest first. `is_whole` says that nothing else changes the state.
pub fn loops(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Vec<WideLoop> {
    let found = if matches!(context.core.clock, Clock::Steps(..MIN_STEPS)) {
        Err(Obstacle(Origin::CORE, "there are too few"))
    } else {
        best_loops(step, is_whole, abi, context)
    };
    found.unwrap_or_else(|Obstacle(origin, cause)| {
        context.remarks.push(Remark { origin, message: format!("steps are not vectorised: {cause}") });
        Vec::new()
    })
}

/// Flattening is much of the time that this takes, so it tries the likelier form of the step first.
fn best_loops(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Result<Vec<WideLoop>, Obstacle> {
    let whole = |context: &mut Context| {
        let flat = FlatStep::new(step, is_whole, context)?;
        let analyses = [OnFailure::Drop, OnFailure::Stop].map(|way| StepAnalysis::new(&flat, way, context));
        generate_cheapest(&analyses, cost::of_scalar_loop(step, context), abi, context)
    };
    let is_small = edit::size(step, step.blocks.indices()) < MIN_QUIET_SIZE;
    // An eager build has to reach both forms, at any size.
    let is_whole_first = if context.options.eager { step.values.len().is_multiple_of(3) } else { is_small };
    let refusal = match is_whole_first.then(|| whole(context)) {
        Some(Ok(loops)) => return Ok(loops),
        tried => tried.and_then(Result::err),
    };
    let plain = context.plain_step.take();
    let quiet = quiet::quiet_step(plain.as_ref().unwrap_or(step), context).transpose();
    match (quiet.map(|quiet| quiet_loops(quiet?, step, abi, context)), refusal) {
        (Some(Ok(loops)), _) => Ok(loops),
        (_, Some(obstacle)) => Err(obstacle),
        (Some(Err(why)), None) if !context.options.eager && !screen::mostly_precedes_arrays(step, context) => Err(why),
        (_, None) => whole(context),
    }
}

fn quiet_loops(
    mut quiet: QuietStep,
    step: &Function,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let mut flat = FlatStep::new(&quiet.function, false, context)?;
    flat.restarted = quiet.restarted;
    let without = quiet.scalar_cycles.min(cost::of_scalar_loop(step, context));
    let loops = generate_cheapest(&[StepAnalysis::new(&flat, OnFailure::Stop, context)], without, abi, context)?;
    context.remarks.append(&mut quiet.remarks);
    Ok(loops)
}

/// The loops of whichever analysis has the cheapest plan, if that beats the cycles that a step takes `without` vectors.
fn generate_cheapest(
    analyses: &[StepAnalysis],
    without: f32,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let permutes = |cpu: &Cpu| cpu.target().vectors.as_ref().is_some_and(|unit| unit.permutes);
    let mut cpus: Vec<Cpu> = context.options.candidates().filter(permutes).collect();
    // Runs between stops are too short for more lanes to be worth another copy.
    if analyses.iter().all(|analysis| analysis.on_failure == OnFailure::Stop) && !context.options.eager {
        cpus.drain(..cpus.len().saturating_sub(1));
    }
    let mut plans = Vec::<VectorPlan>::new();
    for &cpu in &cpus {
        match cost::cheapest_plan(analyses, without, cpu, abi, context) {
            Ok(plan) => plans.push(plan),
            // What does not pay on one processor does not on a lesser.
            Err(obstacle) if plans.is_empty() => return Err(obstacle),
            Err(_) => break,
        }
    }
    context.remarks.extend(plans.iter().map(VectorPlan::headline));
    context.remarks.extend(plans.iter().take(1).flat_map(VectorPlan::details));
    let generate = |plan: &VectorPlan| {
        assume_low_roots(plan.analysis, abi, context);
        let function = context.with_own_frame(|context| generate::function(plan, abi, context));
        WideLoop { function, min_steps: plan.min_steps(), cycles: plan.cycles }
    };
    Ok(plans.iter().map(generate).collect())
}

/// The index of a ring may follow a counter of 64 bits only because that never wraps. A loop that stops tests its cells.
fn assume_low_roots(analysis: &StepAnalysis, abi: &Abi, context: &mut Context) {
    let flat = analysis.flat;
    for root in analysis.rings.iter().map(|ring| ring.root).filter(|&root| flat.function[root].ty.size() == 8) {
        let cell = match flat.cell_of(root) {
            Some(_) if analysis.on_failure == OnFailure::Stop => continue,
            Some(cell) => flat.cells[cell].address,
            None => abi.step_counter,
        };
        let object = Object::cell(cell, flat.function[root].ty.scalar);
        context.assumptions.note(&object, Interval::new(0, FAR_FROM_WRAPPING), &context.regions);
    }
}
