//! What an editor wants to know of a program's names. A generic adds entries for each of its instances.

use crate::source::Span;
use crate::syntax::ast::ItemId;

#[derive(Debug, Default)]
pub struct SymbolIndex {
    pub references: Vec<Reference>,
    pub declarations: Vec<TypedName>,
    pub receivers: Vec<Receiver>,
}

/// A name that is used, and the name that declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub name: Span,
    pub declaration: Span,
}

/// The declaring name of a constant, or of a local in the main file.
#[derive(Clone, Debug)]
pub struct TypedName {
    pub name: Span,
    pub ty: String,
    /// Of a constant.
    pub value: Option<String>,
}

/// What stands before the dot in `x.name`, where the name may be missing.
#[derive(Clone, Debug)]
pub struct Receiver {
    pub name: Span,
    /// The struct or stream that declares its members.
    pub item: Option<ItemId>,
}
