//! The usual spellings of numbers, times and text, read with few branches.
//!
//! Each function gives what [`Column::read`](super::Column::read) would, or `None` to leave the cell to it.

use jiff::civil::Date;

use super::column::Column;
use crate::buffer::Window;
use crate::descriptor::{Scalar, Unit};
use crate::memory::{self, Bits, chunk, chunk_mut};
use crate::moment::Moment;
use crate::simd;
use crate::value::{Content, Element};

/// A use of the shortcut for one column's cells. It is compiled anew for each type, so a loop in it has no tests of that.
pub trait Specialised {
    type Output;

    /// `read` fills in the column's value in a record, but not its presence.
    fn run(self, read: impl Fn(Cell, &mut [u8]) -> Option<()>) -> Self::Output;
}

impl Column {
    /// Hands over the shortcut for this column, in a file whose decimal mark is `mark`.
    #[inline(always)]
    pub fn specialise<S: Specialised>(&self, mark: u8, user: S) -> S::Output {
        use Scalar::*;
        let offset = self.part.offset;
        macro_rules! scalar {
            (|$cell:ident| $scalar:expr, $bits:expr) => {
                user.run(
                    #[inline(always)]
                    move |$cell: Cell, record: &mut [u8]| Some(memory::store(record, offset, $scalar, $bits)),
                )
            };
        }
        let element = match self.part.content {
            Content::Element(element) => element,
            Content::Text(capacity) => {
                return user.run(
                    #[inline(always)]
                    move |cell: Cell, record: &mut [u8]| cell.text(&mut record[offset..][..capacity]),
                );
            }
        };
        let scalar = element.scalar();
        match (element, self.time) {
            (Element::Scalar(I64), Some(unit)) => scalar!(|cell| I64, cell.moment()?.count(unit, I64)?),
            (_, Some(unit)) => scalar!(|cell| scalar, cell.moment()?.count(unit, scalar)?),
            (Element::Time(None), _) => scalar!(|cell| I64, cell.moment()?.nanoseconds()?),
            (Element::Time(Some(unit)) | Element::Duration(Some(unit)), _) => {
                scalar!(|cell| I64, cell.units(unit, mark)?)
            }
            _ if !self.is_decimal() => scalar!(|cell| scalar, self.parse(element, cell.bytes()).ok()?),
            (Element::Scalar(F64), _) => scalar!(|cell| F64, cell.double(mark)?.to_bits()),
            (Element::Scalar(F32), _) => scalar!(|cell| F32, cell.single(mark)?.to_bits().into()),
            (Element::Scalar(I64), _) => {
                scalar!(|cell| I64, cell.integer(I64).or_else(|| cell.whole_float(I64, mark))?)
            }
            _ => scalar!(|cell| scalar, cell.integer(scalar).or_else(|| cell.whole_float(scalar, mark))?),
        }
    }
}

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

    /// Reads a number of units as nanoseconds.
    #[inline(always)]
    pub fn units(self, Unit(unit): Unit, mark: u8) -> Option<Bits> {
        let (negative, count) = self.signed();
        let places = simd::equal(self.tail(), &[mark; 16]).leading_zeros() as usize;
        let (whole, part) = if places < count.min(16) {
            let place = POWERS_OF_TEN[(unit.ilog10() as usize).checked_sub(places)?].value;
            (self.without(0, places as u16 + 1).natural(count - places - 1)?, self.natural(places)? * place)
        } else {
            (self.natural(count)?, 0)
        };
        Scalar::I64.integer(negative, whole.checked_mul(unit.into())?.checked_add(part)?)
    }

    /// Copies and pads a text that is not empty, holds no quote or zero, and has nothing at its ends to remove.
    #[inline(always)]
    pub fn text(self, out: &mut [u8]) -> Option<()> {
        let (length, [first], [last]) = (usize::from(self.length()), *self.head(), *self.tail());
        if !(1..=out.len()).contains(&length) || first <= b' ' || first == b'\'' || last <= b' ' {
            return None;
        }
        if length > 16 || !(4..=16).contains(&out.len()) {
            let text = Some(self.bytes()).filter(|text| !text.iter().any(|byte| b"\0\"".contains(byte)))?;
            out.fill(0);
            out[..length].copy_from_slice(text);
            return Some(());
        }
        if usize::from(simd::equal(self.head(), &[0; 16]) | simd::equal(self.head(), &[b'"'; 16])) & ((1 << length) - 1)
            != 0
        {
            return None;
        }
        // Two stores that overlap fill any capacity, and touch no neighbour.
        let padded = u128::from_le_bytes(*self.head()) & u128::MAX >> (128 - 8 * length);
        if let Some(last) = out.len().checked_sub(8) {
            *chunk_mut(out, 0) = (padded as u64).to_le_bytes();
            *chunk_mut(out, last) = ((padded >> (8 * last)) as u64).to_le_bytes();
        } else {
            let last = out.len() - 4;
            *chunk_mut(out, 0) = (padded as u32).to_le_bytes();
            *chunk_mut(out, last) = ((padded as u64 >> (8 * last)) as u32).to_le_bytes();
        }
        Some(())
    }

    /// Reads `2024-01-31`, or that and `T13:45:00` or ` 13:45:00`, which may have a fraction, a zone or both.
    #[inline(always)]
    pub fn moment(self) -> Option<Moment> {
        const NO: u8 = 128;
        const DATE: [u8; 16] = [0, 1, 2, 3, 5, 6, 8, 9, NO, NO, NO, NO, NO, NO, NO, NO];
        const TIME: [u8; 16] = [NO, NO, NO, NO, NO, NO, NO, NO, 0, 1, 3, 4, 6, 7, NO, NO];
        let text: &[u8; 32] = self.head();
        let (time, nanoseconds, offset) = match text {
            _ if self.length() == 10 => (b"00:00:00        ", 0, 0),
            _ if self.length() >= 19 && b"T ".contains(&text[10]) => {
                let (fraction, offset) = self.without(19, 0).zone()?;
                (chunk(text, 11), fraction.fraction()?, offset)
            }
            _ => return None,
        };
        let [century, year, month, day, hour, minute, second, _] = simd::pairs([chunk(text, 0), time], &[DATE, TIME])?;
        let has_joints = (b'-'..=b'/').contains(&text[4]) && [text[7], time[2], time[5]] == [text[4], b':', b':'];
        if !has_joints || hour > 23 || minute > 59 || second > 59 {
            return None;
        }
        let date = Date::new((century * 100 + year) as i16, month as i8, day as i8).ok()?;
        Some(Moment::new(date, [hour.into(), minute.into(), i32::from(second) - offset], nanoseconds))
    }

    /// Takes `Z`, ` UTC` or `+01:00` off the end, and gives its seconds east of UTC.
    #[inline(always)]
    fn zone(self) -> Option<(Self, i32)> {
        let (length, offset) = match *self.tail::<6>() {
            [.., b'Z'] => (1, 0),
            [.., b' ', b'U', b'T', b'C'] => (4, 0),
            [sign @ (b'+' | b'-'), _, _, b':', b'0'..=b'5', _] => {
                let minutes = (self.without(0, 3).natural(2)? * 60 + self.natural(2)?) as i32;
                (6, if sign == b'-' { -60 * minutes } else { 60 * minutes })
            }
            _ => (0, 0),
        };
        (length <= self.length() && offset.abs() <= Moment::MAX_OFFSET).then(|| (self.without(0, length), offset))
    }

    /// The nanoseconds that follow the seconds of a time.
    #[inline(always)]
    fn fraction(self) -> Option<u32> {
        match usize::from(self.length()) {
            0 => Some(0),
            length @ 2..=10 if self.head() == b"." => {
                Some(simd::digits(self.tail(), length - 1)? as u32 * POWERS_OF_TEN[10 - length].value as u32)
            }
            _ => None,
        }
    }
}
