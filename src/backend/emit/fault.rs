//! The ways out of a function that faults, for every target.
//!
//! A trap's *stub* notes its line and column, calls a *report* and jumps to an *ending*. The report, shared by traps
//! whose values are in the same places, makes the exit's writes and jumps on to `l1_on_fault`, which so returns into
//! the trap's own code. No register changes before that, so a debugger finds the program's variables.

use regalloc2::{Allocation, PReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::assembler::{Jump, Label, Operands};
use super::frame::Prologue;
use super::writer::Writer;
use crate::backend::mir::{self, Kind, Trap};
use crate::backend::registers::{GENERAL, STACK_ALIGNMENT};
use crate::code::{Support, Symbol, Unwind};
use crate::interface::{Status, offset};
use crate::l0::{FunctionId, Home, Origin, Value};
use crate::scalar::Fault;

/// The stack that a fault's way out needs: a [`CallArea`], a return address, and the scratch registers below those.
pub fn stack_size<I: Prologue>() -> u32 {
    STACK_ALIGNMENT + I::CONVENTION.pushed_by_call() + 8 * I::CONVENTION.scratch.len() as u32
}

/// An `OnFault` together with the places of its values.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Exit {
    on_fault: Value,
    places: SmallVec<[Allocation; 6]>,
    /// Only if it reports.
    fault: Option<Fault>,
    ending: Ending,
}

/// The code that calls the exit's `then`, and returns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ending {
    then: Option<FunctionId>,
    is_framed: bool,
    /// Whether it is reached with a [`CallArea`].
    has_calls: bool,
}

struct Stub {
    label: Label,
    inst: usize,
    exit: usize,
}

#[derive(Default)]
pub struct Faults {
    stubs: Vec<Stub>,
    exits: Vec<(Exit, Label)>,
    exit_numbers: FxHashMap<Exit, usize>,
    endings: Vec<(Ending, Label)>,
}

impl Faults {
    /// Where the trap at `inst` jumps to.
    pub fn stub<I: Prologue>(&mut self, out: &mut Writer<I>, inst: usize, trap: &Trap<I>) -> Label {
        let data = mir::fault_exit(out.source, trap.exit);
        let ending =
            Ending { then: data.then, is_framed: out.is_framed, has_calls: data.reports || data.then.is_some() };
        if data.writes.is_empty() && !ending.has_calls && trap.undo.is_none() {
            return self.ending(out, ending);
        }
        let places = out.assignment.places(&out.function.insts[inst]);
        let count = mir::exit_operands(out.core, out.source, trap.exit).count();
        let places = SmallVec::from_slice(&places[places.len() - count..]);
        let exit = Exit { on_fault: trap.exit, places, fault: data.reports.then_some(trap.fault), ending };
        let exit = *self.exit_numbers.entry(exit).or_insert_with_key(|exit| {
            self.exits.push((exit.clone(), out.asm.label()));
            self.exits.len() - 1
        });
        if !data.reports && trap.undo.is_none() {
            return self.exits[exit].1;
        }
        let label = out.asm.label();
        self.stubs.push(Stub { label, inst, exit });
        label
    }

    fn ending<I: Prologue>(&mut self, out: &mut Writer<I>, ending: Ending) -> Label {
        let known = self.endings.iter().find(|(known, _)| *known == ending).map(|&(_, label)| label);
        known.unwrap_or_else(|| {
            let label = out.asm.label();
            self.endings.push((ending, label));
            label
        })
    }

    /// Writes all that the function's traps jump to.
    pub fn write<I: Prologue>(mut self, out: &mut Writer<I>) {
        let (stubs, exits) = (std::mem::take(&mut self.stubs), std::mem::take(&mut self.exits));
        for stub in &stubs {
            let (exit, shared) = &exits[stub.exit];
            let ending = self.ending(out, exit.ending);
            out.stub(stub, exit, *shared, ending);
        }
        out.row(Origin::CORE, None, true);
        for (exit, label) in &exits {
            let ending = self.ending(out, exit.ending);
            out.assume_frame(exit.ending.is_framed);
            out.asm.bind(*label);
            out.exit(exit, ending);
        }
        for (ending, label) in self.endings {
            out.assume_frame(ending.is_framed);
            out.asm.bind(label);
            out.ending(ending);
        }
    }
}

/// What a way out keeps while it calls: the state's address if an exit's `then` needs it, and without a frame
/// a return address that is in a register. Each comes with its offset from the stack pointer.
#[derive(Clone, Copy, Default)]
struct CallArea {
    /// How far the stack pointer moves for them, and to be aligned.
    size: i32,
    state: Option<i32>,
    link: Option<(PReg, i32)>,
}

impl<I: Prologue> Writer<'_, I> {
    const STACK: PReg = I::CONVENTION.stack_pointer;

    fn call_area(&self, ending: Ending) -> CallArea {
        if !ending.has_calls {
            return CallArea::default();
        }
        let link = I::CONVENTION.link.filter(|_| !self.is_framed);
        let (spare, misalignment) =
            (self.frame.spare.filter(|_| self.is_framed), self.frame.misalignment(self.is_framed));
        let moves = spare.is_none() && (ending.then.is_some() || link.is_some() || misalignment > 0);
        let (size, start) = (if moves { STACK_ALIGNMENT as i32 - misalignment } else { 0 }, spare.unwrap_or(0));
        CallArea { size, state: ending.then.map(|_| start), link: link.map(|link| (link, start + 8)) }
    }

    fn enter_call_area(&mut self, area: CallArea) {
        if area.link.is_some() {
            I::sign_return(&mut self.asm, true);
        }
        if area.size > 0 {
            I::add_immediate(&mut self.asm, Self::STACK, Self::STACK, -area.size);
            self.frame.describe_depth(&mut self.asm, self.is_framed, area.size);
        }
        if let Some(at) = area.state {
            I::store(&mut self.asm, self.function.state, (Self::STACK, at), 8);
        }
        if let Some((link, at)) = area.link {
            I::store(&mut self.asm, link, (Self::STACK, at), 8);
            self.describe_call_area(area, 0);
        }
    }

    /// Tells the unwinder that the area is there, and `extra` bytes below it.
    fn describe_call_area(&mut self, area: CallArea, extra: i32) {
        if area.size + extra > 0 {
            self.frame.describe_depth(&mut self.asm, self.is_framed, area.size + extra);
        }
        if let Some((link, at)) = area.link {
            let at = at - area.size - self.frame.depth(self.is_framed);
            self.asm.unwind(Unwind::Saved(I::dwarf_number(link), at));
            if I::SIGNS_RETURNS {
                self.asm.unwind(Unwind::ReturnSigned(true));
            }
        }
    }

    /// Takes that back, for the code that follows.
    fn forget_call_area(&mut self, area: CallArea, extra: i32) {
        self.forget_places(area, extra);
        if I::SIGNS_RETURNS && area.link.is_some() {
            self.asm.unwind(Unwind::ReturnSigned(false));
        }
    }

    fn forget_places(&mut self, area: CallArea, extra: i32) {
        if area.size + extra > 0 {
            self.frame.describe_depth(&mut self.asm, self.is_framed, 0);
        }
        if let Some((link, _)) = area.link {
            self.asm.unwind(Unwind::Restored(I::dwarf_number(link)));
        }
    }

    fn stub(&mut self, stub: &Stub, exit: &Exit, shared: Label, ending: Label) {
        let inst = &self.function.insts[stub.inst];
        self.assume_frame(exit.ending.is_framed);
        self.asm.bind(stub.label);
        self.row_for(inst.site, true);
        if let Kind::Trap(Trap { undo: Some(undo), .. }) = &inst.kind {
            let operands = self.operands(inst);
            I::instruction(&mut self.asm, undo, operands);
        }
        let start = self.asm.offset();
        if exit.fault.is_none() {
            return self.asm.jump(Jump::Always, shared);
        }
        let (position, site) = self.core.origins.fault(inst.site.origin(self.source));
        let fields = [offset::FAULT_LINE, offset::FAULT_COLUMN, offset::FAULT_SITE];
        for (field, number) in fields.into_iter().zip([position.line, position.column, site.raw()]) {
            I::store_u32(&mut self.asm, number, (self.function.state, field as i32));
        }
        let area = self.call_area(exit.ending);
        self.enter_call_area(area);
        self.asm.jump(Jump::Call, shared);
        self.asm.jump(Jump::Always, ending);
        self.forget_call_area(area, 0);
        if let Some(trail) = &mut self.trail {
            trail.stubs.push((stub.inst as u32, start..self.asm.offset()));
        }
    }

    /// A report, which stubs call, or else the code that they jump to.
    fn exit(&mut self, exit: &Exit, ending: Label) {
        let area = self.call_area(exit.ending);
        if exit.fault.is_none() {
            self.write_back(exit, 0);
            self.enter_call_area(area);
            self.asm.jump(Jump::Always, ending);
            return self.forget_call_area(area, 0);
        }
        let pushed = I::CONVENTION.pushed_by_call() as i32;
        self.describe_call_area(area, pushed);
        self.write_back(exit, area.size + pushed);
        self.asm.tail_call(Symbol::Support(Support::OnFault));
        self.forget_call_area(area, pushed);
    }

    /// The scratch registers that may hold values, and where below the stack pointer those are kept meanwhile.
    fn borrowed(&self) -> impl Iterator<Item = (PReg, (PReg, i32))> + use<I> {
        let allocatable = self.function.registers().allocatable;
        let homes = I::CONVENTION.scratch.into_iter().zip([(Self::STACK, -8), (Self::STACK, -16)]);
        homes.filter(move |&(register, _)| allocatable.contains(register))
    }

    /// Makes an exit's writes, while the stack pointer is `extra` bytes below its usual place.
    fn write_back(&mut self, exit: &Exit, extra: i32) {
        let (data, state) = (mir::fault_exit(self.source, exit.on_fault), self.function.state);
        if data.writes.is_empty() && exit.fault.is_none() {
            return;
        }
        let [scratch, io_scratch] = I::CONVENTION.scratch;
        self.borrowed().for_each(|(register, home)| I::store(&mut self.asm, register, home, 8));
        let args = &self.source[exit.on_fault].args;
        for (write, &value) in data.writes.iter().zip(&args[1..]) {
            let mut register = self.fetch(exit, value, scratch, extra);
            if write.addend != 0 && register.class() == GENERAL {
                I::add_immediate(&mut self.asm, scratch, register, write.addend);
                register = scratch;
            }
            // A long offset may have been built in the second scratch register, so `io` does not stay there.
            let (base, start) = match self.core.regions[write.address.region].home {
                Home::State(start) => (state, start),
                _ => (self.fetch(exit, args[0], io_scratch, extra), 0),
            };
            let to = (base, (start + write.address.offset) as i32);
            I::store(&mut self.asm, register, to, self.source[value].ty.size());
        }
        if let Some(fault) = exit.fault {
            I::store_u32(&mut self.asm, fault as u32, (state, offset::FAULT_KIND as i32));
            I::load(&mut self.asm, scratch, (state, offset::STEP_COUNTER as i32), 8);
            I::store(&mut self.asm, scratch, (state, offset::FAULT_STEP as i32), 8);
            self.borrowed().for_each(|(register, home)| I::load(&mut self.asm, register, home, 8));
        }
    }

    /// The register that holds one of an exit's values: its own, or else `scratch` after loading it.
    fn fetch(&mut self, exit: &Exit, value: Value, scratch: PReg, extra: i32) -> PReg {
        if let Some(bits) = self.source.as_constant(value) {
            I::load_constant(&mut self.asm, scratch, bits);
            return scratch;
        }
        let position = mir::exit_operands(self.core, self.source, exit.on_fault).position(|operand| operand == value);
        let place = exit.places[position.expect("a trap keeps every value of its exit")];
        let home = if let Some(slot) = place.as_stack() {
            (Self::STACK, Operands::slot_offset(slot) + extra)
        } else {
            let register = PReg::from_index(place.index());
            match self.borrowed().find(|&(borrowed, _)| borrowed == register) {
                Some((_, home)) => home,
                None => return register,
            }
        };
        I::load(&mut self.asm, scratch, home, 8);
        scratch
    }

    fn ending(&mut self, ending: Ending) {
        let area = self.call_area(ending);
        self.describe_call_area(area, 0);
        if let Some((then, at)) = ending.then.zip(area.state) {
            I::load(&mut self.asm, I::CONVENTION.state_argument(), (Self::STACK, at), 8);
            self.asm.call(Symbol::Function(then), 0);
        }
        if let Some((link, at)) = area.link {
            I::load(&mut self.asm, link, (Self::STACK, at), 8);
        }
        if area.size > 0 {
            I::add_immediate(&mut self.asm, Self::STACK, Self::STACK, area.size);
        }
        self.forget_places(area, 0);
        if area.link.is_some() {
            I::sign_return(&mut self.asm, false);
        }
        I::load_constant(&mut self.asm, I::CONVENTION.results[0], Status::Fault as u64);
        self.ret();
    }
}
