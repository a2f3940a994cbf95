//! The forms that instructions take: which fields are read and written, and what that asks of the allocator.

use regalloc2::{Operand, RegClass, VReg};

use crate::backend::mir::{Kind, OperandIndex};
use crate::backend::select;
use crate::l0::{Op, Value};
use crate::target::Cpu;
use crate::x64::isa::integer::NOP;
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::{Instruction, Operation, Rm, Size};
use crate::x64::machine::{Form, Template, X64};

pub type Selector<'a> = select::Selector<'a, X64>;

/// A register or memory, as an instruction's source.
pub type RegOrMem = Rm<VReg>;

impl From<VReg> for RegOrMem {
    fn from(register: VReg) -> RegOrMem {
        Rm::Register(register)
    }
}

/// What an AVX-512 instruction does with the lanes outside a mask.
#[derive(Clone, Copy, PartialEq)]
pub enum Masking {
    None,
    /// The instruction has its own use for the mask, as a blend or a comparison does.
    Own(VReg),
    Zero(VReg),
    Merge {
        mask: VReg,
        rest: VReg,
    },
}

const NOTHING: Instruction<OperandIndex> = Instruction::new(NOP.at(Size::Dword), None, Rm::None);

impl Selector<'_> {
    pub(super) fn has(&self, cpu: Cpu) -> bool {
        self.out.cpu >= cpu
    }

    /// The operands of a commutative operation: the one to overwrite, then the one that may be in memory.
    pub(super) fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let fitness = |value: Value| match self.inst(value).op {
            Op::Const(_) => 0,
            Op::Load(_) if self.is_foldable_load(value) => 1,
            _ if !self.dies_here(value) => 2,
            Op::Param => 4,
            _ => 3,
        };
        if fitness(b) > fitness(a) { (b, a) } else { (a, b) }
    }

    /// The `r/m` field. A spilled value is read where it is, if the instruction can.
    pub(super) fn read_rm(&mut self, operation: Operation, source: RegOrMem) -> Rm<OperandIndex> {
        match source {
            Rm::None => Rm::None,
            Rm::Register(register) if register.class() == GENERAL && !operation.opcode.is_simd() => {
                Rm::Register(self.operand(Operand::any_use(register)))
            }
            Rm::Register(register) => Rm::Register(self.read(register)),
            Rm::Memory(memory) => Rm::Memory(memory.map(|register| self.read(register))),
        }
    }

    /// The same for the second source of an instruction that reads a spilled vector in memory as it would in a register.
    pub(super) fn read_vector_rm(&mut self, operation: Operation, source: RegOrMem) -> Rm<OperandIndex> {
        let takes_slot = operation.takes_spill_slot(operation.opcode.has_vex(self.has(Cpu::V3)));
        match source {
            Rm::Register(register) if register.class() == VECTOR && takes_slot => {
                Rm::Register(self.operand(Operand::any_use(register)))
            }
            _ => self.read_rm(operation, source),
        }
    }

    /// Ends the instruction in hand.
    pub(super) fn push(&mut self, form: Form, instruction: Instruction<OperandIndex>) {
        self.out.widest = self.out.widest.max(instruction.operation.size.bytes());
        self.append(Kind::Machine(Template { form, instruction }));
    }

    pub(super) fn pseudo(&mut self, form: Form) {
        self.push(form, NOTHING);
    }

    /// `result ← op source`
    pub(super) fn produce(&mut self, operation: Operation, class: RegClass, source: impl Into<RegOrMem>) -> VReg {
        self.masked(operation, class, None, source.into(), Masking::None)
    }

    /// `result ← a op b`
    pub(super) fn combine(&mut self, operation: Operation, a: VReg, b: impl Into<RegOrMem>) -> VReg {
        self.masked(operation, a.class(), Some(a), b.into(), Masking::None)
    }

    /// `result ← a op b`, or `op b` without an `a`.
    pub(super) fn masked(
        &mut self,
        operation: Operation,
        class: RegClass,
        a: Option<VReg>,
        b: RegOrMem,
        masking: Masking,
    ) -> VReg {
        let has_vex = operation.opcode.has_vex(self.has(Cpu::V3));
        let (result, reg) = match a {
            Some(a) if !has_vex => self.overwrite(a),
            _ => self.destination(class, masking),
        };
        let extra = a.filter(|_| has_vex).map(|a| self.read(a));
        let rm = if a.is_some() { self.read_vector_rm(operation, b) } else { self.read_rm(operation, b) };
        self.push_masked(Instruction { extra, ..Instruction::new(operation, Some(reg), rm) }, masking);
        result
    }

    fn destination(&mut self, class: RegClass, masking: Masking) -> (VReg, OperandIndex) {
        match masking {
            Masking::Merge { rest, .. } => self.overwrite(rest),
            Masking::None | Masking::Own(_) | Masking::Zero(_) => self.write(class),
        }
    }

    fn push_masked(&mut self, mut instruction: Instruction<OperandIndex>, masking: Masking) {
        if let Masking::Own(mask) | Masking::Zero(mask) | Masking::Merge { mask, .. } = masking {
            instruction.mask = Some(self.read(mask));
            instruction.zeroing = matches!(masking, Masking::Zero(_));
        }
        self.push(Form::Plain, instruction);
    }

    /// `result ← op a`, for an opcode with a digit.
    pub(super) fn modify(&mut self, operation: Operation, a: VReg) -> VReg {
        self.modify_masked(operation, a, Masking::None)
    }

    pub(super) fn modify_masked(&mut self, operation: Operation, a: VReg, masking: Masking) -> VReg {
        if !operation.opcode.has_vex(self.has(Cpu::V3)) {
            let (result, rm) = self.overwrite(a);
            self.push(Form::Plain, Instruction::new(operation, None, Rm::Register(rm)));
            return result;
        }
        let ((result, extra), rm) = (self.destination(VECTOR, masking), Rm::Register(self.read(a)));
        self.push_masked(Instruction { extra: Some(extra), ..Instruction::new(operation, None, rm) }, masking);
        result
    }

    /// `result ← op a`, where the result is in `r/m`.
    pub(super) fn extract(&mut self, operation: Operation, class: RegClass, a: VReg, masking: Masking) -> VReg {
        let ((result, rm), reg) = (self.destination(class, masking), self.read(a));
        self.push_masked(Instruction::new(operation, Some(reg), Rm::Register(rm)), masking);
        result
    }

    /// `result ← op(a, b, c)`, in place of `a`.
    pub(super) fn ternary(&mut self, operation: Operation, a: VReg, b: VReg, c: impl Into<RegOrMem>) -> VReg {
        let ((result, reg), extra, rm) = (self.overwrite(a), self.read(b), self.read_rm(operation, c.into()));
        self.push(Form::Plain, Instruction { extra: Some(extra), ..Instruction::new(operation, Some(reg), rm) });
        result
    }

    /// An instruction that defines no register, such as a store or a comparison.
    pub(super) fn consume(&mut self, form: Form, operation: Operation, reg: Option<VReg>, rm: impl Into<RegOrMem>) {
        let instruction = self.consumer(operation, reg, rm.into());
        self.push(form, instruction);
    }

    pub(super) fn consumer(
        &mut self,
        operation: Operation,
        reg: Option<VReg>,
        rm: RegOrMem,
    ) -> Instruction<OperandIndex> {
        Instruction::new(operation, reg.map(|reg| self.read(reg)), self.read_rm(operation, rm))
    }
}
