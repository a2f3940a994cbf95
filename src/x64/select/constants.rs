//! Constants in registers and in the pool.

use regalloc2::{Operand, RegClass, VReg};

use super::forms::{RegOrMem, Selector};
use crate::code::Symbol;
use crate::l0::Value;
use crate::scalar::{Bits, Scalar};
use crate::target::Cpu;
use crate::x64::isa::integer::MOV_STORE_IMMEDIATE;
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::vector::{PXOR, vector_load};
use crate::x64::isa::{Base, Instruction, Memory, Operation, Rm, Size};
use crate::x64::machine::Form;

/// How to make a constant.
#[derive(Clone, Copy, PartialEq)]
pub struct Recipe {
    operation: Operation,
    class: RegClass,
    /// Without it, the operation makes the constant from nothing.
    memory: Option<Memory<VReg>>,
}

impl Recipe {
    pub const ZERO: Recipe = Recipe { operation: PXOR.of(4).at(Size::Xmm), class: VECTOR, memory: None };

    pub fn load(operation: Operation, class: RegClass, memory: Memory<VReg>) -> Recipe {
        Recipe { operation, class, memory: Some(memory) }
    }
}

impl Selector<'_> {
    pub(super) fn integer_constant(&mut self, bits: u64) -> VReg {
        let (result, _) = self.write(GENERAL);
        self.pseudo(Form::Constant { bytes: bits.to_le_bytes(), keeps_flags: bits != 0 });
        result
    }

    /// An integer constant for an instruction that takes no immediate: from before the loop, or else in the pool.
    pub(super) fn constant_source(&mut self, value: Value) -> Option<RegOrMem> {
        let (bits, size) = (self.constant(value)?, self.register_size(value));
        let operation = self.immediate(value).map(|bits| MOV_STORE_IMMEDIATE.at(size).imm(bits));
        let hoisted = operation.and_then(|operation| self.if_room(Recipe { operation, class: GENERAL, memory: None }));
        Some(hoisted.map_or_else(|| self.intern(&bits.to_le_bytes()[..size.bytes() as usize]).into(), RegOrMem::from))
    }

    pub(super) fn intern(&mut self, bytes: &[u8]) -> Memory<VReg> {
        let width = bytes.len().next_power_of_two().min(64) as u32;
        Memory::at(Base::Symbol(Symbol::Pool), self.pool.intern(bytes)).of_width(width)
    }

    pub(super) fn pooled(&mut self, scalar: Scalar, bits: Bits) -> Memory<VReg> {
        self.intern(&bits.to_le_bytes()[..scalar.size() as usize])
    }

    fn float_recipe(&mut self, scalar: Scalar, bits: Bits) -> Recipe {
        if bits == 0 {
            Recipe::ZERO
        } else {
            Recipe::load(vector_load(scalar.size()), VECTOR, self.pooled(scalar, bits))
        }
    }

    pub(super) fn float_constant(&mut self, scalar: Scalar, bits: Bits) -> VReg {
        let recipe = self.float_recipe(scalar, bits);
        self.if_room(recipe).unwrap_or_else(|| self.here(recipe))
    }

    pub(super) fn float_constant_source(&mut self, scalar: Scalar, bits: Bits) -> RegOrMem {
        let recipe = self.float_recipe(scalar, bits);
        self.if_room(recipe).map_or_else(|| self.pooled(scalar, bits).into(), RegOrMem::from)
    }

    /// A constant from before the loop, unless that would take too many of the loop's registers. The scalars that it
    /// carries come first.
    pub(super) fn if_room(&mut self, recipe: Recipe) -> Option<VReg> {
        let (most, with_carried) = match recipe.class {
            GENERAL => (3, 7),
            _ if self.has(Cpu::V4) => (16, 26),
            _ => (8, 10usize),
        };
        let header = self.flow.loops.all[self.flow.innermost_loop(self.at.block)?].header;
        let is_rival = |&&param: &&Value| !self.ty(param).is_vector() && self.class(self.ty(param)) == recipe.class;
        let carried = self.function[header].params.iter().filter(is_rival).count();
        self.hoist(recipe, recipe.class, with_carried.saturating_sub(carried).min(most))
    }

    /// A constant that cannot be an operand in memory.
    pub(super) fn invariant(&mut self, recipe: Recipe) -> VReg {
        /// More would only be spilled.
        const MAX_HOISTED: usize = 24;
        self.hoist(recipe, recipe.class, MAX_HOISTED).unwrap_or_else(|| self.here(recipe))
    }

    /// A constant that is made just where it is needed.
    pub(super) fn here(&mut self, recipe: Recipe) -> VReg {
        let register = self.fresh(recipe.class);
        self.define_constant(recipe, register);
        register
    }

    pub(super) fn define_constant(&mut self, Recipe { operation, class, memory }: Recipe, register: VReg) {
        let result = self.operand(Operand::reg_def(register));
        let instruction = match memory {
            Some(memory) => Instruction::new(operation, Some(result), self.read_rm(operation, memory.into())),
            None if class == GENERAL => Instruction::new(operation, None, Rm::Register(result)),
            None => {
                Instruction { extra: Some(result), ..Instruction::new(operation, Some(result), Rm::Register(result)) }
            }
        };
        self.push(Form::Plain, instruction);
    }
}
