//! Where a value lies in memory, and the loads and stores of its scalars.

use std::ops::Range;

use smallvec::SmallVec;

use super::Emitter;
use crate::interface::Alignment;
use crate::l0::{Address, Op, RegionId, Value};
use crate::l1::{Type, TypeId, Types};
use crate::scalar::{BinaryOp, Comparison, Scalar};

#[derive(Clone)]
pub struct Location {
    /// Where it would be if each index were 0.
    pub address: Address,
    indices: SmallVec<[Subscript; 2]>,
    /// It follows from the types on the way here, so every access to a text finds the same words.
    pub alignment: Alignment,
    pub writer: Writer,
}

/// An index that has been checked against `count`, and the bytes that each of its steps covers.
#[derive(Clone, Copy)]
pub struct Subscript {
    pub index: Value,
    pub count: u32,
    pub stride: u32,
}

/// Who wrote some memory, which says how far it can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// The core's own code: a bool is 0 or 1, and absent values and the ends of texts are zeros.
    Core,
    /// Nobody yet, so it is all zeros.
    Nobody,
    /// The compiler, in a constant that mixes bools with other bytes. The verifier lets no bool be loaded from that.
    Compiler,
    /// The host, in a param. Absent values and the ends of texts may hold anything.
    HostParam,
    /// The host, in a record. So may a bool.
    HostRecord,
}

/// The bytes of a region that a value may lie in, whatever its indices are.
#[derive(Clone)]
pub struct Hull {
    region: RegionId,
    bytes: Range<u64>,
}

impl Hull {
    pub fn overlaps(&self, other: &Hull) -> bool {
        self.region == other.region && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

impl Location {
    /// The start of a region that the emitter has placed.
    pub fn of(region: RegionId) -> Location {
        Location::new(region, Alignment::WORD, Writer::Core)
    }

    pub fn new(region: RegionId, alignment: Alignment, writer: Writer) -> Location {
        Location { address: region.at(0), indices: SmallVec::new(), alignment, writer }
    }

    /// Its address, if no index moves it.
    pub fn fixed(&self) -> Option<Address> {
        self.indices.is_empty().then_some(self.address)
    }

    pub fn is_hosts(&self) -> bool {
        matches!(self.writer, Writer::HostParam | Writer::HostRecord)
    }

    /// A member of a struct that lies here.
    pub fn member(mut self, offset: u32) -> Location {
        (self.address, self.alignment) = (self.address.plus(offset), self.alignment.after(offset));
        self
    }

    /// An element of an array that lies here.
    pub fn element(mut self, subscript: Subscript) -> Location {
        self.alignment = self.alignment.after(subscript.stride);
        self.indices.push(subscript);
        self
    }

    /// The part that [`Types::part`] describes.
    pub fn part(mut self, types: &Types, ty: TypeId, index: u32) -> Location {
        let (part, offset) = types.part(ty, index);
        if let Type::Array { .. } = types[ty] {
            self.alignment = self.alignment.after(types.layout(part).size as u32);
        }
        self.member(offset as u32)
    }

    pub fn hull(&self, types: &Types, ty: TypeId) -> Hull {
        let reach: u64 = self.indices.iter().map(|at| u64::from(at.count - 1) * u64::from(at.stride)).sum();
        let start = u64::from(self.address.offset);
        Hull { region: self.address.region, bytes: start..start + reach + types.layout(ty).size }
    }
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, from: &Location, ty: Scalar) -> Value {
        if ty == Scalar::Bool && matches!(from.writer, Writer::Compiler | Writer::HostRecord) {
            let byte = self.load(from, Scalar::U8);
            return self.compare_with(Comparison::Ne, byte, 0);
        }
        let index = self.flat_index(from, ty);
        self.compute(Op::Load(from.address), ty, index.as_slice())
    }

    pub(super) fn store(&mut self, to: &Location, value: Value) {
        match self.flat_index(to, self.graph.scalar_of(value)) {
            None => self.perform(Op::Store(to.address), &[value]),
            Some(index) => self.perform(Op::Store(to.address), &[value, index]),
        }
    }

    /// How many bytes its indices move it.
    pub(super) fn displacement(&mut self, location: &Location) -> Value {
        self.flat_index(location, Scalar::U8).unwrap_or_else(|| self.graph.constant(Scalar::U64, 0))
    }

    /// All the indices as one, which counts scalars of that type.
    fn flat_index(&mut self, location: &Location, ty: Scalar) -> Option<Value> {
        match location.indices[..] {
            [] => return None,
            [only] if only.stride == ty.size() => return Some(only.index),
            _ => {}
        }
        let (mut sum, mut greatest) = (None, 0);
        for &Subscript { index, count, stride } in &location.indices {
            let scalars = u64::from(stride / ty.size());
            let term = if scalars == 1 { index } else { self.binary_with(BinaryOp::MulWrap, index, scalars) };
            sum = Some(sum.map_or(term, |sum| self.binary(BinaryOp::AddWrap, sum, term)));
            greatest += u64::from(count - 1) * scalars;
        }
        Some(self.compute(Op::Within((greatest + 1) as u32), Scalar::U64, sum.as_slice()))
    }
}
