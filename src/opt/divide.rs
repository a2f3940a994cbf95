//! Divides by a constant with a multiplication, after Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication" (1994).

use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Function, Inst, Op, Type, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;

pub const PASS: Pass = Pass { name: "divide", requires: &[], preserves: CONTROL_FLOW, run };

fn run(function: &mut Function, _: &Facts, _: &mut Context) -> bool {
    let wants = |inst: &Inst| matches!(inst.op, Op::Binary(Quotient | Remainder));
    rewrite(function, function.blocks.indices(), wants, |b, inst| {
        let Inst { op, ty, ref args, .. } = b.function[inst];
        let (x, y) = (args[0], args[1]);
        let divisor = b.function.as_integer(y).filter(|&divisor| divisor != 0)?;
        let wide = b.convert(x, Scalar::integer(ty.scalar.size().max(4), ty.scalar.is_signed()));
        let quotient =
            if ty.scalar.is_signed() { signed(b, wide, divisor) } else { unsigned(b, wide, divisor as u128) };
        let quotient = b.convert(quotient, ty.scalar);
        if op == Op::Binary(Quotient) {
            return Some(quotient);
        }
        let multiple = b.binary(MulWrap, quotient, y);
        Some(b.binary(SubWrap, x, multiple))
    })
}

/// The least `shift`, and its factor, for which `x * factor >> (width + shift)` is the quotient of every `x` of
/// `precision` bits. The factor may need one bit more than that.
fn reciprocal(divisor: u128, width: u32, precision: u32) -> (u128, u32) {
    let candidate = |shift: u32| {
        // 2^128 is no `u128`, and one less has the same quotient by what is no power of two.
        let below_power = u128::MAX >> (128 - width - shift);
        let (factor, excess) = (below_power / divisor + 1, divisor - 1 - below_power % divisor);
        (excess <= 1 << (width + shift - precision)).then_some((factor, shift))
    };
    (0..=width).find_map(candidate).expect("a shift of the divisor's own width is enough")
}

/// `x * factor >> (width + shift)`, for a factor of the type of `x`.
fn scale(b: &mut Builder, x: Value, factor: u128, shift: u32) -> Value {
    let ty = b.ty(x);
    let factor = ty.scalar.to_integer(ty.scalar.wrap(factor as u64));
    let wide = Scalar::integer(8, ty.scalar.is_signed());
    let high = if ty.scalar == wide && ty.is_vector() {
        high_of_four_products(b, x, factor)
    } else if ty.scalar == wide {
        b.binary_with(MulHigh, x, factor)
    } else if ty.is_vector() {
        high_halves(b, x, factor, wide)
    } else {
        let extended = b.convert(x, wide);
        let product = b.binary_with(MulWrap, extended, factor);
        let shifted = b.binary_with(ShiftRight, product, 32 + shift);
        return b.convert(shifted, ty.scalar);
    };
    b.binary_with(ShiftRight, high, shift)
}

/// `MulHigh` of 64-bit lanes, from the products of their halves.
fn high_of_four_products(b: &mut Builder, x: Value, factor: i128) -> Value {
    let (scalar, low) = (b.ty(x).scalar, b.convert(x, Scalar::U64));
    let high = b.binary_with(ShiftRight, low, 32);
    let mut product = |half: Value, of_factor: u32| b.binary_with(MulHalves, half, (factor >> of_factor) as u32);
    let [least, first, second, most] = [product(low, 0), product(high, 0), product(low, 32), product(high, 32)];
    let mut add_carry = |sum: Value, of: Value| {
        let carry = b.binary_with(ShiftRight, of, 32);
        b.binary(AddWrap, sum, carry)
    };
    let first = add_carry(first, least);
    let most = add_carry(most, first);
    let first = b.binary_with(And, first, u32::MAX);
    let second = b.binary(AddWrap, second, first);
    let carry = b.binary_with(ShiftRight, second, 32);
    let unsigned = b.binary(AddWrap, most, carry);
    let mut result = b.convert(unsigned, scalar);
    if scalar.is_signed() {
        // A negative operand was taken for 2^64 more than it is, which added the other one.
        let sign = b.binary_with(ShiftRight, x, 63);
        let excess = b.binary_with(And, sign, factor);
        result = b.binary(SubWrap, result, excess);
    }
    if factor < 0 { b.binary(SubWrap, result, x) } else { result }
}

/// The upper halves of the products of 32-bit lanes: those of the even lanes and of the odd ones, merged.
fn high_halves(b: &mut Builder, x: Value, factor: i128, wide: Scalar) -> Value {
    let ty = b.ty(x);
    let pairs = b.build(Op::Bitcast, Type { scalar: wide, lanes: ty.lanes / 2 }, &[x]);
    let swapped = b.shuffle(x, x, |lane| lane | 1);
    let odd = b.build(Op::Bitcast, b.ty(pairs), &[swapped]);
    let [even, odd] = [pairs, odd].map(|halves| {
        let product = b.binary_with(MulHalves, halves, factor);
        b.build(Op::Bitcast, ty, &[product])
    });
    b.shuffle(even, odd, |lane| if lane % 2 == 0 { lane + 1 } else { lane + u32::from(ty.lanes) })
}

/// The quotient of an unsigned `x` of at least 32 bits.
fn unsigned(b: &mut Builder, x: Value, divisor: u128) -> Value {
    let (width, twos) = (b.ty(x).scalar.bits(), divisor.trailing_zeros());
    if divisor.is_power_of_two() {
        return b.binary_with(ShiftRight, x, twos);
    }
    let (factor, shift) = reciprocal(divisor, width, width);
    if factor >> width == 0 {
        return scale(b, x, factor, shift);
    }
    if twos > 0 {
        let (factor, shift) = reciprocal(divisor >> twos, width, width - twos);
        let reduced = b.binary_with(ShiftRight, x, twos);
        return scale(b, reduced, factor, shift);
    }
    // The factor's top bit adds `x` once more, which is halved first so that the sum fits.
    let high = scale(b, x, factor, 0);
    let rest = b.binary(SubWrap, x, high);
    let half = b.binary_with(ShiftRight, rest, 1);
    let sum = b.binary(AddWrap, half, high);
    b.binary_with(ShiftRight, sum, shift - 1)
}

/// The quotient of a signed `x` of at least 32 bits, rounded towards zero.
fn signed(b: &mut Builder, x: Value, divisor: i128) -> Value {
    let (ty, magnitude) = (b.ty(x), divisor.unsigned_abs());
    let width = ty.scalar.bits();
    let sign = b.binary_with(ShiftRight, x, width - 1);
    let quotient = if magnitude.is_power_of_two() {
        let bias = if magnitude == 2 {
            let bits = b.convert(x, ty.scalar.unsigned());
            let sign_bit = b.binary_with(ShiftRight, bits, width - 1);
            b.convert(sign_bit, ty.scalar)
        } else {
            b.binary_with(And, sign, magnitude as i128 - 1)
        };
        let biased = b.binary(AddWrap, x, bias);
        b.binary_with(ShiftRight, biased, magnitude.ilog2())
    } else {
        let (factor, shift) = reciprocal(magnitude, width, width - 1);
        let floor = if factor >> (width - 1) == 0 {
            scale(b, x, factor, shift)
        } else {
            // As a signed number the factor is 2^width too small.
            let high = scale(b, x, factor, 0);
            let sum = b.binary(AddWrap, high, x);
            b.binary_with(ShiftRight, sum, shift)
        };
        b.binary(SubWrap, floor, sign)
    };
    let zero = b.integer(ty, 0);
    if divisor < 0 { b.binary(SubWrap, zero, quotient) } else { quotient }
}
