//! Fixed shuffles. A pattern names, for each four bytes of the result, those of the two sources that it takes.

use smallvec::SmallVec;

use crate::aarch64::isa::*;
use crate::aarch64::select::Selector;
use crate::backend::risc::Reg;
use crate::l0::Value;

/// Zero to three are of the first source, and four to seven of the second.
type Picks = [u8; 4];

const SECOND: u32 = 1 << 14;

/// Every word that shuffles without a table, with its pattern and whether it has two sources.
fn words() -> impl Iterator<Item = (u32, Picks, bool)> {
    let (narrow, wide) = (lanes_of(4), lanes_of(8));
    let of_two = [
        (V_ZIP | narrow, [0, 4, 1, 5]),
        (V_ZIP | narrow | SECOND, [2, 6, 3, 7]),
        (V_UZP | narrow, [0, 2, 4, 6]),
        (V_UZP | narrow | SECOND, [1, 3, 5, 7]),
        (V_TRN | narrow, [0, 4, 2, 6]),
        (V_TRN | narrow | SECOND, [1, 5, 3, 7]),
        (V_ZIP | wide, [0, 1, 4, 5]),
        (V_ZIP | wide | SECOND, [2, 3, 6, 7]),
    ];
    let windows = (1..4).map(|by: u8| (V_EXT | u32::from(4 * by) << 11, [by, by + 1, by + 2, by + 3]));
    let copies = (0..4).map(|lane: u8| (V_DUP | lane_field(4, lane.into()), [lane; 4]));
    let of_one = copies.chain([(V_REV64, [1, 0, 3, 2])]).map(|(word, pattern)| (word, pattern, false));
    of_one.chain(of_two.into_iter().chain(windows).map(|(word, pattern)| (word, pattern, true)))
}

/// A way to begin: a word or none, the source that each of its operands is, and what that gives.
#[derive(Clone, Copy)]
struct Start {
    word: Option<(u32, bool)>,
    sources: [u8; 2],
    pattern: Picks,
}

impl Start {
    fn all() -> impl Iterator<Item = Start> {
        let words = words().map(|(word, pattern, has_two)| (Some((word, has_two)), pattern));
        [(None, [0, 1, 2, 3])].into_iter().chain(words).flat_map(|(word, pattern)| {
            [[0, 0], [1, 1], [0, 1], [1, 0]].map(|sources: [u8; 2]| Start {
                word,
                sources,
                pattern: pattern.map(|part| 4 * sources[usize::from(part / 4)] + part % 4),
            })
        })
    }

    /// The lanes, of that many parts each, that are not yet right.
    fn wrong(&self, wanted: &[u8], parts: usize) -> SmallVec<[usize; 4]> {
        let lanes = wanted.chunks(parts).zip(self.pattern.chunks(parts));
        lanes.enumerate().filter(|(_, (wanted, found))| wanted != found).map(|(lane, _)| lane).collect()
    }
}

impl Selector<'_> {
    /// At most one word of those above and one lane inserted, or else a table for each source.
    pub(super) fn shuffle(&mut self, a: Value, b: Value, lanes: &[u8]) -> Reg {
        let (size, count) = (self.scalar(a).size(), lanes.len() as u8);
        if size < 4 || self.ty(a).is_mask() {
            return Reg::Operand(self.unsupported());
        }
        let parts = size as u8 / 4;
        let first_part = |&lane: &u8| lane % count * parts + if lane >= count && a != b { 4 } else { 0 };
        let wanted: SmallVec<[u8; 4]> = lanes.iter().map(first_part).flat_map(|first| first..first + parts).collect();
        let lasts = [a, b].map(|source| !self.dies_here(source));
        let cost = |start: &Start| {
            let wrong = start.wrong(&wanted, parts.into()).len();
            wrong + usize::from(start.word.is_some() || wrong > 0 && lasts[usize::from(start.sources[0])])
        };
        let start = Start::all().min_by_key(cost).expect("there are words");
        let is_mixed = wanted.iter().any(|part| part / 4 != wanted[0] / 4);
        let source = |this: &mut Self, index: u8| this.low([a, b][usize::from(index)]);
        if cost(&start) > 1 + usize::from(is_mixed) {
            return self.shuffle_by_table(&wanted, is_mixed, source);
        }
        let mut vector = source(self, start.sources[0]);
        if let Some((word, has_two)) = start.word {
            let sources = [vector, source(self, start.sources[usize::from(has_two)])];
            vector = self.floating(word, &sources[..1 + usize::from(has_two)]);
        }
        for lane in start.wrong(&wanted, parts.into()) {
            let part = wanted[lane * usize::from(parts)];
            let (word, from) =
                (V_INS | lane_field(size, lane as u32) | u32::from(part % 4 * 4) << 11, source(self, part / 4));
            vector = self.overwriting(word, vector, &[from]);
        }
        vector
    }

    fn shuffle_by_table(&mut self, wanted: &[u8], is_mixed: bool, source: impl Fn(&mut Self, u8) -> Reg) -> Reg {
        let operands = |this: &mut Self, index: u8| {
            // An index past the table gives zero, or leaves its byte alone.
            let bytes =
                |&part: &u8| if part / 4 == index { 0x0302_0100 + 0x0404_0404 * u64::from(part % 4) } else { u64::MAX };
            [source(this, index), this.constant_lanes(4, wanted.iter().map(bytes))]
        };
        let first = operands(self, wanted[0] / 4);
        let partial = self.floating(V_TBL, &first);
        if !is_mixed {
            return partial;
        }
        let second = operands(self, 1 - wanted[0] / 4);
        self.overwriting(V_TBX, partial, &second)
    }
}
