//! What stands between brackets: on one line if it fits, and if the author has not put a line break after the first.

use pretty::DocAllocator;

use super::{Doc, Formatter, INDENT};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Statements or declarations. Two never share a line.
    Lines,
    /// Members that two spaces set apart on one line.
    Members,
    /// With commas. Broken, it has a line for each element.
    List,
    /// With commas. It keeps the author's rows, and wraps those that are too long.
    Rows,
}

impl<'a> Formatter<'a> {
    /// The result is no group, so that the blocks of an `if` can break together.
    pub(super) fn sequence(
        &mut self,
        (open, close): (&str, &str),
        style: Style,
        mut element: impl FnMut(&mut Self) -> Doc<'a>,
    ) -> Doc<'a> {
        let arena = self.arena;
        let padding = || if open == "{" { arena.line() } else { arena.line_() };
        let opening = self.token(open);
        let (mut body, mut last_end, mut is_first) = (self.nil(), self.cursor.position(), true);
        while !self.cursor.at(close) {
            let is_on_new_line = self.cursor.breaks_since(last_end);
            body += self.trailing_comments();
            if style == Style::Rows && !is_first && !is_on_new_line {
                body += (arena.line() + element(self)).group();
            } else {
                body += match style {
                    _ if is_first && is_on_new_line => arena.hardline(),
                    _ if is_first => padding(),
                    Style::Lines | Style::Rows => arena.hardline(),
                    Style::Members if self.cursor.has_comment() => arena.hardline(),
                    Style::Members => arena.hardline().flat_alt("  "),
                    Style::List => arena.line(),
                };
                body += self.lines_before(is_first) + element(self);
            }
            last_end = self.cursor.position();
            body += self.separator(style, close);
            is_first = false;
        }
        let is_empty = is_first && !self.at_own_line_comment();
        body += self.last_comments(is_first);
        opening + body.nest(INDENT as isize) + if is_empty { self.nil() } else { padding() } + self.token(close)
    }

    /// Drops the separator after an element, and writes the style's own.
    fn separator(&mut self, style: Style, close: &str) -> Doc<'a> {
        let comments = self.trailing_block_comments();
        _ = self.cursor.skip(",") || self.cursor.skip(";");
        match style {
            Style::Lines | Style::Members => comments,
            _ if self.cursor.at(close) => comments + self.arena.text(",").flat_alt(self.nil()),
            _ => comments + ",",
        }
    }

    /// At the start of a line, the comments and single empty lines that come before the next token.
    pub(super) fn lines_before(&mut self, mut is_first: bool) -> Doc<'a> {
        let mut doc = self.nil();
        loop {
            if !std::mem::take(&mut is_first) && self.cursor.follows_empty_line() {
                doc += self.arena.hardline();
            }
            if !self.at_own_line_comment() {
                return doc;
            }
            doc += self.own_line_comment() + self.arena.hardline();
        }
    }

    /// The comments before a closing bracket, or the end of the file.
    pub(super) fn last_comments(&mut self, mut is_first: bool) -> Doc<'a> {
        let mut doc = self.trailing_comments();
        while self.at_own_line_comment() {
            if !std::mem::take(&mut is_first) && self.cursor.follows_empty_line() {
                doc += self.arena.hardline();
            }
            doc += self.arena.hardline() + self.own_line_comment();
        }
        doc
    }

    /// A [`sequence`](Self::sequence) of the elements of a slice.
    pub(super) fn each<T>(
        &mut self,
        brackets: (&str, &str),
        style: Style,
        elements: &'a [T],
        mut element: impl FnMut(&mut Self, &'a T) -> Doc<'a>,
    ) -> Doc<'a> {
        let mut elements = elements.iter();
        self.sequence(brackets, style, |this| element(this, elements.next().expect("the tree has what the text has")))
    }

    /// `(a, b)`
    pub(super) fn list<T>(&mut self, elements: &'a [T], element: impl FnMut(&mut Self, &'a T) -> Doc<'a>) -> Doc<'a> {
        self.each(("(", ")"), Style::List, elements, element).group()
    }

    /// The elements, with a joint between each two.
    pub(super) fn joined<T>(
        &mut self,
        elements: &'a [T],
        mut joint: impl FnMut(&mut Self) -> Doc<'a>,
        mut element: impl FnMut(&mut Self, &'a T) -> Doc<'a>,
    ) -> Doc<'a> {
        let mut doc = self.nil();
        for (index, each) in elements.iter().enumerate() {
            if index > 0 {
                doc += joint(self);
            }
            doc += element(self, each);
        }
        doc
    }

    pub(super) fn comma(&mut self) -> Doc<'a> {
        self.token(",") + " "
    }

    /// An operator, before which the line may break.
    pub(super) fn breakable(&mut self, operator: &str) -> Doc<'a> {
        let line = self.trailing_comments() + self.arena.line();
        (line + self.token(operator)).nest(INDENT as isize) + " "
    }
}
