//! What the runtime knows of a program, and the bytes in which the compiler tells it.
//!
//! Both sides compile this file, and the runtime travels inside the compiler, so the format needs no version.

extern crate alloc;

#[path = "test_plan.rs"]
pub mod test_plan;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Program {
    /// The paths that faults name. The program's own comes first.
    pub files: Vec<String>,
    pub recoverable: bool,
    pub offsets: Offsets,
    /// In the order of their numbers, from 1.
    pub faults: Vec<FaultKind>,
    pub fault_sites: Vec<FaultSite>,
    pub enums: Vec<Enum>,
    pub structs: Vec<Struct>,
    pub streams: Vec<Stream>,
    pub params: Vec<Field>,
    pub cores: Vec<Core>,
    /// Only in the executable of `l1c test`.
    pub tests: Option<test_plan::Plan>,
}

/// Where the members are that every state has.
#[derive(Serialize, Deserialize)]
pub struct Offsets {
    pub fault_kind: usize,
    pub fault_line: usize,
    pub fault_column: usize,
    /// A number among those that [`Program::fault_sites`] stand for.
    pub fault_site: usize,
    pub fault_step: usize,
    pub step_counter: usize,
    /// The most steps in one call of a core that counts its own, or 0 for no limit.
    pub slice: usize,
}

#[derive(Serialize, Deserialize)]
pub struct FaultKind {
    pub name: String,
    pub meaning: String,
}

/// What a fault's line and column leave untold.
#[derive(Serialize, Deserialize)]
pub struct FaultSite {
    /// An index of [`Program::files`].
    pub file: usize,
    /// The text of an `assert`.
    pub text: Option<String>,
    pub call: Option<Call>,
    /// How many sites in a row it stands for. Their callers are in a row too.
    pub paths: usize,
}

/// The innermost of the calls that lead to a fault.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub function: String,
    /// `FILE:LINE:COLUMN`
    pub place: String,
    /// The site whose call is the next one out.
    pub caller: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Bool,
}

#[derive(Serialize, Deserialize)]
pub enum Shape {
    Scalar(Scalar),
    /// An index of [`Program::enums`].
    Enum(usize),
    Time,
    Duration,
    /// With its capacity.
    Text(usize),
    /// `presence` is the offset of its bool.
    Optional {
        value: Box<Shape>,
        presence: usize,
    },
    Array {
        item: Box<Shape>,
        length: usize,
        stride: usize,
    },
    /// An index of [`Program::structs`].
    Struct(usize),
}

#[derive(Serialize, Deserialize)]
pub struct Enum {
    pub name: String,
    pub scalar: Scalar,
    /// Names and numbers, as declared.
    pub members: Vec<(String, u64)>,
    /// Indices of the members, in the order of their numbers as `u64`s.
    pub by_number: Vec<usize>,
    /// The same, by the length of their names and then by those in lower case.
    pub by_name: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
}

/// A unit of time, in nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit(pub u32);

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub comment: String,
    pub shape: Shape,
    /// The type as the source spells it.
    pub type_name: String,
    /// From the start of the struct, the record, the params or the state.
    pub offset: usize,
    /// The string after the name of a stream's field.
    pub header: Option<String>,
    /// What follows `in`.
    pub unit: Option<Unit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum StreamKind {
    Input,
    Output,
    Channel,
    Timer,
}

#[derive(Serialize, Deserialize)]
pub struct Stream {
    pub name: String,
    pub comment: String,
    pub kind: StreamKind,
    pub fields: Vec<Field>,
    /// Bytes in a record.
    pub size: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Core {
    pub name: String,
    pub clock: Clock,
    /// The streams whose records the host supplies, as indices of [`Program::streams`].
    pub reads: Vec<usize>,
    pub writes: Vec<Written>,
    /// Whether it calls C code that may keep state, for the process or for a thread.
    pub calls_c: bool,
    /// Bytes in the state.
    pub size: usize,
    /// Where the params are in the state.
    pub params: usize,
    pub actors: Vec<Actor>,
    pub output: Option<BuiltInOutput>,
    pub counters: Option<Counters>,
    /// The table by which its state is saved and loaded.
    pub schema: Vec<u8>,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    Steps(u64),
    /// One step for each record of the one stream that the core reads.
    Per,
    Merge {
        /// Where the `u32` is that indexes `sources` for the step begun last.
        source: usize,
        /// Indices of [`Core::reads`]. A timer has none.
        sources: Vec<Option<usize>>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Written {
    pub stream: usize,
    /// Records that always let one step, or `finish`, run.
    pub room: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Actor {
    pub name: String,
    pub fields: Vec<Field>,
    pub queues: Vec<Queue>,
}

#[derive(Serialize, Deserialize)]
pub struct Queue {
    pub message: String,
    /// Where the `u64` is that counts its words.
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub struct BuiltInOutput {
    /// Where the `u64` is that counts its values.
    pub count: usize,
    /// Where the values begin.
    pub values: usize,
    pub item: Shape,
    pub stride: usize,
}

/// The `u64`s of an instrumented core.
#[derive(Serialize, Deserialize)]
pub struct Counters {
    pub offset: usize,
    pub count: usize,
    pub legend: String,
}

impl Program {
    /// The bytes, behind a `u64` that counts them.
    pub fn encode(&self) -> Vec<u8> {
        let bytes = postcard::to_allocvec(self).expect("every member has a form in bytes");
        [&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat()
    }

    /// Reads what follows the count.
    pub fn decode(bytes: &[u8]) -> Option<Program> {
        postcard::from_bytes(bytes).ok()
    }
}
