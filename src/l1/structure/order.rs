//! The order in which the stages of a phase run, and the cycles that would leave them without one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Check, Diagnostic};
use crate::l1::errors::Errors;
use crate::l1::graph::{Edge, Graph};
use crate::l1::{Node, Phase, Program};
use crate::source::Span;

pub struct Order {
    /// Each with its name in the first pipeline that mentions it.
    pub stages: Vec<(Node, Span)>,
    places: FxHashMap<Node, usize>,
    has_cycle: bool,
}

impl Order {
    pub fn of(program: &Program, phase: &Phase, errors: &mut Errors) -> Order {
        let mentions = Mentions::of(program, phase);
        let graph = Graph::new(mentions.stages.len(), mentions.edges.clone());
        let mut order = mentions.order(&graph);
        let has_cycle = order.len() < mentions.stages.len();
        if has_cycle {
            order = mentions.report_cycles(program, &graph, errors);
        }
        let mut places = mentions.numbers;
        let stages: Vec<_> = order.into_iter().map(|number| mentions.stages[number]).collect();
        places.extend(stages.iter().enumerate().map(|(place, &(node, _))| (node, place)));
        Order { stages, places, has_cycle }
    }

    /// Whether the node runs after the stage in that place. With a cycle, any stage counts as later.
    pub fn is_after(&self, node: Node, place: usize) -> bool {
        self.places.get(&node).is_some_and(|&other| other > place || self.has_cycle)
    }

    /// Where a pipeline first mentions the node, if one does.
    pub fn span_of(&self, node: Node) -> Option<Span> {
        self.places.get(&node).map(|&place| self.stages[place].1)
    }
}

/// The stages of a phase, in the order in which its pipelines first mention them.
#[derive(Default)]
struct Mentions {
    stages: Vec<(Node, Span)>,
    numbers: FxHashMap<Node, usize>,
    /// From each stage to the next in a pipeline.
    edges: Vec<Edge>,
}

impl Mentions {
    fn of(program: &Program, phase: &Phase) -> Mentions {
        let mut mentions = Mentions::default();
        for &pipeline in &phase.pipelines {
            let mut previous = None;
            for &(node, span) in &program[pipeline].stages {
                // A stream at the end holds nothing up, and could only close a cycle that is one of channels.
                if previous.is_some() && matches!(node, Node::Stream(_)) {
                    break;
                }
                let to = *mentions.numbers.entry(node).or_insert(mentions.stages.len());
                if to == mentions.stages.len() {
                    mentions.stages.push((node, span));
                }
                mentions.edges.extend(previous.replace(to).map(|from| Edge { from, to, span }));
            }
        }
        mentions
    }

    /// Of the stages that may run next, the first one mentioned does. Those in or after a cycle are left out.
    fn order(&self, graph: &Graph) -> Vec<usize> {
        let mut waits_for = vec![0; self.stages.len()];
        for edge in &self.edges {
            waits_for[edge.to] += 1;
        }
        let mut ready: BinaryHeap<_> =
            (0..waits_for.len()).filter(|&stage| waits_for[stage] == 0).map(Reverse).collect();
        let mut order = Vec::with_capacity(waits_for.len());
        while let Some(Reverse(stage)) = ready.pop() {
            order.push(stage);
            for edge in graph.edges_from(stage) {
                waits_for[edge.to] -= 1;
                if waits_for[edge.to] == 0 {
                    ready.push(Reverse(edge.to));
                }
            }
        }
        order
    }

    /// Reports the cycles, and gives an order that ignores the edges which close them.
    fn report_cycles(&self, program: &Program, graph: &Graph, errors: &mut Errors) -> Vec<usize> {
        let (order, cycles) = graph.post_order();
        for cycle in cycles {
            let name = |stage: usize| program.name(self.stages[stage].0);
            let message = format!("the pipelines make `{}` run before itself", name(cycle.first().from));
            let error =
                cycle.explain(Diagnostic::error(Check::Finiteness, cycle.first().span, message), "runs before", name);
            errors.push(error.help("for feedback, let a leaf that stands before an actor read its window"));
        }
        order.into_iter().rev().collect()
    }
}
