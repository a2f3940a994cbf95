//! Addresses, loads and stores.

use regalloc2::VReg;

use super::constants::Recipe;
use super::forms::{RegOrMem, Selector};
use crate::backend::mir::Site;
use crate::backend::select::{Addressing, Anchor};
use crate::l0::{Address, Op, Type, Value};
use crate::scalar::{Fault, Scalar};
use crate::target::OptLevel;
use crate::x64::isa::integer::{Alu, LEA, MOV_STORE, MOV_STORE_IMMEDIATE, set};
use crate::x64::isa::register::{GENERAL, VECTOR};
use crate::x64::isa::vector::{MOVUPS_STORE, vector_load, vector_store};
use crate::x64::isa::{Base, Condition, Instruction, Memory, Size};
use crate::x64::machine::{Form, Template};

/// An address can shift its index left by this much.
pub const MAX_SHIFT: u8 = 3;
/// How many instructions a check may move down to join its store.
const MAX_CHECK_DELAY: usize = 8;

impl Selector<'_> {
    /// The memory at an address, with a pointer or an index that counts the type's scalars.
    pub(super) fn memory(&mut self, address: Address, place: Option<Value>, ty: Type) -> Memory<VReg> {
        let Addressing { anchor, index, shift, displacement } = self.addressing(address, place, ty, MAX_SHIFT);
        let base = match anchor {
            Anchor::State => Base::State,
            Anchor::Frame => Base::Frame,
            Anchor::Symbol(symbol) if index.is_none() => Base::Symbol(symbol),
            Anchor::Symbol(symbol) => Base::Register(self.address_of(Memory::at(Base::Symbol(symbol), 0))),
            Anchor::Pointer(pointer) => Base::Register(self.register(pointer)),
        };
        let index = index.map(|index| self.register(index));
        Memory { index, shift, ..Memory::at(base, displacement).of_width(ty.size()) }
    }

    /// The address of a constant, for use with an index.
    pub(super) fn address_of(&mut self, constant: Memory<VReg>) -> VReg {
        self.invariant(Recipe::load(LEA.at(Size::Qword), GENERAL, constant))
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
        if self.ty(value) == Type::BOOL && self.is_foldable(value) && self.comparison(value).is_some() {
            let condition = self.condition(value);
            self.consume(Form::Plain, set(condition).at(Size::Dword), None, memory);
        } else if !self.update_in_place(store, memory) {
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
        self.consume(Form::Plain, operation, register, memory);
    }

    /// Does a load, an operation and a store as one instruction, if it can. An overflow is taken back on the way out.
    fn update_in_place(&mut self, store: Value, memory: Memory<VReg>) -> bool {
        let (value, place) = (self.inst(store).args[0], self.inst(store).place());
        let inst = self.inst(value);
        let Op::Binary(op) = inst.op else { return false };
        let Some(alu) = Alu::for_op(op).filter(|_| self.class(inst.ty) == GENERAL && self.is_foldable(value)) else {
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
            if self.at.before.iter().rev().take(MAX_CHECK_DELAY).copied().find(acts) != Some(value) {
                return false;
            }
            (self.usage.values[value].is_done, self.at.site) = (true, Site::Value(value));
        }
        let (size, immediate) = (Size::of(inst.ty.size()), self.immediate(change));
        let register = immediate.is_none().then(|| self.low_bits(change));
        let operation =
            |alu: Alu| immediate.map_or(alu.into_memory().at(size), |bits| alu.immediate().at(size).imm(bits));
        self.consume(Form::Plain, operation(alu), register, memory);
        if is_checked {
            let undo = self.consumer(operation(alu.inverse()), register, memory.into());
            self.leave_if(
                Some(Condition::overflow(inst.ty.scalar)),
                Fault::Overflow,
                Some(Template { form: Form::Plain, instruction: undo }),
            );
        }
        true
    }

    pub(super) fn fill(&mut self, address: Address, value: Value, count: u32) {
        /// Longer fills are loops.
        const MAX_UNROLLED: u32 = 256;
        let ty = self.ty(value);
        let (memory, bytes) = (self.memory(address, None, ty), count * ty.size());
        if bytes < 16 {
            return (0..count).for_each(|index| self.store_value(value, memory.plus((index * ty.size()) as i32)));
        }
        let (pattern, store, memory) = (self.repeated(value), MOVUPS_STORE.at(Size::Xmm), memory.of_width(16));
        let whole = bytes / 16 * 16;
        if bytes <= MAX_UNROLLED {
            for at in (0..whole).step_by(16) {
                self.consume(Form::Plain, store, Some(pattern), memory.plus(at as i32));
            }
        } else {
            let start = self.integer_constant(u64::from(whole).wrapping_neg());
            let ((_, index), reg) = (self.overwrite(start), self.read(pattern));
            let end = Memory { index: Some(index), ..memory.plus(whole as i32).map(|_| index) };
            self.push(Form::Repeat, Instruction::new(store, Some(reg), end.into()));
        }
        if whole < bytes {
            self.consume(Form::Plain, store, Some(pattern), memory.plus(bytes as i32 - 16));
        }
    }

    /// A scalar in a register, or in memory for an instruction that reads no more than the scalar's own bytes.
    pub(super) fn exact_source(&mut self, value: Value) -> RegOrMem {
        match self.constant(value) {
            Some(bits) if self.ty(value).size() == 8 => self.pooled(Scalar::U64, bits).into(),
            _ => self.folded_load(value).map_or_else(|| self.low_bits(value).into(), RegOrMem::from),
        }
    }
}
