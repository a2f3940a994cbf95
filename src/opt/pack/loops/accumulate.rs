//! The values that a loop hands from iteration to iteration. Each lane keeps its own, and they are combined at the end.

use smallvec::SmallVec;

use super::body::{Accumulation, Accumulator, Action, Evolution, LoopBody};
use super::hazard::Hazard;
use super::refusal::Refusal;
use crate::l0::analysis::Interval;
use crate::l0::{Op, Value};
use crate::opt::pack::lanes;
use crate::scalar::BinaryOp::*;
use crate::scalar::Comparison;

const NEEDS_LAST_ITERATION: &str = "this needs a value from the iteration before";

impl LoopBody<'_> {
    pub(super) fn find_accumulators(&mut self) {
        let params = self.step[self.header].params.iter().copied().enumerate();
        for (position, param) in params.filter(|&(position, _)| position != self.count.position) {
            self.forms.insert(param, Evolution::Partial(self.accumulators.len()));
            self.accumulators.push(Accumulator {
                param,
                position,
                kind: Accumulation::Fold(None),
                users: SmallVec::new(),
            });
        }
        (0..self.accumulators.len()).for_each(|index| _ = self.find_search(index));
    }

    /// Makes an accumulator an extreme if it is one whose order matters: a float, or an integer that has followers.
    fn find_search(&mut self, index: usize) -> Option<()> {
        let (step, Accumulator { param, position, .. }) = (self.step, &self.accumulators[index]);
        let (param, next) = (*param, self.next(*position));
        let update = lanes::unless_nan(step, next).map_or(next, |(_, update)| update);
        let (Op::Binary(op), &[x, y]) = (step[update].op, &step[update].args[..]) else { return None };
        let (beats, candidate) = match op {
            Lesser if x == param => (Comparison::Lt, y),
            Greater if x == param => (Comparison::Gt, y),
            Min | Max if x == param || y == param => {
                (if op == Min { Comparison::Lt } else { Comparison::Gt }, if x == param { y } else { x })
            }
            _ => return None,
        };
        let compares = |test: Value, comparison: Comparison| {
            let is =
                |comparison, args: [Value; 2]| step[test].op == Op::Compare(comparison) && step[test].args[..] == args;
            is(comparison, [candidate, param]) || is(comparison.swapped(), [param, candidate])
        };
        let mut users = SmallVec::from_slice(&[update, next]);
        for other in 0..self.accumulators.len() {
            let choice = self.next(self.accumulators[other].position);
            let follower = &mut self.accumulators[other];
            if let (Op::Select, &[test, if_true, if_false]) = (step[choice].op, &step[choice].args[..])
                && (if_false == follower.param && compares(test, beats)
                    || if_true == follower.param && matches!(op, Min | Max) && compares(test, beats.negated()))
            {
                (follower.kind, follower.users) = (Accumulation::Follower(index), SmallVec::from_slice(&[choice]));
                users.extend([test, choice]);
            }
        }
        if users.len() > 2 || step[param].ty.scalar.is_float() {
            let extreme = &mut self.accumulators[index];
            (extreme.kind, extreme.users) = (Accumulation::Extreme { update, candidate, beats }, users);
        }
        Some(())
    }

    /// Checks an instruction that uses an accumulator, and gives the accumulator that it belongs to.
    pub(super) fn accumulate(&mut self, value: Value, index: usize) -> Result<usize, &'static str> {
        let (inst, accumulator) = (&self.step[value], &self.accumulators[index]);
        let partials = inst.args.iter().filter(|&&arg| self.is_partial(arg)).count();
        let Accumulation::Fold(known) = accumulator.kind else {
            // A follower's choice has both the test and the follower.
            let is_follower = inst.op == Op::Select && self.is_partial(inst.args[0]);
            if !accumulator.users.contains(&value) || partials != 1 + usize::from(is_follower) {
                return Err(NEEDS_LAST_ITERATION);
            }
            if lanes::unless_nan(self.step, value).is_some() {
                self.avoid(Hazard::Truth(inst.args[0], true));
            }
            return Ok(index);
        };
        let is_own = |position: usize| self.form(inst.args[position]) == Evolution::Partial(index);
        let op = match inst.op {
            Op::Select if partials == 2 && is_own(1) && is_own(2) => return Ok(index),
            Op::Binary(Add | Sub | Mul) if inst.ty.scalar.is_float() => return Err("floats are never reordered"),
            _ if partials > 1 => return Err(NEEDS_LAST_ITERATION),
            Op::Binary(Add) => AddWrap,
            Op::Binary(SubWrap) if is_own(0) => AddWrap,
            Op::Binary(Sub) if is_own(0) && inst.ty.scalar.is_signed() => AddWrap,
            Op::Binary(op) if lanes::is_associative(op) => op,
            _ => return Err(NEEDS_LAST_ITERATION),
        };
        self.accumulators[index].kind = Accumulation::Fold(Some(op));
        if known.is_none_or(|known| known == op) { Ok(index) } else { Err(NEEDS_LAST_ITERATION) }
    }

    /// Each fold must come back to itself. A checked sum is guessed to have terms that are too small to overflow it.
    pub(super) fn check_accumulators(&mut self, range: &dyn Fn(Value) -> Interval) -> Result<(), Refusal> {
        let step = self.step;
        for index in 0..self.accumulators.len() {
            let (Accumulator { param, position, kind, .. }, own) =
                (&self.accumulators[index], Evolution::Partial(index));
            let Accumulation::Fold(op) = kind else { continue };
            if op.is_none() || self.form(self.next(*position)) != own {
                return Err(Refusal(step[self.header].origin, "it hands a value from iteration to iteration"));
            }
            let sums: Vec<Value> =
                self.insts().filter(|&inst| self.form(inst) == own && step[inst].op != Op::Select).collect();
            if !sums.iter().any(|&sum| step[sum].can_fault()) {
                continue;
            }
            let whole = Interval::of(step[*param].ty.scalar);
            if whole.low == 0 && sums.iter().any(|&sum| step[sum].op == Op::Binary(SubWrap)) {
                return Err(Refusal(step[sums[0]].origin, "this sum may overflow"));
            }
            let share =
                |parts: usize| Interval::new(-whole.high / parts as i128, whole.high / parts as i128).meet(whole);
            let term = |&sum: &Value| step[sum].args[usize::from(self.form(step[sum].args[0]) == own)];
            let first = Hazard::outside(self.first(*position), share(2), range);
            let each = share(2 * sums.len() * self.count.iterations);
            let guard = |action: &Action| match action {
                Action::Compute(sum) if sums.contains(sum) => Hazard::outside(term(sum), each, range),
                _ => None,
            };
            let guarded =
                self.actions.iter().flat_map(|action| guard(action).map(Action::Avoid).into_iter().chain([*action]));
            self.actions = first.map(Action::Avoid).into_iter().chain(guarded).collect();
        }
        Ok(())
    }
}
