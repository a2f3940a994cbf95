//! Profile files, and the sum of their counts.
//!
//! Each run of each core appends two lines to a file: a [`Legend`] in JSON, and its counters in decimal.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::probe::Event;
use crate::l0::{Origins, Routine, TEST_PREFIX, Unit};

/// The counters of a block, by their distance from its first. Only a block that branches has more than that one.
pub mod counter {
    pub const RUNS: u32 = 0;
    pub const TAKEN: u32 = 1;
    pub const CHANGES: u32 = 2;
    /// No count, but which way the branch last went.
    pub const LAST: u32 = 3;
    pub const FOR_A_BRANCH: u32 = 4;
}

const VERSION: u32 = 1;

/// Says what a core's counters count.
#[derive(Serialize, Deserialize)]
pub struct Legend {
    l1_profile: u32,
    /// Names and fingerprints.
    routines: Vec<(String, u64)>,
    /// An index into `routines`, what happens there, and the index of its block's first counter.
    pub probes: Vec<(usize, Event, u32)>,
}

impl Legend {
    pub fn new(origins: &Origins) -> Legend {
        let routines = origins.routines.iter().map(|routine| (routine.name.clone(), routine.fingerprint)).collect();
        Legend { l1_profile: VERSION, routines, probes: Vec::new() }
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("a legend holds only names and numbers")
    }
}

/// How often an event happened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub runs: u64,
    /// For a branch, the runs in which its condition held.
    pub taken: u64,
    /// For a branch, the runs in which it went the other way than the time before.
    pub changes: u64,
}

impl Counts {
    pub(super) fn add(&mut self, more: Counts) {
        self.runs = self.runs.saturating_add(more.runs);
        self.taken = self.taken.saturating_add(more.taken);
        self.changes = self.changes.saturating_add(more.changes);
    }
}

/// The counts of any number of runs, of any builds of a program.
#[derive(Default)]
pub struct Profile {
    routines: BTreeMap<(String, u64), FxHashMap<Event, Counts>>,
}

/// Why some text is not a profile.
#[derive(Debug)]
pub struct Damage {
    pub line: usize,
    pub cause: &'static str,
}

impl Profile {
    pub fn add_runs(&mut self, file: &str) -> Result<(), Damage> {
        let mut lines = (1..).zip(file.lines()).filter(|(_, text)| !text.is_empty()).peekable();
        lines.peek().ok_or(Damage { line: 1, cause: "it is empty" })?;
        while let Some((line, legend)) = lines.next() {
            let legend = serde_json::from_str(legend).ok().filter(|legend: &Legend| legend.l1_profile == VERSION);
            let legend =
                legend.ok_or(Damage { line, cause: "the line does not begin a run of a version 1 profile" })?;
            // A core without stages has nothing to count.
            if !legend.probes.is_empty() {
                let added = lines.next().and_then(|(_, counters)| self.add_run(&legend, counters));
                added.ok_or(Damage { line: line + 1, cause: "the counts are cut short or damaged" })?;
            }
        }
        Ok(())
    }

    fn add_run(&mut self, legend: &Legend, counters: &str) -> Option<()> {
        let counters = counters.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>()?;
        for &(routine, event, first) in &legend.probes {
            let read = |counter: u32| counters.get(first as usize + counter as usize).copied();
            let events = self.routines.entry(legend.routines.get(routine)?.clone()).or_default();
            let sum = events.entry(event).or_default();
            let runs = read(counter::RUNS)?;
            sum.runs = sum.runs.checked_add(runs)?;
            if let Event::Branch(..) = event {
                sum.taken += read(counter::TAKEN).filter(|&taken| taken <= runs)?;
                sum.changes += read(counter::CHANGES).filter(|&changes| changes <= runs)?;
            }
        }
        Some(())
    }

    /// The counts of a routine, if it was profiled as it is now.
    pub(super) fn of(&self, routine: &Routine) -> Option<&FxHashMap<Event, Counts>> {
        self.routines.get(&(routine.name.clone(), routine.fingerprint))
    }

    /// The profiled routines that the program no longer has in that form, in order.
    pub fn stale_routines(&self, unit: &Unit) -> Vec<&str> {
        let routines = unit.cores.iter().flat_map(|core| &core.origins.routines);
        let current: FxHashSet<(&str, u64)> = routines.map(|routine| (&*routine.name, routine.fingerprint)).collect();
        let profiled = self.routines.keys().map(|(name, fingerprint)| (name.as_str(), *fingerprint));
        let mut stale: Vec<&str> = profiled
            .filter(|key| !current.contains(key) && !key.0.starts_with(TEST_PREFIX))
            .map(|(name, _)| name)
            .collect();
        stale.dedup();
        stale
    }
}
