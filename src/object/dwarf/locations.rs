//! Where a variable's bytes are while one function runs.
//!
//! They are at their region's home, but for the cells that the function has promoted. Such a cell is only where
//! the back end says, and otherwise nowhere: its memory may be stale, and is never offered.

use std::ops::Range;

use gimli::constants::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::encoding::Leb128;
use super::lists::Lists;
use super::scopes::{bodies, stages};
use crate::code::{CellRange, Location, Register};
use crate::interface::{Alignment, Field, Interface, Shape};
use crate::l0::{self, Address, Home, Regions, Role};
use crate::object::image::Placed;

/// Each move of one cell repeats the whole of an array or actor in its list. One with more promoted cells than
/// this shows only those that are in memory.
const MAX_MOVING_CELLS: usize = 32;

pub enum Whereabouts<'a> {
    Nowhere,
    /// The same expression holds wherever the function's frame is set up.
    Fixed(&'a [u8]),
    /// At this offset in the section of location lists.
    List(u32),
}

impl Whereabouts<'_> {
    pub fn of_list(offset: Option<u32>) -> Self {
        offset.map_or(Whereabouts::Nowhere, Whereabouts::List)
    }
}

/// The bytes that are looked for.
#[derive(Clone, Copy)]
pub struct Sought<'a> {
    pub address: Address,
    pub size: u32,
    pub layout: Layout<'a>,
}

#[derive(Clone, Copy)]
pub enum Layout<'a> {
    Value(&'a Interface, &'a Shape),
    Fields(&'a Interface, &'a [Field]),
    /// The bytes are a pointer to the current record.
    Record,
    /// The bytes say how far the variable is from `base`. If that is in the record, `record` points to it.
    Distance {
        base: Address,
        record: Option<Address>,
    },
}

/// A promoted cell within a variable, with those of its ranges that have not been passed yet.
struct MovingCell<'a> {
    bytes: Range<u32>,
    ranges: &'a [&'a CellRange],
}

pub struct Locator<'a> {
    function: &'a Placed<'a>,
    regions: &'a Regions,
    /// What a list covers. The bodies that only check and return are left out: there is one for each output.
    bodies: Vec<Range<u32>>,
    /// The parts of those in which there is a current record.
    steps: Vec<Range<u32>>,
    /// Sorted.
    promoted: Vec<Address>,
    /// Sorted by cell, and then by offset.
    ranges: Vec<&'a CellRange>,
    /// By address and size. Every scope that names a variable shares its list.
    lists: FxHashMap<(Address, u32), Option<u32>>,
    expression: Vec<u8>,
}

impl<'a> Locator<'a> {
    pub fn new(function: &'a Placed<'a>, source: &l0::Function, regions: &'a Regions) -> Locator<'a> {
        let mut promoted = source.promoted.clone();
        promoted.sort_unstable();
        promoted.dedup();
        let mut ranges: Vec<&CellRange> = function.code.cells.iter().filter(|of| !of.range.is_empty()).collect();
        ranges.sort_unstable_by_key(|of| (of.cell, of.range.start));
        let mut bodies = bodies(function.code);
        let stages = stages(function.code, &bodies);
        bodies.retain(|body| {
            stages
                .get(stages.partition_point(|stage| stage.start < body.start))
                .is_some_and(|next| next.start < body.end)
        });
        let steps = if matches!(source.role, Role::Run | Role::Helper(_)) { stages } else { Vec::new() };
        let (lists, expression) = Default::default();
        Locator { function, regions, bodies, steps, promoted, ranges, lists, expression }
    }

    pub fn find(&mut self, sought: Sought, lists: &mut Lists) -> Whereabouts<'_> {
        if let Layout::Distance { base, record } = sought.layout {
            let is_somewhere = self.displace(base, record, sought.address).is_some();
            return if is_somewhere { Whereabouts::Fixed(&self.expression) } else { Whereabouts::Nowhere };
        }
        let key = (sought.address, sought.size);
        let promoted = promoted_in(&self.promoted, sought);
        if !(1..=MAX_MOVING_CELLS).contains(&promoted.len()) && !matches!(sought.layout, Layout::Record) {
            let (home, cells) = (self.home(sought.address), cells(promoted, &self.ranges, sought));
            let is_somewhere = compose(&mut self.expression, sought, home, &cells, 0);
            return if is_somewhere { Whereabouts::Fixed(&self.expression) } else { Whereabouts::Nowhere };
        }
        if !self.lists.contains_key(&key) {
            self.extend_list(sought, lists);
            self.lists.insert(key, lists.end_list());
        }
        Whereabouts::of_list(self.lists[&key])
    }

    /// Makes the expression for a variable that an index has chosen, if all that it needs is in memory.
    fn displace(&mut self, base: Address, record: Option<Address>, distance: Address) -> Option<()> {
        let has_promoted = |at: &Address| {
            let first = self.promoted.get(self.promoted.partition_point(|cell| cell.region < at.region));
            first.is_some_and(|cell| cell.region == at.region)
        };
        if [base, distance].iter().chain(&record).any(has_promoted) {
            return None;
        }
        let (start, distance) = (self.home(record.unwrap_or(base))?, self.home(distance)?);
        self.expression.clear();
        in_memory(&mut self.expression, start.0, start.1);
        if record.is_some() {
            self.expression.extend([DW_OP_deref.0, DW_OP_plus_uconst.0]);
            self.expression.unsigned(base.offset);
        }
        in_memory(&mut self.expression, distance.0, distance.1);
        self.expression.extend([DW_OP_deref.0, DW_OP_plus.0]);
        Some(())
    }

    /// Adds this function's part to the list that is being written.
    pub fn extend_list(&mut self, sought: Sought, lists: &mut Lists) {
        let home = self.home(sought.address);
        let mut cells = cells(promoted_in(&self.promoted, sought), &self.ranges, sought);
        for body in if matches!(sought.layout, Layout::Record) { &self.steps } else { &self.bodies } {
            let mut start = body.start;
            while start < body.end {
                let end = cells.iter_mut().map(|cell| cell.advance(start)).fold(body.end, u32::min);
                if compose(&mut self.expression, sought, home, &cells, start) {
                    lists.add_location(self.function.in_text(start..end), &self.expression);
                }
                start = end;
            }
        }
    }

    /// The register and displacement of a place in the state or the frame.
    fn home(&self, address: Address) -> Option<(Register, i64)> {
        let code = self.function.code;
        let ((register, base), start) = match self.regions[address.region].home {
            Home::State(start) => ((code.state_base, 0), start),
            Home::Frame(start) => (code.frame_base, start),
            Home::Data(_) | Home::Stream(_) | Home::Io => return None,
        };
        Some((register, i64::from(base) + i64::from(start) + i64::from(address.offset)))
    }
}

fn promoted_in<'a>(promoted: &'a [Address], Sought { address, size, .. }: Sought) -> &'a [Address] {
    let promoted = &promoted[promoted.partition_point(|&cell| cell < address)..];
    &promoted[..promoted.partition_point(|&cell| cell < address.plus(size))]
}

fn cells<'a>(promoted: &[Address], ranges: &'a [&'a CellRange], sought: Sought) -> SmallVec<[MovingCell<'a>; 4]> {
    let ranges = if promoted.len() > MAX_MOVING_CELLS { &[] } else { ranges };
    let alignment = Alignment::WORD.after(sought.address.offset);
    let cell = |&cell: &Address| {
        let start = cell.offset - sought.address.offset;
        let size = match sought.layout {
            Layout::Value(interface, shape) => interface.scalar_at(shape, start, alignment).size(),
            Layout::Fields(interface, fields) => interface.scalar_among(fields, start, alignment).size(),
            Layout::Record | Layout::Distance { .. } => sought.size,
        };
        let ranges = &ranges[ranges.partition_point(|of| of.cell < cell)..];
        MovingCell { bytes: start..start + size, ranges: &ranges[..ranges.partition_point(|of| of.cell == cell)] }
    };
    promoted.iter().map(cell).collect()
}

impl MovingCell<'_> {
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

/// Makes the expression for a variable at an offset in the function, in pieces if it is in several places. Says
/// whether any of it is anywhere.
fn compose(
    expression: &mut Vec<u8>,
    sought: Sought,
    home: Option<(Register, i64)>,
    cells: &[MovingCell],
    at: u32,
) -> bool {
    expression.clear();
    let mut is_somewhere = false;
    let mut add = |bytes: Range<u32>, cell: Option<&MovingCell>| {
        let length = expression.len();
        match (cell.map(|cell| cell.location(at)), home, sought.layout) {
            _ if bytes.is_empty() => return,
            (Some(Some(location)), ..) => at_location(expression, location, bytes.len()),
            (None, Some((register, start)), layout) => {
                in_memory(expression, register, start + i64::from(bytes.start));
                expression.extend(matches!(layout, Layout::Record).then_some(DW_OP_deref.0));
            }
            (Some(None), ..) | (None, None, _) => {}
        }
        is_somewhere |= expression.len() > length;
        if bytes != (0..sought.size) {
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
    add(end..sought.size, None);
    is_somewhere
}

fn at_location(expression: &mut Vec<u8>, location: Location, size: usize) {
    match location {
        Location::Register(register) => with_register(expression, DW_OP_reg0, DW_OP_regx, register),
        Location::Memory(register, offset) => in_memory(expression, register, offset.into()),
        Location::Indirect(register, offset, displacement) => {
            in_memory(expression, register, offset.into());
            expression.extend([DW_OP_deref.0, DW_OP_consts.0]);
            expression.signed(displacement.into());
            expression.push(DW_OP_plus.0);
        }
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

/// The first 32 registers have operations of their own, and the rest are an operand.
fn with_register(expression: &mut Vec<u8>, first: DwOp, general: DwOp, register: Register) {
    if register < 32 {
        expression.push(first.0 + register as u8);
    } else {
        expression.push(general.0);
        expression.unsigned(register.into());
    }
}
