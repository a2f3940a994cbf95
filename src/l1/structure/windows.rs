//! The check `window`, as far as it concerns whole leaves: who may read a window, and what a reader may not do.

use rustc_hash::FxHashSet;

use super::sends::Sends;
use super::{Owners, Wiring};
use crate::diagnostic::{Check, Diagnostic};
use crate::l1::errors::Errors;
use crate::l1::{Item, Program, Reads};

pub fn check(program: &Program, wiring: &Wiring, sends: &Sends, owners: &Owners, errors: &mut Errors) {
    let error = |span, message: String| Diagnostic::error(Check::Window, span, message);
    for &(window, leaf, span) in &wiring.readers {
        let (leaf, actor) = (Item::Leaf(leaf), Item::Actor(program[window].actor));
        if owners.of(leaf) != owners.of(actor) {
            let message = format!("the reader `{}` is in another core than {}", program.name(leaf), program.the(actor));
            errors
                .push(error(span, message).help("cores share nothing but channels: `emit` the values to a `channel`"));
        }
    }
    let readers: FxHashSet<_> = wiring.readers.iter().map(|&(window, leaf, _)| (window, leaf)).collect();
    for &(leaf, reads, span) in &wiring.reads {
        let Reads::Window(window) = reads else { continue };
        let (name, actor) = (program.name(Item::Leaf(leaf)), program[window].actor);
        if !readers.contains(&(window, leaf)) {
            let error = error(span, format!("`{name}` is not among the readers of `{}`", program.reads_name(reads)));
            let error = error.also(program[window].declaration.span, "declared here");
            errors.push(error.help(format!("add `{name}` to the window's `readers(…)`")));
        }
        if let Some(forward) = sends.to_actor(leaf, actor) {
            let actor = program.name(Item::Actor(actor));
            let error =
                error(forward, format!("the leaf `{name}` both reads a window of `{actor}` and forwards to it"));
            let error = error.label("it forwards here").also(span, "and reads here");
            errors.push(
                error.help("let the actor's handler use its own state, or send the message through another actor"),
            );
        }
    }
}
