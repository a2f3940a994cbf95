//! Reads one cell into one part of a record, or says why it cannot.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::console::quoted;
use crate::descriptor::Unit;
use crate::memory::Bits;
use crate::moment::Moment;
use crate::value::{Content, Element, Flaw, Part, hexadecimal};

/// A part of a record, and what the command line says of its cells.
pub struct Column {
    pub part: Part,
    /// From `--column`.
    pub choice: Option<&'static [u8]>,
    /// For a number that is spelled as a date or time.
    pub time: Option<Unit>,
    pub is_hex: bool,
    /// More spellings of `none`.
    pub missing: Vec<&'static [u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Flawed(Flaw),
    TooLong,
    HoldsZero,
}

/// Whether it is one of the usual ways to write that a value is missing.
pub fn spells_none(text: &[u8]) -> bool {
    ["", "NA", "N/A", "#N/A", "null", "None"].iter().any(|spelling| spelling.as_bytes().eq_ignore_ascii_case(text))
}

impl Column {
    pub fn new(part: Part) -> Column {
        Column { part, choice: None, time: None, is_hex: false, missing: Vec::new() }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.part.content, Content::Text(_))
    }

    /// Whether its cells are numbers that may have a decimal mark.
    #[inline(always)]
    pub fn is_decimal(&self) -> bool {
        match self.part.content.element() {
            Some(Element::Time(unit) | Element::Duration(unit)) => unit.is_some(),
            element => element.is_some_and(Element::is_number) && self.time.is_none() && !self.is_hex,
        }
    }

    /// Whether its cells are dates or times.
    pub fn is_moment(&self) -> bool {
        self.time.is_some() || matches!(self.part.content, Content::Element(Element::Time(_)))
    }

    pub fn means_none(&self, text: &[u8]) -> bool {
        self.part.presence.is_some()
            && (self.missing.contains(&text)
                || match self.part.content {
                    Content::Text(_) => text.is_empty(),
                    Content::Element(Element::Enum(members)) => {
                        spells_none(text) && members.named(text).next().is_none()
                    }
                    Content::Element(_) => spells_none(text),
                })
    }

    /// Reads a cell's content, which has no quotes or escapes any more.
    pub fn read(&self, text: &[u8], record: &mut [u8]) -> Result<(), Refusal> {
        if self.means_none(text) {
            self.part.store_none(record);
            return Ok(());
        }
        self.read_value(text, record)
    }

    /// The same, for a cell that is not `none`.
    pub fn read_value(&self, text: &[u8], record: &mut [u8]) -> Result<(), Refusal> {
        match self.part.content {
            Content::Element(element) => {
                self.part.store(record, element, self.parse(element, text).map_err(Refusal::Flawed)?);
            }
            Content::Text(capacity) if text.len() > capacity => return Err(Refusal::TooLong),
            Content::Text(_) if text.contains(&0) => return Err(Refusal::HoldsZero),
            Content::Text(capacity) => {
                let (used, padding) = record[self.part.offset..][..capacity].split_at_mut(text.len());
                used.copy_from_slice(text);
                padding.fill(0);
                self.part.set_present(record, true);
            }
        }
        Ok(())
    }

    pub(super) fn parse(&self, element: Element, text: &[u8]) -> Result<Bits, Flaw> {
        match self.time {
            _ if text.is_empty() => Err(Flaw::Empty),
            Some(unit) => element.parse_moment(text, unit),
            None if self.is_hex => hexadecimal(text, element.scalar()),
            None => element.parse(text),
        }
    }

    /// The cause of a refusal, and what would help.
    pub fn explain(&self, text: &[u8], refusal: Refusal) -> (String, Option<String>) {
        let (content, cell) = (self.part.content, quoted(text));
        match (refusal, content) {
            (Refusal::Flawed(flaw), Content::Element(element)) => {
                let (cause, help) = self.explain_flaw(element, text, flaw);
                (format!("{} {cause}", if text.is_empty() { "the cell" } else { &cell }), help)
            }
            (Refusal::TooLong, _) => (format!("{cell} has {} bytes, too many for {content}", text.len()), None),
            _ => (format!("{cell} holds a zero byte, which text cannot"), None),
        }
    }

    fn explain_flaw(&self, element: Element, text: &[u8], flaw: Flaw) -> (String, Option<String>) {
        let field = &self.part.path;
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"+-., ".contains(byte);
        let help = match flaw {
            _ if spells_none(text) => format!("if a value may be missing, give the field the type {element}?"),
            Flaw::Malformed if self.is_moment() => {
                let help = "write it like 2024-01-31, 2024-01-31 13:45:00 or 2024-01-31T13:45:00.5+01:00";
                return (flaw.describe(Element::Time(None)), Some(help.into()));
            }
            Flaw::NotWhole if self.time.is_some() => {
                let help = format!("use a finer unit, such as --time {field}=ns");
                return (format!("falls between two values of {element} in the unit of --time"), Some(help));
            }
            Flaw::NoUnit => {
                format!("declare the field as `{element} in s` (or ms, us or ns), or give --time {field}=s")
            }
            Flaw::Malformed if self.is_hex => return (format!("is not a hexadecimal integer ({element})"), None),
            Flaw::Malformed if element.is_integer() && text.iter().all(u8::is_ascii_hexdigit) => {
                format!("if it is hexadecimal, give --hex {field}")
            }
            Flaw::Malformed if element.is_number() && Moment::parse(text).is_some() => {
                let help =
                    format!("--time {field}=s reads it as seconds since 1970; the other units are ms, us and ns");
                return (format!("is a date, not a number ({element})"), Some(help));
            }
            Flaw::Malformed if element.is_number() && text.contains(&b',') && text.iter().all(is_numeric) => {
                let help = "save numbers without thousands separators, or give --decimal , for a decimal comma";
                return ("is doubtful: its comma could mark decimals or separate thousands".into(), Some(help.into()));
            }
            Flaw::Malformed if self.part.presence.is_some() => "--missing TEXT adds a spelling of none".into(),
            _ => return (flaw.describe(element), None),
        };
        (flaw.describe(element), Some(help))
    }
}
