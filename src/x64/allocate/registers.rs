//! Sets of registers, and which value each register holds.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use regalloc2::{PReg, RegClass, VReg};

use crate::target::Cpu;
use crate::x64::isa::register::{CALLEE_SAVED, GENERAL, MASK, RBP, RSP, VECTOR};
use crate::x64::mir::Function;

/// The general registers, then the vectors, then the masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

const fn first_bit(class: RegClass) -> usize {
    match class {
        GENERAL => 0,
        VECTOR => 16,
        MASK => 48,
    }
}

/// The register of each bit. Tables are the quickest way in both directions.
const REGISTERS: [PReg; 64] = {
    let (mut registers, mut bit) = ([PReg::invalid(); 64], 0);
    while bit < first_bit(MASK) + 8 {
        let class = if bit >= first_bit(MASK) {
            MASK
        } else if bit >= first_bit(VECTOR) {
            VECTOR
        } else {
            GENERAL
        };
        registers[bit] = PReg::new(bit - first_bit(class), class);
        bit += 1;
    }
    registers
};

const BITS: [u8; PReg::NUM_INDEX] = {
    let (mut bits, mut bit) = ([0; PReg::NUM_INDEX], 0);
    while bit < REGISTERS.len() {
        bits[REGISTERS[bit].index()] = bit as u8;
        bit += 1;
    }
    bits
};

/// The remainder changes nothing, and spares every index its bounds check.
const fn bit(register: PReg) -> usize {
    BITS[register.index()] as usize % REGISTERS.len()
}

impl RegisterSet {
    pub const NONE: RegisterSet = RegisterSet(0);
    pub const CALLEE_SAVED: RegisterSet = {
        let (mut bits, mut index) = (0, 0);
        while index < CALLEE_SAVED.len() {
            bits |= 1 << bit(CALLEE_SAVED[index]);
            index += 1;
        }
        RegisterSet(bits)
    };
    pub const CALLER_SAVED: RegisterSet = RegisterSet(
        (Self::of_class(GENERAL).0 | Self::of_class(VECTOR).0 | Self::of_class(MASK).0) & !Self::CALLEE_SAVED.0,
    );

    pub const fn of(register: PReg) -> RegisterSet {
        RegisterSet(1 << bit(register))
    }

    /// Without `k0`, which cannot mask.
    pub const fn of_class(class: RegClass) -> RegisterSet {
        let members = match class {
            GENERAL => 0xFFFF,
            VECTOR => 0xFFFF_FFFF,
            MASK => 0xFE,
        };
        RegisterSet(members << first_bit(class))
    }

    /// Those that values of this function may be given.
    pub fn allocatable(function: &Function) -> RegisterSet {
        let mut all = (Self::CALLEE_SAVED | Self::CALLER_SAVED) - Self::of(RSP) - Self::of(function.state);
        if function.cpu < Cpu::V4 {
            // No masks, and only sixteen vectors.
            all.0 &= (1 << (first_bit(VECTOR) + 16)) - 1;
        }
        if function.is_wide() { all - Self::of(RBP) } else { all }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, register: PReg) -> bool {
        self.0 >> bit(register) & 1 == 1
    }

    /// The member with the lowest number, which has the shortest encodings.
    pub fn first(self) -> Option<PReg> {
        REGISTERS.get(self.0.trailing_zeros() as usize).copied()
    }

    pub fn iter(mut self) -> impl Iterator<Item = PReg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl FromIterator<PReg> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(registers: I) -> RegisterSet {
        registers.into_iter().fold(RegisterSet::NONE, |set, register| set | RegisterSet::of(register))
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: RegisterSet) {
        *self = *self | other;
    }
}

impl SubAssign for RegisterSet {
    fn sub_assign(&mut self, other: RegisterSet) {
        *self = *self - other;
    }
}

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
    contents: [Held; 64],
    /// By value.
    homes: Vec<Option<PReg>>,
}

impl RegisterFile {
    pub fn new(values: usize) -> RegisterFile {
        let nothing = Held { value: VReg::invalid(), register: PReg::invalid(), is_saved: false };
        RegisterFile { occupied: RegisterSet::NONE, contents: [nothing; 64], homes: vec![None; values] }
    }

    pub fn home(&self, value: VReg) -> Option<PReg> {
        self.homes[value.vreg()]
    }

    pub fn content(&self, register: PReg) -> Option<Held> {
        self.occupied.contains(register).then(|| self.contents[bit(register)])
    }

    pub fn all(&self) -> impl Iterator<Item = Held> {
        self.occupied.iter().map(|register| self.contents[bit(register)])
    }

    pub fn put(&mut self, held: Held) {
        self.occupied |= RegisterSet::of(held.register);
        self.contents[bit(held.register)] = held;
        self.homes[held.value.vreg()] = Some(held.register);
    }

    pub fn take(&mut self, register: PReg) -> Held {
        let held = self.contents[bit(register)];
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
