//! Addresses, loads, stores and fills.

use regalloc2::VReg;

use super::instruction::{Access, Base, Constant, Extension, Instruction, Offset, Reg, Register, Space, Transfer};
use super::select::RiscSelect;
use crate::backend::mir::Kind;
use crate::backend::registers::{GENERAL, VECTOR};
use crate::backend::select::{Addressing, Anchor, Select, Selector};
use crate::l0::{Address, Op, RegionKind, Type, Value};
use crate::scalar::Scalar;

/// Any shift of an index costs the same.
const MAX_SHIFT: u8 = 31;
/// Longer fills are loops.
const MAX_UNROLLED: u32 = 24;

#[derive(Clone, Copy)]
struct Memory {
    base: Base<VReg>,
    offset: Offset<VReg>,
    space: Space,
}

impl<I: RiscSelect> Selector<'_, I> {
    fn memory_at(&mut self, address: Address, place: Option<Value>, ty: Type, transfer: Transfer) -> Memory {
        let Addressing { anchor, index, shift, displacement } = self.addressing(address, place, ty, MAX_SHIFT);
        let region = &self.core.regions[address.region];
        let space = match region.kind {
            RegionKind::Input => Space::Input,
            _ if region.home.is_hosts() => Space::Host,
            _ => Space::Own,
        };
        let can_say = |offset| I::access(transfer, I::TEMPORARY, I::TEMPORARY, offset).is_some();
        let (is_scaled, is_core) = (shift > 0, matches!(anchor, Anchor::State | Anchor::Frame));
        let mut addend = 0;
        if let Some(place) = place.filter(|_| space == Space::Own) {
            self.peel(place, 0, MAX_SHIFT, &mut addend);
        }
        let index = index.map(|index| if space == Space::Own { self.unextended(index, addend) } else { index });
        // An array's own address is worth a register unless the index also serves the neighbours of this element.
        let is_alone = |place: Value| self.usage.values[place].uses <= 2 && addend == 0;
        let has_index = index.is_some()
            && (!is_scaled || 1 << shift == u32::from(transfer.size))
            && (displacement == 0 || is_core && place.is_some_and(is_alone))
            && can_say(Offset::Index { register: I::TEMPORARY, is_scaled });
        let far = match anchor {
            _ if has_index => displacement,
            _ if is_core && !can_say(Offset::Fixed(displacement)) => I::far_part(transfer, displacement),
            _ => 0,
        };
        let base = match anchor {
            Anchor::Frame if index.is_none() => {
                return Memory { base: Base::Frame, offset: Offset::Fixed(displacement), space };
            }
            Anchor::Frame => self.make(Constant::Address(Base::Frame, far)),
            Anchor::State if far == 0 => Reg::State,
            Anchor::State => self.make(Constant::Address(Base::Register(Register::State), far)),
            Anchor::Symbol(symbol) => self.make(Constant::Symbol(symbol, 0)),
            Anchor::Pointer(pointer) => Reg::Operand(self.register(pointer)),
        };
        let (base, offset) = match index {
            Some(index) if has_index => (base, Offset::Index { register: self.register(index), is_scaled }),
            Some(index) => (I::add_index(self, base, index, shift), Offset::Fixed(displacement - far)),
            None => (base, Offset::Fixed(displacement - far)),
        };
        Memory { base: Base::Register(base), offset, space }
    }

    /// An index that is in range with `addend`, without its extension from 32 bits if its top bit must be clear.
    fn unextended(&self, index: Value, addend: i32) -> Value {
        let is_small = |&narrow: &Value| match self.scalar(narrow) {
            Scalar::I32 => addend <= 0,
            Scalar::U32 => addend >= 0,
            _ => false,
        };
        self.operands_of(index, Op::Convert).map(|(narrow, _)| narrow).filter(is_small).unwrap_or(index)
    }

    fn access_of(&mut self, transfer: Transfer, data: Register, Memory { base, offset, space }: Memory) -> Access {
        let base = match base {
            Base::Register(register) => Base::Register(self.reads(register)),
            Base::Frame => Base::Frame,
        };
        let offset = match offset {
            Offset::Fixed(offset) => Offset::Fixed(offset),
            Offset::Index { register, is_scaled } => Offset::Index { register: self.read(register), is_scaled },
        };
        Access { transfer, data, base, offset, space, may_join: self.level.is_optimised() }
    }

    fn load_from(&mut self, transfer: Transfer, memory: Memory) -> Reg {
        let (result, index) = self.write(transfer.class);
        let access = self.access_of(transfer, Register::Operand(index), memory);
        self.append(Kind::Machine(Instruction::Access(access)));
        Reg::Operand(result)
    }

    /// Does a load into the register that holds a `to`, which is its own type or a 64-bit integer.
    pub(super) fn load_as(&mut self, load: Value, to: Type) -> Reg {
        let (inst, class) = (self.inst(load), self.class(to));
        let (Some(address), from) = (inst.op.address(), inst.ty.scalar) else { unreachable!("a load has an address") };
        let extension = match to.size() {
            _ if class != GENERAL || from.size() == 8 => Extension::Zero,
            8 if from.is_signed() => Extension::WideSign,
            8 => Extension::Zero,
            _ if I::image(from, from.wrap(u64::MAX)) >> from.bits() == 0 => Extension::Zero,
            _ => Extension::Sign,
        };
        let transfer = Transfer { extension, ..Transfer::load(class, inst.ty.size()) };
        let memory = self.memory_at(address, inst.place(), inst.ty, transfer);
        self.load_from(transfer, memory)
    }

    /// Loads the row with that index from a table of vectors.
    pub fn load_row(&mut self, table: Reg, index: Reg, size: u32) -> Reg {
        let offset = Offset::Index { register: self.in_register(index), is_scaled: true };
        let transfer = Transfer::load(VECTOR, size);
        self.load_from(transfer, Memory { base: Base::Register(table), offset, space: Space::Own })
    }

    /// A value to store. A float constant is cheaper to make as an integer.
    fn stored(&mut self, value: Value) -> (Transfer, Reg) {
        let ty = self.ty(value);
        match self.constant(value) {
            Some(bits) if !ty.is_vector() => {
                let scalar = if ty.scalar.is_float() { ty.scalar.unsigned() } else { ty.scalar };
                (Transfer::store(GENERAL, ty.size()), self.any_constant(scalar.into(), bits))
            }
            _ => (Transfer::store(self.class(ty), ty.size()), self.low(value)),
        }
    }

    fn store_to(&mut self, transfer: Transfer, data: Reg, memory: Memory, count: u32) {
        let data = self.reads(data);
        let access = self.access_of(transfer, data, memory);
        self.append(Kind::Machine(if count == 1 {
            Instruction::Access(access)
        } else {
            Instruction::Repeat(access, count)
        }));
    }

    pub(super) fn store_at(&mut self, store: Value, address: Address) {
        let inst = self.inst(store);
        let (transfer, data) = self.stored(inst.args[0]);
        let memory = self.memory_at(address, inst.place(), self.ty(inst.args[0]), transfer);
        self.store_to(transfer, data, memory, 1);
    }

    /// A constant is stored eight bytes at a time, as far as those are aligned.
    pub(super) fn fill_at(&mut self, address: Address, value: Value, count: u32) {
        let (ty, (transfer, data)) = (self.ty(value), self.stored(value));
        let Some(bits) = self.constant(value).filter(|_| count * ty.size() >= 16) else {
            return self.stores(address, ty, transfer, data, count);
        };
        let misalignment = self.addressing(address, None, ty, 0).displacement as u32 % 8;
        let head = (8 - misalignment) % 8 / ty.size();
        let (words, tail) = ((count - head) * ty.size() / 8, (count - head) * ty.size() % 8 / ty.size());
        let copies = u64::MAX / ty.scalar.unsigned().greatest() as u64;
        let pattern = self.number(ty.scalar.unsigned().wrap(bits) * copies);
        let whole = Transfer::store(GENERAL, 8);
        self.stores(address, ty, transfer, pattern, head);
        self.stores(address.plus(head * ty.size()), Scalar::U64.into(), whole, pattern, words);
        self.stores(address.plus((count - tail) * ty.size()), ty, transfer, pattern, tail);
    }

    fn stores(&mut self, address: Address, ty: Type, transfer: Transfer, data: Reg, count: u32) {
        let (starts, each) = if count > MAX_UNROLLED { (1, count) } else { (count, 1) };
        for index in 0..starts {
            let memory = self.memory_at(address.plus(index * ty.size()), None, ty, transfer);
            self.store_to(transfer, data, memory, each);
        }
    }
}
