//! The second operand of a sum, a comparison or a logical operation, which can be a constant, shifted or extended.

use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::aarch64::immediates;
use crate::aarch64::isa::*;
use crate::backend::risc::Reg;
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, UnaryOp};

/// A word, and its sources.
pub struct Operation(pub u32, pub SmallVec<[Reg; 3]>);

/// A value as another that is shifted by a constant.
#[derive(Clone, Copy)]
pub struct Shifted {
    pub value: Value,
    pub shift: Shift,
    pub count: u32,
}

impl Selector<'_> {
    /// The bytes of the register that an integer is worked on in.
    pub(super) fn register_size(&self, value: Value) -> u32 {
        self.ty(value).size().max(4)
    }

    /// Whatever a value is, as a shift by a constant.
    pub(super) fn as_shift(&self, value: Value) -> Option<Shifted> {
        let (inst, scalar) = (self.inst(value), self.scalar(value));
        let (Op::Binary(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let (bits, width) = (self.constant(b)?, scalar.bits());
        let (value, shift, count) = match op {
            BinaryOp::ShiftLeft => (a, Shift::Left, bits as u32 % width),
            BinaryOp::ShiftRight => (a, Shift::right(scalar.is_signed()), bits as u32 % width),
            BinaryOp::MulWrap if bits.is_power_of_two() => (a, Shift::Left, bits.ilog2()),
            BinaryOp::Rotr if width >= 32 => (a, Shift::Rotate, bits as u32 % width),
            BinaryOp::Rotl if width >= 32 => (a, Shift::Rotate, (bits as u32).wrapping_neg() % width),
            // Some copies of the sign, as a division by a power of two needs them.
            BinaryOp::And if width >= 32 && bits != 0 && bits.wrapping_add(1).is_power_of_two() => {
                let (signed, count) = self.operands_of(a, Op::Binary(BinaryOp::ShiftRight))?;
                (scalar.is_signed() && self.constant(count) == Some(u64::from(width) - 1)).then_some(())?;
                (if bits == 1 { signed } else { a }, Shift::Logical, width - bits.count_ones())
            }
            _ => return None,
        };
        Some(Shifted { value, shift, count })
    }

    /// A shift that its user can do.
    pub(super) fn shifted(&self, value: Value) -> Option<Shifted> {
        let value = self.same_bits(value);
        let is_right = |it: &Shifted| it.shift != Shift::Left || !self.must_wrap(value);
        self.as_shift(value).filter(|it| self.is_fusable(value) && is_right(it))
    }

    /// The register of a shift's operand.
    pub(super) fn shift_source(&mut self, Shifted { value, shift, .. }: Shifted) -> Reg {
        if shift == Shift::Left { self.low(value) } else { self.exact(value) }
    }

    /// For a conversion that would take an instruction of its own: its operand, and the fields that extend that.
    pub(super) fn widening(&self, value: Value) -> Option<(Value, u32)> {
        let value = self.same_bits(value);
        let (narrow, _) = self.operands_of(value, Op::Convert).filter(|_| self.is_fusable(value))?;
        let (from, to, inst) = (self.scalar(narrow), self.scalar(value), self.inst(narrow));
        let is_ragged = match inst.op {
            Op::Convert => self.ty(inst.args[0]).size() > from.size(),
            Op::Binary(BinaryOp::AddWrap | BinaryOp::SubWrap | BinaryOp::MulWrap | BinaryOp::ShiftLeft) => {
                from.size() < 4
            }
            _ => false,
        };
        let costs = is_ragged || from.is_signed() && to.size() == 8 && !self.is_foldable_load(narrow);
        (from.is_integer() && to.size() >= 4 && from.size() < to.size() && costs)
            .then(|| (narrow, extension(from.size(), from.is_signed(), 0)))
    }

    /// Whether a value is better as a second operand than as a first.
    pub(super) fn suits_second(&self, value: Value) -> bool {
        self.constant(value).is_some() || self.shifted(value).is_some() || self.widening(value).is_some()
    }

    /// The operands of a commutative operation, in their better order.
    pub(super) fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        if self.suits_second(a) && self.constant(b).is_none() { (b, a) } else { (a, b) }
    }

    /// The first source of a word that would take zero for the stack pointer.
    fn nonzero(&mut self, register: Reg) -> Reg {
        Reg::Operand(self.in_register(register))
    }

    /// An addition or one of its relatives, with a constant.
    pub(super) fn with_addend(&mut self, kind: u32, size: u32, first: Reg, addend: i64) -> Operation {
        match immediates::addend(addend.unsigned_abs()) {
            Some(field) => {
                let kind = if addend < 0 { kind ^ SUBTRACT } else { kind };
                Operation(ADD_IMMEDIATE | kind | sized(size) | field, smallvec![self.nonzero(first)])
            }
            None => {
                let second = self.number(if size == 8 { addend as u64 } else { (addend as u32).into() });
                Operation(ADD | kind | sized(size), smallvec![first, second])
            }
        }
    }

    /// An addition or one of its relatives, of a value that is no constant.
    pub(super) fn with_operand(&mut self, kind: u32, first: Reg, b: Value) -> Operation {
        let kind = kind | sized(self.register_size(b));
        let shifted = self.shifted(b).filter(|it| it.shift != Shift::Rotate);
        let (inner, count) = match shifted {
            Some(Shifted { value, shift: Shift::Left, count: count @ ..=4 }) => (value, count),
            _ => (b, 0),
        };
        match (self.widening(inner), shifted) {
            (Some((narrow, fields)), _) => {
                Operation(ADD_EXTENDED | kind | fields | count << 10, smallvec![self.nonzero(first), self.low(narrow)])
            }
            (_, Some(it)) => Operation(ADD | kind | it.shift.by(it.count), smallvec![first, self.shift_source(it)]),
            _ => Operation(ADD | kind, smallvec![first, self.low(b)]),
        }
    }

    /// An `and` or one of its relatives.
    pub(super) fn logical(&mut self, kind: u32, a: Value, b: Value) -> Operation {
        let (size, scalar) = (self.register_size(a), self.scalar(a));
        // The complement of a narrow value is wrong above it, unless an `and` clears that.
        let complement = |value: Value| {
            let is_right = matches!(kind, 0 | TEST) || scalar.is_signed() || scalar.size() >= 4;
            self.operands_of(value, Op::Unary(UnaryOp::Not)).filter(|_| is_right && self.is_fusable(value))
        };
        let (a, b) = if complement(a).is_some() && self.constant(b).is_none() { (b, a) } else { self.commuted(a, b) };
        let (kind, b) = match complement(b) {
            Some((operand, _)) => {
                self.pass_extension(b, [operand; 2]);
                (kind | INVERT, operand)
            }
            None => (kind, b),
        };
        let (kind, first) = (kind | sized(size), self.low(a));
        let mask = self.constant(b).filter(|_| kind & INVERT == 0).and_then(|bits| immediates::bitmask(bits, size));
        match (mask, self.shifted(b)) {
            (Some(field), _) => Operation(AND_IMMEDIATE | kind | field, smallvec![first]),
            (_, Some(it)) => Operation(AND | kind | it.shift.by(it.count), smallvec![first, self.shift_source(it)]),
            _ => Operation(AND | kind, smallvec![first, self.low(b)]),
        }
    }
}
