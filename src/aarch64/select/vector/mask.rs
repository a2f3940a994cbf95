//! Masks, and the selects that they steer.

use super::{VECTOR_SIZE, signedness};
use crate::aarch64::isa::*;
use crate::aarch64::select::Selector;
use crate::backend::risc::Reg;
use crate::l0::{Edge, Op, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

impl Selector<'_> {
    /// Asks for a mask that suits lanes of that many bytes.
    pub(in crate::aarch64::select) fn mask(&mut self, mask: Value, width: u32) -> Reg {
        let own = if self.constant(mask).is_some() { width } else { self.mask_width(mask) };
        let register = self.low(mask);
        self.resize_lanes(register, Scalar::integer(own, true), width)
    }

    pub(super) fn make_mask(&mut self, value: Value) -> Reg {
        let (inst, width) = (self.inst(value), self.mask_width(value));
        match (inst.op, &inst.args[..]) {
            (Op::Compare(comparison), &[a, b]) if self.scalar(a).size() >= 4 => self.compare_lanes(comparison, a, b),
            (Op::Unary(UnaryOp::Not), &[a]) => {
                let operand = self.mask(a, width);
                self.floating(V_NOT, &[operand])
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[a, b]) => {
                self.lane_logic(op, a, b, |this, operand| this.mask(operand, width))
            }
            (Op::Splat, &[flag]) => {
                let flag = self.extended(flag);
                let ones = self.general(ADD | SUBTRACT, &[Reg::Zero, flag]);
                self.floating(V_DUP_GENERAL | lane_field(4, 0), &[ones])
            }
            (Op::Pack, lanes) if lanes.iter().all(|&lane| self.constant(lane).is_some()) => {
                let function = self.function;
                self.constant_lanes(
                    width,
                    lanes.iter().filter_map(|&lane| function.as_constant(lane)).map(u64::wrapping_neg),
                )
            }
            _ => Reg::Operand(self.unsupported()),
        }
    }

    fn compare_lanes(&mut self, comparison: Comparison, a: Value, b: Value) -> Reg {
        let (scalar, lanes) = (self.scalar(a), lanes_of(self.scalar(a).size()));
        if comparison == Comparison::Ne && scalar.is_integer() && self.constant(b) == Some(0) {
            let (x, y) = self.fold(a, Op::Binary(BinaryOp::And)).unwrap_or((a, a));
            return self.on_lanes(V_CMTST | lanes, &[x, y]);
        }
        let [equal, greater, at_least] = if scalar.is_float() {
            [V_FCMEQ, V_FCMGT, V_FCMGE].map(|word| word | precision(scalar.size()))
        } else {
            [V_CMEQ, V_CMGT | signedness(scalar), V_CMGE | signedness(scalar)].map(|word| word | lanes)
        };
        match comparison {
            Comparison::Eq => self.on_lanes(equal, &[a, b]),
            Comparison::Ne => {
                let is_equal = self.on_lanes(equal, &[a, b]);
                self.floating(V_NOT, &[is_equal])
            }
            Comparison::Gt => self.on_lanes(greater, &[a, b]),
            Comparison::Ge => self.on_lanes(at_least, &[a, b]),
            Comparison::Lt => self.on_lanes(greater, &[b, a]),
            Comparison::Le => self.on_lanes(at_least, &[b, a]),
        }
    }

    pub(super) fn select_lanes(&mut self, select: Value, mask: Value, a: Value, b: Value) -> Reg {
        let (mask, mut negated) = self.strip_not(mask);
        let (size, is_last_use) = (self.scalar(a).size(), self.dies_here(mask));
        let steering = match self.function.as_comparison(mask).filter(|_| self.is_fusable(mask)) {
            Some((Comparison::Ne, x, y)) if self.scalar(x).size() == size && self.constant(y) != Some(0) => {
                negated = !negated;
                self.compare_lanes(Comparison::Eq, x, y)
            }
            _ => self.mask(mask, size),
        };
        let (a, b) = if negated { (b, a) } else { (a, b) };
        if self.constant(a) == Some(0) || self.constant(b) == Some(0) {
            let (word, kept) = if self.constant(b) == Some(0) { (V_AND, a) } else { (V_BIC, b) };
            let kept = self.low(kept);
            return self.floating(word, &[kept, steering]);
        }
        // Any of the three can be overwritten. What goes round a loop had best stay in its register.
        let fitness = |value: Value| match self.inst(value).op {
            Op::Const(_) => 0,
            _ if self.takes_over(select, value) => 3,
            _ if !self.dies_here(value) => 0,
            Op::Param => 3,
            _ => 1,
        };
        let (of_a, of_b, of_mask) = (fitness(a), fitness(b), 2 * u8::from(is_last_use));
        let (chosen, otherwise) = (self.low(a), self.low(b));
        if of_mask >= of_a.max(of_b) {
            self.overwriting(V_BSL, steering, &[chosen, otherwise])
        } else if of_b >= of_a {
            self.overwriting(V_BIT, otherwise, &[chosen, steering])
        } else {
            self.overwriting(V_BIF, chosen, &[otherwise, steering])
        }
    }

    /// Whether this block passes a value to a parameter, whose old value is then of no more use.
    fn takes_over(&self, value: Value, param: Value) -> bool {
        let passes =
            |edge: &Edge| edge.args.iter().zip(&self.function[edge.target].params).any(|it| it == (&value, &param));
        self.function[self.at.block].terminator.edges().iter().any(passes)
    }

    pub(super) fn bits_of_mask(&mut self, mask: Value) -> Reg {
        let (width, lanes) = (self.mask_width(mask), self.ty(mask).lanes);
        let sources = [self.low(mask), self.constant_lanes(width, (0..lanes).map(|lane| 1 << lane))];
        let bits = self.floating(V_AND, &sources);
        let sum = self.floating(if width == 8 { V_ADDP } else { V_ADDV }, &[bits]);
        self.general(FMOV_OUT, &[sum])
    }

    /// A register that is zero only if all of a mask is, and its size.
    pub(in crate::aarch64::select) fn any_lane(&mut self, mask: Value) -> (u32, Reg) {
        let (width, mut lanes) = (self.mask_width(mask), self.low(mask));
        if width * u32::from(self.ty(mask).lanes) == VECTOR_SIZE {
            lanes = self.floating(V_XTN | lanes_of(width / 2), &[lanes]);
        }
        (8, self.general(FMOV_OUT_WIDE, &[lanes]))
    }
}
