//! Follows a file row by row: through its preamble, its units, its records and any later headers.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::header::{Found, Labels, Position};
use super::line_ends::LineEnds;
use super::message;
use super::preamble::{Opening, Preamble, pattern};
use super::row::{Delimiter, Row, RowScanner};
use super::split::Split;
use super::table::{Dialect, RowMisfit, Schema, Table};
use crate::cell::{Column, spells_none};
use crate::console::{Problem, quoted};
use crate::decoder::{BYTE_ORDER_MARK, Decoded, Decoder, Shortcut, Text};
use crate::value::{Content, Element};

const MAX_ROWS_OF_UNITS: usize = 3;

pub struct CsvDecoder {
    labels: Labels,
    line_ends: LineEnds,
    /// Lines that `--skip` has yet to pass over.
    skip: u64,
    scanner: RowScanner,
    section: Section,
}

enum Section {
    Preamble(Preamble),
    Body(Body),
}

/// The rows under one header.
struct Body {
    table: Arc<Table>,
    /// How many more rows of units may come.
    units_left: usize,
    /// As in [`Opening`], until a record shows whether they are data.
    suspects: Vec<(u64, u64)>,
}

impl CsvDecoder {
    pub fn new(columns: &'static [Column], size: usize, dialect: Dialect) -> CsvDecoder {
        CsvDecoder {
            labels: Labels::new(columns),
            line_ends: LineEnds::START,
            skip: dialect.skip,
            scanner: RowScanner::default(),
            section: Section::Preamble(Preamble::new(Schema { columns, size, dialect })),
        }
    }

    fn advance(&mut self, text: &mut Text, record: &mut [u8]) -> Result<Decoded, Problem> {
        let (labels, scanner) = (&self.labels, &mut self.scanner);
        match &mut self.section {
            Section::Preamble(preamble) => {
                let rest = &text.buffer.unread()[preamble.judged..];
                let opening = match scanner.scan(rest, preamble.delimiter(), text.has_ended) {
                    Ok(true) => preamble.judge(labels, text, scanner.row(rest).text.len())?,
                    Ok(false) if !(text.has_ended || text.is_paused && preamble.seems_past_header(text)) => {
                        return Ok(Decoded::Incomplete);
                    }
                    Err(runaway) if !preamble.has_titles() => {
                        let other_format = text.foreign_format().or_else(|| message::json(text));
                        return Err(other_format.unwrap_or_else(|| message::runaway(text, runaway, scanner.width())));
                    }
                    Ok(false) | Err(_) => Some(preamble.give_up(labels, text)?),
                };
                scanner.clear();
                if let Some(opening) = opening {
                    self.section = Section::Body(Body::new(opening));
                }
                Ok(Decoded::Passed)
            }
            Section::Body(body) => {
                let scanned = scanner.scan(text.buffer.unread(), body.table.delimiter, text.has_ended);
                if !scanned.map_err(|runaway| message::runaway(text, runaway, scanner.width()))? {
                    return match body.suspects.first() {
                        Some(&(line, _)) if text.has_ended => Err(message::data_above_header(text, line)),
                        _ => Ok(Decoded::Incomplete),
                    };
                }
                let (row, mut warning) = (scanner.row(text.buffer.unread()), None);
                let (decoded, length) = (body.read(labels, text, row, record, &mut warning)?, row.text.len());
                warning.inspect(|(line, warning)| text.warn(*line, warning));
                text.pass(length);
                scanner.clear();
                Ok(decoded)
            }
        }
    }
}

impl Decoder for CsvDecoder {
    fn prepare(&mut self, text: &mut Text, count: usize) -> bool {
        self.line_ends.prepare(text, count);
        self.line_ends == LineEnds::Feed
    }

    fn read_row(&mut self, text: &mut Text, record: &mut [u8]) -> Decoded {
        if matches!(self.line_ends, LineEnds::Unknown { .. }) {
            return Decoded::Incomplete;
        }
        if self.skip > 0 && !text.buffer.unread().is_empty() {
            let line_end = text.buffer.unread().iter().position(|&byte| byte == b'\n');
            self.skip -= u64::from(line_end.is_some());
            text.pass(line_end.map_or(text.buffer.unread().len(), |end| end + 1));
            return Decoded::Passed;
        }
        self.advance(text, record).unwrap_or_else(Decoded::Failure)
    }

    fn shortcut(&self) -> Option<Arc<dyn Shortcut>> {
        let Section::Body(Body { table, .. }) = &self.section else { return None };
        (table.width.is_some() && table.delimiter != Delimiter::Blanks).then(|| table.clone() as _)
    }

    fn has_header(&self) -> bool {
        matches!(&self.section, Section::Body(body) if body.table.header.is_some() && body.suspects.is_empty())
    }
}

impl Body {
    fn new(Opening { table, suspects }: Opening) -> Body {
        Body {
            units_left: if table.header.is_some() { MAX_ROWS_OF_UNITS } else { 0 },
            table: Arc::new(table),
            suspects,
        }
    }

    /// Reads the row with which the unread text begins.
    fn read(
        &mut self,
        labels: &Labels,
        text: &Text,
        row: Row,
        record: &mut [u8],
        warning: &mut Option<(u64, String)>,
    ) -> Result<Decoded, Problem> {
        let table = &*self.table;
        if row.is_empty() && !(row.width() > 1 && table.schema.may_be_empty() && table.fits(row)) {
            return Ok(Decoded::Passed);
        }
        let read = table.read(row, record);
        // Any row is a record of text, so there a header takes precedence, unless it could be a single value.
        if read.is_err() || table.schema.is_all_text() && table.header.is_some() && row.width() > 1 {
            let is_units =
                read.is_err() && self.units_left > 0 && self.is_units(row) && !self.moves_a_name(labels, row);
            match self.later_header(labels, row) {
                Some(Ok(next)) => {
                    let had_records = table.header.is_none() && table.width.is_some();
                    *warning = had_records
                        .then(|| (text.line, "this is a header, but the rows above it were read as records".into()));
                    *self = Body::new(Opening { table: next, suspects: core::mem::take(&mut self.suspects) });
                    return Ok(Decoded::Passed);
                }
                _ if is_units => {
                    *warning =
                        Some((text.line, format!("skipped as a row of units: {}", quoted(row.text.trim_ascii()))));
                    self.units_left -= 1;
                    return Ok(Decoded::Passed);
                }
                Some(Err(complaint)) if read.is_err() => return Err(complaint.at(text, text.line)),
                _ => {}
            }
        }
        self.units_left = 0;
        *warning = self.suspects.first().map(|&(line, _)| (line, message::TITLE.into()));
        if let Some((line, _)) = self.suspects.drain(..).find(|&(_, numbers)| numbers == pattern(row)) {
            return Err(message::data_above_header(text, line));
        }
        match read {
            Ok(decimals) => {
                if (table.width, table.decimals) != (Some(row.width()), decimals) {
                    self.table = Arc::new(Table { width: Some(row.width()), decimals, ..table.clone() });
                }
                Ok(Decoded::Record(text.line))
            }
            Err(misfit) => {
                let problem = message::misfit(text, table, row, misfit);
                // Then it was the first record that was odd, and `--keep-going` should not lose all the others.
                if matches!(misfit, RowMisfit::Width) && Some(row.width()) == table.named_width {
                    self.table = Arc::new(Table { width: table.named_width, ..table.clone() });
                }
                Ok(Decoded::BadRow(problem))
            }
        }
    }

    /// A row is a header if it repeats the last one, names every field, or holds no number and has a field's name or
    /// one of the last header's.
    fn later_header(&self, labels: &Labels, row: Row) -> Option<Result<Table, message::Complaint>> {
        let table = &*self.table;
        let known =
            table.schema.dialect.delimiter.or(Some(table.delimiter).filter(|own| !Delimiter::USUAL.contains(own)));
        let mut splits = Split::all(row.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(row.text), known);
        splits.retain(|split| split.delimiter != Delimiter::Blanks || known.is_some());
        if table.header.as_ref().is_some_and(|header| splits.iter().any(|split| split.row().cells().eq(header))) {
            return Some(Ok(Table { width: None, ..table.clone() }));
        }
        let (split, naming) = Split::best_header(&splits, labels)?;
        let repeats_a_name = || {
            let mut pairs = split.row().cells().zip(table.header.iter().flatten());
            pairs.any(|(cell, name)| !cell.is_empty() && cell.eq_ignore_ascii_case(name))
        };
        let is_header = match naming.names {
            1.. if naming.is_complete() => true,
            names => split.row().numbers() == 0 && (names > 0 || repeats_a_name()),
        };
        is_header.then(|| split.table(table.schema, naming))
    }

    /// Whether a row has a field's name over another column. A unit may well be spelled like its own field, or like
    /// any that has a short name.
    fn moves_a_name(&self, labels: &Labels, row: Row) -> bool {
        let mut found = labels.find(row.cells(), row.width()).found.into_iter().zip(&self.table.positions);
        found.any(|(found, own)| matches!(found, Found::At(at) if at != *own && row.cell(at.cell).len() > 2))
    }

    /// Whether a row has no number anywhere, and in the columns that are read only words where numbers belong.
    fn is_units(&self, row: Row) -> bool {
        let Table { schema, positions, named_width, .. } = &*self.table;
        let is_measured = |column: &Column| match column.part.content {
            Content::Element(element) => {
                element.is_number() || matches!(element, Element::Time(_) | Element::Duration(_))
            }
            Content::Text(_) => false,
        };
        let mut record = alloc::vec![0; schema.size];
        let mut cells =
            positions.iter().zip(schema.columns).filter(|(at, column)| at.cell < row.width() && !column.is_text());
        let is_unit = |(at, column): (&Position, &Column)| {
            let cell = row.cell(at.cell);
            cell.is_empty() || may_be_unit(cell) && column.read(cell, &mut record).is_err()
        };
        let is_wide_enough = row.width() >= self.table.least_width() || Some(row.width()) == *named_width;
        is_wide_enough
            && !row.cells().all(<[u8]>::is_empty)
            && row.numbers() == 0
            && schema.columns.iter().any(is_measured)
            && cells.all(is_unit)
    }
}

/// Whether it is like `Deg C`, `m/s^2` or `1/min`, and no bad value such as `n/a`, `#DIV/0!`, `<0.5` or `5 V`.
fn may_be_unit(cell: &[u8]) -> bool {
    let text = cell.windows(2).position(|pair| pair == b"1/").map_or(cell, |at| &cell[at + 1..]);
    let has_only_powers = match text.iter().position(u8::is_ascii_digit) {
        Some(at) => {
            matches!(text[..at], [.., b'^' | b'*'] | [.., b'a'..=b'z' | b'^', b'-'] | [.., b'a'..=b'z' | b'A'..=b'Z'])
        }
        None => true,
    };
    (has_only_powers || cell.starts_with(b"[")) && !spells_none(cell) && !matches!(cell, [b'#', _, ..])
}
