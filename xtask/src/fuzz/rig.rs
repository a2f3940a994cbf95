//! What runs machine code for one process of the fuzzer, and is kept from program to program.

use l1c::l0::Unit;
use l1c::target::{Architecture, Cpu};

use super::emulated::Loader;
use super::image::Image;
use super::native::{Loaded, Native};
use super::pages::Guarded;
use super::remote::Server;

pub struct Rig {
    /// The target that is on trial.
    pub architecture: Architecture,
    pub buffers: Vec<Guarded>,
    /// If that is not this machine.
    pub emulator: Option<Server>,
}

impl Rig {
    pub fn new(loader: Option<&Loader>) -> Rig {
        let architecture = loader.map_or(Architecture::HOST, |loader| loader.architecture);
        Rig { architecture, buffers: Vec::new(), emulator: loader.map(Loader::server) }
    }
}

/// The build that says what must happen. It is always for this machine.
pub struct Reference {
    pub unit: Unit,
    pub code: Loaded,
    pub cpu: Cpu,
}

impl Reference {
    pub fn new(unit: Unit, image: Image, cpu: Cpu) -> Reference {
        Reference { code: Loaded::new(&unit, image), unit, cpu }
    }

    pub fn instance<'a>(&'a mut self, index: usize, buffers: &'a mut Vec<Guarded>) -> Native<'a> {
        self.code.instance(&self.unit, index, self.cpu, buffers)
    }
}
