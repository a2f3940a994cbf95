//! Threads.

use alloc::boxed::Box;
use core::ffi::c_void;
use core::mem::{self, MaybeUninit};
use core::ptr;

use super::Error;

/// What the main thread usually has, since `extern fn`s may count on it.
const STACK_SIZE: usize = 8 << 20;

pub struct Thread(libc::pthread_t);

type Work = Box<dyn FnOnce() + Send>;

impl Thread {
    /// The thread begins with this one's floating-point mode.
    pub fn spawn(work: Work) -> Result<Thread, Error> {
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
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), STACK_SIZE);
            let error = libc::pthread_create(&mut thread, attributes.as_ptr(), start, work.cast());
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            if error != 0 {
                drop(Box::from_raw(work));
                return Err(Error(error));
            }
        }
        Ok(Thread(thread))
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
