//! The usual spellings of numbers and times, read with few branches.
//!
//! Each function gives what [`Column::read`](super::Column::read) would, or `None` to leave the cell to it.

use jiff::civil::Date;

use crate::descriptor::Scalar;
use crate::memory::chunk;
use crate::simd;
use crate::stream::Window;
use crate::value::{Bits, Moment};

const POWERS_OF_TEN: [Power; 20] = {
    let (mut powers, mut exponent) = ([Power::new(1); _], 1);
    while exponent < powers.len() {
        powers[exponent] = Power::new(10u64.pow(exponent as u32));
        exponent += 1;
    }
    powers
};

#[derive(Clone, Copy)]
struct Power {
    value: u64,
    /// `2^shift / value`, rounded down.
    reciprocal: u64,
    shift: u32,
}

impl Power {
    const fn new(value: u64) -> Power {
        let shift = 62 + value.ilog2();
        Power { value, reciprocal: ((1 << shift) / value as u128) as u64, shift }
    }

    /// The float nearest to `number / self`, unless that is too close to call.
    #[inline(always)]
    fn divide(self, number: u64) -> Option<f64> {
        let spare = (number | 1).leading_zeros();
        // Two roundings down leave it less than 2 below the true quotient.
        let quotient = ((u128::from(number << spare) * u128::from(self.reciprocal)) >> 64) as i64;
        let scale = f64::from_bits(u64::from(1023 + 64 - self.shift - spare) << 52);
        (quotient as f64 == (quotient + 2) as f64).then_some(quotient as f64 * scale)
    }
}

/// Part of a window. No `u16` is out of its bounds, so loads need no checks.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub text: &'a Window,
    pub start: u16,
    pub end: u16,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.text[self.start.into()..self.end.into()]
    }

    /// The first `N` bytes, which may run past the cell.
    #[inline(always)]
    pub fn head<const N: usize>(self) -> &'a [u8; N] {
        chunk(self.text, self.start.into())
    }

    /// The last `N` bytes, which may begin before the cell.
    #[inline(always)]
    pub fn tail<const N: usize>(self) -> &'a [u8; N] {
        chunk(self.text, self.end.wrapping_sub(N as u16).into())
    }

    #[inline(always)]
    pub fn length(self) -> u16 {
        self.end.wrapping_sub(self.start)
    }

    #[inline(always)]
    pub fn without(self, first: u16, last: u16) -> Self {
        Cell { start: self.start.wrapping_add(first), end: self.end.wrapping_sub(last), ..self }
    }

    /// Whether it begins with a minus, and how many bytes follow that.
    #[inline(always)]
    fn signed(self) -> (bool, usize) {
        let negative = self.head() == b"-";
        (negative, self.length().wrapping_sub(negative.into()).into())
    }

    #[inline(always)]
    pub fn integer(self, scalar: Scalar) -> Option<Bits> {
        let (negative, count) = self.signed();
        scalar.integer(negative, self.natural(count)?)
    }

    /// The number that the last `count` bytes spell.
    #[inline(always)]
    fn natural(self, count: usize) -> Option<u64> {
        if count <= 16 {
            return simd::digits(self.tail(), count);
        }
        let high = simd::digits(self.without(0, 16).tail(), count - 16)?;
        high.checked_mul(10u64.pow(16))?.checked_add(simd::digits(self.tail(), 16)?)
    }

    /// Reads an integer that is written like `251643.0`.
    #[inline(always)]
    pub fn whole_float(self, scalar: Scalar, mark: u8) -> Option<Bits> {
        if self.length() > 2 && *self.tail() == [mark, b'0'] { self.without(0, 2).integer(scalar) } else { None }
    }

    #[inline(always)]
    pub fn double(self, mark: u8) -> Option<f64> {
        let (negative, count) = self.signed();
        if count <= 16 {
            return simd::decimal(self.tail(), count, mark, negative);
        }
        // Programs write floats with all their seventeen digits, which are too many for arithmetic on floats.
        let unsigned = self.without(negative.into(), 0);
        let before = simd::equal(unsigned.head(), &[mark; 16]).trailing_zeros() as usize;
        let after = count - before - 1;
        let power = POWERS_OF_TEN.get(after).filter(|_| before < 16)?;
        let whole = self.without(0, after as u16 + 1).natural(before)?;
        let magnitude = power.divide(whole.checked_mul(power.value)?.checked_add(self.natural(after)?)?)?;
        Some(f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63))
    }

    #[inline(always)]
    pub fn single(self, mark: u8) -> Option<f32> {
        // Rounding twice is right unless the first time ends halfway between two `f32`s.
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let number = self.double(mark)?;
        (number.to_bits().trailing_zeros() != DROPPED_BITS - 1).then_some(number as f32)
    }

    /// Reads `2024-01-31`, or that and `T13:45:00` or ` 13:45:00`, which may have a fraction, a `Z` or both.
    #[inline(always)]
    pub fn moment(self) -> Option<Moment> {
        const NO: u8 = 128;
        const DATE: [u8; 16] = [0, 1, 2, 3, 5, 6, 8, 9, NO, NO, NO, NO, NO, NO, NO, NO];
        const TIME: [u8; 16] = [NO, NO, NO, NO, NO, NO, NO, NO, 0, 1, 3, 4, 6, 7, NO, NO];
        let text: &[u8; 32] = self.head();
        let (time, nanoseconds) = match text {
            _ if self.length() == 10 => (b"00:00:00        ", 0),
            _ if self.length() >= 19 && b"T ".contains(&text[10]) => (chunk(text, 11), self.without(19, 0).fraction()?),
            _ => return None,
        };
        let [century, year, month, day, hour, minute, second, _] = simd::pairs([chunk(text, 0), time], &[DATE, TIME])?;
        if [text[4], text[7], time[2], time[5]] != *b"--::" || hour > 23 || minute > 59 || second > 59 {
            return None;
        }
        let date = Date::new((century * 100 + year) as i16, month as i8, day as i8).ok()?;
        Some(Moment::new(date, [hour, minute, second].map(i32::from), nanoseconds))
    }

    /// The nanoseconds that follow the seconds of a time in UTC.
    #[inline(always)]
    fn fraction(self) -> Option<u32> {
        let fraction = self.without(0, (self.tail() == b"Z").into());
        match usize::from(fraction.length()) {
            0 => Some(0),
            length @ 2..=10 if fraction.head() == b"." => {
                Some(simd::digits(fraction.tail(), length - 1)? as u32 * POWERS_OF_TEN[10 - length].value as u32)
            }
            _ => None,
        }
    }
}
