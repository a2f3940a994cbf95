//! The rules of the grammar. Each stands under its production, in which `x,*` and `x,+` may end in a comma.

mod actors;
mod branches;
mod cores;
mod expressions;
mod functions;
mod items;
mod lexical_mistakes;
mod mistakes;
mod statements;
mod types;

use crate::diagnostic::{Check, Diagnostic};
use crate::source::Span;

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Syntax, span, message)
}
