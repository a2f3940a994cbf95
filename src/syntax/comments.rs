//! Which comment goes with a declaration.

use super::Ast;
use crate::source::{Source, Span};

impl Ast {
    /// The comments that have the lines just above the declaration to themselves, or else the one that follows it on
    /// its last line. The span is empty if there is neither.
    pub fn comment(&self, source: &Source, declaration: Span) -> Span {
        let text = source.text();
        let between = |start: u32, end: u32| text[start as usize..end as usize].bytes();
        let before = self.comments.partition_point(|comment| comment.start < declaration.start);
        let mut above: Option<Span> = None;
        for &comment in self.comments[..before].iter().rev() {
            let gap = between(comment.end, above.unwrap_or(declaration).start);
            let mut marks = gap.rev().filter(|byte| !b" \t\r".contains(byte));
            let is_adjacent = matches!((marks.next(), marks.next()), (Some(b'\n') | None, None));
            let begins_line = || matches!(between(0, comment.start).rfind(|b| !b" \t".contains(b)), Some(b'\n') | None);
            if !is_adjacent || !begins_line() {
                break;
            }
            above = Some(comment.to(above.unwrap_or(comment)));
        }
        let beside = || {
            let after = self.comments.partition_point(|comment| comment.start < declaration.end);
            let comment = *self.comments.get(after)?;
            between(declaration.end, comment.start).all(|byte| b" \t,;".contains(&byte)).then_some(comment)
        };
        above.or_else(beside).unwrap_or_default()
    }
}
