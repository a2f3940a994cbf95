//! From the emitted checkpoint to the canonical one.

use crate::interface::Interface;
use crate::l0::{self, Origin};
use crate::target::{Cpu, OptLevel};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    pub cpu: Cpu,
    /// A faulting step leaves the state as it was, and the core has a `recover` function.
    pub recoverable: bool,
    /// Run the verifier after every pass.
    pub verify_each: bool,
}

/// Something that a user may want to know of what the optimiser did.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub origin: Origin,
    pub message: String,
}

/// A pass left broken IR behind.
#[derive(Clone, Debug)]
pub struct Defect {
    pub pass: &'static str,
    pub violations: Vec<String>,
}

/// The names of the passes, in order.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

/// Takes the core with that index to the canonical checkpoint. `observe` sees it after each pass, by name.
pub fn run(
    _core: &mut l0::Core,
    _interface: &Interface,
    _index: usize,
    _options: Options,
    _observe: &mut dyn FnMut(&'static str, &l0::Core),
) -> Result<Vec<Remark>, Defect> {
    Ok(Vec::new())
}
