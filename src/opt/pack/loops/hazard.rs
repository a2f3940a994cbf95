//! What makes a vector loop hand over to the scalar one.

use smallvec::{SmallVec, smallvec};

use crate::l0::analysis::Interval;
use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::*;

#[derive(Clone, Copy)]
pub enum Hazard {
    /// The condition has this truth.
    Truth(Value, bool),
    /// This sum or difference overflows.
    Overflow(Value),
    Outside(Value, Interval),
}

impl Hazard {
    /// What must not be so for an instruction to be sure not to fault.
    pub fn of(step: &Function, value: Value, range: &dyn Fn(Value) -> Interval) -> SmallVec<[Hazard; 2]> {
        let inst = &step[value];
        match (inst.op, &inst.args[..]) {
            _ if !inst.can_fault() => SmallVec::new(),
            (Op::Binary(Mul), &[x, y]) => {
                // The guess is that the lesser factor fits half the bits, and the other what that leaves.
                let whole = Interval::of(inst.ty.scalar);
                let (lesser, other) = if range(x).magnitude() < range(y).magnitude() { (x, y) } else { (y, x) };
                let most = range(lesser).magnitude().clamp(1, whole.high.isqrt());
                let up_to = |most: i128| Interval::new(-most, most).meet(whole);
                let guesses = [(lesser, up_to(most)), (other, up_to(whole.high / most))];
                guesses.into_iter().filter_map(|(factor, allowed)| Hazard::outside(factor, allowed, range)).collect()
            }
            (Op::Binary(_), _) => smallvec![Hazard::Overflow(value)],
            (Op::Index(length), &[index]) => {
                smallvec![Hazard::Outside(
                    index,
                    Interval::new(0, length - 1).meet(Interval::of(step[index].ty.scalar))
                )]
            }
            _ => smallvec![Hazard::Truth(inst.args[0], false)],
        }
    }

    /// None if the value is known to be inside.
    pub fn outside(value: Value, allowed: Interval, range: &dyn Fn(Value) -> Interval) -> Option<Hazard> {
        (!range(value).is_within(allowed)).then_some(Hazard::Outside(value, allowed))
    }

    pub fn subject(self) -> Value {
        let (Hazard::Truth(value, _) | Hazard::Overflow(value) | Hazard::Outside(value, _)) = self;
        value
    }
}
