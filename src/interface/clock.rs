//! What makes a core's steps.

use serde::{Deserialize, Serialize};

use super::{Element, Field, Stream, StreamId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Clock {
    Steps(u64),
    Per(StreamId),
    /// Two or more streams as `per` lists them, of which one at least is no timer. The core has an [`Order`].
    Merge(Vec<Merged>),
}

/// One of the streams of a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Merged {
    pub stream: StreamId,
    /// A timer's period, which is positive.
    pub period: Option<u64>,
}

impl Clock {
    /// Its streams as listed, timers too.
    pub fn streams(&self) -> impl Iterator<Item = Merged> + Clone {
        let (only, several) = match self {
            Clock::Steps(_) => (None, &[][..]),
            &Clock::Per(stream) => (Some(Merged { stream, period: None }), &[][..]),
            Clock::Merge(streams) => (None, &streams[..]),
        };
        only.into_iter().chain(several.iter().copied())
    }
}

/// A clock's `by`, and the [`SIZE`](Order::SIZE) bytes of the state in which the core keeps its place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Order {
    /// The name of a field that each of the clock's streams has.
    pub field: String,
    /// Its type: an integer, `time` or `duration`.
    pub key: Element,
    /// In the state.
    pub offset: u32,
}

impl Order {
    /// The key of the latest step, in its own type. Before the first step it is the type's least value.
    pub const LATEST: u32 = 0;
    /// A `u32`, in a merge: the place in the clock's list of the stream whose step began last. After a fault it
    /// tells whose record faulted. With `LATEST` it says which ticks have been run.
    pub const SOURCE: u32 = 8;
    /// A private `u32`, in a merge. While it is not 0, `run` returns [`Full`](super::Status::Full) after a timer's step.
    pub const PAUSES: u32 = 12;
    pub const SIZE: u32 = 16;

    pub fn key_of<'a>(&self, stream: &'a Stream) -> Option<&'a Field> {
        stream.fields.iter().find(|field| field.declaration.name == self.field)
    }
}
