//! The half words of the C extension, each as the word that it is short for.

use self::Slot::{Any, First, Is, Popular, Unused};
use super::isa::*;

/// The words' fields for their result and their sources.
const POSITIONS: [u32; 3] = [7, 15, 20];

/// How a half word holds one of a word's registers.
#[derive(Clone, Copy)]
enum Slot {
    /// The word has none there.
    Unused,
    Is(u32),
    /// It is the result's.
    First,
    /// Any but the first, at this position.
    Any(u32),
    /// One of the eight from the ninth on, at this position.
    Popular(u32),
}

/// A word and its half word with their fields empty, its registers, and where a number lies in each.
struct Compression(u32, u32, [Slot; 3], Layout, Layout);

const NONE: Layout = Layout::unsigned(&[]);
const SMALL: Layout = Layout::signed(&[(2, 0, 5), (12, 5, 1)]);
const SMALL_COUNT: Layout = Layout::unsigned(SMALL.runs);
const WORDS: Layout = Layout::unsigned(&[(6, 2, 1), (10, 3, 3), (5, 6, 1)]);
const DOUBLES: Layout = Layout::unsigned(&[(10, 3, 3), (5, 6, 2)]);
const LOADED_SLOT: Layout = Layout::unsigned(&[(5, 3, 2), (12, 5, 1), (2, 6, 3)]);
const STORED_SLOT: Layout = Layout::unsigned(&[(10, 3, 3), (7, 6, 3)]);
const FRAME: Layout = Layout::signed(&[(6, 4, 1), (2, 5, 1), (5, 6, 1), (3, 7, 2), (12, 9, 1)]);
const SHORT_BRANCH: Layout = Layout::signed(&[(3, 1, 2), (10, 3, 2), (2, 5, 1), (5, 6, 2), (12, 8, 1)]);
const SHORT_JUMP: Layout =
    Layout::signed(&[(3, 1, 3), (11, 4, 1), (2, 5, 1), (7, 6, 1), (6, 7, 1), (9, 8, 2), (8, 10, 1), (12, 11, 1)]);

const IN_PLACE: [Slot; 3] = [Popular(7), First, Popular(2)];
const LOADS: [Slot; 3] = [Popular(2), Popular(7), Unused];
const STORES: [Slot; 3] = [Unused, Popular(7), Popular(2)];
const WORD: u32 = 2 << 12;
const DOUBLEWORD: u32 = 3 << 12;

const FORMS: [Compression; 32] = [
    Compression(ADDI, 0x0001, [Is(0), Is(0), Unused], NONE, NONE),
    Compression(ADDI, 0x4001, [Any(7), Is(0), Unused], IMMEDIATE, SMALL),
    Compression(ADDI, 0x8002, [Any(7), Any(2), Unused], NONE, NONE),
    Compression(ADDI, 0x0001, [Any(7), First, Unused], IMMEDIATE, SMALL),
    Compression(ADDI, 0x6101, [Is(2), Is(2), Unused], IMMEDIATE, FRAME),
    Compression(ADDI | ON_WORDS, 0x2001, [Any(7), First, Unused], IMMEDIATE, SMALL),
    Compression(ANDI, 0x8801, [Popular(7), First, Unused], IMMEDIATE, SMALL),
    Compression(SLLI, 0x0002, [Any(7), First, Unused], COUNT, SMALL_COUNT),
    Compression(SRLI, 0x8001, [Popular(7), First, Unused], COUNT, SMALL_COUNT),
    Compression(SRAI, 0x8401, [Popular(7), First, Unused], COUNT, SMALL_COUNT),
    Compression(ADD, 0x9002, [Any(7), First, Any(2)], NONE, NONE),
    Compression(SUB, 0x8C01, IN_PLACE, NONE, NONE),
    Compression(XOR, 0x8C21, IN_PLACE, NONE, NONE),
    Compression(OR, 0x8C41, IN_PLACE, NONE, NONE),
    Compression(AND, 0x8C61, IN_PLACE, NONE, NONE),
    Compression(SUB | ON_WORDS, 0x9C01, IN_PLACE, NONE, NONE),
    Compression(ADD | ON_WORDS, 0x9C21, IN_PLACE, NONE, NONE),
    Compression(LOAD | WORD, 0x4000, LOADS, IMMEDIATE, WORDS),
    Compression(LOAD | DOUBLEWORD, 0x6000, LOADS, IMMEDIATE, DOUBLES),
    Compression(LOAD_FLOAT | DOUBLEWORD, 0x2000, LOADS, IMMEDIATE, DOUBLES),
    Compression(STORE | WORD, 0xC000, STORES, STORE_OFFSET, WORDS),
    Compression(STORE | DOUBLEWORD, 0xE000, STORES, STORE_OFFSET, DOUBLES),
    Compression(STORE_FLOAT | DOUBLEWORD, 0xA000, STORES, STORE_OFFSET, DOUBLES),
    Compression(LOAD | DOUBLEWORD, 0x6002, [Any(7), Is(2), Unused], IMMEDIATE, LOADED_SLOT),
    Compression(LOAD_FLOAT | DOUBLEWORD, 0x2002, [Any(7), Is(2), Unused], IMMEDIATE, LOADED_SLOT),
    Compression(STORE | DOUBLEWORD, 0xE002, [Unused, Is(2), Any(2)], STORE_OFFSET, STORED_SLOT),
    Compression(STORE_FLOAT | DOUBLEWORD, 0xA002, [Unused, Is(2), Any(2)], STORE_OFFSET, STORED_SLOT),
    Compression(BEQ, 0xC001, [Unused, Popular(7), Is(0)], BRANCH_DISTANCE, SHORT_BRANCH),
    Compression(BEQ | OPPOSITE, 0xE001, [Unused, Popular(7), Is(0)], BRANCH_DISTANCE, SHORT_BRANCH),
    Compression(JAL, 0xA001, [Is(0), Unused, Unused], JUMP_DISTANCE, SHORT_JUMP),
    Compression(JALR, 0x8002, [Is(0), Any(7), Unused], NONE, NONE),
    Compression(JALR, 0x9002, [Is(1), Any(7), Unused], NONE, NONE),
];

impl Compression {
    fn shorten(&self, word: u32) -> Option<u32> {
        let &Compression(long, short, slots, from, to) = self;
        // A shift by nothing is a hint.
        let number = Some(from.get(word)).filter(|&number| number != 0 || from.runs != COUNT.runs)?;
        let (mut half, mut rest) = (short | to.put(number)?, word & !from.mask());
        for (slot, position) in slots.into_iter().zip(POSITIONS).filter(|(slot, _)| !matches!(slot, Unused)) {
            half |= match (slot, word >> position & 31) {
                (Is(only), register) if register == only => 0,
                (First, register) if register == word >> POSITIONS[0] & 31 => 0,
                (Any(at), register @ 1..) => register << at,
                (Popular(at), register @ 8..16) => (register - 8) << at,
                _ => return None,
            };
            rest &= !(31 << position);
        }
        (rest == long).then_some(half)
    }

    /// The word that a half word would be short for, if it had this form.
    fn lengthen(&self, half: u32) -> u32 {
        let &Compression(long, _, slots, to, from) = self;
        slots.into_iter().zip(POSITIONS).fold(long | to.put(from.get(half)).unwrap_or(0), |word, (slot, position)| {
            let register = match slot {
                Unused => 0,
                Is(only) => only,
                First => word >> POSITIONS[0] & 31,
                Any(at) => half >> at & 31,
                Popular(at) => 8 + (half >> at & 7),
            };
            word | register << position
        })
    }
}

pub fn compress(word: u32) -> Option<u16> {
    FORMS.iter().filter(|form| form.0 & 0x7F == word & 0x7F).find_map(|form| form.shorten(word)).map(|half| half as u16)
}

pub fn expand(half: u16) -> Option<u32> {
    let forms = FORMS.iter().filter(|form| form.1 & 0xE003 == u32::from(half) & 0xE003);
    forms.map(|form| form.lengthen(half.into())).find(|&word| compress(word) == Some(half))
}
