//! The choice of AArch64 instructions.

mod condition;
mod float;
mod integer;
mod operands;
mod vector;

use regalloc2::Operand;

use super::isa::*;
use super::machine::Aarch64;
use super::{immediates, pairs};
use crate::backend::mir::Inst;
use crate::backend::risc::{Branch, Reg, RiscSelect};
use crate::backend::select;
use crate::l0::{Op, Type, Value};
use crate::scalar::{Bits, Scalar};

type Selector<'a> = select::Selector<'a, Aarch64>;

impl RiscSelect for Aarch64 {
    const WORD: u32 = 4;

    fn immediate(selector: &mut Selector, ty: Type, bits: Bits) -> Option<Reg> {
        let word = match ty.scalar {
            _ if bits == 0 => V_ZEROS,
            scalar if !ty.is_vector() => {
                FMOV_IMMEDIATE | precision(ty.size()) | immediates::float(scalar.to_float(bits))?
            }
            scalar if bits == scalar.wrap(u64::MAX) => V_ONES,
            scalar if scalar.size() == 4 && bits < 256 => V_MOVI | (bits as u32 >> 5) << 16 | (bits as u32 & 31) << 5,
            _ => return None,
        };
        Some(selector.floating(word, &[]))
    }

    fn extend(selector: &mut Selector, raw: Reg, scalar: Scalar, is_wide: bool) -> Reg {
        match (scalar.size(), is_wide && scalar.is_signed()) {
            (4, false) => selector.general(MOV, &[Reg::Zero, raw]),
            (_, fills_all) => {
                selector.general(extract(if fills_all { 8 } else { 4 }, scalar.is_signed(), 0, scalar.bits()), &[raw])
            }
        }
    }

    fn add_index(selector: &mut Selector, base: Reg, index: Value, shift: u8) -> Reg {
        let (word, index) = match selector.widening(index).filter(|_| shift <= 4) {
            Some((narrow, fields)) => (ADD_EXTENDED | fields, narrow),
            None => (ADD, index),
        };
        let sources = [base, if word == ADD { selector.extended(index) } else { selector.low(index) }];
        selector.general(word | WIDE | u32::from(shift) << 10, &sources)
    }

    fn integer_operation(selector: &mut Selector, value: Value) -> Reg {
        selector.integer(value)
    }

    fn float_operation(selector: &mut Selector, value: Value) -> Reg {
        let inst = selector.inst(value);
        match (inst.op, &inst.args[..]) {
            (Op::Bitcast, &[a]) => selector.bitcast(value, a),
            (_, &[a, ..]) if inst.ty.is_vector() || selector.ty(a).is_vector() => selector.vector(value),
            _ => selector.float(value),
        }
    }

    fn branch_on(selector: &mut Selector, value: Value) -> Branch {
        selector.branch_on(value)
    }

    fn resized_mask(selector: &mut Selector, mask: Value, param: Value) -> Reg {
        selector.mask(mask, selector.mask_width(param))
    }

    fn schedule(insts: &mut [Inst<Aarch64>], operands: &[Operand]) {
        pairs::gather(insts, operands);
    }
}
