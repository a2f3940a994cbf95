//! A ring buffer as a straight line on the stack: its history, oldest first, and then the chunk's new values.

use super::Chunk;
use super::vector_loop::VectorLoop;
use crate::l0::{Address, Args, RegionId, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::vector::plan::Plan;
use crate::opt::vector::ring::{Access, Ring};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// Copies of more vectors than this are loops.
const MOST_STRAIGHT: u32 = 4;

pub struct Line<'a> {
    ring: &'a Ring,
    region: RegionId,
    /// The index of the chunk's first value. Copies of the ring overshoot, so twice its length lies before that, and
    /// once its length after the last value.
    start: u32,
    chunk: u32,
    /// What copies move at a time.
    unit: Type,
}

/// An array and an index in it that is at most `most`.
#[derive(Clone, Copy)]
struct Place {
    array: Address,
    index: Value,
    most: u32,
}

impl<'a> Line<'a> {
    pub fn new(ring: &'a Ring, plan: &Plan, context: &mut Context) -> Self {
        let (size, start) = (ring.element.size(), (2 * ring.length).next_multiple_of(plan.lanes));
        let region = context.add_local("line", (start + plan.chunk + ring.length) * size);
        let lanes = (1 << ring.length.ilog2()).min(plan.cpu.vector_size() / size.max(4));
        // Only lanes of four bytes or more can be reversed.
        let lanes = if lanes >= 4 && (ring.ascends || size >= 4) { lanes } else { 1 };
        Line { ring, region, start, chunk: plan.chunk, unit: Type { scalar: ring.element, lanes: lanes as u8 } }
    }

    /// The place of the value that was stored `delay` steps before the one at `position`, with room for `lanes`.
    pub fn place(&self, b: &mut Builder, position: Value, delay: u32, lanes: u32) -> (Address, Option<Value>) {
        (self.at(self.start - delay), Some(b.within(position, self.chunk - lanes + 1)))
    }

    fn at(&self, index: u32) -> Address {
        self.region.at(index * self.ring.element.size())
    }

    /// Lays out the history. Gives the index of its oldest value in the ring, counted the way the ring goes.
    pub fn fill(&self, b: &mut Builder, chunk: &Chunk) -> Value {
        let (&Ring { length, index, ascends, root, .. }, flat) = (self.ring, chunk.shared.plan.analysis.flat);
        let root = flat.cell_of(root).map_or(chunk.start.number, |cell| chunk.initial(b, cell));
        let root = b.convert(root, Scalar::U64);
        let turned = b.binary_with(Remainder, root, length);
        let offset = b.integer(Type::U64, length + if ascends { index.offset } else { length - 1 - index.offset });
        let head = b.binary(if index.follows_root == ascends { AddWrap } else { SubWrap }, offset, turned);
        let head = b.binary_with(Remainder, head, length);

        let whole = b.integer(Type::U64, length);
        let (ring, shift) = (self.whole_ring(b), b.binary(SubWrap, whole, head));
        for end in [self.start - length, self.start] {
            self.copy(b, ring, Place { array: self.at(end - length), index: shift, most: length }, !ascends);
        }
        head
    }

    /// Puts the newest values back in the ring, after that many steps.
    pub fn empty(&self, b: &mut Builder, head: Value, steps: Value) {
        let length = self.ring.length;
        let newest = Place { array: self.at(self.start - length), index: steps, most: self.chunk };
        self.copy(b, newest, Place { array: self.at(self.start), ..newest }, false);
        let head = b.binary(AddWrap, head, steps);
        let (head, end) = (b.binary_with(Remainder, head, length), b.binary_with(AddWrap, steps, length));
        let rotated = Place { index: b.binary(SubWrap, end, head), most: self.chunk + length, ..newest };
        let ring = self.whole_ring(b);
        self.copy(b, rotated, ring, !self.ring.ascends);
    }

    fn whole_ring(&self, b: &mut Builder) -> Place {
        Place { array: self.ring.address, index: b.constant(Type::U64, 0), most: 0 }
    }

    /// Copies as many values as the ring holds.
    fn copy(&self, b: &mut Builder, from: Place, to: Place, is_reversed: bool) {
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
        if self.ring.length > MOST_STRAIGHT * lanes {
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

impl VectorLoop<'_, '_, '_> {
    /// What an access to a ring stores or loads.
    pub fn access_line(&mut self, ring: usize, access: Access) -> Value {
        match access {
            Access::Store => self.store_to_line(ring),
            Access::Delayed(delay) => self.delayed(ring, delay),
            Access::Slot { slot, follows_store } => self.slot(ring, slot, follows_store),
        }
    }

    fn store_to_line(&mut self, ring: usize) -> Value {
        let line = &self.chunk.shared.lines[ring];
        let vector = self.vector(self.plan.analysis.flat.function[line.ring.store].args[0]);
        let (address, index) = line.place(self.b, self.position, 0, self.plan.lanes);
        let elements = self.b.convert(vector, line.ring.element);
        self.b.store(address, index, elements);
        self.b.convert(vector, self.plan.holder(line.ring.element).scalar)
    }

    /// What one slot holds in each step: its old value, and from each lane that stores to it that lane's.
    fn slot(&mut self, ring: usize, slot: u32, follows_store: bool) -> Value {
        let line = &self.chunk.shared.lines[ring];
        let (length, lanes) = (line.ring.length, self.plan.lanes);
        self.stored_turns_ago(ring, 0);
        let head = self.b.binary(AddWrap, self.chunk.heads[ring], self.position);
        let (head, slot) = (self.b.binary_with(Remainder, head, length), self.b.integer(Type::U64, slot));
        let ahead = self.b.binary(SubWrap, slot, head);
        let around = self.b.binary_with(AddWrap, ahead, length);
        let first_store = if length.is_power_of_two() {
            self.b.binary_with(And, ahead, length - 1)
        } else {
            self.b.binary(Min, ahead, around)
        };
        let index = self.b.binary(AddWrap, self.position, first_store);
        let index = Some(self.b.within(index, line.chunk - lanes + length));

        let ty = self.plan.holder(Scalar::I32);
        let first_store = self.b.convert(first_store, Scalar::I32);
        let first_store = self.splat(first_store);
        let stored = |this: &mut Self, turn: u32| {
            let element = this.b.load(line.ring.element, line.at(line.start - length + turn * length), index);
            this.splat(element)
        };
        (0..lanes.div_ceil(length)).fold(stored(self, 0), |older, turn| {
            let steps = self.constants(ty, |lane| u64::from(lane).wrapping_sub((turn * length).into()));
            let is_stored =
                self.b.compare(if follows_store { Comparison::Ge } else { Comparison::Gt }, steps, first_store);
            let newer = stored(self, turn + 1);
            self.b.select(is_stored, newer, older)
        })
    }

    /// What a ring got that many steps ago. Only whole stored vectors are loaded, since a load that straddles two
    /// recent stores waits until they reach the cache.
    fn delayed(&mut self, ring: usize, delay: u32) -> Value {
        let lanes = self.plan.lanes;
        let (turns, rest) = (delay / lanes, delay % lanes);
        let later = self.stored_turns_ago(ring, turns);
        if rest == 0 {
            return later;
        }
        let earlier = self.stored_turns_ago(ring, turns + 1);
        self.shift_in(earlier, later, rest)
    }

    fn stored_turns_ago(&mut self, ring: usize, turns: u32) -> Value {
        let line = &self.chunk.shared.lines[ring];
        if self.plan.phases[line.ring.store] == Some(self.phase) {
            let current = self.vector(line.ring.store);
            if turns == 0 {
                return current;
            }
        }
        let (address, index) = line.place(self.b, self.position, turns * self.plan.lanes, self.plan.lanes);
        let elements = self.b.load(self.plan.vector(line.ring.element), address, index);
        self.b.convert(elements, self.plan.holder(line.ring.element).scalar)
    }
}
