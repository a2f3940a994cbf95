//! What a name means. The checker says so wherever it has been. Elsewhere, as in broken text or in a generic that
//! nothing calls, scopes and written types decide.

use super::outline::{OutlineEntry, Role};
use super::snapshot::{Snapshot, outside_brackets};
use crate::source::{FileId, Span};
use crate::syntax::ast::{Imported, ItemKind, TypeId, TypeKind};
use crate::syntax::{Kind, Reserved, Token};

/// The most names before a dot that are followed without the checker's help.
const MAX_PATH: usize = 32;

/// The parenthesis that is open at the end of some tokens.
pub struct Call<'a> {
    /// Up to and with the name that is called.
    pub callee: &'a [Token],
    /// The commas so far.
    pub position: usize,
    /// Of the last argument.
    pub argument: &'a [Token],
}

impl Call<'_> {
    pub fn around(tokens: &[Token]) -> Option<Call<'_>> {
        let mut commas = Vec::new();
        for index in outside_brackets(tokens) {
            match tokens[index].kind {
                Kind::Comma => commas.push(index),
                Kind::OpenParen if tokens[..index].last().is_some_and(is_callable) => {
                    let argument = &tokens[commas.first().unwrap_or(&index) + 1..];
                    return Some(Call { callee: &tokens[..index], position: commas.len(), argument });
                }
                Kind::OpenParen | Kind::OpenBracket => commas.clear(),
                Kind::OpenBrace => break,
                _ => {}
            }
        }
        None
    }
}

fn is_callable(token: &Token) -> bool {
    use Reserved::{Assert, Emit, Forward, Read};
    matches!(token.kind, Kind::Name(_) | Kind::Reserved(Assert | Emit | Forward | Read))
}

impl Snapshot {
    /// The declaration of the name that ends the tokens, which may be that name itself.
    pub fn resolve(&self, tokens: &[Token]) -> Option<&OutlineEntry> {
        let (name, outline) = (tokens.last()?.span, self.outline());
        let references = &self.analysis.index.references;
        match references.get(references.partition_point(|reference| reference.name < name)) {
            Some(reference) if reference.name == name => outline.declared_by(reference.declaration),
            _ => outline.declared_by(name).filter(|entry| entry.role != Role::Handler).or_else(|| self.guess(tokens)),
        }
    }

    fn guess(&self, tokens: &[Token]) -> Option<&OutlineEntry> {
        let (word, before) = tokens.split_last()?;
        let candidates = match before {
            [.., dot] if dot.kind == Kind::Dot => self.members_after(before, word.span.start),
            _ if self.text_after(word.span).starts_with(':') => {
                self.parameters(self.resolve(Call::around(before)?.callee)?)
            }
            _ => self.messages_after(before).unwrap_or_else(|| self.in_scope(word.span.start)),
        };
        let is_called = self.text_after(word.span).starts_with('(');
        let named = candidates.into_iter().filter(|entry| self.name(entry) == self.text(word.span));
        named.min_by_key(|entry| is_called && matches!(entry.role, Role::Field | Role::Parameter | Role::Local))
    }

    fn text_after(&self, span: Span) -> &str {
        self.text(Span { start: span.end, end: self.parsed.sources.file(span).span().end }).trim_start()
    }

    /// An import without `as` has the name of its file.
    pub fn name(&self, entry: &OutlineEntry) -> &str {
        let text = self.text(entry.name);
        match entry.role {
            Role::Module(_) if text.starts_with('"') => {
                std::path::Path::new(text.trim_matches('"')).file_stem().and_then(|stem| stem.to_str()).unwrap_or(text)
            }
            _ => text,
        }
    }

    /// What a name can mean at an offset, with the innermost first.
    pub fn in_scope(&self, offset: u32) -> Vec<&OutlineEntry> {
        let (outline, place) = (self.outline(), Span::at(offset));
        let mut found = Vec::from_iter(
            outline.entries.iter().filter(|entry| entry.scope.contains(place) && !entry.name.is_empty()),
        );
        found.sort_by_key(|entry| entry.scope.len());
        for import in &self.parsed.ast[self.parsed.sources.file(place).id()].imports {
            if let (Imported::Names(names), Some(file)) = (import.brings, import.file) {
                let is_listed = |entry: &&OutlineEntry| {
                    self.parsed.ast[names].iter().any(|it| self.text(it.span) == self.name(entry))
                };
                found.extend(self.exports(file).filter(is_listed));
            }
        }
        found
    }

    pub fn exports(&self, file: FileId) -> impl Iterator<Item = &OutlineEntry> {
        self.outline().top_level(file).filter(|entry| !matches!(entry.role, Role::Module(_) | Role::Test))
    }

    /// What the arguments of a call fill.
    pub fn parameters<'a>(&'a self, callee: &'a OutlineEntry) -> Vec<&'a OutlineEntry> {
        let is_filled =
            |child: &&OutlineEntry| matches!(child.role, Role::Parameter | Role::Field) && callee.role != Role::Actor;
        self.outline().children(callee).filter(is_filled).collect()
    }

    /// If the tokens end in `forward(actor,`, that actor's messages.
    pub fn messages_after(&self, tokens: &[Token]) -> Option<Vec<&OutlineEntry>> {
        let kinds = tokens.last_chunk::<4>()?.map(|token| token.kind);
        matches!(kinds, [Kind::Reserved(Reserved::Forward), Kind::OpenParen, _, Kind::Comma]).then(|| {
            let members =
                self.resolve(&tokens[..tokens.len() - 1]).into_iter().flat_map(|actor| self.outline().children(actor));
            members.filter(|member| member.role == Role::Message).collect()
        })
    }

    /// What can follow the dot that ends the tokens, in a name that starts no later than `limit`.
    pub fn members_after(&self, tokens: &[Token], limit: u32) -> Vec<&OutlineEntry> {
        let [qualifier @ .., dot] = tokens else { return Vec::new() };
        let mut receivers = self.analysis.index.receivers.iter();
        let owner = match receivers.find(|receiver| (dot.span.end..=limit).contains(&receiver.name.start)) {
            Some(receiver) => {
                receiver.item.and_then(|item| self.outline().declared_by(self.parsed.ast[item].name.span))
            }
            None => self.owner_of_members(qualifier),
        };
        let Some(owner) = owner else { return Vec::new() };
        match owner.role {
            Role::Module(file) => file.into_iter().flat_map(|file| self.exports(file)).collect(),
            Role::Window => self.window_fields(owner),
            role => {
                let is_member = |child: &&OutlineEntry| match child.role {
                    Role::Member | Role::Window => true,
                    Role::Field if role == Role::Actor => self.is_in_test(dot.span),
                    Role::Field | Role::Method => role != Role::Actor,
                    _ => false,
                };
                self.outline().children(owner).filter(is_member).collect()
            }
        }
    }

    pub fn is_in_test(&self, span: Span) -> bool {
        self.parsed.ast[self.parsed.sources.file(span).id()].tests.iter().any(|test| test.span.contains(span))
    }

    /// For tokens that end in a name, and perhaps in brackets after it: the item, or the struct of the value.
    fn owner_of_members(&self, tokens: &[Token]) -> Option<&OutlineEntry> {
        let dots = outside_brackets(tokens).skip(1).step_by(2).take_while(|&index| tokens[index].kind == Kind::Dot);
        if dots.take(MAX_PATH).count() == MAX_PATH {
            return None;
        }
        let named = self.resolve(&tokens[..=outside_brackets(tokens).next()?])?;
        named.ty.map_or(Some(named), |ty| self.innermost_struct(ty))
    }

    fn innermost_struct(&self, ty: TypeId) -> Option<&OutlineEntry> {
        let ast = &self.parsed.ast;
        let path = match ast[ty].kind {
            TypeKind::Array(inner, _) | TypeKind::Optional(inner) => return self.innermost_struct(inner),
            TypeKind::Named(path, _) => &ast[path],
            TypeKind::Text(_) | TypeKind::Error => return None,
        };
        let last = self.text(path.last()?.span);
        let first = self.in_scope(path[0].span.start).into_iter().find(|entry| {
            matches!(entry.role, Role::Module(_) | Role::Struct | Role::Generic)
                && self.name(entry) == self.text(path[0].span)
        })?;
        let found = match first.role {
            Role::Module(file) => self.exports(file?).find(|entry| self.name(entry) == last)?,
            _ => first,
        };
        (found.role == Role::Struct).then_some(found)
    }

    fn window_fields(&self, window: &OutlineEntry) -> Vec<&OutlineEntry> {
        let ast = &self.parsed.ast;
        let actor = ast.items.iter().find(|item| item.span.contains(window.span));
        let Some(ItemKind::Actor(actor)) = actor.map(|item| &item.kind) else { return Vec::new() };
        let shown = actor.windows.iter().filter(|it| it.span == window.span).flat_map(|it| &ast[it.fields]);
        let fields = shown.filter_map(|name| actor.state.iter().find(|field| field.name.symbol == name.symbol));
        fields.filter_map(|field| self.outline().declared_by(field.name.span)).collect()
    }
}
