//! Splits one row into cells, whatever it holds.
//!
//! A quote opens a quoted cell only at the cell's start, after any spaces. Elsewhere it is text, as in `5" pipe`.

use alloc::vec::Vec;

/// The most bytes in a row, without its line end.
pub const LIMIT: usize = 16 << 20;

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
pub struct Row {
    /// Where the delimiter or line feed after each cell is.
    ends: Vec<u32>,
    scanned: usize,
    state: State,
    cell_spans_lines: bool,
    /// Line feeds inside quotes.
    pub inner_lines: u64,
}

impl Row {
    /// Splits a row whose line feed is the last byte of `text`.
    pub fn of(text: &[u8], delimiter: u8) -> Option<Row> {
        let mut row = Row::default();
        (row.scan(text, [delimiter; 3], true).ok()? && row.length() == text.len()).then_some(row)
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        *self = Row { ends: core::mem::take(&mut self.ends), ..Row::default() };
    }

    /// Scans on in the text that begins with this row, and tells whether the row is complete.
    pub fn scan(&mut self, text: &[u8], delimiters: [u8; 3], has_ended: bool) -> Result<bool, Runaway> {
        use State::*;
        for (at, &byte) in text.iter().enumerate().skip(self.scanned) {
            if at >= LIMIT && !matches!((at - LIMIT, byte), (0, b'\r') | (0 | 1, b'\n')) {
                return Err(Runaway::TooLong { in_quotes: self.state == Quoted });
            }
            self.state = match (self.state, byte) {
                (Quoted, b'"') => AtQuote,
                (Quoted, b'\n') => {
                    self.inner_lines += 1;
                    self.cell_spans_lines = true;
                    Quoted
                }
                (Quoted, _) | (CellStart | AtQuote, b'"') => Quoted,
                (_, b'\n') => {
                    self.ends.push(at as u32);
                    self.scanned = at + 1;
                    return Ok(true);
                }
                _ if delimiters.contains(&byte) => {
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

    /// Bytes in a complete row, with its line feed.
    pub fn length(&self) -> usize {
        self.scanned
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// Where a cell begins.
    pub fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] as usize + 1)
    }

    pub fn cell<'a>(&self, text: &'a [u8], index: usize) -> &'a [u8] {
        content(&text[self.start(index)..self.ends[index] as usize])
    }

    pub fn cells<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).map(|index| self.cell(text, index))
    }

    pub fn is_blank(&self, text: &[u8]) -> bool {
        self.cells(text).all(<[u8]>::is_empty)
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
