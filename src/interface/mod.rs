//! What a program shows to the outside: its streams, params and state, with their types and offsets.
//!
//! It is computed once. The emitter, the passes, the header, the descriptor and the debug information all read it.

use index_vec::{IndexVec, define_index_type};
use serde::{Deserialize, Serialize};

use crate::scalar::{Bits, Scalar};
use crate::source::Position;

define_index_type! { pub struct EnumId = u32; }
define_index_type! { pub struct StreamId = u32; }
define_index_type! { pub struct ExternId = u32; }

/// Offsets that are the same in the state of every core.
pub mod offset {
    /// `l1_fault`: three `u32`s and a `u64`.
    pub const FAULT_KIND: u32 = 0;
    pub const FAULT_LINE: u32 = 4;
    pub const FAULT_COLUMN: u32 = 8;
    pub const FAULT_STEP: u32 = 16;
    /// A private `u64` that holds the core's [`tag`](super::Core::tag), plus its phase.
    pub const PHASE: u32 = 24;
    pub const STEP_COUNTER: u32 = 32;
    /// Where the members that depend on the program begin.
    pub const END: u32 = 40;
}

/// What the functions of the C API return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done,
    Full,
    Fault,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    pub enums: IndexVec<EnumId, Enum>,
    pub streams: IndexVec<StreamId, Stream>,
    pub params: Vec<Param>,
    pub externs: IndexVec<ExternId, Extern>,
    pub cores: Vec<Core>,
}

/// The name of something in the source, where it stands, and the comment that goes with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub position: Position,
    pub comment: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enum {
    pub declaration: Declaration,
    pub members: Vec<String>,
}

/// A scalar as the source sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Scalar(Scalar),
    Enum(EnumId),
}

impl Element {
    pub fn scalar(self) -> Scalar {
        match self {
            Element::Scalar(scalar) => scalar,
            Element::Enum(_) => Scalar::U8,
        }
    }
}

/// A type as the source sees it: a scalar, or an array with its lengths from the outside in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub element: Element,
    pub lengths: Vec<u32>,
}

impl Shape {
    pub fn size(&self) -> u64 {
        self.lengths.iter().fold(self.element.scalar().size().into(), |size, &n| size.saturating_mul(n.into()))
    }
}

/// A member of a record or of an actor's state, at an offset from the start of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub declaration: Declaration,
    pub shape: Shape,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StreamKind {
    Input,
    Output,
    Channel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    pub declaration: Declaration,
    pub kind: StreamKind,
    pub fields: Vec<Field>,
    /// Bytes in a record, with padding.
    pub size: u32,
}

/// Every core has its own copy of every param, at `field.offset` from [`Core::params`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub field: Field,
    pub default: Bits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extern {
    pub declaration: Declaration,
    pub parameters: Vec<Scalar>,
    pub result: Option<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    Steps(u64),
    Per(StreamId),
}

/// A stream that a core writes, with the most records that it can get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub stream: StreamId,
    pub per_step: u32,
    pub in_finish: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub declaration: Declaration,
    /// From the start of the core's state.
    pub offset: u32,
    pub fields: Vec<Field>,
}

/// One core. Its `io` struct has a `next` and an `end` pointer for its clock, if that is a stream, and then for
/// each of `writes`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Core {
    pub declaration: Declaration,
    pub clock: Clock,
    pub writes: Vec<Written>,
    /// The offset of the params in the state.
    pub params: u32,
    pub actors: Vec<Actor>,
    /// Bytes in the state, private members included.
    pub size: u32,
    /// Tells a state that this program's `init` set up from any other memory.
    pub tag: u64,
}
