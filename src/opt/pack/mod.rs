//! Vectorises within a step: the lanes are iterations of an inner loop, or like operations on neighbouring cells.
//!
//! The result is a step too, so the ordinary loops run it. Only what cannot fault is packed, so every fault keeps its
//! place. Its carried cells may be vectors, at the address of their first lane, and an `Emit` may have one vector for
//! all the fields of its record.

mod cost;
mod extracts;
mod lanes;
mod location;
mod loops;
mod sink;
mod straight;

use super::manager::{Context, Facts};
use super::{Remark, dce, gvn};
use crate::l0::{Function, Op, Origin};
use crate::target::Cpu;

/// Estimates are rough, so a version must promise to save this share of the time of what it changes.
const MARGIN: f32 = 0.12;

/// A step for the processor that its function names.
pub struct Version {
    pub step: Function,
    /// The cycles that it saves in each step, against the version for the processor that the user named.
    pub saving: f32,
}

/// The versions of a step that are worth having.
#[derive(Default)]
pub struct Versions {
    /// For the processor that the user named.
    pub named: Option<Function>,
    /// For better ones, widest first. The portable build picks one at run time.
    pub wider: Vec<Version>,
    /// Whether the best of them is faster than its rival. If not, there are no wider ones.
    pub wins: bool,
}

/// `rival` is the cycles that a step takes in a loop whose lanes are steps, if there is one.
pub fn versions(original: &Function, rival: Option<f32>, context: &mut Context) -> Versions {
    let named = context.options.cpu;
    let (mut versions, mut packed, mut refusals) = (Versions::default(), Vec::new(), Vec::new());
    let mut scalar = None;
    for cpu in context.options.candidates() {
        if !packed.is_empty() && !versions.wins && cpu != named {
            continue;
        }
        // What the best processor cannot pack, no other can.
        let Some(step) = pack(original, cpu, context, &mut refusals) else { break };
        let estimate = cost::estimate(&step, &context.regions);
        // Nor does what gains nothing on the best gain on another.
        if estimate.cycles >= *scalar.get_or_insert_with(|| cost::estimate(original, &context.regions).cycles)
            && !context.options.eager
        {
            break;
        }
        versions.wins |= rival.is_none_or(|rival| estimate.cycles <= (1.0 - MARGIN) * rival);
        packed.push((step, estimate));
    }
    let mut best = scalar.unwrap_or(0.0);
    let mut baseline = best;
    for (step, cost::Estimate { cycles, vector_share }) in packed.into_iter().rev() {
        // A wider version is one more copy of the whole step, so it is judged on the whole.
        let (saving, changed) = (best - cycles, if step.cpu == named { vector_share * cycles } else { cycles });
        if saving <= MARGIN * (saving + changed) && !context.options.eager || step.cpu != named && !versions.wins {
            continue;
        }
        best = cycles;
        if step.cpu == named {
            (versions.named, baseline) = (Some(step), cycles);
        } else {
            versions
                .wider
                .insert(0, Version { step, saving: if context.options.eager { baseline } else { baseline - cycles } });
        }
    }
    versions.wins &= versions.named.is_some() || !versions.wider.is_empty();
    context.remarks.extend(versions.wider.iter().map(|version| &version.step).chain(&versions.named).flat_map(remark));
    context.remarks.append(&mut refusals);
    versions
}

/// Says why a loop stays scalar only for the best processor, where the cause is in the program.
fn pack(step: &Function, cpu: Cpu, context: &mut Context, refusals: &mut Vec<Remark>) -> Option<Function> {
    let mut found = Vec::new();
    let widened = loops::widen(step, cpu, context, &mut found).map(|step| clean(step, context));
    if context.options.candidates().next() == Some(cpu) {
        *refusals = found;
    }
    let mut step = straight::pack(widened.as_ref().unwrap_or(step), cpu, context).or(widened)?;
    step.insts().find(|&inst| step[inst].ty.is_vector())?;
    step.cpu = cpu;
    sink::folds(&mut step);
    extracts::through_memory(&mut step, context);
    Some(step)
}

fn clean(mut step: Function, context: &mut Context) -> Function {
    let mut facts = Facts::default();
    for pass in [&gvn::PASS, &dce::PASS] {
        pass.apply(&mut step, &mut facts, context);
    }
    step
}

/// Points at the first of the operations with the most lanes, and at arithmetic if there is any.
fn remark(step: &Function) -> Option<Remark> {
    let insts = step.insts().map(|inst| &step[inst]).filter(|inst| inst.origin != Origin::CORE);
    let widest = insts.min_by_key(|inst| (u8::MAX - inst.ty.lanes, !matches!(inst.op, Op::Binary(_))))?;
    let (lanes, cpu) = (widest.ty.lanes, step.cpu.name());
    let message = format!("work within a step is vectorised, {lanes} values at a time on {cpu}");
    Some(Remark { origin: widest.origin, message })
}
