//! Where promoted cells are, for a debugger.
//!
//! A `Bind` says where a cell's value is; from there it is followed through moves until nothing holds it. Where paths
//! join, only what holds on all of them is kept, and a loop's header keeps only what the loop leaves alone. So one pass
//! over the blocks is enough.

use std::ops::Range;

use regalloc2::{InstPosition, OperandKind, PReg};

use super::holding::Holding;
use super::scopes::ScopeIndex;
use crate::backend::allocate::Assignment;
use crate::backend::mir::{Binding, Function, Inst, Isa, Kind, Site, Trap, indices};
use crate::backend::registers::RegisterSet;
use crate::code::{CellRange, Location};
use crate::l0::{self, Address, Op, Origins, ScopeId};

/// The cells that are followed at one time. Beyond that the oldest local is forgotten, or else the oldest field, which
/// keeps the work linear.
const MAX_CELLS: usize = 40;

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
    scopes: &'a ScopeIndex,
    source: &'a l0::Function,
    function: &'a Function<I>,
    assignment: &'a Assignment,
    trail: &'a Trail,
    cells: Vec<Followed>,
    /// The cells whose values the latest instruction overwrote, each with the register.
    overwritten: Vec<(Followed, PReg)>,
    /// At least the registers that `cells` rely on.
    watched: RegisterSet,
    ranges: Vec<CellRange>,
    /// The cells at the end of each block, until its last successor has been entered.
    ends: Vec<Vec<Followed>>,
}

pub fn ranges<I: Isa>(
    origins: &Origins,
    scopes: &ScopeIndex,
    source: &l0::Function,
    function: &Function<I>,
    assignment: &Assignment,
    trail: &Trail,
) -> Vec<CellRange> {
    let (cells, ranges, ends) = Default::default();
    let mut tracker = Tracker {
        origins,
        scopes,
        source,
        function,
        assignment,
        trail,
        cells,
        overwritten: Vec::new(),
        watched: RegisterSet::NONE,
        ranges,
        ends,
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

/// Keeps of the cells only what also holds on another path. The two lists are mostly in the same order.
fn meet(cells: &mut Vec<Followed>, others: &[Followed]) {
    let mut next = 0;
    cells.retain_mut(|cell| {
        let Some(found) = (next..others.len()).chain(0..next).find(|&index| others[index].address == cell.address)
        else {
            return false;
        };
        (cell.holding, next) = (cell.holding.meet(others[found].holding), found + 1);
        true
    });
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
        let blocks = &self.function.blocks;
        let mut met: Option<Vec<Followed>> = None;
        for from in blocks[block].predecessors.iter().map(|from| from.index()).filter(|&from| from < block) {
            let is_last = blocks[from].successors.iter().all(|to| to.index() <= block);
            let others = if is_last { std::mem::take(&mut self.ends[from]) } else { self.ends[from].clone() };
            match &mut met {
                Some(cells) => meet(cells, &others),
                None => met = Some(others),
            }
        }
        let mut cells = met.unwrap_or_default();
        if self.function.is_loop_header(block) {
            self.forget_what_changes(block, &mut cells);
        }
        cells.retain_mut(|cell| {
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
        self.cells = cells;
        self.watched = self.cells.iter().fold(RegisterSet::NONE, |all, cell| all | cell.holding.registers());
    }

    fn forget_what_changes(&self, header: usize, cells: &mut Vec<Followed>) {
        let Some(body) = self.function.loops_around(header).next().map(|id| self.function.insts_of_loop(id)) else {
            return;
        };
        let mut changed = RegisterSet::NONE;
        for inst in &self.function.insts[indices(&body)] {
            changed |= self.overwritten(inst);
            if let (Kind::Argument(_), &[place]) = (inst.kind, self.assignment.places(inst)) {
                cells.iter_mut().for_each(|cell| cell.holding = cell.holding.without_place(place));
            }
            if let Some((address, _)) = self.bound_cell(inst) {
                cells.retain(|cell| cell.address != address);
            }
        }
        for step in self.assignment.moves_among(&body) {
            changed |= step.to.as_reg().into_iter().collect();
            cells.iter_mut().for_each(|cell| cell.holding = cell.holding.without_place(step.to));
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
        self.ends.push(self.cells.clone());
    }

    fn inst(&mut self, index: u32, inst: &Inst<I>, written: Range<u32>) {
        // From the second byte on: a debugger asks about a call's last byte, and some instructions are really several.
        let at_once = written.end.min(written.start + 1);
        match inst.kind {
            Kind::Bind(binding) => self.bind(inst, binding, written.start),
            Kind::Return | Kind::TailCall(_) => self.change(at_once, |_| None),
            Kind::Trap(_) => self.stub(index, inst),
            Kind::Argument(_) => {
                let place = self.assignment.places(inst)[0];
                self.change(at_once, |cell| Some(cell.holding.without_place(place)));
            }
            kind => {
                let lost = self.overwritten(inst) & self.watched;
                self.overwritten.clear();
                if !lost.is_empty() {
                    let last_copy = |cell: &Followed| Some((*cell, (cell.holding.copies() & lost).first()?));
                    self.overwritten.extend(self.cells.iter().filter_map(last_copy));
                    let is_single = matches!(kind, Kind::Machine(instruction) if I::is_one_instruction(&instruction));
                    let offset = if is_single { written.end } else { at_once };
                    self.change(offset, |cell| Some(cell.holding.without(lost)));
                }
            }
        }
    }

    /// A trap's stub changes nothing but for what it undoes, and needs only the cells that are in its scope.
    fn stub(&mut self, index: u32, trap: &Inst<I>) {
        let (Ok(found), Site::Value(site)) =
            (self.trail.stubs.binary_search_by_key(&index, |&(trap, _)| trap), trap.site)
        else {
            return;
        };
        let (stub, innermost) = (&self.trail.stubs[found].1, self.origins[self.source[site].origin].scope);
        let undoes = matches!(trap.kind, Kind::Trap(Trap { undo: Some(_), .. }));
        let first = self.assignment.places(trap).first().and_then(|place| place.as_reg()).filter(|_| undoes);
        let is_lost = |cell: &Followed| self.cells.iter().all(|other| other.address != cell.address);
        let restored = self.overwritten.iter().filter(|(cell, register)| first == Some(*register) && is_lost(cell));
        let restored = restored
            .map(|&(cell, register)| Followed { location: Location::Register(I::dwarf_number(register)), ..cell });
        for cell in
            self.cells.iter().copied().chain(restored).filter(|cell| self.scopes.encloses(cell.scope, innermost))
        {
            Self::close(&mut self.ranges, &Followed { since: stub.start, ..cell }, stub.end);
        }
    }

    /// Forgets the locals that can never be named together with one of this scope.
    fn leave_scopes(&mut self, scope: ScopeId, offset: u32) {
        let is_apart =
            |cell: &mut Followed| !self.scopes.encloses(cell.scope, scope) && !self.scopes.encloses(scope, cell.scope);
        self.cells.extract_if(.., is_apart).for_each(|cell| Self::close(&mut self.ranges, &cell, offset));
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
        let scope = self.scopes.of(address.region);
        if scope != ScopeId::CORE {
            self.leave_scopes(scope, offset);
        }
        let old = self.cells.iter().position(|cell| cell.address == address);
        if old.is_some_and(|old| self.cells[old].holding == holding) {
            return;
        }
        let least_wanted = || {
            let local = self.cells.iter().position(|cell| cell.scope != ScopeId::CORE);
            local.unwrap_or(usize::from(Some(self.cells[0].address) == self.origins.record))
        };
        if let Some(forgotten) = old.or_else(|| (self.cells.len() == MAX_CELLS).then(least_wanted)) {
            Self::close(&mut self.ranges, &self.cells.remove(forgotten), offset);
        }
        if let Some(location) = holding.location::<I>() {
            self.watched |= holding.registers();
            self.cells.push(Followed { address, scope, holding, location, since: offset });
        }
    }
}
