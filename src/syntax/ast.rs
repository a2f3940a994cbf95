//! The syntax tree of a whole program. Whatever is flat in the source is a list, so it is only as deep as the source
//! nests.
//!
//! There is a tree for any text. Where a syntax error cut a construct short, what it lacks is [`ExprKind::Error`],
//! [`TypeKind::Error`], a [missing name](Name::is_missing) or an empty block.

use std::ops::Range;
use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashSet;

use super::list::{Arena, List, index_by};
use super::token::{BadDuration, Cast, Number, Operator, Symbol, TimeUnit};
use crate::diagnostic::{Check, Diagnostic, Kind};
use crate::interface::StreamKind;
use crate::scalar::Comparison;
use crate::source::{FileId, SourceMap, Span};

define_index_type! { pub struct ItemId = u32; }
define_index_type! { pub struct FunctionId = u32; }
define_index_type! { pub struct TypeId = u32; }
define_index_type! { pub struct ExprId = u32; }
define_index_type! { pub struct TextId = u32; }

/// It is indexed by any of its ids and lists. All files share the arenas and the symbols.
#[derive(Debug, Default)]
pub struct Ast {
    pub files: IndexVec<FileId, File>,
    pub items: IndexVec<ItemId, Item>,
    /// Those that are items, methods and members of actors.
    pub functions: IndexVec<FunctionId, Function>,
    pub spellings: IndexVec<Symbol, Arc<str>>,
    /// The first place that nests past the limit, to be reported with what the checks find.
    pub too_deep: Option<Diagnostic>,
    pub types: IndexVec<TypeId, Type>,
    pub exprs: IndexVec<ExprId, Expr>,
    pub statements: Arena<Statement>,
    pub links: Arena<Link>,
    /// The statements, members and items that a syntax error cut short, with the text skipped after each.
    pub(super) damage: Vec<Span>,
    /// The names in that text, which it may have been meant to declare.
    pub(super) lost_names: FxHashSet<Arc<str>>,
    pub(super) texts: IndexVec<TextId, Arc<str>>,
    pub(super) names: Arena<Name>,
    pub(super) generics: Arena<Generic>,
    pub(super) generic_arguments: Arena<GenericArgument>,
    pub(super) parameters: Arena<Parameter>,
    pub(super) operands: Arena<ExprId>,
    pub(super) arguments: Arena<Argument>,
    pub(super) suffixes: Arena<Suffix>,
    pub(super) patterns: Arena<Pattern>,
    pub(super) value_branches: Arena<Branch<ExprId>>,
    pub(super) block_branches: Arena<Branch<Block>>,
    pub(super) value_arms: Arena<Arm<ExprId>>,
    pub(super) block_arms: Arena<Arm<Block>>,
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

    /// The symbol with that spelling, if the program has one. This searches them all.
    pub fn symbol(&self, spelling: &str) -> Option<Symbol> {
        self.spellings.position(|known| **known == *spelling)
    }

    /// Whether a later check's complaint may only be the result of a syntax error.
    pub fn is_consequence(&self, sources: &SourceMap, diagnostic: &Diagnostic) -> bool {
        let is_damaged = |span| self.damage.iter().any(|damage| damage.contains(span));
        diagnostic.labels.iter().any(|label| is_damaged(label.span))
            || diagnostic.kind == Kind::Error(Check::Name) && self.lost_names.contains(sources.slice(diagnostic.span()))
    }
}

index_by!(Ast {
    FileId => files: File,
    ItemId => items: Item,
    FunctionId => functions: Function,
    Symbol => spellings: Arc<str>,
    TextId => texts: Arc<str>,
    TypeId => types: Type,
    ExprId => exprs: Expr,
    List<Name> => names: [Name],
    List<Generic> => generics: [Generic],
    List<GenericArgument> => generic_arguments: [GenericArgument],
    List<Parameter> => parameters: [Parameter],
    List<Statement> => statements: [Statement],
    List<ExprId> => operands: [ExprId],
    List<Argument> => arguments: [Argument],
    List<Link> => links: [Link],
    List<Suffix> => suffixes: [Suffix],
    List<Pattern> => patterns: [Pattern],
    List<Branch<ExprId>> => value_branches: [Branch<ExprId>],
    List<Branch<Block>> => block_branches: [Branch<Block>],
    List<Arm<ExprId>> => value_arms: [Arm<ExprId>],
    List<Arm<Block>> => block_arms: [Arm<Block>],
});

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

impl Name {
    /// Whether a syntax error stands in its place. Its span is then empty, and just after the token before.
    pub fn is_missing(self) -> bool {
        self.symbol == Symbol::MISSING
    }
}

/// A literal in quotes.
#[derive(Clone, Copy, Debug)]
pub struct Text {
    /// With its escapes replaced.
    pub value: TextId,
    pub span: Span,
}

#[derive(Debug)]
pub struct File {
    pub imports: Vec<Import>,
    pub items: Range<ItemId>,
    pub tests: Vec<Test>,
    pub comments: Vec<Span>,
    /// If it imports a standard module, the names that stand before a dot in it.
    pub(super) qualifiers: FxHashSet<Symbol>,
}

impl File {
    pub fn item_ids(&self) -> impl Iterator<Item = ItemId> + use<> {
        (self.items.start.index()..self.items.end.index()).map(ItemId::new)
    }
}

#[derive(Debug)]
pub struct Import {
    pub library: Library,
    pub brings: Imported,
    /// `None` if loading it has an error, or if it is a standard module whose name never stands before a dot.
    pub file: Option<FileId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Library {
    Path(Text),
    /// The name after `std.`
    Standard(Name),
}

#[derive(Clone, Copy, Debug)]
pub enum Imported {
    /// The library itself, under the name after `as`, or else under that of its module or its file's stem.
    Module(Name),
    Names(List<Name>),
}

#[derive(Debug)]
pub struct Test {
    pub title: Text,
    /// The kind in `faults(…)`.
    pub faults: Option<Name>,
    pub body: Body,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    /// It is never missing.
    pub name: Name,
    pub kind: ItemKind,
    /// Whether a syntax error outside its statements may have cost it a member, a parameter or the like.
    pub is_damaged: bool,
    /// All of it.
    pub span: Span,
}

#[derive(Debug)]
pub enum ItemKind {
    Const { ty: Option<TypeId>, value: ExprId },
    Param { ty: TypeId, default: ExprId },
    Enum { ty: Option<TypeId>, members: Vec<Member> },
    Struct(Box<Struct>),
    Stream(Box<Stream>),
    Function(FunctionId),
    Extern { parameters: List<Parameter>, result: Option<TypeId> },
    Actor(Box<Actor>),
    Leaf { reads: Vec<Reads>, body: Body },
    Pipeline(List<Name>),
    Core(Box<Core>),
}

/// Of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub name: Name,
    pub number: Option<ExprId>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Struct {
    pub generics: List<Generic>,
    pub fields: Vec<Field>,
    pub methods: Vec<FunctionId>,
}

/// Of a struct, or of an actor's state.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    pub value: Option<ExprId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Stream {
    pub kind: StreamKind,
    pub keyword: Span,
    pub fields: Vec<StreamField>,
    /// The period after `every`, which makes an input a timer.
    pub period: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub struct StreamField {
    pub name: Name,
    pub header: Option<Text>,
    pub ty: TypeId,
    /// With the span of `in` and the unit.
    pub unit: Option<(TimeUnit, Span)>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    /// It is never missing.
    pub name: Name,
    pub is_mut: bool,
    pub generics: List<Generic>,
    pub parameters: List<Parameter>,
    pub result: Option<TypeId>,
    pub body: Body,
    /// All of it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Generic {
    pub name: Name,
    pub is_const: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: TypeId,
}

#[derive(Debug, Default)]
pub struct Actor {
    pub state: Vec<Field>,
    pub windows: Vec<Window>,
    pub handlers: Vec<Handler>,
    pub functions: Vec<FunctionId>,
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
    pub trigger: Trigger,
    /// The message, the stream of `on each`, or the word `initially` or `finally`.
    pub name: Name,
    /// Only a message has any.
    pub parameters: List<Parameter>,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    Message,
    Each,
    Initially,
    Finally,
}

#[derive(Clone, Copy, Debug)]
pub enum Reads {
    Stream(Name),
    Window(Name, Name),
}

/// A member that is not written is `None`.
#[derive(Debug, Default)]
pub struct Core {
    pub actors: Option<List<Name>>,
    pub leaves: Option<List<Name>>,
    pub pipelines: Option<List<Name>>,
    pub finally: Option<List<Name>>,
    pub steps: Option<Steps>,
}

#[derive(Clone, Copy, Debug)]
pub enum Steps {
    Count(ExprId),
    Per { streams: List<Name>, by: Option<Name> },
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind {
    /// One or more names with dots between them, and what stands in `<…>`.
    Named(List<Name>, List<GenericArgument>),
    Text(ExprId),
    /// The length may name an enum.
    Array(TypeId, ExprId),
    Optional(TypeId),
    Error,
}

#[derive(Clone, Copy, Debug)]
pub enum GenericArgument {
    /// A constant's name looks like a type until it is resolved.
    Type(TypeId),
    /// A literal, or an expression in parentheses.
    Value(ExprId),
}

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
