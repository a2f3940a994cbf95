//! The syntax tree. Whatever is flat in the source is a list, so it is only as deep as the source nests.

use std::ops::Range;
use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};

use super::list::{Arena, List, index_by};
use super::{Number, Symbol};
use crate::diagnostic::Diagnostic;
use crate::interface::StreamKind;
use crate::scalar::{BinaryOp, Comparison};
use crate::source::Span;

define_index_type! { pub struct ExprId = u32; }

/// It is indexed by any of its ids and lists.
#[derive(Debug, Default)]
pub struct Ast {
    pub items: Vec<Item>,
    pub spellings: IndexVec<Symbol, Arc<str>>,
    /// The first place that nests past the limit, to be reported with what the checks find.
    pub too_deep: Option<Diagnostic>,
    pub(super) comments: Vec<Span>,
    pub exprs: IndexVec<ExprId, Expr>,
    pub(super) names: Arena<Name>,
    pub(super) fields: Arena<Field>,
    pub statements: Arena<Statement>,
    pub(super) operands: Arena<ExprId>,
    pub links: Arena<Link>,
    pub(super) subscripts: Arena<Subscript>,
    pub(super) choices: Arena<Branch<ExprId>>,
    pub(super) arms: Arena<Branch<Block>>,
}

impl Ast {
    /// With room for the usual density of code, so that the large arenas are seldom copied as they grow.
    pub(super) fn for_bytes(bytes: usize) -> Ast {
        Ast {
            exprs: IndexVec::with_capacity(bytes / 10),
            statements: Arena::with_capacity(bytes / 32),
            links: Arena::with_capacity(bytes / 32),
            ..Ast::default()
        }
    }
}

index_by!(Ast {
    Symbol => spellings: Arc<str>,
    ExprId => exprs: Expr,
    List<Name> => names: [Name],
    List<Field> => fields: [Field],
    List<Statement> => statements: [Statement],
    List<ExprId> => operands: [ExprId],
    List<Link> => links: [Link],
    List<Subscript> => subscripts: [Subscript],
    List<Branch<ExprId>> => choices: [Branch<ExprId>],
    List<Branch<Block>> => arms: [Branch<Block>],
});

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    pub name: Name,
    pub kind: ItemKind,
    /// All of it.
    pub span: Span,
}

#[derive(Debug)]
pub enum ItemKind {
    Const(Box<Const>),
    Param { ty: Name, default: ExprId },
    Enum(List<Name>),
    Stream { kind: StreamKind, keyword: Span, fields: List<Field> },
    Function { parameters: List<Field>, result: Name, body: Body },
    Extern { parameters: List<Field>, result: Option<Name> },
    Actor(Box<Actor>),
    Leaf { reads: Vec<Reads>, body: Body },
    Pipeline(List<Name>),
    Core(Box<Core>),
}

#[derive(Debug)]
pub struct Const {
    pub ty: Option<Type>,
    pub init: Init,
    /// Every expression in its type and value.
    pub exprs: Range<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Name,
}

#[derive(Debug)]
pub struct Type {
    pub element: Name,
    /// From the inside out, as they are written.
    pub lengths: List<ExprId>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Init {
    Expr(ExprId),
    List(Span, Box<[Init]>),
    Repeat(Span, Box<Init>, ExprId),
}

#[derive(Debug, Default)]
pub struct Actor {
    pub state: Vec<StateField>,
    pub windows: Vec<Window>,
    pub handlers: Vec<Handler>,
}

#[derive(Debug)]
pub struct StateField {
    pub name: Name,
    pub ty: Type,
    pub init: Option<Box<Init>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Window {
    pub name: Name,
    pub fields: List<Name>,
    pub readers: List<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Handler {
    pub name: Name,
    pub parameters: List<Field>,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Reads {
    Stream(Name),
    Window(Name, Name),
}

#[derive(Debug, Default)]
pub struct Core {
    pub actors: List<Name>,
    pub leaves: List<Name>,
    pub pipelines: List<Name>,
    pub finally: List<Name>,
    pub steps: Option<Steps>,
}

#[derive(Clone, Copy, Debug)]
pub enum Steps {
    Count(ExprId),
    Per(Name),
}

/// The code of a routine.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub block: Block,
    /// The closing brace.
    pub end: Span,
    /// A hash of the routine's tokens.
    pub fingerprint: u64,
}

pub type Block = List<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// Its first token.
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Let {
        name: Name,
        ty: Option<Box<Type>>,
        init: Init,
    },
    /// The target is a name, which may be indexed.
    Assign {
        target: ExprId,
        op: Option<BinaryOp>,
        operator: Span,
        value: ExprId,
    },
    If(List<Branch<Block>>, Block),
    For {
        name: Name,
        ty: Option<Name>,
        start: ExprId,
        end: ExprId,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<ExprId>),
    Forward {
        actor: Name,
        message: Name,
        arguments: List<ExprId>,
    },
    /// A record looks like a call until its name is resolved.
    Emit(ExprId),
    Read([Name; 3]),
    Assert(ExprId),
    Call(Name, List<ExprId>),
}

/// An `if` or `else if`, of a statement or an expression.
#[derive(Clone, Copy, Debug)]
pub struct Branch<T> {
    pub keyword: Span,
    pub condition: ExprId,
    pub then: T,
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
    Bool(bool),
    Name(Symbol),
    /// Two or more names with dots between them.
    Path(List<Name>),
    Index(ExprId, List<Subscript>),
    Call(Name, List<ExprId>),
    Parenthesised(ExprId),
    Prefix(Prefix, ExprId),
    /// The first operand, and then each link applied to the value so far.
    Chain(ExprId, List<Link>),
    Compare {
        comparison: Comparison,
        operator: Span,
        left: ExprId,
        right: ExprId,
    },
    All(List<ExprId>),
    Any(List<ExprId>),
    If(List<Branch<ExprId>>, ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Bang,
    Tilde,
}

#[derive(Clone, Copy, Debug)]
pub struct Subscript {
    pub bracket: Span,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub kind: LinkKind,
    pub operator: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind {
    Binary(BinaryOp, ExprId),
    Cast(Name),
    Wrap(Name),
}
