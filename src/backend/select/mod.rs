//! Instruction selection: canonical L0 to machine IR. This is all of it but the choice of instructions.
//!
//! It runs backwards, so every use of a value is seen before the value. A user either takes a value into its own
//! instruction or asks for it in a register, and a value that nobody asked for costs nothing. A target adds its own
//! methods to its [`Selector`], and the driver reaches them through [`Select`].

mod addressing;
mod aliases;
mod bindings;
mod constants;
mod control;
mod driver;
mod narrow;
mod patterns;
mod plan;
mod repeats;
mod selector;
mod usage;

pub use addressing::{Addressing, Anchor};
pub use aliases::Aliases;
pub use driver::select;
pub use narrow::Resizing;
pub use repeats::{Effect, drop_repeats};
pub use selector::{Select, Selector};
