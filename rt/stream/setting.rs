//! What all streams of a run share.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, AtomicUsize};

use crate::descriptor::Program;
use crate::options::Options;
use crate::pool::Pool;

pub struct Setting {
    pub program: &'static Program,
    pub options: &'static Options,
    pub pool: Pool,
    /// Inputs that have yet to give a good header, a record or their end.
    unaccepted: AtomicUsize,
    bytes_read: AtomicU64,
}

impl Setting {
    pub fn new(program: &'static Program, options: &'static Options, inputs: usize) -> Setting {
        Setting { program, options, pool: Pool::new(options.threads), unaccepted: inputs.into(), bytes_read: 0.into() }
    }

    pub fn accept_input(&self) {
        self.unaccepted.fetch_sub(1, SeqCst);
    }

    pub fn accepts_all_inputs(&self) -> bool {
        self.unaccepted.load(SeqCst) == 0
    }

    pub fn add_read(&self, bytes: u64) {
        self.bytes_read.fetch_add(bytes, Relaxed);
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }
}
