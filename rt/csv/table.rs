//! What the rows under one header mean.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::decimals::{Decimals, Doubtful};
use super::header::Position;
use super::row::{self, Delimiter, Row};
use crate::cell::{Column, Refusal, formula};
use crate::value::Element;

/// What the command line says of all CSV input.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub delimiter: Option<Delimiter>,
    pub decimal_mark: Option<u8>,
    /// Lines to pass over at the start of each file.
    pub skip: u64,
    /// Whether text has no guard against formulas.
    pub is_verbatim: bool,
}

/// What a file is read into.
#[derive(Clone, Copy)]
pub struct Schema {
    pub columns: &'static [Column],
    /// Bytes in a record.
    pub size: usize,
    pub dialect: Dialect,
}

#[derive(Clone)]
pub struct Table {
    pub schema: Schema,
    pub delimiter: Delimiter,
    pub header: Option<Vec<Vec<u8>>>,
    /// For each column.
    pub positions: Vec<Position>,
    /// How many cells the header names, or else the fields fill. Positions from `--column` leave it open.
    pub named_width: Option<usize>,
    /// Cells in each row, once the first record has shown that.
    pub width: Option<usize>,
    pub decimals: Decimals,
}

/// Why a row is no record.
#[derive(Clone, Copy)]
pub enum RowMisfit {
    Width,
    /// With the index of the column.
    Refused(usize, Refusal),
    /// With the index of the cell.
    Doubtful(usize),
}

impl RowMisfit {
    pub fn column(self) -> Option<usize> {
        if let RowMisfit::Refused(index, _) = self { Some(index) } else { None }
    }
}

impl Schema {
    pub fn is_all_text(self) -> bool {
        self.columns.iter().all(Column::is_text)
    }

    /// Whether a row of empty cells is a record.
    pub fn may_be_empty(self) -> bool {
        self.columns.iter().all(|column| column.is_text() || column.part.presence.is_some())
    }
}

impl Table {
    pub fn new(schema: Schema, delimiter: Delimiter, header: Option<Vec<Vec<u8>>>, positions: Vec<Position>) -> Table {
        let is_in_order = schema.columns.iter().all(|column| column.choice.is_none());
        let named_width = header.as_ref().map(Vec::len).or(is_in_order.then_some(positions.len()));
        let decimals = schema.dialect.decimal_mark.map_or(Decimals::beside(delimiter), Decimals::Fixed);
        Table { schema, delimiter, header, positions, named_width, width: None, decimals }
    }

    /// The fewest cells that hold every column.
    pub fn least_width(&self) -> usize {
        self.positions.iter().fold(0, |width, position| width.max(position.last() + 1))
    }

    /// Rows may leave off columns at the end that are not read, or end in empty cells, but only if all do alike.
    pub fn fits(&self, row: Row) -> bool {
        let named = self.named_width.unwrap_or(row.width());
        // Where cells are only aligned, any of them could be the one that is left out.
        let least =
            if self.delimiter == Delimiter::Blanks { named.max(self.least_width()) } else { self.least_width() };
        self.width.map_or(row.width() >= least && !self.has_row_names(row), |width| width == row.width())
            && row.cells().skip(named).all(<[u8]>::is_empty)
    }

    /// Whether a first record begins with a cell that has no header, as R writes it.
    pub fn has_row_names(&self, row: Row) -> bool {
        let is_one_wider =
            self.width.is_none() && self.header.as_ref().is_some_and(|header| header.len() + 1 == row.width());
        let has_quotes = |cell| row.raw(cell).starts_with(b"\"");
        is_one_wider && (!row.cell(row.width() - 1).is_empty() || row.raw(0) == b"\"1\"" && !has_quotes(1))
    }

    pub fn is_record(&self, row: Row) -> bool {
        self.read(row, &mut alloc::vec![0; self.schema.size]).is_ok()
    }

    /// Fills in a record, and gives what is then known of decimal marks.
    pub fn read(&self, row: Row, record: &mut [u8]) -> Result<Decimals, RowMisfit> {
        if !self.fits(row) {
            return Err(RowMisfit::Width);
        }
        let mut decimals = self.decimals;
        for (index, cell) in row.cells().enumerate() {
            decimals.observe(cell).map_err(|Doubtful| RowMisfit::Doubtful(index))?;
        }
        for (index, position) in self.positions.iter().enumerate() {
            let content = self.content(index, row.raw(position.cell), position.clock.map(|clock| row.raw(clock)));
            self.read_content(index, &content, &mut decimals, record)?;
        }
        Ok(decimals)
    }

    /// What a column's cell holds, together with the cell for the time of day if it has one.
    pub fn content<'a>(&self, index: usize, cell: &'a [u8], clock: Option<&[u8]>) -> Cow<'a, [u8]> {
        if self.schema.columns[index].is_text() {
            let text = row::text(cell);
            let is_guarded = !self.schema.dialect.is_verbatim && text.starts_with(b"'");
            return if is_guarded { formula::without_guard(&text).to_vec().into() } else { text };
        }
        match (row::content(cell), clock.map(row::content)) {
            (date, Some(clock)) if date != clock => [date, b" ", clock].concat().into(),
            (content, _) => content.into(),
        }
    }

    pub fn read_content(
        &self,
        index: usize,
        text: &[u8],
        decimals: &mut Decimals,
        record: &mut [u8],
    ) -> Result<(), RowMisfit> {
        let column = &self.schema.columns[index];
        let is_integer = column.part.content.element().is_some_and(Element::is_integer);
        let doubt = |Doubtful| RowMisfit::Doubtful(self.positions[index].cell);
        let read = if column.is_decimal()
            && !column.means_none(text)
            && decimals.has_comma(text, is_integer).map_err(doubt)?
        {
            let with_point: Vec<u8> = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
            column.read_value(&with_point, record)
        } else {
            column.read(text, record)
        };
        read.map_err(|refusal| RowMisfit::Refused(index, refusal))
    }
}
