//! What all cores and threads of a run share.

use core::sync::atomic::AtomicUsize;

use super::tally::Tally;
use crate::console::Problem;
use crate::descriptor::Program;
use crate::instance::Finished;
use crate::options::Options;
use crate::sys::{Queue, Thread};

pub struct Context {
    pub program: &'static Program,
    pub options: &'static Options,
    pub tally: Tally,
    /// Whether an input is a pipe or a device. The run may then never end, so problems are told at once. Otherwise they
    /// are told at the end, in an order that does not depend on threads.
    pub is_live: bool,
    /// Whether cores can see each other through the state of C code, so that they must take turns step by step.
    pub is_lockstep: bool,
    /// Whether a core may wait for one input while another has more than its pipe holds.
    pub stocks_inputs: bool,
    /// How many more may start.
    pub spare_threads: AtomicUsize,
    pub threads: Queue<Thread>,
    /// Each with the index of its core, and its problem if that is yet to be told.
    pub finished: Queue<(usize, Finished, Option<Problem>)>,
}
