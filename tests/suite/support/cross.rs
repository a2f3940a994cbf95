//! The targets that this machine can only emulate.

use l1c::target::Architecture;

use super::{Command, Folder};

#[derive(Clone, Copy, Debug)]
pub struct Cross {
    pub architecture: Architecture,
    pub triple: &'static str,
    machine: &'static str,
}

pub const OTHER_TARGETS: [Cross; 2] = [
    Cross { architecture: Architecture::Aarch64, triple: "aarch64-unknown-linux-gnu", machine: "aarch64" },
    Cross { architecture: Architecture::Riscv64, triple: "riscv64gc-unknown-linux-gnu", machine: "riscv64" },
];

impl Folder {
    pub fn cross_tool(&self, cross: Cross, name: &str, args: &[&str]) -> Command {
        self.tool(&format!("{}-linux-gnu-{name}", cross.machine), args)
    }

    pub fn emulated(&self, cross: Cross, program: &str) -> Command {
        self.tool(&format!("qemu-{}", cross.machine), &["-L", &format!("/usr/{}-linux-gnu", cross.machine), program])
    }
}
