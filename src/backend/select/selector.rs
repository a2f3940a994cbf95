//! The state of selection, what a target adds to it, and the questions that it answers for one.

use regalloc2::{Operand, PReg, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::usage::Usage;
use crate::backend::flow::ControlFlow;
use crate::backend::mir::{self, Isa, Kind, OperandIndex, Site};
use crate::backend::pool::Pool;
use crate::l0::{self, Address, Block, Inst, Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::{Cpu, OptLevel};

/// A target's choice of instructions. Each function appends them in the order in which they run.
pub trait Select: Isa {
    /// How to make a constant that is worth keeping in a register throughout a loop.
    type Recipe: Copy + PartialEq;

    /// Whether a compound condition is better as several jumps even if nothing is known of their directions.
    const SPLITS_CONDITIONS: bool = false;

    /// The most constants that are made before a branch so that one arm is empty. The other arm pays for each.
    const MAX_EARLY_CONSTANTS: usize = 0;

    fn class(cpu: Cpu, ty: Type) -> RegClass;

    fn constant(selector: &mut Selector<Self>, ty: Type, bits: Bits) -> VReg;

    /// All 64 bits of the register that holds an integer or a bool. Unless a target says otherwise, one of up to 32
    /// bits is extended to 32 by its own signedness, and the upper half is zero.
    fn image(scalar: Scalar, bits: Bits) -> u64 {
        if scalar.size() < 8 { (bits as u32).into() } else { bits }
    }

    fn follow_recipe(selector: &mut Selector<Self>, recipe: Self::Recipe, result: VReg);

    /// Computes a value that is no call, parameter or constant.
    fn compute(selector: &mut Selector<Self>, value: Value) -> VReg;

    fn store(selector: &mut Selector<Self>, store: Value, address: Address);

    fn fill(selector: &mut Selector<Self>, address: Address, value: Value, count: u32);

    fn nop(selector: &mut Selector<Self>);

    /// Prepares to branch on a bool. The registers that the branch itself compares, if any, become the first operands
    /// of the instruction in hand, and nothing may be appended before that instruction.
    fn condition(selector: &mut Selector<Self>, value: Value) -> Self::Condition;

    /// Asks for a mask in the form in which a block's parameter holds it.
    fn mask_argument(selector: &mut Selector<Self>, mask: Value, param: Value) -> VReg;

    /// What a C function gets after its arguments, since it may be variadic and look for them elsewhere.
    fn variadic_copies(_: &mut Selector<Self>, _args: &[Value]) -> Vec<VReg> {
        Vec::new()
    }

    /// A call's result in the form in which registers hold its type.
    fn call_result(selector: &mut Selector<Self>, ty: Type, returned: VReg) -> VReg;

    /// Improves the instructions once all are there, at `-O2`. It applies the aliases on the way.
    fn peephole(function: &mut mir::Function<Self>, aliases: Aliases) {
        aliases.apply(function);
    }
}

pub struct Selector<'a, I: Select> {
    pub core: &'a l0::Core,
    pub function: &'a l0::Function,
    pub level: OptLevel,
    pub flow: &'a ControlFlow,
    pub usage: Usage,
    pub pool: &'a mut Pool,
    /// Its instructions are in reverse until the end.
    pub out: mir::Function<I>,
    pub at: Point<'a>,
    pub(super) aliases: Aliases,
    /// The constants of loops, by the block at whose end they are made.
    pub(super) hoisted: FxHashMap<Block, Vec<(I::Recipe, VReg)>>,
    /// By machine block, the constants that it makes for one of its arms, each with its register.
    pub(super) early_constants: FxHashMap<usize, Vec<(Value, VReg)>>,
    /// The first operand of the instruction in hand, which is the one that is being put together.
    pub(super) first_operand: usize,
    pub(super) unsupported: Option<Site>,
}

/// Where the instructions now being selected will run.
pub struct Point<'a> {
    pub block: Block,
    /// The machine block.
    pub piece: usize,
    pub site: Site,
    /// The block's earlier instructions.
    pub before: &'a [Value],
    /// How many of those write to memory.
    pub writes: u32,
    /// The `OnFault` that holds.
    pub exit: Option<Value>,
}

impl<'a, I: Select> Selector<'a, I> {
    pub fn inst(&self, value: Value) -> &'a Inst {
        &self.function[value]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.function[value].ty.scalar
    }

    pub fn constant(&self, value: Value) -> Option<Bits> {
        self.function.as_constant(value)
    }

    /// The two operands of a value, if it is that operation.
    pub fn operands_of(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = self.inst(value);
        (inst.op == op).then(|| (inst.args[0], inst.args[inst.args.len() - 1]))
    }

    pub fn class(&self, ty: Type) -> RegClass {
        I::class(self.out.cpu, ty)
    }

    pub fn fresh(&mut self, class: RegClass) -> VReg {
        self.aliases.fresh(class)
    }

    /// Notes that the instruction in hand is not canonical.
    pub fn refuse(&mut self) {
        self.unsupported = Some(self.at.site);
    }

    /// Refuses an instruction, and gives a stand-in for its result.
    pub fn unsupported(&mut self) -> VReg {
        self.refuse();
        self.fresh(RegClass::Float)
    }

    /// Asks for a value in a register.
    pub fn register(&mut self, value: Value) -> VReg {
        self.want_extended(value);
        self.low_bits(value)
    }

    pub fn want_extended(&mut self, value: Value) {
        self.usage.values[value].is_wanted_extended = true;
    }

    /// Asks for a value in a register whose other bits do not matter.
    pub fn low_bits(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if let Some(bits) = self.constant(value) {
            return I::constant(self, ty, bits);
        }
        if self.usage.values[value].register == VReg::invalid() {
            self.usage.values[value].register = self.fresh(self.class(ty));
        }
        self.usage.values[value].register
    }

    /// Whether a user has asked for a value with [`register`](Self::register).
    pub fn is_wanted_extended(&self, value: Value) -> bool {
        self.usage.values[value].is_wanted_extended
    }

    /// Whether the instruction in hand is a value's only user, and close enough to compute it itself.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.usage.values[value].uses == 1 && self.is_near(value)
    }

    /// Whether a value is of this block. Unoptimised code also keeps each line's work on that line.
    pub fn is_near(&self, value: Value) -> bool {
        let line = |origin| self.core.origins[origin].position.line;
        self.usage.values[value].block == self.at.block
            && (self.level.is_optimised() || line(self.inst(value).origin) == line(self.at.site.origin(self.function)))
    }

    /// The operands of a value, if it is that operation and can be folded.
    pub fn fold(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.operands_of(value, op).filter(|_| self.is_foldable(value))
    }

    /// Whether a value is a load that the instruction in hand can do itself.
    pub fn is_foldable_load(&self, value: Value) -> bool {
        self.inst(value).is_load() && self.is_foldable(value) && self.is_stable(value)
    }

    /// Whether an earlier load of this block would read the same here.
    pub fn is_stable(&self, load: Value) -> bool {
        self.at.writes <= self.usage.values[load].stable_for
    }

    /// A guess at whether this is the last use of a value, so that an instruction may overwrite it for free.
    pub fn dies_here(&self, value: Value) -> bool {
        let usage = &self.usage.values[value];
        self.constant(value).is_some()
            || usage.register == VReg::invalid()
                && self.flow.innermost_loop(usage.block) == self.flow.innermost_loop(self.at.block)
    }

    /// The bytes in each lane of a mask that nothing was compared for, if masks are held in vectors.
    pub fn default_mask_width(&self, ty: Type) -> u32 {
        (self.out.cpu.vector_size() / u32::from(ty.lanes)).clamp(4, 8)
    }

    pub fn mask_width(&self, mask: Value) -> u32 {
        match self.usage.values[mask].mask_width {
            width @ 4.. => width.into(),
            _ => self.default_mask_width(self.ty(mask)),
        }
    }

    /// Adds an operand to the instruction in hand.
    pub fn operand(&mut self, operand: Operand) -> OperandIndex {
        self.out.operands.push(operand);
        (self.out.operands.len() - 1 - self.first_operand) as OperandIndex
    }

    pub fn read(&mut self, register: VReg) -> OperandIndex {
        self.operand(Operand::reg_use(register))
    }

    pub fn read_fixed(&mut self, register: VReg, fixed: PReg) {
        self.operand(Operand::reg_fixed_use(register, fixed));
    }

    /// A result, which may get the register of an operand that dies.
    pub fn write(&mut self, class: RegClass) -> (VReg, OperandIndex) {
        let result = self.fresh(class);
        (result, self.operand(Operand::reg_def(result)))
    }

    pub fn write_fixed(&mut self, fixed: PReg) -> VReg {
        let result = self.fresh(fixed.class());
        self.operand(Operand::reg_fixed_def(result, fixed));
        result
    }

    /// A result that replaces `old` in its register.
    pub fn overwrite(&mut self, old: VReg) -> (VReg, OperandIndex) {
        let (result, reused) = (self.fresh(old.class()), self.read(old));
        (result, self.operand(Operand::reg_reuse_def(result, reused.into())))
    }

    /// Ends the instruction in hand.
    pub fn append(&mut self, kind: Kind<I>) {
        let first_operand = std::mem::replace(&mut self.first_operand, self.out.operands.len());
        let (first_operand, operand_count) = (first_operand as u32, (self.first_operand - first_operand) as u32);
        self.out.insts.push(mir::Inst { kind, first_operand, operand_count, site: self.at.site });
    }
}
