//! All the places in which a debugger could find one value.

use regalloc2::Allocation;

use crate::backend::mir::Isa;
use crate::backend::registers::RegisterSet;
use crate::code::Location;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Holding {
    /// A place that no instruction changes.
    fixed: Option<Location>,
    slot: Option<Allocation>,
    copies: RegisterSet,
    /// Each points to read-only memory that has the value at `displacement`.
    pointers: RegisterSet,
    displacement: i32,
}

fn register_set(place: Option<Allocation>) -> RegisterSet {
    place.and_then(Allocation::as_reg).into_iter().collect()
}

impl Holding {
    /// From the place of the value, and that of a pointer with a displacement.
    pub fn new(place: Option<Allocation>, pointer: Option<(Allocation, i32)>) -> Holding {
        let (pointer, displacement) = pointer.unzip();
        Holding {
            fixed: None,
            slot: place.filter(|place| place.is_stack()),
            copies: register_set(place),
            pointers: register_set(pointer),
            displacement: displacement.unwrap_or(0),
        }
    }

    pub fn fixed(location: Location) -> Holding {
        Holding { fixed: Some(location), ..Holding::default() }
    }

    /// The place that is likely to last longest.
    pub fn location<I: Isa>(self) -> Option<Location> {
        let stack = I::dwarf_number(I::CONVENTION.stack_pointer);
        self.fixed
            .or_else(|| self.slot.map(|slot| Location::Memory(stack, 8 * slot.index() as i32)))
            .or_else(|| self.pointers.first().map(|base| Location::Memory(I::dwarf_number(base), self.displacement)))
            .or_else(|| self.copies.first().map(I::dwarf_number).map(Location::Register))
    }

    /// The registers that it relies on.
    pub fn registers(self) -> RegisterSet {
        self.copies | self.pointers
    }

    pub fn without(self, lost: RegisterSet) -> Holding {
        Holding { copies: self.copies - lost, pointers: self.pointers - lost, ..self }
    }

    pub fn without_slot(self, lost: Allocation) -> Holding {
        Holding { slot: self.slot.filter(|&slot| slot != lost), ..self }
    }

    pub fn after_move(self, from: Allocation, to: Allocation) -> Holding {
        let (source, target) = (register_set(Some(from)), register_set(Some(to)));
        let mut after = self.without(target).without_slot(to);
        if self.slot == Some(from) || !(self.copies & source).is_empty() {
            after.copies |= target;
            after.slot = to.is_stack().then_some(to).or(after.slot);
        }
        if !(self.pointers & source).is_empty() {
            after.pointers |= target;
        }
        after
    }

    /// What holds after either.
    pub fn meet(self, other: Holding) -> Holding {
        Holding {
            fixed: self.fixed.filter(|_| self.fixed == other.fixed),
            slot: self.slot.filter(|_| self.slot == other.slot),
            copies: self.copies & other.copies,
            pointers: if self.displacement == other.displacement {
                self.pointers & other.pointers
            } else {
                RegisterSet::NONE
            },
            displacement: self.displacement,
        }
    }
}
