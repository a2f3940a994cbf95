//! The schedule of a core, and what the gates established about the program.

use super::Stages;
use super::table::Style::{Figure, Name, Words};
use super::table::Table;
use crate::diagnostic::counted;
use crate::l0::{Function, Op, Unit};
use crate::l1::{
    Actor, ActorId, Clock, ClockStream, Core, CoreId, Item, Phase, Program, Reads, RoutineId, RoutineKind, Stage,
    Stream, Value, Work,
};

pub fn schedule(stages: &Stages, id: CoreId) -> Table {
    let (program, core) = (stages.l1, &stages.l1[id]);
    let mut table =
        Table::new(title(program, core), &[("when", Words), ("order", Figure), ("stage", Name), ("runs", Name)]);
    let own = |word: &str, routine: fn(&Actor) -> Option<RoutineId>| {
        let row = |&actor: &ActorId| {
            let span = program[routine(&program[actor])?].declaration.span;
            Some((span, &*program[actor].declaration.name, word.to_owned()))
        };
        Vec::from_iter(core.actors.iter().filter_map(row))
    };
    let phase = |phase: &Phase, is_step| {
        let row = |stage: &Stage| {
            let (name, work) = describe(program, core, &stage.work, is_step);
            (stage.span, name, work)
        };
        Vec::from_iter(phase.stages.iter().map(row))
    };
    let periods = [
        ("initially", own("initially", |actor| actor.initially)),
        ("each step", phase(&core.step, true)),
        ("finally", [phase(&core.finally, false), own("finally", |actor| actor.finally)].concat()),
    ];
    for (when, rows) in periods {
        for (order, (span, stage, work)) in (1..).zip(rows) {
            table.row(stages.line(span), &[&when, &order, &stage, &work]);
        }
    }
    table
}

fn title(program: &Program, core: &Core) -> String {
    let clocks = match &core.clock {
        &Clock::Steps(steps) => return format!("Schedule: {}", counted(steps as usize, "step")),
        Clock::Per(clocks) => clocks,
    };
    let names = Vec::from_iter(clocks.iter().map(|clock| with_period(program, &program[clock.stream])));
    let key = clocks[0].by.map(|field| &program[clocks[0].stream].fields[field as usize].declaration.name);
    let order = key.map(|key| format!(", by {key}")).unwrap_or_default();
    format!("Schedule: a step for each record of {}{order}", names.join(", "))
}

/// A stream's name, and for a timer how often it ticks.
fn with_period(program: &Program, stream: &Stream) -> String {
    let Some(period) = stream.period else { return stream.declaration.name.to_string() };
    format!(
        "{} every {}",
        stream.declaration.name,
        program.value_text(&Value::Scalar(period), stream.fields[0].ty.distance())
    )
}

/// A stage's name, and what it runs.
fn describe<'a>(program: &'a Program, core: &Core, work: &Work, is_step: bool) -> (&'a str, String) {
    match *work {
        Work::Leaf(leaf) => {
            let is_read = |clock: &&ClockStream| matches!(&program[leaf].kind, RoutineKind::Leaf { reads } if reads.contains(&Reads::Stream(clock.stream)));
            let only = core.clock.streams().iter().find(is_read).filter(|_| core.clock.streams().len() > 1);
            let only = only.map(|clock| format!(", for {}", program[clock.stream].declaration.name));
            (&program[leaf].declaration.name, format!("process{}", only.unwrap_or_default()))
        }
        Work::Actor { actor, ref inbox, .. } => {
            let clocks = program[actor].each.iter().filter(|_| is_step);
            let each = clocks.map(|&(stream, _)| format!("on each {}", program[stream].declaration.name));
            let handlers = inbox.iter().map(|it| format!("on {}", program[it.handler].declaration.name));
            (&program[actor].declaration.name, Vec::from_iter(each.chain(handlers)).join(", "))
        }
    }
}

fn gate(title: &str, rows: &[(&str, &str, String)]) -> Table {
    let mut table = Table::new(title, &[("check", Name), ("what holds", Words), ("over", Words)]);
    rows.iter().for_each(|(check, claim, extent)| table.row(None, &[check, claim, extent]));
    table
}

pub fn gates(stages: &Stages) -> [Table; 4] {
    let functions = stages.code.cores.iter().flatten();
    let relocations: usize = functions.clone().map(|function| function.relocations.len()).sum();
    let bytes: usize = functions.clone().map(|function| function.bytes.len()).sum();
    let object = [
        (
            "symbols",
            "The object, read back, exports the C API and nothing else.",
            counted(functions.count(), "function"),
        ),
        ("sections", "Only the code is executable, and the stack is not.", counted(bytes, "byte")),
        ("relocations", "Each lies in its section and names a symbol.", counted(relocations, "reference")),
    ];
    [
        l1_gate(stages),
        l0_gate("After emission: L0", stages.emitted),
        l0_gate("After optimisation: L0", stages.optimised),
        gate("After code generation: the object", &object),
    ]
}

fn l1_gate(stages: &Stages) -> Table {
    let program = stages.l1;
    let functions = program.items.iter().filter(|item| matches!(item, Item::Function(_))).count();
    let stage_count: usize = program.cores.iter().map(|core| core.step.stages.len() + core.finally.stages.len()).sum();
    let cores = || counted(program.cores.len(), "core");
    let rows = [
        ("name", "Every name resolves to one thing of the right kind.", counted(program.items.len(), "item")),
        ("type", "Types agree, and nothing converts implicitly.", counted(program.exprs.len(), "expression")),
        ("constant", "Constants, lengths and loop bounds have values.", counted(program.constants.len(), "constant")),
        ("recursion", "No chain of calls comes back to its start.", counted(functions, "function")),
        ("ownership", "Each actor, leaf, pipeline and stream has one core.", cores()),
        (
            "window",
            "Only listed leaves read, and none also sends to that actor.",
            counted(program.windows.len(), "window"),
        ),
        ("pipeline", "None has a stage twice, or a stream out of place.", counted(program.pipelines.len(), "pipeline")),
        ("conservation", "Every message is handled in the step that sends it.", counted(stage_count, "stage")),
        ("finiteness", "Stages and channels form no cycle.", cores()),
        ("limit", "Code, messages and memory are within their limits.", cores()),
    ];
    gate("After parsing: L1", &rows)
}

fn l0_gate(title: &str, unit: &Unit) -> Table {
    let functions = || unit.cores.iter().flat_map(|core| &core.functions);
    let ops = || functions().flat_map(|function: &Function| function.insts().map(|value| function[value].op));
    let blocks: usize = functions().map(|function| function.blocks.len()).sum();
    let regions: usize = unit.cores.iter().map(|core| core.regions.len()).sum();
    let accesses = ops().filter(|op| op.address().is_some()).count();
    let mut rows = vec![
        ("control flow", "Every target exists, and every block is reached.", counted(blocks, "block")),
        ("values", "Each is defined before its uses, with the type they need.", counted(ops().count(), "operation")),
        ("regions", "Each has a fixed size and a home.", counted(regions, "region")),
        ("accesses", "Each is within its region, and none writes what is read-only.", counted(accesses, "operation")),
    ];
    let queued = ops().filter(|op| matches!(op, Op::QueuePush(_) | Op::QueuePop(_) | Op::Emit(_))).count();
    if queued > 0 {
        rows.push(("queues", "No queue or output can overflow.", counted(queued, "operation")));
    }
    gate(title, &rows)
}
