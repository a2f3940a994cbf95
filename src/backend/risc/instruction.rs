//! Instructions that lack only their registers.

use std::ops::Not;

use regalloc2::{PReg, RegClass, VReg};

use crate::backend::mir::OperandIndex;
use crate::backend::select::Effect;
use crate::code::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register<R = OperandIndex> {
    Operand(R),
    /// The one that reads as zero, and drops what is written to it.
    Zero,
    State,
}

/// A register before allocation.
pub type Reg = Register<VReg>;

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub bits: u32,
    /// For the target's [`POSITIONS`](super::RiscEncode::POSITIONS): the result, and then the sources.
    pub registers: [Option<Register>; 4],
}

impl Word {
    pub const fn bare(bits: u32) -> Word {
        Word { bits, registers: [None; 4] }
    }
}

/// A conditional jump without its distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub word: Word,
    /// The bit that turns it into its opposite.
    pub inverse: u32,
}

impl Not for Branch {
    type Output = Branch;

    fn not(self) -> Branch {
        Branch { word: Word { bits: self.word.bits ^ self.inverse, ..self.word }, ..self }
    }
}

impl Branch {
    pub fn negated_if(self, negated: bool) -> Branch {
        if negated { !self } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    Word(Word, Effect),
    /// Runs the word unless the branch is taken, which is how to choose without a conditional move.
    Unless(Branch, Word),
    Access(Access),
    /// Makes a store of a general register that many times, each just after the one before.
    Repeat(Access, u32),
    /// Defines its first operand.
    Constant(Constant),
}

impl Instruction {
    pub fn effect(&self) -> Effect {
        match *self {
            Instruction::Word(_, effect) => effect,
            Instruction::Constant(_) => Effect::None,
            _ => Effect::Other,
        }
    }

    /// Whether it is surely one machine instruction, or leaves its result alone until its last.
    pub fn is_atomic(&self) -> bool {
        matches!(self, Instruction::Word(..) | Instruction::Unless(..) | Instruction::Access(_))
    }
}

/// What is the same throughout a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Integer(u64),
    /// A float or a vector of that size, at an offset in the pool.
    Pooled {
        offset: i32,
        size: u8,
    },
    /// The address of a symbol, plus an addend.
    Symbol(Symbol, i32),
    /// An address in the state or the frame.
    Address(Base, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base<R = OperandIndex> {
    Register(Register<R>),
    /// Offset 0 of the local regions.
    Frame,
}

/// What is added to a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Offset<R> {
    Fixed(i32),
    /// A register that counts bytes or, if it `is_scaled`, units of what is accessed.
    Index {
        register: R,
        is_scaled: bool,
    },
}

/// A load or a store. A fixed offset may have any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub transfer: Transfer,
    pub data: Register,
    pub base: Base,
    pub offset: Offset<OperandIndex>,
    pub space: Space,
    /// Whether it may become one instruction with the access before it, even if that is of another line.
    pub may_join: bool,
}

/// Memories that never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// The state, the frame and constants.
    Own,
    Input,
    /// The rest of what the host points to.
    Host,
}

/// What an access moves, and which way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub is_store: bool,
    pub class: RegClass,
    pub size: u8,
    pub extension: Extension,
}

/// How a load fills the rest of a general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Zero,
    /// With the sign, as far as the target keeps narrow integers extended.
    Sign,
    /// With the sign, to 64 bits.
    WideSign,
}

impl Transfer {
    pub fn load(class: RegClass, size: u32) -> Transfer {
        Transfer { is_store: false, class, size: size as u8, extension: Extension::Zero }
    }

    pub fn store(class: RegClass, size: u32) -> Transfer {
        Transfer { is_store: true, ..Transfer::load(class, size) }
    }
}

/// What an instruction holds for a register.
pub fn number(register: PReg) -> u32 {
    register.hw_enc() as u32 % 32
}
