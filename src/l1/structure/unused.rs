//! Warnings of actors and handlers that never run.

use index_vec::{IndexVec, index_vec};

use crate::diagnostic::Diagnostic;
use crate::l1::errors::MAX_DIAGNOSTICS;
use crate::l1::{ActorId, Item, Node, Program, RoutineId, StatementKind};

/// For a program that has passed the checks.
pub fn warnings(program: &Program) -> Vec<Diagnostic> {
    let staged = program.staged(program.pipelines.indices());
    let mut is_sent: IndexVec<RoutineId, bool> = index_vec![false; program.routines.len()];
    for statement in program.statements.all() {
        if let StatementKind::Forward(handler, _) = statement.kind {
            is_sent[handler] = true;
        }
    }
    let mut warnings = Vec::new();
    for (id, actor) in program.actors.iter_enumerated() {
        if !staged.contains(&Node::Actor(id)) && actor.initially.is_none() && actor.finally.is_none() {
            let message = format!("{} never runs", program.the(Item::Actor(id)));
            warnings.push(Diagnostic::warning("unused", actor.declaration.span, message).label("it is in no pipeline"));
        } else {
            let unsent = actor.handlers.iter().filter(|&&handler| !is_sent[handler]);
            let unsent = unsent.filter(|&&handler| !program[handler].declaration.name.starts_with('_'));
            warnings.extend(unsent.take(MAX_DIAGNOSTICS).map(|&handler| never_sent(program, id, handler)));
        }
        if warnings.len() >= MAX_DIAGNOSTICS {
            break;
        }
    }
    warnings
}

fn never_sent(program: &Program, actor: ActorId, handler: RoutineId) -> Diagnostic {
    let (actor, declaration) = (program.name(Item::Actor(actor)), &program[handler].declaration);
    let name = &declaration.name;
    let is_stream = program.streams.iter().any(|stream| stream.declaration.name == *name);
    let warning = Diagnostic::warning("unused", declaration.span, format!("nothing sends `{name}` to `{actor}`"));
    warning.label("this handler never runs").help(match &*name.to_lowercase() {
        _ if is_stream => format!("to handle the records of the stream, write `on each {name}`"),
        "start" | "init" => "code that runs before the first step stands in `initially { … }`".into(),
        "end" | "finish" => "code that runs after the last step stands in `finally { … }`".into(),
        _ => format!("send it with `forward({actor}, {name}(…))`, or remove it"),
    })
}
