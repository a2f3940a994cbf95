//! Text to a syntax tree, with recovery. It knows the grammar, and nothing of what names mean.

pub mod list;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

#[derive(Debug, Default)]
pub struct Ast {}

/// Gives the tree, or every syntax error that was found.
pub fn parse(_source: &Source) -> Result<Ast, Vec<Diagnostic>> {
    todo!("the parser")
}
