//! Shares jobs among threads, if there are several that are worth one.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// In instructions. A smaller function is done before a new thread has begun.
const MIN_SIZE: usize = 150;
const MAX_THREADS: usize = 8;
/// Stack that is never touched costs only addresses.
const STACK: usize = 64 << 20;

/// The results are in the order of the jobs, however those were shared.
pub fn map<J: Sync, R: Send>(jobs: &[J], size: impl Fn(&J) -> usize, work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    let large = jobs.iter().filter(|job| size(job) >= MIN_SIZE).count();
    if large < 2 {
        return jobs.iter().map(work).collect();
    }
    let (mut queue, taken) = (Vec::from_iter(0..jobs.len()), AtomicUsize::new(0));
    queue.sort_by_cached_key(|&job| Reverse(size(&jobs[job])));
    let drain = || {
        let next = || queue.get(taken.fetch_add(1, Ordering::Relaxed)).map(|&job| (job, work(&jobs[job])));
        std::iter::from_fn(next).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(large).min(MAX_THREADS);
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, drain).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = drain();
        results
            .extend(others.into_iter().flat_map(|other| other.join().unwrap_or_else(|why| panic::resume_unwind(why))));
        results
    });
    results.sort_unstable_by_key(|&(job, _)| job);
    results.into_iter().map(|(_, result)| result).collect()
}
