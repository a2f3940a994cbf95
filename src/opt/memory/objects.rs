//! Sorts a function's accesses into objects that share no byte.
//!
//! Accesses whose reaches overlap are one object, unless the GCD test (Banerjee, "Dependence Analysis for
//! Supercomputing", 1988) tells them apart, as it does the fields in an array of structs.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type, index_vec};

use super::reach::{Reach, accessed_type, gcd};
use crate::l0::{Address, Block, Function, Op, Region, RegionId, RegionKind, Regions, Type, Value};
use crate::scalar::Scalar;

define_index_type! { pub struct ObjectId = u32; }

/// Bytes that some accesses reach and no others do.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: Address,
    pub size: u32,
    /// If the object is one scalar in each of many structs, the size of those. The bytes between are not its own.
    pub stride: Option<u32>,
    /// The type of every access, unless they differ or the object is several scalars in each of many structs.
    pub ty: Option<Type>,
    /// Whether every access is a plain load or store of the whole object.
    pub is_cell: bool,
    pub loads: u32,
    pub stores: u32,
}

/// The host's memory has no objects, and nor have a routine's arguments, which other functions reach too.
pub struct Objects {
    pub all: IndexVec<ObjectId, Object>,
    by_inst: IndexVec<Value, Option<ObjectId>>,
}

struct ObjectAccess {
    inst: Value,
    region: RegionId,
    reach: Reach,
    /// Of what it loads or stores.
    size: u32,
}

/// Splits accesses that are sorted by where they start into runs whose reaches overlap.
fn overlapping(mut rest: &mut [ObjectAccess]) -> impl Iterator<Item = &mut [ObjectAccess]> {
    std::iter::from_fn(move || {
        let (region, mut end) = rest.first().map(|first| (first.region, first.reach.bytes.end))?;
        let joins = |next: &&ObjectAccess| {
            let overlaps = next.region == region && next.reach.bytes.start < end;
            end = end.max(next.reach.bytes.end);
            overlaps
        };
        let length = 1 + rest[1..].iter().take_while(joins).count();
        rest.split_off_mut(..length)
    })
}

/// The distance at which the accesses repeat, and where within that each field begins, if there is room for several.
fn common_stride(run: &[ObjectAccess]) -> Option<(u32, Vec<u32>)> {
    let stride = run.iter().fold(0, |stride, access| gcd(stride, access.reach.stride));
    if run.iter().any(|access| access.reach.width >= stride) {
        return None;
    }
    let mut spans: Vec<_> = run.iter().map(|access| (access.reach.bytes.start % stride, access.reach.width)).collect();
    spans.sort_unstable();
    let (mut fields, mut end) = (Vec::new(), 0);
    for &(start, width) in &spans {
        fields.extend((start >= end).then_some(start));
        end = end.max(start + width);
    }
    let is_worthwhile = fields.len() > 1 || is_one_scalar_each(run, stride);
    (end <= fields[0] + stride && is_worthwhile).then_some((stride, fields))
}

/// Whether the accesses reach the same single value in each struct.
fn is_one_scalar_each(run: &[ObjectAccess], stride: u32) -> bool {
    let field = |access: &ObjectAccess| access.reach.bytes.start % stride;
    run.iter().all(|access| field(access) == field(&run[0]) && access.reach.width == access.size)
}

impl Objects {
    pub fn new(function: &Function, regions: &Regions) -> Objects {
        let access = |inst: Value| {
            let is_own = |region: &Region| !region.home.is_hosts() && region.kind != RegionKind::Arguments;
            let address = function[inst].op.address().filter(|address| is_own(&regions[address.region]))?;
            Some(ObjectAccess {
                inst,
                region: address.region,
                reach: Reach::of(function, inst, address.offset),
                size: accessed_type(function, inst).size(),
            })
        };
        let mut accesses: Vec<ObjectAccess> = function.insts().filter_map(access).collect();
        // One word compares faster than two numbers do.
        accesses.sort_unstable_by_key(|access| (access.region.raw() as u64) << 32 | access.reach.bytes.start as u64);
        let mut objects = Objects { all: IndexVec::new(), by_inst: index_vec![None; function.values.len()] };
        for run in overlapping(&mut accesses) {
            let Some((stride, fields)) = common_stride(run) else {
                objects.add(function, run, None);
                continue;
            };
            let field =
                |access: &ObjectAccess| fields.partition_point(|&start| start <= access.reach.bytes.start % stride);
            run.sort_by_key(field);
            for of_field in run.chunk_by_mut(|a, b| field(a) == field(b)) {
                overlapping(of_field).for_each(|run| objects.add(function, run, Some(stride)));
            }
        }
        objects
    }

    fn add(&mut self, function: &Function, run: &[ObjectAccess], stride: Option<u32>) {
        let (start, first_type) = (run[0].reach.bytes.start, accessed_type(function, run[0].inst));
        let ty = Some(first_type).filter(|&ty| run.iter().all(|access| accessed_type(function, access.inst) == ty));
        let ty = ty.filter(|_| stride.is_none_or(|stride| is_one_scalar_each(run, stride)));
        let is_whole = |access: &ObjectAccess| {
            let inst = &function[access.inst];
            access.reach.bytes.start == start && inst.place().is_none() && !matches!(inst.op, Op::Fill(..))
        };
        let is_cell = ty.is_some() && run.iter().all(is_whole);
        let loads = run.iter().filter(|access| function[access.inst].is_load()).count() as u32;
        let id = self.all.push(Object {
            address: run[0].region.at(start),
            size: run.iter().map(|access| access.reach.bytes.end - start).fold(0, u32::max),
            stride: stride.filter(|_| !is_cell),
            ty,
            is_cell,
            loads,
            stores: run.len() as u32 - loads,
        });
        run.iter().for_each(|access| self.by_inst[access.inst] = Some(id));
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
    /// A scalar that the function does not access, as one that it carries.
    pub fn cell(address: Address, ty: Scalar) -> Object {
        Object { address, size: ty.size(), stride: None, ty: Some(ty.into()), is_cell: true, loads: 0, stores: 0 }
    }

    pub fn bytes(&self) -> Range<u32> {
        self.address.offset..self.address.offset + self.size
    }

    /// Where its scalars are in the region, if they are of that type.
    pub fn offsets(&self, ty: Scalar) -> impl Iterator<Item = u32> {
        self.bytes()
            .step_by(self.stride.unwrap_or(ty.size()) as usize)
            .filter(move |at| at + ty.size() <= self.bytes().end)
    }
}
