//! The sets of types that operations take.

use super::{Checker, types};
use crate::diagnostic::{Diagnostic, quoted};
use crate::l1::{Type, TypeId, Types};
use crate::scalar::{BinaryOp, Scalar, UnaryOp};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Number,
    Integer,
    IntegerOrBool,
    /// What has a sign: a signed integer, a float or a duration.
    Signed,
    Float,
    Bool,
    FloatBits,
    /// A number, a time or a duration.
    Ordered,
    TimeOrDuration,
    /// What can order the records of a stream.
    Key,
    /// The subject of a `match`.
    Matchable,
}

impl Class {
    pub fn of_binary(op: BinaryOp) -> Class {
        use BinaryOp::*;
        match op {
            Add | Sub | Mul | Div | Min | Max => Class::Number,
            And | Or | Xor => Class::IntegerOrBool,
            _ => Class::Integer,
        }
    }

    /// `Not` is `~` here.
    pub fn of_unary(op: UnaryOp) -> Class {
        use UnaryOp::*;
        match op {
            Neg | Abs => Class::Signed,
            Not | Popcount | LeadingZeros | TrailingZeros => Class::Integer,
            FromBits => Class::FloatBits,
            _ => Class::Float,
        }
    }

    /// Every class admits the type of an error.
    pub fn admits(self, types: &Types, ty: TypeId) -> bool {
        use Class::*;
        match (ty.primitive(), self) {
            (Some(scalar), Number | Ordered) => scalar != Scalar::Bool,
            (Some(scalar), Integer | Key) => scalar.is_integer(),
            (Some(scalar), IntegerOrBool | Matchable) => !scalar.is_float(),
            (Some(scalar), Signed) => scalar.is_signed() || scalar.is_float(),
            (Some(scalar), Float) => scalar.is_float(),
            (Some(scalar), Bool) => scalar == Scalar::Bool,
            (Some(scalar), FloatBits) => matches!(scalar, Scalar::U32 | Scalar::U64),
            _ => matches!(
                (types[ty], self),
                (Type::Error, _)
                    | (Type::Time | Type::Duration, Ordered | TimeOrDuration | Key)
                    | (Type::Duration, Signed)
                    | (Type::Enum(_) | Type::Text(_), Matchable)
            ),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Class::Number | Class::Ordered => "a number",
            Class::Integer => "an integer",
            Class::IntegerOrBool => "an integer or a `bool`",
            Class::Signed => "a signed integer or a float",
            Class::Float => "a float",
            Class::Bool => "a `bool`",
            Class::FloatBits => "a `u32` or a `u64`",
            Class::TimeOrDuration => "a `time` or a `duration`",
            Class::Key => "an integer, a `time` or a `duration`",
            Class::Matchable => "an integer, a `bool`, an enum or a text",
        }
    }
}

impl Checker<'_> {
    /// Gives back the type if it is of the class. `subject` is what needs it to be.
    pub(super) fn require(&mut self, class: Class, ty: TypeId, span: Span, subject: impl FnOnce() -> String) -> TypeId {
        if class.admits(&self.program.types, ty) {
            return ty;
        }
        self.report(self.outside(class, ty, span, &subject()));
        TypeId::ERROR
    }

    /// As [`require`](Self::require), for the operator or built-in at `span`.
    pub(super) fn require_for_operator(&mut self, class: Class, ty: TypeId, span: Span) -> TypeId {
        let sources = self.sources;
        self.require(class, ty, span, || quoted(sources.slice(span)))
    }

    #[cold]
    pub(super) fn outside(&self, class: Class, ty: TypeId, span: Span, subject: &str) -> Diagnostic {
        let is = |class: Class| class.admits(&self.program.types, ty);
        let (is_integer, is_float) = (is(Class::Integer), is(Class::Float));
        let help = match (class, subject, self.program[ty]) {
            (.., Type::Optional(_)) => "it may be `none`: give it a default with `??`, or look inside with `if let`",
            (Class::Ordered, _, Type::Text(_) | Type::Array { .. } | Type::Struct(_)) => "it has only `==` and `!=`",
            (Class::Number, _, Type::Array { .. }) => "go through its elements with `for`, or use `std.matrix`",
            (Class::Matchable, ..) => "compare it with `if`",
            (.., Type::Time | Type::Duration) => "`as i64` gives its nanoseconds",
            (_, "`!`", _) if is_integer => "`~` flips an integer's bits, and `== 0` tests it",
            (_, "`~`", _) if ty == TypeId::BOOL => "`!` negates a `bool`",
            (_, "`%`" | "`%=`", _) if is_float => "for floats, declare `extern fn fmod(x: f64, y: f64) -> f64`",
            (_, "`^`", _) if is_float => "`^` is exclusive or: to square a number, multiply it by itself",
            (_, "`+|`" | "`-|`" | "`*|`", _) if is_float => {
                "a float never overflows: use the plain operator, and `clamp`"
            }
            (Class::Float, ..) if is_integer => "write a float such as `2.0`, or convert with `as f64`",
            (Class::FloatBits, ..) if is_integer => "convert with `as u32` for an `f32`, or `as u64` for an `f64`",
            (Class::Signed, "`-`", _) if is_integer => "convert to a signed type with `as`, or wrap with `0 -% x`",
            (Class::Number | Class::Ordered | Class::Integer, _, Type::Enum(_) | Type::Scalar(Scalar::Bool))
                if !subject.contains("type") =>
            {
                "`as u8` gives the number of a `bool` or an enum"
            }
            _ => "",
        };
        let verb = if subject.starts_with('`') { "needs" } else { "must be" };
        let message = format!("{subject} {verb} {}, not `{}`", class.noun(), self.program.type_name(ty));
        types::error(span, message).maybe_help((!help.is_empty()).then(|| help.into()))
    }
}
