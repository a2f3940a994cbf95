//! Collects errors, and keeps no more of them than anyone would read.

use super::{Item, Program};
use crate::diagnostic::{Check, Diagnostic, Kind};

/// The most errors or warnings that one run gives.
pub const MAX_DIAGNOSTICS: usize = 50;

#[derive(Default)]
pub struct Errors {
    kept: Vec<Diagnostic>,
    counts: [usize; Check::Limit as usize + 1],
}

impl Errors {
    pub fn push(&mut self, error: Diagnostic) {
        let Kind::Error(check) = error.kind else { unreachable!("a warning is no error") };
        if self.wants(check) && !self.kept.iter().any(|kept| is_repeat(kept, &error)) {
            self.counts[check as usize] += 1;
            self.kept.push(error);
        }
    }

    /// Whether another error of that check would be kept, and so is worth a search for a good hint.
    pub fn wants(&self, check: Check) -> bool {
        self.counts[check as usize] < MAX_DIAGNOSTICS
    }

    /// Whether that check and all before it have found nothing.
    pub fn passed(&self, check: Check) -> bool {
        self.counts[..=check as usize].iter().all(|&count| count == 0)
    }

    /// In the order of the checks, and then of the source.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.kept.sort_by_key(|error| (error.kind, error.span()));
        self.kept.truncate(MAX_DIAGNOSTICS);
        self.kept
    }
}

/// Whether two diagnostics say the same of one place, as those from two instances of a generic may.
pub fn is_repeat(a: &Diagnostic, b: &Diagnostic) -> bool {
    a.span() == b.span() && a.message == b.message
}

pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

impl Program {
    /// As in "the actor `book`".
    pub(super) fn the(&self, item: impl Into<Item>) -> String {
        let item = item.into();
        format!("the {} `{}`", self.keyword(item), self.name(item))
    }
}
