//! The walk over a function, from its last instruction to its first.

use regalloc2::VReg;
use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::plan::{BlockPlan, Piece};
use super::selector::{Point, Select, Selector};
use super::usage::{BlockEnd, Usage, writes_memory};
use crate::backend::flow::ControlFlow;
use crate::backend::mir::{self, Site};
use crate::backend::pool::Pool;
use crate::l0::{self, Block, Op, Type, Value};
use crate::target::OptLevel;

/// Chooses a function's instructions. `has_externs` says whether anything that it calls may reach C.
pub fn select<I: Select>(
    core: &l0::Core,
    function: &l0::Function,
    flow: &ControlFlow,
    level: OptLevel,
    has_externs: bool,
    pool: &mut Pool,
) -> Result<mir::Function<I>, String> {
    let BlockPlan { pieces, blocks, loops } = BlockPlan::new(function, flow, level, I::SPLITS_CONDITIONS);
    let usage = Usage::new(core, function, flow, level);
    let capacity = function.values.len() + pieces.len();
    let convention = I::CONVENTION;
    let calls_lose_state = has_externs || convention.results.contains(&convention.state_argument());
    let out = mir::Function {
        cpu: function.cpu,
        blocks,
        insts: Vec::with_capacity(capacity),
        operands: Vec::with_capacity(2 * capacity),
        lists: Vec::new(),
        register_count: 0,
        loops,
        state: if calls_lose_state && usage.has_calls { convention.lasting_state } else { convention.state_argument() },
        widest: 8,
        locals: 0..0,
        has_wide_locals: false,
    };
    let (block, site) = (Block::ENTRY, Site::Terminator(Block::ENTRY));
    let mut selector = Selector {
        core,
        function,
        level,
        flow,
        usage,
        pool,
        out,
        at: Point { block, piece: 0, site, before: &[], writes: 0, exit: None },
        aliases: Aliases::with_capacity(capacity),
        hoisted: FxHashMap::default(),
        early_constants: FxHashMap::default(),
        first_operand: 0,
        unsupported: None,
    };
    pieces.iter().enumerate().rev().for_each(|(index, &piece)| selector.piece(index, piece));
    selector.finish()
}

impl<I: Select> Selector<'_, I> {
    fn piece(&mut self, index: usize, piece: Piece) {
        let (block, data) = (piece.block, &self.function[piece.block]);
        let BlockEnd { exit, writes } = self.usage.blocks[block];
        self.at = Point { block, piece: index, site: Site::Terminator(block), before: &data.insts, writes, exit };
        let start = self.out.insts.len();
        self.in_order(|this| this.end(piece.end));
        if piece.is_body {
            self.in_order(|this| this.make_hoisted(block));
            while let [before @ .., value] = self.at.before {
                (self.at.before, self.at.site) = (before, Site::Value(*value));
                self.at.writes -= u32::from(writes_memory(self.inst(*value).op));
                self.in_order(|this| this.value(*value));
                if self.usage.values[*value].is_first_user {
                    self.sink_loads_to(*value);
                }
            }
            self.parameters(block);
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
        let (inst, usage) = (self.inst(value), self.usage.values[value]);
        let is_needed = usage.register != VReg::invalid() || inst.has_effect();
        if !is_needed || usage.is_done {
            return;
        }
        let result = match inst.op {
            _ if inst.ty == Type::NONE => return self.effect(value),
            Op::Call(_) | Op::CallExtern(_) => self.call(value).unwrap_or_else(|| self.unsupported()),
            _ => I::compute(self, value),
        };
        if usage.register != VReg::invalid() {
            self.aliases.set(usage.register, result);
        }
    }

    /// Loads what an instruction is the first to use just before it, so that fewer registers are in use until then.
    fn sink_loads_to(&mut self, user: Value) {
        while let Some((load, _)) = self.usage.first_uses.pop_if(|&mut (_, first)| first == user) {
            if self.is_stable(load) {
                self.in_order(|this| this.value(load));
                self.usage.values[load].is_done = true;
            }
        }
    }

    fn effect(&mut self, value: Value) {
        let inst = self.inst(value);
        match inst.op {
            Op::Store(address) => I::store(self, value, address),
            Op::Fill(address, count) => I::fill(self, address, inst.args[0], count),
            Op::Guard(fault) => self.guard(inst.args[0], fault),
            Op::OnFault(_) => self.leave_exit(),
            Op::Call(_) | Op::CallExtern(_) => _ = self.call(value),
            Op::Bind(cell) if self.level.is_optimised() => self.bind(cell, inst.args.first().copied()),
            Op::Bind(_) => {}
            Op::Nop => I::nop(self),
            _ => self.refuse(),
        }
    }

    /// Puts the instructions in order, and gives each value's users the register that was defined for it.
    fn finish(mut self) -> Result<mir::Function<I>, String> {
        if let Some(site) = self.unsupported {
            let what = match site {
                Site::Value(value) => format!("{:?} of type {}", self.inst(value).op, self.ty(value)),
                Site::Terminator(block) => format!("the end of `{}`", self.function[block].label),
            };
            return Err(format!("no instructions of {} were found for {what}", self.out.cpu.name()));
        }
        let total = self.out.insts.len() as u32;
        self.out.insts.reverse();
        for block in &mut self.out.blocks {
            block.insts = total - block.insts.end..total - block.insts.start;
        }
        if self.level.is_optimised() {
            self.locate_bindings();
            I::peephole(&mut self.out, self.aliases);
        } else {
            self.aliases.apply(&mut self.out);
        }
        Ok(self.out)
    }
}
