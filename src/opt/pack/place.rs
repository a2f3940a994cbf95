//! Where accesses are, relative to each other.
//!
//! An index is far below 2^32, so sums are taken modulo that. Arithmetic that wraps in 32 bits or more, and
//! conversions among such types, then change nothing.

use crate::l0::{Function, Op, RegionId, Regions, Value};
use crate::opt::memory::accessed_type;
use crate::scalar::BinaryOp::AddWrap;

/// The bytes at `offset` from element `base` of a region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub region: RegionId,
    pub base: Option<Value>,
    /// Of an element.
    pub size: u32,
    pub offset: u32,
}

impl Place {
    /// The place of a load or store of one scalar.
    pub fn of(function: &Function, access: Value) -> Option<Place> {
        let (Op::Load(address) | Op::Store(address)) = function[access].op else { return None };
        let ty = Some(accessed_type(function, access)).filter(|ty| !ty.is_vector())?;
        let (base, elements) = function[access].place().map(|index| split_sum(function, index)).unzip();
        let offset = address.offset.wrapping_add(elements.unwrap_or(0).wrapping_mul(ty.size()));
        Some(Place { region: address.region, base, size: ty.size(), offset })
    }

    /// How many elements further on the other is, if that is known.
    pub fn distance_to(self, other: Place) -> Option<i32> {
        let bytes = other.offset.wrapping_sub(self.offset) as i32;
        let is_comparable = Place { offset: self.offset, ..other } == self && bytes % self.size as i32 == 0;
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

/// An index as a value plus a constant.
fn split_sum(function: &Function, mut index: Value) -> (Value, u32) {
    let mut sum = 0u32;
    loop {
        match (function[index].op, &function[index].args[..]) {
            (_, &[inner]) if is_transparent(function, index) => index = inner,
            (Op::Binary(AddWrap), &[inner, addend]) if let Some(addend) = function.as_constant(addend) => {
                (index, sum) = (inner, sum.wrapping_add(addend as u32))
            }
            _ => return (index, sum),
        }
    }
}

/// Whether two regions are locals that take turns in the same bytes.
pub fn share_bytes(regions: &Regions, a: RegionId, b: RegionId) -> bool {
    a != b && regions[a].shares_bytes_with(&regions[b])
}
