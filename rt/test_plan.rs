//! What the compiler tells the runtime of a program's tests. Both sides compile this file.

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};

/// The function through which tests reach the runtime. It takes a [`Request`] and its argument.
pub const REQUEST_SYMBOL: &str = "l1_test_request";

/// The number of the case that is no test, but runs every actor's `initially`.
pub const INITIALLY: u32 = u32::MAX;

/// All but `Number` and `Pending` answer 0 if the test has failed.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Request {
    /// The index of the case to run.
    Number,
    /// Runs the scratch record of that stream.
    Emit,
    Finish,
    /// Brings the copies of the actors up to date.
    Read,
    /// Gives every core the scratch params.
    SetParams,
    /// Takes a record, and holds it to the check with that index.
    Expect,
    /// The records that wait in that stream.
    Pending,
    /// The check with that index is false.
    Fail,
}

/// The last core runs the tests, and every range is one of its state.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub cases: Vec<Case>,
    pub checks: Vec<Check>,
    pub params: Range<usize>,
    /// The index of the actor whose fields are the sides of comparisons.
    pub sides: usize,
    /// Where the `u64` is that `step()` gives.
    pub steps: usize,
    /// Where each stream's scratch record begins.
    pub records: Vec<usize>,
    pub mirrors: Vec<Mirror>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    /// The kind of fault with which it must end.
    pub faults: Option<String>,
}

/// An `assert` or `expect` in a test's own body.
#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    /// `FILE:LINE:COLUMN`
    pub place: String,
    /// The source from there to the end of the line.
    pub code: String,
    pub claim: Claim,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Claim {
    /// For a comparison, `sides` has whether it is `==`, and the indices of two fields of [`Plan::sides`].
    Condition { text: Option<String>, sides: Option<(bool, [usize; 2])> },
    /// The oldest record has these fields of the scratch record.
    Record { stream: usize, fields: Vec<usize> },
}

/// The copy of an actor that is at `offset` in the state of the core with that index.
#[derive(Serialize, Deserialize)]
pub struct Mirror {
    pub copy: Range<usize>,
    pub core: usize,
    pub offset: usize,
}
