//! Decides when a vector loop gets another try, by keeping account of what it has lost against scalar code.
//!
//! Each step in vectors pays off one unit of a debt, and each stop, correction and dropped chunk adds its price. After a
//! try that lost, the scalar loop runs a number of steps that grows with the square of the debt, so data that always
//! defeats the loop costs almost nothing. No result depends on this.

use crate::interface::{Clock, Status, offset};
use crate::l0::{Address, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::vector::STATUS_BITS;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// The steps still to wait lie below this bit, and the debt above.
const DEBT_BIT: u32 = 20;
const MAX_DEBT: u32 = (1 << (u32::BITS - DEBT_BIT)) - 1;
/// The price of a dropped chunk.
const DROPPED: u32 = 512;
/// The square of the debt is divided by two to this power, which makes the first wait after a dropped chunk 1,024 steps.
const WAIT_SCALE: u32 = 8;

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
        let left = b.binary_with(And, word, (1 << DEBT_BIT) - 1);
        let waited = b.binary(Min, left, steps);
        let word = b.binary(SubWrap, word, waited);
        self.write(b, word);
        waited
    }

    /// Notes a try in which that many steps ran, and which ended with that report.
    pub fn learn(&self, b: &mut Builder, steps: Value, report: Value) {
        let (word, report) = (self.read(b), b.convert(report, Scalar::U64));
        let (status, price) =
            (b.binary_with(And, report, (1 << STATUS_BITS) - 1), b.binary_with(ShiftRight, report, STATUS_BITS));
        let debt = b.binary_with(ShiftRight, word, DEBT_BIT);
        let debt = b.binary(AddWrap, debt, price);
        let repaid = b.binary(Min, debt, steps);
        let debt = b.binary(SubWrap, debt, repaid);
        let has_dropped = b.compare_with(Comparison::Eq, status, Status::Fault as u32);
        let higher = b.binary_with(AddWrap, debt, DROPPED);
        let debt = b.select(has_dropped, higher, debt);
        let debt = b.binary_with(Min, debt, MAX_DEBT);

        let (is_short, square) = (b.compare(Comparison::Lt, steps, price), b.binary(MulWrap, debt, debt));
        let (has_lost, penalty) = (b.binary(Or, is_short, has_dropped), b.binary_with(ShiftRight, square, WAIT_SCALE));
        // The step at which the loop ended is for scalar code in any case.
        let least = b.binary_with(Min, status, 1);
        let longer = b.binary(AddWrap, least, penalty);
        let (wait, placed) = (b.select(has_lost, longer, least), b.binary_with(ShiftLeft, debt, DEBT_BIT));
        let word = b.binary(Or, placed, wait);
        self.write(b, word);
    }
}
