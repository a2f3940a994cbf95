//! All that the optimiser knows of a machine: what is legal on it, and what that costs.
//!
//! A [`Cpu`] names a processor, and its [`Target`] describes it. Passes ask the description and never the name, so a
//! new processor is a variant of the one and a constant of the other.

mod aarch64;
mod architecture;
mod cpu;
mod description;
mod level;
mod portable;
mod riscv;
mod x86;

pub use architecture::Architecture;
pub use cpu::Cpu;
pub use description::{LaneOp, Latencies, Support, Target, Vectors, Weights};
pub use level::OptLevel;
