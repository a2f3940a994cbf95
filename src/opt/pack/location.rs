//! Where accesses are, relative to each other.
//!
//! An index is far below 2^32, so sums are taken modulo that. Arithmetic that wraps in 32 bits or more, and
//! conversions among such types, then change nothing.

use crate::l0::analysis::Affine;
use crate::l0::{Function, Op, RegionId, Regions, Value};
use crate::opt::memory::accessed_type;

/// The bytes at `offset` from element `base` of a region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub region: RegionId,
    pub base: Option<Value>,
    /// Of an element.
    pub size: u32,
    pub offset: u32,
}

impl Location {
    /// The place of a load or store of one scalar.
    pub fn of(function: &Function, access: Value) -> Option<Location> {
        let (Op::Load(address) | Op::Store(address)) = function[access].op else { return None };
        let ty = Some(accessed_type(function, access)).filter(|ty| !ty.is_vector())?;
        let sum = function[access].place().and_then(|index| Affine::shifts(function, index, u32::BITS).last());
        let (base, elements) = sum.map(|sum| (sum.base, sum.offset as u32)).unzip();
        let offset = address.offset.wrapping_add(elements.unwrap_or(0).wrapping_mul(ty.size()));
        Some(Location { region: address.region, base, size: ty.size(), offset })
    }

    /// How many elements further on the other is, if that is known.
    pub fn distance_to(self, other: Location) -> Option<i32> {
        let bytes = other.offset.wrapping_sub(self.offset) as i32;
        let is_comparable = Location { offset: self.offset, ..other } == self && bytes % self.size as i32 == 0;
        is_comparable.then(|| bytes / self.size as i32)
    }
}

/// Whether the value is the same as its first operand, modulo 2^32.
pub fn is_transparent(function: &Function, value: Value) -> bool {
    let is_wide = |value: Value| function[value].ty.scalar.is_integer() && function[value].ty.size() >= 4;
    matches!(function[value].op, Op::Within(_) | Op::Index(_) | Op::Convert)
        && is_wide(value)
        && is_wide(function[value].args[0])
}

/// Whether two regions are locals that take turns in the same bytes.
pub fn share_bytes(regions: &Regions, a: RegionId, b: RegionId) -> bool {
    a != b && regions[a].shares_bytes_with(&regions[b])
}
