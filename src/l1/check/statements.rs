//! Statements.

use super::constants::LOOP_BOUND;
use super::names::{Meaning, Owner};
use super::types::{self, BOOL, Class, Ty};
use super::{Checker, UNKNOWN};
use crate::interface::{Element, Shape, StreamKind};
use crate::l1::{Arm, Block, ExprId, Init, Item, List, Local, LocalId, Statement, StatementKind};
use crate::scalar::{BinaryOp, Bits};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl Checker<'_> {
    pub(super) fn block(&mut self, block: ast::Block) -> Block {
        let mark = self.program.statements.begin();
        self.scope(|checker| {
            for statement in &checker.ast[block] {
                let site = checker.counted_site(statement.span);
                if let Some(kind) = checker.statement(statement) {
                    checker.program.statements.push(Statement { kind, site });
                }
            }
        });
        self.program.statements.finish(mark)
    }

    fn statement(&mut self, statement: &ast::Statement) -> Option<StatementKind> {
        let keyword = statement.span;
        match statement.kind {
            ast::StatementKind::Let { name, ref ty, ref init } => self.local(name, ty.as_deref(), init),
            ast::StatementKind::Assign { target, op, operator, value } => self.assignment(target, op, operator, value),
            ast::StatementKind::If(arms, otherwise) => Some(StatementKind::If(self.arms(arms), self.block(otherwise))),
            ast::StatementKind::For { name, ty, start, end, body } => self.repetition(name, ty, [start, end], body),
            ast::StatementKind::Break => Some(StatementKind::Break),
            ast::StatementKind::Continue => Some(StatementKind::Continue),
            ast::StatementKind::Return(value) => self.exit(keyword, value),
            ast::StatementKind::Forward { actor, message, arguments } => {
                self.forward(keyword, actor, message, arguments)
            }
            ast::StatementKind::Emit(value) => self.emit(keyword, value),
            ast::StatementKind::Read(path) => self.read(keyword, path),
            ast::StatementKind::Assert(condition) => {
                Some(StatementKind::Assert(self.expr_of_type(condition, BOOL, None)))
            }
            ast::StatementKind::Call(name, arguments) => {
                let callee = self.procedure(name).or_else(|| self.give_up(arguments))?;
                Some(StatementKind::CallExtern(callee, self.arguments(name, self.extern_slots[callee], arguments)))
            }
        }
    }

    fn give_up<T>(&mut self, arguments: List<ast::ExprId>) -> Option<T> {
        self.stray_arguments(arguments);
        None
    }

    pub(super) fn new_local(&mut self, name: Name, shape: Shape, meaning: fn(LocalId) -> Meaning) -> LocalId {
        let local = Local { name: self.ast[name.symbol].clone(), span: name.span, shape, is_assigned: false };
        let id = self.program.locals.push(local);
        self.declare(name, meaning(id));
        id
    }

    fn local(&mut self, name: Name, ty: Option<&ast::Type>, init: &ast::Init) -> Option<StatementKind> {
        let (shape, init) = if let Some(ty) = ty {
            let shape = self.shape(ty);
            let init = self.init(init, &shape.lengths, &mut |checker, expr, fits| {
                Some(checker.expr_of_type(expr, if fits { shape.element } else { UNKNOWN }, Some(ty.element.span)))
            });
            (shape, init)
        } else {
            let operand = self.scalar_init(init, name.span);
            (Shape::from(self.by_default(operand)), Some(Init::Scalar(operand.id)))
        };
        Some(StatementKind::Let(self.new_local(name, shape, Meaning::Let), init?))
    }

    fn assignment(
        &mut self,
        target: ast::ExprId,
        op: Option<BinaryOp>,
        operator: Span,
        value: ast::ExprId,
    ) -> Option<StatementKind> {
        let (target, operand) = (self.target(target), self.expr(value));
        let (place, ty) = target?;
        let Some(op) = op else { return Some(StatementKind::Assign(place, self.coerce(operand, ty, None))) };
        let ty = self.require_for_operator(Class::of_binary(op), ty, operator);
        let value = if op.takes_count() {
            self.any_integer(operand, "a count of bits")
        } else {
            self.coerce(operand, ty, None)
        };
        Some(StatementKind::Update { place, ty, op, operator: self.counted_site(operator), value })
    }

    fn arms(&mut self, arms: List<ast::Branch<ast::Block>>) -> List<Arm> {
        let mark = self.program.arms.begin();
        self.size += arms.len() as u64 - 1;
        for arm in &self.ast[arms] {
            let site = self.site(arm.keyword);
            let arm = Arm { condition: self.expr_of_type(arm.condition, BOOL, None), body: self.block(arm.then), site };
            self.program.arms.push(arm);
        }
        self.program.arms.finish(mark)
    }

    fn repetition(
        &mut self,
        name: Name,
        ty: Option<Name>,
        bounds: [ast::ExprId; 2],
        body: ast::Block,
    ) -> Option<StatementKind> {
        let (ty, range) = self.unevaluated(Some(LOOP_BOUND), |checker| checker.range(ty, bounds));
        let (variable, body) = self
            .scope(|checker| (checker.new_local(name, Shape::from(ty), Meaning::LoopVariable), checker.block(body)));
        let (start, end) = range.unwrap_or_default();
        let turns = (ty.scalar().to_integer(end) - ty.scalar().to_integer(start)).max(0) as u64;
        Some(StatementKind::For { variable, start, end, turns, body })
    }

    /// The type of a loop's variable, and its bounds.
    fn range(&mut self, declared: Option<Name>, bounds: [ast::ExprId; 2]) -> (Element, Option<(Bits, Bits)>) {
        let (first, spoilt): (ExprId, _) = (self.program.exprs.next_idx(), self.spoilt);
        let [start, end] = bounds.map(|bound| self.expr(bound));
        let (ty, span) = match declared {
            Some(name) => (self.scalar_type(name), name.span),
            None => (self.shared_type(&[start, end], "the bounds of this loop").or_default(), start.span.to(end.span)),
        };
        let ty = self.require(Class::Integer, ty, span, || "a loop's variable".into());
        let [start, end] = [start, end].map(|bound| self.coerce(bound, ty, declared.map(|name| name.span)));
        (ty, if self.spoilt == spoilt { self.value_of(first, start).zip(self.value_of(first, end)) } else { None })
    }

    fn exit(&mut self, keyword: Span, value: Option<ast::ExprId>) -> Option<StatementKind> {
        match (self.result_of(self.routine?), value) {
            (None, None) => Some(StatementKind::Return(None)),
            (Some(ty), Some(value)) => Some(StatementKind::Return(Some(self.expr_of_type(value, ty, None)))),
            (Some(_), None) => self.fail(types::error(keyword, "`return` in a `fn` needs the result")),
            (None, Some(value)) => {
                let error = types::error(self.expr(value).span, "only a `fn` returns a value");
                self.fail(error.help("a handler or a `process` passes values on with `forward` or `emit`"))
            }
        }
    }

    /// Rejects a statement that acts on the world if it stands in a `fn`.
    fn outside_function(&mut self, keyword: Span) {
        if self.routine.and_then(|routine| self.result_of(routine)).is_some() {
            let error = types::error(keyword, format!("a `fn` cannot `{}`", self.text(keyword)));
            self.report(error.help("a `fn` only computes its result: do this in the leaf or handler that calls it"));
        }
    }

    fn forward(
        &mut self,
        keyword: Span,
        actor: Name,
        message: Name,
        arguments: List<ast::ExprId>,
    ) -> Option<StatementKind> {
        self.outside_function(keyword);
        let handler = self.actor(actor).and_then(|actor| self.member(Owner::Handlers(actor), message));
        let handler = handler.or_else(|| self.give_up(arguments))?;
        Some(StatementKind::Forward(handler, self.arguments(message, self.routine_slots[handler], arguments)))
    }

    fn emit(&mut self, keyword: Span, value: ast::ExprId) -> Option<StatementKind> {
        self.outside_function(keyword);
        if let ast::ExprKind::Call(name, arguments) = self.ast[value].kind
            && !self.program.is_closed()
            && (matches!(self.peek_item(name.symbol), Some(Item::Stream(_))) || !self.is_function(name))
        {
            let stream = self.stream(name).or_else(|| self.give_up(arguments))?;
            if self.program[stream].kind == StreamKind::Input {
                let error =
                    types::error(name.span, format!("`{}` is an input, and cannot be written", self.text(name.span)));
                self.report(
                    error
                        .also(self.program[stream].keyword, "declared here")
                        .help("`emit` to an `output` or a `channel`"),
                );
            }
            return Some(StatementKind::Emit(stream, self.arguments(name, self.stream_slots[stream], arguments)));
        }
        let operand = self.expr(value);
        if !self.program.is_closed() && operand.ty != Ty::Typed(UNKNOWN) {
            let written = self.program.streams.iter().find(|stream| stream.kind != StreamKind::Input);
            let help = match written {
                Some(stream) => format!("name the stream, as in `emit({}(…))`", stream.declaration.name),
                None => "declare `output result(value: i64)`, and write `emit(result(…))`".into(),
            };
            return self
                .fail(types::error(operand.span, "a program with streams emits records, not bare values").help(help));
        }
        self.emitted_values.push((self.routine?, operand));
        Some(StatementKind::EmitValue(operand.id))
    }

    fn read(&mut self, keyword: Span, path: [Name; 3]) -> Option<StatementKind> {
        self.outside_function(keyword);
        let resolved = self.window_field(path);
        let meaning = Meaning::Read(resolved.map(|(_, field)| field));
        // A handler's `read` of its own field is an error of the window, not of the name.
        if self.bindings[path[2].symbol]
            .is_none_or(|outer| resolved.is_none_or(|(_, id)| outer.meaning != Meaning::State(id)))
        {
            self.declare(path[2], meaning);
        }
        resolved.map(|(window, field)| StatementKind::Read(window, field))
    }
}
