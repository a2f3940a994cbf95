//! Masks, and the selects that they steer.
//!
//! With AVX-512 a mask is in a `k` register, with zeros above its lanes. Otherwise it is a vector whose lanes, of 4 or
//! 8 bytes, are all ones or all zeros.

use regalloc2::VReg;

use super::lane_bytes;
use crate::l0::{Op, Type, Value};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar, UnaryOp};
use crate::target::Cpu;
use crate::x64::isa::integer::{Alu, NEG};
use crate::x64::isa::register::{GENERAL, MASK, VECTOR, xmm};
use crate::x64::isa::vector::*;
use crate::x64::isa::{Instruction, Size};
use crate::x64::machine::Form;
use crate::x64::select::float::vector_size;
use crate::x64::select::forms::{Masking, RegOrMem, Selector};

/// The type of the vector that stands for a mask.
pub fn mask_type(mask: Type, width: u32) -> Type {
    mask.with(Scalar::integer(width, true))
}

/// The bit to flip so that a signed comparison orders integers of this type.
fn order_bias(scalar: Scalar) -> Bits {
    u64::from(!scalar.is_signed()) << (scalar.bits() - 1)
}

/// The immediate of `vpcmp`.
fn predicate(comparison: Comparison) -> i32 {
    match comparison {
        Comparison::Eq => 0,
        Comparison::Lt => 1,
        Comparison::Le => 2,
        Comparison::Ne => 4,
        Comparison::Ge => 5,
        Comparison::Gt => 6,
    }
}

impl Selector<'_> {
    pub(in crate::x64::select) fn is_mask(&self, value: Value) -> bool {
        self.ty(value).is_mask()
    }

    /// Asks for a mask that suits lanes of that many bytes.
    pub(in crate::x64::select) fn mask(&mut self, mask: Value, width: u32) -> VReg {
        let (ty, register) = (self.ty(mask), self.register(mask));
        if self.has(Cpu::V4) {
            return register;
        }
        self.resize_lanes(register.into(), mask_type(ty, self.mask_width(mask)), width)
    }

    pub(super) fn constant_mask(&mut self, width: u32, lanes: impl Iterator<Item = bool>) -> VReg {
        if self.has(Cpu::V4) {
            return self.mask_constant(lanes.enumerate().map(|(index, lane)| u16::from(lane) << index).sum());
        }
        self.bytes_constant(&lane_bytes(width, lanes.map(|lane| u64::from(lane).wrapping_neg())))
    }

    pub(super) fn make_mask(&mut self, value: Value) -> VReg {
        let (inst, width) = (self.inst(value), self.mask_width(value));
        let size = vector_size(mask_type(inst.ty, width));
        match (inst.op, &inst.args[..]) {
            (Op::Compare(comparison), &[a, b]) if self.ty(a).scalar.size() >= 4 => {
                self.compare_lanes(comparison, a, b, Masking::None)
            }
            (Op::Unary(UnaryOp::Not), &[a]) => {
                let operand = self.mask(a, width);
                self.invert_mask(inst.ty, size, operand)
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[a, b]) => {
                self.mask_logic(op, a, b, width, size)
            }
            (Op::Splat, &[flag]) => {
                let flag = self.register(flag);
                let ones = self.modify(NEG.at(Size::Dword), flag);
                if !self.has(Cpu::V4) {
                    return self.broadcast(4, size, ones);
                }
                let bits = self.apply_constant(Alu::And, Size::Dword, ones, (1 << inst.ty.lanes) - 1);
                self.produce(KMOV_IN.at(Size::Dword), MASK, bits)
            }
            (Op::BitsMask, &[bits]) if self.has(Cpu::V4) => {
                let mut bits = self.register(bits);
                if inst.ty.lanes < 16 {
                    bits = self.apply_constant(Alu::And, Size::Dword, bits, (1 << inst.ty.lanes) - 1);
                }
                self.produce(KMOV_IN.at(Size::Dword), MASK, bits)
            }
            (Op::Pack, lanes) if self.constant_lanes(value).is_some() => {
                let function = self.function;
                self.constant_mask(width, lanes.iter().map(|&lane| function.as_constant(lane) == Some(1)))
            }
            _ => self.unsupported(),
        }
    }

    fn invert_mask(&mut self, ty: Type, size: Size, mask: VReg) -> VReg {
        match (mask.class(), ty.lanes) {
            (MASK, 16) => self.produce(KNOTW.at(Size::Dword), MASK, mask),
            (MASK, 8) => self.produce(KNOTB.at(Size::Dword), MASK, mask),
            (MASK, lanes) => {
                let all = self.mask_constant((1 << lanes) - 1);
                self.combine(KXOR.at(Size::Dword), mask, all)
            }
            _ => {
                let ones = self.splat_source(4, size, u32::MAX.into());
                self.combine(PXOR.of(4).at(size), mask, ones)
            }
        }
    }

    fn mask_logic(&mut self, op: BinaryOp, mut a: Value, mut b: Value, width: u32, size: Size) -> VReg {
        let mut opcodes = match op {
            BinaryOp::And => (KAND, PAND),
            BinaryOp::Or => (KOR, POR),
            _ => (KXOR, PXOR),
        };
        for (first, second) in [(b, a), (a, b)].into_iter().filter(|_| op == BinaryOp::And) {
            let inst = self.inst(first);
            match (inst.op, &inst.args[..]) {
                (Op::Compare(comparison), &[x, y]) if self.has(Cpu::V4) && self.is_foldable(first) => {
                    let masking = Masking::Own(self.register(second));
                    return self.compare_lanes(comparison, x, y, masking);
                }
                _ if let Some(opposite) = self.opposite_mask(first, width) => {
                    let second = self.mask(second, width);
                    return self.combine(PANDN.of(4).at(size), opposite, second);
                }
                (Op::Unary(UnaryOp::Not), &[inverted]) => (a, b, opcodes) = (inverted, second, (KANDN, PANDN)),
                _ => {}
            }
        }
        let (first, second) = (self.mask(a, width), self.mask(b, width));
        let (on_masks, on_vectors) = opcodes;
        let operation = if self.has(Cpu::V4) { on_masks.at(Size::Dword) } else { on_vectors.of(4).at(size) };
        self.combine(operation, first, second)
    }

    /// The opposite of a comparison that has no other use, where that saves inverting it.
    fn opposite_mask(&mut self, mask: Value, width: u32) -> Option<VReg> {
        let (comparison, a, b) = self.function.as_comparison(mask)?;
        let (scalar, is_constant) = (self.scalar(a), self.constant(a).or(self.constant(b)).is_some());
        let is_inverted = match comparison {
            Comparison::Le | Comparison::Ge => !is_constant && scalar != Scalar::U32,
            _ => comparison == Comparison::Ne,
        };
        let is_simple = scalar.is_integer() && scalar.size() == width && !self.has(Cpu::V4);
        (is_inverted && is_simple && self.is_foldable(mask))
            .then(|| self.compare_lanes(comparison.negated(), a, b, Masking::None))
    }

    fn compare_lanes(&mut self, comparison: Comparison, a: Value, b: Value, masking: Masking) -> VReg {
        if self.scalar(a).is_float() {
            return self.compare_float_lanes(comparison, a, b, masking);
        }
        let (comparison, a, b) =
            if self.constant(a).is_some() { (comparison.swapped(), b, a) } else { (comparison, a, b) };
        if !self.has(Cpu::V4) {
            return self.compare_into_vector(comparison, a, b);
        }
        let (ty, lane) = (self.ty(a), self.scalar(a).size());
        let (operation, a, b) = if self.constant(b) == Some(0) && matches!(comparison, Comparison::Eq | Comparison::Ne)
        {
            let (a, b) = self.fold(a, Op::Binary(BinaryOp::And)).map_or((a, a), |(a, b)| self.commuted(a, b));
            (if comparison == Comparison::Eq { PTESTNM } else { PTESTM }.of(lane).at(vector_size(ty)), a, b)
        } else {
            (
                if ty.scalar.is_signed() { PCMP } else { PCMPU }
                    .of(lane)
                    .at(vector_size(ty))
                    .imm(predicate(comparison)),
                a,
                b,
            )
        };
        let first = self.register(a);
        let second = if a == b { first.into() } else { self.vector_source(b) };
        let mask = self.masked(operation, MASK, Some(first), second, masking);
        if ty.size() < 16 { self.unsupported() } else { mask }
    }

    /// Before AVX-512 there are only "equal" and a signed "greater".
    fn compare_into_vector(&mut self, comparison: Comparison, a: Value, b: Value) -> VReg {
        use Comparison::*;
        let (ty, lane, size) = (self.ty(a), self.scalar(a).size(), vector_size(self.ty(a)));
        let first = self.register(a);
        if matches!(comparison, Eq | Ne) {
            let second = self.vector_source(b);
            let equal = self.combine(PCMPEQ.of(lane).at(size), first, second);
            return if comparison == Eq { equal } else { self.invert_mask(ty, size, equal) };
        }
        if let Some(bits) = self.constant(b) {
            return self.compare_with_constant(comparison, ty, first, bits);
        }
        let second = self.register(b);
        let (high, low) = if matches!(comparison, Gt | Le) { (first, second) } else { (second, first) };
        if matches!(comparison, Le | Ge) && ty.scalar == Scalar::U32 {
            let least = self.combine(PMINU.of(lane).at(size), low, high);
            return self.combine(PCMPEQ.of(lane).at(size), least, high);
        }
        let greater = self.greater_lanes(ty, high, low);
        if matches!(comparison, Gt | Lt) { greater } else { self.invert_mask(ty, size, greater) }
    }

    /// An ordering. The constant takes on the work of making it strict and signed.
    fn compare_with_constant(&mut self, comparison: Comparison, ty: Type, a: VReg, bits: Bits) -> VReg {
        let (lane, size) = (ty.scalar.size(), vector_size(ty));
        let bound = match comparison {
            Comparison::Le => ty.scalar.to_integer(bits) + 1,
            Comparison::Ge => ty.scalar.to_integer(bits) - 1,
            _ => ty.scalar.to_integer(bits),
        };
        if !ty.scalar.holds(bound) {
            return self.splat_constant(lane, size, u64::MAX);
        }
        let (a, bound) =
            (self.in_signed_order(ty, a), self.splat_constant(lane, size, bound as u64 ^ order_bias(ty.scalar)));
        let (high, low) = if matches!(comparison, Comparison::Gt | Comparison::Ge) { (a, bound) } else { (bound, a) };
        self.combine(PCMPGT.of(lane).at(size), high, low)
    }

    fn in_signed_order(&mut self, ty: Type, a: VReg) -> VReg {
        let (lane, size, bias) = (ty.scalar.size(), vector_size(ty), order_bias(ty.scalar));
        if bias == 0 {
            return a;
        }
        let bias = self.splat_source(lane, size, bias);
        self.combine(PXOR.of(lane).at(size), a, bias)
    }

    /// `a > b` in a vector register.
    pub(super) fn greater_lanes(&mut self, ty: Type, a: VReg, b: VReg) -> VReg {
        let [a, b] = [a, b].map(|operand| self.in_signed_order(ty, operand));
        self.combine(PCMPGT.of(ty.scalar.size()).at(vector_size(ty)), a, b)
    }

    pub(super) fn select_lanes(&mut self, mask: Value, a: Value, b: Value) -> VReg {
        let (mask, negated) = self.strip_not(mask);
        let (a, b) = if negated { (b, a) } else { (a, b) };
        if self.scalar(a).size() < 4 || !self.is_mask(mask) {
            return self.unsupported();
        }
        if let Some(opposite) = self.opposite_mask(mask, self.scalar(a).size()) {
            return self.choose(opposite, b, a);
        }
        let mask = self.mask(mask, self.scalar(a).size());
        if self.has(Cpu::V4) && self.is_foldable(a) && self.is_maskable(a) {
            let masking = if self.constant(b) == Some(0) {
                Masking::Zero(mask)
            } else {
                Masking::Merge { mask, rest: self.register(b) }
            };
            return self.lane_arithmetic(a, masking);
        }
        self.choose(mask, a, b)
    }

    /// `a` in the lanes of the mask and `b` in the others. They may also be scalar floats.
    pub(in crate::x64::select) fn choose(&mut self, mask: VReg, a: Value, b: Value) -> VReg {
        let (ty, lane, size) = (self.ty(a), self.scalar(a).size(), vector_size(self.ty(a)));
        let source = |this: &mut Self, value| {
            if ty.is_vector() { this.vector_source(value) } else { this.register(value).into() }
        };
        match (self.constant(a), self.constant(b), mask.class()) {
            (_, Some(0), MASK) => {
                let kept = self.register(a);
                self.masked(MOVDQU.of(lane).at(size), VECTOR, None, kept.into(), Masking::Zero(mask))
            }
            (_, Some(0), _) => {
                let kept = source(self, a);
                self.combine(ANDP.of(4).at(size), mask, kept)
            }
            (Some(0), _, VECTOR) => {
                let kept = source(self, b);
                self.combine(ANDNP.of(4).at(size), mask, kept)
            }
            _ => {
                let (otherwise, chosen) = (self.register(b), source(self, a));
                self.blend(lane, size, mask, chosen, otherwise)
            }
        }
    }

    pub(super) fn blend(&mut self, lane: u32, size: Size, mask: VReg, chosen: RegOrMem, otherwise: VReg) -> VReg {
        let opcode = match self.out.cpu {
            Cpu::Portable | Cpu::V2 | Cpu::Armv8 | Cpu::Rv64gc => {
                let operation = BLENDV_LEGACY.of(lane).at(size);
                self.read_fixed(mask, xmm(0));
                let ((result, reg), rm) = (self.overwrite(otherwise), self.read_rm(operation, chosen));
                self.push(Form::Plain, Instruction::new(operation, Some(reg), rm));
                return result;
            }
            Cpu::V3 => BLENDV,
            Cpu::V4 => BLENDM,
        };
        self.masked(opcode.of(lane).at(size), VECTOR, Some(otherwise), chosen, Masking::Own(mask))
    }

    pub(super) fn bits_of_mask(&mut self, mask: Value) -> VReg {
        let (width, register) = (self.mask_width(mask), self.register(mask));
        self.mask_bits(register, width, vector_size(mask_type(self.ty(mask), width)))
    }

    pub(in crate::x64::select) fn mask_bits(&mut self, mask: VReg, width: u32, size: Size) -> VReg {
        let operation = if mask.class() == MASK { KMOV_OUT.at(Size::Dword) } else { MOVMSK.of(width).at(size) };
        self.produce(operation, GENERAL, mask)
    }

    /// Sets the zero flag for the bits of a mask without fetching them, if it can.
    pub(in crate::x64::select) fn test_mask_bits(&mut self, bits: Value) -> bool {
        let Some((mask, _)) = self.fold(bits, Op::MaskBits).filter(|_| self.has(Cpu::V4)) else { return false };
        let (a, b) = self.fold(mask, Op::Binary(BinaryOp::Or)).unwrap_or((mask, mask));
        let (first, second) = (self.register(a), self.register(b));
        self.consume(Form::Compare, KORTEST.at(Size::Dword), Some(first), second);
        true
    }
}
