//! Source files and places in them.
//!
//! As in rustc, the files of a program lie one after the other in one space of offsets, so a [`Span`] needs no file.

mod file;

use index_vec::{IndexVec, define_index_type};
use serde::{Deserialize, Serialize};

pub use file::Source;

define_index_type! {
    /// A file of a program, numbered in the order in which imports reach it.
    pub struct FileId = u32;
    DEFAULT = FileId::MAIN;
}

impl FileId {
    /// The file that the compiler was given.
    pub const MAIN: FileId = FileId::from_raw_unchecked(0);

    pub fn is_main(&self) -> bool {
        *self == FileId::MAIN
    }
}

/// A place as users count it: lines and characters from 1. Line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    #[serde(default, skip_serializing_if = "FileId::is_main")]
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// A range of bytes in a [`SourceMap`], within one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// The empty span at an offset.
    pub fn at(offset: u32) -> Span {
        Span { start: offset, end: offset }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// The files of a program. There is always the main one, which begins at offset 0.
#[derive(Clone, Debug)]
pub struct SourceMap {
    files: IndexVec<FileId, Source>,
}

impl SourceMap {
    /// The most bytes in all the files of a program.
    pub const LIMIT: usize = 256 << 20;

    pub fn new(main: Source) -> SourceMap {
        SourceMap { files: index_vec::index_vec![main] }
    }

    /// Places a file after the others. A byte is left between them, so that the end of one is not in the next.
    pub fn add(&mut self, source: Source) -> FileId {
        self.files.push(source.placed(self.files.next_idx(), self.size() as u32 + 1))
    }

    /// The offset at which the last file ends.
    pub fn size(&self) -> usize {
        self.files.last().map_or(0, |last| last.span().end as usize)
    }

    pub fn main(&self) -> &Source {
        &self.files[FileId::MAIN]
    }

    pub fn files(&self) -> &IndexVec<FileId, Source> {
        &self.files
    }

    /// The file that holds the span.
    pub fn file(&self, span: Span) -> &Source {
        &self.files.raw[self.files.raw[1..].partition_point(|file| file.span().start <= span.start)]
    }

    pub fn slice(&self, span: Span) -> &str {
        self.file(span).slice(span)
    }

    /// Where the span starts.
    pub fn position(&self, span: Span) -> Position {
        self.file(span).position(span)
    }

    /// The name that starts at a position.
    pub fn word_at(&self, position: Position) -> Span {
        self[position.file].word_at(position)
    }
}

impl std::ops::Index<FileId> for SourceMap {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.files[file]
    }
}
