//! Threads, and the queue through which they hand each other values.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::mem::{self, MaybeUninit};
use core::ptr;

pub struct Thread(libc::pthread_t);

type Work = Box<dyn FnOnce() + Send>;

impl Thread {
    /// Gives `None` if the system has no thread to spare.
    pub fn spawn(stack_size: usize, work: Work) -> Option<Thread> {
        extern "C" fn start(work: *mut c_void) -> *mut c_void {
            // SAFETY: `spawn` made the pointer from a box, and gave it to this thread alone.
            unsafe { Box::from_raw(work.cast::<Work>())() };
            ptr::null_mut()
        }
        let work = Box::into_raw(Box::new(work));
        let (mut thread, mut attributes) = (0, MaybeUninit::uninit());
        // SAFETY: the attributes are set up before use, and `work` has one owner: the new thread, or else this one.
        unsafe {
            libc::pthread_attr_init(attributes.as_mut_ptr());
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size);
            let started = libc::pthread_create(&mut thread, attributes.as_ptr(), start, work.cast()) == 0;
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            if !started {
                drop(Box::from_raw(work));
            }
            started.then_some(Thread(thread))
        }
    }

    pub fn join(self) {
        // SAFETY: this is the thread's only handle.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// How many processors this process may use.
pub fn processors() -> usize {
    // SAFETY: all zeros is the empty set, and the size is the set's own.
    unsafe {
        let mut allowed = mem::zeroed();
        libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut allowed);
        libc::CPU_COUNT(&allowed).max(1) as usize
    }
}

/// First in, first out, among any threads. A clone is the same queue.
pub struct Queue<T>(Arc<Shared<T>>);

struct Shared<T> {
    lock: UnsafeCell<libc::pthread_mutex_t>,
    filled: UnsafeCell<libc::pthread_cond_t>,
    items: UnsafeCell<VecDeque<T>>,
}

// SAFETY: the items are touched only under the lock.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Queue(Arc::new(Shared {
            lock: libc::PTHREAD_MUTEX_INITIALIZER.into(),
            filled: libc::PTHREAD_COND_INITIALIZER.into(),
            items: VecDeque::new().into(),
        }))
    }

    pub fn push(&self, item: T) {
        self.locked(|items| items.push_back(item));
        // SAFETY: the condition is set up, and never moves.
        unsafe { libc::pthread_cond_signal(self.0.filled.get()) };
    }

    pub fn try_pop(&self) -> Option<T> {
        self.locked(VecDeque::pop_front)
    }

    /// Waits for an item.
    pub fn pop(&self) -> T {
        let Shared { lock, filled, items } = &*self.0;
        // SAFETY: the lock is held at each use of the items, and no reference to them lasts through a wait.
        unsafe {
            libc::pthread_mutex_lock(lock.get());
            loop {
                if let Some(item) = (*items.get()).pop_front() {
                    libc::pthread_mutex_unlock(lock.get());
                    return item;
                }
                libc::pthread_cond_wait(filled.get(), lock.get());
            }
        }
    }

    fn locked<R>(&self, change: impl FnOnce(&mut VecDeque<T>) -> R) -> R {
        // SAFETY: the lock is held for as long as the reference lasts.
        unsafe {
            libc::pthread_mutex_lock(self.0.lock.get());
            let result = change(&mut *self.0.items.get());
            libc::pthread_mutex_unlock(self.0.lock.get());
            result
        }
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Queue(self.0.clone())
    }
}
