//! Short ways to write the plain instructions that frames, stubs and the allocator's moves are made of.

use regalloc2::PReg;

use crate::backend::emit::{self, Jump, Label};
use crate::code::{Field, Symbol};
use crate::target::Cpu;
use crate::x64::isa::integer::{Alu, ENDBR, MOV_IMMEDIATE, MOV_STORE_IMMEDIATE, POP, PUSH};
use crate::x64::isa::register::RDX;
use crate::x64::isa::vector::VZEROUPPER;
use crate::x64::isa::{self, Base, Condition, Instruction, Memory, Opcode, Operation, Rm, Size};
use crate::x64::machine::X64;

pub type Assembler = emit::Assembler<X64>;

pub fn at(base: PReg, displacement: i32) -> Memory<PReg> {
    Memory::at(Base::Register(base), displacement)
}

impl From<PReg> for Rm<PReg> {
    fn from(register: PReg) -> Rm<PReg> {
        Rm::Register(register)
    }
}

impl Assembler {
    pub fn put(&mut self, instruction: Instruction<PReg>) {
        let relocation = isa::encode(&mut self.code.bytes, &instruction, self.cpu >= Cpu::V3);
        self.code.relocations.extend(relocation);
    }

    pub fn bare(&mut self, opcode: Opcode) {
        self.unary(opcode.at(Size::Dword), Rm::None);
    }

    pub fn unary(&mut self, operation: Operation, rm: impl Into<Rm<PReg>>) {
        self.put(Instruction::new(operation, None, rm.into()));
    }

    pub fn binary(&mut self, operation: Operation, reg: PReg, rm: impl Into<Rm<PReg>>) {
        self.put(Instruction::new(operation, Some(reg), rm.into()));
    }

    /// Marks the target of a call through a pointer, for indirect branch tracking.
    pub fn end_branch(&mut self) {
        self.unary(ENDBR.at(Size::Dword), RDX);
    }

    pub fn push(&mut self, register: PReg) {
        self.unary(PUSH.at(Size::Dword), register);
    }

    pub fn pop(&mut self, register: PReg) {
        self.unary(POP.at(Size::Dword), register);
    }

    pub fn branch(&mut self, condition: Condition, target: Label) {
        self.jump(Jump::If(condition, [PReg::invalid(); 2]), target);
    }

    /// A call or a jump, with the opcode that suits its symbol.
    pub fn transfer(&mut self, direct: u8, indirect: [u8; 2], symbol: Symbol) {
        if symbol.may_be_elsewhere() {
            self.code.bytes.extend(indirect);
            self.refer(Field::X86GotDistance, symbol, -4);
        } else {
            self.code.bytes.push(direct);
            self.refer(Field::X86Distance, symbol, -4);
        }
        self.code.bytes.extend([0; 4]);
    }

    /// Legacy vector instructions elsewhere would be slow while the upper halves are in use.
    pub fn leave_wide_vectors(&mut self) {
        if self.widest > Size::Xmm.bytes() {
            self.bare(VZEROUPPER);
        }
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
