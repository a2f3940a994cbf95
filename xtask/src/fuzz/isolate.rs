//! Runs work in a forked process, so that a crash, a panic or a hang is a finding and not the end of the run.

use std::os::unix::process::ExitStatusExt;
use std::panic::AssertUnwindSafe;
use std::process::ExitStatus;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::pages::Pages;

const BOARD_SIZE: usize = 1 << 20;
const MEMORY_LIMIT: u64 = 8 << 30;
/// Room for the front end, which recurses as deep as a source nests.
const STACK_SIZE: usize = 64 << 20;

/// Something that went wrong. Shrinking keeps the `kind` the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub detail: String,
}

impl Finding {
    pub fn new(kind: impl Into<String>, detail: impl ToString) -> Finding {
        Finding { kind: kind.into(), detail: detail.to_string() }
    }
}

/// Where the work says what it is doing, in memory that outlives it.
pub struct Board<'a>(&'a mut [u8]);

impl Board<'_> {
    /// For work that is not isolated.
    pub fn unread() -> Board<'static> {
        Board(&mut [])
    }

    pub fn post(&mut self, text: &str) {
        let Some(length) = self.0.len().checked_sub(1).map(|room| room.min(text.len())) else { return };
        self.0[..length].copy_from_slice(&text.as_bytes()[..length]);
        self.0[length] = 0;
    }
}

/// The work may take that many seconds of processor time.
pub fn isolate<T>(seconds: u64, work: impl FnOnce(&mut Board) -> Result<T, Finding> + Send) -> Result<T, Finding>
where
    T: Serialize + DeserializeOwned + Send,
{
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || fork(seconds, work));
        thread.expect("there is room for a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn fork<T: Serialize + DeserializeOwned>(
    seconds: u64,
    work: impl FnOnce(&mut Board) -> Result<T, Finding>,
) -> Result<T, Finding> {
    let mut pages = Pages::new(BOARD_SIZE, libc::MAP_SHARED);
    // SAFETY: the child only allocates, which the C library keeps safe across a fork, and never returns.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork: {}", std::io::Error::last_os_error());
    if child == 0 {
        let mut board = Board(pages.bytes());
        let outcome = confined(seconds, || work(&mut board));
        board.post(&serde_json::to_string(&outcome).unwrap_or_default());
        // Counts of coverage are written at an ordinary exit.
        if std::env::var_os("LLVM_PROFILE_FILE").is_some() {
            std::process::exit(0);
        }
        // SAFETY: this ends the child without running what belongs to its parent.
        unsafe { libc::_exit(0) }
    }
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { libc::waitpid(child, &mut status, 0) };
    let posted = String::from_utf8_lossy(pages.bytes().split(|&byte| byte == 0).next().unwrap_or_default());
    match ExitStatus::from_raw(status) {
        status if status.success() => {
            serde_json::from_str(&posted).unwrap_or_else(|error| Err(Finding::new("no answer", error)))
        }
        status if status.signal() == Some(libc::SIGXCPU) => Err(Finding::new(format!("{posted}: hang"), status)),
        status => Err(Finding::new(format!("{posted}: crash"), status)),
    }
}

/// Limits this process, and turns a panic into a finding.
fn confined<T>(seconds: u64, work: impl FnOnce() -> Result<T, Finding>) -> Result<T, Finding> {
    static PANIC: std::sync::OnceLock<Finding> = std::sync::OnceLock::new();
    for (resource, limit) in [(libc::RLIMIT_CPU, seconds), (libc::RLIMIT_AS, MEMORY_LIMIT), (libc::RLIMIT_CORE, 0)] {
        let limits = libc::rlimit { rlim_cur: limit, rlim_max: limit + 1 };
        // SAFETY: the pointer is to a live struct.
        unsafe { libc::setrlimit(resource, &limits) };
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        PANIC.get_or_init(|| Finding::new(format!("panic at {place}"), panic.payload_as_str().unwrap_or_default()));
    }));
    std::panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(PANIC.get().expect("the hook has run").clone()))
}
