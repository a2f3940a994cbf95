//! Estimates cycles a step, to choose between plans and to keep scalar code where that is faster.

use super::analysis::{Producer, StepAnalysis};
use super::classify::Recurrence;
use super::flow::members;
use super::forgetting::Forgets;
use super::obstacle::Obstacle;
use super::phases::{ChunkPhase, SerialForm};
use super::plan::VectorPlan;
use super::ring::RingAccess;
use crate::l0::analysis::{Cfg, Frequencies};
use crate::l0::{Block, Function, Op, Value};
use crate::opt::abi::Abi;
use crate::opt::cost::{self, CriticalPath};
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::memory::index_length;
use crate::opt::predict::predictions;
use crate::scalar::BinaryOp::*;
use crate::scalar::UnaryOp;
use crate::target::Cpu;

/// The cycles to transpose a vector of a buffer.
const TRANSPOSITION: f32 = 4.5;
/// What the scalar loop does in each step for itself.
const LOOP_WORK: f32 = 2.0;
/// A block that runs in a smaller share of the steps delays them too seldom to count.
const SELDOM: f32 = 0.1;
/// Estimates are rough, so a plan must promise to take no more than this share of the time.
const MARGIN: f32 = 0.88;
const MARGIN_FOR_SEGMENTS: f32 = 0.75;
const MARGIN_FOR_GUESSES: f32 = 0.6;
/// What scalar code is taken to be slower by in an eager build.
const EAGER_HANDICAP: f32 = 8.0;

struct Estimate {
    cycles: f32,
    spare_repeats: f32,
}

/// The fastest way to run the steps in vectors, if it is clearly faster than the scalar `step`.
pub fn cheapest_plan<'a>(
    analysis: &'a StepAnalysis,
    step: &Function,
    cpu: Cpu,
    abi: &Abi,
    context: &Context,
) -> Result<VectorPlan<'a>, Obstacle> {
    let (plans, obstacle) = VectorPlan::candidates(analysis, cpu, abi, context)?;
    let without = of_scalar_loop(step, context) * if context.options.eager { EAGER_HANDICAP } else { 1.0 };
    let paying = plans.into_iter().filter_map(|plan| Some((estimate(&plan, without)?, plan)));
    let (estimate, plan) = paying.min_by(|(a, _), (b, _)| a.cycles.total_cmp(&b.cycles)).ok_or(obstacle)?;
    Ok(VectorPlan { spare_repeats: estimate.spare_repeats, cycles: estimate.cycles, ..plan })
}

/// What a plan costs, if that is clearly less than `without` it.
fn estimate(plan: &VectorPlan, without: f32) -> Option<Estimate> {
    let weights = &plan.cpu.target().weights;
    let (analysis, function, lanes) = (plan.analysis, &plan.analysis.flat.function, plan.lanes as f32);
    let vectors =
        plan.values(ChunkPhase::Before).chain(plan.values(ChunkPhase::After)).map(|value| vector_work(plan, value));
    let fields =
        analysis.flat.insts().iter().filter(|&&inst| matches!(analysis.producers[inst], Producer::Field(_))).count();
    let sparse: f32 = plan.values(ChunkPhase::Sparse).map(|emit| cost::work(function, emit)).sum();
    let around =
        (vectors.sum::<f32>() + 3.0 * fields as f32 + plan.buffered.len() as f32) / weights.vector_issue_width / lanes
            + sparse / weights.issue_width / 8.0;

    let is_serial = |value: Value| plan.phases[value] == Some(ChunkPhase::Serial);
    let crosses = |&&value: &&Value| is_serial(value) || analysis.flow.users(value).iter().any(|&user| is_serial(user));
    let crossings = plan.buffered.iter().filter(crosses).count() as f32;
    let (cycles, spare_repeats, margin) = if plan.shape == SerialForm::Segments {
        let instructions = plan.values(ChunkPhase::Serial).filter(|&value| function[value].op != Op::Param);
        let work = instructions.map(|value| vector_work(plan, value)).sum::<f32>() + crossings;
        let pass = (work / weights.vector_issue_width).max(recurrence(function, is_serial, vector_latency)) / lanes;
        let around = around + crossings * TRANSPOSITION / lanes;
        // A filter takes a few hundred steps to forget.
        let passes = if plan.forgets == Forgets::AtOnce { 2.0 } else { 4096.0 / plan.chunk.min(1024) as f32 };
        (around + passes * pass, (MARGIN * without - around) / pass, MARGIN_FOR_SEGMENTS)
    } else {
        let work = plan.values(ChunkPhase::Serial).map(|value| cost::work(function, value)).sum::<f32>() + crossings;
        let cycles = around + (work / weights.issue_width).max(recurrence(function, is_serial, cost::latency));
        // A repeated iteration overlaps with nothing, and follows a wrongly guessed branch.
        let spare_repeats = (without - cycles) * lanes / (1.5 * cycles * lanes + 45.0);
        (cycles, spare_repeats, if analysis.guessed.is_empty() { MARGIN } else { MARGIN_FOR_GUESSES })
    };
    (cycles <= without * margin).then_some(Estimate { cycles, spare_repeats })
}

/// The cycles that a step takes without vectors.
fn of_scalar_loop(step: &Function, context: &Context) -> f32 {
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let (weights, predictions) = (cost::weights(step), predictions(step, &facts, context));
    let frequencies = Frequencies::new(step, facts.cfg(), facts.loops(), |_| None);
    let in_all =
        |of: &dyn Fn(Block) -> f32| step.blocks.indices().map(|block| frequencies[block] * of(block)).sum::<f32>();
    let work = in_all(&|block| step[block].insts.iter().map(|&inst| cost::work(step, inst)).sum());
    let is_branch = |block: Block| step[block].terminator.edges().len() > 1;
    let branches = in_all(&|block| if is_branch(block) { predictions[block].cost(weights) } else { 0.0 });
    let mispredicted = in_all(&|block| predictions[block].misses) * weights.misprediction;
    let work = work + branches - mispredicted;
    let runs = |block| frequencies[block] > SELDOM;
    let waiting = CriticalPath::new(step, facts.cfg(), runs, |value| Some(cost::latency(step, value))).recurrence;
    ((work + LOOP_WORK) / weights.issue_width).max(waiting) + mispredicted / weights.issue_width
}

fn vector_work(plan: &VectorPlan, value: Value) -> f32 {
    let (analysis, rounds) = (plan.analysis, plan.lanes.ilog2() as f32);
    let inst = &analysis.flat.function[value];
    match (analysis.producers[value], inst.op) {
        (Producer::Cell(index), _) => match &analysis.recurrences[index] {
            Recurrence::Delay => 1.5,
            Recurrence::Automaton(automaton) => {
                let each_state = members(&automaton.cycle).count() as f32 / 2.0 + 3.0;
                let table = if automaton.flags.is_empty() {
                    automaton.states() as f32 * each_state
                } else {
                    (1 << automaton.flags.len()) as f32
                };
                (3.0 * rounds + 5.0 + table) / automaton.digits.len() as f32
            }
            Recurrence::Scan(scan) if scan.scales => 6.0 * rounds + 4.0,
            Recurrence::Scan(scan) if matches!(scan.op, Some(Min | Max | Lesser | Greater)) => 4.0,
            _ => 2.5 * rounds + 3.0,
        },
        (Producer::Ring(_, RingAccess::Slot { .. }), _) => 5.0,
        (Producer::Table, _) => {
            4.0 + (index_length(&analysis.flat.function, inst.args[0]) * inst.ty.size() / 24) as f32
        }
        (_, Op::Binary(Quotient | Remainder)) => {
            if inst.ty.size() == 8 {
                16.0
            } else {
                10.0
            }
        }
        (_, Op::Unary(UnaryOp::Popcount | UnaryOp::TrailingZeros)) => 14.0,
        (_, Op::Emit(_)) => 3.0 * inst.args.len() as f32,
        _ if inst.can_fault() => 3.0,
        _ => cost::work(&analysis.flat.function, value),
    }
}

/// The cycles that a step waits for the one before, in a loop that computes the values that `is_counted` picks.
fn recurrence(step: &Function, is_counted: impl Fn(Value) -> bool, latency: fn(&Function, Value) -> f32) -> f32 {
    CriticalPath::new(step, &Cfg::new(step), |_| true, |value| is_counted(value).then(|| latency(step, value)))
        .recurrence
}

fn vector_latency(step: &Function, value: Value) -> f32 {
    let latencies = &step.cpu.target().latencies;
    match step[value].op {
        Op::Compare(_) => latencies.vector_comparison,
        Op::Load(_) => latencies.vector_look_up,
        Op::Convert | Op::Within(_) | Op::Index(_) => cost::latency(step, value),
        _ => cost::latency(step, value).max(latencies.vector),
    }
}
