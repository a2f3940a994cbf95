//! Reads many ordinary rows at once: first where all their cells end, then one column after another.
//!
//! A row is ordinary if it is one line, has the table's width, has quotes only around cells, holds good values, and
//! tells nothing new of decimal marks. The batch ends before any other.

use core::ops::Range;

use super::decimals::Decimals;
use super::header::may_name;
use super::row::{self, Delimiter};
use super::separators::{BLOCK, scan, whole_rows};
use super::table::Table;
use super::wrapping::Wrapping;
use crate::buffer::{Buffer, MARGIN, Window};
use crate::cell::{Cell, Specialised};
use crate::decoder::{Scratch, Shortcut};
use crate::memory::chunk;
use crate::simd;

/// Bytes of text in a batch. The text, its index and its records fit the fastest cache together.
const SPAN: Range<usize> = 128..8 << 10;

impl Shortcut for Table {
    fn read_rows(&self, buffer: &mut Buffer, scratch: &mut Scratch, records: &mut [u8]) -> usize {
        let (Delimiter::Byte(delimiter), Some(width)) = (self.delimiter, self.width) else { return 0 };
        let Scratch { offsets: starts, span } = scratch;
        starts.resize(2 * SPAN.end + 2 * BLOCK, 0);
        let first_line = buffer.unread().iter().take(SPAN.end).position(|&byte| byte == b'\n');
        let Some(first_line) = first_line else { return 0 };
        let (text, length) = (buffer.window(0), buffer.unread().len().min((first_line + 1).max(*span)));
        let (cells, lines) = scan(starts, text, length, delimiter);
        let rows = whole_rows(text, &starts[..=cells], width, lines).min(records.len() / self.schema.size);

        let mut grid = Grid { table: self, text, starts, width, rows };
        grid.stop_at_unusual_rows(length);
        for column in 0..self.positions.len() {
            if grid.rows > 0 {
                grid.rows = Cells { grid, column, records }.read();
            }
        }
        let (rows, used) = (grid.rows, usize::from(starts[grid.rows * width]) - MARGIN);
        // It shrinks after an unusual row, so that many of those do not make the scan quadratic.
        *span = (2 * if rows == lines { *span } else { used }).clamp(SPAN.start, SPAN.end);
        buffer.consume(used);
        rows
    }
}

/// The first rows of a text, whose cells have been found.
#[derive(Clone, Copy)]
struct Grid<'a> {
    table: &'a Table,
    text: &'a Window,
    /// Where each cell begins, and after the last where the next would.
    starts: &'a [u16],
    width: usize,
    rows: usize,
}

impl<'a> Grid<'a> {
    fn cell(self, row: usize, cell: usize) -> Cell<'a> {
        let [start, next] = [0, 1].map(|after| self.starts[row * self.width + cell + after]);
        Cell { text: self.text, start, end: next - 1 }
    }

    fn stop_at(&mut self, cell: usize, is_unusual: impl Fn(&[u8]) -> bool) {
        self.rows = (0..self.rows).take_while(|&row| !is_unusual(row::content(self.cell(row, cell).bytes()))).count();
    }

    /// Looks for what reading the columns would not show, in a text of this length.
    fn stop_at_unusual_rows(&mut self, length: usize) {
        let Table { schema, header, positions, named_width, decimals, .. } = self.table;
        for surplus in named_width.unwrap_or(self.width)..self.width {
            self.stop_at(surplus, |cell| !cell.is_empty());
        }
        if schema.is_all_text() && header.is_some() {
            // Only the general reader knows a later header from a record.
            let first = schema.columns[0].choice.unwrap_or(schema.columns[0].part.title().as_bytes());
            (0..self.width).for_each(|cell| self.stop_at(cell, |cell| may_name(cell, first)));
        }
        let (text, blocks) = (self.text, (MARGIN..MARGIN + length).step_by(BLOCK));
        let is_new = |&mark: &u8| {
            decimals.settled() != Some(mark) && blocks.clone().any(|at| simd::positions(chunk(text, at), mark) != 0)
        };
        if matches!(decimals, Decimals::Open { .. }) && b".,".iter().any(is_new) {
            // A column of decimals sees to itself.
            let is_decimal =
                |cell| positions.iter().zip(schema.columns).any(|(at, column)| at.cell == cell && column.is_decimal());
            for cell in (0..self.width).filter(|&cell| !is_decimal(cell)) {
                self.stop_at(cell, |cell| {
                    let mut after = *decimals;
                    after.observe(cell).is_err() || after != *decimals
                });
            }
        }
    }
}

/// One column's cells, and the records that they go to.
struct Cells<'a> {
    grid: Grid<'a>,
    column: usize,
    records: &'a mut [u8],
}

impl Specialised for Cells<'_> {
    type Output = usize;

    fn run(self, read: impl Fn(Cell, &mut [u8]) -> Option<()>) -> usize {
        match Wrapping::of(self.grid.cell(0, self.grid.table.positions[self.column].cell)) {
            None => self.each(read),
            Some(wrapping) => self.each(move |cell, record| read(wrapping.remove(cell)?, record)),
        }
    }
}

impl Cells<'_> {
    /// Fills in the column's part of each record, and gives the number of rows before the first that it cannot read.
    fn read(self) -> usize {
        let Grid { table, rows, .. } = self.grid;
        let (column, index) = (&table.schema.columns[self.column], self.column);
        if table.positions[index].clock.is_some() {
            return self.each(|_, _| None);
        }
        let Cells { grid, records, .. } = self;
        if column.part.presence.is_some() {
            records
                .chunks_exact_mut(table.schema.size)
                .take(rows)
                .for_each(|record| column.part.set_present(record, true));
        }
        // No cell holds a line feed, so until the mark is settled each one goes to the general reader.
        let rows = column.specialise(table.decimals.settled().unwrap_or(b'\n'), Cells { grid, column: index, records });
        if !column.missing.is_empty() {
            for (row, record) in records.chunks_exact_mut(table.schema.size).take(rows).enumerate() {
                if column.means_none(&table.content(index, grid.cell(row, table.positions[index].cell).bytes(), None)) {
                    column.part.store_none(record);
                }
            }
        }
        rows
    }

    #[inline(never)]
    fn each(self, quick: impl Fn(Cell, &mut [u8]) -> Option<()>) -> usize {
        let Cells { grid: grid @ Grid { table, text, starts, width, rows }, column, records } = self;
        let (position, size) = (table.positions[column].cell, table.schema.size);
        let [own, next] = [position, position + 1].map(|position| starts[position..].chunks_exact(width));
        for (row, (record, (own, next))) in records[..rows * size].chunks_exact_mut(size).zip(own.zip(next)).enumerate()
        {
            let cell = Cell { text, start: own[0], end: next[0].wrapping_sub(1) };
            if quick(cell, record).is_none() && !read_generally(&grid, column, row, record) {
                return row;
            }
        }
        rows
    }
}

/// Tells whether the cell is ordinary.
#[cold]
fn read_generally(grid: &Grid, column: usize, row: usize, record: &mut [u8]) -> bool {
    let (table, mut decimals) = (grid.table, grid.table.decimals);
    let (position, cell) = (table.positions[column], |cell| grid.cell(row, cell).bytes());
    let content = table.content(column, cell(position.cell), position.clock.map(cell));
    let may_be_blank_line = content.is_empty() && grid.width == 1;
    !may_be_blank_line
        && decimals.observe(row::content(cell(position.cell))).is_ok()
        && table.read_content(column, &content, &mut decimals, record).is_ok()
        && decimals == table.decimals
}
