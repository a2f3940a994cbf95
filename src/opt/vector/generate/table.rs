//! Looks up a table of constants that a few registers hold.

use super::vector_loop::VectorLoop;
use crate::l0::{Address, Home, Op, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

impl VectorLoop<'_, '_, '_> {
    pub fn look_up(&mut self, table: Address, scalar: Scalar, index: Value, length: u32) -> Value {
        let Home::Data(bytes) = &self.chunk.shared.regions[table.region].home else {
            unreachable!("the plan takes only tables of constants")
        };
        let (lanes, lane_size) = (self.plan.lanes, self.plan.lane_size());
        let ty = self.plan.vector(Scalar::integer(lane_size, false));
        // Entries share a lane only where that saves permutes.
        let entry_size = if length <= lanes { lane_size } else { scalar.size() };
        let per_lane = lane_size / entry_size;
        let entry = |index: u32| {
            let start = (table.offset + index.min(length - 1) * scalar.size()) as usize;
            scalar.unsigned().read(&bytes[start..])
        };
        let word = |word: u32| (0..per_lane).map(|part| entry(word * per_lane + part) << (8 * entry_size * part)).sum();

        let index = self.b.convert(index, ty.scalar);
        let position = self.b.binary_with(Quotient, index, per_lane);
        let lane = self.b.binary_with(And, position, lanes - 1);
        let mut found: Vec<Value> = (0..length.div_ceil(per_lane * lanes))
            .map(|part| {
                let words = self.constants(ty, |lane| word(part * lanes + lane));
                self.b.build(Op::Permute, ty, &[words, lane])
            })
            .collect();
        let mut bit = lanes;
        while found.len() > 1 {
            let masked = self.b.binary_with(And, position, bit);
            let is_upper = self.b.compare_with(Comparison::Ne, masked, 0);
            found = found.chunks(2).map(|pair| self.b.select(is_upper, pair[pair.len() - 1], pair[0])).collect();
            bit *= 2;
        }
        let part = self.b.binary_with(Remainder, index, per_lane);
        let shift = self.b.binary_with(MulWrap, part, 8 * entry_size);
        let lowered = self.b.binary(ShiftRight, found[0], shift);
        let stored = if scalar == Scalar::Bool { Scalar::U8 } else { scalar };
        let value = self.unpack(lowered, 0, stored);
        self.b.convert_or_test(value, self.plan.holder(scalar).scalar)
    }
}
