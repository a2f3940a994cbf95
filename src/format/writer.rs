//! Turns the layout into lines, and puts the comments into them.

use std::convert::Infallible;

use pretty::{Render, RenderAnnotated};

use super::INDENT;

#[derive(Clone, Copy)]
pub enum Comment<'a> {
    OwnLine(&'a str),
    /// A `//` after code.
    EndOfLine(&'a str),
    /// A `/* … */` beside code.
    Inline(&'a str),
}

#[derive(Default)]
struct Line {
    code: String,
    /// To be aligned with those of the lines around.
    comment: Option<String>,
}

impl Line {
    fn is_blank(&self) -> bool {
        self.code.trim_ascii().is_empty()
    }

    fn indentation(&self) -> usize {
        self.code.len() - self.code.trim_ascii_start().len()
    }

    fn width(&self) -> usize {
        self.code.rsplit('\n').next().map_or(0, |last| last.chars().count())
    }
}

#[derive(Default)]
pub struct Writer {
    lines: Vec<Line>,
    current: Line,
    /// After a comment that ends its line, the indentation of any code that the layout has on the same one.
    continuation: Option<usize>,
    follows_inline_comment: bool,
}

impl Writer {
    fn new_line(&mut self, indentation: usize) {
        let mut line = std::mem::replace(&mut self.current, Line { code: " ".repeat(indentation), comment: None });
        line.code.truncate(line.code.trim_ascii_end().len());
        self.lines.push(line);
        (self.continuation, self.follows_inline_comment) = (None, false);
    }

    fn code(&mut self, mut text: &str) {
        if let Some(indentation) = self.continuation {
            text = text.trim_ascii_start();
            if text.is_empty() {
                return;
            }
            self.new_line(indentation);
        }
        if std::mem::take(&mut self.follows_inline_comment) && !text.starts_with([' ', ')', ']', ',', ';']) {
            self.current.code.push(' ');
        }
        self.current.code += text;
    }

    fn comment(&mut self, comment: Comment) {
        let further_in = self.continuation.unwrap_or(self.current.indentation() + INDENT);
        match comment {
            Comment::EndOfLine(text) if self.current.comment.is_none() && !self.current.is_blank() => {
                (self.current.comment, self.continuation) = (Some(text.into()), Some(further_in));
            }
            Comment::OwnLine(text) | Comment::EndOfLine(text) => {
                if !self.current.is_blank() {
                    self.new_line(further_in);
                }
                self.continuation = Some(self.current.indentation());
                self.current.code += text;
            }
            Comment::Inline(text) => {
                if self.current.comment.is_some() || self.current.code.trim_ascii_start().starts_with("//") {
                    self.new_line(further_in);
                }
                if !self.current.is_blank() && !self.current.code.ends_with(['(', '[']) {
                    self.current.code.truncate(self.current.code.trim_ascii_end().len());
                    self.current.code.push(' ');
                }
                self.current.code += text;
                self.follows_inline_comment = true;
            }
        }
    }

    pub fn finish(mut self, line_end: &str) -> String {
        if !self.current.is_blank() {
            self.new_line(0);
        }
        let mut text = String::new();
        for run in self.lines.chunk_by(|a, b| a.comment.is_some() && b.comment.is_some()) {
            let column = (run.iter().map(Line::width).max().unwrap_or(0) + 2).next_multiple_of(INDENT);
            for line in run {
                text += &line.code;
                if let Some(comment) = &line.comment {
                    text.extend(std::iter::repeat_n(' ', column - line.width()));
                    text += comment;
                }
                text.push('\n');
            }
        }
        // A block comment brings its own line ends.
        text.lines().flat_map(|line| [line.trim_ascii_end(), line_end]).collect()
    }
}

impl Render for Writer {
    type Error = Infallible;

    fn write_str(&mut self, text: &str) -> Result<usize, Infallible> {
        if text == "\n" {
            self.new_line(0)
        } else {
            self.code(text)
        }
        Ok(text.len())
    }

    fn fail_doc(&self) -> Infallible {
        unreachable!("the formatter makes no document that can fail")
    }
}

impl<'a> RenderAnnotated<'a, Comment<'_>> for Writer {
    fn push_annotation(&mut self, comment: &'a Comment) -> Result<(), Infallible> {
        self.comment(*comment);
        Ok(())
    }

    fn pop_annotation(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
