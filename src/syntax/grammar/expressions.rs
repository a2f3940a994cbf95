//! The rules for expressions, from the loosest operator to the tightest.

use super::error;
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::literal;
use crate::syntax::parser::Parser;
use crate::syntax::token::{BadDuration, Kind, Reserved};

fn duration(magnitude: Result<u64, BadDuration>, sign: i128) -> ExprKind {
    let signed = |magnitude| i64::try_from(sign * i128::from(magnitude)).map_err(|_| BadDuration::TooLong);
    ExprKind::Duration(magnitude.and_then(signed))
}

impl Parser<'_> {
    pub(super) fn at_expr(&self) -> bool {
        use Reserved::{False, If, Match, True};
        match self.token.kind {
            Kind::Name(_) | Kind::Number | Kind::Duration | Kind::Text | Kind::OpenParen | Kind::OpenBracket => true,
            kind => matches!(kind, Kind::MINUS | Kind::Bang | Kind::Tilde | Kind::Reserved(True | False | If | Match)),
        }
    }

    /// Adds an expression that runs from `start` to the last token taken.
    fn push(&mut self, kind: ExprKind, start: Span) -> ExprId {
        self.ast.exprs.push(Expr { kind, span: self.since(start) })
    }

    pub(super) fn expr(&mut self) -> ExprId {
        let all = |parser: &mut Self| parser.series(Kind::AndAnd, ExprKind::All, Self::comparison);
        self.series(Kind::OrOr, ExprKind::Any, all)
    }

    /// `operand (operator operand)*`
    fn series(
        &mut self,
        operator: Kind,
        node: fn(List<ExprId>) -> ExprKind,
        operand: impl Fn(&mut Self) -> ExprId,
    ) -> ExprId {
        let first = operand(self);
        if !self.at(operator) {
            return first;
        }
        let mark = self.ast.operands.begin();
        self.ast.operands.push(first);
        while self.eat(operator) {
            self.count_operation();
            let next = operand(self);
            self.ast.operands.push(next);
        }
        let operands = self.ast.operands.finish(mark);
        self.push(node(operands), self.ast[first].span)
    }

    fn comparison(&mut self) -> ExprId {
        let side = |parser: &mut Self| parser.series(Kind::QuestionQuestion, ExprKind::Coalesce, |p| p.chain(0));
        let left = side(self);
        let Kind::Compare(comparison) = self.token.kind else { return left };
        let (operator, right) = (self.advance(), side(self));
        if let Kind::Compare(_) = self.token.kind {
            self.chained_comparison(operator);
        }
        self.push(ExprKind::Compare { comparison, operator, left, right }, self.ast[left].span)
    }

    /// An operand, and then its casts and every operator that is tighter than `floor`.
    fn chain(&mut self, floor: u8) -> ExprId {
        let first = self.prefixed();
        let mark = self.ast.links.begin();
        loop {
            let next = self.token.kind;
            let (operator, kind) = match next {
                Kind::Operator(op) if op.precedence() > floor => {
                    (self.advance(), LinkKind::Binary(op, self.chain(op.precedence())))
                }
                // In a struct, the next field may be called `as`.
                Kind::Cast(cast) if !self.at_label() => (self.advance(), LinkKind::Cast(cast, self.cast_type())),
                _ => break,
            };
            self.count_operation();
            self.ast.links.push(Link { kind, operator });
        }
        if self.ast.links.since(mark).is_empty() {
            return first;
        }
        let links = self.ast.links.finish(mark);
        self.push(ExprKind::Chain(first, links), self.ast[first].span)
    }

    /// `("-" | "!" | "~")* postfix`
    pub(super) fn prefixed(&mut self) -> ExprId {
        let prefix = match self.token.kind {
            Kind::MINUS => Prefix::Minus,
            Kind::Bang => Prefix::Bang,
            Kind::Tilde => Prefix::Tilde,
            _ => return self.postfix(),
        };
        self.nested(|parser| {
            let operator = parser.advance();
            let (next, magnitude) = (parser.token.kind, parser.lexer.duration);
            let operand = parser.prefixed();
            let kind = match (prefix, parser.ast[operand].kind) {
                (Prefix::Minus, ExprKind::Number(number)) => ExprKind::Negative(number),
                (Prefix::Minus, ExprKind::Duration(_)) if next == Kind::Duration => duration(magnitude, -1),
                _ => return parser.push(ExprKind::Prefix(prefix, operand), operator),
            };
            parser.ast.exprs[operand] = Expr { kind, span: parser.since(operator) };
            operand
        })
    }

    /// `primary ("." WORD [arguments] | "[" expr "]")*`
    pub(super) fn postfix(&mut self) -> ExprId {
        let first = self.primary();
        if !matches!(self.token.kind, Kind::Dot | Kind::OpenBracket) {
            return first;
        }
        let mark = self.ast.suffixes.begin();
        while let Kind::Dot | Kind::OpenBracket = self.token.kind {
            let start = self.token.span;
            let suffix = Suffix { kind: self.suffix(), span: self.since(start) };
            self.ast.suffixes.push(suffix);
        }
        let suffixes = self.ast.suffixes.finish(mark);
        self.push(ExprKind::Postfix(first, suffixes), self.ast[first].span)
    }

    fn suffix(&mut self) -> SuffixKind {
        if !self.eat(Kind::Dot) {
            return SuffixKind::Index(self.enclosed(Kind::CloseBracket, "`]`"));
        }
        let name = self.any_word("a name");
        if self.at(Kind::OpenParen) { SuffixKind::Call(name, self.arguments()) } else { SuffixKind::Field(name) }
    }

    /// `literal | NAME [arguments] | "(" expr ")" | array | if | match`
    fn primary(&mut self) -> ExprId {
        let start = self.token.span;
        let kind = match self.token.kind {
            Kind::Name(symbol) => {
                let name = Name { symbol, span: self.advance() };
                if self.at(Kind::OpenParen) { ExprKind::Call(name, self.arguments()) } else { ExprKind::Name(symbol) }
            }
            Kind::Number => self.literal(ExprKind::Number(self.lexer.number)),
            Kind::Duration => self.literal(duration(self.lexer.duration, 1)),
            Kind::Reserved(Reserved::True) => self.literal(ExprKind::Bool(true)),
            Kind::Reserved(Reserved::False) => self.literal(ExprKind::Bool(false)),
            Kind::Text => ExprKind::Text(self.text_literal("text").value),
            Kind::OpenParen => ExprKind::Parenthesised(self.parenthesised()),
            Kind::OpenBracket => self.nested(Self::array),
            Kind::Reserved(Reserved::If) => self.nested(Self::if_expr),
            Kind::Reserved(Reserved::Match) => self.nested(Self::match_expr),
            _ => {
                self.unexpected("an expression");
                ExprKind::Error
            }
        };
        self.push(kind, start)
    }

    /// Takes the token that has this value.
    fn literal(&mut self, value: ExprKind) -> ExprKind {
        self.advance();
        value
    }

    pub(super) fn text_literal(&mut self, wanted: &str) -> Text {
        if !self.at(Kind::Text) {
            self.unexpected(wanted);
        }
        let span = self.advance();
        let value = literal::text(self.source.slice(span)).unwrap_or_default();
        Text { value: self.ast.texts.push(value.into()), span }
    }

    /// `"(" expr ")"`
    pub(super) fn parenthesised(&mut self) -> ExprId {
        self.enclosed(Kind::CloseParen, "`)`")
    }

    fn enclosed(&mut self, close: Kind, wanted: &str) -> ExprId {
        self.nested(|parser| {
            parser.advance();
            let inner = parser.expr();
            parser.expect(close, wanted);
            inner
        })
    }

    /// `"[" expr,+ "]" | "[" expr ";" expr "]"`
    fn array(&mut self) -> ExprKind {
        self.advance();
        let first = self.expr();
        if self.eat(Kind::Semicolon) {
            let length = self.expr();
            self.expect(Kind::CloseBracket, "`]`");
            return ExprKind::Repeat(first, length);
        }
        let mark = self.ast.operands.begin();
        self.ast.operands.push(first);
        while self.eat(Kind::Comma) && !self.at(Kind::CloseBracket) {
            let element = self.expr();
            self.ast.operands.push(element);
        }
        self.expect(Kind::CloseBracket, "`,` or `]`");
        let elements = self.ast.operands.finish(mark);
        // The length of an unfinished array would be wrong wherever it is used.
        if self.is_halted() { ExprKind::Error } else { ExprKind::Array(elements) }
    }

    /// `"(" ([WORD ":"] expr),* ")"`
    pub(super) fn arguments(&mut self) -> List<Argument> {
        let mut last_name: Option<Name> = None;
        let argument = |parser: &mut Self| {
            let name = parser.at_label().then(|| parser.any_word("a name"));
            if name.is_some() {
                parser.advance();
            }
            let value = parser.expr();
            if let (None, Some(named)) = (name, last_name) {
                let error = error(parser.ast[value].span, "an argument without a name follows a named one");
                parser.fail(error.also(named.span, "the named one").help("name this one too, or move it forward"));
            }
            last_name = name;
            Argument { name, value }
        };
        self.nested(|parser| {
            parser.advance();
            parser.list(Kind::CloseParen, |ast| &mut ast.arguments, argument)
        })
    }
}
