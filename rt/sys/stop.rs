//! Signals, and the one request to stop early that they share with failed writes.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use super::file::{FOREVER, File, poll};

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// An event descriptor, which is readable from the request on.
static WAKER: AtomicI32 = AtomicI32::new(-1);
/// The signal of which the process is to die, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);
static SIGNALLED_AT_MILLISECOND: AtomicU64 = AtomicU64::new(0);

/// `timeout` and shells send one signal twice over. A later one is a user who will not wait.
const PATIENCE_IN_MILLISECONDS: u64 = 1000;

/// Makes `SIGTRAP` reach a debugger and nobody else, and failed writes errors in place of signals.
pub fn ignore_signals() {
    for signal in [libc::SIGTRAP, libc::SIGPIPE, libc::SIGXFSZ] {
        handle(signal, libc::SIG_IGN);
    }
}

/// From now on, `SIGINT` and `SIGTERM` are requests.
pub fn listen() {
    // SAFETY: `eventfd` has no precondition.
    WAKER.store(unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) }, SeqCst);
    for signal in [libc::SIGINT, libc::SIGTERM] {
        handle(signal, on_signal as extern "C" fn(c_int) as libc::sighandler_t);
    }
}

extern "C" fn on_signal(signal: c_int) {
    let now = super::now().as_millis() as u64;
    SIGNAL.store(signal, SeqCst);
    let first = SIGNALLED_AT_MILLISECOND.compare_exchange(0, now, SeqCst, SeqCst).err().unwrap_or(now);
    if now > first + PATIENCE_IN_MILLISECONDS {
        pass_signal_on();
    }
    request();
}

pub fn request() {
    REQUESTED.store(true, SeqCst);
    File(WAKER.load(SeqCst)).write_all(&1u64.to_ne_bytes()).ok();
}

pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// Makes the process end as `SIGPIPE` would have ended it.
pub fn note_broken_pipe() {
    SIGNAL.compare_exchange(0, libc::SIGPIPE, SeqCst, SeqCst).ok();
}

/// Dies of the signal that stopped the run, if one did, so that the shell knows.
pub fn pass_signal_on() {
    let signal = SIGNAL.load(SeqCst);
    if signal != 0 {
        handle(signal, libc::SIG_DFL);
        // SAFETY: `kill` takes any numbers.
        unsafe { libc::syscall(libc::SYS_kill, libc::getpid(), signal) };
    }
}

/// Waits until one of the files can be read, or a stop is requested.
pub fn wait_for<'a>(files: impl Iterator<Item = &'a File>) {
    let mut events: Vec<_> = files.map(|file| file.event(libc::POLLIN)).collect();
    events.push(File(WAKER.load(SeqCst)).event(libc::POLLIN));
    poll(&mut events, FOREVER);
}

fn handle(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: all zeros is an action that blocks nothing. The only handler is `on_signal`, which keeps to atomics and
    // to calls that handlers may make.
    unsafe {
        let action = libc::sigaction { sa_sigaction: handler, sa_flags: libc::SA_RESTART, ..core::mem::zeroed() };
        libc::sigaction(signal, &action, core::ptr::null_mut());
    }
}

/// Generated code calls this at a fault. It sends its thread a `SIGTRAP`, at which a debugger stops.
///
/// It is assembly so that the faulting handler is the very next frame, with every register as it was.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn l1_on_fault() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, rcx, rsi, rdi, r11",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "mov eax, {gettid}",
        "syscall",
        "mov edi, eax",
        "mov esi, {trap}",
        "mov eax, {tkill}",
        "syscall",
        ".irp register, r11, rdi, rsi, rcx, rax",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
        gettid = const libc::SYS_gettid,
        tkill = const libc::SYS_tkill,
        trap = const libc::SIGTRAP,
    )
}
