//! Text to tokens, one at a time, so that no list of them is ever held.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::literal;
use super::symbols::{SHORT_WORD, Symbols, is_word_byte, pack};
use super::token::{BadDuration, Cast, Kind, Number, Operator, Token};
use crate::scalar::{BinaryOp, Comparison};
use crate::source::{Source, Span};

/// The tokens and comments of a file, in order. Their symbols are their own, and no tree's.
pub fn tokens(source: &Source) -> Vec<Token> {
    let mut symbols = Symbols::new();
    let mut lexer = Lexer::new(source, &mut symbols);
    let mut tokens = Vec::new();
    loop {
        let token = lexer.next();
        tokens.extend(lexer.comments.drain(..).map(|span| Token { kind: Kind::Comment, span, digest: 0 }));
        if token.kind == Kind::End {
            return tokens;
        }
        tokens.push(token);
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    /// Where the text begins in the source map.
    base: usize,
    offset: usize,
    pub symbols: &'a mut Symbols,
    pub comments: Vec<Span>,
    /// The value of the last number.
    pub number: Number,
    /// The nanoseconds of the last duration.
    pub duration: Result<u64, BadDuration>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Source, symbols: &'a mut Symbols) -> Lexer<'a> {
        let (text, base) = (source.text(), source.span().start as usize);
        Lexer { text, base, offset: 0, symbols, comments: Vec::new(), number: Number::Integer(0), duration: Ok(0) }
    }

    /// The kinds of the next tokens, which are left to be read again.
    pub fn peek<const N: usize>(&mut self) -> [Kind; N] {
        self.detour(|lexer| std::array::from_fn(|_| lexer.next().kind))
    }

    /// Whether the next token is a lone `:`. Since this is asked of most arguments, it seldom lexes.
    pub fn is_colon_next(&mut self) -> bool {
        match self.rest().trim_ascii_start() {
            [b':', b':', ..] => false,
            [b':', ..] => true,
            [b'/', b'/' | b'*', ..] => self.peek() == [Kind::Colon],
            _ => false,
        }
    }

    /// Reads the tokens that start in a span once more.
    pub fn tokens_in(&mut self, span: Span) -> Vec<Token> {
        self.detour(|lexer| {
            lexer.seek(span.start);
            std::iter::repeat_with(|| lexer.next()).take_while(|token| token.span.start < span.end).collect()
        })
    }

    /// Lexes, and then goes back to where it was.
    fn detour<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (offset, comments, number, duration) = (self.offset, self.comments.len(), self.number, self.duration);
        let result = read(self);
        (self.offset, self.number, self.duration) = (offset, number, duration);
        self.comments.truncate(comments);
        result
    }

    /// Goes on from another offset in the source map.
    pub fn seek(&mut self, offset: u32) {
        self.offset = offset as usize - self.base;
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
                [b'"', ..] => self.quoted(),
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
            return Token { kind, span: Span::new(self.base + start, self.base + self.offset), digest };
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
        self.comments.push(Span::new(self.base + self.offset, self.base + self.offset + 2 + length));
        self.offset += 2 + length;
        None
    }

    fn word(&mut self) -> (Kind, u64) {
        let start = self.offset;
        let bytes = self.rest().iter().copied().take_while(|&byte| is_word_byte(byte));
        let (length, packed) = bytes.fold((0, 0), |(length, packed), byte| (length + 1, pack(packed, byte)));
        self.offset += length;
        if length > SHORT_WORD {
            let word = &self.text[start..self.offset];
            return (self.symbols.intern(word), FxBuildHasher.hash_one(word));
        }
        match self.symbols.known(packed) {
            Some(Kind::Cast(cast)) => match self.rest() {
                [b'%', ..] => (self.take(1, Kind::Cast(Cast::Wrapping)), pack(packed, b'%')),
                [b'|', ..] => (self.take(1, Kind::Cast(Cast::Saturating)), pack(packed, b'|')),
                _ => (Kind::Cast(cast), packed),
            },
            Some(kind) => (kind, packed),
            None => (self.symbols.intern(&self.text[start..self.offset]), packed),
        }
    }

    /// Takes text up to its closing quote, or else to the end of the line.
    #[inline(never)]
    fn quoted(&mut self) -> (Kind, u64) {
        let start = self.offset;
        self.offset += 1;
        loop {
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => break,
                [b'"', ..] => break self.offset += 1,
                [b'\\', b'"' | b'\\', ..] => self.offset += 2,
                _ => self.offset += 1,
            }
        }
        let text = &self.text[start..self.offset];
        (if literal::text(text).is_ok() { Kind::Text } else { Kind::Invalid }, FxBuildHasher.hash_one(text))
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
        let Some(number) = literal::number(digits, radix) else {
            let Some(duration) = literal::duration(&self.text[start..self.offset]) else { return (Kind::Invalid, 0) };
            self.duration = duration;
            return (Kind::Duration, FxBuildHasher.hash_one(digits));
        };
        self.number = number;
        match number {
            Number::Integer(value) => (Kind::Number, value),
            Number::Huge(value) | Number::Float(value) => (Kind::Number, value.to_bits()),
        }
    }

    fn sign(&mut self) -> Kind {
        use BinaryOp::*;
        use Operator::{Plain, Saturating};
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
            [b'?', b'?', ..] => (2, Kind::QuestionQuestion),
            [b'?', ..] => (1, Kind::Question),
            [b'.', b'.', b'=', ..] => (3, Kind::DotDotEquals),
            [b'.', b'.', ..] => (2, Kind::DotDot),
            [b'.', ..] => (1, Kind::Dot),
            [b'-', b'>', ..] => (2, Kind::Arrow),
            [b'=', b'>', ..] => (2, Kind::FatArrow),
            [b'&', b'&', ..] => (2, Kind::AndAnd),
            [b'|', b'|', ..] => (2, Kind::OrOr),
            [b'+', b'%', ..] => (2, Kind::Operator(Plain(AddWrap))),
            [b'-', b'%', ..] => (2, Kind::Operator(Plain(SubWrap))),
            [b'*', b'%', ..] => (2, Kind::Operator(Plain(MulWrap))),
            [b'+', b'|', ..] => (2, Kind::Operator(Saturating(Add))),
            [b'-', b'|', ..] => (2, Kind::Operator(Saturating(Sub))),
            [b'*', b'|', ..] => (2, Kind::Operator(Saturating(Mul))),
            [b'<', b'<', ..] => (2, Kind::Operator(Plain(Shl))),
            [b'>', b'>', ..] => (2, Kind::Operator(Plain(Shr))),
            [b'+', ..] => (1, Kind::Operator(Plain(Add))),
            [b'-', ..] => (1, Kind::Operator(Plain(Sub))),
            [b'*', ..] => (1, Kind::Operator(Plain(Mul))),
            [b'/', ..] => (1, Kind::Operator(Plain(Div))),
            [b'%', ..] => (1, Kind::Operator(Plain(Rem))),
            [b'&', ..] => (1, Kind::Operator(Plain(And))),
            [b'|', ..] => (1, Kind::Operator(Plain(Or))),
            [b'^', ..] => (1, Kind::Operator(Plain(Xor))),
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
