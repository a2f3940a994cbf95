//! Alias analysis: sorts a function's accesses into objects that do not overlap.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type, index_vec};
use rustc_hash::FxHashMap;

use crate::l0::{Address, Block, Function, Op, RegionId, Regions, Type, Value};
use crate::scalar::{Bits, Scalar};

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
            *if matches!(function[inst].op, Op::Load(_)) { &mut object.loads } else { &mut object.stores } += 1;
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
        let insts = blocks.iter().flat_map(|&block| &function[block].insts);
        insts.filter(|&&inst| !matches!(function[inst].op, Op::Load(_))).filter_map(|&inst| self.of(inst))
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

/// The scalar at the start of some bytes.
pub fn read(bytes: &[u8], scalar: Scalar) -> Bits {
    let mut word = [0; 8];
    let size = scalar.size() as usize;
    word[..size].copy_from_slice(&bytes[..size]);
    scalar.wrap(u64::from_le_bytes(word))
}

/// What `init` puts in the state.
#[derive(Default)]
pub struct InitialState {
    writes: FxHashMap<RegionId, Vec<InitialWrite>>,
}

struct InitialWrite {
    bytes: Range<u32>,
    ty: Type,
    value: Option<Bits>,
    /// Whether it always happens, and to all of `bytes`.
    is_certain: bool,
}

impl InitialState {
    /// A region with more writes than this is not searched, so that asking stays cheap.
    const MOST_WRITES: usize = 512;

    pub fn new(setup: &Function) -> InitialState {
        let mut state = InitialState::default();
        for (block, data) in setup.blocks.iter_enumerated() {
            for &inst in &data.insts {
                if let Op::Store(address) | Op::Fill(address, _) = setup[inst].op {
                    state.writes.entry(address.region).or_default().push(InitialWrite {
                        bytes: address.offset..address.offset + reach(setup, inst),
                        ty: accessed_type(setup, inst),
                        value: setup.as_constant(setup[inst].args[0]),
                        is_certain: block == Block::ENTRY && setup[inst].place().is_none(),
                    });
                }
            }
        }
        state
    }

    /// Every value that the scalars in `size` bytes at an address can start with, if that is known.
    pub fn values(&self, address: Address, size: u32, scalar: Scalar) -> Option<Vec<Bits>> {
        let writes = self.writes.get(&address.region).map_or(&[][..], Vec::as_slice);
        if writes.len() > Self::MOST_WRITES {
            return None;
        }
        let (start, end) = (address.offset, address.offset + size);
        let mut values = vec![0];
        for write in writes.iter().filter(|write| write.bytes.start < end && start < write.bytes.end) {
            if write.is_certain && write.bytes.start <= start && end <= write.bytes.end {
                values.clear();
            }
            values.push(write.value.filter(|_| write.ty == scalar.into())?);
        }
        Some(values)
    }
}
