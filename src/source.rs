//! Source files and places in them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A place as users count it: lines and characters from 1. Line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A range of bytes in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file's text, indexed so that finding a [`Position`] takes constant time, even on a huge line.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: Vec<u32>,
    /// The line on which each run of [`STRIDE`] bytes begins.
    lines: Vec<u32>,
    /// The characters before each run. It is empty for ASCII, where bytes are characters.
    characters: Vec<u32>,
}

const STRIDE: usize = 64;

impl Source {
    /// The largest source file, in bytes.
    pub const LIMIT: usize = 64 << 20;

    /// `name` is what messages call the file. A byte-order mark is dropped.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let line_starts: Vec<u32> = std::iter::once(0).chain(line_ends.map(|end| end as u32 + 1)).collect();
        let mut lines = Vec::with_capacity(text.len() / STRIDE + 1);
        for (line, next) in (1..).zip(line_starts[1..].iter().map(|&start| start as usize).chain([text.len() + 1])) {
            lines.resize(next.div_ceil(STRIDE), line);
        }
        let mut characters = Vec::new();
        if !text.is_ascii() {
            characters.push(0);
            for run in text.as_bytes().chunks(STRIDE) {
                characters.push(characters[characters.len() - 1] + count_characters(run));
            }
        }
        Source { name: name.into(), text, line_starts, lines, characters }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// Where the span starts.
    pub fn position(&self, span: Span) -> Position {
        let mut line = self.lines[span.start as usize / STRIDE] as usize;
        line += self.line_starts[line..].iter().take_while(|&&start| start <= span.start).count();
        let column = self.characters_before(span.start) - self.characters_before(self.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }

    /// The name that starts at a position.
    pub fn word_at(&self, position: Position) -> Span {
        let line = self.line(position.line);
        let before = self.slice(line).chars().take(position.column as usize - 1);
        let start = line.start as usize + before.map(char::len_utf8).sum::<usize>();
        let rest = self.text[start..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        Span::new(start, self.text.len() - rest.len())
    }

    /// How many lines there are. A final line end begins an empty one.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The line with that number, counted from 1, without its line end.
    pub fn line(&self, number: u32) -> Span {
        let start = self.line_starts[number as usize - 1] as usize;
        let end = self.line_starts.get(number as usize).map_or(self.text.len(), |&next| next as usize - 1);
        Span::new(start, start + self.text[start..end].trim_end_matches('\r').len())
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let (run, end) = (offset as usize / STRIDE, offset as usize);
        let rest = || count_characters(&self.text.as_bytes()[run * STRIDE..end]);
        self.characters.get(run).map_or(offset, |before| before + rest())
    }
}

/// Counts the bytes that begin a character.
fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}
