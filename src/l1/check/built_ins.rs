//! The built-in functions.

use super::classes::Class;
use super::context::Mode;
use super::operands::Operand;
use super::places::Named;
use super::{Checker, names, types};
use crate::l1::{ExprKind, Type, TypeId};
use crate::scalar::{BinaryOp, UnaryOp};
use crate::source::Span;
use crate::syntax::Operator;
use crate::syntax::ast::{self, Name};

#[derive(Clone, Copy)]
pub enum BuiltIn {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Clamp,
    Hash,
    Len,
    Step,
}

pub const BUILT_INS: [(&str, BuiltIn); 20] = [
    ("min", BuiltIn::Binary(BinaryOp::Min)),
    ("max", BuiltIn::Binary(BinaryOp::Max)),
    ("clamp", BuiltIn::Clamp),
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
    ("hash", BuiltIn::Hash),
    ("len", BuiltIn::Len),
    ("step", BuiltIn::Step),
];

pub fn built_in(name: &str) -> Option<BuiltIn> {
    BUILT_INS.iter().find(|&&(text, _)| text == name).map(|&(_, built_in)| built_in)
}

impl BuiltIn {
    fn arity(self) -> usize {
        match self {
            BuiltIn::Step => 0,
            BuiltIn::Unary(_) | BuiltIn::Hash | BuiltIn::Len => 1,
            BuiltIn::Binary(_) => 2,
            BuiltIn::Clamp => 3,
        }
    }
}

impl Checker<'_> {
    /// A call of a name that the program does not declare as a function.
    pub(super) fn call_built_in(&mut self, name: Name, arguments: &[ast::Argument], span: Span) -> Option<Operand> {
        let text = &*self.ast[name.symbol];
        if text == "pending" && self.is_in_test() {
            return self.pending(name, arguments);
        }
        let error = match (built_in(text), arguments.iter().find_map(|argument| argument.name)) {
            (None, _) => self.no_function(name),
            (_, Some(label)) => names::error(label.span, format!("the arguments of `{text}` have no names")),
            (Some(function), _) if function.arity() != arguments.len() => {
                self.wrong_count(name, function.arity(), arguments.len())
            }
            (Some(function), _) => return self.apply(function, name.span, arguments, span),
        };
        self.report(error);
        self.give_up(arguments)
    }

    fn apply(&mut self, function: BuiltIn, name: Span, arguments: &[ast::Argument], span: Span) -> Option<Operand> {
        let ops: &[_] = match function {
            BuiltIn::Binary(op) => &[op],
            BuiltIn::Clamp => &[BinaryOp::Max, BinaryOp::Min],
            BuiltIn::Unary(op) => {
                let operand = self.expr(arguments[0].value);
                return Some(self.unary(op, Class::of_unary(op), operand, name));
            }
            BuiltIn::Hash => return Some(self.hash(arguments[0].value, name)),
            BuiltIn::Len => return self.len(arguments[0].value, span),
            BuiltIn::Step => {
                self.at_run_time(span, "`step()`");
                let site = self.site(name);
                return Some(Operand::typed(self.push(ExprKind::Step, TypeId::U64, site), TypeId::U64, span));
            }
        };
        let first = self.expr(arguments[0].value);
        let mut chain = self.open(first);
        for (&op, argument) in ops.iter().zip(&arguments[1..]) {
            let right = self.expr(argument.value);
            self.binary(&mut chain, Operator::Plain(op), name, right);
        }
        Some(self.close(&chain))
    }

    fn hash(&mut self, operand: ast::ExprId, name: Span) -> Operand {
        let operand = self.expr(operand);
        let ty = self.by_default(operand);
        if self.program.types.contents(ty).has_float {
            let error = types::error(operand.span, format!("`hash` does not take `{}`", self.program.type_name(ty)));
            let error = error.label("it is or holds a float").note("0.0 equals -0.0, and a NaN equals nothing");
            self.report(error.help("round it to an integer, or use `to_bits`"));
        }
        let site = self.counted_site(name);
        Operand::typed(self.push(ExprKind::Hash(operand.id), TypeId::U64, site), TypeId::U64, name)
    }

    fn len(&mut self, operand: ast::ExprId, span: Span) -> Option<Operand> {
        let length = self.in_mode(Mode::Never, |checker| {
            let (named, span) = (checker.named(operand), checker.ast[operand].span);
            if let Some(id) = checker.enum_named(&named) {
                return Some(checker.program[id].members.len() as u32);
            }
            let ty = if let Named::Place(place) = &named { place.ty } else { checker.place_of(named, span)?.ty };
            match checker.program[ty] {
                Type::Array { length, .. } | Type::Text(length) => Some(length),
                _ => checker.not_an_array(span, ty),
            }
        })?;
        Some(self.count(length.into(), span))
    }
}
