//! Finds places for the operands of one instruction after another.

use std::cell::OnceCell;
use std::ops::Range;

use regalloc2::{Allocation, Inst, Operand, OperandConstraint, OperandKind, OperandPos, PReg, ProgPoint, VReg};
use rustc_hash::FxHashSet;

use super::assignment::{Assignment, Move};
use super::file::{Held, RegisterFile};
use super::hints::Hints;
use super::liveness::Liveness;
use super::slots::slot_of;
use super::webs::Webs;
use crate::backend::mir::{Function, Isa, Kind};
use crate::backend::registers::{RegisterSet, Registers};

/// When registers run short, a value that a loop does not change counts as needed this many times later.
const INVARIANT_WEIGHT: u64 = 3;

/// A value is stored at its definition if that runs at most this many times as often as the place that evicts it, since
/// the other ways to the next join would have to store it too.
const EARLY_SPILL_RATIO: f32 = 2.5;

pub struct Walk<'a, I: Isa> {
    pub function: &'a Function<I>,
    pub liveness: &'a Liveness<'a, I>,
    pub hints: Hints,
    pub file: RegisterFile,
    /// Its slots are named by their values until the end.
    pub out: Assignment,
    pub registers: Registers,
    /// Callee-saved registers that cost nothing more, since they are saved anyway.
    pub paid_for: RegisterSet,
    /// Registers that are better left to the values whose hint they are.
    pub promised: RegisterSet,
    /// Registers that the instruction in hand has claimed.
    pub locked: RegisterSet,
    pub block: usize,
    pub position: u32,
    /// Only a function that spills needs them.
    webs: OnceCell<Webs>,
    /// Values that are spilled where they are defined, and so never need another store.
    pub spilled_early: FxHashSet<VReg>,
    /// By block.
    pub boundaries: Vec<Boundaries>,
    pub records: Vec<Held>,
    /// The instructions whose operands are to be exchanged, in order.
    pub exchanged: Vec<u32>,
}

/// The registers where a block begins and where it ends, as ranges of [`Walk::records`].
#[derive(Clone, Default)]
pub struct Boundaries {
    pub start: Range<u32>,
    pub end: Range<u32>,
}

fn is_use(operand: &Operand) -> bool {
    operand.kind() == OperandKind::Use
}

impl<'a, I: Isa> Walk<'a, I> {
    pub fn new(function: &'a Function<I>, liveness: &'a Liveness<'a, I>) -> Walk<'a, I> {
        Walk {
            function,
            liveness,
            hints: Hints::new(function),
            file: RegisterFile::new(function.register_count),
            out: Assignment { places: vec![Allocation::none(); function.operands.len()], ..Assignment::default() },
            registers: function.registers(),
            paid_for: RegisterSet::NONE,
            promised: RegisterSet::NONE,
            locked: RegisterSet::NONE,
            block: 0,
            position: 0,
            webs: OnceCell::new(),
            spilled_early: FxHashSet::default(),
            boundaries: vec![Boundaries::default(); function.blocks.len()],
            records: Vec::new(),
            exchanged: Vec::new(),
        }
    }

    /// Whether a value is needed after the instruction in hand.
    fn lives_on(&self, value: VReg) -> bool {
        self.liveness.is_alive_after(value, self.position)
    }

    pub fn webs(&self) -> &Webs {
        self.webs.get_or_init(|| Webs::new(self.function, self.liveness))
    }

    pub fn share_slot(&self, a: VReg, b: VReg) -> bool {
        self.webs().leader(a) == self.webs().leader(b)
    }

    fn place(&self, value: VReg) -> Allocation {
        self.file.home(value).map_or(slot_of(value), Allocation::reg)
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        self.out.moves.push(Move { at: ProgPoint::before(Inst(self.position)), from, to });
    }

    /// The best of the free registers outside `unfit`.
    pub fn free_register(&mut self, value: VReg, unfit: RegisterSet, near: RegisterSet) -> Option<PReg> {
        let mut free = (self.registers.allocatable & RegisterSet::of_class(value.class())) - self.file.occupied - unfit;
        let lasting = free - self.registers.clobbered;
        if !lasting.is_empty() && self.liveness.crosses_call(value, self.position) {
            free = lasting;
        }
        let hinted = self.hints.of(value).map_or(RegisterSet::NONE, RegisterSet::of);
        let (plain, cheap) = (free - I::CALLEE_SAVED - self.promised, (free - I::CALLEE_SAVED) | self.paid_for);
        // Saving a register once costs less than moving a value out of the way in every iteration.
        let unpromised = if self.function.loops.is_empty() { cheap } else { free } - self.promised;
        let choices = [hinted, near - self.promised, plain, cheap - self.promised, unpromised, cheap, free];
        let register = choices.into_iter().map(|choice| choice & free).find(|choice| !choice.is_empty())?.first()?;
        self.paid_for |= RegisterSet::of(register);
        Some(register)
    }

    /// The unclaimed register of a value's class whose content is needed last.
    pub fn victim(&self, value: VReg) -> Held {
        let candidates =
            self.file.all().filter(|held| held.value.class() == value.class() && !self.locked.contains(held.register));
        let urgency = |held: &Held| (self.spare_time(held.value), self.is_saved(held));
        candidates.max_by_key(urgency).expect("an instruction has fewer operands than there are registers")
    }

    /// How little it hurts to spill a value. What a loop does not change needs no store, and delays no other work.
    pub fn spare_time(&self, value: VReg) -> u64 {
        let header = self.function.loops_around(self.block).next().map_or(0, |id| self.function.loops[id].blocks.start);
        let is_invariant = (self.liveness.lifetime(value).block as usize) < header;
        self.liveness.distance(value, self.block, self.position).saturating_mul(if is_invariant {
            INVARIANT_WEIGHT
        } else {
            1
        })
    }

    pub fn is_saved(&self, held: &Held) -> bool {
        held.is_saved || self.spilled_early.contains(&held.value)
    }

    fn spill(&mut self, register: PReg) {
        let held = self.file.take(register);
        if self.is_saved(&held) {
            return;
        }
        let (blocks, home) = (&self.function.blocks, self.liveness.lifetime(held.value).block as usize);
        let is_as_cheap = blocks[home].frequency <= EARLY_SPILL_RATIO * blocks[self.block].frequency;
        if home != self.block && is_as_cheap && !blocks[self.block].is_cold {
            self.spilled_early.insert(held.value);
        } else {
            self.copy(Allocation::reg(register), slot_of(held.value));
        }
    }

    /// Claims an empty register for a value.
    fn claim(&mut self, value: VReg, near: RegisterSet) -> PReg {
        let register = self.free_register(value, self.locked, near).unwrap_or_else(|| {
            let victim = self.victim(value).register;
            self.spill(victim);
            victim
        });
        self.locked |= RegisterSet::of(register);
        register
    }

    /// Moves a register's content to a free one outside `unfit`, or else to its slot.
    fn vacate(&mut self, held: Held, unfit: RegisterSet) {
        let Some(register) = self.free_register(held.value, unfit | self.locked, RegisterSet::NONE) else {
            return self.spill(held.register);
        };
        self.copy(Allocation::reg(held.register), Allocation::reg(register));
        self.file.take(held.register);
        self.file.put(Held { register, ..held });
    }

    fn define(&mut self, value: VReg, register: PReg) {
        self.file.put(Held { value, register, is_saved: false });
        if self.hints.of(value).is_none() && !self.function.blocks[self.block].is_cold {
            self.hints.settle(value, register);
        }
    }

    pub fn inst(&mut self) {
        let inst = &self.function.insts[self.position as usize];
        let (first, operands) = (inst.first_operand as usize, &self.function.operands[inst.operand_range()]);
        if let Kind::Bind(_) = inst.kind {
            for (index, value) in (first..).zip(operands.iter().map(|operand| operand.vreg())) {
                self.out.places[index] = if self.lives_on(value) { self.place(value) } else { Allocation::none() };
            }
            return;
        }
        if let Kind::Argument(_) = inst.kind {
            return;
        }
        self.locked = RegisterSet::NONE;
        let is_call = matches!(inst.kind, Kind::Call(_));
        if !is_call && self.simple_operands(first, operands) {
            return;
        }
        let commuted =
            inst.commuted(&self.function.operands).filter(|(_, operands)| self.is_better_overwritten(operands));
        self.exchanged.extend(commuted.map(|_| self.position));
        let operands = commuted.as_ref().map_or(operands, |(_, operands)| operands);
        if is_call || operands.iter().any(|operand| matches!(operand.constraint(), OperandConstraint::FixedReg(_))) {
            self.fixed_operands(operands, if is_call { self.registers.clobbered } else { RegisterSet::NONE });
        }
        let fixed = self.locked;
        let with = |constraint| {
            (first..).zip(operands).filter(move |(_, operand)| is_use(operand) && operand.constraint() == constraint)
        };
        self.locked |= with(OperandConstraint::Reg).filter_map(|(_, operand)| self.file.home(operand.vreg())).collect();
        for (index, operand) in with(OperandConstraint::Reg) {
            self.out.places[index] = Allocation::reg(self.fetch(operand.vreg()));
        }
        for (index, operand) in (first..).zip(operands) {
            match operand.constraint() {
                OperandConstraint::FixedReg(register) => self.out.places[index] = Allocation::reg(register),
                OperandConstraint::Reuse(input) => {
                    let place = Allocation::reg(self.overwritable(operands[input].vreg(), operand.vreg(), fixed));
                    (self.out.places[index], self.out.places[first + input]) = (place, place);
                }
                _ => {}
            }
        }
        for (index, operand) in with(OperandConstraint::Any) {
            self.out.places[index] = self.place(operand.vreg());
        }
        self.results(first, operands);
    }

    /// The usual case, in which every source is where it may be and any result is free to go anywhere.
    fn simple_operands(&mut self, first: usize, operands: &[Operand]) -> bool {
        for (index, operand) in (first..).zip(operands) {
            match (operand.constraint(), is_use(operand)) {
                (OperandConstraint::Reg, false) => {}
                (OperandConstraint::Reg, true) if self.file.home(operand.vreg()).is_none() => return false,
                (OperandConstraint::Reg | OperandConstraint::Any, true) => {
                    self.out.places[index] = self.place(operand.vreg())
                }
                _ => return false,
            }
        }
        self.results(first, operands);
        true
    }

    /// Frees the sources that die, and then defines the results. One that is free to go anywhere is the only one.
    fn results(&mut self, first: usize, operands: &[Operand]) {
        let occupied = self.file.occupied;
        for operand in operands {
            if is_use(operand) && !self.lives_on(operand.vreg()) {
                self.file.release(operand.vreg());
            }
        }
        self.locked = RegisterSet::NONE;
        for (index, operand) in (first..).zip(operands).filter(|(_, operand)| !is_use(operand)) {
            if operand.constraint() == OperandConstraint::Reg {
                self.out.places[index] = Allocation::reg(self.claim(operand.vreg(), occupied - self.file.occupied));
            }
            if self.lives_on(operand.vreg()) {
                self.define(operand.vreg(), PReg::from_index(self.out.places[index].index()));
            }
        }
    }

    /// Whether overwriting the first source saves a move over overwriting the second.
    fn is_better_overwritten(&self, [first, result, second]: &[Operand; 3]) -> bool {
        let fitness = |value: VReg| {
            let home = self.file.home(value).filter(|_| !self.lives_on(value));
            (home.is_some(), home.is_some() && home == self.hints.of(result.vreg()))
        };
        fitness(first.vreg()) > fitness(second.vreg())
    }

    /// Brings a value into a register, and claims that.
    fn fetch(&mut self, value: VReg) -> PReg {
        self.file.home(value).unwrap_or_else(|| {
            let register = self.claim(value, RegisterSet::NONE);
            self.copy(slot_of(value), Allocation::reg(register));
            self.file.put(Held { value, register, is_saved: true });
            register
        })
    }

    /// A register that holds `input` now and may hold `result` afterwards.
    fn overwritable(&mut self, input: VReg, result: VReg, fixed: RegisterSet) -> PReg {
        let home = self.fetch(input);
        if !self.lives_on(input) {
            return home;
        }
        // If the result belongs where the input is, it is the input that moves.
        let takes_over = self.hints.of(result) == Some(home) && !fixed.contains(home);
        let other = self.claim(if takes_over { input } else { result }, RegisterSet::NONE);
        self.copy(Allocation::reg(home), Allocation::reg(other));
        if !takes_over {
            return other;
        }
        let held = self.file.take(home);
        self.file.put(Held { register: other, ..held });
        home
    }

    /// Puts operands where an instruction insists on them, and moves what must outlive it out of its way.
    fn fixed_operands(&mut self, operands: &[Operand], mut destroyed: RegisterSet) {
        let fixed = || {
            operands.iter().filter_map(|operand| match operand.constraint() {
                OperandConstraint::FixedReg(register) => Some((operand, register)),
                _ => None,
            })
        };
        // A late operand is read after the results have been written.
        let is_late =
            |value| operands.iter().any(|it| it.vreg() == value && is_use(it) && it.pos() == OperandPos::Late);
        let must_last = |this: &Self, value| this.lives_on(value) || is_late(value);
        let named: RegisterSet = fixed().map(|(_, register)| register).collect();
        destroyed |= fixed().filter(|(operand, _)| !is_use(operand)).map(|(_, register)| register).collect();
        for (operand, register) in fixed().filter(|(operand, _)| is_use(operand)) {
            if self.file.home(operand.vreg()) != Some(register) {
                if let Some(held) = self.file.content(register) {
                    self.vacate(held, if must_last(self, held.value) { named | destroyed } else { named });
                }
                self.copy(self.place(operand.vreg()), Allocation::reg(register));
            }
            self.locked |= RegisterSet::of(register);
        }
        for register in (destroyed & self.file.occupied).iter() {
            if let Some(held) = self.file.content(register).filter(|held| must_last(self, held.value)) {
                self.vacate(held, destroyed);
            }
        }
        self.locked |= named;
    }
}
