//! NEON. A vector lies at the bottom of its register, and whatever is above it is computed along and ignored. A mask
//! has lanes of 4 or 8 bytes that are all ones or all zeros.

mod arithmetic;
mod lanes;
mod mask;
mod shuffle;

use super::Selector;
use crate::aarch64::isa::*;
use crate::backend::mir::Kind;
use crate::backend::risc::{Instruction, Reg};
use crate::backend::select::Effect;
use crate::l0::{Op, Type, Value};
use crate::scalar::{Bits, Scalar};

const VECTOR_SIZE: u32 = 16;

/// Turns a signed instruction into the one for this type.
fn signedness(scalar: Scalar) -> u32 {
    if scalar.is_signed() { 0 } else { UNSIGNED_LANES }
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, value: Value) -> Reg {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            _ if inst.ty.is_mask() => self.make_mask(value),
            (Op::Select, &[mask, a, b]) => self.select_lanes(value, mask, a, b),
            (Op::Convert, &[a]) => self.convert_lanes(inst.ty, a),
            (Op::Splat, &[a]) => self.splat(inst.ty, a),
            (Op::Pack, lanes) => self.pack(inst.ty, lanes),
            (Op::Extract(lane), &[a]) => self.extract_lane(value, a, lane.into()),
            (Op::Shuffle(pattern), &[a, b]) => self.shuffle(a, b, &self.function.patterns[pattern]),
            (Op::Permute, &[table, indices]) => self.permute(table, indices),
            (Op::Compress, &[mask, a]) => self.compress(mask, a),
            (Op::MaskBits, &[mask]) => self.bits_of_mask(mask),
            _ if inst.ty.scalar.is_float() => self.float_arithmetic(value),
            _ => self.lane_arithmetic(value),
        }
    }

    /// A word whose result is also its first source.
    pub(super) fn overwriting(&mut self, bits: u32, old: Reg, sources: &[Reg]) -> Reg {
        let old = self.in_register(old);
        let (result, register) = self.replaces(old);
        let word = self.word(bits, register, sources);
        self.append(Kind::Machine(Instruction::Word(word, Effect::None)));
        result
    }

    /// The same number in every lane of that many bytes.
    fn repeated(&mut self, size: u32, bits: Bits) -> Reg {
        let scalar = Scalar::integer(size, false);
        self.any_constant(Type { scalar, lanes: (VECTOR_SIZE / size) as u8 }, scalar.wrap(bits))
    }

    /// Constant lanes of that many bytes, with zeros above them.
    fn constant_lanes(&mut self, size: u32, lanes: impl IntoIterator<Item = Bits>) -> Reg {
        let mut bytes: Vec<u8> =
            lanes.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(size as usize)).collect();
        bytes.resize(VECTOR_SIZE as usize, 0);
        self.out.widest = VECTOR_SIZE;
        self.from_pool(&bytes)
    }

    /// Extends or truncates integer lanes.
    fn resize_lanes(&mut self, mut vector: Reg, from: Scalar, size: u32) -> Reg {
        for step in from.size().ilog2()..size.ilog2() {
            vector = self.floating(V_SXTL | signedness(from) | 1 << (19 + step), &[vector]);
        }
        for step in (size.ilog2()..from.size().ilog2()).rev() {
            vector = self.floating(V_XTN | step << 22, &[vector]);
        }
        vector
    }

    fn convert_lanes(&mut self, ty: Type, a: Value) -> Reg {
        let (from, to) = (self.scalar(a), ty.scalar);
        if from == Scalar::Bool {
            let size = to.size().max(4);
            let mask = self.mask(a, size);
            let ones = self.floating(V_NEG | lanes_of(size), &[mask]);
            return self.resize_lanes(ones, Scalar::integer(size, false), to.size());
        }
        let (mut vector, size) = (self.low(a), from.size().max(to.size()));
        if from.is_integer() && from.size() == 8 && to == Scalar::F32 {
            // Going by way of `f64` would round twice.
            let [low, high] = [0, 1].map(|lane| {
                let integer = self.general(V_UMOV | 1 << 30 | lane_field(8, lane), &[vector]);
                self.floating(if from.is_signed() { SCVTF } else { UCVTF } | WIDE, &[integer])
            });
            return self.floating(V_ZIP | lanes_of(4), &[low, high]);
        }
        if from.is_integer() {
            vector = self.resize_lanes(vector, from, size);
        } else if from.size() < size {
            vector = self.floating(V_FCVTL, &[vector]);
        }
        match (from.is_float(), to.is_float()) {
            (true, true) if to.size() < size => self.floating(V_FCVTN, &[vector]),
            (true, true) => vector,
            (false, true) => self.floating(V_SCVTF | signedness(from) | precision(size), &[vector]),
            (is_float, false) => {
                if is_float {
                    vector = self.floating(V_FCVTZS | signedness(to) | precision(size), &[vector]);
                }
                self.resize_lanes(vector, Scalar::integer(size, false), to.size())
            }
        }
    }
}
