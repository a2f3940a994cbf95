//! Reads one cell into one field, or says why it cannot.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::console::quoted;
use crate::descriptor::{Program, Stream};
use crate::options::{FieldOptions, Word};
use crate::value::{Bits, Flaw, Moment, Type, Unit};

/// A field, and how it is read.
pub struct Column {
    pub field: &'static str,
    pub kind: Type,
    /// Where the field is in a record.
    pub offset: usize,
    /// The header that it looks for.
    pub header: Word,
    pub time: Option<Unit>,
    /// Which cell of a row holds it.
    pub cell: usize,
}

/// How a file marks decimals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decimals {
    Point,
    /// With semicolons between cells either mark is possible, and the first one that comes sets the custom.
    Either(Option<Mark>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub byte: u8,
    /// Whether it might separate thousands, as in `1.200`.
    might_group: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Flawed(Flaw),
    /// Its mark, or an earlier one, could be for decimals or for thousands.
    Doubtful,
}

impl Decimals {
    pub fn beside(delimiter: u8) -> Decimals {
        if delimiter == b';' { Decimals::Either(None) } else { Decimals::Point }
    }
}

impl Mark {
    fn find(number: &[u8]) -> Option<(usize, Mark)> {
        let at = number.iter().position(|byte| b".,".contains(byte))?;
        let (before, after) = (&number[..at], &number[at + 1..]);
        let before = before.strip_prefix(b"-").or(before.strip_prefix(b"+")).unwrap_or(before);
        let is_group = matches!(before, [b'1'..=b'9', ..]) && before.len() <= 3 && after.len() == 3;
        Some((at, Mark { byte: number[at], might_group: is_group && after.iter().all(u8::is_ascii_digit) }))
    }
}

impl Column {
    /// The columns of a file without a header.
    pub fn all(program: &'static Program, stream: &'static Stream, options: &[FieldOptions]) -> Vec<Column> {
        let fields = stream.fields.iter().zip(options).enumerate();
        fields
            .map(|(cell, (field, options))| Column {
                field: &field.name,
                kind: Type::of(field, program),
                offset: field.offset,
                header: options.header.unwrap_or(field.name.as_bytes()),
                time: options.time,
                cell,
            })
            .collect()
    }

    /// Reads a cell's content.
    pub fn read(&self, text: &[u8], decimals: &mut Decimals) -> Result<Bits, Refusal> {
        if let Some(unit) = self.time.filter(|_| !text.is_empty()) {
            let moment = Moment::parse(text).ok_or(Flaw::Malformed);
            return moment.and_then(|moment| moment.count(unit, self.kind.scalar)).map_err(Refusal::Flawed);
        }
        let (Decimals::Either(first), Some((at, mark))) = (decimals, Mark::find(text)) else {
            return self.kind.parse(text).map_err(Refusal::Flawed);
        };
        if mark.might_group && self.kind.is_integer() {
            return Err(Refusal::Doubtful);
        }
        let mut with_point = Cow::Borrowed(text);
        if mark.byte == b',' {
            with_point.to_mut()[at] = b'.';
        }
        let bits = self.kind.parse(&with_point).map_err(Refusal::Flawed)?;
        let first = first.get_or_insert(mark);
        if first.byte != mark.byte && (first.might_group || mark.might_group) {
            return Err(Refusal::Doubtful);
        }
        Ok(bits)
    }

    /// The cause of a refusal, and what would help.
    pub fn explain(&self, text: &[u8], refusal: Refusal) -> (String, Option<String>) {
        const GROUPING: &str = "save numbers without thousands separators, and with one kind of decimal mark";
        let (Column { field, kind, .. }, cell) = (self, quoted(text));
        let Refusal::Flawed(flaw) = refusal else {
            let cause = "is doubtful: in this file a point or comma could mark decimals or separate thousands";
            return (format!("{cell} {cause}"), Some(GROUPING.into()));
        };
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"+-., ".contains(byte);
        let (cause, help) = match (flaw, self.time) {
            (Flaw::Empty, _) => return (format!("the cell {}", flaw.describe(*kind)), None),
            (Flaw::Malformed, Some(_)) => {
                let help = "write it like 2024-01-31, 2024-01-31 13:45:00 or 2024-01-31T13:45:00.5+01:00";
                ("is not an ISO 8601 date or time".into(), Some(help.into()))
            }
            (Flaw::NotWhole, Some(_)) => (
                format!("falls between two values of {kind} in the unit of --time"),
                Some(format!("use a finer unit, such as --time {field}=ns")),
            ),
            (Flaw::Malformed, None) if kind.is_number() && Moment::parse(text).is_some() => (
                format!("is a date, not a number ({kind})"),
                Some(format!("--time {field}=s reads it as seconds since 1970; the other units are ms, us and ns")),
            ),
            (Flaw::Malformed, None) if kind.is_number() && text.contains(&b',') && text.iter().all(is_numeric) => {
                let help = format!("{GROUPING}; a decimal comma needs semicolons between cells");
                ("is doubtful: its comma could mark decimals or separate thousands".into(), Some(help))
            }
            _ => (flaw.describe(*kind), None),
        };
        (format!("{cell} {cause}"), help)
    }
}
