//! What is said of headers and rows that cannot be read.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::header::Found;
use super::row::{Delimiter, Row, Runaway};
use super::table::{RowMisfit, Table};
use crate::cell::Column;
use crate::console::{Problem, abridged, counted, printable, quoted};
use crate::decoder::{Text, line_feeds};

pub const TITLE: &str = "skipped as a title, since it stands above the header";

/// A cause and what would help, yet without a place.
pub struct Complaint {
    cause: String,
    helps: Vec<String>,
}

impl Complaint {
    pub fn at(self, text: &Text, line: u64) -> Problem {
        self.helps.into_iter().fold(text.problem(line, &self.cause), |problem, help| problem.with("help", Some(help)))
    }
}

/// For a header in which some column is not found just once.
pub fn bad_header(columns: &[Column], names: &[&[u8]], found: &[Found]) -> Complaint {
    for (column, found) in columns.iter().zip(found) {
        if let Found::Twice(first, second) = found {
            let (field, first, second) = (&column.part.path, first + 1, second + 1);
            let cause = format!("field {field} has two columns, {first} and {second}");
            return Complaint {
                cause,
                helps: [format!("rename one of them, or choose one with --column {field}={first}")].into(),
            };
        }
    }
    let missing = columns.iter().zip(found).filter(|(_, found)| **found == Found::Nowhere);
    let missing: Vec<&Column> = missing.map(|(column, _)| column).collect();
    let fields = abridged(missing.iter().map(|column| match column.choice.or(column.part.header.map(str::as_bytes)) {
        Some(header) => format!("{} (header {})", column.part.path, quoted(header)),
        None => column.part.path.clone(),
    }));
    let noun = if missing.len() == 1 { "field" } else { "fields" };
    let mut helps = Vec::from([format!("name the column with --column {}=HEADER", missing[0].part.path)]);
    if names.len() == 1 && columns.len() > 1 {
        helps.push("if another character separates the cells, give it with --delimiter".into());
    }
    let names = abridged(names.iter().map(|name| quoted(name)));
    Complaint { cause: format!("no column for {noun} {fields}; the columns are {names}"), helps }
}

/// For a file that needs a header, perhaps only for one column's sake.
pub fn no_header(text: &Text, column: Option<&Column>) -> Problem {
    let Some(Column { part, choice, .. }) = column else { return text.problem(text.line, "there is no header") };
    let cause = match choice {
        Some(choice) => format!("there is no header, so --column {}={} names nothing", part.path, printable(choice)),
        None => format!("there is no header, and --column gives the place of field {} to another", part.path),
    };
    text.problem(text.line, &cause)
        .with("help", Some(format!("give its position, from 1, with --column {}=NUMBER", part.path)))
}

pub fn json(text: &Text) -> Option<Problem> {
    let mut start = text.buffer.unread().iter().filter(|byte| !byte.is_ascii_whitespace());
    let help = match [start.next()?, start.next()?] {
        [b'{', b'"'] => "give --input-format jsonl if it has one object on each line",
        [b'[', b'{'] => "put one object on each line, as jq -c '.[]' does, and give --input-format jsonl",
        _ => return None,
    };
    Some(text.problem(text.line, "this is JSON, not CSV").with("help", Some(help.into())))
}

pub fn binary(text: &Text, first_row: &[u8]) -> Option<Problem> {
    let help = "save it as CSV in UTF-8, or give --input-format raw if it holds raw records";
    first_row.contains(&0).then(|| text.problem(text.line, "this is not UTF-8 text").with("help", Some(help.into())))
}

pub fn data_above_header(text: &Text, line: u64) -> Problem {
    let help = format!("if it is a title, --skip {line} passes over it");
    text.problem(line, "the row looks like data, but stands above the header").with("help", Some(help))
}

/// `cells` have ended before the one that does not.
pub fn runaway(text: &Text, runaway: Runaway, cells: usize) -> Problem {
    let cause = match runaway {
        Runaway::TooLong { in_quotes: false } => "the row is longer than the limit of 16 MiB",
        Runaway::TooLong { in_quotes: true } => "a quote is still unclosed at the limit of 16 MiB for a row",
        Runaway::UnclosedQuote => "the cell has an unclosed quote",
    };
    text.problem(text.line, &format!("column {}: {cause}", cells + 1))
}

/// For the row with which the unread text begins.
pub fn misfit(text: &Text, table: &Table, row: Row, misfit: RowMisfit) -> Problem {
    let (cell, (cause, help)) = match misfit {
        RowMisfit::Width => return wrong_width(table, row).at(text, text.line),
        RowMisfit::Refused(index, refusal) => {
            let position = table.positions[index];
            let content = table.content(index, row.raw(position.cell), position.clock.map(|clock| row.raw(clock)));
            (position.cell, table.schema.columns[index].explain(&content, refusal))
        }
        RowMisfit::Doubtful(cell) => {
            let cause = "is doubtful: in this file a point or comma could mark decimals or separate thousands";
            let help = "save numbers without thousands separators, or name the decimal mark with --decimal";
            (cell, (format!("{} {cause}", quoted(row.cell(cell))), Some(help.into())))
        }
    };
    let (line, index) = (text.line + line_feeds(&row.text[..row.start(cell)]), misfit.column());
    text.problem(line, &format!("{}: {cause}", column_name(table, cell, index))).with("help", help)
}

fn wrong_width(table: &Table, row: Row) -> Complaint {
    let (found, named) = (row.width(), table.named_width.unwrap_or(table.least_width()));
    let fields = || abridged(table.schema.columns.iter().map(|column| &column.part.path));
    let (wanted, norm) = match table.width.filter(|&width| width != named && width != found) {
        Some(width) => (width, format!("the rows before it have {width}")),
        None if table.header.is_some() => (named, format!("the header has {named}")),
        None => (named, format!("without a header it needs {named}: {}", fields())),
    };
    let lacking = table.positions.iter().map(|position| position.last()).find(|&cell| cell >= found);
    let cause = format!("the row has {}, but {norm}", counted(found as u64, "cell"));
    let cause = format!("{}: {cause}", column_name(table, lacking.unwrap_or(found.min(wanted)), None));
    let help = match (table.width, &table.header) {
        (_, Some(_)) if table.has_row_names(row) => {
            "if the first cell is one of R's row names, write the file with row.names = FALSE".into()
        }
        _ if wanted == 1 && found == 2 && table.delimiter == Delimiter::COMMA => {
            "if that is a decimal comma, give --delimiter ';'".into()
        }
        (None, None) if row.numbers() == 0 => "--skip LINES passes over titles where no header follows".into(),
        (None, None) if found > wanted => {
            format!("choose columns by position, as with --column {}=2", table.schema.columns[0].part.path)
        }
        _ => return Complaint { cause, helps: Vec::new() },
    };
    Complaint { cause, helps: [help].into() }
}

/// `index` is the column that reads the cell, if that is known.
fn column_name(table: &Table, cell: usize, index: Option<usize>) -> String {
    let index = index.or_else(|| table.positions.iter().position(|position| position.cell == cell));
    let about = match (
        table.header.as_ref().and_then(|header| header.get(cell)),
        index.map(|index| &table.schema.columns[index]),
    ) {
        (Some(name), Some(Column { part, choice, .. })) if choice.is_some() || part.header.is_some() => {
            format!(" ({}, for field {})", quoted(name), part.path)
        }
        (Some(name), _) => format!(" ({})", quoted(name)),
        (None, Some(column)) => format!(" (field {})", column.part.path),
        (None, None) => String::new(),
    };
    format!("column {}{about}", cell + 1)
}
