//! How quickly each value of a step changes, which tells how well a processor predicts a branch on it.

use index_vec::{IndexVec, index_vec};

use crate::l0::analysis::Cfg;
use crate::l0::{Block, Function, Op, RegionKind, Regions, Role, Terminator, Value};
use crate::scalar::{BinaryOp, Comparison, UnaryOp};

/// The shares of mispredictions to expect, by what a condition asks.
const OF_PATTERN: f32 = 0.01;
const OF_HISTORY: f32 = 0.02;
const OF_NOISE: f32 = 0.4;
/// Which of a few cases a record is, by an enum, a flag or a bit.
const OF_CASE: f32 = 0.35;
/// Whether it matches some other value.
const OF_MATCH: f32 = 0.07;
/// Whether it is beyond a fixed limit.
const OF_THRESHOLD: f32 = 0.15;
/// Which of two changing quantities is the greater.
const OF_RACE: f32 = 0.25;

/// A byte that is compared with a number below this is taken for an enum or a flag.
const FEW_CASES: u64 = 8;
/// A step that asks more questions of its record than this mostly checks that all is well, and gets the same answers
/// again and again. The misses of that many questions are then shared among all.
const OPEN_QUESTIONS: f32 = 3.0;
/// How many `And`s, `Or`s and `Not`s deep a condition is read.
const MAX_DEPTH: u32 = 3;

/// What a value follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    /// Only constants and params.
    Fixed,
    /// Also counters of steps, and the like.
    Pattern,
    /// State that earlier records have changed.
    History,
    /// The current record.
    Record,
    /// A hash, or a generator of random numbers.
    Noise,
}

/// What is known of the branches that lead to a block.
#[derive(Clone, Copy)]
struct Control {
    follows: Volatility,
    is_race: bool,
}

pub struct Volatilities {
    of_value: IndexVec<Value, Volatility>,
    /// What the misses of a question about the record are scaled by.
    dilution: f32,
}

impl Volatilities {
    pub fn new(step: &Function, cfg: &Cfg, regions: &Regions) -> Volatilities {
        let mut this = Volatilities { of_value: index_vec![Volatility::Fixed; step.values.len()], dilution: 1.0 };
        let of_params = if step.role == Role::Step { Volatility::Pattern } else { Volatility::Record };
        step[Block::ENTRY].params.iter().for_each(|&param| this.of_value[param] = of_params);
        // The second sweep starts from what the first found that a step leaves behind.
        for _ in 0..if step.carried.is_empty() { 1 } else { 2 } {
            let mut control = index_vec![Control { follows: Volatility::Fixed, is_race: false }; step.blocks.len()];
            cfg.order.iter().for_each(|&block| this.follow(step, block, regions, &mut control));
        }
        let selects = step.insts().filter(|&inst| step[inst].op == Op::Select).map(|select| step[select].args[0]);
        let branches = step.blocks.iter().filter_map(|block| match block.terminator {
            Terminator::Branch { condition, .. } => Some(condition),
            _ => None,
        });
        let questions = selects.chain(branches).filter(|&condition| this.of(condition) == Volatility::Record).count();
        this.dilution = (OPEN_QUESTIONS / questions as f32).min(1.0);
        this
    }

    /// Whether the step asks so many questions of its record that few of them can be open.
    pub fn mostly_checks(&self) -> bool {
        self.dilution < 1.0
    }

    pub fn of(&self, value: Value) -> Volatility {
        self.of_value[value]
    }

    fn raise(&mut self, value: Value, to: Volatility) {
        self.of_value[value] = self.of_value[value].max(to);
    }

    fn follow(&mut self, step: &Function, block: Block, regions: &Regions, control: &mut IndexVec<Block, Control>) {
        for &value in &step[block].insts {
            let inst = &step[value];
            let operands = inst.args.iter().map(|&arg| self.of(arg)).max().unwrap_or(Volatility::Fixed);
            let own = match inst.op {
                Op::Load(address) => match regions[address.region].kind {
                    RegionKind::Params | RegionKind::Constant => operands,
                    RegionKind::State => operands.clamp(Volatility::History, Volatility::Record),
                    _ => Volatility::Record,
                },
                Op::CallExtern(_) | Op::Call(_) => Volatility::Record,
                _ if scrambles(step, value) && operands > Volatility::Fixed => Volatility::Noise,
                _ => operands,
            };
            self.raise(value, own);
        }
        let terminator = &step[block].terminator;
        let Control { follows: choice, is_race } = match *terminator {
            Terminator::Branch { condition, .. } => {
                let ordering = step
                    .as_comparison(condition)
                    .filter(|(asked, ..)| !matches!(asked, Comparison::Eq | Comparison::Ne));
                Control {
                    follows: self.of(condition),
                    is_race: ordering.is_some_and(|(_, left, right)| self.is_race(step, left, right)),
                }
            }
            _ => control[block],
        };
        for edge in terminator.edges() {
            let target = &mut control[edge.target];
            *target = Control { follows: target.follows.max(choice), is_race: target.is_race || is_race };
            for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                // What was merely chosen by the record is no more restless than a mode is, unless a race chose it.
                let chosen = if choice == Volatility::Record && !target.is_race && step[param].ty.scalar.is_integer() {
                    Volatility::History
                } else {
                    choice
                };
                self.raise(param, self.of(arg).max(chosen));
            }
        }
        if let Terminator::Return(results) = terminator {
            for (&param, &result) in step.carried_params().iter().zip(results) {
                self.raise(param, self.of(result).min(Volatility::History));
            }
        }
    }

    /// The share of runs in which a branch on the condition is expected to be mispredicted.
    pub fn misses(&self, step: &Function, condition: Value) -> f32 {
        self.misses_within(step, condition, MAX_DEPTH)
    }

    fn misses_within(&self, step: &Function, condition: Value, depth: u32) -> f32 {
        match self.of(condition) {
            Volatility::Fixed => return 0.0,
            Volatility::Pattern => return OF_PATTERN,
            Volatility::History => return OF_HISTORY,
            Volatility::Noise => return OF_NOISE,
            Volatility::Record => {}
        }
        let share = match (step[condition].op, &step[condition].args[..]) {
            (Op::Binary(_) | Op::Unary(UnaryOp::Not), parts) if depth > 0 => {
                return parts.iter().map(|&part| self.misses_within(step, part, depth - 1)).fold(0.0, f32::max);
            }
            (Op::Compare(Comparison::Eq | Comparison::Ne), &[value, other]) => {
                if picks_a_case(step, value, other) {
                    OF_CASE
                } else {
                    OF_MATCH
                }
            }
            // A race is no check, so it is hardly more predictable for having many others beside it.
            (Op::Compare(_), &[left, right]) if self.is_race(step, left, right) => {
                return OF_RACE * self.dilution.sqrt().sqrt();
            }
            _ => OF_THRESHOLD,
        };
        (share * self.dilution).max(OF_HISTORY)
    }

    /// Whether an ordering compares two changing quantities, or their difference with zero.
    fn is_race(&self, step: &Function, left: Value, right: Value) -> bool {
        let is_difference = matches!(step[left].op, Op::Binary(BinaryOp::Sub | BinaryOp::SubWrap));
        self.of(left).min(self.of(right)) > Volatility::Fixed || is_difference && step.as_constant(right) == Some(0)
    }
}

/// Whether an instruction mixes bits as hashes do: by an exclusive or of words, or a product with a huge constant.
fn scrambles(step: &Function, value: Value) -> bool {
    let inst = &step[value];
    let is_huge = |factor: i128| factor.abs() > i128::from(u16::MAX);
    inst.ty.size() >= 4
        && match inst.op {
            Op::Binary(BinaryOp::Xor) => true,
            Op::Binary(BinaryOp::MulWrap) => step.as_integer(inst.args[1]).is_some_and(is_huge),
            _ => false,
        }
}

/// Whether testing a value for equality with another picks among a few cases.
fn picks_a_case(step: &Function, value: Value, case: Value) -> bool {
    match (step[value].op, &step[value].args[..], step.as_constant(case)) {
        (Op::Load(_), [], Some(..FEW_CASES)) => step[value].ty.size() == 1,
        (Op::Binary(BinaryOp::And), &[_, mask], Some(_)) => step.as_constant(mask).is_some_and(u64::is_power_of_two),
        _ => false,
    }
}
