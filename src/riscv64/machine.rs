//! RISC-V as the shared back end sees it: its registers, the LP64D convention, and the words of moves, jumps and
//! accesses.

use regalloc2::PReg;

use super::compressed;
use super::isa::*;
use crate::backend::emit::Assembler;
use crate::backend::mir::Isa;
use crate::backend::registers::{Convention, GENERAL, RegisterSet, Registers, VECTOR, numbered};
use crate::backend::risc::{Branch, Extension, Instruction, Offset, Register, RiscEncode, Transfer, Word, Words};
use crate::code::{self, Architecture, Field, Symbol};
use crate::target::Cpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Riscv64;

const fn x(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

const LINK: PReg = x(1);

impl Isa for Riscv64 {
    type Instruction = Instruction;
    type Condition = Branch;

    const ARCHITECTURE: Architecture = Architecture::Riscv64;
    const CONVENTION: &'static Convention = &Convention {
        stack_pointer: x(2),
        frame_pointer: x(8),
        link: Some(LINK),
        callee_saved: &numbered(
            [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
            12,
        ),
        save_alignment: 16,
        // The first eight are C's.
        arguments: &numbered([10, 11, 12, 13, 14, 15, 16, 17, 7, 28, 29, 30], 12),
        results: &[x(10), x(11)],
        floats: 10..18,
        lasting_state: x(9),
        // A jump through `t0` would be predicted as a return, so the second is the one that is jumped through.
        scratch: [x(5), x(6)],
    };

    fn registers(_: Cpu, _: u32) -> Registers {
        let allocatable = RegisterSet::numbered(GENERAL, 7..32) | RegisterSet::of_class(VECTOR);
        Registers { allocatable, clobbered: allocatable - Self::CALLEE_SAVED }
    }

    fn dwarf_number(register: PReg) -> code::Register {
        register.hw_enc() as code::Register + if register.class() == VECTOR { 32 } else { 0 }
    }

    fn is_one_instruction(instruction: &Instruction) -> bool {
        instruction.is_atomic()
    }
}

impl RiscEncode for Riscv64 {
    const POSITIONS: [u32; 4] = [7, 15, 20, 27];
    const ZERO: PReg = x(0);

    const NOP: u32 = NOP;
    const ADD: u32 = ADD;
    const RETURN: u32 = RET;
    const JUMP: u32 = JAL;
    const CALL: u32 = JAL | 1 << 7;
    const IF_NONZERO: Branch = Branch {
        word: Word { bits: BEQ | OPPOSITE, registers: [None, Some(Register::Operand(0)), None, None] },
        inverse: OPPOSITE,
    };
    const FAR_JUMP: Option<fn(bool, i64) -> [u32; 2]> = Some(far_jump);

    fn reach(jump: u32, distance: i64) -> Option<u32> {
        Some(jump | if jump & 0x7F == JAL { JUMP_DISTANCE } else { BRANCH_DISTANCE }.put(distance)?)
    }

    fn compress(word: u32) -> Option<u16> {
        compressed::compress(word)
    }

    fn access(transfer: Transfer, data: PReg, base: PReg, offset: Offset<PReg>) -> Option<u32> {
        let (Offset::Fixed(offset), is_float) = (offset, transfer.class == VECTOR) else { return None };
        let size = transfer.size.ilog2() << 12;
        Some(if transfer.is_store {
            Self::with(
                if is_float { STORE_FLOAT } else { STORE } | size | STORE_OFFSET.put(offset.into())?,
                &[x(0), base, data],
            )
        } else {
            let is_unsigned = !is_float && transfer.size < 8 && transfer.extension == Extension::Zero;
            let kind = if is_float { LOAD_FLOAT } else { LOAD } | size | u32::from(is_unsigned) << 14;
            Self::with(kind | IMMEDIATE.put(offset.into())?, &[data, base])
        })
    }

    fn far_part(_: Transfer, offset: i32) -> i32 {
        high_part(offset.into()) as i32
    }

    fn integer(to: PReg, bits: u64) -> Words {
        let (number, high) = (bits as i64, high_part(bits as i64));
        let (mut words, add) = if high == 0 {
            return Words::from_slice(&[Self::with(ADDI | low_part(number), &[to])]);
        } else if i32::try_from(number).is_ok() {
            (Words::from_slice(&[Self::with(LUI | high as u32, &[to])]), ADDI | ON_WORDS)
        } else if bits.wrapping_add(1).is_power_of_two() {
            let ones = Self::with(ADDI | low_part(-1), &[to]);
            return Words::from_slice(&[ones, Self::with(SRLI | bits.leading_zeros() << 20, &[to, to])]);
        } else {
            let mut words = Self::integer(to, (high >> high.trailing_zeros()) as u64);
            words.push(Self::with(SLLI | high.trailing_zeros() << 20, &[to, to]));
            (words, ADDI)
        };
        words.extend((number != high).then(|| Self::with(add | low_part(number), &[to, to])));
        words
    }

    fn copy_word(to: PReg, from: PReg, _: u32) -> u32 {
        if to.class() == VECTOR { Self::with(FSGNJ | DOUBLE, &[to, from, from]) } else { Self::with(ADDI, &[to, from]) }
    }

    fn add_part(to: PReg, from: PReg, addend: i32) -> (u32, i32) {
        let part = addend.clamp(-0x800, 0x7FF);
        (Self::with(ADDI | low_part(part.into()), &[to, from]), part)
    }

    fn put_address(asm: &mut Assembler<Self>, to: PReg, symbol: Symbol, addend: i32) {
        put_linked(asm, [Self::with(AUIPC, &[to]), Self::with(ADDI, &[to, to])], symbol, addend);
    }

    fn put_pooled(asm: &mut Assembler<Self>, to: PReg, offset: i32, size: u32) {
        put_linked(asm, Self::load_from_page(AUIPC, to, size), Symbol::Pool, offset);
    }

    fn put_transfer(asm: &mut Assembler<Self>, callee: Symbol, is_call: bool) {
        let words = far_jump(is_call, 0);
        if callee.may_be_elsewhere() {
            put_linked(asm, Self::load_from_page(AUIPC, Self::TEMPORARY, 8), callee, 0);
            asm.put_word(words[1]);
        } else {
            put_linked(asm, words, callee, 0);
        }
    }
}

fn far_jump(is_call: bool, distance: i64) -> [u32; 2] {
    let (link, base) = (if is_call { LINK } else { Riscv64::ZERO }, Riscv64::TEMPORARY);
    [
        Riscv64::with(AUIPC | high_part(distance) as u32, &[base]),
        Riscv64::with(JALR | low_part(distance), &[link, base]),
    ]
}

fn put_linked(asm: &mut Assembler<Riscv64>, words: [u32; 2], symbol: Symbol, addend: i32) {
    asm.refer(if symbol.may_be_elsewhere() { Field::RiscvGotPair } else { Field::RiscvPair }, symbol, addend.into());
    words.into_iter().for_each(|word| asm.put_whole(word));
}
