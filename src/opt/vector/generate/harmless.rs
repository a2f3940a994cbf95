//! Scalar operations in a form that any operands are safe with, for steps past a failure and for lanes that have no
//! vector form. Where the step's own operation would not fault, the result is the same.

use super::vector_loop::VectorLoop;
use crate::l0::{Args, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::memory::index_length;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

impl Builder<'_> {
    /// Like `build`, without a check or a precondition.
    pub fn build_harmless(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match (op, args) {
            (Op::Index(length) | Op::Within(length), &[index]) => {
                let index = self.convert(index, Scalar::U64);
                let limited = self.binary_with(Min, index, length - 1);
                self.within(limited, length)
            }
            (Op::Binary(op @ (Quotient | Remainder)), &[dividend, divisor]) => {
                let mut is_unfit = self.compare_with(Comparison::Eq, divisor, 0);
                if ty.scalar.is_signed() {
                    let is_least = self.compare_with(Comparison::Eq, dividend, ty.scalar.least());
                    let negates = self.compare_with(Comparison::Eq, divisor, -1);
                    let overflows = self.binary(And, is_least, negates);
                    is_unfit = self.binary(Or, is_unfit, overflows);
                }
                let one = self.constant(ty, 1);
                let divisor = self.select(is_unfit, one, divisor);
                self.binary(op, dividend, divisor)
            }
            (Op::Binary(op), &[x, y]) if ty.scalar.is_integer() => self.binary(op.wrapping(), x, y),
            _ => self.build(op, ty, args),
        }
    }
}

impl VectorLoop<'_, '_, '_> {
    /// An instruction that has no vector form, done for one lane after another. For a load that is a gather.
    pub fn lane_by_lane(&mut self, value: Value, operands: &[Value]) -> Value {
        let function = &self.plan.analysis.flat.function;
        let (inst, holder) = (&function[value], self.plan.holder(function[value].ty.scalar).scalar);
        let packed = if holder == Scalar::Bool { Scalar::integer(self.plan.lane_size(), false) } else { holder };
        let lanes_of_index = inst.place().map(|index| {
            let (length, scalar) = (index_length(function, index), Scalar::integer(self.plan.lane_size(), false));
            let indices = self.b.convert(operands[0], scalar);
            let (indices, region) = (self.b.binary_with(Min, indices, length - 1), self.chunk.shared.indices);
            let region = region.expect("a plan that gathers has room for indices");
            // Loading a lane is cheaper than extracting it.
            self.b.store(region.at(0), None, indices);
            (region, scalar, length)
        });
        let one_lane = |lane: u32| {
            let result = if let Some((table, (region, scalar, length))) = inst.op.address().zip(lanes_of_index) {
                let index = self.b.load(scalar, region.at(lane * scalar.size()), None);
                let index = self.b.convert(index, Scalar::U64);
                let index = self.b.within(index, length);
                self.b.load(inst.ty, table, Some(index))
            } else {
                let extract =
                    |(&vector, &arg): (&Value, &Value)| self.b.scalar_at(vector, lane, function[arg].ty.scalar);
                let args: Args = operands.iter().zip(&inst.args).map(extract).collect();
                self.b.build_harmless(inst.op, inst.ty, &args)
            };
            self.b.convert(result, packed)
        };
        let lanes: Vec<Value> = (0..self.plan.lanes).map(one_lane).collect();
        let vector = self.b.push(Op::Pack, self.plan.vector(packed), &lanes);
        self.b.convert_or_test(vector, holder)
    }
}
