//! L0, the one IR from emission to selection: typed SSA with block parameters, over named regions of memory.
//!
//! A [`Unit`] holds a [`Core`] for each core of the program. What a core's functions may hold depends on its
//! [`Checkpoint`].

pub mod analysis;
mod function;
pub mod interpret;
mod op;
mod origin;
mod region;
pub mod text;
mod types;
pub mod verify;

pub use function::{Args, Bias, Block, BlockData, Edge, FaultExit, FaultWrite, Function, FunctionId, Inst, Role};
pub use function::{FaultExitId, PatternId, Terminator, Value};
use index_vec::IndexVec;
pub use op::{Callee, MAX_FLOAT_OPERANDS, MAX_INTEGER_OPERANDS, Op};
pub use origin::{Origin, OriginData, Origins, Routine, RoutineId, RoutineKind, Scope, ScopeId, ScopeKind};
pub use origin::{Storage, TEST_PREFIX, Variable, VariableKind};
pub use region::{Address, Home, Region, RegionId, RegionKind, Regions};
pub use types::Type;

use crate::interface::Interface;
use crate::scalar::{Bits, Scalar};

/// A point in the chain at which "well formed" has a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checkpoint {
    /// A [`Role::Graph`] and its routines, in L1's own operations, with queues and without pointers. It is portable,
    /// and safe to compile once verified, whoever wrote it.
    Emitted,
    /// The three bodies [`Role::Setup`], [`Role::Step`] and [`Role::Finally`], still without pointers.
    Split,
    /// The functions of the C API and their helpers, holding only what a target selects.
    Canonical,
}

/// A whole program. Nothing after emission reads anything else.
#[derive(Clone, Debug)]
pub struct Unit {
    pub interface: Interface,
    /// In the order of `interface.cores`.
    pub cores: Vec<Core>,
}

#[derive(Clone, Debug)]
pub struct Core {
    pub checkpoint: Checkpoint,
    pub regions: Regions,
    pub functions: IndexVec<FunctionId, Function>,
    pub origins: Origins,
    /// All that optimised code takes for granted of the state between calls, beyond its types.
    pub assumptions: Vec<Assumption>,
}

/// Each of `count` scalars in the state, `stride` bytes apart, lies from `least` to `greatest`. So a float is no NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub offset: u32,
    pub scalar: Scalar,
    pub count: u32,
    pub stride: u32,
    pub least: Bits,
    pub greatest: Bits,
}

impl Core {
    /// The first function in that role.
    pub fn function(&self, role: Role) -> Option<FunctionId> {
        self.functions.position(|function| function.role == role)
    }
}
