//! Finds the cell of a row in which each column stands: by its name in a header, or by its position.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::cell::Column;

/// Where a column's value is in a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub cell: usize,
    /// The cell with the time of day, if the first has only the date.
    pub clock: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Nowhere,
    At(Position),
    /// Two cells have its name.
    Twice(usize, usize),
}

/// What a row would mean as a header.
pub struct Naming {
    /// For each column.
    pub found: Vec<Found>,
    /// How many of the names that the columns look for are in it. Numbers do not count.
    pub names: usize,
}

/// The names that a stream's columns look for.
pub struct Labels {
    labels: Vec<&'static [u8]>,
    /// Each label as it is compared, with its index, in order.
    keys: Vec<(String, usize)>,
    wanted: Vec<Wanted>,
}

/// Indices of labels.
struct Wanted {
    whole: usize,
    /// The sides of `Date+Time`.
    halves: Option<[usize; 2]>,
    /// Whether it comes from `--column`, where a number is a position.
    is_chosen: bool,
}

impl Position {
    pub fn last(self) -> usize {
        self.cell.max(self.clock.unwrap_or(0))
    }
}

impl Naming {
    pub fn is_complete(&self) -> bool {
        !self.found.contains(&Found::Nowhere)
    }
}

impl Labels {
    pub fn new(columns: &'static [Column]) -> Labels {
        let mut this = Labels { labels: Vec::new(), keys: Vec::new(), wanted: Vec::new() };
        for column in columns {
            let label = column.choice.unwrap_or(column.part.title().as_bytes());
            let whole = this.add(label);
            if column.choice.is_none() && column.part.header.is_none() {
                this.keys.extend(with_underscores(&column.part.path).map(|path| (key(path.as_bytes()), whole)));
            }
            let plus =
                label.iter().position(|&byte| byte == b'+').filter(|_| column.choice.is_some() && column.is_moment());
            let halves = plus.map(|plus| [&label[..plus], &label[plus + 1..]].map(|half| this.add(half)));
            this.wanted.push(Wanted { whole, halves, is_chosen: column.choice.is_some() });
        }
        this.keys.sort_unstable();
        this.keys.dedup();
        this
    }

    fn add(&mut self, label: &'static [u8]) -> usize {
        self.keys.push((key(label), self.labels.len()));
        self.labels.push(label);
        self.labels.len() - 1
    }

    /// Reads a row of so many cells as a header.
    pub fn find<'a>(&self, cells: impl Iterator<Item = &'a [u8]>, width: usize) -> Naming {
        let mut found = vec![Found::Nowhere; self.labels.len()];
        for (index, cell) in cells.enumerate() {
            let key = key(cell);
            let from = &self.keys[self.keys.partition_point(|(other, _)| *other < key)..];
            let matches = || from.iter().take_while(|(other, _)| *other == key).map(|&(_, label)| label);
            // Fields such as `x` and `X` differ only in what is otherwise ignored.
            let needs_exact = matches().any(|label| self.labels[label] != self.labels[from[0].1]);
            for label in matches().filter(|&label| !needs_exact || self.labels[label] == cell) {
                found[label] = match found[label] {
                    Found::Nowhere => Found::At(Position { cell: index, clock: None }),
                    Found::At(first) => Found::Twice(first.cell, index),
                    twice => twice,
                };
            }
        }
        let names = (0..found.len()).filter(|&label| found[label] != Found::Nowhere && self.number(label).is_none());
        Naming {
            names: names.count(),
            found: self.wanted.iter().map(|wanted| self.resolve(wanted, &found, width)).collect(),
        }
    }

    /// Where the columns stand in a file without a header: where `--column` puts them, and else in order. An error is
    /// the index of a column that this leaves without a cell of its own.
    pub fn without_header(&self) -> Result<Vec<Position>, usize> {
        let nothing = vec![Found::Nowhere; self.labels.len()];
        let (mut positions, mut chosen) = (Vec::new(), Vec::new());
        for (index, wanted) in self.wanted.iter().enumerate() {
            positions.push(match self.resolve(wanted, &nothing, usize::MAX) {
                Found::At(position) => *chosen.push_mut(position),
                _ if wanted.is_chosen => return Err(index),
                _ => Position { cell: index, clock: None },
            });
        }
        let is_taken = |index| chosen.iter().any(|position| position.cell == index || position.clock == Some(index));
        let displaced = (0..positions.len()).find(|&index| !self.wanted[index].is_chosen && is_taken(index));
        displaced.map_or(Ok(positions), Err)
    }

    fn resolve(&self, wanted: &Wanted, found: &[Found], width: usize) -> Found {
        let locate = |label: usize| match self.number(label).filter(|&number| wanted.is_chosen && number <= width) {
            Some(number) if found[label] == Found::Nowhere => Found::At(Position { cell: number - 1, clock: None }),
            _ => found[label],
        };
        match (locate(wanted.whole), wanted.halves.map(|halves| halves.map(locate))) {
            (Found::Nowhere, Some([Found::At(date), Found::At(time)])) => {
                Found::At(Position { clock: Some(time.cell), ..date })
            }
            (Found::Nowhere, Some([twice @ Found::Twice(..), _] | [_, twice @ Found::Twice(..)])) => twice,
            (whole, _) => whole,
        }
    }

    fn number(&self, label: usize) -> Option<usize> {
        str::from_utf8(self.labels[label]).ok()?.parse().ok().filter(|&number| number > 0)
    }
}

/// A path with `_` for its dots, for its brackets, and for both.
fn with_underscores(path: &str) -> impl Iterator<Item = String> {
    let without_brackets = path.replace('[', "_").replace(']', "");
    [path.replace('.', "_"), without_brackets.replace('.', "_"), without_brackets].into_iter()
}

/// A header in lower case, with `_` for a space, and without quotes, which a file doubles.
fn key(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    let letters = header.trim().chars().filter(|&letter| letter != '"').flat_map(char::to_lowercase);
    letters.map(|letter| if letter.is_whitespace() { '_' } else { letter }).collect()
}

/// A quick test that no cell fails which names the label.
pub fn may_name(cell: &[u8], label: &[u8]) -> bool {
    let [own, wanted] =
        [cell, label].map(|text| text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase));
    own.eq(wanted)
}

#[test]
fn dots_and_brackets_may_each_be_underscores() {
    assert!(with_underscores("p[0].z[1]").eq(["p[0]_z[1]", "p_0_z_1", "p_0.z_1"]));
}
