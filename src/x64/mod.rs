//! The x86-64 back end: canonical L0 to machine code.

mod listing;

pub use listing::{Line, disassemble, hex_dump, listing};

use crate::code::Code;
use crate::l0::Unit;
use crate::target::OptLevel;

/// The back end could not translate a function, or its own checks failed.
#[derive(Clone, Debug)]
pub struct Defect {
    pub message: String,
}

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// Compiles a unit whose cores are canonical. With `verify`, every register allocation is checked.
pub fn compile(_unit: &Unit, _level: OptLevel, _verify: bool) -> Result<Code, Defect> {
    Err(Defect { message: "no code was selected".into() })
}
