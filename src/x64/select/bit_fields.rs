//! Bits that are shifted down and masked, as in decoding a frame.

use regalloc2::VReg;

use super::forms::{RegOrMem, Selector};
use crate::backend::registers::GENERAL;
use crate::l0::{Op, RegionKind, Value};
use crate::scalar::BinaryOp;
use crate::target::Cpu;
use crate::x64::isa::integer::RORX;

impl Selector<'_> {
    /// A word and the constant that it is shifted right by, if the low `bits` of the result all come from the word.
    fn shifted(&self, value: Value, bits: u32) -> Option<(Value, u32)> {
        let (word, count) = self.operands_of(value, Op::Binary(BinaryOp::ShiftRight))?;
        let count = u32::try_from(self.constant(count)?).ok()?;
        (count.saturating_add(bits) <= self.scalar(word).bits() && self.is_near(value)).then_some((word, count))
    }

    /// Where the low bytes of a value lie, if they are whole bytes of the record.
    pub(super) fn field_in_memory(&mut self, value: Value, bytes: u32) -> Option<RegOrMem> {
        let (word, count) = self.shifted(value, 8 * bytes).filter(|&(_, count)| count % 8 == 0)?;
        let (load, Op::Load(address)) = (self.inst(word), self.inst(word).op) else { return None };
        let is_record = self.core.regions[address.region].kind == RegionKind::Input && self.level.is_optimised();
        is_record.then(|| self.memory(address, load.place(), load.ty).plus(count as i32 / 8).of_width(bytes).into())
    }

    /// The bits of a value that a mask keeps, by a rotation, which unlike a shift needs no copy of its operand.
    pub(super) fn rotated(&mut self, value: Value, mask: u64) -> Option<VReg> {
        let (word, count) = self.shifted(value, u64::BITS - mask.leading_zeros())?;
        let pays = self.has(Cpu::V3) && self.ty(word).size() >= 4 && self.is_foldable(value) && !self.dies_here(word);
        pays.then(|| {
            let (size, operand) = (self.register_size(word), self.low_bits(word));
            self.produce(RORX.at(size).imm(count as i32), GENERAL, operand)
        })
    }
}
