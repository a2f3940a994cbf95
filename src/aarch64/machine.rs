//! AArch64 as the shared back end sees it: its registers, the AAPCS64, and the words of moves, jumps and accesses.

use regalloc2::PReg;

use super::isa::*;
use super::{immediates, pairs};
use crate::backend::emit::Assembler;
use crate::backend::mir::Isa;
use crate::backend::registers::{Convention, GENERAL, RegisterSet, Registers, VECTOR, numbered};
use crate::backend::risc::{Branch, Extension, Instruction, Offset, Register, RiscEncode, Transfer, Word, Words};
use crate::code::{self, Architecture, Field, POOL_ALIGNMENT, Symbol};
use crate::target::Cpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aarch64;

const fn x(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

const STACK: PReg = x(31);

impl Isa for Aarch64 {
    type Instruction = Instruction;
    type Condition = Branch;

    const ARCHITECTURE: Architecture = Architecture::Aarch64;
    const CONVENTION: &'static Convention = &Convention {
        stack_pointer: STACK,
        frame_pointer: x(29),
        link: Some(x(30)),
        callee_saved: &numbered([19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 8, 9, 10, 11, 12, 13, 14, 15], 11),
        save_alignment: 16,
        // The first eight are C's.
        arguments: &numbered([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 16),
        results: &[x(0), x(1)],
        floats: 0..8,
        lasting_state: x(19),
        // A jump through either of these may land on a `bti c`.
        scratch: [x(17), x(16)],
    };

    fn registers(_: Cpu, widest: u32) -> Registers {
        let (general, vectors) = (RegisterSet::numbered(GENERAL, 0..30), RegisterSet::of_class(VECTOR));
        let allocatable = (general | vectors) - RegisterSet::of_all(&Self::CONVENTION.scratch);
        // A callee saves only the low half of a vector.
        let lasting = if widest > 8 { Self::CALLEE_SAVED - vectors } else { Self::CALLEE_SAVED };
        Registers { allocatable, clobbered: allocatable - lasting }
    }

    fn dwarf_number(register: PReg) -> code::Register {
        register.hw_enc() as code::Register + if register.class() == VECTOR { 64 } else { 0 }
    }

    fn is_one_instruction(instruction: &Instruction) -> bool {
        instruction.is_atomic()
    }
}

impl RiscEncode for Aarch64 {
    const POSITIONS: [u32; 4] = [0, 5, 16, 10];
    /// It shares its field with the stack pointer.
    const ZERO: PReg = x(63);

    const NOP: u32 = NOP;
    const ADD: u32 = ADD_EXTENDED | WIDE | extension(8, false, 0);
    const RETURN: u32 = RET;
    const JUMP: u32 = B;
    const CALL: u32 = BL;
    const IF_NONZERO: Branch = Branch {
        word: Word { bits: CBNZ | WIDE, registers: [Some(Register::Operand(0)), None, None, None] },
        inverse: 1 << 24,
    };
    const LANDING_PAD: Option<u32> = Some(BTI_C);
    const RETURN_SIGNING: Option<[u32; 2]> = Some([PACIASP, AUTIASP]);

    fn reach(jump: u32, distance: i64) -> Option<u32> {
        let (position, width) = match jump >> 25 & 0x3F {
            0x0A | 0x0B => (0, 26),
            0x1B => (5, 14),
            _ => (5, 19),
        };
        let (words, limit) = (distance / 4, 1 << (width - 1));
        (-limit..limit).contains(&words).then(|| jump | (words as u32 % (1 << width)) << position)
    }

    fn join(first: u32, second: u32) -> Option<u32> {
        pairs::join(first, second)
    }

    fn access(transfer: Transfer, data: PReg, base: PReg, offset: Offset<PReg>) -> Option<u32> {
        let size = i32::from(transfer.size);
        let operation = match transfer.extension {
            Extension::Zero => u32::from(!transfer.is_store) | u32::from(size == 16) << 1,
            Extension::Sign => 3,
            Extension::WideSign => 2,
        };
        let form = match offset {
            Offset::Index { register, is_scaled } => {
                Self::with(ACCESS_INDEXED, &[x(0), x(0), register]) | u32::from(is_scaled) << 12
            }
            Offset::Fixed(offset) if offset % size == 0 && (0..4096).contains(&(offset / size)) => {
                ACCESS | ((offset / size) as u32) << 10
            }
            Offset::Fixed(offset @ -256..256) => ACCESS_UNSCALED | (offset as u32 & 0x1FF) << 12,
            Offset::Fixed(_) => return None,
        };
        let kind = size.ilog2() << 30 | u32::from(transfer.class == VECTOR) << 26 | operation << 22;
        Some(Self::with(form | kind, &[data, base]))
    }

    fn far_part(transfer: Transfer, offset: i32) -> i32 {
        offset & !0xFFF | offset & (i32::from(transfer.size) - 1)
    }

    fn integer(to: PReg, bits: u64) -> Words {
        immediates::integer(bits).into_iter().map(|word| Self::with(word, &[to])).collect()
    }

    fn copy_word(to: PReg, from: PReg, widest: u32) -> u32 {
        match to.class() {
            GENERAL => Self::with(MOV | WIDE, &[to, Self::ZERO, from]),
            _ if widest > 8 => Self::with(V_ORR, &[to, from, from]),
            _ => Self::with(FMOV | DOUBLE, &[to, from]),
        }
    }

    fn add_part(to: PReg, from: PReg, addend: i32) -> (u32, i32) {
        let (kind, size) = (if addend < 0 { SUBTRACT } else { 0 }, addend.unsigned_abs());
        let part = if size < 0x1000 { size } else { size.min(0xFF_F000) & !0xFFF };
        let field = immediates::addend(part.into()).expect("it has twelve bits");
        (Self::with(ADD_IMMEDIATE | WIDE | kind | field, &[to, from]), part as i32 * addend.signum())
    }

    fn put_address(asm: &mut Assembler<Self>, to: PReg, symbol: Symbol, addend: i32) {
        let words = [Self::with(ADRP, &[to]), Self::with(ADD_IMMEDIATE | WIDE, &[to, to])];
        put_linked(asm, [Field::Aarch64Page, Field::Aarch64Low(1)], words, symbol, addend);
    }

    /// Constants that share a line of the pool share a page, which may still be in the temporary.
    fn put_pooled(asm: &mut Assembler<Self>, to: PReg, offset: i32, size: u32) {
        let (field, words) = (Field::Aarch64Low(size as u8), Self::load_from_page(ADRP, to, size));
        let line = |offset: i64| offset / i64::from(POOL_ALIGNMENT);
        let follows_neighbour = asm.open_relocation().is_some_and(|last| {
            last.symbol == Symbol::Pool
                && last.field != Field::Aarch64Low(1)
                && line(last.addend) == line(offset.into())
        });
        let may_change_page = |word: &[u8]| usize::from(word[0] % 32) == Self::TEMPORARY.hw_enc();
        if follows_neighbour && !asm.open_end().chunks(4).any(may_change_page) {
            put_linked(asm, [field], [words[1]], Symbol::Pool, offset);
        } else {
            put_linked(asm, [Field::Aarch64Page, field], words, Symbol::Pool, offset);
        }
    }

    fn put_transfer(asm: &mut Assembler<Self>, callee: Symbol, is_call: bool) {
        if callee.may_be_elsewhere() {
            let words = Self::load_from_page(ADRP, Self::TEMPORARY, 8);
            put_linked(asm, [Field::Aarch64GotPage, Field::Aarch64GotLow], words, callee, 0);
            asm.put_word(Self::with(if is_call { BLR } else { BR }, &[x(0), Self::TEMPORARY]));
        } else {
            asm.refer(Field::Aarch64Jump, callee, 0);
            asm.put_word(if is_call { BL } else { B });
        }
    }
}

fn put_linked<const N: usize>(
    asm: &mut Assembler<Aarch64>,
    fields: [Field; N],
    words: [u32; N],
    symbol: Symbol,
    addend: i32,
) {
    for (field, word) in fields.into_iter().zip(words) {
        asm.refer(field, symbol, addend.into());
        asm.put_word(word);
    }
}
