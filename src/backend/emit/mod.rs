//! Allocated machine IR to bytes, with their rows, unwind steps and the places of variables.

mod assembler;
mod blocks;
mod cells;
mod fault;
mod frame;
mod holding;
mod layout;
mod scopes;
mod tails;
mod writer;

pub use assembler::{Assembler, Destination, Encode, Jump, Label, Operands};
pub(super) use blocks::emit;
pub use frame::{Frame, Prologue};
pub(super) use scopes::ScopeIndex;
