//! Turns the text that a reader holds into batches of records, and bad rows into messages.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::batch::{Index, Shape};
use super::column::{Column, Decimals};
use super::preamble::{File, Preamble, Table};
use super::row::{self, Row, Runaway};
use crate::console::{Problem, counted, listed};
use crate::memory::{self, Block};
use crate::stream::{Next, Reader};

/// Bytes of records at which a batch is handed on. There is room for several times as many.
const BATCH: usize = 8 << 10;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub struct Decoder {
    name: String,
    columns: Vec<Column>,
    line_ends: LineEnds,
    /// Until the first record.
    preamble: Option<Preamble>,
    shape: Shape,
    /// What the header calls each column.
    names: Option<Vec<String>>,
    /// The line at which `row` begins.
    line: u64,
    row: Row,
    index: Index,
    records: Block,
    /// The bytes of `records` that are not used yet.
    pending: Range<usize>,
    /// The index and line of each record that begins a run of one record a line.
    runs: Vec<(usize, u64)>,
    /// What is wrong after the pending records.
    held: Option<Next>,
}

/// The first line end decides whether a carriage return alone is one. Elsewhere it may be text in an ignored cell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    Unknown,
    Feed,
    Return,
}

impl Decoder {
    pub fn new(name: String, columns: Vec<Column>, size: usize, delimiter: Option<u8>) -> Decoder {
        Decoder {
            name,
            line_ends: LineEnds::Unknown,
            preamble: Some(Preamble::new(&columns, delimiter)),
            shape: Shape { delimiter: b',', decimals: Decimals::Point, width: columns.len(), size },
            columns,
            names: None,
            line: 1,
            row: Row::default(),
            index: Index::new(),
            records: Block::new(6 * BATCH + size),
            pending: 0..0,
            runs: Vec::new(),
            held: None,
        }
    }

    pub fn records(&self) -> &[u8] {
        &self.records[self.pending.clone()]
    }

    pub fn consume(&mut self, length: usize) {
        self.pending.start += length;
    }

    /// The line of one of the pending records.
    pub fn line_of(&self, index: u64) -> u64 {
        let index = self.pending.start / self.shape.size + index as usize;
        let (first, line) = self.runs[self.runs.partition_point(|&(first, _)| first <= index) - 1];
        line + (index - first) as u64
    }

    /// Prepares new text, so that every row ends in a line feed and the first has no byte-order mark.
    pub fn on_read(&mut self, reader: &mut Reader, count: usize) {
        let mut fresh = reader.unread().len() - count;
        if self.line_ends == LineEnds::Unknown {
            let from_return = &reader.unread()[fresh.saturating_sub(1)..];
            let from_return = &from_return[from_return.iter().take_while(|byte| !b"\r\n".contains(byte)).count()..];
            self.line_ends = match from_return.iter().find(|&&byte| byte != b'\r') {
                Some(b'\n') => LineEnds::Feed,
                Some(_) => LineEnds::Return,
                None if reader.has_ended || reader.unread().len() > row::LIMIT => LineEnds::Feed,
                None => return,
            };
            if reader.unread().starts_with(BYTE_ORDER_MARK) {
                reader.consume(BYTE_ORDER_MARK.len());
            }
            fresh = 0;
        }
        if self.line_ends == LineEnds::Return {
            reader.unread_mut()[fresh..].iter_mut().for_each(|byte| *byte = if *byte == b'\r' { b'\n' } else { *byte });
        }
        if reader.has_ended && !reader.unread().ends_with(b"\n") {
            reader.append(b'\n');
        }
    }

    /// The pipe has nothing more for now.
    pub fn on_idle(&mut self, reader: &mut Reader) -> Next {
        let mut file = File { name: &self.name, text: reader.unread(), columns: &mut self.columns };
        match self.preamble.as_ref().filter(|preamble| preamble.seems_past_header(&file)) {
            None => Next::Idle,
            Some(preamble) => match preamble.give_up(&mut file) {
                Ok(table) => {
                    self.begin_table(reader, table);
                    Next::Later
                }
                Err(problem) => Next::Failure(problem),
            },
        }
    }

    /// Replaces the pending records. Gives `None` if there is no whole row.
    pub fn decode(&mut self, reader: &mut Reader) -> Option<Next> {
        self.pending = 0..0;
        self.runs.clear();
        if self.held.is_none() && self.line_ends != LineEnds::Unknown {
            self.held = match self.pass_preamble(reader) {
                Ok(true) => self.read_rows(reader).err(),
                Ok(false) => None,
                Err(problem) => Some(Next::Failure(problem)),
            };
        }
        if self.pending.is_empty() { self.held.take() } else { Some(Next::Records) }
    }

    /// Tells whether the records have begun.
    fn pass_preamble(&mut self, reader: &mut Reader) -> Result<bool, Problem> {
        while let Some(preamble) = &mut self.preamble {
            let mut file = File { name: &self.name, text: reader.unread(), columns: &mut self.columns };
            let table = match self.row.scan(&file.text[preamble.judged..], preamble.delimiters(), reader.has_ended) {
                Ok(true) => preamble.judge(&mut file, self.line, &self.row)?,
                Ok(false) if !reader.has_ended => return Ok(false),
                Err(runaway) if preamble.first_title().is_none() => return Err(self.runaway(runaway)),
                Ok(false) | Err(_) => Some(preamble.give_up(&mut file)?),
            };
            if let Some(table) = table {
                self.begin_table(reader, table);
            } else {
                if preamble.first_title().is_none() {
                    reader.consume(core::mem::take(&mut preamble.judged));
                }
                self.pass_row();
            }
        }
        Ok(true)
    }

    fn begin_table(&mut self, reader: &mut Reader, Table { delimiter, header, start }: Table) {
        let first_unread = self.preamble.take().and_then(|preamble| preamble.first_title()).unwrap_or(self.line);
        self.line = first_unread + line_feeds(&reader.unread()[..start]);
        reader.consume(start);
        self.row.clear();
        let width = header.as_ref().map_or(self.columns.len(), |(_, width)| *width);
        self.shape = Shape { delimiter, decimals: Decimals::beside(delimiter), width, ..self.shape };
        self.names = header.map(|(names, _)| names);
    }

    fn read_rows(&mut self, reader: &mut Reader) -> Result<(), Next> {
        while self.pending.end < BATCH {
            // A row that the general reader has begun is its to finish.
            if self.row.length() == 0 {
                let room = &mut self.records[self.pending.end..];
                let (rows, length) = self.index.read(reader, self.shape, &self.columns, room);
                if rows > 0 {
                    self.add_records(rows);
                    self.line += rows as u64;
                    reader.consume(length);
                    continue;
                }
            }
            let scanned = self.row.scan(reader.unread(), [self.shape.delimiter; 3], reader.has_ended);
            if !scanned.map_err(|runaway| Next::Failure(self.runaway(runaway)))? {
                break;
            }
            let read = self.read_row(reader.unread());
            reader.consume(self.row.length());
            self.pass_row();
            read.map_err(Next::BadRow)?;
        }
        Ok(())
    }

    fn read_row(&mut self, text: &[u8]) -> Result<(), Problem> {
        if self.row.is_blank(text) {
            return Ok(());
        }
        if self.row.width() != self.shape.width {
            return Err(self.wrong_width());
        }
        let mut decimals = self.shape.decimals;
        for (index, column) in self.columns.iter().enumerate() {
            let cell = self.row.cell(text, column.cell);
            match column.read(cell, &mut decimals) {
                Ok(bits) => {
                    memory::store(&mut self.records, self.pending.end + column.offset, column.kind.scalar, bits)
                }
                Err(refusal) => {
                    let (cause, help) = column.explain(cell, refusal);
                    let line = self.line + line_feeds(&text[..self.row.start(column.cell)]);
                    return Err(self
                        .problem(line, &format!("{}: {cause}", self.column_name(index)))
                        .with("help", help));
                }
            }
        }
        self.shape.decimals = decimals;
        self.add_records(1);
        Ok(())
    }

    fn add_records(&mut self, count: usize) {
        self.runs.push((self.pending.end / self.shape.size, self.line));
        self.pending.end += count * self.shape.size;
    }

    fn pass_row(&mut self) {
        self.line += 1 + self.row.inner_lines;
        self.row.clear();
    }

    fn column_name(&self, index: usize) -> String {
        let Column { field, cell, header, .. } = self.columns[index];
        match &self.names {
            Some(names) if header == field.as_bytes() => format!("column {} ({})", cell + 1, names[index]),
            Some(names) => format!("column {} ({}, for field {field})", cell + 1, names[index]),
            None => format!("column {} (field {field})", cell + 1),
        }
    }

    fn wrong_width(&self) -> Problem {
        let (found, wanted) = (self.row.width(), self.shape.width);
        let norm = match self.names {
            Some(_) => format!("the header has {wanted}"),
            None => format!(
                "without a header it needs {wanted}: {}",
                listed(self.columns.iter().map(|column| column.field))
            ),
        };
        let lacking = self.columns.iter().position(|column| column.cell >= found);
        let column =
            lacking.map_or_else(|| format!("column {}", found.min(wanted) + 1), |index| self.column_name(index));
        let may_be_decimal = wanted == 1 && found == 2 && self.shape.delimiter == b',';
        self.problem(self.line, &format!("{column}: the row has {}, but {norm}", counted(found as u64, "cell")))
            .with("help", may_be_decimal.then(|| "if that is a decimal comma, give --delimiter ';'".into()))
    }

    fn runaway(&self, runaway: Runaway) -> Problem {
        let cause = match runaway {
            Runaway::TooLong { in_quotes: false } => "the row is longer than the limit of 16 MiB",
            Runaway::TooLong { in_quotes: true } => "a quote is still unclosed at the limit of 16 MiB for a row",
            Runaway::UnclosedQuote => "the cell has an unclosed quote",
        };
        self.problem(self.line, &format!("column {}: {cause}", self.row.width() + 1))
    }

    fn problem(&self, line: u64, cause: &str) -> Problem {
        Problem::bad_input(&format!("{}:{line}", self.name), cause)
    }
}

fn line_feeds(text: &[u8]) -> u64 {
    text.iter().filter(|&&byte| byte == b'\n').count() as u64
}
