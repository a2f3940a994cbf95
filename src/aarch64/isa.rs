//! The instructions that are used, as the Arm Architecture Reference Manual encodes them.
//!
//! A register's field is named by its kind and its place (`d`, `n`, `m` or `a`). The kinds are `r`, which is `w` or `x`
//! by [`WIDE`]; `p`, the same with the stack pointer in place of zero; `f`, which is `s` or `d` by [`DOUBLE`]; `v`;
//! `i` and `l`, a vector of integers or floats with its lanes; and the letters of the assembler.

use std::ops::Not;

use crate::backend::risc::table::rows;

/// Works on 64 bits of general registers.
pub const WIDE: u32 = 1 << 31;
/// Works on `f64`s.
pub const DOUBLE: u32 = 1 << 22;
/// Turn an addition into its relatives.
pub const SUBTRACT: u32 = 1 << 30;
pub const SET_FLAGS: u32 = 1 << 29;
/// Turn an `and` into its relatives.
pub const OR: u32 = 1 << 29;
pub const XOR: u32 = 2 << 29;
pub const TEST: u32 = 3 << 29;
pub const INVERT: u32 = 1 << 21;
/// Makes the result the register that reads as zero.
pub const DISCARD: u32 = 31;
/// Turns a signed vector instruction into the unsigned one.
pub const UNSIGNED_LANES: u32 = 1 << 29;

rows! {
    _ = 0x3100_001F, "{30:cmn|cmp} {pn}, #{addend}";
    ADD_IMMEDIATE = 0x1100_0000, "{29:add|adds|sub|subs} {pd}, {pn}, #{addend}";
    _ = 0x2B00_001F, "{30:cmn|cmp} {rn}, {rm}{shift}";
    _ = 0x4B00_03E0, "{29:neg|negs} {rd}, {rm}{shift}";
    ADD = 0x0B00_0000, "{29:add|adds|sub|subs} {rd}, {rn}, {rm}{shift}";
    _ = 0x2B20_001F, "{30:cmn|cmp} {pn}, {extended}";
    ADD_EXTENDED = 0x0B20_0000, "{29:add|adds|sub|subs} {pd}, {pn}, {extended}";
    _ = 0x7200_001F, "tst {rn}, #{bitmask}";
    AND_IMMEDIATE = 0x1200_0000, "{29:and|orr|eor|ands} {pd}, {rn}, #{bitmask}";
    MOV = 0x2A00_03E0, "mov {rd}, {rm}";
    _ = 0x2A20_03E0, "mvn {rd}, {rm}{rotation}";
    _ = 0x6A00_001F, "tst {rn}, {rm}{rotation}";
    AND = 0x0A00_0000, "{29:and|orr|eor|ands} {rd}, {rn}, {rm}{rotation}";
    _ = 0x0A20_0000, "{29:bic|orn|eon|bics} {rd}, {rn}, {rm}{rotation}";
    _ = 0x5280_0000, "mov {rd}, #{5+16}";
    MOVN = 0x1280_0000, "movn {rd}, #{5+16}{part}";
    MOVZ = 0x5280_0000, "movz {rd}, #{5+16}{part}";
    MOVK = 0x7280_0000, "movk {rd}, #{5+16}{part}";
    SBFM = 0x1300_0000, "{bitfield}";
    UBFM = 0x5300_0000, "{bitfield}";
    EXTR = 0x1380_0000, "extr {rd}, {rn}, {rm}, #{rotate_count}";
    UDIV = 0x1AC0_0800, "udiv {rd}, {rn}, {rm}";
    SDIV = 0x1AC0_0C00, "sdiv {rd}, {rn}, {rm}";
    SHIFT = 0x1AC0_2000, "{10:lsl|lsr|asr|ror} {rd}, {rn}, {rm}";
    RBIT = 0x5AC0_0000, "rbit {rd}, {rn}";
    CLZ = 0x5AC0_1000, "clz {rd}, {rn}";
    _ = 0x1B00_7C00, "mul {rd}, {rn}, {rm}";
    MADD = 0x1B00_0000, "{15:madd|msub} {rd}, {rn}, {rm}, {ra}";
    _ = 0x9B20_7C00, "{23:s|u}mull {xd}, {wn}, {wm}";
    SMADDL = 0x9B20_0000, "{23:s|u}{15:maddl|msubl} {xd}, {wn}, {wm}, {xa}";
    SMULH = 0x9B40_7C00, "{23:s|u}mulh {xd}, {xn}, {xm}";
    _ = 0x1A9F_07E0, "cset {rd}, {opposite}";
    CSEL = 0x1A80_0000, "csel {rd}, {rn}, {rm}, {condition}";
    CSINC = 0x1A80_0400, "csinc {rd}, {rn}, {rm}, {condition}";
    CSINV = 0x5A80_0000, "csinv {rd}, {rn}, {rm}, {condition}";
    CSNEG = 0x5A80_0400, "csneg {rd}, {rn}, {rm}, {condition}";
    CCMP = 0x7A40_0000, "ccmp {rn}, {rm}, #{0+4}, {condition}";
    CCMN_IMMEDIATE = 0x3A40_0800, "{30:ccmn|ccmp} {rn}, #{16+5}, #{0+4}, {condition}";

    B = 0x1400_0000, "b {far}";
    BL = 0x9400_0000, "bl {far}";
    B_COND = 0x5400_0000, "b.{branch_condition} {near}";
    CBNZ = 0x3500_0000, "{24:cbz|cbnz} {rd}, {near}";
    TBNZ = 0x3700_0000, "{24:tbz|tbnz} {rd}, #{bit}, {close}";
    BR = 0xD61F_0000, "br {xn}";
    BLR = 0xD63F_0000, "blr {xn}";
    RET = 0xD65F_03C0, "ret";
    ADRP = 0x9000_0000, "adrp {xd}, 0";
    NOP = 0xD503_201F, "nop";
    BTI_C = 0xD503_245F, "bti c";
    PACIASP = 0xD503_233F, "paciasp";
    AUTIASP = 0xD503_23BF, "autiasp";

    ACCESS = 0x3900_0000, "{access}, [{base}{scaled}]";
    ACCESS_UNSCALED = 0x3800_0000, "{unscaled_access}, [{base}{unscaled}]";
    ACCESS_INDEXED = 0x3820_6800, "{access}, [{base}, {xm}{scale}]";
    PAIR = 0x2900_0000, "{22:stp|ldp} {pair}, [{base}{pair_offset}]";

    FMUL = 0x1E20_0800, "fmul {fd}, {fn}, {fm}";
    FDIV = 0x1E20_1800, "fdiv {fd}, {fn}, {fm}";
    FADD = 0x1E20_2800, "fadd {fd}, {fn}, {fm}";
    FSUB = 0x1E20_3800, "fsub {fd}, {fn}, {fm}";
    FMAX = 0x1E20_4800, "fmax {fd}, {fn}, {fm}";
    FMIN = 0x1E20_5800, "fmin {fd}, {fn}, {fm}";
    FNMUL = 0x1E20_8800, "fnmul {fd}, {fn}, {fm}";
    FABD = 0x7EA0_D400, "fabd {fd}, {fn}, {fm}";
    FMOV = 0x1E20_4000, "fmov {fd}, {fn}";
    FABS = 0x1E20_C000, "fabs {fd}, {fn}";
    FNEG = 0x1E21_4000, "fneg {fd}, {fn}";
    FSQRT = 0x1E21_C000, "fsqrt {fd}, {fn}";
    FRINTP = 0x1E24_C000, "frintp {fd}, {fn}";
    FRINTM = 0x1E25_4000, "frintm {fd}, {fn}";
    FRINTZ = 0x1E25_C000, "frintz {fd}, {fn}";
    FCVT_UP = 0x1E22_C000, "fcvt {dd}, {sn}";
    FCVT_DOWN = 0x1E62_4000, "fcvt {sd}, {dn}";
    FCMP = 0x1E20_2000, "fcmp {fn}, {fm}";
    FCMP_ZERO = 0x1E20_2008, "fcmp {fn}, #0.0";
    FCCMP = 0x1E20_0400, "fccmp {fn}, {fm}, #{0+4}, {condition}";
    FCSEL = 0x1E20_0C00, "fcsel {fd}, {fn}, {fm}, {condition}";
    FMOV_IMMEDIATE = 0x1E20_1000, "fmov {fd}, #{float}";
    SCVTF = 0x1E22_0000, "scvtf {fd}, {rn}";
    UCVTF = 0x1E23_0000, "ucvtf {fd}, {rn}";
    FCVTZS = 0x1E38_0000, "fcvtzs {rd}, {fn}";
    FCVTZU = 0x1E39_0000, "fcvtzu {rd}, {fn}";
    FMOV_OUT = 0x1E26_0000, "fmov {wd}, {sn}";
    FMOV_OUT_WIDE = 0x9E66_0000, "fmov {xd}, {dn}";
    FMOV_IN = 0x1E27_0000, "fmov {sd}, {wn}";
    FMOV_IN_WIDE = 0x9E67_0000, "fmov {dd}, {xn}";

    V_ADD = 0x4E20_8400, "add {id}, {in}, {im}";
    V_SUB = 0x6E20_8400, "sub {id}, {in}, {im}";
    V_MUL = 0x4EA0_9C00, "mul {vd}.4s, {vn}.4s, {vm}.4s";
    V_MLA = 0x4EA0_9400, "mla {vd}.4s, {vn}.4s, {vm}.4s";
    V_SMAX = 0x4EA0_6400, "{29:s|u}max {vd}.4s, {vn}.4s, {vm}.4s";
    V_SMIN = 0x4EA0_6C00, "{29:s|u}min {vd}.4s, {vn}.4s, {vm}.4s";
    V_SSHL = 0x4E20_4400, "{29:s|u}shl {id}, {in}, {im}";
    V_CMGT = 0x4E20_3400, "{29:cmgt|cmhi} {id}, {in}, {im}";
    V_CMGE = 0x4E20_3C00, "{29:cmge|cmhs} {id}, {in}, {im}";
    V_CMEQ = 0x6E20_8C00, "cmeq {id}, {in}, {im}";
    V_CMTST = 0x4E20_8C00, "cmtst {id}, {in}, {im}";
    V_AND = 0x4E20_1C00, "and {vd}.16b, {vn}.16b, {vm}.16b";
    V_BIC = 0x4E60_1C00, "bic {vd}.16b, {vn}.16b, {vm}.16b";
    V_ORR = 0x4EA0_1C00, "orr {vd}.16b, {vn}.16b, {vm}.16b";
    V_ORN = 0x4EE0_1C00, "orn {vd}.16b, {vn}.16b, {vm}.16b";
    V_EOR = 0x6E20_1C00, "eor {vd}.16b, {vn}.16b, {vm}.16b";
    V_BSL = 0x6E60_1C00, "bsl {vd}.16b, {vn}.16b, {vm}.16b";
    V_BIT = 0x6EA0_1C00, "bit {vd}.16b, {vn}.16b, {vm}.16b";
    V_BIF = 0x6EE0_1C00, "bif {vd}.16b, {vn}.16b, {vm}.16b";
    V_NOT = 0x6E20_5800, "mvn {vd}.16b, {vn}.16b";
    V_NEG = 0x6E20_B800, "neg {id}, {in}";
    V_ABS = 0x4E20_B800, "abs {id}, {in}";
    V_CNT = 0x0E20_5800, "cnt {vd}.8b, {vn}.8b";
    V_ADDV_BYTES = 0x0E31_B800, "addv {bd}, {vn}.8b";
    V_ADDV = 0x4EB1_B800, "addv {sd}, {vn}.4s";
    V_ADDP = 0x5EF1_B800, "addp {dd}, {vn}.2d";
    V_UADDLP = 0x6EA0_2800, "uaddlp {vd}.2d, {vn}.4s";
    V_SMULL = 0x0EA0_C000, "{29:s|u}mull {vd}.2d, {vn}.2s, {vm}.2s";
    V_UMLAL = 0x2EA0_8000, "umlal {vd}.2d, {vn}.2s, {vm}.2s";
    V_SHL = 0x4F00_5400, "shl {vd}.{shifted_lanes}, {vn}.{shifted_lanes}, #{left_count}";
    V_SSHR = 0x4F00_0400, "{29:s|u}shr {vd}.{shifted_lanes}, {vn}.{shifted_lanes}, #{right_count}";
    V_SSRA = 0x4F00_1400, "{29:s|u}sra {vd}.{shifted_lanes}, {vn}.{shifted_lanes}, #{right_count}";
    V_SRI = 0x6F00_4400, "sri {vd}.{shifted_lanes}, {vn}.{shifted_lanes}, #{right_count}";
    V_SXTL = 0x0F00_A400, "{29:s|u}xtl {vd}.{19:?|8h|4s|?|2d|?|?|?}, {vn}.{19:?|8b|4h|?|2s|?|?|?}";
    V_XTN = 0x0E21_2800, "xtn {vd}.{22:8b|4h|2s|?}, {vn}.{22:8h|4s|2d|?}";
    V_FADD = 0x4E20_D400, "fadd {ld}, {ln}, {lm}";
    V_FSUB = 0x4EA0_D400, "fsub {ld}, {ln}, {lm}";
    V_FMUL = 0x6E20_DC00, "fmul {ld}, {ln}, {lm}";
    V_FDIV = 0x6E20_FC00, "fdiv {ld}, {ln}, {lm}";
    V_FMAX = 0x4E20_F400, "fmax {ld}, {ln}, {lm}";
    V_FMIN = 0x4EA0_F400, "fmin {ld}, {ln}, {lm}";
    V_FABD = 0x6EA0_D400, "fabd {ld}, {ln}, {lm}";
    V_FMUL_LANE = 0x4F80_9000, "fmul {ld}, {ln}, {vm}.{factor_lane}";
    V_FCMEQ = 0x4E20_E400, "fcmeq {ld}, {ln}, {lm}";
    V_FCMGE = 0x6E20_E400, "fcmge {ld}, {ln}, {lm}";
    V_FCMGT = 0x6EA0_E400, "fcmgt {ld}, {ln}, {lm}";
    V_FABS = 0x4EA0_F800, "fabs {ld}, {ln}";
    V_FNEG = 0x6EA0_F800, "fneg {ld}, {ln}";
    V_FSQRT = 0x6EA1_F800, "fsqrt {ld}, {ln}";
    V_FRINTP = 0x4EA1_8800, "frintp {ld}, {ln}";
    V_FRINTM = 0x4E21_9800, "frintm {ld}, {ln}";
    V_FRINTZ = 0x4EA1_9800, "frintz {ld}, {ln}";
    V_SCVTF = 0x4E21_D800, "{29:s|u}cvtf {ld}, {ln}";
    V_FCVTZS = 0x4EA1_B800, "fcvtz{29:s|u} {ld}, {ln}";
    V_FCVTL = 0x0E61_7800, "fcvtl {vd}.2d, {vn}.2s";
    V_FCVTN = 0x0E61_6800, "fcvtn {vd}.2s, {vn}.2d";
    V_DUP = 0x4E00_0400, "dup {vd}.{copied_lanes}, {vn}.{lane}";
    V_DUP_GENERAL = 0x4E00_0C00, "dup {vd}.{broadcast_lanes}, {lane_holder}{5+5}";
    V_DUP_SCALAR = 0x5E00_0400, "mov {lane_size}{0+5}, {vn}.{lane}";
    V_INS = 0x6E00_0400, "mov {vd}.{lane}, {vn}.{source_lane}";
    V_INS_GENERAL = 0x4E00_1C00, "mov {vd}.{lane}, {lane_holder}{5+5}";
    V_UMOV = 0x0E00_3C00, "umov {lane_taker}{0+5}, {vn}.{lane}";
    V_EXT = 0x6E00_0000, "ext {vd}.16b, {vn}.16b, {vm}.16b, #{11+4}";
    V_UZP = 0x4E00_1800, "uzp{14:1|2} {id}, {in}, {im}";
    V_TRN = 0x4E00_2800, "trn{14:1|2} {id}, {in}, {im}";
    V_ZIP = 0x4E00_3800, "zip{14:1|2} {id}, {in}, {im}";
    V_REV64 = 0x4EA0_0800, "rev64 {vd}.4s, {vn}.4s";
    V_TBL = 0x4E00_0000, "tbl {vd}.16b, {table}, {vm}.16b";
    V_TBX = 0x4E00_1000, "tbx {vd}.16b, {table}, {vm}.16b";
    V_ZEROS = 0x6F00_E400, "movi {vd}.2d, #0";
    V_ONES = 0x6F07_E7E0, "movi {vd}.2d, #0xffffffffffffffff";
    V_MOVI = 0x4F00_0400, "movi {vd}.4s, #{byte}";
}

/// What a test of the flags asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u32);

impl Condition {
    pub const EQUAL: Condition = Condition(0);
    pub const NOT_EQUAL: Condition = Condition(1);
    /// Also that an addition carried, or that a subtraction did not borrow.
    pub const HIGHER_OR_SAME: Condition = Condition(2);
    pub const LOWER: Condition = Condition(3);
    pub const NEGATIVE: Condition = Condition(4);
    pub const OVERFLOW: Condition = Condition(6);
    pub const HIGHER: Condition = Condition(8);
    pub const LOWER_OR_SAME: Condition = Condition(9);
    pub const GREATER_OR_EQUAL: Condition = Condition(10);
    pub const LESS: Condition = Condition(11);
    pub const GREATER: Condition = Condition(12);
    pub const LESS_OR_EQUAL: Condition = Condition(13);

    pub fn negated_if(self, negated: bool) -> Condition {
        Condition(self.0 ^ u32::from(negated))
    }

    /// As the field of a conditional select or comparison.
    pub fn field(self) -> u32 {
        self.0 << 12
    }

    /// Flags under which it holds, in the order N, Z, C, V.
    pub fn satisfying_flags(self) -> u32 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][self.0 as usize]
    }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Logical,
    Arithmetic,
    Rotate,
}

impl Shift {
    pub fn right(is_signed: bool) -> Shift {
        if is_signed { Shift::Arithmetic } else { Shift::Logical }
    }

    /// As the fields of a shifted register.
    pub fn by(self, count: u32) -> u32 {
        (self as u32) << 22 | count << 10
    }
}

/// The size of a register in a word that takes either.
pub fn sized(bytes: u32) -> u32 {
    if bytes == 8 { WIDE } else { 0 }
}

/// The size of a float, or of a vector's floats.
pub fn precision(bytes: u32) -> u32 {
    if bytes == 8 { DOUBLE } else { 0 }
}

/// The size of a vector's integers.
pub fn lanes_of(bytes: u32) -> u32 {
    bytes.ilog2() << 22
}

/// The field that names one lane of that size.
pub fn lane_field(bytes: u32, lane: u32) -> u32 {
    ((2 * lane + 1) * bytes) << 16
}

/// The fields of a register whose low `bytes` are extended, and then shifted left.
pub const fn extension(bytes: u32, is_signed: bool, shift: u32) -> u32 {
    (is_signed as u32) << 15 | bytes.ilog2() << 13 | shift << 10
}

/// Takes `width` bits from `start` on, in a register of that many bytes, and extends them.
pub fn extract(bytes: u32, is_signed: bool, start: u32, width: u32) -> u32 {
    bitfield(if is_signed { SBFM } else { UBFM }, bytes, start, start + width - 1)
}

/// Extends the low `width` bits, and shifts them left.
pub fn deposit(bytes: u32, is_signed: bool, shift: u32, width: u32) -> u32 {
    bitfield(if is_signed { SBFM } else { UBFM }, bytes, shift.wrapping_neg() % (8 * bytes), width - 1)
}

/// An instruction whose `N` bit repeats its size.
pub fn bitfield(opcode: u32, bytes: u32, first: u32, second: u32) -> u32 {
    opcode | sized(bytes) | precision(bytes) | first << 16 | second << 10
}
