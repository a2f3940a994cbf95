//! Vectorises across steps: the lanes are consecutive steps.
//!
//! The step is flattened to one block, and each piece of its state is classed by its recurrence. Checks only raise a
//! flag, and the ordinary loop runs the step that raised it, so that a fault keeps its exact place and step.
//!
//! Where the flag is only for faults, it is tested once for a chunk, which is dropped before it has changed the state.
//! Whatever has no vector form then runs in a scalar loop between two vector ones.
//!
//! A step that cannot be flattened, or gains little by it, may be [split](ahead), and only its front vectorised.
//!
//! A [quiet] step expects to fail now and then, so its one loop stops at the very step, and keeps those before it. Its
//! cycles run [within that loop](fission), or are guessed.

mod ahead;
mod analysis;
mod classify;
mod cost;
mod fission;
mod flat;
mod flow;
mod forgetting;
mod generate;
mod habit;
mod latch;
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

use ahead::Split;
use analysis::StepAnalysis;
use classify::OnFailure;
use cost::{Rivals, ScalarCost};
use flat::FlatStep;
use obstacle::Obstacle;
pub use plan::STATUS_BITS;
use plan::VectorPlan;
use quiet::QuietStep;
use ring::FAR_FROM_WRAPPING;

use super::abi::Abi;
use super::manager::Context;
use super::memory::Object;
use super::options::Remark;
use super::{edit, specialise};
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
    /// An estimate for one step, unless it gains so little that any vectors within the step are better.
    pub cycles: Option<f32>,
}

/// The loops worth having, widest first. `is_whole` says that nothing else changes the state.
pub fn loops(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Vec<WideLoop> {
    let found = if matches!(context.core.clock, Clock::Steps(..MIN_STEPS)) {
        Err(Obstacle(Origin::CORE, "there are too few"))
    } else if let Some((later, warm_up)) = specialise::after_warm_up(step, context) {
        // Its test would need lanes of 64 bits for ever.
        let plain = context.plain_step.take().and_then(|plain| specialise::after_warm_up(&plain, context));
        let warm_up = plain.iter().fold(warm_up, |longest, plain| longest.max(plain.1));
        context.plain_step = plain.map(|plain| plain.0);
        best_loops(&later, false, abi, context).map(|mut loops| {
            loops.iter_mut().for_each(|found| generate::wait_for_step(&mut found.function, warm_up, abi));
            loops
        })
    } else {
        best_loops(step, is_whole, abi, context)
    };
    found.unwrap_or_else(|Obstacle(origin, cause)| {
        context.remarks.push(Remark { origin, message: format!("steps are not vectorised: {cause}") });
        Vec::new()
    })
}

fn best_loops(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Result<Vec<WideLoop>, Obstacle> {
    let scalar = ScalarCost::of(step, context);
    let split = processors(context).first().and_then(|&best| Split::new(step, scalar, best, context));
    let mut rivals = Rivals { scalar: scalar.bar(context), split: f32::INFINITY };
    // An eager build has to reach every form, at any size.
    let turn = context.options.eager.then_some(step.values.len() % 4);
    if let Some(split) = &split {
        match turn {
            Some(0) if let Ok(loops) = split_loops(split, is_whole, rivals, abi, context) => return Ok(loops),
            Some(_) => {}
            None => rivals.split = split.cycles,
        }
    }
    let is_whole_first = turn.map_or(edit::size(step, step.blocks.indices()) < MIN_QUIET_SIZE, |turn| turn == 1);
    flat_loops(step, is_whole, is_whole_first, rivals, abi, context).or_else(|obstacle| {
        let (Some(split), rivals) = (split, Rivals { split: f32::INFINITY, ..rivals }) else { return Err(obstacle) };
        // A front that is most of the step, but has too much to hand over, shows that vectors suit the whole.
        let is_mostly_front = split.back_cycles < rivals.scalar / 2.0;
        split_loops(&split, is_whole, rivals, abi, context)
            .or_else(|why| if is_mostly_front { whole_loops(step, is_whole, rivals, abi, context) } else { Err(why) })
            .or(Err(obstacle))
    })
}

/// Flattening is much of the time that this takes, so it tries the likelier form of the step first.
fn flat_loops(
    step: &Function,
    is_whole: bool,
    is_whole_first: bool,
    rivals: Rivals,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let whole = |context: &mut Context| whole_loops(step, is_whole, rivals, abi, context);
    let refusal = match is_whole_first.then(|| whole(context)) {
        Some(Ok(loops)) => return Ok(loops),
        tried => tried.and_then(Result::err),
    };
    let plain = context.plain_step.take();
    let quiet = quiet::quiet_step(plain.as_ref().unwrap_or(step), context).transpose();
    match (quiet.map(|quiet| quiet_loops(quiet?, rivals, abi, context)), refusal) {
        (Some(Ok(loops)), _) => Ok(loops),
        (_, Some(obstacle)) => Err(obstacle),
        (Some(Err(why)), None) if !context.options.eager => Err(why),
        (_, None) => whole(context),
    }
}

fn whole_loops(
    step: &Function,
    is_whole: bool,
    rivals: Rivals,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let flat = FlatStep::new(step, is_whole, context)?;
    let analyses = [OnFailure::Drop, OnFailure::Stop].map(|way| StepAnalysis::new(&flat, way, context));
    generate_cheapest(&analyses, None, rivals, abi, context)
}

fn quiet_loops(
    mut quiet: QuietStep,
    rivals: Rivals,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let mut flat = FlatStep::new(&quiet.function, false, context)?;
    flat.restarted = quiet.restarted;
    let rivals = Rivals { scalar: quiet.scalar_cycles.min(rivals.scalar), ..rivals };
    let loops = generate_cheapest(&[StepAnalysis::new(&flat, OnFailure::Stop, context)], None, rivals, abi, context)?;
    context.remarks.append(&mut quiet.remarks);
    Ok(loops)
}

fn split_loops(
    split: &Split,
    is_whole: bool,
    rivals: Rivals,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let (front, exports) = split.front();
    let mut flat = FlatStep::new(&front, is_whole, context)?;
    (flat.exports, flat.back_cycles) = (exports, split.back_cycles);
    generate_cheapest(&[StepAnalysis::new(&flat, OnFailure::Drop, context)], Some(split), rivals, abi, context)
}

/// Those that may get a loop, best first.
fn processors(context: &Context) -> Vec<Cpu> {
    let permutes = |cpu: &Cpu| cpu.target().vectors.as_ref().is_some_and(|unit| unit.permutes);
    context.options.candidates().filter(permutes).collect()
}

/// The loops of whichever analysis has the cheapest plan, if that beats its rivals. They are of the front of `split`, if
/// there is one.
fn generate_cheapest(
    analyses: &[StepAnalysis],
    split: Option<&Split>,
    rivals: Rivals,
    abi: &Abi,
    context: &mut Context,
) -> Result<Vec<WideLoop>, Obstacle> {
    let mut plans = Vec::<VectorPlan>::new();
    // More lanes are not worth another copy where runs between stops are short, or the scalar back takes most of the time.
    let is_one_enough = split.is_some() || analyses.iter().all(|analysis| analysis.on_failure == OnFailure::Stop);
    let mut cpus = processors(context);
    if is_one_enough && !context.options.eager {
        cpus.drain(..cpus.len().saturating_sub(1));
    }
    for &cpu in &cpus {
        match cost::cheapest_plan(analyses, rivals, cpu, abi, context) {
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
        let function = context.with_own_frame(|context| generate::function(plan, split, abi, context));
        let cycles = Some(plan.cycles).filter(|&cycles| cycles <= cost::MARGIN * rivals.scalar);
        WideLoop { function, min_steps: plan.min_steps(), cycles }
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
