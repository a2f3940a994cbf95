//! Collects errors, and keeps no more of them than anyone would read.

use super::{Item, Program};
use crate::diagnostic::{Check, Diagnostic, Kind};

/// The most errors or warnings that one run gives.
pub const MOST: usize = 50;

#[derive(Default)]
pub struct Errors {
    kept: Vec<Diagnostic>,
    counts: [usize; Check::Limit as usize + 1],
}

impl Errors {
    pub fn push(&mut self, error: Diagnostic) {
        let Kind::Error(check) = error.kind else { unreachable!("a warning is no error") };
        if self.wants(check) {
            self.counts[check as usize] += 1;
            self.kept.push(error);
        }
    }

    /// Whether another error of that check would be kept, and so is worth a search for a good hint.
    pub fn wants(&self, check: Check) -> bool {
        self.counts[check as usize] < MOST
    }

    /// Whether that check and all before it have found nothing.
    pub fn passed(&self, check: Check) -> bool {
        self.counts[..=check as usize].iter().all(|&count| count == 0)
    }

    pub fn finish(mut self) -> Result<(), Vec<Diagnostic>> {
        self.kept.sort_by_key(|error| (error.kind, error.span()));
        self.kept.dedup();
        self.kept.truncate(MOST);
        if self.kept.is_empty() { Ok(()) } else { Err(self.kept) }
    }
}

pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

/// How messages speak of items.
impl Program {
    fn kind(&self, item: Item) -> &'static str {
        match item {
            Item::Constant(_) => "constant",
            Item::Function(_) => "function",
            _ => self.keyword(item),
        }
    }

    /// As in "an actor".
    pub(super) fn noun(&self, item: Item) -> String {
        with_article(self.kind(item))
    }

    /// As in "the actor `book`".
    pub(super) fn the(&self, item: impl Into<Item>) -> String {
        let item = item.into();
        format!("the {} `{}`", self.kind(item), self.name(item))
    }
}
