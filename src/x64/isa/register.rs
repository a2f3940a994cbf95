//! The registers, by their numbers in instructions.

use regalloc2::PReg;

pub use crate::backend::registers::{GENERAL, MASK, VECTOR};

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
