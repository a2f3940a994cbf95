//! Statements.

use super::Emitter;
use super::branches::{Body, Branch, Test};
use crate::l0::{Op, VariableKind};
use crate::l1::{Arm, Block, FieldId, Statement, StatementKind};
use crate::scalar::Fault;

impl Emitter<'_> {
    pub(super) fn block(&mut self, block: Block) {
        let (scopes, stacks) = (self.origins.scopes(), self.memory.stacks());
        self.statements(block);
        self.origins.return_to(scopes);
        self.memory.cut_back(stacks);
    }

    pub(super) fn statements(&mut self, block: Block) {
        let mut rest = &self.program[block];
        while let Some(statement) = rest.split_off_first().filter(|_| self.graph.is_reachable()) {
            self.origins.at(statement.site);
            match statement.kind {
                StatementKind::Let(local, value) => self.let_statement(local, value, statement.site, rest),
                StatementKind::Return(value) => self.leave_routine(value),
                _ => {
                    let stacks = self.memory.stacks();
                    self.statement(statement);
                    self.memory.cut_back(stacks);
                }
            }
        }
    }

    /// A statement whose temporaries end with it.
    fn statement(&mut self, statement: &Statement) {
        let (program, site) = (self.program, statement.site);
        match statement.kind {
            StatementKind::Assign(place, value) => {
                let ((location, ty), data) = (self.destination(place), self.evaluate(value));
                self.origins.near(site);
                self.assign(&location, data, ty);
            }
            StatementKind::Update { place, ty, op, operator, value } => {
                let (location, _) = self.destination(place);
                let (old, operand) = (self.load(&location, program.scalar(ty)), self.expression(value));
                let new = self.operate(op, old, operand, operator);
                self.store(&location, new);
            }
            StatementKind::If(arms, otherwise) => {
                let branch = |&Arm { condition, body, site }: &Arm| Branch {
                    test: Test::Condition(condition),
                    body: Body::Block(body),
                    site,
                };
                self.choose(program[arms].iter().map(branch), Body::Block(otherwise));
            }
            StatementKind::Match(subject, cases, otherwise) => {
                self.match_cases(subject, &program[cases], otherwise, Body::Block);
            }
            StatementKind::For { turns: 0, .. } => self.perform(Op::Nop, &[]),
            StatementKind::For { variable, start, end, turns, body } => {
                self.for_loop(variable, [start, end], turns, body, site);
            }
            StatementKind::Break => self.leave_iteration(|innermost| &mut innermost.done),
            StatementKind::Continue => self.leave_iteration(|innermost| &mut innermost.next),
            StatementKind::Forward(handler, arguments) => self.forward(handler, &program[arguments], site),
            StatementKind::Emit(stream, fields) => self.emit_record(stream, &program[fields], site),
            StatementKind::EmitValue(value) => {
                let value = self.expression(value);
                self.origins.near(site);
                self.perform(Op::QueuePush(self.memory.output.expect("a core that emits has an output")), &[value]);
            }
            StatementKind::Read(_, field) => self.read(field),
            StatementKind::Assert(condition, text) => {
                let condition = self.expression(condition);
                self.origins.at(site);
                self.perform(Op::Guard(Fault::Assert), &[condition]);
                if let Some(text) = text {
                    self.origins.note_fault(Some(&String::from_utf8_lossy(program[text].text())));
                }
            }
            StatementKind::Call(call) => _ = self.compound(call),
            StatementKind::Let(..) | StatementKind::Return(_) => unreachable!("these keep their temporaries"),
            StatementKind::Expect(..) | StatementKind::Finish => unreachable!("no core runs a test"),
        }
    }

    fn read(&mut self, field: FieldId) {
        // Each use loads again, so nothing else of this statement reaches the machine code.
        self.perform(Op::Nop, &[]);
        if let Some(scalar) = self.program.types.scalar(self.program[field].ty) {
            self.load(&self.memory.field(field), scalar);
        }
        self.origins.declare(self.field_variable(field, VariableKind::Local));
    }
}
