//! Which way a branch goes, from what its condition asks and what its arms do.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::counts::{Counts, counted_from};
use super::volatility::{Volatilities, Volatility};
use crate::l0::analysis::PostDominators;

use crate::l0::{Address, Block, Function, Op, RegionKind, Regions, Terminator, Type, Value};
use crate::opt::edit;
use crate::opt::manager::Facts;
use crate::scalar::BinaryOp::{Div, Greater, Lesser, Max, Min, Quotient, Remainder, Sub, SubWrap};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::scalar::{BinaryOp, UnaryOp};

const EVEN: f32 = 0.5;
/// The probability of an arm that emits a record, where the other does not.
const REPORTS: f32 = 0.12;
/// Of one that sets a piece of state to a constant, which the other leaves alone: a new mode, a latch or a reset.
const SWITCHES: f32 = 0.19;
/// Of one that adds to a count which the other starts again: for how long something has been wrong.
const PROLONGS: f32 = 0.19;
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
/// What is left of the other outcome where a flag is set outright.
const DOUBT: f32 = 0.01;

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
    post_dominators: PostDominators,
    counts: Counts,
    /// The probability of each block's first edge, whatever the size of its arms.
    leanings: IndexVec<Block, f32>,
    /// The probability that each bool among the joins' parameters holds.
    flags: IndexVec<Value, f32>,
    /// The size of all that each block dominates.
    dominated: IndexVec<Block, usize>,
}

/// What always happens along one edge of a branch, before the edges meet again.
#[derive(Default)]
struct Arm {
    emits: bool,

    /// The cell of a streak that it makes longer.
    prolongs: Option<Address>,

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
        let mut dominated = index_vec![0; count];
        for &block in cfg.order.iter().rev() {
            dominated[block] += edit::size(step, [block]);
            if let Some(parent) = facts.dominators().parent(block) {
                dominated[parent] += dominated[block];
            }
        }
        let mut this = Directions {
            step,
            facts,
            volatilities,
            regions,
            post_dominators: PostDominators::new(step, cfg),
            counts: Counts::new(step, cfg, regions),
            leanings: index_vec![1.0; count],
            flags: index_vec![EVEN; step.values.len()],
            dominated,
        };
        this.propagate();
        this
    }

    /// Estimates the branches in order, so that a test of a flag can go by the ways on which that was set.
    fn propagate(&mut self) {
        let (step, cfg) = (self.step, self.facts.cfg());
        let mut reached: IndexVec<Block, f32> = index_vec![0.0; step.blocks.len()];
        reached[Block::ENTRY] = 1.0;
        for &block in &cfg.order {
            self.leanings[block] = self.estimate(block);
            let taken = self.taken(block);
            for (edge, share) in step[block].terminator.edges().iter().zip([taken, 1.0 - taken]) {
                if cfg.is_back_edge(block, edge.target) {
                    continue;
                }
                let share = (share * reached[block]).max(f32::MIN_POSITIVE);
                reached[edge.target] += share;
                for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                    if step[param].ty == Type::BOOL && !cfg.is_loop_header(edge.target) {
                        let chance = self.by_condition(arg);
                        self.flags[param] += (chance - self.flags[param]) * share / reached[edge.target];
                    }
                }
            }
        }
    }

    /// The probability that a block's branch takes its first edge.
    pub fn taken(&self, block: Block) -> f32 {
        let (taken, terminator) = (self.leaning(block), &self.step[block].terminator);
        let Terminator::Branch { condition, edges, .. } = terminator else { return taken };
        let rarer = edges[usize::from(taken > EVEN)].target;
        let is_main = self.dominated[rarer] as f32 > MAIN_SHARE * self.dominated[Block::ENTRY] as f32;
        let is_own = self.facts.cfg().predecessors[rarer].len() == 1;
        let is_change = || match self.step.as_comparison(*condition) {
            Some((comparison @ (Eq | Ne), left, right)) => {
                (comparison == Eq) == (taken > EVEN) && self.is_change(left, right)
            }
            _ => false,
        };
        if is_main && is_own && self.dominated[rarer] > MAX_ARM_INSTRUCTIONS / 2 && !is_change() { EVEN } else { taken }
    }

    /// The same, whatever the size of its arms.
    pub fn leaning(&self, block: Block) -> f32 {
        self.leanings[block]
    }

    fn estimate(&self, block: Block) -> f32 {
        let Terminator::Branch { condition, ref edges, .. } = self.step[block].terminator else { return 1.0 };
        let loops = self.facts.loops();
        if loops.innermost[block].is_some_and(|id| edges.iter().any(|edge| !loops.contains(id, edge.target))) {
            return EVEN;
        }
        let [first, second] = [0, 1].map(|side| self.arm(block, edges[side].target));
        let of_arms = |rule: &dyn Fn(&Arm, &Arm) -> f32| combine(rule(&first, &second), 1.0 - rule(&second, &first));
        let by_records = of_arms(&|arm, other| if arm.emits && !other.emits { REPORTS } else { EVEN });
        let by_saturation = of_arms(&|arm, other| if self.saturates(condition, arm, other) { SATURATES } else { EVEN });
        let by_divisor =
            |side: usize| if self.guards_division(condition, edges[side].target) { 1.0 - VANISHES } else { EVEN };
        let by_division = combine(by_divisor(0), 1.0 - by_divisor(1));
        let by_state = if by_saturation != EVEN {
            by_saturation
        } else {
            combine(of_arms(&|arm, other| self.by_assignments(condition, arm, other)), self.by_condition(condition))
        };
        combine(by_records, combine(by_state, by_division))
    }

    /// Whether a condition is there to keep an arm from dividing by zero.
    fn guards_division(&self, condition: Value, arm: Block) -> bool {
        let step = self.step;
        let Some((_, left, right)) = step.as_comparison(condition) else { return false };
        let is_tested = |divisor: Value| match (step[divisor].op, &step[divisor].args[..]) {
            _ if divisor == left => step.as_constant(right) == Some(0),
            (Op::Convert, &[number]) => number == left && step.as_constant(right) == Some(0),
            (Op::Binary(Sub | SubWrap), &[a, b]) => [(a, b), (b, a)].contains(&(left, right)),
            _ => false,
        };
        let divides = |&inst: &Value| {
            matches!(step[inst].op, Op::Binary(Div | Quotient | Remainder)) && is_tested(step[inst].args[1])
        };
        self.facts.cfg().predecessors[arm].len() == 1 && step[arm].insts.iter().take(MAX_ARM_INSTRUCTIONS).any(divides)
    }

    fn arm(&self, branch: Block, first: Block) -> Arm {
        let (mut arm, end) = (Arm::default(), self.post_dominators.parent(branch));
        // Each with whether the arm always gets there.
        let mut blocks = SmallVec::<[(Block, bool); MAX_ARM_BLOCKS]>::new();
        let always = self.post_dominators.from(first);
        blocks
            .extend(always.take_while(|&block| Some(block) != end).take(MAX_ARM_BLOCKS / 2).map(|block| (block, true)));
        let mut position = 0;
        while let Some(&(block, is_certain)) = blocks.get(position) {
            position += 1;
            for &inst in self.step[block].insts.iter().take(MAX_ARM_INSTRUCTIONS) {
                match (self.step[inst].op, self.step[inst].args.first()) {
                    (Op::Emit(_), _) => arm.emits |= is_certain,
                    _ if is_certain && self.counts.is_streak(inst) => arm.prolongs = self.counts.cell(inst),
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

    /// How likely an arm is, by what it assigns and the other does not.
    fn by_assignments(&self, condition: Value, arm: &Arm, other: &Arm) -> f32 {
        let step = self.step;
        let is_reset =
            |cell: Address| other.assigns.iter().any(|&(to, value)| to == cell && step.as_constant(value) == Some(0));
        let counted = arm
            .assigns
            .iter()
            .find(|&&(cell, value)| self.counts.is_count(value) && step[value].op != Op::Param && is_reset(cell));
        let streak = arm.prolongs.or(counted.map(|&(cell, _)| cell));
        // A count that decides its own end goes round a cycle.
        let tested = step.as_comparison(condition).and_then(|(_, left, _)| self.counts.cell(left));
        if arm.assigns.iter().any(|&(cell, value)| step.as_constant(value).is_some() && !other.touches(cell)) {
            SWITCHES
        } else if streak.is_some() && streak != tested && other.prolongs != streak {
            PROLONGS
        } else {
            EVEN
        }
    }

    fn saturates(&self, condition: Value, arm: &Arm, other: &Arm) -> bool {
        let Some((_, count, limit)) = self.step.as_comparison(condition) else { return false };
        let counts =
            |&(cell, value): &(Address, Value)| counted_from(self.step, value) == Some(count) && !other.touches(cell);
        self.volatilities.of(limit) == Volatility::Fixed && arm.assigns.iter().any(counts)
    }

    /// How likely a condition is to hold, by what it asks.
    fn by_condition(&self, condition: Value) -> f32 {
        let (step, inst) = (self.step, &self.step[condition]);
        let (comparison, left, right) = match (inst.op, &inst.args[..]) {
            (Op::Compare(comparison), &[left, right]) => (comparison, left, right),
            (Op::Const(truth), _) => return if truth == 0 { DOUBT } else { 1.0 - DOUBT },
            (Op::Param, _) => return self.flags[condition],
            (Op::Unary(UnaryOp::Not), &[inverse]) => return 1.0 - self.by_condition(inverse),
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
            Eq | Ne if is_limit => (Eq, if self.counts.is_count(left) { EXPIRES } else { HITS_CONSTANT }),
            Eq | Ne if self.is_change(left, right) => (Ne, CHANGES),
            Lt | Le | Gt | Ge if is_tiny => (Lt, VANISHES),
            Lt | Le | Gt | Ge if is_limit && self.counts.only_rises(left) => (Lt, SATURATES),
            Lt | Le | Gt | Ge if is_limit && step[left].op == Op::Unary(UnaryOp::Abs) => (Gt, EXCEEDS),
            Lt | Le | Gt | Ge if is_limit && self.counts.is_count(left) && step.as_constant(right) != Some(0) => {
                (Gt, EXPIRES)
            }
            _ => return EVEN,
        };
        if comparison == rare_way || matches!((comparison, rare_way), (Ge, Gt) | (Le, Lt)) {
            probability
        } else {
            1.0 - probability
        }
    }

    /// Whether a value is compared with what is remembered of it, or with itself once it is limited.
    fn is_change(&self, left: Value, right: Value) -> bool {
        self.volatilities.of(right) != Volatility::Fixed && (self.follows(left, right) || self.follows(right, left))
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
