//! The processors that code can be made for.

use super::description::Target;
use super::{aarch64, portable, riscv, x86};

/// A processor. The numbers are those that [`Op::CpuLevel`](crate::l0::Op::CpuLevel) gives, and within one family a
/// greater one can run the code of a lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cpu {
    /// Whatever another compiler makes code for. It has no vectors.
    Portable = 0,
    /// The second level of the x86-64 psABI.
    #[default]
    V2 = 2,
    /// AVX2 and BMI.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
    /// The first 64-bit ARM, with NEON.
    Armv8,
    /// 64-bit RISC-V with the general and the compressed instructions.
    Rv64gc,
}

impl Cpu {
    /// Those that have a back end of ours.
    pub const ALL: [Cpu; 5] = [Cpu::V2, Cpu::V3, Cpu::V4, Cpu::Armv8, Cpu::Rv64gc];

    pub fn target(self) -> &'static Target {
        match self {
            Cpu::Portable => &portable::TARGET,
            Cpu::V2 => &x86::V2,
            Cpu::V3 => &x86::V3,
            Cpu::V4 => &x86::V4,
            Cpu::Armv8 => &aarch64::ARMV8,
            Cpu::Rv64gc => &riscv::RV64GC,
        }
    }

    pub fn name(self) -> &'static str {
        self.target().name
    }

    /// Bytes in the widest vector, or 0 if there are none.
    pub fn vector_size(self) -> u32 {
        self.target().vectors.as_ref().map_or(0, |vectors| vectors.widest)
    }

    /// The better processors that a build for this one also has loops for and picks among at run time, best first.
    /// Only a family's baseline has any: a user who names another level gets that one.
    pub fn upgrades(self) -> &'static [Cpu] {
        match self {
            Cpu::V2 => &[Cpu::V4, Cpu::V3],
            _ => &[],
        }
    }
}
