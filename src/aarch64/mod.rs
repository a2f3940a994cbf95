//! The AArch64 target, with NEON. All that it shares is in [`backend::risc`](crate::backend::risc).
//!
//! `isa` describes the instructions once, for `select` to choose, for `machine` to write and for `syntax` to spell.

mod immediates;
mod isa;
mod machine;
mod pairs;
mod select;
mod syntax;

pub use machine::Aarch64;
pub use syntax::TABLE;
