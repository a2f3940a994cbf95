//! Sizes the undo log. This comes before the optimiser, because the header gives the size of the state.

use index_vec::{IndexVec, index_vec};

use super::log::{ENTRY, LOG, PLACE_SIZE, PLACES, lasts};
use crate::l0::{self, Home, Op, Region, RegionId, RegionKind, Regions, Unit};
use crate::opt::memory::accessed_type;

const MAX_STATE_SIZE: u64 = 2_000_000_000;

/// The state of this core has no room for its log.
#[derive(Debug)]
pub struct TooLarge(String);

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "core `{}` can write so much in one step that taking it back would need over 2 GB of state", self.0)
    }
}

impl std::error::Error for TooLarge {}

/// Makes room for the log in the state of every core of an emitted unit.
pub fn reserve_undo_log(unit: &mut Unit) -> Result<(), TooLarge> {
    for (core, interface) in unit.cores.iter_mut().zip(&mut unit.interface.cores) {
        let mut size = u64::from(interface.size);
        let mut reserve = |regions: &mut Regions, name: String, bytes: u64| {
            let home = Home::State(size as u32);
            size = size.saturating_add(bytes).min(MAX_STATE_SIZE).next_multiple_of(8);
            regions.push(Region { name: name.into(), size: bytes as u32, kind: RegionKind::Control, home });
        };
        let mut entries = 0;
        for (region, Writes { most, smallest }) in most_writes(core).into_iter_enumerated() {
            let scalars = u64::from(core.regions[region].size / smallest);
            if most > scalars {
                reserve(&mut core.regions, format!("{PLACES}{}", region.index()), scalars * u64::from(PLACE_SIZE));
            }
            entries += most.min(scalars);
        }
        // The count takes the room of one entry, and another is written but not counted where a store needs none.
        reserve(&mut core.regions, LOG.into(), (entries + 2) * u64::from(ENTRY));
        if size >= MAX_STATE_SIZE {
            return Err(TooLarge(interface.declaration.name.clone()));
        }
        interface.size = size as u32;
    }
    Ok(())
}

/// The writes to a region that last.
#[derive(Clone, Copy)]
struct Writes {
    /// In a step or in `finally`.
    most: u64,
    /// In bytes.
    smallest: u32,
}

fn most_writes(core: &l0::Core) -> IndexVec<RegionId, Writes> {
    let graph = &core.functions[l0::FunctionId::GRAPH];
    let mut writes = index_vec![Writes { most: 0, smallest: 8 }; core.regions.len()];
    for (block, runs) in l0::verify::most_runs(core).into_iter_enumerated() {
        for &inst in &graph[block].insts {
            let (address, size) = match graph[inst].op {
                Op::Store(address) => (address, accessed_type(graph, inst).size()),
                Op::QueuePush(queue) => (queue.at(0), 8),
                _ => continue,
            };
            if lasts(&core.regions, address) {
                let Writes { most, smallest } = writes[address.region];
                writes[address.region] = Writes { most: most.saturating_add(runs), smallest: smallest.min(size) };
            }
        }
    }
    writes
}
