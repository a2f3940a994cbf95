//! When converting a branch pays. Costs are in simple instructions, of which a wrong guess wastes about eighty.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Region;
use crate::l0::{Bias, Block, Function, Op, Terminator, Value};
use crate::opt::manager::Facts;
use crate::scalar::{BinaryOp, UnaryOp};

/// No region with more blocks than this pays.
pub const MOST_BLOCKS: usize = 24;

/// What a value follows, which tells how well a processor guesses a branch on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// Only constants, params, counters and the like.
    Pattern,
    /// State that earlier records have changed.
    History,
    /// The current record.
    Record,
}

pub struct Model {
    sources: IndexVec<Value, Source>,
}

impl Model {
    pub fn new(function: &Function, facts: &Facts) -> Model {
        let mut model = Model { sources: index_vec![Source::Pattern; function.values.len()] };
        // The second sweep starts from what the first found that a step leaves behind.
        for _ in 0..if function.carried.is_empty() { 1 } else { 2 } {
            let mut control = index_vec![Source::Pattern; function.blocks.len()];
            facts.cfg().order.iter().for_each(|&block| model.sweep(function, block, &mut control));
        }
        model
    }

    fn sweep(&mut self, function: &Function, block: Block, control: &mut IndexVec<Block, Source>) {
        for &inst in &function[block].insts {
            let own = match function[inst].op {
                Op::Load(_) | Op::CallExtern(_) => Source::Record,
                // A generator of random numbers needs no input to be erratic.
                Op::Binary(BinaryOp::MulWrap | BinaryOp::Xor) if function[inst].ty.scalar.size() >= 4 => Source::Record,
                _ => Source::Pattern,
            };
            self.sources[inst] = function[inst].args.iter().map(|&arg| self.sources[arg]).fold(own, Source::max);
        }
        let terminator = &function[block].terminator;
        if let Terminator::Return(results) = terminator {
            for (&param, &result) in function[Block::ENTRY].params[1..].iter().zip(results) {
                self.sources[param] = self.sources[result].min(Source::History);
            }
        }
        let choice = match terminator {
            Terminator::Branch { condition, .. } => self.sources[*condition],
            _ => control[block],
        };
        for edge in terminator.edges() {
            control[edge.target] = control[edge.target].max(choice);
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                self.sources[param] = self.sources[param].max(self.sources[arg]).max(choice);
            }
        }
    }

    /// Compares the converted code with the cheapest way through the branches.
    pub fn pays(&self, function: &Function, region: &Region) -> bool {
        let mut cheapest = FxHashMap::from_iter([(region.head, 0)]);
        let (mut total, mut allowance) = (0, 0);
        let mut passed: Vec<&[Value]> = Vec::new();
        for &block in [region.head].iter().chain(&region.inside) {
            let insts = if block == region.head { &[][..] } else { &function[block].insts };
            let (own, extra) = insts
                .iter()
                .map(|&inst| cost(function, inst))
                .fold((0, 0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
            total += own + extra;
            let terminator = &function[block].terminator;
            if let Terminator::Branch { condition, bias, .. } = terminator {
                allowance += self.allowance(*condition, *bias);
            }
            let through = cheapest[&block] + own;
            for edge in terminator.edges() {
                cheapest.entry(edge.target).and_modify(|least| *least = through.min(*least)).or_insert(through);
                passed.extend((edge.target == region.join).then_some(&edge.args[..]));
            }
        }
        for (position, &param) in function[region.join].params.iter().enumerate() {
            let is_defined = |value: &Value| function[*value].op != Op::Undefined;
            let mut values: Vec<Value> = passed.iter().map(|args| args[position]).filter(is_defined).collect();
            values.sort_unstable();
            values.dedup();
            total += values.len().saturating_sub(1) * if function[param].ty.scalar.is_float() { 2 } else { 1 };
        }
        total - cheapest[&region.join] <= allowance
    }

    /// The instructions that it is worth to be rid of a branch.
    fn allowance(&self, condition: Value, bias: Bias) -> usize {
        match (bias, self.sources.get(condition)) {
            (Bias::Likely | Bias::Unlikely, _) => 1,
            (Bias::Erratic, _) => 36,
            (_, Some(Source::Pattern)) => 4,
            (_, Some(Source::History)) => 6,
            (_, Some(Source::Record) | None) => 16,
        }
    }
}

/// What an instruction costs, and what running it under a condition adds.
fn cost(function: &Function, inst: Value) -> (usize, usize) {
    let data = &function[inst];
    match data.op {
        Op::Bind(_) | Op::Within(_) => (0, 0),
        Op::Binary(BinaryOp::Quotient | BinaryOp::Remainder) if function.as_constant(data.args[1]).is_some() => (4, 0),
        Op::Binary(BinaryOp::Quotient | BinaryOp::Remainder) => (24, 1),
        Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt) => (12, 0),
        Op::Store(_) => (1, 4),
        Op::Emit(_) => (2 * data.args.len() - 1, 2),
        _ => (1, usize::from(data.can_fault())),
    }
}
