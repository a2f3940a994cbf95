//! Statements, and the expansion of routines.

use std::mem;

use super::graph::Label;
use super::initial::Array;
use super::post::Times;
use super::{Binding, Emitter, Loop};
use crate::l0::{Address, Op, RegionId, Value, Variable, VariableKind};
use crate::l1::{Arm, Block, ExprId, FieldId, Init, LocalId, RoutineId, Site, Statement, StatementKind};
use crate::scalar::{BinaryOp, Bits, Comparison, Fault, Scalar};

impl Emitter<'_> {
    /// The routine's body, as called from the current origin. Its parameters are bound already.
    pub(super) fn expand(&mut self, id: RoutineId, parameters: Vec<Variable>) -> Option<Value> {
        let routine = &self.program[id];
        let (scopes, callers) = (self.origins.scopes(), mem::take(&mut self.returns));
        self.origins.enter(id, parameters);
        self.mention_surroundings(id);
        let (body, stacks) = (self.origins.scopes(), self.memory.stacks());
        self.statements(routine.body);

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
        self.locals.insert(id, Binding::Memory(region));
        region
    }

    fn block(&mut self, block: Block) {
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
            StatementKind::For { variable, start, end, body, .. } => self.for_loop(variable, [start, end], body, site),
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
        if shape.lengths.is_empty() {
            self.compute(Op::Load(self.memory.field(field)), shape.element.scalar(), &[]);
        } else {
            self.perform(Op::Nop, &[]);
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

    fn for_loop(&mut self, variable: LocalId, bounds: [Bits; 2], body: Block, site: Site) {
        let (stacks, region) = (self.memory.stacks(), self.allocate(variable));
        let ty = self.program[variable].shape.element.scalar();
        let variable = self.local_variable(variable, VariableKind::Local, region);
        self.count(region.at(0), ty, bounds, site, Some(variable), |this| this.block(body));
        self.memory.cut_back(stacks);
    }

    /// A loop whose counter goes from `start` up to just below `end`.
    pub(super) fn count(
        &mut self,
        counter: Address,
        ty: Scalar,
        [start, end]: [Bits; 2],
        site: Site,
        variable: Option<Variable>,
        body: impl FnOnce(&mut Self),
    ) {
        let (scopes, times) = (self.origins.scopes(), mem::replace(&mut self.times, Times::Many));
        let start = self.literal(ty, start);
        self.perform(Op::Store(counter), &[start]);
        let header = self.graph.header("for", self.origins.current());
        if let Some(variable) = variable {
            self.origins.declare(variable);
        }
        self.origins.at(site);
        let operands = [self.compute(Op::Load(counter), ty, &[]), self.graph.constant(ty, end)];
        let goes_on = self.compute(Op::Compare(Comparison::Lt), Scalar::Bool, &operands);
        let done = self.only_if(goes_on, "turn");

        self.loops.push(Loop { next: Label::default(), done });
        body(self);
        let Loop { next, done } = self.loops.pop().expect("it was just pushed");
        self.join(next, None, "next");
        if self.graph.is_reachable() {
            self.origins.near(site);
            self.add_to(counter, ty, 1);
            self.graph.jump_back(header, self.origins.current());
        }
        self.graph.place(done, "done");
        self.origins.return_to(scopes);
        self.times = times;
    }

    pub(super) fn add_to(&mut self, cell: Address, ty: Scalar, amount: Bits) {
        let operands = [self.compute(Op::Load(cell), ty, &[]), self.graph.constant(ty, amount)];
        let sum = self.compute(Op::Binary(BinaryOp::AddWrap), ty, &operands);
        self.perform(Op::Store(cell), &[sum]);
    }

    fn leave_turn(&mut self, target: fn(&mut Loop) -> &mut Label) {
        // The jump may become no instruction at all, and a debugger needs one to stop at.
        self.perform(Op::Nop, &[]);
        let innermost = self.loops.last_mut().expect("`break` and `continue` are in loops");
        self.graph.jump(target(innermost), None, self.origins.current());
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
