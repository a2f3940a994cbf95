//! The check `pipeline`, and the part of `conservation` that needs no schedule.

use rustc_hash::FxHashMap;

use super::sends::Sends;
use super::{Owners, Wiring};
use crate::diagnostic::{Check, Diagnostic};
use crate::l1::errors::Errors;
use crate::l1::{Block, ExprKind, Item, Node, Program, StatementKind};

pub fn check(program: &Program, owners: &Owners, errors: &mut Errors) {
    let error = |span, message: String| Diagnostic::error(Check::Pipeline, span, message);
    let mut last_seen = FxHashMap::default();
    for (id, pipeline) in program.pipelines.iter_enumerated() {
        let item = Item::Pipeline(id);
        for (index, &(node, span)) in pipeline.stages.iter().enumerate() {
            if let Some((_, first)) = last_seen.insert(node, (id, span)).filter(|&(other, _)| other == id) {
                let error = error(span, format!("`{}` is twice in {}", program.name(node), program.the(item)));
                let error = error.label("again here").also(first, "first here").note("a stage runs once in each step");
                errors.push(error.help("for feedback, let a leaf that stands before an actor read its window"));
            } else if let Node::Stream(stream) = node {
                let is_ours = |claim: Option<_>| claim.map(|(core, _)| core) == owners.of(item);
                let is_input = index == 0 && is_ours(owners.clocked[stream]);
                let is_output = index + 1 == pipeline.stages.len() && is_ours(owners.writers[stream]);
                if !is_input && !is_output {
                    let note = "a pipeline may begin with a stream that clocks its core, and end with one that its \
                                core writes";
                    errors.push(error(span, format!("{} cannot stand here", program.the(node))).note(note));
                }
            }
        }
    }
}

/// Every leaf runs, and does something.
pub fn check_leaves(program: &Program, wiring: &Wiring, sends: &Sends, errors: &mut Errors) {
    let staged = program.staged(program.pipelines.indices());
    for &leaf in program.cores.iter().flat_map(|core| &core.leaves) {
        let error = |what| {
            let message = format!("{} {what}", program.the(Item::Leaf(leaf)));
            Diagnostic::error(Check::Conservation, program[leaf].declaration.span, message)
        };
        if !staged.contains(&Node::Leaf(leaf)) {
            errors.push(
                error("is in no pipeline").label("it would never run").help("add it to a pipeline, or remove it"),
            );
        }
        if sends.from(leaf).is_empty() && !wiring.names_a_field[leaf] && !asserts(program, program[leaf].body) {
            errors.push(
                error("does nothing")
                    .help("a leaf must `forward`, `emit`, `assert`, or read a field of a record or window"),
            );
        }
    }
}

/// Whether the block has an `assert`, or a call of a function without a result, which is there to assert.
fn asserts(program: &Program, block: Block) -> bool {
    program[block].iter().any(|statement| match statement.kind {
        StatementKind::Assert(..) => true,
        StatementKind::Call(call) => !matches!(program[call].kind, ExprKind::CallExtern(..)),
        ref kind => {
            let mut found = false;
            program.each_block(kind, &mut |inner| found = found || asserts(program, inner));
            found
        }
    })
}

/// Every actor with an `on each` gets its turn in the step.
pub fn check_actors(program: &Program, errors: &mut Errors) {
    let staged = program.staged(program.cores.iter().flat_map(|core| &core.step.pipelines).copied());
    for (id, actor) in program.actors.iter_enumerated() {
        if let Some(&(_, each)) = actor.each.first().filter(|_| !staged.contains(&Node::Actor(id))) {
            let message = format!("{} is in no pipeline of the step", program.the(Item::Actor(id)));
            let error = Diagnostic::error(Check::Conservation, actor.declaration.span, message)
                .also(program[each].declaration.span, "so this would never run");
            errors.push(error.help(format!("add `{}` to one of its core's `pipelines`", actor.declaration.name)));
        }
    }
}
