//! The blocks of a machine function, and their order.
//!
//! An L0 block becomes a body, then a block for each further test of a condition that is split, and a block for each
//! edge on which moves may be needed.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::backend::flow::ControlFlow;
use crate::backend::mir;
use crate::l0::analysis::{Loop, LoopId};
use crate::l0::{Bias, Block, Function, Op, Terminator, Value};
use crate::scalar::{BinaryOp, UnaryOp};
use crate::target::OptLevel;

/// A condition is split into at most this many jumps.
const MAX_TESTS: usize = 6;

/// A function's machine blocks, as far as they are known before selection.
pub struct BlockPlan {
    pub pieces: Vec<Piece>,
    pub blocks: Vec<mir::BlockData>,
    pub loops: Vec<mir::Loop>,
}

/// One machine block.
#[derive(Clone, Copy)]
pub struct Piece {
    pub block: Block,
    /// Whether it holds the block's instructions.
    pub is_body: bool,
    pub end: End,
}

#[derive(Clone, Copy)]
pub enum End {
    /// Takes the block's edge with this index.
    Edge(usize),
    /// Goes to its first successor if the value is `true`, or with `negated`, if it is `false`.
    Test {
        value: Value,
        negated: bool,
    },
    Leave,
}

/// A successor, before all pieces have their places.
#[derive(Clone, Copy)]
enum Successor {
    Body(Block),
    NextPiece,
    /// The edge block with this number.
    Edge(usize),
}

struct EdgeBlock {
    number: usize,
    from: Block,
    index: usize,
}

struct BlockPlanner<'a> {
    function: &'a Function,
    level: OptLevel,
    splits_conditions: bool,
    flow: &'a ControlFlow,
    pieces: Vec<Piece>,
    blocks: Vec<mir::BlockData>,
    targets: Vec<SmallVec<[Successor; 2]>>,
    body_places: IndexVec<Block, usize>,
    edge_places: Vec<usize>,
    /// Edges that leave a loop. They stand just before their targets, so that loops stay whole.
    exits: FxHashMap<Block, Vec<EdgeBlock>>,
    is_cold: IndexVec<Block, bool>,
}

impl BlockPlan {
    pub fn new(function: &Function, flow: &ControlFlow, level: OptLevel, splits_conditions: bool) -> BlockPlan {
        let capacity = flow.order.len() * 3 / 2;
        let mut planner = BlockPlanner {
            function,
            level,
            splits_conditions,
            flow,
            pieces: Vec::with_capacity(capacity),
            blocks: Vec::with_capacity(capacity),
            targets: Vec::with_capacity(capacity),
            body_places: index_vec![0; function.blocks.len()],
            edge_places: Vec::new(),
            exits: FxHashMap::default(),
            is_cold: index_vec![level.is_optimised(); function.blocks.len()],
        };
        let mut ends = index_vec![0; function.blocks.len()];
        for &block in &flow.order {
            planner.add_block(block);
            ends[block] = planner.blocks.len();
        }
        planner.link();
        let loops = planner.loops(&ends);
        for (id, data) in loops.iter().enumerate().rev() {
            planner.blocks[data.blocks.clone()].iter_mut().for_each(|block| block.in_loop = Some(id as u32));
        }
        BlockPlan { pieces: planner.pieces, blocks: planner.blocks, loops }
    }
}

/// Conditions of which any one makes `condition` equal `outcome`, each with whether it is negated.
pub fn alternatives(function: &Function, condition: Value, outcome: bool) -> SmallVec<[(Value, bool); MAX_TESTS]> {
    let mut found = SmallVec::new();
    let mut pending: SmallVec<[(Value, bool); MAX_TESTS]> = smallvec![(condition, !outcome)];
    while let Some((value, negated)) = pending.pop() {
        let inst = &function[value];
        let either = if negated { BinaryOp::And } else { BinaryOp::Or };
        match inst.op {
            Op::Unary(UnaryOp::Not) => pending.push((inst.args[0], !negated)),
            Op::Binary(op) if op == either && found.len() + pending.len() + 2 <= MAX_TESTS => {
                pending.extend([(inst.args[1], negated), (inst.args[0], negated)]);
            }
            _ => found.push((value, negated)),
        }
    }
    found
}

impl BlockPlanner<'_> {
    fn push(&mut self, piece: Piece, is_cold: bool, targets: &[Successor]) {
        let share = match (piece.end, &self.function[piece.block].terminator) {
            (End::Edge(0), Terminator::Branch { bias, .. }) => bias.probability(),
            (End::Edge(_), Terminator::Branch { bias, .. }) => bias.reversed().probability(),
            _ => 1.0,
        };
        let frequency = share * self.flow.frequencies[piece.block];
        self.pieces.push(piece);
        self.blocks.push(mir::BlockData { is_cold, frequency, ..Default::default() });
        self.targets.push(SmallVec::from_slice(targets));
    }

    fn is_cold_edge(&self, block: Block, index: usize) -> bool {
        self.is_cold[block]
            || match &self.function[block].terminator {
                // Every loop is left in the end, so what follows it is not cold.
                Terminator::Branch { edges, bias, .. } if self.level.is_optimised() => {
                    *bias == [Bias::Unlikely, Bias::Likely][index] && !self.flow.leaves_loop(block, edges[index].target)
                }
                _ => false,
            }
    }

    fn add_edge(&mut self, EdgeBlock { number, from: block, index }: EdgeBlock) {
        self.edge_places[number] = self.blocks.len();
        let target = Successor::Body(self.function[block].terminator.edges()[index].target);
        self.push(Piece { block, is_body: false, end: End::Edge(index) }, self.is_cold_edge(block, index), &[target]);
    }

    fn add_block(&mut self, block: Block) {
        let function = self.function;
        for edge in self.exits.remove(&block).unwrap_or_default() {
            self.add_edge(edge);
        }
        self.is_cold[block] &= block != Block::ENTRY;
        self.body_places[block] = self.blocks.len();
        let terminator = &function[block].terminator;
        for (index, edge) in terminator.edges().iter().enumerate() {
            if !self.flow.cfg.is_back_edge(block, edge.target) {
                self.is_cold[edge.target] &= self.is_cold_edge(block, index);
            }
        }
        let (body, is_cold) = (|end| Piece { block, is_body: true, end }, self.is_cold[block]);
        match terminator {
            Terminator::Jump(edge) => self.push(body(End::Edge(0)), is_cold, &[Successor::Body(edge.target)]),
            Terminator::Branch { condition, bias, .. } => self.add_branch(block, *condition, *bias),
            Terminator::Return(_) | Terminator::TailCall(..) => self.push(body(End::Leave), is_cold, &[]),
        }
    }

    /// A compound condition becomes several jumps if each of them is seldom taken, or the target prefers that.
    fn add_branch(&mut self, block: Block, condition: Value, bias: Bias) {
        let edges = self.function[block].terminator.edges();
        let (tests, taken) = match bias {
            Bias::Likely => (alternatives(self.function, condition, false), 1),
            Bias::Unlikely => (alternatives(self.function, condition, true), 0),
            Bias::Unknown | Bias::Erratic if self.splits_conditions => {
                let [failures, successes] =
                    [false, true].map(|outcome| alternatives(self.function, condition, outcome));
                if failures.len() > successes.len() { (failures, 1) } else { (successes, 0) }
            }
            Bias::Unknown | Bias::Erratic => (smallvec![(condition, false)], 0),
        };
        let mut edge_blocks = SmallVec::<[EdgeBlock; 2]>::new();
        for (position, &(value, negated)) in tests.iter().enumerate() {
            let mut target = |index: usize| {
                let edge = &edges[index];
                let is_shared = self.flow.cfg.predecessors[edge.target].len() > 1 || index == taken && tests.len() > 1;
                if !is_shared && edge.args.is_empty() {
                    return Successor::Body(edge.target);
                }
                let number = self.edge_places.len();
                self.edge_places.push(0);
                edge_blocks.push(EdgeBlock { number, from: block, index });
                Successor::Edge(number)
            };
            let targets =
                [target(taken), if position + 1 == tests.len() { target(1 - taken) } else { Successor::NextPiece }];
            let piece = Piece { block, is_body: position == 0, end: End::Test { value, negated } };
            self.push(piece, self.is_cold[block], &targets);
        }
        for edge in edge_blocks {
            let target = edges[edge.index].target;
            if self.flow.leaves_loop(block, target) && !self.flow.cfg.is_back_edge(block, target) {
                self.exits.entry(target).or_default().push(edge);
            } else {
                self.add_edge(edge);
            }
        }
    }

    fn link(&mut self) {
        for (from, targets) in self.targets.iter().enumerate() {
            for &target in targets {
                let to = match target {
                    Successor::Body(block) => self.body_places[block],
                    Successor::NextPiece => from + 1,
                    Successor::Edge(number) => self.edge_places[number],
                };
                self.blocks[from].successors.push(regalloc2::Block::new(to));
                self.blocks[to].predecessors.push(regalloc2::Block::new(from));
            }
        }
    }

    fn loops(&self, ends: &IndexVec<Block, usize>) -> Vec<mir::Loop> {
        let loops = &self.flow.loops;
        let describe = |(id, data): (LoopId, &Loop)| mir::Loop {
            blocks: self.body_places[data.header]..data.blocks.iter().map(|&block| ends[block]).max().unwrap_or(0),
            parent: data.parent.map(LoopId::index),
            is_innermost: loops.is_innermost(id),
        };
        loops.all.iter_enumerated().map(describe).collect()
    }
}
