//! The rules for blocks and statements.

use std::hash::Hasher;

use super::error;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::{MAX_OPERATIONS, Parser};
use crate::syntax::token::{Kind, Reserved};

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Body {
        let outside = std::mem::take(&mut self.has_recovered);
        self.operations_left = MAX_OPERATIONS;
        let block = self.block();
        self.operations_left = u64::MAX;
        let is_damaged = std::mem::replace(&mut self.has_recovered, outside) || self.is_halted();
        Body { block, end: self.previous.span, fingerprint: self.fingerprint.finish(), is_damaged }
    }

    /// `"{" (statement [";"])* "}"`
    pub(super) fn block(&mut self) -> Block {
        let mark = self.ast.statements.begin();
        self.nested(|parser| {
            parser.braced(|parser| {
                parser.count_operation();
                let span = parser.token.span;
                if let Some(kind) = parser.statement() {
                    parser.ast.statements.push(Statement { kind, span });
                }
                parser.eat(Kind::Semicolon);
            });
        });
        self.ast.statements.finish(mark)
    }

    fn statement(&mut self) -> Option<StatementKind> {
        if self.at_outer_declaration() {
            self.misplaced_declaration();
            return None;
        }
        Some(match self.token.kind {
            Kind::Name(_) => self.assignment_or_call(),
            Kind::Reserved(Reserved::Let) => self.local(),
            Kind::Reserved(Reserved::If) => self.if_statement(),
            Kind::Reserved(Reserved::Match) => self.match_statement(),
            Kind::Reserved(Reserved::For) => self.repetition(),
            Kind::Reserved(Reserved::Break) => self.jump(StatementKind::Break)?,
            Kind::Reserved(Reserved::Continue) => self.jump(StatementKind::Continue)?,
            Kind::Reserved(Reserved::Return) => {
                self.advance();
                StatementKind::Return(self.at_expr().then(|| self.expr()))
            }
            Kind::Reserved(Reserved::Forward) => self.action(Self::forward),
            Kind::Reserved(Reserved::Read) => self.action(Self::read),
            Kind::Reserved(Reserved::Emit) => self.action(Self::emit),
            Kind::Reserved(Reserved::Assert) => self.action(Self::assertion),
            _ => {
                self.not_a_statement();
                return None;
            }
        })
    }

    /// `"let" NAME (":" type ["=" expr] | "=" expr)`
    fn local(&mut self) -> StatementKind {
        self.advance();
        let name = self.name("a name");
        let ty = self.eat(Kind::Colon).then(|| self.ty());
        let value = (ty.is_none() || self.at(Kind::Equals)).then(|| {
            self.expect(Kind::Equals, "`=` and the local's first value");
            self.expr()
        });
        StatementKind::Let { name, ty, value }
    }

    /// `postfix ("=" | OPERATOR "=") expr | postfix`, which begins with a name and, if it stands alone, ends in a call.
    fn assignment_or_call(&mut self) -> StatementKind {
        let (first, target) = (self.token.span, self.postfix());
        let op = match self.token.kind {
            Kind::Equals => None,
            Kind::Update(op) => Some(op),
            next => {
                let is_call = match self.ast[target].kind {
                    ExprKind::Postfix(_, suffixes) => {
                        matches!(self.ast[suffixes], [.., Suffix { kind: SuffixKind::Call(..), .. }])
                    }
                    kind => matches!(kind, ExprKind::Call(..)),
                };
                if is_call && next != Kind::OpenBrace {
                    return StatementKind::Call(target);
                }
                self.not_an_assignment(first);
                return StatementKind::Error(target);
            }
        };
        StatementKind::Assign { target, op, operator: self.advance(), value: self.expr() }
    }

    /// `"for" NAME [":" type] "in" expr [".." expr] block`
    fn repetition(&mut self) -> StatementKind {
        self.advance();
        let name = self.name("the name of the loop's variable");
        let ty = self.eat(Kind::Colon).then(|| self.ty());
        self.expect(Kind::Reserved(Reserved::In), "`in`");
        let first = self.expr();
        let over = if self.eat(Kind::DotDot) { Sequence::Range(first, self.expr()) } else { Sequence::Elements(first) };
        self.loops += 1;
        let body = self.block();
        self.loops -= 1;
        StatementKind::For { name, ty, over, body }
    }

    fn jump(&mut self, jump: StatementKind) -> Option<StatementKind> {
        if self.loops == 0 {
            let error = error(self.token.span, format!("`{}` outside a loop", self.text()));
            self.report(error.help("`return` ends a handler or a `process` early"));
        }
        self.advance();
        (self.loops > 0).then_some(jump)
    }

    /// A reserved word, and then the rule in parentheses.
    fn action(&mut self, rule: fn(&mut Self) -> StatementKind) -> StatementKind {
        self.advance();
        self.nested(|parser| {
            parser.expect(Kind::OpenParen, "`(`");
            let statement = rule(parser);
            parser.expect(Kind::CloseParen, "`)`");
            statement
        })
    }

    /// `NAME "," NAME [arguments]`
    fn forward(&mut self) -> StatementKind {
        let actor = self.name("the name of an actor");
        self.expect(Kind::Comma, "`,` and a message, as in `forward(actor, Message(1, 2))`");
        let message = self.name("the name of a message");
        let arguments = if self.at(Kind::OpenParen) { self.arguments() } else { List::EMPTY };
        StatementKind::Forward { actor, message, arguments }
    }

    /// `expr`, which may be a record.
    fn emit(&mut self) -> StatementKind {
        let value = self.expr();
        if self.at(Kind::Comma) {
            let error = error(self.token.span, "`emit` takes one record or one value");
            self.fail(error.help("a record is written `emit(stream(a, b))`"));
        }
        StatementKind::Emit(value)
    }

    /// `expr ["," TEXT] [","]`
    fn assertion(&mut self) -> StatementKind {
        let condition = self.expr();
        let has_message = self.eat(Kind::Comma) && !self.at(Kind::CloseParen);
        let message = has_message.then(|| self.text_literal("a message in quotes"));
        if has_message {
            self.eat(Kind::Comma);
        }
        StatementKind::Assert(condition, message)
    }

    /// `NAME "." NAME "." NAME`
    fn read(&mut self) -> StatementKind {
        let actor = self.name("the name of an actor");
        let mut part = |wanted| {
            self.expect(Kind::Dot, "`.`, as in `read(actor.window.field)`");
            self.name(wanted)
        };
        StatementKind::Read([actor, part("the name of a window"), part("the name of a field")])
    }
}
