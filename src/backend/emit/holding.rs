//! All the places in which a debugger could find one value.

use regalloc2::Allocation;

use super::assembler::Operands;
use crate::backend::mir::Isa;
use crate::backend::registers::RegisterSet;
use crate::code::Location;

/// The registers and the spill slot that hold the same bits.
#[derive(Clone, Copy, Default, PartialEq)]
struct Places {
    registers: RegisterSet,
    slot: Option<Allocation>,
}

impl Places {
    fn of(place: Option<Allocation>) -> Places {
        let registers = place.and_then(Allocation::as_reg).map_or(RegisterSet::NONE, RegisterSet::of);
        Places { registers, slot: place.filter(|place| place.is_stack()) }
    }

    fn without(self, lost: Places) -> Places {
        Places { registers: self.registers - lost.registers, slot: self.slot.filter(|_| self.slot != lost.slot) }
    }

    fn meet(self, other: Places) -> Places {
        Places { registers: self.registers & other.registers, slot: self.slot.filter(|_| self.slot == other.slot) }
    }

    fn after_move(self, from: Places, to: Places) -> Places {
        if self.meet(from) == Places::default() {
            self.without(to)
        } else {
            Places { registers: self.registers | to.registers, slot: to.slot.or(self.slot) }
        }
    }

    fn slot_offset(self) -> Option<i32> {
        self.slot?.as_stack().map(Operands::slot_offset)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Holding {
    /// A place that no instruction changes.
    fixed: Option<Location>,
    copies: Places,
    /// Each points to read-only memory that has the value at `displacement`.
    pointers: Places,
    displacement: i32,
}

impl Holding {
    /// From the place of the value, and that of a pointer with a displacement.
    pub fn new(place: Option<Allocation>, pointer: Option<(Allocation, i32)>) -> Holding {
        let (pointer, displacement) = pointer.unzip();
        let (copies, pointers) = (Places::of(place), Places::of(pointer));
        Holding { fixed: None, copies, pointers, displacement: displacement.unwrap_or(0) }
    }

    pub fn fixed(location: Location) -> Holding {
        Holding { fixed: Some(location), ..Holding::default() }
    }

    /// The place that is likely to last longest.
    pub fn location<I: Isa>(self) -> Option<Location> {
        let (stack, displacement) = (I::dwarf_number(I::CONVENTION.stack_pointer), self.displacement);
        self.fixed
            .or_else(|| self.copies.slot_offset().map(|offset| Location::Memory(stack, offset)))
            .or_else(|| self.pointers.slot_offset().map(|offset| Location::Indirect(stack, offset, displacement)))
            .or_else(|| {
                self.pointers.registers.first().map(|base| Location::Memory(I::dwarf_number(base), displacement))
            })
            .or_else(|| self.copies.registers.first().map(I::dwarf_number).map(Location::Register))
    }

    /// The registers that it relies on.
    pub fn registers(self) -> RegisterSet {
        self.copies.registers | self.pointers.registers
    }

    /// The registers that hold the value itself.
    pub fn copies(self) -> RegisterSet {
        self.copies.registers
    }

    fn map(self, change: impl Fn(Places) -> Places) -> Holding {
        Holding { copies: change(self.copies), pointers: change(self.pointers), ..self }
    }

    pub fn without(self, registers: RegisterSet) -> Holding {
        self.map(|places| places.without(Places { registers, slot: None }))
    }

    pub fn without_place(self, lost: Allocation) -> Holding {
        self.map(|places| places.without(Places::of(Some(lost))))
    }

    pub fn after_move(self, from: Allocation, to: Allocation) -> Holding {
        self.map(|places| places.after_move(Places::of(Some(from)), Places::of(Some(to))))
    }

    /// What holds after either.
    pub fn meet(self, other: Holding) -> Holding {
        let pointers = if self.displacement == other.displacement { other.pointers } else { Places::default() };
        Holding {
            fixed: self.fixed.filter(|_| self.fixed == other.fixed),
            copies: self.copies.meet(other.copies),
            pointers: self.pointers.meet(pointers),
            displacement: self.displacement,
        }
    }
}
