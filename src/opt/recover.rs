//! Lets a faulting step be taken back.
//!
//! Cells that a step carries need nothing: their memory is not written until it has ended. Any other write to the
//! state after which something can still fault first notes the old value in a log, which a fault plays backwards.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::abi::Abi;
use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use super::memory::accessed_type;
use crate::l0::{
    self, Address, Args, Bias, Block, Function, Home, Inst, Op, Region, RegionId, RegionKind, Regions, Role, Type,
    Unit, Value,
};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

pub const PASS: Pass = Pass { name: "log-writes", requires: &[Fact::Cfg, Fact::Loops], preserves: CONTROL_FLOW, run };

/// The log is a `u64` count, eight spare bytes, and entries: an offset in the state and a size, as `u32`s, and the
/// old value.
const LOG: &str = "undo.log";
const ENTRY: u32 = 16;
const ENTRY_OFFSET: u32 = ENTRY;
const ENTRY_SIZE: u32 = ENTRY + 4;
const ENTRY_VALUE: u32 = ENTRY + 8;
/// The name of the entry numbers of a region's scalars, before that region's number. A region has them if a step can
/// write it more often than it has scalars, so that each is logged once.
const PLACES: &str = "undo.places.";

const LARGEST_STATE: u64 = 2_000_000_000;

/// The state of this core has no room for its log.
#[derive(Debug)]
pub struct TooLarge(String);

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "core `{}` can write so much in one step that taking it back would need over 2 GB of state", self.0)
    }
}

impl std::error::Error for TooLarge {}

/// Whether a store changes what lasts from step to step.
fn lasts(regions: &Regions, address: Address) -> bool {
    match regions[address.region].kind {
        RegionKind::State => true,
        RegionKind::Queue | RegionKind::Output => address.offset == 0 && !regions[address.region].home.is_hosts(),
        _ => false,
    }
}

/// Makes room for the log in the state of every core of an emitted unit.
pub fn reserve_undo_log(unit: &mut Unit) -> Result<(), TooLarge> {
    for (core, interface) in unit.cores.iter_mut().zip(&mut unit.interface.cores) {
        let mut size = u64::from(interface.size);
        let mut reserve = |regions: &mut Regions, name: String, bytes: u64| {
            let home = Home::State(size as u32);
            size = size.saturating_add(bytes).min(LARGEST_STATE).next_multiple_of(8);
            regions.push(Region { name: name.into(), size: bytes as u32, kind: RegionKind::Control, home });
        };
        let mut entries = 0;
        for (region, writes, granule) in most_writes(core) {
            let scalars = u64::from(core.regions[region].size / granule);
            if writes > scalars {
                reserve(&mut core.regions, format!("{PLACES}{}", region.index()), scalars * 4);
            }
            entries += writes.min(scalars);
        }
        // One more entry is written, and not counted, for a scalar that is logged already.
        reserve(&mut core.regions, LOG.into(), (entries + 2) * u64::from(ENTRY));
        if size >= LARGEST_STATE {
            return Err(TooLarge(interface.declaration.name.clone()));
        }
        interface.size = size as u32;
    }
    Ok(())
}

/// For each region that lasts: the most writes in a step or in `finally`, and the size of the smallest.
fn most_writes(core: &l0::Core) -> Vec<(RegionId, u64, u32)> {
    let graph = &core.functions[0];
    let mut writes: IndexVec<RegionId, (u64, u32)> = index_vec![(0, 8); core.regions.len()];
    for (block, runs) in l0::verify::most_runs(core).into_iter_enumerated() {
        for &inst in &graph[block].insts {
            let (address, size) = match graph[inst].op {
                Op::Store(address) => (address, accessed_type(graph, inst).size()),
                Op::QueuePush(queue) => (queue.at(0), 8),
                _ => continue,
            };
            if lasts(&core.regions, address) {
                let (count, granule) = &mut writes[address.region];
                (*count, *granule) = (count.saturating_add(runs), size.min(*granule));
            }
        }
    }
    writes
        .into_iter_enumerated()
        .filter(|(_, (count, _))| *count > 0)
        .map(|(region, (count, granule))| (region, count, granule))
        .collect()
}

struct Log {
    region: RegionId,
    capacity: u32,
}

impl Log {
    fn find(regions: &Regions) -> Option<Log> {
        let region = regions.position(|region| &*region.name == LOG && region.kind == RegionKind::Control)?;
        Some(Log { region, capacity: regions[region].size / ENTRY - 1 })
    }

    /// The index of a member of that type in an entry.
    fn index(&self, b: &mut Builder, entry: Value, member: Type) -> Option<Value> {
        let stride = ENTRY / member.size();
        let index = b.binary_with(MulWrap, entry, stride);
        Some(b.within(index, (self.capacity - 1) * stride + 1))
    }

    fn read(&self, b: &mut Builder, entry: Value, offset: u32, member: Type) -> Value {
        let index = self.index(b, entry, member);
        b.load(member, self.region.at(offset), index)
    }

    fn write(&self, b: &mut Builder, entry: Value, offset: u32, value: Value) {
        let index = self.index(b, entry, b.ty(value));
        b.store(self.region.at(offset), index, value);
    }
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let Some(log) = Log::find(&context.regions).filter(|_| function.role != Role::Setup) else { return false };
    let regions = &context.regions;
    let exposed = exposed_stores(function, facts, regions);
    if exposed.is_empty() {
        return false;
    }
    context.logs_writes = true;
    let places: FxHashMap<usize, RegionId> = (regions.iter_enumerated())
        .filter_map(|(id, region)| Some((region.name.strip_prefix(PLACES)?.parse().ok()?, id)))
        .collect();
    rewrite(
        function,
        function.blocks.indices(),
        |inst: &Inst| matches!(inst.op, Op::Store(_)),
        |b, store| {
            let address = b.function[store].op.address().filter(|_| exposed.contains(&store))?;
            note(b, store, address, &log, context, places.get(&address.region.index()).copied());
            None
        },
    );
    true
}

/// The stores that last and that a fault can follow.
fn exposed_stores(function: &Function, facts: &Facts, regions: &Regions) -> FxHashSet<Value> {
    let mut exposed = FxHashSet::default();
    let mut reaches_fault = index_vec![false; function.blocks.len()];
    let has_fault = |block: &Block| function[*block].insts.iter().any(|&inst| function[inst].can_fault());
    for found in facts.loops().all.iter().filter(|found| found.blocks.iter().any(has_fault)) {
        reaches_fault[found.header] = true;
    }
    // A loop's way out is not behind its latch in the order, so it takes a second sweep.
    for &block in [(); 2].iter().flat_map(|()| facts.cfg().order.iter().rev()) {
        let mut follows = facts.loops().around(block).any(|id| reaches_fault[facts.loops().all[id].header])
            || function[block].terminator.edges().iter().any(|edge| reaches_fault[edge.target]);
        for &inst in function[block].insts.iter().rev() {
            follows |= function[inst].can_fault();
            if follows && matches!(function[inst].op, Op::Store(address) if lasts(regions, address)) {
                exposed.insert(inst);
            }
        }
        reaches_fault[block] |= follows;
    }
    exposed
}

/// Logs what a store is about to replace.
fn note(b: &mut Builder, store: Value, address: Address, log: &Log, context: &Context, places: Option<RegionId>) {
    let regions = &context.regions;
    let (ty, place, region) = (accessed_type(b.function, store), b.function[store].place(), &regions[address.region]);
    let Home::State(base) = region.home else { unreachable!("what lasts is in the state") };
    let index = place.unwrap_or_else(|| b.constant(Type::U64, 0));
    let offset = b.binary_with(MulWrap, index, ty.size());
    let offset = b.binary_with(AddWrap, offset, address.offset);
    let in_state = b.binary_with(AddWrap, offset, base);
    let (in_state, size) = (b.convert(in_state, Scalar::U32), b.integer(Type::U32, ty.size()));
    let (count, old) = (b.load(Type::U64, log.region.at(0), None), b.load(ty, address, place));
    // The log has room only for the stores that the source makes.
    let counts =
        if context.speculated.contains(&store) { differ(b, old, b.function[store].args[0]) } else { b.boolean(true) };

    // An entry number may be left from an earlier step, so it counts only if that entry names this scalar.
    let is_new = places.map(|places| {
        let scalars = regions[places].size / 4;
        let scalar = b.binary_with(Quotient, offset, region.size / scalars);
        let scalar = Some(b.within(scalar, scalars));
        let known = b.load(Type::U32, places.at(0), scalar);
        let known = b.convert(known, Scalar::U64);
        let named = log.read(b, known, ENTRY_OFFSET, Type::U32);
        let (is_stale, is_other) =
            (b.compare(Comparison::Ge, known, count), b.compare(Comparison::Ne, named, in_state));
        let is_new = b.binary(Or, is_stale, is_other);
        let is_new = b.binary(And, is_new, counts);
        let entry = b.select(is_new, count, known);
        let entry = b.convert(entry, Scalar::U32);
        b.store(places.at(0), scalar, entry);
        is_new
    });
    for (member, value) in [(ENTRY_OFFSET, in_state), (ENTRY_SIZE, size), (ENTRY_VALUE, old)] {
        log.write(b, count, member, value);
    }
    let is_new = is_new.unwrap_or(counts);
    let added = b.convert(is_new, Scalar::U64);
    let count = b.binary(AddWrap, count, added);
    b.store(log.region.at(0), None, count);
}

/// Whether two scalars differ in any bit.
fn differ(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x).scalar;
    let [x, y] = [x, y].map(|value| if ty.is_float() { b.bitcast(value, ty.unsigned()) } else { value });
    b.compare(Comparison::Ne, x, y)
}

/// The log's count, which is to be cleared before each step, if any write is logged.
pub fn log_count(context: &Context) -> Option<Address> {
    Log::find(&context.regions).filter(|_| context.logs_writes).map(|log| log.region.at(0))
}

/// The function that plays the log backwards.
pub fn undo(abi: &Abi, context: &Context) -> Option<Function> {
    let log = Log::find(&context.regions).filter(|_| context.logs_writes)?;
    let mut function = abi.plain_function(Role::Helper("undo"));
    let b = &mut Builder::new(&mut function);
    let count = b.load(Type::U64, log.region.at(0), None);
    let any = b.compare_with(Comparison::Ne, count, 0);
    b.when(any, Bias::Unknown, &[count], |b| {
        b.repeat(&[count], |b, count| {
            let entry = b.binary_with(SubWrap, count[0], 1);
            let (offset, size) =
                (log.read(b, entry, ENTRY_OFFSET, Type::U32), log.read(b, entry, ENTRY_SIZE, Type::U32));
            for scalar in [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64] {
                let is_this = b.compare_with(Comparison::Eq, size, scalar.size());
                b.when(is_this, Bias::Unknown, &[], |b| {
                    let (old, offset) =
                        (log.read(b, entry, ENTRY_VALUE, scalar.into()), b.convert(offset, Scalar::U64));
                    let index = b.binary_with(Quotient, offset, scalar.size());
                    let index = b.within(index, context.core.size / scalar.size());
                    b.store(abi.state.at(0), Some(index), old);
                    Args::new()
                });
            }
            (b.compare_with(Comparison::Ne, entry, 0), Args::from_slice(&[entry]))
        })
    });
    Some(function)
}
