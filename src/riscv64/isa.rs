//! The instructions that are used, as the RISC-V unprivileged specification encodes them.
//!
//! A register's field is named by its kind, `x` or `f`, and its place: `d`, `a` or `b`.

use crate::backend::risc::table::rows;

/// Turns an addition, a shift, a product or a division into the one on 32 bits, whose result is extended by its sign.
pub const ON_WORDS: u32 = 8;
/// Works on `f64`s.
pub const DOUBLE: u32 = 1 << 25;
/// Turns a branch into its opposite.
pub const OPPOSITE: u32 = 1 << 12;
/// The rounding modes.
pub const TOWARDS_ZERO: u32 = 1 << 12;
pub const DOWN: u32 = 2 << 12;
pub const UP: u32 = 3 << 12;
pub const AS_SET: u32 = 7 << 12;

rows! {
    NOP = 0x0000_0013, "nop";
    _ = 0x0000_0013, "li {xd}, {immediate}";
    _ = 0x0000_0013, "mv {xd}, {xa}";
    _ = 0x0000_001B, "sext.w {xd}, {xa}";
    ADDI = 0x0000_0013, "addi{3:|w} {xd}, {xa}, {immediate}";
    SEQZ = 0x0010_3013, "seqz {xd}, {xa}";
    SLTI = 0x0000_2013, "slti {xd}, {xa}, {immediate}";
    SLTIU = 0x0000_3013, "sltiu {xd}, {xa}, {immediate}";
    XORI = 0x0000_4013, "xori {xd}, {xa}, {immediate}";
    ORI = 0x0000_6013, "ori {xd}, {xa}, {immediate}";
    ANDI = 0x0000_7013, "andi {xd}, {xa}, {immediate}";
    SLLI = 0x0000_1013, "slli{3:|w} {xd}, {xa}, {count}";
    SRLI = 0x0000_5013, "srli{3:|w} {xd}, {xa}, {count}";
    SRAI = 0x4000_5013, "srai{3:|w} {xd}, {xa}, {count}";
    LUI = 0x0000_0037, "lui {xd}, {upper}";
    AUIPC = 0x0000_0017, "auipc {xd}, {upper}";
    ADD = 0x0000_0033, "add{3:|w} {xd}, {xa}, {xb}";
    SUB = 0x4000_0033, "sub{3:|w} {xd}, {xa}, {xb}";
    SLL = 0x0000_1033, "sll{3:|w} {xd}, {xa}, {xb}";
    SRL = 0x0000_5033, "srl{3:|w} {xd}, {xa}, {xb}";
    SRA = 0x4000_5033, "sra{3:|w} {xd}, {xa}, {xb}";
    SLT = 0x0000_2033, "slt {xd}, {xa}, {xb}";
    SLTU = 0x0000_3033, "sltu {xd}, {xa}, {xb}";
    XOR = 0x0000_4033, "xor {xd}, {xa}, {xb}";
    OR = 0x0000_6033, "or {xd}, {xa}, {xb}";
    AND = 0x0000_7033, "and {xd}, {xa}, {xb}";
    MUL = 0x0200_0033, "mul{3:|w} {xd}, {xa}, {xb}";
    MULH = 0x0200_1033, "mulh {xd}, {xa}, {xb}";
    MULHU = 0x0200_3033, "mulhu {xd}, {xa}, {xb}";
    DIV = 0x0200_4033, "div{3:|w} {xd}, {xa}, {xb}";
    DIVU = 0x0200_5033, "divu{3:|w} {xd}, {xa}, {xb}";
    REM = 0x0200_6033, "rem{3:|w} {xd}, {xa}, {xb}";
    REMU = 0x0200_7033, "remu{3:|w} {xd}, {xa}, {xb}";

    _ = 0x0000_0063, "{12:beqz|bnez} {xa}, {near}";
    BEQ = 0x0000_0063, "{12:beq|bne} {xa}, {xb}, {near}";
    BLT = 0x0000_4063, "{12:blt|bge} {xa}, {xb}, {near}";
    BLTU = 0x0000_6063, "{12:bltu|bgeu} {xa}, {xb}, {near}";
    _ = 0x0000_006F, "j {far}";
    JAL = 0x0000_006F, "jal {xd}, {far}";
    RET = 0x0000_8067, "ret";
    JALR = 0x0000_0067, "jalr {xd}, {immediate}({xa})";

    LOAD = 0x0000_0003, "{12:lb|lh|lw|ld|lbu|lhu|lwu|?} {xd}, {immediate}({xa})";
    STORE = 0x0000_0023, "{12:sb|sh|sw|sd} {xb}, {offset}({xa})";
    LOAD_FLOAT = 0x0000_0007, "{12:?|?|flw|fld} {fd}, {immediate}({xa})";
    STORE_FLOAT = 0x0000_0027, "{12:?|?|fsw|fsd} {fb}, {offset}({xa})";

    FADD = 0x0000_7053, "fadd.{25:s|d} {fd}, {fa}, {fb}";
    FSUB = 0x0800_7053, "fsub.{25:s|d} {fd}, {fa}, {fb}";
    FMUL = 0x1000_7053, "fmul.{25:s|d} {fd}, {fa}, {fb}";
    FDIV = 0x1800_7053, "fdiv.{25:s|d} {fd}, {fa}, {fb}";
    FSQRT = 0x5800_7053, "fsqrt.{25:s|d} {fd}, {fa}";
    _ = 0x2000_0053, "{12:fmv|fneg|fabs|?}.{25:s|d} {fd}, {twice}";
    FSGNJ = 0x2000_0053, "fsgnj.{25:s|d} {fd}, {fa}, {fb}";
    FSGNJN = 0x2000_1053, "fsgnjn.{25:s|d} {fd}, {fa}, {fb}";
    FSGNJX = 0x2000_2053, "fsgnjx.{25:s|d} {fd}, {fa}, {fb}";
    FMIN = 0x2800_0053, "fmin.{25:s|d} {fd}, {fa}, {fb}";
    FMAX = 0x2800_1053, "fmax.{25:s|d} {fd}, {fa}, {fb}";
    FLE = 0xA000_0053, "fle.{25:s|d} {xd}, {fa}, {fb}";
    FLT = 0xA000_1053, "flt.{25:s|d} {xd}, {fa}, {fb}";
    FEQ = 0xA000_2053, "feq.{25:s|d} {xd}, {fa}, {fb}";
    FCVT_DOWN = 0x4010_7053, "fcvt.s.d {fd}, {fa}";
    FCVT_UP = 0x4200_0053, "fcvt.d.s {fd}, {fa}";
    FCVT_OUT = 0xC000_0053, "fcvt.{20:w|wu|l|lu}.{25:s|d} {xd}, {fa}, {12:?|rtz|rdn|rup}";
    _ = 0xD200_0053, "fcvt.d.{20:w|wu} {fd}, {xa}";
    _ = 0xD000_7053, "fcvt.s.{20:w|wu|l|lu} {fd}, {xa}";
    _ = 0xD220_7053, "fcvt.d.{20:l|lu} {fd}, {xa}";
    FCVT_IN = 0xD000_0053, "fcvt.s.{20:w|wu|l|lu} {fd}, {xa}, rne";
    FMV_OUT = 0xE000_0053, "fmv.x.{25:w|d} {xd}, {fa}";
    FMV_IN = 0xF000_0053, "fmv.{25:w|d}.x {fd}, {xa}";
}

/// Where a number lies in an instruction.
#[derive(Clone, Copy)]
pub struct Layout {
    /// For each run of bits: its position in the instruction, its position in the number, and its width.
    pub runs: &'static [(u32, u32, u32)],
    pub is_signed: bool,
}

pub const IMMEDIATE: Layout = Layout::signed(&[(20, 0, 12)]);
pub const COUNT: Layout = Layout::unsigned(&[(20, 0, 6)]);
pub const STORE_OFFSET: Layout = Layout::signed(&[(7, 0, 5), (25, 5, 7)]);
pub const BRANCH_DISTANCE: Layout = Layout::signed(&[(8, 1, 4), (25, 5, 6), (7, 11, 1), (31, 12, 1)]);
pub const JUMP_DISTANCE: Layout = Layout::signed(&[(21, 1, 10), (20, 11, 1), (12, 12, 8), (31, 20, 1)]);

impl Layout {
    pub const fn signed(runs: &'static [(u32, u32, u32)]) -> Layout {
        Layout { runs, is_signed: true }
    }

    pub const fn unsigned(runs: &'static [(u32, u32, u32)]) -> Layout {
        Layout { runs, is_signed: false }
    }

    fn scatter(self, number: i64) -> u32 {
        self.runs.iter().fold(0, |bits, &(at, from, width)| bits | ((number >> from) as u32 % (1 << width)) << at)
    }

    pub fn mask(self) -> u32 {
        self.scatter(-1)
    }

    pub fn get(self, word: u32) -> i64 {
        let number =
            self.runs.iter().fold(0, |number, &(at, to, width)| number | i64::from((word >> at) % (1 << width)) << to);
        let spare = self.runs.iter().map(|&(_, to, width)| 64 - to - width).min().unwrap_or(0);
        if self.is_signed { number << spare >> spare } else { number }
    }

    /// The bits for a number, if it fits.
    pub fn put(self, number: i64) -> Option<u32> {
        Some(self.scatter(number)).filter(|&bits| self.get(bits) == number)
    }
}

/// The low twelve bits of a number, as an immediate.
pub fn low_part(number: i64) -> u32 {
    (number as u32) << 20
}

/// What is left of a number after the immediate that has its low bits.
pub fn high_part(number: i64) -> i64 {
    number.wrapping_add(0x800) & !0xFFF
}

/// The size of an operation on an integer of that many bytes.
pub fn sized(bytes: u32) -> u32 {
    if bytes == 8 { 0 } else { ON_WORDS }
}

pub fn precision(bytes: u32) -> u32 {
    if bytes == 8 { DOUBLE } else { 0 }
}
