//! What load-store targets with instructions of one word have in common.
//!
//! Such a target gives [`RiscSelect`] and [`RiscEncode`], and gets the back end's four traits but the first in return.
//! Selection fills in all of an instruction but its registers, so one [`Instruction`] type serves them all, and
//! addresses, constants, frames, long jumps and the listing are written once.

mod access;
mod build;
mod emit;
mod encode;
mod hoist;
mod instruction;
mod jumps;
mod lower;
mod operands;
mod prologue;
mod select;
pub mod table;

pub use encode::{RiscEncode, Words};
pub use instruction::{Access, Base, Branch, Constant, Extension, Instruction, Offset, Reg, Register, Space};
pub use instruction::{Transfer, Word};
pub use select::RiscSelect;
