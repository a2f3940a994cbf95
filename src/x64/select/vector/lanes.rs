//! Moving values into, out of and among lanes, where that is not a fixed shuffle.

use regalloc2::VReg;

use super::{Bytes, lane_bytes};
use crate::l0::{Op, Type, Value};
use crate::target::Cpu;
use crate::x64::isa::integer::{Alu, IMUL_IMMEDIATE, Shift};
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::vector::*;
use crate::x64::isa::{Base, Memory, Size};
use crate::x64::select::float::vector_size;
use crate::x64::select::forms::{Masking, Selector};

impl Selector<'_> {
    pub(super) fn splat(&mut self, ty: Type, scalar: Value) -> VReg {
        let (lane, size) = (ty.scalar.size(), vector_size(ty));
        if let Some(bits) = self.constant(scalar) {
            return self.splat_constant(lane, size, bits);
        }
        if lane < 4 {
            let raw = self.widened(scalar, ty.scalar.unsigned());
            let copies = if lane == 1 { 0x0101_0101 } else { 0x0001_0001 };
            let dword = self.produce(IMUL_IMMEDIATE.at(Size::Dword).imm(copies), GENERAL, raw);
            return self.broadcast(4, size, dword);
        }
        let inst = self.inst(scalar);
        if let (Op::Extract(index), &[vector]) = (inst.op, &inst.args[..])
            && self.ty(vector) == ty
        {
            return self.shuffle(vector, vector, &[index; 16][..ty.lanes.into()]);
        }
        if self.has(Cpu::V3)
            && let Some(memory) = self.folded_load(scalar)
        {
            return self.produce(BROADCAST.of(lane).at(size), VECTOR, memory);
        }
        let register = self.low_bits(scalar);
        self.broadcast(lane, size, register)
    }

    /// Sixteen bytes of copies of a scalar.
    pub(in crate::x64::select) fn repeated(&mut self, scalar: Value) -> VReg {
        let ty = self.ty(scalar);
        self.splat(Type { lanes: (16 / ty.size()) as u8, ..ty }, scalar)
    }

    /// Copies the low `lane` bytes of any register to every lane.
    pub(super) fn broadcast(&mut self, lane: u32, size: Size, mut register: VReg) -> VReg {
        if register.class() == GENERAL {
            if self.has(Cpu::V4) {
                return self.produce(BROADCAST_INTEGER.of(lane).at(size), VECTOR, register);
            }
            register = self.produce(MOVD_IN.at(Size::of(lane)), VECTOR, register);
        }
        let operation = match lane {
            _ if self.has(Cpu::V3) => BROADCAST.of(lane).at(size),
            4 => PSHUFD.at(size),
            _ => MOVDDUP.at(size),
        };
        self.produce(operation, VECTOR, register)
    }

    pub(super) fn pack(&mut self, ty: Type, lanes: &[Value]) -> VReg {
        let lane = ty.scalar.size();
        if lanes.iter().all(|&value| self.constant(value).is_some()) {
            let bytes = lane_bytes(lane, lanes.iter().filter_map(|&value| self.constant(value)));
            return self.bytes_constant(&bytes);
        }
        let size = Size::of((lanes.len() as u32 * lane).max(16));
        if size > Size::Xmm {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            let (low, high) = (self.pack(ty, low), self.pack(ty, high));
            return self.combine(if size == Size::Ymm { INSERT_XMM } else { INSERT_YMM }.at(size).imm(1), low, high);
        }
        if lane < 4 {
            return self.unsupported();
        }
        let mut vector = self.low_bits(lanes[0]);
        if vector.class() == GENERAL {
            vector = self.produce(MOVD_IN.at(Size::of(lane)), VECTOR, vector);
        }
        for (index, &value) in (1..).zip(&lanes[1..]) {
            let (operation, source) = match (ty.scalar.is_float(), lane) {
                (true, 4) => (INSERTPS.at(Size::Xmm).imm(index << 4), self.float_source(value)),
                (true, _) => (UNPACK_LOW.of(8).at(Size::Xmm), self.register(value).into()),
                (false, _) => (PINSR.at(Size::of(lane)).imm(index), self.exact_source(value)),
            };
            vector = self.combine(operation, vector, source);
        }
        vector
    }

    pub(super) fn extract_lane(&mut self, vector: Value, index: u32) -> VReg {
        let ty = self.ty(vector);
        if self.is_mask(vector) {
            let bits = self.bits_of_mask(vector);
            let shifted = self.modify(Shift::Shr.immediate().at(Size::Dword).imm(index as i32), bits);
            return self.apply_constant(Alu::And, Size::Dword, shifted, 1);
        }
        let (lane, mut register) = (ty.scalar.size(), self.register(vector));
        let (quarter, offset) = ((index * lane / 16) as i32, (index * lane % 16) as i32);
        if quarter > 0 {
            register = self.extract(EXTRACT_XMM.at(vector_size(ty)).imm(quarter), VECTOR, register, Masking::None);
        }
        if ty.scalar.is_float() {
            let dword = offset / 4;
            return if dword == 0 {
                register
            } else {
                self.produce(PSHUFD.at(Size::Xmm).imm(dword | 3 << 2), VECTOR, register)
            };
        }
        let unit = lane.max(4) as i32;
        let operation = if offset < unit { MOVD_OUT } else { PEXTR }.at(Size::of(unit as u32)).imm(offset / unit);
        let whole = self.extract(operation, GENERAL, register, Masking::None);
        if lane >= 4 {
            return whole;
        }
        let shifted = self.modify(Shift::Shr.immediate().at(Size::Dword).imm(offset % 4 * 8), whole);
        self.extend(shifted.into(), ty.scalar, false)
    }

    pub(super) fn permute(&mut self, table: Value, indices: Value) -> VReg {
        let ty = self.ty(table);
        let (lane, size) = (ty.scalar.size(), vector_size(ty));
        if lane == 1 {
            let (table, indices) = (self.register(table), self.whole_source(indices));
            return self.combine(PSHUFB.at(size), table, indices);
        }
        let mut indices = self.register(indices);
        if size > Size::Xmm && self.supports(VPERM.of(lane)) {
            let table = self.whole_source(table);
            return self.combine(VPERM.of(lane).at(size), indices, table);
        }
        if lane == 8 {
            let twice = self.produce(PSHUFD.at(size).imm(0b10_10_00_00), VECTOR, indices);
            let (doubled, halves) =
                (self.combine(PADD.of(4).at(size), twice, twice), self.splat_source(8, size, 1 << 32));
            indices = self.combine(POR.of(8).at(size), doubled, halves);
        }
        let table = self.register(table);
        if size > Size::Xmm {
            self.combine(VPERM.of(4).at(size), indices, table)
        } else if self.has(Cpu::V3) {
            self.combine(VPERMILPS.at(size), table, indices)
        } else {
            let (copies, offsets) = (self.splat_source(4, size, 0x0404_0404), self.splat_source(4, size, 0x0302_0100));
            let starts = self.combine(PMULL.of(4).at(size), indices, copies);
            let bytes = self.combine(POR.of(4).at(size), starts, offsets);
            self.combine(PSHUFB.at(size), table, bytes)
        }
    }

    pub(super) fn compress(&mut self, mask: Value, vector: Value) -> VReg {
        let ty = self.ty(vector);
        let (lane, size, operand) = (ty.scalar.size(), vector_size(ty), self.register(vector));
        if lane < 4 || ty.size() < 16 {
            return self.unsupported();
        }
        if self.has(Cpu::V4) {
            // Some processors wait for the destination of the form that zeroes.
            let masking = Masking::Merge { mask: self.register(mask), rest: operand };
            return self.extract(COMPRESS.of(lane).at(size), VECTOR, operand, masking);
        }
        // For each mask, a row of indices: of bytes for `pshufb`, or of dwords for `vpermd`.
        let row = if size == Size::Xmm { 16 } else { 8 };
        let per_lane = row / ty.lanes;
        let rows = (0..1u32 << ty.lanes).flat_map(|bits| {
            let chosen = (0..ty.lanes).filter(|lane| bits >> lane & 1 == 1);
            let mut indices: Bytes = chosen.flat_map(|lane| lane * per_lane..(lane + 1) * per_lane).collect();
            indices.resize(row.into(), 0);
            indices
        });
        let table = self.intern(&rows.collect::<Vec<u8>>());
        let (base, bits) = (Base::Register(self.address_of(table)), self.bits_of_mask(mask));
        let at = |index| Memory { index: Some(index), shift: 3, ..Memory::at(base, 0) };
        if size == Size::Xmm {
            let index = self.modify(Shift::Shl.immediate().at(Size::Dword).imm(1), bits);
            return self.combine(PSHUFB.at(size), operand, at(index));
        }
        let indices = self.produce(widen(1, 4, false).at(size), VECTOR, at(bits));
        self.combine(VPERM.of(4).at(size), indices, operand)
    }
}
