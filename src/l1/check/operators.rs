//! Operators on scalars, and comparisons.

use super::classes::Class;
use super::operands::{Operand, Ty, Untyped};
use super::{Checker, types};
use crate::diagnostic::{Diagnostic, quoted};
use crate::l1::{ExprId, ExprKind, Link, LinkKind, List, Operation, Type, TypeId};
use crate::scalar::{BinaryOp, Comparison, UnaryOp};
use crate::source::Span;
use crate::syntax::Operator;
use crate::syntax::ast::{self, Prefix};
use crate::syntax::list::Mark;

/// A chain that is being built. Its links so far are the last ones pushed.
pub struct OpenChain {
    /// The first operand's id, with the type and span of the value so far.
    pub value: Operand,
    mark: Mark,
}

fn operation(operator: Operator) -> Operation {
    match operator {
        Operator::Plain(op) => Operation::Plain(op),
        Operator::Saturating(op) => Operation::Saturating(op),
    }
}

pub fn class_of(operation: Operation) -> Class {
    if let Operation::Plain(op) = operation { Class::of_binary(op) } else { Class::Integer }
}

fn is_temporal(ty: Ty) -> bool {
    matches!(ty, Ty::Typed(TypeId::TIME | TypeId::DURATION))
}

/// What an operator does when a time or a duration is among its operands, and the type of its result.
fn temporal(operator: Operator, left: TypeId, right: TypeId) -> Option<(Operation, TypeId)> {
    use BinaryOp::*;
    const TIME: TypeId = TypeId::TIME;
    const DURATION: TypeId = TypeId::DURATION;
    let Operator::Plain(op) = operator else { return None };
    let result = match (left, op, right) {
        (TIME, Rem, DURATION) => return Some((Operation::Modulo, DURATION)),
        (TIME, Add | Sub, DURATION) | (TIME, Min | Max, TIME) => TIME,
        (TIME, Sub, TIME) | (DURATION, Add | Sub | Rem | Min | Max, DURATION) => DURATION,
        (DURATION, Mul | Div, TypeId::I64) | (TypeId::I64, Mul, DURATION) => DURATION,
        (DURATION, Div, DURATION) => TypeId::I64,
        _ => return None,
    };
    Some((Operation::Plain(op), result))
}

impl Checker<'_> {
    pub(super) fn prefixed(&mut self, prefix: Prefix, operand: ast::ExprId, operator: Span) -> Operand {
        let mut operand = self.expr(operand);
        match prefix {
            Prefix::Minus => self.unary(UnaryOp::Neg, Class::Signed, operand, operator),
            Prefix::Tilde => self.unary(UnaryOp::Not, Class::Integer, operand, operator),
            Prefix::Bang => {
                self.offer(&mut operand, Ty::Typed(TypeId::BOOL));
                self.unary(UnaryOp::Not, Class::Bool, operand, operator)
            }
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, class: Class, operand: Operand, operator: Span) -> Operand {
        let keeps_untyped = matches!(op, UnaryOp::Neg | UnaryOp::Not | UnaryOp::Abs) && class != Class::Bool;
        let operand = if keeps_untyped { self.for_arithmetic(operand, None) } else { operand };
        let ty = match operand.ty {
            Ty::Number(_) if keeps_untyped => operand.ty,
            _ => {
                let ty = self.by_default(operand);
                let ty = self.require_for_operator(class, ty, operator);
                Ty::Typed(ty.primitive().map_or(ty, |scalar| TypeId::of(op.result(scalar))))
            }
        };
        let site = self.counted_site(operator);
        Operand { id: self.push(ExprKind::Unary(op, operand.id), ty.provisional(), site), ty, span: operator }
    }

    pub(super) fn chain(&mut self, first: ast::ExprId, links: List<ast::Link>) -> Operand {
        let (first, links) = self.chain_start(first, &self.ast[links]);
        let mut chain = self.open(first);
        for &ast::Link { kind, operator } in links {
            match kind {
                ast::LinkKind::Binary(op, right) => {
                    let right = self.expr(right);
                    self.binary(&mut chain, op, operator, right);
                }
                ast::LinkKind::Cast(cast, ty) => self.cast(&mut chain, cast, operator, ty),
            }
        }
        self.close(&chain)
    }

    pub(super) fn open(&self, first: Operand) -> OpenChain {
        OpenChain { value: first, mark: self.program.links.begin() }
    }

    pub(super) fn has_links(&mut self, chain: &OpenChain) -> bool {
        !self.program.links.since(chain.mark).is_empty()
    }

    pub(super) fn close(&mut self, chain: &OpenChain) -> Operand {
        let Some(&mut last) = self.program.links.since(chain.mark).last_mut() else { return chain.value };
        let links = self.program.links.finish(chain.mark);
        Operand { id: self.push(ExprKind::Chain(chain.value.id, links), last.ty, last.site), ..chain.value }
    }

    /// Gives the value so far a type. If it had none, it becomes the first operand of what remains.
    pub(super) fn coerce_chain(&mut self, chain: &mut OpenChain, ty: TypeId) {
        if chain.value.ty.typed().is_none() {
            let so_far = self.close(chain);
            chain.value = Operand::typed(self.coerce(so_far, ty, None), ty, so_far.span);
        }
    }

    pub(super) fn link(&mut self, chain: &mut OpenChain, kind: LinkKind, ty: Ty, operator: Span, last: Span) {
        let site = self.counted_site(operator);
        self.program.links.push(Link { kind, ty: ty.provisional(), site });
        (chain.value.ty, chain.value.span) = (ty, chain.value.span.to(last));
    }

    /// Makes an operand of arithmetic either typed or an untyped number.
    fn for_arithmetic(&mut self, operand: Operand, other: Option<TypeId>) -> Operand {
        let ty = match (operand.ty, other) {
            (Ty::Typed(_) | Ty::Number(_), _) => return operand,
            (Ty::Call(call), Some(place)) if call == operand.id => self.resolve_call(call, Some(place)),
            (Ty::Call(call), _) => {
                let number = Untyped { has_call: true, open_call: Some(call), ..Untyped::default() };
                return Operand { ty: Ty::Number(number), ..operand };
            }
            _ => self.by_default(operand),
        };
        Operand { ty: Ty::Typed(ty), ..operand }
    }

    pub(super) fn binary(&mut self, chain: &mut OpenChain, op: Operator, operator: Span, mut right: Operand) {
        let shared = match op {
            Operator::Plain(op) if op.takes_count() => {
                self.any_integer(right, "a count of bits");
                chain.value = self.for_arithmetic(chain.value, None);
                if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
                    chain.value.ty
                } else {
                    Ty::Typed(chain.value.ty.provisional())
                }
            }
            _ => {
                chain.value = self.for_arithmetic(chain.value, right.ty.typed());
                right = self.for_arithmetic(right, chain.value.ty.typed());
                if is_temporal(chain.value.ty) || is_temporal(right.ty) {
                    let (op, ty) = self.temporal(op, operator, chain.value, right);
                    self.coerce_chain(chain, chain.value.ty.provisional());
                    return self.link(chain, LinkKind::Binary(op, right.id), Ty::Typed(ty), operator, right.span);
                }
                self.arithmetic_type(op, operator, chain.value, right)
            }
        };
        let ty = match shared {
            Ty::Number(number) => {
                let is_quotient = number.is_quotient || op == Operator::Plain(BinaryOp::Div) && !number.is_float;
                Ty::Number(Untyped { is_quotient, ..number })
            }
            _ => {
                let ty = self.require_for_operator(class_of(operation(op)), shared.provisional(), operator);
                self.coerce_chain(chain, ty);
                if !matches!(op, Operator::Plain(op) if op.takes_count()) {
                    self.coerce(right, ty, None);
                }
                Ty::Typed(ty)
            }
        };
        self.link(chain, LinkKind::Binary(operation(op), right.id), ty, operator, right.span);
    }

    /// The operation and the right operand of `target op= value`.
    pub(super) fn update(
        &mut self,
        target: Operand,
        op: Operator,
        operator: Span,
        value: Operand,
    ) -> (Operation, ExprId) {
        if is_temporal(target.ty) {
            let value = self.for_arithmetic(value, target.ty.typed());
            let (op, result) = self.temporal(op, operator, target, value);
            if result != TypeId::ERROR && Ty::Typed(result) != target.ty {
                let (result, wanted) = (self.program.type_name(result), self.described(target.ty));
                self.report(types::error(operator, format!("this gives `{result}`, and its left side is {wanted}")));
            }
            return (op, value.id);
        }
        let ty = self.require_for_operator(class_of(operation(op)), target.ty.provisional(), operator);
        match op {
            Operator::Plain(op) if op.takes_count() => self.any_integer(value, "a count of bits"),
            _ => self.coerce(value, ty, None),
        };
        (operation(op), value.id)
    }

    /// Types the right operand of an operation on a time or a duration. A number has its default type there.
    fn temporal(&mut self, op: Operator, operator: Span, left: Operand, right: Operand) -> (Operation, TypeId) {
        let types = [left.ty.provisional(), self.by_default(right)];
        temporal(op, types[0], types[1]).unwrap_or_else(|| {
            if !types.contains(&TypeId::ERROR) {
                self.report(self.no_temporal(op, operator, left, right));
            }
            (operation(op), TypeId::ERROR)
        })
    }

    #[cold]
    fn no_temporal(&self, op: Operator, operator: Span, left: Operand, right: Operand) -> Diagnostic {
        use BinaryOp::*;
        let either = |test: &dyn Fn(Ty) -> bool| test(left.ty) || test(right.ty);
        let has_time = either(&|ty| ty == Ty::Typed(TypeId::TIME));
        let help = match op {
            _ if either(&|ty| self.program.types.content(ty.provisional()).is_some()) => {
                "it may be `none`: give it a default with `??`, or look inside with `if let`"
            }
            Operator::Plain(Add | Sub | Rem | Min | Max) if either(&|ty| matches!(ty, Ty::Number(_))) => {
                "give the number a unit, as in `5s` or `250ms`"
            }
            Operator::Plain(Add) if left.ty == right.ty => "add a `duration` to a `time`, or subtract two times",
            Operator::Plain(Add) if left.ty == Ty::Typed(TypeId::DURATION) && has_time => "write the `time` first",
            Operator::Plain(Mul | Div)
                if !has_time && either(&|ty| self.program.types.contents(ty.provisional()).has_float) =>
            {
                "a `duration` scales only by an `i64`; `seconds` in `std.calendar` makes it a float"
            }
            Operator::Plain(Mul | Div) if !has_time && left.ty != right.ty => {
                "a `duration` scales by an `i64`: write `n as i64`"
            }
            _ => "`as i64` gives the nanoseconds of a `time` or a `duration`",
        };
        let (x, y) = (self.described(left.ty), self.described(right.ty));
        let error = types::error(operator, format!("{} does not take {x} and {y}", quoted(self.text(operator))));
        error.also(left.span, x).also(right.span, y).help(help)
    }

    fn arithmetic_type(&mut self, op: Operator, operator: Span, left: Operand, right: Operand) -> Ty {
        let types = [left.ty.provisional(), right.ty.provisional()];
        let is_logical = matches!(op, Operator::Plain(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor));
        if types[0] == types[1] || types.contains(&TypeId::ERROR) {
            return self.operands_type(left, right, operator);
        }
        if is_logical && types.contains(&TypeId::BOOL) {
            let (text, x, y) = (self.text(operator), self.described(left.ty), self.described(right.ty));
            let error = types::error(operator, format!("`{text}` does not take {x} and {y}"));
            let help = format!("`{text}` binds more tightly than a comparison: write `a {text} (b > c)`");
            self.report(error.also(left.span, x).also(right.span, y).help(help));
            return Ty::ERROR;
        }
        // The operator is then the mistake, and not that the types differ.
        let aggregate = types.into_iter().find(|&ty| self.program.types.scalar(ty).is_none());
        aggregate.map_or_else(|| self.operands_type(left, right, operator), Ty::Typed)
    }

    fn operands_type(&mut self, left: Operand, right: Operand, operator: Span) -> Ty {
        self.common(left, right, |checker| (operator, format!("the operands of {}", quoted(checker.text(operator)))))
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        operator: Span,
        left: ast::ExprId,
        right: ast::ExprId,
    ) -> Operand {
        let (mut left, mut right) = (self.expr(left), self.expr(right));
        self.offer(&mut left, right.ty);
        self.offer(&mut right, left.ty);
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        let capacities = self.capacity(left).zip(self.capacity(right)).filter(|_| is_equality);
        let kind = match capacities {
            Some(((_, false), (_, false))) => ExprKind::Equal(comparison, left.id, right.id),
            _ => {
                if let Some(((a, _), (b, _))) = capacities {
                    (left, right) = (self.widened(left, a.max(b)), self.widened(right, a.max(b)));
                }
                let mut ty = self.compared_type(left, right, operator);
                if !is_equality {
                    ty = self.require_for_operator(Class::Ordered, ty, operator);
                }
                let node = if self.program.types.scalar(ty).is_some() { ExprKind::Compare } else { ExprKind::Equal };
                node(comparison, self.coerce(left, ty, None), self.coerce(right, ty, None))
            }
        };
        let site = self.counted_site(operator);
        Operand::typed(self.push(kind, TypeId::BOOL, site), TypeId::BOOL, operator)
    }

    fn compared_type(&mut self, left: Operand, right: Operand, operator: Span) -> TypeId {
        match self.operands_type(left, right, operator) {
            Ty::None(Some(plain)) if left.ty.typed().is_some() || right.ty.typed().is_some() => {
                let (name, value) =
                    (self.program.type_name(plain), if left.ty.typed().is_some() { left } else { right });
                let error =
                    types::error(operator, format!("`{name}` is never `none`")).also(value.span, format!("`{name}`"));
                self.report(error.help(format!("declare it as `{name}?` if it can be missing")));
                TypeId::ERROR
            }
            ty => self.default_type(Operand { ty, span: left.span.to(right.span), ..left }),
        }
    }

    /// For a typed text, its capacity and whether it is optional.
    fn capacity(&self, operand: Operand) -> Option<(u32, bool)> {
        let ty = operand.ty.typed()?;
        let content = self.program.types.content(ty);
        if let Type::Text(capacity) = self.program[content.unwrap_or(ty)] {
            Some((capacity, content.is_some()))
        } else {
            None
        }
    }
}
