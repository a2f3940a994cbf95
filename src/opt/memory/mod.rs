//! Alias analysis: sorts a function's accesses into objects that do not overlap.

mod initial;

use std::ops::Range;

use index_vec::{IndexVec, define_index_type, index_vec};
pub use initial::InitialState;

use crate::l0::{Address, Block, Function, Op, Regions, Type, Value};

define_index_type! { pub struct ObjectId = u32; }

/// Bytes that some accesses reach and no others do.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: Address,
    pub size: u32,
    /// The type of every access, unless they differ.
    pub ty: Option<Type>,
    /// Whether every access is a plain load or store of the whole object.
    pub is_cell: bool,
    pub loads: u32,
    pub stores: u32,
}

/// The host's memory has no objects.
pub struct Objects {
    pub all: IndexVec<ObjectId, Object>,
    by_inst: IndexVec<Value, Option<ObjectId>>,
}

impl Objects {
    pub fn new(function: &Function, regions: &Regions) -> Objects {
        let mut accesses: Vec<(Address, Value)> = function
            .insts()
            .filter_map(|inst| Some((function[inst].op.address()?, inst)))
            .filter(|(address, _)| !regions[address.region].home.is_hosts())
            .collect();
        // One word compares faster than an `Address` does.
        accesses.sort_unstable_by_key(|(address, _)| (address.region.raw() as u64) << 32 | address.offset as u64);
        let mut objects = Objects { all: IndexVec::new(), by_inst: index_vec![None; function.values.len()] };
        for (address, inst) in accesses {
            let (ty, size) = (accessed_type(function, inst), reach(function, inst));
            let is_cell = function[inst].place().is_none() && !matches!(function[inst].op, Op::Fill(..));
            let overlaps = |last: &Object| last.address.region == address.region && address.offset < last.bytes().end;
            if !objects.all.last().is_some_and(overlaps) {
                objects.all.push(Object { address, size, ty: Some(ty), is_cell, loads: 0, stores: 0 });
            }
            let id = objects.all.last_idx();
            let object = &mut objects.all[id];
            object.ty.take_if(|known| *known != ty);
            object.is_cell &= is_cell && object.ty.is_some() && object.address == address;
            object.size = object.size.max(address.offset + size - object.address.offset);
            if function[inst].is_load() {
                object.loads += 1;
            } else {
                object.stores += 1;
            }
            objects.by_inst[inst] = Some(id);
        }
        objects
    }

    /// The object that an instruction reads or writes.
    pub fn of(&self, inst: Value) -> Option<ObjectId> {
        self.by_inst.get(inst).copied().flatten()
    }

    /// The objects that these blocks write, with repeats.
    pub fn written(&self, function: &Function, blocks: &[Block]) -> impl Iterator<Item = ObjectId> {
        function.insts_in(blocks).filter(|&inst| !function[inst].is_load()).filter_map(|inst| self.of(inst))
    }
}

impl Object {
    pub fn bytes(&self) -> Range<u32> {
        self.address.offset..self.address.offset + self.size
    }
}

pub fn accessed_type(function: &Function, inst: Value) -> Type {
    match function[inst].op {
        Op::Load(_) => function[inst].ty,
        _ => function[function[inst].args[0]].ty,
    }
}

/// The number of values that an index can have.
pub fn index_length(function: &Function, index: Value) -> u32 {
    match function[index].op {
        Op::Index(length) | Op::Within(length) => length,
        Op::Const(index) => index as u32 + 1,
        op => unreachable!("{op:?} is no index"),
    }
}

/// How many bytes from its address an access to the core's own memory can reach.
fn reach(function: &Function, inst: Value) -> u32 {
    let ty = accessed_type(function, inst);
    match (function[inst].op, function[inst].place()) {
        (Op::Fill(_, count), _) => count * ty.size(),
        (_, Some(index)) => (index_length(function, index) - 1) * ty.scalar.size() + ty.size(),
        (_, None) => ty.size(),
    }
}
