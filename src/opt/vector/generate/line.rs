//! A ring buffer as a straight line on the stack: its history, oldest first, and then the chunk's new values.

use crate::l0::{Address, Args, RegionId, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::vector::plan::VectorPlan;
use crate::opt::vector::ring::Ring;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// Copies of more vectors than this are loops.
const MAX_STRAIGHT: u32 = 4;

pub struct DelayLine<'a> {
    pub ring: &'a Ring,
    region: RegionId,
    /// The index of the chunk's first value. Copies of the ring overshoot, so twice its length lies before that, and
    /// once its length after the last value.
    pub start: u32,
    pub chunk: u32,
    /// What copies move at a time.
    unit: Type,
}

/// An array and an index in it that is at most `most`.
#[derive(Clone, Copy)]
struct ArraySlice {
    array: Address,
    index: Value,
    most: u32,
}

impl<'a> DelayLine<'a> {
    pub fn new(ring: &'a Ring, plan: &VectorPlan, context: &mut Context) -> Self {
        let (size, start) = (ring.element.size(), (2 * ring.length).next_multiple_of(plan.lanes));
        let region = context.add_local("line", (start + plan.chunk + ring.length) * size);
        let lanes = (1 << ring.length.ilog2()).min(plan.cpu.vector_size() / size.max(4));
        // Only lanes of four bytes or more can be reversed.
        let lanes = if lanes >= 4 && (ring.ascends || size >= 4) { lanes } else { 1 };
        DelayLine { ring, region, start, chunk: plan.chunk, unit: Type { scalar: ring.element, lanes: lanes as u8 } }
    }

    /// The place of the value that was stored `delay` steps before the one at `position`, with room for `lanes`.
    pub fn place(&self, b: &mut Builder, position: Value, delay: u32, lanes: u32) -> (Address, Option<Value>) {
        (self.at(self.start - delay), Some(b.within(position, self.chunk - lanes + 1)))
    }

    pub fn at(&self, index: u32) -> Address {
        self.region.at(index * self.ring.element.size())
    }

    /// Lays out the history, given what the ring's root holds.
    /// Gives the index of its oldest value in the ring, counted the way the ring goes.
    pub fn fill(&self, b: &mut Builder, root: Value) -> Value {
        let &Ring { length, index, ascends, .. } = self.ring;
        let root = b.convert(root, Scalar::U64);
        let turned = b.binary_with(Remainder, root, length);
        let offset = b.integer(Type::U64, length + if ascends { index.offset } else { length - 1 - index.offset });
        let head = b.binary(if index.follows_root == ascends { AddWrap } else { SubWrap }, offset, turned);
        let head = b.binary_with(Remainder, head, length);

        let whole = b.integer(Type::U64, length);
        let (ring, shift) = (self.whole_ring(b), b.binary(SubWrap, whole, head));
        for end in [self.start - length, self.start] {
            self.copy(b, ring, ArraySlice { array: self.at(end - length), index: shift, most: length }, !ascends);
        }
        head
    }

    /// Puts the newest values back in the ring, after that many steps.
    pub fn empty(&self, b: &mut Builder, head: Value, steps: Value) {
        let length = self.ring.length;
        let newest = ArraySlice { array: self.at(self.start - length), index: steps, most: self.chunk };
        self.copy(b, newest, ArraySlice { array: self.at(self.start), ..newest }, false);
        let head = b.binary(AddWrap, head, steps);
        let (head, end) = (b.binary_with(Remainder, head, length), b.binary_with(AddWrap, steps, length));
        let rotated = ArraySlice { index: b.binary(SubWrap, end, head), most: self.chunk + length, ..newest };
        let ring = self.whole_ring(b);
        self.copy(b, rotated, ring, !self.ring.ascends);
    }

    fn whole_ring(&self, b: &mut Builder) -> ArraySlice {
        ArraySlice { array: self.ring.address, index: b.constant(Type::U64, 0), most: 0 }
    }

    /// Copies as many values as the ring holds.
    fn copy(&self, b: &mut Builder, from: ArraySlice, to: ArraySlice, is_reversed: bool) {
        let lanes = u32::from(self.unit.lanes);
        let last = self.ring.length - lanes;
        let copy_unit = |b: &mut Builder, offset: Value| {
            let whole = b.integer(Type::U64, last);
            let mirrored = if is_reversed { b.binary(SubWrap, whole, offset) } else { offset };
            let [source, target] = [(from, offset), (to, mirrored)].map(|(place, offset)| {
                let index = b.binary(AddWrap, place.index, offset);
                Some(b.within(index, place.most + last + 1))
            });
            let unit = b.load(self.unit, from.array, source);
            let unit = if is_reversed && lanes > 1 { b.shuffle(unit, unit, |lane| lanes - 1 - lane) } else { unit };
            b.store(to.array, target, unit);
        };
        let mut copied = 0;
        if self.ring.length > MAX_STRAIGHT * lanes {
            copied = self.ring.length / lanes * lanes;
            let zero = b.constant(Type::U64, 0);
            b.repeat(&[zero], |b, offset| {
                copy_unit(b, offset[0]);
                let next = b.binary_with(AddWrap, offset[0], lanes);
                (b.compare_with(Comparison::Ne, next, copied), Args::from_slice(&[next]))
            });
        }
        // The last unit overlaps the one before where the length is no multiple.
        for offset in (copied..self.ring.length).step_by(lanes as usize) {
            let offset = b.integer(Type::U64, offset.min(last));
            copy_unit(b, offset);
        }
    }
}
