//! C expressions, with just the parentheses and casts that their meaning and the compilers' warnings call for.

use std::fmt;

use crate::header::c_type;
use crate::interface::StreamId;
use crate::scalar::{Bits, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CType {
    Scalar(Scalar),
    /// `size_t`, for a 64-bit integer that fits it on every processor.
    Size,
    /// A pointer to a record of this stream.
    Cursor(StreamId),
    /// A pointer to the core's `io`.
    Io,
}

impl From<Scalar> for CType {
    fn from(scalar: Scalar) -> CType {
        CType::Scalar(scalar)
    }
}

impl CType {
    pub fn is_pointer(self) -> bool {
        matches!(self, CType::Cursor(_) | CType::Io)
    }

    /// Whether C converts every value of the other type to this one without a change or a warning.
    pub fn holds_all(self, other: CType) -> bool {
        match (self, other) {
            _ if self == other => true,
            (CType::Scalar(to), CType::Scalar(from)) => to.is_integer() && !from.is_float() && to.holds_all(from),
            (CType::Size, CType::Scalar(_)) => CType::from(Scalar::U32).holds_all(other),
            (CType::Scalar(to), CType::Size) => to == Scalar::U64,
            _ => false,
        }
    }
}

/// How tightly an expression binds. Operators that gcc and clang want parenthesised among each other share a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Conditional,
    Or,
    And,
    Bitwise,
    /// Also `!`, which draws a warning as the operand of a comparison.
    Comparison,
    Sum,
    Product,
    Unary,
}

/// An expression whose value is that of some L0 value. Its type may be narrower.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    precedence: Precedence,
    pub ty: CType,
    form: Outermost,
}

#[derive(Clone, Debug)]
enum Outermost {
    Other,
    Integer(i128),
    /// The signed view of this unsigned expression.
    Reinterpreted(Box<Expression>),
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expression {
    fn new(text: String, precedence: Precedence, ty: impl Into<CType>) -> Expression {
        Expression { text, precedence, ty: ty.into(), form: Outermost::Other }
    }

    /// A name, a member, an element or a call.
    pub fn atom(text: impl Into<String>, ty: impl Into<CType>) -> Expression {
        Expression::new(text.into(), Precedence::Unary, ty)
    }

    pub fn call(function: &str, arguments: &[Expression], ty: impl Into<CType>) -> Expression {
        let arguments: Vec<&str> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Expression::atom(format!("{function}({})", arguments.join(", ")), ty)
    }

    /// A literal for a number of that type. One of 64 bits has 32 if that is enough.
    pub fn integer(number: i128, scalar: Scalar) -> Expression {
        let narrow = Scalar::integer(4, scalar.is_signed());
        Expression::exact_integer(number, if scalar.size() == 8 && narrow.holds(number) { narrow } else { scalar })
    }

    fn exact_integer(number: i128, scalar: Scalar) -> Expression {
        let text = match scalar {
            Scalar::Bool => (number != 0).to_string(),
            Scalar::I32 | Scalar::I64 if number == scalar.least() => format!("INT{}_MIN", scalar.bits()),
            Scalar::I64 if number < 0 => format!("-INT64_C({})", -number),
            Scalar::I64 => format!("INT64_C({number})"),
            Scalar::U64 => format!("UINT64_C({number})"),
            Scalar::U32 => format!("{number}u"),
            _ => number.to_string(),
        };
        Expression { form: Outermost::Integer(number), ..Expression::atom(text, scalar) }
    }

    pub fn as_integer(&self) -> Option<i128> {
        if let Outermost::Integer(number) = self.form { Some(number) } else { None }
    }

    /// A literal in hexadecimal, as befits a mask.
    pub fn in_hexadecimal(mut self) -> Expression {
        if let Some(number @ 10..) = self.as_integer() {
            self.text = self.text.replace(&number.to_string(), &format!("{number:#x}"));
        }
        self
    }

    fn at_least(&self, precedence: Precedence) -> String {
        if self.precedence >= precedence { self.text.clone() } else { format!("({self})") }
    }

    /// As it stands before `->`.
    pub fn as_base(&self) -> String {
        self.at_least(Precedence::Unary)
    }

    /// With exactly that type.
    pub fn cast(self, to: impl Into<CType>) -> Expression {
        let to = to.into();
        match (to, &self.form) {
            _ if to == self.ty => self,
            (CType::Scalar(scalar), &Outermost::Integer(number)) if !scalar.is_float() => {
                Expression::exact_integer(scalar.to_integer(scalar.wrap(number as u64)), scalar)
            }
            (_, Outermost::Reinterpreted(unsigned)) if unsigned.ty == to => (**unsigned).clone(),
            (CType::Scalar(scalar), _) => {
                let cast = Expression::atom(format!("({}){}", c_type(scalar), self.at_least(Precedence::Unary)), to);
                let is_view = scalar.is_signed() && self.ty == scalar.unsigned().into();
                if is_view { Expression { form: Outermost::Reinterpreted(Box::new(self)), ..cast } } else { cast }
            }
            (CType::Size, _) => Expression::atom(format!("(size_t){}", self.at_least(Precedence::Unary)), to),
            (CType::Cursor(_) | CType::Io, _) => {
                // Where no pointer is needed, the optimiser passes a zero.
                assert_eq!(self.as_integer(), Some(0), "`{self}` is used as a pointer");
                Expression::atom("NULL", to)
            }
        }
    }

    /// Fit to be assigned to that type.
    pub fn fit(self, to: impl Into<CType>) -> Expression {
        match (to.into(), self.as_integer()) {
            (CType::Scalar(scalar), Some(number)) if !scalar.is_float() && scalar.holds(number) => {
                Expression::integer(number, scalar)
            }
            (to, _) if to.holds_all(self.ty) => self,
            (to, _) => self.cast(to),
        }
    }

    /// `left operator right`, which has that type.
    pub fn infix(left: &Expression, operator: &str, right: &Expression, ty: impl Into<CType>) -> Expression {
        use Precedence::*;
        let (own, [of_left, of_right]) = match operator {
            "*" | "/" | "%" => (Product, [Product, Unary]),
            "+" | "-" => (Sum, [Sum, Product]),
            "&" | "|" | "^" | "<<" | ">>" => (Bitwise, [Unary, Unary]),
            "&&" => (And, [Comparison, Comparison]),
            "||" => (Or, [Comparison, Comparison]),
            _ => (Comparison, [Sum, Sum]),
        };
        let side = |operand: &Expression, least| {
            let continues_chain = matches!(own, And | Or) && operand.precedence == own;
            operand.at_least(if continues_chain { own } else { least })
        };
        Expression::new(format!("{} {operator} {}", side(left, of_left), side(right, of_right)), own, ty)
    }

    pub fn negated(&self) -> Expression {
        let text = self.at_least(Precedence::Unary);
        Expression::atom(if text.starts_with('-') { format!("-({text})") } else { format!("-{text}") }, self.ty)
    }

    pub fn not(&self) -> Expression {
        Expression::new(format!("!{}", self.at_least(Precedence::Unary)), Precedence::Comparison, Scalar::Bool)
    }

    pub fn conditional(condition: &Expression, [yes, no]: &[Expression; 2], ty: CType) -> Expression {
        let [condition, yes] = [condition, yes].map(|part| part.at_least(Precedence::Or));
        Expression::new(format!("{condition} ? {yes} : {no}"), Precedence::Conditional, ty)
    }
}

/// A literal for a float that is neither infinite nor NaN. C lets a compiler round a decimal either way, so one is used
/// only where it is exact.
pub fn finite_float(scalar: Scalar, bits: Bits) -> String {
    /// Sums of a few powers of two in this range have short decimals.
    const SCALE: f64 = 1024.0;
    const MAX_DECIMAL: f64 = 1e5;

    let (number, suffix) = (scalar.to_float(bits), if scalar == Scalar::F32 { "f" } else { "" });
    let is_short = number.abs() < MAX_DECIMAL && (number * SCALE).fract() == 0.0;
    if is_short || (number.abs() < 1e15 && number.fract() == 0.0) {
        return format!("{number:?}{suffix}");
    }
    let (sign, double) = (if number < 0.0 { "-" } else { "" }, number.abs().to_bits());
    let (lead, exponent) = if double >> 52 == 0 { (0, -1022) } else { (1, (double >> 52) as i32 - 1023) };
    let fraction = format!(".{:013x}", double & ((1 << 52) - 1));
    let decimal = if scalar == Scalar::F32 { format!("{:?}", number as f32) } else { format!("{number:?}") };
    format!("{sign}0x{lead}{}p{exponent}{suffix} /* {decimal} */", fraction.trim_end_matches(['0', '.']))
}
