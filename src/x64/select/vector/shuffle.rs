//! Shuffles with a fixed pattern. Patterns are matched dword by dword, whatever the size of the lanes.

use regalloc2::VReg;
use smallvec::SmallVec;

use super::lane_bytes;
use crate::l0::Value;
use crate::target::Cpu;
use crate::x64::isa::register::VECTOR;
use crate::x64::isa::vector::*;
use crate::x64::isa::{Operation, Size};
use crate::x64::select::forms::{Masking, Selector};

/// For each dword of the result, where it comes from.
#[derive(Clone)]
struct Dwords(SmallVec<[Pick; 16]>);

#[derive(Clone, Copy, PartialEq)]
enum Pick {
    /// A dword of the first source followed by the second.
    At(usize),
    /// Any dword of the source with this index, which is a splat.
    AnyOf(usize),
    Anything,
}

impl Dwords {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn size(&self) -> Size {
        Size::of(4 * self.len() as u32)
    }

    fn source(&self, position: usize) -> Option<usize> {
        match self.0[position] {
            Pick::At(index) => Some(index / self.len()),
            Pick::AnyOf(source) => Some(source),
            Pick::Anything => None,
        }
    }

    /// Whether an instruction that puts dword `from(position)` at each position does what is asked.
    fn is(&self, from: impl Fn(usize) -> usize) -> bool {
        self.0.iter().enumerate().all(|(position, &pick)| match pick {
            Pick::At(index) => index == from(position),
            Pick::AnyOf(source) => source == from(position) / self.len(),
            Pick::Anything => true,
        })
    }

    /// The immediate of an instruction in which each of four fields of `bits` bits steers some positions.
    /// `field` says which one steers a position, and `from` what a field's value puts there.
    fn immediate(
        &self,
        bits: usize,
        field: impl Fn(usize) -> usize,
        from: impl Fn(usize, usize) -> usize,
    ) -> Option<i32> {
        (0..4).try_fold(0, |immediate, number| {
            let mut steered = self.clone();
            (0..self.len())
                .filter(|&position| field(position) != number)
                .for_each(|position| steered.0[position] = Pick::Anything);
            let choice = (0..1 << bits).find(|&choice| steered.is(|position| from(position, choice)))?;
            Some(immediate | (choice as i32) << (bits * number))
        })
    }

    /// The same with the two sources exchanged.
    fn swapped(&self) -> Dwords {
        let swap = |pick: &Pick| match *pick {
            Pick::At(index) => Pick::At(index ^ self.len()),
            Pick::AnyOf(source) => Pick::AnyOf(source ^ 1),
            Pick::Anything => Pick::Anything,
        };
        Dwords(self.0.iter().map(swap).collect())
    }

    /// What it asks of the first source alone.
    fn of_first(&self) -> Dwords {
        let keep =
            |pick: &Pick| if matches!(*pick, Pick::At(index) if index < self.len()) { *pick } else { Pick::Anything };
        Dwords(self.0.iter().map(keep).collect())
    }

    /// If no position is wanted of both sources: a bit for each that is wanted of the second, and the pattern on
    /// their blend.
    fn after_blend(&self) -> Option<(u16, Dwords)> {
        let mut wanted = [0u16; 2];
        let merge = |pick: &Pick| match *pick {
            Pick::At(index) => {
                wanted[index / self.len()] |= 1 << (index % self.len());
                Some(Pick::At(index % self.len()))
            }
            _ => None,
        };
        let merged = Dwords(self.0.iter().map(merge).collect::<Option<_>>()?);
        (wanted[0] & wanted[1] == 0).then_some((wanted[1], merged))
    }

    /// A bit for each position that is from this source.
    fn bits_from(&self, source: usize) -> u16 {
        (0..self.len()).map(|position| u16::from(self.source(position) == Some(source)) << position).sum()
    }
}

/// The first position of the 16 bytes that hold a position.
fn quarter(position: usize) -> usize {
    position & !3
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, a: Value, b: Value, lanes: &[u8]) -> VReg {
        let (ty, dwords) = (self.ty(a), self.scalar(a).size() as usize / 4);
        if dwords == 0 || ty.size() < 16 {
            return self.unsupported();
        }
        let is_zero = [a, b].map(|source| self.constant(source) == Some(0));
        let picks = lanes.iter().flat_map(|&lane| {
            let lane = if a == b { lane % ty.lanes } else { lane };
            let source = usize::from(lane / ty.lanes);
            (0..dwords).map(move |half| {
                if is_zero[source] { Pick::AnyOf(source) } else { Pick::At(usize::from(lane) * dwords + half) }
            })
        });
        let pattern = Dwords(picks.collect());
        // The second source is the one that is unused or zero, or else the one that must outlive this.
        let uses = [0, 1].map(|source| pattern.bits_from(source) != 0);
        let swap = !uses[0] || uses[1] && (is_zero[0] || !is_zero[1] && !self.dies_here(a));
        let (a, b, pattern) = if swap { (b, a, pattern.swapped()) } else { (a, b, pattern) };
        if pattern.bits_from(1) == 0 {
            let first = self.register(a);
            return self.shuffle_one(first, &pattern.of_first(), Masking::None);
        }
        self.shuffle_two(a, b, &pattern)
    }

    fn indices(&mut self, pattern: &Dwords) -> VReg {
        let index = |pick: &Pick| if let Pick::At(index) = *pick { index as u64 } else { 0 };
        self.bytes_constant(&lane_bytes(4, pattern.0.iter().map(index)))
    }

    fn shuffle_one(&mut self, a: VReg, pattern: &Dwords, masking: Masking) -> VReg {
        let (count, size, is_unmasked) = (pattern.len(), pattern.size(), masking == Masking::None);
        if is_unmasked && pattern.is(|position| position) {
            return a;
        }
        let within_quarters =
            pattern.immediate(2, |position| position % 4, |position, choice| quarter(position) + choice);
        let qwords = || {
            pattern.immediate(
                2,
                |position| position / 2 % 4,
                |position, choice| (position & 8) + 2 * choice + position % 2,
            )
        };
        let (operation, first) = if let Some(immediate) = within_quarters {
            (PSHUFD.at(size).imm(immediate), None)
        } else if pattern.is(|_| 0) {
            (BROADCAST.of(4).at(size), None)
        } else if is_unmasked && pattern.is(|position| position % 2) {
            (BROADCAST.of(8).at(size), None)
        } else if let Some(immediate) = qwords().filter(|_| is_unmasked) {
            (VPERMQ_IMMEDIATE.at(size).imm(immediate), None)
        } else if let Some(by) =
            (1..count).find(|by| self.has(Cpu::V4) && pattern.is(|position| (position + by) % count))
        {
            (VALIGND.at(size).imm(by as i32), Some(a))
        } else {
            (VPERM.of(4).at(size), Some(self.indices(pattern)))
        };
        self.masked(operation, VECTOR, first, a.into(), masking)
    }

    /// One instruction for the pattern, on the first source and then the second.
    fn single_instruction(&self, pattern: &Dwords) -> Option<Operation> {
        let (count, size) = (pattern.len(), pattern.size());
        for (opcodes, start) in [(UNPACK_LOW, 0), (UNPACK_HIGH, 2)] {
            if pattern.is(|position| position % 2 * count + quarter(position) + start + position % 4 / 2) {
                return Some(opcodes.of(4).at(size));
            }
            if pattern.is(|position| position % 4 / 2 * count + quarter(position) + start + position % 2) {
                return Some(opcodes.of(8).at(size));
            }
        }
        let halves = |position: usize, choice| position % 4 / 2 * count + quarter(position) + choice;
        if let Some(immediate) = pattern.immediate(2, |position| position % 4, halves) {
            return Some(SHUFPS.at(size).imm(immediate));
        }
        // These shift the second source down, and the first follows it in.
        let shifted = |position: usize, by, span: usize| {
            let (start, index) = (position - position % span, position % span + by);
            if index < span { count + start + index } else { start + index - span }
        };
        if let Some(by) = (1..4).find(|&by| pattern.is(|position| shifted(position, by, 4))) {
            return Some(PALIGNR.at(size).imm(4 * by as i32));
        }
        if let Some(by) =
            (1..count).find(|&by| self.has(Cpu::V4) && pattern.is(|position| shifted(position, by, count)))
        {
            return Some(VALIGND.at(size).imm(by as i32));
        }
        match (size, self.has(Cpu::V4)) {
            (Size::Xmm, _) => (0..16)
                .find(|choice| {
                    pattern.is(|position| if position == choice % 4 { count + choice / 4 } else { position })
                })
                .map(|choice| INSERTPS.at(size).imm((choice as i32) << 4)),
            (Size::Ymm, false) => pattern
                .immediate(2, |position| position / 4 * 2, |position, choice| 4 * choice + position % 4)
                .map(|immediate| VPERM2I128.at(size).imm(immediate)),
            _ => {
                let from = |position: usize, choice| position / (count / 2) * count + 4 * choice + position % 4;
                pattern
                    .immediate(count / 8, |position| position / 4, from)
                    .map(|immediate| VSHUFI32X4.at(size).imm(immediate))
            }
        }
    }

    fn shuffle_two(&mut self, a: Value, b: Value, pattern: &Dwords) -> VReg {
        let (count, size) = (pattern.len(), pattern.size());
        let is_blend = pattern.is(|position| position + count * pattern.source(position).unwrap_or(0));
        for (a, b, pattern) in [(a, b, pattern), (b, a, &pattern.swapped())] {
            if let Some(operation) = self.single_instruction(pattern).filter(|_| !is_blend || self.has(Cpu::V4)) {
                let (first, second) = (self.register(a), self.register(b));
                return self.combine(operation, first, second);
            }
        }
        let first = self.register(a);
        if self.has(Cpu::V4) && self.constant(b) == Some(0) {
            let masking = Masking::Zero(self.mask_constant(pattern.bits_from(0)));
            return self.shuffle_one(first, &pattern.of_first(), masking);
        }
        if self.has(Cpu::V4) && !is_blend {
            let (indices, second) = (self.indices(pattern), self.whole_source(b));
            return self.ternary(VPERMT2D.at(size), first, indices, second);
        }
        let second = self.register(b);
        for (low, high, pattern) in [(first, second, pattern), (second, first, &pattern.swapped())] {
            if let Some(by) = (1..count).find(|by| pattern.is(|position| position + by)) {
                let middle = self.combine(VPERM2I128.at(size).imm(0x21), low, high);
                let (high, low) = if by < 4 { (middle, low) } else { (high, middle) };
                return self.combine(PALIGNR.at(size).imm(by as i32 % 4 * 4), high, low);
            }
        }
        if size == Size::Ymm
            && !self.has(Cpu::V4)
            && let Some(result) =
                self.interleave(first, second, pattern).or_else(|| self.deinterleave(first, second, pattern))
        {
            return result;
        }
        if let Some((bits, merged)) = pattern.after_blend() {
            let blended = self.blend_dwords(size, bits, first, second);
            return self.shuffle_one(blended, &merged, Masking::None);
        }
        let first = self.shuffle_one(first, &pattern.of_first(), Masking::None);
        let second = self.shuffle_one(second, &pattern.swapped().of_first(), Masking::None);
        self.blend_dwords(size, pattern.bits_from(1), first, second)
    }

    /// `b` where there is a bit, and `a` elsewhere.
    fn blend_dwords(&mut self, size: Size, bits: u16, a: VReg, b: VReg) -> VReg {
        if !self.has(Cpu::V4) {
            return self.combine(BLENDPS.at(size).imm(bits.into()), a, b);
        }
        let mask = self.mask_constant(bits);
        self.blend(4, size, mask, b.into(), a)
    }

    /// With AVX2, both unpacks and then a half of each. The shuffle that makes the other half shares the unpacks.
    fn interleave(&mut self, a: VReg, b: VReg, pattern: &Dwords) -> Option<VReg> {
        let zips = |pattern: &Dwords, dwords: usize, half: usize| {
            pattern.is(|position| {
                position / dwords % 2 * 8 + 4 * half + position / (2 * dwords) * dwords + position % dwords
            })
        };
        for (a, b, pattern) in [(a, b, pattern), (b, a, &pattern.swapped())] {
            for (dwords, half) in [(1, 0), (1, 1), (2, 0), (2, 1)] {
                if zips(pattern, dwords, half) {
                    let unpacks = [UNPACK_LOW, UNPACK_HIGH].map(|unpack| unpack.of(4 * dwords as u32).at(Size::Ymm));
                    let [low, high] = unpacks.map(|unpack| self.combine(unpack, a, b));
                    return Some(self.combine(VPERM2I128.at(Size::Ymm).imm(0x20 + 0x11 * half as i32), low, high));
                }
            }
        }
        None
    }

    /// With AVX2, one instruction within the halves and then an exchange of the two middle qwords.
    fn deinterleave(&mut self, a: VReg, b: VReg, pattern: &Dwords) -> Option<VReg> {
        const EXCHANGE: [usize; 8] = [0, 1, 4, 5, 2, 3, 6, 7];
        let before = Dwords(EXCHANGE.iter().map(|&position| pattern.0[position]).collect());
        let mut orders = [(a, b, before.clone()), (b, a, before.swapped())].into_iter();
        let (operation, a, b) = orders.find_map(|(a, b, pattern)| Some((self.single_instruction(&pattern)?, a, b)))?;
        let halves = self.combine(operation, a, b);
        Some(self.produce(VPERMQ_IMMEDIATE.at(Size::Ymm).imm(0b11_01_10_00), VECTOR, halves))
    }
}
