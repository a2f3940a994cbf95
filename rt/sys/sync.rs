//! How threads share values, hand them over, and wake each other.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::SeqCst;

use super::Error;
use super::file::{File, wait_for};

/// A value that one thread at a time may use. A clone is the same value.
pub struct Shared<T>(Arc<Monitor<T>>);

struct Monitor<T> {
    lock: UnsafeCell<libc::pthread_mutex_t>,
    changed: UnsafeCell<libc::pthread_cond_t>,
    value: UnsafeCell<T>,
}

// SAFETY: the value is touched only under the lock.
unsafe impl<T: Send> Sync for Monitor<T> {}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        let (lock, changed) = (libc::PTHREAD_MUTEX_INITIALIZER.into(), libc::PTHREAD_COND_INITIALIZER.into());
        Shared(Arc::new(Monitor { lock, changed, value: value.into() }))
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is held for as long as the reference lasts.
        unsafe {
            libc::pthread_mutex_lock(self.0.lock.get());
            let result = action(&mut *self.0.value.get());
            libc::pthread_mutex_unlock(self.0.lock.get());
            result
        }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

/// First in, first out, among any threads.
pub type Queue<T> = Shared<VecDeque<T>>;

impl<T> Queue<T> {
    pub fn empty() -> Self {
        Shared::new(VecDeque::new())
    }

    pub fn push(&self, item: T) {
        self.with(|items| items.push_back(item));
        // SAFETY: the condition is set up, and never moves.
        unsafe { libc::pthread_cond_signal(self.0.changed.get()) };
    }

    pub fn try_pop(&self) -> Option<T> {
        self.with(VecDeque::pop_front)
    }

    /// Waits for an item.
    pub fn pop(&self) -> T {
        let Monitor { lock, changed, value: items } = &*self.0;
        // SAFETY: the lock is held at each use of the items, and no reference to them lasts through a wait.
        unsafe {
            libc::pthread_mutex_lock(lock.get());
            loop {
                if let Some(item) = (*items.get()).pop_front() {
                    libc::pthread_mutex_unlock(lock.get());
                    return item;
                }
                libc::pthread_cond_wait(changed.get(), lock.get());
            }
        }
    }
}

/// Lets one thread wait for files and for other threads at once. Waking a thread that is busy costs no system call.
pub struct Waker {
    event: File,
    state: AtomicU8,
}

const BUSY: u8 = 0;
const WOKEN: u8 = 1;
const ASLEEP: u8 = 2;

impl Waker {
    pub fn new() -> Result<Waker, Error> {
        Ok(Waker { event: File::event()?, state: AtomicU8::new(BUSY) })
    }

    pub fn wake(&self) {
        if self.state.swap(WOKEN, SeqCst) == ASLEEP {
            self.event.raise();
        }
    }

    /// Whether [`Waker::wake`] has been called since this was last asked.
    pub fn was_woken(&self) -> bool {
        self.state.swap(BUSY, SeqCst) == WOKEN
    }

    /// Waits until it is woken or one of the files can be read.
    pub fn sleep(&self, files: &[&File]) {
        if self.state.swap(ASLEEP, SeqCst) != WOKEN {
            wait_for(&[files, &[&self.event]].concat(), None);
            self.event.read(&mut [0; 8]).ok();
        }
        self.state.store(BUSY, SeqCst);
    }
}
