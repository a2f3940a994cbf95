//! Drops vector instructions that repeat a recent one. L0 has none such, but two of its operations may each be
//! selected as several instructions of which some are the same.

use regalloc2::{Operand, OperandKind, VReg};
use smallvec::SmallVec;

use crate::backend::mir::{Function, Inst, Kind, with_register};
use crate::backend::select::Aliases;
use crate::x64::isa::{Base, Memory, Rm};
use crate::x64::machine::{Form, Template, X64};

/// How many earlier instructions are remembered. Reusing an older result would tie up its register for too long.
const WINDOW: usize = 16;

/// `aliases` gets the register that stands for each result that is dropped.
pub fn drop_repeats(function: &mut Function<X64>, aliases: &mut Aliases) {
    let mut recent = SmallVec::<[usize; WINDOW]>::new();
    function.retain(|kept, inst, operands| {
        if kept.is_empty() {
            recent.clear();
        }
        let Some(work) = pure_vector_work(inst, operands) else { return true };
        for operand in &mut operands[inst.operand_range()] {
            *operand = with_register(*operand, aliases.resolve(operand.vreg()));
        }
        let is_same = |&earlier: &usize| {
            let is_same_operand = |(a, b): (&Operand, &Operand)| a == b || a.kind() == OperandKind::Def;
            let earlier = &kept[earlier];
            matches!(earlier.kind, Kind::Machine(done) if done == work)
                && operands[earlier.operand_range()].iter().zip(&operands[inst.operand_range()]).all(is_same_operand)
        };
        if let Some(earlier) = recent.iter().copied().find(is_same) {
            let results = result(inst, operands).zip(result(&kept[earlier], operands));
            results.into_iter().for_each(|(new, old)| aliases.set(new, old));
            return false;
        }
        if recent.len() == WINDOW {
            recent.remove(0);
        }
        recent.push(kept.len());
        true
    });
}

fn result(inst: &Inst<X64>, operands: &[Operand]) -> Option<VReg> {
    operands[inst.operand_range()]
        .iter()
        .find(|operand| operand.kind() == OperandKind::Def)
        .map(|operand| operand.vreg())
}

fn pure_vector_work(inst: &Inst<X64>, operands: &[Operand]) -> Option<Template> {
    let Kind::Machine(work @ Template { form: Form::Plain, instruction }) = inst.kind else { return None };
    let is_pure = matches!(instruction.rm, Rm::Register(_) | Rm::Memory(Memory { base: Base::Symbol(_), .. }));
    (is_pure && instruction.operation.opcode.is_simd() && result(inst, operands).is_some()).then_some(work)
}
