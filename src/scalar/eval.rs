//! What each operation computes. Callers have checked that the operation applies to the type.

use super::{BinaryOp, Bits, Comparison, Fault, Scalar, UnaryOp};

fn exact(ty: Scalar, number: i128, fault: Fault) -> Result<Bits, Fault> {
    if ty.holds(number) { Ok(number as u64) } else { Err(fault) }
}

/// `ty` is the type of `a`. `Quotient` and `Remainder` give `Err` where their precondition fails.
pub fn binary(op: BinaryOp, ty: Scalar, a: Bits, b: Bits) -> Result<Bits, Fault> {
    use BinaryOp::*;
    if ty.is_float() {
        return Ok(float_binary(op, ty, a, b));
    }
    let (x, y) = (ty.to_integer(a), ty.to_integer(b));
    let count = (b % u64::from(ty.bits())) as u32;
    let rotate_left = |by: u32| {
        let raw = u128::from(ty.unsigned().wrap(a)) << by;
        ty.wrap((raw | raw >> ty.bits()) as u64)
    };
    let half = Scalar::integer(4, ty.is_signed());
    Ok(match op {
        Add => exact(ty, x + y, Fault::Overflow)?,
        Sub => exact(ty, x - y, Fault::Overflow)?,
        Mul => exact(ty, x.saturating_mul(y), Fault::Overflow)?,
        Div | Rem | Quotient | Remainder if y == 0 => return Err(Fault::Divide),
        Div | Quotient => exact(ty, x / y, Fault::Overflow)?,
        Remainder if !ty.holds(x / y) => return Err(Fault::Overflow),
        Rem | Remainder => (x % y) as u64,
        AddWrap => ty.wrap(a.wrapping_add(b)),
        SubWrap => ty.wrap(a.wrapping_sub(b)),
        MulWrap => ty.wrap(a.wrapping_mul(b)),
        Shl | Shr if b >= ty.bits().into() => return Err(Fault::Shift),
        Shl | ShiftLeft => ty.wrap(a << count),
        Shr | ShiftRight => (x >> count) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Min | Lesser => x.min(y) as u64,
        Max | Greater => x.max(y) as u64,
        Rotl => rotate_left(count),
        Rotr => rotate_left(ty.bits() - count),
        MulHigh => ty.wrap((x.wrapping_mul(y) >> ty.bits()) as u64),
        MulHalves => half.wrap(a).wrapping_mul(half.wrap(b)),
    })
}

/// `Add`, `Sub` or `Mul` of integers, to the nearest value of their type.
pub fn saturating(op: BinaryOp, ty: Scalar, a: Bits, b: Bits) -> Bits {
    let (x, y) = (ty.to_integer(a), ty.to_integer(b));
    let exact = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        _ => x.saturating_mul(y),
    };
    exact.clamp(ty.least(), ty.greatest()) as u64
}

/// `time % duration`
pub fn modulo(time: Bits, period: Bits) -> Result<Bits, Fault> {
    if period as i64 > 0 { Ok((time as i64).rem_euclid(period as i64) as u64) } else { Err(Fault::Divide) }
}

/// An `f32` result is computed in `f64` and rounded again, which is exact for these operations.
fn float_binary(op: BinaryOp, ty: Scalar, a: Bits, b: Bits) -> Bits {
    use BinaryOp::*;
    let (x, y) = (ty.to_float(a), ty.to_float(b));
    match op {
        Add => ty.nearest(x + y),
        Sub => ty.nearest(x - y),
        Mul => ty.nearest(x * y),
        Div => ty.nearest(x / y),
        Min | Max if y.is_nan() => b,
        Min | Lesser if y < x => b,
        Max | Greater if y > x => b,
        Min | Max | Lesser | Greater => a,
        _ => unreachable!("{op:?} does not apply to {ty}"),
    }
}

/// `ty` is the operand's type.
pub fn unary(op: UnaryOp, ty: Scalar, a: Bits) -> Result<Bits, Fault> {
    use UnaryOp::*;
    let (float, raw) = (ty.to_float(a), ty.unsigned().wrap(a));
    let sign = 1 << (ty.bits() - 1);
    Ok(match op {
        Neg if ty.is_float() => a ^ sign,
        Abs if ty.is_float() => a & !sign,
        Neg => exact(ty, -ty.to_integer(a), Fault::Overflow)?,
        Abs => exact(ty, ty.to_integer(a).abs(), Fault::Overflow)?,
        Not => ty.wrap(!a),
        Sqrt => ty.nearest(float.sqrt()),
        Floor => ty.nearest(float.floor()),
        Ceil => ty.nearest(float.ceil()),
        Round => ty.nearest(float.round()),
        Trunc => ty.nearest(float.trunc()),
        IsNan => float.is_nan().into(),
        IsFinite => float.is_finite().into(),
        Popcount => raw.count_ones().into(),
        LeadingZeros => (raw.leading_zeros() - (64 - ty.bits())).into(),
        TrailingZeros => raw.trailing_zeros().min(ty.bits()).into(),
        ToBits if float.is_nan() => ty.canonical_nan(),
        ToBits | FromBits => a,
    })
}

pub fn compare(comparison: Comparison, ty: Scalar, a: Bits, b: Bits) -> bool {
    let order = if ty.is_float() {
        ty.to_float(a).partial_cmp(&ty.to_float(b))
    } else {
        Some(ty.to_integer(a).cmp(&ty.to_integer(b)))
    };
    order.map_or(comparison == Comparison::Ne, |order| match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
    })
}

/// `a as to`: it keeps the value, or rounds it to a float, or faults.
pub fn cast(from: Scalar, to: Scalar, a: Bits) -> Result<Bits, Fault> {
    match (from.is_float(), to.is_float()) {
        (_, true) => Ok(convert(from, to, a)),
        (true, false) if from.to_float(a).is_nan() => Err(Fault::Cast),
        (true, false) => exact(to, from.to_float(a) as i128, Fault::Cast),
        (false, false) => exact(to, from.to_integer(a), Fault::Cast),
    }
}

/// `a as| to`, where `to` is an integer type.
pub fn saturating_cast(from: Scalar, to: Scalar, a: Bits) -> Result<Bits, Fault> {
    let number = match from.is_float() {
        true if from.to_float(a).is_nan() => return Err(Fault::Cast),
        true => from.to_float(a) as i128,
        false => from.to_integer(a),
    };
    Ok(number.clamp(to.least(), to.greatest()) as u64)
}

/// A cast without its check. An integer keeps its low bits; a float that does not fit gives any value of `to`.
pub fn convert(from: Scalar, to: Scalar, a: Bits) -> Bits {
    match (from.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => to.nearest(from.to_float(a)),
        (true, _) => to.wrap(from.to_float(a) as i128 as u64),
        (false, Scalar::F32) => (from.to_integer(a) as f32).to_bits().into(),
        (false, Scalar::F64) => (from.to_integer(a) as f64).to_bits(),
        (false, _) => to.wrap(a),
    }
}
