//! `l1c lsp`: a language server on the compiler's own parser and checker.
//!
//! Nothing is incremental. An edit discards the snapshots that hold its file, and the next
//! question checks the program anew. Only the optimiser, which inlay hints need, runs on a thread of its own.

mod built_ins;
mod features;
mod outline;
mod protocol;
mod resolve;
mod server;
mod snapshot;
mod workspace;

pub use server::serve;
