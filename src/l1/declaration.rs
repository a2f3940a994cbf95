//! Names where they are declared, with their comments.

use std::sync::Arc;

use crate::interface;
use crate::source::{SourceMap, Span};
use crate::syntax::comment_text;

/// A name where it is declared.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Arc<str>,
    /// For an item of a library, the stem of its file's name.
    pub library: Option<Arc<str>>,
    pub span: Span,
    /// The comments on the lines just above, or else at the end of its own line, with their markers. It may be empty.
    pub comment: Span,
}

impl Declaration {
    /// `Point`, or `geo.Point` if it is a library's.
    pub fn path(&self) -> String {
        self.library.as_ref().map_or_else(|| self.name.to_string(), |library| format!("{library}.{}", self.name))
    }

    /// The declaration as the outside sees it: with a position, and a comment without its markers.
    pub fn describe(&self, sources: &SourceMap) -> interface::Declaration {
        let comment = comment_text(sources.slice(self.comment));
        interface::Declaration { name: self.name.to_string(), position: sources.position(self.span), comment }
    }
}
