//! What the runtime knows of a program, and the bytes in which the compiler tells it.
//!
//! Both sides compile this file, and the runtime travels inside the compiler, so the format needs no version. The
//! bytes are the members in order: numbers are little-endian, and lists follow their length. They hold no address.

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;

/// A value that has a form in bytes.
trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

/// Defines structs whose form is that of their members, in order.
macro_rules! wire_structs {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$member_doc:meta])* $member:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(PartialEq)]
        pub struct $name { $($(#[$member_doc])* pub $member: $type,)* }

        impl Wire for $name {
            fn put(&self, bytes: &mut Vec<u8>) {
                $(self.$member.put(bytes);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($member: Wire::take(bytes)?,)* })
            }
        }
    )*};
}

wire_structs! {
    struct Program {
        /// The path that faults name.
        source: String,
        recoverable: bool,
        /// Whether cores can see each other through the state of C code, so that their order matters.
        cores_share_c: bool,
        offsets: Offsets,
        /// In the order of their numbers, from 1.
        faults: Vec<FaultKind>,
        enums: Vec<Enum>,
        streams: Vec<Stream>,
        params: Vec<Param>,
        cores: Vec<Core>,
    }

    /// Where the members are that every state has.
    struct Offsets {
        fault_kind: usize,
        fault_line: usize,
        fault_column: usize,
        fault_step: usize,
        step_counter: usize,
        /// The most steps in one call of a core that counts its own, or 0 for no limit.
        slice: usize,
    }

    struct FaultKind {
        name: String,
        meaning: String,
    }

    struct Enum {
        name: String,
        members: Vec<String>,
    }

    struct Field {
        name: String,
        comment: String,
        scalar: Scalar,
        /// An index of [`Program::enums`].
        enumeration: Option<usize>,
        /// An array's lengths, from the outside in.
        lengths: Vec<usize>,
        /// From the start of the record, the params or the state.
        offset: usize,
    }

    struct Stream {
        name: String,
        comment: String,
        kind: StreamKind,
        fields: Vec<Field>,
        /// Bytes in a record.
        size: usize,
    }

    struct Param {
        field: Field,
        default: u64,
    }

    struct Core {
        name: String,
        clock: Clock,
        writes: Vec<Written>,
        /// Bytes in the state.
        size: usize,
        /// Where the params are in the state.
        params: usize,
        actors: Vec<Actor>,
        output: Option<BuiltInOutput>,
        counters: Option<Counters>,
    }

    struct Written {
        stream: usize,
        /// Records that always let one step, or `finish`, run.
        room: usize,
    }

    struct Actor {
        name: String,
        fields: Vec<Field>,
        queues: Vec<Queue>,
    }

    struct Queue {
        message: String,
        /// Where the `u64` is that counts its words.
        count: usize,
    }

    struct BuiltInOutput {
        /// Where the `u64` is that counts its values.
        count: usize,
        first: Field,
    }

    /// The `u64`s of an instrumented core.
    struct Counters {
        offset: usize,
        count: usize,
        legend: String,
    }
}

/// Defines enums whose form is the number of the variant.
macro_rules! wire_enums {
    ($(enum $name:ident { $($variant:ident),* })*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl Wire for $name {
            fn put(&self, bytes: &mut Vec<u8>) {
                (*self as usize).put(bytes);
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                [$(Self::$variant),*].get(usize::take(bytes)?).copied()
            }
        }
    )*};
}

wire_enums! {
    enum Scalar { U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Bool }
    enum StreamKind { Input, Output, Channel }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Steps(u64),
    /// An index of [`Program::streams`].
    Per(usize),
}

impl Program {
    /// The bytes, behind a `u64` that counts them.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = alloc::vec![0; 8];
        self.put(&mut bytes);
        let length = bytes.len() as u64 - 8;
        bytes[..8].copy_from_slice(&length.to_le_bytes());
        bytes
    }

    /// Reads what follows the count.
    pub fn decode(mut bytes: &[u8]) -> Option<Program> {
        Program::take(&mut bytes)
    }
}

impl Wire for u64 {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
    }
}

impl Wire for usize {
    fn put(&self, bytes: &mut Vec<u8>) {
        (*self as u64).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u64::take(bytes)?.try_into().ok()
    }
}

impl Wire for bool {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.len().put(bytes);
        bytes.extend(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::take(bytes)?;
        Some(str::from_utf8(bytes.split_off(..length)?).ok()?.into())
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.len().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let mut items = Vec::new();
        for _ in 0..usize::take(bytes)? {
            items.push(T::take(bytes)?);
        }
        Some(items)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.is_some().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(if bool::take(bytes)? { Some(T::take(bytes)?) } else { None })
    }
}

impl Wire for Clock {
    fn put(&self, bytes: &mut Vec<u8>) {
        matches!(self, Clock::Steps(_)).put(bytes);
        match self {
            Clock::Steps(steps) => steps.put(bytes),
            Clock::Per(stream) => stream.put(bytes),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? { u64::take(bytes).map(Clock::Steps) } else { usize::take(bytes).map(Clock::Per) }
    }
}
