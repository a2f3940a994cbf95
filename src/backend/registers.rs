//! Registers, sets of them, and how a target describes its own.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub, SubAssign};

use regalloc2::{PReg, RegClass};

pub const GENERAL: RegClass = RegClass::Int;
/// Holds floats and vectors, and masks too unless those have registers of their own.
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

/// The stack pointer is a multiple of this at every call.
pub const STACK_ALIGNMENT: u32 = 16;

/// The registers with these numbers, of which the first `general` are general ones and the rest hold floats.
pub const fn numbered<const N: usize>(numbers: [usize; N], general: usize) -> [PReg; N] {
    let (mut registers, mut index) = ([PReg::invalid(); N], 0);
    while index < N {
        registers[index] = PReg::new(numbers[index], if index < general { GENERAL } else { VECTOR });
        index += 1;
    }
    registers
}

/// A target's calling convention.
pub struct Convention {
    pub stack_pointer: PReg,
    /// Keeps track of the caller's frame while the stack pointer is rounded down for wide vectors.
    pub frame_pointer: PReg,
    /// Where a call leaves its return address. Without such a register, it pushes the address.
    pub link: Option<PReg>,
    /// In the order in which they are saved. Each takes eight bytes.
    pub callee_saved: &'static [PReg],
    /// The bytes that saved registers take are rounded up to a multiple of this.
    pub save_alignment: u32,
    /// C's come first. A core's own functions take the state in the first, and may use all the rest.
    pub arguments: &'static [PReg],
    pub results: &'static [PReg],
    /// The numbers of the vector registers that pass and return floats.
    pub floats: Range<usize>,
    /// The callee-saved register that points to the state in a function whose calls may change the first argument.
    pub lasting_state: PReg,
    /// For a fault's way out. If values may be given them, they are kept below the stack pointer meanwhile.
    pub scratch: [PReg; 2],
}

impl Convention {
    /// The bytes that a call pushes.
    pub const fn pushed_by_call(&self) -> u32 {
        if self.link.is_some() { 0 } else { 8 }
    }

    /// The register in which a core's functions get the state.
    pub const fn state_argument(&self) -> PReg {
        self.arguments[0]
    }

    pub fn own_arguments(&self) -> &'static [PReg] {
        &self.arguments[1..]
    }

    /// Hands out the registers for a list of arguments or results, one for each class that it is asked for.
    pub fn assign(&self, general: &'static [PReg]) -> impl FnMut(RegClass) -> Option<PReg> + use<> {
        let (mut general, mut floats) = (general.iter().copied(), self.floats.clone());
        move |class| match class {
            GENERAL => general.next(),
            VECTOR => floats.next().map(|number| PReg::new(number, VECTOR)),
            MASK => None,
        }
    }
}

/// The registers that one function has.
#[derive(Clone, Copy)]
pub struct Registers {
    /// Those that values may be given.
    pub allocatable: RegisterSet,
    /// Those whose values a call may change. One of which a callee saves too few bytes is among them.
    pub clobbered: RegisterSet,
}

/// Up to 32 registers of each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u128);

const PER_CLASS: usize = 32;

impl RegisterSet {
    pub const NONE: RegisterSet = RegisterSet(0);
    /// One more than the greatest [`position`](Self::position).
    pub const CAPACITY: usize = 3 * PER_CLASS;

    /// Numbers the registers of all classes densely.
    pub const fn position(register: PReg) -> usize {
        register.class() as usize * PER_CLASS + register.hw_enc()
    }

    pub const fn of(register: PReg) -> RegisterSet {
        RegisterSet(1 << Self::position(register))
    }

    pub const fn of_all(registers: &[PReg]) -> RegisterSet {
        match registers {
            [] => RegisterSet::NONE,
            [first, rest @ ..] => RegisterSet(Self::of(*first).0 | Self::of_all(rest).0),
        }
    }

    /// The registers of a class with these numbers.
    pub const fn numbered(class: RegClass, numbers: Range<usize>) -> RegisterSet {
        RegisterSet(((1 << numbers.end) - (1 << numbers.start)) << (class as usize * PER_CLASS))
    }

    pub const fn of_class(class: RegClass) -> RegisterSet {
        Self::numbered(class, 0..PER_CLASS)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, register: PReg) -> bool {
        self.0 >> Self::position(register) & 1 == 1
    }

    /// The member with the lowest number, which has the shortest encodings.
    pub fn first(self) -> Option<PReg> {
        let position = self.0.trailing_zeros() as usize;
        [GENERAL, VECTOR, MASK].get(position / PER_CLASS).map(|&class| PReg::new(position % PER_CLASS, class))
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
