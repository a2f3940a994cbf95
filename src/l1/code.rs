//! Statements and typed expressions.
//!
//! Whatever is flat in the source is a list here, so a walk recurses only as deep as the source nests. Calls are the
//! exception: a chain of them can be thousands deep.

use index_vec::define_index_type;

use super::{ConstantId, FieldId, Init, List, LocalId, ParamId, RoutineId, WindowId};
use crate::interface::{Element, ExternId, StreamId};
use crate::scalar::{BinaryOp, Bits, Comparison, UnaryOp};
use crate::source::Span;

define_index_type! { pub struct ExprId = u32; }

/// One construct of a routine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// The token that a fault reports: the operator, `[`, `as`, built-in or `assert`. Otherwise the first token.
    pub span: Span,
    /// From 1, and the same while the routine's fingerprint is. In one routine, only a chain and its last link share
    /// a number.
    pub number: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Element,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// A literal, an enum's member, a `len`, or the scalar constant that is named.
    Const(Bits, Option<ConstantId>),
    Load(Place),
    /// `step()`
    Step,
    /// An operator or a built-in.
    Unary(UnaryOp, ExprId),
    /// The first operand, and then each link applied to the value so far. `min`, `max`, `rotl` and `rotr` are
    /// chains of one link.
    Chain(ExprId, List<Link>),
    Compare(Comparison, ExprId, ExprId),
    /// `a && b && …`
    All(List<ExprId>),
    /// `a || b || …`
    Any(List<ExprId>),
    /// The value of the first choice whose condition holds, or else the last operand.
    If(List<Choice>, ExprId),
    Call(RoutineId, List<ExprId>),
    CallExtern(ExternId, List<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub kind: LinkKind,
    /// The type of the value after this link.
    pub ty: Element,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind {
    /// With its right operand.
    Binary(BinaryOp, ExprId),
    /// `as`. From an integer to an enum it faults unless the value numbers a member.
    Cast,
    /// `as%`
    Wrap,
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub condition: ExprId,
    pub value: ExprId,
    /// Its `if`.
    pub site: Site,
}

/// A scalar in memory: a variable, with an index for each of its dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub variable: Variable,
    /// From the outside in. Each is evaluated and checked before the next.
    pub indices: List<Index>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(LocalId),
    /// A field of the handler's own actor, or one that a `read` has named.
    State(FieldId),
    /// `actor.window.field`
    Window(WindowId, FieldId),
    /// The field with this index in the current record.
    Record(StreamId, u32),
    Param(ParamId),
    /// Always an array.
    Constant(ConstantId),
}

#[derive(Clone, Copy, Debug)]
pub struct Index {
    /// Of any integer type.
    pub value: ExprId,
    pub length: u32,
    pub site: Site,
}

pub type Block = List<Statement>;

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub site: Site,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Let(LocalId, Init<ExprId>),
    /// The place is a local or a state field. Its indices are evaluated and checked before the value.
    Assign(Place, ExprId),
    /// `place op= value`, with the operator's site. The type is the place's; a shift's count may have another.
    Update {
        place: Place,
        ty: Element,
        op: BinaryOp,
        operator: Site,
        value: ExprId,
    },
    /// The body of the first arm whose condition holds, or else the block, which may be empty.
    If(List<Arm>, Block),
    /// The variable takes `turns` values, counting up from `start`. `end` is the bound as written.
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
    Forward(RoutineId, List<ExprId>),
    Emit(StreamId, List<ExprId>),
    /// `emit(e)` in a closed program.
    EmitValue(ExprId),
    /// Makes the field's name visible to the end of the block. The field may be an array.
    Read(WindowId, FieldId),
    Assert(ExprId),
    /// Any result is dropped.
    CallExtern(ExternId, List<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub condition: ExprId,
    pub body: Block,
    /// Its `if`.
    pub site: Site,
}
