//! What code costs on a function's processor. Every pass that weighs one form of code against another asks here.

mod critical_path;
mod instruction;

pub use critical_path::CriticalPath;
pub use instruction::{latency, vector_support, weights, work};
