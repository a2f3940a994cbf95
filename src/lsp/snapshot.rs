//! All that is known of one document's program at one moment.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::outline::Outline;
use crate::l1::{self, Analysis};
use crate::source::{Source, Span};
use crate::syntax::{self, Kind, Parsed, Token};

pub struct Snapshot {
    pub parsed: Parsed,
    pub analysis: Analysis,
    /// The files that it read or looked for, each by its [identity](syntax::identity).
    pub inputs: Vec<PathBuf>,
    tokens: OnceLock<Vec<Token>>,
    outline: OnceLock<Outline>,
    pub hints: OnceLock<Vec<Hint>>,
}

/// Words to show within the text, at an offset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
    pub tooltip: String,
}

impl Snapshot {
    pub fn new(parsed: Parsed, inputs: Vec<PathBuf>) -> Snapshot {
        let mut analysis = l1::check_for_editor(&parsed);
        // Stable, and so quick on what is nearly in order.
        analysis.index.references.sort();
        analysis.index.references.dedup();
        let (tokens, outline, hints) = Default::default();
        Snapshot { parsed, analysis, inputs, tokens, outline, hints }
    }

    /// The document itself.
    pub fn source(&self) -> &Source {
        self.parsed.sources.main()
    }

    pub fn text(&self, span: Span) -> &str {
        self.parsed.sources.slice(span)
    }

    /// Of the document, without its comments.
    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| code_tokens(self.source()))
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::new(&self.parsed, self.tokens()))
    }

    /// The tokens that start before the offset.
    pub fn tokens_before(&self, offset: u32) -> &[Token] {
        &self.tokens()[..self.tokens().partition_point(|token| token.span.start < offset)]
    }

    /// The tokens up to and with the word or text that a cursor at the offset touches.
    pub fn tokens_through_word(&self, offset: u32) -> Option<&[Token]> {
        let is_touched =
            |token: &Token| offset <= token.span.end && (token.kind.any_word().is_some() || token.kind == Kind::Text);
        [offset + 1, offset]
            .map(|offset| self.tokens_before(offset))
            .into_iter()
            .find(|tokens| tokens.last().is_some_and(is_touched))
    }
}

pub fn code_tokens(source: &Source) -> Vec<Token> {
    let mut tokens = syntax::tokens(source);
    tokens.retain(|token| token.kind != Kind::Comment);
    tokens
}

/// Goes back from the last of the tokens over those that are outside closed brackets, and gives their indices.
pub fn outside_brackets(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).rev().filter(move |&index| match tokens[index].kind {
        Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => {
            depth += 1;
            false
        }
        Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace if depth > 0 => {
            depth -= 1;
            false
        }
        _ => depth == 0,
    })
}
