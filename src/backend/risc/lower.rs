//! The part of selection that does not depend on which instructions there are.

use regalloc2::{Operand, RegClass, VReg};

use super::hoist;
use super::instruction::{Branch, Constant, Instruction, Reg, Word};
use super::select::RiscSelect;
use crate::backend::mir::{self, Kind, indices};
use crate::backend::registers::{GENERAL, VECTOR};
use crate::backend::select::{Aliases, Effect, Select, Selector, drop_repeats};
use crate::l0::{Address, Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::Cpu;

/// How many instructions back a result is looked for.
const REUSE_WINDOW: u32 = 40;

impl<I: RiscSelect> Select for I {
    type Recipe = Constant;

    const SPLITS_CONDITIONS: bool = I::BRANCHES_ARE_CHEAP;

    fn class(_: Cpu, ty: Type) -> RegClass {
        if ty.is_vector() || ty.scalar.is_float() { VECTOR } else { GENERAL }
    }

    fn constant(selector: &mut Selector<I>, ty: Type, bits: Bits) -> VReg {
        let made = selector.any_constant(ty, bits);
        selector.in_register(made)
    }

    fn image(scalar: Scalar, bits: Bits) -> u64 {
        match scalar.size() {
            4 if I::EXTENDS_WORDS => Scalar::I32.wrap(bits),
            ..8 if !I::EXTENDS_WORDS => (bits as u32).into(),
            _ => bits,
        }
    }

    fn follow_recipe(selector: &mut Selector<I>, constant: Constant, result: VReg) {
        selector.operand(Operand::reg_def(result));
        selector.append(Kind::Machine(Instruction::Constant(constant)));
    }

    fn compute(selector: &mut Selector<I>, value: Value) -> VReg {
        let inst = selector.inst(value);
        let operand = inst.args.first().map_or(inst.ty, |&first| selector.ty(first));
        let is_general = selector.class(inst.ty) == GENERAL && selector.class(operand) == GENERAL;
        selector.note_type(inst.ty);
        let result = match inst.op {
            Op::Load(_) => selector.load_as(value, inst.ty),
            Op::Imm | Op::Within(_) => selector.extended(inst.args[0]),
            Op::Convert | Op::Bitcast if is_general => selector.resize_integer(value, inst.args[0]),
            _ if is_general => I::integer_operation(selector, value),
            _ => I::float_operation(selector, value),
        };
        selector.in_register(result)
    }

    fn store(selector: &mut Selector<I>, store: Value, address: Address) {
        selector.store_at(store, address);
    }

    fn fill(selector: &mut Selector<I>, address: Address, value: Value, count: u32) {
        selector.fill_at(address, value, count);
    }

    fn nop(selector: &mut Selector<I>) {
        selector.append(Kind::Machine(Instruction::Word(Word::bare(I::NOP), Effect::Other)));
    }

    fn condition(selector: &mut Selector<I>, value: Value) -> Branch {
        I::branch_on(selector, value)
    }

    fn mask_argument(selector: &mut Selector<I>, mask: Value, param: Value) -> VReg {
        let mask = I::resized_mask(selector, mask, param);
        selector.in_register(mask)
    }

    fn variadic_copies(selector: &mut Selector<I>, args: &[Value]) -> Vec<VReg> {
        I::copies_for_variadics(selector, args).into_iter().map(|copy| selector.in_register(copy)).collect()
    }

    /// Not every ABI says what lies above a narrow result.
    fn call_result(selector: &mut Selector<I>, ty: Type, returned: VReg) -> VReg {
        if returned.class() != GENERAL || ty.size() == 8 {
            return returned;
        }
        let extended = I::extend(selector, Reg::Operand(returned), ty.scalar, false);
        selector.in_register(extended)
    }

    fn peephole(function: &mut mir::Function<I>, mut aliases: Aliases) {
        drop_repeats(function, &mut aliases, REUSE_WINDOW, Instruction::effect);
        let mut blocks: Vec<_> = function.blocks.iter().map(|it| function.insts[indices(&it.insts)].to_vec()).collect();
        hoist::constants(function, &mut blocks, &mut aliases);
        aliases.resolve_all(&mut function.operands);
        function.insts.clear();
        for (block, mut insts) in blocks.into_iter().enumerate() {
            I::schedule(&mut insts, &function.operands);
            let start = function.insts.len() as u32;
            function.insts.extend(insts);
            function.blocks[block].insts = start..function.insts.len() as u32;
        }
        aliases.apply(function);
    }
}
