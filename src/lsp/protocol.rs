//! Between our places and the protocol's: URIs, and lines and UTF-16 units that count from 0.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::source::{Source, Span};

/// The file that a URI names. Any other document, such as an unsaved one, gets a name that is in no folder.
pub fn path(uri: &Uri) -> PathBuf {
    match uri.scheme() {
        Some(scheme) if scheme.eq_lowercase("file") => {
            OsString::from_vec(percent_decode_str(uri.path().as_str()).collect()).into()
        }
        _ => uri.as_str().into(),
    }
}

pub fn uri(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = std::path::absolute(path).ok()?;
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)).parse().ok()
}

pub fn position(source: &Source, offset: u32) -> Position {
    let line = source.position(Span::at(offset)).line;
    let before = source.slice(Span { start: source.line(line).start, end: offset });
    Position::new(line - 1, if before.is_ascii() { before.len() } else { before.encode_utf16().count() } as u32)
}

pub fn range(source: &Source, span: Span) -> Range {
    Range::new(position(source, span.start), position(source, span.end))
}

/// A position past the end of its line, or of the file, means that end.
pub fn offset(source: &Source, position: Position) -> u32 {
    if position.line >= source.line_count() {
        return source.span().end;
    }
    let (line, mut units) = (source.line(position.line + 1), 0);
    let found = source.slice(line).char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    found.map_or(line.end, |(index, _)| line.start + index as u32)
}

pub fn span(source: &Source, range: Range) -> Span {
    Span { start: offset(source, range.start), end: offset(source, range.end) }
}
