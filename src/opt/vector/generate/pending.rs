//! What an iteration of a vector loop leaves for its end to deal with.

use crate::l0::{Address, Origin, Value};
use crate::scalar::BinaryOp;

/// A cursor or a length that an iteration has moved on, by `stride` for each lane of `mask`.
pub struct Advance {
    pub from: Value,
    pub mask: Value,
    pub stride: u32,
    /// The length of the list has none.
    pub cursor: Option<Address>,
}

/// A cell that each lane folds its own steps into.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub cell: usize,
    pub op: BinaryOp,
    /// Before this iteration, and after it.
    pub earlier: Value,
    pub total: Value,
}

/// A bool of the step, and the truth that is asked of it.
pub type Literal = (Value, bool);

/// Guards that can fail only if one scalar holds.
pub struct GuardGroup {
    pub can_fail: Value,
    /// For each, the literals that all hold where it fails.
    pub failures: Vec<Vec<Literal>>,
    pub origin: Origin,
}

/// A timer in one iteration.
#[derive(Clone, Copy)]
pub struct TimerRun {
    pub first: Value,
    /// 1, or 0 if it stands still.
    pub stride: Value,
    /// The slice of the steps that do not restart it.
    pub keeps: Value,
}
