//! Estimates cycles a step, to choose between plans and to keep scalar code where that is faster.

use index_vec::index_vec;

use super::analysis::{Analysis, Source};
use super::classify::Recurrence;
use super::flow::members;
use super::forgetting::Forgets;
use super::phases::{Phase, Shape};
use super::plan::Plan;
use super::ring::Access;
use crate::l0::{Bias, BlockData, Function, Inst, Op, Terminator, Value};
use crate::opt::guess::picks_a_case;
use crate::opt::memory::index_length;
use crate::opt::timing::{self, INSTRUCTIONS_A_CYCLE};
use crate::scalar::BinaryOp::*;
use crate::scalar::UnaryOp;

const VECTORS_A_CYCLE: f32 = 3.0;
/// The cycles to transpose a vector of a buffer.
const TRANSPOSITION: f32 = 4.5;
/// What a branch that stays in the scalar step is taken to lose to wrong guesses.
const BRANCH: f32 = 0.7;
const ERRATIC_BRANCH: f32 = 3.0;
/// Estimates are rough, so a plan must promise to take no more than this share of the time.
const MARGIN: f32 = 0.88;
const MARGIN_FOR_SEGMENTS: f32 = 0.75;
const MARGIN_FOR_GUESSES: f32 = 0.6;

pub struct Estimate {
    pub cycles: f32,
    pub spare_repeats: f32,
}

/// What a plan costs, if that is clearly less than `without` it.
pub fn estimate(plan: &Plan, forgets: Forgets, without: f32) -> Option<Estimate> {
    let (analysis, function, lanes) = (plan.analysis, &plan.analysis.flat.function, plan.lanes as f32);
    let vectors = plan.values(Phase::Before).chain(plan.values(Phase::After)).map(|value| vector_work(plan, value));
    let fields =
        analysis.flat.insts().iter().filter(|&&inst| matches!(analysis.sources[inst], Source::Field(_))).count();
    let sparse: f32 = plan.values(Phase::Sparse).map(|emit| timing::work(function, emit)).sum();
    let around = (vectors.sum::<f32>() + 3.0 * fields as f32 + plan.buffered.len() as f32) / VECTORS_A_CYCLE / lanes
        + sparse / INSTRUCTIONS_A_CYCLE / 8.0;

    let is_serial = |value: Value| plan.phases[value] == Some(Phase::Serial);
    let crosses = |&&value: &&Value| is_serial(value) || analysis.flow.users(value).iter().any(|&user| is_serial(user));
    let crossings = plan.buffered.iter().filter(crosses).count() as f32;
    let (cycles, spare_repeats, margin) = if plan.shape == Shape::Segments {
        let instructions = plan.values(Phase::Serial).filter(|&value| function[value].op != Op::Param);
        let work = instructions.map(|value| vector_work(plan, value)).sum::<f32>() + crossings;
        let pass = (work / VECTORS_A_CYCLE).max(latency(analysis, is_serial, true, vector_latency)) / lanes;
        let around = around + crossings * TRANSPOSITION / lanes;
        // A filter takes a few hundred steps to forget.
        let passes = if forgets == Forgets::AtOnce { 2.0 } else { 4096.0 / plan.chunk.min(1024) as f32 };
        (around + passes * pass, (MARGIN * without - around) / pass, MARGIN_FOR_SEGMENTS)
    } else {
        let work = plan.values(Phase::Serial).map(|value| timing::work(function, value)).sum::<f32>() + crossings;
        let cycles = around + (work / INSTRUCTIONS_A_CYCLE).max(latency(analysis, is_serial, true, timing::latency));
        // A repeated turn overlaps with nothing, and follows a wrongly guessed branch.
        let spare_repeats = (without - cycles) * lanes / (1.5 * cycles * lanes + 45.0);
        (cycles, spare_repeats, if analysis.guessed.is_empty() { MARGIN } else { MARGIN_FOR_GUESSES })
    };
    (cycles <= without * margin).then_some(Estimate { cycles, spare_repeats })
}

pub fn of_scalar_loop(analysis: &Analysis, step: &Function) -> f32 {
    let loss = |block: &BlockData| match block.terminator {
        Terminator::Branch { condition, bias, .. } => Some(match bias {
            Bias::Likely | Bias::Unlikely => BRANCH / 2.0,
            Bias::Unknown if !picks_a_case(step, condition) => BRANCH,
            Bias::Unknown | Bias::Erratic => ERRATIC_BRANCH,
        }),
        _ => None,
    };
    let losses: Vec<f32> = step.blocks.iter().filter_map(loss).take(3).collect();
    // Of a step that branches, only a part runs, and its choices are off the path that the next step waits for.
    let share = if losses.is_empty() { 1.0 } else { 0.6 };
    let work = step.insts().map(|inst| timing::work(step, inst)).sum::<f32>() * share + 2.0;
    (work / INSTRUCTIONS_A_CYCLE).max(latency(analysis, |_| true, losses.is_empty(), timing::latency))
        + losses.iter().sum::<f32>()
}

fn vector_work(plan: &Plan, value: Value) -> f32 {
    let (analysis, rounds) = (plan.analysis, plan.lanes.ilog2() as f32);
    let inst = &analysis.flat.function[value];
    match (analysis.sources[value], inst.op) {
        (Source::Cell(index), _) => match &analysis.recurrences[index] {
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
        (Source::Ring(_, Access::Slot { .. }), _) => 5.0,
        (Source::Table, _) => 4.0 + (index_length(&analysis.flat.function, inst.args[0]) * inst.ty.size() / 24) as f32,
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
        _ => timing::work(&analysis.flat.function, value),
    }
}

/// The cycles that a step waits for the one before, on the longest way from a cell back to itself.
fn latency(analysis: &Analysis, is_counted: impl Fn(Value) -> bool, has_selects: bool, delay: fn(&Inst) -> f32) -> f32 {
    let (flat, function) = (analysis.flat, &analysis.flat.function);
    let around = |before: Value, after: Value| {
        let mut ready = index_vec![f32::NEG_INFINITY; function.values.len()];
        ready[before] = 0.0;
        for &value in flat.insts().iter().filter(|&&value| is_counted(value)) {
            let inst = &function[value];
            let is_branch = inst.op == Op::Select && !has_selects;
            let operands =
                inst.args.iter().skip(is_branch.into()).map(|&arg| ready[arg]).fold(f32::NEG_INFINITY, f32::max);
            ready[value] = operands + if is_branch { 0.0 } else { delay(inst) };
        }
        ready[after]
    };
    flat.cells
        .iter()
        .filter(|cell| is_counted(cell.before))
        .map(|cell| around(cell.before, cell.after))
        .fold(0.0, f32::max)
}

fn vector_latency(inst: &Inst) -> f32 {
    match inst.op {
        Op::Compare(_) => 3.0,
        Op::Load(_) => 12.0,
        Op::Convert | Op::Within(_) | Op::Index(_) => timing::latency(inst),
        _ => timing::latency(inst).max(2.0),
    }
}
