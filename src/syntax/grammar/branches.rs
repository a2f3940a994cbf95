//! The rules for `if` and `match`, each of which is both a statement and an expression.

use super::error;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Reserved, Word};

const IF: Kind = Kind::Reserved(Reserved::If);
const ELSE: Kind = Kind::Reserved(Reserved::Else);

impl Parser<'_> {
    /// `branch(block) ("else" branch(block))* ["else" block]`
    pub(super) fn if_statement(&mut self) -> StatementKind {
        let mark = self.ast.block_branches.begin();
        let otherwise = loop {
            let branch = self.branch(Self::block);
            self.ast.block_branches.push(branch);
            if !self.eat(ELSE) {
                break List::EMPTY;
            }
            if !self.at(IF) {
                break self.block();
            }
        };
        StatementKind::If(self.ast.block_branches.finish(mark), otherwise)
    }

    /// `(branch(side) "else")+ side`
    pub(super) fn if_expr(&mut self) -> ExprKind {
        let mark = self.ast.value_branches.begin();
        loop {
            let branch = self.branch(Self::side);
            self.ast.value_branches.push(branch);
            self.expect(ELSE, "`else`, which an `if` with a value needs");
            if !self.at(IF) {
                let otherwise = self.side();
                return ExprKind::If(self.ast.value_branches.finish(mark), otherwise);
            }
        }
    }

    /// `"if" ["let" NAME "="] expr then`
    fn branch<T>(&mut self, then: impl FnOnce(&mut Self) -> T) -> Branch<T> {
        let keyword = self.advance();
        let binding = self.eat(Kind::Reserved(Reserved::Let)).then(|| {
            let name = self.name("a name");
            self.expect(Kind::Equals, "`=` and an optional value");
            name
        });
        Branch { keyword, binding, condition: self.expr(), then: then(self) }
    }

    /// `"{" expr "}"`
    fn side(&mut self) -> ExprId {
        self.expect(Kind::OpenBrace, "`{`");
        let value = self.expr();
        self.expect(Kind::CloseBrace, "`}`");
        value
    }

    /// `"match" expr "{" (patterns block [","])* "}"`
    pub(super) fn match_statement(&mut self) -> StatementKind {
        self.advance();
        let (subject, mark) = (self.expr(), self.ast.block_arms.begin());
        self.nested(|parser| {
            parser.braced(|parser| {
                let patterns = parser.patterns();
                if !parser.at(Kind::OpenBrace) {
                    parser.arm_is_no_block();
                }
                let arm = Arm { patterns, then: parser.block() };
                parser.ast.block_arms.push(arm);
                parser.separator();
            });
        });
        StatementKind::Match(subject, self.ast.block_arms.finish(mark))
    }

    /// `"match" expr "{" (patterns expr),* "}"`
    pub(super) fn match_expr(&mut self) -> ExprKind {
        self.advance();
        let subject = self.expr();
        self.expect(Kind::OpenBrace, "`{`");
        let arm = |parser: &mut Self| Arm { patterns: parser.patterns(), then: parser.expr() };
        ExprKind::Match(subject, self.list(Kind::CloseBrace, |ast| &mut ast.value_arms, arm))
    }

    /// `pattern ("|" pattern)* "=>"`
    fn patterns(&mut self) -> List<Pattern> {
        let mark = self.ast.patterns.begin();
        loop {
            let start = self.token.span;
            let pattern = Pattern { kind: self.pattern(), span: self.since(start) };
            self.ast.patterns.push(pattern);
            if !self.eat(Kind::BAR) {
                self.expect(Kind::FatArrow, "`=>`");
                return self.ast.patterns.finish(mark);
            }
        }
    }

    /// `"_" | constant [(".." | "..=") constant]`
    fn pattern(&mut self) -> PatternKind {
        if self.eat_word(Word::Wildcard) {
            return PatternKind::Wildcard;
        }
        let start = self.pattern_constant();
        let is_inclusive = self.at(Kind::DotDotEquals);
        if self.eat(Kind::DotDot) || self.eat(Kind::DotDotEquals) {
            return PatternKind::Range { start, end: self.pattern_constant(), is_inclusive };
        }
        PatternKind::Value(start)
    }

    /// `["-"] literal | NAME ("." WORD)*`
    fn pattern_constant(&mut self) -> ExprId {
        if !self.at_expr() {
            self.unexpected("a pattern");
        }
        let value = self.prefixed();
        let is_pattern = match self.ast[value].kind {
            ExprKind::Number(_) | ExprKind::Negative(_) | ExprKind::Duration(_) => true,
            ExprKind::Bool(_) | ExprKind::Text(_) | ExprKind::Name(_) => true,
            ExprKind::Postfix(first, suffixes) => {
                matches!(self.ast[first].kind, ExprKind::Name(_))
                    && self.ast[suffixes].iter().all(|suffix| matches!(suffix.kind, SuffixKind::Field(_)))
            }
            _ => false,
        };
        if !is_pattern {
            let error = error(self.ast[value].span, "this is no pattern")
                .note("a pattern is a literal, a constant's name, a member of an enum, a range or `_`");
            self.fail(error.help("name a computed value with `const`, and take an optional apart with `if let`"));
        }
        value
    }
}
