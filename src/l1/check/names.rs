//! Namespaces and scopes: the check `name`.

use index_vec::{IndexVec, index_vec};

use super::{Checker, UNKNOWN};
use crate::diagnostic::{Check, Diagnostic, did_you_mean, listed};
use crate::interface::{Element, EnumId, StreamId};
use crate::l1::errors::with_article;
use crate::l1::{ActorId, FieldId, Item, LocalId, RoutineId, WindowId};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::{Ast, Symbol};

#[derive(Clone, Copy)]
pub enum Definition {
    Scalar(Scalar),
    Item { item: Item, is_used: bool },
}

/// A namespace other than the one that most items share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Pipelines,
    Cores,
    Enum(EnumId),
    Record(StreamId),
    State(ActorId),
    Windows(ActorId),
    Handlers(ActorId),
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub meaning: Meaning,
    pub span: Span,
    pub is_used: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Let(LocalId),
    Parameter(LocalId),
    LoopVariable(LocalId),
    State(FieldId),
    /// A field seen from a later field's declaration, where only its length can be asked.
    EarlierField(FieldId),
    /// Without a field if the `read` has an error.
    Read(Option<FieldId>),
}

pub fn scalar_types(ast: &Ast) -> IndexVec<Symbol, Option<Definition>> {
    let mut definitions = index_vec![None; ast.spellings.len()];
    for scalar in Scalar::ALL {
        definitions[Symbol::of_type(scalar)] = Some(Definition::Scalar(scalar));
    }
    definitions
}

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Name, span, message)
}

/// The type of L1 that another language calls by this name.
fn foreign_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "long" | "integer" | "isize" | "int64" | "int64_t" => "i64",
        "uint" | "unsigned" | "usize" | "size_t" | "uint64" | "uint64_t" => "u64",
        "double" | "float" | "real" | "number" | "float64" => "f64",
        "byte" | "char" | "uint8" | "uint8_t" => "u8",
        "int32" | "int32_t" => "i32",
        "uint32" | "uint32_t" => "u32",
        "boolean" => "bool",
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn define(&mut self, name: Name, item: Item) {
        match self.definitions[name.symbol] {
            None => self.definitions[name.symbol] = Some(Definition::Item { item, is_used: false }),
            Some(Definition::Item { item: first, .. }) => self.twice(name, self.program.declaration(first).span),
            Some(Definition::Scalar(scalar)) => {
                self.report(error(name.span, format!("`{scalar}` is already the name of a type")))
            }
        }
    }

    pub(super) fn define_member(&mut self, owner: Owner, name: Name, index: usize) {
        let (_, first) = *self.members.entry((owner, name.symbol)).or_insert((index as u32, name.span));
        if first != name.span {
            self.twice(name, first);
        }
    }

    pub(super) fn twice(&mut self, name: Name, first: Span) {
        let error = error(name.span, format!("`{}` is declared twice", self.ast[name.symbol]));
        self.report(error.label("declared again here").also(first, "first declared here"));
    }

    pub(super) fn peek_item(&self, symbol: Symbol) -> Option<Item> {
        if let Some(Definition::Item { item, .. }) = self.definitions[symbol] { Some(item) } else { None }
    }

    /// The item of that name, which now counts as used.
    pub(super) fn item(&mut self, symbol: Symbol) -> Option<Item> {
        let Some(Definition::Item { item, is_used }) = &mut self.definitions[symbol] else { return None };
        *is_used = true;
        Some(*item)
    }

    /// Resolves a name to an item of the kinds that `pick` takes. `wanted` is their noun, without an article.
    pub(super) fn resolve<T>(&mut self, name: Name, wanted: &str, pick: impl Fn(Item) -> Option<T>) -> Option<T> {
        self.item(name.symbol).and_then(&pick).or_else(|| {
            let error = self.unresolved(name, wanted, |item| pick(item).is_some(), []);
            self.fail(error)
        })
    }

    /// The error for a name that is no item, or one that does not fit. `others` are further names that would do.
    #[cold]
    pub(super) fn unresolved<'n>(
        &'n self,
        name: Name,
        wanted: &str,
        fits: impl Fn(Item) -> bool,
        others: impl IntoIterator<Item = &'n str>,
    ) -> Diagnostic {
        let text = self.text(name.span);
        let one = with_article(wanted);
        match self.definitions[name.symbol] {
            Some(Definition::Scalar(_)) => error(name.span, format!("`{text}` is a type, not {one}")),
            Some(Definition::Item { item, .. }) => {
                error(name.span, format!("`{text}` is {}, not {one}", self.program.noun(item)))
                    .also(self.program.declaration(item).span, "declared here")
            }
            None => {
                let items = self.program.items.iter().filter(|&&item| fits(item));
                let names = items.map(|&item| &*self.program.declaration(item).name).chain(others);
                let help = self.errors.wants(Check::Name).then(|| did_you_mean(text, names)).flatten();
                error(name.span, format!("there is no {wanted} `{text}`")).maybe_help(help)
            }
        }
    }

    pub(super) fn actor(&mut self, name: Name) -> Option<ActorId> {
        self.resolve(name, "actor", |item| if let Item::Actor(id) = item { Some(id) } else { None })
    }

    pub(super) fn leaf(&mut self, name: Name) -> Option<RoutineId> {
        self.resolve(name, "leaf", |item| if let Item::Leaf(id) = item { Some(id) } else { None })
    }

    pub(super) fn stream(&mut self, name: Name) -> Option<StreamId> {
        self.resolve(name, "stream", |item| if let Item::Stream(id) = item { Some(id) } else { None })
    }

    pub(super) fn window(&mut self, actor: Name, window: Name) -> Option<WindowId> {
        let actor = self.actor(actor)?;
        self.member(Owner::Windows(actor), window)
    }

    pub(super) fn scalar_type(&mut self, name: Name) -> Element {
        match (self.definitions[name.symbol], self.item(name.symbol)) {
            (Some(Definition::Scalar(scalar)), _) => Element::Scalar(scalar),
            (_, Some(Item::Enum(id))) => Element::Enum(id),
            _ => {
                let scalars = Scalar::ALL.map(Scalar::name);
                let error = self.unresolved(name, "type", |item| matches!(item, Item::Enum(_)), scalars);
                let help = match foreign_type(self.text(name.span)) {
                    Some(ours) => Some(format!("did you mean `{ours}`?")),
                    None => error.help.is_none().then(|| format!("a type is an enum, {}", listed(scalars))),
                };
                self.report(error.maybe_help(help));
                UNKNOWN
            }
        }
    }

    pub(super) fn find_member<T: From<usize>>(&self, owner: Owner, symbol: Symbol) -> Option<T> {
        self.members.get(&(owner, symbol)).map(|&(index, _)| T::from(index as usize))
    }

    pub(super) fn member<T: From<usize>>(&mut self, owner: Owner, name: Name) -> Option<T> {
        self.find_member(owner, name.symbol).or_else(|| {
            let error = self.no_member(owner, name);
            self.fail(error)
        })
    }

    #[cold]
    fn no_member(&self, owner: Owner, name: Name) -> Diagnostic {
        const MOST_LISTED: usize = 8;
        let (holder, noun) = match owner {
            Owner::Pipelines => (None, "pipeline"),
            Owner::Cores => (None, "core"),
            Owner::Enum(id) => (Some(Item::Enum(id)), "member"),
            Owner::Record(id) => (Some(Item::Stream(id)), "field"),
            Owner::State(id) => (Some(Item::Actor(id)), "state field"),
            Owner::Windows(id) => (Some(Item::Actor(id)), "window"),
            Owner::Handlers(id) => (Some(Item::Actor(id)), "handler for"),
        };
        let text = self.text(name.span);
        let subject = holder.map_or("there is".into(), |item| format!("`{}` has", self.program.declaration(item).name));
        let error = error(name.span, format!("{subject} no {noun} `{text}`"));
        if !self.errors.wants(Check::Name) {
            return error;
        }
        let mut spans: Vec<Span> = self.members.iter().filter(|(key, _)| key.0 == owner).map(|(_, at)| at.1).collect();
        spans.sort();
        let names = || spans.iter().map(|&span| self.text(span));
        let all = || (1..=MOST_LISTED).contains(&spans.len()).then(|| format!("did you mean {}?", listed(names())));
        error.maybe_help(did_you_mean(text, names()).or_else(all))
    }

    /// Gives a name a meaning until the end of the enclosing [`scope`](Self::scope).
    pub(super) fn bind(&mut self, name: Name, meaning: Meaning) {
        let outer = self.bindings[name.symbol].replace(Binding { meaning, span: name.span, is_used: false });
        self.shadowed.push((name.symbol, outer));
    }

    /// As [`bind`](Self::bind), where the name is declared.
    pub(super) fn declare(&mut self, name: Name, meaning: Meaning) {
        self.forbid_hiding(name);
        self.bind(name, meaning);
    }

    /// Reports a declaration that takes the name of a param or a state field.
    pub(super) fn forbid_hiding(&mut self, name: Name) {
        let text = &self.ast[name.symbol];
        let taken = match (self.definitions[name.symbol], self.bindings[name.symbol]) {
            (Some(Definition::Item { item: Item::Param(id), .. }), _) => {
                Some(("param", self.program[id].declaration.span))
            }
            (_, Some(Binding { meaning: Meaning::State(_), span, .. })) => Some(("state field", span)),
            _ => None,
        };
        if let Some((noun, span)) = taken {
            let error = error(name.span, format!("`{text}` is already the name of a {noun}"));
            let error = error.label(format!("this would hide the {noun}")).also(span, "declared here");
            self.report(error.help("choose another name"));
        }
    }

    pub(super) fn scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.shadowed.len();
        let result = check(self);
        while self.shadowed.len() > start
            && let Some((symbol, outer)) = self.shadowed.pop()
        {
            if let Some(Binding { meaning: Meaning::Let(_), span, is_used: false }) = self.bindings[symbol] {
                self.warn_of_unused("local", span);
            }
            self.bindings[symbol] = outer;
        }
        result
    }
}
