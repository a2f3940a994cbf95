//! A profile laid over today's source, for people and for lcov's tools.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::{Counts, Profile};
use super::probe::{Event, Probe, probes};
use super::uncalled;
use crate::l0::{TEST_PREFIX, Unit};
use crate::l1;
use crate::source::{FileId, Position, Source, SourceMap};

/// A routine that the profile does not know in its present form counts as never run. Tests and the standard library
/// are left out.
pub struct Coverage {
    files: BTreeMap<FileId, FileCoverage>,
}

#[derive(Default)]
struct FileCoverage {
    /// The runs of each stage and function, by line and name.
    routines: BTreeMap<(u32, String), u64>,
    /// For each line with code, the runs of its most frequent part.
    lines: BTreeMap<u32, u64>,
    branches: BTreeMap<(Position, Event), Counts>,
}

impl Coverage {
    pub fn new(unit: &Unit, profile: &Profile) -> Coverage {
        let mut files: BTreeMap<FileId, FileCoverage> = BTreeMap::new();
        // The instances of a generic function share its lines, and the expansions of one instance share its counts.
        let mut seen = FxHashSet::default();
        let mut lines: FxHashMap<(&str, FileId, u32), u64> = FxHashMap::default();
        for core in &unit.cores {
            for Probe { routine, event, position, .. } in probes(core) {
                let routine = &core.origins.routines[routine];
                if routine.is_standard
                    || routine.name.starts_with(TEST_PREFIX)
                    || !seen.insert((&routine.name, routine.position, event))
                {
                    continue;
                }
                let counts = profile.of(routine).and_then(|events| events.get(&event).copied()).unwrap_or_default();
                let most = lines.entry((&routine.name, routine.position.file, position.line)).or_default();
                *most = counts.runs.max(*most);
                let file = files.entry(routine.position.file).or_default();
                match event {
                    Event::Entry => _ = file.routines.insert((position.line, routine.name.clone()), counts.runs),
                    Event::Branch(..) => file.branches.entry((position, event)).or_default().add(counts),
                    Event::Site(_) => {}
                }
            }
        }
        for ((_, file, line), runs) in lines {
            let sum = files.entry(file).or_default().lines.entry(line).or_default();
            *sum = sum.saturating_add(runs);
        }
        Coverage { files }
    }

    /// Adds the functions that are missing from the unit because nothing calls them, unless a constant does.
    pub fn add_uncalled(&mut self, unit: &Unit, sources: &SourceMap, program: &l1::Program) {
        let emitted = unit.cores.iter().flat_map(|core| &core.origins.routines).map(|routine| routine.position);
        let evaluated = program.routines.iter().filter(|routine| routine.is_evaluated);
        let called = FxHashSet::from_iter(emitted.chain(evaluated.map(|it| sources.position(it.declaration.span))));
        let functions = sources.files().iter().filter(|file| !file.is_standard()).flat_map(uncalled::functions);
        for uncalled::Uncalled { name, position, lines } in functions.filter(|it| !called.contains(&it.position)) {
            let file = self.files.entry(position.file).or_default();
            file.routines.insert((position.line, name), 0);
            lines.into_iter().chain([position.line]).for_each(|line| _ = file.lines.entry(line).or_default());
        }
    }

    /// The sources with a count beside each line of code and under each branch, and then the totals.
    pub fn annotate(&self, sources: &SourceMap) -> String {
        let mut listing = Vec::new();
        for (&id, file) in &self.files {
            listing.extend((self.files.len() > 1).then(|| format!("==> {} <==", sources[id].name())));
            listing.extend(file.annotate(&sources[id]));
            listing.push(String::new());
        }
        let total = |kind: usize| {
            let totals = self.files.values().map(|file| file.totals()[kind]);
            let (hit, all) = totals.fold((0, 0), |sum, (hit, all)| (sum.0 + hit, sum.1 + all));
            format!("{hit} of {all}")
        };
        let [routines, lines, sides] = std::array::from_fn(total);
        listing.push(format!("Covered {routines} stages and functions, {lines} lines, and {sides} sides of branches."));
        listing.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    /// An lcov tracefile, which names each file by the path given for it.
    pub fn lcov(self, path_of: impl Fn(FileId) -> String) -> String {
        self.files.into_iter().map(|(id, file)| file.lcov(&path_of(id))).collect()
    }
}

impl FileCoverage {
    fn annotate(&self, source: &Source) -> Vec<String> {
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
        listing
    }

    fn lcov(mut self, path: &str) -> String {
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
    const MAX_WIDTH: usize = 200;
    line.chars().take(MAX_WIDTH.min(column as usize - 1)).map(|c| if c == '\t' { c } else { ' ' }).collect()
}
