//! Vectors. Each operation is described once, and what a processor lacks is built from what it has.

mod arithmetic;
mod convert;
mod lanes;
mod mask;
mod shuffle;

use regalloc2::VReg;
use smallvec::SmallVec;

use super::constants::Recipe;
use super::float::vector_size;
use super::forms::{Masking, RegOrMem, Selector};
use crate::l0::{Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::Cpu;
use crate::x64::isa::register::{MASK, VECTOR};
use crate::x64::isa::vector::{BROADCAST, KMOV, MOVUPS};
use crate::x64::isa::{Memory, Opcode, Size};

type Bytes = SmallVec<[u8; 64]>;

/// Lanes of `lane` bytes each.
fn lane_bytes(lane: u32, lanes: impl IntoIterator<Item = Bits>) -> Bytes {
    lanes.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(lane as usize)).collect()
}

fn splat_bytes(lane: u32, size: Size, bits: Bits) -> Bytes {
    lane_bytes(lane, std::iter::repeat_n(bits, (size.bytes() / lane) as usize))
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, value: Value) -> VReg {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            _ if self.is_mask(value) => self.make_mask(value),
            (Op::Select, &[mask, a, b]) => self.select_lanes(mask, a, b),
            (Op::Convert, &[a]) => self.convert_lanes(inst.ty, a),
            (Op::Bitcast, &[a]) => self.bitcast(inst.ty, a),
            (Op::Splat, &[a]) => self.splat(inst.ty, a),
            (Op::Pack, lanes) => self.pack(inst.ty, lanes),
            (Op::Extract(lane), &[a]) => self.extract_lane(a, lane.into()),
            (Op::Shuffle(pattern), &[a, b]) => self.shuffle(a, b, &self.function.patterns[pattern]),
            (Op::Permute, &[table, indices]) => self.permute(table, indices),
            (Op::Compress, &[mask, a]) => self.compress(mask, a),
            (Op::MaskBits, &[mask]) => self.bits_of_mask(mask),
            _ => self.lane_arithmetic(value, Masking::None),
        }
    }

    /// Whether the function's processor has the opcode.
    fn supports(&self, opcode: Opcode) -> bool {
        self.has(Cpu::V4) || !opcode.needs_avx512() && (self.has(Cpu::V3) || !opcode.needs_avx())
    }

    fn splat_recipe(&mut self, lane: u32, size: Size, bits: Bits) -> Recipe {
        match bits {
            0 => Recipe::ZERO,
            _ if lane >= 4 && self.has(Cpu::V3) => {
                Recipe::load(BROADCAST.of(lane).at(size), VECTOR, self.intern(&lane_bytes(lane, [bits])))
            }
            _ => Recipe::load(MOVUPS.at(size), VECTOR, self.intern(&splat_bytes(lane, size, bits))),
        }
    }

    fn splat_constant(&mut self, lane: u32, size: Size, bits: Bits) -> VReg {
        let recipe = self.splat_recipe(lane, size, bits);
        self.invariant(recipe)
    }

    fn bytes_constant(&mut self, bytes: &[u8]) -> VReg {
        let mut bytes = Bytes::from_slice(bytes);
        bytes.resize(bytes.len().max(16), 0);
        let memory = self.intern(&bytes);
        self.invariant(Recipe::load(MOVUPS.at(Size::of(bytes.len() as u32)), VECTOR, memory))
    }

    fn mask_constant(&mut self, bits: u16) -> VReg {
        let memory = self.pooled(Scalar::U16, bits.into());
        self.invariant(Recipe::load(KMOV.at(Size::Dword), MASK, memory))
    }

    pub(super) fn vector_constant(&mut self, ty: Type, bits: Bits) -> VReg {
        if ty.scalar == Scalar::Bool {
            return self.constant_mask(self.default_mask_width(ty), (0..ty.lanes).map(|_| bits != 0));
        }
        self.splat_constant(ty.scalar.size(), vector_size(ty), bits)
    }

    /// A constant that is loaded just where it stands.
    pub(super) fn vector_constant_here(&mut self, constant: Value) -> VReg {
        let ty = self.ty(constant);
        let Some(bits) = self.constant(constant).filter(|_| !self.is_mask(constant)) else {
            return self.register(constant);
        };
        let recipe = self.splat_recipe(ty.scalar.size(), vector_size(ty), bits);
        self.here(recipe)
    }

    /// A constant for an instruction with lanes of that size.
    pub(super) fn splat_source(&mut self, lane: u32, size: Size, bits: Bits) -> RegOrMem {
        let recipe = self.splat_recipe(lane, size, bits);
        if let Some(register) = self.if_room(recipe) {
            register.into()
        } else if bits == 0 {
            self.here(recipe).into()
        } else if self.has(Cpu::V4) && lane >= 4 {
            Memory { broadcast: true, ..self.intern(&lane_bytes(lane, [bits])) }.into()
        } else {
            self.intern(&splat_bytes(lane, size, bits)).into()
        }
    }

    /// The lanes of a `Pack` of constants.
    fn constant_lanes(&self, value: Value) -> Option<Bytes> {
        let inst = self.inst(value);
        let is_constant = inst.op == Op::Pack && inst.args.iter().all(|&lane| self.constant(lane).is_some());
        is_constant.then(|| lane_bytes(inst.ty.scalar.size(), inst.args.iter().filter_map(|&lane| self.constant(lane))))
    }

    /// A vector for an instruction that has its lanes and its size.
    pub(super) fn vector_source(&mut self, value: Value) -> RegOrMem {
        let ty = self.ty(value);
        if let Some(bits) = self.constant(value) {
            return self.splat_source(ty.scalar.size(), vector_size(ty), bits);
        }
        if let Some((scalar, _)) = self.fold(value, Op::Splat).filter(|_| self.has(Cpu::V4) && ty.scalar.size() >= 4)
            && let Some(memory) = self.folded_load(scalar)
        {
            return Memory { broadcast: true, ..memory }.into();
        }
        self.whole_source(value)
    }

    /// A vector for an instruction of its size. Legacy instructions fault on memory that is not aligned.
    fn whole_source(&mut self, value: Value) -> RegOrMem {
        if self.ty(value).size() >= 16 {
            if let Some(bytes) = self.constant_lanes(value).filter(|_| self.is_near(value) && !self.has(Cpu::V4)) {
                return self.intern(&bytes).into();
            }
            if self.has(Cpu::V3)
                && let Some(memory) = self.folded_load(value)
            {
                return memory.into();
            }
        }
        self.register(value).into()
    }
}
