//! Order and cycles in the graphs of constants, calls, stages and channels, without recursion.

use super::errors::MAX_DIAGNOSTICS;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// One node names another at `span`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub span: Span,
}

pub struct Graph {
    edges: Vec<Edge>,
    /// Where the edges of each node start, and then where the last ones end.
    starts: Vec<usize>,
}

/// Edges, each of which begins where the last ends.
pub struct Cycle(Vec<Edge>);

impl Graph {
    pub fn new(nodes: usize, mut edges: Vec<Edge>) -> Graph {
        edges.sort_by_key(|edge| edge.from);
        let mut starts = vec![0; nodes + 1];
        for edge in &edges {
            starts[edge.from + 1] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        Graph { edges, starts }
    }

    pub fn edges_from(&self, node: usize) -> &[Edge] {
        &self.edges[self.starts[node]..self.starts[node + 1]]
    }

    /// Every node, after those that it has edges to, but for edges that close a cycle. No two of the cycles start at
    /// the same node.
    pub fn post_order(&self) -> (Vec<usize>, Vec<Cycle>) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            /// On the path, at this depth.
            Open(usize),
            Done,
        }
        let mut visits = vec![Visit::New; self.starts.len() - 1];
        let (mut order, mut cycles) = (Vec::with_capacity(visits.len()), Vec::new());
        // Each node on the path, with how many of its edges have been taken.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for root in 0..visits.len() {
            if visits[root] == Visit::New {
                visits[root] = Visit::Open(0);
                path.push((root, 0));
            }
            while let Some((node, taken)) = path.last_mut() {
                let Some(edge) = self.edges_from(*node).get(*taken) else {
                    visits[*node] = Visit::Done;
                    order.push(*node);
                    path.pop();
                    continue;
                };
                *taken += 1;
                match visits[edge.to] {
                    Visit::New => {
                        visits[edge.to] = Visit::Open(path.len());
                        path.push((edge.to, 0));
                    }
                    Visit::Open(depth) if cycles.len() < MAX_DIAGNOSTICS => {
                        visits[edge.to] = Visit::Done;
                        let edges = path[depth..].iter().map(|&(node, taken)| self.edges_from(node)[taken - 1]);
                        cycles.push(Cycle(edges.collect()));
                    }
                    _ => {}
                }
            }
        }
        (order, cycles)
    }
}

impl Cycle {
    pub fn first(&self) -> Edge {
        self.0[0]
    }

    /// Shows the path in an error that stands at its first edge. `verb` is what an edge means, such as "calls".
    pub fn explain<'a>(&self, error: Diagnostic, verb: &str, name: impl Fn(usize) -> &'a str) -> Diagnostic {
        const MAX_LABELLED: usize = 4;
        const MAX_NAMED: usize = 8;
        let words = |edge: &Edge| format!("`{}` {verb} `{}`", name(edge.from), name(edge.to));
        let [first, rest @ ..] = &self.0[..] else { return error };
        if rest.is_empty() {
            return error;
        }
        let mut path: Vec<String> = self.0.iter().take(MAX_NAMED).map(|edge| name(edge.from).to_owned()).collect();
        if self.0.len() > MAX_NAMED {
            path.push(format!("({} more)", self.0.len() - MAX_NAMED));
        }
        let error = error.label(words(first)).note(format!("the cycle is {} -> {}", path.join(" -> "), path[0]));
        rest.iter().take(MAX_LABELLED - 1).fold(error, |error, edge| error.also(edge.span, words(edge)))
    }
}
