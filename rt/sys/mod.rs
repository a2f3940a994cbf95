//! The C library, behind safe functions.
//!
//! The runtime does without `std`, whose backtraces and unwinder would make every link and every start slower. It
//! reaches files through `syscall`, because a user's `extern fn` may well be called `open`, `poll` or `close`.

mod file;
#[cfg(not(test))]
mod language;
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64.rs")]
mod processor;
mod replace;
pub mod stop;
mod sync;
mod thread;

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_long};
use core::time::Duration;
use core::{fmt, ptr};

pub use file::{Created, File, FileKind, STDERR, STDIN, STDOUT, remove, wait_for};
pub use processor::reset_floating_point;
pub use replace::Replacement;
pub use sync::{Queue, Shared, Waker};
pub use thread::{Thread, processors};

/// An `errno`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error(c_int);

impl Error {
    pub const BROKEN_PIPE: Error = Error(libc::EPIPE);

    fn last() -> Error {
        // SAFETY: every thread has an `errno`.
        Error(unsafe { *libc::__errno_location() })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: `strerror` gives a C string for any number, and for a known one it is constant.
        f.write_str(&unsafe { CStr::from_ptr(libc::strerror(self.0)) }.to_string_lossy())
    }
}

/// Makes a system call, again if a signal interrupts it.
fn retry(mut call: impl FnMut() -> c_long) -> Result<usize, Error> {
    loop {
        match usize::try_from(call()).map_err(|_| Error::last()) {
            Err(Error(libc::EINTR)) => {}
            result => return result,
        }
    }
}

/// # Safety
/// `values` points to `count` C strings that last as long as the process.
pub unsafe fn arguments(count: c_int, values: *const *const c_char) -> Vec<&'static [u8]> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(|index| unsafe { CStr::from_ptr(*values.add(index)) }.to_bytes()).collect()
}

pub fn environment(name: &CStr) -> Option<Vec<u8>> {
    // SAFETY: `getenv` gives null or a C string, which is copied at once.
    unsafe { libc::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value).to_bytes().to_vec()) }
}

/// The time since some fixed moment.
pub fn now() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Writes out what `extern fn`s have printed with `stdio`.
pub fn flush_c_streams() {
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}
