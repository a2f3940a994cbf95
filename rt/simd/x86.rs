//! The functions of `portable.rs`, which says what they do, in SSE4.
//!
//! The intrinsics are `unsafe` only because they need x86-64-v2, as every L1 program does. None takes a pointer.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::find_mark;
use crate::memory::chunk;

#[inline(always)]
fn vector(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: any sixteen bytes are a vector.
    unsafe { transmute(*bytes) }
}

#[inline(always)]
fn bytes(vector: __m128i) -> [u8; 16] {
    // SAFETY: any vector is sixteen bytes.
    unsafe { transmute(vector) }
}

/// All ones in the last `count` of the sixteen bytes.
#[inline(always)]
fn last(count: usize) -> __m128i {
    const RAMP: [[u8; 16]; 2] = [[0; 16], [0xFF; 16]];
    vector(chunk(RAMP.as_flattened(), count))
}

#[inline(always)]
pub fn equal(bytes: &[u8; 16], wanted: &[u8; 16]) -> u16 {
    // SAFETY: see above.
    unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(vector(bytes), vector(wanted))) as u16 }
}

#[inline(always)]
pub fn below(bytes: &[u8; 16], limit: u8) -> u16 {
    // SAFETY: see above.
    unsafe { _mm_movemask_epi8(_mm_cmplt_epi8(vector(bytes), _mm_set1_epi8(limit as i8))) as u16 }
}

#[inline(always)]
pub fn digits(bytes: &[u8; 16], count: usize) -> Option<u64> {
    // SAFETY: see above.
    let halves = unsafe { _mm_cvtsi128_si64(eights(vector(bytes), count)?) } as u64;
    Some((halves & 0xFFFF_FFFF) * 100_000_000 + (halves >> 32))
}

#[inline(always)]
pub fn decimal(bytes: &[u8; 17], count: usize, mark: u8, negative: bool) -> Option<f64> {
    let (early, late) = (chunk(bytes, 0), chunk(bytes, 1));
    let (after_mark, count, divisor) = find_mark(late, count, mark, negative);
    // SAFETY: see above.
    unsafe {
        // The digits before the mark move one place on, over it.
        let joined = _mm_blendv_epi8(vector(early), vector(late), last(after_mark));
        let halves = _mm_cvtepi32_pd(eights(joined, count)?);
        Some((_mm_cvtsd_f64(halves) * 1e8 + _mm_cvtsd_f64(_mm_unpackhi_pd(halves, halves))) / divisor)
    }
}

#[inline(always)]
pub fn pairs(texts: [&[u8; 16]; 2], picks: &[[u8; 16]; 2]) -> Option<[u16; 8]> {
    // SAFETY: see above.
    let [first, second] =
        [0, 1].map(|index| unsafe { _mm_shuffle_epi8(values(vector(texts[index])), vector(&picks[index])) });
    // SAFETY: see above, and any vector is eight `u16`s.
    unsafe { twos(_mm_or_si128(first, second)).map(|twos| transmute(twos)) }
}

#[inline(always)]
fn values(text: __m128i) -> __m128i {
    // SAFETY: see above.
    unsafe { _mm_sub_epi8(text, _mm_set1_epi8(b'0' as i8)) }
}

/// Joins digits' values into numbers of two digits, unless one is above 9.
#[inline(always)]
fn twos(ones: __m128i) -> Option<__m128i> {
    // SAFETY: see above.
    unsafe {
        let are_digits = _mm_movemask_epi8(_mm_adds_epu8(ones, _mm_set1_epi8(127 - 9))) == 0;
        are_digits.then_some(_mm_maddubs_epi16(ones, _mm_set1_epi16(1 << 8 | 10)))
    }
}

/// The last `count` bytes as two numbers of eight digits, in the first two lanes.
#[inline(always)]
fn eights(text: __m128i, count: usize) -> Option<__m128i> {
    if !(1..=16).contains(&count) {
        return None;
    }
    // SAFETY: see above.
    unsafe {
        let twos = twos(_mm_and_si128(values(text), last(count)))?;
        let fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
        Some(_mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000)))
    }
}

#[inline(always)]
pub fn spell(number: u64) -> ([u8; 16], usize) {
    let (backwards, nonzero) = places(number);
    let zeros = (nonzero | 1).leading_zeros() as usize;
    (forwards(backwards, zeros), 16 - zeros)
}

#[inline(always)]
pub fn spell_with_places(number: u64) -> [([u8; 16], usize); 2] {
    let (backwards, nonzero) = places(number);
    let (leading, trailing) =
        ((nonzero | 1 << 8).leading_zeros() as usize, (nonzero | 1 << 7).trailing_zeros() as usize);
    [(forwards(backwards, leading), 8 - leading), (forwards(backwards, 8), 8 - trailing)]
}

/// All sixteen digits, the ones first, and a bit for each that is not 0.
#[inline(always)]
fn places(number: u64) -> (__m128i, u16) {
    let (high, low) = (number / 100_000_000, number % 100_000_000);
    // SAFETY: see above. Each step splits every lane in two: it divides by multiplying, and then adds
    // `quotient * (2^bits - divisor)`, which leaves the remainder in the low half and the quotient in the high one.
    unsafe {
        let eights = _mm_set_epi64x(high as i64, low as i64);
        let quotients = _mm_srli_epi64(_mm_mul_epu32(eights, _mm_set1_epi64x((1 << 40) / 10_000 + 1)), 40);
        let fours = _mm_add_epi64(eights, _mm_mul_epu32(quotients, _mm_set1_epi64x((1 << 32) - 10_000)));
        let quotients = _mm_srli_epi16(_mm_mulhi_epu16(fours, _mm_set1_epi32((1 << 19) / 100 + 1)), 3);
        let twos = _mm_add_epi32(fours, _mm_mullo_epi32(quotients, _mm_set1_epi32((1 << 16) - 100)));
        let quotients = _mm_mulhi_epu16(twos, _mm_set1_epi16(((1 << 16) / 10 + 1) as i16));
        let ones = _mm_add_epi16(twos, _mm_mullo_epi16(quotients, _mm_set1_epi16((1 << 8) - 10)));
        let nonzero = _mm_movemask_epi8(_mm_cmpgt_epi8(ones, _mm_setzero_si128())) as u16;
        (_mm_add_epi8(ones, _mm_set1_epi8(b'0' as i8)), nonzero)
    }
}

/// The digits in the order of writing, without the first few.
#[inline(always)]
fn forwards(backwards: __m128i, skipped: usize) -> [u8; 16] {
    const ORDER: [[u8; 16]; 2] = [[15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0], [0; 16]];
    // SAFETY: see above.
    bytes(unsafe { _mm_shuffle_epi8(backwards, vector(chunk(ORDER.as_flattened(), skipped))) })
}
