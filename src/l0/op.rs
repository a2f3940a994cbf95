//! The operations of L0.

use super::{Address, FaultExitId, FunctionId, PatternId, RegionId};
use crate::interface::ExternId;
use crate::scalar::{BinaryOp, Bits, Comparison, Fault, UnaryOp};

/// The most operands of each kind that a routine takes. Every target has registers for so many.
pub const MAX_INTEGER_OPERANDS: usize = 5;
pub const MAX_FLOAT_OPERANDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub id: FunctionId,
    /// Whether a fault in it is a fault of the call. The call's origin says what that adds to the fault's site.
    pub can_fault: bool,
}

impl Callee {
    pub fn infallible(id: FunctionId) -> Callee {
        Callee { id, can_fault: false }
    }
}

/// An operation, with its operands in brackets. On vectors, arithmetic, comparisons, selects and conversions work
/// lane by lane.
///
/// An access's `place` operand is a pointer in bytes if the code is canonical and the region the host's.
/// Otherwise it is an index, which counts the accessed type's scalars and is the result of `Index` or `Within`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant, the same in every lane. It stands in no block, and is unique in its function.
    Const(Bits),
    /// A parameter of a block.
    Param,
    /// `[constant]`: the constant as an instruction, so that a target keeps it in a register.
    Imm,
    /// `[a]`
    Unary(UnaryOp),
    /// `[a, b]`
    Binary(BinaryOp),
    /// `[a, b]`
    Compare(Comparison),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[a]`: `as`, with its check.
    Cast,
    /// `[a]`: a cast without its check, as in [`convert`](crate::scalar::convert). It never makes a bool.
    Convert,
    /// `[a]`: the same bytes as another type of the same size, which may have other lanes. Neither is a bool.
    Bitcast,
    /// `[i]`: any integer as a `u64`. It faults unless `i` is in `0..length`.
    Index(u32),
    /// `[i]`: a `u64` that has been proved to be in `0..length` whenever this is reached.
    Within(u32),
    /// `[condition]`: faults unless the condition holds.
    Guard(Fault),
    /// `[place?]`.
    Load(Address),
    /// `[value, place?]`
    Store(Address),
    /// `[value]`: stores that many copies of a scalar.
    Fill(Address, u32),
    /// `[arguments…]`
    CallExtern(ExternId),
    /// `[arguments…]`: calls another function of the core, on the same state. Before the canonical checkpoint that is
    /// a routine.
    Call(Callee),
    /// `[value?]`: from here on a debugger finds this cell's contents in the value, or nowhere. It is no use of the
    /// value: passes keep it up, and cost models ignore it.
    Bind(Address),
    /// `[]`: an instruction that does nothing, for a debugger to stop at. The optimiser removes it, and uses one with
    /// an operand to follow a value through the passes over a private copy of the step.
    Nop,

    // Only before the canonical checkpoint.
    /// `[]`: in `loop_check`, whether the clock has another record. In the step of a merge, whether the record is this
    /// stream's; any other stream reads as zeros.
    HasRecord(RegionId),
    /// Any value of its type: what a local holds before it is written. Like a constant it stands in no block, and
    /// only the optimiser makes it. Canonical code has it only on edges.
    Undefined,
    /// `[value]`: appends a word to a queue, or a value to a closed program's output.
    QueuePush(RegionId),
    /// `[]`
    QueuePop(RegionId),
    /// `[condition, slots…]`: appends a record to a stream if the condition holds.
    Emit(RegionId),

    // Only at the canonical checkpoint.
    /// `[io, values…]`: says what a fault does in the code that this dominates, up to the next `OnFault`.
    OnFault(FaultExitId),
    /// `[]`: the running processor's [`Cpu`](crate::target::Cpu), as a `u32`.
    CpuLevel,
    /// `[scalar]`: the scalar in every lane.
    Splat,
    /// `[scalars…]`: one for each lane.
    Pack,
    /// `[vector]`: one lane.
    Extract(u8),
    /// `[a, b]`: each lane of the result is the lane of `a` followed by `b` that the pattern names. All three
    /// have one type.
    Shuffle(PatternId),
    /// `[table, indices]`: each lane is the lane of `table` that its index names. Indices are as wide as the lanes.
    /// A byte names one within the same 16 bytes.
    Permute,
    /// `[mask, vector]`: the chosen lanes, in order, from lane 0. The other lanes hold anything.
    Compress,
    /// `[mask]`: a `u32` with a bit for each lane.
    MaskBits,
    /// `[bits]`: the mask that has a lane for each of the low bits of a `u32`.
    BitsMask,
}

impl Op {
    /// The address that the operation reads or writes.
    pub fn address(self) -> Option<Address> {
        match self {
            Op::Load(address) | Op::Store(address) | Op::Fill(address, _) => Some(address),
            _ => None,
        }
    }

    /// The same, or the cell that a marker names.
    pub fn cell_or_address(self) -> Option<Address> {
        if let Op::Bind(cell) = self { Some(cell) } else { self.address() }
    }

    /// The region that the operation names.
    pub fn region(self) -> Option<RegionId> {
        match self {
            Op::HasRecord(region) | Op::QueuePush(region) | Op::QueuePop(region) | Op::Emit(region) => Some(region),
            _ => self.cell_or_address().map(|address| address.region),
        }
    }

    pub fn callee(self) -> Option<Callee> {
        if let Op::Call(callee) = self { Some(callee) } else { None }
    }
}
