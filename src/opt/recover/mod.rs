//! Lets a faulting step be taken back.
//!
//! Cells that a step carries need nothing: their memory is not written until it has ended. Any other write to the
//! state after which something can still fault first notes the old value in a log, which a fault plays backwards.

mod log;
mod reserve;

use index_vec::index_vec;
use log::{ENTRY_OFFSET, ENTRY_SIZE, ENTRY_VALUE, Log, PLACE_SIZE, PLACES, lasts};
pub use log::{log_count, undo};
pub use reserve::{TooLarge, reserve_undo_log};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use super::memory::accessed_type;
use crate::l0::{Address, Block, Function, Home, Inst, Op, RegionId, Regions, Role, Type, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

pub const PASS: Pass = Pass { name: "log-writes", requires: &[Fact::Cfg, Fact::Loops], preserves: CONTROL_FLOW, run };

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let Some(log) = Log::find(&context.regions).filter(|_| function.role != Role::Setup) else { return false };
    let regions = &context.regions;
    let exposed = exposed_stores(function, facts, regions);
    if exposed.is_empty() {
        return false;
    }
    context.logs_writes = true;
    let places = regions
        .iter_enumerated()
        .filter_map(|(id, region)| Some((region.name.strip_prefix(PLACES)?.parse().ok()?, id)));
    let places: FxHashMap<usize, RegionId> = places.collect();
    rewrite(function, function.blocks.indices(), Inst::is_store, |b, store| {
        let address = b.function[store].op.address().filter(|_| exposed.contains(&store))?;
        note(b, store, address, &log, context, places.get(&address.region.index()).copied());
        None
    });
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
    let backwards = || facts.cfg().order.iter().rev();
    for &block in backwards().chain(backwards()) {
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
    let (count, old) = (b.load(Type::U64, log.count(), None), b.load(ty, address, place));
    // The log has room only for the stores that the source makes.
    let counts =
        if context.speculated.contains(&store) { differ(b, old, b.function[store].args[0]) } else { b.boolean(true) };

    // An entry number may be left from an earlier step, so it counts only if that entry names this scalar.
    let is_new = places.map(|places| {
        let scalars = regions[places].size / PLACE_SIZE;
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
    b.store(log.count(), None, count);
}

/// Whether two scalars differ in any bit.
fn differ(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x).scalar;
    let [x, y] = [x, y].map(|value| if ty.is_float() { b.bitcast(value, ty.unsigned()) } else { value });
    b.compare(Comparison::Ne, x, y)
}
