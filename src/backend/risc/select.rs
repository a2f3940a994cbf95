//! The part of selection that does not depend on which instructions there are.
//!
//! An integer narrower than the target's [`WORD`](RiscSelect::WORD) is extended in its register, and a bool is 0 or 1.
//! Where no user cares about the bits above a value, they are left as they fall.

use regalloc2::{Operand, RegClass, VReg};

use super::build::Reg;
use super::encode::RiscEncode;
use super::instruction::{Branch, Constant, Effect, Instruction, Word};
use super::{hoist, reuse};
use crate::backend::mir::{self, Inst, Kind, indices};
use crate::backend::registers::{GENERAL, VECTOR};
use crate::backend::select::{Aliases, Select, Selector};
use crate::l0::{Address, Op, Type, Value};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};
use crate::target::Cpu;

/// A target's choice of words. Each function appends them in the order in which they run.
pub trait RiscSelect: RiscEncode {
    /// The fewest bytes of a register that comparisons and logic work on.
    const WORD: u32;
    /// As [`Select::SPLITS_CONDITIONS`].
    const BRANCHES_ARE_CHEAP: bool = false;

    /// All the bits of the register that holds an integer or a bool.
    fn image(scalar: Scalar, bits: Bits) -> u64;

    /// A float, or a vector with these bits in each lane, if that needs no load.
    fn immediate(selector: &mut Selector<Self>, ty: Type, bits: Bits) -> Option<Reg>;

    /// Puts right the bits above a scalar: as a register holds it or, if `is_wide`, as a 64-bit integer has them.
    fn extend(selector: &mut Selector<Self>, raw: Reg, scalar: Scalar, is_wide: bool) -> Reg;

    /// `base + (index << shift)`, for an index that is in range if it `is_small`.
    fn add_index(selector: &mut Selector<Self>, base: Reg, index: Value, shift: u8, is_small: bool) -> Reg;

    /// Computes a scalar from integers or bools, unless it only resizes one.
    fn integer_operation(selector: &mut Selector<Self>, value: Value) -> Reg;

    /// Computes a float or a vector, or from one.
    fn float_operation(selector: &mut Selector<Self>, value: Value) -> Reg;

    /// As [`Select::condition`].
    fn branch_on(selector: &mut Selector<Self>, value: Value) -> Branch;

    /// As [`Select::block_argument`], for a mask.
    fn mask_argument(selector: &mut Selector<Self>, arg: Value, _param: Value) -> Reg {
        selector.low(arg)
    }

    /// Improves the order of a block's instructions.
    fn schedule(_: &mut [Inst<Self>], _: &[Operand]) {}
}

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

    fn register_image(ty: Type, bits: Bits) -> Option<u64> {
        (!ty.is_vector() && !ty.scalar.is_float()).then(|| I::image(ty.scalar, bits))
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
        selector.append(Kind::Machine(Instruction::Word(Word::bare(I::NOP), Effect::Marks)));
    }

    fn condition(selector: &mut Selector<I>, value: Value) -> Branch {
        I::branch_on(selector, value)
    }

    fn block_argument(selector: &mut Selector<I>, arg: Value, param: Value) -> VReg {
        if selector.ty(arg).is_mask() {
            let mask = I::mask_argument(selector, arg, param);
            selector.in_register(mask)
        } else if selector.needs_only_low_bits(param) {
            selector.low_bits(arg)
        } else {
            selector.register(arg)
        }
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
        let mut blocks: Vec<_> = function.blocks.iter().map(|it| function.insts[indices(&it.insts)].to_vec()).collect();
        let dominators = reuse::dominators(function);
        reuse::drop_repeats(function, &dominators, &mut blocks, &mut aliases);
        hoist::constants(function, &dominators, &mut blocks, &mut aliases);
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

impl<I: RiscSelect> Selector<'_, I> {
    /// Asks for a value, whatever lies above it in its register.
    pub fn low(&mut self, value: Value) -> Reg {
        match self.constant(value) {
            Some(bits) => self.any_constant(self.ty(value), bits),
            None => Reg::Operand(self.low_bits(value)),
        }
    }

    /// Asks for a value with all of its register right.
    pub fn extended(&mut self, value: Value) -> Reg {
        self.want_extended(value);
        self.low(value)
    }

    /// Asks for a value of which at least `size` bytes are right.
    pub fn right_to(&mut self, size: u32, value: Value) -> Reg {
        if self.ty(value).size() < size { self.extended(value) } else { self.low(value) }
    }

    /// Asks for a value that will be compared.
    pub fn exact(&mut self, value: Value) -> Reg {
        self.right_to(I::WORD, value)
    }

    pub fn want_extended(&mut self, value: Value) {
        self.usage.values[value].is_wanted_extended = true;
    }

    /// Asks that the operands whose upper bits pass into those of `value` have them right, if anyone cares.
    pub fn pass_extension(&mut self, value: Value, operands: [Value; 2]) {
        if self.ty(value).size() < I::WORD && self.is_wanted_extended(value) {
            operands.into_iter().for_each(|operand| self.want_extended(operand));
        }
    }

    /// Where extended operands give a narrow result that is, asks for those rather than [wrapping](Self::wrapped) it.
    pub fn avoid_wrapping(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let can_be_exact =
            matches!(op, BinaryOp::AddWrap | BinaryOp::SubWrap | BinaryOp::MulWrap | BinaryOp::ShiftLeft);
        if can_be_exact && self.must_wrap(value) && self.is_exact(op, a, b) {
            [a, b].into_iter().for_each(|operand| self.want_extended(operand));
            self.usage.values[value].is_wanted_extended = false;
        }
    }

    /// Whether a user cares about the bits above a result of 8 or 16 bits.
    pub fn must_wrap(&self, value: Value) -> bool {
        self.ty(value).size() < 4 && self.is_wanted_extended(value)
    }

    /// Puts those right.
    pub fn wrapped(&mut self, value: Value, raw: Reg) -> Reg {
        if self.must_wrap(value) { I::extend(self, raw, self.scalar(value), false) } else { raw }
    }

    /// What a constant adds to a sum. One that will be wrapped anyway may as well be small.
    pub fn addend(&self, sum: Value, constant: Value) -> Option<i64> {
        let (scalar, bits) = (self.scalar(constant), self.constant(constant)?);
        let wraps = scalar.size() >= 4 || self.must_wrap(sum) || !self.is_wanted_extended(constant);
        Some(if wraps { Scalar::integer(scalar.size(), true).wrap(bits) } else { bits } as i64)
    }

    /// Whether the instruction in hand had best compute a cheap operand itself, since no later one needs it.
    pub fn is_fusable(&self, value: Value) -> bool {
        self.is_near(value) && self.usage.values[value].register == VReg::invalid()
    }

    /// An integer of 32 or 64 bits without the conversions that change only its signedness.
    pub fn same_bits(&self, mut value: Value) -> Value {
        while let Some((operand, _)) = self.operands_of(value, Op::Convert).filter(|_| self.is_fusable(value))
            && self.class(self.ty(value)) == GENERAL
            && self.scalar(value).size() >= 4
            && self.scalar(operand).is_integer()
            && self.scalar(operand).size() == self.scalar(value).size()
        {
            value = operand;
        }
        value
    }

    /// The two operands of a commutative operation, with any constant last.
    pub fn constant_last(&self, a: Value, b: Value) -> (Value, Value) {
        if self.constant(a).is_some() { (b, a) } else { (a, b) }
    }

    /// A comparison that is better done here than read from a register, with any constant last.
    pub fn fused_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        self.ordered_comparison(value).filter(|_| self.is_fusable(value))
    }

    pub fn ordered_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        let (comparison, a, b) = self.function.as_comparison(value)?;
        Some(if self.constant(a).is_some() { (comparison.swapped(), b, a) } else { (comparison, a, b) })
    }

    /// The ways to write a comparison with an integer constant, beginning with one that compares with zero.
    pub fn bounds(&self, comparison: Comparison, constant: Value) -> impl Iterator<Item = (Comparison, Bits)> + use<I> {
        use Comparison::*;
        let (scalar, bound) = (self.scalar(constant), self.function.as_integer(constant));
        let neighbour = bound.and_then(|bound| match comparison {
            Lt => Some((Le, bound - 1)),
            Le => Some((Lt, bound + 1)),
            Gt => Some((Ge, bound + 1)),
            Ge => Some((Gt, bound - 1)),
            Eq | Ne => None,
        });
        let mut forms = [bound.map(|bound| (comparison, bound)), neighbour.filter(|&(_, it)| scalar.holds(it))];
        forms.sort_by_key(|form| form.is_none_or(|(_, bound)| bound != 0));
        forms.into_iter().flatten().map(move |(comparison, bound)| match (comparison, bound) {
            (Gt, 0) if !scalar.is_signed() => (Ne, 0),
            (Le, 0) if !scalar.is_signed() => (Eq, 0),
            _ => (comparison, bound as Bits),
        })
    }

    /// The operand, if this is `max(operand, -operand)` of signed integers that fill their lanes or registers.
    pub fn as_magnitude(&self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let negates = |&(a, b): &(Value, Value)| {
            let difference = self.operands_of(b, Op::Binary(BinaryOp::SubWrap));
            difference.is_some_and(|(zero, x)| x == a && self.constant(zero) == Some(0))
        };
        let applies = op == BinaryOp::Max && matches!(self.scalar(a), Scalar::I32 | Scalar::I64);
        [(a, b), (b, a)].into_iter().find(negates).map(|(a, _)| a).filter(|_| applies)
    }

    /// For a checked sum: whether it may overwrite the last copy of a field, which a debugger should show at a fault.
    pub fn overwrites_field(&self, a: Value, b: Value) -> bool {
        self.usage.values[a].is_field && self.dies_here(a) && a != b
    }

    fn resize_integer(&mut self, value: Value, operand: Value) -> Reg {
        let (from, to) = (self.scalar(operand), self.scalar(value));
        if to.size() <= from.size() && !self.is_wanted_extended(value) || from.size() == 8 && to.size() == 8 {
            return self.low(operand);
        }
        if to.size() == 8 && self.is_foldable_load(operand) {
            return self.load_as(operand, to.into());
        }
        let is_free = match to.size() {
            8 => I::image(from, from.wrap(u64::MAX)) == from.wrap(u64::MAX),
            4 => from.size() <= 4,
            _ => to.holds_all(from),
        };
        if is_free || self.is_at_most(operand, to.greatest().min(i32::MAX.into())) {
            return self.extended(operand);
        }
        let (scalar, raw) =
            if to.size() == 8 { (from, self.low(operand)) } else { (to, self.right_to(to.size(), operand)) };
        I::extend(self, raw, scalar, to.size() == 8)
    }
}
