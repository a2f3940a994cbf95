//! Facts about a function that passes, the verifier and targets share.

mod affine;
mod cfg;
mod dominators;
mod frequencies;
mod interval;
mod loops;
mod post_dominators;

pub use affine::Affine;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use frequencies::Frequencies;
pub use interval::Interval;
pub use loops::{Loop, LoopId, Loops};
pub use post_dominators::PostDominators;
