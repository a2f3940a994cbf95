//! Conversions between types of lanes.

use regalloc2::VReg;

use super::Bytes;
use super::mask::mask_type;
use crate::l0::{Type, Value};
use crate::scalar::Scalar;
use crate::target::Cpu;
use crate::x64::isa::register::VECTOR;
use crate::x64::isa::vector::*;
use crate::x64::isa::{Rm, Size};
use crate::x64::select::float::vector_size;
use crate::x64::select::forms::{Masking, RegOrMem, Selector};

impl Selector<'_> {
    pub(super) fn convert_lanes(&mut self, to: Type, a: Value) -> VReg {
        let from = self.ty(a);
        if self.is_mask(a) {
            return self.count_lanes(to, a);
        }
        // These instructions read exactly their source's bytes, so legacy ones too can load it if it is short.
        let widens = to.size() > from.size() && to.size() >= 16;
        let loaded = if widens { self.folded_load(a) } else { None };
        let source = loaded.map_or_else(|| self.register(a).into(), RegOrMem::from);
        let through_i32 = from.with(Scalar::I32);
        match (from.scalar.is_float(), to.scalar.is_float()) {
            (false, false) => self.resize_lanes(source, from, to.scalar.size()),
            (true, true) if from == to => self.register(a),
            (true, true) => self.produce(
                FLOAT_RESIZE.of(from.scalar.size(), true).at(vector_size(from).max(vector_size(to))),
                VECTOR,
                source,
            ),
            (false, true) if from.scalar.size() < 4 => {
                let wide = self.resize_lanes(source, from, 4);
                self.convert_packed(wide.into(), through_i32, to)
            }
            (true, false) if to.scalar.size() < 4 => {
                let wide = self.convert_packed(source, from, through_i32);
                self.resize_lanes(wide.into(), through_i32, to.scalar.size())
            }
            _ => self.convert_packed(source, from, to),
        }
    }

    fn convert_packed(&mut self, source: RegOrMem, from: Type, to: Type) -> VReg {
        let opcode = convert_packed(from.scalar, to.scalar);
        if !self.supports(opcode) {
            return self.unsupported();
        }
        self.produce(opcode.at(vector_size(from).max(vector_size(to))), VECTOR, source)
    }

    /// A mask as lanes of 0 and 1.
    fn count_lanes(&mut self, to: Type, mask: Value) -> VReg {
        let width = to.scalar.size().max(4);
        let (wide, mask) = (mask_type(to, width), self.mask(mask, width));
        let size = vector_size(wide);
        let lanes = if self.has(Cpu::V4) {
            let one = self.splat_constant(width, size, 1);
            self.masked(MOVDQU.of(width).at(size), VECTOR, None, one.into(), Masking::Zero(mask))
        } else {
            self.modify(PSRL.of(width).at(size).imm(8 * width as i32 - 1), mask)
        };
        if to.scalar.is_float() { self.unsupported() } else { self.resize_lanes(lanes.into(), wide, to.scalar.size()) }
    }

    /// Extends or truncates integer lanes to `lane` bytes. Only a source that is extended may be in memory.
    pub(super) fn resize_lanes(&mut self, source: RegOrMem, from: Type, lane: u32) -> VReg {
        let (old, size) = (from.scalar.size(), vector_size(from));
        let register = match source {
            Rm::Register(register) if lane <= old => register,
            _ => {
                let size = vector_size(from.with(Scalar::integer(lane, false)));
                return self.produce(widen(old, lane, from.scalar.is_signed()).at(size), VECTOR, source);
            }
        };
        if lane == old {
            return register;
        }
        if self.has(Cpu::V4) {
            return self.extract(narrow(old, lane).at(size), VECTOR, register, Masking::None);
        }
        let upper_half =
            |this: &mut Self, whole| this.extract(EXTRACT_XMM.at(Size::Ymm).imm(1), VECTOR, whole, Masking::None);
        if (old, lane) == (8, 4) {
            let upper = if size == Size::Ymm { upper_half(self, register) } else { register };
            return self.combine(SHUFPS.at(Size::Xmm).imm(0b10_00_10_00), register, upper);
        }
        // Each half puts its bytes where they belong in the result, and zeros elsewhere.
        const ZERO: u8 = 0x80;
        let picks: Bytes = (0..size.bytes())
            .map(|position| {
                let from = position % 16 / lane * old + position % lane;
                if from / 16 == position / 16 { from as u8 % 16 } else { ZERO }
            })
            .collect();
        let picks = self.intern(&picks);
        let halves = self.combine(PSHUFB.at(size), register, picks);
        if size == Size::Xmm {
            return halves;
        }
        let upper = upper_half(self, halves);
        self.combine(POR.of(4).at(Size::Xmm), halves, upper)
    }
}
