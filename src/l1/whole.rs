//! What needs all the parts of a value, and so its type: its bytes, its equality and its hash.

use super::{Type, TypeId, Types, Value};
use crate::scalar::{self, Comparison};

/// The function `hash`. It starts from [`SEED`](hash::SEED), takes a [`round`](hash::round) for each word of the value,
/// and ends with [`FINAL_ROUNDS`](hash::FINAL_ROUNDS) more whose word is zero.
///
/// A scalar is one word, extended by its signedness. A text is its whole capacity, in little-endian words padded with
/// zeros. Any other value is its parts in order, and those of `none` are zero.
pub mod hash {
    pub const SEED: u64 = 0x9E37_79B9_7F4A_7C15;
    pub const MULTIPLIER: u64 = 0xBF58_476D_1CE4_E5B9;
    pub const SHIFT: u32 = 32;
    pub const FINAL_ROUNDS: usize = 2;

    pub fn round(state: u64, word: u64) -> u64 {
        let product = (state ^ word).wrapping_mul(MULTIPLIER);
        product ^ product >> SHIFT
    }
}

impl Types {
    /// The value as C holds it, with zeros for padding.
    pub fn bytes(&self, ty: TypeId, value: &Value) -> Vec<u8> {
        let mut bytes = vec![0; self.layout(ty).size as usize];
        self.write(ty, value, &mut bytes);
        bytes
    }

    fn write(&self, ty: TypeId, value: &Value, bytes: &mut [u8]) {
        let size = self.layout(ty).size as usize;
        match value {
            Value::Zero => {}
            Value::Scalar(bits) => bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]),
            Value::Text(text) => bytes[..text.len()].copy_from_slice(text),
            Value::Parts(parts) => {
                for (index, part) in (0..).zip(parts.iter()) {
                    let (ty, offset) = self.part(ty, index);
                    self.write(ty, part, &mut bytes[offset as usize..]);
                }
            }
            Value::Repeat(element) => {
                let (element_type, stride) = self.part(ty, 1);
                self.write(element_type, element, bytes);
                let mut filled = stride as usize;
                while filled < size {
                    bytes.copy_within(..filled.min(size - filled), filled);
                    filled *= 2;
                }
            }
        }
    }

    /// `a == b`. Texts may differ in capacity.
    pub fn equal(&self, ty: TypeId, a: &Value, b: &Value) -> bool {
        match (self.scalar(ty), self[ty]) {
            (Some(scalar), _) => scalar::compare(Comparison::Eq, scalar, a.bits(), b.bits()),
            (_, Type::Text(_)) => a.text() == b.text(),
            _ => (0..self.part_count(ty)).all(|at| self.equal(self.part(ty, at).0, &a.part(at), &b.part(at))),
        }
    }

    /// `hash(value)`
    pub fn hash(&self, ty: TypeId, value: &Value) -> u64 {
        (0..hash::FINAL_ROUNDS).fold(self.absorb(hash::SEED, ty, value), |state, _| hash::round(state, 0))
    }

    fn absorb(&self, state: u64, ty: TypeId, value: &Value) -> u64 {
        match (self.scalar(ty), self[ty]) {
            (Some(_), _) => hash::round(state, value.bits()),
            (_, Type::Text(capacity)) => (0..capacity).step_by(8).fold(state, |state, start| {
                let bytes = std::array::from_fn(|byte| value.part(start + byte as u32).bits() as u8);
                hash::round(state, u64::from_le_bytes(bytes))
            }),
            _ => (0..self.part_count(ty))
                .fold(state, |state, at| self.absorb(state, self.part(ty, at).0, &value.part(at))),
        }
    }
}
