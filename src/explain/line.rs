//! The source line by which the parts of the page are tied together.

use std::fmt::{self, Display};

use crate::source::{FileId, Position, SourceMap};

#[derive(Clone, Copy)]
pub struct SourceLine {
    pub file: FileId,
    pub number: u32,
}

impl SourceLine {
    /// There is none in the standard library, which the page does not show.
    pub fn of(sources: &SourceMap, Position { file, line, .. }: Position) -> Option<SourceLine> {
        (!sources[file].is_standard()).then_some(SourceLine { file, number: line })
    }
}

/// As the page's address has it: `20` in the program's own file, and `1:20` in its first import.
impl Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.file.is_main() {
            write!(f, "{}:", self.file.index())?;
        }
        self.number.fmt(f)
    }
}

/// The attribute that ties an element to a source line, if there is one.
pub fn line_attribute(line: Option<SourceLine>) -> impl Display {
    fmt::from_fn(move |f| line.map_or(Ok(()), |line| write!(f, " data-line=\"{line}\"")))
}
