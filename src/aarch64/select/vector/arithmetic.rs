//! Arithmetic and logic on integer lanes.

use super::signedness;
use crate::aarch64::isa::*;
use crate::aarch64::select::Selector;
use crate::backend::risc::Reg;
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Scalar, UnaryOp};

/// The field of a shift of such lanes, to the left or else to the right.
fn count_field(scalar: Scalar, count: u32, is_left: bool) -> u32 {
    (if is_left { scalar.bits() + count } else { 2 * scalar.bits() - count }) << 16
}

impl Selector<'_> {
    pub(super) fn lane_arithmetic(&mut self, value: Value) -> Reg {
        use BinaryOp::*;
        let (inst, scalar) = (self.inst(value), self.scalar(value));
        let (op, a, b) = match (inst.op, &inst.args[..]) {
            (Op::Unary(UnaryOp::Not), &[a]) => return self.on_lanes(V_NOT, &[a]),
            (Op::Binary(op), &[a, b]) if self.ty(b).size() == inst.ty.size() || self.constant(b).is_some() => {
                (op, a, b)
            }
            _ => return Reg::Operand(self.unsupported()),
        };
        let (lanes, is_wide) = (lanes_of(scalar.size()), scalar.size() == 8);
        match op {
            And | Or | Xor => self.lane_logic(op, a, b, Self::low),
            AddWrap => self.lane_sum(a, b),
            SubWrap if self.constant(a) == Some(0) => self.on_lanes(V_NEG | lanes, &[b]),
            SubWrap => self.on_lanes(V_SUB | lanes, &[a, b]),
            MulWrap if is_wide => self.multiply_wide_lanes(a, b),
            MulWrap => self.on_lanes(V_MUL, &[a, b]),
            MulHalves => {
                let halves = [a, b].map(|operand| self.low_halves(operand));
                self.floating(V_SMULL | signedness(scalar), &halves)
            }
            Max if let Some(operand) = self.as_magnitude(op, a, b) => self.on_lanes(V_ABS | lanes, &[operand]),
            Min | Max if is_wide => {
                let is_greater = self.on_lanes(V_CMGT | signedness(scalar) | lanes, &[a, b]);
                let sources = if op == Max { [a, b] } else { [b, a] }.map(|operand| self.low(operand));
                self.overwriting(V_BSL, is_greater, &sources)
            }
            Min | Max => self.on_lanes(if op == Min { V_SMIN } else { V_SMAX } | signedness(scalar), &[a, b]),
            ShiftLeft | ShiftRight | Rotl | Rotr => match self.constant(b) {
                Some(count) => self.shift_lanes(op, a, count as u32 % scalar.bits()),
                None => self.shift_by_lanes(op, a, b),
            },
            _ => Reg::Operand(self.unsupported()),
        }
    }

    pub(super) fn on_lanes(&mut self, word: u32, operands: &[Value]) -> Reg {
        let sources: Vec<Reg> = operands.iter().map(|&operand| self.low(operand)).collect();
        self.floating(word, &sources)
    }

    /// `ask` gives the register of an operand, which may be a mask.
    pub(super) fn lane_logic(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        ask: impl Fn(&mut Self, Value) -> Reg,
    ) -> Reg {
        let complemented = [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
            Some((a, self.operands_of(b, Op::Unary(UnaryOp::Not)).filter(|_| self.is_fusable(b))?.0))
        });
        let (word, (a, b)) = match (op, complemented) {
            (BinaryOp::And, Some(operands)) => (V_BIC, operands),
            (BinaryOp::Or, Some(operands)) => (V_ORN, operands),
            (BinaryOp::And, _) => (V_AND, (a, b)),
            (BinaryOp::Or, _) => (V_ORR, (a, b)),
            _ => (V_EOR, (a, b)),
        };
        let sources = [ask(self, a), ask(self, b)];
        self.floating(word, &sources)
    }

    /// A product or a right shift can be added to a value that dies.
    fn lane_sum(&mut self, a: Value, b: Value) -> Reg {
        let scalar = self.scalar(a);
        for (a, b) in [(a, b), (b, a)] {
            let accumulates = self.dies_here(a) && self.constant(a).is_none();
            let shifted = self.fold(b, Op::Binary(BinaryOp::ShiftRight));
            let count = shifted.and_then(|(_, count)| self.constant(count)).map(|count| count as u32 % scalar.bits());
            let (word, operands) = match (self.fold(b, Op::Binary(BinaryOp::MulWrap)), shifted.zip(count)) {
                (Some((x, y)), _) if accumulates && scalar.size() == 4 => (V_MLA, vec![x, y]),
                (_, Some(((x, _), count @ 1..))) if accumulates => {
                    (V_SSRA | signedness(scalar) | count_field(scalar, count, false), vec![x])
                }
                _ => continue,
            };
            let (sum, sources) =
                (self.low(a), operands.into_iter().map(|operand| self.low(operand)).collect::<Vec<_>>());
            return self.overwriting(word, sum, &sources);
        }
        self.on_lanes(V_ADD | lanes_of(scalar.size()), &[a, b])
    }

    /// The low 32 bits of each 64-bit lane, side by side.
    fn low_halves(&mut self, vector: Value) -> Reg {
        match (self.constant(vector), self.operands_of(vector, Op::Convert)) {
            (Some(bits), _) => self.repeated(4, bits),
            (_, Some((narrow, _))) if matches!(self.scalar(narrow), Scalar::I32 | Scalar::U32) => self.low(narrow),
            _ => self.on_lanes(V_XTN | lanes_of(4), &[vector]),
        }
    }

    /// `(high(a) × low(b) + low(a) × high(b) << 32) + low(a) × low(b)`
    fn multiply_wide_lanes(&mut self, a: Value, b: Value) -> Reg {
        let sources = [self.low(a), self.on_lanes(V_REV64, &[b])];
        let crossed = self.floating(V_MUL, &sources);
        let sum = self.floating(V_UADDLP, &[crossed]);
        let high = self.floating(V_SHL | count_field(Scalar::U64, 32, true), &[sum]);
        let halves = [a, b].map(|operand| self.low_halves(operand));
        self.overwriting(V_UMLAL, high, &halves)
    }

    fn shift_lanes(&mut self, op: BinaryOp, a: Value, count: u32) -> Reg {
        let (scalar, operand) = (self.scalar(a), self.low(a));
        let left = if op == BinaryOp::Rotr { scalar.bits() - count } else { count };
        match op {
            _ if count == 0 => operand,
            BinaryOp::ShiftRight => {
                self.floating(V_SSHR | signedness(scalar) | count_field(scalar, count, false), &[operand])
            }
            BinaryOp::ShiftLeft => self.floating(V_SHL | count_field(scalar, left, true), &[operand]),
            _ => {
                let high = self.floating(V_SHL | count_field(scalar, left, true), &[operand]);
                self.overwriting(V_SRI | count_field(scalar, scalar.bits() - left, false), high, &[operand])
            }
        }
    }

    /// The one instruction shifts to the right by a negative count.
    fn shift_by_lanes(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (scalar, operand, mut count) = (self.scalar(a), self.low(a), self.low(b));
        let (size, lanes) = (scalar.size(), lanes_of(scalar.size()));
        if matches!(op, BinaryOp::ShiftRight | BinaryOp::Rotr) {
            count = self.floating(V_NEG | lanes, &[count]);
        }
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            return self.floating(V_SSHL | signedness(scalar) | lanes, &[operand, count]);
        }
        let (mask, width) =
            (self.repeated(size, (scalar.bits() - 1).into()), self.repeated(size, scalar.bits().into()));
        let left = self.floating(V_AND, &[count, mask]);
        let right = self.floating(V_SUB | lanes, &[left, width]);
        let parts = [left, right].map(|count| self.floating(V_SSHL | UNSIGNED_LANES | lanes, &[operand, count]));
        self.floating(V_ORR, &parts)
    }
}
