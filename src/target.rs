//! The little that passes below the border know of the machine.

/// A level of the x86-64 psABI. The numbers are those that [`Op::CpuLevel`](crate::l0::Op::CpuLevel) gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cpu {
    #[default]
    V2 = 2,
    /// AVX2 and BMI.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
}

impl Cpu {
    pub const ALL: [Cpu; 3] = [Cpu::V2, Cpu::V3, Cpu::V4];

    pub fn name(self) -> &'static str {
        ["x86-64-v2", "x86-64-v3", "x86-64-v4"][self as usize - 2]
    }

    /// Bytes in the widest vector.
    pub fn vector_size(self) -> u32 {
        4 << self as u32
    }
}

/// How hard the compiler works. Both levels give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptLevel {
    /// Keeps every statement and variable.
    O0,
    #[default]
    O2,
}
