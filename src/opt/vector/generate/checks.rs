//! Checks as a flag for a chunk. Raising it is always safe, so a check may also be a guess.

use super::evidence::Evidence;
use super::vector_loop::VectorLoop;
use crate::l0::analysis::Interval;
use crate::l0::{Op, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Comparison::{Ge, Gt, Lt};
use crate::scalar::{Bits, Scalar, UnaryOp};

impl VectorLoop<'_, '_, '_> {
    pub fn compute_and_check(&mut self, value: Value, operands: &[Value]) -> Value {
        let result = self.compute(value, operands);
        self.check(value, operands, result);
        result
    }

    pub fn check(&mut self, value: Value, operands: &[Value], result: Value) {
        let inst = &self.plan.analysis.flat.function[value];
        if !inst.can_fault() || self.checks.settled.contains(&value) {
            return;
        }
        match (inst.op, operands) {
            (Op::Binary(_), _) if inst.ty.size() < self.plan.lane_size() => {
                self.require(result, Interval::of(inst.ty.scalar))
            }
            (Op::Binary(Mul), &[x, y]) => self.check_product(value, x, y),
            (Op::Binary(op), &[x, y]) => self.check_sum(op, x, y, result),
            (Op::Index(length), &[index]) => self.require(index, Interval::new(0, length - 1)),
            (op, _) => unreachable!("{op:?} has no check in a flat step"),
        }
    }

    pub fn flag(&mut self, vector: Value, forbidden: Bits) {
        let ty = self.b.ty(vector);
        let vector = if ty.scalar == Scalar::Bool { vector } else { self.b.convert(vector, ty.scalar.unsigned()) };
        let ty = self.b.ty(vector);
        let forbidden = ty.scalar.wrap(forbidden);
        match self
            .checks
            .evidence
            .iter_mut()
            .find(|known| self.b.ty(known.vector) == ty && known.forbidden == forbidden)
        {
            Some(known) => known.vector = self.b.binary(Or, known.vector, vector),
            None => self.checks.evidence.push(Evidence { vector, forbidden }),
        }
    }

    /// Flags the lanes of a mask or a slice.
    pub fn flag_truths(&mut self, fails: Value) {
        if self.b.ty(fails).is_mask() {
            return self.flag(fails, 1);
        }
        self.checks.failed = Some(self.checks.failed.map_or(fails, |earlier| self.b.binary(Or, earlier, fails)));
    }

    /// Flags integers outside an interval.
    pub fn require(&mut self, vector: Value, allowed: Interval) {
        let scalar = self.b.ty(vector).scalar;
        let allowed = allowed.meet(Interval::of(scalar));
        let (unsigned, span) = (self.b.convert(vector, scalar.unsigned()), (allowed.high - allowed.low) as u64);
        let above_least = self.b.binary_with(SubWrap, unsigned, allowed.low);
        if span & span.wrapping_add(1) == 0 {
            return self.flag(above_least, !span);
        }
        let fails = self.b.compare_with(Gt, above_least, span);
        self.flag(fails, 1);
    }

    fn check_sum(&mut self, op: BinaryOp, x: Value, y: Value, result: Value) {
        let scalar = self.b.ty(x).scalar;
        if !scalar.is_signed() {
            let fails = if op == Add { self.b.compare(Lt, result, y) } else { self.b.compare(Lt, x, y) };
            return self.flag(fails, 1);
        }
        // A sum overflows when its sign differs from that of both terms.
        let (sum, terms) = if op == Add { (result, [x, y]) } else { (x, [result, y]) };
        let [first, second] = terms.map(|term| self.b.binary(Xor, sum, term));
        let both = self.b.binary(And, first, second);
        self.flag(both, 1 << (scalar.bits() - 1));
    }

    fn check_product(&mut self, value: Value, x: Value, y: Value) {
        let flat = self.plan.analysis.flat;
        let (scalar, args) = (flat.function[value].ty.scalar, &flat.function[value].args);
        if let Some(factor) = flat.range(args[1]).single().filter(|&factor| factor != 0) {
            let [a, b] = [scalar.least(), scalar.greatest()].map(|bound| Interval::exactly(bound / factor));
            return self.require(x, a.hull(b));
        }
        // The guess for 64 bits is that both factors fit in 32. For 32 bits, floats tell how large the product is.
        let allowed = Interval::of(if scalar == Scalar::U64 { Scalar::U32 } else { Scalar::I32 });
        for (factor, &arg) in [x, y].into_iter().zip(args) {
            if !flat.range(arg).is_within(allowed) {
                self.require(factor, allowed);
            }
        }
        if scalar.size() == 4 {
            let [x, y] = [x, y].map(|factor| {
                let signed = self.b.convert(factor, Scalar::I32);
                self.b.convert(signed, Scalar::F32)
            });
            let product = self.b.binary(Mul, x, y);
            let magnitude = self.b.unary(UnaryOp::Abs, product);
            let limit = self.b.float(self.b.ty(x), scalar.greatest() as f64 * (1.0 - 1e-6));
            let fails = self.b.compare(Ge, magnitude, limit);
            self.flag(fails, 1);
        }
    }

    /// Adds this iteration's evidence to that of the iterations before.
    pub fn accumulate_checks(&mut self) {
        for index in 0..self.checks.evidence.len() {
            let new = self.checks.evidence[index].vector;
            let earlier = self.carry(|this| this.b.constant(this.b.ty(new), 0));
            self.checks.evidence[index].vector = self.b.binary(Or, earlier, new);
            self.pass_on(earlier, self.checks.evidence[index].vector);
        }
    }
}
