//! Which way a branch goes, from what its condition asks and what its arms do.

use index_vec::{IndexVec, index_vec};

use super::arms::{self, Arm, Arms};
use super::conditions::{Conditions, EVEN, FLIPS, VANISHES, WARMS_UP};
use super::counts::{Counts, counted_from};
use super::volatility::{Volatilities, Volatility};
use crate::l0::{Address, Block, Edge, Function, Op, Regions, Terminator, Type, Value};
use crate::opt::edit;
use crate::opt::manager::Facts;
use crate::scalar::BinaryOp::{Div, Quotient, Remainder, Sub, SubWrap, Xor};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};

/// The probability of an arm that emits a record, where the other does not.
const REPORTS: f32 = 0.12;
/// Of one that mainly sets state to constants, which the other leaves alone: a new mode, a latch or a reset.
const SWITCHES: f32 = 0.19;
/// Of one that adds to a count which the other starts again: for how long something has been wrong.
const PROLONGS: f32 = 0.19;
/// Of one that sets a bit of a status word because a check has failed.
const FLAGS_FAULT: f32 = 0.06;
/// Of one that is for when there is no earlier value yet.
const IS_FIRST: f32 = 0.05;
/// Of one that sets a new deadline because the last has passed.
const RENEWS: f32 = 0.15;

/// An arm that holds more than this share of the step is what the step is for, and not rare.
const MAIN_SHARE: f32 = 0.4;
/// What happens once in this many steps is rare, however much it is.
const MIN_CYCLE: i128 = 8;
/// How many branches before or after one are read for it.
const MAX_NEIGHBOURS: usize = 4;

pub struct Directions<'a> {
    step: &'a Function,
    facts: &'a Facts,
    conditions: Conditions<'a>,
    arms: Arms<'a>,
    /// The probability of each block's first edge, whatever the size of its arms.
    leanings: IndexVec<Block, f32>,
    /// The same, but even where the rarer arm is what the step is for.
    taken: IndexVec<Block, f32>,
}

/// The probability of something for which there are two independent estimates, by Dempster's rule.
fn combine(a: f32, b: f32) -> f32 {
    a * b / (a * b + (1.0 - a) * (1.0 - b))
}

impl<'a> Directions<'a> {
    /// Estimates the branches in order, so that a test of a flag can go by the ways on which that was set.
    pub fn new(step: &'a Function, facts: &'a Facts, volatilities: &'a Volatilities, regions: &'a Regions) -> Self {
        let (cfg, count, sizes) = (facts.cfg(), step.blocks.len(), dominated_sizes(step, facts));
        let mut this = Directions {
            step,
            facts,
            conditions: Conditions::new(step, regions, volatilities, Counts::new(step, cfg, regions)),
            arms: Arms::new(step, cfg, regions),
            leanings: index_vec![1.0; count],
            taken: index_vec![1.0; count],
        };
        let mut reached: IndexVec<Block, f32> = index_vec![0.0; count];
        reached[Block::ENTRY] = 1.0;
        for &block in &cfg.order {
            if let Terminator::Branch { condition, ref edges, .. } = step[block].terminator {
                let leaning = this.estimate(block, condition, edges);
                let rarer = usize::from(leaning > EVEN);
                if leaning.min(1.0 - leaning) < SWITCHES {
                    this.note_lasting_count(block, condition, &edges[1 - rarer]);
                }
                let size = sizes[edges[rarer].target];
                let is_main = size as f32 > MAIN_SHARE * sizes[Block::ENTRY] as f32
                    && size > arms::MAX_INSTRUCTIONS / 2
                    && cfg.predecessors[edges[rarer].target].len() == 1
                    && !this.is_occasion(block, condition, rarer);
                (this.leanings[block], this.taken[block]) = (leaning, if is_main { EVEN } else { leaning });
            }
            let edges = step[block].terminator.edges().iter().zip([this.taken[block], 1.0 - this.taken[block]]);
            for (edge, share) in edges.filter(|(edge, _)| !cfg.is_back_edge(block, edge.target)) {
                let share = (share * reached[block]).max(f32::MIN_POSITIVE);
                reached[edge.target] += share;
                for (&param, &arg) in step[edge.target].params.iter().zip(&edge.args) {
                    if step[param].ty == Type::BOOL && !cfg.is_loop_header(edge.target) {
                        this.conditions.pass(param, arg, share / reached[edge.target]);
                    }
                }
            }
        }
        this
    }

    /// The probability that a block's branch takes its first edge.
    pub fn taken(&self, block: Block) -> f32 {
        self.taken[block]
    }

    /// The same, whatever the size of its arms.
    pub fn leaning(&self, block: Block) -> f32 {
        self.leanings[block]
    }

    fn counts(&self) -> &Counts {
        &self.conditions.counts
    }

    /// Notes a count that the usual edge adds to for as long as something stays the same.
    fn note_lasting_count(&mut self, block: Block, condition: Value, usual: &Edge) {
        let tested = self.step.as_comparison(condition).and_then(|(_, left, _)| self.counts().cell(left));
        let insts = self.step[usual.target].insts.iter().take(arms::MAX_INSTRUCTIONS);
        let counted = insts.filter(|&&inst| self.counts().is_count(inst)).find_map(|&inst| self.counts().cell(inst));
        let is_own = self.facts.cfg().predecessors[usual.target][..] == [block];
        let compares = matches!(self.step[condition].op, Op::Compare(Eq | Ne) | Op::Binary(Xor));
        self.conditions.lasting.extend(counted.filter(|_| is_own && compares && counted != tested));
    }

    /// Whether an edge is rare however much it leads to: something has changed, or a count has come round.
    fn is_occasion(&self, block: Block, condition: Value, side: usize) -> bool {
        let Some((comparison, left, right)) = self.step.as_comparison(condition) else { return false };
        let restarts = |count: Address| {
            self.arms.read(block, &self.step[block].terminator.edges()[side], self.counts()).sets.contains(&(count, 0))
        };
        let is_long = self.step.as_integer(right).is_none_or(|limit| limit >= MIN_CYCLE);
        comparison == [Ne, Eq][side] && self.conditions.is_change(left, right)
            || is_long && self.counts().cell(left).is_some_and(restarts)
    }

    fn estimate(&self, block: Block, condition: Value, edges: &'a [Edge; 2]) -> f32 {
        let loops = self.facts.loops();
        if loops.innermost[block].is_some_and(|id| edges.iter().any(|edge| !loops.contains(id, edge.target))) {
            return EVEN;
        }
        let by_divisor =
            |side: usize| if self.guards_division(condition, edges[side].target) { 1.0 - VANISHES } else { EVEN };
        let by_division = combine(by_divisor(0), 1.0 - by_divisor(1));
        let by_arms = |edges| self.by_arms(block, condition, edges);
        let own = by_arms([&edges[0], &edges[1]]);
        // If the whole of `a || b` is rare, so is `a`.
        let [after_first, after_second] = [0, 1].map(|side| self.last_alternative(&edges[side], &edges[1 - side]));
        let taken = match (after_first, after_second) {
            (Some(last), _) => own.min(by_arms([&edges[0], last])),
            (_, Some(last)) => own.max(by_arms([last, &edges[1]])),
            _ => own,
        };
        combine(taken, by_division)
    }

    /// The edge that is taken if none of the further tests holds that lead where `shared` does, if there are any.
    fn last_alternative(&self, shared: &Edge, other: &'a Edge) -> Option<&'a Edge> {
        let next = |edge: &&'a Edge| match self.step[edge.target].terminator.edges() {
            _ if self.facts.cfg().predecessors[edge.target].len() > 1 => None,
            [same, onward] | [onward, same] if same.target == shared.target => Some(onward),
            _ => None,
        };
        std::iter::successors(Some(other), next).take(MAX_NEIGHBOURS + 1).skip(1).last()
    }

    /// The probability of the first of two edges between which a block's condition chooses.
    fn by_arms(&self, block: Block, condition: Value, edges: [&Edge; 2]) -> f32 {
        let [first, second] = edges.map(|edge| self.arms.read(block, edge, self.counts()));
        let of_arms = |rule: &dyn Fn(&Arm, &Arm) -> f32| combine(rule(&first, &second), 1.0 - rule(&second, &first));
        let by_records = of_arms(&|arm, other| if arm.emits && !other.emits { REPORTS } else { EVEN });
        let by_saturation = of_arms(&|arm, other| if self.saturates(condition, arm, other) { WARMS_UP } else { EVEN });
        let by_state = if by_saturation != EVEN {
            by_saturation
        } else if let Some(truth) = self.present_truth(block, condition) {
            if truth { 1.0 - FLIPS } else { FLIPS }
        } else if self.primes(block, condition, &second) {
            1.0 - IS_FIRST
        } else {
            combine(of_arms(&|arm, other| self.by_assignments(condition, arm, other)), self.conditions.holds(condition))
        };
        combine(by_records, by_state)
    }

    /// How likely an arm is, by what it assigns and the other does not.
    fn by_assignments(&self, condition: Value, arm: &Arm, other: &Arm) -> f32 {
        let (step, counts) = (self.step, self.counts());
        let is_streak = |&&(cell, value): &&(Address, Value)| {
            counts.is_count(value) && step[value].op != Op::Param && other.sets.contains(&(cell, 0))
        };
        let streak = arm.prolongs.or(arm.assigns.iter().find(is_streak).map(|&(cell, _)| cell));
        // A count that decides its own end goes round a cycle.
        let tested = step.as_comparison(condition).and_then(|(_, left, _)| counts.cell(left));
        let switches = arm.sets.iter().filter(|&&(cell, _)| !other.touches(cell)).count();
        if switches > 0 && switches >= arm.computes.len() {
            SWITCHES
        } else if arm.sets_bit && !other.sets_bit && self.conditions.is_check(condition) {
            FLAGS_FAULT
        } else if self.renews(condition, arm) && !self.renews(condition, other) {
            RENEWS
        } else if streak.is_some() && streak != tested && other.prolongs != streak {
            PROLONGS
        } else {
            EVEN
        }
    }

    /// Whether an arm moves the mark that its condition finds passed: a deadline, or the start of a period.
    fn renews(&self, condition: Value, arm: &Arm) -> bool {
        let (step, counts) = (self.step, self.counts());
        let Some((Lt | Le | Gt | Ge, left, right)) = step.as_comparison(condition) else { return false };
        let is_time = |value: Value| {
            let ty = step[value].ty.scalar;
            ty.is_integer() && ty.size() == 8 && self.conditions.volatilities.of(value) == Volatility::Record
        };
        let is_renewed = |mark: Value| {
            !counts.is_count(mark) && arm.assigns.iter().any(|&(cell, _)| Some(cell) == counts.cell(mark))
        };
        let elapsed = match (step[left].op, &step[left].args[..]) {
            (Op::Binary(Sub | SubWrap), &[now, since]) => Some((now, since)),
            _ => None,
        };
        [(left, right), (right, left)].into_iter().chain(elapsed).any(|(now, mark)| is_time(now) && is_renewed(mark))
    }

    /// Whether an arm counts towards the limit that its branch tests, and stops there.
    fn saturates(&self, condition: Value, arm: &Arm, other: &Arm) -> bool {
        let Some((_, count, limit)) = self.step.as_comparison(condition) else { return false };
        let counts =
            |&(cell, value): &(Address, Value)| counted_from(self.step, value) == Some(count) && !other.touches(cell);
        self.conditions.volatilities.of(limit) == Volatility::Fixed && arm.assigns.iter().any(counts)
    }

    /// For a flag that remembers a bool from the step before: what that is now, if the way to a block has asked.
    fn present_truth(&self, block: Block, flag: Value) -> Option<bool> {
        let (step, present) = (self.step, self.counts().successor(flag)?);
        let above = self.facts.dominators().from(block);
        above.take(MAX_NEIGHBOURS).find_map(|arm| {
            let &[from] = &self.facts.cfg().predecessors[arm][..] else { return None };
            let Terminator::Branch { condition, edges, .. } = &step[from].terminator else { return None };
            let is_same = *condition == present;
            (is_same || edit::are_opposite(step, *condition, present)).then_some(is_same == (edges[0].target == arm))
        })
    }

    /// Whether a condition is a flag that is set once it has been found clear, and so says whether there is a value yet.
    fn primes(&self, block: Block, condition: Value, if_clear: &Arm) -> bool {
        let Some(flag) = self.counts().cell(condition) else { return false };
        let sets = |arm: &Arm| arm.sets.contains(&(flag, 1));
        sets(if_clear) || self.arms.after(block, self.counts()).as_ref().is_some_and(sets)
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
        self.facts.cfg().predecessors[arm].len() == 1
            && step[arm].insts.iter().take(arms::MAX_INSTRUCTIONS).any(divides)
    }
}

/// The size of all that each block dominates.
fn dominated_sizes(step: &Function, facts: &Facts) -> IndexVec<Block, usize> {
    let mut sizes = index_vec![0; step.blocks.len()];
    for &block in facts.cfg().order.iter().rev() {
        sizes[block] += edit::size(step, [block]);
        if let Some(parent) = facts.dominators().parent(block) {
            sizes[parent] += sizes[block];
        }
    }
    sizes
}
