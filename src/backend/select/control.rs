//! Branches, calls and the ways out of a function.

use regalloc2::{Operand, PReg, VReg};
use smallvec::{SmallVec, smallvec};

use super::plan::{End, alternatives};
use super::selector::{Select, Selector};
use crate::backend::mir::{Kind, Site, Trap, exit_operands};
use crate::backend::registers::GENERAL;
use crate::code::Symbol;
use crate::l0::{Block, Edge, Op, Terminator, Type, Value};
use crate::scalar::Fault;

impl<I: Select> Selector<'_, I> {
    pub(super) fn end(&mut self, end: End) {
        let terminator = &self.function[self.at.block].terminator;
        match end {
            End::Edge(edge) => {
                let args = self.block_arguments(&terminator.edges()[edge]);
                self.out.blocks[self.at.piece].args = self.list(&args);
                self.append(Kind::Jump);
            }
            End::Test { value, negated } => {
                for (constant, register) in self.early_constants.remove(&self.at.piece).unwrap_or_default() {
                    let made = self.register(constant);
                    self.aliases.set(register, made);
                }
                let condition = self.test_for(value, !negated);
                self.append(Kind::Branch(condition));
            }
            End::Leave => {
                let (kind, registers) = match *terminator {
                    Terminator::TailCall(callee, _) => (Kind::TailCall(callee), I::CONVENTION.own_arguments()),
                    _ => (Kind::Return, I::CONVENTION.results),
                };
                self.pass(terminator.operands(), &[], registers);
                self.append(kind);
            }
        }
    }

    fn block_arguments(&mut self, edge: &Edge) -> SmallVec<[VReg; 8]> {
        let function = self.function;
        let branch = self.branch_to_bare_edge(edge);
        let made_in_place = |arg: Value| match function[arg].op {
            Op::Undefined => Some(None),
            Op::Const(bits) if branch.is_none() && I::class(function.cpu, function[arg].ty) == GENERAL => {
                Some(Some(I::image(function[arg].ty.scalar, bits)))
            }
            _ => None,
        };
        let mut registers = smallvec![VReg::invalid(); edge.args.len()];
        for ((&arg, &param), register) in edge.args.iter().zip(&function[edge.target].params).zip(&mut registers) {
            if let Some(branch) = branch.filter(|_| self.constant(arg).is_some()) {
                *register = self.fresh(self.class(self.ty(arg)));
                self.early_constants.entry(branch).or_default().push((arg, *register));
            } else if made_in_place(arg).is_none() {
                *register = self.block_argument(arg, param);
            }
        }
        for (&arg, register) in edge.args.iter().zip(&mut registers) {
            if let Some(bits) = made_in_place(arg) {
                *register = self.fresh(self.class(self.ty(arg)));
                self.operand(Operand::any_def(*register));
                self.append(Kind::Argument(bits));
            }
        }
        registers
    }

    /// Asks for a value in the form in which a block's parameter holds it. The users of a loop's may not have been seen.
    fn block_argument(&mut self, arg: Value, param: Value) -> VReg {
        if self.ty(arg).is_mask() {
            I::mask_argument(self, arg, param)
        } else if self.is_wanted_extended(param) || self.flow.cfg.is_loop_header(self.usage.values[param].block) {
            self.register(arg)
        } else {
            self.low_bits(arg)
        }
    }

    /// If this arm would do nothing but pass on a few constants: the block that branches to it. Making them there, before
    /// the test, leaves the arm empty, so that neither way needs a jump.
    fn branch_to_bare_edge(&self, edge: &Edge) -> Option<usize> {
        let (data, source) = (&self.out.blocks[self.at.piece], &self.function[self.at.block]);
        let &[branch] = &data.predecessors[..] else { return None };
        let is_bare = matches!(source.terminator, Terminator::Branch { .. })
            || source.insts.iter().all(|&inst| self.inst(inst).is_marker());
        let mut constants = edge.args.iter().filter(|&&arg| self.constant(arg).is_some());
        let pays = self.level.is_optimised()
            && is_bare
            && !data.is_cold
            && self.out.blocks[branch.index()].successors.len() == 2
            && !self.early_constants.contains_key(&branch.index())
            && constants.clone().count() <= I::MAX_EARLY_CONSTANTS
            && constants.all(|&arg| !self.ty(arg).is_vector());
        pays.then_some(branch.index())
    }

    /// The condition under which a bool has that outcome.
    fn test_for(&mut self, value: Value, outcome: bool) -> I::Condition {
        let holds = I::condition(self, value);
        if outcome { holds } else { !holds }
    }

    fn list(&mut self, registers: &[VReg]) -> std::ops::Range<u32> {
        let start = self.out.lists.len() as u32;
        self.out.lists.extend(registers);
        start..self.out.lists.len() as u32
    }

    pub(super) fn parameters(&mut self, block: Block) {
        let params: SmallVec<[VReg; 8]> =
            self.function[block].params.iter().map(|&param| self.low_bits(param)).collect();
        if block != Block::ENTRY {
            self.out.blocks[self.at.piece].params = self.list(&params);
            return;
        }
        self.at.site = Site::Terminator(block);
        self.constrain(&params, I::CONVENTION.own_arguments(), Operand::reg_fixed_def);
        self.append(Kind::Entry);
    }

    fn pass(&mut self, values: &[Value], copies: &[VReg], general: &'static [PReg]) {
        let mut registers: SmallVec<[VReg; 8]> = values.iter().map(|&value| self.register(value)).collect();
        registers.extend_from_slice(copies);
        self.constrain(&registers, general, Operand::reg_fixed_use);
    }

    fn constrain(&mut self, registers: &[VReg], general: &'static [PReg], constraint: fn(VReg, PReg) -> Operand) {
        let mut assign = I::CONVENTION.assign(general);
        for &register in registers {
            match assign(register.class()) {
                Some(fixed) => _ = self.operand(constraint(register, fixed)),
                None => self.refuse(),
            }
        }
    }

    pub(super) fn call(&mut self, value: Value) -> Option<VReg> {
        let inst = self.inst(value);
        let (callee, copies, registers) = match inst.op {
            Op::CallExtern(id) => (Symbol::Extern(id), I::variadic_copies(self, &inst.args), I::CONVENTION.arguments),
            Op::Call(callee) => (Symbol::Function(callee.id), Vec::new(), I::CONVENTION.own_arguments()),
            _ => return None,
        };
        self.pass(&inst.args, &copies, registers);
        let fixed = I::CONVENTION.assign(I::CONVENTION.results)(self.class(inst.ty)).filter(|_| inst.ty != Type::NONE);
        let result = fixed.map(|fixed| self.write_fixed(fixed));
        self.append(Kind::Call(callee));
        result.map(|result| I::call_result(self, inst.ty, result))
    }

    pub(super) fn guard(&mut self, condition: Value, fault: Fault) {
        if self.constant(condition) == Some(0) {
            return self.leave_if(None, fault, None);
        }
        for (value, negated) in alternatives(self.function, condition, false) {
            let fails = self.test_for(value, !negated);
            self.trap(fails, fault);
        }
    }

    /// Steps back over an `OnFault`, to the one before it.
    pub(super) fn leave_exit(&mut self) {
        let earlier = self.at.before.iter().rev().copied().find(|&value| matches!(self.inst(value).op, Op::OnFault(_)));
        let inherited = || self.usage.blocks[self.flow.dominators.parent(self.at.block)?].exit;
        self.at.exit = earlier.or_else(inherited);
    }

    /// Faults if the condition holds.
    pub fn trap(&mut self, condition: I::Condition, fault: Fault) {
        self.leave_if(Some(condition), fault, None);
    }

    /// Ends the instruction in hand as a [`Trap`].
    pub fn leave_if(&mut self, condition: Option<I::Condition>, fault: Fault, undo: Option<I::Instruction>) {
        let Some(exit) = self.at.exit else { return self.refuse() };
        // The record stays in reach of a debugger.
        let record = self.usage.records.get(&exit).map(|&pointer| self.peel(pointer, 0, 0, &mut 0).0);
        let record = record.filter(|&pointer| self.constant(pointer).is_none());
        for value in record.into_iter().chain(exit_operands(self.core, self.function, exit)) {
            let register = self.low_bits(value);
            self.operand(Operand::any_use(register));
        }
        self.append(Kind::Trap(Trap { condition, fault, exit, undo }));
    }
}
