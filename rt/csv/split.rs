//! The ways to split a row whose delimiter is not known yet, and what each would mean as a header.

use alloc::vec::Vec;

use super::header::{Found, Labels, Naming};
use super::message;
use super::row::{Delimiter, Row, RowScanner, is_number};
use super::table::{Schema, Table};
use crate::cell::{Column, spells_none};

/// One way to split a row.
pub struct Split<'a> {
    text: &'a [u8],
    pub delimiter: Delimiter,
    scanner: RowScanner,
}

impl<'a> Split<'a> {
    /// With the delimiter if it is known. Otherwise with each usual one that occurs, or else none, and last with blanks.
    pub fn all(text: &'a [u8], known: Option<Delimiter>) -> Vec<Split<'a>> {
        let split = |delimiter| Some(Split { text, delimiter, scanner: RowScanner::of(text, delimiter)? });
        if let Some(delimiter) = known {
            return split(delimiter).into_iter().collect();
        }
        let occurs = |split: &Split| split.scanner.width() > 1;
        let mut splits: Vec<Split> = Delimiter::USUAL.into_iter().filter_map(split).filter(occurs).collect();
        if splits.is_empty() {
            splits.extend(split(Delimiter::COMMA));
        }
        splits.extend(split(Delimiter::Blanks).filter(occurs));
        splits
    }

    /// The one that comes nearest to being a header, and of equals the widest.
    pub fn best_header<'b>(splits: &'b [Split<'a>], labels: &Labels) -> Option<(&'b Split<'a>, Naming)> {
        let namings = splits.iter().rev().map(|split| (split, split.naming(labels)));
        namings.max_by_key(|(split, naming)| {
            (naming.is_complete(), naming.names, split.is_firm(None), split.row().width())
        })
    }

    pub fn row(&self) -> Row<'_> {
        self.scanner.row(self.text)
    }

    /// Any sentence splits at blanks, so that alone shows little.
    pub fn is_firm(&self, known: Option<Delimiter>) -> bool {
        known.is_some() || self.delimiter != Delimiter::Blanks
    }

    /// The cells as a header's. The `#` of `# t x y` stands over no column.
    fn names(&self) -> Vec<&[u8]> {
        let mut names: Vec<_> = self.row().cells().collect();
        if self.delimiter == Delimiter::Blanks {
            match names[0] {
                b"#" if names.len() > 1 => _ = names.remove(0),
                [b'#', name @ ..] => names[0] = name,
                _ => {}
            }
        }
        names
    }

    pub fn naming(&self, labels: &Labels) -> Naming {
        let names = self.names();
        labels.find(names.iter().copied(), names.len())
    }

    /// Whether it is the header of columns that are all chosen by number: it has that number as a name, or only words.
    pub fn heads_positions(&self, schema: Schema, naming: &Naming) -> bool {
        let (names, has_numbers) = (self.names(), self.row().numbers() > 0);
        let is_headed = |(found, column): (&Found, &Column)| match found {
            Found::At(at) if has_numbers => column.choice == Some(names[at.cell]),
            Found::At(at) => !spells_none(names[at.cell]),
            _ => false,
        };
        !is_number(names[0]) && naming.found.iter().zip(schema.columns).all(is_headed)
    }

    /// The table under this header.
    pub fn table(&self, schema: Schema, naming: Naming) -> Result<Table, message::Complaint> {
        let names = self.names();
        let position = |found: &Found| if let Found::At(position) = *found { Some(position) } else { None };
        let positions = naming.found.iter().map(position).collect::<Option<_>>();
        let positions = positions.ok_or_else(|| message::bad_header(schema.columns, &names, &naming.found))?;
        Ok(Table::new(schema, self.delimiter, Some(names.into_iter().map(Vec::from).collect()), positions))
    }
}
