//! From instructions to bytes.

use regalloc2::PReg;

use super::encode::{RiscEncode, resolve};
use super::instruction::{Access, Base, Constant, Instruction, Offset, Register, Transfer};
use super::jumps;
use crate::backend::emit::{Assembler, Destination, Encode, Jump, Operands};
use crate::backend::registers::GENERAL;
use crate::code::{self, Support, Symbol};

impl<I: RiscEncode> Assembler<I> {
    /// Writes a word as it is, for the linker to fill in.
    pub fn put_whole(&mut self, word: u32) {
        self.code.bytes.extend(word.to_le_bytes());
    }

    pub fn put_word(&mut self, word: u32) {
        match I::compress(word) {
            Some(half) => self.code.bytes.extend(half.to_le_bytes()),
            None => self.put_whole(word),
        }
    }

    fn put_access(&mut self, transfer: Transfer, data: PReg, base: PReg, offset: Offset<PReg>, may_join: bool) {
        let word = I::access(transfer, data, base, offset).unwrap_or_else(|| {
            let Offset::Fixed(offset) = offset else { unreachable!("only a target that has indices is given any") };
            let far = I::far_part(transfer, offset);
            I::add_immediate(self, I::TEMPORARY, base, far);
            I::access(transfer, data, I::TEMPORARY, Offset::Fixed(offset - far)).expect("the rest is within reach")
        });
        let begins_row = self.code.rows.last().is_some_and(|row| row.offset == self.offset());
        if (may_join || !begins_row)
            && let Some(last) = self.open_end().last_chunk_mut()
            && let Some(pair) = I::join(u32::from_le_bytes(*last), word)
        {
            *last = pair.to_le_bytes();
        } else {
            self.put_word(word);
        }
    }

    /// A loop of a few stores, and then the rest.
    fn repeat(&mut self, transfer: Transfer, data: PReg, (base, offset): (PReg, i32), count: u32) {
        const UNROLLED: u32 = 8;
        let ([counter, pointer], size) = (I::CONVENTION.scratch, i32::from(transfer.size));
        let stores = |asm: &mut Self, count: u32| {
            (0..count as i32).for_each(|at| asm.put_access(transfer, data, pointer, Offset::Fixed(at * size), true));
        };
        I::add_immediate(self, pointer, base, offset);
        I::load_constant(self, counter, (count / UNROLLED).into());
        let again = self.label();
        self.bind(again);
        stores(self, UNROLLED);
        I::add_immediate(self, pointer, pointer, UNROLLED as i32 * size);
        I::add_immediate(self, counter, counter, -1);
        self.jump(Jump::If(I::IF_NONZERO, [counter; 2]), again);
        stores(self, count % UNROLLED);
    }
}

impl<I: RiscEncode> Encode for I {
    const ALIGNS_LOOPS: bool = false;

    fn instruction(asm: &mut Assembler<I>, instruction: &Instruction, operands: Operands) {
        let place = |register| match register {
            Register::Operand(index) => operands.register(index),
            Register::Zero => I::ZERO,
            Register::State => operands.state,
        };
        let address = |base, offset: i32| match base {
            Base::Register(register) => (place(register), offset),
            Base::Frame => (I::CONVENTION.stack_pointer, operands.locals + offset),
        };
        match *instruction {
            Instruction::Word(word, _) => asm.put_word(resolve::<I>(word, place)),
            Instruction::Unless(branch, word) => {
                let word = resolve::<I>(word, place);
                jumps::skip::<I>(&mut asm.code.bytes, resolve::<I>(branch.word, place), jumps::size_of::<I>(word));
                asm.put_word(word);
            }
            Instruction::Access(Access { transfer, data, base, offset, may_join, .. }) => {
                let (base, offset) = match offset {
                    Offset::Fixed(offset) => (address(base, offset).0, Offset::Fixed(address(base, offset).1)),
                    Offset::Index { register, is_scaled } => {
                        (address(base, 0).0, Offset::Index { register: operands.register(register), is_scaled })
                    }
                };
                asm.put_access(transfer, place(data), base, offset, may_join);
            }
            Instruction::Repeat(Access { transfer, data, base, offset, .. }, count) => {
                let Offset::Fixed(offset) = offset else { unreachable!("a fill has no index") };
                asm.repeat(transfer, place(data), address(base, offset), count);
            }
            Instruction::Constant(constant) => {
                let to = operands.register(0);
                match constant {
                    Constant::Integer(bits) => I::load_constant(asm, to, bits),
                    Constant::Pooled { offset, size } => I::put_pooled(asm, to, offset, size.into()),
                    Constant::Symbol(symbol, addend) => I::put_address(asm, to, symbol, addend),
                    Constant::Address(base, offset) => {
                        let (base, offset) = address(base, offset);
                        I::add_immediate(asm, to, base, offset);
                    }
                }
            }
        }
    }

    fn jump_size(jump: Jump<I>, distance: i64) -> u32 {
        jumps::size(jump, distance)
    }

    fn put_jump(bytes: &mut Vec<u8>, jump: Jump<I>, size: u32, distance: i64) {
        jumps::put(bytes, jump, size, distance);
    }

    fn pad(bytes: &mut Vec<u8>, size: u32) {
        (0..size / 4).for_each(|_| bytes.extend(I::NOP.to_le_bytes()));
    }

    fn copy(asm: &mut Assembler<I>, to: PReg, from: PReg) {
        asm.put_word(I::copy_word(to, from, asm.widest));
    }

    fn load(asm: &mut Assembler<I>, to: PReg, (base, offset): (PReg, i32), size: u32) {
        asm.put_access(Transfer::load(to.class(), size), to, base, Offset::Fixed(offset), false);
    }

    fn store(asm: &mut Assembler<I>, from: PReg, (base, offset): (PReg, i32), size: u32) {
        asm.put_access(Transfer::store(from.class(), size), from, base, Offset::Fixed(offset), false);
    }

    fn store_u32(asm: &mut Assembler<I>, number: u32, to: (PReg, i32)) {
        store_constant(asm, number.into(), to, 4);
    }

    fn load_constant(asm: &mut Assembler<I>, to: PReg, bits: u64) {
        I::integer(to, bits).into_iter().for_each(|word| asm.put_word(word));
    }

    fn set(asm: &mut Assembler<I>, to: Destination, bits: u64) {
        match to {
            Destination::Register(register) => I::load_constant(asm, register, bits),
            Destination::Slot(offset) => store_constant(asm, bits, (I::CONVENTION.stack_pointer, offset), 8),
        }
    }

    fn add_immediate(asm: &mut Assembler<I>, to: PReg, from: PReg, addend: i32) {
        I::sum(to, from, addend).into_iter().for_each(|word| asm.put_word(word));
    }

    fn call(asm: &mut Assembler<I>, callee: Symbol, _: usize) {
        I::put_transfer(asm, callee, true);
    }

    fn tail_call(asm: &mut Assembler<I>, callee: Symbol) {
        I::put_transfer(asm, callee, false);
    }

    fn ret(asm: &mut Assembler<I>) {
        asm.put_word(I::RETURN);
    }

    fn landing_pad(asm: &mut Assembler<I>) {
        I::LANDING_PAD.into_iter().for_each(|word| asm.put_word(word));
    }

    fn support_routines() -> Vec<(Support, code::Function)> {
        let mut asm = Assembler::<I>::new(I::ARCHITECTURE.baseline(), 8, 0, 0);
        I::landing_pad(&mut asm);
        I::ret(&mut asm);
        let [state_base, stack] = [I::CONVENTION.state_argument(), I::CONVENTION.stack_pointer].map(I::dwarf_number);
        vec![(Support::OnFault, code::Function { state_base, frame_base: (stack, 0), ..asm.finish().0 })]
    }
}

fn store_constant<I: RiscEncode>(asm: &mut Assembler<I>, bits: u64, (base, offset): (PReg, i32), size: u32) {
    let data = if bits == 0 { I::ZERO } else { I::CONVENTION.scratch[0] };
    if bits != 0 {
        I::load_constant(asm, data, bits);
    }
    asm.put_access(Transfer::store(GENERAL, size), data, base, Offset::Fixed(offset), false);
}
