//! What the optimiser is asked, and what it answers.

use crate::l0::Origin;
use crate::target::{Cpu, OptLevel};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    pub cpu: Cpu,
    /// A faulting step leaves the state as it was, and the core has a `recover` function. The unit has
    /// been through [`reserve_undo_log`](super::reserve_undo_log).
    pub recoverable: bool,
    /// Use no vectors.
    pub scalar_only: bool,
    /// Transform wherever that is legal, whatever it costs, so that a fuzzer reaches every transformation.
    pub eager: bool,
    /// Inline nothing, so that a fuzzer reaches calls in every kind of build.
    pub keeps_calls: bool,
    /// Run the verifier after every pass.
    pub verify_each: bool,
}

impl Options {
    /// Whether it is for us to fit the code to a machine.
    pub(super) fn tunes(self) -> bool {
        self.level.is_optimised() && !self.cpu.target().is_intermediate
    }

    /// Whether that may make it larger.
    pub(super) fn tunes_for_speed(self) -> bool {
        self.tunes() && self.level.may_grow_code()
    }

    /// The processors to make vector code for, widest first.
    pub(super) fn candidates(self) -> impl Iterator<Item = Cpu> {
        self.cpu.upgrades().iter().copied().chain([self.cpu]).filter(|cpu| cpu.target().vectors.is_some())
    }
}

/// Something that a user may want to know of what the optimiser did.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub origin: Origin,
    pub message: String,
}

/// A pass left broken IR behind.
#[derive(Clone, Debug)]
pub struct Defect {
    pub pass: &'static str,
    pub violations: Vec<String>,
}
