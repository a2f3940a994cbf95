//! `cargo xtask fuzz`: generated programs against the interpreter, and damaged text against the whole chain.
//! `docs/testing.md` says how it works.

mod damage;
mod differential;
mod generate;
mod isolate;
mod native;
mod pages;
mod session;
mod shrink;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use damage::Language;
use differential::{Case, Tally};
use isolate::{Board, Finding, isolate};

use pages::Guarded;

use crate::Outcome;

/// Seeds that share a process.
const BATCH: u64 = 50;
/// The processor time that one process may take, in seconds.
const PATIENCE: u64 = if cfg!(debug_assertions) { 60 } else { 10 };
/// The most cuts to try on one finding.
const SHRINKING_ATTEMPTS: u32 = 3000;

#[derive(clap::Args)]
pub struct Options {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// Stop after this long
    #[arg(long)]
    seconds: Option<u64>,
    /// Feed the chain damaged text in this language
    #[arg(long, value_name = "LANGUAGE")]
    damaged: Option<Language>,
    /// Try this program, on an input for each seed
    #[arg(long, conflicts_with = "damaged")]
    file: Option<PathBuf>,
    /// How many findings of each kind to shrink and show
    #[arg(long, default_value_t = 1)]
    show: usize,
    /// Only print the text for the first seed
    #[arg(long)]
    print: bool,
}

/// What a seed stands for.
enum Target {
    Generated,
    Given(String),
    Damaged(Language),
}

pub fn run(options: Options) -> Outcome {
    let target = match (options.damaged, &options.file) {
        (Some(language), _) => Target::Damaged(language),
        (_, Some(path)) => {
            Target::Given(std::fs::read_to_string(path).map_err(|why| format!("{}: {why}", path.display()))?)
        }
        (None, None) => Target::Generated,
    };
    if options.print {
        print!("{}", target.text(options.seed).map_err(|finding| finding.detail)?);
        return Ok(());
    }
    let (start, end) = (Instant::now(), options.seed.saturating_add(options.count));
    let (mut tally, mut kinds) = (Tally::default(), BTreeMap::<String, usize>::new());
    for first in (options.seed..end).step_by(BATCH as usize) {
        for (seed, finding) in target.try_seeds(first..end.min(first.saturating_add(BATCH)), &mut tally) {
            let seen = kinds.entry(finding.kind.clone()).or_default();
            *seen += 1;
            if *seen <= options.show {
                println!("{}", target.explain(seed, finding));
            } else if *seen <= options.show + 5 {
                println!("seed {seed}: {}: {}", finding.kind, finding.detail.lines().next().unwrap_or_default());
            }
        }
        if options.seconds.is_some_and(|seconds| start.elapsed().as_secs() >= seconds) {
            break;
        }
    }
    let (Tally { programs, with_vectors, steps, faults, accepted }, seconds) = (tally, start.elapsed().as_secs());
    if options.damaged.is_some() {
        println!("{programs} texts did no harm in {seconds} s: {accepted} were accepted and compiled");
    } else {
        println!(
            "{programs} programs agree in {seconds} s: {with_vectors} with vectors, {steps} steps, {faults} faults"
        );
    }
    kinds.iter().for_each(|(kind, count)| println!("{count:6} × {kind}"));
    if kinds.is_empty() { Ok(()) } else { Err("the fuzzer has findings".into()) }
}

impl Target {
    fn text(&self, seed: u64) -> Result<String, Finding> {
        match self {
            Target::Generated => Ok(generate::program(seed, true)),
            Target::Given(source) => Ok(source.clone()),
            Target::Damaged(language) => damage::damaged(*language, seed),
        }
    }

    fn check(&self, text: String, seed: u64, board: &mut Board, buffers: &mut Vec<Guarded>) -> Result<Tally, Finding> {
        let Target::Damaged(language) = *self else { return Case::new(text, seed).check(board, buffers) };
        let accepted = damage::check(language, &text, seed, board)?.into();
        Ok(Tally { programs: 1, accepted, ..Tally::default() })
    }

    /// Tries the seeds in one process, and if that dies, each half in its own.
    fn try_seeds(&self, seeds: Range<u64>, tally: &mut Tally) -> Vec<(u64, Finding)> {
        let outcome = isolate(PATIENCE, |board| {
            let (mut tally, mut findings, mut buffers) = (Tally::default(), Vec::new(), Vec::new());
            for seed in seeds.clone() {
                match self.text(seed).and_then(|text| self.check(text, seed, board, &mut buffers)) {
                    Ok(more) => tally += more,
                    Err(finding) => findings.push((seed, finding)),
                }
            }
            Ok((tally, findings))
        });
        let middle = seeds.start.midpoint(seeds.end);
        match outcome {
            Ok((more, findings)) => {
                *tally += more;
                findings
            }
            Err(finding) if middle == seeds.start => vec![(middle, finding)],
            Err(_) => [self.try_seeds(seeds.start..middle, tally), self.try_seeds(middle..seeds.end, tally)].concat(),
        }
    }

    /// Shrinks a finding, and puts it into words.
    fn explain(&self, seed: u64, mut finding: Finding) -> String {
        let (kind, mut attempts) = (finding.kind.clone(), 0..SHRINKING_ATTEMPTS);
        let mut fails = |check: &(dyn Fn(&mut Board) -> Result<Tally, Finding> + Sync)| {
            let again = attempts.next().and_then(|_| isolate(PATIENCE, check).err());
            again.filter(|again| again.kind == kind).map(|again| finding = again).is_some()
        };
        let text = isolate(PATIENCE, |_| self.text(seed)).unwrap_or_default();
        let (text, circumstances) = match self {
            _ if kind == differential::REJECTED => (text, String::new()),
            // A unit's numbered tables do not survive cuts.
            Target::Damaged(Language::L0) => (String::new(), "`--print` shows the unit\n".into()),
            Target::Damaged(Language::L1) => {
                let fails = |text: &str| fails(&|board| self.check(text.into(), seed, board, &mut Vec::new()));
                (shrink::shrink(text, fails), String::new())
            }
            _ => shrink_case(Case::new(text, seed), |case| fails(&|board| case.check(board, &mut Vec::new()))),
        };
        format!("=== seed {seed}: {kind}\n{}\n{circumstances}{text}", finding.detail)
    }
}

/// The least source that fails, and the build, input and pass that it fails with.
fn shrink_case(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> (String, String) {
    let builds = case.builds();
    case.build = (0..builds.len()).find(|&build| fails(&Case { build: Some(build), ..case.clone() }));
    case.source = shrink::shrink(case.source.clone(), |source| fails(&Case { source: source.into(), ..case.clone() }));
    let fewer =
        (0..case.records.ilog2()).map(|power| 1 << power).find(|&records| fails(&Case { records, ..case.clone() }));
    case.records = fewer.unwrap_or(case.records);
    let options = builds[case.build.unwrap_or(0)];
    let blame = isolate(PATIENCE, |_| case.blame(options))
        .unwrap_or_else(|finding| format!("{}: {}", finding.kind, finding.detail));
    let circumstances =
        format!("with {} and at most {} records; blame {blame}\n", differential::flags(options), case.records);
    (case.source, circumstances)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quick_run(target: &Target, count: u64) -> Tally {
        let mut tally = Tally::default();
        for first in (0..count).step_by(BATCH as usize) {
            if let Some((seed, finding)) = target.try_seeds(first..count.min(first + BATCH), &mut tally).pop() {
                panic!("seed {seed}: {}: {}\n`cargo xtask fuzz` shrinks it", finding.kind, finding.detail);
            }
        }
        tally
    }

    #[test]
    fn generated_programs_agree() {
        let tally = quick_run(&Target::Generated, 250);
        assert!(tally.faults > 0 && tally.steps > tally.faults, "{tally:?}");
        assert!(tally.with_vectors > 50, "{tally:?}");
    }

    #[test]
    fn programs_that_once_went_wrong_agree() {
        for entry in std::fs::read_dir(crate::root().join("xtask/src/fuzz/found")).unwrap() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            assert_eq!(quick_run(&Target::Given(std::fs::read_to_string(path).unwrap()), 6).programs, 6);
        }
    }

    #[test]
    fn damaged_text_does_no_harm() {
        for language in [Language::L1, Language::L0] {
            let tally = quick_run(&Target::Damaged(language), 200);
            assert!((5..195).contains(&tally.accepted), "{tally:?}");
        }
    }

    #[test]
    fn a_crash_a_panic_and_a_hang_are_findings() {
        let kind = |work: fn()| {
            let outcome = isolate(1, |board| {
                board.post("working");
                work();
                Ok(())
            });
            outcome.unwrap_err().kind
        };
        assert_eq!(kind(|| std::process::abort()), "working: crash");
        assert_eq!(
            kind(|| loop {
                std::hint::spin_loop()
            }),
            "working: hang"
        );
        assert!(kind(|| panic!("on purpose")).starts_with("panic at xtask/src/fuzz/mod.rs"));
    }

    #[test]
    fn shrinking_keeps_only_what_fails() {
        let source = "let a1 = 1\nif (a1 < 2) {\n    let b2 = ((a1 * 7) + max(a1, 3))\n} else {\n    emit(a1)\n}\n";
        let is_balanced = |text: &str| text.matches(['(', '{']).count() == text.matches([')', '}']).count();
        let shrunk = shrink::shrink(source.into(), |text| text.contains("* 7") && is_balanced(text));
        assert_eq!(shrunk.trim(), "let b2 = (a1 * 7)");
    }
}
