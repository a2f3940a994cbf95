//! The parts of a source that a listing colours.

use super::lexer::Lexer;
use super::token::{Kind, Token};
use crate::scalar::Scalar;
use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Keyword,
    Type,
    Number,
    Comment,
}

/// In source order. A word that is not reserved counts as a keyword where it begins a line.
pub fn highlights(source: &Source) -> Vec<(Span, Highlight)> {
    let mut lexer = Lexer::new(source.text());
    let mut found = Vec::new();
    let mut previous_end = None;
    loop {
        let Token { kind, span, .. } = lexer.next();
        let begins_line = || previous_end.is_none_or(|start| source.slice(Span { start, ..span }).contains('\n'));
        match kind {
            Kind::End => break,
            Kind::Number => found.push((span, Highlight::Number)),
            Kind::Reserved(_) | Kind::AsWrap => found.push((span, Highlight::Keyword)),
            Kind::Name(_) if kind.word().is_some() && begins_line() => found.push((span, Highlight::Keyword)),
            Kind::Name(_) if Scalar::from_name(source.slice(span)).is_some() => found.push((span, Highlight::Type)),
            _ => {}
        }
        previous_end = Some(span.end);
    }
    found.extend(lexer.comments.iter().map(|&span| (span, Highlight::Comment)));
    found.sort_by_key(|&(span, _)| span);
    found
}
