//! Machine IR: a function's instructions in SSA form, on virtual registers, for any [`Isa`].

use std::ops::{Not, Range};

use regalloc2::{Block, Operand, OperandKind, PReg, RegClass, VReg};
use smallvec::SmallVec;

use super::registers::{Convention, RegisterSet, Registers, VECTOR};
use crate::code::{self, Architecture, Symbol};
use crate::l0::{self, FunctionId, Origin, Value};
use crate::scalar::Fault;
use crate::target::Cpu;

/// An instruction set, as far as the stages between selection and encoding must know it.
pub trait Isa: Copy + 'static {
    /// One of the target's instructions, or a fixed row of them. It names its registers by [`OperandIndex`]. A result
    /// may share the register of any operand, so a row writes it only once it has read them all.
    type Instruction: Copy;
    /// What a branch tests: flags, or its own first two operands.
    type Condition: Copy + Not<Output = Self::Condition>;

    const ARCHITECTURE: Architecture;
    const CONVENTION: &'static Convention;
    const CALLEE_SAVED: RegisterSet = RegisterSet::of_all(Self::CONVENTION.callee_saved);

    /// The registers of a function whose largest vector has that many bytes.
    fn registers(cpu: Cpu, widest: u32) -> Registers;

    fn dwarf_number(register: PReg) -> code::Register;

    /// For an instruction that overwrites one of its two sources: the one that overwrites the other instead.
    fn commuted(_: &Self::Instruction) -> Option<Self::Instruction> {
        None
    }

    /// Whether a debugger never sees it half done.
    fn is_one_instruction(instruction: &Self::Instruction) -> bool;
}

/// Names one of an instruction's own operands.
pub type OperandIndex = u8;

pub struct Function<I: Isa> {
    pub cpu: Cpu,
    /// Forward edges go forward, and no edge is critical.
    pub blocks: Vec<BlockData>,
    pub insts: Vec<Inst<I>>,
    pub operands: Vec<Operand>,
    /// The parameters and arguments of blocks.
    pub lists: Vec<VReg>,
    pub register_count: usize,
    /// Each loop's blocks, from its header on. Inner loops come first.
    pub loops: Vec<Loop>,
    /// The register that points to the state. It is not allocated.
    pub state: PReg,
    /// The bytes of the largest value that a vector register holds, and at least 8.
    pub widest: u32,
    /// The offsets of the local regions that it uses.
    pub locals: Range<u32>,
    /// Whether vectors that are wider than the stack is aligned reach those.
    pub has_wide_locals: bool,
}

#[derive(Clone)]
pub struct Loop {
    pub blocks: Range<usize>,
    pub parent: Option<usize>,
    pub is_innermost: bool,
}

#[derive(Default)]
pub struct BlockData {
    pub insts: Range<u32>,
    pub params: Range<u32>,
    /// What a block with one successor passes to it.
    pub args: Range<u32>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// The innermost loop that it lies in.
    pub in_loop: Option<u32>,
    /// How often it runs for one run of the function.
    pub frequency: f32,
    /// Whether only branches that are seldom taken lead to it.
    pub is_cold: bool,
    pub uses_locals: bool,
}

#[derive(Clone, Copy)]
pub struct Inst<I: Isa> {
    pub kind: Kind<I>,
    pub first_operand: u32,
    pub operand_count: u32,
    pub site: Site,
}

/// The part of L0 that an instruction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Value(Value),
    Terminator(l0::Block),
}

impl Site {
    pub fn origin(self, function: &l0::Function) -> Origin {
        match self {
            Site::Value(value) => function[value].origin,
            Site::Terminator(block) => function[block].origin,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Kind<I: Isa> {
    Machine(I::Instruction),
    Trap(Trap<I>),
    Call(Symbol),
    /// The `Bind` that is its site. Its operands are no uses: each gets a place only if it happens to be alive.
    Bind(Binding),
    /// Defines the function's parameters.
    Entry,
    /// Makes a constant that its block passes on, right in the register or slot of the parameter, or leaves whatever is
    /// there. These come just before the `Jump`, and after the moves of the edge.
    Argument(Option<u64>),
    Jump,
    /// Takes the first successor if the condition holds.
    Branch(I::Condition),
    Return,
    TailCall(FunctionId),
}

/// Leaves by `exit`, an `OnFault`, unless there is a condition and it fails. Its last operands are the exit's, but for
/// constants.
#[derive(Clone, Copy)]
pub struct Trap<I: Isa> {
    pub condition: Option<I::Condition>,
    pub fault: Fault,
    pub exit: Value,
    /// Runs first on the way out, to take back the operation that overflowed. If that overwrote a register, the
    /// register is the trap's first operand.
    pub undo: Option<I::Instruction>,
}

/// Where the value of a `Bind` is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    Nowhere,
    Constant,
    /// The first operand holds it, if `is_held`. With a displacement, it is also in read-only memory, that far from
    /// where the last operand points.
    Operands {
        is_held: bool,
        displacement: Option<i32>,
    },
    /// At this offset in the state.
    InState(u32),
}

impl<I: Isa> Inst<I> {
    /// The kind and operands with which a two-address instruction overwrites its other source instead.
    pub fn commuted(&self, operands: &[Operand]) -> Option<(Kind<I>, [Operand; 3])> {
        let Kind::Machine(instruction) = &self.kind else { return None };
        let &[first, result, second] = &operands[self.operand_range()] else { return None };
        let operands = [with_register(first, second.vreg()), result, with_register(second, first.vreg())];
        Some((Kind::Machine(I::commuted(instruction)?), operands))
    }

    pub fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..(self.first_operand + self.operand_count) as usize
    }
}

pub fn with_register(operand: Operand, register: VReg) -> Operand {
    Operand::new(register, operand.constraint(), operand.kind(), operand.pos())
}

pub fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl<I: Isa> Function<I> {
    /// The operands that an instruction really reads and writes.
    pub fn real_operands(&self, inst: &Inst<I>) -> &[Operand] {
        if matches!(inst.kind, Kind::Bind(_)) { &[] } else { &self.operands[inst.operand_range()] }
    }

    /// The values that an instruction really reads.
    pub fn uses(&self, inst: &Inst<I>) -> impl Iterator<Item = VReg> {
        let read = self.real_operands(inst).iter().filter(|operand| operand.kind() == OperandKind::Use);
        read.map(|operand| operand.vreg())
    }

    /// A block's instructions, each with its position in the function.
    pub fn insts_of(&self, block: usize) -> impl Iterator<Item = (u32, &Inst<I>)> {
        let positions = &self.blocks[block].insts;
        positions.clone().zip(&self.insts[indices(positions)])
    }

    /// The predecessors that jump back to a block.
    pub fn latches(&self, block: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.blocks[block].predecessors.iter().map(|from| from.index()).filter(move |&from| from >= block)
    }

    pub fn is_loop_header(&self, block: usize) -> bool {
        self.latches(block).next().is_some()
    }

    /// Keeps the instructions that `keep` wants. It also sees those that it has kept of the same block.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut [Inst<I>], &Inst<I>, &mut [Operand]) -> bool) {
        let mut count = 0;
        for block in &mut self.blocks {
            let start = count;
            for index in indices(&block.insts) {
                let inst = self.insts[index];
                if keep(&mut self.insts[start..count], &inst, &mut self.operands) {
                    self.insts[count] = inst;
                    count += 1;
                }
            }
            block.insts = start as u32..count as u32;
        }
        self.insts.truncate(count);
    }

    /// Where the moves on a block's only edge go.
    pub fn edge_position(&self, block: usize) -> u32 {
        let insts = &self.blocks[block].insts;
        let earlier = self.insts[insts.start as usize..insts.end as usize - 1].iter().rev();
        insts.end - 1 - earlier.take_while(|inst| matches!(inst.kind, Kind::Argument(_))).count() as u32
    }

    pub fn params(&self, block: usize) -> &[VReg] {
        &self.lists[indices(&self.blocks[block].params)]
    }

    pub fn args(&self, block: usize) -> &[VReg] {
        &self.lists[indices(&self.blocks[block].args)]
    }

    /// The loops that a block lies in, from the inside out.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].in_loop.map(|id| id as usize), |&id| self.loops[id].parent)
    }

    pub fn insts_of_loop(&self, id: usize) -> Range<u32> {
        let blocks = &self.loops[id].blocks;
        self.blocks[blocks.start].insts.start..self.blocks[blocks.end - 1].insts.end
    }

    /// The size of a spill slot, in words of eight bytes.
    pub fn spill_words(&self, class: RegClass) -> u32 {
        if class == VECTOR { self.widest / 8 } else { 1 }
    }

    /// The registers that it has. Its own calls keep the state's.
    pub fn registers(&self) -> Registers {
        let (Registers { allocatable, clobbered }, state) =
            (I::registers(self.cpu, self.widest), RegisterSet::of(self.state));
        Registers { allocatable: allocatable - state, clobbered: clobbered - state }
    }
}

/// The values that a [`Kind::Trap`] keeps for an `OnFault`: `io` if anything is written there, then what is written.
pub fn exit_operands(core: &l0::Core, function: &l0::Function, exit: Value) -> impl Iterator<Item = Value> {
    let writes_io =
        fault_exit(function, exit).writes.iter().any(|write| core.regions[write.address.region].home.is_hosts());
    let args = function[exit].args.iter().copied().skip(usize::from(!writes_io));
    args.filter(|&value| function.as_constant(value).is_none())
}

pub fn fault_exit(function: &l0::Function, exit: Value) -> &l0::FaultExit {
    let l0::Op::OnFault(id) = function[exit].op else { unreachable!("a trap's exit is an `OnFault`") };
    &function.fault_exits[id]
}
