//! The rows before the first record: Excel's `sep=` line, titles, and the header, which settles the delimiter.
//!
//! Each row is judged as it comes, so that a live pipe needs no look-ahead. A row that names every field is the header.
//! Any other row is kept as a title, in case a header follows. If none does, the kept rows tell what the user meant.
//! A first row that is a good record may be a title too, such as a year, until a second record or a pause follows.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::column::{Column, Decimals};
use super::header::{Headers, Naming};
use super::row::{self, Row};
use crate::console::{self, Problem, listed, quoted};
use crate::descriptor::Scalar;
use crate::value::Type;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// How far down a header may stand, in rows that are not blank.
const MOST_TITLES: usize = 10_000;

pub struct Preamble {
    /// From `--delimiter` or `sep=`.
    delimiter: Option<u8>,
    headers: Headers,
    /// Each with its line, and its place in the unread text.
    titles: Vec<(u64, Range<usize>)>,
    /// The delimiter with which the first title is a good record, if it is one.
    first_record: Option<u8>,
    /// Bytes of unread text that have been judged.
    pub judged: usize,
}

/// What the preamble has found out.
pub struct Table {
    pub delimiter: u8,
    /// The header's cells as messages show them, one for each column, and its width.
    pub header: Option<(Vec<String>, usize)>,
    /// Where the records begin in the unread text.
    pub start: usize,
}

/// One way to split a row.
struct Reading<'a> {
    line: u64,
    text: &'a [u8],
    delimiter: u8,
    row: Row,
}

impl Preamble {
    pub fn new(columns: &[Column], delimiter: Option<u8>) -> Preamble {
        Preamble { delimiter, headers: Headers::new(columns), titles: Vec::new(), first_record: None, judged: 0 }
    }

    /// What may end a cell of the next row.
    pub fn delimiters(&self) -> [u8; 3] {
        self.delimiter.map_or(DELIMITERS, |delimiter| [delimiter; 3])
    }

    /// The line of the first title, before which no text need be kept.
    pub fn first_title(&self) -> Option<u64> {
        self.titles.first().map(|(line, _)| *line)
    }

    /// Judges the next row of the unread text.
    pub fn judge(&mut self, file: &mut File, line: u64, row: &Row) -> Result<Option<Table>, Problem> {
        let range = self.judged..self.judged + row.length();
        let text = &file.text[range.clone()];
        self.judged = range.end;
        if let Some(declared) = declared_delimiter(text).filter(|_| self.titles.is_empty()) {
            self.delimiter.get_or_insert(declared);
            return Ok(None);
        }
        if row.is_blank(text) {
            return if self.judged > row::LIMIT { self.give_up(file).map(Some) } else { Ok(None) };
        }
        let readings = self.readings(line, text);
        let record = readings.iter().find(|reading| reading.is_exactly(file.columns));
        if self.first_record.is_some() && record.is_some() {
            return self.give_up(file).map(Some);
        }
        let is_header = |reading: &&Reading| !self.namings(file, reading).contains(&Naming::None);
        if let Some(header) = readings.iter().filter(is_header).max_by_key(|reading| reading.row.width()) {
            return self.take_header(file, header).map(Some);
        }
        if self.titles.is_empty() {
            self.first_record = record.map(|record| record.delimiter);
        }
        self.titles.push((line, range));
        if self.titles.len() > MOST_TITLES || self.judged > row::LIMIT {
            self.give_up(file).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Whether the rows look like part of a table, so that a pipe should not wait for a header any longer.
    pub fn seems_past_header(&self, file: &File) -> bool {
        if self.first_record.is_some() {
            return true;
        }
        let [.., before, last] = &self.titles[..] else { return false };
        let [before, last] = [before, last].map(|(line, range)| self.readings(*line, &file.text[range.clone()]));
        let follows = |last: &Reading| before.iter().any(|before| before.shape() == last.shape());
        last.iter().any(|last| follows(last) && last.data(file.columns) >= file.columns.len())
    }

    /// No header names every field. Either one was meant to, or there is none and the first row is a record.
    pub fn give_up(&self, file: &mut File) -> Result<Table, Problem> {
        let Some((line, first)) = self.titles.first().cloned() else {
            return Ok(Table { delimiter: self.delimiters()[0], header: None, start: self.judged });
        };
        if let Some(delimiter) = self.first_record {
            return Ok(Table { delimiter, header: None, start: first.start });
        }
        let (text, fields) = (file.text, file.columns.len());
        if text[first.clone()].contains(&0) || text.starts_with(b"\xFF\xFE") || text.starts_with(b"\xFE\xFF") {
            let help = "save it as CSV in UTF-8, or give --input-format raw if it holds raw records";
            let cause = "this is not UTF-8 text: it may be UTF-16, compressed, a workbook or raw records";
            return Err(file.problem(line, cause).with("help", Some(help.into())));
        }

        let readings = self.titles.iter().flat_map(|(line, range)| self.readings(*line, &text[range.clone()]));
        let (mut likeliest, mut best, mut has_record) = (None, (0, 0), false);
        for reading in readings {
            has_record |= reading.is_exactly(file.columns);
            let named = self.namings(file, &reading).iter().filter(|&&naming| naming != Naming::None).count();
            let score = (named, reading.cells().filter(|cell| !cell.is_empty()).count());
            if score > best && (named > 0 || !has_record && reading.data(file.columns) == 0) {
                (likeliest, best) = (Some(reading), score);
            }
        }
        if let Some(header) = likeliest.filter(|header| best.0 > 0 || !has_record || header.row.width() == fields) {
            return self.take_header(file, &header);
        }
        let readings = self.titles.iter().take(2).flat_map(|(line, range)| self.readings(*line, &text[range.clone()]));
        // A number may hold a comma, but never a semicolon or a tab.
        let doubts =
            |Reading { row, delimiter, .. }: &Reading| (row.width() != fields, row.width() == 1, *delimiter == b',');
        let likeliest = readings.min_by_key(doubts);
        let delimiter = likeliest.map_or(self.delimiters()[0], |reading| reading.delimiter);
        Ok(Table { delimiter, header: None, start: first.start })
    }

    /// A delimiter that does not occur gives no reading of its own.
    fn readings<'a>(&self, line: u64, text: &'a [u8]) -> Vec<Reading<'a>> {
        let delimiters = if self.delimiter.is_some() { self.delimiter.as_slice() } else { &DELIMITERS };
        let split = |&delimiter: &u8| Some(Reading { line, text, delimiter, row: Row::of(text, delimiter)? });
        let is_distinct = |reading: &Reading| reading.row.width() > 1 || reading.delimiter == delimiters[0];
        delimiters.iter().filter_map(split).filter(is_distinct).collect()
    }

    fn namings(&self, file: &File, reading: &Reading) -> Vec<Naming> {
        self.headers.find(file.columns, reading.cells())
    }

    fn take_header(&self, file: &mut File, header: &Reading) -> Result<Table, Problem> {
        let namings = self.namings(file, header);
        let mut names = Vec::new();
        for (index, &naming) in namings.iter().enumerate() {
            match naming {
                Naming::One(cell) => file.columns[index].cell = cell,
                Naming::Two(first, second) => {
                    let (field, first, second) = (file.columns[index].field, first + 1, second + 1);
                    let cause = format!("field {field} has two columns, {first} and {second}");
                    return Err(file.problem(header.line, &cause).with("help", Some("rename one of them".into())));
                }
                Naming::None => return Err(missing_columns(file, header, &namings)),
            }
            names.push(quoted(header.row.cell(header.text, file.columns[index].cell)));
        }
        let is_record = |text| {
            let row = Row::of(text, header.delimiter).filter(|row| row.width() == header.row.width());
            row.is_some_and(|row| Reading { text, row, ..*header }.holds(file.columns))
        };
        if let Some((line, _)) = self.titles.iter().find(|(_, range)| is_record(&file.text[range.clone()])) {
            let (name, header) = (file.name, header.line);
            console::say(&format!("{name}:{line}: warning: skipped as a title, because line {header} is the header"));
        }
        Ok(Table { delimiter: header.delimiter, header: Some((names, header.row.width())), start: self.judged })
    }
}

/// The input whose preamble is being judged.
pub struct File<'a> {
    pub name: &'a str,
    /// Its unread text.
    pub text: &'a [u8],
    pub columns: &'a mut [Column],
}

impl File<'_> {
    fn problem(&self, line: u64, cause: &str) -> Problem {
        Problem::bad_input(&format!("{}:{line}", self.name), cause)
    }
}

impl Reading<'_> {
    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.row.cells(self.text)
    }

    fn shape(&self) -> (u8, usize) {
        (self.delimiter, self.row.width())
    }

    /// Whether it is a good record of a file without a header.
    fn is_exactly(&self, columns: &[Column]) -> bool {
        self.row.width() == columns.len() && self.holds(columns)
    }

    fn holds(&self, columns: &[Column]) -> bool {
        let mut decimals = Decimals::beside(self.delimiter);
        columns.iter().all(|column| column.read(self.row.cell(self.text, column.cell), &mut decimals).is_ok())
    }

    /// How many cells look like values and not like names.
    fn data(&self, columns: &[Column]) -> usize {
        let is_datum = |(index, cell): &(usize, &[u8])| {
            let kind = columns.get(*index).map_or(Type::from(Scalar::F64), |column| column.kind);
            matches!(cell, [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..]) || kind.parse(cell).is_ok()
        };
        self.cells().enumerate().filter(is_datum).count()
    }
}

fn declared_delimiter(row: &[u8]) -> Option<u8> {
    let row = row.strip_suffix(b"\r\n").or(row.strip_suffix(b"\n"))?;
    let (&delimiter, word) =
        row.strip_prefix(b"\"").and_then(|row| row.strip_suffix(b"\"")).unwrap_or(row).split_last()?;
    (word.eq_ignore_ascii_case(b"sep=") && super::can_delimit(delimiter)).then_some(delimiter)
}

fn missing_columns(file: &File, header: &Reading, namings: &[Naming]) -> Problem {
    const MOST_SHOWN: usize = 100;
    let missing = || file.columns.iter().zip(namings).filter(|(_, naming)| **naming == Naming::None);
    let fields = listed(missing().map(|(column, _)| match column.header {
        header if header == column.field.as_bytes() => column.field.into(),
        header => format!("{} (header {})", column.field, quoted(header)),
    }));
    let noun = if missing().count() == 1 { "field" } else { "fields" };
    let rest = (header.row.width() > MOST_SHOWN).then(|| "…".into());
    let found = listed(header.cells().take(MOST_SHOWN).map(quoted).chain(rest));
    let help = missing().next().map(|(column, _)| format!("name the column with --column {}=HEADER", column.field));
    let is_unsplit = header.row.width() == 1 && file.columns.len() > 1;
    file.problem(header.line, &format!("no column for {noun} {fields}; the columns are {found}"))
        .with("help", help)
        .with("help", is_unsplit.then(|| "if another character separates the cells, give it with --delimiter".into()))
}
