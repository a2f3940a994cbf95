//! Namespaces and imports: the check `name`.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::{EnumId, StreamId, StreamKind};
use crate::l1::errors::with_article;
use crate::l1::{ActorId, Item, Reference, RoutineId, WindowId};
use crate::scalar::Scalar;
use crate::source::{FileId, Span};
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Imported, ItemId, ItemKind, Name};

/// What a name means at the top of a file.
#[derive(Clone, Copy)]
pub enum Definition {
    Item(ItemId),
    /// Without a file if it was not loaded.
    Library(Option<FileId>),
    /// Its declaration or its import has an error.
    Broken,
}

/// Any namespace but that of a file. Each gives its names numbers, which are ids or positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Pipelines,
    Cores,
    Members(EnumId),
    Record(StreamId),
    State(ActorId),
    Windows(ActorId),
    Handlers(ActorId),
    ActorFunctions(ActorId),
    Fields(ItemId),
    Methods(ItemId),
}

#[derive(Clone, Copy)]
pub struct DeclaredMember {
    pub number: usize,
    /// Where it is declared.
    pub span: Span,
}

#[derive(Default)]
pub struct Namespaces {
    files: FxHashMap<(FileId, Symbol), (Definition, Span)>,
    members: FxHashMap<(Namespace, Symbol), DeclaredMember>,
}

impl Namespaces {
    pub fn find(&self, namespace: Namespace, symbol: Symbol) -> Option<DeclaredMember> {
        self.members.get(&(namespace, symbol)).copied()
    }

    pub fn in_file(&self, file: FileId, symbol: Symbol) -> Option<Definition> {
        self.files.get(&(file, symbol)).map(|&(definition, _)| definition)
    }

    /// Where its names are declared, in source order.
    pub fn declared_in(&self, namespace: Namespace) -> Vec<Span> {
        let mut spans: Vec<_> =
            self.members.iter().filter(|(key, _)| key.0 == namespace).map(|(_, at)| at.span).collect();
        spans.sort();
        spans
    }
}

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Name, span, message)
}

/// How messages speak of an item.
pub fn noun(kind: &ItemKind) -> &'static str {
    match kind {
        ItemKind::Const { .. } => "constant",
        ItemKind::Param { .. } => "param",
        ItemKind::Enum { .. } => "enum",
        ItemKind::Struct(_) => "struct",
        ItemKind::Stream(stream) if stream.kind == StreamKind::Output => "output",
        ItemKind::Stream(stream) if stream.kind == StreamKind::Channel => "channel",
        ItemKind::Stream(_) => "input",
        ItemKind::Function(_) => "function",
        ItemKind::Extern { .. } => "extern fn",
        ItemKind::Actor(_) => "actor",
        ItemKind::Leaf { .. } => "leaf",
        ItemKind::Pipeline(_) => "pipeline",
        ItemKind::Core(_) => "core",
    }
}

pub fn scalar_named(symbol: Symbol) -> Option<Scalar> {
    Scalar::ALL.get(symbol.index().wrapping_sub(Symbol::of_type(Scalar::U8).index())).copied()
}

impl Checker<'_> {
    pub(super) fn define(&mut self, file: FileId, name: Name, definition: Definition) {
        if self.forbid_scalar(name) {
            let (first, span) = *self.names.files.entry((file, name.symbol)).or_insert((definition, name.span));
            let is_same = match (first, definition) {
                (Definition::Item(first), Definition::Item(again)) => first == again,
                (Definition::Library(first), Definition::Library(again)) => first.is_some() && first == again,
                _ => false,
            };
            if span != name.span && !is_same {
                self.twice(name, span);
            }
        }
    }

    /// Whether the name can be declared, which that of a number type or `bool` cannot.
    pub(super) fn forbid_scalar(&mut self, name: Name) -> bool {
        if let Some(scalar) = scalar_named(name.symbol) {
            self.report(error(name.span, format!("`{scalar}` is already the name of a type")));
        }
        scalar_named(name.symbol).is_none() && !name.is_missing()
    }

    pub(super) fn define_member(&mut self, namespace: Namespace, name: Name, number: usize) {
        let first =
            *self.names.members.entry((namespace, name.symbol)).or_insert(DeclaredMember { number, span: name.span });
        if first.span != name.span {
            self.twice(name, first.span);
        }
    }

    /// Reports the later of two declarations of a name.
    pub(super) fn twice(&mut self, name: Name, other: Span) {
        if !name.is_missing() {
            let error = error(name.span.max(other), format!("`{}` is declared twice", self.ast[name.symbol]));
            self.report(error.label("declared again here").also(name.span.min(other), "first declared here"));
        }
    }

    /// Reports each name that an earlier one has.
    pub(super) fn forbid_repeats(&mut self, names: impl Iterator<Item = Name>) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(name.symbol, name.span) {
                self.twice(name, first);
            }
        }
    }

    pub(super) fn import(&mut self, file: FileId, import: &ast::Import) {
        match import.brings {
            Imported::Module(name) => self.define(file, name, Definition::Library(import.file)),
            Imported::Names(names) => {
                for &name in &self.ast[names] {
                    let item = import.file.and_then(|library| self.exported(library, name));
                    self.define(file, name, item.map_or(Definition::Broken, Definition::Item));
                }
            }
        }
    }

    /// The item that a library declares under that name, if other files may see it.
    pub(super) fn exported(&mut self, library: FileId, name: Name) -> Option<ItemId> {
        let (text, title) = (&*self.ast[name.symbol], self.library_name(library).unwrap_or_default());
        match self.names.in_file(library, name.symbol) {
            Some(Definition::Item(item)) if self.items[item].file == library => {
                self.refer(name.span, self.ast[item].name.span);
                self.forbid_private(name, self.ast[item].name.span).then_some(item)
            }
            Some(Definition::Broken) => None,
            _ if name.is_missing() => None,
            Some(_) => {
                let error =
                    error(name.span, format!("the library `{title}` imports `{text}`, and does not declare it"));
                self.fail(error.note("what a library imports is not passed on").help("import it from its own file"))
            }
            None => self.fail(self.no_export(library, name)),
        }
    }

    /// Whether the name, which is declared at that span, can be seen from where it stands.
    pub(super) fn forbid_private(&mut self, name: Name, declared: Span) -> bool {
        let text = &self.ast[name.symbol];
        let is_hidden = text.starts_with('_') && !self.sources.file(declared).span().contains(name.span);
        if is_hidden {
            let error = error(name.span, format!("`{text}` is private to its library")).also(declared, "declared here");
            self.report(error.note("a name that begins with `_` is visible only in its own file"));
        }
        !is_hidden
    }

    pub(super) fn refer(&mut self, name: Span, declaration: Span) {
        if let Some(index) = &mut self.index {
            index.references.push(Reference { name, declaration });
        }
    }

    /// What the name means in this file, without counting as a use.
    pub(super) fn definition(&self, symbol: Symbol) -> Option<Definition> {
        self.names.in_file(self.here.around.file, symbol)
    }

    /// The item of that name, if it is of a kind that fits, without counting as a use.
    pub(super) fn peek_item(&self, symbol: Symbol, fits: impl Fn(&ItemKind) -> bool) -> Option<ItemId> {
        match self.definition(symbol)? {
            Definition::Item(item) if fits(&self.ast[item].kind) => Some(item),
            _ => None,
        }
    }

    /// What the name means in this file, which now counts as used.
    pub(super) fn use_definition(&mut self, name: Name) -> Option<Definition> {
        let (definition, mut declared) = *self.names.files.get(&(self.here.around.file, name.symbol))?;
        if let Definition::Item(item) = definition {
            self.items[item].is_used = true;
            declared = self.ast[item].name.span;
        }
        self.refer(name.span, declared);
        Some(definition)
    }

    /// Resolves a name to an item of the kinds that fit. `wanted` is their noun, without an article.
    pub(super) fn resolve(&mut self, name: Name, wanted: &str, fits: fn(&ItemKind) -> bool) -> Option<ItemId> {
        match self.use_definition(name) {
            Some(Definition::Item(item)) if fits(&self.ast[item].kind) => Some(item),
            _ => {
                let error = self.unresolved(name, wanted, fits, []);
                self.fail_unless_broken(name, error)
            }
        }
    }

    /// Reports an error about a name, unless one has been reported where it is declared.
    pub(super) fn fail_unless_broken<T>(&mut self, name: Name, error: Diagnostic) -> Option<T> {
        if name.is_missing() || matches!(self.definition(name.symbol), Some(Definition::Broken)) {
            self.spoil();
            return None;
        }
        self.fail(error)
    }

    /// The error for a name that is no item, or one that does not fit. `others` are further names that would do.
    #[cold]
    pub(super) fn unresolved<'n>(
        &'n self,
        name: Name,
        wanted: &str,
        fits: fn(&ItemKind) -> bool,
        others: impl IntoIterator<Item = &'n str>,
    ) -> Diagnostic {
        let (text, one) = (&*self.ast[name.symbol], with_article(wanted));
        match self.definition(name.symbol) {
            Some(Definition::Item(item)) => self.wrong_kind(name.span, item, wanted),
            Some(Definition::Library(_)) => error(name.span, format!("`{text}` is a library, not {one}"))
                .help(format!("name one of its items, as in `{text}.NAME`")),
            _ if scalar_named(name.symbol).is_some() => error(name.span, format!("`{text}` is a type, not {one}")),
            _ if !self.errors.wants(Check::Name) => error(name.span, ""),
            _ => {
                let items = self.names.files.iter().filter(|(key, (definition, _))| {
                    key.0 == self.here.around.file
                        && matches!(*definition, Definition::Item(item) if fits(&self.ast[item].kind))
                });
                let names = items.map(|(key, _)| &*self.ast[key.1]).chain(others);
                let error = error(name.span, format!("there is no {wanted} `{text}`")).suggest(name.span, text, names);
                self.with_whereabouts(error, name, fits)
            }
        }
    }

    pub(super) fn wrong_kind(&self, span: Span, item: ItemId, wanted: &str) -> Diagnostic {
        let (found, wanted) = (with_article(noun(&self.ast[item].kind)), with_article(wanted));
        error(span, format!("`{}` is {found}, not {wanted}", self.text(span)))
            .also(self.ast[item].name.span, "declared here")
    }

    /// Resolves the name of a stream, an actor or a leaf.
    pub(super) fn part(&mut self, name: Name, wanted: &str, fits: fn(&ItemKind) -> bool) -> Option<Item> {
        let item = self.resolve(name, wanted, fits)?;
        self.items[item].part
    }

    pub(super) fn actor(&mut self, name: Name) -> Option<ActorId> {
        let part = self.part(name, "actor", |kind| matches!(kind, ItemKind::Actor(_)))?;
        if let Item::Actor(id) = part { Some(id) } else { None }
    }

    pub(super) fn leaf(&mut self, name: Name) -> Option<RoutineId> {
        let part = self.part(name, "leaf", |kind| matches!(kind, ItemKind::Leaf { .. }))?;
        if let Item::Leaf(id) = part { Some(id) } else { None }
    }

    pub(super) fn stream(&mut self, name: Name) -> Option<StreamId> {
        let part = self.part(name, "stream", |kind| matches!(kind, ItemKind::Stream(_)))?;
        if let Item::Stream(id) = part { Some(id) } else { None }
    }

    pub(super) fn window(&mut self, actor: Name, window: Name) -> Option<WindowId> {
        let actor = self.actor(actor)?;
        self.member(Namespace::Windows(actor), window)
    }

    /// The number of a member, if there is one that can be seen from here.
    pub(super) fn try_member<T: From<usize>>(&mut self, namespace: Namespace, name: Name) -> Option<T> {
        let member = self.names.find(namespace, name.symbol)?;
        self.refer(name.span, member.span);
        if let Namespace::Fields(_) | Namespace::Methods(_) = namespace {
            self.forbid_private(name, member.span);
        }
        Some(T::from(member.number))
    }

    pub(super) fn member<T: From<usize>>(&mut self, namespace: Namespace, name: Name) -> Option<T> {
        self.try_member(namespace, name).or_else(|| {
            self.no_member(namespace, name);
            None
        })
    }

    /// Whether a syntax error may have cost a member to the item that holds the span.
    pub(super) fn is_damaged(&self, span: Span) -> bool {
        self.has_syntax_errors && self.ast.items.iter().any(|item| item.is_damaged && item.span.contains(span))
    }
}
