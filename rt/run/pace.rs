//! How many steps a core runs at a time.
//!
//! A slice of about a millisecond is long enough to hide the cost of handing its records on. It is also short enough
//! that a signal is soon obeyed, and that a core downstream soon has work, however heavy a step is.

use core::ops::Range;
use core::time::Duration;

use crate::descriptor::Program;

const SLICE: Range<Duration> = Duration::from_micros(500)..Duration::from_millis(2);
const MAX_STEPS: u64 = 1 << 16;

pub struct Pace {
    pub steps: u64,
    least: u64,
    most: u64,
}

impl Pace {
    pub fn new(program: &Program, goes_step_by_step: bool) -> Pace {
        let (least, most) = match program.cores.len() {
            _ if goes_step_by_step => (1, 1),
            // Nothing comes out before the end.
            _ if program.streams.is_empty() => (u64::MAX, u64::MAX),
            // In a debugger every slice is slow, and `next` should still lead from one step to the following.
            1 => (32, MAX_STEPS),
            _ => (1, MAX_STEPS),
        };
        Pace { steps: least, least, most }
    }

    /// Learns from a slice.
    pub fn note(&mut self, steps: u64, time: Duration) {
        if time > SLICE.end {
            self.steps = (steps / 2).clamp(self.least, self.most);
        } else if time < SLICE.start && steps >= self.steps {
            self.steps = self.steps.saturating_mul(2).min(self.most);
        }
    }
}
