//! How likely a condition is to hold, by what it asks.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::counts::Counts;
use super::volatility::{Volatilities, Volatility};
use crate::l0::{Address, Function, Op, RegionKind, Regions, Value};
use crate::opt::edit;
use crate::scalar::BinaryOp::{Greater, Lesser, Max, Min};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::scalar::{BinaryOp, Bits, UnaryOp};

pub const EVEN: f32 = 0.5;
/// The probability that a count has reached a limit.
const EXPIRES: f32 = 0.15;
/// That one which never falls is still below its limit.
pub const WARMS_UP: f32 = 0.08;
/// That a magnitude is beyond a limit.
const EXCEEDS: f32 = 0.15;
/// That a number is one particular constant.
const HITS_CONSTANT: f32 = 0.3;
/// That a value differs from what is remembered of it, or from itself once it is limited.
const CHANGES: f32 = 0.17;
/// That a bool is not what it was in the step before.
pub const FLIPS: f32 = 0.06;
/// That a float is below a tiny limit, which is how code keeps from dividing by zero.
pub const VANISHES: f32 = 0.05;
const TINY: f64 = 1e-3;
const IS_NAN: f32 = 0.01;
/// What is left of the other outcome where a flag is set outright.
const DOUBT: f32 = 0.01;
/// A condition that is mispredicted more often than this makes data, and checks nothing.
const MAX_MISSES_OF_CHECK: f32 = 0.06;

pub struct Conditions<'a> {
    step: &'a Function,
    regions: &'a Regions,
    pub volatilities: &'a Volatilities,
    pub counts: Counts,
    /// The probability that each bool among the joins' parameters holds.
    flags: IndexVec<Value, f32>,
    /// The counts that go on in most steps, and so may well be beyond their limits.
    pub lasting: FxHashSet<Address>,
}

impl<'a> Conditions<'a> {
    pub fn new(step: &'a Function, regions: &'a Regions, volatilities: &'a Volatilities, counts: Counts) -> Self {
        Conditions {
            step,
            regions,
            volatilities,
            counts,
            lasting: FxHashSet::default(),
            flags: index_vec![EVEN; step.values.len()],
        }
    }

    /// Notes that a flag gets a value on one more way, which makes up that share of those so far.
    pub fn pass(&mut self, flag: Value, value: Value, share: f32) {
        self.flags[flag] += (self.holds(value) - self.flags[flag]) * share;
    }

    /// Whether a condition seldom changes, and is no question of which mode something is in.
    pub fn is_check(&self, condition: Value) -> bool {
        let is_field = |value: Value| self.is_loaded_from(value, RegionKind::Input);
        let asks_mode = matches!(self.step.as_comparison(condition), Some((Eq | Ne, left, _)) if !is_field(left));
        !asks_mode && self.volatilities.misses(self.step, condition) <= MAX_MISSES_OF_CHECK
    }

    /// How likely a condition is to hold, by what it asks.
    pub fn holds(&self, condition: Value) -> f32 {
        let (step, inst) = (self.step, &self.step[condition]);
        let (comparison, left, right) = match (inst.op, &inst.args[..]) {
            (Op::Compare(comparison), &[left, right]) => (comparison, left, right),
            (Op::Const(truth), _) => return if truth == 0 { DOUBT } else { 1.0 - DOUBT },
            (Op::Param, _) => return self.flags[condition],
            (Op::Unary(UnaryOp::Not), &[inverse]) => return 1.0 - self.holds(inverse),
            (Op::Binary(BinaryOp::And), &[a, b]) if self.is_flip(a, b) || self.is_flip(b, a) => {
                return FLIPS;
            }
            (Op::Binary(BinaryOp::Xor), &[a, b]) if self.is_remembered(a) || self.is_remembered(b) => return CHANGES,
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), parts) => {
                let is_comparison = |&&part: &&Value| step.as_comparison(part).is_some();
                let parts = parts.iter().filter(is_comparison).map(|&part| self.holds(part));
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
            // The distance from the first of some cases is no count.
            Le | Gt if is_limit && self.is_lowered(left) => return EVEN,
            Lt | Le | Gt | Ge if is_tiny => (Lt, VANISHES),
            Lt | Le | Gt | Ge
                if is_limit && self.counts.cell(left).is_some_and(|cell| self.lasting.contains(&cell)) =>
            {
                return EVEN;
            }
            Lt | Le | Gt | Ge if is_limit && self.counts.only_rises(left) => (Lt, WARMS_UP),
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
    pub fn is_change(&self, left: Value, right: Value) -> bool {
        self.volatilities.of(right) != Volatility::Fixed && (self.follows(left, right) || self.follows(right, left))
    }

    /// Whether a value is another less a constant, modulo its type.
    fn is_lowered(&self, value: Value) -> bool {
        let inst = &self.step[value];
        let is_negative = |addend: Bits| addend >> (inst.ty.scalar.bits() - 1) != 0;
        inst.op == Op::Binary(BinaryOp::AddWrap) && self.step.as_constant(inst.args[1]).is_some_and(is_negative)
    }

    fn is_remembered(&self, value: Value) -> bool {
        let is_old = matches!(self.volatilities.of(value), Volatility::Pattern | Volatility::History);
        self.step[value].op == Op::Param && is_old || self.is_loaded_from(value, RegionKind::State)
    }

    fn is_loaded_from(&self, value: Value, kind: RegionKind) -> bool {
        matches!(self.step[value].op, Op::Load(address) if self.regions[address.region].kind == kind)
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

    /// Whether two bools are what one is now, and the opposite of what it was: `now & !before`, or `!now & before`.
    fn is_flip(&self, now: Value, before: Value) -> bool {
        match (self.step[before].op, &self.step[before].args[..]) {
            (Op::Unary(UnaryOp::Not), &[flag]) => self.counts.successor(flag) == Some(now),
            _ => self.counts.successor(before).is_some_and(|present| edit::are_opposite(self.step, now, present)),
        }
    }
}
