//! Machine IR: a function's x86-64 instructions in SSA form, on virtual registers.

use std::ops::Range;

use regalloc2::{Block, Operand, OperandKind, PReg, RegClass, VReg};
use smallvec::SmallVec;

use super::isa::register::VECTOR;
use super::isa::{Condition, Instruction, Opcode, Rm, Size};
use crate::code::Symbol;
use crate::l0::{self, FunctionId, Value};
use crate::scalar::Fault;
use crate::target::Cpu;

/// Names one of an instruction's own operands.
pub type OperandIndex = u8;

pub struct Function {
    pub cpu: Cpu,
    /// Forward edges go forward, and no edge is critical.
    pub blocks: Vec<BlockData>,
    pub insts: Vec<Inst>,
    pub operands: Vec<Operand>,
    /// The parameters and arguments of blocks.
    pub lists: Vec<VReg>,
    pub register_count: usize,
    /// Each loop's blocks, from its header on. Inner loops come first.
    pub loops: Vec<Loop>,
    /// The register that points to the state. It is not allocated.
    pub state: PReg,
    /// The size of the largest value that a vector register holds.
    pub widest: Size,
    /// The offsets of the local regions that it uses.
    pub locals: Range<u32>,
    /// Whether vectors of more than 16 bytes reach those.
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
    pub is_cold: bool,
}

#[derive(Clone, Copy)]
pub struct Inst {
    pub kind: Kind,
    pub instruction: Instruction<OperandIndex>,
    pub first_operand: u32,
    pub operand_count: u32,
    pub source: Source,
}

/// The part of L0 that an instruction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Value(Value),
    Terminator(l0::Block),
}

/// Unless a kind says what it does with its `instruction`, it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Just the instruction.
    Plain,
    /// The instruction, which only sets the flags.
    Compare,
    /// A `test` of a register with itself, of which only the zero flag is read.
    ZeroTest,
    /// A `lea`, which may become an `add` unless the flags are live.
    Sum {
        keeps_flags: bool,
    },
    /// Defines a general register as these little-endian bytes.
    Constant {
        bytes: [u8; 8],
        keeps_flags: bool,
    },
    /// Runs the instruction, a store, for each multiple of its width from its negative index up to 0.
    Repeat,
    CpuLevel,
    /// Leaves by `exit`, an `OnFault`, unless there is a condition and it fails. Its last operands are the exit's, but
    /// for constants.
    Trap {
        condition: Option<Condition>,
        fault: Fault,
        exit: Value,
        /// Whether the instruction runs first on the way out, to take back the write that overflowed.
        undoes: bool,
    },
    Call(Symbol),
    /// The `Bind` that is its source. Its operands are no uses: each gets a place only if it happens to be alive.
    Bind(Binding),
    /// Defines the function's parameters.
    Entry,
    Jump,
    /// Takes the first successor if the condition holds.
    Branch(Condition),
    Return,
    TailCall(FunctionId),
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

impl Inst {
    /// The opcode and operands with which a two-address instruction overwrites its other source instead. Below 32 bits
    /// that would keep the wrong upper bits.
    pub fn commuted(&self, operands: &[Operand]) -> Option<(Opcode, [Operand; 3])> {
        let Instruction { operation, rm: Rm::Register(_), extra: None, .. } = self.instruction else { return None };
        let opcode = operation.opcode.commuted().filter(|_| operation.size >= Size::Dword)?;
        let &[first, result, second] = &operands[self.operand_range()] else { return None };
        Some((opcode, [with_register(first, second.vreg()), result, with_register(second, first.vreg())]))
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

impl Function {
    /// The operands that an instruction really reads and writes.
    pub fn real_operands(&self, inst: &Inst) -> &[Operand] {
        if matches!(inst.kind, Kind::Bind(_)) { &[] } else { &self.operands[inst.operand_range()] }
    }

    /// The values that an instruction really reads.
    pub fn uses(&self, inst: &Inst) -> impl Iterator<Item = VReg> {
        let read = self.real_operands(inst).iter().filter(|operand| operand.kind() == OperandKind::Use);
        read.map(|operand| operand.vreg())
    }

    /// A block's instructions, each with its position in the function.
    pub fn insts_of(&self, block: usize) -> impl Iterator<Item = (u32, &Inst)> {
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
    pub fn retain(&mut self, mut keep: impl FnMut(&mut [Inst], &Inst, &mut [Operand]) -> bool) {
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
        if class == VECTOR { self.widest.bytes() / 8 } else { 1 }
    }

    pub fn has_avx(&self) -> bool {
        self.cpu >= Cpu::V3
    }

    /// Whether it dirties the upper halves of vector registers. Its frame may then need aligning, by way of `rbp`.
    pub fn is_wide(&self) -> bool {
        self.widest > Size::Xmm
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
