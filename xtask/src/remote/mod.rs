//! Calls of the C API across two pipes, to a server that may run under a sanitizer or on another processor.
//!
//! `remote.h` gives the protocol, and `server.c` speaks it. It is linked with `table.c` to serve programs that were
//! compiled from C, or with `loader.c` to serve machine code that the client sends.

mod client;
mod commands;

use std::path::PathBuf;

pub use client::{Client, Return};
pub use commands::{Commands, Cursor};

/// The folder with the C files.
pub fn assets() -> PathBuf {
    crate::root().join("xtask/src/remote")
}
