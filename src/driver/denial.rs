//! `--deny`: what a project may hold its programs to, beyond the language's own checks.

use std::collections::BTreeMap;

use super::program::Program;
use super::{Error, ErrorKind, Session};
use crate::diagnostic::counted;
use crate::explain;

/// Something that a build may be told to reject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Denial {
    /// Any warning
    Warnings,
    /// Any run-time check that the optimiser cannot prove away
    Checks,
}

impl Session<'_> {
    pub(super) fn enforce_denials(&mut self, program: &Program) -> Result<(), Error> {
        if self.build.denials.contains(&Denial::Warnings) && self.warnings > 0 {
            let text = format!("{}, and `--deny warnings` allows none", counted(self.warnings, "warning"));
            return Err(Error::new(ErrorKind::Rejected, text, None));
        }
        if !self.build.denials.contains(&Denial::Checks) {
            return Ok(());
        }
        let mut optimised = program.unit.clone();
        self.optimise(self.build.level, self.build.cpu(), &mut optimised)?;
        let cores = program.unit.cores.iter().zip(&optimised.cores);
        let remaining: BTreeMap<_, _> =
            cores.flat_map(|(emitted, core)| explain::remaining_checks(emitted, core)).collect();
        let errors = remaining.into_iter().map(|(position, fault)| program.unproved(position, fault));
        match Vec::from_iter(errors) {
            errors if errors.is_empty() => Ok(()),
            errors => Err(Error::rejected(errors)),
        }
    }
}
