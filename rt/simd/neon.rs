//! The functions of `portable.rs`, which says what they do, in NEON.
//!
//! The intrinsics are `unsafe` only because they need NEON, which every AArch64 processor has. None takes a pointer.

use core::arch::aarch64::*;
use core::mem::transmute;

use super::find_mark;
use crate::memory::chunk;

const LANES: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

#[inline(always)]
fn vector(bytes: &[u8; 16]) -> uint8x16_t {
    // SAFETY: any sixteen bytes are a vector.
    unsafe { transmute(*bytes) }
}

/// All ones in the last `count` of the sixteen bytes.
#[inline(always)]
fn last(count: usize) -> uint8x16_t {
    // SAFETY: see above.
    unsafe { vcgeq_u8(vector(&LANES), vdupq_n_u8(16 - count as u8)) }
}

/// A bit for each lane of four comparisons. Each lane keeps its own bit of a byte, and sums of neighbours join them.
#[inline(always)]
fn bits(masks: [uint8x16_t; 4]) -> u64 {
    // SAFETY: see above.
    unsafe {
        let [a, b, c, d] = masks.map(|mask| vandq_u8(mask, vector(&LANES.map(|lane| 1 << (lane % 8)))));
        let nibbles = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(nibbles, nibbles)))
    }
}

/// A bit for each byte that equals `wanted`.
#[inline(always)]
pub fn positions(block: &[u8; 64], wanted: u8) -> u64 {
    // SAFETY: see above.
    bits([0, 16, 32, 48].map(|start| unsafe { vceqq_u8(vector(chunk(block, start)), vdupq_n_u8(wanted)) }))
}

#[inline(always)]
pub fn equal(bytes: &[u8; 16], wanted: &[u8; 16]) -> u16 {
    // SAFETY: see above.
    bits([unsafe { vceqq_u8(vector(bytes), vector(wanted)) }; 4]) as u16
}

#[inline(always)]
pub fn below(bytes: &[u8; 16], limit: u8) -> u16 {
    // SAFETY: see above.
    bits([unsafe { vcltq_s8(vreinterpretq_s8_u8(vector(bytes)), vdupq_n_s8(limit as i8)) }; 4]) as u16
}

#[inline(always)]
pub fn digits(bytes: &[u8; 16], count: usize) -> Option<u64> {
    number(vector(bytes), count)
}

#[inline(always)]
pub fn decimal(bytes: &[u8; 17], count: usize, mark: u8, negative: bool) -> Option<f64> {
    let (early, late) = (chunk(bytes, 0), chunk(bytes, 1));
    let (after_mark, count, divisor) = find_mark(late, count, mark, negative);
    // SAFETY: see above. The digits before the mark move one place on, over it.
    let joined = unsafe { vbslq_u8(last(after_mark), vector(late), vector(early)) };
    Some(number(joined, count)? as f64 / divisor)
}

#[inline(always)]
pub fn pairs(texts: [&[u8; 16]; 2], picks: &[[u8; 16]; 2]) -> Option<[u16; 8]> {
    // SAFETY: see above, and any vector is eight `u16`s.
    unsafe {
        let first = vqtbl1q_u8(values(vector(texts[0])), vector(&picks[0]));
        twos(vqtbx1q_u8(first, values(vector(texts[1])), vector(&picks[1]))).map(|twos| transmute(twos))
    }
}

#[inline(always)]
fn values(text: uint8x16_t) -> uint8x16_t {
    // SAFETY: see above.
    unsafe { vsubq_u8(text, vdupq_n_u8(b'0')) }
}

/// Joins digits' values into numbers of two digits, unless one is above 9. The product has them in its high byte.
#[inline(always)]
fn twos(ones: uint8x16_t) -> Option<uint16x8_t> {
    // SAFETY: see above.
    unsafe { (vmaxvq_u8(ones) <= 9).then_some(vshrq_n_u16::<8>(vmulq_n_u16(vreinterpretq_u16_u8(ones), 10 << 8 | 1))) }
}

#[inline(always)]
fn number(text: uint8x16_t, count: usize) -> Option<u64> {
    if !(1..=16).contains(&count) {
        return None;
    }
    // SAFETY: see above.
    unsafe {
        let twos = twos(vandq_u8(values(text), last(count)))?;
        let fours = vshrn_n_u32::<16>(vmulq_n_u32(vreinterpretq_u32_u16(twos), 100 << 16 | 1));
        let eights = vpaddlq_u32(vmull_u16(fours, vreinterpret_u16_u32(vdup_n_u32(1 << 16 | 10_000))));
        Some(vgetq_lane_u64::<0>(eights) * 100_000_000 + vgetq_lane_u64::<1>(eights))
    }
}

#[inline(always)]
pub fn spell(number: u64) -> ([u8; 16], usize) {
    let (places, nonzero) = places(number);
    let zeros = (nonzero | 1 << 60).trailing_zeros() as usize / 4;
    (text(places, zeros), 16 - zeros)
}

#[inline(always)]
pub fn spell_with_places(number: u64) -> [([u8; 16], usize); 2] {
    let (places, nonzero) = places(number);
    let (leading, trailing) = ((nonzero | 1 << 28).trailing_zeros() / 4, (nonzero | 1 << 32).leading_zeros() / 4);
    [(text(places, leading as usize), 8 - leading as usize), (text(places, 8), 8 - trailing as usize)]
}

/// The values of all sixteen digits, in the order of writing, and four bits for each that is not 0.
#[inline(always)]
fn places(number: u64) -> (uint8x16_t, u64) {
    let eights = (number / 100_000_000) | (number % 100_000_000) << 32;
    // SAFETY: see above. Each step splits every lane in two: it divides by multiplying, and leaves the quotient in
    // the low half and the remainder in the high one.
    unsafe {
        let eights = vcreate_u32(eights);
        let quotients = vmovn_u64(vshrq_n_u64::<40>(vmull_n_u32(eights, ((1u64 << 40) / 10_000 + 1) as u32)));
        let remainders = vmls_n_u32(eights, quotients, 10_000);
        let fours = vreinterpretq_s32_u64(vsliq_n_u64::<32>(vmovl_u32(quotients), vmovl_u32(remainders)));
        let quotients = vqdmulhq_n_s32(fours, i32::MAX / 100 + 1);
        let twos = vreinterpretq_s16_s32(vsliq_n_s32::<16>(quotients, vmlsq_n_s32(fours, quotients, 100)));
        let quotients = vqdmulhq_n_s16(twos, i16::MAX / 10 + 1);
        let ones = vreinterpretq_u8_s16(vsliq_n_s16::<8>(quotients, vmlsq_n_s16(twos, quotients, 10)));
        let nonzero = vshrn_n_u16::<4>(vreinterpretq_u16_u8(vtstq_u8(ones, ones)));
        (ones, vget_lane_u64::<0>(vreinterpret_u64_u8(nonzero)))
    }
}

/// The digits, without the first few.
#[inline(always)]
fn text(places: uint8x16_t, skipped: usize) -> [u8; 16] {
    // SAFETY: see above, and any vector is sixteen bytes.
    unsafe {
        let moved = vqtbl1q_u8(places, vaddq_u8(vector(&LANES), vdupq_n_u8(skipped as u8)));
        transmute(vorrq_u8(moved, vdupq_n_u8(b'0')))
    }
}
