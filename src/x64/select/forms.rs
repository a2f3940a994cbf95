//! The forms that instructions take: which fields are read and written, and what that asks of the allocator.

use regalloc2::{Operand as Constraint, PReg, RegClass, VReg};

use super::{Operand, Selector};
use crate::x64::isa::integer::NOP;
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::{Instruction, Operation, Rm, Size};
use crate::x64::mir::{Inst, Kind, OperandIndex};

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
    /// Adds an operand to the instruction that is being put together.
    pub(super) fn operand(&mut self, constraint: Constraint) -> OperandIndex {
        self.out.operands.push(constraint);
        (self.out.operands.len() - 1 - self.first_operand) as OperandIndex
    }

    pub(super) fn read(&mut self, register: VReg) -> OperandIndex {
        self.operand(Constraint::reg_use(register))
    }

    pub(super) fn read_fixed(&mut self, register: VReg, fixed: PReg) {
        self.operand(Constraint::reg_fixed_use(register, fixed));
    }

    pub(super) fn write_fixed(&mut self, fixed: PReg) -> VReg {
        let result = self.fresh(fixed.class());
        self.operand(Constraint::reg_fixed_def(result, fixed));
        result
    }

    pub(super) fn write(&mut self, class: RegClass) -> (VReg, OperandIndex) {
        let result = self.fresh(class);
        (result, self.operand(Constraint::reg_def(result)))
    }

    /// A result that replaces `old` in its register.
    pub(super) fn overwrite(&mut self, old: VReg) -> (VReg, OperandIndex) {
        let (result, reused) = (self.fresh(old.class()), self.read(old));
        (result, self.operand(Constraint::reg_reuse_def(result, reused.into())))
    }

    /// The `r/m` field. A spilled value is read where it is, if the instruction can.
    pub(super) fn read_rm(&mut self, operation: Operation, source: Operand) -> Rm<OperandIndex> {
        match source {
            Rm::None => Rm::None,
            Rm::Register(register) if register.class() == GENERAL && !operation.opcode.is_simd() => {
                Rm::Register(self.operand(Constraint::any_use(register)))
            }
            Rm::Register(register) => Rm::Register(self.read(register)),
            Rm::Memory(memory) => Rm::Memory(memory.map(|register| self.read(register))),
        }
    }

    /// Ends the instruction that is being put together.
    pub(super) fn push(&mut self, kind: Kind, instruction: Instruction<OperandIndex>) {
        let first_operand = std::mem::replace(&mut self.first_operand, self.out.operands.len());
        let operand_count = (self.first_operand - first_operand) as u32;
        self.out.widest = self.out.widest.max(instruction.operation.size);
        let (first_operand, source) = (first_operand as u32, self.at.source);
        self.out.insts.push(Inst { kind, instruction, first_operand, operand_count, source });
    }

    pub(super) fn pseudo(&mut self, kind: Kind) {
        self.push(kind, NOTHING);
    }

    pub(super) fn nop(&mut self) {
        self.push(Kind::Plain, NOTHING);
    }

    /// `result ← op source`
    pub(super) fn produce(&mut self, operation: Operation, class: RegClass, source: impl Into<Operand>) -> VReg {
        self.masked(operation, class, None, source.into(), Masking::None)
    }

    /// `result ← a op b`
    pub(super) fn combine(&mut self, operation: Operation, a: VReg, b: impl Into<Operand>) -> VReg {
        self.masked(operation, a.class(), Some(a), b.into(), Masking::None)
    }

    /// `result ← a op b`, or `op b` without an `a`.
    pub(super) fn masked(
        &mut self,
        operation: Operation,
        class: RegClass,
        a: Option<VReg>,
        b: Operand,
        masking: Masking,
    ) -> VReg {
        let has_vex = operation.opcode.has_vex(self.out.has_avx());
        let (result, reg) = match a {
            Some(a) if !has_vex => self.overwrite(a),
            _ => self.destination(class, masking),
        };
        let extra = a.filter(|_| has_vex).map(|a| self.read(a));
        let rm = match b {
            Rm::Register(b) if b.class() == VECTOR && a.is_some() && operation.takes_spill_slot(has_vex) => {
                Rm::Register(self.operand(Constraint::any_use(b)))
            }
            _ => self.read_rm(operation, b),
        };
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
        self.push(Kind::Plain, instruction);
    }

    /// `result ← op a`, for an opcode with a digit.
    pub(super) fn modify(&mut self, operation: Operation, a: VReg) -> VReg {
        self.modify_masked(operation, a, Masking::None)
    }

    pub(super) fn modify_masked(&mut self, operation: Operation, a: VReg, masking: Masking) -> VReg {
        if !operation.opcode.has_vex(self.out.has_avx()) {
            let (result, rm) = self.overwrite(a);
            self.push(Kind::Plain, Instruction::new(operation, None, Rm::Register(rm)));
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
    pub(super) fn ternary(&mut self, operation: Operation, a: VReg, b: VReg, c: impl Into<Operand>) -> VReg {
        let ((result, reg), extra, rm) = (self.overwrite(a), self.read(b), self.read_rm(operation, c.into()));
        self.push(Kind::Plain, Instruction { extra: Some(extra), ..Instruction::new(operation, Some(reg), rm) });
        result
    }

    /// An instruction that defines no register, such as a store or a comparison.
    pub(super) fn consume(&mut self, kind: Kind, operation: Operation, reg: Option<VReg>, rm: impl Into<Operand>) {
        let instruction = self.consumer(operation, reg, rm.into());
        self.push(kind, instruction);
    }

    pub(super) fn consumer(
        &mut self,
        operation: Operation,
        reg: Option<VReg>,
        rm: Operand,
    ) -> Instruction<OperandIndex> {
        Instruction::new(operation, reg.map(|reg| self.read(reg)), self.read_rm(operation, rm))
    }
}
