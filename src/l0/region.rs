//! Named memory. Regions that are in use together never alias, so alias analysis is a comparison of names and offsets.
//! Only what moves or drops an access must also mind the locals that take turns in the same bytes.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};

use crate::interface::StreamId;

define_index_type! { pub struct RegionId = u32; }

pub type Regions = IndexVec<RegionId, Region>;

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub name: Arc<str>,
    /// In bytes. For a stream it is the size of one record.
    pub size: u32,
    pub kind: RegionKind,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// An actor's fields. Only this core's code writes them.
    State,
    /// The params. Only `init` and the host write them.
    Params,
    /// The messages for one handler, or an actor's order of messages: a `u64` that counts the words ever pushed,
    /// eight bytes that the lowering owns, then words of eight bytes. All but the count is dead between steps.
    Queue,
    /// The step counter, and whatever else the C API keeps.
    Control,
    /// A closed program's values (a `u64` count, eight spare bytes, then the values), or a stream that is written.
    Output,
    /// The record of the current step. Read-only.
    Input,
    /// A local variable or a temporary: written before it is read, and dead between steps.
    Local,
    /// What a routine and its callers pass besides operands. It is dead between steps, and any call may read and
    /// write it.
    Arguments,
    /// Read-only data.
    Constant,
}

/// Where a region's bytes are.
#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    /// At this offset in the core's state. Locals whose scopes are disjoint may share bytes.
    State(u32),
    /// At this offset in the running function's frame. Locals whose scopes are disjoint may share bytes.
    Frame(u32),
    /// In read-only memory, with these contents.
    Data(Arc<[u8]>),
    /// In the host's buffer for a stream. In canonical form an access has a pointer operand.
    Stream(StreamId),
    /// In the host's `io` struct. An access has a pointer operand.
    Io,
}

impl Region {
    /// Locals may, and so may a region that stands for the whole state.
    pub fn shares_bytes_with(&self, other: &Region) -> bool {
        match (&self.home, &other.home) {
            (Home::State(start), Home::State(others)) | (Home::Frame(start), Home::Frame(others)) => {
                *start < others + other.size && *others < start + self.size
            }
            _ => false,
        }
    }
}

impl Home {
    /// Whether canonical code reaches it through a pointer.
    pub fn is_hosts(&self) -> bool {
        matches!(self, Home::Stream(_) | Home::Io)
    }
}

/// A fixed place in a region, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub region: RegionId,
    pub offset: u32,
}

impl RegionId {
    pub fn at(self, offset: u32) -> Address {
        Address { region: self, offset }
    }
}

impl Address {
    pub fn plus(self, bytes: u32) -> Address {
        self.region.at(self.offset + bytes)
    }
}
