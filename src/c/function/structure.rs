//! Loops and `if`s from a reducible graph, after Ramsey's "Beyond Relooper" (2022).
//!
//! A block with one way in stands where that branches to it. Any other follows the code of its immediate dominator, or
//! the loop that it leaves. An edge then needs no word, or `break` or `continue`, or in the last resort `goto`.

use index_vec::{IndexVec, index_vec};

use crate::l0::analysis::{Cfg, Dominators, Loops};
use crate::l0::{Block, Edge, Function, Terminator};

/// C99 promises 127 levels of blocks, and counts each `if` and its body as one each.
const MAX_NESTING: usize = 48;

pub struct Skeleton {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Skeleton {
    pub fn new(function: &Function) -> Skeleton {
        let cfg = Cfg::new(function);
        Skeleton { dominators: Dominators::new(&cfg), loops: Loops::new(&cfg), cfg }
    }

    /// Whether a block is within every loop that another is.
    pub fn is_in_loop_of(&self, block: Block, other: Block) -> bool {
        self.loops.innermost[other].is_none_or(|id| self.loops.contains(id, block))
    }

    pub fn has_one_way_in(&self, block: Block) -> bool {
        self.cfg.predecessors[block].iter().filter(|&&from| !self.cfg.is_back_edge(from, block)).count() == 1
    }
}

pub enum Construct<'a> {
    Instructions(Block),
    /// Declares the block's parameters.
    Parameters(Block),
    /// Assigns the target's parameters, or declares them with their values. The block is that of the terminator.
    Arguments {
        from: Block,
        edge: &'a Edge,
        declares: bool,
    },
    /// `then` runs if the condition of the block's branch has that truth.
    If {
        block: Block,
        truth: bool,
        then: Vec<Construct<'a>>,
        otherwise: Vec<Construct<'a>>,
    },
    Loop(Vec<Construct<'a>>),
    Label(Block),
    Goto(Block),
    Break,
    Continue,
    /// The block's return or tail call.
    Return(Block),
}

/// What comes after some code.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// The block that its end leads to.
    next: Option<Block>,
    /// Those that `continue` and `break` lead to.
    header: Option<Block>,
    exit: Option<Block>,
}

#[derive(Default)]
struct Sequence<'a> {
    nodes: Vec<Construct<'a>>,
    nesting: usize,
}

impl Sequence<'_> {
    fn ends_in_jump(&self) -> bool {
        matches!(
            self.nodes.last(),
            Some(Construct::Goto(_) | Construct::Break | Construct::Continue | Construct::Return(_))
        )
    }
}

/// A function's statements, and for each block whether a `goto` names it. `assigns` tells whether an edge gives some
/// variable a value.
pub fn structure<'a>(
    function: &'a Function,
    graph: &Skeleton,
    assigns: &dyn Fn(&Edge) -> bool,
) -> (Vec<Construct<'a>>, IndexVec<Block, bool>) {
    let (Skeleton { cfg, dominators, loops }, count) = (graph, function.blocks.len());
    let mut builder = Structurer {
        function,
        cfg,
        assigns,
        after_block: index_vec![Vec::new(); count],
        after_loop: index_vec![Vec::new(); count],
        is_nested: index_vec![false; count],
        is_labelled: index_vec![false; count],
    };
    for &block in &cfg.order {
        let Some(parent) = dominators.parent(block) else { continue };
        let has_one_way_in = graph.has_one_way_in(block);
        let only_returns = function[block].insts.is_empty() && function[block].terminator.edges().is_empty();
        match loops.around(parent).take_while(|&id| !loops.contains(id, block)).last() {
            Some(left) if !(has_one_way_in && only_returns) => builder.after_loop[loops.all[left].header].push(block),
            _ if has_one_way_in => builder.is_nested[block] = true,
            _ => builder.after_block[parent].push(block),
        }
    }
    let mut body = Sequence::default();
    builder.region(Block::ENTRY, Surroundings::default(), &mut body);
    (body.nodes, builder.is_labelled)
}

struct Structurer<'a, 'g> {
    function: &'a Function,
    cfg: &'g Cfg,
    assigns: &'g dyn Fn(&Edge) -> bool,
    /// The blocks that follow each block's code, and the loop that it heads.
    after_block: IndexVec<Block, Vec<Block>>,
    after_loop: IndexVec<Block, Vec<Block>>,
    is_nested: IndexVec<Block, bool>,
    is_labelled: IndexVec<Block, bool>,
}

impl<'a> Structurer<'a, '_> {
    /// Appends a block and all that it dominates.
    fn region(&mut self, first: Block, around: Surroundings, out: &mut Sequence<'a>) {
        // A long function is a long chain of blocks, which recursion could not follow.
        let mut pending = vec![first];
        while let Some(block) = pending.pop() {
            out.nodes.push(Construct::Label(block));
            if self.cfg.is_loop_header(block) {
                self.schedule_followers(&self.after_loop[block], &mut pending, out);
                let exit = pending.last().copied().or(around.next);
                let inside = Surroundings { next: Some(block), header: Some(block), exit };
                let (mut body, mut within) = (Sequence::default(), Vec::new());
                self.block(block, inside, &mut within, &mut body);
                while let Some(block) = within.pop() {
                    self.region(
                        block,
                        Surroundings { next: within.last().copied().or(inside.next), ..inside },
                        &mut body,
                    );
                }
                out.nesting = out.nesting.max(body.nesting + 1);
                out.nodes.push(Construct::Loop(body.nodes));
            } else {
                self.block(block, around, &mut pending, out);
            }
        }
    }

    fn schedule_followers(&self, followers: &[Block], pending: &mut Vec<Block>, out: &mut Sequence<'a>) {
        out.nodes.extend(followers.iter().copied().map(Construct::Parameters));
        pending.extend(followers.iter().rev());
    }

    /// Appends a block and what is nested in it, and leaves what follows it pending.
    fn block(&mut self, block: Block, around: Surroundings, pending: &mut Vec<Block>, out: &mut Sequence<'a>) {
        out.nodes.push(Construct::Instructions(block));
        self.schedule_followers(&self.after_block[block], pending, out);
        let around = Surroundings { next: pending.last().copied().or(around.next), ..around };
        match &self.function[block].terminator {
            Terminator::Jump(edge) => pending.extend(self.transfer(block, edge, around, out)),
            Terminator::Branch { edges, .. } => {
                let arms = edges.each_ref().map(|edge| {
                    let mut arm = Sequence::default();
                    if let Some(nested) = self.transfer(block, edge, around, &mut arm) {
                        self.region(nested, around, &mut arm);
                    }
                    arm
                });
                self.branch(block, arms, around, out);
            }
            Terminator::Return(_) | Terminator::TailCall(..) => out.nodes.push(Construct::Return(block)),
        }
    }

    /// Follows an edge. Gives its target if that is to stand here.
    fn transfer(&mut self, from: Block, edge: &'a Edge, around: Surroundings, out: &mut Sequence<'a>) -> Option<Block> {
        let is_nested = self.is_nested[edge.target] && !self.cfg.is_back_edge(from, edge.target);
        if (self.assigns)(edge) {
            out.nodes.push(Construct::Arguments { from, edge, declares: is_nested });
        }
        if !is_nested && around.next != Some(edge.target) {
            out.nodes.push(self.jump(edge.target, around));
        }
        is_nested.then_some(edge.target)
    }

    fn jump(&mut self, target: Block, around: Surroundings) -> Construct<'a> {
        if around.header == Some(target) {
            Construct::Continue
        } else if around.exit == Some(target) {
            Construct::Break
        } else {
            self.is_labelled[target] = true;
            Construct::Goto(target)
        }
    }

    fn branch(&mut self, block: Block, mut arms: [Sequence<'a>; 2], around: Surroundings, out: &mut Sequence<'a>) {
        let size = |arm: &Sequence| (arm.nesting, arm.nodes.len());
        let lesser = usize::from(size(&arms[1]) < size(&arms[0]));
        if let Some(next) =
            around.next.filter(|_| arms[1 - lesser].nesting >= MAX_NESTING && !arms[lesser].ends_in_jump())
        {
            arms[lesser].nodes.push(self.jump(next, around));
        }
        // An arm that leaves needs no `else`.
        let leaving = [lesser, 1 - lesser].into_iter().find(|&side| arms[side].ends_in_jump());
        let first = leaving.unwrap_or(usize::from(arms[0].nodes.is_empty()));
        arms.swap(0, first);
        let [then, mut rest] = arms;
        let otherwise = if leaving.is_some() { Sequence::default() } else { std::mem::take(&mut rest) };
        out.nesting = out.nesting.max(then.nesting.max(otherwise.nesting) + 1).max(rest.nesting);
        out.nodes.push(Construct::If { block, truth: first == 0, then: then.nodes, otherwise: otherwise.nodes });
        out.nodes.append(&mut rest.nodes);
    }
}
