//! Where a variable's bytes are while one function runs.
//!
//! They are at their region's home, but for the cells that the function has promoted. Such a cell is only where
//! the back end says, and otherwise nowhere: its memory may be stale, and is never offered.

use std::ops::Range;

use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::Leb128;
use super::lists::Lists;
use crate::code::{CellRange, Location, Register};
use crate::l0::{self, Address, Home, Regions};
use crate::object::image::Placed;

/// Each move of one cell repeats the whole of an array or actor in its list. One with more promoted cells than
/// this shows only those that are in memory.
const MAX_MOVING_CELLS: usize = 32;

pub enum Whereabouts<'a> {
    Nowhere,
    /// The same expression holds in all the function.
    Fixed(&'a [u8]),
    /// At this offset in the section of location lists.
    List(u32),
}

/// What is being looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sought {
    /// This many bytes from the address on.
    Bytes(Address, u32),
    /// What the cell points to.
    Pointee(Address),
}

/// A promoted cell within a variable, with those of its ranges that have not been passed yet.
struct Cell<'a> {
    bytes: Range<u32>,
    ranges: &'a [&'a CellRange],
}

pub struct Locator<'a> {
    function: &'a Placed<'a>,
    regions: &'a Regions,
    /// Sorted.
    promoted: Vec<Address>,
    /// Sorted by cell, and then by offset.
    ranges: Vec<&'a CellRange>,
    /// Every scope that names a variable shares its list.
    lists: FxHashMap<Sought, Option<u32>>,
    expression: Vec<u8>,
}

impl<'a> Locator<'a> {
    pub fn new(function: &'a Placed<'a>, source: &l0::Function, regions: &'a Regions) -> Locator<'a> {
        let mut promoted = source.promoted.clone();
        promoted.sort_unstable();
        promoted.dedup();
        let mut ranges: Vec<&CellRange> = function.code.cells.iter().filter(|of| !of.range.is_empty()).collect();
        ranges.sort_unstable_by_key(|of| (of.cell, of.range.start));
        Locator { function, regions, promoted, ranges, lists: FxHashMap::default(), expression: Vec::new() }
    }

    /// Finds `size` bytes. `cell_size` gives the size of the scalar at an offset in them.
    pub fn bytes(
        &mut self,
        address: Address,
        size: u32,
        cell_size: impl Fn(u32) -> u32,
        lists: &mut Lists,
    ) -> Whereabouts<'_> {
        let Locator { function, promoted, ranges, expression, .. } = self;
        let home = home(function, &self.regions[address.region].home, address.offset);
        let promoted = &promoted[promoted.partition_point(|&cell| cell < address)..];
        let promoted = &promoted[..promoted.partition_point(|&cell| cell < address.plus(size))];
        let cells = |are_followed: bool| -> Vec<Cell> {
            let cell = |&cell: &Address| {
                let start = cell.offset - address.offset;
                Cell {
                    bytes: start..start + cell_size(start),
                    ranges: if are_followed { ranges_of(ranges, cell) } else { &[] },
                }
            };
            promoted.iter().map(cell).collect()
        };
        if promoted.is_empty() || promoted.len() > MAX_MOVING_CELLS {
            let is_somewhere = compose(expression, home, size, &cells(false), 0);
            return if is_somewhere { Whereabouts::Fixed(expression) } else { Whereabouts::Nowhere };
        }
        let list = self.lists.entry(Sought::Bytes(address, size)).or_insert_with(|| {
            let mut cells = cells(true);
            let mut start = 0;
            while start < function.size() {
                let end = cells.iter_mut().map(|cell| cell.advance(start)).fold(function.size(), u32::min);
                if compose(expression, home, size, &cells, start) {
                    lists.add_location(function.start + start..function.start + end, expression);
                }
                start = end;
            }
            lists.end_list()
        });
        list.map_or(Whereabouts::Nowhere, Whereabouts::List)
    }

    /// Finds the memory whose address is in a cell.
    pub fn pointee(&mut self, cell: Address, lists: &mut Lists) -> Whereabouts<'_> {
        let Locator { function, ranges, expression, .. } = self;
        if self.promoted.binary_search(&cell).is_err() {
            return match home(function, &self.regions[cell.region].home, cell.offset) {
                Some((register, offset)) => Whereabouts::Fixed(through_memory(expression, register, offset)),
                None => Whereabouts::Nowhere,
            };
        }
        let list = self.lists.entry(Sought::Pointee(cell)).or_insert_with(|| {
            for CellRange { range, location, .. } in ranges_of(ranges, cell) {
                match *location {
                    Location::Register(register) => {
                        expression.clear();
                        in_memory(expression, register, 0);
                    }
                    Location::Memory(register, offset) => _ = through_memory(expression, register, offset.into()),
                    Location::Constant(_) => continue,
                }
                lists.add_location(function.start + range.start..function.start + range.end, expression);
            }
            lists.end_list()
        });
        list.map_or(Whereabouts::Nowhere, Whereabouts::List)
    }
}

impl Cell<'_> {
    /// Passes the ranges that end by `offset`, and gives the next offset at which the cell moves.
    fn advance(&mut self, offset: u32) -> u32 {
        while self.ranges.first().is_some_and(|first| first.range.end <= offset) {
            self.ranges = &self.ranges[1..];
        }
        match self.ranges.first() {
            Some(next) if next.range.start > offset => next.range.start,
            Some(current) => current.range.end,
            None => u32::MAX,
        }
    }

    fn location(&self, offset: u32) -> Option<Location> {
        self.ranges.first().filter(|first| first.range.contains(&offset)).map(|first| first.location)
    }
}

fn ranges_of<'a>(ranges: &'a [&'a CellRange], cell: Address) -> &'a [&'a CellRange] {
    let ranges = &ranges[ranges.partition_point(|of| of.cell < cell)..];
    &ranges[..ranges.partition_point(|of| of.cell == cell)]
}

/// The register and displacement of a place in the state or the frame.
fn home(function: &Placed, home: &Home, offset: u32) -> Option<(Register, i64)> {
    let (register, start) = match *home {
        Home::State(start) => (function.code.state_base, i64::from(start)),
        Home::Frame(start) => (function.code.frame_base.0, i64::from(function.code.frame_base.1) + i64::from(start)),
        Home::Data(_) | Home::Stream(_) | Home::Io => return None,
    };
    Some((register, start + i64::from(offset)))
}

/// Makes the expression for a variable at an offset in the function, in pieces if it is in several places. Says
/// whether any of its scalars is anywhere.
fn compose(expression: &mut Vec<u8>, home: Option<(Register, i64)>, size: u32, cells: &[Cell], offset: u32) -> bool {
    expression.clear();
    let mut is_somewhere = false;
    let mut add = |bytes: Range<u32>, cell: Option<&Cell>| {
        let length = expression.len();
        match (cell.map(|cell| cell.location(offset)), home) {
            _ if bytes.is_empty() => return,
            (Some(Some(location)), _) => at_location(expression, location, bytes.len()),
            (None, Some((register, start))) => in_memory(expression, register, start + i64::from(bytes.start)),
            (Some(None), _) | (None, None) => {}
        }
        is_somewhere |= expression.len() > length;
        if bytes != (0..size) {
            expression.push(DW_OP_piece.0);
            expression.unsigned(bytes.len() as u32);
        }
    };
    let mut end = 0;
    for cell in cells {
        add(end..cell.bytes.start, None);
        add(cell.bytes.clone(), Some(cell));
        end = cell.bytes.end;
    }
    add(end..size, None);
    is_somewhere
}

fn at_location(expression: &mut Vec<u8>, location: Location, size: usize) {
    match location {
        Location::Register(register) => with_register(expression, DW_OP_reg0, DW_OP_regx, register),
        Location::Memory(register, offset) => in_memory(expression, register, offset.into()),
        Location::Constant(bits) => {
            expression.extend([DW_OP_implicit_value.0, size as u8]);
            expression.extend_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
}

fn in_memory(expression: &mut Vec<u8>, register: Register, offset: i64) {
    with_register(expression, DW_OP_breg0, DW_OP_bregx, register);
    expression.signed(offset);
}

/// Makes the expression for what a pointer in memory points to.
fn through_memory(expression: &mut Vec<u8>, register: Register, offset: i64) -> &[u8] {
    expression.clear();
    in_memory(expression, register, offset);
    expression.push(DW_OP_deref.0);
    expression
}

/// The first 32 registers have operations of their own, and the rest are an operand.
fn with_register(expression: &mut Vec<u8>, first: DwOp, general: DwOp, register: Register) {
    if register < 32 {
        expression.push(first.0 + register as u8);
    } else {
        expression.push(general.0);
        expression.unsigned(register.into());
    }
}
