//! Takes the place of an access apart into a base, a scaled index and a displacement.

use super::selector::{Select, Selector};
use crate::backend::registers::STACK_ALIGNMENT;
use crate::code::Symbol;
use crate::l0::analysis::Affine;
use crate::l0::{Address, Home, Op, Type, Value};
use crate::scalar::BinaryOp;

/// It leaves room for the offsets of the frame and of later parts of one access.
const MAX_DISPLACEMENT: u64 = 3 << 29;

/// `anchor + (index << shift) + displacement`. A target builds from it what its instructions cannot say.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub anchor: Anchor,
    pub index: Option<Value>,
    pub shift: u8,
    pub displacement: i32,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    State,
    /// Offset 0 of the local regions.
    Frame,
    Symbol(Symbol),
    Pointer(Value),
}

impl<I: Select> Selector<'_, I> {
    /// The memory at an address, with a pointer or an index that counts the type's scalars. A shift that is found
    /// within the index is taken out only up to a total of `max_shift`.
    pub fn addressing(&mut self, address: Address, place: Option<Value>, ty: Type, max_shift: u8) -> Addressing {
        let region = &self.core.regions[address.region];
        let at = |anchor, start: u32| Addressing {
            anchor,
            index: None,
            shift: 0,
            displacement: (start + address.offset) as i32,
        };
        if place.map_or(region.home.is_hosts(), |place| self.ty(place).is_vector()) {
            self.refuse();
        }
        let mut found = match (&region.home, place) {
            (&Home::State(start), _) => at(Anchor::State, start),
            (&Home::Frame(start), _) => {
                self.use_locals(start, region.size, ty);
                at(Anchor::Frame, start)
            }
            (Home::Stream(_) | Home::Io, Some(pointer)) => {
                return self.through_pointer(at(Anchor::Pointer(pointer), 0), pointer, max_shift);
            }
            _ => at(Anchor::Symbol(Symbol::Region(address.region)), 0),
        };
        let Some(place) = place else { return found };
        let shift = ty.scalar.size().ilog2() as u8;
        let index = self.operands_of(place, Op::Within(region.size >> shift)).map_or(place, |(index, _)| index);
        match self.constant(index).filter(|&index| index < u64::from(region.size >> shift)) {
            Some(index) => found.displacement += (index << shift) as i32,
            None => self.set_index(&mut found, place, shift, max_shift),
        }
        found
    }

    fn use_locals(&mut self, start: u32, size: u32, ty: Type) {
        let locals = &mut self.out.locals;
        locals.start = if locals.end == 0 { start } else { locals.start.min(start) };
        locals.end = locals.end.max(start + size);
        self.out.has_wide_locals |= ty.size() > STACK_ALIGNMENT;
        self.out.blocks[self.at.piece].uses_locals = true;
    }

    /// Moves the constants of `value << shift` to the displacement, and gives the rest with its shift.
    pub fn peel(&self, value: Value, shift: u8, max_shift: u8, displacement: &mut i32) -> (Value, u8) {
        let (start, mut rest) = (i64::from(*displacement), (value, shift));
        for Affine { base, scale, offset } in Affine::forms(self.function, value, 64) {
            let sum = ((offset << shift) as i64).checked_add(start).filter(|sum| sum.unsigned_abs() < MAX_DISPLACEMENT);
            let total = shift + scale.trailing_zeros() as u8;
            let Some(sum) = sum.filter(|_| scale.is_power_of_two() && total <= max_shift.max(shift)) else { break };
            (rest, *displacement) = ((base, total), sum as i32);
            // What is checked is computed anyway.
            if self.inst(base).can_fault() {
                break;
            }
        }
        rest
    }

    fn set_index(&self, found: &mut Addressing, index: Value, shift: u8, max_shift: u8) {
        let (index, shift) = self.peel(index, shift, max_shift, &mut found.displacement);
        (found.index, found.shift) = (Some(index), shift);
    }

    fn through_pointer(&self, mut found: Addressing, pointer: Value, max_shift: u8) -> Addressing {
        let (mut base, _) = self.peel(pointer, 0, 0, &mut found.displacement);
        let usage = &self.usage.values[base];
        if let Some((a, b)) = self.operands_of(base, Op::Binary(BinaryOp::AddWrap))
            && (!usage.has_plain_use || usage.uses == 1)
            && self.is_near(base)
        {
            let (a, b) = if self.as_scaled(a, max_shift).is_some() { (b, a) } else { (a, b) };
            self.set_index(&mut found, b, 0, max_shift);
            (base, _) = self.peel(a, 0, 0, &mut found.displacement);
        }
        Addressing { anchor: Anchor::Pointer(base), ..found }
    }

    /// A constant that 32 bits stand for, when they are extended by their sign to 64.
    pub fn immediate(&self, value: Value) -> Option<i32> {
        let bits = self.constant(value)?;
        if self.ty(value).size() == 8 { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
    }

    /// A value as another that is shifted left by at most `most`.
    pub fn as_scaled(&self, value: Value, most: u8) -> Option<(Value, u8)> {
        let inst = self.inst(value);
        let count = match inst.op {
            Op::Binary(BinaryOp::ShiftLeft) => self.constant(inst.args[1])?,
            Op::Binary(BinaryOp::MulWrap) => {
                self.constant(inst.args[1]).filter(|bits| bits.is_power_of_two())?.ilog2().into()
            }
            _ => return None,
        };
        (count <= most.into()).then(|| (inst.args[0], count as u8))
    }
}
