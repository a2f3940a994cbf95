//! Constant folding and algebra. Every rule holds lane by lane, and keeps any fault.

use super::builder::Builder;
use super::cases::Cases;
use crate::l0::{Function, Op, Type, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{self, Bits, Comparison, Scalar, UnaryOp};

/// Magnitudes whose reciprocals are normal numbers, even as `f32`s.
const HAS_RECIPROCAL: std::ops::Range<f64> = 1e-30..1e30;

impl Builder<'_> {
    /// A simpler way to get what the operation gives. For a guard that cannot fail, it is any value.
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let b = self;
        let first = args.first().and_then(|&arg| b.function.as_constant(arg));
        match (op, args) {
            (Op::Unary(op), &[a]) => unary(b, op, ty, a),
            (Op::Binary(op), &[x, y]) => binary(b, op, ty, x, y),
            (Op::Compare(comparison), &[x, y]) => compare(b, comparison, ty, x, y),
            (Op::Select, &[condition, x, y]) => b.fold_select(condition, x, y),
            (Op::Convert, &[a]) => convert(b, ty, a),
            (Op::Bitcast, &[a]) => bitcast(b, ty, a),
            (Op::Index(length) | Op::Within(length), _) => {
                first.filter(|&i| i < length.into()).map(|i| b.constant(ty, i))
            }
            (Op::Guard(_), &[condition]) => (first == Some(1)).then_some(condition),
            (Op::Splat | Op::Extract(_), _) => first.map(|bits| b.constant(ty, bits)),
            (Op::Shuffle(_), &[x, y]) => (x == y && first.is_some()).then_some(x),
            _ => None,
        }
    }
}

fn unary(b: &mut Builder, op: UnaryOp, ty: Type, a: Value) -> Option<Value> {
    if let Some(bits) = b.function.as_constant(a) {
        return scalar::unary(op, b.ty(a).scalar, bits).ok().map(|bits| b.constant(ty, bits));
    }
    match (op, b.function[a].op, &b.function[a].args[..]) {
        (UnaryOp::Not, Op::Unary(UnaryOp::Not), &[inner]) => Some(inner),
        (UnaryOp::Not, Op::Compare(comparison), &[x, y]) if !b.ty(x).scalar.is_float() => {
            Some(b.compare(comparison.negated(), x, y))
        }
        _ => None,
    }
}

/// The right operand that leaves the left one as it is.
pub fn identity(op: BinaryOp, ty: Scalar) -> Option<Bits> {
    Some(match op {
        Add if ty.is_float() => ty.nearest(-0.0),
        Mul | Div if ty.is_float() => ty.nearest(1.0),
        Lesser => ty.nearest(f64::INFINITY),
        Greater => ty.nearest(f64::NEG_INFINITY),
        Add | Sub | AddWrap | SubWrap | Or | Xor | ShiftLeft | ShiftRight | Rotl | Rotr => 0,
        Mul | MulWrap | Quotient => 1,
        And => ty.wrap(!0),
        Min if !ty.is_float() => ty.greatest() as u64,
        Max if !ty.is_float() => ty.least() as u64,
        _ => return None,
    })
}

fn binary(b: &mut Builder, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<Value> {
    match (b.function.as_constant(x), b.function.as_constant(y)) {
        (Some(x), Some(y)) => scalar::binary(op, ty.scalar, x, y).ok().map(|bits| b.constant(ty, bits)),
        (Some(_), None) if op.is_commutative(ty.scalar) => Some(b.binary(op, y, x)),
        (_, Some(k)) if identity(op, ty.scalar) == Some(k) => Some(x),
        (_, Some(k)) if ty.scalar.is_float() => float_with_constant(b, op, ty, x, k),
        (_, Some(k)) => integer_with_constant(b, op, ty, x, k),
        _ if ty.scalar.is_float() => (x == y && matches!(op, Lesser | Greater)).then_some(x),
        _ => integer_pair(b, op, ty, x, y),
    }
}

fn float_with_constant(b: &mut Builder, op: BinaryOp, ty: Type, x: Value, k: Bits) -> Option<Value> {
    // Dividing by a power of two is multiplying by its exact reciprocal.
    let divisor = ty.scalar.to_float(k);
    let fraction = divisor.to_bits() & ((1 << (f64::MANTISSA_DIGITS - 1)) - 1);
    let is_power_of_two = fraction == 0 && HAS_RECIPROCAL.contains(&divisor.abs());
    (op == Div && is_power_of_two).then(|| {
        let reciprocal = b.float(ty, 1.0 / divisor);
        b.binary(Mul, x, reciprocal)
    })
}

fn integer_with_constant(b: &mut Builder, op: BinaryOp, ty: Type, x: Value, k: Bits) -> Option<Value> {
    let (number, ones) = (ty.scalar.to_integer(k), ty.scalar.wrap(!0));
    let exponent = (number > 0 && k.is_power_of_two()).then(|| k.ilog2());
    let unsigned_exponent = exponent.filter(|_| !ty.scalar.is_signed());
    let inner = b.operands(x, Op::Binary(op)).and_then(|[inner, j]| Some((inner, b.function.as_constant(j)?)));
    Some(match op {
        Mul | MulWrap | And if k == 0 => b.constant(ty, 0),
        Or if k == ones => b.constant(ty, k),
        Xor if k == ones => b.not(x),
        SubWrap => b.binary_with(AddWrap, x, -number),
        AddWrap | MulWrap | And | Or | Xor | Min | Max if let Some((inner, j)) = inner => {
            let joined = b.constant(ty, scalar::binary(op, ty.scalar, j, k).ok()?);
            b.binary(op, inner, joined)
        }
        ShiftLeft | ShiftRight
            if let Some((inner, j)) = inner
                && j.saturating_add(k) < ty.scalar.bits().into() =>
        {
            b.binary_with(op, inner, j + k)
        }
        ShiftRight if !ty.scalar.is_signed() => high_bits(b, x, k)?,
        And if k.wrapping_add(1).is_power_of_two() => low_bits_of_sum(b, x, k)?,
        MulWrap => b.binary_with(ShiftLeft, x, exponent?),
        Quotient => b.binary_with(ShiftRight, x, unsigned_exponent?),
        Remainder if k == 1 => b.constant(ty, 0),
        Remainder => b.binary_with(And, x, unsigned_exponent.map(|_| k - 1)?),
        _ => return None,
    })
}

/// An unsigned shift to the right, where its operand was shifted already, as in taking a slot from a hash.
fn high_bits(b: &mut Builder, x: Value, count: Bits) -> Option<Value> {
    let width = Bits::from(b.ty(x).scalar.bits());
    let shifted = |value: Value, op| {
        let [operand, count] = b.operands(value, Op::Binary(op))?;
        Some((operand, b.function.as_constant(count).filter(|&count| count < width)?))
    };
    let clear_bits = |value: Value| shifted(value, ShiftRight).map_or(0, |(_, count)| count);
    let (operand, count) = match b.operands(x, Op::Binary(Xor)) {
        _ if count >= width => return None,
        Some([kept, lost] | [lost, kept]) if clear_bits(lost) + count >= width => (kept, count),
        _ => {
            let (operand, raised) = shifted(x, ShiftLeft).filter(|&(operand, raised)| raised <= clear_bits(operand))?;
            (operand, count.checked_sub(raised)?)
        }
    };
    Some(b.binary_with(ShiftRight, operand, count))
}

/// A mask of low bits hides whatever the terms of a sum have above them.
fn low_bits_of_sum(b: &mut Builder, sum: Value, mask: Bits) -> Option<Value> {
    let [term, addend] = b.operands(sum, Op::Binary(AddWrap))?;
    let addend = b.function.as_constant(addend)?;
    let unmasked = match b.operands(term, Op::Binary(And)) {
        Some([whole, same]) if b.function.as_constant(same) == Some(mask) => whole,
        _ => term,
    };
    if unmasked == term && addend & mask == addend {
        return None;
    }
    let sum = b.binary_with(AddWrap, unmasked, addend & mask);
    Some(b.binary_with(And, sum, mask))
}

fn integer_pair(b: &mut Builder, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<Value> {
    let has_operand =
        |outer: Value, op, wanted| b.operands::<2>(outer, Op::Binary(op)).is_some_and(|args| args.contains(&wanted));
    match op {
        Sub | SubWrap | Xor if x == y => Some(b.constant(ty, 0)),
        And | Or | Min | Max if x == y || has_operand(x, op, y) => Some(x),
        And | Or | Min | Max if has_operand(y, op, x) => Some(y),
        And | Or if are_opposite(b.function, x, y) => Some(b.integer(ty, if op == And { 0 } else { -1 })),
        And | Or if let Some(rest) = without_opposite(b, op, x, y) => Some(b.binary(op, x, rest)),
        And | Or if let Some(rest) = without_opposite(b, op, y, x) => Some(b.binary(op, y, rest)),
        And | Or if let Some(common) = either_way(b, op, x, y) => Some(common),
        And if let Some(between) = between(b, x, y).or_else(|| between(b, y, x)) => Some(between),
        And | Or if let Some(cases) = Cases::joined(b.function, op, x, y) => Some(cases.build(b)),
        // Of two different constants, being equal to one is being unequal to the other.
        And if excludes_equality(b, x, y) => Some(x),
        And if excludes_equality(b, y, x) => Some(y),
        AddWrap => b.operands(x, Op::Binary(SubWrap)).and_then(|[whole, part]| (part == y).then_some(whole)),
        SubWrap if let Some([_, part]) = b.operands(y, Op::Binary(SubWrap)).filter(|args| args[0] == x) => Some(part),
        SubWrap => b.operands(x, Op::Binary(AddWrap)).and_then(|[rest, part]| (part == y).then_some(rest)),
        _ => None,
    }
}

/// `x | (!x & rest)` needs only the rest, and so does `x & (!x | rest)`.
fn without_opposite(b: &Builder, op: BinaryOp, x: Value, other: Value) -> Option<Value> {
    let [first, second] = b.operands(other, Op::Binary(if op == Or { And } else { Or }))?;
    [(first, second), (second, first)]
        .into_iter()
        .find_map(|(part, rest)| are_opposite(b.function, x, part).then_some(rest))
}

/// `(common & x) | (common & !x)`, which is how the two arms of a branch join, and its dual.
fn either_way(b: &Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let inner = Op::Binary(if op == Or { And } else { Or });
    let ([p, q], [r, s]) = (b.operands(x, inner)?, b.operands(y, inner)?);
    [[p, q, r, s], [p, q, s, r], [q, p, r, s], [q, p, s, r]].into_iter().find_map(|[common, part, same, other]| {
        (common == same && are_opposite(b.function, part, other)).then_some(common)
    })
}

/// Whether one is the other's `Not`.
pub fn are_opposite(function: &Function, x: Value, y: Value) -> bool {
    let negates = |x: Value, y: Value| function[x].op == Op::Unary(UnaryOp::Not) && function[x].args[0] == y;
    match (function.as_comparison(x), function.as_comparison(y)) {
        (Some((comparison, left, right)), Some(other)) => {
            other == (comparison.negated(), left, right) && !function[left].ty.scalar.is_float()
        }
        _ => negates(x, y) || negates(y, x),
    }
}

/// A lower and an upper bound on one integer, as a single comparison.
fn between(b: &mut Builder, lower: Value, upper: Value) -> Option<Value> {
    let (comparison, value, limit) = b.function.as_comparison(lower)?;
    let least = match comparison {
        Comparison::Ge => b.function.as_integer(limit)?,
        Comparison::Gt => b.function.as_integer(limit)? + 1,
        Comparison::Ne if b.ty(value).scalar.is_unsigned() && b.function.as_constant(limit) == Some(0) => 1,
        _ => return None,
    };
    let (comparison, other, limit) = b.function.as_comparison(upper)?;
    let most = match comparison {
        Comparison::Le => b.function.as_integer(limit)?,
        Comparison::Lt => b.function.as_integer(limit)? - 1,
        _ => return None,
    };
    if other != value || least > most || !b.ty(value).scalar.is_integer() {
        return None;
    }
    let unsigned = b.convert(value, b.ty(value).scalar.unsigned());
    let above_least = b.binary_with(SubWrap, unsigned, least);
    Some(b.compare_with(Comparison::Le, above_least, most - least))
}

fn excludes_equality(b: &Builder, equal: Value, unequal: Value) -> bool {
    let (Some([x, j]), Some([y, k])) =
        (b.operands(equal, Op::Compare(Comparison::Eq)), b.operands(unequal, Op::Compare(Comparison::Ne)))
    else {
        return false;
    };
    x == y && j != k && !b.ty(x).scalar.is_float() && [j, k].iter().all(|&c| b.function.as_constant(c).is_some())
}

fn compare(b: &mut Builder, comparison: Comparison, ty: Type, x: Value, y: Value) -> Option<Value> {
    let operand = b.ty(x).scalar;
    let holds = |x, y| scalar::compare(comparison, operand, x, y);
    let k = match (b.function.as_constant(x), b.function.as_constant(y)) {
        (Some(x), Some(y)) => return Some(b.constant(ty, holds(x, y).into())),
        (Some(_), None) => return Some(b.compare(comparison.swapped(), y, x)),
        (None, Some(k)) => k,
        (None, None) if x == y && !operand.is_float() => return Some(b.constant(ty, holds(0, 0).into())),
        (None, None) if operand == Scalar::Bool && matches!(comparison, Comparison::Eq | Comparison::Ne) => {
            let differ = b.binary(Xor, x, y);
            return Some(if comparison == Comparison::Ne { differ } else { b.not(differ) });
        }
        (None, None) => return None,
    };
    if let Some(test) = bit_test(b, comparison, x, k) {
        return Some(test);
    }
    // A value that is one of two constants is compared by its condition.
    let (condition, if_true, if_false) = match (b.function[x].op, &b.function[x].args[..]) {
        _ if operand == Scalar::Bool => (x, 1, 0),
        (Op::Convert, &[flag]) if b.ty(flag).scalar == Scalar::Bool && operand.is_integer() => (flag, 1, 0),
        (Op::Select, &[condition, p, q]) => (condition, b.function.as_constant(p)?, b.function.as_constant(q)?),
        _ => return None,
    };
    let [if_true, if_false] = [if_true, if_false].map(|side| b.constant(ty, holds(side, k).into()));
    Some(b.select(condition, if_true, if_false))
}

/// `x >> n & mask == 0` asks of the bits where they stand, and `x & 1 == 1` whether the bit is other than zero.
fn bit_test(b: &mut Builder, comparison: Comparison, bits: Value, k: Bits) -> Option<Value> {
    let is_same_size = |&[source]: &[Value; 1]| b.ty(source).size() == b.ty(bits).size();
    let bits =
        b.operands(bits, Op::Convert).filter(|source| k == 0 && is_same_size(source)).map_or(bits, |[source]| source);
    let [word, mask] = b.operands(bits, Op::Binary(And))?;
    let (ty, mask) = (b.ty(bits).scalar, b.function.as_constant(mask)?);
    if !ty.is_unsigned() || !b.ty(word).scalar.is_integer() || !matches!(comparison, Comparison::Eq | Comparison::Ne) {
        return None;
    }
    if k == mask && mask.is_power_of_two() {
        return Some(b.compare_with(comparison.negated(), bits, 0));
    }
    let [whole, count] = b.operands(word, Op::Binary(ShiftRight)).filter(|_| k == 0)?;
    let count = b.function.as_constant(count).filter(|&count| count < ty.bits().into())?;
    let in_place = b.binary_with(And, whole, mask << count);
    Some(b.compare_with(comparison, in_place, 0))
}

fn convert(b: &mut Builder, ty: Type, a: Value) -> Option<Value> {
    let middle = b.ty(a).scalar;
    if middle == ty.scalar {
        return Some(a);
    }
    if let Some(bits) = b.function.as_constant(a) {
        return Some(b.constant(ty, scalar::convert(middle, ty.scalar, bits)));
    }
    let [source] = b.operands(a, Op::Convert)?;
    let from = b.ty(source).scalar;
    if from.is_float() || !middle.is_integer() || !ty.scalar.is_integer() {
        return None;
    }
    if ty.scalar.size() <= middle.size() || middle.holds_all(from) {
        return Some(b.convert(source, ty.scalar));
    }
    // Narrowing a vector and widening it again moves lanes twice, where shifts move none.
    (ty.is_vector() && from.size() == ty.scalar.size()).then(|| {
        let wide = b.convert(source, Scalar::integer(from.size(), middle.is_signed()));
        let extended = b.extend_low(wide, middle);
        b.convert(extended, ty.scalar)
    })
}

fn bitcast(b: &mut Builder, ty: Type, a: Value) -> Option<Value> {
    match b.function.as_constant(a) {
        _ if b.ty(a) == ty => Some(a),
        Some(bits) if b.ty(a).lanes == ty.lanes => Some(b.constant(ty, ty.scalar.wrap(bits))),
        _ => b.operands(a, Op::Bitcast).map(|[source]| b.build(Op::Bitcast, ty, &[source])),
    }
}

impl Builder<'_> {
    /// Extends the low bits of a wide integer as if they were a `narrow` one. The wide type is signed if that is.
    pub fn extend_low(&mut self, wide: Value, narrow: Scalar) -> Value {
        let spare = self.ty(wide).scalar.bits() - narrow.bits();
        if !narrow.is_signed() {
            return self.binary_with(And, wide, narrow.greatest());
        }
        let raised = self.binary_with(ShiftLeft, wide, spare);
        self.binary_with(ShiftRight, raised, spare)
    }
}
