//! Arithmetic on floats, scalar and packed alike, and conversions of scalars.

use regalloc2::VReg;

use super::forms::{Masking, RegOrMem, Selector};
use crate::l0::{Op, Type, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};
use crate::target::Cpu;
use crate::x64::isa::integer::{Alu, NEG, Shift, TEST, cmov};
use crate::x64::isa::register::{GENERAL, MASK, VECTOR};
use crate::x64::isa::vector::*;
use crate::x64::isa::{Condition, Size};
use crate::x64::machine::Form;

/// The size of the register that holds a float or a vector.
pub fn vector_size(ty: Type) -> Size {
    Size::of(ty.size().max(16))
}

/// The size at which float instructions work on this type.
fn float_size(ty: Type) -> Size {
    if ty.is_vector() { vector_size(ty) } else { Size::Dword }
}

impl Selector<'_> {
    pub(super) fn float(&mut self, value: Value) -> VReg {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            (Op::Select, &[condition, a, b]) => self.select_float(condition, a, b),
            (Op::Convert, &[a]) => match (self.scalar(a).is_float(), inst.ty.scalar.is_float()) {
                (true, true) if self.ty(a) == inst.ty => self.register(a),
                (true, true) => {
                    let operand = self.register(a);
                    self.combine(FLOAT_RESIZE.of(self.ty(a).size(), false).at(Size::Dword), operand, operand)
                }
                (true, false) => self.float_to_integer(value, a),
                (false, _) => self.integer_to_float(inst.ty.scalar, a),
            },
            (Op::Bitcast, &[a]) => self.bitcast(inst.ty, a),
            _ => self.float_arithmetic(value, Masking::None),
        }
    }

    pub(super) fn float_source(&mut self, value: Value) -> RegOrMem {
        let ty = self.ty(value);
        match self.constant(value) {
            _ if ty.is_vector() => self.vector_source(value),
            Some(bits) => self.float_constant_source(ty.scalar, bits),
            None => self.exact_source(value),
        }
    }

    pub(super) fn float_arithmetic(&mut self, value: Value, masking: Masking) -> VReg {
        let inst = self.inst(value);
        let (ty, lane, packed) = (inst.ty, inst.ty.scalar.size(), inst.ty.is_vector());
        let size = float_size(ty);
        match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[a, b]) => {
                let (opcode, (a, b)) = match op {
                    BinaryOp::Add => (FLOAT_ADD, self.commuted(a, b)),
                    BinaryOp::Mul => (FLOAT_MUL, self.commuted(a, b)),
                    BinaryOp::Sub => (FLOAT_SUB, (a, b)),
                    BinaryOp::Div => (FLOAT_DIV, (a, b)),
                    // These give their second operand unless the first wins.
                    BinaryOp::Lesser => (FLOAT_MIN, (b, a)),
                    BinaryOp::Greater => (FLOAT_MAX, (b, a)),
                    _ => return self.unsupported(),
                };
                let (first, second) = (self.register(a), self.float_source(b));
                self.masked(opcode.of(lane, packed).at(size), VECTOR, Some(first), second, masking)
            }
            (Op::Unary(op @ (UnaryOp::Neg | UnaryOp::Abs)), &[a]) => {
                let sign = 1 << (ty.scalar.bits() - 1);
                let (opcode, bits) = if op == UnaryOp::Neg { (XORP, sign) } else { (ANDP, sign - 1) };
                let (first, second) = (self.register(a), self.splat_source(lane, vector_size(ty), bits));
                self.masked(opcode.of(lane).at(vector_size(ty)), VECTOR, Some(first), second, masking)
            }
            (Op::Unary(op), &[a]) => {
                /// Keeps the rounding from raising "inexact".
                const QUIET: i32 = 8;
                let round = if packed { ROUND_PACKED } else { ROUND_SCALAR }.of(lane).at(size);
                let operation = match op {
                    UnaryOp::Sqrt => FLOAT_SQRT.of(lane, packed).at(size),
                    UnaryOp::Floor => round.imm(QUIET | 1),
                    UnaryOp::Ceil => round.imm(QUIET | 2),
                    UnaryOp::Trunc => round.imm(QUIET | 3),
                    _ => return self.unsupported(),
                };
                // A scalar instruction keeps the other lanes of a register, which had better be its operand.
                let operand = self.register(a);
                self.masked(operation, VECTOR, (!packed).then_some(operand), operand.into(), masking)
            }
            _ => self.unsupported(),
        }
    }

    /// A comparison as a mask, of one lane if the floats are scalars.
    pub(super) fn compare_float_lanes(&mut self, comparison: Comparison, a: Value, b: Value, masking: Masking) -> VReg {
        // Legacy instructions have only "less".
        let swap = match comparison {
            Comparison::Gt | Comparison::Ge if !self.has(Cpu::V3) => true,
            Comparison::Lt | Comparison::Le if !self.has(Cpu::V3) => false,
            _ => self.constant(a).is_some(),
        };
        let (comparison, a, b) = if swap { (comparison.swapped(), b, a) } else { (comparison, a, b) };
        let predicate = match comparison {
            Comparison::Eq => 0,
            Comparison::Lt => 1,
            Comparison::Le => 2,
            Comparison::Ne => 4,
            Comparison::Ge => 13,
            Comparison::Gt => 14,
        };
        let (ty, first, second) = (self.ty(a), self.register(a), self.float_source(b));
        let (opcode, class) =
            if self.has(Cpu::V4) { (FLOAT_COMPARE.into_mask(), MASK) } else { (FLOAT_COMPARE, VECTOR) };
        let operation = opcode.of(ty.scalar.size(), ty.is_vector()).at(float_size(ty)).imm(predicate);
        self.masked(operation, class, Some(first), second, masking)
    }

    fn select_float(&mut self, condition: Value, a: Value, b: Value) -> VReg {
        let (condition, negated) = self.strip_not(condition);
        let (a, b) = if negated { (b, a) } else { (a, b) };
        let mask = match self.comparison(condition) {
            Some((comparison, x, y)) if self.ty(x) == self.ty(a) => {
                self.compare_float_lanes(comparison, x, y, Masking::None)
            }
            _ => {
                let flag = self.register(condition);
                if self.has(Cpu::V4) {
                    self.produce(KMOV_IN.at(Size::Dword), MASK, flag)
                } else {
                    let ones = self.modify(NEG.at(Size::Qword), flag);
                    self.produce(MOVD_IN.at(Size::Qword), VECTOR, ones)
                }
            }
        };
        self.choose(mask, a, b)
    }

    pub(super) fn bitcast(&mut self, to: Type, a: Value) -> VReg {
        let (operand, size) = (self.register(a), Size::of(to.size().clamp(4, 8)));
        match (operand.class(), self.class(to)) {
            (from, to) if from == to => operand,
            _ if to.size() < 4 => self.unsupported(),
            (GENERAL, _) => self.produce(MOVD_IN.at(size), VECTOR, operand),
            _ => self.extract(MOVD_OUT.at(size), GENERAL, operand, Masking::None),
        }
    }

    fn float_to_integer(&mut self, value: Value, a: Value) -> VReg {
        let (from, to, operand) = (self.scalar(a), self.scalar(value), self.register(a));
        let truncate = |size| CVTTS2SI.of(from.size()).at(size);
        match to {
            Scalar::U32 | Scalar::U64 if self.has(Cpu::V4) => {
                self.produce(CVTTS2USI.of(from.size()).at(Size::of(to.size())), GENERAL, operand)
            }
            Scalar::U64 => {
                // From 2^63 on, the signed conversion gives just the top bit, and the rest is converted apart.
                let top = self.pooled(from, from.nearest(2f64.powi(63)));
                let whole = self.produce(truncate(Size::Qword), GENERAL, operand);
                let rest = self.combine(FLOAT_SUB.of(from.size(), false).at(Size::Dword), operand, top);
                let rest = self.produce(truncate(Size::Qword), GENERAL, rest);
                let is_large = self.modify(Shift::Sar.immediate().at(Size::Qword).imm(63), whole);
                let rest = self.combine(Alu::And.into_register().at(Size::Qword), rest, is_large);
                self.combine(Alu::Or.into_register().at(Size::Qword), rest, whole)
            }
            Scalar::U32 => {
                let wide = self.produce(truncate(Size::Qword), GENERAL, operand);
                self.extend(wide.into(), to, false)
            }
            _ => {
                let raw = self.produce(truncate(self.register_size(value)), GENERAL, operand);
                self.wrap(value, raw)
            }
        }
    }

    /// The conversion keeps the other lanes of a register, so it gets a fresh one.
    fn integer_to_float(&mut self, to: Scalar, a: Value) -> VReg {
        let (from, operand, zero) = (self.scalar(a), self.register(a), self.float_constant(to, 0));
        let convert = |size| CVTSI2S.of(to.size()).at(size);
        match from {
            Scalar::U64 if self.has(Cpu::V4) => self.combine(CVTUSI2S.of(to.size()).at(Size::Qword), zero, operand),
            Scalar::U64 => {
                // From 2^63 on, it is halved, with its lowest bit kept for the rounding, and doubled afterwards.
                let half = self.modify(Shift::Shr.immediate().at(Size::Qword).imm(1), operand);
                let lowest = self.apply_constant(Alu::And, Size::Dword, operand, 1);
                let half = self.combine(Alu::Or.into_register().at(Size::Qword), half, lowest);
                self.consume(Form::Compare, TEST.at(Size::Qword), Some(operand), operand);
                let signed = self.combine(cmov(!Condition::SIGN).at(Size::Qword), half, operand);
                let float = self.combine(convert(Size::Qword), zero, signed);
                let is_large = self.modify(Shift::Sar.immediate().at(Size::Qword).imm(63), operand);
                let is_large = self.produce(MOVD_IN.at(Size::Qword), VECTOR, is_large);
                let again = self.combine(ANDP.of(4).at(Size::Xmm), is_large, float);
                self.combine(FLOAT_ADD.of(to.size(), false).at(Size::Dword), float, again)
            }
            Scalar::U32 | Scalar::I64 => self.combine(convert(Size::Qword), zero, operand),
            _ => self.combine(convert(Size::Dword), zero, operand),
        }
    }
}
