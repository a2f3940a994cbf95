//! The gates: whether a core is well formed at its checkpoint.
//!
//! At the emitted checkpoint this is the only defence against an untrusted unit, so whatever passes must compile
//! into code that ends and stays within its memory. The checks run in layers, and a layer that would trip over what
//! an earlier one found is left out. Later checkpoints trust a pass's proofs, which the interpreter tests.

mod access;
mod bounds;
mod cells;
mod flow;
mod graph;
mod interface;
mod lattice;
mod layout;
mod loops;
mod origins;
mod report;
mod roles;
mod routines;
mod shapes;
mod types;

pub use bounds::{most_operations, most_runs, operations};
use report::Report;
pub use report::{Invariant, Violation};

use super::{Checkpoint, Core, Function, Role, Unit};
use crate::interface::Interface;

/// The function that is being checked, and all that it may refer to.
#[derive(Clone, Copy)]
struct Subject<'a> {
    interface: &'a Interface,
    outside: &'a crate::interface::Core,
    core: &'a Core,
    function: &'a Function,
}

/// Checks the interface and every core.
pub fn verify_unit(unit: &Unit) -> Vec<Violation> {
    let mut report = Report::default();
    interface::check(&unit.interface, unit.cores.len(), &mut report);
    if !report.is_empty() {
        return report.without_core();
    }
    unit.cores.iter().enumerate().flat_map(|(index, core)| verify(core, &unit.interface, index)).collect()
}

/// Checks the core with that index in an interface that [`verify_unit`] has passed.
pub fn verify(core: &Core, interface: &Interface, index: usize) -> Vec<Violation> {
    let outside = &interface.cores[index];
    let mut report = Report::default();
    layout::check(core, interface, outside, &mut report);
    if core.checkpoint == Checkpoint::Emitted {
        origins::check(core, interface, outside, &mut report);
    }
    roles::check_set(core, &mut report);
    let core_is_sound = report.is_empty();
    let subjects =
        core.functions.iter_enumerated().map(|(id, function)| (id, Subject { interface, outside, core, function }));
    for (id, subject) in subjects.clone() {
        report.enter(id);
        flow::check_ids(subject, &mut report);
    }
    if !report.has(&[Invariant::Targets, Invariant::Declared]) {
        if core.checkpoint != Checkpoint::Canonical {
            routines::check(core, &mut report);
        }
        for (id, subject) in subjects {
            report.enter(id);
            check_function(subject, core_is_sound, &mut report);
        }
    }
    report.about(core, interface, &outside.declaration.name)
}

fn check_function(subject: Subject, core_is_sound: bool, report: &mut Report) {
    let Subject { function, core, .. } = subject;
    let flow = flow::check(subject, report);
    roles::check(subject, report);
    let (mut is_well_typed, mut operands) = (true, Vec::new());
    for (block, data) in function.blocks.iter_enumerated() {
        types::check_edges(subject, block, report);
        for &value in &data.insts {
            if types::check(subject, block, value, &mut operands, report) {
                access::check(subject, block, value, report);
            } else {
                is_well_typed = false;
            }
        }
    }
    let Some(flow) = flow.filter(|_| is_well_typed && core_is_sound) else { return };
    match core.checkpoint {
        Checkpoint::Emitted
            if report.has(&[Invariant::Edges, Invariant::Roles, Invariant::Operations, Invariant::Calls]) => {}
        Checkpoint::Emitted => {
            access::check_proofs(subject, &flow, report);
            cells::check(subject, &flow, report);
            if function.role != Role::Graph || graph::check(subject, &flow, report) {
                bounds::check(subject, &flow, report);
            }
        }
        Checkpoint::Split => {}
        Checkpoint::Canonical => flow::check_fault_cover(function, &flow, report),
    }
}
