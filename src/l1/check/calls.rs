//! Calls of functions and built-ins, lists of arguments, and the check `recursion`.

use super::types::{self, Class, Operand, Slot};
use super::{Checker, UNKNOWN};
use crate::diagnostic::{Check, Diagnostic, counted};
use crate::interface::{Element, ExternId};
use crate::l1::graph::{Edge, Graph};
use crate::l1::{ExprId, ExprKind, Item, List, RoutineId, RoutineKind};
use crate::scalar::{BinaryOp, Scalar, UnaryOp};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

#[derive(Clone, Copy)]
enum BuiltIn {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Len,
    Step,
}

const BUILT_INS: [(&str, BuiltIn); 18] = [
    ("min", BuiltIn::Binary(BinaryOp::Min)),
    ("max", BuiltIn::Binary(BinaryOp::Max)),
    ("abs", BuiltIn::Unary(UnaryOp::Abs)),
    ("sqrt", BuiltIn::Unary(UnaryOp::Sqrt)),
    ("floor", BuiltIn::Unary(UnaryOp::Floor)),
    ("ceil", BuiltIn::Unary(UnaryOp::Ceil)),
    ("round", BuiltIn::Unary(UnaryOp::Round)),
    ("is_nan", BuiltIn::Unary(UnaryOp::IsNan)),
    ("is_finite", BuiltIn::Unary(UnaryOp::IsFinite)),
    ("popcount", BuiltIn::Unary(UnaryOp::Popcount)),
    ("leading_zeros", BuiltIn::Unary(UnaryOp::LeadingZeros)),
    ("trailing_zeros", BuiltIn::Unary(UnaryOp::TrailingZeros)),
    ("rotl", BuiltIn::Binary(BinaryOp::Rotl)),
    ("rotr", BuiltIn::Binary(BinaryOp::Rotr)),
    ("to_bits", BuiltIn::Unary(UnaryOp::ToBits)),
    ("from_bits", BuiltIn::Unary(UnaryOp::FromBits)),
    ("len", BuiltIn::Len),
    ("step", BuiltIn::Step),
];

fn built_in(name: &str) -> Option<BuiltIn> {
    BUILT_INS.iter().find(|&&(text, _)| text == name).map(|&(_, built_in)| built_in)
}

/// Advice on a function that L1 lacks.
fn substitute(name: &str) -> Option<String> {
    let from_c = |parameters| format!("the C math library has it: declare `extern fn {name}({parameters}) -> f64`");
    match name {
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "tanh" | "exp" | "log" | "log2" | "log10" => {
            Some(from_c("x: f64"))
        }
        "pow" | "atan2" | "hypot" | "fmod" => Some(from_c("x: f64, y: f64")),
        "print" | "println" | "printf" => Some("a program shows its results with `emit`".into()),
        _ => Scalar::from_name(name).map(|scalar| format!("a cast is written `x as {scalar}`")),
    }
}

impl Checker<'_> {
    pub(super) fn call(&mut self, name: Name, arguments: List<ast::ExprId>, span: Span) -> Operand {
        let (kind, ty) = match self.peek_item(name.symbol) {
            Some(Item::Function(callee)) => {
                self.calls.extend(self.routine.map(|from| Edge {
                    from: from.index(),
                    to: callee.index(),
                    span: name.span,
                }));
                let arguments = self.arguments(name, self.routine_slots[callee], arguments);
                (ExprKind::Call(callee, arguments), self.result_of(callee).unwrap_or(UNKNOWN))
            }
            Some(Item::Extern(callee)) => {
                let arguments = self.arguments(name, self.extern_slots[callee], arguments);
                let result = self.program[callee].result.or_else(|| {
                    let error = types::error(span, format!("`{}` has no result", self.text(name.span)));
                    self.fail(error.also(self.program[callee].declaration.span, "declared without `->`"))
                });
                (ExprKind::CallExtern(callee, arguments), result.unwrap_or(UNKNOWN))
            }
            _ => return self.call_built_in(name, arguments, span),
        };
        self.item(name.symbol);
        self.not_constant(span, "the result of a function");
        let site = self.counted_site(name.span);
        Operand::typed(self.push(kind, ty, site), ty, span)
    }

    pub(super) fn result_of(&self, routine: RoutineId) -> Option<Element> {
        if let RoutineKind::Function { result } = self.program[routine].kind { Some(result) } else { None }
    }

    /// Whether a call of that name gives a value.
    pub(super) fn is_function(&self, name: Name) -> bool {
        matches!(self.peek_item(name.symbol), Some(Item::Function(_) | Item::Extern(_)))
            || built_in(self.text(name.span)).is_some()
    }

    fn call_built_in(&mut self, name: Name, arguments: List<ast::ExprId>, span: Span) -> Operand {
        let error = match (built_in(self.text(name.span)), &self.ast[arguments]) {
            (Some(BuiltIn::Unary(op)), &[operand]) => {
                let operand = self.expr(operand);
                return self.unary(op, Class::of_unary(op), operand, name.span);
            }
            (Some(BuiltIn::Binary(op)), &[left, right]) => {
                let (left, right) = (self.expr(left), self.expr(right));
                let mut chain = self.open(left);
                self.binary(&mut chain, op, name.span, right);
                return self.close(&chain);
            }
            (Some(BuiltIn::Len), &[array]) => return self.len(array, span),
            (Some(BuiltIn::Step), []) => {
                self.not_constant(span, "`step()`");
                let (ty, site) = (Element::Scalar(Scalar::U64), self.site(name.span));
                return Operand::typed(self.push(ExprKind::Step, ty, site), ty, span);
            }
            (Some(BuiltIn::Step), _) => self.wrong_count(name, 0, arguments.len()),
            (Some(BuiltIn::Binary(_)), _) => self.wrong_count(name, 2, arguments.len()),
            (Some(_), _) => self.wrong_count(name, 1, arguments.len()),
            (None, _) => self.no_function(name),
        };
        self.report(error);
        self.stray_arguments(arguments);
        self.unknown(span)
    }

    fn no_function(&self, name: Name) -> Diagnostic {
        let is_function = |item| matches!(item, Item::Function(_) | Item::Extern(_));
        let text = self.text(name.span);
        let help = match self.peek_item(name.symbol) {
            Some(Item::Stream(_)) => Some(format!("to write a record, use `emit({text}(…))`")),
            Some(Item::Actor(_)) => Some(format!("to send it a message, use `forward({text}, Message(…))`")),
            _ => substitute(text),
        };
        self.unresolved(name, "function", is_function, BUILT_INS.map(|(text, _)| text)).maybe_help(help)
    }

    /// The callee of a call that stands as a statement.
    pub(super) fn procedure(&mut self, name: Name) -> Option<ExternId> {
        let error = match self.item(name.symbol) {
            Some(Item::Extern(callee)) => return Some(callee),
            _ if self.is_function(name) => {
                super::names::error(name.span, format!("`{}` is not an `extern fn`", self.text(name.span)))
                    .note("only a call of an `extern fn` is a statement: any other does nothing but give its result")
                    .help("use the result, as in `let x = …`")
            }
            _ => self.no_function(name),
        };
        self.fail(error)
    }

    fn wrong_count(&self, name: Name, wanted: usize, given: usize) -> Diagnostic {
        let message = format!("`{}` takes {}, not {given}", self.text(name.span), counted(wanted, "argument"));
        types::error(name.span, message)
    }

    /// Checks the arguments of a call, a message or a record.
    pub(super) fn arguments(&mut self, name: Name, slots: List<Slot>, arguments: List<ast::ExprId>) -> List<ExprId> {
        if slots.len() != arguments.len() {
            let declared = self.slots[slots].iter().map(|slot| slot.span).reduce(Span::to);
            let error = self.wrong_count(name, slots.len(), arguments.len());
            self.report(declared.into_iter().fold(error, |error, span| error.also(span, "declared here")));
            self.stray_arguments(arguments);
            return List::EMPTY;
        }
        let mark = self.program.operands.begin();
        for (index, &argument) in self.ast[arguments].iter().enumerate() {
            let slot = self.slots[slots][index];
            let argument = self.expr_of_type(argument, slot.ty, Some(slot.span));
            self.program.operands.push(argument);
        }
        self.program.operands.finish(mark)
    }

    /// Looks for other errors in arguments that have nowhere to go.
    pub(super) fn stray_arguments(&mut self, arguments: List<ast::ExprId>) {
        for &argument in &self.ast[arguments] {
            self.expr(argument);
        }
    }

    /// Rejects cycles of calls, and adds to the size of each routine those of its callees.
    pub(super) fn expand_calls(&mut self) {
        let graph = Graph::new(self.program.routines.len(), std::mem::take(&mut self.calls));
        let (order, cycles) = graph.post_order();
        for cycle in &cycles {
            let name = |node| &*self.program[RoutineId::new(node)].declaration.name;
            let message = format!("the function `{}` calls itself", name(cycle.first().from));
            let error = cycle.explain(Diagnostic::error(Check::Recursion, cycle.first().span, message), "calls", name);
            self.report(error.help("every step must end, so there is no recursion: use a `for` loop"));
        }
        if cycles.is_empty() {
            let routines = &mut self.program.routines.raw;
            for node in order {
                let callees = graph.edges_from(node).iter().map(|call| routines[call.to].size);
                routines[node].size = callees.fold(routines[node].size, u64::saturating_add);
            }
        }
    }
}
