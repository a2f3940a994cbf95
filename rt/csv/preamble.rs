//! The rows before the first record: Excel's `sep=` line, titles, and the header, which settles the delimiter.
//!
//! Each row is judged as it comes, so that a live pipe needs no look-ahead. A row that names every field is the header,
//! and a first row that is a good record begins a file without one. Any other row is kept as a title, until a header
//! comes or the titles look like data. They then serve only to say what is wrong.

use alloc::vec::Vec;
use core::ops::Range;

use super::header::Labels;
use super::message;
use super::row::{Delimiter, Row, RowScanner, is_number};
use super::split::Split;
use super::table::{Schema, Table};
use crate::console::Problem;
use crate::decoder::{MAX_ROW, Text, line_feeds};

/// How far down a header may stand, in rows that are not blank.
const MAX_TITLES: usize = 10_000;
/// More titles than this that hold mostly numbers are data.
const MAX_NUMERIC_TITLES: usize = 20;

pub struct Preamble {
    schema: Schema,
    /// From `--delimiter` or `sep=`.
    delimiter: Option<Delimiter>,
    /// Places in the unread text.
    titles: Vec<Range<usize>>,
    /// Indices of the titles that hold mostly numbers.
    numeric: Vec<usize>,
    /// A title whose words name every field, and its table. It is the header if a record follows that is aligned alike.
    aligned: Option<(usize, Table)>,
    /// Bytes of unread text that have been judged.
    pub judged: usize,
}

/// The table that has begun. The unread text now starts at its first row.
pub struct Opening {
    pub table: Table,
    /// The titles that would be records of it: the line of each, and its [`pattern`].
    pub suspects: Vec<(u64, u64)>,
}

impl Preamble {
    pub fn new(schema: Schema) -> Preamble {
        let delimiter = schema.dialect.delimiter;
        Preamble { schema, delimiter, titles: Vec::new(), numeric: Vec::new(), aligned: None, judged: 0 }
    }

    /// What may end a cell of the next row.
    pub fn delimiter(&self) -> Delimiter {
        self.delimiter.unwrap_or(Delimiter::Any)
    }

    pub fn has_titles(&self) -> bool {
        !self.titles.is_empty()
    }

    /// Judges the next row of the unread text, which has this length.
    pub fn judge(&mut self, labels: &Labels, text: &mut Text, length: usize) -> Result<Option<Opening>, Problem> {
        let range = self.judged..self.judged + length;
        let bytes = &text.buffer.unread()[range.clone()];
        self.judged = range.end;
        if range.start == 0 {
            let declared = declared_delimiter(bytes);
            if declared.is_some() || bytes.trim_ascii().is_empty() {
                self.delimiter = self.delimiter.or(declared);
                text.pass(core::mem::take(&mut self.judged));
                return Ok(None);
            }
            text.foreign_format().map_or(Ok(()), Err)?;
        }
        let splits = Split::all(bytes, self.delimiter);
        if splits.iter().any(|split| split.row().is_empty()) {
            return if self.judged > MAX_ROW { self.give_up(labels, text).map(Some) } else { Ok(None) };
        }

        let line = || text.line + line_feeds(&text.buffer.unread()[..range.start]);
        let as_header =
            |split: &Split, naming| split.table(self.schema, naming).map_err(|cause| cause.at(text, line()));
        let (firm, aligned) = splits.split_at(splits.partition_point(|split| split.is_firm(self.delimiter)));
        let header = |splits| Split::best_header(splits, labels).filter(|(_, naming)| naming.is_complete());
        if let Some((split, naming)) = header(firm).filter(|(_, naming)| naming.names > 0) {
            let table = as_header(split, naming)?;
            return Ok(Some(self.open(text, table, self.titles.len(), range.end)));
        }
        if !self.has_titles()
            && let Some(table) = self.without_header(labels, &splits)
        {
            return Ok(Some(Opening { table, suspects: Vec::new() }));
        }
        if let Some((split, naming)) = header(firm).filter(|(split, naming)| split.heads_positions(self.schema, naming))
        {
            let table = as_header(split, naming)?;
            return Ok(Some(self.open(text, table, self.titles.len(), range.end)));
        }
        if let Some((title, table)) =
            self.aligned.take_if(|(_, table)| aligned.iter().any(|split| table.is_record(split.row())))
        {
            return Ok(Some(self.open(text, table, title, self.titles[title].end)));
        }
        if let Some((split, naming)) =
            header(aligned).filter(|(split, naming)| naming.names > 0 || split.heads_positions(self.schema, naming))
        {
            self.aligned = split.table(self.schema, naming).ok().map(|table| (self.titles.len(), table));
        }

        if splits.iter().any(|split| split.row().width() > 1 && 2 * split.row().numbers() > split.row().width()) {
            self.numeric.push(self.titles.len());
        }
        self.titles.push(range);
        let looks_like_data = self.numeric.len() > MAX_NUMERIC_TITLES
            || self.last_two_match(text, |before, last| is_number(before.cell(0)) && is_number(last.cell(0)));
        if looks_like_data || self.titles.len() > MAX_TITLES || self.judged > MAX_ROW {
            return self.give_up(labels, text).map(Some);
        }
        Ok(None)
    }

    /// Whether the rows look like part of a table, so that a pipe which pauses should not wait for a header any longer.
    pub fn seems_past_header(&self, text: &Text) -> bool {
        self.has_titles() && message::json(text).is_some()
            || self.last_two_match(text, |_, last| last.numbers() >= self.schema.columns.len() && last.width() > 1)
    }

    /// Whether the last two titles have one width and pass the test.
    fn last_two_match(&self, text: &Text, test: impl Fn(Row, Row) -> bool) -> bool {
        let Some(two) = self.titles.last_chunk::<2>() else { return false };
        let [before, last] = two.clone().map(|range| Split::all(&text.buffer.unread()[range], self.delimiter));
        let matches = |before: &Split, last: &Split| {
            before.delimiter == last.delimiter
                && before.row().width() == last.row().width()
                && test(before.row(), last.row())
        };
        before.iter().any(|before| last.iter().any(|last| matches(before, last)))
    }

    /// The table of which the row is a good record, without a header.
    fn without_header(&self, labels: &Labels, splits: &[Split]) -> Option<Table> {
        let positions = labels.without_header().ok().filter(|_| !self.needs_header())?;
        let candidates = splits.iter().filter(|split| split.is_firm(self.delimiter) || is_number(split.row().cell(0)));
        let tables =
            candidates.map(|split| (Table::new(self.schema, split.delimiter, None, positions.clone()), split.row()));
        tables.filter(|(table, row)| table.is_record(*row)).map(|(table, _)| table).next()
    }

    fn needs_header(&self) -> bool {
        self.schema.is_all_text() && self.schema.columns.iter().any(|column| column.choice.is_none())
    }

    /// Passes over so many titles, and the header after them, which ends at `start`.
    fn open(&self, text: &mut Text, table: Table, titles: usize, start: usize) -> Opening {
        let (mut suspects, mut first_numeric, mut at) = (Vec::new(), None, 0);
        for (index, range) in self.titles[..titles].iter().enumerate() {
            text.pass(range.start - core::mem::replace(&mut at, range.start));
            let bytes = &text.buffer.unread()[..range.len()];
            if let Some(scanner) = RowScanner::of(bytes, table.delimiter)
                && let row = scanner.row(bytes)
                && table.is_record(row)
                && table
                    .positions
                    .iter()
                    .zip(self.schema.columns)
                    .any(|(at, column)| !column.is_text() && !row.cell(at.cell).is_empty())
            {
                suspects.push((text.line, pattern(row)));
            } else if self.numeric.contains(&index) {
                first_numeric.get_or_insert(text.line);
            }
        }
        text.pass(start - at);
        if let Some(line) = first_numeric {
            text.warn(line, message::TITLE);
        }
        Opening { table, suspects }
    }

    /// No header names every field. Either one was meant to, or there is none and the first row is a bad one.
    pub fn give_up(&mut self, labels: &Labels, text: &mut Text) -> Result<Opening, Problem> {
        if let Some((title, table)) = self.aligned.take() {
            return Ok(self.open(text, table, title, self.titles[title].end));
        }
        let unread = text.buffer.unread();
        let splits = |range: &Range<usize>| Split::all(&unread[range.clone()], self.delimiter);
        let (Some(first), Some(last)) = (self.titles.first(), self.titles.last().map(splits)) else {
            text.pass(self.judged);
            let table = Table::new(self.schema, Delimiter::COMMA, None, labels.without_header().unwrap_or_default());
            return if text.has_ended {
                Ok(Opening { table, suspects: Vec::new() })
            } else {
                Err(message::no_header(text, None))
            };
        };
        message::json(text).or_else(|| message::binary(text, &unread[first.clone()])).map_or(Ok(()), Err)?;

        // The likeliest header names the most fields, or else has no numbers and is as wide as the rows.
        let (mut likeliest, mut best) = (None, (0, 0));
        for (range, split) in
            self.titles.iter().flat_map(|range| splits(range).into_iter().map(move |split| (range, split)))
        {
            let (row, naming) = (split.row(), split.naming(labels));
            let below = last.iter().find(|last| last.delimiter == split.delimiter).map(Split::row);
            let is_plausible = if split.is_firm(self.delimiter) {
                naming.names > 0 || row.numbers() == 0 && below.is_some_and(|below| below.width() <= row.width())
            } else {
                below.is_some_and(|below| below.width() == row.width() && below.numbers() > 1) && row.numbers() == 0
            };
            let score = (naming.names, row.cells().filter(|cell| !cell.is_empty()).count());
            if is_plausible && score > best {
                (likeliest, best) = (Some((range.start, split, naming)), score);
            }
        }
        if let Some((start, split, naming)) = likeliest
            && let Err(cause) = split.table(self.schema, naming)
        {
            return Err(cause.at(text, text.line + line_feeds(&unread[..start])));
        }

        let positions =
            labels.without_header().map_err(|index| message::no_header(text, Some(&self.schema.columns[index])))?;
        if self.needs_header() {
            return Err(message::no_header(text, None));
        }
        let doubts = |split: &&Split| (split.row().width() != positions.len(), split.row().width() == 1);
        let delimiter = splits(first)
            .iter()
            .chain(&last)
            .filter(|split| split.is_firm(self.delimiter) || split.row().numbers() > 1)
            .min_by_key(doubts)
            .map_or(Delimiter::COMMA, |split| split.delimiter);
        Ok(Opening { table: Table::new(self.schema, delimiter, None, positions), suspects: Vec::new() })
    }
}

/// Which of a row's first cells are numbers.
pub fn pattern(row: Row) -> u64 {
    row.cells().take(64).enumerate().fold(0, |bits, (index, cell)| bits | u64::from(is_number(cell)) << index)
}

fn declared_delimiter(row: &[u8]) -> Option<Delimiter> {
    let row = row.strip_suffix(b"\r\n").or(row.strip_suffix(b"\n"))?;
    let ([b'"', row @ .., b'"'] | row) = row;
    let (&delimiter, word) = row.split_last()?;
    Delimiter::of(delimiter).filter(|_| word.eq_ignore_ascii_case(b"sep="))
}
