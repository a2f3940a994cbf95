//! The rules for expressions, from the loosest operator to the tightest.

use super::ast::*;
use super::list::List;
use super::mistakes::error;
use super::parser::{Parsed, Parser};
use super::token::{Kind, Reserved};
use crate::diagnostic::quoted;
use crate::scalar::BinaryOp;
use crate::source::Span;

/// Greater is tighter. Casts are tighter than all of these.
fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        Xor => 2,
        And => 3,
        Shl | Shr => 4,
        Add | Sub | AddWrap | SubWrap => 5,
        _ => 6,
    }
}

impl Parser<'_> {
    pub fn at_expr(&self) -> bool {
        use super::token::Reserved::{False, If, True};
        use Kind::*;
        let begins = |kind| matches!(kind, Name(_) | Number | OpenParen | Bang | Tilde | Reserved(True | False | If));
        begins(self.token.kind) || self.at(Operator(BinaryOp::Sub))
    }

    /// Adds an expression that runs from `start` to the last token taken.
    pub fn push(&mut self, kind: ExprKind, start: Span) -> ExprId {
        self.ast.exprs.push(Expr { kind, span: self.since(start) })
    }

    pub fn expr(&mut self) -> Parsed<ExprId> {
        let all = |parser: &mut Self| parser.logical(Kind::AndAnd, ExprKind::All, Self::comparison);
        self.logical(Kind::OrOr, ExprKind::Any, all)
    }

    /// `operand (operator operand)*`
    fn logical(
        &mut self,
        operator: Kind,
        node: fn(List<ExprId>) -> ExprKind,
        operand: impl Fn(&mut Self) -> Parsed<ExprId>,
    ) -> Parsed<ExprId> {
        let first = operand(self)?;
        if !self.at(operator) {
            return Ok(first);
        }
        let mark = self.ast.operands.begin();
        self.ast.operands.push(first);
        while self.eat(operator) {
            self.count_operation()?;
            let next = operand(self)?;
            self.ast.operands.push(next);
        }
        let operands = self.ast.operands.finish(mark);
        Ok(self.push(node(operands), self.ast[first].span))
    }

    fn comparison(&mut self) -> Parsed<ExprId> {
        let left = self.chain(0)?;
        let Kind::Compare(comparison) = self.token.kind else { return Ok(left) };
        let (operator, right) = (self.advance(), self.chain(0)?);
        if let Kind::Compare(_) = self.token.kind {
            return self.chained_comparison(operator);
        }
        Ok(self.push(ExprKind::Compare { comparison, operator, left, right }, self.ast[left].span))
    }

    /// An operand, and then its casts and every operator that is tighter than `floor`.
    fn chain(&mut self, floor: u8) -> Parsed<ExprId> {
        let first = self.prefixed()?;
        let mark = self.ast.links.begin();
        loop {
            let (operator, kind) = match self.token.kind {
                Kind::Operator(op) if precedence(op) > floor => {
                    (self.advance(), LinkKind::Binary(op, self.chain(precedence(op))?))
                }
                Kind::Reserved(Reserved::As) => (self.advance(), LinkKind::Cast(self.scalar()?)),
                Kind::AsWrap => (self.advance(), LinkKind::Wrap(self.scalar()?)),
                _ => break,
            };
            self.count_operation()?;
            self.ast.links.push(Link { kind, operator });
        }
        if self.ast.links.since(mark).is_empty() {
            return Ok(first);
        }
        let links = self.ast.links.finish(mark);
        Ok(self.push(ExprKind::Chain(first, links), self.ast[first].span))
    }

    fn prefixed(&mut self) -> Parsed<ExprId> {
        let prefix = match self.token.kind {
            Kind::Operator(BinaryOp::Sub) => Prefix::Minus,
            Kind::Bang => Prefix::Bang,
            Kind::Tilde => Prefix::Tilde,
            _ => {
                let primary = self.primary()?;
                return self.subscripts(primary);
            }
        };
        self.nested(|parser| {
            let (operator, operand) = (parser.advance(), parser.prefixed()?);
            if let (Prefix::Minus, ExprKind::Number(number)) = (prefix, parser.ast[operand].kind) {
                parser.ast.exprs[operand] = Expr { kind: ExprKind::Negative(number), span: parser.since(operator) };
                return Ok(operand);
            }
            Ok(parser.push(ExprKind::Prefix(prefix, operand), operator))
        })
    }

    /// `("[" expr "]")*`
    pub fn subscripts(&mut self, array: ExprId) -> Parsed<ExprId> {
        if !self.at(Kind::OpenBracket) {
            return Ok(array);
        }
        let mark = self.ast.subscripts.begin();
        while self.at(Kind::OpenBracket) {
            let subscript = self.nested(|parser| Ok(Subscript { bracket: parser.advance(), value: parser.expr()? }))?;
            self.expect(Kind::CloseBracket, "`]`")?;
            self.ast.subscripts.push(subscript);
        }
        let subscripts = self.ast.subscripts.finish(mark);
        Ok(self.push(ExprKind::Index(array, subscripts), self.ast[array].span))
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let start = self.token.span;
        let kind = match self.token.kind {
            Kind::Name(_) => self.named()?,
            Kind::Number => {
                let number = self.lexer.number;
                self.advance();
                ExprKind::Number(number)
            }
            Kind::Reserved(word @ (Reserved::True | Reserved::False)) => {
                self.advance();
                ExprKind::Bool(word == Reserved::True)
            }
            Kind::OpenParen => ExprKind::Parenthesised(self.nested(|parser| {
                parser.advance();
                let inner = parser.expr()?;
                parser.expect(Kind::CloseParen, "`)`").map(|_| inner)
            })?),
            Kind::Reserved(Reserved::If) => self.nested(Self::choice)?,
            _ => return self.unexpected("an expression"),
        };
        Ok(self.push(kind, start))
    }

    /// `NAME ("." NAME)* | NAME "(" expr,* ")"`
    fn named(&mut self) -> Parsed<ExprKind> {
        let name = self.name("a name")?;
        if self.at(Kind::OpenParen) {
            return Ok(ExprKind::Call(name, self.arguments()?));
        }
        if !self.at(Kind::Dot) {
            return Ok(ExprKind::Name(name.symbol));
        }
        let mark = self.ast.names.begin();
        self.ast.names.push(name);
        while self.eat(Kind::Dot) {
            let part = self.name("a name")?;
            self.ast.names.push(part);
        }
        if self.at(Kind::OpenParen) {
            let (receiver, method) = self.source.slice(self.since(name.span)).rsplit_once('.').unwrap_or_default();
            let help = format!("write {}", quoted(&format!("{method}({receiver})")));
            return self.fail(error(self.previous.span, "L1 has no methods").help(help));
        }
        Ok(ExprKind::Path(self.ast.names.finish(mark)))
    }

    /// `"(" expr,* ")"`
    pub fn arguments(&mut self) -> Parsed<List<ExprId>> {
        self.nested(|parser| {
            parser.advance();
            parser.list(Kind::CloseParen, |ast| &mut ast.operands, Self::expr)
        })
    }

    /// `"if" expr "{" expr "}" ("else" "if" expr "{" expr "}")* "else" "{" expr "}"`
    fn choice(&mut self) -> Parsed<ExprKind> {
        let mark = self.ast.choices.begin();
        while self.at(Kind::Reserved(Reserved::If)) {
            let choice = Branch { keyword: self.advance(), condition: self.expr()?, then: self.side()? };
            self.ast.choices.push(choice);
            self.expect(Kind::Reserved(Reserved::Else), "`else`, which an `if` with a value needs")?;
        }
        let otherwise = self.side()?;
        Ok(ExprKind::If(self.ast.choices.finish(mark), otherwise))
    }

    fn side(&mut self) -> Parsed<ExprId> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let value = self.expr()?;
        self.expect(Kind::CloseBrace, "`}`").map(|_| value)
    }
}
