//! A processor of which nothing is known, for code that another compiler finishes.

use super::description::Target;
use super::x86;

/// Few costs matter here, as the other compiler makes most choices. Those that do are taken to be a common processor's.
pub const TARGET: Target = Target { name: "portable", is_intermediate: true, vectors: None, ..x86::V2 };
