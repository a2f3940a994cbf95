//! Signals, and the one request to stop early that they share with failed writes.

use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use core::{mem, ptr};

use super::Error;
use super::file::File;

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// An event descriptor, which is readable from the request on. There is none until [`listen`].
static EVENT: AtomicI32 = AtomicI32::new(-1);
/// The signal of which the process is to die, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);
static SIGNALLED_AT_MILLISECOND: AtomicU64 = AtomicU64::new(0);

/// `timeout` and shells send one signal twice over. A later one is a user who will not wait.
const GRACE_IN_MILLISECONDS: u64 = 1000;

/// Makes `SIGTRAP` reach a debugger and nobody else, failed writes errors in place of signals, and `SIGINT` and
/// `SIGTERM` end even process 1. One that the parent ignores, as a shell does for a background job, stays ignored.
pub fn take_signals() {
    for signal in [libc::SIGTRAP, libc::SIGPIPE, libc::SIGXFSZ] {
        handle(signal, Some(libc::SIG_IGN));
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        if handle(signal, None) != libc::SIG_IGN {
            handle(signal, Some(on_signal as extern "C" fn(c_int) as libc::sighandler_t));
        }
    }
}

/// From now on, `SIGINT` and `SIGTERM` are requests.
pub fn listen() -> Result<(), Error> {
    File::event().map(|event| EVENT.store(event.0, SeqCst))
}

extern "C" fn on_signal(signal: c_int) {
    let now = super::now().as_millis() as u64;
    SIGNAL.store(signal, SeqCst);
    let first = SIGNALLED_AT_MILLISECOND.compare_exchange(0, now, SeqCst, SeqCst).err().unwrap_or(now);
    if now > first + GRACE_IN_MILLISECONDS || EVENT.load(SeqCst) < 0 {
        pass_signal_on();
    }
    request();
}

pub fn request() {
    REQUESTED.store(true, SeqCst);
    event().raise();
}

pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// What to wait for, beside other files, so as to learn of a request.
pub fn event() -> File {
    File(EVENT.load(SeqCst))
}

/// Makes the process end as `SIGPIPE` would have ended it.
pub fn note_broken_pipe() {
    SIGNAL.compare_exchange(0, libc::SIGPIPE, SeqCst, SeqCst).ok();
}

/// Dies of the signal that stopped the run, if one did, so that the shell knows.
pub fn pass_signal_on() {
    let signal = SIGNAL.load(SeqCst);
    if signal != 0 {
        handle(signal, Some(libc::SIG_DFL));
        // SAFETY: both take any numbers.
        unsafe {
            libc::syscall(libc::SYS_kill, libc::getpid(), signal);
            // Process 1 survives its own signal, so it gives the status that a shell would show.
            libc::_exit(128 + signal);
        }
    }
}

/// Sets a signal's handler, if one is given, and gives the one before.
fn handle(signal: c_int, handler: Option<libc::sighandler_t>) -> libc::sighandler_t {
    // SAFETY: all zeros is an action that blocks nothing. The only handler is `on_signal`, which keeps to atomics and
    // to calls that handlers may make.
    unsafe {
        let (sa_flags, mut before) = (libc::SA_RESTART | libc::SA_NODEFER, mem::zeroed::<libc::sigaction>());
        let action = handler.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags, ..before });
        libc::sigaction(signal, action.as_ref().map_or(ptr::null(), ptr::from_ref), &mut before);
        before.sa_sigaction
    }
}
