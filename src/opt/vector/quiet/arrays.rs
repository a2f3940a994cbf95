//! Takes small arrays apart, so that their elements can be cells. An access by index becomes a choice among them all.

use rustc_hash::FxHashSet;

use crate::l0::{Function, Op, Origin, RegionKind, Regions, Value};
use crate::opt::edit::{self, Builder};
use crate::opt::memory::{Objects, index_length};
use crate::opt::vector::sources::{RECORD, Sources};
use crate::scalar::Comparison;

const MAX_LENGTH: u32 = 8;

/// The accesses by index to the small arrays that records pick an element of to write. A ring is not among those.
pub fn accesses(step: &Function, sources: &Sources, regions: &Regions) -> FxHashSet<Value> {
    let indexed = || step.insts().filter_map(|inst| Some((inst, step[inst].place()?)));
    let is_keyed_store = |&(inst, index): &(Value, Value)| {
        step[inst].is_store() && sources.of(index) & RECORD != 0 && index_length(step, index) <= MAX_LENGTH
    };
    if !indexed().any(|access| is_keyed_store(&access)) {
        return FxHashSet::default();
    }
    let objects = Objects::new(step, regions);
    let mut small: FxHashSet<_> = indexed().filter(is_keyed_store).filter_map(|(inst, _)| objects.of(inst)).collect();
    small.retain(|&id| {
        let object = &objects.all[id];
        let is_short = object.ty.is_some_and(|ty| object.size <= MAX_LENGTH * ty.size());
        is_short && object.stride.is_none() && regions[object.address.region].kind == RegionKind::State
    });
    indexed().map(|(inst, _)| inst).filter(|&inst| objects.of(inst).is_some_and(|id| small.contains(&id))).collect()
}

/// Rewrites those of the accesses that the step still has. Gives the places of the stores among them.
pub fn take_apart(step: &mut Function, accesses: &FxHashSet<Value>) -> Vec<Origin> {
    let (blocks, mut stores) = (step.blocks.indices(), Vec::new());
    let replace = |b: &mut Builder, inst: Value| {
        let access = b.function[inst].clone();
        let (address, index) = access.op.address().zip(access.place()).filter(|_| accesses.contains(&inst))?;
        let stored = matches!(access.op, Op::Store(_)).then(|| access.args[0]);
        let (ty, mut result) = (stored.map_or(access.ty, |stored| b.ty(stored)), None);
        stores.extend(stored.map(|_| access.origin));
        for position in 0..index_length(b.function, index) {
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
    stores
}
