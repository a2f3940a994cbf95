//! Machine code in terms that are the same for every target: what a back end gives to the object writer.

use std::ops::Range;

use index_vec::IndexVec;

use crate::interface::ExternId;
use crate::l0::{Address, FunctionId, Origin, RegionId, Value};
use crate::scalar::Bits;

/// A register, by its DWARF number.
pub type Register = u16;

/// The code of a whole unit.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// For each core, the code of each of its L0 functions.
    pub cores: Vec<IndexVec<FunctionId, Function>>,
    /// The target's own routines, such as `l1_on_fault`. They have no origins.
    pub support: Vec<(Support, Function)>,
    /// Constants that instructions read. It is aligned to 64 bytes.
    pub pool: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Support {
    /// `l1_on_fault`, which does nothing: a place for a breakpoint.
    OnFault,
    /// Finds the processor's level, and notes it in [`Symbol::CpuLevel`].
    DetectCpu,
}

/// Offsets count from the function's first byte.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub bytes: Vec<u8>,
    pub alignment: u32,
    pub relocations: Vec<Relocation>,
    /// In order. Each holds up to the next.
    pub rows: Vec<Row>,
    /// Where the frame is set up and the base registers hold their values.
    pub prologue_end: u32,
    /// In order. Each holds from its offset on.
    pub unwind: Vec<(u32, Unwind)>,
    /// The register that points to the state.
    pub state_base: Register,
    /// Where offset 0 of [`Home::Frame`](crate::l0::Home::Frame) is, as a register and a displacement.
    pub frame_base: (Register, i32),
    /// Bytes of stack that a call uses, with the return address and without the functions that it calls.
    pub stack_size: u32,
    /// Where the function's promoted cells are. Outside these ranges they are nowhere.
    pub cells: Vec<CellRange>,
}

/// A 32-bit field that gets `symbol + addend - its own address`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function of the same core.
    Function(FunctionId),
    /// A constant region of the same core.
    Region(RegionId),
    Extern(ExternId),
    Support(Support),
    Pool,
    /// The write-once `u32` that holds the processor's level, or 0 before that is known.
    CpuLevel,
}

/// What a run of instructions comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub offset: u32,
    pub origin: Origin,
    /// The L0 instruction, if there is one.
    pub value: Option<Value>,
    /// Whether this is a fault's way out, where a breakpoint on the line does not belong.
    pub is_fault_stub: bool,
}

/// A change in how to find the caller's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The canonical frame address is now this register plus this offset.
    FrameAddress(Register, i32),
    /// The caller's value of the register is at this offset from the canonical frame address.
    Saved(Register, i32),
    Restored(Register),
    RememberState,
    RestoreState,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CellRange {
    pub cell: Address,
    pub range: Range<u32>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// In memory at a register plus a displacement.
    Memory(Register, i32),
    Constant(Bits),
}
