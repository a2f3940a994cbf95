//! Opcodes that work on general registers.

use super::instruction::Condition;
use super::opcode::*;
use crate::scalar::BinaryOp;

const fn op(bytes: u32) -> Opcode {
    Opcode::new(bytes, 0)
}

const fn quiet(bytes: u32) -> Opcode {
    Opcode::new(bytes, KEEPS_FLAGS)
}

/// The operations that share their encodings, by their digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Or,
    Adc,
    And = 4,
    Sub,
    Xor,
    Cmp,
}

impl Alu {
    pub fn for_op(op: BinaryOp) -> Option<Alu> {
        match op {
            BinaryOp::Add | BinaryOp::AddWrap => Some(Alu::Add),
            BinaryOp::Sub | BinaryOp::SubWrap => Some(Alu::Sub),
            BinaryOp::And => Some(Alu::And),
            BinaryOp::Or => Some(Alu::Or),
            BinaryOp::Xor => Some(Alu::Xor),
            _ => None,
        }
    }

    /// What takes back an addition or a subtraction.
    pub fn inverse(self) -> Alu {
        if self == Alu::Add { Alu::Sub } else { Alu::Add }
    }

    /// `reg ← reg ∘ r/m`
    pub const fn into_register(self) -> Opcode {
        op((self as u32) << 3 | 3).with(if matches!(self, Alu::Sub | Alu::Cmp) { 0 } else { COMMUTES })
    }

    /// `r/m ← r/m ∘ reg`
    pub const fn into_memory(self) -> Opcode {
        op((self as u32) << 3 | 1)
    }

    /// `r/m ← r/m ∘ immediate`
    pub const fn immediate(self) -> Opcode {
        op(0x81).digit(self as u8).with(IMM | SHORT_IMM)
    }

    /// The operation, other than `Cmp`, that an opcode from `into_register` or `immediate` is.
    pub fn of(opcode: Opcode) -> Option<Alu> {
        use Alu::*;
        [Add, Sub, And, Or, Xor].into_iter().find(|alu| opcode == alu.into_register() || opcode == alu.immediate())
    }
}

/// Shifts and rotations, by their digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

impl Shift {
    pub const fn immediate(self) -> Opcode {
        op(0xC1).digit(self as u8).with(IMM8)
    }

    pub const fn by_cl(self) -> Opcode {
        op(0xD3).digit(self as u8)
    }

    /// The form that BMI2 has: `reg ← r/m ∘ extra`.
    pub const fn by_any_register(self) -> Option<Opcode> {
        match self {
            Shift::Shl => Some(quiet(0x660F38F7).with(VEX)),
            Shift::Shr => Some(quiet(0xF20F38F7).with(VEX)),
            Shift::Sar => Some(quiet(0xF30F38F7).with(VEX)),
            Shift::Rol | Shift::Ror => None,
        }
    }
}

pub const MOV: Opcode = quiet(0x8B);
pub const MOV_STORE: Opcode = quiet(0x89);
pub const MOV_STORE_IMMEDIATE: Opcode = quiet(0xC7).with(IMM);
/// At `Qword` the upper half of the immediate must follow.
pub const MOV_IMMEDIATE: Opcode = quiet(0xB8).with(IMM | PLUS_REGISTER);
pub const MOVZX_BYTE: Opcode = quiet(0x0FB6).with(BYTE_RM);
pub const MOVZX_WORD: Opcode = quiet(0x0FB7);
pub const MOVSX_BYTE: Opcode = quiet(0x0FBE).with(BYTE_RM);
pub const MOVSX_WORD: Opcode = quiet(0x0FBF);
pub const MOVSXD: Opcode = quiet(0x63);
pub const LEA: Opcode = quiet(0x8D);
pub const PUSH: Opcode = quiet(0x50).with(PLUS_REGISTER);
pub const POP: Opcode = quiet(0x58).with(PLUS_REGISTER);
pub const TEST: Opcode = op(0x85);
pub const TEST_IMMEDIATE: Opcode = op(0xF7).with(IMM);
pub const NOT: Opcode = quiet(0xF7).digit(2);
pub const NEG: Opcode = op(0xF7).digit(3);
pub const MUL_WIDE: Opcode = op(0xF7).digit(4);
pub const IMUL_WIDE: Opcode = op(0xF7).digit(5);
pub const DIV: Opcode = op(0xF7).digit(6);
pub const IDIV: Opcode = op(0xF7).digit(7);
pub const IMUL: Opcode = op(0x0FAF).with(COMMUTES);
pub const IMUL_IMMEDIATE: Opcode = op(0x69).with(IMM | SHORT_IMM);
pub const CDQ: Opcode = quiet(0x99);
pub const POPCNT: Opcode = op(0xF30FB8);
pub const LZCNT: Opcode = op(0xF30FBD);
pub const TZCNT: Opcode = op(0xF30FBC);
pub const BSR: Opcode = op(0x0FBD);
pub const BSF: Opcode = op(0x0FBC);
pub const ANDN: Opcode = op(0x0F38F2).with(VEX);
pub const RORX: Opcode = quiet(0xF20F3AF0).with(VEX | IMM8);
pub const NOP: Opcode = quiet(0x90);
pub const RET: Opcode = quiet(0xC3);
/// `endbr64`, when its `r/m` is register 2.
pub const ENDBR: Opcode = quiet(0xF30F1E).digit(7);
pub const CPUID: Opcode = quiet(0x0FA2);
/// `xgetbv`, when its `r/m` is register 0.
pub const XGETBV: Opcode = quiet(0x0F01).digit(2);

pub fn cmov(condition: Condition) -> Opcode {
    quiet(0x0F40 | u32::from(condition.number())).with(COMMUTES_NEGATED)
}

pub fn set(condition: Condition) -> Opcode {
    quiet(0x0F90 | u32::from(condition.number())).with(BYTE_RM)
}
