//! Matches the cells of a row with the headers that fields look for.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::Column;

/// The columns' headers, as they are compared, in order of that text.
pub struct Headers(Vec<(String, usize)>);

/// The cells that name one field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    None,
    One(usize),
    Two(usize, usize),
}

impl Headers {
    pub fn new(columns: &[Column]) -> Headers {
        let mut headers: Vec<(String, usize)> = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            let key = key(column.header);
            headers.insert(headers.partition_point(|(other, _)| *other <= key), (key, index));
        }
        Headers(headers)
    }

    /// How the cells name each of the columns.
    pub fn find<'a>(&self, columns: &[Column], cells: impl Iterator<Item = &'a [u8]>) -> Vec<Naming> {
        let mut namings = vec![Naming::None; columns.len()];
        for (position, cell) in cells.enumerate() {
            let key = key(cell);
            let from = &self.0[self.0.partition_point(|(other, _)| *other < key)..];
            let named = || from.iter().take_while(|(other, _)| *other == key).map(|&(_, index)| index);
            // Fields such as `x` and `X` differ only in what is otherwise ignored.
            let needs_exact = named().any(|index| columns[index].header != columns[from[0].1].header);
            for index in named().filter(|&index| !needs_exact || columns[index].header == cell) {
                namings[index] = match namings[index] {
                    Naming::None => Naming::One(position),
                    Naming::One(first) => Naming::Two(first, position),
                    two => two,
                };
            }
        }
        namings
    }
}

/// A header in lower case, with `_` for a space, and without quotes, which a file doubles.
fn key(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    let letters = header.trim().chars().filter(|&letter| letter != '"').flat_map(char::to_lowercase);
    letters.map(|letter| if letter.is_whitespace() { '_' } else { letter }).collect()
}
