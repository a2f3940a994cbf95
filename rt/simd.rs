//! Sixteen bytes at a time, with the SSE2 that every x86-64 processor has.
//!
//! The intrinsics are `unsafe` only because they need that feature. None here takes a pointer.

use core::arch::x86_64::*;
use core::mem::transmute;

use crate::memory::chunk;

#[inline(always)]
fn vector(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: any sixteen bytes are a vector.
    unsafe { transmute(*bytes) }
}

/// All ones in the last `count` of the sixteen bytes.
#[inline(always)]
fn last(count: usize) -> __m128i {
    const RAMP: [[u8; 16]; 2] = [[0; 16], [0xFF; 16]];
    vector(chunk(RAMP.as_flattened(), count))
}

/// A bit for each byte that equals `wanted`.
#[inline(always)]
fn matches(bytes: &[u8; 16], wanted: u8) -> u16 {
    // SAFETY: SSE2.
    unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(vector(bytes), _mm_set1_epi8(wanted as i8))) as u16 }
}

/// A bit for each byte that equals `wanted`.
#[inline(always)]
pub fn positions(block: &[u8; 64], wanted: u8) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, part| bits << 16 | u64::from(matches(part, wanted)))
}

/// The number that the last `count` bytes spell, if all are digits. There are sixteen at most.
#[inline(always)]
pub fn digits(bytes: &[u8; 16], count: usize) -> Option<u64> {
    number(vector(bytes), count)
}

/// Reads the last `count` bytes, sixteen at most, as digits with one decimal mark or none. It gives them as an
/// integer, and how many stand after the mark.
#[inline(always)]
pub fn decimal(bytes: &[u8; 17], count: usize, mark: u8) -> Option<(u64, usize)> {
    let (early, late) = (chunk(bytes, 0), chunk(bytes, 1));
    let after_mark = matches(late, mark).leading_zeros() as usize;
    let has_mark = after_mark < count;
    let (scale, count) = (after_mark * usize::from(has_mark), count - usize::from(has_mark));
    // The digits before the mark move one place on, over it.
    let staying = last(after_mark);
    // SAFETY: SSE2.
    let joined = unsafe { _mm_or_si128(_mm_and_si128(staying, vector(late)), _mm_andnot_si128(staying, vector(early))) };
    Some((number(joined, count)?, scale))
}

#[inline(always)]
fn number(text: __m128i, count: usize) -> Option<u64> {
    if count.wrapping_sub(1) >= 16 {
        return None;
    }
    // SAFETY: SSE2.
    unsafe {
        let ones = _mm_and_si128(_mm_sub_epi8(text, _mm_set1_epi8(b'0' as i8)), last(count));
        if _mm_movemask_epi8(_mm_adds_epu8(ones, _mm_set1_epi8(127 - 9))) != 0 {
            return None;
        }
        let twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)), 8);
        let fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
        let eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000));
        let halves = _mm_cvtsi128_si64(eights) as u64;
        Some((halves & 0xFFFF_FFFF) * 100_000_000 + (halves >> 32))
    }
}
