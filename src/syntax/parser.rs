//! What every rule of the grammar uses: the current token, lists, the limit on nesting, and recovery.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::ast::Name;
use super::lexer::Lexer;
use super::list::{Arena, List};
use super::token::{Kind, Token, Word};
use super::{Ast, MOST_OPERATIONS};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::source::{Source, Span};

const DEEPEST_NESTING: u32 = 256;
/// Text is read on past the limit, since every other check ranks above that one, but only as far as the stack allows.
const DEEPEST_READING: u32 = 4 * DEEPEST_NESTING;
const MOST_ERRORS: usize = 20;

/// An error has been recorded, and the rules give up until one can recover.
pub struct Failed;

pub type Parsed<T> = Result<T, Failed>;

pub struct Parser<'a> {
    pub source: &'a Source,
    pub lexer: Lexer<'a>,
    pub token: Token,
    pub previous: Token,
    pub ast: Ast,
    errors: Vec<Diagnostic>,
    /// Blocks, brackets and unary operators around the current token.
    nesting: u32,
    /// Whether something nested too deep to be read.
    is_cut_short: bool,
    /// The braces that are open.
    pub braces: Vec<Span>,
    /// The loops around the current token.
    pub loops: u32,
    /// How many more operators and statements this body can have. Elsewhere there is no limit.
    pub operations_left: u64,
    /// Of the tokens since the routine began.
    pub fingerprint: FxHasher,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source) -> Parser<'a> {
        let mut lexer = Lexer::new(source.text());
        Parser {
            source,
            token: lexer.next(),
            lexer,
            previous: Token { kind: Kind::End, span: Span::default(), digest: 0 },
            ast: Ast::for_bytes(source.text().len()),
            errors: Vec::new(),
            nesting: 0,
            is_cut_short: false,
            braces: Vec::new(),
            loops: 0,
            operations_left: u64::MAX,
            fingerprint: FxHasher::default(),
        }
    }

    pub fn finish(mut self) -> Result<Ast, Vec<Diagnostic>> {
        if !self.errors.is_empty() || self.is_cut_short {
            self.errors.extend(self.ast.too_deep);
            return Err(self.errors);
        }
        (self.ast.spellings, self.ast.comments) = (self.lexer.names, self.lexer.comments);
        Ok(self.ast)
    }

    /// Moves past the current token, and gives its span.
    #[inline(never)]
    pub fn advance(&mut self) -> Span {
        let Token { kind, span, digest } = self.token;
        match kind {
            Kind::OpenBrace => self.braces.push(span),
            Kind::CloseBrace => _ = self.braces.pop(),
            _ => {}
        }
        if !matches!(kind, Kind::Semicolon | Kind::Comma) {
            self.fingerprint.write_u64(digest);
        }
        self.previous = std::mem::replace(&mut self.token, self.lexer.next());
        span
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    /// `wanted` words the error, here and in the other rules.
    pub fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<Span> {
        if self.at(kind) { Ok(self.advance()) } else { self.unexpected(wanted) }
    }

    pub fn expect_word(&mut self, word: Word, wanted: &str) -> Parsed<Span> {
        if self.token.kind.word() == Some(word) { Ok(self.advance()) } else { self.unexpected(wanted) }
    }

    pub fn name(&mut self, wanted: &str) -> Parsed<Name> {
        match self.token.kind {
            Kind::Name(symbol) => Ok(Name { symbol, span: self.advance() }),
            _ => self.unexpected(wanted),
        }
    }

    /// From `start` to the end of the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous.span)
    }

    /// Parses `element,*` up to and with the closing bracket.
    pub fn list<T>(
        &mut self,
        close: Kind,
        arena: impl Fn(&mut Ast) -> &mut Arena<T>,
        element: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        let mark = arena(&mut self.ast).begin();
        while !self.eat(close) {
            let element = element(self)?;
            arena(&mut self.ast).push(element);
            if !self.eat(Kind::Comma) && !self.at(close) {
                return self.unexpected(if close == Kind::CloseParen { "`,` or `)`" } else { "`,` or `]`" });
            }
        }
        Ok(arena(&mut self.ast).finish(mark))
    }

    /// Applies a rule that begins at a bracket or unary operator. Every cycle among the rules passes through here.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= DEEPEST_NESTING {
            self.too_deep()?;
        }
        self.nesting += 1;
        let parsed = rule(self);
        self.nesting -= 1;
        parsed
    }

    #[cold]
    fn too_deep(&mut self) -> Parsed<()> {
        self.ast.too_deep.get_or_insert_with(|| {
            let message = format!("blocks, brackets and unary operators nest more than {DEEPEST_NESTING} deep");
            let error = Diagnostic::error(Check::Limit, self.token.span, message);
            error.label("one level too many").help("move the inner part into a `let` or a `fn`")
        });
        if self.nesting < DEEPEST_READING {
            return Ok(());
        }
        self.is_cut_short = true;
        self.give_up();
        Err(Failed)
    }

    /// Refuses a body that alone is too large for any core, before its tree fills the memory.
    pub fn count_operation(&mut self) -> Parsed<()> {
        if let Some(left) = self.operations_left.checked_sub(1) {
            self.operations_left = left;
            return Ok(());
        }
        let error = Diagnostic::error(Check::Limit, self.token.span, "a core has too many operators and statements");
        self.report(error.label(format!("this body alone has more than {}", grouped(MOST_OPERATIONS))));
        self.give_up();
        Err(Failed)
    }

    fn give_up(&mut self) {
        self.lexer.seek(self.source.text().len());
        self.advance();
    }

    /// Parses `{ member* }`, going on after a member that has an error.
    pub fn braced(&mut self, mut member: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let depth = self.braces.len();
        while !self.eat(Kind::CloseBrace) {
            let start = self.token.span;
            if member(self).is_err() {
                self.recover(start, depth)?;
            }
        }
        Ok(())
    }

    /// Skips the rest of what began at `start`, inside `depth` braces: up to the closing brace, or to a line that is
    /// indented no further. It fails where only a rule further out can go on.
    pub fn recover(&mut self, start: Span, depth: usize) -> Parsed<()> {
        if self.errors.len() >= MOST_ERRORS {
            self.give_up();
        }
        let indentation = self.indentation(start);
        loop {
            if self.at(Kind::End) {
                return Err(Failed);
            }
            if self.at_margin() && self.at_item() && (depth > 0 || self.token.span != start) {
                return if depth == 0 { Ok(()) } else { Err(Failed) };
            }
            if depth > 0 && self.braces.len() == depth {
                let is_word = matches!(self.token.kind, Kind::Name(_) | Kind::Reserved(_)) && self.text() != "else";
                let is_next = is_word && self.token.span != start && self.begins_line();
                if self.at(Kind::CloseBrace) || is_next && self.indentation(self.token.span) <= indentation {
                    return Ok(());
                }
            }
            self.advance();
        }
    }

    /// Whether the next tokens can only be the start of an item.
    pub fn at_item(&mut self) -> bool {
        self.token.kind.word().is_some_and(Word::begins_item) && self.lexer.peek::<1>()[0].is_name()
    }

    pub fn at_margin(&self) -> bool {
        self.source.text()[..self.token.span.start as usize].ends_with('\n')
    }

    pub fn begins_line(&self) -> bool {
        self.source.slice(Span { start: self.previous.span.end, end: self.token.span.start }).contains('\n')
    }

    /// Of the line on which the span starts.
    pub fn indentation(&self, span: Span) -> usize {
        let line = self.source.slice(self.source.line(self.source.position(span).line));
        line.len() - line.trim_start().len()
    }

    pub fn text(&self) -> &'a str {
        self.source.slice(self.token.span)
    }

    /// Records an error after which the rule can go on.
    pub fn report(&mut self, error: Diagnostic) {
        if self.errors.len() < MOST_ERRORS && self.errors.last().is_none_or(|last| last.span() != error.span()) {
            self.errors.push(error);
        }
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Parsed<T> {
        self.report(error);
        Err(Failed)
    }
}
