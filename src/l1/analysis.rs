//! All the checks of a parsed program, in their order.

use super::check::{self, Checked};
use super::errors::{MAX_DIAGNOSTICS, is_repeat};
use super::{Program, SymbolIndex, structure};
use crate::diagnostic::{Check, Diagnostic};
use crate::syntax::Parsed;

/// What the checks made of a program, however many errors it has.
#[derive(Debug, Default)]
pub struct Analysis {
    /// With errors it is incomplete, and fit only to be looked at.
    pub program: Program,
    /// The errors, with those of syntax, in the order of the checks and then of the source. Or else the warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// It is empty unless [`check_for_editor`] made it.
    pub index: SymbolIndex,
    /// For a file that holds only what a library may, the error of taking it for a program.
    no_core: Option<Diagnostic>,
}

pub fn check(parsed: &Parsed) -> Analysis {
    analyse(parsed, None)
}

/// As [`check`](super::check()), with an index of every name.
pub fn check_for_editor(parsed: &Parsed) -> Analysis {
    analyse(parsed, Some(SymbolIndex::default()))
}

fn analyse(parsed: &Parsed, index: Option<SymbolIndex>) -> Analysis {
    if parsed.is_cut_short {
        let diagnostics = parsed.errors.iter().chain(&parsed.ast.too_deep).cloned().collect();
        return Analysis { diagnostics, ..Analysis::default() };
    }
    let Checked { mut program, wiring, mut errors, mut warnings, index, no_core } = check::run(parsed, index);
    // A statement with an error is missing from the program, which would make its structure look wrong too.
    if errors.passed(Check::Constant) {
        structure::run(&mut program, &wiring, &mut errors);
    }
    if let Some(error) = &parsed.ast.too_deep {
        errors.push(error.clone());
    }
    let mut diagnostics = errors.finish();
    if diagnostics.is_empty() {
        warnings.extend(structure::warnings(&program));
        warnings.sort_by_key(Diagnostic::span);
        warnings.dedup_by(|a, b| is_repeat(a, b));
        warnings.truncate(MAX_DIAGNOSTICS);
        diagnostics = warnings;
    }
    Analysis { program, diagnostics, index: index.unwrap_or_default(), no_core }
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// A program that can be built, with its warnings, or else the errors.
    pub fn into_result(mut self) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        if let Some(error) = self.no_core.take() {
            self.diagnostics.retain(Diagnostic::is_error);
            let place = self.diagnostics.partition_point(|other| other.kind <= error.kind);
            self.diagnostics.insert(place, error);
        }
        self.into_program_or_library()
    }

    /// As [`into_result`](Self::into_result), but it takes a library too, whose program has no core.
    pub fn into_program_or_library(self) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        if self.has_errors() { Err(self.diagnostics) } else { Ok((self.program, self.diagnostics)) }
    }
}
