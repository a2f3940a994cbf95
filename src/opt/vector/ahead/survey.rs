//! The analyses that a split rests on.

use index_vec::{IndexVec, index_vec};

use crate::l0::analysis::{Frequencies, PostDominators};
use crate::l0::{Block, Function, Value};
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::memory::Objects;
use crate::opt::vector::sources::Sources;
use crate::target::Cpu;

/// What is known of the step that is being split.
pub struct SplitSurvey<'a> {
    pub step: &'a Function,
    pub facts: Facts,
    pub objects: Objects,
    pub sources: Sources,
    pub post_dominators: PostDominators,
    pub frequencies: Frequencies,
    /// How often a step computes each value.
    pub shares: IndexVec<Value, f32>,
    /// The best processor that the front may be for.
    pub cpu: Cpu,
}

impl<'a> SplitSurvey<'a> {
    pub fn new(step: &'a Function, cpu: Cpu, context: &Context) -> Self {
        let mut facts = Facts::default();
        facts.provide(step, CONTROL_FLOW);
        let frequencies = Frequencies::new(step, facts.cfg(), facts.loops(), |_| None);
        SplitSurvey {
            step,
            objects: Objects::new(step, &context.regions),
            sources: Sources::new(step, &facts, &context.regions),
            post_dominators: PostDominators::new(step, facts.cfg()),
            shares: shares(step, &facts, &frequencies),
            frequencies,
            facts,
            cpu,
        }
    }

    /// The blocks whose running a block's branch decides.
    pub fn steered_by(&self, block: Block) -> impl Iterator<Item = Block> {
        let (meeting, edges) = (self.post_dominators.parent(block), self.step[block].terminator.edges().iter());
        edges.flat_map(move |edge| {
            self.post_dominators.from(edge.target).take_while(move |&later| Some(later) != meeting)
        })
    }
}

/// Pure work sinks to the last block that dominates its users, if that runs less often than its own.
fn shares(step: &Function, facts: &Facts, frequencies: &Frequencies) -> IndexVec<Value, f32> {
    let dominators = facts.dominators();
    let (mut shares, mut needed_in) = (index_vec![0.0; step.values.len()], index_vec![None; step.values.len()]);
    let need = |known: &mut Option<Block>, user: Block| {
        let mut above = dominators.from(known.unwrap_or(user));
        *known = above.find(|&block| dominators.dominates(block, user));
    };
    for &block in facts.cfg().order.iter().rev() {
        step[block].terminator.values().for_each(|used| need(&mut needed_in[used], block));
        for &value in step[block].insts.iter().rev().filter(|&&inst| !step[inst].is_marker()) {
            let may_sink = |&later: &Block| !step[value].has_effect() && frequencies[later] < frequencies[block];
            let home = needed_in[value].filter(may_sink).unwrap_or(block);
            shares[value] = frequencies[home];
            step[value].args.iter().for_each(|&arg| need(&mut needed_in[arg], home));
        }
        step[block].params.iter().for_each(|&param| shares[param] = frequencies[block]);
    }
    shares
}
