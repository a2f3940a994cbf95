//! L1, the checked form of a program: names resolved, expressions typed, constants evaluated and the schedule fixed.
//!
//! Whoever holds a [`Program`] can trust that it passed every check of the language but the limit on a core's
//! memory, which needs the layout.

mod check;
mod code;
mod errors;
mod fold;
mod graph;
mod print;
mod program;
mod structure;
mod types;
mod value;
mod walk;

pub use code::*;
pub use program::*;
pub use types::*;
pub use value::*;

use crate::diagnostic::{Check, Diagnostic};
use crate::source::Source;
use crate::syntax::Ast;
pub use crate::syntax::list::List;

/// Gives the program with its warnings, or else the errors, in the order of the checks and then of the source.
pub fn check(source: &Source, ast: &Ast) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let check::Checked { mut program, wiring, mut errors, mut warnings } = check::run(source, ast);
    // A statement with an error is missing from the program, which would make its structure look wrong too.
    if errors.passed(Check::Constant) {
        structure::run(&mut program, &wiring, &mut errors);
    }
    if let Some(error) = &ast.too_deep {
        errors.push(error.clone());
    }
    errors.finish()?;
    warnings.extend(structure::idle_actors(&program));
    warnings.extend(fold::certain_faults(&program));
    warnings.sort_by_key(Diagnostic::span);
    warnings.truncate(errors::MOST);
    Ok((program, warnings))
}
