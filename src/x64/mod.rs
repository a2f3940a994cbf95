//! The x86-64 target: its selection, encoding and ABI. All else is in [`backend`](crate::backend).
//!
//! `isa` describes the instructions once, for `select` to choose and for `emit` to write. `decode` reads them back.

mod decode;
mod emit;
mod isa;
mod machine;
mod select;

pub use decode::decode;
pub use machine::X64;
