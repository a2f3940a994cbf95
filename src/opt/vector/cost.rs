//! Estimates cycles a step, to choose between plans and to keep scalar code where that is faster.

use index_vec::index_vec;

use super::analysis::{Analysis, Source};
use super::classify::Recurrence;
use super::flow::members;
use super::plan::{Phase, Plan};
use super::ring::Access;
use crate::l0::{Bias, BlockData, Function, Op, Terminator, Value};
use crate::opt::guess::picks_a_case;
use crate::opt::memory::index_length;
use crate::opt::timing::{self, INSTRUCTIONS_A_CYCLE};
use crate::scalar::BinaryOp::*;
use crate::scalar::UnaryOp;

const VECTORS_A_CYCLE: f32 = 3.0;
/// What a branch that stays in the scalar step is taken to lose to wrong guesses.
const BRANCH: f32 = 0.7;
const ERRATIC_BRANCH: f32 = 3.0;
/// Estimates are rough, so a plan must promise to take no more than this share of the time.
const MARGIN: f32 = 0.88;
const MARGIN_FOR_GUESSES: f32 = 0.6;

pub fn of_plan(plan: &Plan) -> f32 {
    let (analysis, function) = (plan.analysis, &plan.analysis.flat.function);
    let vectors = plan.values(Phase::Before).chain(plan.values(Phase::After)).map(|value| vector_work(plan, value));
    let fields =
        analysis.flat.insts().iter().filter(|&&inst| matches!(analysis.sources[inst], Source::Field(_))).count();
    let in_vectors =
        (vectors.sum::<f32>() + 3.0 * fields as f32 + plan.buffered.len() as f32) / VECTORS_A_CYCLE / plan.lanes as f32;

    let is_scalar = |value: Value| plan.phases[value] == Some(Phase::Scalar);
    let crossings = plan
        .buffered
        .iter()
        .filter(|&&value| is_scalar(value) || analysis.flow.users(value).iter().any(|&user| is_scalar(user)));
    let work =
        plan.values(Phase::Scalar).map(|value| timing::work(function, value)).sum::<f32>() + crossings.count() as f32;
    let sparse: f32 = plan.values(Phase::Sparse).map(|emit| timing::work(function, emit)).sum();
    in_vectors
        + (work / INSTRUCTIONS_A_CYCLE).max(latency(analysis, is_scalar, true))
        + sparse / INSTRUCTIONS_A_CYCLE / 8.0
}

pub fn pays(cycles: f32, without: f32, analysis: &Analysis) -> bool {
    cycles <= without * if analysis.guessed.is_empty() { MARGIN } else { MARGIN_FOR_GUESSES }
}

/// The repeats that a turn's gain pays for. A repeat overlaps with nothing, and follows a wrongly guessed branch.
pub fn spare_repeats(cycles: f32, without: f32, lanes: u32) -> f32 {
    (without - cycles) * lanes as f32 / (1.5 * cycles * lanes as f32 + 45.0)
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
    (work / INSTRUCTIONS_A_CYCLE).max(latency(analysis, |_| true, losses.is_empty())) + losses.iter().sum::<f32>()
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
fn latency(analysis: &Analysis, is_counted: impl Fn(Value) -> bool, has_selects: bool) -> f32 {
    let (flat, function) = (analysis.flat, &analysis.flat.function);
    let around = |before: Value, after: Value| {
        let mut ready = index_vec![f32::NEG_INFINITY; function.values.len()];
        ready[before] = 0.0;
        for &value in flat.insts().iter().filter(|&&value| is_counted(value)) {
            let inst = &function[value];
            let is_branch = inst.op == Op::Select && !has_selects;
            let operands =
                inst.args.iter().skip(is_branch.into()).map(|&arg| ready[arg]).fold(f32::NEG_INFINITY, f32::max);
            ready[value] = operands + if is_branch { 0.0 } else { timing::latency(inst) };
        }
        ready[after]
    };
    flat.cells
        .iter()
        .filter(|cell| is_counted(cell.before))
        .map(|cell| around(cell.before, cell.after))
        .fold(0.0, f32::max)
}
