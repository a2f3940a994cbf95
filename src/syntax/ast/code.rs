//! Statements and expressions.

use super::{ExprId, Name, Text, TextId, TypeId};
use crate::scalar::Comparison;
use crate::source::Span;
use crate::syntax::list::List;
use crate::syntax::token::{BadDuration, Cast, Number, Operator, Symbol};

/// The code of a routine.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub block: Block,
    /// The closing brace.
    pub end: Span,
    /// A hash of the routine's tokens.
    pub fingerprint: u64,
    /// Whether a syntax error may have cost it a statement.
    pub is_damaged: bool,
}

pub type Block = List<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// Its first token.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind {
    /// It has a type, a value or both.
    Let {
        name: Name,
        ty: Option<TypeId>,
        value: Option<ExprId>,
    },
    /// The target is a name or a call, with any suffixes.
    Assign {
        target: ExprId,
        op: Option<Operator>,
        operator: Span,
        value: ExprId,
    },
    If(List<Branch<Block>>, Block),
    Match(ExprId, List<Arm<Block>>),
    For {
        name: Name,
        ty: Option<TypeId>,
        over: Sequence,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<ExprId>),
    Forward {
        actor: Name,
        message: Name,
        arguments: List<Argument>,
    },
    /// A record looks like a call until its name is resolved.
    Emit(ExprId),
    Read([Name; 3]),
    Assert(ExprId, Option<Text>),
    /// An [`ExprKind::Call`], or a [`ExprKind::Postfix`] that ends in a call. `expect` and `finish` are among these.
    Call(ExprId),
    /// The start of an assignment or a call that went no further, such as `a.` while it is typed.
    Error(ExprId),
}

/// What a `for` goes through.
#[derive(Clone, Copy, Debug)]
pub enum Sequence {
    Range(ExprId, ExprId),
    /// An array, or the name of an enum.
    Elements(ExprId),
}

/// An `if` or `else if`, of a statement or an expression.
#[derive(Clone, Copy, Debug)]
pub struct Branch<T> {
    pub keyword: Span,
    /// The name in `if let NAME =`, which makes the condition an optional.
    pub binding: Option<Name>,
    pub condition: ExprId,
    pub then: T,
}

/// Of a `match`.
#[derive(Clone, Copy, Debug)]
pub struct Arm<T> {
    pub patterns: List<Pattern>,
    pub then: T,
}

#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

/// Each expression is a literal, perhaps negative, or names with dots between them.
#[derive(Clone, Copy, Debug)]
pub enum PatternKind {
    Wildcard,
    Value(ExprId),
    Range { start: ExprId, end: ExprId, is_inclusive: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// All of it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Number(Number),
    /// A number with a minus sign directly before it.
    Negative(Number),
    /// In nanoseconds, with any minus sign directly before it.
    Duration(Result<i64, BadDuration>),
    Bool(bool),
    Text(TextId),
    /// `none` is one of these, since a declaration can hide it.
    Name(Symbol),
    /// Of a function, a struct or a record that is named without a dot.
    Call(Name, List<Argument>),
    /// An operand, and then one or more suffixes. `geo.Side.Left` and `geo.distance(a, b)` are among these.
    Postfix(ExprId, List<Suffix>),
    Parenthesised(ExprId),
    /// `[a, b, c]`, with at least one element.
    Array(List<ExprId>),
    /// `[element; length]`
    Repeat(ExprId, ExprId),
    Prefix(Prefix, ExprId),
    /// The first operand, and then each link applied to the value so far.
    Chain(ExprId, List<Link>),
    /// `a ?? b ?? c`, which groups from the right.
    Coalesce(List<ExprId>),
    Compare {
        comparison: Comparison,
        operator: Span,
        left: ExprId,
        right: ExprId,
    },
    All(List<ExprId>),
    Any(List<ExprId>),
    If(List<Branch<ExprId>>, ExprId),
    Match(ExprId, List<Arm<ExprId>>),
    Error,
}

/// The named ones follow the others.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Bang,
    Tilde,
}

#[derive(Clone, Copy, Debug)]
pub struct Suffix {
    pub kind: SuffixKind,
    /// All of it, from its `.` or `[`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum SuffixKind {
    /// `.name`
    Field(Name),
    /// `.name(arguments)`
    Call(Name, List<Argument>),
    /// `[index]`
    Index(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub kind: LinkKind,
    pub operator: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind {
    Binary(Operator, ExprId),
    Cast(Cast, TypeId),
}
