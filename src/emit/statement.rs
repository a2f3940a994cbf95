//! Statements, and the expansion of routines.

use std::mem;

use super::graph::Label;
use super::initial::Array;
use super::post::Times;
use super::{Binding, Emitter};
use crate::l0::{Op, RegionId, Value, Variable, VariableKind};
use crate::l1::{Arm, Block, ExprId, FieldId, Init, LocalId, RoutineId, Site, Statement, StatementKind};
use crate::scalar::{Fault, Scalar};

impl Emitter<'_> {
    /// The routine's body, as called from the current origin. Its parameters are bound already.
    pub(super) fn expand(&mut self, id: RoutineId, parameters: Vec<Variable>) -> Option<Value> {
        let routine = &self.program[id];
        let (scopes, callers) = (self.origins.scopes(), mem::take(&mut self.returns));
        let callers_size = mem::replace(&mut self.routine_size, routine.size);
        self.origins.enter(id, parameters);
        self.mention_surroundings(id);
        let (body, stacks) = (self.origins.scopes(), self.memory.stacks());
        self.statements(routine.body);

        self.routine_size = callers_size;
        let mut returns = mem::replace(&mut self.returns, callers);
        self.jump(&mut returns, None);
        if returns.edges() > 1 {
            // An early `return` has passed some of the body's locals by.
            self.origins.return_to(body);
        }
        let result = self.graph.place(returns, "return");
        // Here a debugger can show what the last statement did.
        self.origins.at_span(routine.end);
        self.perform(Op::Nop, &[]);
        self.origins.return_to(scopes);
        self.memory.cut_back(stacks);
        result
    }

    /// Gives a local its own memory.
    pub(super) fn allocate(&mut self, id: LocalId) -> RegionId {
        let local = &self.program[id];
        let region = self.memory.add_local(local.name.clone(), &local.shape);
        self.locals[id] = Some(Binding::Memory(region));
        region
    }

    pub(super) fn block(&mut self, block: Block) {
        let (scopes, stacks) = (self.origins.scopes(), self.memory.stacks());
        self.statements(block);
        self.origins.return_to(scopes);
        self.memory.cut_back(stacks);
    }

    fn statements(&mut self, block: Block) {
        for statement in &self.program[block] {
            if !self.graph.is_reachable() {
                break;
            }
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let site = statement.site;
        self.origins.at(site);
        match statement.kind {
            StatementKind::Let(local, ref init) => self.bind(local, init, site),
            StatementKind::Assign(place, value) => {
                let (access, value) = (self.access(place), self.expression(value));
                self.origins.near(site);
                self.store(access, value);
            }
            StatementKind::Update { place, ty, op, operator, value } => {
                let access = self.access(place);
                let operands = [self.load(access, ty.scalar()), self.expression(value)];
                self.origins.at(operator);
                let value = self.compute(Op::Binary(op), ty.scalar(), &operands);
                self.store(access, value);
            }
            StatementKind::If(arms, otherwise) => self.choose(&self.program[arms], otherwise),
            StatementKind::For { turns: 0, .. } => self.perform(Op::Nop, &[]),
            StatementKind::For { variable, start, end, turns, body } => {
                self.for_loop(variable, [start, end], turns, body, site);
            }
            StatementKind::Break => self.leave_turn(|innermost| &mut innermost.done),
            StatementKind::Continue => self.leave_turn(|innermost| &mut innermost.next),
            StatementKind::Return(value) => self.leave_routine(value),
            StatementKind::Forward(handler, arguments) => self.forward(handler, &self.program[arguments], site),
            StatementKind::Emit(stream, fields) => {
                let mut operands = self.expressions(fields);
                operands.insert(0, self.graph.constant(Scalar::Bool, 1));
                self.origins.near(site);
                self.perform(Op::Emit(self.memory.stream(stream)), &operands);
            }
            StatementKind::EmitValue(value) => {
                let value = self.expression(value);
                self.origins.near(site);
                self.perform(Op::QueuePush(self.memory.output.expect("a core that emits has an output")), &[value]);
            }
            StatementKind::Read(_, field) => self.read(field),
            StatementKind::Assert(condition) => {
                let condition = self.expression(condition);
                self.origins.at(site);
                self.perform(Op::Guard(Fault::Assert), &[condition]);
            }
            StatementKind::CallExtern(function, arguments) => _ = self.call_extern(function, arguments, site),
        }
    }

    fn bind(&mut self, local: LocalId, init: &Init<ExprId>, site: Site) {
        let region = self.allocate(local);
        let evaluate = |this: &mut Self, expr| {
            let value = this.expression(expr);
            this.origins.near(site);
            Some(value)
        };
        self.initialise(Array::new(region.at(0), &self.program[local].shape, site), 0, init, &evaluate);
        self.origins.declare(self.local_variable(local, VariableKind::Local, region));
    }

    fn read(&mut self, field: FieldId) {
        let shape = &self.program[field].shape;
        // Each use loads again, so nothing else of this statement reaches the machine code.
        self.perform(Op::Nop, &[]);
        if shape.lengths.is_empty() {
            self.compute(Op::Load(self.memory.field(field)), shape.element.scalar(), &[]);
        }
        self.origins.declare(self.field_variable(field, VariableKind::Local));
    }

    fn choose(&mut self, arms: &[Arm], otherwise: Block) {
        let (times, mut fork, mut join) = (self.times, self.post.fork(), Label::default());
        self.times = times.max(Times::Maybe);
        for (index, arm) in arms.iter().enumerate() {
            let condition = self.expression(arm.condition);
            self.origins.at(arm.site);
            let next = self.only_if(condition, "then");
            self.block(arm.body);
            self.jump(&mut join, None);
            self.post.end_alternative(&mut fork);
            if index + 1 == arms.len() && self.program[otherwise].is_empty() {
                join.absorb(next);
            } else {
                self.graph.place(next, "else");
            }
        }
        self.block(otherwise);
        self.join(join, None, "join");
        self.post.join(fork);
        self.times = times;
    }

    fn leave_routine(&mut self, value: Option<ExprId>) {
        let before = self.graph.appended();
        let value = value.map(|value| self.expression(value));
        if self.graph.appended() == before {
            self.perform(Op::Nop, &[]);
        }
        self.graph.jump(&mut self.returns, value, self.origins.current());
    }
}
