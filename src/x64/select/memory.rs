//! Addresses, loads and stores.

use regalloc2::VReg;

use super::constants::Recipe;
use super::{Operand, Selector};
use crate::code::Symbol;
use crate::l0::{Address, Home, Op, Type, Value};
use crate::scalar::{BinaryOp, Fault, Scalar};
use crate::target::OptLevel;
use crate::x64::isa::integer::{Alu, LEA, MOV_STORE, MOV_STORE_IMMEDIATE};
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::vector::{MOVUPS_STORE, vector_load, vector_store};
use crate::x64::isa::{Base, Condition, Instruction, Memory, Size};
use crate::x64::mir::{Kind, Source};

/// Sums are taken apart to this depth at most.
const DEPTH: usize = 4;
/// An address can shift its index left by this much.
pub const LARGEST_SHIFT: u8 = 3;
/// It leaves room for the offsets of the frame and of later parts of one access.
const LARGEST_DISPLACEMENT: i64 = 3 << 29;

impl Selector<'_> {
    /// A value as another plus a constant, which is added to `displacement` after a shift left. `may_split` says
    /// which sums can be looked into.
    pub(super) fn peel(
        &self,
        mut value: Value,
        shift: u8,
        displacement: &mut i32,
        may_split: impl Fn(Value) -> bool,
    ) -> Value {
        for _ in 0..DEPTH {
            let inst = self.inst(value);
            let (rest, constant, sign) = match (inst.op, &inst.args[..]) {
                (Op::Within(_), &[index]) => {
                    value = index;
                    continue;
                }
                (Op::Binary(BinaryOp::AddWrap), &[a, b]) if self.constant(a).is_some() => (b, a, 1),
                (Op::Binary(BinaryOp::AddWrap), &[a, b]) => (a, b, 1),
                (Op::Binary(BinaryOp::SubWrap), &[a, b]) => (a, b, -1),
                _ => break,
            };
            let sum = self.immediate(constant).map(|bits| i64::from(*displacement) + (i64::from(bits) << shift) * sign);
            let Some(sum) = sum.filter(|sum| sum.abs() < LARGEST_DISPLACEMENT && may_split(value)) else { break };
            (value, *displacement) = (rest, sum as i32);
        }
        value
    }

    /// A value as another that is shifted left by at most `most`.
    pub(super) fn as_scaled(&self, value: Value, most: u8) -> Option<(Value, u8)> {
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

    fn set_index(&mut self, memory: &mut Memory<VReg>, index: Value, shift: u8) {
        let mut index = self.peel(index, shift, &mut memory.displacement, |_| true);
        memory.shift = shift;
        if let Some((unscaled, more)) = self.as_scaled(index, LARGEST_SHIFT - shift) {
            memory.shift += more;
            index = self.peel(unscaled, memory.shift, &mut memory.displacement, |_| true);
        }
        memory.index = Some(self.register(index));
    }

    /// The memory at an address, with a pointer or an index that counts the type's scalars.
    pub(super) fn memory(&mut self, address: Address, place: Option<Value>, ty: Type) -> Memory<VReg> {
        let region = &self.core.regions[address.region];
        let (base, start) = match region.home {
            Home::State(start) => (Base::State, start),
            Home::Frame(start) => {
                let locals = &mut self.out.locals;
                locals.start = if locals.end == 0 { start } else { locals.start.min(start) };
                locals.end = locals.end.max(start + region.size);
                self.out.has_wide_locals |= ty.size() > 16;
                (Base::Frame, start)
            }
            Home::Data(_) => (Base::Symbol(Symbol::Region(address.region)), 0),
            Home::Stream(_) | Home::Io => (Base::None, 0),
        };
        let mut memory = Memory::at(base, (start + address.offset) as i32).of_width(ty.size());
        let Some(place) = place else { return memory };
        if self.ty(place).is_vector() {
            self.refuse();
        }
        if region.home.is_hosts() {
            self.set_pointer(&mut memory, place);
            return memory;
        }
        let shift = ty.scalar.size().ilog2() as u8;
        let index = self.operands_of(place, Op::Within(region.size >> shift)).map_or(place, |(index, _)| index);
        if let Some(index) = self.constant(index).filter(|&index| index < u64::from(region.size >> shift)) {
            return memory.plus((index << shift) as i32);
        }
        if let Base::Symbol(_) = base {
            memory.base = Base::Register(self.address_of(Memory::at(base, 0)));
        }
        self.set_index(&mut memory, place, shift);
        memory
    }

    /// The address of a constant, for use with an index.
    pub(super) fn address_of(&mut self, constant: Memory<VReg>) -> VReg {
        self.invariant(Recipe::load(LEA.at(Size::Qword), GENERAL, constant))
    }

    fn set_pointer(&mut self, memory: &mut Memory<VReg>, pointer: Value) {
        let mut base = self.peel(pointer, 0, &mut memory.displacement, |_| true);
        let fact = &self.facts.values[base];
        if let Some((a, b)) = self.operands_of(base, Op::Binary(BinaryOp::AddWrap))
            && (!fact.has_plain_use || fact.uses == 1)
            && self.is_near(base)
        {
            let (a, b) = if self.as_scaled(a, LARGEST_SHIFT).is_some() { (b, a) } else { (a, b) };
            self.set_index(memory, b, 0);
            base = self.peel(a, 0, &mut memory.displacement, |_| true);
        }
        memory.base = Base::Register(self.register(base));
    }

    /// Whether a value is a load that the instruction in hand can do itself.
    pub(super) fn is_foldable_load(&self, value: Value) -> bool {
        let inst = self.inst(value);
        matches!(inst.op, Op::Load(_)) && self.is_foldable(value) && self.is_stable(value)
    }

    /// Whether an earlier load of this block would read the same here.
    pub(super) fn is_stable(&self, load: Value) -> bool {
        self.at.writes <= self.facts.values[load].stable_for
    }

    pub(super) fn folded_load(&mut self, value: Value) -> Option<Memory<VReg>> {
        let inst = self.inst(value);
        let address = inst.op.address().filter(|_| self.is_foldable_load(value))?;
        Some(self.memory(address, inst.place(), inst.ty))
    }

    pub(super) fn load(&mut self, value: Value, address: Address) -> VReg {
        let inst = self.inst(value);
        let memory = self.memory(address, inst.place(), inst.ty);
        if self.class(inst.ty) == GENERAL {
            self.extend(memory.into(), inst.ty.scalar, false)
        } else if self.is_mask(value) || inst.ty.size() < 4 {
            self.unsupported()
        } else {
            self.produce(vector_load(inst.ty.size()), VECTOR, memory)
        }
    }

    pub(super) fn store(&mut self, store: Value, address: Address) {
        let inst = self.inst(store);
        let value = inst.args[0];
        let memory = self.memory(address, inst.place(), self.ty(value));
        if !self.update_in_place(store, memory) {
            self.store_value(value, memory);
        }
    }

    fn store_value(&mut self, value: Value, memory: Memory<VReg>) {
        let ty = self.ty(value);
        let (operation, register) = match self.immediate(value) {
            Some(bits) if !ty.is_vector() => (MOV_STORE_IMMEDIATE.at(Size::of(ty.size())).imm(bits), None),
            _ if self.class(ty) == GENERAL => (MOV_STORE.at(Size::of(ty.size())), Some(self.low_bits(value))),
            _ if self.is_mask(value) || ty.size() < 4 => return self.refuse(),
            _ => (vector_store(ty.size()), Some(self.register(value))),
        };
        self.consume(Kind::Plain, operation, register, memory);
    }

    /// Does a load, an operation and a store as one instruction, if it can. An overflow is taken back on the way out.
    fn update_in_place(&mut self, store: Value, memory: Memory<VReg>) -> bool {
        let (value, place) = (self.inst(store).args[0], self.inst(store).place());
        let inst = self.inst(value);
        let Op::Binary(op) = inst.op else { return false };
        let Some(alu) = super::integer::alu(op).filter(|_| self.class(inst.ty) == GENERAL && self.is_foldable(value))
        else {
            return false;
        };
        let is_old_value = |operand: Value| {
            let load = self.inst(operand);
            self.is_foldable_load(operand)
                && load.op.address() == self.inst(store).op.address()
                && load.place() == place
        };
        let change = match inst.args[..] {
            [old, change] if is_old_value(old) => change,
            [change, old] if alu != Alu::Sub && is_old_value(old) => change,
            _ => return false,
        };
        let is_checked = inst.can_fault();
        if is_checked {
            // A watchpoint would see both the overflow and its undoing.
            if self.level == OptLevel::O0 {
                return false;
            }
            // The check moves down to the store, so no other effect may lie between them.
            let acts = |&other: &Value| self.inst(other).has_effect() && !self.inst(other).is_marker();
            if self.at.before.iter().rev().take(2 * DEPTH).copied().find(acts) != Some(value) {
                return false;
            }
            (self.facts.values[value].is_done, self.at.source) = (true, Source::Value(value));
        }
        let (size, immediate) = (Size::of(inst.ty.size()), self.immediate(change));
        let register = immediate.is_none().then(|| self.low_bits(change));
        let operation =
            |alu: Alu| immediate.map_or(alu.into_memory().at(size), |bits| alu.immediate().at(size).imm(bits));
        self.consume(Kind::Plain, operation(alu), register, memory);
        if is_checked {
            let undo =
                self.consumer(operation(if alu == Alu::Add { Alu::Sub } else { Alu::Add }), register, memory.into());
            self.leave_if(Some(overflow(inst.ty.scalar)), Fault::Overflow, Some(undo));
        }
        true
    }

    pub(super) fn fill(&mut self, address: Address, value: Value, count: u32) {
        /// Longer fills are loops.
        const MOST_UNROLLED: u32 = 256;
        let ty = self.ty(value);
        let (memory, bytes) = (self.memory(address, None, ty), count * ty.size());
        if bytes < 16 {
            return (0..count).for_each(|index| self.store_value(value, memory.plus((index * ty.size()) as i32)));
        }
        let (pattern, store, memory) = (self.repeated(value), MOVUPS_STORE.at(Size::Xmm), memory.of_width(16));
        let whole = bytes / 16 * 16;
        if bytes <= MOST_UNROLLED {
            for at in (0..whole).step_by(16) {
                self.consume(Kind::Plain, store, Some(pattern), memory.plus(at as i32));
            }
        } else {
            let start = self.integer_constant(u64::from(whole).wrapping_neg());
            let ((_, index), reg) = (self.overwrite(start), self.read(pattern));
            let end = Memory { index: Some(index), ..memory.plus(whole as i32).map(|_| index) };
            self.push(Kind::Repeat, Instruction::new(store, Some(reg), end.into()));
        }
        if whole < bytes {
            self.consume(Kind::Plain, store, Some(pattern), memory.plus(bytes as i32 - 16));
        }
    }

    /// A scalar in a register, or in memory for an instruction that reads no more than the scalar's own bytes.
    pub(super) fn exact_source(&mut self, value: Value) -> Operand {
        match self.constant(value) {
            Some(bits) if self.ty(value).size() == 8 => self.pooled(Scalar::U64, bits).into(),
            _ => self.folded_load(value).map_or_else(|| self.low_bits(value).into(), Operand::from),
        }
    }
}

/// The condition under which an addition or subtraction of this type has overflowed.
pub fn overflow(scalar: Scalar) -> Condition {
    if scalar.is_signed() { Condition::OVERFLOW } else { Condition::BELOW }
}
