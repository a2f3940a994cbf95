//! Reads many ordinary rows at once: first where all their cells end, then one column after another.
//!
//! A row is ordinary if it is one line, has the header's width, has quotes only around cells, and holds good values.
//! The batch ends before any other.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::column::{Column, Decimals};
use super::quick::Cell;
use super::row;
use crate::descriptor::Scalar;
use crate::memory::{self, chunk};
use crate::simd;
use crate::stream::{MARGIN, Reader, Window};
use crate::value::Bits;

/// Bytes of text in a batch. The text, its index and its records fit the fastest cache together.
const SPAN: Range<usize> = 128..8 << 10;

const BLOCK: usize = 64;

pub struct Index {
    /// Where each cell begins, and after the last where the next would.
    starts: Vec<u16>,
    /// Bytes to look at next time. It shrinks after an unusual row, so that many of those do not make the scan
    /// quadratic.
    span: usize,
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
        Index { starts: vec![0; 2 * SPAN.end + 2 * BLOCK], span: SPAN.start }
    }

    /// Reads from the start of the unread text, and gives the number of rows and their length.
    pub fn read(&mut self, reader: &Reader, shape: Shape, columns: &[Column], records: &mut [u8]) -> (usize, usize) {
        let text = reader.window();
        let (cells, lines) = self.scan(text, reader.unread().len().min(self.span), shape.delimiter);
        let mut rows = whole_rows(text, &self.starts[..=cells], shape.width, lines).min(records.len() / shape.size);
        for column in columns {
            if rows > 0 {
                rows = Cells { text, starts: &self.starts, shape, column }.read(&mut records[..rows * shape.size]);
            }
        }
        let used = usize::from(self.starts[rows * shape.width]) - MARGIN;
        self.span = (2 * if rows == lines { self.span } else { used }).clamp(SPAN.start, SPAN.end);
        (rows, used)
    }

    /// Fills in the starts, and gives the numbers of cells and of lines that end within the length.
    #[inline(never)]
    fn scan(&mut self, text: &Window, length: usize, delimiter: u8) -> (usize, usize) {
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
fn whole_rows(text: &Window, starts: &[u16], width: usize, lines: usize) -> usize {
    let follows_line = |start: &u16| text[usize::from(start.wrapping_sub(1))] == b'\n';
    let rows = || starts[1..].chunks_exact(width);
    let count = rows().take_while(|row| follows_line(&row[width - 1])).count();
    // If that accounts for every line feed, none stands within a row.
    if count == lines {
        return count;
    }
    rows().take(count).take_while(|row| !row[..width - 1].iter().any(follows_line)).count()
}

/// One column's cells.
#[derive(Clone, Copy)]
struct Cells<'a> {
    text: &'a Window,
    starts: &'a [u16],
    shape: Shape,
    column: &'a Column,
}

impl Cells<'_> {
    /// Fills in the column's field, and gives the number of rows before the first that it cannot read.
    fn read(self, records: &mut [u8]) -> usize {
        use Scalar::*;
        let Column { kind, time, .. } = *self.column;
        let scalar = kind.scalar;
        let mark = match self.shape.decimals {
            Decimals::Point => b'.',
            Decimals::Either(Some(mark)) => mark.byte,
            // No cell has this, so the first mark goes to the general reader.
            Decimals::Either(None) => b'\n',
        };
        // Each use is a loop of its own, and where the type is a constant the loop has no tests of it.
        macro_rules! each {
            (|$cell:ident| $scalar:expr, $bits:expr) => {
                self.each(
                    records,
                    #[inline(always)]
                    move |$cell: Cell| Some(($scalar, $bits)),
                )
            };
        }
        match (time, scalar) {
            (Some(unit), I64) => each!(|cell| I64, cell.moment()?.count(unit, I64).ok()?),
            (Some(unit), _) => each!(|cell| scalar, cell.moment()?.count(unit, scalar).ok()?),
            _ if !kind.is_number() => each!(|cell| U8, kind.parse(cell.bytes()).ok()?),
            (_, F64) => each!(|cell| F64, cell.double(mark)?.to_bits()),
            (_, F32) => each!(|cell| F32, cell.single(mark)?.to_bits().into()),
            (_, I64) => each!(|cell| I64, cell.integer(I64).or_else(|| cell.whole_float(I64, mark))?),
            _ => each!(|cell| scalar, cell.integer(scalar).or_else(|| cell.whole_float(scalar, mark))?),
        }
    }

    fn each(self, records: &mut [u8], quick: impl Fn(Cell) -> Option<(Scalar, Bits)>) -> usize {
        let [start, next] = [0, 1].map(|after| self.starts[self.column.cell + after]);
        match Wrapping::of(Cell { text: self.text, start, end: next - 1 }) {
            None => self.each_as_is(records, quick),
            Some(wrapping) => self.each_as_is(records, move |cell| quick(wrapping.remove(cell)?)),
        }
    }

    #[inline(never)]
    fn each_as_is(self, records: &mut [u8], quick: impl Fn(Cell) -> Option<(Scalar, Bits)>) -> usize {
        let Cells { text, starts, shape, column: &Column { cell: position, offset, kind, .. } } = self;
        let [own, next] = [position, position + 1].map(|position| starts[position..].chunks_exact(shape.width));
        for (row, (record, (own, next))) in records.chunks_exact_mut(shape.size).zip(own.zip(next)).enumerate() {
            let cell = Cell { text, start: own[0], end: next[0].wrapping_sub(1) };
            if let Some((scalar, bits)) = quick(cell) {
                memory::store(record, offset, scalar, bits);
            } else if let Some(bits) = self.general(cell.bytes()) {
                memory::store(record, offset, kind.scalar, bits);
            } else {
                return row;
            }
        }
        records.len() / shape.size
    }

    /// A cell that sets the file's decimal mark must wait until all rows before it are read.
    #[cold]
    fn general(&self, cell: &[u8]) -> Option<Bits> {
        let mut decimals = self.shape.decimals;
        let bits = self.column.read(row::content(cell), &mut decimals).ok()?;
        (decimals == self.shape.decimals).then_some(bits)
    }
}

/// The quotes, space or carriage return around a column's first cell, which the others are likely to have too.
#[derive(Clone, Copy)]
struct Wrapping {
    lengths: [u16; 2],
    /// Of a cell's first two and last two bytes, those that belong to it and what they are.
    mask: u32,
    bytes: u32,
}

impl Wrapping {
    fn of(cell: Cell) -> Option<Wrapping> {
        let content = row::content(cell.bytes());
        let before = cell.bytes().element_offset(content.first()?)?;
        let after = cell.bytes().len() - before - content.len();
        if before + after == 0 || before > 2 || after > 2 {
            return None;
        }
        let mask = u32::from_le_bytes([before > 0, before > 1, after > 1, after > 0].map(|is| 0xFF * u8::from(is)));
        Some(Wrapping { lengths: [before as u16, after as u16], mask, bytes: Wrapping::ends(cell) & mask })
    }

    #[inline(always)]
    fn ends(cell: Cell) -> u32 {
        u32::from(u16::from_le_bytes(*cell.head())) | u32::from(u16::from_le_bytes(*cell.tail())) << 16
    }

    #[inline(always)]
    fn remove(self, cell: Cell) -> Option<Cell> {
        let [before, after] = self.lengths;
        let is_wrapped = cell.length() > before + after && Wrapping::ends(cell) & self.mask == self.bytes;
        is_wrapped.then(|| cell.without(before, after))
    }
}
