//! Which way a branch goes, from what its condition asks and what its arms do.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::volatility::{Volatilities, Volatility};
use crate::l0::{Address, Block, Function, Op, RegionKind, Regions, Terminator, Value};
use crate::opt::edit;
use crate::opt::manager::Facts;
use crate::scalar::BinaryOp::{Add, AddWrap, Greater, Lesser, Max, Min, Sub, SubWrap};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::scalar::{BinaryOp, UnaryOp};

const EVEN: f32 = 0.5;
/// The probability of an arm that emits a record, where the other does not.
const REPORTS: f32 = 0.12;
/// Of one that sets a piece of state to a constant, which the other leaves alone: a new mode, a latch or a reset.
const SWITCHES: f32 = 0.19;
/// Of one that counts towards the limit that the branch tests, and stops there. It soon has.
const SATURATES: f32 = 0.08;
/// That a count has reached a limit.
const EXPIRES: f32 = 0.15;
/// That a magnitude is beyond a limit.
const EXCEEDS: f32 = 0.15;
/// That a number is one particular constant.
const HITS_CONSTANT: f32 = 0.3;
/// That a value differs from what is remembered of it, or from itself once it is limited.
const CHANGES: f32 = 0.17;
/// That a float is below a tiny limit, which is how code keeps from dividing by zero.
const VANISHES: f32 = 0.05;
const TINY: f64 = 1e-3;
const IS_NAN: f32 = 0.01;

/// An arm that holds more than this share of the step is what the step is for, and not rare.
const MAIN_SHARE: f32 = 0.4;
/// How much of an arm is read.
const MAX_ARM_BLOCKS: usize = 8;
const MAX_ARM_INSTRUCTIONS: usize = 64;

pub struct Directions<'a> {
    step: &'a Function,
    facts: &'a Facts,
    volatilities: &'a Volatilities,
    regions: &'a Regions,
    /// The immediate post-dominators, with loops taken to run at most once.
    meets_at: IndexVec<Block, Option<Block>>,
    /// The size of all that each block dominates.
    dominated: IndexVec<Block, usize>,
}

/// What always happens along one edge of a branch, before the edges meet again.
#[derive(Default)]
struct Arm {
    emits: bool,
    /// Assignments to the state, each with its value.
    assigns: SmallVec<[(Address, Value); 4]>,
    /// Also the cells that it assigns only along some ways.
    may_assign: SmallVec<[Address; 8]>,
}

impl Arm {
    fn touches(&self, cell: Address) -> bool {
        self.may_assign.contains(&cell)
    }
}

/// The probability of something for which there are two independent estimates, by Dempster's rule.
fn combine(a: f32, b: f32) -> f32 {
    a * b / (a * b + (1.0 - a) * (1.0 - b))
}

impl<'a> Directions<'a> {
    pub fn new(step: &'a Function, facts: &'a Facts, volatilities: &'a Volatilities, regions: &'a Regions) -> Self {
        let (cfg, count) = (facts.cfg(), step.blocks.len());
        let (mut meets_at, mut dominated): (IndexVec<Block, Option<Block>>, _) =
            (index_vec![None; count], index_vec![0; count]);
        for &block in cfg.order.iter().rev() {
            let edges = step[block].terminator.edges().iter().filter(|edge| !cfg.is_back_edge(block, edge.target));
            let meet = |a: Option<Block>, b: Option<Block>| {
                let (mut a, mut b) = (a?, b?);
                while a != b {
                    if cfg.rank(a) < cfg.rank(b) { a = meets_at[a]? } else { b = meets_at[b]? }
                }
                Some(a)
            };
            meets_at[block] = edges.map(|edge| Some(edge.target)).reduce(meet).flatten();
            dominated[block] += edit::size(step, [block]);
            if let Some(parent) = facts.dominators().parent(block) {
                dominated[parent] += dominated[block];
            }
        }
        Directions { step, facts, volatilities, regions, meets_at, dominated }
    }

    /// The probability that a block's branch takes its first edge.
    pub fn taken(&self, block: Block) -> f32 {
        let (taken, edges) = (self.leaning(block), self.step[block].terminator.edges());
        let Some(rarer) = edges.get(usize::from(taken > EVEN)).map(|edge| edge.target) else { return taken };
        let is_main = self.dominated[rarer] as f32 > MAIN_SHARE * self.dominated[Block::ENTRY] as f32;
        let is_own = self.facts.cfg().predecessors[rarer].len() == 1;
        if is_main && is_own && self.dominated[rarer] > MAX_ARM_INSTRUCTIONS / 2 { EVEN } else { taken }
    }

    /// The same, whatever the size of its arms.
    pub fn leaning(&self, block: Block) -> f32 {
        let Terminator::Branch { condition, ref edges, .. } = self.step[block].terminator else { return 1.0 };
        let loops = self.facts.loops();
        if loops.innermost[block].is_some_and(|id| edges.iter().any(|edge| !loops.contains(id, edge.target))) {
            return EVEN;
        }
        let [first, second] = [0, 1].map(|side| self.arm(block, edges[side].target));
        let by_records = match (first.emits, second.emits) {
            (true, false) => REPORTS,
            (false, true) => 1.0 - REPORTS,
            _ => EVEN,
        };
        let by_state = if self.saturates(condition, &first, &second) {
            SATURATES
        } else if self.saturates(condition, &second, &first) {
            1.0 - SATURATES
        } else {
            let by_arms = combine(self.by_switching(&first, &second), 1.0 - self.by_switching(&second, &first));
            combine(by_arms, self.by_condition(condition))
        };
        combine(by_records, by_state)
    }

    fn arm(&self, branch: Block, first: Block) -> Arm {
        let (mut arm, end) = (Arm::default(), self.meets_at[branch]);
        // Each with whether the arm always gets there.
        let mut blocks = SmallVec::<[(Block, bool); MAX_ARM_BLOCKS]>::new();
        let always = std::iter::successors(Some(first), |&block| self.meets_at[block]);
        blocks
            .extend(always.take_while(|&block| Some(block) != end).take(MAX_ARM_BLOCKS / 2).map(|block| (block, true)));
        let mut position = 0;
        while let Some(&(block, is_certain)) = blocks.get(position) {
            position += 1;
            for &inst in self.step[block].insts.iter().take(MAX_ARM_INSTRUCTIONS) {
                match (self.step[inst].op, self.step[inst].args.first()) {
                    (Op::Emit(_), _) => arm.emits |= is_certain,
                    // A marker stands where the source assigns to a cell that is now a value.
                    (Op::Store(cell) | Op::Bind(cell), Some(&value))
                        if self.regions[cell.region].kind == RegionKind::State =>
                    {
                        arm.may_assign.push(cell);
                        arm.assigns.extend(is_certain.then_some((cell, value)));
                    }
                    _ => {}
                }
            }
            for edge in self.step[block].terminator.edges() {
                let is_new = Some(edge.target) != end && blocks.iter().all(|&(known, _)| known != edge.target);
                blocks.extend((is_new && blocks.len() < MAX_ARM_BLOCKS).then_some((edge.target, false)));
            }
        }
        arm
    }

    /// How likely an arm is, by the constants that it assigns and the other does not.
    fn by_switching(&self, arm: &Arm, other: &Arm) -> f32 {
        let switches =
            |&(cell, value): &(Address, Value)| self.step.as_constant(value).is_some() && !other.touches(cell);
        if arm.assigns.iter().any(switches) { SWITCHES } else { EVEN }
    }

    fn saturates(&self, condition: Value, arm: &Arm, other: &Arm) -> bool {
        let Some((_, count, limit)) = self.step.as_comparison(condition) else { return false };
        let counts = |&(cell, value): &(Address, Value)| self.counted(value) == Some(count) && !other.touches(cell);
        self.volatilities.of(limit) == Volatility::Fixed && arm.assigns.iter().any(counts)
    }

    /// The integer that a value is a constant away from.
    fn counted(&self, value: Value) -> Option<Value> {
        let inst = &self.step[value];
        let counts = matches!(inst.op, Op::Binary(Add | AddWrap | Sub | SubWrap));
        (counts && self.step.as_integer(inst.args[1]).is_some()).then(|| inst.args[0])
    }

    /// How likely a condition is to hold, by what it asks.
    fn by_condition(&self, condition: Value) -> f32 {
        let (step, inst) = (self.step, &self.step[condition]);
        let (comparison, left, right) = match (inst.op, &inst.args[..]) {
            (Op::Compare(comparison), &[left, right]) => (comparison, left, right),
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), parts) => {
                let is_comparison = |&&part: &&Value| step.as_comparison(part).is_some();
                let parts = parts.iter().filter(is_comparison).map(|&part| self.by_condition(part));
                // A part can only make a conjunction rarer, and a disjunction more common.
                return parts.fold(EVEN, if op == BinaryOp::And { f32::min } else { f32::max });
            }
            _ => return EVEN,
        };
        let is_limit = self.volatilities.of(right) == Volatility::Fixed;
        let ty = step[right].ty.scalar;
        let is_tiny = ty.is_float()
            && step.as_constant(right).is_some_and(|bits| bits != 0 && (0.0..TINY).contains(&ty.to_float(bits)));
        let (rare_way, probability) = match comparison {
            Eq | Ne if left == right => (Ne, IS_NAN),
            // A byte is mostly an enum or a flag, of which any value may be the usual one.
            Eq | Ne if is_limit && step[left].ty.size() == 1 => return EVEN,
            Eq | Ne if is_limit && step[left].op == Op::Binary(BinaryOp::And) => return EVEN,
            Eq | Ne if is_limit => (Eq, if self.is_count(left) { EXPIRES } else { HITS_CONSTANT }),
            Eq | Ne if self.follows(left, right) || self.follows(right, left) => (Ne, CHANGES),
            Lt | Le | Gt | Ge if is_tiny => (Lt, VANISHES),
            Lt | Le | Gt | Ge if is_limit && step[left].op == Op::Unary(UnaryOp::Abs) => (Gt, EXCEEDS),
            Lt | Le | Gt | Ge if is_limit && self.is_count(left) && step.as_constant(right) != Some(0) => (Gt, EXPIRES),
            _ => return EVEN,
        };
        if comparison == rare_way || matches!((comparison, rare_way), (Ge, Gt) | (Le, Lt)) {
            probability
        } else {
            1.0 - probability
        }
    }

    /// Whether a value has just been counted up from what was remembered, or is a choice of that and others.
    fn is_count(&self, value: Value) -> bool {
        let is_counted = |value: Value| self.counted(value).is_some_and(|old| self.is_remembered(old));
        let inst = &self.step[value];
        match inst.op {
            Op::Select | Op::Binary(Min) => inst.args.iter().any(|&arg| is_counted(arg)),
            _ => is_counted(value),
        }
    }

    fn is_remembered(&self, value: Value) -> bool {
        match self.step[value].op {
            Op::Load(address) => self.regions[address.region].kind == RegionKind::State,
            op => op == Op::Param && matches!(self.volatilities.of(value), Volatility::Pattern | Volatility::History),
        }
    }

    /// Whether a value exists to keep up with another: it is state, or the other within limits.
    fn follows(&self, mut value: Value, other: Value) -> bool {
        if self.is_remembered(value) {
            return true;
        }
        for _ in 0..2 {
            let (Op::Binary(Min | Max | Lesser | Greater), &[a, b]) = (self.step[value].op, &self.step[value].args[..])
            else {
                return false;
            };
            if a == other || b == other {
                return true;
            }
            value = if self.volatilities.of(a) >= self.volatilities.of(b) { a } else { b };
        }
        false
    }
}
