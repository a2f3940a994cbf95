//! Threads that parse and format blocks of text, whichever stream those belong to.
//!
//! A thread that waits for a result does jobs itself meanwhile. So the work spreads evenly however heavy reading and
//! writing are, and it gets done even if no helper could be started.

use alloc::boxed::Box;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use crate::sys::{self, Queue, Thread};

/// One thread cannot read and write for more.
const MAX_HELPERS: usize = 7;

/// A stream that has had fewer bytes is not worth a thread.
const WORTH_A_HELPER: u64 = 1 << 20;

pub struct Pool {
    jobs: Queue<Box<dyn FnOnce() + Send>>,
    helpers: usize,
    unstarted: AtomicUsize,
}

/// The result of a job.
pub struct Pending<T>(Queue<T>);

impl Pool {
    pub fn new(max_threads: Option<usize>) -> Pool {
        let helpers = (sys::processors().min(max_threads.unwrap_or(usize::MAX)) - 1).min(MAX_HELPERS);
        Pool { jobs: Queue::empty(), helpers, unstarted: AtomicUsize::new(helpers) }
    }

    /// How many jobs a stream should have on their way, after so many bytes.
    pub fn depth(&self, bytes: u64) -> usize {
        if self.helpers == 0 || bytes < WORTH_A_HELPER { 0 } else { self.helpers + 3 }
    }

    pub fn submit<T: Send + 'static>(&'static self, job: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let result = Queue::empty();
        let theirs = result.clone();
        self.jobs.push(Box::new(move || theirs.push(job())));
        if self.unstarted.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            let help = || {
                loop {
                    self.jobs.pop()();
                }
            };
            Thread::spawn(Box::new(help)).ok();
        }
        Pending(result)
    }

    pub fn wait<T>(&self, Pending(result): Pending<T>) -> T {
        loop {
            if let Some(result) = result.try_pop() {
                return result;
            }
            let Some(job) = self.jobs.try_pop() else { return result.pop() };
            job();
        }
    }
}
