//! Conversions between the types of a step, on the vectors that hold them.

use super::vector_loop::VectorLoop;
use crate::l0::Value;
use crate::opt::vector::phases::is_unsigned_conversion;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar, UnaryOp};
use crate::target::{LaneOp, Support};

impl VectorLoop<'_, '_, '_> {
    /// `x` is the vector for `source`.
    pub fn convert(&mut self, x: Value, source: Value, to: Scalar) -> Value {
        let flat = self.plan.analysis.flat;
        let (from, ty) = (flat.function[source].ty.scalar, self.plan.holder(to));
        let integer = if from.is_float() { to } else { from };
        let is_native = self.plan.cpu.target().supports(LaneOp::Convert { from, to }) == Support::Native;
        let is_small = || from.is_integer() && flat.range(source).fits(Scalar::I32);
        let between = match from.is_float() != to.is_float() {
            false => x,
            true if is_native && (4..=self.plan.lane_size()).contains(&integer.size()) => self.b.convert(x, integer),
            true if is_native || is_small() => self.b.convert(x, Scalar::I32),
            true if !is_unsigned_conversion(from, to) => self.wide_to_f64(x, from),
            true if from.is_float() => self.float_to_u32(x),
            true => self.u32_to_f32(x),
        };
        let converted = self.b.convert(between, ty.scalar);
        if !from.is_float() && flat.range(source).fits(to) { converted } else { self.wrap(converted, to) }
    }

    /// Each half is exact, so only their sum rounds.
    fn u32_to_f32(&mut self, x: Value) -> Value {
        let bits = self.b.convert(x, Scalar::U32);
        let [high, low] = [(ShiftRight, 16), (And, 0xffff)].map(|(op, by)| {
            let half = self.b.binary_with(op, bits, by);
            let half = self.b.convert(half, Scalar::I32);
            self.b.convert(half, Scalar::F32)
        });
        let scale = self.b.float(self.b.ty(high), 65536.0);
        let high = self.b.binary(Mul, high, scale);
        self.b.binary(Add, high, low)
    }

    /// The highest bit is taken off exactly, and put back afterwards.
    fn float_to_u32(&mut self, x: Value) -> Value {
        let (ty, whole) = (self.b.ty(x), self.b.unary(UnaryOp::Trunc, x));
        let highest = self.b.float(ty, 2f64.powi(31));
        let (is_high, less) = (self.b.compare(Comparison::Ge, whole, highest), self.b.binary(Sub, whole, highest));
        let rest = self.b.select(is_high, less, whole);
        let rest = self.b.convert(rest, Scalar::I32);
        let rest = self.b.convert(rest, Scalar::U32);
        let raised = self.b.binary_with(Or, rest, 1u32 << 31);
        self.b.select(is_high, raised, rest)
    }

    /// Converts each half exactly by laying it into a float's fraction, so that only their sum rounds.
    fn wide_to_f64(&mut self, x: Value, from: Scalar) -> Value {
        let bits = self.b.convert(x, Scalar::U64);
        let bias = if from.is_signed() { 1u64 << 31 } else { 0 };
        let (high, low) = (self.b.binary_with(ShiftRight, bits, 32), self.b.binary_with(And, bits, u32::MAX));
        let (high_base, low_base) = (2f64.powi(84).to_bits() | bias, 2f64.powi(52));
        let [high, low] = [(high, high_base), (low, low_base.to_bits())].map(|(half, base)| {
            let laid = self.b.binary_with(Xor, half, base);
            self.b.bitcast(laid, Scalar::F64)
        });
        let excess = self.b.float(self.b.ty(high), f64::from_bits(high_base) + low_base);
        let high = self.b.binary(Sub, high, excess);
        self.b.binary(Add, high, low)
    }
}
