//! Arithmetic on floats, and conversions.

use super::Selector;
use super::condition::Test;
use crate::backend::risc::Reg;
use crate::l0::{Op, Value};
use crate::riscv64::isa::*;
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

/// The field of a conversion that names its integer type.
fn integer_type(scalar: Scalar) -> u32 {
    ((scalar.size() / 8) << 1 | u32::from(!scalar.is_signed())) << 20
}

impl Selector<'_> {
    pub(super) fn float(&mut self, value: Value) -> Reg {
        use {BinaryOp::*, UnaryOp::*};
        let (inst, size) = (self.inst(value), self.ty(value).size());
        let (word, a, b) = match (inst.op, &inst.args[..]) {
            (Op::Compare(_), _) => return self.materialise(value, false),
            (Op::Convert, &[a]) => return self.convert(value, a),
            (Op::Select, &[condition, a, b]) => {
                let test = self.test(condition);
                return self.choose(test, a, b);
            }
            (Op::Bitcast, &[a]) if self.ty(a) == inst.ty => return self.low(a),
            (Op::Bitcast, &[a]) if !inst.ty.scalar.is_float() => {
                let operand = self.low(a);
                return self.general(FMV_OUT | precision(size), &[operand]);
            }
            (Op::Bitcast, &[a]) => (FMV_IN, a, None),
            (Op::Binary(Add), &[a, b]) => (FADD, a, Some(b)),
            (Op::Binary(Sub), &[a, b]) => (FSUB, a, Some(b)),
            (Op::Binary(Mul), &[a, b]) => (FMUL, a, Some(b)),
            (Op::Binary(Div), &[a, b]) => (FDIV, a, Some(b)),
            // `fmin` and `fmax` pass over a NaN on either side, and prefer one zero to the other.
            (Op::Binary(op @ (Lesser | Greater)), &[a, b]) if self.is_nonzero_number(a) => {
                (if op == Lesser { FMIN } else { FMAX }, a, Some(b))
            }
            (Op::Binary(op @ (Lesser | Greater)), &[a, b]) => {
                let is_kept = [a, b].map(|operand| self.dies_here(operand) && self.constant(operand).is_none());
                let wins = self.comparing(if op == Lesser { Comparison::Lt } else { Comparison::Gt }, b, a);
                let (test, kept, other) = if is_kept == [false, true] { (wins, b, a) } else { (!wins, a, b) };
                let (kept, other) = (self.low(kept), self.low(other));
                return self.unless(test, kept, FSGNJ | DOUBLE, &[other; 2]);
            }
            (Op::Unary(Neg), &[a]) => (FSGNJN, a, Some(a)),
            (Op::Unary(Abs), &[a]) => (FSGNJX, a, Some(a)),
            (Op::Unary(Sqrt), &[a]) => (FSQRT, a, None),
            (Op::Unary(Floor), &[a]) => return self.round(DOWN, a),
            (Op::Unary(Ceil), &[a]) => return self.round(UP, a),
            (Op::Unary(Trunc), &[a]) => return self.round(TOWARDS_ZERO, a),
            _ => return Reg::Operand(self.unsupported()),
        };
        let sources: Vec<Reg> = [a].into_iter().chain(b).map(|operand| self.low(operand)).collect();
        self.floating(word | precision(size), &sources)
    }

    fn is_nonzero_number(&self, value: Value) -> bool {
        self.constant(value).is_some_and(|bits| self.scalar(value).to_float(bits).abs() > 0.0)
    }

    /// By way of an integer. A float too large for that is whole already, and keeps its value as a NaN does.
    fn round(&mut self, mode: u32, a: Value) -> Reg {
        let (ty, operand) = (self.ty(a), self.low(a));
        let (size, long) = (precision(ty.size()), integer_type(Scalar::I64));
        let integer = self.general(FCVT_OUT | size | long | mode, &[operand]);
        let whole = self.floating(FCVT_IN | size | long | AS_SET, &[integer]);
        let sources =
            [self.floating(FSGNJX | size, &[operand; 2]), self.any_constant(ty, ty.scalar.nearest(2f64.powi(52)))];
        let is_small = self.general(FLT | size, &sources);
        self.unless(!Test::nonzero(is_small), operand, FSGNJ | size, &[whole, operand])
    }

    fn convert(&mut self, value: Value, a: Value) -> Reg {
        let (from, to, operand) = (self.scalar(a), self.scalar(value), self.right_to(4, a));
        match (from.is_float(), to.is_float()) {
            _ if from == to => operand,
            (true, true) => self.floating(if to.size() == 8 { FCVT_UP } else { FCVT_DOWN }, &[operand]),
            (true, false) => {
                let raw = self.general(FCVT_OUT | precision(from.size()) | integer_type(to) | TOWARDS_ZERO, &[operand]);
                self.wrapped(value, raw)
            }
            (false, _) => {
                // What is always exact has no rounding mode.
                let mode = if to.size() == 8 && from.size() < 8 { 0 } else { AS_SET };
                self.floating(FCVT_IN | precision(to.size()) | integer_type(from) | mode, &[operand])
            }
        }
    }
}
