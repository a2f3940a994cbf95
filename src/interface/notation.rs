//! A [`Shape`] as a unit stores it: `[16]?f64`, `[4]struct 2`, `enum 0 u8`, `text 12`. Each prefix wraps what follows
//! it, so reading needs no recursion.

use std::fmt;
use std::sync::Arc;

use super::{Element, Shape};
use crate::scalar::Scalar;

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shape::Element(Element::Scalar(scalar)) => write!(f, "{scalar}"),
            Shape::Element(Element::Enum(id, scalar)) => write!(f, "enum {} {scalar}", id.index()),
            Shape::Element(Element::Time) => f.write_str("time"),
            Shape::Element(Element::Duration) => f.write_str("duration"),
            Shape::Text(capacity) => write!(f, "text {capacity}"),
            Shape::Optional(value) => write!(f, "?{value}"),
            Shape::Array(item, length) => write!(f, "[{length}]{item}"),
            Shape::Struct(id) => write!(f, "struct {}", id.index()),
        }
    }
}

impl From<Shape> for String {
    fn from(shape: Shape) -> String {
        shape.to_string()
    }
}

impl TryFrom<String> for Shape {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Shape, &'static str> {
        read(&text).ok_or("expected a type, such as `[16]f64`")
    }
}

fn read(mut text: &str) -> Option<Shape> {
    // The length of each array, and `None` for each optional.
    let mut wrappers = Vec::new();
    while text.starts_with(['?', '[']) && wrappers.len() < Shape::MAX_DEPTH as usize {
        let (length, rest) = match text.strip_prefix('?') {
            Some(rest) => (None, rest),
            None => text[1..].split_once(']').and_then(|(length, rest)| Some((Some(length.parse().ok()?), rest)))?,
        };
        wrappers.push(length);
        text = rest;
    }
    let id = |digits: &str| digits.parse::<u32>().ok().map(|number| number as usize);
    let innermost = match text.split(' ').collect::<Vec<_>>()[..] {
        ["time"] => Element::Time.into(),
        ["duration"] => Element::Duration.into(),
        ["enum", number, scalar] => Element::Enum(id(number)?.into(), Scalar::from_name(scalar)?).into(),
        ["text", capacity] => Shape::Text(capacity.parse().ok()?),
        ["struct", number] => Shape::Struct(id(number)?.into()),
        [scalar] => Scalar::from_name(scalar)?.into(),
        _ => return None,
    };
    Some(wrappers.into_iter().rfold(innermost, |inner, length| match length {
        Some(length) => Shape::Array(Arc::new(inner), length),
        None => Shape::Optional(Arc::new(inner)),
    }))
}
