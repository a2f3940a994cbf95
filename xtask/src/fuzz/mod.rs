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
use std::time::{Duration, Instant};

use damage::Language;
use differential::{Case, Tally};
use isolate::{Board, Finding, isolate};

use crate::Outcome;

/// Seeds that share a process.
const BATCH: u64 = 50;
/// The processor time that one seed may take, in seconds.
const PATIENCE: u64 = if cfg!(debug_assertions) { 60 } else { 10 };
/// The time that shrinking one finding may take.
const SHRINKING: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Options {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try.
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// Stop after this long.
    #[arg(long)]
    seconds: Option<u64>,
    /// Feed the chain damaged text in this language instead.
    #[arg(long, value_name = "LANGUAGE")]
    damaged: Option<Language>,
    /// How many findings of each kind to shrink and show.
    #[arg(long, default_value_t = 1)]
    show: usize,
    /// Only print the text for the first seed.
    #[arg(long)]
    print: bool,
}

pub fn run(options: Options) -> Outcome {
    let target = options.damaged;
    if options.print {
        print!("{}", text(target, options.seed).map_err(|finding| finding.detail)?);
        return Ok(());
    }
    let (start, end) = (Instant::now(), options.seed.saturating_add(options.count));
    let (mut tally, mut kinds) = (Tally::default(), BTreeMap::<String, usize>::new());
    for first in (options.seed..end).step_by(BATCH as usize) {
        for (seed, finding) in try_seeds(target, first..end.min(first.saturating_add(BATCH)), &mut tally) {
            let seen = kinds.entry(finding.kind.clone()).or_default();
            *seen += 1;
            if *seen <= options.show {
                println!("{}", explain(target, seed, finding));
            } else if *seen <= options.show + 3 {
                println!("seed {seed}: {}", finding.kind);
            }
        }
        if options.seconds.is_some_and(|seconds| start.elapsed().as_secs() >= seconds) {
            break;
        }
    }
    let (Tally { programs, with_vectors, steps, faults, accepted }, seconds) = (tally, start.elapsed().as_secs_f64());
    match target {
        None => println!(
            "{programs} programs agree in {seconds:.0} s: {with_vectors} with vectors, {steps} steps, {faults} faults"
        ),
        Some(_) => println!("{programs} texts did no harm in {seconds:.0} s: {accepted} were accepted and compiled"),
    }
    kinds.iter().for_each(|(kind, count)| println!("{count:6} × {kind}"));
    if kinds.is_empty() { Ok(()) } else { Err("the fuzzer has findings".into()) }
}

fn text(target: Option<Language>, seed: u64) -> Result<String, Finding> {
    target.map_or_else(|| Ok(Case::generated(seed).source), |language| damage::damaged(language, seed))
}

/// Tries the seeds in one process, and only if that fails each in its own.
fn try_seeds(target: Option<Language>, seeds: Range<u64>, tally: &mut Tally) -> Vec<(u64, Finding)> {
    let check = |board: &mut Board| {
        let (mut tally, mut buffers) = (Tally::default(), Vec::new());
        for seed in seeds.clone() {
            tally += match target {
                None => Case::generated(seed).check(board, &mut buffers)?,
                Some(language) => {
                    let accepted = damage::check(language, &text(target, seed)?, seed, board)?.into();
                    Tally { programs: 1, accepted, ..Tally::default() }
                }
            };
        }
        Ok(tally)
    };
    match isolate(PATIENCE, check) {
        Ok(more) => *tally += more,
        Err(finding) if seeds.end - seeds.start == 1 => return vec![(seeds.start, finding)],
        Err(_) => return seeds.flat_map(|seed| try_seeds(target, seed..seed + 1, tally)).collect(),
    }
    Vec::new()
}

/// Shrinks a finding, and puts it into words.
fn explain(target: Option<Language>, seed: u64, mut finding: Finding) -> String {
    let deadline = Instant::now() + SHRINKING;
    let kind = finding.kind.clone();
    let mut fails = |check: &(dyn Fn(&mut Board) -> Result<(), Finding> + Sync)| {
        let again = (Instant::now() < deadline).then(|| isolate(PATIENCE, check).err()).flatten();
        again.filter(|again| again.kind == kind).map(|again| finding = again).is_some()
    };
    let (text, circumstances) = match (target, text(target, seed)) {
        (_, Err(_)) => (String::new(), String::new()),
        (_, Ok(text)) if kind == differential::REJECTED => (text, String::new()),
        // A unit's numbered tables do not survive cuts.
        (Some(Language::L0), Ok(_)) => (String::new(), "`--print` shows the unit\n".into()),
        (Some(language), Ok(text)) => {
            let fails = |text: &str| fails(&|board| damage::check(language, text, seed, board).map(drop));
            (shrink::shrink(text, fails), String::new())
        }
        (None, Ok(_)) => {
            shrink_case(Case::generated(seed), |case| fails(&|board| case.check(board, &mut Vec::new()).map(drop)))
        }
    };
    format!("=== seed {seed}: {kind}\n{}\n{circumstances}{text}", finding.detail)
}

/// The least source that fails, and the build, input and pass that it fails with.
fn shrink_case(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> (String, String) {
    let builds = case.builds();
    case.build = (0..builds.len()).find(|&build| fails(&Case { build: Some(build), ..case.clone() }));
    case.source = shrink::shrink(case.source.clone(), |source| fails(&Case { source: source.into(), ..case.clone() }));
    let fewer = (1..case.records).find(|&records| fails(&Case { records, ..case.clone() }));
    case.records = fewer.unwrap_or(case.records);
    let options = builds[case.build.unwrap_or(0)];
    let blame = isolate(PATIENCE, |_| case.blame(options))
        .unwrap_or_else(|finding| format!("{}: {}", finding.kind, finding.detail));
    let circumstances = format!("with {} and {} records; blame {blame}\n", differential::flags(options), case.records);
    (case.source, circumstances)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quick_run(target: Option<Language>, count: u64) -> Tally {
        let mut tally = Tally::default();
        for first in (0..count).step_by(BATCH as usize) {
            if let Some((seed, finding)) = try_seeds(target, first..first + BATCH, &mut tally).into_iter().next() {
                panic!("{}", explain(target, seed, finding));
            }
        }
        tally
    }

    /// One test, since forking is safest while no other thread is at work.
    #[test]
    fn the_quick_run_finds_nothing() {
        let tally = quick_run(None, 300);
        assert!(tally.faults > 0 && tally.steps > tally.faults, "{tally:?}");
        assert!(tally.with_vectors > 30 || native::processor() == l1c::Cpu::V2, "{tally:?}");
        for language in [Language::L1, Language::L0] {
            let tally = quick_run(Some(language), 300);
            assert!((10..290).contains(&tally.accepted), "{tally:?}");
        }
    }

    #[test]
    fn shrinking_keeps_only_what_fails() {
        let source = "let a1 = 1\nif (a1 < 2) {\n    let b2 = ((a1 * 7) + max(a1, 3))\n} else {\n    emit(a1)\n}\n";
        let is_balanced = |text: &str| text.matches(['(', '{']).count() == text.matches([')', '}']).count();
        let shrunk = shrink::shrink(source.into(), |text| text.contains("* 7") && is_balanced(text));
        assert_eq!(shrunk.trim(), "let b2 = (a1 * 7)");
    }
}
