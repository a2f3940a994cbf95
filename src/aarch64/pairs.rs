//! `ldp` and `stp`. Before allocation, accesses of neighbouring places are moved together. Afterwards any two words
//! that follow each other may be joined, which also serves spills and saved registers.

use regalloc2::{Operand, VReg};

use super::isa::{ACCESS, ACCESS_UNSCALED, PAIR};
use crate::backend::mir::{Inst, Isa, Kind};
use crate::backend::risc::{Access, Base, Extension, Instruction, Offset, Register, Space};

/// How many instructions an access may move past.
const MAX_DISTANCE: usize = 32;

/// What a word that could be half of a pair does.
#[derive(Clone, Copy, PartialEq)]
struct Half {
    is_load: bool,
    is_vector: bool,
    size: i32,
    base: u32,
}

/// With the register that it moves, and its offset.
fn half(word: u32) -> Option<(Half, u32, i32)> {
    let (is_vector, operation) = (word >> 26 & 1 == 1, word >> 22 & 3);
    let size = if is_vector && operation >= 2 { 16 } else { 1 << (word >> 30) };
    let offset = match word {
        _ if word & 0x3B00_0000 == ACCESS => (word >> 10 & 0xFFF) as i32 * size,
        _ if word & 0x3B20_0C00 == ACCESS_UNSCALED => (word as i32) << 11 >> 23,
        _ => return None,
    };
    let half = Half { is_load: operation % 2 == 1, is_vector, size, base: word >> 5 & 31 };
    (size >= 4 && (is_vector || operation < 2)).then_some((half, word & 31, offset))
}

/// Whether a pair can begin at that offset.
fn reaches(size: i32, offset: i32) -> bool {
    offset % size == 0 && (-64..64).contains(&(offset / size))
}

pub fn join(first: u32, second: u32) -> Option<u32> {
    let ((half, a, a_offset), (other, b, b_offset)) = half(first).zip(half(second))?;
    let Half { is_load, is_vector, size, base } = half;
    let (low, high, offset) = if a_offset < b_offset { (a, b, a_offset) } else { (b, a, b_offset) };
    let depends = is_load && (a == b || !is_vector && a == base);
    (half == other && (a_offset - b_offset).abs() == size && reaches(size, offset) && !depends).then(|| {
        let width = (size.ilog2() - 2) << if is_vector { 30 } else { 31 };
        let kind = width | u32::from(is_vector) << 26 | u32::from(is_load) << 22;
        PAIR | kind | ((offset / size) as u32 & 0x7F) << 15 | high << 10 | base << 5 | low
    })
}

/// An access, with its base and its fixed offset if it has one.
#[derive(Clone, Copy)]
struct Placed {
    access: Access,
    base: Base<VReg>,
    offset: Option<i32>,
}

impl Placed {
    fn of<I: Isa<Instruction = Instruction>>(inst: &Inst<I>, operands: &[Operand]) -> Option<Placed> {
        let Kind::Machine(Instruction::Access(access)) = inst.kind else { return None };
        let base = match access.base {
            Base::Register(Register::Operand(index)) => {
                Base::Register(Register::Operand(operands[inst.operand_range()][usize::from(index)].vreg()))
            }
            Base::Register(_) => Base::Register(Register::State),
            Base::Frame => Base::Frame,
        };
        Some(Placed {
            access,
            base,
            offset: if let Offset::Fixed(offset) = access.offset { Some(offset) } else { None },
        })
    }

    fn size(&self) -> i32 {
        self.access.transfer.size.into()
    }

    /// The offset of an access in the frame is not known yet, so it is taken to be short.
    fn pairs_with(&self, other: &Placed) -> bool {
        let is_next = |(a, b): (i32, i32)| {
            (a - b).abs() == self.size() && (self.base == Base::Frame || reaches(self.size(), a.min(b)))
        };
        (self.access.transfer, self.base) == (other.access.transfer, other.base)
            && self.offset.zip(other.offset).is_some_and(is_next)
    }

    fn conflicts_with(&self, other: &Placed) -> bool {
        let are_apart = |(a, b): (i32, i32)| self.base == other.base && (a + self.size() <= b || b + other.size() <= a);
        (self.access.transfer.is_store || other.access.transfer.is_store)
            && self.access.space == other.access.space
            && !self.offset.zip(other.offset).is_some_and(are_apart)
    }

    /// Whether it may change places with an instruction. An index may be in range only after a trap.
    fn may_pass<I: Isa<Instruction = Instruction>>(&self, inst: &Inst<I>, operands: &[Operand]) -> bool {
        let is_indexed = self.access.space == Space::Own && matches!(self.base, Base::Register(Register::Operand(_)));
        match inst.kind {
            Kind::Machine(Instruction::Repeat(..)) => false,
            Kind::Machine(_) => Placed::of(inst, operands).is_none_or(|other| !self.conflicts_with(&other)),
            Kind::Trap(_) => !self.access.transfer.is_store && !is_indexed,
            Kind::Bind(_) => true,
            _ => false,
        }
    }
}

/// Moves each load up to an earlier one that it pairs with, and each store to the host's memory down to a later one.
/// Other stores keep their places, so that a debugger sees variables change where the source says.
pub fn gather<I: Isa<Instruction = Instruction>>(insts: &mut [Inst<I>], operands: &[Operand]) {
    let mut is_paired = vec![false; insts.len()];
    let mut first = 0;
    while first < insts.len() {
        let can_pair = |it: &Placed| {
            let transfer = it.access.transfer;
            transfer.size >= 4
                && transfer.extension == Extension::Zero
                && (!transfer.is_store || it.access.space == Space::Host)
        };
        let own = Placed::of(&insts[first], operands).filter(|it| !is_paired[first] && can_pair(it));
        let partner = own.and_then(|own| {
            let mut later = (first + 1..insts.len().min(first + MAX_DISTANCE)).filter(|&at| !is_paired[at]);
            let (at, other) =
                later.find_map(|at| Some((at, Placed::of(&insts[at], operands).filter(|it| own.pairs_with(it))?)))?;
            let mover = if own.access.transfer.is_store { own } else { other };
            insts[first + 1..at]
                .iter()
                .all(|inst| mover.may_pass(inst, operands))
                .then_some((at, own.access.transfer.is_store))
        });
        match partner {
            Some((second, is_store)) => {
                (is_paired[first], is_paired[second]) = (true, true);
                let (range, by) =
                    if is_store { (first..second, 1) } else { (first + 1..second + 1, second - first - 1) };
                insts[range.clone()].rotate_left(by);
                is_paired[range].rotate_left(by);
            }
            None => first += 1,
        }
    }
}
