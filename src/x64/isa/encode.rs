//! Instructions to bytes, each in its shortest form.

use regalloc2::PReg;

use super::instruction::{Base, Instruction, Memory, Rm};
use super::opcode::*;
use super::register::RSP;
use crate::code::{Field, Relocation};

/// In ModRM's `r/m` field: a SIB byte follows.
const SIB: u8 = 4;
/// In place of a base register, with a 32-bit displacement. Without a SIB byte it stands for `rip`.
const NO_BASE: u8 = 5;

/// The register numbers of an instruction's fields, whose upper bits go into a prefix.
struct Fields {
    reg: u8,
    extra: u8,
    /// The base, or the register that `r/m` names.
    base: u8,
    index: u8,
}

fn number(register: PReg) -> u8 {
    register.hw_enc() as u8
}

/// Bit `from` of a register's number, at position `to`.
fn bit(number: u8, from: u8, to: u8) -> u8 {
    (number >> from & 1) << to
}

impl Fields {
    fn of(instruction: &Instruction<PReg>) -> Fields {
        let (base, index) = match instruction.rm {
            Rm::None => (0, 0),
            Rm::Register(register) => (number(register), 0),
            Rm::Memory(Memory { base: Base::Register(base), index, .. }) => (number(base), index.map_or(0, number)),
            Rm::Memory(memory) => (0, memory.index.map_or(0, number)),
        };
        let reg = instruction.reg.map_or(instruction.operation.opcode.digit, number);
        Fields { reg, extra: instruction.extra.map_or(0, number), base, index }
    }

    fn rxb(&self) -> u8 {
        bit(self.reg, 3, 2) | bit(self.index, 3, 1) | bit(self.base, 3, 0)
    }
}

/// Appends an instruction, and returns the relocation that it needs, if any. With `avx`, no vector instruction
/// takes its legacy form.
pub fn encode(out: &mut Vec<u8>, instruction: &Instruction<PReg>, avx: bool) -> Option<Relocation> {
    let Operation { opcode, size, mut immediate } = instruction.operation;
    let fields = Fields::of(instruction);
    let mut byte = opcode.byte;
    let mut displacement_unit = 1;
    if !opcode.has_vex(avx) {
        legacy_prefixes(out, instruction, &fields);
        // The form for bytes comes just before the other.
        byte -= u8::from(size == Size::Byte);
    } else if needs_evex(instruction, &fields) {
        evex_prefix(out, instruction, &fields);
        if let Rm::Memory(memory) = instruction.rm {
            displacement_unit = memory.width.into();
        }
    } else {
        vex_prefix(out, instruction.operation, &fields);
    }

    let mut immediate_size = usize::from(opcode.has(IMM8 | REGISTER_IN_IMM));
    if opcode.has(SHORT_IMM) && size != Size::Byte && i8::try_from(immediate).is_ok() {
        // The form with a one-byte immediate comes two later.
        (byte, immediate_size) = (byte + 2, 1);
    } else if opcode.has(IMM) {
        immediate_size = size.bytes().min(4) as usize;
    } else if opcode.has(REGISTER_IN_IMM) {
        immediate = (instruction.mask.map_or(0, number) << 4).into();
    }

    let mut relocation = None;
    match &instruction.rm {
        Rm::None => out.push(byte),
        Rm::Register(_) if opcode.has(PLUS_REGISTER) => out.push(byte | fields.base & 7),
        Rm::Register(_) => out.extend([byte, 0xC0 | (fields.reg & 7) << 3 | fields.base & 7]),
        &Rm::Memory(Memory { base: Base::Symbol(symbol), displacement, .. }) => {
            out.extend([byte, (fields.reg & 7) << 3 | NO_BASE, 0, 0, 0, 0]);
            let addend = i64::from(displacement) - 4 - immediate_size as i64;
            relocation = Some(Relocation { offset: out.len() as u32 - 4, field: Field::X86Distance, symbol, addend });
        }
        Rm::Memory(memory) => {
            out.push(byte);
            address(out, memory, &fields, displacement_unit);
        }
    }
    out.extend(immediate.to_le_bytes().into_iter().take(immediate_size));
    relocation
}

fn legacy_prefixes(out: &mut Vec<u8>, instruction: &Instruction<PReg>, fields: &Fields) {
    let Operation { opcode, size, .. } = instruction.operation;
    if size == Size::Word {
        out.push(0x66);
    }
    if opcode.prefix != 0 {
        out.push([0x66, 0xF3, 0xF2][usize::from(opcode.prefix) - 1]);
    }
    // Without a REX prefix, byte registers 4 to 7 are `ah` to `bh`.
    let byte_reg = size == Size::Byte && instruction.reg.is_some() && fields.reg >= 4;
    let byte_rm = (size == Size::Byte || opcode.has(BYTE_RM)) && !instruction.rm.is_memory() && fields.base >= 4;
    let rex = u8::from(size == Size::Qword) << 3 | fields.rxb();
    if rex != 0 || byte_reg || byte_rm {
        out.push(0x40 | rex);
    }
    match opcode.map {
        0 => {}
        1 => out.push(0x0F),
        2 => out.extend([0x0F, 0x38]),
        _ => out.extend([0x0F, 0x3A]),
    }
}

fn needs_evex(instruction: &Instruction<PReg>, fields: &Fields) -> bool {
    let Operation { opcode, size, .. } = instruction.operation;
    opcode.has(EVEX)
        || size == Size::Zmm
        || (fields.reg | fields.extra | fields.base) >= 16
        || instruction.mask.is_some() && !opcode.has(REGISTER_IN_IMM)
        || matches!(instruction.rm, Rm::Memory(Memory { broadcast: true, .. }))
}

fn vector_length(size: Size) -> u8 {
    (size as u8).saturating_sub(Size::Xmm as u8)
}

fn vex_prefix(out: &mut Vec<u8>, Operation { opcode, size, .. }: Operation, fields: &Fields) {
    let w = opcode.has(W1) || size == Size::Qword;
    let last = (!fields.extra & 15) << 3 | (vector_length(size) | u8::from(opcode.has(L1))) << 2 | opcode.prefix;
    if opcode.map == 1 && !w && fields.rxb() & 3 == 0 {
        out.extend([0xC5, bit(!fields.reg, 3, 7) | last]);
    } else {
        out.extend([0xC4, !fields.rxb() << 5 | opcode.map, u8::from(w) << 7 | last]);
    }
}

fn evex_prefix(out: &mut Vec<u8>, instruction: &Instruction<PReg>, fields: &Fields) {
    let Operation { opcode, size, .. } = instruction.operation;
    let w = opcode.has(W1 | EVEX_W1) || size == Size::Qword;
    let broadcast = matches!(instruction.rm, Rm::Memory(Memory { broadcast: true, .. }));
    out.extend([
        0x62,
        !(fields.rxb() | bit(fields.base, 4, 1)) << 5 | bit(!fields.reg, 4, 4) | opcode.map,
        u8::from(w) << 7 | (!fields.extra & 15) << 3 | 4 | opcode.prefix,
        u8::from(instruction.zeroing) << 7
            | vector_length(size) << 5
            | u8::from(broadcast) << 4
            | bit(!fields.extra, 4, 3)
            | instruction.mask.map_or(0, number),
    ]);
}

/// ModRM, SIB and displacement. A short displacement counts in `unit`s, and there is none if that is 0.
fn address(out: &mut Vec<u8>, memory: &Memory<PReg>, fields: &Fields, unit: i32) {
    let (reg, base, displacement) = ((fields.reg & 7) << 3, fields.base & 7, memory.displacement);
    let scaled_index = memory.shift << 6 | (memory.index.map_or(number(RSP), number) & 7) << 3;
    if !matches!(memory.base, Base::Register(_)) {
        out.extend([reg | SIB, scaled_index | NO_BASE]);
        return out.extend(displacement.to_le_bytes());
    }
    let short = match unit {
        1 => i8::try_from(displacement).ok(),
        _ if displacement.checked_rem(unit) == Some(0) => i8::try_from(displacement / unit).ok(),
        _ => None,
    };
    let mode = match short {
        _ if displacement == 0 && base != NO_BASE => 0,
        Some(_) => 1,
        None => 2,
    };
    if memory.index.is_some() || base == SIB {
        out.extend([mode << 6 | reg | SIB, scaled_index | base]);
    } else {
        out.push(mode << 6 | reg | base);
    }
    match (mode, short) {
        (0, _) => {}
        (_, Some(short)) => out.push(short as u8),
        (_, None) => out.extend(displacement.to_le_bytes()),
    }
}

/// Appends that many bytes that do nothing, in few instructions.
pub fn pad(out: &mut Vec<u8>, mut bytes: usize) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0x00],
        &[0x0F, 0x1F, 0x40, 0],
        &[0x0F, 0x1F, 0x44, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
        &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
        &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    ];
    /// More prefixes than this slow some decoders down.
    const PREFIXES: usize = 3;
    while bytes > 0 {
        let length = bytes.min(NOPS.len() + PREFIXES);
        out.extend(std::iter::repeat_n(0x66, length.saturating_sub(NOPS.len())));
        out.extend(NOPS[length.min(NOPS.len()) - 1]);
        bytes -= length;
    }
}
