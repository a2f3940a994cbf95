//! Lets the fields of one element of an array share a multiplication. An index counts scalars, so a struct of 28 bytes
//! has the indices `i * 7`, `i * 14` and `i * 28`. The larger become shifts of the least, which an address does for free.

use rustc_hash::FxHashMap;

use super::edit::rewrite;
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Function, Inst, Op, Value};
use crate::scalar::BinaryOp::{MulWrap, ShiftLeft};

pub const PASS: Pass = Pass { name: "share-strides", requires: &[], preserves: CONTROL_FLOW, run };

/// The sizes of scalars differ by no more than this.
const MAX_SHIFT: u32 = 3;

/// A product's operand with the odd part of its constant factor, and the exponent of the rest.
fn factors(function: &Function, value: Value) -> Option<((Value, u64), u32)> {
    let (Op::Binary(MulWrap), &[operand, factor]) = (function[value].op, &function[value].args[..]) else {
        return None;
    };
    let factor = function.as_constant(factor).filter(|&factor| factor > 0 && !function[value].ty.is_vector())?;
    Some(((operand, factor >> factor.trailing_zeros()), factor.trailing_zeros()))
}

fn run(function: &mut Function, _: &Facts, _: &mut Context) -> bool {
    let (mut least, mut differ) = (FxHashMap::default(), false);
    for (family, exponent) in function.insts().filter_map(|inst| factors(function, inst)) {
        let known = least.entry(family).or_insert(exponent);
        (differ, *known) = (differ || *known != exponent, exponent.min(*known));
    }
    let wants = |inst: &Inst| inst.op == Op::Binary(MulWrap);
    differ
        && rewrite(function, function.blocks.indices(), wants, |b, inst| {
            let (family @ (operand, odd), exponent) = factors(b.function, inst)?;
            let shared = *least.get(&family)?;
            let shift = exponent.checked_sub(shared).filter(|shift| (1..=MAX_SHIFT).contains(shift))?;
            let product = b.binary_with(MulWrap, operand, odd << shared);
            Some(b.binary_with(ShiftLeft, product, shift))
        })
}
