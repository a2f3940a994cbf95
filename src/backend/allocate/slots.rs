//! Spill slots. During the walk each value has its own; afterwards those of a web have one, and webs that are not
//! alive together share it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use regalloc2::{Allocation, SpillSlot, VReg};
use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use super::webs::Webs;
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
pub struct Slots<'a> {
    pub words: u32,
    /// Only if anything is spilled.
    webs: Option<&'a Webs>,
    by_leader: FxHashMap<VReg, u32>,
}

impl<'a> Slots<'a> {
    /// Finds slots for these values, by a linear scan over their webs.
    pub fn new<I: Isa>(function: &Function<I>, liveness: &Liveness<I>, webs: &'a Webs, values: &[VReg]) -> Self {
        let extent = |value| webs.extent(value, liveness);
        let mut leaders: Vec<VReg> = values.iter().map(|&value| webs.leader(value)).collect();
        leaders.sort_unstable_by_key(|&value| (extent(value).start, value));
        leaders.dedup();
        let mut slots = Slots { webs: Some(webs), ..Slots::default() };
        // Vectors come first, since their slots are the ones to align.
        for is_vector in [true, false] {
            let (mut free, mut busy) = (BTreeSet::new(), BinaryHeap::new());
            for &value in leaders.iter().filter(|value| (value.class() == VECTOR) == is_vector) {
                while let Some(&Reverse((_, slot))) = busy.peek().filter(|Reverse((end, _))| *end < extent(value).start)
                {
                    busy.pop();
                    free.insert(slot);
                }
                let slot = free.pop_first().unwrap_or_else(|| slots.add(function.spill_words(value.class())));
                busy.push(Reverse((extent(value).end, slot)));
                slots.by_leader.insert(value, slot);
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
        let shared = |value| self.by_leader.get(&self.webs?.leader(value)).copied().map(shared_slot);
        owner(place).map_or(place, |value| shared(value).unwrap_or(Allocation::none()))
    }
}

pub fn shared_slot(word: u32) -> Allocation {
    Allocation::stack(SpillSlot::new(word as usize))
}
