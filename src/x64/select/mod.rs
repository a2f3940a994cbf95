//! Instruction selection: canonical L0 to machine IR.
//!
//! It runs backwards, so every use of a value is seen before the value. A user either takes a value into its own
//! instruction or asks for it in a register, and a value that nobody asked for costs nothing.
//!
//! An integer of up to 32 bits is extended to 32 by its own signedness, and the upper half of its register is zero; a
//! bool is 0 or 1. Most conversions are then free. Where no user cares about the bits above a value, they are left as
//! they fall.

mod aliases;
mod bindings;
mod bounds;
mod condition;
mod constants;
mod control;
mod facts;
mod flags;
mod float;
mod forms;
mod integer;
mod memory;
mod plan;
mod repeats;
mod vector;

use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

use self::aliases::Aliases;
use self::constants::Hoisted;
use self::facts::Facts;
use self::plan::{Piece, Plan};
use super::isa::register::{GENERAL, MASK, RBX, RDI, VECTOR};
use super::isa::{Rm, Size};
use super::mir::{self, Source};
use super::pool::Pool;
use crate::l0::{self, Block, Inst, Op, Type, Value};
use crate::scalar::{Bits, Scalar};
use crate::target::{Cpu, OptLevel};

/// A register or memory, as an instruction's source.
type Operand = Rm<VReg>;

impl From<VReg> for Operand {
    fn from(register: VReg) -> Operand {
        Rm::Register(register)
    }
}

struct Selector<'a> {
    core: &'a l0::Core,
    function: &'a l0::Function,
    level: OptLevel,
    plan: &'a Plan,
    facts: Facts,
    pool: &'a mut Pool,
    /// Its instructions are in reverse until the end.
    out: mir::Function,
    aliases: Aliases,
    /// By the block at whose end they are loaded.
    hoisted: FxHashMap<Block, Vec<Hoisted>>,
    /// The first operand of the instruction that is being put together.
    first_operand: usize,
    at: Position<'a>,
    unsupported: Option<Source>,
}

/// Where in L0 the instructions now being selected will run.
struct Position<'a> {
    block: Block,
    source: Source,
    is_cold: bool,
    /// The block's earlier instructions.
    before: &'a [Value],
    /// How many of those write to memory.
    writes: u32,
    /// The `OnFault` that holds.
    exit: Option<Value>,
}

/// `has_externs` says whether anything that the function calls may reach C.
pub fn select(
    core: &l0::Core,
    function: &l0::Function,
    level: OptLevel,
    has_externs: bool,
    pool: &mut Pool,
) -> Result<mir::Function, String> {
    let (plan, blocks, loops) = Plan::new(function, level);
    let facts = Facts::new(&core.regions, function, &plan, level);
    let capacity = function.values.len() + plan.pieces.len();
    let out = mir::Function {
        cpu: function.cpu,
        blocks,
        insts: Vec::with_capacity(capacity),
        operands: Vec::with_capacity(2 * capacity),
        lists: Vec::new(),
        register_count: 0,
        loops,
        state: if has_externs && facts.has_calls { RBX } else { RDI },
        widest: Size::Qword,
        locals: 0..0,
        has_wide_locals: false,
    };
    let (block, source) = (Block::ENTRY, Source::Terminator(Block::ENTRY));
    let mut selector = Selector {
        core,
        function,
        level,
        plan: &plan,
        facts,
        pool,
        out,
        aliases: Aliases::with_capacity(capacity),
        hoisted: FxHashMap::default(),
        first_operand: 0,
        at: Position { block, source, is_cold: false, before: &[], writes: 0, exit: None },
        unsupported: None,
    };
    plan.pieces.iter().enumerate().rev().for_each(|(index, &piece)| selector.piece(index, piece));
    selector.finish()
}

impl<'a> Selector<'a> {
    fn piece(&mut self, index: usize, piece: Piece) {
        let (block, data) = (piece.block, &self.function[piece.block]);
        let facts::BlockFact { exit, writes } = self.facts.blocks[block];
        let (source, is_cold) = (Source::Terminator(block), self.out.blocks[index].is_cold);
        self.at = Position { block, source, is_cold, before: &data.insts, writes, exit };
        let start = self.out.insts.len();
        self.in_order(|this| this.end(index, piece.end));
        if piece.is_body {
            self.in_order(|this| this.load_hoisted(block));
            while let [before @ .., value] = self.at.before {
                (self.at.before, self.at.source) = (before, Source::Value(*value));
                self.at.writes -= u32::from(facts::writes_memory(self.inst(*value).op));
                self.in_order(|this| this.value(*value));
                if self.facts.values[*value].is_first_user {
                    self.sink_loads_to(*value);
                }
            }
            self.parameters(index, block);
        }
        self.out.blocks[index].insts = start as u32..self.out.insts.len() as u32;
    }

    /// Lets `select` give its instructions in the order in which they run.
    fn in_order(&mut self, select: impl FnOnce(&mut Self)) {
        let start = self.out.insts.len();
        select(self);
        self.out.insts[start..].reverse();
    }

    fn value(&mut self, value: Value) {
        let (inst, fact) = (self.inst(value), self.facts.values[value]);
        let is_needed = fact.register != VReg::invalid() || inst.has_effect();
        if !is_needed || fact.is_done {
            return;
        }
        if inst.ty == Type::NONE {
            return self.effect(value);
        }
        let result = self.result(value);
        if fact.register != VReg::invalid() {
            self.aliases.set(fact.register, result);
        }
    }

    /// Loads what an instruction is the first to use just before it, so that fewer registers are in use until then.
    fn sink_loads_to(&mut self, user: Value) {
        while let Some((load, _)) = self.facts.first_uses.pop_if(|&mut (_, first)| first == user) {
            if self.is_stable(load) {
                self.in_order(|this| this.value(load));
                self.facts.values[load].is_done = true;
            }
        }
    }

    fn effect(&mut self, value: Value) {
        let inst = self.inst(value);
        match inst.op {
            Op::Store(address) => self.store(value, address),
            Op::Fill(address, count) => self.fill(address, inst.args[0], count),
            Op::Guard(fault) => self.guard(inst.args[0], fault),
            Op::OnFault(_) => self.leave_exit(),
            Op::Call(_) | Op::CallExtern(_) => _ = self.call(value),
            Op::Bind(cell) if self.level == OptLevel::O2 => self.bind(cell, inst.args.first().copied()),
            Op::Bind(_) => {}
            Op::Nop => self.nop(),
            _ => self.refuse(),
        }
    }

    fn result(&mut self, value: Value) -> VReg {
        let inst = self.inst(value);
        let operand = inst.args.first().map_or(inst.ty, |&first| self.ty(first));
        match inst.op {
            Op::Load(address) => self.load(value, address),
            Op::Call(_) | Op::CallExtern(_) => self.call(value).unwrap_or_else(|| self.unsupported()),
            Op::CpuLevel => self.cpu_level(),
            Op::Imm if inst.ty.is_vector() => self.vector_constant_here(inst.args[0]),
            Op::Imm => self.register(inst.args[0]),
            _ if inst.ty.is_vector() || operand.is_vector() => self.vector(value),
            Op::Compare(_) => self.materialise(value, false),
            _ if inst.ty.scalar.is_float() || operand.scalar.is_float() => self.float(value),
            _ => self.integer(value),
        }
    }

    /// Puts the instructions in order, and gives each value's users the register that was defined for it.
    fn finish(mut self) -> Result<mir::Function, String> {
        if let Some(source) = self.unsupported {
            let what = match source {
                Source::Value(value) => format!("{:?} of type {}", self.inst(value).op, self.ty(value)),
                Source::Terminator(block) => format!("the end of `{}`", self.function[block].label),
            };
            return Err(format!("no instructions of {} were found for {what}", self.out.cpu.name()));
        }
        let total = self.out.insts.len() as u32;
        self.out.insts.reverse();
        for block in &mut self.out.blocks {
            block.insts = total - block.insts.end..total - block.insts.start;
        }
        if self.level == OptLevel::O2 {
            self.locate_bindings();
            if self.out.widest > Size::Qword {
                repeats::drop_repeats(&mut self.out, &mut self.aliases);
            }
        }
        self.aliases.apply(&mut self.out);
        if self.level == OptLevel::O2 {
            flags::reuse(&mut self.out);
        }
        Ok(self.out)
    }

    /// Notes that the instruction in hand is not canonical.
    fn refuse(&mut self) {
        self.unsupported = Some(self.at.source);
    }

    /// Refuses an instruction, and gives a stand-in for its result.
    fn unsupported(&mut self) -> VReg {
        self.refuse();
        self.fresh(VECTOR)
    }

    fn has(&self, cpu: Cpu) -> bool {
        self.out.cpu >= cpu
    }

    fn inst(&self, value: Value) -> &'a Inst {
        &self.function[value]
    }

    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    fn scalar(&self, value: Value) -> Scalar {
        self.function[value].ty.scalar
    }

    fn constant(&self, value: Value) -> Option<Bits> {
        self.function.as_constant(value)
    }

    /// The two operands of a value, if it is that operation.
    fn operands_of(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = self.inst(value);
        (inst.op == op).then(|| (inst.args[0], inst.args[inst.args.len() - 1]))
    }

    fn class(&self, ty: Type) -> RegClass {
        match (ty.is_vector(), ty.scalar) {
            (true, Scalar::Bool) if self.has(Cpu::V4) => MASK,
            (true, _) | (_, Scalar::F32 | Scalar::F64) => VECTOR,
            _ => GENERAL,
        }
    }

    fn fresh(&mut self, class: RegClass) -> VReg {
        self.aliases.fresh(class)
    }

    /// Asks for a value in a register.
    fn register(&mut self, value: Value) -> VReg {
        self.facts.values[value].is_wanted_extended = true;
        self.low_bits(value)
    }

    /// Asks for a value in a register whose other bits do not matter.
    fn low_bits(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        match self.constant(value) {
            Some(bits) if ty.is_vector() => return self.vector_constant(ty, bits),
            Some(bits) if ty.scalar.is_float() => return self.float_constant(ty.scalar, bits),
            Some(bits) => return self.integer_constant(if ty.size() < 8 { (bits as u32).into() } else { bits }),
            None => {}
        }
        if self.facts.values[value].register == VReg::invalid() {
            self.facts.values[value].register = self.fresh(self.class(ty));
        }
        self.facts.values[value].register
    }

    /// Whether the instruction in hand is a value's only user, and close enough to compute it itself.
    fn is_foldable(&self, value: Value) -> bool {
        self.facts.values[value].uses == 1 && self.is_near(value)
    }

    /// Unoptimised code keeps each line's work on that line.
    fn is_near(&self, value: Value) -> bool {
        let line = |origin| self.core.origins[origin].position.line;
        let here = || match self.at.source {
            Source::Value(user) => self.inst(user).origin,
            Source::Terminator(block) => self.function[block].origin,
        };
        self.facts.values[value].block == self.at.block
            && (self.level == OptLevel::O2 || line(self.inst(value).origin) == line(here()))
    }

    /// The operands of a value, if it is that operation and can be folded.
    fn fold(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.operands_of(value, op).filter(|_| self.is_foldable(value))
    }

    /// A guess at whether this is the last use of a value, so that an instruction may overwrite it for free.
    fn dies_here(&self, value: Value) -> bool {
        let fact = &self.facts.values[value];
        self.constant(value).is_some()
            || fact.register == VReg::invalid()
                && self.plan.innermost_loop(fact.block) == self.plan.innermost_loop(self.at.block)
    }

    /// The operands of a commutative operation: the one to overwrite, then the one that may be in memory.
    fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let fitness = |value: Value| match self.inst(value).op {
            Op::Const(_) => 0,
            Op::Load(_) if self.is_foldable_load(value) => 1,
            _ if !self.dies_here(value) => 2,
            Op::Param => 4,
            _ => 3,
        };
        if fitness(b) > fitness(a) { (b, a) } else { (a, b) }
    }
}
