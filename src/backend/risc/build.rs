//! Short ways to append words and constants.

use regalloc2::{RegClass, VReg};

use super::instruction::{Branch, Constant, Instruction, Reg, Register, Word};
use super::select::RiscSelect;
use crate::backend::mir::Kind;
use crate::backend::registers::{GENERAL, VECTOR};
use crate::backend::select::{Effect, Select, Selector};
use crate::l0::Type;
use crate::scalar::{Bits, Fault};

impl<I: RiscSelect> Selector<'_, I> {
    /// Adds a source to the instruction in hand.
    pub fn reads(&mut self, source: Reg) -> Register {
        match source {
            Reg::Operand(register) => Register::Operand(self.read(register)),
            Reg::Zero => Register::Zero,
            Reg::State => Register::State,
        }
    }

    /// A word of the instruction in hand, which gets its sources.
    pub fn word(&mut self, bits: u32, result: Option<Register>, sources: &[Reg]) -> Word {
        let mut registers = [result, None, None, None];
        registers[1..].iter_mut().zip(sources).for_each(|(field, &source)| *field = Some(self.reads(source)));
        Word { bits, registers }
    }

    /// Appends a word that has a result.
    pub fn defining(&mut self, class: RegClass, effect: Effect, bits: u32, sources: &[Reg]) -> Reg {
        let (result, index) = self.write(class);
        let word = self.word(bits, Some(Register::Operand(index)), sources);
        self.append(Kind::Machine(Instruction::Word(word, effect)));
        Reg::Operand(result)
    }

    /// Appends a word that only computes an integer.
    pub fn general(&mut self, bits: u32, sources: &[Reg]) -> Reg {
        self.defining(GENERAL, Effect::None, bits, sources)
    }

    /// Appends a word that only computes a float or a vector.
    pub fn floating(&mut self, bits: u32, sources: &[Reg]) -> Reg {
        self.defining(VECTOR, Effect::None, bits, sources)
    }

    /// Adds to the instruction in hand a result that takes the place of `old`.
    pub fn replaces(&mut self, old: VReg) -> (Reg, Option<Register>) {
        let (result, index) = self.overwrite(old);
        (Reg::Operand(result), Some(Register::Operand(index)))
    }

    /// Faults if the branch is taken. With `undo`, a word that takes a sum and what was added to it, the way out first
    /// takes that back.
    pub fn overflow_if(&mut self, branch: Branch, undo: Option<(u32, &[Reg])>) {
        let undo = undo.map(|(bits, sources)| {
            let sum = self.reads(sources[0]);
            Instruction::Word(self.word(bits, Some(sum), sources), Effect::None)
        });
        self.leave_if(Some(branch), Fault::Overflow, undo);
    }

    /// A register that may be given a value, in place of the one that reads as zero.
    pub fn in_register(&mut self, register: Reg) -> VReg {
        match register {
            Reg::Operand(register) => register,
            Reg::Zero => self.define(Constant::Integer(0)),
            Reg::State => unreachable!("the state's address is no value"),
        }
    }

    fn define(&mut self, constant: Constant) -> VReg {
        let result = self.fresh(if let Constant::Pooled { .. } = constant { VECTOR } else { GENERAL });
        I::follow_recipe(self, constant, result);
        result
    }

    /// Makes a constant here. It is moved out of loops later, as far as there is room.
    pub fn make(&mut self, constant: Constant) -> Reg {
        if constant == Constant::Integer(0) { Reg::Zero } else { Reg::Operand(self.define(constant)) }
    }

    /// A general register with exactly these bits.
    pub fn number(&mut self, bits: u64) -> Reg {
        self.make(Constant::Integer(bits))
    }

    /// A float or a vector with these bytes.
    pub fn from_pool(&mut self, bytes: &[u8]) -> Reg {
        let offset = self.pool.intern(bytes);
        self.make(Constant::Pooled { offset, size: bytes.len() as u8 })
    }

    /// Makes sure that spills and moves keep all of a value of this type.
    pub fn note_type(&mut self, ty: Type) {
        if ty.is_vector() {
            self.out.widest = self.out.cpu.vector_size();
        }
    }

    pub fn any_constant(&mut self, ty: Type, bits: Bits) -> Reg {
        if self.class(ty) == GENERAL {
            return self.number(I::image(ty.scalar, bits));
        }
        self.note_type(ty);
        I::immediate(self, ty, bits).unwrap_or_else(|| {
            let size = if ty.is_vector() { self.out.widest } else { ty.size() };
            let bytes = bits.to_le_bytes().into_iter().take(ty.scalar.size() as usize).cycle().take(size as usize);
            self.from_pool(&bytes.collect::<Vec<u8>>())
        })
    }
}
