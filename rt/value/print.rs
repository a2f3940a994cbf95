//! Values to text.

use alloc::string::String;
use alloc::vec;

use jiff::Timestamp;
use jiff::tz::Offset;

use super::element::Element;
use crate::descriptor::{Scalar, Unit};
use crate::memory::{Bits, chunk, chunk_mut, copy};
use crate::simd;

/// Bytes that printing a number, a time or a duration may touch.
pub const NUMBER_ROOM: usize = 48;

impl Element {
    /// Bytes that [`Element::print`] may touch.
    pub fn room(self) -> usize {
        let Element::Enum(enumeration) = self else { return NUMBER_ROOM };
        enumeration.members.iter().map(|(name, _)| name.len()).fold(NUMBER_ROOM, usize::max)
    }

    /// Writes the value at the start of `out`, and gives its length.
    #[inline(always)]
    pub fn print(self, bits: Bits, out: &mut [u8]) -> usize {
        match self {
            Element::Enum(enumeration) if let Some(name) = enumeration.name_of(bits) => copy(name.as_bytes(), out),
            Element::Scalar(Scalar::Bool) => {
                *chunk_mut(out, 0) = [*b"false", *b"true "][usize::from(bits != 0)];
                5 - usize::from(bits != 0)
            }
            Element::Scalar(Scalar::F32) => {
                copy_in_thirds::<4>(zmij::Buffer::new().format(f32::from_bits(bits as u32)), out)
            }
            Element::Scalar(Scalar::F64) => double(f64::from_bits(bits), chunk_mut(out, 0)),
            Element::Scalar(_) | Element::Enum(_) => {
                let negative = self.scalar().is_signed() & ((bits as i64) < 0);
                let magnitude = core::hint::select_unpredictable(negative, bits.wrapping_neg(), bits);
                signed(negative, magnitude, chunk_mut(out, 0))
            }
            Element::Time(Some(unit)) | Element::Duration(Some(unit)) => units(bits as i64, unit, chunk_mut(out, 0)),
            Element::Time(None) => TimePrinter::default().print(bits as i64, chunk_mut(out, 0)),
            Element::Duration(None) => {
                let length = units(bits as i64, Unit::SECOND, chunk_mut(out, 0));
                out[length] = b's';
                length + 1
            }
        }
    }

    pub fn show(self, bits: Bits) -> String {
        let mut text = vec![0; self.room()];
        let length = self.print(bits, &mut text);
        String::from_utf8_lossy(&text[..length]).into()
    }
}

/// An exact number of units, without needless zeros.
fn units(nanoseconds: i64, Unit(unit): Unit, out: &mut [u8; NUMBER_ROOM]) -> usize {
    let (whole, rest) = (nanoseconds.unsigned_abs() / u64::from(unit), nanoseconds.unsigned_abs() % u64::from(unit));
    let point = signed(nanoseconds < 0, whole, out);
    if rest == 0 {
        return point;
    }
    // The point takes the place of a 1 in front, which keeps the zeros after it.
    let length = natural(u64::from(unit) + rest, &mut out[point..]);
    out[point] = b'.';
    point + length - out[point..][..length].iter().rev().take_while(|&&digit| digit == b'0').count()
}

/// Writes times. It remembers the last one's minute, which the next is likely to share.
#[derive(Default)]
pub struct TimePrinter {
    minute: Option<i64>,
    /// `2024-03-01T14:30`
    start: [u8; 16],
}

impl TimePrinter {
    /// `2024-03-01T14:30:00Z`, with 3, 6 or 9 more digits if it needs them.
    #[inline(always)]
    pub fn print(&mut self, nanoseconds: i64, out: &mut [u8; NUMBER_ROOM]) -> usize {
        const MINUTE: i64 = 60 * Unit::SECOND.0 as i64;
        let (minute, rest) = (nanoseconds.div_euclid(MINUTE), nanoseconds.rem_euclid(MINUTE) as u64);
        if self.minute != Some(minute) {
            self.begin(minute);
        }
        // The 1 in front keeps the zeros after it.
        let (digits, _) = simd::spell(100 * u64::from(Unit::SECOND.0) + rest);
        *chunk_mut(out, 0) = self.start;
        *chunk_mut(out, 17) = digits;
        *chunk_mut(out, 16) = [b':', digits[1], digits[2], b'.'];
        let is_finer = |unit: u64| usize::from(!rest.is_multiple_of(unit));
        let end = 19 + 4 * is_finer(1_000_000_000) + 3 * (is_finer(1_000_000) + is_finer(1000));
        out[end] = b'Z';
        end + 1
    }

    fn begin(&mut self, minute: i64) {
        let civil = Offset::UTC.to_datetime(Timestamp::from_second(60 * minute).unwrap_or_default());
        let (year, rest) = (civil.year() as u16, [civil.month(), civil.day(), civil.hour(), civil.minute()]);
        let pairs = [(year / 100) as u8, (year % 100) as u8].into_iter().chain(rest.map(i8::cast_unsigned));
        *self = TimePrinter { minute: Some(minute), start: *b"0000-00-00T00:00" };
        for (pair, at) in pairs.zip([0, 2, 5, 8, 11, 14]) {
            *chunk_mut(&mut self.start, at) = [b'0' + pair / 10, b'0' + pair % 10];
        }
    }
}

#[inline(always)]
fn signed(negative: bool, magnitude: u64, out: &mut [u8; NUMBER_ROOM]) -> usize {
    out[0] = b'-';
    usize::from(negative) + natural(magnitude, &mut out[negative.into()..])
}

#[inline(always)]
fn double(number: f64, out: &mut [u8; NUMBER_ROOM]) -> usize {
    // Most measurements and prices have few places. No two texts of fifteen digits read as the same float, so one
    // that reads back is the shortest. Adding 2^52 rounds to an integer, which is then in the low bits.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let shifted = number.abs() * 1e8 + SHIFT;
    if !(1e-4..1e7).contains(&number.abs()) || (shifted - SHIFT) / 1e8 != number.abs() {
        return copy_in_thirds::<8>(zmij::Buffer::new().format(number), out);
    }
    let [(whole, before), (fraction, after)] = simd::spell_with_places(shifted.to_bits() - SHIFT.to_bits());
    let sign = usize::from(number < 0.0);
    out[0] = b'-';
    *chunk_mut(out, sign) = whole;
    out[sign + before] = b'.';
    *chunk_mut(out, sign + before + 1) = fraction;
    sign + before + 1 + after
}

/// As [`copy`]. Three moves that overlap cover the usual lengths of a float, where `memcpy` would branch on them.
#[inline(always)]
fn copy_in_thirds<const THIRD: usize>(text: &str, out: &mut [u8]) -> usize {
    let text = text.as_bytes();
    if !(THIRD..=3 * THIRD).contains(&text.len()) {
        return copy(text, out);
    }
    let last = text.len() - THIRD;
    for at in [0, last.min(THIRD), last] {
        *chunk_mut::<THIRD>(out, at) = *chunk(text, at);
    }
    text.len()
}

#[inline(always)]
fn natural(number: u64, out: &mut [u8]) -> usize {
    if number >= 10u64.pow(16) {
        return copy(itoa::Buffer::new().format(number).as_bytes(), out);
    }
    let length;
    (*chunk_mut(out, 0), length) = simd::spell(number);
    length
}
