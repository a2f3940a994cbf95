//! Estimates cycles a step, to choose between plans and to keep scalar code where that is faster.

use index_vec::{IndexVec, index_vec};

use super::analysis::StepAnalysis;
use super::classify::Recurrence;
use super::fission::SerialGroup;
use super::flow::members;
use super::forgetting::Forgets;
use super::habit::Habit;
use super::obstacle::Obstacle;
use super::phases::{ChunkPhase, SerialForm};
use super::plan::{STATUS_BITS, VectorPlan};
use super::producer::{Producer, RingAccess};
use crate::l0::analysis::Frequencies;
use crate::l0::{Block, Function, Op, Type, Value};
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
/// What work on the integer units takes from vectors: for a sliced cell or a question to a timer, and for the rest.
const SLICED_STATE: f32 = 3.0;
const SLICED_LOGIC: f32 = 0.4;
/// What the scalar loop does in each step for itself.
const LOOP_WORK: f32 = 2.0;
/// A block that runs in a smaller share of the steps delays them too seldom to count.
const SELDOM: f32 = 0.1;
/// Estimates are rough, so a plan must promise to take no more than this share of the time.
pub const MARGIN: f32 = 0.88;
/// A serial loop has selects where the step has branches.
const MARGIN_FOR_SERIAL: f32 = 0.75;
/// One long loop waits for the chains within an iteration, which its estimate leaves out.
const MARGIN_FOR_STOPS: f32 = 0.63;
/// The cycles of a stop: wrongly guessed branches, and the way to the scalar loop and back. More come for each cell, and
/// for each value that is worked out ahead of the loop.
const STOP: f32 = 120.0;
const STOP_FOR_CELL: f32 = 5.0;
const STOP_FOR_INVARIANT: f32 = 1.0;
/// The cycles that a group's lanes take to get from vectors to scalars and back.
const HAND_OVER: f32 = 14.0;
/// The shares of the iterations in which a group is expected to defeat its guess.
const CALM_MISSES: f32 = 0.03;
const RESTING_MISSES: f32 = 0.35;
/// Gains are rough estimates, so the back-off is told that a stop costs this many times more.
const STOP_CAUTION: f32 = 1.7;
/// And a correction this many, since the vectors then wait for the scalars that it stores.
const CORRECTION_CAUTION: f32 = 3.0;
/// A loop with more work than this keeps ever more of its values on the stack, and is slower by up to that factor.
const UNCROWDED_WORK: f32 = 600.0;
const MAX_CROWDING: f32 = 1.5;
/// The steps between stops that a plan is judged by.
const QUIET_RUN: f32 = 200.0;
/// The share of its runs in which a branch on a mode leads to a given arm.
const ARM_SHARE: f32 = 0.4;
/// What scalar code is taken to be slower by in an eager build.
const EAGER_HANDICAP: f32 = 8.0;

/// The cycles that a step takes without vectors, and with those of another kind.
#[derive(Clone, Copy)]
pub struct Rivals {
    pub scalar: f32,
    pub split: f32,
}

/// The fastest way to run the steps in vectors, if it is clearly faster than its rivals.
pub fn cheapest_plan<'a>(
    analyses: &'a [StepAnalysis],
    rivals: Rivals,
    cpu: Cpu,
    abi: &Abi,
    context: &Context,
) -> Result<VectorPlan<'a>, Obstacle> {
    let (mut paying, mut obstacles) = (Vec::new(), Vec::new());
    for analysis in analyses {
        let (plans, obstacle) =
            VectorPlan::candidates(analysis, cpu, abi, context).unwrap_or_else(|obstacle| (Vec::new(), obstacle));
        paying.extend(plans.into_iter().filter_map(|plan| priced(plan, rivals)));
        obstacles.push(obstacle);
    }
    paying.into_iter().min_by(|a, b| a.cycles.total_cmp(&b.cycles)).ok_or_else(|| obstacles.swap_remove(0))
}

/// A plan with its costs, if those are clearly less than its rivals'.
fn priced(mut plan: VectorPlan, Rivals { scalar: without, split }: Rivals) -> Option<VectorPlan> {
    let weights = &plan.cpu.target().weights;
    let (analysis, function, lanes) = (plan.analysis, &plan.analysis.flat.function, plan.lanes as f32);
    let shares = shares(&plan);
    let in_vectors = |phase| plan.values(phase).map(|value| shares[value] * vector_work(&plan, value)).sum::<f32>();
    let (early, late) = (in_vectors(ChunkPhase::Before), in_vectors(ChunkPhase::After));
    let fields =
        analysis.flat.insts().iter().filter(|&&inst| matches!(analysis.producers[inst], Producer::Field(_))).count();
    let sparse: f32 = plan.values(ChunkPhase::Sparse).map(|emit| cost::work(function, emit)).sum();
    let around = (early + late + 3.0 * fields as f32 + plan.buffered.len() as f32) / weights.vector_issue_width / lanes
        + sparse / weights.issue_width / 8.0;

    let is_serial = |value: Value| plan.phases[value] == Some(ChunkPhase::Serial);
    let crosses = |&&value: &&Value| is_serial(value) || analysis.flow.users(value).iter().any(|&user| is_serial(user));
    let crossings = plan.buffered.iter().filter(crosses).count() as f32;
    let (cycles, spare_repeats, margin) = if plan.shape == SerialForm::Segments {
        let instructions = plan.values(ChunkPhase::Serial).filter(|&value| function[value].op != Op::Param);
        let work = instructions.map(|value| vector_work(&plan, value)).sum::<f32>() + crossings;
        let pass = (work / weights.vector_issue_width).max(analysis.flat.recurrence(is_serial, vector_latency)) / lanes;
        let around = around + crossings * TRANSPOSITION / lanes;
        // A filter takes a few hundred steps to forget.
        let passes = if plan.forgets == Forgets::AtOnce { 2.0 } else { 4096.0 / plan.chunk.min(1024) as f32 };
        (around + passes * pass, (MARGIN * without - around) / pass, MARGIN_FOR_SERIAL)
    } else {
        let work = plan.values(ChunkPhase::Serial).map(|value| cost::work(function, value)).sum::<f32>() + crossings;
        let serial = (work / weights.issue_width).max(analysis.flat.recurrence(is_serial, cost::latency));
        let margin = if plan.has(ChunkPhase::Serial) { MARGIN_FOR_SERIAL } else { MARGIN };
        (around + serial + analysis.flat.back_cycles, 0.0, if plan.stops() { MARGIN_FOR_STOPS } else { margin })
    };
    (plan.cycles, plan.spare_repeats) = (cycles, spare_repeats);
    if plan.stops() {
        plan.cycles *= (late / UNCROWDED_WORK).clamp(1.0, MAX_CROWDING);
        price_guesses(&mut plan, without);
    }
    // A front without a scalar loop has been judged with its split.
    let is_judged = !analysis.flat.exports.is_empty() && !plan.has(ChunkPhase::Serial);
    let most = if is_judged { without } else { margin * without.min(split) };
    (plan.cycles <= most).then_some(plan)
}

/// Adds what the groups and the stops of a loop are expected to cost, and sets the price of each wrong guess.
fn price_guesses(plan: &mut VectorPlan, without: f32) {
    let (analysis, lanes, weights) = (plan.analysis, plan.lanes as f32, &plan.cpu.target().weights);
    let of_group = |group: &SerialGroup| {
        let work: f32 = members(&group.members).map(|member| cost::work(&analysis.flat.function, member)).sum();
        let moves =
            weights.store * group.cells.len() as f32 + group.inputs(&analysis.flow, &analysis.producers).len() as f32;
        let chain = if group.habit == Habit::Calm { work / 2.0 } else { group.chain(analysis.flat) };
        let missed = if group.is_guessed() { weights.misprediction / weights.issue_width } else { 0.0 };
        chain.max((work + moves + LOOP_WORK) / weights.issue_width) * lanes + HAND_OVER + missed
    };
    let groups: Vec<(Habit, f32)> = analysis.groups.iter().map(|group| (group.habit, of_group(group))).collect();
    let of_habit = |habit| groups.iter().filter(|group| group.0 == habit).map(|group| group.1).sum::<f32>() / lanes;
    let is_invariant = |&&inst: &&Value| analysis.producers[inst] == Producer::Invariant;
    let copied: u32 = analysis.rings.iter().map(|ring| 4 * ring.length.div_ceil(plan.lanes) + 8).sum();
    let of_chunk = STOP_FOR_CELL * analysis.flat.cells.len() as f32 + copied as f32;
    let ahead = STOP_FOR_INVARIANT * analysis.flat.insts().iter().filter(is_invariant).count() as f32;
    let quiet = plan.cycles + of_habit(Habit::Moves) + of_chunk / plan.chunk as f32;
    let stop = STOP + of_chunk + ahead + quiet * lanes;
    let gain = (without - quiet).max(1.0);
    let price = |cycles: f32| ((1 << STATUS_BITS) as f32 * cycles / gain).ceil() as u32;
    plan.stop_price = price(stop * STOP_CAUTION);
    plan.correction_prices = groups.iter().map(|group| price(group.1 * CORRECTION_CAUTION)).collect();
    plan.cycles =
        quiet + CALM_MISSES * of_habit(Habit::Calm) + RESTING_MISSES * of_habit(Habit::Rests) + stop / QUIET_RUN;
}

/// The share of the iterations that compute each value, where branches on invariants skip some.
fn shares(plan: &VectorPlan) -> IndexVec<Value, f32> {
    let (flat, producers) = (plan.analysis.flat, &plan.analysis.producers);
    let mut shares = index_vec![0.0f32; flat.function.values.len()];
    for cell in &flat.cells {
        // Vectors repeat the work of a scalar loop only where they need its results.
        let is_scalar = plan.analysis.group(cell.before).is_some_and(|group| !group.is_guessed());
        shares[cell.before] = 1.0;
        shares[cell.after] = shares[cell.after].max(if is_scalar { 0.0 } else { 1.0 });
    }
    for &value in flat.insts().iter().rev() {
        let inst = &flat.function[value];
        if inst.has_effect() {
            shares[value] = 1.0;
        }
        let is_uniform = |arg: &Value| producers[*arg] == Producer::Invariant;
        let is_skipping = match inst.op {
            Op::Select => is_uniform(&inst.args[0]),
            Op::Binary(And | Or) => inst.ty == Type::BOOL && inst.args.iter().any(is_uniform),
            _ => false,
        };
        let share = shares[value] * if is_skipping { ARM_SHARE } else { 1.0 };
        inst.args.iter().for_each(|&arg| shares[arg] = shares[arg].max(share));
    }
    shares
}

/// What a step takes without vectors.
#[derive(Clone, Copy)]
pub struct ScalarCost {
    /// In simple instructions, and how many of those run in a cycle.
    pub work: f32,
    pub issue_width: f32,
    /// The cycles for which it waits for the step before, and those that it loses to mispredictions.
    pub waiting: f32,
    pub mispredicted: f32,
}

impl ScalarCost {
    pub fn of(step: &Function, context: &Context) -> ScalarCost {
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
        ScalarCost {
            work: work + branches - mispredicted + LOOP_WORK,
            issue_width: weights.issue_width,
            waiting: waiting(step, &facts, &frequencies, |_| true),
            mispredicted: mispredicted / weights.issue_width,
        }
    }

    pub fn cycles(self) -> f32 {
        (self.work / self.issue_width).max(self.waiting) + self.mispredicted
    }

    /// The cycles that vectors have to beat.
    pub fn bar(self, context: &Context) -> f32 {
        self.cycles() * if context.options.eager { EAGER_HANDICAP } else { 1.0 }
    }
}

/// The cycles for which a step waits for the one before, if it computes only the values that `is_counted` picks.
pub fn waiting(step: &Function, facts: &Facts, frequencies: &Frequencies, is_counted: impl Fn(Value) -> bool) -> f32 {
    let latency = |value| is_counted(value).then(|| cost::latency(step, value));
    CriticalPath::new(step, facts.cfg(), |block| frequencies[block] > SELDOM, latency).recurrence
}

fn vector_work(plan: &VectorPlan, value: Value) -> f32 {
    let (analysis, rounds) = (plan.analysis, plan.lanes.ilog2() as f32);
    let inst = &analysis.flat.function[value];
    match (analysis.producers[value], inst.op) {
        _ if plan.scalarised.contains(&value) => plan.lanes as f32 * (2.5 + cost::work(&analysis.flat.function, value)),
        (producer, op) if analysis.is_sliced(value) => match (producer, op) {
            (Producer::Cell(_), _) | (_, Op::Compare(_)) => SLICED_STATE,
            _ => SLICED_LOGIC,
        },
        (Producer::Cell(_), _) if let Some(group) = analysis.group(value) => {
            if group.is_guessed() {
                6.0
            } else {
                1.0
            }
        }
        (Producer::Cell(index), _) => match &analysis.recurrences[index] {
            Recurrence::Delay => 1.5,
            Recurrence::Scan(scan) if scan.is_reduction() => 1.0,
            Recurrence::Automaton(automaton) => {
                let each_state = members(&automaton.cycle).count() as f32 / 2.0 + 3.0;
                let table = if automaton.flags.is_empty() {
                    automaton.states() as f32 * each_state
                } else {
                    (1 << automaton.flags.len()) as f32
                };
                (3.0 * rounds + 5.0 + table) / automaton.digits.len() as f32
            }
            Recurrence::Scan(scan) if scan.op.is_none() && plan.stops() => 7.0,
            Recurrence::Scan(scan) if scan.scales => 6.0 * rounds + 4.0,
            Recurrence::Scan(scan) if matches!(scan.op, Some(Min | Max | Lesser | Greater)) => 4.0,
            _ => 2.5 * rounds + 3.0,
        },
        (Producer::Ring(_, RingAccess::Slot { .. }), _) => 5.0,
        (Producer::Table, _) => {
            4.0 + (index_length(&analysis.flat.function, inst.args[0]) * inst.ty.size() / 24) as f32
        }
        (_, Op::Binary(Quotient | Remainder)) => {
            if inst.ty.size() == 8 || analysis.flat.function.as_constant(inst.args[1]).is_none() { 16.0 } else { 10.0 }
        }
        (_, Op::Unary(UnaryOp::Popcount | UnaryOp::TrailingZeros)) => 14.0,
        (_, Op::Emit(_)) => 3.0 * inst.args.len() as f32,
        (_, Op::Guard(_)) => 1.0,
        _ if inst.can_fault() => 3.0,
        _ => cost::work(&analysis.flat.function, value),
    }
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
