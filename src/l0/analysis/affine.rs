//! Takes indices and pointers apart into a value, a scale and a constant, so that accesses can be compared and
//! addressing modes filled.

use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::{Add, AddWrap, Mul, MulWrap, ShiftLeft, Sub};

/// How many instructions back a value is followed.
const MAX_DEPTH: usize = 32;

/// `base * scale + offset`, in some number of low bits. The base may be of another type than the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Affine {
    pub base: Value,
    pub scale: u64,
    pub offset: u64,
}

impl Affine {
    /// Every way to write a value so, modulo 2^`bits`, from the value itself inwards by one instruction at a time.
    pub fn forms(function: &Function, value: Value, bits: u32) -> impl Iterator<Item = Affine> {
        let is_wide = move |value: Value| {
            let ty = function[value].ty.scalar;
            ty.is_integer() && ty.bits() >= bits
        };
        let inwards = move |outer: &Affine| {
            let inst = &function[outer.base];
            let constant = || function.as_constant(inst.args[1]);
            let (factor, addend) = match inst.op {
                Op::Within(_) | Op::Index(_) | Op::Convert => (1, 0),
                Op::Binary(Add | AddWrap) => (1, constant()?),
                Op::Binary(Sub) => (1, constant()?.wrapping_neg()),
                Op::Binary(Mul | MulWrap) => (constant()?, 0),
                Op::Binary(ShiftLeft) => (1 << constant().filter(|&count| count < inst.ty.scalar.bits().into())?, 0),
                _ => return None,
            };
            is_wide(inst.args[0]).then(|| Affine {
                base: inst.args[0],
                scale: outer.scale.wrapping_mul(factor),
                offset: outer.offset.wrapping_add(outer.scale.wrapping_mul(addend)),
            })
        };
        let whole = is_wide(value).then_some(Affine { base: value, scale: 1, offset: 0 });
        std::iter::successors(whole, inwards).take(MAX_DEPTH)
    }

    /// The forms that only add a constant to their base.
    pub fn shifts(function: &Function, value: Value, bits: u32) -> impl Iterator<Item = Affine> {
        Affine::forms(function, value, bits).take_while(|form| form.scale == 1)
    }
}
