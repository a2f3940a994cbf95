//! Constant expressions, array types and initial values: the check `constant`.

use super::types::{self, Class, Operand, Ty, Untyped};
use super::{Checker, UNKNOWN};
use crate::diagnostic::{Check, Diagnostic, counted, grouped};
use crate::interface::{Element, Shape};
use crate::l1::graph::{Edge, Graph};
use crate::l1::{ConstantId, ExprId, ExprKind, Init, Item, fold};
use crate::scalar::{Bits, Fault, Scalar};
use crate::source::Span;
use crate::syntax::ast::{self, ItemKind};

const LARGEST_ARRAY: u64 = 1 << 30;
/// Stands for the length of an array whose type has an error.
pub const UNKNOWN_LENGTH: u32 = 0;
pub const LOOP_BOUND: &str = "a loop's bound";

/// What the checker knows of a constant besides its type and value.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub has_value: bool,
    /// For one that is declared without a type.
    pub untyped: Option<Untyped>,
}

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Constant, span, message)
}

impl Checker<'_> {
    /// Evaluates every `const`, each after those that it names.
    pub(super) fn evaluate_constants(&mut self) {
        let constants = self.ast.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Const(constant) => Some(constant),
            _ => None,
        });
        let constants: Vec<_> = constants.collect();
        let mut edges = Vec::new();
        for (from, constant) in constants.iter().enumerate() {
            for expr in &self.ast.exprs[constant.exprs.clone()] {
                if let ast::ExprKind::Name(symbol) = expr.kind
                    && let Some(Item::Constant(to)) = self.peek_item(symbol)
                {
                    edges.push(Edge { from, to: to.index(), span: expr.span });
                }
            }
        }
        let (order, cycles) = Graph::new(constants.len(), edges).post_order();
        for cycle in cycles {
            let name = |node| &*self.program[ConstantId::new(node)].declaration.name;
            let error =
                error(cycle.first().span, format!("the constant `{}` depends on itself", name(cycle.first().from)));
            self.report(cycle.explain(error, "needs", name));
        }
        for node in order {
            self.constant(node.into(), constants[node]);
        }
    }

    fn constant(&mut self, id: ConstantId, constant: &ast::Const) {
        let (shape, value) = match &constant.ty {
            Some(ty) => {
                let shape = self.shape(ty);
                let value = self.constant_init(&constant.init, &shape, "a constant's value");
                (shape, value)
            }
            None => {
                let (ty, value) = self.untyped_constant(id, &constant.init);
                (Shape::from(ty), value.map(Init::Scalar))
            }
        };
        self.constant_states[id].has_value = value.is_some();
        let constant = &mut self.program.constants[id];
        (constant.shape, constant.value) = (shape, value.unwrap_or(Init::Scalar(0)));
    }

    fn untyped_constant(&mut self, id: ConstantId, init: &ast::Init) -> (Element, Option<Bits>) {
        let name = self.program[id].declaration.span;
        let (mut ty, mut untyped) = (UNKNOWN, None);
        let value = self.evaluate("a constant's value", |checker| {
            let operand = checker.scalar_init(init, name);
            match operand.ty {
                Ty::Untyped(kind) => untyped = Some(kind),
                Ty::Typed(UNKNOWN) => {}
                Ty::Typed(ty) => {
                    let (text, ty) = (checker.text(name), checker.program.type_name(ty));
                    let error = types::error(name, format!("the constant `{text}` needs its type"));
                    let error = error.also(operand.span, format!("this has type `{ty}`"));
                    let help = format!("write `const {text}: {ty} = …`");
                    checker.report(error.note("only a number that can take any type goes without one").help(help));
                }
            }
            ty = checker.by_default(operand);
        });
        // From here on it stands for a literal, so it is large only if its value is.
        let is_large = ty == Element::Scalar(Scalar::U64) && value.is_some_and(|bits| bits > i64::MAX as u64);
        self.constant_states[id].untyped = untyped.filter(|_| value.is_some()).map(|kind| Untyped {
            is_large,
            is_quotient: kind.is_quotient && !kind.is_float,
            ..kind
        });
        (if value.is_some() || untyped.is_none() { ty } else { UNKNOWN }, value)
    }

    /// Evaluates the last expression that `check` adds. `purpose` says what it is for.
    pub(super) fn evaluate(&mut self, purpose: &'static str, check: impl FnOnce(&mut Self)) -> Option<Bits> {
        self.unevaluated(Some(purpose), |checker| {
            let (first, spoilt) = (checker.program.exprs.next_idx(), checker.spoilt);
            check(checker);
            if checker.spoilt == spoilt { checker.value_of(first, checker.program.exprs.last_idx()) } else { None }
        })
    }

    /// The value of a constant expression without errors, whose parts run from `first` to `last`.
    pub(super) fn value_of(&mut self, first: ExprId, last: ExprId) -> Option<Bits> {
        if let ExprKind::Const(bits, _) = self.program[last].kind {
            return Some(bits);
        }
        fold::evaluate(&self.program, first, last).unwrap_or_else(|failure| {
            let message = format!("this constant expression faults (`{}`)", failure.fault.name());
            let can_wrap = failure.fault == Fault::Overflow && matches!(self.text(failure.span), "+" | "-" | "*");
            let help = can_wrap.then(|| format!("use a wider type, or `{}%` to wrap around", self.text(failure.span)));
            self.fail(error(failure.span, message).label(failure.cause()).maybe_help(help))
        })
    }

    /// Reports something that is known only when the program runs, if it stands in a constant expression.
    pub(super) fn not_constant(&mut self, span: Span, what: &str) {
        let Some(purpose) = self.constant_use else { return };
        let help = (purpose == LOOP_BOUND).then(|| "loop up to a constant, and leave early with `break`".into());
        let error = error(span, format!("{purpose} must be constant")).label(format!("{what} is not constant"));
        self.report(error.maybe_help(help));
    }

    pub(super) fn constant_of_type(&mut self, expr: ast::ExprId, ty: Element, purpose: &'static str) -> Option<Bits> {
        self.evaluate(purpose, |checker| _ = checker.expr_of_type(expr, ty, None))
    }

    pub(super) fn constant_integer(&mut self, expr: ast::ExprId, purpose: &'static str) -> Option<i128> {
        let mut ty = UNKNOWN;
        let value = self.evaluate(purpose, |checker| {
            let operand = checker.expr(expr);
            ty = checker.by_default(operand);
            checker.require(Class::Integer, ty, operand.span, || purpose.into());
        });
        value.map(|bits| ty.scalar().to_integer(bits))
    }

    fn length(&mut self, expr: ast::ExprId) -> Option<u64> {
        let length = self.constant_integer(expr, "an array's length")?;
        if length < 1 {
            let error = error(self.ast[expr].span, "an array has at least one element");
            return self.fail(error.label(format!("this is {length}")));
        }
        Some(length as u64)
    }

    pub(super) fn shape(&mut self, ty: &ast::Type) -> Shape {
        let element = self.scalar_type(ty.element);
        let mut size = u64::from(element.scalar().size());
        let lengths = self.ast[ty.lengths].iter().rev().map(|&expr| {
            let length = self.length(expr);
            size = size.saturating_mul(length.unwrap_or(1));
            length.and_then(|length| length.try_into().ok()).unwrap_or(UNKNOWN_LENGTH)
        });
        let lengths = lengths.collect();
        if size > LARGEST_ARRAY {
            let error = Diagnostic::error(Check::Limit, ty.span, "this array is larger than 1 GiB");
            self.errors.push(error.label(format!("{} bytes", grouped(size))));
        }
        Shape { element, lengths }
    }

    pub(super) fn constant_init(
        &mut self,
        init: &ast::Init,
        shape: &Shape,
        purpose: &'static str,
    ) -> Option<Init<Bits>> {
        self.init(init, &shape.lengths, &mut |checker, expr, fits| {
            checker.constant_of_type(expr, if fits { shape.element } else { UNKNOWN }, purpose)
        })
    }

    /// The value of `name`, which is declared without a type.
    pub(super) fn scalar_init(&mut self, init: &ast::Init, name: Span) -> Operand {
        if let &ast::Init::Expr(expr) = init {
            return self.expr(expr);
        }
        let help = format!("write the type of its elements and their number, as in `{}: [i64; 4]`", self.text(name));
        self.report(types::error(name, "an array needs its type").help(help));
        self.misfit(init, &mut |checker, expr, _| Some(checker.expr(expr)));
        self.unknown(name)
    }

    /// Checks an initial value against the lengths of its type. `scalar` checks one element, and is told whether the
    /// type has an element in that place.
    pub(super) fn init<T>(
        &mut self,
        init: &ast::Init,
        lengths: &[u32],
        scalar: &mut impl FnMut(&mut Self, ast::ExprId, bool) -> Option<T>,
    ) -> Option<Init<T>> {
        let (span, found, length, checked) = match (init, lengths) {
            (&ast::Init::Expr(expr), []) => return scalar(self, expr, true).map(Init::Scalar),
            (&ast::Init::Expr(expr), &[length, ..]) => {
                let help =
                    format!("write each element, or `[value; {length}]` for {}", counted(length as usize, "equal one"));
                self.report(types::error(self.ast[expr].span, "expected an array in brackets").help(help));
                self.misfit(init, scalar);
                return None;
            }
            (&ast::Init::List(span, _) | &ast::Init::Repeat(span, ..), []) => {
                self.report(types::error(span, "expected a scalar, found an array"));
                self.misfit(init, scalar);
                return None;
            }
            (ast::Init::List(span, elements), [length, inner @ ..]) => {
                let checked: Vec<_> = elements.iter().map(|element| self.init(element, inner, scalar)).collect();
                (span, elements.len() as u64, *length, checked.into_iter().collect::<Option<_>>().map(Init::List))
            }
            (ast::Init::Repeat(span, element, count), [length, inner @ ..]) => {
                let checked = self.init(element, inner, scalar);
                (span, self.length(*count)?, *length, checked.map(|element| Init::Repeat(Box::new(element), *length)))
            }
        };
        if length != UNKNOWN_LENGTH && found != u64::from(length) {
            let message = format!("expected {}, found {found}", counted(length as usize, "element"));
            return self.fail(types::error(*span, message));
        }
        checked.filter(|_| length != UNKNOWN_LENGTH)
    }

    /// Looks for other errors in a value that has the wrong shape.
    fn misfit<T>(&mut self, init: &ast::Init, scalar: &mut impl FnMut(&mut Self, ast::ExprId, bool) -> Option<T>) {
        match init {
            &ast::Init::Expr(expr) => drop(scalar(self, expr, false)),
            ast::Init::List(_, elements) => {
                for element in elements {
                    self.misfit(element, scalar);
                }
            }
            ast::Init::Repeat(_, element, count) => {
                self.misfit(element, scalar);
                self.length(*count);
            }
        }
    }
}
