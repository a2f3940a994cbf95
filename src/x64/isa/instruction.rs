//! The shape of an instruction: its fields, its memory operand and its condition.

use super::opcode::Operation;
use crate::code::Symbol;
use crate::scalar::Scalar;

/// One instruction. `R` names its registers: by operand before allocation, and by number after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction<R> {
    pub operation: Operation,
    /// ModRM's `reg` field, unless the opcode has a digit there.
    pub reg: Option<R>,
    /// The extra operand of VEX and EVEX, `vvvv`.
    pub extra: Option<R>,
    pub rm: Rm<R>,
    /// The write mask of EVEX, or the fourth operand of a VEX blend.
    pub mask: Option<R>,
    /// Whether lanes outside the write mask become zero, rather than stay as they were.
    pub zeroing: bool,
}

/// ModRM's `r/m` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rm<R> {
    None,
    Register(R),
    Memory(Memory<R>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory<R> {
    pub base: Base<R>,
    pub index: Option<R>,
    /// The index is shifted left by this much.
    pub shift: u8,
    pub displacement: i32,
    /// The bytes accessed, by which EVEX scales a short displacement, or 0 if that is not known.
    pub width: u8,
    /// Whether one element stands for every lane.
    pub broadcast: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base<R> {
    None,
    Register(R),
    /// The state's register. This and the next are resolved after allocation.
    State,
    /// Offset 0 of the local regions.
    Frame,
    /// Relative to `rip`, and so without an index.
    Symbol(Symbol),
}

/// A test of the flags, by its number in opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition(u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const ABOVE: Condition = Condition(7);
    pub const SIGN: Condition = Condition(8);
    pub const PARITY: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);
    pub const GREATER: Condition = Condition(15);

    /// The condition under which an addition or subtraction of this type has overflowed.
    pub fn overflow(scalar: Scalar) -> Condition {
        if scalar.is_signed() { Condition::OVERFLOW } else { Condition::BELOW }
    }

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn negated_if(self, negate: bool) -> Condition {
        Condition(self.0 ^ u8::from(negate))
    }
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        self.negated_if(true)
    }
}

impl<R> Instruction<R> {
    pub const fn new(operation: Operation, reg: Option<R>, rm: Rm<R>) -> Instruction<R> {
        Instruction { operation, reg, extra: None, rm, mask: None, zeroing: false }
    }
}

impl<R> Rm<R> {
    pub fn is_memory(&self) -> bool {
        matches!(self, Rm::Memory(_))
    }
}

impl<R> From<Memory<R>> for Rm<R> {
    fn from(memory: Memory<R>) -> Rm<R> {
        Rm::Memory(memory)
    }
}

impl<R: Copy> Memory<R> {
    pub fn at(base: Base<R>, displacement: i32) -> Memory<R> {
        Memory { base, index: None, shift: 0, displacement, width: 0, broadcast: false }
    }

    pub fn plus(self, bytes: i32) -> Memory<R> {
        Memory { displacement: self.displacement + bytes, ..self }
    }

    pub fn of_width(self, bytes: u32) -> Memory<R> {
        Memory { width: bytes as u8, ..self }
    }

    pub fn map<S>(self, mut map: impl FnMut(R) -> S) -> Memory<S> {
        let base = match self.base {
            Base::None => Base::None,
            Base::Register(register) => Base::Register(map(register)),
            Base::State => Base::State,
            Base::Frame => Base::Frame,
            Base::Symbol(symbol) => Base::Symbol(symbol),
        };
        let Memory { shift, displacement, width, broadcast, .. } = self;
        Memory { base, index: self.index.map(map), shift, displacement, width, broadcast }
    }
}
