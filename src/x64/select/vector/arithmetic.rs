//! Arithmetic and logic on integer lanes.

use regalloc2::VReg;
use smallvec::SmallVec;

use crate::l0::{Op, Type, Value};
use crate::scalar::{BinaryOp, Scalar, UnaryOp};
use crate::target::Cpu;
use crate::x64::isa::register::VECTOR;
use crate::x64::isa::vector::*;
use crate::x64::isa::{Opcode, Size};
use crate::x64::select::float::vector_size;
use crate::x64::select::forms::{Masking, RegOrMem, Selector};

/// The instruction for an operation on two vectors.
fn by_vector(op: BinaryOp, scalar: Scalar) -> Option<Opcode> {
    use BinaryOp::*;
    let lanes = match (op, scalar.is_signed()) {
        (MulHalves, true) => return Some(PMULDQ),
        (MulHalves, false) => return Some(PMULUDQ),
        (AddWrap, _) => PADD,
        (SubWrap, _) => PSUB,
        (MulWrap, _) => PMULL,
        (And, _) => PAND,
        (Or, _) => POR,
        (Xor, _) => PXOR,
        (Min, true) => PMINS,
        (Min, false) => PMINU,
        (Max, true) => PMAXS,
        (Max, false) => PMAXU,
        (ShiftLeft, _) => PSLLV,
        (ShiftRight, true) => PSRAV,
        (ShiftRight, false) => PSRLV,
        (Rotl, _) => PROLV,
        (Rotr, _) => PRORV,
        _ => return None,
    };
    Some(lanes.of(scalar.size()))
}

/// The instruction for a shift or rotation by a constant.
fn by_constant(op: BinaryOp, scalar: Scalar) -> Option<Opcode> {
    let lanes = match op {
        BinaryOp::ShiftLeft => PSLL,
        BinaryOp::ShiftRight if scalar.is_signed() => PSRA,
        BinaryOp::ShiftRight => PSRL,
        BinaryOp::Rotl => PROL,
        BinaryOp::Rotr => PROR,
        _ => return None,
    };
    Some(lanes.of(scalar.size()))
}

fn is_logic(op: Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) | Op::Unary(UnaryOp::Not))
}

/// How far to shift each lane.
#[derive(Clone, Copy)]
enum Count {
    Constant(i32),
    Lanes(VReg),
}

impl Selector<'_> {
    /// Whether AVX-512 does this in one instruction, which can take a mask.
    pub(super) fn is_maskable(&self, value: Value) -> bool {
        matches!(self.inst(value).op, Op::Binary(_) | Op::Unary(_)) && self.logic_tree(value).is_none()
    }

    pub(super) fn lane_arithmetic(&mut self, value: Value, masking: Masking) -> VReg {
        let inst = self.inst(value);
        let (ty, lane, size) = (inst.ty, inst.ty.scalar.size(), vector_size(inst.ty));
        if ty.scalar.is_float() {
            return self.float_arithmetic(value, masking);
        }
        if let Some(leaves) = self.logic_tree(value) {
            return self.ternary_logic(value, leaves);
        }
        match (inst.op, &inst.args[..]) {
            _ if lane < 4 && !is_logic(inst.op) => self.unsupported(),
            (Op::Unary(UnaryOp::Not), &[a]) => {
                let (first, ones) = (self.register(a), self.splat_source(lane, size, u64::MAX));
                self.masked(PXOR.of(lane).at(size), VECTOR, Some(first), ones, masking)
            }
            (Op::Unary(UnaryOp::LeadingZeros), &[a]) if self.has(Cpu::V4) => {
                let source = self.vector_source(a);
                self.masked(PLZCNT.of(lane).at(size), VECTOR, None, source, masking)
            }
            (Op::Binary(op), &[a, b]) => self.lane_binary(ty, op, a, b, masking),
            _ => self.unsupported(),
        }
    }

    fn lane_binary(&mut self, ty: Type, op: BinaryOp, a: Value, b: Value, masking: Masking) -> VReg {
        let (lane, size) = (ty.scalar.size(), vector_size(ty));
        let (a, b) = if op.is_commutative(ty.scalar) { self.commuted(a, b) } else { (a, b) };
        if op == BinaryOp::And {
            for (a, b) in [(a, b), (b, a)] {
                if let Some((inverted, _)) = self.fold(a, Op::Unary(UnaryOp::Not)) {
                    let (first, second) = (self.register(inverted), self.vector_source(b));
                    return self.masked(PANDN.of(lane).at(size), VECTOR, Some(first), second, masking);
                }
            }
        }
        let first = self.register(a);
        if let Some((opcode, count)) = by_constant(op, ty.scalar).zip(self.constant(b)) {
            let count = (count % u64::from(ty.scalar.bits())) as i32;
            if self.supports(opcode) {
                return self.modify_masked(opcode.at(size).imm(count), first, masking);
            }
            return self.emulate_shift(ty, op, first, Count::Constant(count));
        }
        match by_vector(op, ty.scalar) {
            Some(opcode) if self.supports(opcode) && self.ty(b).size() == ty.size() => {
                let second = self.vector_source(b);
                self.masked(opcode.at(size), VECTOR, Some(first), second, masking)
            }
            Some(_) if op == BinaryOp::MulWrap => self.multiply_qwords(size, first, b),
            Some(_) if matches!(op, BinaryOp::Min | BinaryOp::Max) => {
                let second = self.register(b);
                let is_greater = self.greater_lanes(ty, first, second);
                let (if_greater, otherwise) = if op == BinaryOp::Max { (first, second) } else { (second, first) };
                self.blend(lane, size, is_greater, if_greater.into(), otherwise)
            }
            Some(_) if self.out.cpu == Cpu::V3 && self.ty(b).size() == ty.size() => {
                let count = Count::Lanes(self.register(b));
                self.emulate_shift(ty, op, first, count)
            }
            _ => self.unsupported(),
        }
    }

    /// `low(a) × low(b) + (high(a) × low(b) + low(a) × high(b) << 32)`
    fn multiply_qwords(&mut self, size: Size, a: VReg, b: Value) -> VReg {
        let (multiply, add, high) = (PMULUDQ.at(size), PADD.of(8).at(size), PSRL.of(8).at(size).imm(32));
        let second = self.register(b);
        let a_high = self.modify(high, a);
        let mut cross = self.combine(multiply, a_high, second);
        let b_high: Option<RegOrMem> = match self.constant(b).map(|bits| bits >> 32) {
            Some(0) => None,
            Some(bits) => Some(self.splat_source(8, size, bits)),
            None => Some(self.modify(high, second).into()),
        };
        if let Some(b_high) = b_high {
            let other = self.combine(multiply, a, b_high);
            cross = self.combine(add, cross, other);
        }
        let (cross, low) = (self.modify(PSLL.of(8).at(size).imm(32), cross), self.combine(multiply, a, second));
        self.combine(add, low, cross)
    }

    /// A shift that fills with zeros.
    fn shift_lanes(&mut self, ty: Type, leftwards: bool, a: VReg, count: Count) -> VReg {
        let (lane, size) = (ty.scalar.size(), vector_size(ty));
        match count {
            Count::Constant(count) => self.modify(if leftwards { PSLL } else { PSRL }.of(lane).at(size).imm(count), a),
            Count::Lanes(count) => self.combine(if leftwards { PSLLV } else { PSRLV }.of(lane).at(size), a, count),
        }
    }

    /// A rotation, or an arithmetic shift of 64-bit lanes.
    fn emulate_shift(&mut self, ty: Type, op: BinaryOp, a: VReg, count: Count) -> VReg {
        let (lane, size, bits) = (ty.scalar.size(), vector_size(ty), ty.scalar.bits());
        let xor = PXOR.of(lane).at(size);
        if op == BinaryOp::ShiftRight {
            let zero = self.splat_constant(lane, size, 0);
            let signs = self.combine(PCMPGT.of(lane).at(size), zero, a);
            if let Count::Constant(63) = count {
                return signs;
            }
            let positive = self.combine(xor, a, signs);
            let shifted = self.shift_lanes(ty, false, positive, count);
            return self.combine(xor, shifted, signs);
        }
        let (count, rest) = match count {
            Count::Constant(32) => return self.produce(PSHUFD.at(size).imm(0b10_11_00_01), VECTOR, a),
            Count::Constant(constant) => (count, Count::Constant(bits as i32 - constant)),
            Count::Lanes(count) => {
                let (mask, whole) =
                    (self.splat_source(lane, size, (bits - 1).into()), self.splat_constant(lane, size, bits.into()));
                let count = self.combine(PAND.of(lane).at(size), count, mask);
                (Count::Lanes(count), Count::Lanes(self.combine(PSUB.of(lane).at(size), whole, count)))
            }
        };
        let leftwards = op == BinaryOp::Rotl;
        let (moved, wrapped) = (self.shift_lanes(ty, leftwards, a, count), self.shift_lanes(ty, !leftwards, a, rest));
        self.combine(POR.of(lane).at(size), moved, wrapped)
    }

    /// The two or three inputs of a tree of several logical operations that one `vpternlog` can do.
    fn logic_tree(&self, root: Value) -> Option<SmallVec<[Value; 4]>> {
        /// Bounds the work, should the same few inputs be combined again and again.
        const MAX_NODES: usize = 6;
        if !self.has(Cpu::V4) || !is_logic(self.inst(root).op) || self.scalar(root).size() < 4 {
            return None;
        }
        let mut leaves: SmallVec<[Value; 4]> = SmallVec::from_slice(&self.inst(root).args);
        let mut nodes = 1;
        while nodes < MAX_NODES {
            let expand = |&inner: &Value| {
                let mut expanded: SmallVec<[Value; 4]> = leaves.iter().copied().filter(|&leaf| leaf != inner).collect();
                expanded.extend(self.inst(inner).args.iter().copied());
                expanded.sort_unstable();
                expanded.dedup();
                (expanded.len() <= 3).then_some(expanded)
            };
            let mut inner = leaves.iter().filter(|&&leaf| is_logic(self.inst(leaf).op) && self.is_foldable(leaf));
            let Some(expanded) = inner.find_map(expand) else { break };
            (leaves, nodes) = (expanded, nodes + 1);
        }
        (nodes > 1).then_some(leaves)
    }

    fn ternary_logic(&mut self, root: Value, mut leaves: SmallVec<[Value; 4]>) -> VReg {
        // The first is overwritten, and the last may be in memory.
        for (first, second) in [(0, 1), (1, 2), (0, 1)] {
            if second < leaves.len() {
                (leaves[first], leaves[second]) = self.commuted(leaves[first], leaves[second]);
            }
        }
        while leaves.len() < 3 {
            leaves.insert(0, leaves[0]);
        }
        let (ty, table) = (self.ty(root), self.truth_table(root, &leaves));
        let (a, b) = (self.register(leaves[0]), self.register(leaves[1]));
        let c = if leaves[2] == leaves[0] { a.into() } else { self.vector_source(leaves[2]) };
        self.ternary(PTERNLOG.of(ty.scalar.size()).at(vector_size(ty)).imm(table.into()), a, b, c)
    }

    fn truth_table(&self, value: Value, leaves: &[Value]) -> u8 {
        if let Some(position) = leaves.iter().position(|&leaf| leaf == value) {
            // The columns of the three inputs in the table.
            return [0xF0, 0xCC, 0xAA][position];
        }
        let inst = self.inst(value);
        let operand = |index: usize| self.truth_table(inst.args[index], leaves);
        match inst.op {
            Op::Binary(BinaryOp::And) => operand(0) & operand(1),
            Op::Binary(BinaryOp::Or) => operand(0) | operand(1),
            Op::Binary(_) => operand(0) ^ operand(1),
            _ => !operand(0),
        }
    }
}
