//! Values of earlier steps: the taps of shift registers, and the delay lines of ring buffers.

use super::chunk::stored;
use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::{Op, Type, Value};
use crate::opt::vector::producer::RingAccess;
use crate::opt::vector::taps::Tap;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

impl VectorLoop<'_, '_, '_> {
    /// A delayed cell before each step.
    pub fn tap(&mut self, cell: usize) -> Value {
        let Tap { head, distance } = self.plan.taps[cell].expect("a delayed cell is a tap");
        let given = self.vector(self.plan.analysis.flat.cells[head].after);
        let given = self.as_lanes(given);
        let earlier = self.registers.get(&head).copied().unwrap_or_else(|| self.given_earlier(head, given));
        self.registers.insert(head, earlier);
        if !self.plan.stops() {
            self.results.push((cell, LastValue::Lane(given, self.plan.lanes - distance)));
        }
        let moved = self.shift_in(earlier, given, distance);
        self.as_cell(cell, moved)
    }

    /// What a register was given in the iteration before. In a loop that stops, that and `given` are its trail.
    fn given_earlier(&mut self, head: usize, given: Value) -> Value {
        if !self.plan.stops() {
            let earlier = self.carry(|this| this.initial_taps(head));
            self.pass_on(earlier, given);
            return earlier;
        }
        self.ahead(|this| {
            let first = this.initial_taps(head);
            this.store_trail(head, 1, first);
        });
        let earlier = self.load_trail(head, 1);
        self.store_trail(head, 0, earlier);
        self.store_trail(head, 1, given);
        earlier
    }

    /// What a register's cells hold before the chunk, with its head in the last lane.
    fn initial_taps(&mut self, head: usize) -> Value {
        let plan = self.plan;
        let at = |distance: u32| plan.taps.iter().position(|tap| *tap == Some(Tap { head, distance }));
        if at(2).is_none() {
            return self.initial_lanes(head);
        }
        let scalar = stored(plan, plan.analysis.flat.cells[head].before);
        let lane = |distance: u32| {
            let first = at(distance).map(|cell| self.chunk.initial(self.b, cell));
            first.map_or(self.b.constant(scalar, 0), |first| self.b.convert(first, scalar))
        };
        let lanes: Vec<Value> = (1..=plan.lanes).rev().map(lane).collect();
        self.b.push(Op::Pack, plan.vector(scalar), &lanes)
    }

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
