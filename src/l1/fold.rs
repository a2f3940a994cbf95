//! What is known of a routine's expressions before it runs, for the warnings of faults and of dropped fractions.

use rustc_hash::FxHashMap;

use super::evaluate::apply_cast;
use super::stack::with_room;
use super::*;
use crate::scalar::{self, BinaryOp, Bits, Fault, Scalar};
use crate::source::Span;

/// Why an operation faults, in words that suit a label.
pub fn cause(fault: Fault) -> &'static str {
    match fault {
        Fault::Overflow => "the result does not fit its type",
        Fault::Divide => "the divisor is zero",
        Fault::Shift => "the count is negative, or not below the type's width",
        Fault::Index => "the index is outside the array",
        Fault::Cast => "the value does not fit the new type",
        _ => "the condition is always false",
    }
}

/// Walks code without following calls or variables.
pub struct Folder<'a> {
    program: &'a Program,
    /// For each constant whose value lost a fraction, the `/` that dropped it.
    truncated_constants: &'a FxHashMap<ConstantId, Span>,
    /// The operations that fault whenever they are reached.
    pub faults: Vec<(Fault, Span)>,
    /// The first `/` of known integers that left a remainder.
    pub truncation: Option<Span>,
}

impl<'a> Folder<'a> {
    pub fn new(program: &'a Program, truncated_constants: &'a FxHashMap<ConstantId, Span>) -> Folder<'a> {
        Folder { program, truncated_constants, faults: Vec::new(), truncation: None }
    }

    pub fn block(&mut self, block: Block) {
        let program = self.program;
        for statement in &program[block] {
            match statement.kind {
                StatementKind::Assign(place, value) => _ = (self.place(place), self.expr(value)),
                StatementKind::Update { place, ty, op, operator, value } => {
                    let (_, right) = (self.place(place), self.expr(value));
                    self.binary(op, program.scalar(ty), None, right, operator.span);
                }
                StatementKind::Assert(condition, _) => {
                    if self.expr(condition) == Some(0) {
                        self.faults.push((Fault::Assert, statement.site.span));
                    }
                }
                ref kind => {
                    program.each_expr(kind, &mut |expr| _ = self.expr(expr));
                    program.each_block(kind, &mut |block| with_room(|| self.block(block)));
                }
            }
        }
    }

    /// The value, if it is a scalar that is known.
    pub fn expr(&mut self, id: ExprId) -> Option<Bits> {
        match self.program[id].kind {
            ExprKind::Const(bits, name) => {
                self.truncation = self.truncation.or_else(|| self.truncated_constants.get(&name?).copied());
                Some(bits)
            }
            _ => with_room(|| self.compound(id)),
        }
    }

    fn compound(&mut self, id: ExprId) -> Option<Bits> {
        let (program, Expr { kind, site, ty }) = (self.program, &self.program[id]);
        match *kind {
            ExprKind::Load(place) => self.place(place).map(|value| value.bits()),
            ExprKind::Unary(op, operand) => {
                let value = self.expr(operand)?;
                self.attempt(site.span, scalar::unary(op, program.scalar(program[operand].ty), value))
            }
            ExprKind::Chain(first, links) => {
                let (mut value, mut ty) = (self.expr(first), program[first].ty);
                for link in &program[links] {
                    (value, ty) = (self.link(link, ty, value), link.ty);
                }
                value
            }
            ExprKind::Compare(comparison, left, right) => {
                let (a, b) = (self.expr(left), self.expr(right));
                Some(scalar::compare(comparison, program.scalar(program[left].ty), a?, b?).into())
            }
            ExprKind::All(operands) => self.first_other_than(1, &program[operands]),
            ExprKind::Any(operands) => self.first_other_than(0, &program[operands]),
            ExprKind::If(choices, otherwise) => {
                let mut chosen = None;
                for choice in &program[choices] {
                    let (condition, value) = (self.expr(choice.condition), self.expr(choice.value));
                    chosen = chosen.or((condition != Some(0)).then_some(condition.and(value)));
                }
                let otherwise = self.expr(otherwise);
                chosen.unwrap_or(otherwise)
            }
            ExprKind::Resize(text)
                if matches!(program[text].kind, ExprKind::Value(value)
                    if program[value].text().len() > program.types.part_count(*ty) as usize) =>
            {
                self.attempt(site.span, Err(Fault::Cast))
            }
            _ => {
                program.each_operand(id, &mut |operand| _ = self.expr(operand));
                None
            }
        }
    }

    fn attempt(&mut self, span: Span, result: Result<Bits, Fault>) -> Option<Bits> {
        result.map_err(|fault| self.faults.push((fault, span))).ok()
    }

    fn first_other_than(&mut self, neutral: Bits, operands: &[ExprId]) -> Option<Bits> {
        let values: Vec<_> = operands.iter().map(|&operand| self.expr(operand)).collect();
        values.into_iter().find(|&value| value != Some(neutral)).unwrap_or(Some(neutral))
    }

    fn link(&mut self, link: &Link, ty: TypeId, value: Option<Bits>) -> Option<Bits> {
        let LinkKind::Binary(op, right) = link.kind else {
            return self.attempt(link.site.span, apply_cast(self.program, link, ty, value?));
        };
        let right = self.expr(right);
        self.binary(op, self.program.scalar(ty), value, right, link.site.span)
    }

    fn binary(
        &mut self,
        op: Operation,
        ty: Scalar,
        left: Option<Bits>,
        right: Option<Bits>,
        span: Span,
    ) -> Option<Bits> {
        use BinaryOp::{Div, Rem, Shl, Shr};
        let right = right?;
        let Some(left) = left else {
            // If these fault on zero, the right operand alone is to blame.
            if let Operation::Plain(Div | Rem | Shl | Shr) | Operation::Modulo = op {
                self.attempt(span, op.apply(ty, 0, right));
            }
            return None;
        };
        if op == Operation::Plain(Div)
            && ty.is_integer()
            && scalar::binary(Rem, ty, left, right).is_ok_and(|rest| rest != 0)
        {
            self.truncation.get_or_insert(span);
        }
        self.attempt(span, op.apply(ty, left, right))
    }

    fn place(&mut self, place: Place) -> Option<Value> {
        let program = self.program;
        let mut part = match place.root {
            Root::Constant(id) => Some(program[id].value.clone()),
            Root::Temporary(value) => self.expr(value).and(None),
            _ => None,
        };
        for &projection in &program[place.projections] {
            let position = match projection {
                Projection::Field(field) => Some(field.into()),
                Projection::Index(index) => self.expr(index.value).and_then(|value| {
                    self.attempt(
                        index.site.span,
                        if value < index.length.into() { Ok(value) } else { Err(Fault::Index) },
                    )
                }),
            };
            part = part.zip(position).map(|(whole, position)| whole.part(position as u32));
        }
        part
    }
}
