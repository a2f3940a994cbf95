//! Machine code for another target, sent to a loader that runs under qemu.

use l1c::interface::Clock;
use l1c::l0::Unit;
use l1c::target::Architecture;
use tempfile::TempDir;

use super::image::Image;
use super::native::returns_floats;
use super::remote::{ROLES, Server};
use crate::process::{command, printed};
use crate::remote::{Commands, assets};
use crate::{Outcome, cross};

/// The executable of `loader.c`.
pub struct Loader {
    pub architecture: Architecture,
    folder: TempDir,
}

impl Loader {
    pub fn build(architecture: Architecture) -> Outcome<Loader> {
        let folder = TempDir::new()?;
        let mut gcc = command(folder.path(), cross::tool(architecture, "gcc"), "-O2 -Wall -Werror -static -o loader");
        printed(gcc.args(["server.c", "loader.c"].map(|file| assets().join(file))))?;
        Ok(Loader { architecture, folder })
    }

    pub fn server(&self) -> Server {
        let ((qemu, arguments), path) = (cross::qemu(self.architecture), self.folder.path().join("loader"));
        Server::new(format!("exec {qemu} {arguments} '{}'", path.display()), Some(self.architecture))
    }
}

/// Tells the loader of the core with that index.
pub fn choose(unit: &Unit, image: &Image, index: usize, commands: &mut Commands) {
    let core = &unit.interface.cores[index];
    let mut numbers = vec![core.size.into()];
    numbers.extend(ROLES.map(|role| image.entry(unit, index, role).unwrap_or(0) as u64));
    numbers.push(core.io().count() as u64);
    for is_input in (0..core.io().count()).map(|port| port < core.inputs().count()) {
        numbers.extend([is_input, is_input && matches!(core.clock, Clock::Merge(_))].map(u64::from));
    }
    numbers.extend(returns_floats(&unit.interface).map(u64::from));
    numbers.push(image.bytes.len() as u64);
    commands.choose(&numbers, &image.bytes);
}
