//! Reads many ordinary rows at once: first where all their cells end, then one column after another.
//!
//! A row is ordinary if it is one line, has the header's width, has quotes only around cells, and holds good values.
//! The batch ends before any other.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::column::{Column, Decimals};
use super::{quick, row};
use crate::descriptor::Scalar;
use crate::memory::{self, chunk};
use crate::simd;
use crate::stream::MARGIN;
use crate::value::Bits;

/// Bytes of text in a batch. The text, its index and its records fit the fastest cache together.
const WINDOW: Range<usize> = 128..8 << 10;

const BLOCK: usize = 64;

pub struct Index {
    /// Where each cell begins, and after the last where the next would.
    starts: Vec<u16>,
    /// Bytes to look at next time. It shrinks after an unusual row, so that many of those do not make the scan
    /// quadratic.
    window: usize,
}

/// What the rows look like, and the records that they become.
#[derive(Clone, Copy)]
pub struct Shape {
    pub delimiter: u8,
    pub decimals: Decimals,
    /// Cells in a row.
    pub width: usize,
    /// Bytes in a record.
    pub size: usize,
}

impl Index {
    pub fn new() -> Index {
        Index { starts: vec![0; WINDOW.end + 2 * BLOCK], window: WINDOW.start }
    }

    /// Reads from the start of a text with margins, and gives the number of rows and their length.
    pub fn read(&mut self, text: &[u8], shape: Shape, columns: &[Column], records: &mut [u8]) -> (usize, usize) {
        let length = (text.len() - 2 * MARGIN).min(self.window);
        let (cells, lines) = self.scan(text, length, shape.delimiter);
        let starts = &self.starts[..=cells];
        let found = whole_rows(text, starts, shape.width, lines);
        let mut rows = found.min(records.len() / shape.size);
        for column in columns {
            let (starts, records) = (&starts[..=rows * shape.width], &mut records[..rows * shape.size]);
            rows = Cells { text, starts, shape, column }.read(records);
        }
        let used = usize::from(starts[rows * shape.width]) - MARGIN;
        let window = 2 * if rows == lines && cells > 0 { self.window } else { used };
        self.window = window.clamp(WINDOW.start, WINDOW.end);
        (rows, used)
    }

    /// Fills in the starts, and gives the numbers of cells and of lines that end within the length.
    fn scan(&mut self, text: &[u8], length: usize, delimiter: u8) -> (usize, usize) {
        self.starts[0] = MARGIN as u16;
        let (mut cells, mut lines, mut quoting) = (0, 0, Quoting { inside: 0, may_open: 1 });
        for at in (MARGIN..MARGIN + length).step_by(BLOCK) {
            let block = chunk(text, at);
            let line_ends = simd::positions(block, b'\n');
            let (ends, unusual) = quoting.cell_ends(block, simd::positions(block, delimiter), line_ends);
            let valid = (MARGIN + length - at).min(unusual.trailing_zeros() as usize);
            let mask = u64::MAX.unbounded_shr((BLOCK - valid) as u32);
            cells += list_bits(ends & mask, at + 1, &mut self.starts[1 + cells..]);
            lines += (line_ends & mask).count_ones() as usize;
            if valid < BLOCK {
                break;
            }
        }
        (cells, lines)
    }
}

/// What one block's quotes leave to the next.
struct Quoting {
    /// All ones inside quotes.
    inside: u64,
    /// 1 after the end of a cell or a closing quote.
    may_open: u64,
}

impl Quoting {
    /// Gives the bits at which cells end, and those from which only the general reader knows.
    #[inline(always)]
    fn cell_ends(&mut self, block: &[u8; BLOCK], delimiters: u64, line_ends: u64) -> (u64, u64) {
        let (quotes, ends) = (simd::positions(block, b'"'), delimiters | line_ends);
        let may_open = (ends | quotes) << 1 | core::mem::replace(&mut self.may_open, (ends | quotes) >> 63);
        if quotes | self.inside == 0 {
            return (ends, 0);
        }
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        (ends & !inside, inside & (line_ends | quotes & !may_open))
    }
}

/// Writes `base` plus the position of each set bit, and gives their number. It goes by eights and writes past the
/// last, because a branch for each bit would be mispredicted.
#[inline(always)]
fn list_bits(mut bits: u64, base: usize, out: &mut [u16]) -> usize {
    let count = bits.count_ones() as usize;
    for eight in out[..BLOCK].as_chunks_mut::<8>().0 {
        for slot in eight {
            *slot = (base + bits.trailing_zeros() as usize) as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

/// How many of the first rows have the width.
fn whole_rows(text: &[u8], starts: &[u16], width: usize, lines: usize) -> usize {
    let follows_line = |start: &u16| text[usize::from(*start) - 1] == b'\n';
    let rows = || starts[1..].chunks_exact(width);
    let count = rows().take_while(|row| follows_line(&row[width - 1])).count();
    // If that accounts for every line feed, none stands within a row.
    if count == lines {
        return count;
    }
    rows().take(count).take_while(|row| !row[..width - 1].iter().any(follows_line)).count()
}

/// One column's cells.
struct Cells<'a> {
    text: &'a [u8],
    starts: &'a [u16],
    shape: Shape,
    column: &'a Column,
}

impl Cells<'_> {
    /// Fills in the column's field, and gives the number of rows before the first that it cannot read.
    fn read(&self, records: &mut [u8]) -> usize {
        let Column { kind, time, .. } = *self.column;
        let (text, scalar) = (self.text, kind.scalar);
        let mark = match self.shape.decimals {
            Decimals::Point => b'.',
            Decimals::Either(Some(mark)) => mark.byte,
            // No ordinary cell has this, so the first mark goes to the general reader.
            Decimals::Either(None) => b'\n',
        };
        // Each arm is a loop of its own, and where the type is a constant the loop has no tests of it.
        match (time, scalar) {
            (Some(unit), _) => self.each(records, scalar, |cell| quick::moment(text, cell)?.count(unit, scalar).ok()),
            _ if !kind.is_number() => self.each(records, Scalar::U8, |cell| kind.parse(&text[cell]).ok()),
            (_, Scalar::F64) => self.each(records, Scalar::F64, |cell| Some(quick::double(text, cell, mark)?.to_bits())),
            (_, Scalar::F32) => {
                self.each(records, Scalar::F32, |cell| Some(quick::single(text, cell, mark)?.to_bits().into()))
            }
            (_, Scalar::I64) => self.each(records, Scalar::I64, |cell| quick::integer(text, cell, Scalar::I64)),
            (_, Scalar::U64) => self.each(records, Scalar::U64, |cell| quick::integer(text, cell, Scalar::U64)),
            _ => self.each(records, scalar, |cell| quick::integer(text, cell, scalar)),
        }
    }

    #[inline(always)]
    fn each(&self, records: &mut [u8], scalar: Scalar, quick: impl Fn(Range<usize>) -> Option<Bits>) -> usize {
        let Cells { text, starts, shape, column } = *self;
        let rows = records.len() / shape.size;
        for row in 0..rows {
            let at = row * shape.width + column.cell;
            let (start, end) = (usize::from(starts[at]), usize::from(starts[at + 1]) - 1);
            let cell = start..end - usize::from(text[end - 1] == b'\r');
            let Some(bits) = quick(cell).or_else(|| self.general(start..end)) else { return row };
            memory::store(records, row * shape.size + column.offset, scalar, bits);
        }
        rows
    }

    /// A cell that sets the file's decimal mark must wait until all rows before it are read.
    #[inline(never)]
    fn general(&self, cell: Range<usize>) -> Option<Bits> {
        let mut decimals = self.shape.decimals;
        let bits = self.column.read(row::content(&self.text[cell]), &mut decimals).ok()?;
        (decimals == self.shape.decimals).then_some(bits)
    }
}
