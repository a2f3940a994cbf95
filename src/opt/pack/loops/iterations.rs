//! The values of one vector of iterations, each built when it is first needed.

use rustc_hash::FxHashMap;

use super::body::{Evolution, LoopBody};
use super::hazard::Hazard;
use crate::l0::analysis::Interval;
use crate::l0::{Args, Inst, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::memory::index_length;
use crate::opt::pack::lanes;
use crate::scalar::BinaryOp::*;
use crate::scalar::Comparison::{Gt, Lt};
use crate::scalar::Scalar;

pub struct Iterations<'a, 'f> {
    pub b: &'a mut Builder<'f>,
    pub body: &'a LoopBody<'a>,
    pub lanes: usize,
    pub is_reversed: bool,
    /// The steady values, and the linear ones in the first iteration.
    pub scalars: FxHashMap<Value, Value>,
    pub vectors: FxHashMap<Value, Value>,
}

impl Iterations<'_, '_> {
    fn scalar(&self, value: Value) -> Value {
        self.scalars.get(&value).copied().unwrap_or(value)
    }

    /// Does an instruction, if it is one that must keep its place.
    pub fn instruction(&mut self, value: Value) {
        let inst = &self.body.step[value];
        self.b.origin = inst.origin;
        let scalars: Args = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        match (self.body.form(value), inst.op, inst.place()) {
            (Evolution::Steady, ..) => _ = self.scalars.insert(value, self.b.push(inst.op, inst.ty, &scalars)),
            (Evolution::Linear { .. }, ..) => {
                _ = self.scalars.insert(value, self.b.build(unchecked(inst), inst.ty, &scalars))
            }
            (_, Op::Load(address), Some(index)) => {
                let lowest = self.lowest(index);
                let loaded = self.b.load_lanes(inst.ty.scalar, self.lanes, address, Some(lowest));
                let loaded = self.align(loaded, index);
                self.vectors.insert(value, loaded);
            }
            (_, Op::Store(address), Some(index)) => {
                let (stored, lowest) = (self.vector(inst.args[0]), self.lowest(index));
                let stored = self.align(stored, index);
                self.b.store_lanes(self.body.step[inst.args[0]].ty.scalar, stored, address, Some(lowest));
            }
            _ => {}
        }
    }

    /// The least of the values that an index has in these iterations.
    fn lowest(&mut self, index: Value) -> Value {
        let others = self.lanes as u32 - 1;
        let lowest =
            self.b.binary_with(SubWrap, self.scalar(index), if self.body.stride(index) < 0 { others } else { 0 });
        self.b.within(lowest, index_length(self.body.step, index) - others)
    }

    /// Changes between the order of the lanes and that of memory.
    fn align(&mut self, vector: Value, index: Value) -> Value {
        let (last, agree) = (self.lanes as u32 - 1, (self.body.stride(index) < 0) == self.is_reversed);
        if agree { vector } else { self.b.shuffle(vector, vector, |lane| last - lane) }
    }

    /// A vector that has a scalar in its first iteration, and adds the stride in each.
    pub fn counting(&mut self, first: Value, stride: i32) -> Value {
        let ty = self.b.ty(first);
        let mut offsets: Args =
            (0..self.lanes as i32).map(|iteration| self.b.integer(ty, stride * iteration)).collect();
        if self.is_reversed {
            offsets.reverse();
        }
        let first = self.b.splat_to(first, self.lanes);
        let offsets = self.b.push(Op::Pack, lanes::vector(ty.scalar, self.lanes), &offsets);
        self.b.binary(AddWrap, first, offsets)
    }

    pub fn vector(&mut self, value: Value) -> Value {
        if let Some(&known) = self.vectors.get(&value) {
            return known;
        }
        let inst = &self.body.step[value];
        let vector = match self.body.form(value) {
            Evolution::Steady => self.b.splat_to(self.scalar(value), self.lanes),
            Evolution::Linear { stride, .. } if self.body.is_counted(value) => {
                self.counting(self.scalar(value), stride)
            }
            _ => {
                let origin = std::mem::replace(&mut self.b.origin, inst.origin);
                let args: Args = inst.args.iter().map(|&arg| self.vector(arg)).collect();
                let vector = self.b.lanewise(unchecked(inst), inst.ty.scalar, &args);
                self.b.origin = origin;
                vector
            }
        };
        self.vectors.insert(value, vector);
        vector
    }

    /// The lanes in which a hazard is met.
    pub fn meets(&mut self, hazard: Hazard) -> Value {
        let inst = &self.body.step[hazard.subject()];
        match hazard {
            Hazard::Truth(condition, truth) => {
                let holds = self.vector(condition);
                if truth { holds } else { self.b.not(holds) }
            }
            Hazard::Outside(value, allowed) => {
                let vector = self.vector(value);
                self.outside(vector, allowed)
            }
            Hazard::Overflow(_) => {
                let ([x, y], adds) = ([0, 1].map(|side| self.vector(inst.args[side])), inst.op == Op::Binary(Add));
                let result = self.b.binary(if adds { AddWrap } else { SubWrap }, x, y);
                if self.b.ty(result).scalar != inst.ty.scalar {
                    return self.outside(result, Interval::of(inst.ty.scalar));
                }
                // The result moves away from `x` in the wrong direction just when it wraps.
                let moves_back = self.b.compare(if adds { Lt } else { Gt }, result, x);
                if !inst.ty.scalar.is_signed() {
                    return moves_back;
                }
                let is_negative = self.b.compare_with(Lt, y, 0);
                self.b.binary(Xor, moves_back, is_negative)
            }
        }
    }

    fn outside(&mut self, vector: Value, allowed: Interval) -> Value {
        let bits = self.b.convert(vector, self.b.ty(vector).scalar.unsigned());
        let above_least = self.b.binary_with(SubWrap, bits, allowed.low);
        self.b.compare_with(Gt, above_least, allowed.high - allowed.low)
    }

    /// The type of the numbers that tell iterations apart.
    pub fn numbers(lanes: usize) -> Type {
        lanes::vector(if lanes == 2 { Scalar::U64 } else { Scalar::U32 }, lanes)
    }
}

/// The operation that gives an instruction's result where it does not fault.
fn unchecked(inst: &Inst) -> Op {
    match inst.op {
        Op::Within(_) | Op::Index(_) => Op::Convert,
        Op::Binary(op) if inst.can_fault() => Op::Binary(op.wrapping()),
        op => op,
    }
}
