//! Imports, tests, items and their members, and types.

use super::{Body, ExprId, FunctionId, Name, Text, TypeId};
use crate::interface::StreamKind;
use crate::source::{FileId, Span};
use crate::syntax::list::List;
use crate::syntax::token::TimeUnit;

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
