//! `==` and `hash`, part by part. Absent values and the ends of texts are zeros, so they need no case of their own.

use super::Emitter;
use super::data::Data;
use crate::l0::{Op, Value};
use crate::l1::{self, Type, TypeId, hash};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

impl Emitter<'_> {
    /// Only texts may differ in type.
    pub(super) fn equal(&mut self, sides: [&Data; 2], types: [TypeId; 2]) -> Value {
        let ty = types[0];
        match (self.program[ty], sides) {
            _ if self.program.types.scalar(ty).is_some() => {
                let [left, right] = sides.map(|side| self.scalar(side, ty));
                self.compare(Comparison::Eq, left, right)
            }
            (Type::Text(_), _) => self.equal_texts(sides, types),
            (Type::Optional(_), [other, Data::Known(l1::Value::Zero)] | [Data::Known(l1::Value::Zero), other]) => {
                let is_present = self.is_present(other, ty);
                self.not(is_present)
            }
            _ => {
                let at_first = self.graph.constant(Scalar::Bool, 1);
                let all = self.fold_parts(sides, ty, Some(at_first), |this, [left, right], ty, so_far| {
                    let is_equal = this.equal([&left, &right], [ty, ty]);
                    Some(this.binary(BinaryOp::And, so_far?, is_equal))
                });
                all.expect("each part passes it on")
            }
        }
    }

    pub(super) fn not(&mut self, value: Value) -> Value {
        self.compute(Op::Unary(UnaryOp::Not), self.graph.scalar_of(value), &[value])
    }

    /// See [`l1::hash`].
    pub(super) fn hash(&mut self, data: &Data, ty: TypeId) -> Value {
        let [seed, zero] = [hash::SEED, 0].map(|bits| self.graph.constant(Scalar::U64, bits));
        let state = self.absorb(seed, data, ty);
        (0..hash::FINAL_ROUNDS).fold(state, |state, _| self.hash_round(state, zero))
    }

    fn absorb(&mut self, state: Value, data: &Data, ty: TypeId) -> Value {
        let absorbed = match self.program[ty] {
            _ if self.program.types.scalar(ty).is_some() => {
                let value = self.scalar(data, ty);
                let word = self.wrap(value, Scalar::U64);
                return self.hash_round(state, word);
            }
            Type::Text(_) => self
                .fold_text(data, ty, Scalar::U64, Some(state), |this, word, state| Some(this.hash_round(state?, word))),
            _ => {
                self.fold_parts([data], ty, Some(state), |this, [part], ty, state| Some(this.absorb(state?, &part, ty)))
            }
        };
        absorbed.expect("each part passes it on")
    }

    fn hash_round(&mut self, state: Value, word: Value) -> Value {
        let mixed = self.binary(BinaryOp::Xor, state, word);
        let product = self.binary_with(BinaryOp::MulWrap, mixed, hash::MULTIPLIER);
        let upper = self.binary_with(BinaryOp::Shr, product, hash::SHIFT.into());
        self.binary(BinaryOp::Xor, product, upper)
    }
}
