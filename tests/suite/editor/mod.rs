//! The formatter and the language server.

mod client;
mod format;
mod generate;
mod neovim;
mod server;

use std::path::PathBuf;

use crate::support::{files_under, project};

/// The L1 that users read and copy.
fn own_programs() -> Vec<PathBuf> {
    ["examples", "src/library"].into_iter().flat_map(|folder| files_under(&project(folder), "l1")).collect()
}
