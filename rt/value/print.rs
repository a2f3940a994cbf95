//! Values to text.

use alloc::string::String;
use alloc::vec;

use super::{Bits, Type};
use crate::descriptor::Scalar;
use crate::memory::chunk_mut;
use crate::simd;

/// Bytes that printing a number may touch.
pub const NUMBER_ROOM: usize = 32;

impl Type {
    /// Bytes that [`Type::print`] may touch.
    pub fn room(self) -> usize {
        let members = self.enumeration.iter().flat_map(|enumeration| &enumeration.members);
        members.map(String::len).fold(NUMBER_ROOM, usize::max)
    }

    /// Writes the value at the start of `out`, and gives its length.
    #[inline(always)]
    pub fn print(self, bits: Bits, out: &mut [u8]) -> usize {
        if let Some(enumeration) = self.enumeration {
            return copy(&enumeration.members[bits as usize], out);
        }
        match self.scalar {
            Scalar::Bool => {
                *chunk_mut(out, 0) = [*b"false", *b"true "][usize::from(bits != 0)];
                5 - usize::from(bits != 0)
            }
            Scalar::F32 => copy(zmij::Buffer::new().format(f32::from_bits(bits as u32)), out),
            Scalar::F64 => double(f64::from_bits(bits), chunk_mut(out, 0)),
            integer => {
                let negative = integer.is_signed() & ((bits as i64) < 0);
                let magnitude = core::hint::select_unpredictable(negative, bits.wrapping_neg(), bits);
                let out = chunk_mut::<NUMBER_ROOM>(out, 0);
                out[0] = b'-';
                usize::from(negative) + natural(magnitude, &mut out[negative.into()..])
            }
        }
    }

    pub fn show(self, bits: Bits) -> String {
        let mut text = vec![0; self.room()];
        let length = self.print(bits, &mut text);
        String::from_utf8_lossy(&text[..length]).into()
    }
}

#[inline(always)]
fn double(number: f64, out: &mut [u8; NUMBER_ROOM]) -> usize {
    // Most measurements and prices have few places. No two texts of fifteen digits read as the same float, so one
    // that reads back is the shortest. Adding 2^52 rounds to an integer, which is then in the low bits.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let shifted = number.abs() * 1e8 + SHIFT;
    if !(1e-4..1e7).contains(&number.abs()) || (shifted - SHIFT) / 1e8 != number.abs() {
        return copy(zmij::Buffer::new().format(number), out);
    }
    let [(whole, before), (fraction, after)] = simd::spell_with_places(shifted.to_bits() - SHIFT.to_bits());
    let sign = usize::from(number < 0.0);
    out[0] = b'-';
    *chunk_mut(out, sign) = whole;
    out[sign + before] = b'.';
    *chunk_mut(out, sign + before + 1) = fraction;
    sign + before + 1 + after
}

#[inline(always)]
fn natural(number: u64, out: &mut [u8]) -> usize {
    if number >= 10u64.pow(16) {
        return copy(itoa::Buffer::new().format(number), out);
    }
    let length;
    (*chunk_mut(out, 0), length) = simd::spell(number);
    length
}

#[inline(always)]
fn copy(text: &str, out: &mut [u8]) -> usize {
    out[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}
