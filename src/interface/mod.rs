//! What a program shows to the outside: its streams, params and state, with their types and offsets.
//!
//! It is computed once. The emitter, the passes, the header, the descriptor and the debug information all read it.

mod clock;
mod fault_site;
mod flatten;
mod names;
mod notation;
mod reserved;
mod shape;
mod symbols;

use std::hash::{Hash, Hasher};

pub use clock::{Clock, Merged, Order};
pub use fault_site::{Call, FaultSite, FaultSiteId};
pub use flatten::{Alignment, Column, Content, Slot};
use index_vec::{IndexVec, define_index_type};
pub use names::{ActorNames, CNames, CoreNames, EnumNames, StreamNames, StructNames};
pub use reserved::is_reserved;
use rustc_hash::{FxHashSet, FxHasher};
use serde::{Deserialize, Serialize};
pub use shape::{Element, Enum, EnumId, Field, Footprint, Member, Shape, Struct, StructId, TimeUnit};
pub use symbols::{Entry, InvalidPrefix, Layout, Prefix};

use crate::scalar::Scalar;
use crate::source::{FileId, Position};

// A unit's JSON may hold any number for these. It is for the verifier to refuse a wrong one, not for a panic.
define_index_type! { pub struct StreamId = u32; DISABLE_MAX_INDEX_CHECK = true; }
define_index_type! { pub struct ExternId = u32; DISABLE_MAX_INDEX_CHECK = true; }

/// Offsets that are the same in the state of every core.
pub mod offset {
    /// `l1_fault`: four `u32`s and a `u64`.
    pub const FAULT_KIND: u32 = 0;
    pub const FAULT_LINE: u32 = 4;
    pub const FAULT_COLUMN: u32 = 8;
    /// A [`FaultSiteId`](super::FaultSiteId).
    pub const FAULT_SITE: u32 = 12;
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

/// The most bytes in a value, a record, or a core's state before the options of a build add to it.
pub const MAX_SIZE: u64 = 1 << 30;

/// Bytes before the contents of a queue or of a built-in output. The first eight are its count.
pub const QUEUE_HEADER: u32 = 16;

/// Bytes that a value takes in a queue, whatever its type.
pub const QUEUE_WORD: u32 = 8;

/// Bytes that one stream takes in a core's `io` struct: its `next` and `end` pointers.
pub const CURSOR_SIZE: u32 = 16;

/// The same for an input of a merge, whose `bool ended` follows the pointers.
pub const MERGED_CURSOR_SIZE: u32 = 24;

/// What the functions of the C API return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done,
    Full,
    Fault,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// The program's own file comes first.
    pub files: IndexVec<FileId, SourceFile>,
    pub enums: IndexVec<EnumId, Enum>,
    /// Those of the debugger's variables too. [`Interface::shown_types`] gives the ones that a host can see.
    pub structs: IndexVec<StructId, Struct>,
    pub streams: IndexVec<StreamId, Stream>,
    pub params: Vec<Param>,
    pub externs: IndexVec<ExternId, Extern>,
    pub cores: Vec<Core>,
    pub fault_sites: Vec<FaultSite>,
}

impl Interface {
    /// Whether the program declares no stream, so that it runs by itself and prints a report.
    pub fn is_closed(&self) -> bool {
        self.streams.is_empty()
    }

    /// The fields of the streams, the params and the actors.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let actors = self.cores.iter().flat_map(|core| &core.actors);
        let params = self.params.iter().map(|param| &param.field);
        self.streams
            .iter()
            .flat_map(|stream| &stream.fields)
            .chain(params)
            .chain(actors.flat_map(|actor| &actor.fields))
    }

    /// The structs and optionals within [`fields`](Self::fields), each once and after those that it holds.
    pub fn shown_types(&self) -> Vec<&Shape> {
        fn visit<'a>(
            interface: &'a Interface,
            shape: &'a Shape,
            seen: &mut FxHashSet<&'a Shape>,
            all: &mut Vec<&'a Shape>,
        ) {
            match shape {
                Shape::Array(item, _) => return visit(interface, item, seen, all),
                Shape::Optional(value) if seen.insert(shape) => visit(interface, value, seen, all),
                Shape::Struct(id) if seen.insert(shape) => {
                    interface.structs[*id].fields.iter().for_each(|field| visit(interface, &field.shape, seen, all));
                }
                _ => return,
            }
            all.push(shape);
        }
        let (mut seen, mut all) = (FxHashSet::default(), Vec::new());
        self.fields().for_each(|field| visit(self, &field.shape, &mut seen, &mut all));
        all
    }

    /// A digest of all that a host compiles in from the header. Comments, code and defaults do not count.
    pub fn layout(&self) -> Layout {
        let hasher = &mut FxHasher::default();
        let hash_field = |field: &Field, hasher: &mut FxHasher| {
            (&field.declaration.name, self.spell(&field.shape), field.offset).hash(hasher);
        };
        for Enum { declaration, scalar, members } in &self.enums {
            (&declaration.name, scalar, members).hash(hasher);
        }
        for shape in self.shown_types() {
            if let &Shape::Struct(id) = shape {
                self.structs[id].fields.iter().for_each(|field| hash_field(field, hasher));
            }
        }
        self.fields().for_each(|field| hash_field(field, hasher));
        self.streams.iter().for_each(|stream| (&stream.declaration.name, stream.size).hash(hasher));
        for core in &self.cores {
            core.clock.streams().for_each(|merged| merged.stream.hash(hasher));
            (&core.declaration.name, &core.order, &core.writes, core.params, core.output, core.size).hash(hasher);
            core.actors.iter().for_each(|actor| (&actor.declaration.name, actor.offset).hash(hasher));
        }
        Layout(hasher.finish() as u32)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    /// What messages call it. A relative path starts from the folder of the build.
    pub path: String,
    /// Only for a module of the standard library, which lies in no folder. It is empty if no code comes from it.
    pub embedded_text: Option<String>,
}

/// The name of something in the source, where it stands, and the comment that goes with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub position: Position,
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StreamKind {
    Input,
    Output,
    Channel,
    /// An input with `every`, whose records its core makes. It has no place in `io`.
    Timer,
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
    /// Its bytes as they lie in the state, with zeros for padding.
    pub default: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extern {
    pub declaration: Declaration,
    pub parameters: Vec<Scalar>,
    pub result: Option<Scalar>,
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

/// One core. Its `io` struct has a cursor for each of its [`inputs`](Core::inputs), and then for each of `writes`. Its
/// state holds, in this order: what [`offset`] lists, the params, the actors, the built-in output or the [`Order`],
/// and private members. Each begins at a multiple of eight bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Core {
    pub declaration: Declaration,
    pub clock: Clock,
    pub order: Option<Order>,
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
    /// The stream that clocks it, if that is just one.
    pub fn input(&self) -> Option<StreamId> {
        if let Clock::Per(stream) = self.clock { Some(stream) } else { None }
    }

    /// The streams whose records the host supplies.
    pub fn inputs(&self) -> impl Iterator<Item = StreamId> + Clone {
        self.clock.streams().filter(|merged| merged.period.is_none()).map(|merged| merged.stream)
    }

    pub fn is_clocked_by(&self, stream: StreamId) -> bool {
        self.clock.streams().any(|merged| merged.stream == stream)
    }

    /// The members of its `io` struct, in order.
    pub fn io(&self) -> impl Iterator<Item = StreamId> {
        self.inputs().chain(self.writes.iter().map(|written| written.stream))
    }

    /// The same, each with its offset.
    pub fn cursors(&self) -> impl Iterator<Item = (StreamId, u32)> {
        self.io().zip((0..).map(|index| self.cursor_offset(index)))
    }

    pub fn io_size(&self) -> u32 {
        self.cursor_offset(self.io().count() as u32)
    }

    fn cursor_offset(&self, index: u32) -> u32 {
        let merged = if let Clock::Merge(_) = self.clock { index.min(self.inputs().count() as u32) } else { 0 };
        merged * MERGED_CURSOR_SIZE + (index - merged) * CURSOR_SIZE
    }
}

/// How far a state has come. It holds the core's tag plus this.
#[derive(Clone, Copy)]
pub enum Lifecycle {
    Running,
    Finished,
    Faulted,
    /// Called out of turn, or never set up: nothing but `init` helps.
    Misused,
}
