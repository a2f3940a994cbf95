//! Constant expressions: the check `constant`.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Checker;
use super::classes::Class;
use super::context::Mode;
use super::operands::{Operand, Ty, Untyped};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::l1::evaluate::{Cause, Evaluator, Stop};
use crate::l1::fold::{self, Folder};
use crate::l1::graph::{Edge, Graph};
use crate::l1::{Constant, ConstantId, ExprId, ExprKind, Item, TypeId, TypedName, Value};
use crate::scalar::Fault;
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind};

/// The operators and statements that all of a program's constants may run.
pub const MAX_OPERATIONS: u64 = 100_000_000;
pub const FIRST_VALUE: &str = "a state field's first value";
pub const LOOP_BOUND: &str = "a loop's bound";
pub const PATTERN: &str = "a pattern";
const VALUE: &str = "a constant's value";

pub struct Constants {
    evaluator: Evaluator,
    has_run_out: bool,
    /// How each acts in an expression. Without a value it has only its type.
    pub uses: IndexVec<ConstantId, (Ty, bool)>,
    /// For each constant whose value lost a fraction, the `/` that dropped it.
    pub truncated: FxHashMap<ConstantId, Span>,
}

impl Constants {
    pub fn new(evaluator: Evaluator) -> Constants {
        Constants { evaluator, has_run_out: false, uses: IndexVec::new(), truncated: FxHashMap::default() }
    }
}

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Constant, span, message)
}

fn is_constant(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Const { .. })
}

impl Checker<'_> {
    /// Evaluates the user's constants, each after those that it names, so that a long chain of them needs no stack.
    pub(super) fn evaluate_constants(&mut self) {
        let (ast, mut edges) = (self.ast, Vec::new());
        for item in self.own_items() {
            let ItemKind::Const { value, .. } = ast[item].kind else { continue };
            let parts = ast.exprs.raw[..=value.index()].iter().rev();
            for expr in parts.take_while(|expr| ast[item].span.contains(expr.span)) {
                if let ast::ExprKind::Name(symbol) = expr.kind
                    && let Some(other) = self.peek_path(self.items[item].file, &[ast::Name { symbol, span: expr.span }])
                {
                    edges.push(Edge { from: item.index(), to: other.index(), span: expr.span });
                }
            }
        }
        let (order, cycles) = Graph::new(ast.items.len(), edges).post_order();
        for cycle in cycles {
            let (name, first) = (|node| self.text(ast[ItemId::new(node)].name.span), cycle.first());
            let error = error(first.span, format!("the constant `{}` depends on itself", name(first.from)));
            self.report(cycle.explain(error, "needs", name));
            self.items[first.from].result = Some(None);
        }
        for item in order.into_iter().map(ItemId::new).filter(|&item| is_constant(&ast[item].kind)) {
            if !self.sources[self.items[item].file].is_standard() {
                self.constant_item(item, ast[item].name.span);
            }
        }
    }

    /// The constant that an item declares. `span` is the name that needs it.
    pub(super) fn constant_item(&mut self, item: ItemId, span: Span) -> Option<ConstantId> {
        let ItemKind::Const { ty, value } = self.ast[item].kind else { return None };
        let constant = self.demand_item(item, span, |checker| Some(Item::Constant(checker.constant(item, ty, value))));
        if let Item::Constant(id) = constant? { Some(id) } else { None }
    }

    fn constant(&mut self, item: ItemId, written: Option<ast::TypeId>, value: ast::ExprId) -> ConstantId {
        let declared = written.map(|written| self.resolve_type(written));
        let (mut ty, mut acts_as, mut root) = (TypeId::ERROR, Ty::ERROR, None);
        let value = self.evaluate(VALUE, |checker| {
            let operand = checker.expr(value);
            ty = declared.unwrap_or_else(|| checker.default_type(operand));
            acts_as = if declared.is_none() { operand.ty } else { Ty::Typed(ty) };
            *root.insert(checker.coerce(operand, ty, None))
        });
        let acts_as = match (acts_as, &value) {
            // From here on it stands for a literal, so it is large only if its value is.
            (Ty::Number(number), Some(value)) if !number.has_call => Ty::Number(Untyped {
                is_large: ty == TypeId::U64 && value.bits() > i64::MAX as u64,
                is_quotient: number.is_quotient && !number.is_float,
                ..number
            }),
            (Ty::Text(_), Some(value)) => Ty::Text(value.text().len() as u32),
            (Ty::Number(_) | Ty::Text(_), None) => Ty::ERROR,
            _ => Ty::Typed(ty),
        };
        let id = self.constants.uses.push((acts_as, value.is_some()));
        let is_integer = Class::Integer.admits(&self.program.types, ty) && value.is_some();
        if let Some(division) = root.filter(|_| is_integer).and_then(|root| self.truncation(root)) {
            self.constants.truncated.insert(id, division);
        }
        let (declaration, is_untyped) = (self.item_declaration(item), !matches!(acts_as, Ty::Typed(_)));
        if let Some(index) = &mut self.index {
            let value = value.as_ref().map(|value| self.program.value_text(value, ty));
            index.declarations.push(TypedName { name: declaration.span, ty: self.program.type_name(ty), value });
        }
        self.program.constants.push(Constant { declaration, ty, is_untyped, value: value.unwrap_or_default() });
        self.made.push((item, Item::Constant(id)));
        id
    }

    /// The `/` that dropped a fraction on the way to an expression's value, if that is known without running anything.
    pub(super) fn truncation(&self, expr: ExprId) -> Option<Span> {
        let mut folder = Folder::new(&self.program, &self.constants.truncated);
        folder.expr(expr).and(folder.truncation)
    }

    /// Checks something that must be constant. `purpose` says what it is for. It has no result if it has an error.
    pub(super) fn as_constant<T>(&mut self, purpose: &'static str, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let (mode, spoilt) =
            (Mode::Constant { purpose, first_local: self.program.locals.next_idx() }, self.here.spoilt);
        let result = self.in_mode(mode, check);
        (result, self.here.spoilt == spoilt)
    }

    pub(super) fn evaluate(&mut self, purpose: &'static str, check: impl FnOnce(&mut Self) -> ExprId) -> Option<Value> {
        let (expr, is_sound) = self.as_constant(purpose, check);
        if is_sound { self.run_constant(expr) } else { None }
    }

    /// The value of a constant expression that has no errors.
    pub(super) fn run_constant(&mut self, expr: ExprId) -> Option<Value> {
        if let ExprKind::Const(bits, _) = self.program[expr].kind {
            return Some(Value::Scalar(bits));
        }
        let stop = match self.constants.evaluator.expression(&self.program, expr) {
            Ok(value) => return Some(value),
            Err(stop) => stop,
        };
        if !matches!(stop.cause, Cause::Fault(_)) && std::mem::replace(&mut self.constants.has_run_out, true) {
            self.spoil();
            return None;
        }
        self.fail(self.stopped(&stop))
    }

    #[cold]
    fn stopped(&self, stop: &Stop) -> Diagnostic {
        const MAX_SHOWN_CALLS: usize = 4;
        let mut trail = [stop.span].into_iter().chain(stop.calls.iter().copied());
        let outermost = trail.clone().next_back().unwrap_or(stop.span);
        let Cause::Fault(fault) = stop.cause else {
            let (message, note) = match stop.cause {
                Cause::OutOfMemory => {
                    ("this constant needs too much memory", "constants may hold about 1 GiB at once".into())
                }
                _ => (
                    "this constant takes too long to compute",
                    format!(
                        "together, a program's constants may run {} operators and statements",
                        grouped(MAX_OPERATIONS)
                    ),
                ),
            };
            return Diagnostic::error(Check::Limit, outermost, message)
                .note(note)
                .help("compute it in an actor's `initially`");
        };
        let span = trail.find(|&span| !self.sources.file(span).is_standard()).unwrap_or(stop.span);
        let can_wrap = fault == Fault::Overflow && matches!(self.text(span), "+" | "-" | "*");
        let help = can_wrap.then(|| format!("use a wider type, or `{}%` to wrap around", self.text(span)));
        let cause = if fault == Fault::Assert { "an assertion does not hold" } else { fold::cause(fault) };
        let error = error(span, format!("this constant expression faults (`{}`)", fault.name())).label(cause);
        trail.rev().take(MAX_SHOWN_CALLS).fold(error.maybe_help(help), |error, call| error.also(call, "in this call"))
    }

    /// Reports something that is known only when the program runs, if it stands in a constant expression.
    pub(super) fn not_constant(&self, span: Span, what: &str) -> Option<Diagnostic> {
        let Mode::Constant { purpose, .. } = self.here.mode else { return None };
        let help = match purpose {
            LOOP_BOUND => Some("loop up to a constant, and leave early with `break`".into()),
            FIRST_VALUE => Some("assign it in the actor's `initially { … }`".into()),
            PATTERN => Some("a pattern binds no name: write `_` for any value, or compare with `if`".into()),
            _ => None,
        };
        Some(
            error(span, format!("{purpose} must be constant"))
                .label(format!("{what} is not constant"))
                .maybe_help(help),
        )
    }

    /// Notes something that is known only when the program runs, and that no constant may reach.
    pub(super) fn at_run_time(&mut self, span: Span, what: &str) {
        if let Some(error) = self.not_constant(span, what) {
            self.report(error);
        } else if let Some(routine) = self.runner() {
            self.routines[routine].first_variable.get_or_insert(span);
        }
    }

    pub(super) fn constant_of_type(&mut self, expr: ast::ExprId, ty: TypeId, purpose: &'static str) -> Option<Value> {
        self.evaluate(purpose, |checker| checker.expr_of_type(expr, ty, None))
    }

    pub(super) fn constant_integer(&mut self, expr: ast::ExprId, purpose: &'static str) -> Option<i128> {
        self.evaluate_integer(purpose, |checker| checker.expr(expr))
    }

    pub(super) fn evaluate_integer(
        &mut self,
        purpose: &'static str,
        check: impl FnOnce(&mut Self) -> Operand,
    ) -> Option<i128> {
        let mut ty = TypeId::ERROR;
        let value = self.evaluate(purpose, |checker| {
            let operand = check(checker);
            ty = checker.by_default(operand);
            checker.require(Class::Integer, ty, operand.span, || purpose.into());
            operand.id
        })?;
        Some(ty.primitive()?.to_integer(value.bits()))
    }
}
