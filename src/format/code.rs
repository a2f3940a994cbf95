//! The layout of statements and expressions.

use super::items::BRACES;
use super::sequence::Style;
use super::{Doc, Formatter, INDENT};
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::relation_text;

impl<'a> Formatter<'a> {
    pub(super) fn block(&mut self, block: Block) -> Doc<'a> {
        self.each(BRACES, Style::Lines, &self.ast[block], Self::statement)
    }

    fn statement(&mut self, statement: &Statement) -> Doc<'a> {
        let ast = self.ast;
        match statement.kind {
            StatementKind::Let { name, ty, value } => self.named("let", name) + self.typed(ty) + self.valued(value),
            StatementKind::Assign { target, operator, value, .. } => {
                self.expr(target) + " " + self.up_to(operator) + " " + self.expr(value)
            }
            StatementKind::If(branches, otherwise) => {
                let doc = self.branches(&ast[branches], Self::block);
                if self.cursor.at_word("else") { doc + self.spaced("else") + self.block(otherwise) } else { doc }
                    .group()
            }
            StatementKind::Match(subject, arms) => {
                self.cases(subject, Style::Members, &ast[arms], |this, block| this.block(block).group())
            }
            StatementKind::For { name, ty, over, body } => {
                let head = self.named("for", name) + self.typed(ty) + self.spaced("in");
                let over = match over {
                    Sequence::Range(start, end) => self.expr(start) + self.token("..") + self.expr(end),
                    Sequence::Elements(elements) => self.expr(elements),
                };
                head + over + " " + self.block(body).group()
            }
            StatementKind::Break | StatementKind::Continue => self.up_to(statement.span),
            StatementKind::Return(Some(value)) => self.token("return") + " " + self.expr(value),
            StatementKind::Return(None) => {
                let doc = self.token("return");
                // Without the `;`, the next statement could be read as its value.
                if self.cursor.skip(";") && !self.cursor.at("}") { doc + ";" } else { doc }
            }
            StatementKind::Forward { actor, message, arguments } => self.action("forward", |this| {
                let doc = this.name(&actor) + this.comma() + this.name(&message);
                if this.cursor.at("(") { doc + this.arguments(arguments) } else { doc }
            }),
            StatementKind::Emit(value) => self.action("emit", |this| this.expr(value)),
            StatementKind::Read([actor, window, field]) => self.action("read", |this| {
                this.name(&actor) + this.token(".") + this.name(&window) + this.token(".") + this.name(&field)
            }),
            StatementKind::Assert(condition, message) => {
                let argument = |this: &mut Self| match message {
                    Some(text) if this.cursor.at_start_of(text.span) => this.up_to(text.span),
                    _ => this.expr(condition),
                };
                self.token("assert") + self.sequence(("(", ")"), Style::List, argument).group()
            }
            StatementKind::Call(call) => self.expr(call),
            StatementKind::Error(_) => unreachable!("the file has no syntax error"),
        }
    }

    /// A reserved word, whose parentheses hug what they hold.
    fn action(&mut self, word: &str, inside: impl FnOnce(&mut Self) -> Doc<'a>) -> Doc<'a> {
        self.token(word) + self.token("(") + inside(self) + self.token(")")
    }

    fn branches<T: Copy>(&mut self, branches: &'a [Branch<T>], then: fn(&mut Self, T) -> Doc<'a>) -> Doc<'a> {
        let branch = |this: &mut Self, branch: &Branch<T>| {
            let doc = this.token("if") + " ";
            let doc =
                branch.binding.into_iter().fold(doc, |doc, name| doc + this.named("let", name) + this.spaced("="));
            doc + this.expr(branch.condition) + " " + then(this, branch.then)
        };
        self.joined(branches, |this| this.spaced("else"), branch)
    }

    fn side(&mut self, value: ExprId) -> Doc<'a> {
        self.sequence(BRACES, Style::Lines, |this| this.expr(value))
    }

    fn cases<T: Copy>(
        &mut self,
        subject: ExprId,
        style: Style,
        arms: &'a [Arm<T>],
        then: fn(&mut Self, T) -> Doc<'a>,
    ) -> Doc<'a> {
        let arm = |this: &mut Self, arm: &Arm<T>| {
            let patterns = this.joined(&this.ast[arm.patterns], |this| this.breakable("|"), Self::pattern);
            patterns.group() + this.spaced("=>") + then(this, arm.then)
        };
        self.token("match") + " " + self.expr(subject) + " " + self.each(BRACES, style, arms, arm).group()
    }

    fn pattern(&mut self, pattern: &Pattern) -> Doc<'a> {
        match pattern.kind {
            PatternKind::Wildcard => self.token("_"),
            PatternKind::Value(value) => self.expr(value),
            PatternKind::Range { start, end, is_inclusive } => {
                self.expr(start) + self.token(if is_inclusive { "..=" } else { ".." }) + self.expr(end)
            }
        }
    }

    pub(super) fn expr(&mut self, id: ExprId) -> Doc<'a> {
        let (ast, Expr { kind, span }) = (self.ast, self.ast[id]);
        match kind {
            ExprKind::Negative(_) | ExprKind::Duration(_) if self.cursor.at("-") => self.token("-") + self.up_to(span),
            ExprKind::Number(_) | ExprKind::Negative(_) | ExprKind::Duration(_) => self.up_to(span),
            ExprKind::Bool(_) | ExprKind::Text(_) | ExprKind::Name(_) => self.up_to(span),
            ExprKind::Call(name, arguments) => self.name(&name) + self.arguments(arguments),
            ExprKind::Postfix(first, suffixes) => {
                // A dot directly after a number would be read as a part of it.
                let gap = if matches!(ast[first].kind, ExprKind::Number(_) | ExprKind::Duration(_)) { " " } else { "" };
                let first = self.expr(first) + gap;
                ast[suffixes].iter().fold(first, |doc, suffix| doc + self.suffix(suffix))
            }
            ExprKind::Parenthesised(inner) => self.token("(") + self.expr(inner) + self.token(")"),
            ExprKind::Array(elements) => {
                let style =
                    if ast[elements].iter().all(|&element| self.is_atom(element)) { Style::Rows } else { Style::List };
                self.each(("[", "]"), style, &ast[elements], |this, &element| this.expr(element)).group()
            }
            ExprKind::Repeat(element, length) => {
                self.token("[") + self.expr(element) + self.token(";") + " " + self.expr(length) + self.token("]")
            }
            ExprKind::Prefix(prefix, operand) => {
                let sign = match prefix {
                    Prefix::Minus => "-",
                    Prefix::Bang => "!",
                    Prefix::Tilde => "~",
                };
                self.token(sign) + self.expr(operand)
            }
            ExprKind::Chain(first, links) => self.chain(first, &ast[links]),
            ExprKind::Compare { comparison, left, right, .. } => self.series(relation_text(comparison), &[left, right]),
            ExprKind::Coalesce(operands) => self.series("??", &ast[operands]),
            ExprKind::All(operands) => self.series("&&", &ast[operands]),
            ExprKind::Any(operands) => self.series("||", &ast[operands]),
            ExprKind::If(branches, otherwise) => {
                (self.branches(&ast[branches], Self::side) + self.spaced("else") + self.side(otherwise)).group()
            }
            ExprKind::Match(subject, arms) => self.cases(subject, Style::List, &ast[arms], Self::expr),
            ExprKind::Error => unreachable!("the file has no syntax error"),
        }
    }

    /// Whether it is a literal or a path, of which a table has many in a row.
    fn is_atom(&self, expr: ExprId) -> bool {
        match self.ast[expr].kind {
            ExprKind::Number(_) | ExprKind::Negative(_) | ExprKind::Duration(_) => true,
            ExprKind::Bool(_) | ExprKind::Text(_) | ExprKind::Name(_) => true,
            ExprKind::Prefix(_, operand) => self.is_atom(operand),
            ExprKind::Postfix(first, suffixes) => {
                self.is_atom(first)
                    && self.ast[suffixes].iter().all(|suffix| matches!(suffix.kind, SuffixKind::Field(_)))
            }
            _ => false,
        }
    }

    fn suffix(&mut self, suffix: &Suffix) -> Doc<'a> {
        match suffix.kind {
            SuffixKind::Field(name) => self.token(".") + self.name(&name),
            SuffixKind::Call(name, arguments) => self.token(".") + self.name(&name) + self.arguments(arguments),
            SuffixKind::Index(index) => self.token("[") + self.expr(index) + self.token("]"),
        }
    }

    fn arguments(&mut self, arguments: List<Argument>) -> Doc<'a> {
        self.list(&self.ast[arguments], |this, argument| {
            argument.name.map_or(this.nil(), |name| this.name(&name) + this.token(":") + " ")
                + this.expr(argument.value)
        })
    }

    fn series(&mut self, operator: &str, operands: &[ExprId]) -> Doc<'a> {
        let first = self.expr(operands[0]);
        operands[1..].iter().fold(first, |doc, &operand| doc + self.operation(operator, operand)).group()
    }

    fn operation(&mut self, operator: &str, right: ExprId) -> Doc<'a> {
        self.breakable(operator) + self.expr(right).nest(INDENT as isize)
    }

    /// The links get looser from left to right, and a line breaks at the loosest first.
    fn chain(&mut self, first: ExprId, links: &[Link]) -> Doc<'a> {
        let precedence = |link: &Link| match link.kind {
            LinkKind::Binary(operator, _) => Some(operator.precedence()),
            LinkKind::Cast(..) => None,
        };
        let mut doc = self.expr(first);
        for level in links.chunk_by(|a, b| precedence(a) == precedence(b)) {
            for link in level {
                doc += match link.kind {
                    LinkKind::Binary(operator, right) => self.operation(operator.text(), right),
                    LinkKind::Cast(cast, ty) => self.spaced(cast.text()) + self.ty(ty),
                };
            }
            doc = doc.group();
        }
        doc
    }
}
