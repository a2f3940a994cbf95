//! Splits one row into cells, whatever it holds.
//!
//! A quote opens a quoted cell only at the cell's start, after any spaces. Elsewhere it is text, as in `5" pipe`.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use crate::decoder::MAX_ROW;
use crate::value::{is_decimal, with_ascii_minus};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs, as between aligned columns.
    Blanks,
    /// Each of [`Delimiter::USUAL`], to find the end of a row before the file has shown which it uses.
    Any,
}

impl Delimiter {
    pub const COMMA: Delimiter = Delimiter::Byte(b',');
    /// A number may hold a comma, but never a tab or a semicolon, so those are the better evidence.
    pub const USUAL: [Delimiter; 3] = [Delimiter::Byte(b'\t'), Delimiter::Byte(b';'), Delimiter::COMMA];

    pub fn of(byte: u8) -> Option<Delimiter> {
        match byte {
            b' ' => Some(Delimiter::Blanks),
            _ => (byte == b'\t' || byte.is_ascii_punctuation() && byte != b'"').then_some(Delimiter::Byte(byte)),
        }
    }

    #[inline]
    fn is(self, byte: u8) -> bool {
        match self {
            Delimiter::Byte(own) => own == byte,
            Delimiter::Blanks => byte == b' ' || byte == b'\t',
            Delimiter::Any => Delimiter::USUAL.contains(&Delimiter::Byte(byte)),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    CellStart,
    Bare,
    Quoted,
    /// After a quote that closes the cell, unless another follows at once.
    AtQuote,
    Closed,
}

/// Why a row has no end. What follows it cannot be trusted either.
#[derive(Clone, Copy)]
pub enum Runaway {
    TooLong { in_quotes: bool },
    UnclosedQuote,
}

/// A row as far as it has been scanned. The scan goes on from there when more text comes, so it stays linear.
#[derive(Default)]
pub struct RowScanner {
    /// Where the delimiter or line feed after each cell is.
    ends: Vec<u32>,
    scanned: usize,
    state: State,
    cell_spans_lines: bool,
}

/// A whole row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// With the line feed.
    pub text: &'a [u8],
    ends: &'a [u32],
}

impl RowScanner {
    /// Splits a row whose line feed is the last byte of `text`.
    pub fn of(text: &[u8], delimiter: Delimiter) -> Option<RowScanner> {
        let mut scanner = RowScanner::default();
        (scanner.scan(text, delimiter, true).ok()? && scanner.scanned == text.len()).then_some(scanner)
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        *self = RowScanner { ends: core::mem::take(&mut self.ends), ..RowScanner::default() };
    }

    /// Scans on in the text that begins with the row, and tells whether that is complete.
    pub fn scan(&mut self, text: &[u8], delimiter: Delimiter, has_ended: bool) -> Result<bool, Runaway> {
        use State::*;
        for (at, &byte) in text.iter().enumerate().skip(self.scanned) {
            if at >= MAX_ROW && !matches!((at - MAX_ROW, byte), (0, b'\r') | (0 | 1, b'\n')) {
                return Err(Runaway::TooLong { in_quotes: self.state == Quoted });
            }
            let is_padding = self.state == CellStart && delimiter == Delimiter::Blanks;
            self.state = match (self.state, byte) {
                (Quoted, b'"') => AtQuote,
                (Quoted, b'\n') => {
                    self.cell_spans_lines = true;
                    Quoted
                }
                (Quoted, _) | (CellStart | AtQuote, b'"') => Quoted,
                (_, b'\n') => {
                    self.ends.extend((!is_padding || self.ends.is_empty()).then_some(at as u32));
                    self.scanned = at + 1;
                    return Ok(true);
                }
                _ if delimiter.is(byte) && !is_padding => {
                    self.ends.push(at as u32);
                    self.cell_spans_lines = false;
                    CellStart
                }
                (CellStart, _) if byte.is_ascii_whitespace() => CellStart,
                (AtQuote | Closed, _) if byte.is_ascii_whitespace() => Closed,
                // That quote was meant to open a cell of a later row, and the rows between would be lost.
                (AtQuote | Closed, _) if self.cell_spans_lines => return Err(Runaway::UnclosedQuote),
                _ => Bare,
            };
        }
        self.scanned = text.len();
        if has_ended && self.state == Quoted { Err(Runaway::UnclosedQuote) } else { Ok(false) }
    }

    /// The cells that have ended so far.
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The complete row with which the text begins.
    pub fn row<'a>(&'a self, text: &'a [u8]) -> Row<'a> {
        Row { text: &text[..self.scanned], ends: &self.ends }
    }
}

impl<'a> Row<'a> {
    pub fn width(self) -> usize {
        self.ends.len()
    }

    /// Where a cell begins.
    pub fn start(self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] as usize + 1)
    }

    /// A cell as it was written.
    pub fn raw(self, index: usize) -> &'a [u8] {
        &self.text[self.start(index)..self.ends[index] as usize]
    }

    pub fn cell(self, index: usize) -> &'a [u8] {
        content(self.raw(index))
    }

    pub fn cells(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).map(move |index| self.cell(index))
    }

    /// Whether it is a blank line or a row of empty cells. A `""` that stands alone is neither.
    pub fn is_empty(self) -> bool {
        self.cells().all(<[u8]>::is_empty) && (self.width() > 1 || self.text.trim_ascii().is_empty())
    }

    pub fn numbers(self) -> usize {
        self.cells().filter(|cell| is_number(cell)).count()
    }
}

/// A cell without its quotes and outer spaces. Quotes within it stay doubled.
#[inline]
pub fn content(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        bare => bare,
    }
}

/// A cell as text, where spaces within quotes count.
pub fn text(cell: &[u8]) -> Cow<'_, [u8]> {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] if inner.contains(&b'"') => {
            let mut is_second = false;
            let is_kept = |&byte: &u8| {
                let is_repeat = is_second && byte == b'"';
                is_second = byte == b'"' && !is_repeat;
                !is_repeat
            };
            inner.iter().copied().filter(is_kept).collect()
        }
        [b'"', inner @ .., b'"'] | inner => inner.into(),
    }
}

/// Whether a cell is a number, date or time in any notation, and so no name or unit.
pub fn is_number(cell: &[u8]) -> bool {
    let cell = with_ascii_minus(cell);
    let is_numeral = |byte: &u8| byte.is_ascii_digit() || b"+-.,:/ ".contains(byte);
    let is_hex = matches!(&*cell, [b'0', b'x' | b'X', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit));
    let digits = cell.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_mostly_digits = cell.first().is_some_and(u8::is_ascii_digit) && 2 * digits > cell.len();
    digits > 0 && (cell.iter().all(is_numeral) || is_mostly_digits || is_hex || is_decimal(&cell))
}
