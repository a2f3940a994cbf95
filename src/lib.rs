//! A compiler for L1, a small deterministic language of actors, leaves, windows and pipelines.
//!
//! [`Build`] does what `l1c build` does, so a Rust host can compile its L1 programs in `build.rs`:
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let out = std::env::var("OUT_DIR")?;
//! let warnings = l1c::Build::new("monitor.l1").compile(l1c::Emit::Static, format!("{out}/libmonitor.a"))?;
//! for warning in warnings {
//!     eprintln!("{warning}");
//! }
//! println!("cargo::rerun-if-changed=monitor.l1");
//! println!("cargo::rustc-link-search={out}");
//! println!("cargo::rustc-link-lib=static=monitor");
//! # Ok(()) }
//! ```
//!
//! The library returns values, and never prints or exits.

pub use driver::{Build, Denial, Emit, Error, ErrorKind, Message};
pub use target::{Architecture, Cpu, OptLevel};

// The command, the tests and the fuzzer reach the stages, which are no part of the stable interface.
mod aarch64;
#[doc(hidden)]
pub mod backend;
mod bindings;
#[doc(hidden)]
pub mod c;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod code;
#[doc(hidden)]
pub mod codegen;
#[doc(hidden)]
pub mod descriptor;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod driver;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod format;
mod harness;
#[doc(hidden)]
pub mod header;
#[doc(hidden)]
pub mod interface;
#[doc(hidden)]
pub mod l0;
#[doc(hidden)]
pub mod l1;
#[doc(hidden)]
pub mod library;
mod link;
#[doc(hidden)]
pub mod lsp;
#[doc(hidden)]
pub mod object;
#[doc(hidden)]
pub mod opt;
#[doc(hidden)]
pub mod profile;
mod riscv64;
#[doc(hidden)]
pub mod scalar;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod tables;
#[doc(hidden)]
pub mod target;
mod x64;
