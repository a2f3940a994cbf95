//! Statements, and the locals that they declare.

use super::Emitter;
use super::branches::{Body, Branch, Test};
use super::data::Data;
use super::effects::Code;
use super::location::{Hull, Location};
use crate::interface::Footprint;
use crate::l0::{Op, RegionId, RegionKind, VariableKind};
use crate::l1::{Arm, Block, ExprId, FieldId, LocalId, Site, Statement, StatementKind, Type, TypeId};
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
            StatementKind::Break => self.leave_turn(|innermost| &mut innermost.done),
            StatementKind::Continue => self.leave_turn(|innermost| &mut innermost.next),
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

    fn let_statement(&mut self, local: LocalId, value: ExprId, site: Site, rest: &[Statement]) {
        if self.program.types.scalar(self.program[local].ty).is_some() {
            let (location, stacks) = (self.allocate(local), self.memory.stacks());
            let value = self.expression(value);
            self.origins.near(site);
            self.store(&location, value);
            self.memory.cut_back(stacks);
            return self.show_local(local);
        }
        let first_temporary = self.memory.next_region();
        let data = self.evaluate(value);
        self.origins.near(site);
        // The local may need no instruction, and a debugger needs one to stop at.
        self.perform(Op::Nop, &[]);
        self.declare(local, data, Some(first_temporary), Code::Statements(rest));
    }

    /// Binds a local that lives while `scope` runs, and shows it from here on.
    pub(super) fn declare(&mut self, local: LocalId, data: Data, first_temporary: Option<RegionId>, scope: Code) {
        self.bind(local, data, first_temporary, &|this, hull| !this.changes(scope, hull));
        self.show_local(local);
    }

    fn show_local(&mut self, local: LocalId) {
        if let Some(variable) = self.local_variable(local, VariableKind::Local) {
            self.origins.declare(variable);
        }
    }

    /// Gives a local its value, without a copy where none could be seen: if the data lies in a temporary from
    /// `first_temporary` on, which nothing else names, or in bytes that `stay` as they are while the local lives.
    pub(super) fn bind(
        &mut self,
        id: LocalId,
        data: Data,
        first_temporary: Option<RegionId>,
        stay: &dyn Fn(&Self, &Hull) -> bool,
    ) {
        let (local, types) = (&self.program[id], &self.program.types);
        let is_temporary = |region| {
            first_temporary.is_some_and(|first| region >= first) && self.memory.kind(region) == RegionKind::Local
        };
        let may_share = !local.is_assigned && self.makeup(local.ty).is_bulky();
        let shared = match &data {
            Data::Stored(at) if at.fixed().is_some_and(|address| is_temporary(address.region)) => Some(at.clone()),
            // The copy clears what follows its end, once for all uses.
            Data::Stored(at) if at.is_hosts() && matches!(types[local.ty], Type::Text(_)) => None,
            Data::Stored(at) if may_share && stay(self, &at.hull(types, local.ty)) => Some(at.clone()),
            Data::Known(value) if may_share && data.repeated().is_none() => Some(self.memory.literal(local.ty, value)),
            _ => None,
        };
        match shared {
            Some(location) => self.locals[id] = Some(Data::Stored(location)),
            None => {
                let location = self.allocate(id);
                self.initialise(&location, &data, local.ty);
            }
        }
    }

    /// Gives a local its own memory.
    pub(super) fn allocate(&mut self, id: LocalId) -> Location {
        let local = &self.program[id];
        let location = match &*local.name {
            "" => self.temporary(local.ty),
            _ => Location::of(self.memory.add_local(local.name.clone(), self.local_layout(local.ty))),
        };
        self.locals[id] = Some(Data::Stored(location.clone()));
        location
    }

    /// A text is aligned for the widest words.
    pub(super) fn local_layout(&self, ty: TypeId) -> Footprint {
        let layout = self.program.types.layout(ty);
        if self.makeup(ty).has_text { Footprint { alignment: 8, ..layout } } else { layout }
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
