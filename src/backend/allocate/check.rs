//! Hands an assignment to the checker of `regalloc2`, which follows every value through the moves.

use regalloc2::checker::Checker;
use regalloc2::{Block, Edit, Inst, InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, Output};
use regalloc2::{PRegSet, RegClass, VReg};

use super::assignment::Assignment;
use super::slots::shared_slot;
use crate::backend::mir::{Function, Isa, Kind, indices};

pub fn check<I: Isa>(function: &Function<I>, assignment: &Assignment) -> Result<(), String> {
    let mut output = Output::default();
    output.edits.extend(assignment.moves.iter().map(|step| (step.at, Edit::Move { from: step.from, to: step.to })));
    for inst in &function.insts {
        let mut placed = function.real_operands(inst).iter().zip(assignment.places(inst));
        let is_free = |operand: &Operand| !matches!(operand.constraint(), OperandConstraint::FixedReg(_));
        if placed.any(|(operand, place)| is_free(operand) && place.as_reg() == Some(function.state)) {
            return Err("a value has the state's register".to_owned());
        }
        output.inst_alloc_offsets.push(output.allocs.len() as u32);
        match (inst.kind, assignment.places(inst)) {
            // A constant for a parameter that nothing uses goes nowhere.
            (Kind::Argument(_), [place]) if place.is_none() => output.allocs.push(shared_slot(assignment.spill_words)),
            (_, places) => output.allocs.extend(&places[..function.real_operands(inst).len()]),
        }
    }
    let environment = MachineEnv {
        preferred_regs_by_class: Default::default(),
        non_preferred_regs_by_class: Default::default(),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut checker = Checker::new(function, &environment);
    checker.prepare(&output);
    checker.run().map_err(|errors| format!("the register allocation is wrong: {errors:?}"))
}

impl<I: Isa> regalloc2::Function for Function<I> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst(insts.start), Inst(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.lists[indices(&self.blocks[block.index()].params)]
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Return | Kind::TailCall(_))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.lists[indices(&self.blocks[block.index()].args)]
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.real_operands(&self.insts[inst.index()])
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if !matches!(self.insts[inst.index()].kind, Kind::Call(_)) {
            return PRegSet::empty();
        }
        let mut clobbers = self.registers().clobbered.iter().fold(PRegSet::empty(), PRegSet::with);
        for operand in self.inst_operands(inst) {
            if let (OperandKind::Def, OperandConstraint::FixedReg(result)) = (operand.kind(), operand.constraint()) {
                clobbers.remove(result);
            }
        }
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        self.spill_words(class) as usize
    }
}
