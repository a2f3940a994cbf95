//! The constants that instructions can hold, as their fields.

use super::isa::{AND_IMMEDIATE, MOVK, MOVN, MOVZ, OR, sized};
use crate::backend::risc::Words;

/// What an addition or a subtraction can add: twelve bits, perhaps shifted by twelve.
pub fn addend(number: u64) -> Option<u32> {
    match number {
        ..0x1000 => Some((number as u32) << 10),
        ..0x100_0000 if number.is_multiple_of(0x1000) => Some(1 << 22 | (number as u32) >> 2),
        _ => None,
    }
}

/// A run of ones that repeats throughout a register of that many bytes.
pub fn bitmask(bits: u64, bytes: u32) -> Option<u32> {
    let bits = if bytes == 8 { bits } else { u64::from(bits as u32) * 0x1_0000_0001 };
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| bits.rotate_right(period) == bits).unwrap_or(64);
    let start = (bits & !bits.rotate_left(1)).trailing_zeros();
    let ones = bits.rotate_right(start).trailing_ones();
    (start < 64 && bits.count_ones() == ones * (64 / period)).then(|| {
        let length = (2 * period).wrapping_neg() & 0x3F | (ones - 1);
        (period / 64) << 22 | ((period - start) % period) << 16 | length << 10
    })
}

/// A float with four bits after its point and a small exponent.
pub fn float(number: f64) -> Option<u32> {
    let bits = number.to_bits();
    let fits = bits << 16 == 0 && (0.125..32.0).contains(&number.abs());
    fits.then_some(((bits >> 56 & 0x80 | bits >> 48 & 0x7F) as u32) << 13)
}

/// The words that make an integer, without their register.
pub fn integer(bits: u64) -> Words {
    let bytes = if bits >> 32 == 0 { 4 } else { 8 };
    let parts = (0..bytes / 2).map(|index| (index, (bits >> (16 * index)) as u32 & 0xFFFF));
    let count = |filler| parts.clone().filter(|&(_, part)| part == filler).count();
    let (first, filler) = if count(0xFFFF) > count(0) { (MOVN, 0xFFFF) } else { (MOVZ, 0) };
    let mut needed = parts.filter(|&(_, part)| part != filler);
    let (index, part) = needed.next().unwrap_or((0, filler));
    let word = |opcode: u32, index: u32, part: u32| opcode | sized(bytes) | index << 21 | part << 5;
    let mut words = Words::from_slice(&[word(first, index, part ^ filler)]);
    words.extend(needed.map(|(index, part)| word(MOVK, index, part)));
    match bitmask(bits, bytes).filter(|_| words.len() > 1) {
        Some(mask) => Words::from_slice(&[AND_IMMEDIATE | OR | sized(bytes) | mask | 31 << 5]),
        None => words,
    }
}
