//! The RV64GC target. All that it shares is in [`backend::risc`](crate::backend::risc).
//!
//! `isa` describes the instructions once, for `select` to choose, for `machine` to write and for `syntax` to spell.
//! Selection knows only whole words, and `compressed` halves those that it can as they are written.

mod compressed;
mod isa;
mod machine;
mod select;
mod syntax;

pub use machine::Riscv64;
pub use syntax::TABLE;
