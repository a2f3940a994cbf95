//! Bools as [slices](crate::opt::vector::slicing): `u32`s with a bit for each lane, and anything above those.
//!
//! A cell's slice has one more bit that counts, for its value after the last lane's step. That slice is its trail.

use rustc_hash::FxHashMap;

use super::chunk::Chunk;
use super::vector_loop::VectorLoop;
use crate::l0::{Args, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::classify::Recurrence;
use crate::opt::vector::flow::ValueSet;
use crate::opt::vector::latch::{Latch, is_logic};
use crate::opt::vector::producer::Holding;
use crate::opt::vector::producer::Producer;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Comparison, Scalar};

impl Builder<'_> {
    /// The slice that has a scalar bool in every lane.
    pub fn slice_of_scalar(&mut self, truth: Value) -> Value {
        let (bit, zero) = (self.convert(truth, Scalar::U32), self.constant(Type::U32, 0));
        self.binary(SubWrap, zero, bit)
    }

    /// The bits of `x` where `chooses` has ones, and of `y` elsewhere.
    pub fn select_bits(&mut self, chooses: Value, x: Value, y: Value) -> Value {
        let (others, chosen) = (self.not(chooses), self.binary(And, chooses, x));
        match self.function.as_constant(y) {
            _ if x == y => x,
            Some(ones) if ones == u64::from(u32::MAX) => self.binary(Or, others, x),
            _ if self.function.as_constant(x) == Some(u32::MAX.into()) => self.binary(Or, chooses, y),
            _ => {
                let rest = self.binary(And, others, y);
                self.binary(Or, chosen, rest)
            }
        }
    }

    /// A mask or a slice, as a slice.
    pub fn as_slice(&mut self, truths: Value) -> Value {
        match self.function.as_constant(truths) {
            _ if !self.ty(truths).is_mask() => truths,
            Some(truth) => self.integer(Type::U32, -i128::from(truth)),
            None => self.build(Op::MaskBits, Type::U32, &[truths]),
        }
    }

    /// Logic on masks or slices, which gives a mask if both are.
    pub fn combine_truths(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let [x, y] = if self.ty(x) == self.ty(y) { [x, y] } else { [x, y].map(|truths| self.as_slice(truths)) };
        self.binary(op, x, y)
    }

    fn logic_on_slices(&mut self, op: Op, operands: &[Value]) -> Value {
        match *operands {
            [chooses, x, y] => self.select_bits(chooses, x, y),
            _ => self.build(op, Type::U32, operands),
        }
    }
}

impl VectorLoop<'_, '_, '_> {
    /// A bool of the step as a mask or as a slice, whichever is cheaper.
    pub fn truths(&mut self, value: Value) -> Value {
        if self.plan.analysis.holdings[value] == Holding::Lanes { self.vector(value) } else { self.slice(value) }
    }

    /// A mask or a slice, as a mask.
    pub fn as_mask(&mut self, truths: Value) -> Value {
        let (mask, ty) = (self.plan.vector(Scalar::Bool), self.plan.holder(Scalar::I32));
        if self.b.ty(truths) == mask {
            return truths;
        }
        if self.plan.cpu.target().vectors.as_ref().is_some_and(|unit| unit.has_mask_registers) {
            return self.b.build(Op::BitsMask, mask, &[truths]);
        }
        let (own, bits) = (self.constants(ty, |lane| 1 << lane), self.b.convert(truths, ty.scalar));
        let everywhere = self.b.build(Op::Splat, ty, &[bits]);
        let picked = self.b.binary(And, everywhere, own);
        self.b.compare(Comparison::Eq, picked, own)
    }

    pub fn slice(&mut self, value: Value) -> Value {
        if let Some(&known) = self.slices.get(&value) {
            return known;
        }
        let (analysis, origin) = (self.plan.analysis, self.b.origin);
        let inst = &analysis.flat.function[value];
        let slice = match analysis.producers[value] {
            Producer::Invariant => self.ahead(|this| {
                let truth = this.chunk.shared.invariant(this.b, value);
                this.b.slice_of_scalar(truth)
            }),
            // A group may build its members twice, so this is not kept.
            _ if analysis.holdings[value] == Holding::Lanes => return self.slice_of_lanes(value),
            Producer::Cell(cell) => self.sliced_cell(cell),
            _ if is_logic(&analysis.flat.function, value) => {
                let operands: Args = inst.args.iter().map(|&arg| self.slice(arg)).collect();
                self.b.origin = inst.origin;
                self.b.logic_on_slices(inst.op, &operands)
            }
            _ => self.ask_timer(value),
        };
        self.b.origin = origin;
        self.slices.insert(value, slice);
        slice
    }

    /// Opposite comparisons share one, since negating a slice takes no vector.
    fn slice_of_lanes(&mut self, value: Value) -> Value {
        let mask = self.vector(value);
        let (mask, is_negated) = match (self.b.function[mask].op, &self.b.function[mask].args[..]) {
            (Op::Unary(_), &[inverse]) => (inverse, true),
            (Op::Compare(Comparison::Ne), &[x, _]) if self.b.ty(x).scalar.is_integer() => (self.b.not(mask), true),
            _ => (mask, false),
        };
        let slice = self.b.as_slice(mask);
        if is_negated { self.b.not(slice) } else { slice }
    }

    fn sliced_cell(&mut self, index: usize) -> Value {
        let (cell, lanes) = (self.plan.analysis.flat.cells[index], self.plan.lanes);
        let trail = self.chunk.shared.trails[&index].at(0);
        self.ahead(|this| {
            let first = this.chunk.initial(this.b, index);
            let first = this.b.slice_of_scalar(first);
            this.b.store(trail, None, first)
        });
        let carry = |b: &mut Builder| {
            let earlier = b.load(Type::U32, trail, None);
            let lowered = b.binary_with(ShiftRight, earlier, lanes);
            b.binary_with(And, lowered, 1)
        };
        let slice = if let Recurrence::Latch(latch) = &self.plan.analysis.recurrences[index] {
            let outcomes = [0, u32::MAX].map(|held| {
                let mut known = FxHashMap::from_iter([(cell.before, self.b.integer(Type::U32, held))]);
                self.on_cycle(cell.after, &latch.cycle, &mut known)
            });
            let carry = carry(self.b);
            self.run_latch(latch, outcomes, carry)
        } else {
            let given = self.slice(cell.after);
            let (raised, carry) = (self.b.binary(AddWrap, given, given), carry(self.b));
            self.b.binary(AddWrap, raised, carry)
        };
        self.b.store(trail, None, slice);
        slice
    }

    /// The slice of a value on a latch's cycle, where that of the cell is `known`.
    fn on_cycle(&mut self, value: Value, cycle: &ValueSet, known: &mut FxHashMap<Value, Value>) -> Value {
        if !cycle[value] {
            return self.slice(value);
        }
        known.get(&value).copied().unwrap_or_else(|| {
            let inst = &self.plan.analysis.flat.function[value];
            let operands: Args = inst.args.iter().map(|&arg| self.on_cycle(arg, cycle, known)).collect();
            self.b.origin = inst.origin;
            *known.entry(value).or_insert(self.b.logic_on_slices(inst.op, &operands))
        })
    }

    /// The cell before each step, from what each makes of a cell that is clear and of one that is set.
    fn run_latch(&mut self, latch: &Latch, [if_clear, if_set]: [Value; 2], carry: Value) -> Value {
        let b = &mut *self.b;
        let mut keeps = b.binary(Xor, if_clear, if_set);
        if !latch.can_toggle {
            // The steps that set it generate a carry, and those that keep it pass one on.
            let sum = b.binary(AddWrap, if_clear, if_set);
            let sum = b.binary(AddWrap, sum, carry);
            return b.binary(Xor, sum, keeps);
        }
        // Each step is `held & keeps ^ if_clear`, and so are two steps in a row.
        let inherited = b.binary(And, keeps, carry);
        let mut after = b.binary(Xor, if_clear, inherited);
        for distance in (0..self.plan.lanes.ilog2()).map(|round| 1 << round) {
            let [earlier, kept] = [after, keeps].map(|slice| b.binary_with(ShiftLeft, slice, distance));
            let inherited = b.binary(And, keeps, earlier);
            (after, keeps) = (b.binary(Xor, after, inherited), b.binary(And, keeps, kept));
        }
        let raised = b.binary(AddWrap, after, after);
        b.binary(AddWrap, raised, carry)
    }
}

impl Chunk<'_> {
    /// What a sliced bool holds before that lane's step.
    pub fn read_slice(&self, b: &mut Builder, cell: usize, lane: Value) -> Value {
        let (slice, lane) = (b.load(Type::U32, self.shared.trails[&cell].at(0), None), b.convert(lane, Scalar::U32));
        let lowered = b.binary(ShiftRight, slice, lane);
        let bit = b.binary_with(And, lowered, 1);
        b.compare_with(Comparison::Ne, bit, 0)
    }
}
