//! One walk down the dominator tree that gives every number an interval, under assumptions about what loops and
//! steps carry round.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::filters::{self, Fraction};
use super::floats;
use crate::l0::analysis::Interval;
use crate::l0::{Block, Function, Op, Role, Terminator, Value};
use crate::opt::manager::Facts;
use crate::opt::memory::{ObjectId, Objects};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};

/// The most parts of one condition that are learned from.
const MAX_PARTS: usize = 8;
/// How many conversions back a value's sources are narrowed with it.
const MAX_SOURCE_DEPTH: u32 = 2;

/// Something whose value comes round again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Carrier {
    /// Of a loop's header, or of the step.
    Param(Value),
    Memory(ObjectId),
}

pub type Intervals = FxHashMap<Carrier, Interval>;

pub fn of_constant(bits: Bits, ty: Scalar) -> Interval {
    if ty.is_float() { floats::constant(ty.to_float(bits)) } else { Interval::exactly(ty.to_integer(bits)) }
}

/// The interval of each value where it is defined.
pub struct Ranges(IndexVec<Value, Option<Interval>>);

impl Ranges {
    /// It tells nothing of a float, whose interval holds more values than integers.
    pub fn of(&self, function: &Function, value: Value) -> Interval {
        let ty = function[value].ty.scalar;
        if ty.is_float() { Interval::of(ty) } else { self.of_number(function, value) }
    }

    fn of_number(&self, function: &Function, value: Value) -> Interval {
        let ty = function[value].ty.scalar;
        match function.as_constant(value) {
            Some(bits) => of_constant(bits, ty),
            None => self.0.get(value).copied().flatten().unwrap_or_else(|| Interval::of(ty)),
        }
    }

    /// Derives an instruction's interval from those of its operands.
    pub fn update(&mut self, function: &Function, inst: Value) {
        if self.0.len() <= inst.index() {
            self.0.resize(function.values.len(), None);
        }
        if !function[inst].is_load() {
            self.0[inst] = self.evaluate(function, inst);
        }
    }

    fn evaluate(&self, function: &Function, inst: Value) -> Option<Interval> {
        let is_float = |value: Value| function[value].ty.scalar.is_float();
        match (function[inst].op, &function[inst].args[..]) {
            (Op::Bind(_), _) => None,
            (_, &[.., last]) if is_float(inst) || is_float(last) => {
                floats::derive(function, inst, |arg| self.of_number(function, arg))
            }
            (Op::Select, &[condition, x, y]) => {
                Some(self.given(function, x, condition, true).hull(self.given(function, y, condition, false)))
            }
            _ if let Some(exact) = filters::exact(function, inst, |arg| self.of_number(function, arg))
                && exact.fits(function[inst].ty.scalar) =>
            {
                Some(exact)
            }
            _ => Interval::derive(function, inst, |arg| self.of_number(function, arg)),
        }
    }

    /// A value's interval where a condition has that truth.
    fn given(&self, function: &Function, value: Value, condition: Value, truth: bool) -> Interval {
        let (own, data) = (self.of_number(function, value), &function[value]);
        let Some((comparison, left, right)) = function.as_comparison(condition) else { return own };
        let comparison = comparison.with_truth(truth);
        match data.op {
            _ if function[left].ty.scalar.is_float() => own,
            _ if value == left => own.given(comparison, self.of_number(function, right), data.ty.scalar),
            Op::Binary(op) if data.args[0] == left => {
                let narrowed = self.given(function, left, condition, truth);
                narrowed
                    .apply(op, self.of_number(function, data.args[1]), data.ty.scalar)
                    .wrapped(data.ty.scalar)
                    .meet(own)
            }
            _ => own,
        }
    }
}

/// A value has a narrower interval in what a block dominates.
struct Narrowing {
    block: Block,
    value: Value,
    before: Option<Interval>,
}

/// Where a condition is known.
#[derive(Clone, Copy, PartialEq)]
enum Validity {
    /// In all that the current block dominates.
    Onwards,
    OneEdge,
}

pub struct RangeWalk<'a> {
    pub function: &'a Function,
    /// As narrowed by the branches and guards that lead to the current instruction.
    pub ranges: Ranges,
    /// What came round to each carrier that has an assumption.
    pub observed: Intervals,
    facts: &'a Facts,
    objects: &'a Objects,
    assumed: &'a Intervals,
    /// What the current path has established, oldest first.
    narrowed: Vec<Narrowing>,
    /// Pairs whose first is at least their second, each with the block from which that holds.
    at_least: FxHashMap<(Value, Value), Block>,
    block: Block,
}

impl<'a> RangeWalk<'a> {
    /// `visit` sees each instruction once its own interval is known.
    pub fn run(
        function: &'a Function,
        facts: &'a Facts,
        objects: &'a Objects,
        assumed: &'a Intervals,
        mut visit: impl FnMut(&RangeWalk, Value),
    ) -> Self {
        let (ranges, narrowed) = (Ranges(index_vec![None; function.values.len()]), Vec::new());
        let (observed, at_least) = Default::default();
        let mut walk =
            RangeWalk { function, ranges, observed, facts, objects, assumed, narrowed, at_least, block: Block::ENTRY };
        for &block in &facts.dominators().preorder {
            walk.enter(block);
            for &inst in &function[block].insts {
                walk.define(inst);
                visit(&walk, inst);
                walk.pass(inst);
            }
            walk.leave(block);
        }
        walk.forget(0);
        walk
    }

    pub fn of(&self, value: Value) -> Interval {
        self.ranges.of_number(self.function, value)
    }

    /// Like [`of`](Self::of), with what has been learnt of a sum's terms since it was computed.
    pub fn afresh(&self, value: Value) -> Interval {
        let is_sum = matches!(self.function[value].op, Op::Binary(BinaryOp::Add | BinaryOp::AddWrap));
        let now = is_sum.then(|| self.ranges.evaluate(self.function, value)).flatten();
        now.map_or(self.of(value), |now| now.meet(self.of(value)))
    }

    /// Whether `a >= b` is known, where their intervals may overlap.
    pub fn is_at_least(&self, a: Value, b: Value) -> bool {
        let is_part = match (self.function[b].op, &self.function[b].args[..]) {
            (Op::Binary(BinaryOp::Min), args) => args.contains(&a),
            (Op::Binary(BinaryOp::Remainder | BinaryOp::Quotient | BinaryOp::And), &[whole, _]) => {
                whole == a && !self.function[a].ty.scalar.is_signed()
            }
            _ => false,
        };
        let is_whole = self.function[a].op == Op::Binary(BinaryOp::Max) && self.function[a].args.contains(&b);
        let is_spread = (self.function[a].op, self.function[b].op)
            == (Op::Binary(BinaryOp::Max), Op::Binary(BinaryOp::Min))
            && self.function[a].args.iter().any(|arg| self.function[b].args.contains(arg));
        is_part
            || is_whole
            || is_spread
            || self.at_least.get(&(a, b)).is_some_and(|&from| self.facts.dominators().dominates(from, self.block))
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        let kept = self.narrowed.iter().rposition(|known| self.facts.dominators().dominates(known.block, block));
        self.forget(kept.map_or(0, |last| last + 1));
        if block == Block::ENTRY || self.facts.cfg().is_loop_header(block) {
            for &param in &self.function[block].params {
                self.ranges.0[param] = self.assumed.get(&Carrier::Param(param)).copied();
            }
        } else if let &[from] = &self.facts.cfg().predecessors[block][..]
            && let Terminator::Branch { condition, edges, .. } = &self.function[from].terminator
        {
            self.learn(*condition, edges[0].target == block, Validity::Onwards);
        }
    }

    /// Undoes all narrowings but the first `kept`.
    fn forget(&mut self, kept: usize) {
        for Narrowing { value, before, .. } in self.narrowed.drain(kept..).rev() {
            self.ranges.0[value] = before;
        }
    }

    fn define(&mut self, inst: Value) {
        let data = &self.function[inst];
        self.ranges.0[inst] = match (data.op, &data.args[..]) {
            (Op::Load(_), _) => self.objects.of(inst).and_then(|id| self.assumed.get(&Carrier::Memory(id)).copied()),
            (Op::Binary(BinaryOp::Sub | BinaryOp::SubWrap), &[a, b])
                if data.ty.scalar.is_unsigned()
                    && self.is_at_least(a, b)
                    && Fraction::of(self.function, b).is_none_or(|part| part.whole != a) =>
            {
                Some(self.of(a).apply(BinaryOp::Sub, self.of(b), data.ty.scalar).meet(Interval::of(data.ty.scalar)))
            }
            _ => self.ranges.evaluate(self.function, inst),
        };
    }

    /// Notes what holds once an instruction has run.
    fn pass(&mut self, inst: Value) {
        match (self.function[inst].op, self.function[inst].args.first()) {
            (Op::Guard(_), Some(&condition)) => self.learn(condition, true, Validity::Onwards),
            (Op::Index(length), Some(&index)) => {
                self.narrow(index, Interval::new(0, length - 1).meet(self.of(index)), MAX_SOURCE_DEPTH)
            }
            (Op::Store(_) | Op::Fill(..), Some(&value)) => {
                self.objects.of(inst).into_iter().for_each(|id| self.observe(Carrier::Memory(id), value));
            }
            _ => {}
        }
    }

    fn observe(&mut self, carrier: Carrier, value: Value) {
        if self.assumed.contains_key(&carrier) {
            let range = self.of(value);
            self.observed.entry(carrier).and_modify(|seen| *seen = seen.hull(range)).or_insert(range);
        }
    }

    fn leave(&mut self, block: Block) {
        let function = self.function;
        let terminator = &function[block].terminator;
        if let (Terminator::Return(results), Role::Step) = (terminator, function.role) {
            for (&param, &result) in function.carried_params().iter().zip(results) {
                self.observe(Carrier::Param(param), result);
            }
        }
        for (side, edge) in terminator.edges().iter().enumerate().filter(|(_, edge)| !edge.args.is_empty()) {
            let kept = self.narrowed.len();
            if let Terminator::Branch { condition, .. } = terminator {
                self.learn(*condition, side == 0, Validity::OneEdge);
            }
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                if self.facts.cfg().is_loop_header(edge.target) {
                    self.observe(Carrier::Param(param), arg);
                } else {
                    let range = self.of(arg);
                    self.ranges.0[param] = Some(self.ranges.0[param].map_or(range, |seen| seen.hull(range)));
                }
            }
            self.forget(kept);
        }
    }

    fn aligned(&self, value: Value, range: Interval) -> Interval {
        let data = &self.function[value];
        let zeros = match (data.op, data.args.get(1).and_then(|&arg| self.function.as_integer(arg))) {
            (Op::Binary(BinaryOp::Mul | BinaryOp::MulWrap), Some(factor @ 1..)) => factor.trailing_zeros(),
            (Op::Binary(BinaryOp::ShiftLeft), Some(count)) if (0..data.ty.scalar.bits().into()).contains(&count) => {
                count as u32
            }
            _ => return range,
        };
        Interval::new(range.low, (range.high >> zeros << zeros).max(range.low))
    }

    fn learn(&mut self, condition: Value, truth: bool, validity: Validity) {
        let implies_both = if truth { BinaryOp::And } else { BinaryOp::Or };
        let mut pending = SmallVec::<[Value; MAX_PARTS]>::from_slice(&[condition]);
        for _ in 0..MAX_PARTS {
            let Some(data) = pending.pop().map(|condition| &self.function[condition]) else { return };
            match (data.op, &data.args[..]) {
                (Op::Binary(op), parts) if op == implies_both => pending.extend_from_slice(parts),
                // One that fails tells nothing, since either side may be a NaN.
                (Op::Compare(comparison), &[a, b]) if self.function[a].ty.scalar.is_float() && truth => {
                    self.narrow(a, floats::given(self.of(a), comparison, self.of(b)), 0);
                    self.narrow(b, floats::given(self.of(b), comparison.swapped(), self.of(a)), 0);
                }
                (Op::Compare(comparison), &[a, b]) if self.function[a].ty.scalar.is_integer() => {
                    let (comparison, ty) = (comparison.with_truth(truth), self.function[a].ty.scalar);
                    self.narrow(a, self.of(a).given(comparison, self.of(b), ty), MAX_SOURCE_DEPTH);
                    self.narrow(b, self.of(b).given(comparison.swapped(), self.of(a), ty), MAX_SOURCE_DEPTH);
                    match comparison {
                        _ if validity == Validity::OneEdge => {}
                        Comparison::Ge | Comparison::Gt => _ = self.at_least.insert((a, b), self.block),
                        Comparison::Le | Comparison::Lt => _ = self.at_least.insert((b, a), self.block),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Narrows a value, and with it the one from which a conversion that keeps the number made it. A multiple of a power of
    /// two, such as the start of a row, is narrowed to the multiples in the range.
    fn narrow(&mut self, value: Value, range: Interval, depth: u32) {
        let (data, old) = (&self.function[value], self.of(value));
        let range = self.aligned(value, range);
        if range == old || matches!(data.op, Op::Const(_)) {
            return;
        }
        self.narrowed.push(Narrowing { block: self.block, value, before: self.ranges.0[value].replace(range) });
        if let (Op::Convert, &[source], 1..) = (data.op, &data.args[..], depth) {
            let from = self.function[source].ty.scalar;
            let keeps_number =
                self.of(source).fits(data.ty.scalar) || from.size() <= data.ty.scalar.size() && range.fits(from);
            if from.is_integer() && keeps_number {
                self.narrow(source, range.meet(self.of(source)), depth - 1);
            }
        }
    }
}
