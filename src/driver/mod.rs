//! Runs the stages in order. With [`link`](crate::link), it is all that touches files and processes.
//!
//! [`Build`] says what to compile, and a [`Session`] does it. Start reading at `chain.rs`.

mod about;
mod build;
mod cache;
mod chain;
mod commands;
mod files;
mod launch;
mod message;
mod provenance;

use std::path::Path;
use std::{fs, thread};

pub(crate) use build::Tracing;
pub use build::{Build, Emit};
pub use chain::Session;
pub use commands::inspect;
pub use files::Destination;
pub use launch::launch;
pub use message::{Error, ErrorKind, Message};

/// The version, and a hash of the compiler's own source.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("L1C_BUILD_ID"), ")");

/// Does work on a program with enough stack for its deepest chain of calls, and turns a panic into a defect.
pub fn guarded<T: Send>(program: &Path, work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    const LEAST_STACK: u64 = 128 << 20;
    const MOST_STACK: u64 = 1 << 30;
    const STACK_PER_SOURCE_BYTE: u64 = 64;

    // Calls cannot recurse, so each level takes some source. Stack that is never touched costs only addresses.
    let length = fs::metadata(program).map_or(0, |metadata| metadata.len());
    let size = (LEAST_STACK + length.saturating_mul(STACK_PER_SOURCE_BYTE).min(MOST_STACK)).min(MOST_STACK);
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("l1c".into()).stack_size(size as usize).spawn_scoped(scope, work);
        let worker = worker.map_err(|error| Error::system(format!("cannot start the compiler's thread: {error}")))?;
        worker.join().unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
            Err(Error::defect("the compiler panicked", text))
        })
    })
}
