//! Drops comparisons whose answer is still in the flags. The allocator's moves never change those.

use regalloc2::{Operand, OperandKind, VReg};

use crate::x64::isa::integer::Alu;
use crate::x64::isa::{Base, Memory, Rm};
use crate::x64::mir::{Function, Inst, Kind, indices};

pub fn reuse(function: &mut Function) {
    let Function { blocks, insts, operands, .. } = function;
    let mut kept = 0;
    for block in blocks {
        let start = kept;
        let mut setter: Option<usize> = None;
        for index in indices(&block.insts) {
            let inst = insts[index];
            if let Some(setter) = setter
                && is_redundant(&inst, &insts[setter], operands)
            {
                insts[setter..kept].iter_mut().for_each(preserve_flags);
                continue;
            }
            setter = match inst.kind {
                Kind::Plain if inst.instruction.operation.opcode.keeps_flags() => setter,
                Kind::Plain | Kind::Compare | Kind::ZeroTest => Some(kept),
                Kind::Sum { .. } | Kind::Constant { .. } | Kind::Trap { .. } | Kind::Bind(_) => setter,
                _ => None,
            };
            insts[kept] = inst;
            kept += 1;
            // Bounds the stretch that `preserve_flags` goes over again.
            setter = setter.filter(|&setter| kept - setter < 64);
        }
        block.insts = start as u32..kept as u32;
    }
    insts.truncate(kept);
}

fn preserve_flags(inst: &mut Inst) {
    if let Kind::Sum { keeps_flags } | Kind::Constant { keeps_flags, .. } = &mut inst.kind {
        *keeps_flags = true;
    }
}

fn is_redundant(inst: &Inst, setter: &Inst, operands: &[Operand]) -> bool {
    if !matches!(inst.kind, Kind::Compare | Kind::ZeroTest) {
        return false;
    }
    let registers = |inst: &Inst, kind: OperandKind| {
        operands[inst.operand_range()]
            .iter()
            .filter(move |operand| operand.kind() == kind)
            .map(|operand| operand.vreg())
    };
    let (now, before) = (inst.instruction.operation, setter.instruction.operation);
    let alu = Alu::of(before.opcode);
    if inst.kind == Kind::ZeroTest && alu.is_some() && now.size == before.size {
        let tested: Option<VReg> = registers(inst, OperandKind::Use).next();
        return tested == registers(setter, OperandKind::Def).next();
    }
    let is_subtraction = [Alu::into_register, Alu::immediate]
        .iter()
        .any(|form| now.opcode == form(Alu::Cmp) && before.opcode == form(Alu::Sub));
    let has_same_memory = match (inst.instruction.rm, setter.instruction.rm) {
        (Rm::Register(_), Rm::Register(_)) => true,
        (constant @ Rm::Memory(Memory { base: Base::Symbol(_), .. }), other) => constant == other,
        _ => false,
    };
    (now.opcode == before.opcode || is_subtraction)
        && (now.size, now.immediate) == (before.size, before.immediate)
        && has_same_memory
        && registers(inst, OperandKind::Use).eq(registers(setter, OperandKind::Use))
}
