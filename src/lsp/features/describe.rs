//! Declarations as the editor shows them.

use lsp_types::{Documentation, MarkupContent, MarkupKind};

use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::snapshot::Snapshot;
use crate::source::Span;
use crate::syntax::comment_text;

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

impl Snapshot {
    /// What is written there, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let words: Vec<&str> = self.text(span).split_ascii_whitespace().collect();
        words.join(" ")
    }

    /// The keywords, name and generics.
    fn head(&self, entry: &OutlineEntry) -> String {
        let generics = self.outline().children(entry).filter(|child| child.role == Role::Generic);
        let generics: Vec<String> = generics.map(|generic| self.excerpt(generic.span)).collect();
        let head = self.excerpt(entry.span.to(entry.name));
        if generics.is_empty() { head } else { format!("{head}<{}>", generics.join(", ")) }
    }

    /// As for a call: `fn twice(x: i64) -> i64`.
    pub fn signature(&self, entry: &OutlineEntry) -> String {
        let parameters: Vec<String> = self.parameters(entry).iter().map(|it| self.excerpt(it.span)).collect();
        let result = entry.ty.map(|ty| format!(" -> {}", self.excerpt(self.parsed.ast[ty].span)));
        format!("{}({}){}", self.head(entry), parameters.join(", "), result.unwrap_or_default())
    }

    /// In one line, from the syntax alone.
    pub fn summary(&self, entry: &OutlineEntry) -> String {
        match (entry.role, entry.ty) {
            (Role::Function | Role::Method | Role::Message | Role::Stream, _) => self.signature(entry),
            (Role::Module(_) | Role::Member | Role::Window | Role::Pipeline, _) => self.excerpt(entry.span),
            (_, Some(ty)) => format!("{}: {}", self.head(entry), self.excerpt(self.parsed.ast[ty].span)),
            (_, None) => self.head(entry),
        }
    }

    /// The comment that goes with the declaration. That of a library is the one that begins its file.
    pub fn comment(&self, entry: &OutlineEntry) -> String {
        let (ast, sources) = (&self.parsed.ast, &self.parsed.sources);
        let comment = match entry.role {
            Role::Module(Some(file)) => ast.opening_comment(&sources[file]),
            Role::Local | Role::Generic => return String::new(),
            _ => ast.comment(sources, entry.span),
        };
        comment_text(self.text(comment))
    }

    pub fn documentation(&self, entry: &OutlineEntry) -> Option<Documentation> {
        Some(self.comment(entry))
            .filter(|text| !text.is_empty())
            .map(|text| Documentation::MarkupContent(markdown(text)))
    }
}
