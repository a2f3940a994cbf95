//! The parts of a source that a listing colours.

use super::lexer::tokens;
use super::token::{Kind, Token, Word};
use crate::scalar::Scalar;
use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Keyword,
    Type,
    Number,
    Text,
    Comment,
}

/// In source order. A word that is not reserved counts as a keyword where it begins a line, and the next token fits.
pub fn highlights(source: &Source) -> Vec<(Span, Highlight)> {
    let mut found = Vec::new();
    let mut previous_end = None;
    let tokens = tokens(source);
    for (index, &Token { kind, span, .. }) in tokens.iter().enumerate() {
        let fits_a_keyword = || match tokens.get(index + 1).map(|next| next.kind) {
            Some(Kind::Colon) => {
                matches!(kind.word(), Some(Word::Actors | Word::Leaves | Word::Pipelines | Word::Finally | Word::Steps))
            }
            Some(Kind::OpenParen) => kind.word() == Some(Word::Readers),
            next => matches!(next, Some(Kind::Name(_) | Kind::Text | Kind::OpenBrace)),
        };
        let begins_line = || previous_end.is_none_or(|start| source.slice(Span { start, ..span }).contains('\n'));
        let follows_colon_or_cast = || index > 0 && matches!(tokens[index - 1].kind, Kind::Colon | Kind::Cast(_));
        let is_type = |text| {
            Scalar::from_name(text).is_some() || matches!(text, "time" | "duration" | "text") && follows_colon_or_cast()
        };
        match kind {
            Kind::Number | Kind::Duration => found.push((span, Highlight::Number)),
            Kind::Text => found.push((span, Highlight::Text)),
            Kind::Comment => found.push((span, Highlight::Comment)),
            Kind::Reserved(_) | Kind::Cast(_) => found.push((span, Highlight::Keyword)),
            Kind::Name(_) if kind.word().is_some() && begins_line() && fits_a_keyword() => {
                found.push((span, Highlight::Keyword))
            }
            Kind::Name(_) if is_type(source.slice(span)) => found.push((span, Highlight::Type)),
            _ => {}
        }
        previous_end = Some(span.end);
    }
    found
}
