//! Takes small arrays apart, so that their elements can be cells. An access by index becomes a choice among them all.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::l0::{Function, Op, Origin, RegionKind, Regions, Type, Value};
use crate::opt::edit::{self, Builder};
use crate::opt::memory::{ObjectId, Objects, index_length};
use crate::opt::vector::sources::{RECORD, Sources};
use crate::scalar::{BinaryOp, Comparison};

/// The most elements, where records pick the one to write, and where only reads have an index.
const MAX_WRITTEN_LENGTH: u32 = 8;
const MAX_READ_LENGTH: u32 = 16;

/// Accesses by index, each with the number of which its index is a multiple.
pub type Accesses = FxHashMap<Value, u32>;

/// Those to the state's small arrays that the step changes. A ring is not among them.
pub fn accesses(step: &Function, sources: &Sources, regions: &Regions) -> Accesses {
    let is_of_state =
        |inst: Value| step[inst].op.address().is_some_and(|at| regions[at.region].kind == RegionKind::State);
    let indexed: Vec<(Value, Value)> =
        step.insts().filter_map(|inst| Some((inst, step[inst].place().filter(|_| is_of_state(inst))?))).collect();
    if indexed.is_empty() {
        return Accesses::default();
    }
    let objects = Objects::new(step, regions);
    // The distance between an array's elements, in scalars, if the access lets it be taken apart.
    let spacing = |id: ObjectId, inst: Value, index: Value| {
        let object = &objects.all[id];
        let size = object.ty.filter(|_| object.stores > 0)?.size();
        let stride = object.stride.unwrap_or(size);
        let length = object.size.div_ceil(stride);
        if !step[inst].is_store() {
            return (length <= MAX_READ_LENGTH).then_some(stride / size);
        }
        // Other fields may lie among the bools of nested arrays, and would not survive being rewritten as bools.
        let is_sum = |&arg: &Value| matches!(step[arg].op, Op::Binary(BinaryOp::AddWrap | BinaryOp::Or));
        let may_spoil = object.ty == Some(Type::BOOL) && step[index].args.iter().any(is_sum);
        (length <= MAX_WRITTEN_LENGTH && sources.of(index) & RECORD != 0 && !may_spoil).then_some(stride / size)
    };
    let (mut accesses, mut unfit) = (Accesses::default(), FxHashSet::default());
    for (inst, index) in indexed {
        let id = objects.of(inst);
        match id.and_then(|id| spacing(id, inst, index)) {
            Some(spacing) => _ = accesses.insert(inst, spacing),
            None => _ = unfit.insert(id),
        }
    }
    accesses.retain(|&inst, _| !unfit.contains(&objects.of(inst)));
    accesses
}

/// Rewrites those of the accesses that the step still has, and gives their places.
pub fn take_apart(step: &mut Function, accesses: &Accesses) -> Vec<Origin> {
    let (blocks, mut places) = (step.blocks.indices(), Vec::new());
    let replace = |b: &mut Builder, inst: Value| {
        let (&spacing, access) = (accesses.get(&inst)?, b.function[inst].clone());
        let (address, index) = access.op.address().zip(access.place())?;
        let stored = access.is_store().then(|| access.args[0]);
        let (ty, mut result) = (stored.map_or(access.ty, |stored| b.ty(stored)), None);
        places.push(access.origin);
        for position in (0..index_length(b.function, index)).step_by(spacing as usize) {
            let place = address.plus(position * ty.size());
            let (element, is_meant) = (b.load(ty, place, None), b.compare_with(Comparison::Eq, index, position));
            result = Some(match stored {
                Some(stored) => {
                    let kept = b.select(is_meant, stored, element);
                    b.store(place, None, kept)
                }
                None => b.select(is_meant, element, result.unwrap_or(element)),
            });
        }
        result
    };
    edit::rewrite(step, blocks, |inst| inst.place().is_some(), replace);
    places
}
