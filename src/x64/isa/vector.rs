//! Opcodes that work on vector and mask registers.

use super::opcode::*;
use crate::scalar::Scalar;

const fn op(bytes: u32) -> Opcode {
    Opcode::new(bytes, SIMD | KEEPS_FLAGS)
}

const fn vex(bytes: u32) -> Opcode {
    op(bytes).with(VEX)
}

const fn evex(bytes: u32) -> Opcode {
    op(bytes).with(EVEX)
}

const fn setting_flags(bytes: u32) -> Opcode {
    Opcode::new(bytes, SIMD)
}

/// An operation on lanes of 32 bits, and the same on lanes of 64.
#[derive(Clone, Copy)]
pub struct Lanes(Opcode, Opcode);

impl Lanes {
    pub const fn of(self, lane_size: u32) -> Opcode {
        if lane_size == 8 { self.1 } else { self.0 }
    }
}

/// The second form has an opcode of its own.
const fn pair(dwords: Opcode, qwords: Opcode) -> Lanes {
    Lanes(dwords, qwords.with(EVEX_W1))
}

/// `W` picks the second form.
const fn by_w(dwords: Opcode) -> Lanes {
    Lanes(dwords, dwords.with(W1))
}

/// The second form came with AVX-512.
const fn late(dwords: Opcode) -> Lanes {
    Lanes(dwords, dwords.with(W1 | EVEX))
}

/// The width of lanes matters only to a write mask or a broadcast.
const fn bitwise(opcode: Opcode) -> Lanes {
    pair(opcode, opcode)
}

/// An operation on floats, whose prefix picks among `ps`, `pd`, `ss` and `sd`.
#[derive(Clone, Copy)]
pub struct Float(Opcode);

impl Float {
    pub fn of(self, lane_size: u32, packed: bool) -> Opcode {
        let wide = lane_size == 8;
        let mut opcode = if wide { self.0.with(EVEX_W1) } else { self.0 };
        opcode.prefix = u8::from(wide) + if packed { 0 } else { 2 };
        opcode
    }

    /// The form that writes a mask register.
    pub const fn into_mask(self) -> Float {
        Float(self.0.with(EVEX))
    }
}

const FLOAT_LOAD: Float = Float(op(0x0F10));
const FLOAT_STORE: Float = Float(op(0x0F11));
pub const FLOAT_SQRT: Float = Float(op(0x0F51));
pub const FLOAT_ADD: Float = Float(op(0x0F58).with(COMMUTES));
pub const FLOAT_MUL: Float = Float(op(0x0F59).with(COMMUTES));
/// To the other float type, by the type of its source.
pub const FLOAT_RESIZE: Float = Float(op(0x0F5A));
pub const FLOAT_SUB: Float = Float(op(0x0F5C));
pub const FLOAT_MIN: Float = Float(op(0x0F5D));
pub const FLOAT_DIV: Float = Float(op(0x0F5E));
pub const FLOAT_MAX: Float = Float(op(0x0F5F));
pub const FLOAT_COMPARE: Float = Float(op(0x0FC2).with(IMM8));
pub const ROUND_PACKED: Lanes = pair(op(0x660F3A08).with(IMM8), op(0x660F3A09).with(IMM8));
pub const ROUND_SCALAR: Lanes = pair(op(0x660F3A0A).with(IMM8), op(0x660F3A0B).with(IMM8));
pub const UCOMIS: Lanes = pair(setting_flags(0x0F2E), setting_flags(0x660F2E));
pub const CVTSI2S: Lanes = Lanes(op(0xF30F2A), op(0xF20F2A));
pub const CVTUSI2S: Lanes = Lanes(evex(0xF30F7B), evex(0xF20F7B));
pub const CVTTS2SI: Lanes = Lanes(op(0xF30F2C), op(0xF20F2C));
pub const CVTTS2USI: Lanes = Lanes(evex(0xF30F78), evex(0xF20F78));
pub const ANDP: Lanes = pair(op(0x0F54), op(0x660F54));
pub const ANDNP: Lanes = pair(op(0x0F55), op(0x660F55));
pub const XORP: Lanes = pair(op(0x0F57), op(0x660F57));

pub const MOVUPS: Opcode = op(0x0F10);
pub const MOVUPS_STORE: Opcode = op(0x0F11);
pub const MOVAPS: Opcode = op(0x0F28);
pub const MOVDQU: Lanes = bitwise(op(0xF30F6F));
/// `movd`, or `movq` at `Qword`.
pub const MOVD_IN: Opcode = op(0x660F6E);
pub const MOVD_OUT: Opcode = op(0x660F7E);
pub const MOVMSK: Lanes = Lanes(op(0x0F50), op(0x660F50));
pub const VZEROUPPER: Opcode = vex(0x0F77);

pub const PADD: Lanes = pair(op(0x660FFE), op(0x660FD4));
pub const PSUB: Lanes = pair(op(0x660FFA), op(0x660FFB));
pub const PMULL: Lanes = late(op(0x660F3840));
pub const PMULUDQ: Opcode = op(0x660FF4).with(EVEX_W1);
pub const PMULDQ: Opcode = op(0x660F3828).with(EVEX_W1);
pub const PMINS: Lanes = late(op(0x660F3839));
pub const PMINU: Lanes = late(op(0x660F383B));
pub const PMAXS: Lanes = late(op(0x660F383D));
pub const PMAXU: Lanes = late(op(0x660F383F));
pub const PAND: Lanes = bitwise(op(0x660FDB));
pub const PANDN: Lanes = bitwise(op(0x660FDF));
pub const POR: Lanes = bitwise(op(0x660FEB));
pub const PXOR: Lanes = bitwise(op(0x660FEF));
pub const PTERNLOG: Lanes = by_w(evex(0x660F3A25).with(IMM8));
pub const PLZCNT: Lanes = by_w(evex(0x660F3844));

const fn shift(bytes: u32, digit: u8) -> Opcode {
    op(bytes).digit(digit).with(IMM8)
}

pub const PSLL: Lanes = pair(shift(0x660F72, 6), shift(0x660F73, 6));
pub const PSRL: Lanes = pair(shift(0x660F72, 2), shift(0x660F73, 2));
pub const PSRA: Lanes = late(shift(0x660F72, 4));
pub const PROL: Lanes = by_w(shift(0x660F72, 1).with(EVEX));
pub const PROR: Lanes = by_w(shift(0x660F72, 0).with(EVEX));
pub const PSLLV: Lanes = by_w(vex(0x660F3847));
pub const PSRLV: Lanes = by_w(vex(0x660F3845));
pub const PSRAV: Lanes = late(vex(0x660F3846));
pub const PROLV: Lanes = by_w(evex(0x660F3815));
pub const PRORV: Lanes = by_w(evex(0x660F3814));

pub const PCMPEQ: Lanes = Lanes(op(0x660F76), op(0x660F3829));
pub const PCMPGT: Lanes = Lanes(op(0x660F66), op(0x660F3837));
pub const PCMP: Lanes = by_w(evex(0x660F3A1F).with(IMM8));
pub const PCMPU: Lanes = by_w(evex(0x660F3A1E).with(IMM8));
pub const PTESTM: Lanes = by_w(evex(0x660F3827));
pub const PTESTNM: Lanes = by_w(evex(0xF30F3827));
/// The mask is in `xmm0`.
pub const BLENDV_LEGACY: Lanes = Lanes(op(0x660F3814), op(0x660F3815));
pub const BLENDV: Lanes = Lanes(vex(0x660F3A4A).with(REGISTER_IN_IMM), vex(0x660F3A4B).with(REGISTER_IN_IMM));
pub const BLENDM: Lanes = by_w(evex(0x660F3864));
pub const BLENDPS: Opcode = op(0x660F3A0C).with(IMM8);

pub const PSHUFB: Opcode = op(0x660F3800);
pub const PSHUFD: Opcode = op(0x660F70).with(IMM8);
pub const SHUFPS: Opcode = op(0x0FC6).with(IMM8);
pub const UNPACK_LOW: Lanes = pair(op(0x660F62), op(0x660F6C));
pub const UNPACK_HIGH: Lanes = pair(op(0x660F6A), op(0x660F6D));
pub const PALIGNR: Opcode = op(0x660F3A0F).with(IMM8);
pub const VALIGND: Opcode = evex(0x660F3A03).with(IMM8);
pub const VPERM: Lanes = late(vex(0x660F3836));
pub const VPERMQ_IMMEDIATE: Opcode = vex(0x660F3A00).with(IMM8 | W1);
pub const VPERMILPS: Opcode = vex(0x660F380C);
pub const VPERM2I128: Opcode = vex(0x660F3A46).with(IMM8);
pub const VSHUFI32X4: Opcode = evex(0x660F3A43).with(IMM8);
pub const VPERMT2D: Opcode = evex(0x660F387E);
pub const COMPRESS: Lanes = by_w(evex(0x660F388B));
pub const BROADCAST: Lanes = pair(vex(0x660F3858), vex(0x660F3859));
pub const BROADCAST_INTEGER: Lanes = by_w(evex(0x660F387C));
pub const MOVDDUP: Opcode = op(0xF20F12).with(EVEX_W1);
pub const INSERTPS: Opcode = op(0x660F3A21).with(IMM8);
/// `pinsrd`, or `pinsrq` at `Qword`.
pub const PINSR: Opcode = op(0x660F3A22).with(IMM8);
pub const PEXTR: Opcode = op(0x660F3A16).with(IMM8);
pub const INSERT_XMM: Opcode = vex(0x660F3A38).with(IMM8);
pub const INSERT_YMM: Opcode = evex(0x660F3A3A).with(IMM8);
pub const EXTRACT_XMM: Opcode = vex(0x660F3A39).with(IMM8);

pub const KAND: Opcode = vex(0x0F41).with(L1);
pub const KANDN: Opcode = vex(0x0F42).with(L1);
pub const KOR: Opcode = vex(0x0F45).with(L1);
pub const KXOR: Opcode = vex(0x0F47).with(L1);
pub const KNOTW: Opcode = vex(0x0F44);
pub const KNOTB: Opcode = vex(0x660F44);
pub const KORTEST: Opcode = setting_flags(0x0F98).with(VEX);
pub const KMOV: Opcode = vex(0x0F90);
pub const KMOV_STORE: Opcode = vex(0x0F91);
pub const KMOV_IN: Opcode = vex(0x0F92);
pub const KMOV_OUT: Opcode = vex(0x0F93);

/// The conversions between two integer sizes are numbered alike in all three families.
fn resize_number(narrow: u32, wide: u32) -> u32 {
    [0, 3, 5][narrow.ilog2() as usize] + (wide / narrow).ilog2() - 1
}

/// `pmovsx` and `pmovzx`
pub fn widen(from: u32, to: u32, signed: bool) -> Opcode {
    op(if signed { 0x660F3820 } else { 0x660F3830 } + resize_number(from, to))
}

/// `vpmov`, which writes its `r/m` operand.
pub fn narrow(from: u32, to: u32) -> Opcode {
    evex(0xF30F3830 + resize_number(to, from))
}

/// Between floats and integers of 32 or 64 bits, in either direction.
pub fn convert_packed(from: Scalar, to: Scalar) -> Opcode {
    use Scalar::*;
    let by_source = match (from, to) {
        (I32 | I64, F32) => late(op(0x0F5B)),
        (I32 | I64, _) => late(op(0xF30FE6)),
        (U32 | U64, F32) => by_w(evex(0xF20F7A)),
        (U32 | U64, _) => by_w(evex(0xF30F7A)),
        (_, I32) => pair(op(0xF30F5B), op(0x660FE6)),
        (_, U32) => by_w(evex(0x0F78)),
        (_, I64) => by_w(evex(0x660F7A)),
        _ => by_w(evex(0x660F78)),
    };
    by_source.of(from.size())
}

/// Loads a float or a vector of that many bytes.
pub fn vector_load(bytes: u32) -> Operation {
    if bytes < 16 { FLOAT_LOAD.of(bytes, false).at(Size::Dword) } else { MOVUPS.at(Size::of(bytes)) }
}

pub fn vector_store(bytes: u32) -> Operation {
    if bytes < 16 { FLOAT_STORE.of(bytes, false).at(Size::Dword) } else { MOVUPS_STORE.at(Size::of(bytes)) }
}

impl Operation {
    /// Whether its `r/m` operand, a vector register, means the same when it is in a spill slot. Legacy instructions on
    /// whole vectors would need the slot to be aligned, and `insertps` picks no lane from memory.
    pub fn takes_spill_slot(self, has_vex: bool) -> bool {
        (has_vex || self.size < Size::Xmm) && self.opcode != INSERTPS
    }
}
