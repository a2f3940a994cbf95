//! Drops comparisons whose answer is still in the flags. The allocator's moves never change those.

use regalloc2::{Operand, OperandKind, VReg};

use crate::x64::isa::integer::Alu;
use crate::x64::isa::{Base, Memory, Rm};
use crate::x64::mir::{Function, Inst, Kind};

/// Bounds the stretch over which flags are kept, and so the work of keeping them.
const REACH: usize = 64;

pub fn reuse(function: &mut Function) {
    let mut setter: Option<usize> = None;
    function.retain(|kept, inst, operands| {
        setter = setter.filter(|&setter| setter < kept.len() && kept.len() - setter < REACH);
        if let Some(setter) = setter.filter(|&setter| is_redundant(inst, &kept[setter], operands)) {
            kept[setter..].iter_mut().for_each(preserve_flags);
            return false;
        }
        setter = match inst.kind {
            Kind::Plain if inst.instruction.operation.opcode.keeps_flags() => setter,
            Kind::Plain | Kind::Compare | Kind::ZeroTest => Some(kept.len()),
            Kind::Sum { .. } | Kind::Constant { .. } | Kind::Trap { .. } | Kind::Bind(_) => setter,
            _ => None,
        };
        true
    });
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
