//! The choice of x86-64 instructions.
//!
//! An integer of up to 32 bits is extended to 32 by its own signedness, and the upper half of its register is zero; a
//! bool is 0 or 1. Most conversions are then free. Where no user cares about the bits above a value, they are left as
//! they fall.

mod bit_fields;
mod condition;
mod constants;
mod flags;
mod float;
mod forms;
mod integer;
mod memory;
mod repeats;
mod vector;

use regalloc2::{RegClass, VReg};

use self::constants::Recipe;
use self::forms::Selector;
use super::isa::Condition;
use super::isa::register::{GENERAL, MASK, VECTOR};
use super::machine::{Form, X64};
use crate::backend::mir;
use crate::backend::select::{Aliases, Select};
use crate::l0::{Address, Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::Cpu;

fn integer_image(ty: Type, bits: Bits) -> u64 {
    if ty.size() < 8 { (bits as u32).into() } else { bits }
}

impl Select for X64 {
    type Recipe = Recipe;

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
            selector.integer_constant(integer_image(ty, bits))
        }
    }

    fn register_image(ty: Type, bits: Bits) -> Option<u64> {
        (!ty.is_vector() && !ty.scalar.is_float()).then(|| integer_image(ty, bits))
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

    fn block_argument(selector: &mut Selector, arg: Value, param: Value) -> VReg {
        if selector.is_mask(arg) {
            selector.mask(arg, selector.mask_width(param))
        } else if selector.needs_only_low_bits(param) {
            selector.low_bits(arg)
        } else {
            selector.register(arg)
        }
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
            repeats::drop_repeats(function, &mut aliases);
        }
        aliases.apply(function);
        flags::reuse(function);
    }
}
