//! Text to a syntax tree, with recovery. It knows the grammar, and nothing of what names mean.

pub mod ast;
mod comments;
mod encoding;
mod expressions;
mod highlight;
mod items;
mod lexer;
pub mod list;
mod mistakes;
mod parser;
mod statements;
mod token;

pub use ast::Ast;
pub use highlight::{Highlight, highlights};
pub use token::{Number, Symbol, operator_text, relation_text};

use crate::diagnostic::Diagnostic;
use crate::source::Source;

/// The most operators and statements in a core.
pub const MOST_OPERATIONS: u64 = 4_000_000;

/// Gives the tree, or every syntax error that was found.
pub fn parse(source: &Source) -> Result<Ast, Vec<Diagnostic>> {
    let mut parser = parser::Parser::new(source);
    parser.items();
    parser.finish()
}
