//! Text as lines, and a line as tokens.

use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::Error;
use super::spelling::{self, Words, is_word_byte};
use crate::l0::Type;
use crate::source::{FileId, Position};

pub type Result<T> = std::result::Result<T, Error>;

/// What is left of one line.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub line: u32,
    rest: &'a str,
}

/// A name as it is written, which is unique, and what it stands for.
pub struct Name<'a> {
    pub spelled: &'a str,
    pub meant: String,
}

/// The lines that hold more than space and a comment.
pub fn lines(text: &str) -> Vec<Cursor<'_>> {
    let numbered = text.trim_start_matches('\u{feff}').lines().zip(1..);
    numbered.map(|(text, line)| Cursor::new(line, text)).filter(|line| !line.is_done()).collect()
}

/// Takes the lines before the first that `ends` them.
pub fn take_until<'l, 'a>(lines: &mut &'l [Cursor<'a>], ends: impl Fn(Cursor<'a>) -> bool) -> &'l [Cursor<'a>] {
    let (taken, rest) = lines.split_at(lines.iter().position(|&line| ends(line)).unwrap_or(lines.len()));
    *lines = rest;
    taken
}

impl<'a> Cursor<'a> {
    pub fn new(line: u32, text: &'a str) -> Self {
        Cursor { line, rest: text.trim() }
    }

    pub fn rest(self) -> &'a str {
        self.rest
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error { line: self.line, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        match self.rest.split_whitespace().next() {
            Some(found) if !self.is_done() => self.error(format!("expected {what}, found `{}`", excerpt(found))),
            _ => self.error(format!("expected {what}, found the end of the line")),
        }
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with("//")
    }

    pub fn finish(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { self.expected("the end of the line") }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }

    pub fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(|&byte| byte.is_ascii() && accepts(byte)).count())
    }

    /// Whether the next token is this punctuation or this whole word.
    pub fn sees(&self, token: &str) -> bool {
        let is_word = |byte: Option<u8>| byte.is_some_and(is_word_byte);
        let after = self.rest.strip_prefix(token);
        after.is_some_and(|after| !(is_word(token.bytes().last()) && is_word(after.bytes().next())))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.take(token.len());
        }
        seen
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// The next word, as `read` understands it.
    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let start = *self;
        Some(self.take_while(is_word_byte))
            .filter(|word| !word.is_empty())
            .and_then(read)
            .map_or_else(|| start.expected(what), Ok)
    }

    pub fn one_of<T: Copy + PartialEq>(&mut self, what: &str, words: &Words<T>) -> Result<T> {
        self.word(what, |word| words.value(word))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.word("a number that fits", |word| word.parse().ok())
    }

    /// A number that fits every type of id.
    pub fn id<T: From<usize>>(&mut self) -> Result<T> {
        self.number::<u32>().map(|number| T::from(number as usize))
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.word("a type", spelling::read_type)
    }

    /// `LINE:COLUMN`, after `FILE:` unless that is the first.
    pub fn position(&mut self) -> Result<Position> {
        let first = self.number()?;
        let second = self.expect(":").and_then(|()| self.number())?;
        Ok(match self.eat(":") {
            true => Position { file: FileId::from_raw_unchecked(first), line: second, column: self.number()? },
            false => Position { file: FileId::MAIN, line: first, column: second },
        })
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                self.take(values.byte_offset());
                Ok(value)
            }
            Some(Err(error)) => {
                let message = error.to_string();
                self.error(
                    message.rsplit_once(" at line").map_or(&*message, |parts| parts.0).escape_debug().to_string(),
                )
            }
            None => self.expected("JSON"),
        }
    }

    pub fn name(&mut self) -> Result<Name<'a>> {
        let start = self.rest;
        let meant = if self.sees("\"") {
            let meant = self.json()?;
            if self.rest.starts_with('.') {
                self.take_while(is_word_byte);
            }
            meant
        } else {
            self.word("a name", |word| Some(spelling::without_number(word).to_owned()))?
        };
        Ok(Name { spelled: start[..start.len() - self.rest.len()].trim_end(), meant })
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// Enough of some text to recognise it, safe to show on a terminal.
pub fn excerpt(text: &str) -> String {
    text.chars().take(40).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// The names of one kind of thing.
pub struct Names<'a, Id> {
    kind: &'static str,
    ids: FxHashMap<&'a str, Id>,
}

impl<'a, Id: Copy + From<usize>> Names<'a, Id> {
    pub fn new(kind: &'static str) -> Self {
        Names { kind, ids: FxHashMap::default() }
    }

    /// Gives the next id to a name.
    pub fn declare(&mut self, spelled: &'a str, line: &Cursor) -> Result<()> {
        match self.ids.insert(spelled, self.ids.len().into()) {
            Some(_) => line.error(format!("there is already a {} `{}`", self.kind, excerpt(spelled))),
            None => Ok(()),
        }
    }

    /// Reads a name, or an id written as `%7`.
    pub fn read(&self, line: &mut Cursor) -> Result<Id> {
        if line.eat("%") {
            return line.id();
        }
        let spelled = line.name()?.spelled;
        let id = self.ids.get(spelled).copied();
        id.map_or_else(|| line.error(format!("there is no {} `{}`", self.kind, excerpt(spelled))), Ok)
    }
}
