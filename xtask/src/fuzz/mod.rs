//! `cargo xtask fuzz`: generated programs against the interpreter, and damaged text against the whole chain.
//! `docs/testing.md` says how it works.

mod chain;
mod damage;
mod differential;
mod emulated;
mod expectation;
mod generate;
mod image;
mod isolate;
mod model;
mod native;
mod pages;
mod reduce;
mod registers;
mod remote;
mod rig;
mod session;
mod shrink;
pub mod special_build;
mod through_c;
mod trace;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use damage::Language;
use differential::{Case, Tally};
use emulated::Loader;
use generate::Family;
use isolate::{Board, Finding, isolate};
use l1c::target::Architecture;
use rig::Rig;

use crate::portable::{PLATFORMS, Platform};
use crate::{Outcome, cross};

/// The C library's allocator would take a tenth of a run. The tests keep it, as they fork while other threads allocate.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Seeds that share a process.
const BATCH: u64 = 50;
/// Seeds that share a link, when they go through C.
const C_BATCH: u64 = 100;
/// The processor time that one process may take, in seconds.
const MAX_SECONDS: u64 = if cfg!(debug_assertions) { 60 } else { 10 };
/// The most cuts to try on one finding.
const MAX_CUTS: u32 = 3000;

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
    /// Generate only this kind of program
    #[arg(long, conflicts_with_all = ["damaged", "file"])]
    family: Option<Kind>,
    /// Stop at the first finding, and do not shrink it
    #[arg(long, conflicts_with = "seconds")]
    fail_fast: bool,
    /// Build for this target, and run under qemu if it is not this machine
    #[arg(long, value_name = "TRIPLE", value_parser = cross::named, conflicts_with_all = ["damaged", "through_c"])]
    target: Option<Architecture>,
    /// Build through `--emit c`, with each batch on one of these platforms [default: all]. Nothing is shrunk
    #[arg(long, value_name = "PLATFORM", num_args = 0.., value_delimiter = ',', value_parser = Platform::named)]
    #[arg(conflicts_with_all = ["damaged", "fail_fast"])]
    through_c: Option<Vec<&'static Platform>>,
    /// How many findings of each kind to shrink and show
    #[arg(long, default_value_t = 1)]
    show: usize,
    /// Only print the text for the first seed
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Mixed,
    Kernel,
    Loops,
    Monitor,
    Values,
}

impl Kind {
    fn of(seed: u64) -> Kind {
        match fastrand::Rng::with_seed(!seed).u32(..100) {
            0..18 => Kind::Mixed,
            18..45 => Kind::Kernel,
            45..63 => Kind::Loops,
            63..75 => Kind::Monitor,
            _ => Kind::Values,
        }
    }

    fn case(self, seed: u64) -> Case {
        match [Family::Mixed, Family::Kernel, Family::Loops, Family::Monitor].get(self as usize) {
            Some(&family) => Case::new(generate::program(family, seed, true), seed),
            None => Case::modelled(seed, Vec::new()),
        }
    }
}

/// What a seed stands for.
enum Subject {
    Generated(Option<Kind>),
    Given(String),
    Damaged(Language),
}

struct Fuzzer {
    subject: Subject,
    /// For a target that is not this machine.
    loader: Option<Loader>,
}

pub fn run(options: Options) -> Outcome {
    let subject = match (options.damaged, &options.file) {
        (Some(language), _) => Subject::Damaged(language),
        (_, Some(path)) => {
            Subject::Given(std::fs::read_to_string(path).map_err(|why| format!("{}: {why}", path.display()))?)
        }
        (None, None) => Subject::Generated(options.family),
    };
    if options.print {
        print!("{}", subject.case(options.seed).map_err(|finding| finding.detail)?.source);
        return Ok(());
    }
    let fuzzer = Fuzzer::new(subject, options.target.unwrap_or(Architecture::HOST))?;
    let batch = if options.through_c.is_some() { C_BATCH } else { BATCH };
    let (start, end) = (Instant::now(), options.seed.saturating_add(options.count));
    let (mut tally, mut kinds) = (Tally::default(), BTreeMap::<String, usize>::new());
    for first in (options.seed..end).step_by(batch as usize) {
        let seeds = first..end.min(first.saturating_add(batch));
        if options.fail_fast {
            let more = isolate(MAX_SECONDS, |board| fuzzer.until_finding(seeds, board));
            tally += more.map_err(|finding| format!("{}: {}", finding.kind, finding.detail))?;
            continue;
        }
        let findings = match &options.through_c {
            Some(platforms) => fuzzer.subject.try_through_c(seeds, platforms, &mut tally)?,
            None => fuzzer.try_seeds(seeds, &mut tally),
        };
        for (seed, finding) in findings {
            let seen = kinds.entry(finding.kind.clone()).or_default();
            *seen += 1;
            if *seen <= options.show && options.through_c.is_some() {
                println!("=== seed {seed}: {}\n{}", finding.kind, finding.detail);
            } else if *seen <= options.show {
                println!("{}", fuzzer.explain(seed, finding));
            } else if *seen <= options.show + 5 {
                println!("seed {seed}: {}: {}", finding.kind, finding.detail.lines().next().unwrap_or_default());
            }
        }
        if options.seconds.is_some_and(|seconds| start.elapsed().as_secs() >= seconds) {
            break;
        }
    }
    let (Tally { programs, with_vectors, steps, faults, accepted, code }, seconds) = (tally, start.elapsed().as_secs());
    if options.damaged.is_some() {
        println!("{programs} texts did no harm in {seconds} s: {accepted} were accepted and compiled");
    } else {
        let work = format!("{with_vectors} with vectors, {steps} steps, {faults} faults");
        println!("{programs} programs agree in {seconds} s: {work}, code {code:016x}");
    }
    kinds.iter().for_each(|(kind, count)| println!("{count:6} × {kind}"));
    if kinds.is_empty() { Ok(()) } else { Err("the fuzzer has findings".into()) }
}

impl Subject {
    fn case(&self, seed: u64) -> Result<Case, Finding> {
        Ok(match self {
            Subject::Generated(kind) => kind.unwrap_or_else(|| Kind::of(seed)).case(seed),
            Subject::Given(source) => Case::new(source.clone(), seed),
            Subject::Damaged(language) => Case::new(damage::damaged(*language, seed)?, seed),
        })
    }

    fn try_through_c(
        &self,
        seeds: Range<u64>,
        platforms: &[&'static Platform],
        tally: &mut Tally,
    ) -> Outcome<Vec<(u64, Finding)>> {
        let platforms = if platforms.is_empty() { &PLATFORMS.each_ref()[..] } else { platforms };
        let platform = Platform::for_turn(platforms, (seeds.start / C_BATCH) as usize);
        let cases = seeds.map(|seed| Ok(self.case(seed).map_err(|finding| finding.detail)?));
        through_c::check(&cases.collect::<Outcome<Vec<_>>>()?, platform, tally)
    }
}

impl Fuzzer {
    fn new(subject: Subject, target: Architecture) -> Outcome<Fuzzer> {
        Ok(Fuzzer { subject, loader: (target != Architecture::HOST).then(|| Loader::build(target)).transpose()? })
    }

    fn rig(&self) -> Rig {
        Rig::new(self.loader.as_ref())
    }

    fn check(&self, case: &Case, board: &mut Board, rig: &mut Rig) -> Result<Tally, Finding> {
        let Subject::Damaged(language) = self.subject else { return case.check(board, rig) };
        let accepted = damage::check(language, &case.source, case.seed, board)?.into();
        Ok(Tally { programs: 1, accepted, ..Tally::default() })
    }

    fn until_finding(&self, seeds: Range<u64>, board: &mut Board) -> Result<Tally, Finding> {
        let (mut tally, mut rig) = (Tally::default(), self.rig());
        for seed in seeds {
            let outcome = self.subject.case(seed).and_then(|case| self.check(&case, board, &mut rig));
            tally +=
                outcome.map_err(|finding| Finding { kind: format!("seed {seed}: {}", finding.kind), ..finding })?;
        }
        Ok(tally)
    }

    /// Tries the seeds in one process, and if that dies, each half in its own.
    fn try_seeds(&self, seeds: Range<u64>, tally: &mut Tally) -> Vec<(u64, Finding)> {
        let outcome = isolate(MAX_SECONDS, |board| {
            let (mut tally, mut findings, mut rig) = (Tally::default(), Vec::new(), self.rig());
            for seed in seeds.clone() {
                match self.subject.case(seed).and_then(|case| self.check(&case, board, &mut rig)) {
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
        let (kind, mut attempts) = (finding.kind.clone(), 0..MAX_CUTS);
        let mut fails = |check: &(dyn Fn(&mut Board) -> Result<Tally, Finding> + Sync)| {
            let again = attempts.next().and_then(|_| isolate(MAX_SECONDS, check).err());
            again.filter(|again| again.kind == kind).map(|again| finding = again).is_some()
        };
        let case = isolate(MAX_SECONDS, |_| self.subject.case(seed)).unwrap_or_else(|_| Case::new(String::new(), seed));
        let (text, circumstances) = match self.subject {
            _ if kind == chain::REJECTED => (case.source, String::new()),
            // A unit's numbered tables do not survive cuts.
            Subject::Damaged(Language::L0) => (String::new(), "`--print` shows the unit\n".into()),
            Subject::Damaged(Language::L1) => {
                let fails =
                    |text: &str| fails(&|board| self.check(&Case::new(text.into(), seed), board, &mut self.rig()));
                (shrink::shrink(case.source, fails), String::new())
            }
            _ => reduce::shrink_case(case, self.rig().architecture, &kind, |case| {
                fails(&|board| case.check(board, &mut self.rig()))
            }),
        };
        format!("=== seed {seed}: {kind}\n{}\n{circumstances}{text}", finding.detail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quick_run(subject: Subject, count: u64) -> Tally {
        quick_run_for(Architecture::HOST, subject, count)
    }

    fn quick_run_for(target: Architecture, subject: Subject, count: u64) -> Tally {
        let (fuzzer, mut tally) = (Fuzzer::new(subject, target).unwrap(), Tally::default());
        for first in (0..count).step_by(BATCH as usize) {
            if let Some((seed, finding)) = fuzzer.try_seeds(first..count.min(first + BATCH), &mut tally).pop() {
                panic!("seed {seed}: {}: {}\n`cargo xtask fuzz` shrinks it", finding.kind, finding.detail);
            }
        }
        tally
    }

    #[test]
    fn generated_programs_agree() {
        for (kind, count) in
            [(Kind::Mixed, 70), (Kind::Kernel, 130), (Kind::Loops, 100), (Kind::Monitor, 25), (Kind::Values, 80)]
        {
            let tally = quick_run(Subject::Generated(Some(kind)), count);
            assert!(tally.faults > 0 && tally.steps > tally.faults && tally.with_vectors > count / 8, "{tally:?}");
        }
    }

    #[test]
    fn generated_programs_agree_on_the_other_targets() {
        for target in cross::others() {
            let tally = quick_run_for(target, Subject::Generated(None), 40);
            assert!(tally.faults > 0 && (tally.with_vectors > 0) == (target != Architecture::Riscv64), "{tally:?}");
        }
    }

    #[test]
    fn generated_programs_agree_through_c() {
        let mut tally = Tally::default();
        for (first, name) in [(0, "clang-O0"), (10, "powerpc")] {
            let platforms = [Platform::named(name).unwrap()];
            let findings = Subject::Generated(None).try_through_c(first..first + 10, &platforms, &mut tally).unwrap();
            if let Some((seed, Finding { kind, detail })) = findings.into_iter().next() {
                panic!("seed {seed}: {kind}: {detail}");
            }
        }
        assert!(tally.programs == 20 && tally.faults > 0, "{tally:?}");
    }

    #[test]
    fn programs_that_once_went_wrong_agree() {
        for entry in std::fs::read_dir(crate::root().join("xtask/src/fuzz/found")).unwrap() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            assert_eq!(quick_run(Subject::Given(std::fs::read_to_string(path).unwrap()), 6).programs, 6);
        }
    }

    #[test]
    fn damaged_text_does_no_harm() {
        for language in [Language::L1, Language::L0] {
            let tally = quick_run(Subject::Damaged(language), 200);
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
