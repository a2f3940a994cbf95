//! What expressions give before the program runs: the values of constants, and faults that are certain.
//!
//! Operands come before their users, so one pass in order needs no recursion.

use super::errors::MOST;
use super::{Expr, ExprId, ExprKind, Index, Init, Link, LinkKind, Place, Program, StatementKind, Variable};
use crate::diagnostic::Diagnostic;
use crate::interface::Element;
use crate::scalar::{self, BinaryOp, Bits, Fault};
use crate::source::Span;

/// An operation that faults.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub fault: Fault,
    pub span: Span,
}

impl Failure {
    pub fn cause(self) -> &'static str {
        match self.fault {
            Fault::Overflow => "the result does not fit its type",
            Fault::Divide => "the divisor is zero",
            Fault::Shift => "the count is negative, or not below the type's width",
            Fault::Index => "the index is outside the array",
            Fault::Cast => "the value does not fit the new type",
            _ => "the condition is always false",
        }
    }
}

/// A value, `None` if that is known only when the program runs, or the first fault on the way to it.
type Outcome = Result<Option<Bits>, Failure>;

/// Evaluates the expressions from `first` to `last`, and gives the outcome of the last.
pub fn evaluate(program: &Program, first: ExprId, last: ExprId) -> Outcome {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for expr in &program.exprs.raw[first.index()..=last.index()] {
        let outcome = Folder { program, operand: |id: ExprId| outcomes[id.index() - first.index()] }.expr(expr);
        outcomes.push(outcome);
    }
    outcomes.pop().unwrap_or(Ok(None))
}

/// A warning for each operation that faults whenever it is reached.
pub fn certain_faults(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let mut values: Vec<Option<Bits>> = Vec::with_capacity(program.exprs.len());
    let mut failures = Vec::new();
    for expr in &program.exprs {
        let outcome = Folder { program, operand: |id: ExprId| Ok(values[id.index()]) }.expr(expr);
        failures.extend(outcome.err());
        values.push(outcome.unwrap_or(None));
    }
    let folder = Folder { program, operand: |id: ExprId| Ok(values[id.index()]) };
    for statement in program.statements.all() {
        let outcome = match statement.kind {
            StatementKind::Assign(place, _) => folder.place(place),
            StatementKind::Update { place, ty, op, operator, value } => {
                folder.place(place).and(at(operator.span, binary(op, ty, None, values[value.index()])))
            }
            StatementKind::Assert(condition) if values[condition.index()] == Some(0) => {
                at(statement.site.span, Err(Fault::Assert))
            }
            _ => Ok(None),
        };
        failures.extend(outcome.err());
    }
    failures.into_iter().take(MOST).map(|failure| {
        let message = format!("this operation faults (`{}`) whenever it is reached", failure.fault.name());
        Diagnostic::warning("fault", failure.span, message).label(failure.cause())
    })
}

fn at(span: Span, outcome: Result<Option<Bits>, Fault>) -> Outcome {
    outcome.map_err(|fault| Failure { fault, span })
}

fn binary(op: BinaryOp, ty: Element, left: Option<Bits>, right: Option<Bits>) -> Result<Option<Bits>, Fault> {
    match (left, right, op) {
        (Some(left), Some(right), _) => scalar::binary(op, ty.scalar(), left, right).map(Some),
        // If these fault on zero, the right operand alone is to blame.
        (None, Some(right), BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr) => {
            scalar::binary(op, ty.scalar(), 0, right).map(|_| None)
        }
        _ => Ok(None),
    }
}

struct Folder<'a, F> {
    program: &'a Program,
    operand: F,
}

impl<F: Fn(ExprId) -> Outcome> Folder<'_, F> {
    fn expr(&self, expr: &Expr) -> Outcome {
        let Folder { program, operand } = self;
        match expr.kind {
            ExprKind::Const(bits, _) => Ok(Some(bits)),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Step | ExprKind::Call(..) | ExprKind::CallExtern(..) => Ok(None),
            ExprKind::Unary(op, a) => {
                at(expr.site.span, operand(a)?.map(|bits| scalar::unary(op, program[a].ty.scalar(), bits)).transpose())
            }
            ExprKind::Chain(first, links) => {
                let (mut value, mut ty) = (operand(first)?, program[first].ty);
                for link in &program[links] {
                    (value, ty) = (self.link(link, ty, value)?, link.ty);
                }
                Ok(value)
            }
            ExprKind::Compare(comparison, a, b) => {
                let operands = operand(a)?.zip(operand(b)?);
                Ok(operands.map(|(x, y)| scalar::compare(comparison, program[a].ty.scalar(), x, y).into()))
            }
            ExprKind::All(operands) => self.first_other_than(1, &program[operands]),
            ExprKind::Any(operands) => self.first_other_than(0, &program[operands]),
            ExprKind::If(choices, otherwise) => {
                for choice in &program[choices] {
                    match operand(choice.condition)? {
                        Some(0) => {}
                        Some(_) => return operand(choice.value),
                        None => return Ok(None),
                    }
                }
                operand(otherwise)
            }
        }
    }

    fn first_other_than(&self, neutral: Bits, operands: &[ExprId]) -> Outcome {
        let mut outcomes = operands.iter().map(|&id| (self.operand)(id));
        outcomes.find(|outcome| !matches!(outcome, Ok(Some(bits)) if *bits == neutral)).unwrap_or(Ok(Some(neutral)))
    }

    /// Applies a link to a value of type `ty`.
    fn link(&self, link: &Link, ty: Element, value: Option<Bits>) -> Outcome {
        let (from, to) = (ty.scalar(), link.ty.scalar());
        let cast = |bits| match (scalar::cast(from, to, bits)?, link.ty) {
            (number, Element::Enum(id)) if number >= self.program[id].members.len() as u64 => Err(Fault::Cast),
            (bits, _) => Ok(bits),
        };
        let outcome = match link.kind {
            LinkKind::Binary(op, right) => binary(op, ty, value, (self.operand)(right)?),
            LinkKind::Cast => value.map(cast).transpose(),
            LinkKind::Wrap => Ok(value.map(|bits| scalar::convert(from, to, bits))),
        };
        at(link.site.span, outcome)
    }

    fn place(&self, place: Place) -> Outcome {
        let mut part = match place.variable {
            Variable::Constant(id) => Some(&self.program[id].value),
            _ => None,
        };
        for &Index { value, length, site } in &self.program[place.indices] {
            part = match ((self.operand)(value)?, part) {
                (Some(index), _) if index >= length.into() => return at(site.span, Err(Fault::Index)),
                (Some(index), Some(Init::List(elements))) => elements.get(index as usize),
                (Some(_), Some(Init::Repeat(element, _))) => Some(element),
                _ => None,
            };
        }
        Ok(if let Some(&Init::Scalar(bits)) = part { Some(bits) } else { None })
    }
}
