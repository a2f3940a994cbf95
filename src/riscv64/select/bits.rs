//! Rotations and counts of bits, for which RV64GC has no instructions.

use super::Selector;
use crate::backend::risc::Reg;
use crate::l0::Value;
use crate::riscv64::isa::*;
use crate::scalar::{BinaryOp, UnaryOp};

impl Selector<'_> {
    pub(super) fn rotate(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        let (scalar, size) = (self.scalar(a), sized(self.ty(a).size()));
        let (width, is_narrow) = (scalar.bits(), scalar.size() < 4);
        let operand = if is_narrow { self.widened(a, scalar.unsigned()) } else { self.low(a) };
        let parts = if let Some(count) = self.constant(b) {
            let left = if op == BinaryOp::Rotl { count } else { count.wrapping_neg() } as u32 % width;
            [self.shift_by(SLLI | size, operand, left), self.shift_by(SRLI | size, operand, (width - left) % width)]
        } else {
            let count = self.low(b);
            let mut counts = [count, self.general(SUB, &[Reg::Zero, count])];
            if is_narrow {
                counts = counts.map(|count| self.with_constant([ANDI, AND], count, (width - 1).into()));
            }
            let words = if op == BinaryOp::Rotl { [SLL, SRL] } else { [SRL, SLL] };
            [0, 1].map(|index| self.general(words[index] | size, &[operand, counts[index]]))
        };
        self.general(OR, &parts)
    }

    /// Zeros are counted as the ones of a mask that covers them.
    pub(super) fn count_bits(&mut self, op: UnaryOp, a: Value) -> Reg {
        let scalar = self.scalar(a).unsigned();
        let (mut bits, all) = (self.widened(a, scalar), scalar.greatest() as i64);
        match op {
            UnaryOp::Popcount => {}
            UnaryOp::TrailingZeros => {
                let parts = [self.general(ADDI | low_part(-1), &[bits]), self.with_constant([XORI, XOR], bits, all)];
                bits = self.general(AND, &parts);
            }
            UnaryOp::LeadingZeros => {
                for step in 0..scalar.bits().ilog2() {
                    let lower = self.shift_by(SRLI, bits, 1 << step);
                    bits = self.general(OR, &[bits, lower]);
                }
                bits = self.with_constant([XORI, XOR], bits, all);
            }
            _ => return Reg::Operand(self.unsupported()),
        }
        self.count_ones(bits, scalar.bits())
    }

    /// Adds neighbouring counts up to bytes, and those with a product. See Warren, "Hacker's Delight", chapter 5.
    fn count_ones(&mut self, bits: Reg, width: u32) -> Reg {
        let everywhere = |byte: u64| ((byte * 0x0101_0101_0101_0101) >> (64 - width)) as i64;
        let masked = |this: &mut Self, bits: Reg, shift: u32, byte: u64| {
            let shifted = this.shift_by(SRLI, bits, shift);
            this.with_constant([ANDI, AND], shifted, everywhere(byte))
        };
        let odd = masked(self, bits, 1, 0x55);
        let pairs = self.general(SUB, &[bits, odd]);
        let halves = [0, 2].map(|shift| masked(self, pairs, shift, 0x33));
        let nibbles = self.general(ADD, &halves);
        let upper = self.shift_by(SRLI, nibbles, 4);
        let sums = self.general(ADD, &[nibbles, upper]);
        let bytes = masked(self, sums, 0, 0x0F);
        if width == 8 {
            return bytes;
        }
        let ones = self.number((everywhere(1) as u64) << (64 - width));
        let total = self.general(MUL, &[bytes, ones]);
        self.shift_by(SRLI, total, 56)
    }
}
