//! The formatter's place in the text, and the comments that it passes.

use pretty::DocAllocator;

use super::writer::Comment;
use super::{Doc, Formatter};
use crate::source::Span;

pub struct Cursor<'a> {
    text: &'a str,
    /// Those that have not been written.
    comments: &'a [Span],
    /// The end of the last token that was taken.
    last_end: usize,
    /// The start of the next token.
    next: usize,
}

/// What a comment belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    OwnLine,
    /// The token before it, on the same line.
    Trailing,
    /// The token after it, on the same line.
    Leading,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, comments: &'a [Span]) -> Cursor<'a> {
        let mut cursor = Cursor { text, comments, last_end: 0, next: 0 };
        cursor.advance(0);
        cursor
    }

    /// Moves past a token, and gives it.
    fn advance(&mut self, length: usize) -> &'a str {
        let token = &self.text[self.next..self.next + length];
        self.last_end = self.next + length;
        self.next = self.last_end;
        let mut comments = self.comments.iter().skip_while(|comment| (comment.start as usize) < self.last_end);
        loop {
            self.next = self.text.len() - self.text[self.next..].trim_ascii_start().len();
            match comments.next() {
                Some(comment) if comment.start as usize == self.next => self.next = comment.end as usize,
                _ => return token,
            }
        }
    }

    pub fn at(&self, token: &str) -> bool {
        self.text[self.next..].starts_with(token)
    }

    pub fn at_word(&self, word: &str) -> bool {
        let rest = self.text[self.next..].strip_prefix(word);
        rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_'))
    }

    pub fn at_end(&self) -> bool {
        self.next == self.text.len()
    }

    pub fn at_start_of(&self, span: Span) -> bool {
        self.next == span.start as usize
    }

    /// Drops the token if it comes next. Its comments go with the next one.
    pub fn skip(&mut self, token: &str) -> bool {
        self.at(token) && !self.advance(token.len()).is_empty()
    }

    pub fn position(&self) -> usize {
        self.last_end
    }

    /// Whether the source breaks a line between that position and the next token.
    pub fn breaks_since(&self, position: usize) -> bool {
        self.text[position..self.next].contains('\n')
    }

    /// Whether an empty line comes just before the next comment or token.
    pub fn follows_empty_line(&self) -> bool {
        let before = &self.text[..self.pending().map_or(self.next, |comment| comment.start as usize)];
        before[before.trim_ascii_end().len()..].matches('\n').count() > 1
    }

    pub fn has_comment(&self) -> bool {
        self.pending().is_some()
    }

    /// The first comment before the next token that has not been written.
    fn pending(&self) -> Option<Span> {
        self.comments.first().copied().filter(|comment| (comment.start as usize) < self.next)
    }

    fn placement(&self) -> Option<Placement> {
        let Span { start, end } = self.pending()?;
        let before = self.text[..start as usize].trim_end_matches([' ', '\t']).chars().next_back().unwrap_or('\n');
        let leads = || {
            !self.breaks_since(end as usize) && !self.at_end() && ![")", "]", "}", ",", ";"].iter().any(|t| self.at(t))
        };
        Some(match before {
            '\n' | '(' | '[' | '{' | ',' | ';' if leads() => Placement::Leading,
            '\n' => Placement::OwnLine,
            _ => Placement::Trailing,
        })
    }

    fn at_line_comment(&self) -> bool {
        self.pending().is_some_and(|comment| self.text[comment.start as usize..].starts_with("//"))
    }

    fn take_comment(&mut self) -> &'a str {
        let comment = self.comments.split_off_first().expect("a comment is pending");
        self.text[comment.start as usize..comment.end as usize].trim_ascii_end()
    }
}

impl<'a> Formatter<'a> {
    /// The token that comes next, after its comments.
    pub(super) fn token(&mut self, token: &str) -> Doc<'a> {
        assert!(self.cursor.at(token), "the tree has `{token}` where the text has not");
        self.up_to(Span::at((self.cursor.next + token.len()) as u32))
    }

    /// The next token, which ends where the span does.
    pub(super) fn up_to(&mut self, span: Span) -> Doc<'a> {
        let mut doc = self.nil();
        while let Some(placement) = self.cursor.placement() {
            doc += if placement == Placement::OwnLine { self.own_line_comment() } else { self.comment_in_place() };
        }
        doc + self.cursor.advance(span.end as usize - self.cursor.next)
    }

    /// The token between two spaces.
    pub(super) fn spaced(&mut self, token: &str) -> Doc<'a> {
        self.arena.space() + self.token(token) + " "
    }

    /// The comments that follow the last token on its line.
    pub(super) fn trailing_comments(&mut self) -> Doc<'a> {
        let doc = self.trailing_block_comments();
        if self.cursor.placement() == Some(Placement::Trailing) { doc + self.comment_in_place() } else { doc }
    }

    pub(super) fn trailing_block_comments(&mut self) -> Doc<'a> {
        let mut doc = self.nil();
        while self.cursor.placement() == Some(Placement::Trailing) && !self.cursor.at_line_comment() {
            doc += self.comment_in_place();
        }
        doc
    }

    /// After [`Formatter::trailing_comments`], whether a comment needs a line of its own.
    pub(super) fn at_own_line_comment(&self) -> bool {
        self.cursor.placement().is_some_and(|placement| placement != Placement::Leading)
    }

    pub(super) fn own_line_comment(&mut self) -> Doc<'a> {
        let is_line_comment = self.cursor.at_line_comment();
        let doc = self.force_break().annotate(Comment::OwnLine(self.cursor.take_comment()));
        if is_line_comment { doc } else { doc + self.trailing_comments() }
    }

    fn comment_in_place(&mut self) -> Doc<'a> {
        match self.cursor.take_comment() {
            text if text.starts_with("//") => self.force_break().annotate(Comment::EndOfLine(text)),
            text if text.contains('\n') => self.force_break().annotate(Comment::Inline(text)),
            text => self.nil().annotate(Comment::Inline(text)),
        }
    }
}
