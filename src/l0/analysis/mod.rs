//! Facts about a function that passes, the verifier and targets share.

mod cfg;
mod dominators;
mod loops;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
