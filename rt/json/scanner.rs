//! The tokens of one line of JSON.

use alloc::vec::Vec;
use core::ops::Range;

use crate::buffer::{Buffer, MARGIN};
use crate::cell::Cell;
use crate::memory::chunk;
use crate::simd;
use crate::value::is_decimal;

/// Values that are not read may nest this deep.
const MAX_DEPTH: usize = 128;

/// A place in unread text that has a line feed further on, at which every scan stops.
pub struct Scanner<'a> {
    buffer: &'a Buffer,
    /// The unread text, with bytes to spare after it.
    text: &'a [u8],
    pub at: usize,
}

/// What should have come at the scanner's place.
pub struct Expected(pub &'static str);

/// The inside of a string.
pub struct Quoted {
    pub range: Range<usize>,
    pub has_escapes: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(buffer: &'a Buffer) -> Scanner<'a> {
        Scanner { buffer, text: buffer.padded(), at: 0 }
    }

    #[inline(always)]
    pub fn bytes(&self, range: Range<usize>) -> &'a [u8] {
        &self.text[range]
    }

    #[inline(always)]
    pub fn cell(&self, range: &Range<usize>) -> Option<Cell<'a>> {
        Some(Cell {
            text: self.buffer.window(range.start),
            start: MARGIN as u16,
            end: (MARGIN + range.len()).try_into().ok()?,
        })
    }

    /// The next byte that is no space.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text[self.at] {
                b' ' | b'\t' | b'\r' => self.at += 1,
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    /// Takes these very bytes, if they come next.
    #[inline(always)]
    pub fn take_all(&mut self, bytes: &[u8]) -> bool {
        let is_next = self.text[self.at..].starts_with(bytes);
        self.at += if is_next { bytes.len() } else { 0 };
        is_next
    }

    /// After a member or an item, takes the comma before the next, or else the bracket at the end.
    #[inline(always)]
    pub fn has_more(&mut self, end: u8) -> Result<bool, Expected> {
        if self.take(b',') {
            return Ok(true);
        }
        self.take(end).then_some(false).ok_or(Expected(if end == b'}' { "a comma or }" } else { "a comma or ]" }))
    }

    /// Moves to the first of the bytes.
    #[inline(always)]
    fn find<const N: usize>(&mut self, wanted: &[u8; N]) -> u8 {
        loop {
            let text = chunk(self.text, self.at);
            let found = wanted.iter().fold(0u16, |found, &byte| found | simd::equal(text, &[byte; 16]));
            self.at += found.trailing_zeros() as usize;
            if found != 0 {
                return self.text[self.at];
            }
        }
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Quoted, Expected> {
        if !self.take(b'"') {
            return Err(Expected("a string"));
        }
        let (start, mut has_escapes) = (self.at, false);
        loop {
            match self.find(b"\"\\\n") {
                b'"' => break,
                b'\\' if self.text[self.at + 1] != b'\n' => (self.at, has_escapes) = (self.at + 2, true),
                _ => return Err(Expected("a closing quote")),
            }
        }
        self.at += 1;
        Ok(Quoted { range: start..self.at - 1, has_escapes })
    }

    /// A key, and the colon after it.
    pub fn key(&mut self) -> Result<Quoted, Expected> {
        let key = if self.peek() == b'"' { self.string()? } else { return Err(Expected("a key in quotes")) };
        self.take(b':').then_some(key).ok_or(Expected("a colon"))
    }

    /// What stands where a number, `true`, `false` or `null` would.
    #[inline(always)]
    pub fn word(&mut self) -> Range<usize> {
        let start = self.at;
        self.find(b",}] \t\r\n");
        start..self.at
    }

    /// Goes back to a word's start if it is no value.
    pub fn check(&mut self, word: &Range<usize>) -> Result<(), Expected> {
        let text = self.bytes(word.clone());
        if is_decimal(text) || matches!(text, b"true" | b"false" | b"null" | b"NaN" | b"Infinity" | b"-Infinity") {
            return Ok(());
        }
        self.at = word.start;
        Err(Expected("a value"))
    }

    /// Passes over any value that lies so deep.
    pub fn skip_value(&mut self, depth: usize) -> Result<(), Expected> {
        let end = match self.peek() {
            b'"' => return self.string().map(drop),
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Expected("at most 128 levels of nesting")),
            b'{' => b'}',
            b'[' => b']',
            _ => {
                let word = self.word();
                let is_plain = self.cell(&word).and_then(|cell| cell.double(b'.')).is_some();
                return if is_plain { Ok(()) } else { self.check(&word) };
            }
        };
        self.at += 1;
        let mut has_more = !self.take(end);
        while has_more {
            if end == b'}' {
                self.key()?;
            }
            self.skip_value(depth + 1)?;
            has_more = self.has_more(end)?;
        }
        Ok(())
    }

    /// The bytes that a string stands for.
    pub fn unescape(&mut self, string: &Quoted) -> Result<Vec<u8>, Expected> {
        let (mut rest, mut bytes) = (self.bytes(string.range.clone()), Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'\\' {
                bytes.push(byte);
                continue;
            }
            let backslash = string.range.end - rest.len() - 1;
            let Some(character) = escaped(&mut rest) else {
                self.at = backslash;
                return Err(Expected("an escape that stands for a character"));
            };
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(bytes)
    }
}

/// Takes what follows a backslash.
fn escaped(rest: &mut &[u8]) -> Option<char> {
    let unit = |rest: &mut &[u8]| {
        rest.split_off(..4)?.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    Some(match *rest.split_off_first()? {
        byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b'b' => '\x08',
        b'f' => '\x0C',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let first = unit(rest)?;
            let second =
                core::iter::from_fn(|| rest.split_off(..2).filter(|lead| lead == b"\\u").and_then(|_| unit(rest)));
            char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?
        }
        _ => return None,
    })
}
