//! Branches, calls and the ways out of a function.

use regalloc2::{Operand as Constraint, PReg, VReg};
use smallvec::SmallVec;

use super::Selector;
use super::plan::{End, alternatives};
use crate::code::Symbol;
use crate::l0::{Block, Op, Terminator, Type, Value};
use crate::scalar::Fault;
use crate::x64::isa::register::{ARGUMENTS, Convention, GENERAL, RESULTS};
use crate::x64::isa::{Condition, Instruction};
use crate::x64::mir::{Kind, OperandIndex, Source, exit_operands};

/// The state takes the first register.
const OWN_ARGUMENTS: &[PReg] = ARGUMENTS.split_at(1).1;

impl Selector<'_> {
    pub(super) fn end(&mut self, index: usize, end: End) {
        let terminator = &self.function[self.at.block].terminator;
        match end {
            End::Edge(edge) => {
                let edge = &terminator.edges()[edge];
                let params = &self.function[edge.target].params;
                let args: SmallVec<[VReg; 8]> =
                    edge.args.iter().zip(params).map(|(&arg, &param)| self.argument(arg, param)).collect();
                self.out.blocks[index].args = self.list(&args);
                self.pseudo(Kind::Jump);
            }
            End::Test { value, negated } => {
                let condition = self.condition(value).negated_if(negated);
                self.pseudo(Kind::Branch(condition));
            }
            End::Leave => {
                let (kind, registers) = match *terminator {
                    Terminator::TailCall(callee, _) => (Kind::TailCall(callee), OWN_ARGUMENTS),
                    _ => (Kind::Return, &RESULTS[..]),
                };
                self.pass(terminator.operands(), registers);
                self.pseudo(kind);
            }
        }
    }

    fn argument(&mut self, arg: Value, param: Value) -> VReg {
        if self.is_mask(arg) { self.mask(arg, self.mask_width(param)) } else { self.register(arg) }
    }

    fn list(&mut self, registers: &[VReg]) -> std::ops::Range<u32> {
        let start = self.out.lists.len() as u32;
        self.out.lists.extend(registers);
        start..self.out.lists.len() as u32
    }

    pub(super) fn parameters(&mut self, index: usize, block: Block) {
        let params: SmallVec<[VReg; 8]> =
            self.function[block].params.iter().map(|&param| self.low_bits(param)).collect();
        if block != Block::ENTRY {
            self.out.blocks[index].params = self.list(&params);
            return;
        }
        self.at.source = Source::Terminator(block);
        self.constrain(&params, OWN_ARGUMENTS, Constraint::reg_fixed_def);
        self.pseudo(Kind::Entry);
    }

    fn pass(&mut self, values: &[Value], general: &'static [PReg]) {
        let registers: SmallVec<[VReg; 8]> = values.iter().map(|&value| self.register(value)).collect();
        self.constrain(&registers, general, Constraint::reg_fixed_use);
    }

    fn constrain(&mut self, registers: &[VReg], general: &'static [PReg], constraint: fn(VReg, PReg) -> Constraint) {
        let mut convention = Convention::new(general);
        for &register in registers {
            match convention.next(register.class()) {
                Some(fixed) => _ = self.operand(constraint(register, fixed)),
                None => self.refuse(),
            }
        }
    }

    pub(super) fn call(&mut self, value: Value) -> Option<VReg> {
        let inst = self.inst(value);
        let (callee, registers) = match inst.op {
            Op::CallExtern(id) => (Symbol::Extern(id), &ARGUMENTS[..]),
            Op::Call(id) => (Symbol::Function(id), OWN_ARGUMENTS),
            _ => return None,
        };
        self.pass(&inst.args, registers);
        let fixed = Convention::new(&RESULTS).next(self.class(inst.ty)).filter(|_| inst.ty != Type::NONE);
        let result = fixed.map(|fixed| self.write_fixed(fixed));
        self.pseudo(Kind::Call(callee));
        // C leaves the bits above a narrow result undefined.
        result.map(|result| match result.class() {
            GENERAL if inst.ty.size() < 8 => self.extend(result.into(), inst.ty.scalar, false),
            _ => result,
        })
    }

    pub(super) fn cpu_level(&mut self) -> VReg {
        let (result, _) = self.write(GENERAL);
        self.pseudo(Kind::CpuLevel);
        result
    }

    pub(super) fn guard(&mut self, condition: Value, fault: Fault) {
        if self.constant(condition) == Some(0) {
            return self.leave_if(None, fault, None);
        }
        for (value, negated) in alternatives(self.function, condition, false) {
            let fails = self.condition(value).negated_if(negated);
            self.trap(fails, fault);
        }
    }

    /// Steps back over an `OnFault`, to the one before it.
    pub(super) fn leave_exit(&mut self) {
        let earlier = self.at.before.iter().rev().copied().find(|&value| matches!(self.inst(value).op, Op::OnFault(_)));
        let inherited = || self.facts.blocks[self.plan.dominators.parent(self.at.block)?].exit;
        self.at.exit = earlier.or_else(inherited);
    }

    pub(super) fn trap(&mut self, condition: Condition, fault: Fault) {
        self.leave_if(Some(condition), fault, None);
    }

    pub(super) fn leave_if(
        &mut self,
        condition: Option<Condition>,
        fault: Fault,
        undo: Option<Instruction<OperandIndex>>,
    ) {
        let Some(exit) = self.at.exit else { return self.refuse() };
        for value in exit_operands(self.core, self.function, exit) {
            let register = self.low_bits(value);
            self.operand(Constraint::any_use(register));
        }
        let kind = Kind::Trap { condition, fault, exit, undoes: undo.is_some() };
        match undo {
            Some(undo) => self.push(kind, undo),
            None => self.pseudo(kind),
        }
    }
}
