//! Where regions live: apart from each other, within the state or frame, and where the interface says.

use rustc_hash::{FxHashMap, FxHashSet};

use super::interface::{end_of, is_printable};
use super::report::{Invariant, Report, Site};
use crate::interface::{self, Interface, Order, QUEUE_HEADER, QUEUE_WORD, offset};
use crate::l0::{Checkpoint, Core, Home, Region, RegionKind};

/// The C API promises to use no more stack than this.
const MAX_FRAME: u64 = 64 << 10;

pub fn check(core: &Core, interface: &Interface, outside: &interface::Core, report: &mut Report) {
    let mut streams: FxHashSet<_> = outside.io().chain(outside.clock.streams().map(|merged| merged.stream)).collect();
    let mut in_state = Vec::new();
    for region in &core.regions {
        let mut add = |invariant, flaw| report.add(invariant, Site::Whole, format!("region {:?} {flaw}", region.name));
        if let Some(flaw) = home_flaw(region, core.checkpoint, outside) {
            add(Invariant::Memory, flaw);
        }
        match region.home {
            // Later, control regions stand for the whole state or its header, which only the C API's own code touches.
            Home::State(_) if region.kind == RegionKind::Control && core.checkpoint == Checkpoint::Canonical => {}
            Home::State(start) => in_state.push((u64::from(start), region)),
            Home::Stream(stream) if !streams.remove(&stream) => {
                add(Invariant::Agreement, "is not the one region of a stream of the core")
            }
            Home::Stream(stream) if region.size != interface.streams[stream].size => {
                add(Invariant::Agreement, "is not the size of a record")
            }
            Home::Stream(stream) if (region.kind == RegionKind::Input) != outside.is_clocked_by(stream) => {
                add(Invariant::Agreement, "reads a stream that the core writes, or the other way round");
            }
            _ => {}
        }
    }
    if !streams.is_empty() {
        report.add(Invariant::Agreement, Site::Whole, "a stream of the core has no region");
    }
    in_state.sort_by_key(|&(start, _)| start);
    check_overlaps(&in_state, report);
    if core.checkpoint == Checkpoint::Emitted {
        check_public_members(&in_state, interface, outside, report);
    }
}

fn home_flaw(region: &Region, checkpoint: Checkpoint, outside: &interface::Core) -> Option<&'static str> {
    use RegionKind::*;
    let end = |start: u32| u64::from(start) + u64::from(region.size);
    let is_emitted = checkpoint == Checkpoint::Emitted;
    Some(match (&region.home, region.kind) {
        _ if is_emitted && !is_printable(&region.name) => "has no printable name",
        (_, Queue) if region.size < QUEUE_HEADER + QUEUE_WORD => "is too small for a queue",
        (&Home::State(start), _) if end(start) > outside.size.into() => "ends outside the state",
        (Home::State(offset::STEP_COUNTER), Control) if region.size == 8 => return None,
        (Home::State(..offset::END), kind) if is_emitted || kind != Control => "lies over the state's fixed members",
        (Home::State(start), Queue | Output) if !start.is_multiple_of(8) => "does not begin at a multiple of 8",
        (Home::State(_), State | Params | Queue | Control | Output | Local | Arguments) => return None,
        (&Home::Frame(start), Local) if is_emitted && end(start) > MAX_FRAME => "makes the frame larger than 64 KiB",
        (Home::Data(bytes), Constant) if bytes.len() != region.size as usize => "is not the size of its contents",
        (Home::Frame(_), Local) | (Home::Data(_), Constant) | (Home::Stream(_), Input | Output) => return None,
        (Home::Io, _) if !is_emitted => return None,
        _ => "has a home that does not suit its kind",
    })
}

fn check_overlaps(in_state: &[(u64, &Region)], report: &mut Report) {
    // How far the regions so far reach: all of them, and those that a local may not share bytes with.
    let (mut reach, mut reach_of_others) = (0, 0);
    for &(start, region) in in_state {
        let is_local = region.kind == RegionKind::Local;
        if start < if is_local { reach_of_others } else { reach } && region.size > 0 {
            report.add(Invariant::Memory, Site::Whole, format!("region {:?} overlaps another", region.name));
        }
        reach = reach.max(start + u64::from(region.size));
        if !is_local {
            reach_of_others = reach_of_others.max(start + u64::from(region.size));
        }
    }
}

/// Whatever the host sees in the state lies in a region of the right kind, so that no other region can lie there.
fn check_public_members(
    in_state: &[(u64, &Region)],
    interface: &Interface,
    outside: &interface::Core,
    report: &mut Report,
) {
    let regions: FxHashMap<_, _> = in_state.iter().filter(|(_, region)| region.size > 0).copied().collect();
    let mut require = |what: &str, kind, start: u32, size: u64| {
        let fits = |region: &&Region| region.kind == kind && size <= region.size.into();
        if size > 0 && !regions.get(&start.into()).is_some_and(fits) {
            report.add(Invariant::Agreement, Site::Whole, format!("no region holds {what} where the interface has it"));
        }
    };
    require("the step counter", RegionKind::Control, offset::STEP_COUNTER, 8);
    require(
        "the params",
        RegionKind::Params,
        outside.params,
        end_of(interface, interface.params.last().map(|param| &param.field)),
    );
    for actor in &outside.actors {
        require("an actor", RegionKind::State, actor.offset, end_of(interface, actor.fields.last()));
        actor.queues.iter().for_each(|queue| require("a queue", RegionKind::Queue, queue.count, 8));
    }
    if let Some(order) = &outside.order {
        require("the latest key", RegionKind::State, order.offset, order.key.scalar().size().into());
        let rest = u64::from(order.offset + Order::SOURCE)..u64::from(order.offset + Order::SIZE);
        if in_state.iter().any(|&(start, region)| start < rest.end && rest.start < start + u64::from(region.size)) {
            return report.add(Invariant::Agreement, Site::Whole, "a region lies over the clock's own members");
        }
    }
    if let Some(output) = outside.output {
        require("the output", RegionKind::Output, output.offset, output.size());
    }
    for &(start, region) in in_state {
        let expected = match region.kind {
            RegionKind::Params => Some(outside.params),
            RegionKind::Output => outside.output.map(|output| output.offset),
            _ => continue,
        };
        if expected.map(u64::from) != Some(start) {
            report.add(
                Invariant::Agreement,
                Site::Whole,
                format!("the interface does not have region {:?} there", region.name),
            );
        }
    }
}
