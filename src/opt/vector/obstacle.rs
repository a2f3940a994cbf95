//! Why a step stays scalar.

use crate::l0::Origin;

/// A place in the program, and what about it stands in the way.
pub struct Obstacle(pub Origin, pub &'static str);
