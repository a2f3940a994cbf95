//! Completion. The editor filters by what has been typed, so this goes only by the tokens before that word.

use lsp_types::{CompletionItem, CompletionItemKind, Documentation};
use rustc_hash::FxHashSet;

use super::describe::markdown;
use crate::l1::type_constants;
use crate::library;
use crate::lsp::built_ins::{self, BuiltIn};
use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::resolve::Call;
use crate::lsp::snapshot::{Snapshot, outside_brackets};
use crate::scalar::Scalar;
use crate::source::{FileId, Span};
use crate::syntax::{Kind, Reserved, Token, Word};

pub fn completions(snapshot: &Snapshot, cursor: u32) -> Vec<CompletionItem> {
    let before = match snapshot.tokens_before(cursor) {
        _ if is_in_comment(snapshot, cursor) => return Vec::new(),
        [before @ .., last] if cursor <= last.span.end && last.kind.any_word().is_some() => before,
        [.., last] if cursor < last.span.end || cursor == last.span.end && is_literal(last) => return Vec::new(),
        before => before,
    };
    let mut offer = Offer { snapshot, items: Vec::new(), labels: FxHashSet::default() };
    offer.after(before, cursor);
    offer.items
}

/// An invalid token counts, since it is mostly a literal that is being typed.
fn is_literal(token: &Token) -> bool {
    matches!(token.kind, Kind::Text | Kind::Number | Kind::Duration | Kind::Invalid)
}

fn is_in_comment(snapshot: &Snapshot, cursor: u32) -> bool {
    let comments = &snapshot.parsed.ast[FileId::MAIN].comments;
    let last = comments[..comments.partition_point(|comment| comment.start < cursor)].last();
    last.is_some_and(|&comment| cursor < comment.end + u32::from(snapshot.text(comment).starts_with("//")))
}

/// The items so far, best first. Of two with one label, the first hides the second.
struct Offer<'a> {
    snapshot: &'a Snapshot,
    items: Vec<CompletionItem>,
    labels: FxHashSet<String>,
}

impl<'a> Offer<'a> {
    fn after(&mut self, before: &[Token], cursor: u32) {
        let snapshot = self.snapshot;
        let word = |back: usize| before.len().checked_sub(back).map_or("", |index| snapshot.text(before[index].span));
        let in_scope =
            |wanted: fn(Role) -> bool| snapshot.in_scope(cursor).into_iter().filter(move |it| wanted(it.role));
        match (word(3), word(2), word(1)) {
            ("import", "std", ".") => self.words(CompletionItemKind::MODULE, library::modules()),
            (_, qualifier, ".") => {
                let next = snapshot.tokens().get(before.len()).map_or(cursor, |next| next.span.start);
                self.entries(snapshot.members_after(before, next));
                let constants = Scalar::from_name(qualifier).into_iter().flat_map(type_constants);
                self.words(CompletionItemKind::CONSTANT, constants.copied());
            }
            _ if let Some(messages) = snapshot.messages_after(before) => self.entries(messages),
            (_, "forward" | "read", "(") => self.entries(in_scope(|role| role == Role::Actor)),
            (_, "on", "each") | (_, ":", "per") => self.entries(in_scope(|role| role == Role::Stream)),
            (.., "reads") => self.entries(in_scope(|role| matches!(role, Role::Stream | Role::Actor))),
            (.., "import") => self.keywords(["std"]),
            (.., "on") => self.keywords(["each"]),
            // What follows is a new name.
            (.., "let" | "for" | "fn") => {}
            _ => self.in_context(before, cursor),
        }
    }

    /// By the item or member that the cursor is in.
    fn in_context(&mut self, before: &[Token], cursor: u32) {
        let (snapshot, last) = (self.snapshot, before.last().map(|token| token.kind));
        let is_open =
            |&index: &usize| matches!(before[index].kind, Kind::OpenBrace | Kind::OpenParen | Kind::OpenBracket);
        let mut brackets = outside_brackets(before).filter(is_open);
        let (innermost, outer) = (brackets.next(), brackets.next());
        let item = snapshot.outline().top_level(FileId::MAIN).take_while(|item| item.span.start < cursor).last();
        let role = item.filter(|_| innermost.is_some()).map(|item| item.role);
        let begins_line =
            before.last().is_none_or(|last| snapshot.text(Span { start: last.span.end, end: cursor }).contains('\n'));
        let is_at_member = outer.is_none() && (begins_line || matches!(last, Some(Kind::OpenBrace | Kind::CloseBrace)));
        let in_scope = snapshot.in_scope(cursor).into_iter();
        let is_stage = |role| matches!(role, Role::Actor | Role::Leaf | Role::Stream);
        match role {
            None if is_at_member => self.keywords(Word::ALL.iter().filter(|it| it.0.begins_item()).map(|it| it.1)),
            Some(Role::Actor) if is_at_member => self.keywords(["state", "window", "on", "fn", "initially", "finally"]),
            Some(Role::Leaf) if is_at_member => self.keywords(["reads", "process"]),
            Some(Role::Struct) if is_at_member => self.keywords(["fn", "mut"]),
            Some(Role::Core) if is_at_member => self.keywords(["actors", "leaves", "pipelines", "finally", "steps"]),
            Some(Role::Core) => {
                self.entries(
                    in_scope.filter(|it| is_stage(it.role) || matches!(it.role, Role::Pipeline | Role::Constant)),
                );
                self.keywords(["per", "by"]);
            }
            Some(Role::Pipeline) => self.entries(in_scope.filter(|it| is_stage(it.role))),
            Some(Role::Module(_)) | None if let Some(file) = self.imported_at(cursor) => {
                self.entries(snapshot.exports(file))
            }
            _ if is_before_type(before) => {
                self.entries(
                    in_scope
                        .filter(|it| matches!(it.role, Role::Struct | Role::Enum | Role::Generic | Role::Module(_))),
                );
                self.words(CompletionItemKind::TYPE_PARAMETER, built_ins::types());
            }
            _ => {
                self.argument_names(before);
                self.entries(in_scope.filter(|it| it.role != Role::Pipeline));
                self.functions(built_ins::FUNCTIONS);
                if role == Some(Role::Test) {
                    self.functions(built_ins::TEST_FUNCTIONS);
                }
                self.keywords(Reserved::ALL.iter().map(|it| it.1).chain(["none"]));
                self.words(CompletionItemKind::TYPE_PARAMETER, built_ins::types());
            }
        }
    }

    /// The library of the import whose list the cursor is in.
    fn imported_at(&self, cursor: u32) -> Option<FileId> {
        self.snapshot.parsed.ast[FileId::MAIN]
            .imports
            .iter()
            .find(|import| import.span.contains(Span::at(cursor)))?
            .file
    }

    fn argument_names(&mut self, before: &[Token]) {
        let snapshot = self.snapshot;
        let callee =
            Call::around(before).filter(|call| call.argument.is_empty()).and_then(|call| snapshot.resolve(call.callee));
        for parameter in callee.map(|callee| snapshot.parameters(callee)).unwrap_or_default() {
            let label = format!("{}:", snapshot.name(parameter));
            let insert_text = Some(format!("{label} "));
            self.add(CompletionItem { label, insert_text, ..self.describe(parameter) });
        }
    }

    fn add(&mut self, item: CompletionItem) {
        if self.labels.insert(item.label.clone()) {
            self.items.push(CompletionItem { sort_text: Some(format!("{:06}", self.items.len())), ..item });
        }
    }

    fn entries(&mut self, entries: impl IntoIterator<Item = &'a OutlineEntry>) {
        let snapshot = self.snapshot;
        let is_visible = |entry: &&OutlineEntry| {
            snapshot.source().span().contains(entry.name) || !snapshot.name(entry).starts_with('_')
        };
        entries.into_iter().filter(is_visible).for_each(|entry| self.add(self.describe(entry)));
    }

    fn describe(&self, entry: &OutlineEntry) -> CompletionItem {
        let kind = match entry.role {
            Role::Module(_) => CompletionItemKind::MODULE,
            Role::Constant => CompletionItemKind::CONSTANT,
            Role::Enum => CompletionItemKind::ENUM,
            Role::Member => CompletionItemKind::ENUM_MEMBER,
            Role::Struct => CompletionItemKind::STRUCT,
            Role::Stream => CompletionItemKind::INTERFACE,
            Role::Field | Role::Window => CompletionItemKind::FIELD,
            Role::Function | Role::Leaf | Role::Test => CompletionItemKind::FUNCTION,
            Role::Method => CompletionItemKind::METHOD,
            Role::Actor | Role::Pipeline | Role::Core => CompletionItemKind::CLASS,
            Role::Message | Role::Handler => CompletionItemKind::EVENT,
            Role::Generic => CompletionItemKind::TYPE_PARAMETER,
            Role::Param | Role::Parameter | Role::Local => CompletionItemKind::VARIABLE,
        };
        let (detail, documentation) = (Some(self.snapshot.summary(entry)), self.snapshot.documentation(entry));
        CompletionItem { detail, documentation, ..word(self.snapshot.name(entry), kind) }
    }

    fn functions(&mut self, functions: &[BuiltIn]) {
        for function in functions {
            let detail = Some(function.signature.into());
            let documentation = Some(Documentation::MarkupContent(markdown(function.summary.into())));
            self.add(CompletionItem { detail, documentation, ..word(function.name(), CompletionItemKind::FUNCTION) });
        }
    }

    fn keywords(&mut self, words: impl IntoIterator<Item = &'static str>) {
        self.words(CompletionItemKind::KEYWORD, words);
    }

    fn words(&mut self, kind: CompletionItemKind, words: impl IntoIterator<Item = &'static str>) {
        words.into_iter().for_each(|label| self.add(word(label, kind)));
    }
}

fn word(label: &str, kind: CompletionItemKind) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(kind), ..CompletionItem::default() }
}

/// A `:` comes before a type everywhere but in a call, which a keyword before the name tells from a declaration.
fn is_before_type(before: &[Token]) -> bool {
    let declares = |call: Call| {
        let keyword = call.callee.iter().nth_back(1).and_then(|token| token.kind.word());
        keyword.is_some_and(|word| word.begins_item() || word == Word::On)
    };
    match before.last().map(|token| token.kind) {
        Some(Kind::Colon) => Call::around(before).is_none_or(declares),
        last => matches!(last, Some(Kind::Arrow | Kind::Cast(_))),
    }
}
