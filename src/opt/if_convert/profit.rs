//! When converting a hammock pays. All costs are in simple instructions.
//!
//! A branch that is predicted costs next to nothing, and a program that is mostly quiet takes the cheapest way through
//! it. So selects must beat that way, with only the expected mispredictions on their side.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hammock::{Hammock, Pair};
use crate::l0::analysis::{Cfg, Frequencies};
use crate::l0::{Block, Function, Op, Terminator, Type, Value};
use crate::opt::cost::{self, CriticalPath};
use crate::opt::manager::{Context, Facts};
use crate::opt::predict::{Prediction, predictions};

/// No hammock with more blocks than this pays.
pub const MAX_BLOCKS: usize = 24;
/// The most mispredictions that a store's arm is credited with. Converted stores chain one step to the next through
/// memory, which even an erratic branch does not repay.
const MAX_MISSES_WITH_STORES: f32 = 0.15;
/// One by an index also dirties a line of a table that would only have been read.
const MAX_MISSES_WITH_INDEXED_STORES: f32 = 0.03;
/// What an eager build takes every branch to cost.
const EAGER_GAIN: f32 = 50.0;

/// How a value is tied to the state.
#[derive(Clone, Copy, Default)]
struct Ties {
    /// The carried cells that it needs, and those whose next values need it, as bits that cells may share.
    needs: u64,
    feeds: u64,
    /// Whether it can be a cell that the step has not changed.
    can_be_unchanged: bool,
    /// Whether anything but a branch uses it.
    is_data: bool,
    /// Whether only cold code needs it.
    is_for_cold_code: bool,
}

pub struct Profit {
    predictions: IndexVec<Block, Prediction>,
    ties: IndexVec<Value, Ties>,
    path: CriticalPath,
    /// For each bit of a cell, the cycles by which its recurrence can still grow before a step waits for that and not for
    /// its work.
    slack: [f32; u64::BITS as usize],
    /// What the conversions within a block already waste.
    wasted: IndexVec<Block, f32>,
    is_eager: bool,
}

impl Profit {
    pub fn new(step: &Function, facts: &Facts, context: &Context) -> Profit {
        let path = CriticalPath::new(step, facts.cfg(), |_| true, |value| Some(cost::latency(step, value)));
        let frequencies = Frequencies::new(step, facts.cfg(), facts.loops(), |_| None);
        let all_work: f32 = step.blocks.indices().map(|block| frequencies[block] * work(step, block)).sum();
        let (predictions, mut ties) = (predictions(step, facts, context), ties(step, &facts.cfg().order));
        ties.iter_mut()
            .zip(needed_by_hot_code(step, facts.cfg(), &predictions))
            .for_each(|(ties, is_needed)| ties.is_for_cold_code = !is_needed);
        Profit {
            predictions,
            ties,
            slack: [(all_work / cost::weights(step).issue_width - path.recurrence).max(0.0); _],
            path,
            wasted: index_vec![0.0; step.blocks.len()],
            is_eager: context.options.eager,
        }
    }

    fn ties(&self, value: Value) -> Ties {
        self.ties.get(value).copied().unwrap_or_default()
    }

    /// Whether the hammock is worth converting. If so, it is taken to be converted.
    pub fn accepts(&mut self, step: &Function, hammock: &Hammock) -> bool {
        if self.can_sink(step, hammock) {
            self.predictions[hammock.head].taken = 1.0;
            return true;
        }
        let (useful, gain) = self.with_branches(step, hammock);
        let delay = self.added_delay(step, hammock);
        let feeds = step[hammock.join].params.iter().fold(0, |cells, &param| cells | self.ties(param).feeds);
        let cells = (0..self.slack.len()).filter(|cell| feeds >> cell & 1 == 1);
        let slack = cells.clone().map(|cell| self.slack[cell]).fold(f32::INFINITY, f32::min);
        let lost = (delay - slack).max(0.0) * cost::weights(step).issue_width;
        let waste = self.with_selects(step, hammock) - useful + lost;
        let accepts = waste <= if self.is_eager { EAGER_GAIN } else { gain };
        if accepts {
            cells.for_each(|cell| self.slack[cell] = (self.slack[cell] - delay).max(0.0));
            self.wasted[hammock.head] += waste;
            self.predictions[hammock.head].taken = 1.0;
        }
        accepts
    }

    /// Whether a hammock in hot code only makes values for cold code. As selects they can move there.
    fn can_sink(&self, step: &Function, hammock: &Hammock) -> bool {
        let is_pure = |inst: Value| step[inst].is_marker() || !step[inst].has_effect();
        let params = &step[hammock.join].params;
        !params.is_empty()
            && params.iter().all(|&param| self.ties(param).is_for_cold_code)
            && !self.ties(step[hammock.head].terminator.operands()[0]).is_for_cold_code
            && step.insts_in(&hammock.inside).all(is_pure)
    }

    /// Whether computing both conditions of a pair costs less than the first one's branch.
    pub fn accepts_pair(&self, step: &Function, &Pair { outer, inner, sides }: &Pair) -> bool {
        let (weights, first) = (cost::weights(step), self.predictions[outer]);
        let to_make_bool = |block: Block, side: usize| {
            let condition = step[block].terminator.operands()[0];
            let is_in_flags = step.as_comparison(condition).is_some() && !self.ties(condition).is_data;
            // A bool that leads on where it is false has to be negated.
            if is_in_flags { weights.materialised_condition } else { side as f32 }
        };
        let waste = work(step, inner) * first.of_edge(1 - sides[0])
            + to_make_bool(outer, sides[0])
            + to_make_bool(inner, sides[1])
            + 1.0;
        let is_open = !first.is_cold(0) && !first.is_cold(1);
        self.is_eager || is_open && self.predictions[inner].is_cold(sides[1]) && waste <= first.cost(weights)
    }

    /// The work on the cheapest way that is not cold, and what the branches are expected to cost.
    fn with_branches(&self, step: &Function, hammock: &Hammock) -> (f32, f32) {
        let weights = cost::weights(step);
        let most_misses = |inst: Value| match step[inst].place() {
            _ if !step[inst].is_store() => 1.0,
            Some(_) => MAX_MISSES_WITH_INDEXED_STORES,
            None => MAX_MISSES_WITH_STORES,
        };
        let most_misses = step.insts_in(&hammock.inside).map(most_misses).fold(1.0, f32::min);
        // For each block, the least work on a way there and how often it is reached.
        let mut reached = FxHashMap::<Block, (f32, f32)>::from_iter([(hammock.head, (0.0, 1.0))]);
        let mut branches = 0.0;
        for block in hammock.blocks() {
            let ((before, share), prediction) = (reached[&block], self.predictions[block]);
            let own = if block == hammock.head { 0.0 } else { (work(step, block) - self.wasted[block]).max(0.0) };
            let edges = step[block].terminator.edges();
            if edges.len() > 1 {
                let misses = prediction.misses.min(most_misses);
                branches += share * Prediction { misses, ..prediction }.cost(weights);
            }
            for (side, edge) in edges.iter().enumerate() {
                let (least, total) = reached.entry(edge.target).or_insert((f32::INFINITY, 0.0));
                *total += share * prediction.of_edge(side);
                if !prediction.is_cold(side) {
                    *least = least.min(before + own);
                }
            }
        }
        (reached[&hammock.join].0, branches)
    }

    /// The work of all ways through a hammock, and of the selects that choose among their results.
    fn with_selects(&self, step: &Function, hammock: &Hammock) -> f32 {
        let inner_branches = hammock.inside.iter().filter(|&&block| step[block].terminator.edges().len() > 1).count();
        let asked = step.as_comparison(step[hammock.head].terminator.operands()[0]);
        let has_mask = inner_branches == 0 && asked.is_some_and(|(_, left, _)| step[left].ty.scalar.is_float());
        let mut choosing: f32 = step.insts_in(&hammock.inside).map(|inst| predication(step, inst)).sum();
        for &join in hammock.inside.iter().chain([&hammock.join]) {
            let edges = hammock.edges_to(step, join);
            for (position, &param) in step[join].params.iter().enumerate() {
                choosing += self.choice(step, param, edges.clone().map(|edge| edge.args[position]).collect(), has_mask);
            }
        }
        let arms: f32 = hammock.inside.iter().map(|&block| work(step, block)).sum();
        if choosing == 0.0 {
            // Nothing is chosen, so the tests will be dead or go to the branches that use them.
            return (arms - inner_branches as f32).max(0.0);
        }
        // One condition can stay in the flags. Several have to be made into bools and combined.
        let conditions = if inner_branches == 0 { 0 } else { inner_branches + 1 };
        arms + choosing + conditions as f32 * cost::weights(step).materialised_condition
    }

    /// The work of choosing a parameter among the values that it gets. A comparison of floats gives the mask that a
    /// choice of floats needs. Any other condition has to be made into one.
    fn choice(&self, step: &Function, param: Value, mut values: SmallVec<[Value; 8]>, has_mask: bool) -> f32 {
        let weights = cost::weights(step);
        values.sort_unstable();
        values.dedup();
        values.retain(|value| step[*value].op != Op::Undefined);
        let are_constants = values.iter().all(|&value| step.as_constant(value).is_some());
        let select = match step[param].ty {
            _ if values.len() < 2 => return 0.0,
            // It is the condition itself.
            Type::BOOL if are_constants => return if self.ties(param).is_data { 1.0 } else { 0.0 },
            Type::BOOL if self.ties(param).is_data => 1.0,
            ty if ty.scalar.is_float() && has_mask => weights.float_select,
            ty if ty.scalar.is_float() => weights.float_select + weights.materialised_condition + weights.extension,
            // One of them has to be put in a register first.
            _ if are_constants => weights.select + 1.0,
            _ => weights.select,
        };
        // A branch need not touch a cell that it leaves as it is.
        let rewrites = values.iter().any(|&value| self.ties(value).can_be_unchanged);
        // A checked sum is made to add nothing, and needs no select.
        let is_neutralised =
            |value: Value| step[value].can_fault() && step[value].args.iter().any(|arg| values.contains(arg));
        let selects = values.iter().filter(|&&value| !is_neutralised(value)).count().saturating_sub(1);
        selects as f32 * select + if rewrites { weights.store } else { 0.0 }
    }

    /// The cycles that a recurrence gets longer by. A select makes the next step wait for its condition, where a
    /// branch is predicted.
    fn added_delay(&self, step: &Function, hammock: &Hammock) -> f32 {
        let conditions = hammock.blocks().filter_map(|block| match step[block].terminator {
            Terminator::Branch { condition, .. } => Some((condition, self.predictions[block].misses)),
            _ => None,
        });
        let mut most: f32 = 0.0;
        for (position, &param) in step[hammock.join].params.iter().enumerate() {
            let mut passed = hammock.edges_to(step, hammock.join).map(|edge| edge.args[position]);
            let Some(first) = passed.next().filter(|&first| passed.clone().any(|value| value != first)) else {
                continue;
            };
            let waits_for = |&(condition, _): &(Value, f32)| self.ties(condition).needs & self.ties(param).feeds != 0;
            for (condition, misses) in conditions.clone().filter(waits_for) {
                // A choice between the compared floats is a minimum or maximum. Any other goes by way of a mask.
                let is_extreme = passed.clone().chain([first]).all(|value| step[condition].args.contains(&value));
                let is_masked = step[param].ty.scalar.is_float() && !is_extreme;
                let select = if is_masked { step.cpu.target().latencies.float_select } else { 0.0 };
                if let Some((chooses, chosen)) = self.path.ready(condition).zip(self.path.ready(param)) {
                    // Where the branch is mispredicted, the next step waits for the condition too.
                    most = most.max((chooses + select - chosen - 1.0) * (1.0 - 2.0 * misses));
                }
            }
        }
        most
    }
}

fn ties(step: &Function, order: &[Block]) -> IndexVec<Value, Ties> {
    let mut ties = index_vec![Ties::default(); step.values.len()];
    let bit = |cell: usize| 1 << (cell as u32 % u64::BITS);
    for (cell, &param) in step.carried_params().iter().take(step.carried.len()).enumerate() {
        ties[param] = Ties { needs: bit(cell), can_be_unchanged: true, ..Ties::default() };
    }
    let passed = |block: Block| {
        let edges = step[block].terminator.edges().iter();
        edges.flat_map(|edge| step[edge.target].params.iter().copied().zip(edge.args.iter().copied()))
    };
    let computed = |block: Block| {
        let insts = step[block].insts.iter().filter(|&&inst| !step[inst].is_marker());
        insts.flat_map(|&inst| step[inst].args.iter().map(move |&arg| (inst, arg)))
    };
    for &block in order {
        computed(block).for_each(|(inst, arg)| ties[inst].needs |= ties[arg].needs);
        for (param, arg) in passed(block) {
            ties[param].needs |= ties[arg].needs;
            ties[param].can_be_unchanged |= ties[arg].can_be_unchanged;
        }
    }
    for &block in order.iter().rev() {
        if let Terminator::Return(results) = &step[block].terminator {
            for (cell, &result) in results.iter().enumerate() {
                ties[result].feeds |= bit(cell);
                ties[result].is_data = true;
            }
        }
        for (user, used) in passed(block).chain(computed(block).rev()) {
            ties[used].feeds |= ties[user].feeds;
            ties[used].is_data = true;
        }
    }
    ties
}

/// For each value, whether an effect or a branch in a block that is not cold needs it.
fn needed_by_hot_code(step: &Function, cfg: &Cfg, predictions: &IndexVec<Block, Prediction>) -> IndexVec<Value, bool> {
    let (mut is_hot, mut is_needed) = (index_vec![false; step.blocks.len()], index_vec![false; step.values.len()]);
    is_hot[Block::ENTRY] = true;
    for &block in &cfg.order {
        for (side, edge) in step[block].terminator.edges().iter().enumerate() {
            is_hot[edge.target] |= is_hot[block] && !predictions[block].is_cold(side);
        }
    }
    for &block in cfg.order.iter().rev() {
        let terminator = &step[block].terminator;
        terminator.operands().iter().for_each(|&operand| is_needed[operand] |= is_hot[block]);
        for edge in terminator.edges() {
            for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                is_needed[arg] |= is_hot[block] && (is_needed[param] || cfg.is_back_edge(block, edge.target));
            }
        }
        for &inst in step[block].insts.iter().rev().filter(|&&inst| is_hot[block] && !step[inst].is_marker()) {
            if is_needed[inst] || step[inst].has_effect() {
                step[inst].args.iter().for_each(|&arg| is_needed[arg] = true);
            }
        }
    }
    is_needed
}

fn work(step: &Function, block: Block) -> f32 {
    step[block].insts.iter().map(|&inst| cost::work(step, inst)).sum()
}

/// What running an instruction under a condition adds to its work.
fn predication(step: &Function, inst: Value) -> f32 {
    let weights = cost::weights(step);
    match step[inst].op {
        // It becomes a load and a select too, and the load waits for earlier stores to the same place.
        Op::Store(_) => 2.0 * weights.store + weights.select,
        Op::Emit(_) => weights.materialised_condition,
        _ if step[inst].can_fault() => weights.select,
        _ => 0.0,
    }
}
