//! Register hints: the register in which each value had best be, so that it need not be moved later.
//!
//! Values that flow into one another, as arguments of a block or by being overwritten, form a *group* with one hint.

use regalloc2::{OperandConstraint, OperandKind, PReg, VReg};

use crate::backend::mir::{Function, Isa, Kind, indices};
use crate::backend::registers::RegisterSet;

/// The group of values without any relation. It never has a hint.
const LONE: u32 = 0;

pub struct Hints {
    /// By value.
    groups: Vec<u32>,
    hints: Vec<Option<PReg>>,
    /// The registers that hot instructions insist on.
    pub demanded: RegisterSet,
}

impl Hints {
    pub fn new<I: Isa>(function: &Function<I>) -> Hints {
        let mut this =
            Hints { groups: vec![LONE; function.register_count], hints: vec![None], demanded: RegisterSet::NONE };
        // What goes round a loop comes first.
        for data in &function.loops {
            function.latches(data.blocks.start).for_each(|latch| this.pass_arguments(function, latch));
        }
        for (block, data) in function.blocks.iter().enumerate().rev() {
            this.pass_arguments(function, block);
            for inst in function.insts[indices(&data.insts)].iter().rev() {
                let operands = function.real_operands(inst);
                for operand in operands {
                    match operand.constraint() {
                        OperandConstraint::Reuse(input) => {
                            this.join(operands[input].vreg(), this.groups[operand.vreg().vreg()])
                        }
                        OperandConstraint::FixedReg(register) => {
                            // A result may be returned in the state's register, which it must not have any sooner.
                            if operand.kind() == OperandKind::Use && register != function.state {
                                this.start_group(operand.vreg(), Some(register));
                            }
                            if matches!(inst.kind, Kind::Machine(_)) && !data.is_cold {
                                this.demanded |= RegisterSet::of(register);
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        this
    }

    fn pass_arguments<I: Isa>(&mut self, function: &Function<I>, block: usize) {
        let Some(target) = function.blocks[block].successors.first() else { return };
        for (&arg, &param) in function.args(block).iter().zip(function.params(target.index())) {
            self.start_group(param, None);
            self.join(arg, self.groups[param.vreg()]);
        }
    }

    /// Gives a value a new group, unless it has one.
    fn start_group(&mut self, value: VReg, hint: Option<PReg>) {
        if self.groups[value.vreg()] == LONE {
            self.groups[value.vreg()] = self.hints.len() as u32;
            self.hints.push(hint);
        }
    }

    fn join(&mut self, value: VReg, group: u32) {
        if self.groups[value.vreg()] == LONE {
            self.groups[value.vreg()] = group;
        }
    }

    pub fn of(&self, value: VReg) -> Option<PReg> {
        self.hints[self.groups[value.vreg()] as usize]
    }

    /// Makes a value's register the hint of its group.
    pub fn settle(&mut self, value: VReg, register: PReg) {
        let group = self.groups[value.vreg()];
        if group != LONE {
            self.hints[group as usize] = Some(register);
        }
    }
}
