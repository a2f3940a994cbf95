//! Decides when a vector loop that has given up gets another try. After each failure in a row the scalar loop
//! first runs four times as many steps, so that data which always fails costs almost nothing.
//! No result depends on this.

use crate::interface::{Clock, offset};
use crate::l0::{Address, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;

/// The first wait is of two to this power steps, and as many steps in vectors make up for one failure.
const FIRST_WAIT: u32 = 10;
const MAX_FAILURES: u32 = 5;
/// The steps still to wait lie below this bit, and the failures in a row above.
const FAILURES_BIT: u32 = 24;

/// A `u32` in memory.
pub struct BackOff(Address);

impl BackOff {
    pub fn new(b: &mut Builder, abi: &Abi, context: &mut Context) -> BackOff {
        if let Clock::Per(_) = context.core.clock {
            return BackOff(abi.header.at(offset::PACE));
        }
        // The runtime paces this core by that word, but its calls are long enough to learn within one.
        let (cell, zero) = (context.add_local("back_off", 4).at(0), b.constant(Type::U32, 0));
        b.store(cell, None, zero);
        BackOff(cell)
    }

    fn read(&self, b: &mut Builder) -> Value {
        let word = b.load(Type::U32, self.0, None);
        b.convert(word, Scalar::U64)
    }

    fn write(&self, b: &mut Builder, word: Value) {
        let word = b.convert(word, Scalar::U32);
        b.store(self.0, None, word);
    }

    /// How many of these steps the scalar loop is to run before the next try. They count as run.
    pub fn wait(&self, b: &mut Builder, steps: Value) -> Value {
        let word = self.read(b);
        let left = b.binary_with(And, word, (1 << FAILURES_BIT) - 1);
        let waited = b.binary(Min, left, steps);
        let word = b.binary(SubWrap, word, waited);
        self.write(b, word);
        waited
    }

    /// Notes a try in which that many steps ran.
    pub fn learn(&self, b: &mut Builder, steps: Value, gave_up: Value) {
        let word = self.read(b);
        let failures = b.binary_with(ShiftRight, word, FAILURES_BIT);
        let rounded_up = b.binary_with(AddWrap, steps, (1 << FIRST_WAIT) - 1);
        let earned = b.binary_with(ShiftRight, rounded_up, FIRST_WAIT);
        let forgiven = b.binary(Min, failures, earned);
        let failures = b.binary(SubWrap, failures, forgiven);
        let (failures, failed) = (b.binary_with(Min, failures, MAX_FAILURES - 1), b.convert(gave_up, Scalar::U64));
        let doublings = b.binary_with(MulWrap, failures, 2);
        let exponent = b.binary_with(AddWrap, doublings, FIRST_WAIT);
        let (wait, failures) = (b.binary(ShiftLeft, failed, exponent), b.binary(AddWrap, failures, failed));
        let placed = b.binary_with(ShiftLeft, failures, FAILURES_BIT);
        let word = b.binary(Or, placed, wait);
        self.write(b, word);
    }
}
