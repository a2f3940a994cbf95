//! Expressions, evaluated from left to right.

use smallvec::{SmallVec, smallvec};

use super::Emitter;
use super::branches::{Body, Branch, Test};
use super::data::Data;
use super::effects::Code;
use super::graph::Label;
use super::names::Outer;
use crate::l0::{Op, Value};
use crate::l1::{self, Argument, Choice, Expr, ExprId, ExprKind};
use crate::scalar::{Comparison, Scalar};

/// Arguments in the order of what they fill.
pub type Operands = SmallVec<[Data; 3]>;

impl Emitter<'_> {
    /// An expression of a scalar type.
    pub(super) fn expression(&mut self, id: ExprId) -> Value {
        let Expr { kind, ty, site } = self.program[id];
        match kind {
            ExprKind::Const(bits, name) => {
                if let Some(constant) = name {
                    self.mention(Outer::Constant(constant));
                }
                self.origins.near(site);
                self.literal(self.program.scalar(ty), bits)
            }
            ExprKind::Load(place) => {
                let (data, _) = self.place(place);
                if !matches!(data, Data::Scalar(_)) {
                    self.origins.near(site);
                }
                self.scalar(&data, ty)
            }
            ExprKind::Step => {
                self.origins.near(site);
                self.step_number()
            }
            ExprKind::Unary(op, operand) => {
                let (operand, ty) = (self.expression(operand), self.program.scalar(ty));
                self.at_operator(site, op.is_checked(ty));
                self.compute(Op::Unary(op), ty, &[operand])
            }
            ExprKind::Chain(first, links) => self.chain(first, &self.program[links]),
            ExprKind::Compare(comparison, left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                self.origins.near(site);
                self.compare(comparison, left, right)
            }
            ExprKind::Equal(comparison, left, right) => {
                let types = [left, right].map(|side| self.program[side].ty);
                let left = self.evaluate(left);
                let (left, right) = (self.keep(left, types[0], Code::Expr(right)), self.evaluate(right));
                self.origins.near(site);
                let is_equal = self.equal([&left, &right], types);
                if comparison == Comparison::Eq { is_equal } else { self.not(is_equal) }
            }
            ExprKind::Hash(operand) => {
                let data = self.evaluate(operand);
                self.origins.near(site);
                self.hash(&data, self.program[operand].ty)
            }
            ExprKind::All(operands) => self.short_circuit(&self.program[operands], false),
            ExprKind::Any(operands) => self.short_circuit(&self.program[operands], true),
            _ => {
                let data = self.compound(id).expect("an operand has a value");
                self.scalar(&data, ty)
            }
        }
    }

    /// An expression of any type. A scalar is read at once.
    pub(super) fn evaluate(&mut self, id: ExprId) -> Data {
        if self.program.types.scalar(self.program[id].ty).is_some() {
            return Data::Scalar(self.expression(id));
        }
        self.compound(id).expect("an operand has a value")
    }

    /// The forms whose result need not be a scalar. A call may have none.
    pub(super) fn compound(&mut self, id: ExprId) -> Option<Data> {
        let (program, Expr { kind, ty, site }) = (self.program, self.program[id]);
        Some(match kind {
            ExprKind::Value(value) => Data::Known(program[value].clone()),
            ExprKind::Load(place) => self.place(place).0,
            ExprKind::Some(value) => Data::Parts([self.evaluate(value), Data::Known(l1::Value::Scalar(1))].into()),
            ExprKind::Aggregate(parts) => Data::Parts(self.operands(&program[parts]).into_iter().collect()),
            ExprKind::Repeat(element) => Data::Repeat(self.evaluate(element).into()),
            ExprKind::Resize(text) => {
                let data = self.evaluate(text);
                self.origins.at(site);
                self.resize(data, program[text].ty, ty)
            }
            ExprKind::If(choices, otherwise) => {
                let branch = |&Choice { condition, value, site }: &Choice| Branch {
                    test: Test::Condition(condition),
                    body: Body::Value(value),
                    site,
                };
                self.choose(program[choices].iter().map(branch), Body::Value(otherwise))?
            }
            ExprKind::Match(subject, cases, otherwise) => {
                self.match_cases(subject, &program[cases], otherwise, Body::Value)?
            }
            ExprKind::Call(callee, arguments) => self.call(callee, None, &program[arguments], site)?,
            ExprKind::CallMethod(callee, receiver, arguments) => {
                self.call(callee, Some(receiver), &program[arguments], site)?
            }
            ExprKind::CallExtern(callee, arguments) => {
                Data::Scalar(self.call_extern(callee, &program[arguments], site))
            }
            _ => unreachable!("{kind:?} is a scalar's form, a condition or a part of a test"),
        })
    }

    /// Evaluates arguments as written. Each stays what it was, whatever the later ones change.
    pub(super) fn operands(&mut self, arguments: &[Argument]) -> Operands {
        let mut operands = smallvec![Data::Known(l1::Value::Zero); arguments.len()];
        let last_effect = arguments.iter().rposition(|argument| self.effects.has_effect(argument.value));
        for (index, &Argument { position, value }) in arguments.iter().enumerate() {
            let data = self.evaluate(value);
            operands[position as usize] = match last_effect {
                Some(last) if index < last => {
                    self.keep(data, self.program[value].ty, Code::Arguments(&arguments[index + 1..=last]))
                }
                _ => data,
            };
        }
        operands
    }

    /// Stops at the first operand that has the value `decisive`.
    fn short_circuit(&mut self, operands: &[ExprId], decisive: bool) -> Value {
        let (&last, others) = operands.split_last().expect("an operator has operands");
        let (mut join, decided) = (Label::default(), self.graph.constant(Scalar::Bool, decisive.into()));
        for &operand in others {
            let (value, mut next) = (self.expression(operand), Label::default());
            let (stop, go_on) = ((&mut join, Some(decided)), (&mut next, None));
            self.origins.at(self.program[operand].site);
            self.graph.branch(value, if decisive { [stop, go_on] } else { [go_on, stop] }, self.origins.current());
            self.graph.place(next, if decisive { "or" } else { "and" });
        }
        let value = self.expression(last);
        self.join(join, Some(value), "join").expect("every way has a value")
    }
}
