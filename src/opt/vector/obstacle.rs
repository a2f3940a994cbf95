//! Why a step stays scalar.

use crate::l0::Origin;

/// A place in the program, and what about it stands in the way.
pub struct Obstacle(pub Origin, pub &'static str);

impl Obstacle {
    pub const TOO_LONG: Obstacle = Obstacle(Origin::CORE, "a step is too long");

    pub fn serial(origin: Origin) -> Obstacle {
        Obstacle(origin, "most of the time goes to this value, which needs its own from the step before")
    }
}
