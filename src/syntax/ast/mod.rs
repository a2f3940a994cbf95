//! The syntax tree of a whole program. Whatever is flat in the source is a list, so it is only as deep as the source
//! nests.
//!
//! There is a tree for any text. Where a syntax error cut a construct short, what it lacks is [`ExprKind::Error`],
//! [`TypeKind::Error`], a [missing name](Name::is_missing) or an empty block.

mod code;
mod items;

use std::ops::Range;
use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashSet;

pub use self::code::*;
pub use self::items::*;
use super::list::{Arena, List, index_by};
use super::token::Symbol;
use crate::diagnostic::{Check, Diagnostic, Kind};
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
