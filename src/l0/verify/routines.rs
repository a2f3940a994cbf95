//! What a routine may touch, and who may call it. Passes take a call to change nothing but its callee's arguments.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::report::{Invariant, Report, Site};
use crate::interface::offset;
use crate::l0::{Core, Function, FunctionId, Home, Op, Region, RegionKind, Role};

/// For a core before the canonical checkpoint, whose ids all name something.
pub fn check(core: &Core, report: &mut Report) {
    let is_routine = |function: &Function| matches!(function.role, Role::Routine(_));
    let can_fault: IndexVec<FunctionId, bool> =
        core.functions.iter().map(|function| is_routine(function) && function.can_fault()).collect();
    for (id, function) in core.functions.iter_enumerated() {
        report.enter(id);
        for (block, data) in function.blocks.iter_enumerated() {
            for &value in &data.insts {
                let flaw = match function[value].op {
                    Op::Call(callee) if !is_routine(&core.functions[callee.id]) => "only a routine can be called",
                    Op::Call(callee) if is_routine(function) && callee.id <= id => "a routine calls only later ones",
                    Op::Call(callee) if can_fault[callee.id] && !callee.can_fault => "the routine can fault",
                    op if is_routine(function) && op.region().is_some_and(|id| is_barred(&core.regions[id])) => {
                        "a routine reaches only locals, arguments, constants and params"
                    }
                    _ => continue,
                };
                report.add(Invariant::Calls, Site::Inst(block, value), flaw);
            }
        }
    }
}

fn is_barred(region: &Region) -> bool {
    match region.kind {
        RegionKind::Local | RegionKind::Arguments | RegionKind::Constant | RegionKind::Params => false,
        // A profile's counters.
        RegionKind::Control => region.home == Home::State(offset::STEP_COUNTER),
        RegionKind::State | RegionKind::Queue | RegionKind::Output | RegionKind::Input => true,
    }
}

/// For each function, the span of the state in which lie the locals that a call of it can reach.
pub fn locals_in_state(core: &Core) -> IndexVec<FunctionId, Option<Range<u64>>> {
    let mut spans: IndexVec<FunctionId, Option<Range<u64>>> = index_vec![None; core.functions.len()];
    for (id, function) in core.functions.iter_enumerated().rev() {
        let reached = function.insts().filter_map(|value| match function[value].op {
            Op::Call(callee) => spans[callee.id].clone(),
            op => match core.regions[op.region()?] {
                Region { kind: RegionKind::Local, home: Home::State(start), size, .. } => {
                    Some(start.into()..u64::from(start) + u64::from(size))
                }
                _ => None,
            },
        });
        spans[id] = reached.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    }
    spans
}
