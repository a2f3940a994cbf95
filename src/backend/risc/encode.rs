//! What a target says of its instructions' bits.

use regalloc2::PReg;
use smallvec::SmallVec;

use super::instruction::{Branch, Instruction, Offset, Register, Transfer, Word, number};
use crate::backend::emit::Assembler;
use crate::backend::mir::Isa;
use crate::code::Symbol;

pub type Words = SmallVec<[u32; 8]>;

/// The bits of a target's instructions. Both of its scratch registers are reserved.
pub trait RiscEncode: Isa<Instruction = Instruction, Condition = Branch> {
    /// Where a word has its result, and its sources.
    const POSITIONS: [u32; 4];
    const ZERO: PReg;
    /// Holds an address or a long addend from one instruction to the next.
    const TEMPORARY: PReg = Self::CONVENTION.scratch[1];

    const NOP: u32;
    /// Adds two whole registers, of which the first may be the stack pointer.
    const ADD: u32;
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

    fn copy_word(to: PReg, from: PReg, widest: u32) -> u32;

    /// One word that adds as much of a number as it can, and how much that is.
    fn add_part(to: PReg, from: PReg, addend: i32) -> (u32, i32);

    fn put_address(asm: &mut Assembler<Self>, to: PReg, symbol: Symbol, addend: i32);

    fn put_pooled(asm: &mut Assembler<Self>, to: PReg, offset: i32, size: u32);

    /// A call, or else a jump.
    fn put_transfer(asm: &mut Assembler<Self>, callee: Symbol, is_call: bool);

    /// The words of a sum, which change `to` only once unless `from` is the temporary. They may change that.
    fn sum(to: PReg, mut from: PReg, mut addend: i32) -> Words {
        let mut words = Words::new();
        if Self::add_part(to, from, addend).1 != addend && from != Self::TEMPORARY {
            words = Self::integer(Self::TEMPORARY, addend as u64);
            words.push(Self::with(Self::ADD, &[to, from, Self::TEMPORARY]));
            return words;
        }
        while addend != 0 || from != to {
            let (word, part) = Self::add_part(to, from, addend);
            words.push(word);
            (from, addend) = (to, addend - part);
        }
        words
    }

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
