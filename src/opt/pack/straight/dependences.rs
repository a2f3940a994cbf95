//! The dependence graph of a block: which instructions must come before which, whatever is packed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::l0::{Block, Function, Op, RegionId, Regions, Value};
use crate::opt::memory::Objects;
use crate::opt::pack::location::{Location, share_bytes};

/// Instructions are named by their positions in the block.
pub struct Dependences {
    /// For each instruction, earlier ones that it must follow. The rest follow from these by transitivity.
    pub predecessors: Vec<SmallVec<[usize; 4]>>,
}

/// What an instruction must keep its order with, apart from its operands.
enum Constraint {
    Free,
    /// Only a check before it makes it safe. A marker for the debugger stays behind its checks too.
    AfterBarriers,
    Access,
    /// It appends a record, which a later fault takes back.
    Record,
    /// It may fault or call, so the state is there to be seen.
    Barrier {
        may_write: bool,
    },
}

impl Constraint {
    fn of(function: &Function, value: Value) -> Constraint {
        let inst = &function[value];
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Fill(..) => Constraint::Access,
            _ if inst.has_precondition() || inst.is_marker() => Constraint::AfterBarriers,
            Op::Emit(_) => Constraint::Record,
            Op::Call(_) => Constraint::Barrier { may_write: true },
            Op::CallExtern(_) => Constraint::Barrier { may_write: false },
            _ if inst.has_effect() => Constraint::Barrier { may_write: !inst.can_fault() },
            _ => Constraint::Free,
        }
    }
}

/// A load, store or fill.
struct MemoryAccess {
    position: usize,
    inst: Value,
    region: RegionId,
    place: Option<Location>,
    writes: bool,
}

impl Dependences {
    pub fn new(function: &Function, block: Block, objects: &Objects, regions: &Regions) -> Dependences {
        let mut positions = FxHashMap::default();
        let mut predecessors = Vec::with_capacity(function[block].insts.len());
        // The last barrier, and the writes since.
        let (mut barrier, mut writes, mut record) = (None, Vec::new(), None);
        // The last barrier that may write, and the accesses since.
        let (mut fence, mut accesses) = (None, Vec::<MemoryAccess>::new());
        for (position, &inst) in function[block].insts.iter().enumerate() {
            let operands = function[inst].args.iter().filter(|_| !function[inst].is_marker());
            let mut earlier: SmallVec<[usize; 4]> = operands.filter_map(|arg| positions.get(arg).copied()).collect();
            match Constraint::of(function, inst) {
                Constraint::Free => {}
                Constraint::AfterBarriers => earlier.extend(barrier),
                Constraint::Access => {
                    let access = MemoryAccess::new(function, position, inst);
                    earlier.extend(if access.writes { barrier } else { fence });
                    access.add_conflicts(&accesses, objects, regions, &mut earlier);
                    writes.extend(access.writes.then_some(position));
                    accesses.push(access);
                }
                Constraint::Record => {
                    earlier.extend(barrier.into_iter().chain(record.replace(position)));
                    writes.push(position);
                }
                Constraint::Barrier { may_write } => {
                    earlier.extend(barrier.replace(position).into_iter().chain(writes.drain(..)));
                    if may_write {
                        earlier.extend(accesses.drain(..).map(|access| access.position));
                        fence = barrier;
                    }
                }
            }
            positions.insert(inst, position);
            predecessors.push(earlier);
        }
        Dependences { predecessors }
    }
}

impl MemoryAccess {
    fn new(function: &Function, position: usize, inst: Value) -> MemoryAccess {
        let region = function[inst].op.address().expect("an access has an address").region;
        MemoryAccess { position, inst, region, place: Location::of(function, inst), writes: !function[inst].is_load() }
    }

    /// Finds the earlier accesses that may touch the same bytes, where one of the two writes them.
    fn add_conflicts(
        &self,
        earlier: &[MemoryAccess],
        objects: &Objects,
        regions: &Regions,
        found: &mut SmallVec<[usize; 4]>,
    ) {
        for other in earlier.iter().rev().filter(|other| self.writes || other.writes) {
            if self.region != other.region {
                found.extend(share_bytes(regions, self.region, other.region).then_some(other.position));
            } else if objects.of(self.inst) == objects.of(other.inst) {
                let distance = self.place.zip(other.place).and_then(|(own, others)| own.distance_to(others));
                found.extend(distance.is_none_or(|distance| distance == 0).then_some(other.position));
                // A write of these very bytes already follows all that conflicts with them.
                if other.writes && distance == Some(0) {
                    return;
                }
            }
        }
    }
}
