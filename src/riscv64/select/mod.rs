//! The choice of RISC-V instructions.
//!
//! An integer of 8 or 16 bits is extended by its own signedness, and one of 32 bits always by its top bit, as the
//! convention has it. There are no flags: a branch compares two registers, and a select is a branch over a move.

mod bits;
mod condition;
mod float;
mod integer;

use super::isa::*;
use super::machine::Riscv64;
use crate::backend::risc::{Branch, Reg, RiscSelect};
use crate::backend::select::{self, Select};
use crate::l0::{Type, Value};
use crate::scalar::{Bits, Scalar};

type Selector<'a> = select::Selector<'a, Riscv64>;

/// The general registers in which C takes arguments.
const C_ARGUMENTS: usize = 8;

impl RiscSelect for Riscv64 {
    const WORD: u32 = 8;
    const BRANCHES_ARE_CHEAP: bool = true;
    const EXTENDS_WORDS: bool = true;

    fn immediate(selector: &mut Selector, ty: Type, bits: Bits) -> Option<Reg> {
        (bits == 0).then(|| selector.floating(FMV_IN | precision(ty.size()), &[Reg::Zero]))
    }

    fn extend(selector: &mut Selector, raw: Reg, scalar: Scalar, is_wide: bool) -> Reg {
        if scalar.size() == 4 && (scalar.is_signed() || !is_wide) {
            selector.general(ADDI | ON_WORDS, &[raw])
        } else if !scalar.is_signed() && (scalar.size() == 1 || selector.is_in_hot_loop()) {
            selector.with_constant([ANDI, AND], raw, scalar.unsigned().greatest() as i64)
        } else {
            let high = selector.shift_by(SLLI, raw, 64 - scalar.bits());
            selector.shift_by(if scalar.is_signed() { SRAI } else { SRLI }, high, 64 - scalar.bits())
        }
    }

    fn add_index(selector: &mut Selector, base: Reg, index: Value, shift: u8) -> Reg {
        let index = selector.extended(index);
        let offset = selector.shift_by(SLLI, index, shift.into());
        selector.general(ADD, &[offset, base])
    }

    fn integer_operation(selector: &mut Selector, value: Value) -> Reg {
        selector.integer(value)
    }

    fn float_operation(selector: &mut Selector, value: Value) -> Reg {
        selector.float(value)
    }

    fn branch_on(selector: &mut Selector, value: Value) -> Branch {
        let test = selector.test(value);
        selector.branch_if(test)
    }

    /// A variadic function takes floats in general registers. Only those that follow all the integers can be in both.
    fn copies_for_variadics(selector: &mut Selector, args: &[Value]) -> Vec<Reg> {
        let integers = args.iter().take_while(|&&arg| !selector.scalar(arg).is_float()).count();
        let floats = &args[integers..];
        if integers == 0 || floats.iter().any(|&arg| selector.scalar(arg) != Scalar::F64) {
            return Vec::new();
        }
        let copy = |&float: &Value| {
            let float = selector.low(float);
            selector.general(FMV_OUT | DOUBLE, &[float])
        };
        floats.iter().take(C_ARGUMENTS - integers).map(copy).collect()
    }
}

impl Selector<'_> {
    /// The first word if the number can be its immediate, and else the second.
    fn with_constant(&mut self, [immediate, register]: [u32; 2], first: Reg, number: i64) -> Reg {
        match IMMEDIATE.put(number) {
            Some(field) => self.general(immediate | field, &[first]),
            None => {
                let second = self.number(number as u64);
                self.general(register, &[first, second])
            }
        }
    }

    /// A shift on words extends its result even if it moves nothing.
    fn shift_by(&mut self, word: u32, operand: Reg, count: u32) -> Reg {
        if count == 0 && word & ON_WORDS == 0 { operand } else { self.general(word | count << 20, &[operand]) }
    }

    /// A constant as its register would hold it.
    fn image_of(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| Riscv64::image(self.scalar(value), bits) as i64)
    }
}
