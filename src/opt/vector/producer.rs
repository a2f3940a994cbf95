//! Where a value of a flat step comes from, and what a loop holds it in.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Producer {
    /// It is the same in every step.
    Invariant,
    Number,
    /// The field of the record at this offset.
    Field(u32),
    Cell(usize),
    Ring(usize, RingAccess),
    /// A load from an array that no step writes.
    Table,
    /// Any other access to memory.
    Memory,
    Computed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RingAccess {
    Store,
    /// A load of what was stored that many steps ago.
    Delayed(u32),
    /// A load of one fixed slot, counted the way the ring goes, as a loop over the whole array makes.
    Slot {
        slot: u32,
        follows_store: bool,
    },
}

/// What a loop holds a value in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    Lanes,
    /// Logic that is cheaper as a slice, where one is wanted, since it has a part that is the same in all lanes.
    Either,
    Slice,
    /// It is on the cycle of the timer in that cell.
    Timer(usize),
}
