//! Adds code and declarations to a checked program.

use crate::descriptor::test_plan::{REQUEST_SYMBOL, Request};
use crate::interface::ExternId;
use crate::l1::{
    Actor, ActorId, Argument, Declaration, Expr, ExprId, ExprKind, Extern, Field, FieldId, Item, Program, Root,
    Routine, RoutineId, RoutineKind, Site, StateField, Statement, StatementKind, TypeId, Value,
};
use crate::scalar::Comparison;
use crate::source::Span;

pub struct Builder<'a> {
    pub program: &'a mut Program,
    /// Of whatever is built next.
    pub site: Site,
    runtime: ExternId,
}

fn declaration(name: &str, span: Span) -> Declaration {
    Declaration { name: name.into(), library: None, span, comment: Span::at(span.start) }
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a mut Program, span: Span) -> Builder<'a> {
        let parameter =
            |name| Field { declaration: declaration(name, span), ty: TypeId::U64, header: None, unit: None };
        let runtime = program.externs.push(Extern {
            declaration: declaration(REQUEST_SYMBOL, span),
            parameters: ["request", "argument"].map(parameter).into(),
            result: Some(TypeId::U64),
        });
        Builder { program, site: Site { span, number: 0 }, runtime }
    }

    pub fn declaration(&self, name: &str) -> Declaration {
        declaration(name, self.site.span)
    }

    pub fn expr(&mut self, kind: ExprKind, ty: TypeId) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, site: self.site })
    }

    pub fn statement(&self, kind: StatementKind) -> Statement {
        Statement { kind, site: self.site }
    }

    pub fn load(&mut self, field: FieldId) -> ExprId {
        self.expr(ExprKind::Load(Root::State(field).into()), self.program[field].ty)
    }

    pub fn assign(&self, field: FieldId, value: ExprId) -> Statement {
        self.statement(StatementKind::Assign(Root::State(field).into(), value))
    }

    /// A call of the runtime.
    pub fn request(&mut self, request: Request, argument: usize) -> ExprId {
        let arguments = [(0, request as u64), (1, argument as u64)].map(|(position, number)| Argument {
            position,
            value: self.expr(ExprKind::Const(number, None), TypeId::U64),
        });
        let arguments = self.program.arguments.collect(arguments);
        self.expr(ExprKind::CallExtern(self.runtime, arguments), TypeId::U64)
    }

    /// A request that ends the test unless it succeeds. As a fault, that also stops a debugger at the statement.
    pub fn demand(&mut self, request: Request, argument: usize) -> Statement {
        let (answer, zero) = (self.request(request, argument), self.expr(ExprKind::Const(0, None), TypeId::U64));
        let has_succeeded = self.expr(ExprKind::Compare(Comparison::Ne, answer, zero), TypeId::BOOL);
        self.statement(StatementKind::Assert(has_succeeded, None))
    }

    /// One without fields or code.
    pub fn actor(&mut self, name: &str) -> ActorId {
        let actor = self.program.actors.push(Actor {
            declaration: self.declaration(name),
            fields: Vec::new(),
            windows: Vec::new(),
            handlers: Vec::new(),
            each: Vec::new(),
            initially: None,
            finally: None,
            functions: Vec::new(),
        });
        self.program.items.push(Item::Actor(actor));
        actor
    }

    pub fn field(&mut self, actor: ActorId, name: &str, ty: TypeId, init: Option<Value>) -> FieldId {
        let (declaration, index) = (self.declaration(name), self.program[actor].fields.len() as u32);
        let field = self.program.fields.push(StateField { declaration, actor, index, ty, init });
        self.program.actors[actor].fields.push(field);
        field
    }

    pub fn leaf(&mut self, name: &str, body: Statement) -> RoutineId {
        let routine = Routine {
            declaration: self.declaration(name),
            kind: RoutineKind::Leaf { reads: Vec::new() },
            arguments: Vec::new(),
            parameters: Vec::new(),
            result: TypeId::UNIT,
            body: self.program.statements.collect([body]),
            end: self.site.span,
            fingerprint: 0,
            size: 1,
            is_evaluated: false,
        };
        self.program.routines.push(routine)
    }
}
