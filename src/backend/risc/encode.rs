//! From instructions to bytes.

use regalloc2::PReg;
use smallvec::SmallVec;

use super::instruction::{Access, Base, Branch, Constant, Instruction, Offset, Register, Transfer, Word, number};
use super::jumps;
use crate::backend::emit::{Assembler, Destination, Encode, Jump, Operands};
use crate::backend::mir::Isa;
use crate::backend::registers::GENERAL;
use crate::code::{self, Support, Symbol};

pub type Words = SmallVec<[u32; 8]>;

/// The bits of a target's instructions. Both of its scratch registers are reserved.
pub trait RiscEncode: Isa<Instruction = Instruction, Condition = Branch> {
    /// Where a word has its result, and its sources.
    const POSITIONS: [u32; 4];
    const ZERO: PReg;
    /// Holds an address or a long addend from one instruction to the next.
    const TEMPORARY: PReg = Self::CONVENTION.scratch[1];

    const NOP: u32;
    const RETURN: u32;
    /// Without their distances.
    const JUMP: u32;
    const CALL: u32;
    const IF_NONZERO: Branch;
    /// Two words that call or jump anywhere, unless the two above do.
    const FAR_JUMP: Option<fn(bool, i64) -> [u32; 2]> = None;
    const LANDING_PAD: Option<u32> = None;
    /// What signs the return address before it goes to memory, and what checks it afterwards.
    const RETURN_SIGNING: Option<[u32; 2]> = None;

    /// A jump or a branch with a distance from its first byte, if it reaches that far.
    fn reach(jump: u32, distance: i64) -> Option<u32>;

    /// A half word that does the same.
    fn compress(_: u32) -> Option<u16> {
        None
    }

    /// One access that does what these two words do.
    fn join(_first: u32, _second: u32) -> Option<u32> {
        None
    }

    /// A load or a store, if one word can say it.
    fn access(transfer: Transfer, data: PReg, base: PReg, offset: Offset<PReg>) -> Option<u32>;

    /// What to add to the base of an access whose offset is too long, so that the rest is not. It is the same for
    /// many neighbours.
    fn far_part(transfer: Transfer, offset: i32) -> i32;

    /// The words that give a general register these bits.
    fn integer(to: PReg, bits: u64) -> Words;

    fn put_copy(asm: &mut Assembler<Self>, to: PReg, from: PReg);

    /// Changes no flags. It may change the temporary, and `from` may be that.
    fn put_sum(asm: &mut Assembler<Self>, to: PReg, from: PReg, addend: i32);

    fn put_address(asm: &mut Assembler<Self>, to: PReg, symbol: Symbol, addend: i32);

    fn put_pooled(asm: &mut Assembler<Self>, to: PReg, offset: i32, size: u32);

    /// A call, or else a jump.
    fn put_transfer(asm: &mut Assembler<Self>, callee: Symbol, is_call: bool);

    /// Finds a page with the given word, and loads from it, for the linker to fill in.
    fn load_from_page(page: u32, to: PReg, size: u32) -> [u32; 2] {
        let load = Self::access(Transfer::load(to.class(), size), to, Self::TEMPORARY, Offset::Fixed(0));
        [Self::with(page, &[Self::TEMPORARY]), load.expect("every access can do without an offset")]
    }

    /// A word with these registers, the result first.
    fn with(bits: u32, registers: &[PReg]) -> u32 {
        registers.iter().zip(Self::POSITIONS).fold(bits, |bits, (&register, at)| bits | number(register) << at)
    }
}

/// A word with the registers that `place` gives for its own.
pub(super) fn resolve<I: RiscEncode>(word: Word, place: impl Fn(Register) -> PReg) -> u32 {
    let field = |(register, at): (Option<Register>, u32)| register.map_or(0, |it| number(place(it)) << at);
    word.registers.into_iter().zip(I::POSITIONS).map(field).fold(word.bits, |bits, field| bits | field)
}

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
            I::put_sum(self, I::TEMPORARY, base, far);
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
        I::put_sum(self, pointer, base, offset);
        I::load_constant(self, counter, (count / UNROLLED).into());
        let again = self.label();
        self.bind(again);
        stores(self, UNROLLED);
        I::put_sum(self, pointer, pointer, UNROLLED as i32 * size);
        I::put_sum(self, counter, counter, -1);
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
                        I::put_sum(asm, to, base, offset);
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
        I::put_copy(asm, to, from);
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
        I::put_sum(asm, to, from, addend);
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
