//! The values of literals.

use super::token::{BadDuration, Number};

/// The suffixes of durations, with the nanoseconds in each.
pub const DURATION_UNITS: [(&str, u64); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60 * 1_000_000_000),
    ("h", 3_600 * 1_000_000_000),
    ("d", 86_400 * 1_000_000_000),
];

/// What may follow a backslash, and the character that the two stand for.
const ESCAPES: [(char, char); 5] = [('"', '"'), ('\\', '\\'), ('n', '\n'), ('r', '\r'), ('t', '\t')];

/// `digits` has no `0x` or `0b`.
pub fn number(digits: &str, radix: u32) -> Option<Number> {
    integer(digits, radix).or_else(|| float(digits).filter(|_| radix == 10))
}

fn integer(text: &str, radix: u32) -> Option<Number> {
    // Past 128 bits, the digits that are dropped scale the value, and only break ties.
    let (mut value, mut scale, mut is_empty) = (0u128, 1.0, true);
    for character in text.chars().filter(|&character| character != '_') {
        let digit = character.to_digit(radix)?;
        if value >> 120 == 0 {
            value = value * u128::from(radix) + u128::from(digit);
        } else {
            (value, scale) = (value | u128::from(digit != 0), scale * f64::from(radix));
        }
        is_empty = false;
    }
    match u64::try_from(value) {
        _ if is_empty => None,
        Ok(value) => Some(Number::Integer(value)),
        Err(_) if radix == 10 => text.replace('_', "").parse().ok().map(Number::Huge),
        Err(_) => Some(Number::Huge(value as f64 * scale)),
    }
}

fn float(text: &str) -> Option<Number> {
    let has_digits_after_point = text.split_once('.').is_none_or(|(_, rest)| rest.starts_with(char::is_numeric));
    text.replace('_', "").parse().ok().filter(|_| has_digits_after_point).map(Number::Float)
}

/// The nanoseconds of a literal such as `1.5ms`, or `None` if the text is no duration.
pub fn duration(text: &str) -> Option<Result<u64, BadDuration>> {
    /// No unit has more factors of 2 or 5 than this, so a longer fraction leaves a part of a nanosecond.
    const MAX_FRACTION_DIGITS: usize = 16;
    let (decimal, suffix) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let &(_, unit) = DURATION_UNITS.iter().find(|&&(name, _)| name == suffix)?;
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, "0"));
    if !fraction.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let fraction = fraction.replace('_', "");
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > MAX_FRACTION_DIGITS {
        return Some(Err(BadDuration::Fractional));
    }
    let (scaled, scale) = (fraction.parse().unwrap_or(0u128) * u128::from(unit), 10u128.pow(fraction.len() as u32));
    if scaled % scale != 0 {
        return Some(Err(BadDuration::Fractional));
    }
    let nanoseconds = |whole: u64| whole.checked_mul(unit)?.checked_add((scaled / scale) as u64);
    Some(whole.replace('_', "").parse().ok().and_then(nanoseconds).ok_or(BadDuration::TooLong))
}

/// Why text in quotes is no literal. An offset counts from its opening quote.
pub enum BadText {
    Unclosed,
    Escape(usize),
    Zero(usize),
}

/// What a literal stands for. It begins at its opening quote.
pub fn text(literal: &str) -> Result<String, BadText> {
    let (mut value, mut characters) = (String::new(), literal.char_indices().skip(1));
    loop {
        match characters.next().ok_or(BadText::Unclosed)? {
            (_, '"') => return Ok(value),
            (offset, '\0') => return Err(BadText::Zero(offset)),
            (offset, '\\') => {
                let (_, letter) = characters.next().ok_or(BadText::Unclosed)?;
                value.push(ESCAPES.iter().find(|escape| escape.0 == letter).ok_or(BadText::Escape(offset))?.1);
            }
            (_, character) => value.push(character),
        }
    }
}

/// The literal that stands for a text.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match ESCAPES.iter().find(|escape| escape.1 == character) {
            Some(&(letter, _)) => literal.extend(['\\', letter]),
            None => literal.push(character),
        }
    }
    literal + "\""
}
