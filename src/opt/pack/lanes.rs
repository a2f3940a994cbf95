//! Which operations a processor can do on many lanes at once, and how lanes are combined.

use crate::l0::{Address, Function, Op, Type, Value};
use crate::opt::cost::vector_support;
use crate::opt::edit::Builder;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Comparison, Scalar, UnaryOp};
use crate::target::{Cpu, Support, Vectors};

/// Narrower lanes are only loaded, stored and converted.
pub const MIN_LANE_SIZE: u32 = 4;

fn is_narrow(scalar: Scalar) -> bool {
    scalar.is_integer() && scalar.size() < MIN_LANE_SIZE
}

/// What a lane holds a scalar as. A narrow integer keeps its value in an `i32`, for which there are the most
/// operations.
pub fn holder(scalar: Scalar) -> Scalar {
    if is_narrow(scalar) { Scalar::I32 } else { scalar }
}

/// The vector in which that many scalars are computed.
pub fn vector(scalar: Scalar, lanes: usize) -> Type {
    Type { scalar: holder(scalar), lanes: lanes as u8 }
}

/// Whether the processor computes with vectors of that type.
pub fn holds(cpu: Cpu, ty: Type) -> bool {
    let fits = |vectors: &Vectors| (vectors.narrowest..=vectors.widest).contains(&ty.size());
    ty.scalar == Scalar::Bool || cpu.target().vectors.as_ref().is_some_and(fits)
}

/// Whether an operation on scalars has a form on vectors, given that the processor holds its types. `is_fixed` says
/// that its last operand is one constant in all lanes.
pub fn has_vector_form(function: &Function, value: Value, cpu: Cpu, is_fixed: bool) -> bool {
    let inst = &function[value];
    let (scalar, operand) = (inst.ty.scalar, |position: usize| function[inst.args[position]].ty.scalar);
    match inst.op {
        _ if inst.ty.lanes != 1 || inst.can_fault() => false,
        Op::Binary(_) if operand(1) != scalar => false,
        Op::Binary(Quotient | Remainder) if function.needs_proof(value) => false,
        Op::Binary(Rotl | Rotr) | Op::Bitcast if is_narrow(scalar) => false,
        Op::Unary(op) if is_narrow(scalar) => op == UnaryOp::Not,
        Op::Compare(_) => operand(0) != Scalar::Bool,
        Op::Select => scalar != Scalar::Bool,
        Op::Unary(_) | Op::Binary(_) | Op::Convert | Op::Bitcast => {
            vector_support(function, value, cpu, is_fixed) == Support::Native
        }
        _ => false,
    }
}

/// Whether any order of the operands gives the same result.
pub fn is_associative(op: BinaryOp) -> bool {
    matches!(op, AddWrap | MulWrap | And | Or | Xor | Min | Max)
}

/// Whether a chain of the operation can be computed in lanes. Some can only if their leaves keep their order.
pub fn reduces(op: BinaryOp) -> bool {
    is_associative(op) || matches!(op, Lesser | Greater)
}

/// For a value that is some operand if that is a NaN, as with `min` and `max`: the operand, and the value otherwise.
pub fn unless_nan(function: &Function, value: Value) -> Option<(Value, Value)> {
    let (Op::Select, &[test, nan, otherwise]) = (function[value].op, &function[value].args[..]) else { return None };
    (function.as_comparison(test) == Some((Comparison::Ne, nan, nan))).then_some((nan, otherwise))
}

impl Builder<'_> {
    /// An operation whose result is a `scalar`, on vectors. A narrow result is cut to its own bits.
    pub(in crate::opt::pack) fn lanewise(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Value {
        let result = self.build(op, self.ty(operands[0]).with(holder(scalar)), operands);
        let can_exceed = matches!(op, Op::Binary(AddWrap | SubWrap | MulWrap | ShiftLeft) | Op::Unary(_) | Op::Convert);
        if is_narrow(scalar) && can_exceed { self.extend_low(result, scalar) } else { result }
    }

    /// A scalar or vector as lanes hold it.
    pub(in crate::opt::pack) fn held(&mut self, value: Value) -> Value {
        self.convert(value, holder(self.ty(value).scalar))
    }

    pub(in crate::opt::pack) fn load_lanes(
        &mut self,
        scalar: Scalar,
        lanes: usize,
        at: Address,
        index: Option<Value>,
    ) -> Value {
        let loaded = self.load(Type { scalar, lanes: lanes as u8 }, at, index);
        self.held(loaded)
    }

    pub(in crate::opt::pack) fn store_lanes(
        &mut self,
        scalar: Scalar,
        vector: Value,
        at: Address,
        index: Option<Value>,
    ) -> Value {
        let stored = self.convert(vector, scalar);
        self.store(at, index, stored)
    }

    /// The first of the lanes that no other beats, of which none is a NaN unless all are.
    pub(in crate::opt::pack) fn first_extreme(&mut self, op: BinaryOp, mut vector: Value) -> Value {
        for level in 0..self.ty(vector).lanes.ilog2() {
            let later = self.shuffle(vector, vector, |lane| lane ^ 1 << level);
            vector = self.binary(op, vector, later);
        }
        self.build(Op::Extract(0), self.ty(vector).scalar.into(), &[vector])
    }

    pub(in crate::opt::pack) fn splat_to(&mut self, scalar: Value, lanes: usize) -> Value {
        let scalar = self.held(scalar);
        self.build(Op::Splat, vector(self.ty(scalar).scalar, lanes), &[scalar])
    }

    /// The result of an associative operation on all the lanes, in every lane.
    pub(in crate::opt::pack) fn spread_across(&mut self, op: BinaryOp, mut vector: Value) -> Value {
        for level in (0..self.ty(vector).lanes.ilog2()).rev() {
            let others = self.shuffle(vector, vector, |lane| lane ^ 1 << level);
            vector = self.binary(op, vector, others);
        }
        vector
    }

    /// The result of an associative operation on all the lanes.
    pub(in crate::opt::pack) fn fold_lanes(&mut self, op: BinaryOp, vector: Value) -> Value {
        use Comparison::{Eq, Ne};
        let ty = self.ty(vector);
        if ty.scalar != Scalar::Bool {
            let spread = self.spread_across(op, vector);
            return self.build(Op::Extract(0), ty.scalar.into(), &[spread]);
        }
        let bits = self.build(Op::MaskBits, Type::U32, &[vector]);
        match op {
            And => self.compare_with(Eq, bits, (1u32 << ty.lanes) - 1),
            Or => self.compare_with(Ne, bits, 0),
            _ => {
                let count = self.unary(UnaryOp::Popcount, bits);
                let odd = self.binary_with(And, count, 1);
                self.compare_with(Ne, odd, 0)
            }
        }
    }
}
