//! Literals and operators.

use smallvec::SmallVec;

use super::types::{self, BOOL, Class, Operand, Ty, Untyped, can_cast};
use super::{Checker, UNKNOWN};
use crate::diagnostic::quoted;
use crate::interface::Element;
use crate::l1::{Choice, ExprId, ExprKind, Link, LinkKind, List};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar, UnaryOp};
use crate::source::Span;
use crate::syntax::Number;
use crate::syntax::ast::{self, Prefix};
use crate::syntax::list::Mark;

/// A chain that is being built. Its links so far are the last ones pushed.
pub struct OpenChain {
    /// The first operand's id, with the type and span of the value so far.
    value: Operand,
    mark: Mark,
}

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ast::ExprId) -> Operand {
        let ast::Expr { kind, span } = self.ast[id];
        let operand = match kind {
            ast::ExprKind::Number(number) => self.number(number, false, span),
            ast::ExprKind::Negative(number) => self.number(number, true, span),
            ast::ExprKind::Bool(value) => self.literal(value.into(), BOOL, Ty::Typed(BOOL), span),
            ast::ExprKind::Name(_) | ast::ExprKind::Path(_) | ast::ExprKind::Index(..) => self.load(id),
            ast::ExprKind::Call(name, arguments) => self.call(name, arguments, span),
            ast::ExprKind::Parenthesised(inner) => self.expr(inner),
            ast::ExprKind::Prefix(prefix, operand) => {
                self.prefixed(prefix, operand, Span { end: span.start + 1, ..span })
            }
            ast::ExprKind::Chain(first, links) => self.chain(first, links),
            ast::ExprKind::Compare { comparison, operator, left, right } => {
                self.compare(comparison, operator, left, right)
            }
            ast::ExprKind::All(operands) => self.logical(ExprKind::All, operands, span),
            ast::ExprKind::Any(operands) => self.logical(ExprKind::Any, operands, span),
            ast::ExprKind::If(choices, otherwise) => self.choice(choices, otherwise),
        };
        Operand { span, ..operand }
    }

    /// `cause` is where the type is declared.
    pub(super) fn expr_of_type(&mut self, id: ast::ExprId, ty: Element, cause: Option<Span>) -> ExprId {
        let operand = self.expr(id);
        self.coerce(operand, ty, cause)
    }

    /// An index or a count, which may have any integer type.
    pub(super) fn any_integer(&mut self, operand: Operand, subject: &str) -> ExprId {
        let ty = self.by_default(operand);
        self.require(Class::Integer, ty, operand.span, || subject.into());
        operand.id
    }

    /// `held_as` is the type of the bits, which an untyped literal gives up when it is settled.
    pub(super) fn literal(&mut self, bits: Bits, held_as: Element, ty: Ty, span: Span) -> Operand {
        let site = self.site(span);
        Operand { id: self.push(ExprKind::Const(bits, None), held_as, site), ty, span }
    }

    pub(super) fn number(&mut self, number: Number, is_negative: bool, span: Span) -> Operand {
        let float = |value: f64| (Scalar::F64, if is_negative { -value } else { value }.to_bits());
        let (held_as, bits) = match number {
            Number::Integer(value) if !is_negative => {
                (if (value as i64) < 0 { Scalar::U64 } else { Scalar::I64 }, value)
            }
            Number::Integer(value) if value <= i64::MIN.unsigned_abs() => (Scalar::I64, value.wrapping_neg()),
            Number::Integer(value) => float(value as f64),
            Number::Huge(value) | Number::Float(value) => float(value),
        };
        let untyped = Untyped {
            is_float: matches!(number, Number::Float(_)),
            is_large: held_as != Scalar::I64 && !is_negative,
            is_quotient: false,
        };
        self.literal(bits, Element::Scalar(held_as), Ty::Untyped(untyped), span)
    }

    fn prefixed(&mut self, prefix: Prefix, operand: ast::ExprId, operator: Span) -> Operand {
        let operand = self.expr(operand);
        match prefix {
            Prefix::Minus => self.unary(UnaryOp::Neg, Class::SignedOrFloat, operand, operator),
            Prefix::Tilde => self.unary(UnaryOp::Not, Class::Integer, operand, operator),
            Prefix::Bang => self.unary(UnaryOp::Not, Class::Bool, operand, operator),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, class: Class, operand: Operand, operator: Span) -> Operand {
        let keeps_untyped = matches!(op, UnaryOp::Neg | UnaryOp::Not | UnaryOp::Abs) && class != Class::Bool;
        let ty = match operand.ty {
            Ty::Untyped(_) if keeps_untyped => operand.ty,
            _ => {
                let ty = self.by_default(operand);
                Ty::Typed(match self.require_for_operator(class, ty, operator) {
                    Element::Scalar(scalar) => Element::Scalar(op.result(scalar)),
                    unknown => unknown,
                })
            }
        };
        let site = self.counted_site(operator);
        Operand { id: self.push(ExprKind::Unary(op, operand.id), ty.or_default(), site), ty, span: operator }
    }

    fn chain(&mut self, first: ast::ExprId, links: List<ast::Link>) -> Operand {
        let first = self.expr(first);
        let mut chain = self.open(first);
        for &ast::Link { kind, operator } in &self.ast[links] {
            match kind {
                ast::LinkKind::Binary(op, right) => {
                    let right = self.expr(right);
                    self.binary(&mut chain, op, operator, right);
                }
                ast::LinkKind::Cast(ty) => self.cast(&mut chain, LinkKind::Cast, operator, ty),
                ast::LinkKind::Wrap(ty) => self.cast(&mut chain, LinkKind::Wrap, operator, ty),
            }
        }
        self.close(&chain)
    }

    pub(super) fn open(&self, first: Operand) -> OpenChain {
        OpenChain { value: first, mark: self.program.links.begin() }
    }

    pub(super) fn close(&mut self, chain: &OpenChain) -> Operand {
        let Some(&mut last) = self.program.links.since(chain.mark).last_mut() else { return chain.value };
        let links = self.program.links.finish(chain.mark);
        Operand { id: self.push(ExprKind::Chain(chain.value.id, links), last.ty, last.site), ..chain.value }
    }

    /// Gives the value so far a type. If it had none, it becomes the first operand of what remains.
    fn coerce_chain(&mut self, chain: &mut OpenChain, ty: Element) {
        if let Ty::Untyped(_) = chain.value.ty {
            let so_far = self.close(chain);
            chain.value = Operand::typed(self.coerce(so_far, ty, None), ty, so_far.span);
        }
    }

    fn link(&mut self, chain: &mut OpenChain, kind: LinkKind, ty: Ty, operator: Span, last: Span) {
        let site = self.counted_site(operator);
        self.program.links.push(Link { kind, ty: ty.or_default(), site });
        (chain.value.ty, chain.value.span) = (ty, chain.value.span.to(last));
    }

    pub(super) fn binary(&mut self, chain: &mut OpenChain, op: BinaryOp, operator: Span, right: Operand) {
        let shared = if op.takes_count() {
            self.any_integer(right, "a count of bits");
            let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
            if is_shift { chain.value.ty } else { Ty::Typed(chain.value.ty.or_default()) }
        } else {
            self.operands_type(chain.value, right, operator)
        };
        let ty = match shared {
            Ty::Untyped(untyped) => {
                let is_quotient = untyped.is_quotient || op == BinaryOp::Div && !untyped.is_float;
                Ty::Untyped(Untyped { is_quotient, ..untyped })
            }
            Ty::Typed(ty) => {
                let ty = self.require_for_operator(Class::of_binary(op), ty, operator);
                self.coerce_chain(chain, ty);
                if !op.takes_count() {
                    self.coerce(right, ty, None);
                }
                Ty::Typed(ty)
            }
        };
        self.link(chain, LinkKind::Binary(op, right.id), ty, operator, right.span);
    }

    fn operands_type(&mut self, left: Operand, right: Operand, operator: Span) -> Ty {
        self.common(left, right, |checker| (operator, format!("the operands of {}", quoted(checker.text(operator)))))
    }

    fn cast(&mut self, chain: &mut OpenChain, kind: LinkKind, operator: Span, target: ast::Name) {
        let (from, to) = (chain.value.ty.or_default(), self.scalar_type(target));
        self.coerce_chain(chain, from);
        if let LinkKind::Wrap = kind {
            self.require_for_operator(Class::Integer, from, operator);
            self.require(Class::Integer, to, target.span, || "the type after `as%`".into());
        } else if !can_cast(from, to) {
            let (from_name, to_name) = (self.program.type_name(from), self.program.type_name(to));
            let help = if to == BOOL {
                "compare instead, as in `x != 0`".into()
            } else {
                format!("go through an integer: `as i64 as {to_name}`")
            };
            self.report(
                types::error(operator, format!("`as` does not turn `{from_name}` into `{to_name}`")).help(help),
            );
        }
        self.link(chain, kind, Ty::Typed(to), operator, target.span);
    }

    fn compare(&mut self, comparison: Comparison, operator: Span, left: ast::ExprId, right: ast::ExprId) -> Operand {
        let (left, right) = (self.expr(left), self.expr(right));
        let mut ty = self.operands_type(left, right, operator).or_default();
        if !matches!(comparison, Comparison::Eq | Comparison::Ne) {
            ty = self.require_for_operator(Class::Number, ty, operator);
        }
        let kind = ExprKind::Compare(comparison, self.coerce(left, ty, None), self.coerce(right, ty, None));
        let site = self.counted_site(operator);
        Operand::typed(self.push(kind, BOOL, site), BOOL, operator)
    }

    fn logical(&mut self, node: fn(List<ExprId>) -> ExprKind, operands: List<ast::ExprId>, span: Span) -> Operand {
        let mark = self.program.operands.begin();
        for &operand in &self.ast[operands] {
            let operand = self.expr_of_type(operand, BOOL, None);
            self.program.operands.push(operand);
        }
        self.size += operands.len() as u64 - 1;
        let (operands, site) = (self.program.operands.finish(mark), self.site(span));
        Operand::typed(self.push(node(operands), BOOL, site), BOOL, span)
    }

    fn choice(&mut self, choices: List<ast::Branch<ast::ExprId>>, otherwise: ast::ExprId) -> Operand {
        let (mark, keyword) = (self.program.choices.begin(), self.ast[choices][0].keyword);
        let mut sides = SmallVec::<[Operand; 4]>::new();
        for choice in &self.ast[choices] {
            let site = self.counted_site(choice.keyword);
            let (condition, side) = (self.expr_of_type(choice.condition, BOOL, None), self.expr(choice.then));
            self.program.choices.push(Choice { condition, value: side.id, site });
            sides.push(side);
        }
        let otherwise = self.expr(otherwise);
        sides.push(otherwise);
        let ty = self.shared_type(&sides, "the sides of this `if`");
        if let Ty::Typed(ty) = ty {
            for side in sides {
                self.coerce(side, ty, None);
            }
        }
        let (choices, site) = (self.program.choices.finish(mark), self.site(keyword));
        Operand { id: self.push(ExprKind::If(choices, otherwise.id), ty.or_default(), site), ty, span: keyword }
    }

    /// The type that all the operands will share, without giving it to them.
    pub(super) fn shared_type(&mut self, operands: &[Operand], subject: &str) -> Ty {
        let witness = operands.iter().copied().reduce(|witness, next| {
            let ty = self.common(witness, next, |_| (next.span, subject.into()));
            Operand { ty, ..if let Ty::Typed(_) = witness.ty { witness } else { next } }
        });
        witness.map_or(Ty::Typed(UNKNOWN), |witness| witness.ty)
    }
}
