//! When converting a branch pays. Costs are in simple instructions, of which a wrong guess wastes about eighty.
//!
//! Nothing says how often a branch is guessed wrongly, so conversion is allowed to waste a little in the worst case,
//! where the cheapest way is always taken. It may waste more where the condition looks erratic.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Hammock;
use crate::l0::{Bias, Block, Function, Op, Terminator, Value};
use crate::opt::cost;
use crate::opt::manager::Facts;
use crate::opt::predict::picks_a_case;
use crate::scalar::{BinaryOp, Comparison};

/// No hammock with more blocks than this pays.
pub const MAX_BLOCKS: usize = 24;
const FLOAT_SELECT_DELAY: f32 = 4.0;

/// What a value follows, which tells how well a processor guesses a branch on it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// Only constants, params, counters and the like.
    #[default]
    Pattern,
    /// State that earlier records have changed.
    History,
    /// The current record.
    Record,
}

#[derive(Clone, Copy, Default)]
struct Traits {
    source: Source,
    /// The carried cells that it needs, as bits, and the cycles by which it follows them.
    needs: u64,
    delay: f32,
    /// The carried cells whose next values need it.
    feeds: u64,
}

pub struct Profitability {
    traits: IndexVec<Value, Traits>,
    /// What the conversions within a block already waste.
    wasted: IndexVec<Block, f32>,
}

impl Profitability {
    pub fn new(function: &Function, facts: &Facts) -> Profitability {
        let traits = index_vec![Traits::default(); function.values.len()];
        let mut model = Profitability { traits, wasted: index_vec![0.0; function.blocks.len()] };
        let carried = function.carried_params();
        carried.iter().enumerate().for_each(|(cell, &param)| model.traits[param].needs = 1 << cell);
        let order = &facts.cfg().order;
        model.follow_all(function, order);
        if !carried.is_empty() {
            // The second sweep starts from what the first found that a step leaves behind.
            model.follow_all(function, order);
            order.iter().rev().for_each(|&block| model.trace_back(function, block));
        }
        model
    }

    fn follow_all(&mut self, function: &Function, order: &[Block]) {
        // What the branches that lead to each block follow.
        let mut control = index_vec![Source::Pattern; function.blocks.len()];
        order.iter().for_each(|&block| self.follow(function, block, &mut control));
    }

    /// Notes that a value comes that many cycles after one of its operands.
    fn absorb(&mut self, value: Value, operand: Value, delay: f32) {
        let (operand, own) = (self.traits[operand], &mut self.traits[value]);
        (own.source, own.needs) = (own.source.max(operand.source), own.needs | operand.needs);
        if operand.needs != 0 {
            own.delay = own.delay.max(operand.delay + delay);
        }
    }

    fn follow(&mut self, function: &Function, block: Block, control: &mut IndexVec<Block, Source>) {
        for &inst in &function[block].insts {
            let data = &function[inst];
            // A generator of random numbers needs no input to be erratic.
            let scrambles = matches!(data.op, Op::Binary(BinaryOp::MulWrap | BinaryOp::Xor)) && data.ty.size() >= 4;
            if scrambles || matches!(data.op, Op::Load(_) | Op::CallExtern(_)) {
                self.traits[inst].source = Source::Record;
            }
            data.args.iter().for_each(|&arg| self.absorb(inst, arg, cost::latency(function, inst)));
        }
        let terminator = &function[block].terminator;
        let choice = match terminator {
            Terminator::Branch { condition, .. } => self.traits[*condition].source,
            _ => control[block],
        };
        for edge in terminator.edges() {
            control[edge.target] = control[edge.target].max(choice);
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                self.traits[param].source = self.traits[param].source.max(choice);
                self.absorb(param, arg, 0.0);
            }
        }
        if let Terminator::Return(results) = terminator {
            for (cell, (&param, &result)) in function.carried_params().iter().zip(results).enumerate() {
                self.traits[param].source = self.traits[result].source.min(Source::History);
                self.traits[result].feeds |= 1 << cell;
            }
        }
    }

    fn trace_back(&mut self, function: &Function, block: Block) {
        for edge in function[block].terminator.edges() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                self.traits[arg].feeds |= self.traits[param].feeds;
            }
        }
        for &inst in function[block].insts.iter().rev() {
            function[inst].args.iter().for_each(|&arg| self.traits[arg].feeds |= self.traits[inst].feeds);
        }
    }

    fn traits(&self, value: Value) -> Traits {
        self.traits.get(value).copied().unwrap_or_default()
    }

    /// Whether the hammock is worth converting. If so, it is taken to be converted.
    pub fn accepts(&mut self, function: &Function, hammock: &Hammock) -> bool {
        // Converted stores chain one step to the next through memory, which even an erratic branch does not repay.
        let stores = function.insts_in(&hammock.inside).any(|inst| function[inst].is_store());
        let branches = hammock.blocks().filter_map(|block| match function[block].terminator {
            Terminator::Branch { condition, bias: Bias::Erratic, .. } if stores => Some((condition, Bias::Unknown)),
            Terminator::Branch { condition, bias, .. } => Some((condition, bias)),
            _ => None,
        });
        let branches: Vec<(Value, Bias)> = branches.collect();
        let waste = flattened_work(function, hammock) - self.cheapest_way(function, hammock)
            + self.added_delay(function, hammock, &branches) * cost::weights(function).issue_width;
        // Each later branch is reached less often.
        let allowances = branches.iter().rev().map(|&(condition, bias)| self.allowance(function, condition, bias));
        let accepts = waste <= allowances.fold(0.0, |later, own| own + later / 2.0);
        if accepts {
            self.wasted[hammock.head] += waste;
        }
        accepts
    }

    /// The least useful work on a way through a hammock.
    fn cheapest_way(&self, function: &Function, hammock: &Hammock) -> f32 {
        let mut cheapest = FxHashMap::<Block, f32>::from_iter([(hammock.head, 0.0)]);
        for block in hammock.blocks() {
            let own = if block == hammock.head { 0.0 } else { (work(function, block) - self.wasted[block]).max(0.0) };
            let through = cheapest[&block] + own;
            for edge in function[block].terminator.edges() {
                let least = cheapest.entry(edge.target).or_insert(through);
                *least = least.min(through);
            }
        }
        cheapest[&hammock.join]
    }

    /// The cycles that a recurrence gets longer by. A select makes the next step wait for its condition, where a
    /// branch is guessed.
    fn added_delay(&self, function: &Function, hammock: &Hammock, branches: &[(Value, Bias)]) -> f32 {
        let mut most: f32 = 0.0;
        for (position, &param) in function[hammock.join].params.iter().enumerate() {
            let edges = hammock.blocks().flat_map(|block| function[block].terminator.edges());
            let passed: Vec<Value> =
                edges.filter(|edge| edge.target == hammock.join).map(|edge| edge.args[position]).collect();
            for &(condition, _) in branches {
                let (chosen, choosing) = (self.traits(param), self.traits(condition));
                // A choice between the compared floats is a minimum or maximum. Any other goes by way of a mask.
                let is_extreme = passed.iter().all(|value| function[condition].args.contains(value));
                let select = if function[param].ty.scalar.is_float() && !is_extreme { FLOAT_SELECT_DELAY } else { 0.0 };
                if choosing.needs & chosen.feeds != 0 && passed.iter().any(|&value| value != passed[0]) {
                    most = most.max(choosing.delay + select - chosen.delay - 1.0);
                }
            }
        }
        most
    }

    /// The instructions that it is worth to be rid of a branch.
    fn allowance(&self, function: &Function, condition: Value, bias: Bias) -> f32 {
        match (bias, self.traits(condition).source, function[condition].op) {
            // Even a rare wrong guess costs more than this when each call brings one record.
            (Bias::Likely | Bias::Unlikely, Source::Record, _) => 12.0,
            (Bias::Likely | Bias::Unlikely, ..) => 1.0,
            (Bias::Erratic, ..) => 36.0,
            (_, Source::Pattern, _) => 4.0,
            (_, Source::History, _) => 5.0,
            _ if picks_a_case(function, condition) => 30.0,
            (_, _, Op::Compare(Comparison::Eq | Comparison::Ne)) => 7.0,
            _ => 12.0,
        }
    }
}

fn work(function: &Function, block: Block) -> f32 {
    function[block].insts.iter().map(|&inst| cost::work(function, inst)).sum()
}

/// The work of all ways through a hammock, and of the selects that choose among their results.
fn flattened_work(function: &Function, hammock: &Hammock) -> f32 {
    let mut total = 0.0;
    for &block in &hammock.inside {
        total +=
            work(function, block) + function[block].insts.iter().map(|&inst| predication(function, inst)).sum::<f32>();
    }
    let edges = hammock.blocks().flat_map(|block| function[block].terminator.edges());
    let ways_out: Vec<_> = edges.filter(|edge| edge.target == hammock.join).collect();
    for (position, &param) in function[hammock.join].params.iter().enumerate() {
        let mut values: Vec<Value> = ways_out.iter().map(|edge| edge.args[position]).collect();
        values.sort_unstable();
        values.dedup();
        // A checked sum is made to add nothing, and needs no select.
        values.retain(|&value| function[value].op != Op::Undefined && !function[value].can_fault());
        let select = if function[param].ty.scalar.is_float() { 2.0 } else { 1.0 };
        total += values.len().saturating_sub(1) as f32 * select;
    }
    total
}

/// What running an instruction under a condition adds to its work.
fn predication(function: &Function, inst: Value) -> f32 {
    match function[inst].op {
        // It becomes a load too, which waits for earlier stores to the same place.
        Op::Store(_) => 6.0,
        Op::Emit(_) => 2.0,
        _ if function[inst].can_fault() => 1.0,
        _ => 0.0,
    }
}
