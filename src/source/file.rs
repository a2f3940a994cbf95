//! One source file.

use std::ops::Range;

use super::{FileId, Position, Span};

/// A file's text, indexed so that finding a [`Position`] takes constant time, even on a huge line.
#[derive(Clone, Debug)]
pub struct Source {
    id: FileId,
    /// The offset of its first byte in the source map. The tables below count from there.
    base: u32,
    name: String,
    is_standard: bool,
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
        Source {
            id: FileId::MAIN,
            base: 0,
            name: name.into(),
            is_standard: false,
            text,
            line_starts,
            lines,
            characters,
        }
    }

    /// The module `std.MODULE`, whose name is `<std>/MODULE.l1`.
    pub fn standard(module: &str, text: &str) -> Source {
        Source { is_standard: true, ..Source::new(format!("<std>/{module}.l1"), text) }
    }

    pub(super) fn placed(self, id: FileId, base: u32) -> Source {
        Source { id, base, ..self }
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    /// Whether it is a module of the standard library.
    pub fn is_standard(&self) -> bool {
        self.is_standard
    }

    /// All of it.
    pub fn span(&self) -> Span {
        self.span_of(0..self.text.len())
    }

    /// Where a span of this file lies in [`Source::text`].
    pub fn range(&self, span: Span) -> Range<usize> {
        (span.start - self.base) as usize..(span.end - self.base) as usize
    }

    /// The span of a range of [`Source::text`].
    pub fn span_of(&self, range: Range<usize>) -> Span {
        Span::new(self.base as usize + range.start, self.base as usize + range.end)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[self.range(span)]
    }

    /// Where the span starts.
    pub fn position(&self, span: Span) -> Position {
        let offset = span.start - self.base;
        let mut line = self.lines[offset as usize / STRIDE] as usize;
        line += self.line_starts[line..].iter().take_while(|&&start| start <= offset).count();
        let column = self.characters_before(offset) - self.characters_before(self.line_starts[line - 1]) + 1;
        Position { file: self.id, line: line as u32, column }
    }

    /// The name that starts at a position.
    pub fn word_at(&self, position: Position) -> Span {
        let line = self.line(position.line);
        let before = self.slice(line).chars().take(position.column as usize - 1);
        let start = self.range(line).start + before.map(char::len_utf8).sum::<usize>();
        let rest = self.text[start..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        self.span_of(start..self.text.len() - rest.len())
    }

    /// How many lines there are. A final line end begins an empty one.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The line with that number, counted from 1, without its line end.
    pub fn line(&self, number: u32) -> Span {
        let start = self.line_starts[number as usize - 1] as usize;
        let end = self.line_starts.get(number as usize).map_or(self.text.len(), |&next| next as usize - 1);
        self.span_of(start..start + self.text[start..end].trim_end_matches('\r').len())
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
