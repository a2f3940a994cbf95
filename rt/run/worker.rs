//! A thread, which takes its cores in turn until all have ended.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use super::context::Context;
use super::task::Task;
use crate::sys::{self, Queue, Thread, Waker, stop};

/// How long results may stay in a buffer while the program is busy.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// A thread that has started, and expects its cores.
pub struct Recruit {
    waker: &'static Waker,
    handover: Queue<Vec<Task>>,
}

impl Recruit {
    /// Gives `None` if the run or the system has no thread to spare.
    pub fn start(context: &'static Context) -> Option<Recruit> {
        context.spare_threads.fetch_update(SeqCst, SeqCst, |spare| spare.checked_sub(1)).ok()?;
        let (waker, handover) = (&*Box::leak(Box::new(Waker::new().ok()?)), Queue::empty());
        let theirs = handover.clone();
        context.threads.push(Thread::spawn(Box::new(move || work(context, waker, theirs.pop()))).ok()?);
        Some(Recruit { waker, handover })
    }

    pub fn give(self, tasks: Vec<Task>) {
        tasks.iter().for_each(|task| task.move_to(self.waker));
        self.handover.push(tasks);
    }
}

/// Each core comes after those that feed it, so that one pass takes a batch down a whole chain.
pub fn work(context: &'static Context, waker: &'static Waker, mut tasks: Vec<Task>) {
    let mut flushed = sys::now();
    while !tasks.is_empty() {
        let was_stopped = stop::is_requested();
        let is_busy = tasks.iter_mut().fold(false, |is_busy, task| task.advance() | is_busy);
        tasks.retain(|task| !task.has_ended());
        tasks.iter().rev().for_each(Task::settle);

        if !is_busy && !waker.was_woken() {
            tasks.iter_mut().for_each(Task::flush);
            let stop_event = stop::event();
            let files = tasks.iter_mut().flat_map(Task::before_waiting).chain((!was_stopped).then_some(&stop_event));
            waker.sleep(&files.collect::<Vec<_>>());
        } else if sys::now() > flushed + FLUSH_INTERVAL {
            tasks.iter_mut().for_each(Task::flush);
            context.tally.show_progress();
            flushed = sys::now();
        }
        if tasks.len() > 1
            && let Some(index) = tasks.iter().position(Task::deserves_a_thread)
            && let Some(recruit) = Recruit::start(context)
        {
            recruit.give([tasks.remove(index)].into());
        }
    }
}
