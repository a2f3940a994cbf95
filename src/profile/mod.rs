//! Profiles by site: counting what a program does, showing the counts, and optimising by them.
//!
//! Everything here works on L0 as it was emitted, which no option changes. A count belongs to a routine's name and
//! fingerprint and to a site in it, never to a line or an address, so it outlives edits elsewhere.

mod bias;
mod counts;
mod coverage;
mod instrument;
mod probe;
mod uncalled;

pub use bias::set_biases;
pub use counts::{Damage, Profile};
pub use coverage::Coverage;
pub use instrument::{TooLarge, instrument};
