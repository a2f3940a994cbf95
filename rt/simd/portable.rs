//! For any processor: the bytes of a 64-bit word serve as the lanes of a vector (SWAR).

use super::find_mark;
use crate::memory::chunk;

/// 1 in each byte.
const ONES: u64 = u64::MAX / 0xFF;
const ZEROS: u128 = u128::from_le_bytes([b'0'; 16]);

/// A bit for each byte that equals its counterpart.
#[inline(always)]
pub fn equal(bytes: &[u8; 16], wanted: &[u8; 16]) -> u16 {
    let differences = halves(u128::from_le_bytes(*bytes) ^ u128::from_le_bytes(*wanted));
    high_bits(differences.map(|half| !(((half & (0x7F * ONES)) + 0x7F * ONES) | half)))
}

/// A bit for each byte that is less than the limit, or is not ASCII.
#[inline(always)]
pub fn below(bytes: &[u8; 16], limit: u8) -> u16 {
    high_bits(
        halves(u128::from_le_bytes(*bytes)).map(|half| !((half | (0x80 * ONES)) - u64::from(limit) * ONES) | half),
    )
}

/// The high bit of each byte. The product gathers them in the top one.
#[inline(always)]
fn high_bits(halves: [u64; 2]) -> u16 {
    u16::from_le_bytes(halves.map(|half| ((half & (0x80 * ONES)).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8))
}

/// The number that the last `count` bytes spell, if they are from one to sixteen digits.
#[inline(always)]
pub fn digits(bytes: &[u8; 16], count: usize) -> Option<u64> {
    if !(1..=16).contains(&count) {
        return None;
    }
    let [high, low] = twos((u128::from_le_bytes(*bytes) ^ ZEROS) & last(count))?.map(|twos| {
        let fours = (twos * 100 + (twos >> 16)) & 0x0000_FFFF_0000_FFFF;
        (fours & 0xFFFF) * 10_000 + (fours >> 32)
    });
    Some(high * 100_000_000 + low)
}

/// Reads the last `count` bytes, sixteen at most, as digits with one decimal mark or none.
///
/// It rounds only once: with a mark there are fifteen digits at most, and without one the divisor is 1.
#[inline(always)]
pub fn decimal(bytes: &[u8; 17], count: usize, mark: u8, negative: bool) -> Option<f64> {
    let (after_mark, count, divisor) = find_mark(chunk(bytes, 1), count, mark, negative);
    let [early, late] = [0, 1].map(|start| u128::from_le_bytes(*chunk(bytes, start)));
    // The digits before the mark move one place on, over it.
    let joined = early & !last(after_mark) | late & last(after_mark);
    Some(digits(&joined.to_le_bytes(), count)? as f64 / divisor)
}

/// Picks sixteen digits from the two texts, and reads them two by two. A pick of 128 or more leaves a place alone.
#[inline(always)]
pub fn pairs(texts: [&[u8; 16]; 2], picks: &[[u8; 16]; 2]) -> Option<[u16; 8]> {
    let pick =
        |text: usize, place: usize| texts[text].get(usize::from(picks[text][place])).map_or(0, |byte| byte ^ b'0');
    let twos = twos(u128::from_le_bytes(core::array::from_fn(|place| pick(0, place) | pick(1, place))))?;
    Some(core::array::from_fn(|index| (twos[index / 4] >> (index % 4 * 16)) as u16))
}

/// The digits of a number below 10^16, from the first on, and how many there are.
#[inline(always)]
pub fn spell(number: u64) -> ([u8; 16], usize) {
    let places = places(number);
    let zeros = (places | 1 << 120).trailing_zeros() as usize / 8;
    (text(places, zeros), 16 - zeros)
}

/// Spells a number below 10^16 as one with eight decimal places. It gives the digits before the point and those after,
/// each with how many are needed.
#[inline(always)]
pub fn spell_with_places(number: u64) -> [([u8; 16], usize); 2] {
    let places = places(number);
    let (leading, trailing) = ((places | 1 << 56).trailing_zeros() / 8, (places | 1 << 64).leading_zeros() / 8);
    [(text(places, leading as usize), 8 - leading as usize), (text(places, 8), 8 - trailing as usize)]
}

#[inline(always)]
fn halves(bytes: u128) -> [u64; 2] {
    [bytes as u64, (bytes >> 64) as u64]
}

/// All ones in the last `count` of the sixteen bytes.
#[inline(always)]
fn last(count: usize) -> u128 {
    !u128::MAX.unbounded_shr(8 * count as u32)
}

/// Joins digits' values into numbers of two digits, unless one is above 9.
#[inline(always)]
fn twos(ones: u128) -> Option<[u64; 2]> {
    let are_digits = halves(ones).iter().all(|half| (half.wrapping_add((127 - 9) * ONES) | half) & (0x80 * ONES) == 0);
    are_digits.then(|| halves(ones).map(|half| (half * 10 + (half >> 8)) & 0x00FF_00FF_00FF_00FF))
}

/// The values of all sixteen digits, in the order of writing. Each step splits every lane in two.
#[inline(always)]
fn places(number: u64) -> u128 {
    let [high, low] = [number / 100_000_000, number % 100_000_000].map(|eight| {
        let fours = (eight / 10_000) | (eight % 10_000) << 32;
        let hundreds = (fours * ((1 << 19) / 100 + 1)) >> 19 & 0x0000_007F_0000_007F;
        let twos = hundreds | (fours - hundreds * 100) << 16;
        let tens = (twos * ((1 << 10) / 10 + 1)) >> 10 & 0x000F_000F_000F_000F;
        tens | (twos - tens * 10) << 8
    });
    u128::from(high) | u128::from(low) << 64
}

#[inline(always)]
fn text(places: u128, skipped: usize) -> [u8; 16] {
    (places >> (8 * skipped) | ZEROS).to_le_bytes()
}
