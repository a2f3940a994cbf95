//! Registers, and the System V convention for them.

use regalloc2::{PReg, RegClass};

use crate::code;

pub const GENERAL: RegClass = RegClass::Int;
/// Holds floats and vectors, and masks below AVX-512.
pub const VECTOR: RegClass = RegClass::Float;
/// The `k` registers of AVX-512.
pub const MASK: RegClass = RegClass::Vector;

pub const fn general(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

pub const fn xmm(number: usize) -> PReg {
    PReg::new(number, VECTOR)
}

pub const RAX: PReg = general(0);
pub const RCX: PReg = general(1);
pub const RDX: PReg = general(2);
pub const RBX: PReg = general(3);
pub const RSP: PReg = general(4);
pub const RBP: PReg = general(5);
pub const RSI: PReg = general(6);
pub const RDI: PReg = general(7);

pub const CALLEE_SAVED: [PReg; 6] = [RBX, RBP, general(12), general(13), general(14), general(15)];
/// The first six are C's. A core's own functions may take three more.
pub const ARGUMENTS: [PReg; 9] = [RDI, RSI, RDX, RCX, general(8), general(9), RAX, general(10), general(11)];
pub const RESULTS: [PReg; 2] = [RAX, RDX];

/// Hands out the registers for a list of arguments or results.
pub struct Convention {
    general: std::slice::Iter<'static, PReg>,
    vectors: std::ops::Range<usize>,
}

impl Convention {
    pub fn new(general: &'static [PReg]) -> Convention {
        Convention { general: general.iter(), vectors: 0..16 }
    }

    pub fn next(&mut self, class: RegClass) -> Option<PReg> {
        match class {
            GENERAL => self.general.next().copied(),
            VECTOR => self.vectors.next().map(xmm),
            MASK => None,
        }
    }
}

pub fn dwarf_number(register: PReg) -> code::Register {
    let number = register.hw_enc() as code::Register;
    match register.class() {
        GENERAL => [0, 2, 1, 3, 7, 6, 4, 5].get(register.hw_enc()).copied().unwrap_or(number),
        VECTOR if number < 16 => 17 + number,
        VECTOR => 67 + (number - 16),
        MASK => 118 + number,
    }
}
