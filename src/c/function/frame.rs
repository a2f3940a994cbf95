//! The regions of a function's frame, as C variables.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use super::prepare::accessed_scalar;
use crate::c::expression::CType;
use crate::l0::{Function, Home, Op, RegionId, Regions};
use crate::scalar::Scalar;

/// Arrays that would take more bytes than this as separate variables take turns in one, as they do in L0.
const MAX_SEPARATE: u64 = 16 << 10;

define_index_type! { pub struct LocalId = u32; }

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    Variable(CType),
    Array(Scalar),
    /// Little-endian, for several types.
    Bytes,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Local {
    pub name: Arc<str>,
    pub storage: Storage,
    pub size: u32,
}

#[derive(Default)]
pub struct Frame {
    pub locals: IndexVec<LocalId, Local>,
    /// Each region's local, and its offset in that.
    pub homes: FxHashMap<RegionId, (LocalId, u32)>,
}

impl Frame {
    pub fn new(function: &Function, regions: &Regions, pointers: &FxHashMap<RegionId, CType>) -> Frame {
        let (mut frame, mut known) = (Frame::default(), FxHashMap::default());
        let start = |region: RegionId| if let Home::Frame(start) = regions[region].home { start } else { 0 };
        for (region, storage) in storages(function, regions) {
            let storage = pointers.get(&region).map_or(storage, |&pointer| Storage::Variable(pointer));
            let local = Local { name: regions[region].name.clone(), storage, size: regions[region].size };
            // Each expansion of a function has its own regions, which can be one variable where they have the same bytes.
            let id = *known.entry((local.clone(), start(region))).or_insert_with(|| frame.locals.push(local));
            frame.homes.insert(region, (id, 0));
        }
        let is_array = |local: &Local| !matches!(local.storage, Storage::Variable(_));
        if frame.locals.iter().filter(|local| is_array(local)).map(|local| u64::from(local.size)).sum::<u64>()
            > MAX_SEPARATE
        {
            let (shared, mut size) = (frame.locals.next_idx(), 0);
            for (&region, home) in frame.homes.iter_mut().filter(|(_, (id, _))| is_array(&frame.locals[*id])) {
                *home = (shared, start(region));
                size = size.max(start(region) + regions[region].size);
            }
            frame.locals.push(Local { name: "arrays".into(), storage: Storage::Bytes, size });
        }
        frame
    }
}

/// What each region that the function reaches can be, in order.
fn storages(function: &Function, regions: &Regions) -> Vec<(RegionId, Storage)> {
    let mut storages = FxHashMap::default();
    let (loads, stores): (Vec<_>, Vec<_>) = function.insts().partition(|&inst| function[inst].is_load());
    for inst in stores.into_iter().chain(loads) {
        let Some(region) = function[inst].op.address().map(|address| address.region) else { continue };
        let (Home::Frame(_), scalar) = (&regions[region].home, accessed_scalar(function, inst)) else { continue };
        let is_whole = regions[region].size == scalar.size()
            && function[inst].place().is_none()
            && !matches!(function[inst].op, Op::Fill(..));
        let storage = storages.entry(region).or_insert(Storage::Variable(scalar.into()));
        // A bool is loaded as a byte, in case a unit has left another type there.
        let suits = |own| own == scalar || (own, scalar) == (Scalar::Bool, Scalar::U8) && function[inst].is_load();
        *storage = match *storage {
            Storage::Variable(CType::Scalar(own)) if suits(own) && is_whole => *storage,
            Storage::Variable(CType::Scalar(own)) | Storage::Array(own) if suits(own) => Storage::Array(own),
            _ => Storage::Bytes,
        };
    }
    let mut storages = Vec::from_iter(storages);
    storages.sort_by_key(|&(region, _)| region);
    storages
}
