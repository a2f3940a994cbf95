//! The undo log's layout, and the function that plays it backwards.
//!
//! The log is a `u64` count, eight spare bytes, and entries. An entry is an offset in the state and a size, as `u32`s,
//! and the old value.

use crate::l0::{Address, Args, Bias, Function, RegionId, RegionKind, Regions, Role, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::{MulWrap, Quotient, SubWrap};
use crate::scalar::{Comparison, Scalar};

/// The name of the log's region.
pub const LOG: &str = "undo.log";

/// The size of an entry, and of what comes before the first.
pub const ENTRY: u32 = 16;

/// Where the members of the first entry are.
pub const ENTRY_OFFSET: u32 = ENTRY;
pub const ENTRY_SIZE: u32 = ENTRY + 4;
pub const ENTRY_VALUE: u32 = ENTRY + 8;

/// If a step can write a region more often than it has scalars, each is logged once. Another region then holds the
/// number of each scalar's entry, and its name is this and the first region's number.
pub const PLACES: &str = "undo.places.";
pub const PLACE_SIZE: u32 = 4;

/// Whether a store changes what lasts from step to step.
pub fn lasts(regions: &Regions, address: Address) -> bool {
    match regions[address.region].kind {
        RegionKind::State => true,
        RegionKind::Queue | RegionKind::Output => address.offset == 0 && !regions[address.region].home.is_hosts(),
        _ => false,
    }
}

pub struct Log {
    region: RegionId,
    capacity: u32,
}

impl Log {
    pub fn find(regions: &Regions) -> Option<Log> {
        let region = regions.position(|region| &*region.name == LOG && region.kind == RegionKind::Control)?;
        Some(Log { region, capacity: regions[region].size / ENTRY - 1 })
    }

    /// The address of the number of entries.
    pub fn count(&self) -> Address {
        self.region.at(0)
    }

    /// The index of a member of that type in an entry.
    fn index(&self, b: &mut Builder, entry: Value, member: Type) -> Option<Value> {
        let stride = ENTRY / member.size();
        let index = b.binary_with(MulWrap, entry, stride);
        Some(b.within(index, (self.capacity - 1) * stride + 1))
    }

    pub fn read(&self, b: &mut Builder, entry: Value, offset: u32, member: Type) -> Value {
        let index = self.index(b, entry, member);
        b.load(member, self.region.at(offset), index)
    }

    pub fn write(&self, b: &mut Builder, entry: Value, offset: u32, value: Value) {
        let index = self.index(b, entry, b.ty(value));
        b.store(self.region.at(offset), index, value);
    }
}

/// The log's count, which is to be cleared before each step, if any write is logged.
pub fn log_count(context: &Context) -> Option<Address> {
    Log::find(&context.regions).filter(|_| context.logs_writes).map(|log| log.count())
}

/// The function that plays the log backwards. `state` is a region over all of the state.
pub fn undo(state: RegionId, abi: &Abi, context: &Context) -> Option<Function> {
    let log = Log::find(&context.regions).filter(|_| context.logs_writes)?;
    let mut function = abi.plain_function(Role::Helper("undo"));
    let b = &mut Builder::new(&mut function);
    let count = b.load(Type::U64, log.count(), None);
    let any = b.compare_with(Comparison::Ne, count, 0);
    b.when(any, Bias::Unknown, &[count], |b| {
        b.repeat(&[count], |b, count| {
            let entry = b.binary_with(SubWrap, count[0], 1);
            let (offset, size) =
                (log.read(b, entry, ENTRY_OFFSET, Type::U32), log.read(b, entry, ENTRY_SIZE, Type::U32));
            for scalar in [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64] {
                let is_this = b.compare_with(Comparison::Eq, size, scalar.size());
                b.when(is_this, Bias::Unknown, &[], |b| {
                    let (old, offset) =
                        (log.read(b, entry, ENTRY_VALUE, scalar.into()), b.convert(offset, Scalar::U64));
                    let index = b.binary_with(Quotient, offset, scalar.size());
                    let index = b.within(index, context.core.size / scalar.size());
                    b.store(state.at(0), Some(index), old);
                    Args::new()
                });
            }
            (b.compare_with(Comparison::Ne, entry, 0), Args::from_slice(&[entry]))
        })
    });
    Some(function)
}
