//! Arithmetic on floats, scalar and in lanes alike, and conversions of scalars.

use super::Selector;
use crate::aarch64::isa::*;
use crate::backend::registers::GENERAL;
use crate::backend::risc::Reg;
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Comparison, UnaryOp};

/// An operation's words for a scalar and for a vector.
fn words(op: Op) -> Option<[u32; 2]> {
    Some(match op {
        Op::Binary(BinaryOp::Add) => [FADD, V_FADD],
        Op::Binary(BinaryOp::Sub) => [FSUB, V_FSUB],
        Op::Binary(BinaryOp::Mul) => [FMUL, V_FMUL],
        Op::Binary(BinaryOp::Div) => [FDIV, V_FDIV],
        Op::Binary(BinaryOp::Lesser) => [FMIN, V_FMIN],
        Op::Binary(BinaryOp::Greater) => [FMAX, V_FMAX],
        Op::Unary(UnaryOp::Neg) => [FNEG, V_FNEG],
        Op::Unary(UnaryOp::Abs) => [FABS, V_FABS],
        Op::Unary(UnaryOp::Sqrt) => [FSQRT, V_FSQRT],
        Op::Unary(UnaryOp::Floor) => [FRINTM, V_FRINTM],
        Op::Unary(UnaryOp::Ceil) => [FRINTP, V_FRINTP],
        Op::Unary(UnaryOp::Trunc) => [FRINTZ, V_FRINTZ],
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn float(&mut self, value: Value) -> Reg {
        let (inst, size) = (self.inst(value), self.ty(value).size());
        match (inst.op, &inst.args[..]) {
            (Op::Compare(_), _) => self.materialise(value),
            (Op::Convert, &[a]) => self.convert(value, a),
            (Op::Select, &[condition, a, b]) => {
                // `fmin` and `fmax` pass on a NaN as `min` and `max` do, but have their own opinion of zeros.
                let (sources, condition) = match self.as_extreme(condition, a, b) {
                    Some((op, x, y)) => {
                        let extreme = self.float_word(value, words(Op::Binary(op)), &[x, y]);
                        let opposite = if op == BinaryOp::Lesser { BinaryOp::Greater } else { BinaryOp::Lesser };
                        if self.is_plain_bound(op, y) || self.is_plain_bound(opposite, x) {
                            return extreme;
                        }
                        ([self.low(x), extreme], self.compare(Comparison::Eq, x, y))
                    }
                    None => ([self.low(a), self.low(b)], self.flags(condition)),
                };
                self.choose_float(size, condition, sources)
            }
            _ => self.float_arithmetic(value),
        }
    }

    /// For a select that is `y` if that is a NaN, and else the lesser or greater of `x` and `y`: which, `x` and `y`.
    fn as_extreme(&self, condition: Value, y: Value, otherwise: Value) -> Option<(BinaryOp, Value, Value)> {
        let mut extremes = [BinaryOp::Lesser, BinaryOp::Greater].into_iter();
        let (op, (x, second)) = extremes.find_map(|op| Some((op, self.fold(otherwise, Op::Binary(op))?)))?;
        (second == y && self.function.as_comparison(condition) == Some((Comparison::Ne, y, y))).then_some((op, x, y))
    }

    fn float_word(&mut self, value: Value, words: Option<[u32; 2]>, operands: &[Value]) -> Reg {
        let (ty, Some(words)) = (self.ty(value), words) else { return Reg::Operand(self.unsupported()) };
        let sources: Vec<Reg> = operands.iter().map(|&operand| self.low(operand)).collect();
        self.floating(words[usize::from(ty.is_vector())] | precision(ty.scalar.size()), &sources)
    }

    pub(super) fn float_arithmetic(&mut self, value: Value) -> Reg {
        let (inst, ty) = (self.inst(value), self.ty(value));
        let inner = |op| self.fold(inst.args[0], Op::Binary(op));
        match (inst.op, &inst.args[..]) {
            (Op::Unary(UnaryOp::Abs), _) if let Some((a, b)) = inner(BinaryOp::Sub) => {
                self.float_word(value, Some([FABD, V_FABD]), &[a, b])
            }
            (Op::Unary(UnaryOp::Neg), _) if let Some((a, b)) = inner(BinaryOp::Mul).filter(|_| !ty.is_vector()) => {
                self.float_word(value, Some([FNMUL; 2]), &[a, b])
            }
            // Adding zero turns -0 into 0, which `fmax` does by itself.
            (Op::Binary(BinaryOp::Add), &[_, zero])
                if let Some((a, _)) =
                    inner(BinaryOp::Greater).filter(|&(_, b)| b == zero && self.constant(b) == Some(0)) =>
            {
                self.float_word(value, Some([FMAX, V_FMAX]), &[a, zero])
            }
            (Op::Binary(op @ (BinaryOp::Lesser | BinaryOp::Greater)), &[a, b]) if !self.is_plain_bound(op, b) => {
                let (low, high) = if op == BinaryOp::Lesser { (b, a) } else { (a, b) };
                let sources = [self.low(b), self.low(a)];
                if ty.is_vector() {
                    let wins = self.float_word(value, Some([V_FCMGT; 2]), &[high, low]);
                    return self.overwriting(V_BSL, wins, &sources);
                }
                let wins = self.compare(if op == BinaryOp::Lesser { Comparison::Gt } else { Comparison::Lt }, a, b);
                self.choose_float(ty.size(), wins, sources)
            }
            (Op::Binary(BinaryOp::Mul), &[a, b]) if let Some(product) = self.product_with_lane(a, b) => product,
            (op, operands) => self.float_word(value, words(op), operands),
        }
    }

    /// Whether `fmin` or `fmax` with this on the right keeps the left operand wherever the operation does.
    fn is_plain_bound(&self, op: BinaryOp, bound: Value) -> bool {
        let number = self.constant(bound).map(|bits| self.scalar(bound).to_float(bits));
        number.is_some_and(|it| it.abs() > 0.0 || it == 0.0 && it.is_sign_positive() == (op == BinaryOp::Lesser))
    }

    fn convert(&mut self, value: Value, a: Value) -> Reg {
        let (from, to, operand) = (self.scalar(a), self.scalar(value), self.exact(a));
        match (from.is_float(), to.is_float()) {
            _ if from == to => operand,
            (true, true) => self.floating(if to.size() == 8 { FCVT_UP } else { FCVT_DOWN }, &[operand]),
            (true, false) => {
                let word = if to.is_signed() { FCVTZS } else { FCVTZU };
                let raw = self.general(word | sized(to.size()) | precision(from.size()), &[operand]);
                self.wrapped(value, raw)
            }
            (false, _) => {
                let word = if from.is_signed() { SCVTF } else { UCVTF };
                self.floating(word | sized(from.size()) | precision(to.size()), &[operand])
            }
        }
    }

    pub(super) fn bitcast(&mut self, value: Value, a: Value) -> Reg {
        let (operand, is_wide) = (self.low(a), self.ty(a).size() == 8);
        match (self.class(self.ty(a)), self.class(self.ty(value))) {
            (GENERAL, _) => self.floating(if is_wide { FMOV_IN_WIDE } else { FMOV_IN }, &[operand]),
            (_, GENERAL) => {
                let raw = self.general(if is_wide { FMOV_OUT_WIDE } else { FMOV_OUT }, &[operand]);
                self.wrapped(value, raw)
            }
            _ => operand,
        }
    }
}
