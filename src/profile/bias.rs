//! Tells the optimiser how each branch went.

use super::counts::{Counts, Profile};
use super::probe::{Event, probes};
use crate::l0::{Bias, Terminator, Unit};

/// Fewer runs than this say nothing about the next.
const LEAST_RUNS: u64 = 32;
/// A side is cold if it gets no more than this share of the runs.
const COLD: f64 = 0.02;
/// A branch that changes direction in this share of its runs costs more in mispredictions than its arms usually do.
const ERRATIC: f64 = 0.1;

pub fn set_biases(unit: &mut Unit, profile: &Profile) {
    for core in &mut unit.cores {
        for probe in probes(core).into_iter().filter(|probe| matches!(probe.event, Event::Branch(..))) {
            let counts = profile.of(&core.origins.routines[probe.routine]).and_then(|events| events.get(&probe.event));
            if let (Some(seen), Terminator::Branch { bias, .. }) =
                (counts.and_then(bias_of), &mut core.functions[probe.function][probe.block].terminator)
            {
                *bias = seen;
            }
        }
    }
}

/// `None` for a branch that goes both ways in long runs: neither side is cold, and the processor predicts it.
fn bias_of(&Counts { runs, taken, changes }: &Counts) -> Option<Bias> {
    let share = |count: u64| count as f64 / runs as f64;
    match runs {
        ..LEAST_RUNS => None,
        _ if share(taken) <= COLD => Some(Bias::Unlikely),
        _ if share(runs - taken) <= COLD => Some(Bias::Likely),
        _ => (share(changes) >= ERRATIC).then_some(Bias::Erratic),
    }
}
