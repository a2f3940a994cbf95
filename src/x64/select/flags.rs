//! Drops comparisons whose answer is still in the flags. The allocator's moves never change those.

use regalloc2::{Operand, OperandKind, VReg};

use crate::backend::mir::{Function, Inst, Kind};
use crate::x64::isa::integer::Alu;
use crate::x64::isa::{Base, Memory, Rm};
use crate::x64::machine::{Form, Template, X64};

/// Bounds the stretch over which flags are kept, and so the work of keeping them.
const MAX_REACH: usize = 64;

pub fn reuse(function: &mut Function<X64>) {
    let mut setter: Option<usize> = None;
    function.retain(|kept, inst, operands| {
        setter = setter.filter(|&setter| setter < kept.len() && kept.len() - setter < MAX_REACH);
        if let Some(setter) = setter.filter(|&setter| is_redundant(inst, &kept[setter], operands)) {
            kept[setter..].iter_mut().for_each(preserve_flags);
            return false;
        }
        setter = match inst.kind {
            Kind::Machine(Template { form, instruction }) => match form {
                Form::Plain if instruction.operation.opcode.keeps_flags() => setter,
                Form::Plain | Form::Compare | Form::ZeroTest => Some(kept.len()),
                Form::Sum { .. } | Form::Constant { .. } => setter,
                Form::Repeat | Form::Divide { .. } | Form::CpuLevel => None,
            },
            Kind::Trap(_) | Kind::Bind(_) => setter,
            _ => None,
        };
        true
    });
}

fn preserve_flags(inst: &mut Inst<X64>) {
    if let Kind::Machine(template) = &mut inst.kind
        && let Form::Sum { keeps_flags } | Form::Constant { keeps_flags, .. } = &mut template.form
    {
        *keeps_flags = true;
    }
}

fn is_redundant(inst: &Inst<X64>, setter: &Inst<X64>, operands: &[Operand]) -> bool {
    let (Kind::Machine(test), Kind::Machine(earlier)) = (&inst.kind, &setter.kind) else { return false };
    if !matches!(test.form, Form::Compare | Form::ZeroTest) {
        return false;
    }
    let registers = |inst: &Inst<X64>, kind: OperandKind| {
        operands[inst.operand_range()]
            .iter()
            .filter(move |operand| operand.kind() == kind)
            .map(|operand| operand.vreg())
    };
    let (now, before) = (test.instruction.operation, earlier.instruction.operation);
    let alu = Alu::of(before.opcode);
    if test.form == Form::ZeroTest && alu.is_some() && now.size == before.size {
        let tested: Option<VReg> = registers(inst, OperandKind::Use).next();
        return tested == registers(setter, OperandKind::Def).next();
    }
    let is_subtraction = [Alu::into_register, Alu::immediate]
        .iter()
        .any(|form| now.opcode == form(Alu::Cmp) && before.opcode == form(Alu::Sub));
    let has_same_memory = match (test.instruction.rm, earlier.instruction.rm) {
        (Rm::Register(_), Rm::Register(_)) => true,
        (constant @ Rm::Memory(Memory { base: Base::Symbol(_), .. }), other) => constant == other,
        _ => false,
    };
    (now.opcode == before.opcode || is_subtraction)
        && (now.size, now.immediate) == (before.size, before.immediate)
        && has_same_memory
        && registers(inst, OperandKind::Use).eq(registers(setter, OperandKind::Use))
}
