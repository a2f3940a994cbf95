//! Short ways to write the plain instructions that frames, stubs and the allocator's moves are made of.

use regalloc2::PReg;

use super::assembler::Assembler;
use crate::x64::isa::integer::{Alu, ENDBR, MOV, MOV_IMMEDIATE, MOV_STORE, MOV_STORE_IMMEDIATE, POP, PUSH};
use crate::x64::isa::register::{GENERAL, MASK, RDX, RSP, VECTOR};
use crate::x64::isa::vector::{KMOV, KMOV_STORE, MOVAPS, vector_load, vector_store};
use crate::x64::isa::{Base, Instruction, Memory, Opcode, Operation, Rm, Size};

pub fn at(base: PReg, displacement: i32) -> Memory<PReg> {
    Memory::at(Base::Register(base), displacement)
}

impl From<PReg> for Rm<PReg> {
    fn from(register: PReg) -> Rm<PReg> {
        Rm::Register(register)
    }
}

impl Assembler {
    pub fn bare(&mut self, opcode: Opcode) {
        self.unary(opcode.at(Size::Dword), Rm::None);
    }

    pub fn unary(&mut self, operation: Operation, rm: impl Into<Rm<PReg>>) {
        self.put(Instruction::new(operation, None, rm.into()));
    }

    pub fn binary(&mut self, operation: Operation, reg: PReg, rm: impl Into<Rm<PReg>>) {
        self.put(Instruction::new(operation, Some(reg), rm.into()));
    }

    /// Marks a place that may be reached through a pointer, for indirect branch tracking.
    pub fn landing_pad(&mut self) {
        self.unary(ENDBR.at(Size::Dword), RDX);
    }

    pub fn push(&mut self, register: PReg) {
        self.unary(PUSH.at(Size::Dword), register);
    }

    pub fn pop(&mut self, register: PReg) {
        self.unary(POP.at(Size::Dword), register);
    }

    pub fn adjust_stack(&mut self, alu: Alu, bytes: i32) {
        self.unary(alu.immediate().at(Size::Qword).imm(bytes), RSP);
    }

    /// Copies a whole general register, or `size` bytes of a vector.
    pub fn copy(&mut self, to: PReg, from: PReg, size: Size) {
        let operation = match to.class() {
            GENERAL => MOV.at(Size::Qword),
            VECTOR => MOVAPS.at(size.max(Size::Xmm)),
            MASK => KMOV.at(Size::Dword),
        };
        if to != from {
            self.binary(operation, to, from);
        }
    }

    pub fn load(&mut self, to: PReg, from: Memory<PReg>, size: Size) {
        let operation = match to.class() {
            GENERAL => MOV.at(size),
            VECTOR => vector_load(size.bytes()),
            MASK => KMOV.at(Size::Dword),
        };
        self.binary(operation, to, from.of_width(size.bytes()));
    }

    pub fn store(&mut self, to: Memory<PReg>, from: PReg, size: Size) {
        let operation = match from.class() {
            GENERAL => MOV_STORE.at(size),
            VECTOR => vector_store(size.bytes()),
            MASK => KMOV_STORE.at(Size::Dword),
        };
        self.binary(operation, from, to.of_width(size.bytes()));
    }

    pub fn store_immediate(&mut self, to: Memory<PReg>, immediate: i32, size: Size) {
        self.unary(MOV_STORE_IMMEDIATE.at(size).imm(immediate), to);
    }

    /// Leaves the flags alone.
    pub fn constant(&mut self, to: PReg, bits: u64) {
        let low = bits as i32;
        if u32::try_from(bits).is_ok() {
            self.unary(MOV_IMMEDIATE.at(Size::Dword).imm(low), to);
        } else if i64::from(low) as u64 == bits {
            self.unary(MOV_STORE_IMMEDIATE.at(Size::Qword).imm(low), to);
        } else {
            self.unary(MOV_IMMEDIATE.at(Size::Qword).imm(low), to);
            self.code.bytes.extend(&bits.to_le_bytes()[4..]);
        }
    }

    pub fn clear(&mut self, register: PReg) {
        self.binary(Alu::Xor.into_register().at(Size::Dword), register, register);
    }
}
