//! The choice of x86-64 instructions.

mod bit_fields;
mod condition;
mod constants;
mod flags;
mod float;
mod forms;
mod integer;
mod memory;
mod vector;

use regalloc2::{RegClass, VReg};

use self::constants::Recipe;
use self::forms::Selector;
use super::isa::register::{GENERAL, MASK, VECTOR};
use super::isa::{Base, Condition, Memory, Rm};
use super::machine::{Form, Template, X64};
use crate::backend::mir;
use crate::backend::select::{Aliases, Effect, Select, drop_repeats};
use crate::l0::{Address, Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::Cpu;

/// How many instructions back the result of a vector instruction is looked for.
const REUSE_WINDOW: u32 = 20;

/// Only vector instructions are worth reusing, and `flags` sees to comparisons.
fn effect(Template { form, instruction }: &Template) -> Effect {
    let reads_constants = matches!(instruction.rm, Rm::Register(_) | Rm::Memory(Memory { base: Base::Symbol(_), .. }));
    let is_pure = *form == Form::Plain && reads_constants && instruction.operation.opcode.is_simd();
    if is_pure { Effect::None } else { Effect::Other }
}

impl Select for X64 {
    type Recipe = Recipe;

    const MAX_EARLY_CONSTANTS: usize = 2;

    fn class(cpu: Cpu, ty: Type) -> RegClass {
        match (ty.is_vector(), ty.scalar) {
            (true, Scalar::Bool) if cpu >= Cpu::V4 => MASK,
            (true, _) | (_, Scalar::F32 | Scalar::F64) => VECTOR,
            _ => GENERAL,
        }
    }

    fn constant(selector: &mut Selector, ty: Type, bits: Bits) -> VReg {
        if ty.is_vector() {
            selector.vector_constant(ty, bits)
        } else if ty.scalar.is_float() {
            selector.float_constant(ty.scalar, bits)
        } else {
            selector.integer_constant(X64::image(ty.scalar, bits))
        }
    }

    fn follow_recipe(selector: &mut Selector, recipe: Recipe, result: VReg) {
        selector.define_constant(recipe, result);
    }

    fn compute(selector: &mut Selector, value: Value) -> VReg {
        let inst = selector.inst(value);
        let operand = inst.args.first().map_or(inst.ty, |&first| selector.ty(first));
        match inst.op {
            Op::Load(address) => selector.load(value, address),
            Op::CpuLevel => {
                let (result, _) = selector.write(GENERAL);
                selector.pseudo(Form::CpuLevel);
                result
            }
            Op::Imm if inst.ty.is_vector() => selector.vector_constant_here(inst.args[0]),
            Op::Imm => selector.register(inst.args[0]),
            _ if inst.ty.is_vector() || operand.is_vector() => selector.vector(value),
            Op::Compare(_) => selector.materialise(value, false, selector.is_wanted_extended(value)),
            _ if inst.ty.scalar.is_float() || operand.scalar.is_float() => selector.float(value),
            _ => selector.integer(value),
        }
    }

    fn store(selector: &mut Selector, store: Value, address: Address) {
        selector.store(store, address);
    }

    fn fill(selector: &mut Selector, address: Address, value: Value, count: u32) {
        selector.fill(address, value, count);
    }

    fn nop(selector: &mut Selector) {
        selector.pseudo(Form::Plain);
    }

    fn condition(selector: &mut Selector, value: Value) -> Condition {
        selector.condition(value)
    }

    fn mask_argument(selector: &mut Selector, mask: Value, param: Value) -> VReg {
        selector.mask(mask, selector.mask_width(param))
    }

    /// C leaves the bits above a narrow result undefined.
    fn call_result(selector: &mut Selector, ty: Type, returned: VReg) -> VReg {
        match returned.class() {
            GENERAL if ty.size() < 8 => selector.extend(returned.into(), ty.scalar, false),
            _ => returned,
        }
    }

    fn peephole(function: &mut mir::Function<X64>, mut aliases: Aliases) {
        if function.widest > 8 {
            drop_repeats(function, &mut aliases, REUSE_WINDOW, effect);
        }
        aliases.apply(function);
        flags::reuse(function);
    }
}
