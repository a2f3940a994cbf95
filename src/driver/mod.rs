//! Runs the stages in order. With `link`, it is all that touches files and processes.
//!
//! [`Build`] says what to compile, and a [`Session`] does it. Start reading at `chain.rs`.

mod about;
mod adaptation;
mod build;
mod cache;
mod chain;
mod commands;
mod denial;
mod dependencies;
mod files;
mod formatting;
mod launch;
mod machine;
mod message;
mod outputs;
mod program;
mod provenance;
mod test_counts;

use std::panic::{self, AssertUnwindSafe};

pub(crate) use build::Tracing;
pub use build::{Build, Emit};
pub(crate) use cache::{standard_folder, standard_source};
pub use chain::Session;
pub use commands::inspect;
pub use denial::Denial;
pub use files::Destination;
pub use formatting::format_files;
pub use launch::launch;
pub use machine::{architecture_named, known_targets, native_cpu};
pub use message::{Error, ErrorKind, Message};
pub use test_counts::TestCounts;

/// The version, and a hash of the compiler's own source.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("L1C_BUILD_ID"), ")");

/// Does work with enough stack for the deepest nesting that a program may have, and turns a panic into a defect.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    /// Stack that is never touched costs only addresses.
    const STACK: usize = 64 << 20;

    // Nothing that the work could leave half done is looked at after a panic.
    stacker::grow(STACK, || panic::catch_unwind(AssertUnwindSafe(work))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::defect("the compiler panicked", text))
    })
}
