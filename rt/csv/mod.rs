//! CSV as people save it, to records and back.
//!
//! [`preamble`] finds the header and the delimiter. After that [`row`] and [`column`] define what a row means, and
//! [`batch`] and [`quick`] are shortcuts to the same result for ordinary rows and cells. Only the former reject input.

mod batch;
mod column;
mod decoder;
mod encoder;
mod header;
mod preamble;
mod quick;
mod row;
#[cfg(test)]
mod tests;

pub use column::Column;
pub use decoder::Decoder;
pub use encoder::Encoder;

pub fn can_delimit(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t') || byte.is_ascii_punctuation() && byte != b'"'
}
