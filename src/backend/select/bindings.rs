//! Turns each `Bind` into a marker that says where its value will be.

use regalloc2::VReg;

use super::selector::{Select, Selector};
use crate::backend::mir::{Binding, Kind, Site};
use crate::l0::{Address, Home, Op, RegionKind, Role, Value};

impl<I: Select> Selector<'_, I> {
    pub(super) fn bind(&mut self, cell: Address, value: Option<Value>) {
        let binding = match value {
            Some(value) if self.constant(value).is_some() && !self.is_record(cell) => Binding::Constant,
            Some(value) if let Some(offset) = self.offset_in_state(cell, value) => Binding::InState(offset),
            Some(_) => Binding::Operands { is_held: false, displacement: None },
            None => Binding::Nowhere,
        };
        self.append(Kind::Bind(binding));
    }

    /// Where a value stays in memory for as long as the cell has it: it is a param, or was just loaded from the cell.
    fn offset_in_state(&self, cell: Address, value: Value) -> Option<u32> {
        let (Op::Load(address), None) = (self.inst(value).op, self.inst(value).place()) else { return None };
        let region = &self.core.regions[address.region];
        let Home::State(start) = region.home else { return None };
        let is_param = region.kind == RegionKind::Params && self.function.role != Role::Init;
        (is_param || address == cell && self.is_near(value) && self.is_stable(value)).then_some(start + address.offset)
    }

    /// Once it is known which values got registers, gives each marker its operands: the value's register, and for a
    /// field of the record that of the record. Either may outlast the other.
    pub(super) fn locate_bindings(&mut self) {
        for index in 0..self.out.insts.len() {
            let inst = &self.out.insts[index];
            let (Kind::Bind(Binding::Operands { .. }), Site::Value(bind)) = (inst.kind, inst.site) else {
                continue;
            };
            let value = self.inst(bind).args[0];
            let (holder, in_memory) = match self.inst(bind).op {
                Op::Bind(cell) if self.is_record(cell) => (None, self.pointed_to(value, 0)),
                _ => (self.given_register(value), self.in_record(value)),
            };
            let (pointer, displacement) = in_memory.unzip();
            let (inst, first) = (&mut self.out.insts[index], self.out.operands.len());
            self.out.operands.extend(holder.into_iter().chain(pointer).map(regalloc2::Operand::any_use));
            inst.kind = Kind::Bind(Binding::Operands { is_held: holder.is_some(), displacement });
            (inst.first_operand, inst.operand_count) = (first as u32, (self.out.operands.len() - first) as u32);
        }
    }

    fn is_record(&self, cell: Address) -> bool {
        self.core.origins.record == Some(cell)
    }

    fn given_register(&self, value: Value) -> Option<VReg> {
        Some(self.usage.values[value].register).filter(|&register| register != VReg::invalid())
    }

    fn in_record(&self, value: Value) -> Option<(VReg, i32)> {
        let inst = self.inst(value);
        let address = inst.op.address().filter(|at| self.core.regions[at.region].kind == RegionKind::Input)?;
        self.pointed_to(inst.place()?, address.offset as i32)
    }

    fn pointed_to(&self, pointer: Value, mut displacement: i32) -> Option<(VReg, i32)> {
        let (pointer, _) = self.peel(pointer, 0, 0, &mut displacement);
        Some((self.given_register(pointer)?, displacement))
    }
}
