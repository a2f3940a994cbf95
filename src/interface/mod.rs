//! What a program shows to the outside: its streams, params and state, with their types and offsets.
//!
//! It is computed once. The emitter, the passes, the header, the descriptor and the debug information all read it.

mod names;
mod reserved;
mod symbols;

use std::hash::{Hash, Hasher};

use index_vec::{IndexVec, define_index_type};
pub use names::{ActorNames, CNames, CoreNames, EnumNames, StreamNames};
pub use reserved::is_reserved;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};
pub use symbols::{Entry, InvalidPrefix, Layout, Prefix};

use crate::scalar::{Bits, Scalar};
use crate::source::Position;

// A unit's JSON may hold any number for these. It is for the verifier to refuse a wrong one, not for a panic.
define_index_type! { pub struct EnumId = u32; DISABLE_MAX_INDEX_CHECK = true; }
define_index_type! { pub struct StreamId = u32; DISABLE_MAX_INDEX_CHECK = true; }
define_index_type! { pub struct ExternId = u32; DISABLE_MAX_INDEX_CHECK = true; }

/// Offsets that are the same in the state of every core.
pub mod offset {
    /// `l1_fault`: three `u32`s and a `u64`.
    pub const FAULT_KIND: u32 = 0;
    pub const FAULT_LINE: u32 = 4;
    pub const FAULT_COLUMN: u32 = 8;
    pub const FAULT_STEP: u32 = 16;
    /// A private `u32`: the core's [`tag`](super::Core::tag), plus 0 while it runs, 1 once it has finished, 2 after a
    /// fault and 3 after a call out of turn.
    pub const PHASE: u32 = 24;
    /// A private `u32`. For a core with a fixed number of steps it is the most that one `run` does, unless it is 0.
    /// Any other core notes in it how its vector loop has fared.
    pub const PACE: u32 = 28;
    pub const STEP_COUNTER: u32 = 32;
    /// Where the members that depend on the program begin.
    pub const END: u32 = 40;
}

/// Bytes before the contents of a queue or of a built-in output. The first eight are its count.
pub const QUEUE_HEADER: u32 = 16;

/// Bytes that a value takes in a queue, whatever its type.
pub const QUEUE_WORD: u32 = 8;

/// Bytes that one stream takes in a core's `io` struct: its `next` and `end` pointers.
pub const CURSOR_SIZE: u32 = 16;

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

impl Interface {
    /// Whether the program declares no stream, so that it runs by itself and prints a report.
    pub fn is_closed(&self) -> bool {
        self.streams.is_empty()
    }

    /// A digest of all that a host compiles in from the header. Comments, code and defaults do not count.
    pub fn layout(&self) -> Layout {
        let hasher = &mut FxHasher::default();
        for Enum { declaration, members } in &self.enums {
            (&declaration.name, members).hash(hasher);
        }
        for stream in &self.streams {
            (&stream.declaration.name, stream.size).hash(hasher);
            stream.fields.iter().for_each(|field| field.hash_layout(hasher));
        }
        self.params.iter().for_each(|param| param.field.hash_layout(hasher));
        for core in &self.cores {
            (&core.declaration.name, core.input(), &core.writes, core.params, core.output, core.size).hash(hasher);
            for actor in &core.actors {
                (&actor.declaration.name, actor.offset).hash(hasher);
                actor.fields.iter().for_each(|field| field.hash_layout(hasher));
            }
        }
        Layout(hasher.finish() as u32)
    }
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

impl From<Element> for Shape {
    fn from(element: Element) -> Shape {
        Shape { element, lengths: Vec::new() }
    }
}

impl Shape {
    pub fn alignment(&self) -> u32 {
        self.element.scalar().size()
    }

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

impl Field {
    fn hash_layout(&self, hasher: &mut FxHasher) {
        (&self.declaration.name, &self.shape, self.offset).hash(hasher);
    }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Written {
    pub stream: StreamId,
    pub per_step: u32,
    pub in_finish: u32,
}

impl Written {
    /// The room, in records, that always lets one step or `finish` run.
    pub fn room(self) -> u32 {
        self.per_step.max(self.in_finish)
    }
}

/// The built-in `output` of a core in a closed program: a `u64` count at `offset` in the state, and from
/// [`QUEUE_HEADER`] bytes further on a C array of `capacity` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Output {
    pub element: Element,
    pub offset: u32,
    pub capacity: u32,
}

impl Output {
    /// Its bytes in the state, with the header.
    pub fn size(self) -> u64 {
        u64::from(QUEUE_HEADER) + u64::from(self.capacity) * u64::from(self.element.scalar().size())
    }
}

/// A handler in a closed program, as the report shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// The message's name, as the source spells it.
    pub message: String,
    /// Where in the state the `u64` is that counts the words ever pushed.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub declaration: Declaration,
    /// From the start of the core's state.
    pub offset: u32,
    /// Empty for an actor without state.
    pub fields: Vec<Field>,
    /// One for each handler in a closed program, and none in any other.
    pub queues: Vec<Queue>,
}

/// A run of `u64`s in the state. A profile holds the legend on one line and then their values on the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub offset: u32,
    pub count: u32,
    /// One line of ASCII JSON.
    pub legend: String,
}

/// One core. Its `io` struct has a `next` and an `end` pointer for its clock, if that is a stream, and then for
/// each of `writes`. Its state holds, in this order: what [`offset`] lists, the params, the actors, the built-in
/// output, and private members. Each begins at a multiple of eight bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Core {
    pub declaration: Declaration,
    pub clock: Clock,
    pub writes: Vec<Written>,
    /// The offset of the params in the state.
    pub params: u32,
    pub actors: Vec<Actor>,
    /// There is one if the core has an `emit` of a bare value.
    pub output: Option<Output>,
    /// The `extern fn`s that its code calls, each once.
    pub calls: Vec<ExternId>,
    /// Only in a build with `--instrument`.
    pub counters: Option<Counters>,
    /// Bytes in the state, private members included.
    pub size: u32,
    /// Tells a state that this program's `init` set up from any other memory. It is a positive multiple of 16
    /// below 2^31, so that it can be an immediate operand with a phase added.
    pub tag: u64,
}

impl Core {
    /// The stream that clocks it.
    pub fn input(&self) -> Option<StreamId> {
        match self.clock {
            Clock::Steps(_) => None,
            Clock::Per(stream) => Some(stream),
        }
    }

    /// The members of its `io` struct, in order. Each is two pointers.
    pub fn io(&self) -> impl Iterator<Item = StreamId> {
        self.input().into_iter().chain(self.writes.iter().map(|written| written.stream))
    }
}
