//! Text to values, in every spelling that the runtime accepts.

use alloc::format;
use alloc::string::String;

use super::{Bits, Type};
use crate::descriptor::{Enum, Scalar};

/// Why a text is not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Empty,
    Malformed,
    NotWhole,
    OutOfRange,
    /// It is several members of an enum but for letter case.
    Ambiguous,
}

impl Flaw {
    /// What is wrong, as the end of a sentence that begins with the text.
    pub fn describe(self, wanted: Type) -> String {
        match self {
            Flaw::Empty => format!("is empty, but must hold a value of type {wanted}"),
            Flaw::Malformed if wanted.enumeration.is_some() => format!("is not a member of {}", wanted.in_full()),
            Flaw::Malformed if wanted.is_integer() => format!("is not an integer ({wanted})"),
            Flaw::Malformed if wanted.is_number() => format!("is not a number ({wanted})"),
            Flaw::Malformed => "is not a bool (true, false, 1 or 0)".into(),
            Flaw::NotWhole => format!("is not a whole number, as {wanted} needs"),
            Flaw::OutOfRange if wanted.is_integer() => {
                let [least, greatest] = [true, false].map(|negative| wanted.scalar.greatest_magnitude(negative));
                let sign = if least == 0 { "" } else { "-" };
                format!("is outside the range of {wanted} ({sign}{least} to {greatest})")
            }
            Flaw::OutOfRange => format!("is outside the range of {wanted}"),
            Flaw::Ambiguous => format!("could be several members of {}: match one's letter case", wanted.in_full()),
        }
    }
}

impl Type {
    /// Reads a text that has no outer spaces.
    pub fn parse(self, text: &[u8]) -> Result<Bits, Flaw> {
        if text.is_empty() {
            return Err(Flaw::Empty);
        }
        if let Some(enumeration) = self.enumeration {
            return member(enumeration, text);
        }
        match self.scalar {
            Scalar::Bool if text == b"1" || text.eq_ignore_ascii_case(b"true") => Ok(1),
            Scalar::Bool if text == b"0" || text.eq_ignore_ascii_case(b"false") => Ok(0),
            Scalar::Bool => Err(Flaw::Malformed),
            Scalar::F32 => float(text, f32::is_infinite).map(|number| number.to_bits().into()),
            Scalar::F64 => float(text, f64::is_infinite).map(f64::to_bits),
            integer => {
                let (negative, digits) = signed(text);
                let magnitude = match digits {
                    [b'0', b'x' | b'X', digits @ ..] => natural(digits, 16)?,
                    _ => whole(digits)?,
                };
                integer.integer(negative, magnitude).ok_or(Flaw::OutOfRange)
            }
        }
    }
}

fn member(enumeration: &Enum, text: &[u8]) -> Result<Bits, Flaw> {
    let mut found = Err(Flaw::Malformed);
    for (number, member) in (0..).zip(&enumeration.members) {
        if member.as_bytes().eq_ignore_ascii_case(text) {
            if member.as_bytes() == text {
                return Ok(number);
            }
            found = if found == Err(Flaw::Malformed) { Ok(number) } else { Err(Flaw::Ambiguous) };
        }
    }
    found
}

fn float<F: fast_float2::FastFloat>(text: &[u8], is_infinite: fn(F) -> bool) -> Result<F, Flaw> {
    let number = fast_float2::parse(text).map_err(|_| Flaw::Malformed)?;
    if is_infinite(number) && text.iter().any(u8::is_ascii_digit) { Err(Flaw::OutOfRange) } else { Ok(number) }
}

/// Splits off a sign, and tells whether it was a minus.
fn signed(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn natural(digits: &[u8], radix: u32) -> Result<u64, Flaw> {
    let mut number = Some(0u64);
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix).ok_or(Flaw::Malformed)?;
        number = number.and_then(|number| number.checked_mul(radix.into())?.checked_add(digit.into()));
    }
    if digits.is_empty() { Err(Flaw::Malformed) } else { number.ok_or(Flaw::OutOfRange) }
}

/// The exact value of a decimal such as `12`, `12.0` or `1.2e3`. Through a float, large ones would lose digits.
fn whole(text: &[u8]) -> Result<u64, Flaw> {
    let (mantissa, exponent) = split(text, b"eE").unwrap_or((text, b"0"));
    let (integer, fraction) = split(mantissa, b".").unwrap_or((mantissa, b""));
    let digits = || integer.iter().chain(fraction);
    if digits().next().is_none() || !digits().all(u8::is_ascii_digit) {
        return Err(Flaw::Malformed);
    }
    let (leftward, shift) = signed(exponent);
    let shift = match natural(shift, 10) {
        Err(Flaw::OutOfRange) => usize::MAX,
        shift => shift? as usize,
    };
    let point = if leftward { integer.len().saturating_sub(shift) } else { integer.len().saturating_add(shift) };
    if digits().skip(point).any(|&digit| digit != b'0') {
        return Err(Flaw::NotWhole);
    }
    // Twenty more zeros take any number but 0 out of range.
    let zeros = core::iter::repeat_n(&b'0', 20);
    let append = |number: u64, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    digits().chain(zeros).take(point).try_fold(0, append).ok_or(Flaw::OutOfRange)
}

fn split<'a>(text: &'a [u8], separators: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = text.iter().position(|byte| separators.contains(byte))?;
    Some((&text[..at], &text[at + 1..]))
}
