//! Blocks, and the statements that neither loop nor reach outside their routine.

use super::context::Meaning;
use super::operands::{Operand, Ty};
use super::{Checker, types};
use crate::l1::stack::with_room;
use crate::l1::{Block, ExprId, RoutineKind, Site, Statement, StatementKind, TypeId, Value};
use crate::source::Span;
use crate::syntax::Operator;
use crate::syntax::ast::{self, Name};

impl Checker<'_> {
    pub(super) fn block(&mut self, block: ast::Block) -> Block {
        self.block_after(None, block)
    }

    /// A block that begins with a statement that the source does not have.
    pub(super) fn block_after(&mut self, first: Option<Statement>, block: ast::Block) -> Block {
        let mark = self.program.statements.begin();
        first.into_iter().for_each(|first| self.program.statements.push(first));
        with_room(|| {
            self.scope(|checker| {
                for statement in &checker.ast[block] {
                    let site = checker.counted_site(statement.span);
                    match checker.statement(statement.kind, site) {
                        Some(kind) => checker.program.statements.push(Statement { kind, site }),
                        None => checker.spoil(),
                    }
                }
            });
        });
        self.program.statements.finish(mark)
    }

    fn statement(&mut self, statement: ast::StatementKind, site: Site) -> Option<StatementKind> {
        use ast::StatementKind::*;
        let keyword = site.span;
        match statement {
            Let { name, ty, value } => Some(self.local(name, ty, value)),
            Assign { target, op, operator, value } => self.assignment(target, op, operator, value),
            If(arms, otherwise) => Some(StatementKind::If(self.arms(&self.ast[arms]), self.block(otherwise))),
            Match(subject, arms) => self.match_statement(subject, &self.ast[arms], keyword),
            For { name, ty, over: ast::Sequence::Range(start, end), body } => {
                Some(self.for_range(name, ty, [start, end], body))
            }
            For { name, ty, over: ast::Sequence::Elements(all), body } => Some(self.for_each(name, ty, all, body)),
            Break => Some(StatementKind::Break),
            Continue => Some(StatementKind::Continue),
            Return(value) => self.exit(keyword, value),
            Forward { actor, message, arguments } => self.forward(keyword, actor, message, &self.ast[arguments]),
            Emit(value) => self.emit(keyword, value),
            Read(path) => self.read(keyword, path),
            Assert(condition, message) => {
                let condition = self.expr_of_type(condition, TypeId::BOOL, None);
                let message =
                    message.map(|text| self.program.values.push(Value::Text(self.ast[text.value].as_bytes().into())));
                Some(StatementKind::Assert(condition, message))
            }
            Call(call) => match self.ast[call].kind {
                ast::ExprKind::Call(name, arguments) if self.is_test_statement(name) => {
                    self.test_statement(name, &self.ast[arguments])
                }
                _ => self.call_statement(call, site),
            },
            Error(start) => {
                self.named(start);
                None
            }
        }
    }

    fn local(&mut self, name: Name, written: Option<ast::TypeId>, value: Option<ast::ExprId>) -> StatementKind {
        let declared = written.map(|written| self.resolve_type(written));
        let value = match (value, declared.unwrap_or(TypeId::ERROR)) {
            (Some(value), _) => self.expr(value),
            (None, ty) => self.known(self.program.types.default_value(ty), Ty::Typed(ty), name.span),
        };
        let ty = declared.unwrap_or_else(|| self.default_type(value));
        let value = self.coerce(value, ty, written.map(|written| self.ast[written].span));
        StatementKind::Let(self.declare_local(name, ty, Meaning::Let), value)
    }

    fn assignment(
        &mut self,
        target: ast::ExprId,
        op: Option<Operator>,
        operator: Span,
        value: ast::ExprId,
    ) -> Option<StatementKind> {
        let (place, operand) = (self.target(target), self.expr(value));
        let (place, ty) = place?;
        let Some(op) = op else { return Some(StatementKind::Assign(place, self.coerce(operand, ty, None))) };
        let (op, value): (_, ExprId) =
            self.update(Operand::typed(operand.id, ty, self.ast[target].span), op, operator, operand);
        Some(StatementKind::Update { place, ty, op, operator: self.counted_site(operator), value })
    }

    fn exit(&mut self, keyword: Span, value: Option<ast::ExprId>) -> Option<StatementKind> {
        let routine = &self.program[self.here.routine?];
        match (routine.result, value) {
            (TypeId::UNIT, None) => Some(StatementKind::Return(None)),
            (TypeId::UNIT, Some(value)) => {
                let (message, help) = match routine.kind {
                    RoutineKind::Function | RoutineKind::Method { .. } | RoutineKind::ActorFunction(_) => (
                        format!("`{}` has no result to return", routine.declaration.name),
                        "declare its type with `-> TYPE`; or if this is the next statement, write `return;`",
                    ),
                    _ => (
                        "only a `fn` returns a value".into(),
                        "a handler or a `process` passes values on with `forward` or `emit`",
                    ),
                };
                let is_damaged = self.is_damaged(routine.declaration.span);
                let error = types::error(self.expr(value).span, message).help(help);
                if is_damaged { None } else { self.fail(error) }
            }
            (ty, Some(value)) => Some(StatementKind::Return(Some(self.expr_of_type(value, ty, None)))),
            (_, None) => self.fail(types::error(keyword, "`return` in a `fn` needs the result")),
        }
    }
}
