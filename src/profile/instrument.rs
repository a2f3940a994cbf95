//! Adds counters to the state, and the code that keeps them.

use std::fmt;

use super::counts::{Legend, counter};
use super::probe::{Event, probes};
use crate::interface::{self, Counters};
use crate::l0::{self, Address, Block, Function, Home, Op, Origin, Region, RegionKind, Terminator, Type, Unit, Value};
use crate::scalar::BinaryOp;

/// The core of this name has no room for its counters.
#[derive(Debug)]
pub struct TooLarge(String);

pub fn instrument(unit: &mut Unit) -> Result<(), TooLarge> {
    unit.cores.iter_mut().zip(&mut unit.interface.cores).try_for_each(|(core, outside)| instrument_core(core, outside))
}

fn instrument_core(core: &mut l0::Core, outside: &mut interface::Core) -> Result<(), TooLarge> {
    let mut legend = Legend::new(&core.origins);
    let (region, mut count) = (core.regions.next_idx(), 0);
    for probes in probes(core).chunk_by(|a, b| (a.function, a.block) == (b.function, b.block)) {
        let branches = probes.iter().any(|probe| matches!(probe.event, Event::Branch(..)));
        count_block(&mut core.functions[probes[0].function], probes[0].block, region.at(count * 8), branches);
        legend.probes.extend(probes.iter().map(|probe| (probe.routine.index(), probe.event, count)));
        count += if branches { counter::FOR_A_BRANCH } else { 1 };
    }

    let (offset, size) = (outside.size.next_multiple_of(8), count.max(1) * 8);
    let end = offset.checked_add(size).filter(|&end| i32::try_from(end).is_ok());
    outside.size = end.ok_or_else(|| TooLarge(outside.declaration.name.clone()))?;
    core.regions.push(Region { name: "profile".into(), size, kind: RegionKind::Control, home: Home::State(offset) });
    outside.counters = Some(Counters { offset, count, legend: legend.to_line() });
    // Another positive multiple of 16 below 2^31: a plain build's state must not pass for this larger one.
    outside.tag = outside.tag % ((1 << 31) - 16) + 16;
    Ok(())
}

/// The counting has no branch of its own, so it leaves the graph's shape as it was.
fn count_block(graph: &mut Function, block: Block, counters: Address, branches: bool) {
    let at = |counter: u32| counters.plus(counter * 8);
    let body = std::mem::take(&mut graph[block].insts);
    let origin = body.first().map_or(graph[block].origin, |&first| graph[first].origin);
    let one = graph.constant(Type::U64, 1);
    add(graph, block, at(counter::RUNS), one, origin);
    graph[block].insts.extend(body);

    if let (true, &Terminator::Branch { condition, .. }) = (branches, &graph[block].terminator) {
        let origin = graph[block].origin;
        let taken = graph.append(block, Op::Cast, Type::U64, &[condition], origin);
        let last = graph.append(block, Op::Load(at(counter::LAST)), Type::U64, &[], origin);
        let changed = graph.append(block, Op::Binary(BinaryOp::Xor), Type::U64, &[taken, last], origin);
        graph.append(block, Op::Store(at(counter::LAST)), Type::NONE, &[taken], origin);
        add(graph, block, at(counter::TAKEN), taken, origin);
        add(graph, block, at(counter::CHANGES), changed, origin);
    }
}

fn add(graph: &mut Function, block: Block, counter: Address, amount: Value, origin: Origin) {
    let count = graph.append(block, Op::Load(counter), Type::U64, &[], origin);
    let sum = graph.append(block, Op::Binary(BinaryOp::AddWrap), Type::U64, &[count, amount], origin);
    graph.append(block, Op::Store(counter), Type::NONE, &[sum], origin);
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with the counters of `--instrument`, core `{}` needs 2 GiB of state or more", self.0)
    }
}
