//! Statements and expressions.

use std::fmt::Display;

use super::Printer;
use crate::interface::StreamId;
use crate::l1::*;
use crate::scalar::{BinaryOp, UnaryOp};
use crate::syntax::{Operator, relation_text};

fn sign(operation: Operation) -> &'static str {
    match operation {
        Operation::Plain(op) => Operator::Plain(op).text(),
        Operation::Saturating(op) => Operator::Saturating(op).text(),
        Operation::Modulo => "%",
    }
}

/// The operation of a link that the source writes as a call.
fn built_in(link: &Link) -> Option<BinaryOp> {
    use BinaryOp::{Max, Min, Rotl, Rotr};
    match link.kind {
        LinkKind::Binary(Operation::Plain(op @ (Min | Max | Rotl | Rotr)), _) => Some(op),
        _ => None,
    }
}

impl<'a> Printer<'a> {
    pub(super) fn block(&mut self, block: Block) -> &mut Self {
        let statements = &self.program[block];
        self.put("{ ").joined("; ", statements, Self::statement).put(if block.is_empty() { "}" } else { " }" })
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> &mut Self {
        let program = self.program;
        self.mark(statement.site.span);
        match statement.kind {
            StatementKind::Let(local, value) => self.put("let ").typed_local(local).put(" = ").expr(value),
            StatementKind::Assign(place, value) => self.place(place).put(" = ").expr(value),
            StatementKind::Update { place, op, value, .. } => {
                self.place(place).put(" ").put(sign(op)).put("= ").expr(value)
            }
            StatementKind::If(arms, otherwise) => {
                self.joined(" else ", &program[arms], |out, arm| {
                    out.mark(arm.site.span).put("if ").expr(arm.condition).put(" ").block(arm.body)
                });
                if otherwise.is_empty() { self } else { self.put(" else ").block(otherwise) }
            }
            StatementKind::Match(subject, cases, otherwise) => {
                self.cases(subject, &program[cases], otherwise, Self::block)
            }
            StatementKind::For { variable, start, end, body, .. } => {
                let ty = program[variable].ty;
                self.put("for ").typed_local(variable).put(" in ");
                self.scalar(start, ty).put("..").scalar(end, ty).put(" ").block(body)
            }
            StatementKind::Break => self.put("break"),
            StatementKind::Continue => self.put("continue"),
            StatementKind::Return(value) => {
                value.into_iter().fold(self.put("return"), |out, value| out.put(" ").expr(value))
            }
            StatementKind::Forward(handler, arguments) => {
                self.put("forward(").names(program.actor_of(handler).as_slice(), Item::Actor).put(", ");
                self.put(&program[handler].declaration.name).routine_arguments(handler, arguments).put(")")
            }
            StatementKind::Emit(stream, fields) => self.put("emit(").record(stream, fields).put(")"),
            StatementKind::EmitValue(value) => self.call("emit", &[value]),
            StatementKind::Read(window, field) => self.put("read(").root(Root::Window(window, field)).put(")"),
            StatementKind::Assert(condition, message) => {
                self.put("assert(").expr(condition);
                message.into_iter().fold(self, |out, text| out.put(", ").text(program[text].text())).put(")")
            }
            StatementKind::Call(call) => self.expr(call),
            StatementKind::Expect(stream, fields) => self.put("expect(").record(stream, fields).put(")"),
            StatementKind::Finish => self.call("finish", &[]),
        }
    }

    fn cases<T: Copy>(
        &mut self,
        subject: ExprId,
        cases: &[Case<T>],
        otherwise: T,
        body: fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let (program, ty) = (self.program, self.program[subject].ty);
        self.put("match ").expr(subject).put(" { ");
        for case in cases.iter().filter(|case| !case.patterns.is_empty()) {
            self.joined(" | ", &program[case.patterns], |out, &pattern| match pattern {
                Pattern::Range(first, last) if first == last => out.scalar(first, ty),
                Pattern::Range(first, last) => out.scalar(first, ty).put("..=").scalar(last, ty),
                Pattern::Text(text) => out.text(program[text].text()),
            });
            body(self.put(" => "), case.body).put(", ");
        }
        body(self.put("_ => "), otherwise).put(" }")
    }

    fn local(&mut self, id: LocalId) -> &mut Self {
        let name = &self.program[id].name;
        if name.is_empty() { self.put("%").put(id.index()) } else { self.put(name) }
    }

    pub(super) fn typed_local(&mut self, id: LocalId) -> &mut Self {
        let ty = self.program[id].ty;
        self.local(id).put(": ").ty(ty)
    }

    fn call(&mut self, name: impl Display, operands: &[ExprId]) -> &mut Self {
        self.put(name).put("(").operands(", ", operands).put(")")
    }

    fn operands(&mut self, separator: &str, operands: &[ExprId]) -> &mut Self {
        self.joined(separator, operands, |out, &operand| out.expr(operand))
    }

    /// They have their names from the first one on that is out of its place.
    fn arguments(&mut self, arguments: List<Argument>, name: impl Fn(usize) -> &'a str) -> &mut Self {
        let (arguments, mut is_named) = (&self.program[arguments], false);
        self.put("(");
        for (index, &Argument { position, value }) in arguments.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            is_named |= position as usize != index;
            if is_named {
                self.put(name(position as usize)).put(": ");
            }
            self.expr(value);
        }
        self.put(")")
    }

    fn routine_arguments(&mut self, routine: RoutineId, arguments: List<Argument>) -> &mut Self {
        let program = self.program;
        self.arguments(arguments, |position| &program[program[routine].parameters[position]].name)
    }

    fn record(&mut self, stream: StreamId, fields: List<Argument>) -> &mut Self {
        let stream = &self.program[stream];
        self.put(&stream.declaration.name).arguments(fields, |position| &stream.fields[position].declaration.name)
    }

    fn root(&mut self, root: Root) -> &mut Self {
        let program = self.program;
        match root {
            Root::Local(id) => self.local(id),
            Root::State(id) => self.put(&program[id].declaration.name),
            Root::Window(window, id) => {
                self.put(program.reads_name(Reads::Window(window))).put(".").root(Root::State(id))
            }
            Root::Record(id, field) => {
                let Stream { declaration, fields, .. } = &program[id];
                self.put(&declaration.name).put(".").put(&fields[field as usize].declaration.name)
            }
            Root::Param(id) => self.put(&program[id].declaration.name),
            Root::Constant(id) => self.put(program[id].declaration.path()),
            Root::Receiver(_) => self.put("self"),
            Root::Temporary(value) => self.expr(value),
        }
    }

    fn place(&mut self, place: Place) -> &mut Self {
        let program = self.program;
        let mut ty = program.root_type(place.root);
        self.root(place.root).joined("", &program[place.projections], |out, &projection| {
            let whole = ty;
            match (projection, program[whole]) {
                (Projection::Field(index), Type::Struct(id)) => {
                    let field = &program[id].fields[index as usize];
                    ty = field.ty;
                    out.put(".").put(&field.declaration.name)
                }
                (Projection::Field(_), _) => unreachable!("only a struct has fields"),
                (Projection::Index(index), _) => {
                    ty = program.types.part(whole, 0).0;
                    out.put("[").expr(index.value).put("]")
                }
            }
        })
    }

    fn expr(&mut self, id: ExprId) -> &mut Self {
        let (program, Expr { kind, ty, .. }) = (self.program, self.program[id]);
        match kind {
            ExprKind::Const(_, Some(constant)) => self.root(Root::Constant(constant)),
            ExprKind::Const(bits, None) => self.scalar(bits, ty),
            ExprKind::Value(value) => self.value(&program[value], ty),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Step => self.call("step", &[]),
            ExprKind::Unary(UnaryOp::Neg, operand) => self.put("(-").expr(operand).put(")"),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                self.put(if ty == TypeId::BOOL { "(!" } else { "(~" }).expr(operand).put(")")
            }
            ExprKind::Unary(op, operand) => self.call(op.name(), &[operand]),
            ExprKind::Chain(first, links) => self.chain(first, &program[links]),
            ExprKind::Compare(comparison, left, right) | ExprKind::Equal(comparison, left, right) => {
                self.put("(").expr(left).put(" ").put(relation_text(comparison)).put(" ").expr(right).put(")")
            }
            ExprKind::All(operands) => self.put("(").operands(" && ", &program[operands]).put(")"),
            ExprKind::Any(operands) => self.put("(").operands(" || ", &program[operands]).put(")"),
            ExprKind::If(choices, otherwise) => {
                self.joined("", &program[choices], |out, choice| {
                    out.put("if ").expr(choice.condition).put(" { ").expr(choice.value).put(" } else ")
                });
                self.put("{ ").expr(otherwise).put(" }")
            }
            ExprKind::Match(subject, cases, otherwise) => self.cases(subject, &program[cases], otherwise, Self::expr),
            ExprKind::Unwrap(local, optional) => self.put("let ").local(local).put(" = ").expr(optional),
            ExprKind::Some(value) => self.call("some", &[value]),
            ExprKind::Aggregate(parts) => match program[ty] {
                Type::Struct(id) => {
                    self.ty(ty).arguments(parts, |position| &program[id].fields[position].declaration.name)
                }
                _ => self.put("[").joined(", ", &program[parts], |out, part| out.expr(part.value)).put("]"),
            },
            ExprKind::Repeat(element) => {
                self.put("[").expr(element).put("; ").put(program.types.part_count(ty)).put("]")
            }
            ExprKind::Resize(text) => self.put("(").expr(text).put(" as ").ty(ty).put(")"),
            ExprKind::Hash(value) => self.call("hash", &[value]),
            ExprKind::Call(id, arguments) => self.put(program.routine_name(id)).routine_arguments(id, arguments),
            ExprKind::CallMethod(id, receiver, arguments) => {
                self.place(receiver).put(".").put(&program[id].declaration.name);
                self.put(program.types.arguments_name(&program[id].arguments)).routine_arguments(id, arguments)
            }
            ExprKind::CallExtern(id, arguments) => {
                let Extern { declaration, parameters, .. } = &program[id];
                self.put(&declaration.name).arguments(arguments, |position| &parameters[position].declaration.name)
            }
            ExprKind::Pending(stream) => self.put("pending(").put(&program[stream].declaration.name).put(")"),
        }
    }

    fn chain(&mut self, first: ExprId, links: &[Link]) -> &mut Self {
        for link in links.iter().rev() {
            self.put(built_in(link).map_or("", BinaryOp::name)).put("(");
        }
        self.expr(first).joined("", links, |out, link| {
            match link.kind {
                LinkKind::Binary(_, operand) if built_in(link).is_some() => out.put(", ").expr(operand),
                LinkKind::Binary(op, operand) => out.put(" ").put(sign(op)).put(" ").expr(operand),
                LinkKind::Cast => out.put(" as ").ty(link.ty),
                LinkKind::Wrap => out.put(" as% ").ty(link.ty),
                LinkKind::Saturate => out.put(" as| ").ty(link.ty),
            }
            .put(")")
        })
    }
}
