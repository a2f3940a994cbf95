//! Reads and writes the delay lines of ring buffers in a vector loop.

use super::vector_loop::VectorLoop;
use crate::l0::{Type, Value};
use crate::opt::vector::ring::RingAccess;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

impl VectorLoop<'_, '_, '_> {
    /// What an access to a ring stores or loads.
    pub fn access_line(&mut self, ring: usize, access: RingAccess) -> Value {
        match access {
            RingAccess::Store => self.store_to_line(ring),
            RingAccess::Delayed(delay) => self.delayed(ring, delay),
            RingAccess::Slot { slot, follows_store } => self.slot(ring, slot, follows_store),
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
        self.stored_iterations_ago(ring, 0);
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
        let stored = |this: &mut Self, iteration: u32| {
            let element = this.b.load(line.ring.element, line.at(line.start - length + iteration * length), index);
            this.splat(element)
        };
        (0..lanes.div_ceil(length)).fold(stored(self, 0), |older, iteration| {
            let steps = self.constants(ty, |lane| u64::from(lane).wrapping_sub((iteration * length).into()));
            let is_stored =
                self.b.compare(if follows_store { Comparison::Ge } else { Comparison::Gt }, steps, first_store);
            let newer = stored(self, iteration + 1);
            self.b.select(is_stored, newer, older)
        })
    }

    /// What a ring got that many steps ago. Only whole stored vectors are loaded, since a load that straddles two
    /// recent stores waits until they reach the cache.
    fn delayed(&mut self, ring: usize, delay: u32) -> Value {
        let lanes = self.plan.lanes;
        let (iterations, rest) = (delay / lanes, delay % lanes);
        let later = self.stored_iterations_ago(ring, iterations);
        if rest == 0 {
            return later;
        }
        let earlier = self.stored_iterations_ago(ring, iterations + 1);
        self.shift_in(earlier, later, rest)
    }

    fn stored_iterations_ago(&mut self, ring: usize, iterations: u32) -> Value {
        let line = &self.chunk.shared.lines[ring];
        if self.plan.phases[line.ring.store] == Some(self.phase) {
            let current = self.vector(line.ring.store);
            if iterations == 0 {
                return current;
            }
        }
        let (address, index) = line.place(self.b, self.position, iterations * self.plan.lanes, self.plan.lanes);
        let elements = self.b.load(self.plan.vector(line.ring.element), address, index);
        self.b.convert(elements, self.plan.holder(line.ring.element).scalar)
    }
}
