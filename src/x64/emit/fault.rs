//! The ways out of a function that faults.
//!
//! A site's stub notes its line and column, calls a *report* and jumps to a *tail*. The report, shared by sites whose
//! values are in the same places, makes the exit's writes and jumps on to `l1_on_fault`, which so returns into the
//! site's own code. No register changes before that, so a debugger finds the program's variables.

use regalloc2::{Allocation, PReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use super::assembler::Label;
use super::moves::at;
use crate::code::{Support, Symbol};
use crate::interface::{Status, offset};
use crate::l0::{FunctionId, Home, Origin, Value};
use crate::scalar::Fault;
use crate::x64::isa::Size;
use crate::x64::isa::integer::{Alu, LEA};
use crate::x64::isa::register::{GENERAL, RAX, RCX, RDI, RSP};
use crate::x64::mir::{self, Kind};

/// The registers that an exit's writes borrow, and where below `rsp` they are kept meanwhile.
const BORROWED: [(PReg, i32); 2] = [(RAX, -8), (RCX, -16)];

/// The stack that a fault's way out needs: it pushes up to three words, and keeps [`BORROWED`] below those.
pub const STACK_FOR_FAULTS: u32 = 8 * (3 + BORROWED.len() as u32);

/// An `OnFault` together with the places of its values.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Exit {
    on_fault: Value,
    places: SmallVec<[Allocation; 6]>,
    is_framed: bool,
    /// Only if it reports.
    fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
struct Tail {
    then: Option<FunctionId>,
    is_framed: bool,
    /// Whether the stack has been made ready for calls.
    has_called: bool,
}

struct Site {
    label: Label,
    inst: usize,
    exit: usize,
}

#[derive(Default)]
pub struct Faults {
    sites: Vec<Site>,
    exits: Vec<(Exit, Label)>,
    exit_numbers: FxHashMap<Exit, usize>,
    tails: Vec<(Tail, Label)>,
}

impl Emitter<'_> {
    /// Where the trap at `inst` jumps to.
    pub(super) fn stub(&mut self, inst: usize, on_fault: Value, fault: Fault, undoes: bool) -> Label {
        let data = mir::fault_exit(self.source, on_fault);
        if data.writes.is_empty() && data.then.is_none() && !data.reports && !undoes {
            return self.tail_label(Tail { then: None, is_framed: self.is_framed, has_called: false });
        }
        let (places, count) = (self.allocations(inst), mir::exit_operands(self.core, self.source, on_fault).count());
        let places = SmallVec::from_slice(&places[places.len() - count..]);
        let exit = Exit { on_fault, places, is_framed: self.is_framed, fault: data.reports.then_some(fault) };
        let Faults { exits, exit_numbers, sites, .. } = &mut self.faults;
        let exit = *exit_numbers.entry(exit).or_insert_with_key(|exit| {
            exits.push((exit.clone(), self.asm.label()));
            exits.len() - 1
        });
        if !data.reports && !undoes {
            return exits[exit].1;
        }
        let label = self.asm.label();
        sites.push(Site { label, inst, exit });
        label
    }

    pub(super) fn fault_code(&mut self) {
        let (sites, exits) = (std::mem::take(&mut self.faults.sites), std::mem::take(&mut self.faults.exits));
        for site in &sites {
            self.site(site, &exits[site.exit]);
        }
        self.row(Origin::CORE, None, true);
        for (exit, label) in &exits {
            self.assume_frame(exit.is_framed);
            self.asm.bind(*label);
            match exit.fault {
                Some(fault) => self.report(exit, fault),
                None => {
                    self.writes(exit, None, 0);
                    let has_called = mir::fault_exit(self.source, exit.on_fault).then.is_some();
                    if has_called {
                        self.prepare_for_calls();
                    }
                    self.jump_to_tail(exit, has_called);
                }
            }
        }
        for (tail, label) in std::mem::take(&mut self.faults.tails) {
            self.assume_frame(tail.is_framed);
            self.asm.bind(label);
            self.tail(tail);
        }
    }

    fn site(&mut self, site: &Site, (exit, shared): &(Exit, Label)) {
        let inst = &self.function.insts[site.inst];
        self.assume_frame(exit.is_framed);
        self.asm.bind(site.label);
        let origin = self.row_for(inst.source, true);
        let start = self.asm.offset();
        if let Kind::Trap { undoes: true, .. } = inst.kind {
            self.asm.put(self.allocated(site.inst));
        }
        if exit.fault.is_none() {
            return self.asm.jump(*shared);
        }
        let position = self.core.origins[origin].position;
        for (field, number) in [(offset::FAULT_LINE, position.line), (offset::FAULT_COLUMN, position.column)] {
            self.asm.store_immediate(at(self.function.state, field as i32), number as i32, Size::Dword);
        }
        self.prepare_for_calls();
        self.asm.call(*shared);
        self.jump_to_tail(exit, true);
        if let Some(trail) = &mut self.trail {
            trail.stubs.push((site.inst as u32, start..self.asm.offset()));
        }
    }

    /// The word of the frame in which the state's address waits out calls, if there is one.
    fn spare_word(&self) -> Option<i32> {
        self.frame.spare.filter(|_| self.is_framed)
    }

    /// The bytes that are pushed where there is no such word: the address, and what aligns the stack.
    fn pushed_for_calls(&self) -> i32 {
        if self.spare_word().is_some() { 0 } else { 16 - self.frame.depth(self.is_framed) % 16 }
    }

    fn prepare_for_calls(&mut self) {
        if let Some(word) = self.spare_word() {
            self.asm.store(at(RSP, word), self.function.state, Size::Qword);
        }
        for pushed in (8..=self.pushed_for_calls()).step_by(8) {
            self.asm.push(self.function.state);
            self.frame.describe_depth(&mut self.asm, self.is_framed, pushed);
        }
    }

    fn tail_label(&mut self, tail: Tail) -> Label {
        let known = self.faults.tails.iter().find(|(known, _)| *known == tail).map(|&(_, label)| label);
        known.unwrap_or_else(|| {
            let label = self.asm.label();
            self.faults.tails.push((tail, label));
            label
        })
    }

    fn jump_to_tail(&mut self, exit: &Exit, has_called: bool) {
        let then = mir::fault_exit(self.source, exit.on_fault).then;
        let label = self.tail_label(Tail { then, is_framed: exit.is_framed, has_called });
        self.asm.jump(label);
        if has_called && self.pushed_for_calls() > 0 {
            self.frame.describe_depth(&mut self.asm, self.is_framed, 0);
        }
    }

    fn report(&mut self, exit: &Exit, fault: Fault) {
        let extra = self.pushed_for_calls() + 8;
        self.frame.describe_depth(&mut self.asm, self.is_framed, extra);
        self.writes(exit, Some(fault), extra);
        self.leave_wide_vectors();
        self.asm.tail_call(Symbol::Support(Support::OnFault));
        self.frame.describe_depth(&mut self.asm, self.is_framed, 0);
    }

    /// Makes an exit's writes, while `rsp` is `extra` bytes below its usual place.
    fn writes(&mut self, exit: &Exit, fault: Option<Fault>, extra: i32) {
        let (data, state) = (mir::fault_exit(self.source, exit.on_fault), self.function.state);
        if data.writes.is_empty() && fault.is_none() {
            return;
        }
        BORROWED.iter().for_each(|&(register, home)| self.asm.store(at(RSP, home), register, Size::Qword));
        let args = &self.source[exit.on_fault].args;
        let mut io = None;
        for (write, &value) in data.writes.iter().zip(&args[1..]) {
            let to = match self.core.regions[write.address.region].home {
                Home::State(start) => at(state, (start + write.address.offset) as i32),
                _ => at(*io.get_or_insert_with(|| self.fetch(exit, args[0], RCX, extra)), write.address.offset as i32),
            };
            let mut register = self.fetch(exit, value, RAX, extra);
            if write.addend != 0 && register.class() == GENERAL {
                self.asm.binary(LEA.at(Size::Qword), RAX, at(register, write.addend));
                register = RAX;
            }
            self.asm.store(to, register, Size::of(self.source[value].ty.size()));
        }
        if let Some(fault) = fault {
            self.asm.store_immediate(at(state, offset::FAULT_KIND as i32), fault as i32, Size::Dword);
            self.asm.load(RAX, at(state, offset::STEP_COUNTER as i32), Size::Qword);
            self.asm.store(at(state, offset::FAULT_STEP as i32), RAX, Size::Qword);
            BORROWED.iter().for_each(|&(register, home)| self.asm.load(register, at(RSP, home), Size::Qword));
        }
    }

    /// The register that holds one of an exit's values: its own, or else `scratch` after loading it.
    fn fetch(&mut self, exit: &Exit, value: Value, scratch: PReg, extra: i32) -> PReg {
        if let Some(bits) = self.source.as_constant(value) {
            self.asm.constant(scratch, bits);
            return scratch;
        }
        let position = mir::exit_operands(self.core, self.source, exit.on_fault).position(|operand| operand == value);
        let place = exit.places[position.expect("a trap keeps every value of its exit")];
        let home = if let Some(slot) = place.as_stack() {
            self.frame.slot(slot).plus(extra)
        } else {
            let register = PReg::from_index(place.index());
            match BORROWED.iter().find(|&&(borrowed, _)| borrowed == register) {
                Some(&(_, home)) => at(RSP, home),
                None => return register,
            }
        };
        self.asm.load(scratch, home, Size::Qword);
        scratch
    }

    fn tail(&mut self, tail: Tail) {
        if tail.has_called {
            let pushed = self.pushed_for_calls();
            self.frame.describe_depth(&mut self.asm, self.is_framed, pushed);
            self.asm.load(RDI, at(RSP, self.spare_word().unwrap_or(0)), Size::Qword);
            if let Some(then) = tail.then {
                self.leave_wide_vectors();
                self.asm.call_symbol(Symbol::Function(then));
            }
            if pushed > 0 {
                self.asm.adjust_stack(Alu::Add, pushed);
                self.frame.describe_depth(&mut self.asm, self.is_framed, 0);
            }
        }
        self.asm.constant(RAX, Status::Fault as u64);
        self.ret();
    }
}
