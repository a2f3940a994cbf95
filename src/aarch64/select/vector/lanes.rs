//! Moving values into, out of and among lanes, where that is not a fixed shuffle.

use super::VECTOR_SIZE;
use crate::aarch64::isa::*;
use crate::aarch64::select::Selector;
use crate::backend::risc::{Constant, Reg};
use crate::code::Symbol;
use crate::l0::{Op, Type, Value};

impl Selector<'_> {
    /// The vector register and the lane in which a scalar is, unless it is in a general register.
    fn in_lane(&mut self, scalar: Value) -> Option<(Reg, u32)> {
        let inst = self.inst(scalar);
        match inst.op {
            Op::Extract(lane) if !self.ty(inst.args[0]).is_mask() && self.is_fusable(scalar) => {
                Some((self.low(inst.args[0]), lane.into()))
            }
            _ => inst.ty.scalar.is_float().then(|| (self.low(scalar), 0)),
        }
    }

    pub(super) fn splat(&mut self, ty: Type, scalar: Value) -> Reg {
        let size = ty.scalar.size();
        if let Some(bits) = self.constant(scalar) {
            return self.any_constant(ty, bits);
        }
        match self.in_lane(scalar) {
            Some((vector, lane)) => self.floating(V_DUP | lane_field(size, lane), &[vector]),
            None => self.on_lanes(V_DUP_GENERAL | lane_field(size, 0), &[scalar]),
        }
    }

    /// A product of floats, of which one factor is a single lane, if it is that.
    pub(in crate::aarch64::select) fn product_with_lane(&mut self, a: Value, b: Value) -> Option<Reg> {
        let as_scalar = |value: Value| self.operands_of(value, Op::Splat).filter(|_| self.is_fusable(value));
        let (vector, scalar) = [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, as_scalar(b)?.0)))?;
        let (size, (factor, lane)) = (self.ty(scalar).size(), self.in_lane(scalar)?);
        let (sources, position) = ([self.low(vector), factor], lane * size / 4);
        Some(self.floating(V_FMUL_LANE | precision(size) | (position / 2) << 11 | (position % 2) << 21, &sources))
    }

    pub(super) fn pack(&mut self, ty: Type, lanes: &[Value]) -> Reg {
        let (size, function) = (ty.scalar.size(), self.function);
        let is_constant = |lane: &Value| function.as_constant(*lane).is_some();
        let starts_constant = lanes.iter().filter(|lane| is_constant(lane)).count() > 1;
        let mut vector = match lanes[0] {
            _ if starts_constant => {
                self.constant_lanes(size, lanes.iter().map(|&lane| function.as_constant(lane).unwrap_or(0)))
            }
            first if ty.scalar.is_float() => self.low(first),
            first => self.splat(ty, first),
        };
        for (index, &lane) in (0..).zip(lanes) {
            if if starts_constant { is_constant(&lane) } else { index == 0 } {
                continue;
            }
            let (word, source) = match self.in_lane(lane) {
                Some((source, from)) => (V_INS | (from * size) << 11, source),
                None => (V_INS_GENERAL, self.low(lane)),
            };
            vector = self.overwriting(word | lane_field(size, index), vector, &[source]);
        }
        vector
    }

    pub(super) fn extract_lane(&mut self, value: Value, a: Value, lane: u32) -> Reg {
        let (ty, vector) = (self.ty(a), self.low(a));
        let size = ty.scalar.size();
        if ty.is_mask() {
            let byte = self.general(V_UMOV | lane_field(1, lane * self.mask_width(a)), &[vector]);
            self.general(extract(4, false, 0, 1), &[byte])
        } else if !ty.scalar.is_float() {
            let raw = self.general(V_UMOV | (size / 8) << 30 | lane_field(size, lane), &[vector]);
            if ty.scalar.is_signed() { self.wrapped(value, raw) } else { raw }
        } else if lane > 0 {
            self.floating(V_DUP_SCALAR | lane_field(size, lane), &[vector])
        } else {
            vector
        }
    }

    /// Each index becomes those of its lane's bytes.
    pub(super) fn permute(&mut self, table: Value, indices: Value) -> Reg {
        let (size, mut indices) = (self.scalar(table).size(), self.low(indices));
        if size == 8 {
            indices = self.floating(V_TRN | lanes_of(4), &[indices; 2]);
        }
        if size > 1 {
            let factor = self.repeated(4, u64::from(size) * 0x0101_0101);
            let sources = [self.floating(V_MUL, &[indices, factor]), self.repeated(size, 0x0706_0504_0302_0100)];
            indices = self.floating(V_ORR, &sources);
        }
        let sources = [self.low(table), indices];
        self.floating(V_TBL, &sources)
    }

    /// A table has, for each mask, the indices of the bytes to keep.
    pub(super) fn compress(&mut self, mask: Value, vector: Value) -> Reg {
        let (size, lanes) = (self.scalar(vector).size() as u8, self.ty(vector).lanes);
        let row = |bits: u32| {
            let chosen = (0..lanes).filter(move |lane| bits >> lane & 1 == 1);
            chosen
                .flat_map(|lane| lane * size..(lane + 1) * size)
                .chain(std::iter::repeat(0))
                .take(VECTOR_SIZE as usize)
        };
        let offset = self.pool.intern(&(0..1 << lanes).flat_map(row).collect::<Vec<u8>>());
        let (table, bits) = (self.make(Constant::Symbol(Symbol::Pool, offset)), self.bits_of_mask(mask));
        let sources = [self.low(vector), self.load_row(table, bits, VECTOR_SIZE)];
        self.floating(V_TBL, &sources)
    }
}
