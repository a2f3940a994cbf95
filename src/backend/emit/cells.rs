//! Where promoted cells are, for a debugger.
//!
//! A `Bind` says where a cell's value is; from there it is followed through moves until nothing holds it. Where paths
//! join, only what holds on all of them is kept, and a loop's header keeps only what the loop leaves alone. So one pass
//! over the blocks is enough.

use std::ops::Range;

use regalloc2::{InstPosition, OperandKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::holding::Holding;
use crate::backend::allocate::Assignment;
use crate::backend::mir::{Binding, Function, Inst, Isa, Kind, Site, indices};
use crate::backend::registers::RegisterSet;
use crate::code::{CellRange, Location};
use crate::l0::{self, Address, Op, Origins, RegionId, ScopeId, Storage, VariableKind};

/// The cells that are followed at one time. Beyond that the oldest is forgotten, which keeps the work linear.
const MAX_CELLS: usize = 24;

/// Where everything was written, in provisional offsets.
pub struct Trail {
    /// Empty for a block that was left out.
    pub blocks: Vec<Range<u32>>,
    /// Without the moves around them.
    pub insts: Vec<Range<u32>>,
    pub move_ends: Vec<u32>,
    /// For each trap with a stub of its own, in order of the traps.
    pub stubs: Vec<(u32, Range<u32>)>,
}

impl Trail {
    /// An empty one, if the function has cells to follow.
    pub fn new<I: Isa>(function: &Function<I>, assignment: &Assignment) -> Option<Trail> {
        function.insts.iter().any(|inst| matches!(inst.kind, Kind::Bind(_))).then(|| Trail {
            blocks: vec![0..0; function.blocks.len()],
            insts: vec![0..0; function.insts.len()],
            move_ends: vec![0; assignment.moves.len()],
            stubs: Vec::new(),
        })
    }
}

/// A cell whose value is somewhere.
#[derive(Clone, Copy)]
struct Followed {
    address: Address,
    scope: ScopeId,
    holding: Holding,
    /// What the holding gives.
    location: Location,
    /// The offset from which the location has been the same.
    since: u32,
}

struct Tracker<'a, I: Isa> {
    origins: &'a Origins,
    /// The scope that declares each local.
    scopes: FxHashMap<RegionId, ScopeId>,
    source: &'a l0::Function,
    function: &'a Function<I>,
    assignment: &'a Assignment,
    trail: &'a Trail,
    cells: Vec<Followed>,
    /// At least the registers that `cells` rely on.
    watched: RegisterSet,
    ranges: Vec<CellRange>,
    /// The cells at the end of each block, as ranges of `records`.
    ends: Vec<Range<u32>>,
    records: Vec<Followed>,
}

pub fn ranges<I: Isa>(
    origins: &Origins,
    source: &l0::Function,
    function: &Function<I>,
    assignment: &Assignment,
    trail: &Trail,
) -> Vec<CellRange> {
    let (cells, ranges, ends, records) = Default::default();
    let mut tracker = Tracker {
        origins,
        scopes: declaring_scopes(origins),
        source,
        function,
        assignment,
        trail,
        cells,
        watched: RegisterSet::NONE,
        ranges,
        ends,
        records,
    };
    let mut end = 0;
    for (block, written) in trail.blocks.iter().enumerate() {
        // Ranges run on from one block into the next, also across a block that was left out.
        let start = if written.is_empty() { end } else { written.start };
        tracker.enter(block, end, start);
        tracker.block(block, written.is_empty().then_some(start));
        end = start + written.len() as u32;
    }
    tracker.change(end, |_| None);
    tracker.ranges
}

fn declaring_scopes(origins: &Origins) -> FxHashMap<RegionId, ScopeId> {
    let variables = origins
        .scopes
        .iter_enumerated()
        .flat_map(|(id, scope)| scope.variables.iter().map(move |variable| (id, variable)));
    let locals = variables.filter_map(|(id, variable)| match variable.storage {
        Storage::Memory(_, address) if variable.kind != VariableKind::Outer => Some((address.region, id)),
        _ => None,
    });
    let mut scopes = FxHashMap::default();
    for (region, id) in locals {
        // Several scopes may name the same place.
        scopes.entry(region).and_modify(|scope| *scope = ScopeId::CORE).or_insert(id);
    }
    scopes
}

impl<I: Isa> Tracker<'_, I> {
    fn close(ranges: &mut Vec<CellRange>, cell: &Followed, end: u32) {
        if cell.since < end {
            ranges.push(CellRange { cell: cell.address, range: cell.since..end, location: cell.location });
        }
    }

    /// Gives every cell a new holding from an offset on.
    fn change(&mut self, offset: u32, new: impl Fn(&Followed) -> Option<Holding>) {
        self.watched = RegisterSet::NONE;
        self.cells.retain_mut(|cell| {
            let holding = new(cell);
            if holding != Some(cell.holding) {
                let location = holding.and_then(Holding::location::<I>);
                if location != Some(cell.location) {
                    Self::close(&mut self.ranges, cell, offset);
                    cell.since = offset;
                }
                let Some(both) = holding.zip(location) else { return false };
                (cell.holding, cell.location) = both;
            }
            self.watched |= cell.holding.registers();
            true
        });
    }

    fn bound_cell(&self, inst: &Inst<I>) -> Option<(Address, &l0::Inst)> {
        let (Kind::Bind(_), Site::Value(value)) = (inst.kind, inst.site) else { return None };
        let Op::Bind(address) = self.source[value].op else { return None };
        Some((address, &self.source[value]))
    }

    fn overwritten(&self, inst: &Inst<I>) -> RegisterSet {
        let operands = self.function.real_operands(inst).iter().zip(self.assignment.places(inst));
        let defined =
            operands.filter(|(operand, _)| operand.kind() == OperandKind::Def).filter_map(|(_, place)| place.as_reg());
        let clobbered = if let Kind::Call(_) = inst.kind {
            I::registers(self.function.cpu, self.function.widest).clobbered
        } else {
            RegisterSet::NONE
        };
        clobbered | defined.collect()
    }

    /// The last block's code ended at `end`, and this one's begins at `start`.
    fn enter(&mut self, block: usize, end: u32, start: u32) {
        let predecessors = &self.function.blocks[block].predecessors;
        let mut earlier = predecessors
            .iter()
            .filter_map(|from| self.ends.get(from.index()))
            .map(|range| &self.records[indices(range)]);
        let mut cells = SmallVec::<[Followed; MAX_CELLS]>::from_slice(earlier.next().unwrap_or_default());
        for others in earlier {
            cells.retain(|cell| {
                let Some(other) = others.iter().find(|other| other.address == cell.address) else { return false };
                cell.holding = cell.holding.meet(other.holding);
                true
            });
        }
        if self.function.is_loop_header(block) {
            self.forget_what_changes(block, &mut cells);
        }
        cells.retain(|cell| {
            let Some(location) = cell.holding.location::<I>() else { return false };
            (cell.location, cell.since) = (location, start);
            true
        });
        let mut unmatched = &mut cells[..];
        // Cells are in the order of their bindings, which blocks mostly share.
        for old in &self.cells {
            let is_same = |new: &Followed| new.address == old.address && new.location == old.location;
            match unmatched.iter().position(is_same).filter(|_| start == end) {
                Some(position) => {
                    unmatched[position].since = old.since;
                    unmatched = &mut unmatched[position + 1..];
                }
                None => Self::close(&mut self.ranges, old, end),
            }
        }
        self.cells.clear();
        self.cells.extend(cells);
        self.watched = self.cells.iter().fold(RegisterSet::NONE, |all, cell| all | cell.holding.registers());
    }

    fn forget_what_changes(&self, header: usize, cells: &mut SmallVec<[Followed; MAX_CELLS]>) {
        let Some(body) = self.function.loops_around(header).next().map(|id| self.function.insts_of_loop(id)) else {
            return;
        };
        let mut changed = RegisterSet::NONE;
        for inst in &self.function.insts[indices(&body)] {
            changed |= self.overwritten(inst);
            if let Some((address, _)) = self.bound_cell(inst) {
                cells.retain(|cell| cell.address != address);
            }
        }
        for step in self.assignment.moves_among(&body) {
            changed |= step.to.as_reg().into_iter().collect();
            cells.iter_mut().for_each(|cell| cell.holding = cell.holding.without_slot(step.to));
        }
        cells.iter_mut().for_each(|cell| cell.holding = cell.holding.without(changed));
    }

    /// Everything in a block that was left out happens at `nowhere`.
    fn block(&mut self, block: usize, nowhere: Option<u32>) {
        let (function, assignment, trail) = (self.function, self.assignment, self.trail);
        let moves = assignment.moves_from(function.blocks[block].insts.start);
        let mut moves = moves.iter().zip(&trail.move_ends[assignment.moves.len() - moves.len()..]).peekable();
        for (index, inst) in function.insts_of(block) {
            for position in [InstPosition::Before, InstPosition::After] {
                while let Some((step, &end)) =
                    moves.next_if(|(step, _)| step.at.inst().0 == index && step.at.pos() == position)
                {
                    self.change(end, |cell| Some(cell.holding.after_move(step.from, step.to)));
                }
                if position == InstPosition::Before {
                    let written = nowhere.map_or(trail.insts[index as usize].clone(), |offset| offset..offset);
                    self.inst(index, inst, written);
                }
            }
        }
        let start = self.records.len() as u32;
        self.records.extend(&self.cells);
        self.ends.push(start..self.records.len() as u32);
    }

    fn inst(&mut self, index: u32, inst: &Inst<I>, written: Range<u32>) {
        // From the second byte on: a debugger asks about a call's last byte, and some instructions are really several.
        let at_once = written.end.min(written.start + 1);
        match inst.kind {
            Kind::Bind(binding) => self.bind(inst, binding, written.start),
            Kind::Return | Kind::TailCall(_) => self.change(at_once, |_| None),
            Kind::Trap(_) => self.stub(index, inst),
            kind => {
                let lost = self.overwritten(inst) & self.watched;
                if !lost.is_empty() {
                    let is_single = matches!(kind, Kind::Machine(instruction) if I::is_one_instruction(&instruction));
                    let offset = if is_single { written.end } else { at_once };
                    self.change(offset, |cell| Some(cell.holding.without(lost)));
                }
            }
        }
    }

    /// A trap's stub changes nothing, and needs only the cells that are in its scope.
    fn stub(&mut self, index: u32, trap: &Inst<I>) {
        let (Ok(found), Site::Value(site)) =
            (self.trail.stubs.binary_search_by_key(&index, |&(trap, _)| trap), trap.site)
        else {
            return;
        };
        let (stub, innermost) = (&self.trail.stubs[found].1, self.origins[self.source[site].origin].scope);
        let scopes: SmallVec<[ScopeId; 8]> =
            std::iter::successors(Some(innermost), |&id| self.origins.scopes[id].parent()).collect();
        for cell in self.cells.iter().filter(|cell| scopes.contains(&cell.scope)) {
            Self::close(&mut self.ranges, &Followed { since: stub.start, ..*cell }, stub.end);
        }
    }

    fn bind(&mut self, inst: &Inst<I>, binding: Binding, offset: u32) {
        let Some((address, bind)) = self.bound_cell(inst) else { return };
        let places = self.assignment.places(inst);
        let holding = match binding {
            Binding::Constant if let Some(bits) = self.source.as_constant(bind.args[0]) => {
                Holding::fixed(Location::Constant(bits))
            }
            Binding::InState(offset) => {
                Holding::fixed(Location::Memory(I::dwarf_number(self.function.state), offset as i32))
            }
            Binding::Operands { is_held, displacement } => {
                Holding::new(places.first().copied().filter(|_| is_held), places.last().copied().zip(displacement))
            }
            _ => Holding::default(),
        };
        let old = self.cells.iter().position(|cell| cell.address == address);
        if old.is_some_and(|old| self.cells[old].holding == holding) {
            return;
        }
        if let Some(forgotten) = old.or((self.cells.len() == MAX_CELLS).then_some(0)) {
            Self::close(&mut self.ranges, &self.cells.remove(forgotten), offset);
        }
        if let Some(location) = holding.location::<I>() {
            self.watched |= holding.registers();
            let scope = self.scopes.get(&address.region).copied().unwrap_or(ScopeId::CORE);
            self.cells.push(Followed { address, scope, holding, location, since: offset });
        }
    }
}
