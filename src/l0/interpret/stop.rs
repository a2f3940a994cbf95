//! The ways in which running code can end early.

use crate::l0::Origin;
use crate::scalar::Fault;

/// The code did something that well-formed L0 never does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect(pub String);

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Defect {}

/// Why a function did not return.
pub enum Stop {
    Fault(Raised),
    Defect(Defect),
}

#[derive(Clone, Copy)]
pub struct Raised {
    pub kind: Fault,
    pub origin: Origin,
    /// What the calls that it has come back through add to its site.
    pub addend: u32,
}

impl Stop {
    pub fn fault(kind: Fault, origin: Origin) -> Stop {
        Stop::Fault(Raised { kind, origin, addend: 0 })
    }
}

impl From<Defect> for Stop {
    fn from(defect: Defect) -> Stop {
        Stop::Defect(defect)
    }
}
