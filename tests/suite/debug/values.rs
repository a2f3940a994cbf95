//! Every frame and value that gdb prints in generated programs, against the interpreter's.
//!
//! `L1C_DEBUG_SEEDS=100..200` steps through those programs in place of the usual few.

use std::ops::Range;

use l1c::OptLevel;

use super::stops::{Shown, Walk, walk};
use super::{emitted, generate, oracle};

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

/// Steps through one core of the program, and describes each stop that no moment of its run explains.
fn wrong_stops(source: &str, seed: u64, how: &Walk, tally: &mut Tally) -> Vec<String> {
    let unit = emitted(source);
    let (interface, index) = (&unit.interface, seed as usize % unit.cores.len());
    let core = &interface.cores[index];
    let records = core.input().map(|stream| generate::records(seed, &interface.streams[stream], interface, RECORDS));
    let records = records.unwrap_or_default();
    let stops = walk(source, interface, core, &records, how);

    let (mut now, mut wrong) = (0, Vec::new());
    for (stop, verdict) in stops.iter().zip(oracle::verdicts(&unit, index, &records, how.level, &stops)) {
        stop.frames[1..].iter().flat_map(|frame| &frame.variables).for_each(|(_, value)| tally.add(value));
        tally.in_vectors += usize::from(stop.is_in_stage() && stop.text.contains(".vector"));
        match verdict.times.iter().find(|&&time| time >= now) {
            Some(&time) if stop.is_in_stage() => now = time,
            _ if !stop.is_in_stage() && !verdict.times.is_empty() => {}
            _ => wrong.push(format!("after time {now}: {verdict:?}\n{}", stop.text)),
        }
    }
    wrong
}

fn step_through(seeds: Range<u64>, how: &Walk) -> Tally {
    let seeds = std::env::var("L1C_DEBUG_SEEDS").map_or(seeds, |range| {
        let (start, end) = range.split_once("..").unwrap();
        start.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = Tally::default();
    let mut firsts = Vec::new();
    for seed in seeds {
        let source = generate::program(seed, false);
        let wrong = wrong_stops(&source, seed, how, &mut tally);
        if let Some(first) = wrong.first() {
            let saved = format!("{}/debug-{seed}", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(format!("{saved}.l1"), source).unwrap();
            std::fs::write(format!("{saved}.log"), wrong.concat()).unwrap();
            firsts.push(format!("{} wrong stops in {saved}.l1. The first, {first}", wrong.len()));
        }
    }
    println!("{tally:?}");
    assert!(firsts.is_empty(), "{}", firsts.join("\n"));
    tally
}

#[test]
fn unoptimised_code_shows_every_value_at_the_start_of_every_line() {
    let tally = step_through(0..8, &Walk { level: OptLevel::O0, options: &[], most_stops: 50 });
    assert!(tally.shown > 1000 && tally.optimised_out == 0, "{tally:?}");
}

#[test]
fn optimised_code_shows_no_wrong_value_at_any_instruction() {
    let tally = step_through(0..8, &Walk { level: OptLevel::O2, options: &["--no-vectorise"], most_stops: 200 });
    assert!(tally.shown > 2 * tally.optimised_out, "{tally:?}");
}

#[test]
fn vector_code_shows_right_frames_and_no_wrong_value() {
    let tally = step_through(8..14, &Walk { level: OptLevel::O2, options: &[], most_stops: 250 });
    assert!(tally.in_vectors > 0, "{tally:?}");
}
