//! The vector form of each operation, without its check.

use super::vector_loop::VectorLoop;
use crate::l0::analysis::Interval;
use crate::l0::{Op, Type, Value};
use crate::opt::memory::index_length;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Scalar, UnaryOp};

impl VectorLoop<'_, '_, '_> {
    /// The result of an instruction where it does not fault.
    pub fn compute(&mut self, value: Value, operands: &[Value]) -> Value {
        let flat = self.plan.analysis.flat;
        let inst = &flat.function[value];
        let (scalar, ty) = (inst.ty.scalar, self.plan.holder(inst.ty.scalar));
        match (inst.op, operands) {
            _ if self.plan.scalarised.contains(&value) => self.lane_by_lane(value, operands),
            (Op::Binary(op), &[x, y]) if scalar.is_integer() => self.integer_binary(value, op, x, y),
            (Op::Unary(op), &[x]) if scalar.is_integer() => self.integer_unary(op, x, scalar),
            // Vectors order signed integers more cheaply.
            (Op::Compare(comparison), &[x, y]) if self.b.ty(x).scalar.is_integer() => {
                let (own, range) = (self.b.ty(x).scalar, flat.range(inst.args[0]).hull(flat.range(inst.args[1])));
                let signed = Scalar::integer(own.size(), true);
                let [x, y] = [x, y].map(|side| self.b.convert(side, if range.fits(signed) { signed } else { own }));
                self.b.compare(comparison, x, y)
            }
            (Op::Convert, &[x]) => self.convert(x, inst.args[0], scalar),
            (Op::Bitcast, &[x]) if scalar.is_float() => {
                let bits = self.b.convert(x, scalar.unsigned());
                self.b.bitcast(bits, scalar)
            }
            (Op::Bitcast, &[x]) => {
                let bits = self.b.bitcast(x, scalar);
                self.b.convert(bits, ty.scalar)
            }
            (Op::Index(_) | Op::Within(_), &[index]) => self.b.convert(index, ty.scalar),
            (Op::Load(address), &[index]) => {
                self.look_up(address, scalar, index, index_length(&flat.function, inst.args[0]))
            }
            (op, _) => self.b.build(op, ty, operands),
        }
    }

    /// Keeps the low bits of integers that are narrower than their lanes.
    pub fn wrap(&mut self, vector: Value, scalar: Scalar) -> Value {
        if scalar.is_integer() && scalar.size() < self.plan.lane_size() {
            self.b.extend_low(vector, scalar)
        } else {
            vector
        }
    }

    /// Does an operation in another integer type.
    fn binary_as(&mut self, scalar: Scalar, op: BinaryOp, x: Value, y: Value) -> Value {
        let (a, b) = (self.b.convert(x, scalar), self.b.convert(y, scalar));
        let result = self.b.binary(op, a, b);
        self.b.convert(result, self.b.ty(x).scalar)
    }

    fn integer_binary(&mut self, value: Value, op: BinaryOp, x: Value, y: Value) -> Value {
        let flat = self.plan.analysis.flat;
        let (inst, lane_size) = (&flat.function[value], self.plan.lane_size());
        let (scalar, [a, b]) = (inst.ty.scalar, [0, 1].map(|position| flat.range(inst.args[position])));
        let like_lanes = Scalar::integer(lane_size, scalar.is_signed());
        let result = match op {
            Add => self.b.binary(AddWrap, x, y),
            Sub => self.b.binary(SubWrap, x, y),
            Mul | MulWrap if lane_size == 8 && b.single().is_none_or(|factor| factor.count_ones() != 1) => {
                let guesses_halves = op == Mul && b.single().is_none();
                match [Scalar::I32, Scalar::U32].into_iter().find(|&half| a.hull(b).fits(half)) {
                    Some(half) => self.binary_as(Scalar::integer(8, half.is_signed()), MulHalves, x, y),
                    None => self.binary_as(like_lanes, if guesses_halves { MulHalves } else { MulWrap }, x, y),
                }
            }
            Mul => self.b.binary(MulWrap, x, y),
            Quotient | Remainder if flat.function.as_constant(inst.args[1]).is_none() => {
                self.divide(op, [x, y], [a, b])
            }
            Quotient | Remainder => {
                self.binary_as(Scalar::integer(scalar.size().clamp(4, lane_size), scalar.is_signed()), op, x, y)
            }
            ShiftLeft
                if let Some([flag]) = self.b.operands(x, Op::Convert).filter(|&[flag]| self.b.ty(flag).is_mask()) =>
            {
                let [zero, one] = [0, 1].map(|bits| self.b.constant(self.b.ty(x), bits));
                let bit = self.b.binary(ShiftLeft, one, y);
                self.b.select(flag, bit, zero)
            }
            ShiftRight => self.binary_as(like_lanes, op, x, y),
            Rotl | Rotr if scalar.size() < lane_size => return self.rotate(op, x, y, scalar),
            _ => self.b.binary(op, x, y),
        };
        let is_any_count = op == ShiftLeft && !b.is_within(Interval::new(0, scalar.bits() - 1));
        let can_wrap = matches!(op, AddWrap | SubWrap | MulWrap | ShiftLeft) && !a.apply(op, b, scalar).fits(scalar)
            || is_any_count;
        if can_wrap { self.wrap(result, scalar) } else { result }
    }

    /// Divides as `f64`s, which is exact for operands of up to 52 bits. That wide ones have no more is a guess.
    fn divide(&mut self, op: BinaryOp, operands: [Value; 2], ranges: [Interval; 2]) -> Value {
        let ty = self.b.ty(operands[0]);
        let quotient = if ty.scalar.size() == 8 {
            let exact = Interval::new(-(1i64 << 51), (1i64 << 51) - 1);
            let wide = [0, 1].map(|position| {
                if !ranges[position].is_within(exact) {
                    self.require(operands[position], exact);
                }
                self.b.convert(operands[position], Scalar::U64)
            });
            let quotient = self.divide_wide(wide, 0);
            self.b.convert(quotient, ty.scalar)
        } else {
            // The even lanes and the odd ones are each a vector of wide lanes, with their signs as a bias.
            let (pair, bias) = (Type { scalar: Scalar::U64, lanes: ty.lanes / 2 }, -ty.scalar.least());
            let pairs = operands.map(|operand| {
                let biased = self.b.binary_with(Xor, operand, bias);
                self.b.build(Op::Bitcast, pair, &[biased])
            });
            let [even, odd] = [(And, u32::MAX), (ShiftRight, u32::BITS)].map(|(op, by)| {
                let halves = pairs.map(|pairs| self.b.binary_with(op, pairs, by));
                let quotient = self.divide_wide(halves, bias);
                self.b.build(Op::Bitcast, ty, &[quotient])
            });
            self.b.shuffle(even, odd, |lane| if lane % 2 == 0 { lane } else { u32::from(ty.lanes) + lane - 1 })
        };
        if op == Quotient {
            return quotient;
        }
        let multiple = self.b.binary(MulWrap, quotient, operands[1]);
        self.b.binary(SubWrap, operands[0], multiple)
    }

    /// The quotient of two numbers that are each `bias` too large. Adding an integer to the bits of a float whose last
    /// place is worth one converts it, and the same goes the other way.
    fn divide_wide(&mut self, operands: [Value; 2], bias: i128) -> Value {
        const BASE: f64 = (3u64 << 51) as f64;
        let ty = self.b.ty(operands[0]).with(Scalar::F64);
        let [base, excess] = [BASE, BASE + bias as f64].map(|number| self.b.float(ty, number));
        let [dividend, divisor] = operands.map(|operand| {
            let laid = self.b.binary_with(AddWrap, operand, BASE.to_bits());
            let float = self.b.bitcast(laid, Scalar::F64);
            self.b.binary(Sub, float, excess)
        });
        let ratio = self.b.binary(Div, dividend, divisor);
        let whole = self.b.unary(UnaryOp::Trunc, ratio);
        let laid = self.b.binary(Add, whole, base);
        let bits = self.b.bitcast(laid, Scalar::U64);
        self.b.binary_with(SubWrap, bits, BASE.to_bits())
    }

    /// The bits of integers that are narrower than their lanes, with zeros above.
    pub fn own_bits(&mut self, x: Value, scalar: Scalar) -> Value {
        let bits = if scalar.is_signed() { self.wrap(x, scalar.unsigned()) } else { x };
        self.b.convert(bits, self.b.ty(x).scalar.unsigned())
    }

    fn rotate(&mut self, op: BinaryOp, x: Value, count: Value, scalar: Scalar) -> Value {
        let bits = self.own_bits(x, scalar);
        let count = self.b.convert(count, self.b.ty(bits).scalar);
        let (count, width) =
            (self.b.binary_with(And, count, scalar.bits() - 1), self.b.integer(self.b.ty(bits), scalar.bits()));
        let rest = self.b.binary(SubWrap, width, count);
        let (left, right) = if op == Rotl { (count, rest) } else { (rest, count) };
        let (high, low) = (self.b.binary(ShiftLeft, bits, left), self.b.binary(ShiftRight, bits, right));
        let joined = self.b.binary(Or, high, low);
        let joined = self.b.convert(joined, self.b.ty(x).scalar);
        self.wrap(joined, scalar)
    }

    fn integer_unary(&mut self, op: UnaryOp, x: Value, scalar: Scalar) -> Value {
        let counted = match op {
            UnaryOp::LeadingZeros => {
                let bits = self.own_bits(x, scalar);
                let zeros = self.b.unary(op, bits);
                let own = self.b.binary_with(SubWrap, zeros, self.b.ty(x).scalar.bits() - scalar.bits());
                return self.b.convert(own, self.b.ty(x).scalar);
            }
            UnaryOp::Popcount => x,
            UnaryOp::TrailingZeros => {
                let (below, inverse) = (self.b.binary_with(SubWrap, x, 1), self.b.not(x));
                let zeros = self.b.binary(And, below, inverse);
                self.wrap(zeros, scalar)
            }
            _ => {
                let result = self.b.unary(op, x);
                return if scalar.is_signed() { result } else { self.wrap(result, scalar) };
            }
        };
        // Sums neighbouring fields of bits, from single bits up to the whole.
        let mut sums = self.own_bits(counted, scalar);
        for width in (0..scalar.bits().ilog2()).map(|level| 1u32 << level) {
            let mask = u64::MAX / ((1 << width) + 1);
            let upper = self.b.binary_with(ShiftRight, sums, width);
            let [upper, lower] = [upper, sums].map(|fields| self.b.binary_with(And, fields, mask));
            sums = self.b.binary(AddWrap, upper, lower);
        }
        self.b.convert(sums, self.b.ty(x).scalar)
    }
}
