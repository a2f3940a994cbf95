//! Text to values, in every spelling that the runtime accepts.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::element::Element;
use crate::descriptor::{Enum, Scalar, Unit};
use crate::memory::Bits;
use crate::moment::Moment;

/// Why a text is not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Empty,
    Malformed,
    NotWhole,
    OutOfRange,
    /// It is several members of an enum but for letter case.
    Ambiguous,
    /// It is a number, for a time or duration that has no unit.
    NoUnit,
}

impl Flaw {
    /// What is wrong, as the end of a sentence that begins with the text.
    pub fn describe(self, wanted: Element) -> String {
        let is_temporal = matches!(wanted, Element::Time(_) | Element::Duration(_));
        match (self, wanted) {
            (Flaw::Empty, _) => format!("is empty, but must hold a value of type {wanted}"),
            (Flaw::Malformed, Element::Enum(_)) => format!("is not a member of {}", wanted.in_full()),
            (Flaw::Malformed, Element::Time(_)) => "is not an ISO 8601 date or time".into(),
            (Flaw::Malformed, Element::Duration(_)) => "is not a duration, such as 1.5s or 200ms".into(),
            (Flaw::Malformed, _) if wanted.is_integer() => format!("is not an integer ({wanted})"),
            (Flaw::Malformed, _) if wanted.is_number() => format!("is not a number ({wanted})"),
            (Flaw::Malformed, _) => "is not a bool (true, false, 1 or 0)".into(),
            (Flaw::NotWhole, _) if is_temporal => "is not a whole number of nanoseconds".into(),
            (Flaw::NotWhole, _) => format!("is not a whole number, as {wanted} needs"),
            (Flaw::OutOfRange, Element::Scalar(scalar)) if wanted.is_integer() => {
                let [least, greatest] = [true, false].map(|negative| scalar.greatest_magnitude(negative));
                let sign = if least == 0 { "" } else { "-" };
                format!("is outside the range of {wanted} ({sign}{least} to {greatest})")
            }
            (Flaw::OutOfRange, Element::Time(_)) => {
                format!("is outside the range of {} (the years 1677 to 2262)", wanted.in_full())
            }
            (Flaw::OutOfRange, _) => format!("is outside the range of {}", wanted.in_full()),
            (Flaw::Ambiguous, _) => {
                format!("could be several members of {}: match one's letter case", wanted.in_full())
            }
            (Flaw::NoUnit, _) => format!("is a number without a unit, not a {wanted}"),
        }
    }
}

impl Element {
    /// Reads a text that has no outer spaces.
    pub fn parse(self, text: &[u8]) -> Result<Bits, Flaw> {
        if text.is_empty() {
            return Err(Flaw::Empty);
        }
        let text = &*with_ascii_minus(text);
        match self {
            Element::Scalar(Scalar::Bool) if text == b"1" || text.eq_ignore_ascii_case(b"true") => Ok(1),
            Element::Scalar(Scalar::Bool) if text == b"0" || text.eq_ignore_ascii_case(b"false") => Ok(0),
            Element::Scalar(Scalar::Bool) => Err(Flaw::Malformed),
            Element::Scalar(Scalar::F32) => float(text, f32::is_infinite).map(|number| number.to_bits().into()),
            Element::Scalar(Scalar::F64) => float(text, f64::is_infinite).map(f64::to_bits),
            Element::Scalar(scalar) => integer(text, scalar),
            Element::Enum(enumeration) => member(enumeration, text),
            Element::Time(unit) | Element::Duration(unit) if is_decimal(text) => {
                scaled(text, unit.ok_or(Flaw::NoUnit)?.0.into(), Scalar::I64)
            }
            Element::Time(_) => Moment::parse(text).ok_or(Flaw::Malformed)?.nanoseconds().ok_or(Flaw::OutOfRange),
            Element::Duration(_) => duration(text),
        }
    }

    /// Reads a date or time as a count of units since 1970, in this number type.
    pub fn parse_moment(self, text: &[u8], unit: Unit) -> Result<Bits, Flaw> {
        let moment = Moment::parse(&with_ascii_minus(text)).ok_or(Flaw::Malformed)?;
        // Decimal text is exact for an integer, and rounds only once for a float.
        moment.count(unit, self.scalar()).map_or_else(|| self.parse(moment.decimal(unit).as_bytes()), Ok)
    }
}

/// Replaces U+2212, which typesetters and some locales write.
pub fn with_ascii_minus(text: &[u8]) -> Cow<'_, [u8]> {
    if text.is_ascii() { text.into() } else { String::from_utf8_lossy(text).replace('−', "-").into_bytes().into() }
}

/// Whether it is a number such as `-12`, `.5` or `1e-3`.
pub fn is_decimal(text: &[u8]) -> bool {
    Decimal::of(signed(text).1).is_some()
}

/// Reads hexadecimal digits, with or without `0x`.
pub fn hexadecimal(text: &[u8], scalar: Scalar) -> Result<Bits, Flaw> {
    let (negative, digits) = signed(text);
    let ([b'0', b'x' | b'X', digits @ ..] | digits) = digits;
    scalar.integer(negative, natural(digits, 16)?).ok_or(Flaw::OutOfRange)
}

fn integer(text: &[u8], scalar: Scalar) -> Result<Bits, Flaw> {
    let digits = signed(text).1;
    if matches!(digits, [b'0', b'x' | b'X', ..]) {
        return hexadecimal(text, scalar);
    }
    // `1E2` is as likely to be hexadecimal.
    if digits.iter().all(u8::is_ascii_hexdigit) && !digits.iter().all(u8::is_ascii_digit) {
        return Err(Flaw::Malformed);
    }
    scaled(text, 1, scalar)
}

fn member(enumeration: &Enum, text: &[u8]) -> Result<Bits, Flaw> {
    let mut found = Err(Flaw::Malformed);
    for (name, number) in enumeration.named(text) {
        if name.as_bytes() == text {
            return Ok(*number);
        }
        found = if found == Err(Flaw::Malformed) { Ok(*number) } else { Err(Flaw::Ambiguous) };
    }
    let number = || integer(text, enumeration.scalar).ok().filter(|&number| enumeration.name_of(number).is_some());
    found.or_else(|flaw| number().ok_or(flaw))
}

fn duration(text: &[u8]) -> Result<Bits, Flaw> {
    const MINUTE: u64 = 60 * Unit::SECOND.0 as u64;
    let letters = text.iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (number, unit) = text.split_at(text.len() - letters);
    let unit = match &*unit.to_ascii_lowercase() {
        b"min" => MINUTE,
        b"h" => 60 * MINUTE,
        b"d" => 24 * 60 * MINUTE,
        name => Unit::from_name(name).ok_or(Flaw::Malformed)?.0.into(),
    };
    scaled(&without_separators(number.trim_ascii_end()), unit, Scalar::I64)
}

/// Drops the `_` that may follow any digit of a literal.
fn without_separators(number: &[u8]) -> Vec<u8> {
    let is_separator = |at: usize| number[at] == b'_' && number[..at].last().is_some_and(u8::is_ascii_digit);
    (0..number.len()).filter(|&at| !is_separator(at)).map(|at| number[at]).collect()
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

/// The exact product of a decimal and a factor, as an integer. Through a float, large ones would lose digits.
fn scaled(text: &[u8], factor: u64, scalar: Scalar) -> Result<Bits, Flaw> {
    /// So many zeros take any number but 0 out of range, or leave it a fraction.
    const MAX_ZEROS: usize = 20;
    let (negative, unsigned) = signed(text);
    let Decimal { integer, fraction, exponent } = Decimal::of(unsigned).ok_or(Flaw::Malformed)?;
    let point = exponent.saturating_add_unsigned(integer.len());
    let zeros = |count: usize| core::iter::repeat_n(0, count.min(MAX_ZEROS));
    let digits = || integer.iter().chain(fraction).map(|digit| u64::from(digit - b'0'));
    let before = point.max(0).unsigned_abs();

    // If the fraction's product is whole, so is that of each of its tails.
    let after = digits().rev().take((integer.len() + fraction.len()).saturating_sub(before));
    let prepend = |tail: u64, digit: u64| Some(tail + digit * factor).filter(|sum| sum % 10 == 0).map(|sum| sum / 10);
    let part = after.chain(zeros(point.min(0).unsigned_abs())).try_fold(0, prepend).ok_or(Flaw::NotWhole)?;

    let append = |number: u64, digit| number.checked_mul(10)?.checked_add(digit);
    let whole = digits().chain(zeros(MAX_ZEROS)).take(before).try_fold(0, append);
    let magnitude = whole.and_then(|whole| whole.checked_mul(factor)?.checked_add(part));
    magnitude.and_then(|magnitude| scalar.integer(negative, magnitude)).ok_or(Flaw::OutOfRange)
}

/// The parts of an unsigned number such as `12`, `12.0` or `1.2e3`.
struct Decimal<'a> {
    integer: &'a [u8],
    fraction: &'a [u8],
    exponent: isize,
}

impl Decimal<'_> {
    fn of(text: &[u8]) -> Option<Decimal<'_>> {
        let (mantissa, exponent) = split(text, b"eE").unwrap_or((text, b"0"));
        let (integer, fraction) = split(mantissa, b".").unwrap_or((mantissa, b""));
        if integer.len() + fraction.len() == 0 || !integer.iter().chain(fraction).all(u8::is_ascii_digit) {
            return None;
        }
        let (negative, exponent) = signed(exponent);
        let exponent = match natural(exponent, 10) {
            Err(Flaw::OutOfRange) => isize::MAX,
            exponent => exponent.ok()?.try_into().unwrap_or(isize::MAX),
        };
        Some(Decimal { integer, fraction, exponent: if negative { -exponent } else { exponent } })
    }
}

fn split<'a>(text: &'a [u8], separators: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = text.iter().position(|byte| separators.contains(byte))?;
    Some((&text[..at], &text[at + 1..]))
}
