//! The rules for blocks and statements.

use std::hash::Hasher;

use super::MOST_OPERATIONS;
use super::ast::*;
use super::list::List;
use super::mistakes::error;
use super::parser::{Parsed, Parser};
use super::token::{Kind, Reserved};

impl Parser<'_> {
    pub fn body(&mut self) -> Parsed<Body> {
        self.operations_left = MOST_OPERATIONS;
        let block = self.block();
        self.operations_left = u64::MAX;
        Ok(Body { block: block?, end: self.previous.span, fingerprint: self.fingerprint.finish() })
    }

    /// `"{" statement* "}"`
    fn block(&mut self) -> Parsed<Block> {
        let mark = self.ast.statements.begin();
        self.nested(|parser| {
            parser.braced(|parser| {
                parser.count_operation()?;
                let span = parser.token.span;
                let kind = parser.statement()?;
                parser.ast.statements.push(Statement { kind, span });
                parser.eat(Kind::Semicolon);
                Ok(())
            })
        })?;
        Ok(self.ast.statements.finish(mark))
    }

    fn statement(&mut self) -> Parsed<StatementKind> {
        match self.token.kind {
            Kind::Name(_) => self.assignment_or_call(),
            Kind::Reserved(Reserved::Let) => self.local(),
            Kind::Reserved(Reserved::If) => self.conditional(),
            Kind::Reserved(Reserved::For) => self.repetition(),
            Kind::Reserved(Reserved::Break) => self.jump(StatementKind::Break),
            Kind::Reserved(Reserved::Continue) => self.jump(StatementKind::Continue),
            Kind::Reserved(Reserved::Return) => {
                self.advance();
                Ok(StatementKind::Return(if self.at_expr() { Some(self.expr()?) } else { None }))
            }
            Kind::Reserved(Reserved::Forward) => self.action(Self::forward),
            Kind::Reserved(Reserved::Read) => self.action(Self::read),
            Kind::Reserved(Reserved::Emit) => self.action(Self::emit),
            Kind::Reserved(Reserved::Assert) => self.action(|parser| parser.expr().map(StatementKind::Assert)),
            _ => self.not_a_statement(),
        }
    }

    /// `"let" NAME [":" type] "=" init`
    fn local(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let name = self.name("a name")?;
        let ty = if self.eat(Kind::Colon) { Some(Box::new(self.ty()?)) } else { None };
        self.expect(Kind::Equals, "`=` and the local's first value")?;
        Ok(StatementKind::Let { name, ty, init: self.init()? })
    }

    /// `NAME ("[" expr "]")* ("=" | OPERATOR "=") expr | NAME "(" expr,* ")"`
    fn assignment_or_call(&mut self) -> Parsed<StatementKind> {
        if self.at_outer_declaration() {
            return self.unclosed();
        }
        let name = self.name("a name")?;
        if self.at(Kind::OpenParen) {
            let arguments = self.arguments()?;
            if self.at(Kind::OpenBrace) {
                return self.not_an_assignment(name);
            }
            return Ok(StatementKind::Call(name, arguments));
        }
        let variable = self.push(ExprKind::Name(name.symbol), name.span);
        let target = self.subscripts(variable)?;
        let op = match self.token.kind {
            Kind::Equals => None,
            Kind::Update(op) => Some(op),
            _ => return self.not_an_assignment(name),
        };
        Ok(StatementKind::Assign { target, op, operator: self.advance(), value: self.expr()? })
    }

    /// `"if" expr block ("else" "if" expr block)* ["else" block]`
    fn conditional(&mut self) -> Parsed<StatementKind> {
        let mark = self.ast.arms.begin();
        let otherwise = loop {
            let arm = Branch { keyword: self.advance(), condition: self.expr()?, then: self.block()? };
            self.ast.arms.push(arm);
            if !self.eat(Kind::Reserved(Reserved::Else)) {
                break List::EMPTY;
            }
            if !self.at(Kind::Reserved(Reserved::If)) {
                break self.block()?;
            }
        };
        Ok(StatementKind::If(self.ast.arms.finish(mark), otherwise))
    }

    /// `"for" NAME [":" scalar] "in" expr ".." expr block`
    fn repetition(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let name = self.name("the name of the loop's variable")?;
        let ty = if self.eat(Kind::Colon) { Some(self.scalar()?) } else { None };
        self.expect(Kind::Reserved(Reserved::In), "`in`")?;
        let start = self.expr()?;
        self.expect(Kind::DotDot, "`..` and the end of the range")?;
        let end = self.expr()?;
        self.loops += 1;
        let body = self.block();
        self.loops -= 1;
        Ok(StatementKind::For { name, ty, start, end, body: body? })
    }

    fn jump(&mut self, jump: StatementKind) -> Parsed<StatementKind> {
        if self.loops == 0 {
            let error = error(self.token.span, format!("`{}` outside a loop", self.text()));
            self.report(error.help("`return` ends a handler or a `process` early"));
        }
        self.advance();
        Ok(jump)
    }

    /// A reserved word, and then the rule in parentheses.
    fn action(&mut self, rule: fn(&mut Self) -> Parsed<StatementKind>) -> Parsed<StatementKind> {
        self.advance();
        self.nested(|parser| {
            parser.expect(Kind::OpenParen, "`(`")?;
            let statement = rule(parser)?;
            parser.expect(Kind::CloseParen, "`)`")?;
            Ok(statement)
        })
    }

    /// `NAME "," NAME ["(" expr,* ")"]`
    fn forward(&mut self) -> Parsed<StatementKind> {
        let actor = self.name("the name of an actor")?;
        self.expect(Kind::Comma, "`,` and a message, as in `forward(actor, Message(1, 2))`")?;
        let message = self.name("the name of a message")?;
        let arguments = if self.at(Kind::OpenParen) { self.arguments()? } else { List::EMPTY };
        Ok(StatementKind::Forward { actor, message, arguments })
    }

    /// `NAME "(" expr,+ ")" | expr`
    fn emit(&mut self) -> Parsed<StatementKind> {
        let value = self.expr()?;
        if self.at(Kind::Comma) {
            let error = error(self.token.span, "`emit` takes one record or one value");
            return self.fail(error.help("a record is written `emit(stream(a, b))`"));
        }
        Ok(StatementKind::Emit(value))
    }

    /// `NAME "." NAME "." NAME`
    fn read(&mut self) -> Parsed<StatementKind> {
        let actor = self.name("the name of an actor")?;
        let mut part = |wanted| {
            self.expect(Kind::Dot, "`.`, as in `read(actor.window.field)`")?;
            self.name(wanted)
        };
        Ok(StatementKind::Read([actor, part("the name of a window")?, part("the name of a field")?]))
    }
}
