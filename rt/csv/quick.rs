//! The usual spellings of numbers and times, read with few branches.
//!
//! Each function gives what [`Column::read`](super::Column::read) would, or `None` to leave the cell to it. The text
//! has a margin before and after the cell.

use core::ops::Range;

use jiff::civil::{Date, Time};

use crate::descriptor::Scalar;
use crate::memory::chunk;
use crate::simd;
use crate::value::{Bits, Moment};

/// Up to 10^15, each is exact in an `f64`.
const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Whether the cell begins with a minus, and how many bytes follow that.
#[inline(always)]
fn unsigned(text: &[u8], cell: &Range<usize>) -> (bool, usize) {
    let negative = text[cell.start] == b'-';
    (negative, (cell.end - cell.start).wrapping_sub(negative.into()))
}

#[inline(always)]
pub fn integer(text: &[u8], cell: Range<usize>, scalar: Scalar) -> Option<Bits> {
    let (negative, count) = unsigned(text, &cell);
    let low = chunk(text, cell.end - 16);
    let magnitude = if count <= 16 {
        simd::digits(low, count)?
    } else {
        let high = simd::digits(chunk(text, cell.end - 32), count - 16)?;
        high.checked_mul(10u64.pow(16))?.checked_add(simd::digits(low, 16)?)?
    };
    scalar.integer(negative, magnitude)
}

#[inline(always)]
pub fn double(text: &[u8], cell: Range<usize>, mark: u8) -> Option<f64> {
    let (negative, count) = unsigned(text, &cell);
    if count > 16 {
        return None;
    }
    // Only one step rounds: with a mark there are fifteen digits at most, and without one the divisor is 1.
    let (digits, scale) = simd::decimal(chunk(text, cell.end - 17), count, mark)?;
    let magnitude = digits as i64 as f64 / POWERS_OF_TEN[scale % 16];
    Some(f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63))
}

#[inline(always)]
pub fn single(text: &[u8], cell: Range<usize>, mark: u8) -> Option<f32> {
    // Rounding twice is right unless the first time ends halfway between two `f32`s.
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let number = double(text, cell, mark)?;
    (number.to_bits().trailing_zeros() != DROPPED_BITS - 1).then_some(number as f32)
}

/// Reads `2024-01-31`, or that and `T13:45:00` or ` 13:45:00`, with a fraction, a `Z` or both.
#[inline(always)]
pub fn moment(text: &[u8], cell: Range<usize>) -> Option<Moment> {
    let pair = |tens: u8, ones: u8| {
        let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
    };
    let &[c0, c1, y0, y1, b'-', m0, m1, b'-', d0, d1, ref rest @ ..] = &text[cell.clone()] else { return None };
    let year = i16::from(pair(c0, c1)?) * 100 + i16::from(pair(y0, y1)?);
    let date = Date::new(year, pair(m0, m1)?, pair(d0, d1)?).ok()?;
    if rest.is_empty() {
        return Some(Moment::new(date, Time::midnight(), 0));
    }
    let &[b'T' | b' ', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] = rest else { return None };
    let zone_length = usize::from(rest.ends_with(b"Z"));
    let nanoseconds = match &rest[..rest.len() - zone_length] {
        [] => 0,
        [b'.', fraction @ ..] if fraction.len() <= 9 => {
            let digits = simd::digits(chunk(text, cell.end - zone_length - 16), fraction.len())?;
            digits as i32 * POWERS_OF_TEN[9 - fraction.len()] as i32
        }
        _ => return None,
    };
    let time = Time::new(pair(h0, h1)?, pair(m0, m1)?, pair(s0, s1)?, nanoseconds).ok()?;
    Some(Moment::new(date, time, 0))
}
