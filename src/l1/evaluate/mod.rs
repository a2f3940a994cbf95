//! Runs L1 itself: the constant expressions of a program, or any routine of one that has passed its checks.
//!
//! Values are trees, and nothing here knows of layout or of L0, so the results are independent of the emitter's.

mod expressions;
mod forecast;
mod storage;

use index_vec::IndexVec;

pub use self::expressions::apply_cast;
use self::storage::Storage;
use super::stack::with_room;
use super::{
    Argument, Block, ExprId, FieldId, List, LocalId, ParamId, Program, RoutineId, Statement, StatementKind, Value,
};
use crate::interface::{ExternId, StreamId};
use crate::scalar::{Bits, Fault};
use crate::source::Span;

/// It keeps its budget and its [`World`] from one run to the next.
pub struct Evaluator {
    pub world: World,
    storage: Storage,
    operations_left: u64,
}

/// Stands in for the C functions. Without a result, the run stops.
pub type Host = fn(&Program, ExternId, &[Value]) -> Option<Bits>;

/// All that a routine can see or change besides its locals.
#[derive(Default)]
pub struct World {
    pub params: IndexVec<ParamId, Value>,
    pub state: IndexVec<FieldId, Value>,
    /// The fields of the step's record.
    pub record: Vec<Value>,
    /// `step()`
    pub step: u64,
    /// In the order of sending.
    pub sent: Vec<Sent>,
    pub host: Option<Host>,
}

impl World {
    /// With the params and the state that a program starts from.
    pub fn of(program: &Program) -> World {
        let first =
            |field: &super::StateField| field.init.clone().unwrap_or_else(|| program.types.default_value(field.ty));
        World {
            params: program.params.iter().map(|param| param.default.clone()).collect(),
            state: program.fields.iter().map(first).collect(),
            ..World::default()
        }
    }
}

#[derive(Clone, Debug)]
pub enum Sent {
    Message(RoutineId, Vec<Value>),
    Record(StreamId, Vec<Value>),
    /// `emit(e)`
    Value(Bits),
}

/// Why and where a run ended early.
#[derive(Clone, Debug)]
pub struct Stop {
    pub cause: Cause,
    pub span: Span,
    /// The names in the calls that led there, from the innermost out.
    pub calls: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Fault(Fault),
    OutOfOperations,
    OutOfMemory,
    /// An `extern fn` that no [`Host`] serves, or one of the built-ins of tests.
    Unsupported,
}

pub type Outcome<T> = Result<T, Box<Stop>>;

#[cold]
fn stop<T>(cause: Cause, span: Span) -> Outcome<T> {
    Err(Box::new(Stop { cause, span, calls: Vec::new() }))
}

fn at<T>(span: Span, result: Result<T, Fault>) -> Outcome<T> {
    result.or_else(|fault| stop(Cause::Fault(fault), span))
}

/// How a statement ends.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Evaluator {
    /// All its runs together may take that many operators and statements.
    pub fn new(world: World, operations: u64) -> Evaluator {
        Evaluator { world, storage: Storage::default(), operations_left: operations }
    }

    pub fn expression(&mut self, program: &Program, expr: ExprId) -> Outcome<Value> {
        self.storage.prepare(program);
        self.scope(|evaluator| evaluator.value(program, expr))
    }

    /// Runs a routine that is no method.
    pub fn routine(&mut self, program: &Program, routine: RoutineId, arguments: Vec<Value>) -> Outcome<Value> {
        self.storage.prepare(program);
        self.run(program, routine, arguments)
    }

    fn run(&mut self, program: &Program, routine: RoutineId, arguments: Vec<Value>) -> Outcome<Value> {
        self.scope(|evaluator| {
            for (&parameter, argument) in program[routine].parameters.iter().zip(arguments) {
                evaluator.storage.bind(parameter, argument);
            }
            Ok(match evaluator.block(program, program[routine].body)? {
                Flow::Return(result) => result,
                _ => Value::Zero,
            })
        })
    }

    fn scope<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.storage.mark();
        let result = with_room(|| run(self));
        self.storage.end_scope(mark);
        result
    }

    #[inline]
    fn spend(&mut self, operations: u64, span: Span) -> Outcome<()> {
        if operations > self.operations_left {
            return stop(Cause::OutOfOperations, span);
        }
        self.operations_left -= operations;
        Ok(())
    }

    fn block(&mut self, program: &Program, block: Block) -> Outcome<Flow> {
        self.scope(|evaluator| {
            for statement in &program[block] {
                match evaluator.statement(program, statement)? {
                    Flow::Next => {}
                    exit => return Ok(exit),
                }
            }
            Ok(Flow::Next)
        })
    }

    fn statement(&mut self, program: &Program, statement: &Statement) -> Outcome<Flow> {
        let span = statement.site.span;
        self.spend(1, span)?;
        match statement.kind {
            StatementKind::Let(local, value) => {
                let value = self.value(program, value)?;
                self.storage.bind(local, value);
            }
            StatementKind::Assign(place, value) => {
                let (path, value) = (self.path(program, place)?, self.value(program, value)?);
                self.store(program, place.root, &path, value, span)?;
            }
            StatementKind::Update { place, ty, op, operator, value } => {
                let path = self.path(program, place)?;
                let (left, right) = (self.load(program, place.root, &path).bits(), self.bits(program, value)?);
                let result = at(operator.span, op.apply(program.scalar(ty), left, right))?;
                self.store(program, place.root, &path, Value::Scalar(result), span)?;
            }
            StatementKind::If(arms, otherwise) => {
                let arms = program[arms].iter().map(|arm| (arm.condition, arm.body));
                let body = self.first_that_holds(program, arms)?;
                return self.block(program, body.unwrap_or(otherwise));
            }
            StatementKind::Match(subject, cases, otherwise) => {
                let body = self.first_that_fits(program, subject, &program[cases])?;
                return self.block(program, body.unwrap_or(otherwise));
            }
            StatementKind::For { variable, start, turns, body, .. } if !body.is_empty() => {
                return self.repeat(program, variable, start, turns, body, span);
            }
            StatementKind::For { .. } | StatementKind::Read(..) => {}
            StatementKind::Break => return Ok(Flow::Break),
            StatementKind::Continue => return Ok(Flow::Continue),
            StatementKind::Return(None) => return Ok(Flow::Return(Value::Zero)),
            StatementKind::Return(Some(value)) => return self.value(program, value).map(Flow::Return),
            StatementKind::Forward(handler, arguments) => {
                let message = Sent::Message(handler, self.arguments(program, arguments, span)?);
                self.world.sent.push(message);
            }
            StatementKind::Emit(stream, fields) => {
                let record = Sent::Record(stream, self.arguments(program, fields, span)?);
                self.world.sent.push(record);
            }
            StatementKind::EmitValue(value) => {
                let value = Sent::Value(self.bits(program, value)?);
                self.world.sent.push(value);
            }
            StatementKind::Assert(condition, _) => {
                if self.bits(program, condition)? == 0 {
                    return stop(Cause::Fault(Fault::Assert), span);
                }
            }
            StatementKind::Call(call) => {
                let result = self.value(program, call)?;
                self.storage.release(result);
            }
            StatementKind::Expect(..) | StatementKind::Finish => return stop(Cause::Unsupported, span),
        }
        Ok(Flow::Next)
    }

    fn repeat(
        &mut self,
        program: &Program,
        variable: LocalId,
        start: Bits,
        turns: u64,
        body: Block,
        span: Span,
    ) -> Outcome<Flow> {
        /// What a loop runs before its end is forecast. A fault that comes sooner is the better message.
        const TRIAL: u64 = 1 << 20;
        let mut forecast_at = self.operations_left.saturating_sub(TRIAL);
        for iteration in 0..turns {
            if self.operations_left < forecast_at {
                forecast_at = 0;
                let least = forecast::least_per_iteration(program, body).saturating_mul(turns - iteration);
                if least > self.operations_left {
                    return stop(Cause::OutOfOperations, span);
                }
            }
            self.storage.bind(variable, Value::Scalar(start.wrapping_add(iteration)));
            match self.block(program, body)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                exit => return Ok(exit),
            }
        }
        Ok(Flow::Next)
    }

    /// Evaluates them as written, and gives them in the order of their positions.
    fn arguments(&mut self, program: &Program, arguments: List<Argument>, span: Span) -> Outcome<Vec<Value>> {
        self.spend_on_parts(arguments.len() as u64, span)?;
        let mut values = vec![Value::Zero; arguments.len()];
        for argument in &program[arguments] {
            values[argument.position as usize] = self.value(program, argument.value)?;
        }
        Ok(values)
    }

    /// Charges for going through many parts, so that the budget bounds the time of a run.
    fn spend_on_parts(&mut self, parts: u64, span: Span) -> Outcome<()> {
        const PARTS_PER_OPERATION: u64 = 4;
        self.spend(parts / PARTS_PER_OPERATION, span)
    }
}
