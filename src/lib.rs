//! A compiler for L1, a small deterministic language of actors, leaves, windows and pipelines.

pub mod code;
pub mod descriptor;
pub mod diagnostic;
pub mod driver;
pub mod emit;
pub mod explain;
pub mod header;
pub mod interface;
pub mod l0;
pub mod l1;
pub mod link;
pub mod object;
pub mod opt;
pub mod scalar;
pub mod source;
pub mod syntax;
pub mod target;
pub mod x64;
