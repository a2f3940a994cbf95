//! Lines of C, and the `#line` directives that tie them to the L1 source.

use std::fmt::Write;

use index_vec::IndexVec;

use crate::header::string_literal;
use crate::source::{FileId, Position};

struct IndentedLine {
    depth: usize,
    text: String,
    /// Only for a line that makes code.
    position: Option<Position>,
}

#[derive(Default)]
pub struct Listing {
    lines: Vec<IndentedLine>,
    depth: usize,
}

impl Listing {
    pub fn line(&mut self, text: impl Into<String>) {
        self.line_at(None, text);
    }

    /// A line that ends in `{` indents those that follow, up to one that begins with `}`.
    pub fn line_at(&mut self, position: impl Into<Option<Position>>, text: impl Into<String>) {
        let text = text.into();
        self.depth -= usize::from(text.starts_with('}'));
        let opens = text.ends_with('{');
        self.lines.push(IndentedLine { depth: self.depth, text, position: position.into() });
        self.depth += usize::from(opens);
    }

    /// Whether its code holds that name.
    pub fn mentions(&self, name: &str) -> bool {
        let mut code = self.lines.iter().filter(|line| !line.text.starts_with("/*"));
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        code.any(|line| line.text.split(is_separator).any(|word| word == name))
    }

    pub fn append(&mut self, other: Listing) {
        self.lines.extend(other.lines.into_iter().map(|line| IndentedLine { depth: self.depth + line.depth, ..line }));
    }

    /// Adds the lines to a file. With the sources' paths, it adds directives too.
    pub fn write(&self, file: &mut String, paths: Option<&IndexVec<FileId, &str>>) {
        // The file and line that the C compiler takes the next one for.
        let mut presumed: Option<(FileId, u32)> = None;
        for IndentedLine { depth, text, position } in &self.lines {
            if let Some((paths, position)) = paths.zip(*position) {
                let (source, line) = (position.file, position.line.max(1));
                match presumed.replace((source, line)) {
                    Some(before) if before == (source, line) => {}
                    Some((before, _)) if before == source => _ = writeln!(file, "#line {line}"),
                    _ => _ = writeln!(file, "#line {line} {}", string_literal(paths[source].as_bytes())),
                }
            }
            let indent = if text.is_empty() { 0 } else { 4 * depth };
            _ = writeln!(file, "{:indent$}{text}", "");
            presumed = presumed.map(|(source, line)| (source, line + 1));
        }
    }
}
