//! The part of `finiteness` that concerns clocks: no core waits for ever, and none ticks for ever.

use super::Owners;
use crate::diagnostic::{Check, Diagnostic};
use crate::l1::errors::Errors;
use crate::l1::graph::{Edge, Graph};
use crate::l1::{CoreId, Item, Program};

pub fn check(program: &Program, owners: &Owners, errors: &mut Errors) {
    for core in &program.cores {
        let streams = core.clock.streams();
        if !streams.is_empty() && streams.iter().all(|clock| program[clock.stream].period.is_some()) {
            let message = format!("only timers clock the core `{}`", core.declaration.name);
            let error = Diagnostic::error(Check::Finiteness, core.clock_span, message)
                .note("a timer ticks between the records of other streams, and never by itself");
            errors.push(error.help("add an input or a channel to the list"));
        }
    }
    // From the core that reads a channel to the one that writes it.
    let channels = program.streams.indices().filter_map(|stream| {
        let ((writer, _), (reader, span)) = (owners.writers[stream]?, owners.clocked[stream]?);
        Some(Edge { from: reader.index(), to: writer.index(), span })
    });
    let channels: Vec<Edge> = channels.collect();
    let name = |core| program.name(Item::Core(CoreId::new(core)));
    let (_, cycles) = Graph::new(program.cores.len(), channels.clone()).post_order();
    for cycle in &cycles {
        let message = format!("the core `{}` waits for its own records", name(cycle.first().from));
        let error = cycle.explain(Diagnostic::error(Check::Finiteness, cycle.first().span, message), "waits for", name);
        errors.push(error.help("channels run one way: for feedback, put the stages in one core and use a window"));
    }
    if cycles.is_empty() {
        for Edge { from, to, span } in redundant(program.cores.len(), channels) {
            let message = format!("channels join the cores `{}` and `{}` in two ways", name(to), name(from));
            let error = Diagnostic::error(Check::Finiteness, span, message)
                .label("the second way")
                .note("a core could wait for a record of one channel while the other is full");
            errors.push(error.help("send both kinds of record through one channel, or make the cores one"));
        }
    }
}

/// The edges whose ends the earlier ones already join, in any direction. This is union-find with path halving.
fn redundant(nodes: usize, mut edges: Vec<Edge>) -> Vec<Edge> {
    fn root(parents: &mut [usize], mut node: usize) -> usize {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    }
    let mut parents: Vec<usize> = (0..nodes).collect();
    edges.retain(|edge| {
        let (from, to) = (root(&mut parents, edge.from), root(&mut parents, edge.to));
        parents[from] = to;
        from == to
    });
    edges
}
