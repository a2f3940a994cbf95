//! A profile laid over today's source, for people and for lcov's tools.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::counts::{Counts, Profile};
use super::probe::{Event, probes};
use crate::l0::Unit;
use crate::source::{Position, Source};

/// A routine that the profile does not know in its present form counts as never run.
#[derive(Default)]
pub struct Coverage {
    /// The runs of each stage and function, by line and name.
    routines: BTreeMap<(u32, String), u64>,
    /// For each line with code, the runs of its most frequent part.
    lines: BTreeMap<u32, u64>,
    branches: BTreeMap<(Position, Event), Counts>,
}

impl Coverage {
    pub fn new(unit: &Unit, profile: &Profile) -> Coverage {
        let mut coverage = Coverage::default();
        for core in &unit.cores {
            for probe in probes(core) {
                let routine = &core.origins.routines[probe.routine];
                let counts =
                    profile.of(routine).and_then(|events| events.get(&probe.event).copied()).unwrap_or_default();
                let most = coverage.lines.entry(probe.position.line).or_default();
                *most = counts.runs.max(*most);
                match probe.event {
                    Event::Entry => {
                        _ = coverage.routines.insert((probe.position.line, routine.name.clone()), counts.runs)
                    }
                    Event::Branch(..) => _ = coverage.branches.insert((probe.position, probe.event), counts),
                    Event::Site(_) => {}
                }
            }
        }
        coverage
    }

    /// The source with a count beside each line of code and under each branch, and then the totals.
    pub fn annotate(&self, source: &Source) -> String {
        const NEVER: &str = "#####";
        let width = self.lines.values().max().unwrap_or(&0).to_string().len().max(NEVER.len());
        let digits = source.line_count().to_string().len();
        let mut branches = self.branches.iter().peekable();
        let mut listing = Vec::new();
        for (number, line) in (1..).zip(source.text().lines()) {
            let count = self.lines.get(&number).map(|&runs| if runs == 0 { NEVER.into() } else { runs.to_string() });
            listing.push(format!("{:>width$} | {number:digits$} | {line}", count.unwrap_or_default()));
            while let Some(((position, _), counts)) = branches.next_if(|((position, _), _)| position.line <= number) {
                let (mark, text) = match sides(counts) {
                    [0, 0] => continue,
                    [0, otherwise] => (NEVER, format!("never true, false {otherwise}")),
                    [taken, 0] => (NEVER, format!("true {taken}, never false")),
                    [taken, otherwise] => ("", format!("true {taken}, false {otherwise}")),
                };
                listing.push(format!("{mark:>width$} | {:digits$} | {}^ {text}", "", indent(line, position.column)));
            }
        }
        let [routines, lines, sides] = self.totals().map(|(hit, all)| format!("{hit} of {all}"));
        listing
            .push(format!("\nCovered {routines} stages and functions, {lines} lines, and {sides} sides of branches."));
        listing.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    /// An lcov tracefile for the source at that path.
    pub fn lcov(mut self, path: &str) -> String {
        self.drop_what_lines_contradict();
        let [routines, lines, branches] = self.totals();
        let mut records = vec!["TN:".to_owned(), format!("SF:{}", path.replace(['\n', '\r'], " "))];
        records.extend(self.routines.keys().map(|(line, name)| format!("FN:{line},{name}")));
        records.extend(self.routines.iter().map(|((_, name), runs)| format!("FNDA:{runs},{name}")));
        records.push(format!("FNF:{}\nFNH:{}", routines.1, routines.0));
        for (number, ((position, _), counts)) in self.branches.iter().enumerate() {
            records.extend(sides(counts).iter().enumerate().map(|(side, runs)| {
                let runs = if counts.runs == 0 { "-".to_owned() } else { runs.to_string() };
                format!("BRDA:{},{number},{side},{runs}", position.line)
            }));
        }
        records.push(format!("BRF:{}\nBRH:{}", branches.1, branches.0));
        records.extend(self.lines.iter().map(|(line, runs)| format!("DA:{line},{runs}")));
        records.push(format!("LF:{}\nLH:{}\nend_of_record\n", lines.1, lines.0));
        records.join("\n")
    }

    /// lcov knows no columns. It rejects a line that ran if none of its branches was reached, or if it begins only
    /// routines that never ran, though other code on the line can be what ran.
    fn drop_what_lines_contradict(&mut self) {
        let has_run = |line: &u32| self.lines[line] > 0;
        let entered: FxHashSet<u32> =
            self.routines.iter().filter(|(_, runs)| **runs > 0).map(|(key, _)| key.0).collect();
        self.routines.retain(|(line, _), _| entered.contains(line) || !has_run(line));
        let reached = self.branches.iter().filter(|(_, counts)| counts.runs > 0);
        let reached: FxHashSet<u32> = reached.map(|((position, _), _)| position.line).collect();
        self.branches.retain(|(Position { line, .. }, _), _| reached.contains(line) || !has_run(line));
    }

    /// How many routines, lines and sides of branches ran, each with how many there are.
    fn totals(&self) -> [(usize, usize); 3] {
        fn total(runs: impl Iterator<Item = u64>) -> (usize, usize) {
            runs.fold((0, 0), |(hit, all), runs| (hit + usize::from(runs > 0), all + 1))
        }
        let sides = self.branches.values().flat_map(sides);
        [total(self.routines.values().copied()), total(self.lines.values().copied()), total(sides)]
    }
}

fn sides(branch: &Counts) -> [u64; 2] {
    [branch.taken, branch.runs - branch.taken]
}

/// The blanks that reach a column of a line, however wide its tabs are shown.
fn indent(line: &str, column: u32) -> String {
    const WIDEST: usize = 200;
    line.chars().take(WIDEST.min(column as usize - 1)).map(|c| if c == '\t' { c } else { ' ' }).collect()
}
