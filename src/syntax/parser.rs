//! What every rule of the grammar uses: the current token, lists, the limits, and recovery.
//!
//! No rule fails. At an error the parser *halts*: the current token becomes one that nothing accepts, so each open
//! rule ends at once and returns what it has. The nearest list of statements, members or items then recovers.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::ast::{Ast, Name};
use super::lexer::Lexer;
use super::list::{Arena, List};
use super::symbols::{Symbols, pack};
use super::token::{Kind, Reserved, Symbol, Token, Word};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::source::{Source, Span};

/// The most operators and statements in a core.
pub const MAX_OPERATIONS: u64 = 4_000_000;
const MAX_NESTING: u32 = 256;
/// Text is read on past the limit, since every other check ranks above that one, but only as far as the stack allows.
const MAX_NESTING_READ: u32 = 4 * MAX_NESTING;
/// In one file.
const MAX_ERRORS: usize = 20;

pub struct Parser<'a> {
    pub source: &'a Source,
    pub lexer: Lexer<'a>,
    pub ast: &'a mut Ast,
    pub token: Token,
    pub previous: Token,
    /// While the parser is halted, the kind that the current token really has.
    hidden: Kind,
    pub errors: Vec<Diagnostic>,
    /// Whether a limit made it skip the rest of the file.
    pub is_cut_short: bool,
    /// The spans that recovery has covered in this file. None holds another.
    pub damage: Vec<Span>,
    /// Whether it has recovered since this was last cleared.
    pub has_recovered: bool,
    /// How the current construct is written, for an error that has no better advice.
    pub form: Option<&'static str>,
    /// Blocks, brackets and unary operators around the current token.
    nesting: u32,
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
    pub fn new(source: &'a Source, symbols: &'a mut Symbols, ast: &'a mut Ast) -> Parser<'a> {
        let mut lexer = Lexer::new(source, symbols);
        Parser {
            source,
            token: lexer.next(),
            lexer,
            ast,
            previous: Token { kind: Kind::End, span: Span::at(source.span().start), digest: 0 },
            hidden: Kind::End,
            errors: Vec::new(),
            is_cut_short: false,
            damage: Vec::new(),
            has_recovered: false,
            form: None,
            nesting: 0,
            braces: Vec::new(),
            loops: 0,
            operations_left: u64::MAX,
            fingerprint: FxHasher::default(),
        }
    }

    /// Moves past the current token, and gives its span.
    #[inline(never)]
    pub fn advance(&mut self) -> Span {
        let Token { kind, span, digest } = self.token;
        match kind {
            Kind::OpenBrace => self.braces.push(span),
            Kind::CloseBrace => _ = self.braces.pop(),
            Kind::Halted => return self.gap(),
            _ => {}
        }
        if !matches!(kind, Kind::Semicolon | Kind::Comma) {
            self.fingerprint.write_u64(digest);
        }
        self.previous = std::mem::replace(&mut self.token, self.lexer.next());
        span
    }

    /// Moves past only the first bytes of the current token, such as one `>` of `>>`.
    pub fn advance_by(&mut self, bytes: u32) -> Span {
        self.token.span.end = self.token.span.start + bytes;
        self.token.digest = self.text().bytes().fold(0, pack);
        self.lexer.seek(self.token.span.end);
        self.advance()
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    pub fn at_word(&self, word: Word) -> bool {
        self.token.kind.word() == Some(word)
    }

    /// Whether any word, reserved or not, comes next with a `:` after it.
    pub fn at_label(&mut self) -> bool {
        self.token.kind.any_word().is_some() && self.lexer.is_colon_next()
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub fn eat_word(&mut self, word: Word) -> bool {
        self.at_word(word) && self.eat(self.token.kind)
    }

    /// Takes the `,` or `;` that may follow a member.
    pub fn separator(&mut self) -> bool {
        self.eat(Kind::Comma) || self.eat(Kind::Semicolon)
    }

    /// `wanted` words the error, here and in the other rules.
    pub fn expect(&mut self, kind: Kind, wanted: &str) {
        if !self.eat(kind) {
            self.unexpected(wanted);
        }
    }

    pub fn expect_word(&mut self, word: Word, wanted: &str) {
        if !self.eat_word(word) {
            self.unexpected(wanted);
        }
    }

    pub fn name(&mut self, wanted: &str) -> Name {
        if let Kind::Name(symbol) = self.token.kind {
            return Name { symbol, span: self.advance() };
        }
        self.unexpected(wanted);
        Name { symbol: Symbol::MISSING, span: self.gap() }
    }

    /// A name, or a reserved word in its place.
    pub fn any_word(&mut self, wanted: &str) -> Name {
        match (self.token.kind, self.token.kind.any_word()) {
            (_, Some(symbol)) => Name { symbol, span: self.advance() },
            (Kind::Cast(_), _) => Name { symbol: Symbol::of_reserved(Reserved::As), span: self.advance_by(2) },
            _ => self.name(wanted),
        }
    }

    /// The empty span after the last token that was taken.
    pub fn gap(&self) -> Span {
        Span::at(self.previous.span.end)
    }

    /// From `start` to the end of the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        Span { start: start.start.min(self.previous.span.end), end: self.previous.span.end }
    }

    /// Parses `element,*` up to and with the closing bracket.
    pub fn separated(&mut self, close: Kind, mut element: impl FnMut(&mut Self)) {
        while !self.eat(close) && !self.is_halted() {
            element(self);
            if !self.eat(Kind::Comma) && !self.at(close) {
                self.unexpected(match close {
                    Kind::CloseParen => "`,` or `)`",
                    Kind::CloseBracket => "`,` or `]`",
                    _ => "`,` or `}`",
                });
            }
        }
    }

    /// Puts the elements of [`Parser::separated`] into an arena.
    pub fn list<T>(
        &mut self,
        close: Kind,
        arena: impl Fn(&mut Ast) -> &mut Arena<T>,
        mut element: impl FnMut(&mut Self) -> T,
    ) -> List<T> {
        let mark = arena(self.ast).begin();
        self.separated(close, |parser| {
            let element = element(parser);
            arena(parser.ast).push(element);
        });
        arena(self.ast).finish(mark)
    }

    /// Applies a rule that begins at a bracket or unary operator. Every cycle among the rules passes through here.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        if self.nesting >= MAX_NESTING {
            self.too_deep();
        }
        self.nesting += 1;
        let parsed = rule(self);
        self.nesting -= 1;
        parsed
    }

    #[cold]
    fn too_deep(&mut self) {
        self.ast.too_deep.get_or_insert_with(|| {
            let message = format!("blocks, brackets and unary operators nest more than {MAX_NESTING} deep");
            let error = Diagnostic::error(Check::Limit, self.token.span, message);
            error.label("one level too many").help("move the inner part into a `let` or a `fn`")
        });
        if self.nesting >= MAX_NESTING_READ {
            self.give_up();
        }
    }

    /// Refuses a body that alone is too large for any core, before its tree fills the memory.
    pub fn count_operation(&mut self) {
        match self.operations_left.checked_sub(1) {
            Some(left) => self.operations_left = left,
            None => self.too_large(),
        }
    }

    #[cold]
    fn too_large(&mut self) {
        let error = Diagnostic::error(Check::Limit, self.token.span, "a core has too many operators and statements");
        self.report(error.label(format!("this body alone has more than {}", grouped(MAX_OPERATIONS))));
        self.give_up();
    }

    pub fn skip_file(&mut self) {
        self.lexer.seek(self.source.span().end);
        self.token = self.lexer.next();
        self.is_cut_short = true;
    }

    fn give_up(&mut self) {
        self.skip_file();
        self.halt();
    }

    /// Parses `{ member* }`, going on after a member that has an error.
    pub fn braced(&mut self, mut member: impl FnMut(&mut Self)) {
        self.expect(Kind::OpenBrace, "`{`");
        let depth = self.braces.len();
        let mut last = None;
        while !self.eat(Kind::CloseBrace) && !self.is_halted() {
            self.recovering(&mut last, depth, &mut member);
        }
    }

    /// Applies the rule for one statement, member or item inside `depth` braces, and recovers if it halts. `last` is
    /// where the one before began.
    pub fn recovering(&mut self, last: &mut Option<Span>, depth: usize, rule: impl FnOnce(&mut Self)) {
        let (start, before) = (self.token.span, self.previous);
        let last = last.replace(start);
        rule(self);
        if self.is_halted() {
            // With nothing between them, the one before may have been meant to go on.
            let is_apart = matches!(before.kind, Kind::Semicolon | Kind::Comma | Kind::CloseBrace)
                || self.source.slice(Span { start: before.span.end, end: start.start }).contains('\n');
            self.recover(start, last.filter(|_| !is_apart).unwrap_or(start), depth);
        }
    }

    /// Skips the rest of what began at `start`, inside `depth` braces: up to the closing brace, or to a line that is
    /// indented no further. The parser stays halted where only a rule further out can go on.
    #[cold]
    fn recover(&mut self, start: Span, first_damaged: Span, depth: usize) {
        if self.errors.len() >= MAX_ERRORS {
            self.give_up();
        }
        self.token.kind = self.hidden;
        let indentation = self.indentation(start);
        let can_go_on = loop {
            if self.at(Kind::End) || self.at_margin() && self.at_item() && (depth > 0 || self.token.span != start) {
                break depth == 0;
            }
            if depth > 0 && self.braces.len() == depth {
                let is_word = matches!(self.token.kind, Kind::Name(_) | Kind::Reserved(_)) && self.text() != "else";
                let is_next = is_word && self.token.span != start && self.begins_line();
                if self.at(Kind::CloseBrace) || is_next && self.indentation(self.token.span) <= indentation {
                    break true;
                }
            }
            self.advance();
        };
        let damage = self.since(first_damaged);
        self.damage.retain(|&inner| !damage.contains(inner));
        self.damage.push(damage);
        self.has_recovered = true;
        if !can_go_on {
            self.halt();
        }
    }

    /// Whether the next tokens can only be the start of an item.
    pub fn at_item(&mut self) -> bool {
        self.token.kind.word().is_some_and(Word::begins_item)
            && matches!(self.lexer.peek(), [Kind::Name(_) | Kind::Text])
    }

    pub fn at_margin(&self) -> bool {
        self.source.text()[..self.source.range(self.token.span).start].ends_with('\n')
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

    pub fn is_halted(&self) -> bool {
        self.at(Kind::Halted)
    }

    pub fn halt(&mut self) {
        if !self.is_halted() {
            self.hidden = std::mem::replace(&mut self.token.kind, Kind::Halted);
        }
    }

    /// Records an error after which the rule can go on.
    pub fn report(&mut self, error: Diagnostic) {
        let is_new = self.errors.last().is_none_or(|last| last.span() != error.span());
        if is_new && !self.is_halted() && self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    /// Records an error, and halts.
    pub fn fail(&mut self, error: Diagnostic) {
        self.report(error);
        self.halt();
    }
}
