//! What makes a vector loop hand over to the scalar one.

use smallvec::{SmallVec, smallvec};

use super::turns::Turns;
use crate::l0::analysis::Interval;
use crate::l0::{Function, Op, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::Comparison::{Gt, Lt};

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

impl Turns<'_, '_> {
    /// The lanes in which a hazard is met.
    pub fn meets(&mut self, hazard: Hazard) -> Value {
        let inst = &self.body.step[hazard.subject()];
        match hazard {
            Hazard::Truth(condition, truth) => {
                let holds = self.vector(condition);
                if truth { holds } else { self.b.not(holds) }
            }
            Hazard::Outside(value, allowed) => {
                let vector = self.vector(value);
                let bits = self.b.convert(vector, inst.ty.scalar.unsigned());
                let above_least = self.b.binary_with(SubWrap, bits, allowed.low);
                self.b.compare_with(Gt, above_least, allowed.high - allowed.low)
            }
            Hazard::Overflow(_) => {
                let ([x, y], adds) = ([0, 1].map(|side| self.vector(inst.args[side])), inst.op == Op::Binary(Add));
                let result = self.b.binary(if adds { AddWrap } else { SubWrap }, x, y);
                // The result moves away from `x` in the wrong direction just when it wraps.
                let moves_back = self.b.compare(if adds { Lt } else { Gt }, result, x);
                if !inst.ty.scalar.is_signed() {
                    return moves_back;
                }
                let is_negative = self.b.compare_with(Lt, y, 0);
                self.b.binary(Xor, moves_back, is_negative)
            }
        }
    }
}
