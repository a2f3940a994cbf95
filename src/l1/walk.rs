//! The direct parts of expressions and statements, for analyses that treat most constructs alike.

use super::{Argument, Block, ExprId, ExprKind, LinkKind, List, Place, Program, Projection, Root, StatementKind};

impl Program {
    /// Visits the operands of an expression as they are written, with those that only some runs evaluate.
    pub fn each_operand(&self, expr: ExprId, visit: &mut impl FnMut(ExprId)) {
        match self[expr].kind {
            ExprKind::Const(..) | ExprKind::Value(_) | ExprKind::Step | ExprKind::Pending(_) => {}
            ExprKind::Load(place) => self.each_in_place(place, visit),
            ExprKind::Unary(_, operand)
            | ExprKind::Unwrap(_, operand)
            | ExprKind::Some(operand)
            | ExprKind::Repeat(operand)
            | ExprKind::Resize(operand)
            | ExprKind::Hash(operand) => visit(operand),
            ExprKind::Chain(first, links) => {
                visit(first);
                for link in &self[links] {
                    if let LinkKind::Binary(_, right) = link.kind {
                        visit(right);
                    }
                }
            }
            ExprKind::Compare(_, left, right) | ExprKind::Equal(_, left, right) => {
                visit(left);
                visit(right);
            }
            ExprKind::All(operands) | ExprKind::Any(operands) => self[operands].iter().copied().for_each(visit),
            ExprKind::If(choices, otherwise) => {
                let choices = self[choices].iter().flat_map(|choice| [choice.condition, choice.value]);
                choices.chain([otherwise]).for_each(visit);
            }
            ExprKind::Match(subject, cases, otherwise) => {
                visit(subject);
                self[cases].iter().map(|case| case.body).chain([otherwise]).for_each(visit);
            }
            ExprKind::Aggregate(arguments) | ExprKind::Call(_, arguments) | ExprKind::CallExtern(_, arguments) => {
                self.each_argument(arguments, visit);
            }
            ExprKind::CallMethod(_, receiver, arguments) => {
                self.each_in_place(receiver, visit);
                self.each_argument(arguments, visit);
            }
        }
    }

    /// Visits the temporary that a place begins with, if it has one, and its indices.
    pub fn each_in_place(&self, place: Place, visit: &mut impl FnMut(ExprId)) {
        if let Root::Temporary(value) = place.root {
            visit(value);
        }
        for projection in &self[place.projections] {
            if let Projection::Index(index) = projection {
                visit(index.value);
            }
        }
    }

    fn each_argument(&self, arguments: List<Argument>, visit: &mut impl FnMut(ExprId)) {
        self[arguments].iter().for_each(|argument| visit(argument.value));
    }

    /// Visits the expressions of a statement that are outside its blocks.
    pub fn each_expr(&self, statement: &StatementKind, visit: &mut impl FnMut(ExprId)) {
        match *statement {
            StatementKind::Let(_, value)
            | StatementKind::Match(value, ..)
            | StatementKind::Return(Some(value))
            | StatementKind::EmitValue(value)
            | StatementKind::Assert(value, _)
            | StatementKind::Call(value) => visit(value),
            StatementKind::Assign(place, value) | StatementKind::Update { place, value, .. } => {
                self.each_in_place(place, visit);
                visit(value);
            }
            StatementKind::If(arms, _) => self[arms].iter().for_each(|arm| visit(arm.condition)),
            StatementKind::Forward(_, arguments)
            | StatementKind::Emit(_, arguments)
            | StatementKind::Expect(_, arguments) => self.each_argument(arguments, visit),
            StatementKind::For { .. }
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::Return(None)
            | StatementKind::Read(..)
            | StatementKind::Finish => {}
        }
    }

    /// Visits the alternatives of an `if` or a `match`, or the body of a loop.
    pub fn each_block(&self, statement: &StatementKind, visit: &mut impl FnMut(Block)) {
        match *statement {
            StatementKind::If(arms, last) => self[arms].iter().map(|arm| arm.body).chain([last]).for_each(visit),
            StatementKind::Match(_, cases, last) => {
                self[cases].iter().map(|case| case.body).chain([last]).for_each(visit)
            }
            StatementKind::For { body, .. } => visit(body),
            _ => {}
        }
    }
}
