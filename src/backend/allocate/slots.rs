//! Spill slots. During the walk each value has its own; afterwards values that are not alive together share one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use regalloc2::{Allocation, SpillSlot, VReg};
use rustc_hash::FxHashMap;

use super::hints::Hints;
use super::liveness::Liveness;
use crate::backend::mir::{Function, Isa};
use crate::backend::registers::VECTOR;

/// A value's own slot.
pub fn slot_of(value: VReg) -> Allocation {
    Allocation::stack(SpillSlot::new(value.bits()))
}

pub fn owner(place: Allocation) -> Option<VReg> {
    place.as_stack().map(|slot| VReg::from_bits(slot.index() as u32))
}

#[derive(Default)]
pub struct Slots {
    pub words: u32,
    by_value: FxHashMap<VReg, u32>,
}

impl Slots {
    /// A value takes the last slot of its group if that is free, which saves a copy where one is passed to the other.
    pub fn new<I: Isa>(function: &Function<I>, liveness: &Liveness<I>, hints: &Hints, mut values: Vec<VReg>) -> Slots {
        let span = |value: VReg| liveness.spans[value.vreg()];
        values.sort_unstable_by_key(|&value| (span(value).start, value));
        values.dedup();
        let mut slots = Slots::default();
        // Vectors come first, since their slots are the ones to align.
        for is_vector in [true, false] {
            let (mut free, mut busy, mut by_group) = (BTreeSet::new(), BinaryHeap::new(), FxHashMap::default());
            for &value in values.iter().filter(|value| (value.class() == VECTOR) == is_vector) {
                while let Some(&Reverse((_, slot))) = busy.peek().filter(|Reverse((end, _))| *end < span(value).start) {
                    busy.pop();
                    free.insert(slot);
                }
                let group = hints.group(value);
                let hinted = by_group.get(&group).and_then(|slot| free.take(slot));
                let slot = hinted
                    .or_else(|| free.pop_first())
                    .unwrap_or_else(|| slots.add(function.spill_words(value.class())));
                busy.push(Reverse((span(value).end, slot)));
                by_group.insert(group, slot);
                slots.by_value.insert(value, slot);
            }
        }
        slots
    }

    pub fn add(&mut self, size: u32) -> u32 {
        self.words = self.words.next_multiple_of(size) + size;
        self.words - size
    }

    /// A place with the slot that its value really got. One that nothing spilled is nowhere.
    pub fn resolve(&self, place: Allocation) -> Allocation {
        let shared = |value| self.by_value.get(&value).map_or(Allocation::none(), |&slot| shared_slot(slot));
        owner(place).map_or(place, shared)
    }
}

pub fn shared_slot(word: u32) -> Allocation {
    Allocation::stack(SpillSlot::new(word as usize))
}
