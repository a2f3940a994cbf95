//! The instruction sets that have a back end.

use super::cpu::Cpu;

/// An instruction set, with the C ABI that Linux has on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    X86_64,
    Aarch64,
    Riscv64,
}

impl Architecture {
    pub const ALL: [Architecture; 3] = [Architecture::X86_64, Architecture::Aarch64, Architecture::Riscv64];

    /// That of the machine on which this compiler runs.
    pub const HOST: Architecture = if cfg!(target_arch = "aarch64") {
        Architecture::Aarch64
    } else if cfg!(target_arch = "riscv64") {
        Architecture::Riscv64
    } else {
        Architecture::X86_64
    };

    /// The one that a processor belongs to. [`Cpu::Portable`] has none.
    pub fn of(cpu: Cpu) -> Option<Architecture> {
        Architecture::ALL.into_iter().find(|architecture| architecture.cpus().contains(&cpu))
    }

    /// What prose calls it.
    pub fn name(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86-64",
            Architecture::Aarch64 => "AArch64",
            Architecture::Riscv64 => "RISC-V",
        }
    }

    pub fn triple(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86_64-unknown-linux-gnu",
            Architecture::Aarch64 => "aarch64-unknown-linux-gnu",
            Architecture::Riscv64 => "riscv64gc-unknown-linux-gnu",
        }
    }

    /// Its processors, of which each can run the code of those before it.
    pub fn cpus(self) -> &'static [Cpu] {
        match self {
            Architecture::X86_64 => &[Cpu::V2, Cpu::V3, Cpu::V4],
            Architecture::Aarch64 => &[Cpu::Armv8],
            Architecture::Riscv64 => &[Cpu::Rv64gc],
        }
    }

    /// How far its jumps and calls reach, and so the most bytes of code in one object.
    pub fn max_code_size(self) -> u64 {
        match self {
            Architecture::X86_64 | Architecture::Riscv64 => 2 << 30,
            Architecture::Aarch64 => 128 << 20,
        }
    }

    /// The processor that code is made for unless another is named.
    pub fn baseline(self) -> Cpu {
        self.cpus()[0]
    }
}
