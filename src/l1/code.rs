//! Statements and typed expressions.
//!
//! Whatever is flat in the source is a list here, so a walk recurses only as deep as the source nests. Calls are the
//! exception: a chain of them can be thousands deep.
//!
//! Evaluation goes from left to right, and a value is fixed once it is evaluated: a later call of a `mut fn` or of an
//! actor's function does not change it. `??`, `clamp` and `for` over an array or an enum are written with the other
//! constructs, and with locals that have no name.

use index_vec::define_index_type;

use super::{ConstantId, FieldId, List, LocalId, ParamId, RoutineId, TypeId, WindowId};
use crate::interface::{ExternId, StreamId};
use crate::scalar::{BinaryOp, Bits, Comparison, UnaryOp};
use crate::source::Span;

define_index_type! { pub struct ExprId = u32; }
define_index_type! { pub struct ValueId = u32; }

/// One construct of a routine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// The token that a fault reports: the operator, `[`, `as`, built-in or `assert`, or the name in a call.
    /// Otherwise the first token.
    pub span: Span,
    /// From 1, and the same while the routine's fingerprint is. In one routine, only a chain and its last link share
    /// a number. It is 0 for what a profile does not count, such as an array's brackets.
    pub number: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// A scalar: a literal, an enum's member, a `len`, or the constant that is named.
    Const(Bits, Option<ConstantId>),
    /// A known value that is no scalar: a text, `none`, a default, or a field's declared value.
    Value(ValueId),
    /// A copy of what the place holds after its last index has been evaluated.
    Load(Place),
    /// `step()`
    Step,
    /// An operator or a built-in, on a scalar.
    Unary(UnaryOp, ExprId),
    /// The first operand, and then each link applied to the scalar so far. `min`, `max`, `rotl` and `rotr` are
    /// chains of one link, and `clamp` is one of two.
    Chain(ExprId, List<Link>),
    /// Of two scalars.
    Compare(Comparison, ExprId, ExprId),
    /// `==` or `!=`, part by part, of two values of one type that is no scalar, or of two texts of any capacities.
    Equal(Comparison, ExprId, ExprId),
    /// `a && b && …`
    All(List<ExprId>),
    /// `a || b || …`
    Any(List<ExprId>),
    /// The value of the first choice whose condition holds, or else the last operand.
    If(List<Choice>, ExprId),
    /// The value of the first case that fits the subject, or else the last operand.
    Match(ExprId, List<Case<ExprId>>, ExprId),
    /// The `let x = a` of an `if let`: whether the optional is present, and if so the local takes its value. It is
    /// always the whole condition of an [`Arm`] or a [`Choice`], in whose first branch the local lives.
    Unwrap(LocalId, ExprId),
    /// A `T` as a `T?`.
    Some(ExprId),
    /// A struct or an array, with an argument for every part.
    Aggregate(List<Argument>),
    /// `[e; N]`, which evaluates `e` once.
    Repeat(ExprId),
    /// `t as text(M)`, which faults (`cast`) if the text is longer.
    Resize(ExprId),
    /// See [`hash`](super::hash).
    Hash(ExprId),
    /// A `fn`, or a function of the same actor.
    Call(RoutineId, List<Argument>),
    /// The indices of the place, then the arguments, and then the method on the place itself.
    CallMethod(RoutineId, Place, List<Argument>),
    CallExtern(ExternId, List<Argument>),
    /// `pending(OUTPUT)`, in a test.
    Pending(StreamId),
}

/// Arguments are listed as written, which is the order of their evaluation.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The index of the parameter, field or element that it fills.
    pub position: u32,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub kind: LinkKind,
    /// The type of the value after this link.
    pub ty: TypeId,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind {
    /// With its right operand.
    Binary(Operation, ExprId),
    /// `as`. From an integer to an enum it faults unless the value numbers a member.
    Cast,
    /// `as%`
    Wrap,
    /// `as|`, which faults (`cast`) only on NaN.
    Saturate,
}

/// An operation on two scalars. Times and durations take part as the `i64`s that they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Plain(BinaryOp),
    /// `Add`, `Sub` or `Mul` of integers, to the nearest value of their type.
    Saturating(BinaryOp),
    /// `time % duration`, which is never negative, and faults (`divide`) unless the divisor is positive.
    Modulo,
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub condition: ExprId,
    pub value: ExprId,
    /// Its `if`.
    pub site: Site,
}

/// An arm of a `match`. The arm that takes what is left stands apart from these, and needs no test.
#[derive(Clone, Copy, Debug)]
pub struct Case<T> {
    /// Any of them may fit. There are none if the arm can never run.
    pub patterns: List<Pattern>,
    pub body: T,
    /// Its first pattern.
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// From the first to the second, both included, in the order of the subject's type. It is not empty.
    Range(Bits, Bits),
    /// A text that the subject has room for.
    Text(ValueId),
}

/// Something that holds a value, or a part of that.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub root: Root,
    /// From the outside in. Each index is evaluated and checked before the next.
    pub projections: List<Projection>,
}

impl From<Root> for Place {
    fn from(root: Root) -> Place {
        Place { root, projections: List::EMPTY }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Local(LocalId),
    /// A field of the routine's own actor, one that a `read` has named, or in a test any field.
    State(FieldId),
    /// `actor.window.field`
    Window(WindowId, FieldId),
    /// The field with this index in the current record.
    Record(StreamId, u32),
    Param(ParamId),
    /// Never a scalar.
    Constant(ConstantId),
    /// The struct that the method runs on, with its type.
    Receiver(TypeId),
    /// The value of an expression, as in `f(x)[2]`. It is evaluated before the indices.
    Temporary(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub enum Projection {
    /// The struct's field with this index.
    Field(u32),
    /// An element of an array, or a byte of a text.
    Index(Index),
}

#[derive(Clone, Copy, Debug)]
pub struct Index {
    /// Of any integer type, or of the enum that indexes the array.
    pub value: ExprId,
    pub length: u32,
    pub site: Site,
}

pub type Block = List<Statement>;

#[derive(Clone, Copy, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind {
    Let(LocalId, ExprId),
    /// The root is a local, a state field, the receiver, or in a test a param. The indices are evaluated and checked
    /// before the value.
    Assign(Place, ExprId),
    /// `place op= value` on a scalar, which is read before the value is evaluated. The type is the place's; the value
    /// may have another.
    Update {
        place: Place,
        ty: TypeId,
        op: Operation,
        operator: Site,
        value: ExprId,
    },
    /// The body of the first arm whose condition holds, or else the block, which may be empty.
    If(List<Arm>, Block),
    /// The body of the first case that fits the subject, or else the block.
    Match(ExprId, List<Case<Block>>, Block),
    /// The variable, an integer, takes `turns` values, counting up from `start`. `end` is the bound as written.
    For {
        variable: LocalId,
        start: Bits,
        end: Bits,
        turns: u64,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<ExprId>),
    /// A message for this handler.
    Forward(RoutineId, List<Argument>),
    /// A record for an output or a channel, or in a test for an input.
    Emit(StreamId, List<Argument>),
    /// `emit(e)` in a closed program, of a scalar.
    EmitValue(ExprId),
    /// Makes the field's name visible to the end of the block.
    Read(WindowId, FieldId),
    /// With the text of its message.
    Assert(ExprId, Option<ValueId>),
    /// A call of any kind. Any result is dropped.
    Call(ExprId),
    /// `expect(OUTPUT(…))`, in a test. Some fields may have no argument.
    Expect(StreamId, List<Argument>),
    /// `finish()`, in a test.
    Finish,
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub condition: ExprId,
    pub body: Block,
    /// Its `if`.
    pub site: Site,
}
