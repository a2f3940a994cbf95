//! Every frame and value that gdb prints in generated programs, against the interpreter's.
//!
//! `L1C_DEBUG_SEEDS=100..200` steps through those programs in place of the usual few.

use std::fs;
use std::ops::Range;

use l1c::OptLevel::{O0, O2};
use l1c::l0::{Core, Unit};
use l1c::opt;

use super::stops::{Shown, Walk, walk};
use super::{emitted, generate, oracle};
use crate::support::{OTHER_TARGETS, project};

const RECORDS: usize = 80;

/// The scalars that gdb was asked for in stages.
#[derive(Debug, Default)]
struct Tally {
    shown: usize,
    optimised_out: usize,
    /// The stops in vector code.
    in_vectors: usize,
}

impl Tally {
    fn add(&mut self, value: &Shown) {
        match value {
            Shown::OptimisedOut => self.optimised_out += 1,
            Shown::Scalar(_) => self.shown += 1,
            Shown::Parts(parts) => parts.iter().for_each(|part| self.add(part)),
        }
    }
}

/// The unit as it is after the first pass, which gives each call the frame that gdb shows.
fn inlined(mut unit: Unit) -> Unit {
    let mut copies = unit.cores.clone();
    for (index, core) in unit.cores.iter_mut().enumerate() {
        let options = opt::Options { level: O0, ..opt::Options::default() };
        let keep = &mut |pass, after: &Core| _ = (pass == "inline").then(|| *core = after.clone());
        opt::run(&mut copies[index], &unit.interface, index, options, keep).unwrap();
    }
    unit
}

/// Steps through one core of the program, and describes each stop that no moment of its run explains.
fn wrong_stops(source: &str, seed: u64, how: &Walk, tally: &mut Tally) -> Vec<String> {
    let unit = inlined(emitted(source));
    let (interface, index) = (&unit.interface, seed as usize % unit.cores.len());
    let core = &interface.cores[index];
    let records = core.input().map(|stream| generate::records(seed, &interface.streams[stream], interface, RECORDS));
    let records = records.unwrap_or_default();
    let stops = walk(source, interface, core, &records, how);

    let (mut now, mut wrong) = (0, Vec::new());
    for (stop, verdict) in stops.iter().zip(oracle::verdicts(&unit, index, &records, how.level, &stops)) {
        stop.frames[1..].iter().flat_map(|frame| &frame.variables).for_each(|(_, value)| tally.add(value));
        tally.in_vectors += usize::from(stop.is_in_vectors());
        match verdict.times.iter().find(|&&time| time >= now) {
            Some(&time) if stop.is_in_stage() => now = time,
            _ if !stop.is_in_stage() && !verdict.times.is_empty() => {}
            _ => wrong.push(format!("after time {now}: {verdict:?}\n{}", stop.text)),
        }
    }
    wrong
}

/// Programs that the fuzzer's generator once gave, or with `L1C_DEBUG_SEEDS=A..B` those that it gives now.
fn generated(numbers: Range<u64>) -> std::vec::IntoIter<(u64, String)> {
    use generate::Family::*;
    let kept = |number| fs::read_to_string(project(format!("tests/suite/debug/programs/{number}.l1"))).unwrap();
    let fresh = |seed: u64| generate::program([Mixed, Kernel, Loops, Monitor][seed as usize % 4], seed, false);
    let programs: Vec<_> = match std::env::var("L1C_DEBUG_SEEDS").as_ref().map(|range| range.split_once("..").unwrap())
    {
        Ok((start, end)) => (start.parse().unwrap()..end.parse().unwrap()).map(|seed| (seed, fresh(seed))).collect(),
        Err(_) => numbers.map(|number| (number, kept(number))).collect(),
    };
    programs.into_iter()
}

fn step_through(programs: impl Iterator<Item = (u64, String)>, how: &Walk) -> Tally {
    let mut tally = Tally::default();
    let mut firsts = Vec::new();
    for (seed, source) in programs {
        let wrong = wrong_stops(&source, seed, how, &mut tally);
        if let Some(first) = wrong.first() {
            let saved = format!("{}/debug-{seed}", env!("CARGO_TARGET_TMPDIR"));
            fs::write(format!("{saved}.l1"), source).unwrap();
            fs::write(format!("{saved}.log"), wrong.concat()).unwrap();
            firsts.push(format!("{} wrong stops in {saved}.l1. The first, {first}", wrong.len()));
        }
    }
    println!("{tally:?}");
    assert!(firsts.is_empty(), "{}", firsts.join("\n"));
    tally
}

#[test]
fn unoptimised_code_shows_every_value_at_the_start_of_every_line() {
    let tally =
        step_through(generated(0..8), &Walk { level: O0, command: "step", options: &[], most_stops: 50, cross: None });
    assert!(tally.shown > 1000 && tally.optimised_out == 0, "{tally:?}");
}

#[test]
fn optimised_code_shows_no_wrong_value_at_any_instruction() {
    let how = Walk { level: O2, command: "stepi", options: &["--no-vectorise"], most_stops: 200, cross: None };
    let tally = step_through(generated(0..6), &how);
    assert!(tally.shown > 2 * tally.optimised_out, "{tally:?}");
}

#[test]
fn work_that_moves_ahead_of_a_loop_does_not_take_its_line_along() {
    let how = Walk { level: O2, command: "stepi", options: &["--no-vectorise"], most_stops: 100, cross: None };
    assert!(step_through(generated(11..13), &how).shown > 0);
}

#[test]
fn recoverable_code_shows_no_wrong_value() {
    let how = Walk { level: O2, command: "stepi 3", options: &["--recoverable"], most_stops: 100, cross: None };
    assert!(step_through(generated(14..17), &how).shown > 1000);
}

#[test]
fn vector_code_shows_right_frames_and_no_wrong_value() {
    let kernel = |name| fs::read_to_string(project(format!("xtask/kernels/tuned/small/{name}.l1"))).unwrap();
    let programs = (1000..).zip(["drawdown", "histogram", "movsum", "router"].map(kernel)).chain(generated(8..11));
    let tally =
        step_through(programs, &Walk { level: O2, command: "stepi 7", options: &[], most_stops: 120, cross: None });
    assert!(tally.in_vectors > 50, "{tally:?}");
}

#[test]
fn the_other_targets_show_right_frames_and_no_wrong_value() {
    for cross in OTHER_TARGETS.map(Some) {
        let how = Walk { level: O0, command: "step", options: &[], most_stops: 30, cross };
        let tally = step_through(generated(0..2), &how);
        assert!(tally.shown > 200 && tally.optimised_out == 0, "{tally:?}");
        let tally = step_through(generated(2..4), &Walk { level: O2, command: "stepi", most_stops: 120, ..how });
        assert!(tally.shown > 2 * tally.optimised_out, "{tally:?}");
    }
}
