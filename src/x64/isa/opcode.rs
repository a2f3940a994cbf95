//! How an opcode is described. One description gives its legacy, VEX and EVEX forms at every width.

/// The width at which an instruction works. Scalar float instructions have theirs in the opcode, and use `Dword`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
}

impl Size {
    pub fn of(bytes: u32) -> Size {
        use Size::*;
        [Byte, Word, Dword, Qword, Xmm, Ymm, Zmm][bytes.ilog2() as usize]
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    /// The mandatory prefix as VEX numbers it: none, `66`, `F3`, `F2`.
    pub(super) prefix: u8,
    /// The escape as VEX numbers it: none, `0F`, `0F 38`, `0F 3A`.
    pub(super) map: u8,
    pub(super) byte: u8,
    /// What ModRM's `reg` field holds when that is no operand.
    pub(super) digit: u8,
    traits: u16,
}

/// An immediate of one byte follows.
pub(super) const IMM8: u16 = 1;
/// An immediate of the instruction's size follows, but of four bytes at most.
pub(super) const IMM: u16 = 1 << 1;
/// The opcode two above takes a sign-extended byte in place of that immediate.
pub(super) const SHORT_IMM: u16 = 1 << 2;
/// The `r/m` operand is a byte, whatever the instruction's size.
pub(super) const BYTE_RM: u16 = 1 << 3;
/// The register is in the opcode's low bits.
pub(super) const PLUS_REGISTER: u16 = 1 << 4;
pub(super) const KEEPS_FLAGS: u16 = 1 << 5;
/// A vector instruction: legacy without AVX, otherwise VEX, or EVEX where its operands need that.
pub(super) const SIMD: u16 = 1 << 6;
pub(super) const VEX: u16 = 1 << 7;
pub(super) const EVEX: u16 = 1 << 8;
pub(super) const W1: u16 = 1 << 9;
/// `W` is 1 in EVEX alone.
pub(super) const EVEX_W1: u16 = 1 << 10;
/// A fourth register is named by the immediate.
pub(super) const REGISTER_IN_IMM: u16 = 1 << 11;
/// `L` is 1, whatever the size.
pub(super) const L1: u16 = 1 << 12;

/// Its two register operands may be exchanged.
pub(super) const COMMUTES: u16 = 1 << 13;
/// They may if the condition in its low bits is negated.
pub(super) const COMMUTES_NEGATED: u16 = 1 << 14;

impl Opcode {
    /// From its bytes as the manuals give them, such as `0x660F3840`.
    pub(super) const fn new(bytes: u32, traits: u16) -> Opcode {
        let (map, prefix) = match ((bytes >> 8) & 0xFFFF, (bytes >> 8) & 0xFF) {
            (0x0F38, _) => (2, bytes >> 24),
            (0x0F3A, _) => (3, bytes >> 24),
            (_, 0x0F) => (1, bytes >> 16),
            _ => (0, bytes >> 8),
        };
        let prefix = match prefix {
            0x66 => 1,
            0xF3 => 2,
            0xF2 => 3,
            _ => 0,
        };
        Opcode { prefix, map, byte: bytes as u8, digit: 0, traits }
    }

    pub(super) const fn digit(self, digit: u8) -> Opcode {
        Opcode { digit, ..self }
    }

    pub(super) const fn with(self, traits: u16) -> Opcode {
        Opcode { traits: self.traits | traits, ..self }
    }

    /// Whether it has any of these traits.
    pub(super) const fn has(self, traits: u16) -> bool {
        self.traits & traits != 0
    }

    pub fn keeps_flags(self) -> bool {
        self.has(KEEPS_FLAGS)
    }

    /// The opcode that does the same with its two operands exchanged.
    pub fn commuted(self) -> Option<Opcode> {
        self.has(COMMUTES | COMMUTES_NEGATED)
            .then(|| Opcode { byte: self.byte ^ u8::from(self.has(COMMUTES_NEGATED)), ..self })
    }

    pub fn is_simd(self) -> bool {
        self.has(SIMD)
    }

    pub fn needs_avx(self) -> bool {
        self.has(VEX | EVEX)
    }

    pub fn needs_avx512(self) -> bool {
        self.has(EVEX)
    }

    /// Whether it is encoded with VEX or EVEX, and so leaves its first source alone.
    pub fn has_vex(self, avx: bool) -> bool {
        self.needs_avx() || avx && self.is_simd()
    }

    pub const fn at(self, size: Size) -> Operation {
        Operation { opcode: self, size, immediate: 0 }
    }
}

/// An instruction without its registers and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub opcode: Opcode,
    pub size: Size,
    pub immediate: i32,
}

impl Operation {
    pub const fn imm(self, immediate: i32) -> Operation {
        Operation { immediate, ..self }
    }
}
