//! Expressions by their form: literals, arrays and logic here, and the rest in the siblings.

use super::classes::Class;
use super::context::Mode;
use super::deferred::Deferred;
use super::operands::{OpenArray, Operand, Ty};
use super::types::Dimension;
use super::{Checker, types};
use crate::l1::stack::with_room;
use crate::l1::{Argument, ExprId, ExprKind, List, TypeId, Value};
use crate::source::Span;
use crate::syntax::{BadDuration, ast};

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ast::ExprId) -> Operand {
        let ast::Expr { kind, span } = self.ast[id];
        let operand = match kind {
            ast::ExprKind::Number(number) => self.number(number, false, span),
            ast::ExprKind::Negative(number) => self.number(number, true, span),
            ast::ExprKind::Name(symbol) => self.load_name(ast::Name { symbol, span }),
            _ => with_room(|| self.compound(id)),
        };
        Operand { span, ..operand }
    }

    fn compound(&mut self, id: ast::ExprId) -> Operand {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            ast::ExprKind::Number(_) | ast::ExprKind::Negative(_) | ast::ExprKind::Name(_) => self.expr(id),
            ast::ExprKind::Bool(value) => self.literal(value.into(), TypeId::BOOL, Ty::Typed(TypeId::BOOL), span),
            ast::ExprKind::Duration(nanoseconds) => self.duration(nanoseconds, span),
            ast::ExprKind::Text(text) => self.text_literal(self.ast[text].as_bytes(), span),
            ast::ExprKind::Call(..) | ast::ExprKind::Postfix(..) => {
                let named = self.named(id);
                self.value_of(named, span)
            }
            ast::ExprKind::Parenthesised(inner) => self.expr(inner),
            ast::ExprKind::Array(elements) => self.array(elements, span),
            ast::ExprKind::Repeat(element, length) => self.repeat(element, length, span),
            ast::ExprKind::Prefix(prefix, operand) => {
                self.prefixed(prefix, operand, Span { end: span.start + 1, ..span })
            }
            ast::ExprKind::Chain(first, links) => self.chain(first, links),
            ast::ExprKind::Coalesce(operands) => self.coalesce(&self.ast[operands], span),
            ast::ExprKind::Compare { comparison, operator, left, right } => {
                self.compare(comparison, operator, left, right)
            }
            ast::ExprKind::All(operands) => self.logical(ExprKind::All, "&&", operands, span),
            ast::ExprKind::Any(operands) => self.logical(ExprKind::Any, "||", operands, span),
            ast::ExprKind::If(choices, otherwise) => self.choice(&self.ast[choices], otherwise),
            ast::ExprKind::Match(subject, arms) => self.match_value(subject, &self.ast[arms], span),
            ast::ExprKind::Error => self.unknown(span),
        }
    }

    /// `cause` is where the type is declared.
    pub(super) fn expr_of_type(&mut self, id: ast::ExprId, ty: TypeId, cause: Option<Span>) -> ExprId {
        let operand = self.expr(id);
        self.coerce(operand, ty, cause)
    }

    /// An index or a count, which may have any integer type.
    pub(super) fn any_integer(&mut self, operand: Operand, subject: &str) -> ExprId {
        let ty = self.by_default(operand);
        self.require(Class::Integer, ty, operand.span, || subject.into());
        operand.id
    }

    pub(super) fn text_literal(&mut self, bytes: &[u8], span: Span) -> Operand {
        self.known(Value::Text(bytes.into()), Ty::Text(bytes.len() as u32), span)
    }

    fn duration(&mut self, nanoseconds: Result<i64, BadDuration>, span: Span) -> Operand {
        let (flaw, note) = match nanoseconds {
            Ok(count) => return self.literal(count as u64, TypeId::DURATION, Ty::Typed(TypeId::DURATION), span),
            Err(BadDuration::Fractional) => ("is no whole number of nanoseconds", "a `duration` counts nanoseconds"),
            Err(BadDuration::TooLong) => ("does not fit `duration`", "the longest `duration` is about 292 years"),
        };
        self.report(types::error(span, format!("`{}` {flaw}", self.text(span))).note(note));
        self.unknown(span)
    }

    fn array(&mut self, elements: List<ast::ExprId>, span: Span) -> Operand {
        let mut elements: Vec<_> = self.ast[elements].iter().map(|&element| self.expr(element)).collect();
        let mark = self.program.arguments.begin();
        for (position, element) in (0..).zip(&elements) {
            self.program.arguments.push(Argument { position, value: element.id });
        }
        let kind = ExprKind::Aggregate(self.program.arguments.finish(mark));
        let (element, extent) =
            (self.shared_type(&mut elements, "the elements of this array"), (elements.len() as u64, None));
        self.open_array(kind, element, extent, elements, span)
    }

    fn repeat(&mut self, element: ast::ExprId, length: ast::ExprId, span: Span) -> Operand {
        match (self.expr(element), self.extent(length)) {
            (element, Some(extent)) => {
                self.open_array(ExprKind::Repeat(element.id), element.ty, extent, vec![element], span)
            }
            _ => self.unknown(span),
        }
    }

    /// Even with typed elements its type is open, since its place may call for optionals, or for an enum as the index.
    fn open_array(
        &mut self,
        kind: ExprKind,
        element: Ty,
        extent: Dimension,
        elements: Vec<Operand>,
        span: Span,
    ) -> Operand {
        if element == Ty::ERROR {
            return self.unknown(span);
        }
        let ty = Ty::Array(self.open_arrays.push(OpenArray { element, extent }));
        let array = self.push_uncounted(kind, ty, span);
        self.deferred.insert(array.id, Deferred::Elements(elements));
        array
    }

    fn logical(
        &mut self,
        node: fn(List<ExprId>) -> ExprKind,
        operator: &'static str,
        operands: List<ast::ExprId>,
        span: Span,
    ) -> Operand {
        let mark = self.program.operands.begin();
        for (index, &operand) in self.ast[operands].iter().enumerate() {
            let mode = if index == 0 { Mode::Always } else { Mode::Conditionally(operator) };
            let operand = self.in_mode(mode, |checker| checker.expr_of_type(operand, TypeId::BOOL, None));
            self.program.operands.push(operand);
        }
        self.here.size += operands.len() as u64 - 1;
        let (operands, site) = (self.program.operands.finish(mark), self.site(span));
        Operand::typed(self.push(node(operands), TypeId::BOOL, site), TypeId::BOOL, span)
    }
}
