//! The `'` that keeps a spreadsheet from running written text as a formula.

use crate::value::is_decimal;

/// Whether a text is written with one more `'` in front.
pub fn needs_guard(text: &[u8]) -> bool {
    let first = text.iter().find(|&&byte| byte != b'\'');
    text.len() >= 2 && first.is_some_and(|first| b"=+-@\t\r".contains(first)) && !is_decimal(text)
}

/// The text that a cell was written for.
pub fn without_guard(cell: &[u8]) -> &[u8] {
    cell.strip_prefix(b"'").filter(|text| needs_guard(text)).unwrap_or(cell)
}
