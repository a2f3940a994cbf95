//! Machine code in terms that are the same for every target: what a back end gives to the object writer.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use crate::interface::ExternId;
use crate::l0::{Address, FunctionId, Origin, RegionId, Unit, Value};
use crate::scalar::Bits;
pub use crate::target::Architecture;

/// A register, by its DWARF number.
pub type Register = u16;

/// The most bytes of stack that a call of the C API may take, besides what `extern fn`s take.
pub const MAX_STACK: u32 = 64 << 10;

/// That of the pool and of large tables: a cache line, and the widest vector.
pub const POOL_ALIGNMENT: u32 = 64;

/// What a canonical unit has been optimised for, unless that is another compiler.
pub fn architecture(unit: &Unit) -> Option<Architecture> {
    Architecture::of(unit.cores.first()?.functions.first()?.cpu)
}

/// The code of a whole unit.
#[derive(Clone, Debug)]
pub struct Code {
    pub architecture: Architecture,
    /// For each core, the code of each of its L0 functions.
    pub cores: Vec<IndexVec<FunctionId, Function>>,
    /// The target's own routines, such as `l1_on_fault`. They have no origins.
    pub support: Vec<(Support, Function)>,
    /// Constants that instructions read.
    pub pool: Vec<u8>,
}

impl Code {
    /// The most bytes that all functions take together, with the padding that aligns them.
    pub fn size(&self) -> u64 {
        let functions = self.cores.iter().flatten().chain(self.support.iter().map(|(_, function)| function));
        functions.map(|function| function.bytes.len() as u64 + u64::from(function.alignment)).sum()
    }

    /// The most bytes of stack that a call of a core's API takes, besides what `extern fn`s take.
    pub fn stack_bound(&self, core: usize) -> u32 {
        let functions = &self.cores[core];
        let mut bounds: IndexVec<FunctionId, Option<u32>> = index_vec![None; functions.len()];
        // Calls form no cycle. A function waits here until its callees are known.
        let mut pending: Vec<FunctionId> = functions.indices().collect();
        while let Some(&id) = pending.last() {
            let (mut most, waiting) = (functions[id].stack_size, pending.len());
            for call in &functions[id].calls {
                let bound = match call.callee {
                    Symbol::Function(callee) => bounds[callee].unwrap_or_else(|| {
                        pending.push(callee);
                        0
                    }),
                    Symbol::Support(wanted) => {
                        self.support.iter().find(|(support, _)| *support == wanted).map_or(0, |(_, it)| it.stack_size)
                    }
                    _ => 0,
                };
                most = most.max(if call.is_tail { bound } else { functions[id].stack_size.saturating_add(bound) });
            }
            if pending.len() == waiting {
                bounds[id] = Some(most);
                pending.pop();
            }
        }
        bounds.into_iter().flatten().max().unwrap_or(0)
    }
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
    pub calls: Vec<Call>,
    /// Where the function's promoted cells are. Outside these ranges they are nowhere.
    pub cells: Vec<CellRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: Symbol,
    /// Whether the caller's frame is gone by then.
    pub is_tail: bool,
}

/// A part of an instruction that stands for `symbol + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub field: Field,
    pub symbol: Symbol,
    pub addend: i64,
}

/// The ways in which instructions hold an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// 32 bits, counted from the field itself.
    X86Distance,
    /// The same, to the symbol's entry in the global offset table.
    X86GotDistance,
    /// The distance of a `b` or a `bl`.
    Aarch64Jump,
    /// The distance in pages of an `adrp`.
    Aarch64Page,
    /// The offset in that page, in units of this many bytes, for an `add` or a load.
    Aarch64Low(u8),
    /// The same two, for the symbol's entry in the global offset table.
    Aarch64GotPage,
    Aarch64GotLow,
    /// A distance that an `auipc` and the instruction after it hold between them.
    RiscvPair,
    RiscvGotPair,
}

impl Field {
    /// Whether it leads to a word that holds the symbol's address. That is how code reaches what another object may
    /// define: the loader fills the word in beforehand, whereas a call that it binds lazily runs it on our stack.
    pub fn is_indirect(self) -> bool {
        matches!(self, Field::X86GotDistance | Field::Aarch64GotPage | Field::Aarch64GotLow | Field::RiscvGotPair)
    }

    /// The bytes from the relocation's offset on that hold it.
    pub fn size(self) -> u32 {
        if matches!(self, Field::RiscvPair | Field::RiscvGotPair) { 8 } else { 4 }
    }

    /// Fills in an empty field at the start of `bytes`, which are at the address `place`, so that it leads to `target`.
    pub fn resolve(self, bytes: &mut [u8], place: u64, target: u64) {
        let distance = target.wrapping_sub(place) as u32;
        let (pages, low) = ((target >> 12).wrapping_sub(place >> 12) as u32, target as u32 & 0xFFF);
        let words = match self {
            Field::X86Distance | Field::X86GotDistance => [distance, 0],
            Field::Aarch64Jump => [distance >> 2 & 0x3FF_FFFF, 0],
            Field::Aarch64Page | Field::Aarch64GotPage => [(pages & 3) << 29 | (pages >> 2 & 0x7_FFFF) << 5, 0],
            Field::Aarch64Low(unit) => [(low / u32::from(unit)) << 10, 0],
            Field::Aarch64GotLow => [(low / 8) << 10, 0],
            // The second part is signed.
            Field::RiscvPair | Field::RiscvGotPair => [distance.wrapping_add(0x800) & !0xFFF, distance << 20],
        };
        let field = &mut bytes[..self.size() as usize];
        field.iter_mut().zip(words.into_iter().flat_map(u32::to_le_bytes)).for_each(|(byte, bits)| *byte |= bits);
    }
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

impl Symbol {
    /// Whether another object may define it, so that code must reach it by an [indirect](Field::is_indirect) field.
    pub fn may_be_elsewhere(self) -> bool {
        matches!(self, Symbol::Extern(_) | Symbol::Support(Support::OnFault))
    }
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
    /// Whether the return address is now signed.
    ReturnSigned(bool),
    RememberState,
    RestoreState,
}

/// For the cell that points to the current record, the location is that of the record.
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
    /// In memory at the second displacement from where the pointer at a register plus the first points.
    Indirect(Register, i32, i32),
    Constant(Bits),
}
