//! Text to tokens, one at a time, so that no list of them is ever held.

use std::hash::BuildHasher;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::token::{Kind, Number, Reserved, Symbol, Token, Word};
use crate::scalar::{BinaryOp, Comparison, Scalar};
use crate::source::Span;

const SHORT_WORD: usize = size_of::<u64>();

pub struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    /// Nearly all words are short, and are packed so that one comparison tells them apart.
    short_words: FxHashMap<u64, Kind>,
    long_words: FxHashMap<&'a str, Kind>,
    pub names: IndexVec<Symbol, Arc<str>>,
    pub comments: Vec<Span>,
    /// The value of the last number.
    pub number: Number,
}

const WORD_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// Shifts a byte into a number that holds the last eight.
fn pack(packed: u64, byte: u8) -> u64 {
    packed << 8 | u64::from(byte)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer {
            text,
            offset: 0,
            short_words: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            long_words: FxHashMap::default(),
            names: IndexVec::new(),
            comments: Vec::new(),
            number: Number::Integer(0),
        };
        for &(word, text) in Reserved::ALL {
            lexer.short_words.insert(text.bytes().fold(0, pack), Kind::Reserved(word));
        }
        for text in Word::ALL.iter().map(|&(_, text)| text).chain(Scalar::ALL.map(Scalar::name)) {
            lexer.intern(text);
        }
        lexer
    }

    /// The kinds of the next tokens, which are left to be read again.
    pub fn peek<const N: usize>(&mut self) -> [Kind; N] {
        let (offset, comments, number) = (self.offset, self.comments.len(), self.number);
        let kinds = std::array::from_fn(|_| self.next().kind);
        (self.offset, self.number) = (offset, number);
        self.comments.truncate(comments);
        kinds
    }

    /// Goes on from another place.
    pub fn seek(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// Inlined, the token goes to the parser in registers.
    #[inline(always)]
    pub fn next(&mut self) -> Token {
        loop {
            self.skip_while(|byte| byte == b' ' || byte == b'\n' || byte == b'\t');
            let start = self.offset;
            let (kind, digest) = match *self.rest() {
                [] => (Kind::End, 0),
                [b'0'..=b'9', ..] => self.number(),
                [first, ..] if is_word_byte(first) => self.word(),
                [b'\r', b'\n' | b'\r', ..] | [b'\r'] => {
                    self.offset += 1;
                    continue;
                }
                [b'/', b'/' | b'*', ..] => match self.comment() {
                    Some(invalid) => (invalid, 0),
                    None => continue,
                },
                _ => (self.sign(), self.text.as_bytes()[start..self.offset].iter().copied().fold(0, pack)),
            };
            return Token { kind, span: Span::new(start, self.offset), digest };
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.offset += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    fn take(&mut self, length: usize, kind: Kind) -> Kind {
        self.offset += length;
        kind
    }

    /// Gives a token only if the comment has no end.
    fn comment(&mut self) -> Option<Kind> {
        let (opening, rest) = self.rest().split_at(2);
        let length = match opening {
            b"//" => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            _ => match memchr::memmem::find(rest, b"*/") {
                Some(length) => length + 2,
                None => return Some(self.take(2 + rest.len(), Kind::Invalid)),
            },
        };
        self.comments.push(Span::new(self.offset, self.offset + 2 + length));
        self.offset += 2 + length;
        None
    }

    fn word(&mut self) -> (Kind, u64) {
        let start = self.offset;
        let bytes = self.rest().iter().copied().take_while(|&byte| is_word_byte(byte));
        let (length, packed) = bytes.fold((0, 0), |(length, packed), byte| (length + 1, pack(packed, byte)));
        self.offset += length;
        match self.short_words.get(&packed).filter(|_| length <= SHORT_WORD) {
            Some(Kind::Reserved(Reserved::As)) if self.rest().starts_with(b"%") => {
                (self.take(1, Kind::AsWrap), pack(packed, b'%'))
            }
            Some(&kind) => (kind, packed),
            None => self.intern(&self.text[start..self.offset]),
        }
    }

    #[inline(never)]
    fn intern(&mut self, text: &'a str) -> (Kind, u64) {
        let new_name = || Kind::Name(self.names.push(text.into()));
        if text.len() <= SHORT_WORD {
            let packed = text.bytes().fold(0, pack);
            (*self.short_words.entry(packed).or_insert_with(new_name), packed)
        } else {
            (*self.long_words.entry(text).or_insert_with(new_name), FxBuildHasher.hash_one(text))
        }
    }

    /// Takes everything that looks like part of the number, so that `1.` or `5u8` is one invalid token.
    #[inline(never)]
    fn number(&mut self) -> (Kind, u64) {
        let start = self.offset;
        let radix = match self.rest() {
            [b'0', b'x', ..] => 16,
            [b'0', b'b', ..] => 2,
            _ => 10,
        };
        self.skip_while(is_word_byte);
        if radix == 10 {
            if self.rest().starts_with(b".") && !self.rest().starts_with(b"..") {
                self.offset += 1;
                self.skip_while(is_word_byte);
            }
            if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.text.as_bytes()[self.offset - 1..] {
                self.offset += 1;
                self.skip_while(is_word_byte);
            }
        }
        let digits = &self.text[start + if radix == 10 { 0 } else { 2 }..self.offset];
        let Some(number) = integer(digits, radix).or_else(|| float(digits).filter(|_| radix == 10)) else {
            return (Kind::Invalid, 0);
        };
        self.number = number;
        match number {
            Number::Integer(value) => (Kind::Number, value),
            Number::Huge(value) | Number::Float(value) => (Kind::Number, value.to_bits()),
        }
    }

    fn sign(&mut self) -> Kind {
        use BinaryOp::*;
        let (length, kind) = match self.rest() {
            [b'(', ..] => (1, Kind::OpenParen),
            [b')', ..] => (1, Kind::CloseParen),
            [b'[', ..] => (1, Kind::OpenBracket),
            [b']', ..] => (1, Kind::CloseBracket),
            [b'{', ..] => (1, Kind::OpenBrace),
            [b'}', ..] => (1, Kind::CloseBrace),
            [b',', ..] => (1, Kind::Comma),
            [b':', ..] => (1, Kind::Colon),
            [b';', ..] => (1, Kind::Semicolon),
            [b'~', ..] => (1, Kind::Tilde),
            [b'.', b'.', ..] => (2, Kind::DotDot),
            [b'.', ..] => (1, Kind::Dot),
            [b'-', b'>', ..] => (2, Kind::Arrow),
            [b'&', b'&', ..] => (2, Kind::AndAnd),
            [b'|', b'|', ..] => (2, Kind::OrOr),
            [b'+', b'%', ..] => (2, Kind::Operator(AddWrap)),
            [b'-', b'%', ..] => (2, Kind::Operator(SubWrap)),
            [b'*', b'%', ..] => (2, Kind::Operator(MulWrap)),
            [b'<', b'<', ..] => (2, Kind::Operator(Shl)),
            [b'>', b'>', ..] => (2, Kind::Operator(Shr)),
            [b'+', ..] => (1, Kind::Operator(Add)),
            [b'-', ..] => (1, Kind::Operator(Sub)),
            [b'*', ..] => (1, Kind::Operator(Mul)),
            [b'/', ..] => (1, Kind::Operator(Div)),
            [b'%', ..] => (1, Kind::Operator(Rem)),
            [b'&', ..] => (1, Kind::Operator(And)),
            [b'|', ..] => (1, Kind::Operator(Or)),
            [b'^', ..] => (1, Kind::Operator(Xor)),
            [b'=', b'=', ..] => (2, Kind::Compare(Comparison::Eq)),
            [b'!', b'=', ..] => (2, Kind::Compare(Comparison::Ne)),
            [b'<', b'=', ..] => (2, Kind::Compare(Comparison::Le)),
            [b'>', b'=', ..] => (2, Kind::Compare(Comparison::Ge)),
            [b'<', ..] => (1, Kind::Compare(Comparison::Lt)),
            [b'>', ..] => (1, Kind::Compare(Comparison::Gt)),
            [b'=', ..] => (1, Kind::Equals),
            [b'!', ..] => (1, Kind::Bang),
            _ => (self.text.ceil_char_boundary(self.offset + 1) - self.offset, Kind::Invalid),
        };
        self.offset += length;
        match (kind, self.rest()) {
            (Kind::Operator(op), [b'=', ..]) => self.take(1, Kind::Update(op)),
            _ => kind,
        }
    }
}

fn integer(text: &str, radix: u32) -> Option<Number> {
    // Past 128 bits, the digits that are dropped scale the value, and only break ties.
    let (mut value, mut scale, mut is_empty) = (0u128, 1.0, true);
    for character in text.chars().filter(|&character| character != '_') {
        let digit = character.to_digit(radix)?;
        if value >> 120 == 0 {
            value = value * u128::from(radix) + u128::from(digit);
        } else {
            (value, scale) = (value | u128::from(digit != 0), scale * f64::from(radix));
        }
        is_empty = false;
    }
    match u64::try_from(value) {
        _ if is_empty => None,
        Ok(value) => Some(Number::Integer(value)),
        Err(_) if radix == 10 => text.replace('_', "").parse().ok().map(Number::Huge),
        Err(_) => Some(Number::Huge(value as f64 * scale)),
    }
}

fn float(text: &str) -> Option<Number> {
    let has_digits_after_point = text.split_once('.').is_none_or(|(_, rest)| rest.starts_with(char::is_numeric));
    text.replace('_', "").parse().ok().filter(|_| has_digits_after_point).map(Number::Float)
}
