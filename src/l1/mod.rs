//! L1, the checked form of a program: names resolved, expressions typed, constants evaluated and the schedule fixed.
//!
//! Whoever holds a [`Program`] can trust that it passed every check of the language but the limit on a core's
//! memory, which needs the layout.

mod code;
mod program;

pub use code::*;
pub use program::*;

use crate::diagnostic::Diagnostic;
use crate::source::Source;
use crate::syntax::Ast;
pub use crate::syntax::list::List;

/// Gives the program with its warnings, or else the errors, in the order of the checks and then of the source.
pub fn check(_source: &Source, _ast: &Ast) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    todo!("the checks")
}

impl std::fmt::Display for Program {
    fn fmt(&self, _f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!("the printed form")
    }
}
