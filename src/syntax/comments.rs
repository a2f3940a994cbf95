//! Which comment goes with a declaration.

use super::Ast;
use crate::source::{Source, SourceMap, Span};

/// The words of comments, without their markers.
pub fn comment_text(comments: &str) -> String {
    let lines = comments.lines().map(|line| {
        let line = line.trim();
        line.strip_suffix("*/").unwrap_or(line).trim_start_matches(['/', '*']).trim()
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

impl Ast {
    /// The comments that begin a file, up to its first empty line or token. The span is empty if there are none.
    pub fn opening_comment(&self, source: &Source) -> Span {
        let mut opening = Span::at(source.span().start);
        for &comment in &self.files[source.id()].comments {
            if !matches!(source.slice(Span { start: opening.end, end: comment.start }), "" | "\n" | "\r\n") {
                break;
            }
            opening = opening.to(comment);
        }
        opening
    }

    /// The comments that have the lines just above the declaration to themselves, or else the one that follows it on
    /// its last line. The span is empty if there is neither.
    pub fn comment(&self, sources: &SourceMap, declaration: Span) -> Span {
        let (source, comments) = (sources.file(declaration), &self.files[sources.file(declaration).id()].comments);
        let between = |start: u32, end: u32| source.slice(Span { start, end }).bytes();
        let before = comments.partition_point(|comment| comment.start < declaration.start);
        let mut above: Option<Span> = None;
        for &comment in comments[..before].iter().rev() {
            let gap = between(comment.end, above.unwrap_or(declaration).start);
            let mut marks = gap.rev().filter(|byte| !b" \t\r".contains(byte));
            let is_adjacent = matches!((marks.next(), marks.next()), (Some(b'\n') | None, None));
            let mark_before = between(source.span().start, comment.start).rfind(|byte| !b" \t".contains(byte));
            if !is_adjacent || !matches!(mark_before, Some(b'\n') | None) {
                break;
            }
            above = Some(comment.to(above.unwrap_or(comment)));
        }
        let beside = || {
            let after = comments.partition_point(|comment| comment.start < declaration.end);
            let comment = *comments.get(after)?;
            between(declaration.end, comment.start).all(|byte| b" \t,;".contains(&byte)).then_some(comment)
        };
        above.or_else(beside).unwrap_or_default()
    }
}
