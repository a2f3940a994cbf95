//! What a target says of which instructions to use.

use regalloc2::Operand;

use super::encode::RiscEncode;
use super::instruction::{Branch, Reg};
use crate::backend::mir::Inst;
use crate::backend::select::Selector;
use crate::l0::{Type, Value};
use crate::scalar::{Bits, Scalar};

/// A target's choice of words. Each function appends them in the order in which they run.
pub trait RiscSelect: RiscEncode {
    /// The fewest bytes of a register that comparisons and logic work on.
    const WORD: u32;
    /// As [`Select::SPLITS_CONDITIONS`](crate::backend::select::Select::SPLITS_CONDITIONS).
    const BRANCHES_ARE_CHEAP: bool = false;
    /// Whether an integer of 32 bits has its top bit throughout the upper half of its register, rather than zeros.
    const EXTENDS_WORDS: bool = false;

    /// A float, or a vector with these bits in each lane, if that needs no load.
    fn immediate(selector: &mut Selector<Self>, ty: Type, bits: Bits) -> Option<Reg>;

    /// Puts right the bits above a scalar: as a register holds it or, if `is_wide`, as a 64-bit integer has them.
    fn extend(selector: &mut Selector<Self>, raw: Reg, scalar: Scalar, is_wide: bool) -> Reg;

    /// `base + (index << shift)`, with all of the index's register.
    fn add_index(selector: &mut Selector<Self>, base: Reg, index: Value, shift: u8) -> Reg;

    /// Computes a scalar from integers or bools, unless it only resizes one.
    fn integer_operation(selector: &mut Selector<Self>, value: Value) -> Reg;

    /// Computes a float or a vector, or from one.
    fn float_operation(selector: &mut Selector<Self>, value: Value) -> Reg;

    /// As [`Select::condition`](crate::backend::select::Select::condition).
    fn branch_on(selector: &mut Selector<Self>, value: Value) -> Branch;

    /// As [`Select::mask_argument`](crate::backend::select::Select::mask_argument).
    fn resized_mask(selector: &mut Selector<Self>, mask: Value, _param: Value) -> Reg {
        selector.low(mask)
    }

    /// As [`Select::variadic_copies`](crate::backend::select::Select::variadic_copies).
    fn copies_for_variadics(_: &mut Selector<Self>, _args: &[Value]) -> Vec<Reg> {
        Vec::new()
    }

    /// Improves the order of a block's instructions.
    fn schedule(_: &mut [Inst<Self>], _: &[Operand]) {}
}
