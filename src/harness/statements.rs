//! Rewrites the body of a test with the constructs that any routine may have.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::scratch;
use crate::descriptor::test_plan::{Check, Claim, Request};
use crate::interface::StreamId;
use crate::l0::TEST_PREFIX;
use crate::l1::{
    ActorId, Argument, Arm, Block, ExprId, ExprKind, FieldId, List, Place, Root, RoutineId, RoutineKind, Statement,
    StatementKind, TypeId,
};
use crate::scalar::Comparison;
use crate::source::{Position, SourceMap};
use crate::syntax::quote;

pub struct Lowering<'a, 'b> {
    builder: &'a mut Builder<'b>,
    sources: &'a SourceMap,
    /// In the order of [`scratch`].
    scratch: Vec<ActorId>,
    /// The field for a side of that type, by whether it is the right one.
    sides: FxHashMap<(TypeId, bool), FieldId>,
    checks: Vec<Check>,
}

impl<'a, 'b> Lowering<'a, 'b> {
    pub fn new(builder: &'a mut Builder<'b>, sources: &'a SourceMap) -> Lowering<'a, 'b> {
        let mut scratch = vec![builder.actor("l1_params"), builder.actor("l1_sides")];
        builder.field(scratch[scratch::SIDES], "steps", TypeId::U64, None);
        for param in builder.program.params.clone() {
            builder.field(scratch[scratch::PARAMS], &param.declaration.name, param.ty, Some(param.default));
        }
        for stream in builder.program.streams.clone() {
            let record = builder.actor(&format!("l1_record_{}", stream.declaration.name));
            stream.fields.iter().for_each(|field| _ = builder.field(record, &field.declaration.name, field.ty, None));
            scratch.push(record);
        }
        Lowering { builder, sources, scratch, sides: FxHashMap::default(), checks: Vec::new() }
    }

    pub fn finish(self) -> (Vec<ActorId>, Vec<Check>) {
        (self.scratch, self.checks)
    }

    pub fn test(&mut self, test: RoutineId) {
        let body = self.block(self.builder.program[test].body);
        let routine = &mut self.builder.program.routines[test];
        let name = format!("{TEST_PREFIX}{}", quote(&routine.declaration.name));
        (routine.body, routine.kind, routine.declaration.name) =
            (body, RoutineKind::Leaf { reads: Vec::new() }, name.into());
    }

    fn block(&mut self, block: Block) -> Block {
        let mut lowered = Vec::new();
        for index in 0..block.len() {
            self.statement(self.builder.program[block][index], &mut lowered);
        }
        self.builder.program.statements.collect(lowered)
    }

    fn statement(&mut self, mut statement: Statement, out: &mut Vec<Statement>) {
        self.builder.site = statement.site;
        let (mut operands, mut reads_state) = (Vec::new(), false);
        self.builder.program.each_expr(&statement.kind, &mut |operand| operands.push(operand));
        while let Some(operand) = operands.pop() {
            reads_state |= self.expression(operand);
            self.builder.program.each_operand(operand, &mut |inner| operands.push(inner));
        }
        // No step runs within a statement's own expressions, so one copy serves them all.
        out.extend(reads_state.then(|| self.builder.demand(Request::Read, 0)));

        match &mut statement.kind {
            // The emitter would let a local that is never assigned stand for the state that it was copied from.
            StatementKind::Let(local, _) => self.builder.program.locals[*local].is_assigned = true,
            StatementKind::Assign(place @ Place { root: Root::Param(_), .. }, _)
            | StatementKind::Update { place: place @ Place { root: Root::Param(_), .. }, .. } => {
                self.redirect_to_scratch(place);
                return out.extend([statement, self.builder.demand(Request::SetParams, 0)]);
            }
            &mut StatementKind::Emit(stream, arguments) => {
                self.fill_record(stream, arguments, out);
                return out.push(self.builder.demand(Request::Emit, stream.index()));
            }
            &mut StatementKind::Expect(stream, arguments) => {
                let fields = self.fill_record(stream, arguments, out);
                let check = self.check(Claim::Record { stream: stream.index(), fields });
                return out.push(self.builder.demand(Request::Expect, check));
            }
            StatementKind::Finish => return out.push(self.builder.demand(Request::Finish, 0)),
            &mut StatementKind::Assert(condition, text) => {
                let text = text.map(|text| String::from_utf8_lossy(self.builder.program[text].text()).into_owned());
                return self.assertion(condition, &text, out);
            }
            StatementKind::If(arms, otherwise) => {
                for index in 0..arms.len() {
                    self.builder.program.arms[*arms][index].body = self.block(self.builder.program[*arms][index].body);
                }
                self.builder.program[*arms].to_vec().iter().for_each(|arm| self.keep_own_copy(arm.condition));
                *otherwise = self.block(*otherwise);
            }
            StatementKind::Match(_, cases, otherwise) => {
                for index in 0..cases.len() {
                    let body = self.block(self.builder.program[*cases][index].body);
                    self.builder.program.block_cases[*cases][index].body = body;
                }
                *otherwise = self.block(*otherwise);
            }
            StatementKind::For { body, .. } => *body = self.block(*body),
            _ => {}
        }
        out.push(statement);
    }

    /// Rewrites a `pending`, and tells whether the expression itself reads an actor's state.
    fn expression(&mut self, expr: ExprId) -> bool {
        match self.builder.program[expr].kind {
            ExprKind::Load(place) | ExprKind::CallMethod(_, place, _) => matches!(place.root, Root::State(_)),
            ExprKind::Pending(stream) => {
                let call = self.builder.request(Request::Pending, stream.index());
                self.builder.program.exprs[expr].kind = self.builder.program[call].kind;
                false
            }
            _ => false,
        }
    }

    /// For the local of an `if let`, which lives through steps as that of a `let` does.
    fn keep_own_copy(&mut self, condition: ExprId) {
        if let ExprKind::Unwrap(local, _) = self.builder.program[condition].kind {
            self.builder.program.locals[local].is_assigned = true;
        }
    }

    fn scratch_field(&self, actor: usize, index: usize) -> FieldId {
        self.builder.program[self.scratch[actor]].fields[index]
    }

    fn redirect_to_scratch(&self, place: &mut Place) {
        if let Root::Param(param) = place.root {
            place.root = Root::State(self.scratch_field(scratch::PARAMS, param.index()));
        }
    }

    /// Gives the indices of the fields that it has filled.
    fn fill_record(&mut self, stream: StreamId, arguments: List<Argument>, out: &mut Vec<Statement>) -> Vec<usize> {
        let arguments = &self.builder.program[arguments];
        for &Argument { position, value } in arguments {
            out.push(
                self.builder.assign(self.scratch_field(scratch::RECORDS + stream.index(), position as usize), value),
            );
        }
        arguments.iter().map(|argument| argument.position as usize).collect()
    }

    /// Each part of a conjunction is checked by itself, so that the one that fails can show its sides.
    fn assertion(&mut self, condition: ExprId, text: &Option<String>, out: &mut Vec<Statement>) {
        let sides = match self.builder.program[condition].kind {
            ExprKind::All(parts) => {
                return (0..parts.len())
                    .for_each(|index| self.assertion(self.builder.program[parts][index], text, out));
            }
            ExprKind::Compare(comparison, left, right) | ExprKind::Equal(comparison, left, right) => {
                let fields = [self.side(left, false, out), self.side(right, true, out)];
                let loads = fields.map(|field| self.builder.load(field));
                if let ExprKind::Compare(_, left, right) | ExprKind::Equal(_, left, right) =
                    &mut self.builder.program.exprs[condition].kind
                {
                    [*left, *right] = loads;
                }
                Some((comparison == Comparison::Eq, fields.map(|field| self.builder.program[field].index as usize)))
            }
            _ => None,
        };
        let check = self.check(Claim::Condition { text: text.clone(), sides });
        let failure = self.builder.demand(Request::Fail, check);
        let arms = self.builder.program.arms.collect([Arm { condition, body: List::EMPTY, site: self.builder.site }]);
        let otherwise = self.builder.program.statements.collect([failure]);
        out.push(self.builder.statement(StatementKind::If(arms, otherwise)));
    }

    /// Evaluates one side of a comparison into a field that the runtime can show.
    fn side(&mut self, value: ExprId, is_right: bool, out: &mut Vec<Statement>) -> FieldId {
        let (ty, name) = (self.builder.program[value].ty, format!("side_{}", self.sides.len()));
        let new = || self.builder.field(self.scratch[scratch::SIDES], &name, ty, None);
        let field = *self.sides.entry((ty, is_right)).or_insert_with(new);
        out.push(self.builder.assign(field, value));
        field
    }

    /// Numbers a claim of the current statement.
    fn check(&mut self, claim: Claim) -> usize {
        let Position { file, line, column } = self.sources.position(self.builder.site.span);
        let source = &self.sources[file];
        let code = source.slice(source.line(line)).chars().skip(column as usize - 1).collect();
        self.checks.push(Check { place: format!("{}:{line}:{column}", source.name()), code, claim });
        self.checks.len() - 1
    }
}
