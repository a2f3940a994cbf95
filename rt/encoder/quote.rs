//! Writes text so that it stays text. Each function writes at the start of `out`, and gives the length.

use crate::cell::formula::needs_guard;
use crate::descriptor::Scalar;
use crate::memory::{Bits, chunk, chunk_mut, copy};
use crate::simd;
use crate::value::{Element, text_of};

/// Bytes that [`csv`] may need for a text of this length.
pub fn csv_room(length: usize) -> usize {
    2 * length + 3
}

/// As [`csv`], for a text as it lies in a record.
#[inline(always)]
pub fn csv_padded(padded: &[u8], is_verbatim: bool, is_alone: bool, out: &mut [u8]) -> usize {
    plain(padded, out).unwrap_or_else(|| csv(text_of(padded), is_verbatim, is_alone, out))
}

/// As [`json`], for a text as it lies in a record.
#[inline(always)]
pub fn json_padded(padded: &[u8], out: &mut [u8]) -> usize {
    let Some(length) = plain(padded, &mut out[1..]) else { return json(text_of(padded), out) };
    (out[0], out[length + 1]) = (b'"', b'"');
    length + 2
}

/// Copies a short text that no format needs to change, without a branch on its length.
#[inline(always)]
fn plain(padded: &[u8], out: &mut [u8]) -> Option<usize> {
    // Two loads that overlap take in any capacity, and no neighbour.
    let word = |at| u128::from(u64::from_le_bytes(*chunk(padded, at))) << (8 * at);
    let half = |at| u64::from(u32::from_le_bytes(*chunk(padded, at))) << (8 * at);
    let text = match padded.len() {
        8.. => word(0) | word(padded.len().min(16) - 8),
        4.. => (half(0) | half(padded.len() - 4)).into(),
        _ => return None,
    }
    .to_le_bytes();
    let unusual =
        b";=@\\".iter().fold(simd::below(&text, b'.'), |found, &byte| found | simd::equal(&text, &[byte; 16]));
    let length = unusual.trailing_zeros() as usize;
    *chunk_mut(out, 0) = text;
    (length > 0 && text.get(length) == Some(&0)).then_some(length)
}

/// `is_alone` tells whether the cell is its row's only one, which must not be a blank line.
pub fn csv(text: &[u8], is_verbatim: bool, is_alone: bool, out: &mut [u8]) -> usize {
    let needs_quotes = text.iter().any(|byte| b",;\t\"\r\n".contains(byte))
        || text.trim_ascii() != text
        || text.is_empty() && is_alone;
    let quote: &[u8] = if needs_quotes { b"\"" } else { b"" };
    let mut length = copy(quote, out);
    if !is_verbatim && needs_guard(text) {
        length += copy(b"'", &mut out[length..]);
    }
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        length += copy(piece, &mut out[length..]);
        length += copy(if piece.ends_with(b"\"") { b"\"" } else { b"" }, &mut out[length..]);
    }
    length + copy(quote, &mut out[length..])
}

/// Bytes that [`json`] may need for a text of this length.
pub fn json_room(length: usize) -> usize {
    6 * length + 2
}

/// JSON has only Unicode, so bytes that are not UTF-8 become U+FFFD.
pub fn json(text: &[u8], out: &mut [u8]) -> usize {
    out[0] = b'"';
    let mut length = 1;
    for chunk in text.utf8_chunks() {
        for byte in chunk.valid().bytes() {
            let (out, hex) = (&mut out[length..], |digit: u8| b"0123456789abcdef"[usize::from(digit)]);
            length += match byte {
                b'"' | b'\\' => copy(&[b'\\', byte], out),
                b' '.. => copy(&[byte], out),
                b'\n' => copy(b"\\n", out),
                b'\r' => copy(b"\\r", out),
                b'\t' => copy(b"\\t", out),
                _ => copy(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)], out),
            };
        }
        if !chunk.invalid().is_empty() {
            length += copy("\u{FFFD}".as_bytes(), &mut out[length..]);
        }
    }
    out[length] = b'"';
    length + 1
}

/// What JSON has no number or word for becomes a string: enums, times, durations, NaN and the infinities.
#[inline(always)]
pub fn json_element(element: Element, bits: Bits, out: &mut [u8]) -> usize {
    let is_string = match element {
        Element::Scalar(Scalar::F32) => !f32::from_bits(bits as u32).is_finite(),
        Element::Scalar(Scalar::F64) => !f64::from_bits(bits).is_finite(),
        Element::Scalar(_) => false,
        Element::Enum(_) => true,
        Element::Time(unit) | Element::Duration(unit) => unit.is_none(),
    };
    out[0] = b'"';
    let quotes = usize::from(is_string);
    let end = quotes + element.print(bits, &mut out[quotes..]);
    out[end] = b'"';
    end + quotes
}
