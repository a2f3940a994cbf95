//! Which value each register holds.

use regalloc2::{PReg, VReg};

use crate::backend::registers::RegisterSet;

/// A value in a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    pub value: VReg,
    pub register: PReg,
    /// Whether its spill slot has it too.
    pub is_saved: bool,
}

/// The registers at one point of a function.
pub struct RegisterFile {
    pub occupied: RegisterSet,
    contents: [Held; RegisterSet::CAPACITY],
    /// By value.
    homes: Vec<Option<PReg>>,
}

impl RegisterFile {
    pub fn new(values: usize) -> RegisterFile {
        let nothing = Held { value: VReg::invalid(), register: PReg::invalid(), is_saved: false };
        RegisterFile {
            occupied: RegisterSet::NONE,
            contents: [nothing; RegisterSet::CAPACITY],
            homes: vec![None; values],
        }
    }

    pub fn home(&self, value: VReg) -> Option<PReg> {
        self.homes[value.vreg()]
    }

    pub fn content(&self, register: PReg) -> Option<Held> {
        self.occupied.contains(register).then(|| self.contents[RegisterSet::position(register)])
    }

    pub fn all(&self) -> impl Iterator<Item = Held> {
        self.occupied.iter().map(|register| self.contents[RegisterSet::position(register)])
    }

    pub fn put(&mut self, held: Held) {
        self.occupied |= RegisterSet::of(held.register);
        self.contents[RegisterSet::position(held.register)] = held;
        self.homes[held.value.vreg()] = Some(held.register);
    }

    pub fn take(&mut self, register: PReg) -> Held {
        let held = self.contents[RegisterSet::position(register)];
        self.occupied -= RegisterSet::of(register);
        self.homes[held.value.vreg()] = None;
        held
    }

    pub fn release(&mut self, value: VReg) {
        if let Some(register) = self.home(value) {
            self.take(register);
        }
    }

    pub fn clear(&mut self) {
        self.occupied.iter().for_each(|register| _ = self.take(register));
    }
}
