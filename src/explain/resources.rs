//! The bounds that a core stays within, whatever its input.

use std::collections::BTreeMap;

use super::table::Style::{Figure, Name, Words};
use super::table::Table;
use super::{Stages, checks};
use crate::interface::offset;
use crate::l0::{Home, RegionKind, verify};
use crate::l1::{self, CoreId, RoutineId, Work};

pub fn tables(stages: &Stages, id: CoreId) -> Vec<Table> {
    let index = id.index();
    let checks = checks::table(stages.sources, &stages.emitted.cores[index], &stages.optimised.cores[index]);
    let tables = [bounds(stages, index), memory(stages, index), traffic(stages, &stages.l1[id])];
    tables.into_iter().filter(|table| !table.is_empty()).chain([checks]).collect()
}

fn bounds(stages: &Stages, index: usize) -> Table {
    let (core, outside) = (&stages.optimised.cores[index], &stages.optimised.interface.cores[index]);
    let constants = core.regions.iter().filter(|region| region.kind == RegionKind::Constant);
    let constants = constants.map(|region| u64::from(region.size)).sum::<u64>() + stages.code.pool.len() as u64;
    let code: usize = stages.code.cores[index].iter().map(|function| function.bytes.len()).sum();

    let mut table = Table::new("Bounds", &[("resource", Words), ("at most", Figure), ("", Words)]);
    table.row(None, &[&"state", &outside.size, &"bytes an instance"]);
    table.row(None, &[&"stack", &stages.code.stack_bound(index), &"bytes a call"]);
    table.row(None, &[&"heap", &0, &"bytes"]);
    table.row(None, &[&"machine code", &code, &"bytes"]);
    table.row(None, &[&"constants", &constants, &"bytes"]);
    let [step, finally] = verify::most_operations(&stages.emitted.cores[index]).map(|most| match most {
        u64::MAX => "past 2^64".to_owned(),
        most => most.to_string(),
    });
    table.row(None, &[&"work a step", &step, &"L0 operations"]);
    table.row(None, &[&"work in finally", &finally, &"L0 operations"]);
    if outside.calls.is_empty() { table } else { table.with_note("What the extern functions need comes on top.") }
}

/// Every byte of the state, in order.
fn memory(stages: &Stages, index: usize) -> Table {
    let size = stages.optimised.interface.cores[index].size;
    let mut regions = BTreeMap::from([(0, ("fault and phase", "control", offset::STEP_COUNTER))]);
    for region in &stages.emitted.cores[index].regions {
        let kind = match region.kind {
            RegionKind::State => "state",
            RegionKind::Params => "params",
            RegionKind::Queue => "queue",
            RegionKind::Control => "control",
            RegionKind::Output => "output",
            RegionKind::Local | RegionKind::Arguments | RegionKind::Input | RegionKind::Constant => continue,
        };
        if let Home::State(offset) = region.home {
            regions.insert(offset, (&region.name, kind, region.size));
        }
    }
    let mut table =
        Table::new("Memory by region", &[("region", Name), ("kind", Words), ("offset", Figure), ("bytes", Figure)]);
    for (offset, (name, kind, size)) in &regions {
        table.row(None, &[name, kind, offset, size]);
    }
    let rest = size - regions.values().map(|&(_, _, size)| size).sum::<u32>();
    if rest > 0 {
        table.row(None, &[&"locals and padding", &"", &"", &rest]);
    }
    table
}

fn traffic(stages: &Stages, core: &l1::Core) -> Table {
    let program = stages.l1;
    let line = |declaration: &l1::Declaration| stages.line(declaration.span);
    let mut messages: BTreeMap<RoutineId, [u32; 2]> = BTreeMap::new();
    for (column, phase) in [&core.step, &core.finally].into_iter().enumerate() {
        for stage in &phase.stages {
            if let Work::Actor { inbox, .. } = &stage.work {
                inbox.iter().for_each(|delivery| messages.entry(delivery.handler).or_default()[column] = delivery.most);
            }
        }
    }
    let columns = &[("to", Name), ("of", Words), ("a step", Figure), ("in finally", Figure)];
    let mut table = Table::new("Messages and records, at most", columns);
    for (handler, [step, finally]) in messages {
        table.row(line(&program[handler].declaration), &[&program.routine_name(handler), &"messages", &step, &finally]);
    }
    for written in &core.writes {
        let declaration = &program[written.stream].declaration;
        table.row(line(declaration), &[&declaration.name, &"records", &written.per_step, &written.in_finish]);
    }
    if let Some(output) = core.output {
        table.row(None, &[&"output", &"values", &output.per_step, &output.in_finish]);
    }
    table
}
