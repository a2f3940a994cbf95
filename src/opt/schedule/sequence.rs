//! Blocks that always run together, as a list of statements.

use index_vec::IndexVec;

use crate::l0::analysis::PostDominators;
use crate::l0::{Block, Function, Op, Terminator, Value};
use crate::opt::manager::Facts;
use crate::scalar::UnaryOp;

/// How many instructions back from a condition its source is looked for.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy)]
pub enum Statement {
    Inst(Value),
    /// A block's terminator, all that lies between that and the sequence's next block, and the parameters of that.
    Region {
        head: Block,
        join: Block,
    },
    /// The last block's terminator, which stays last.
    End(Block),
}

pub struct Sequence {
    pub blocks: Vec<Block>,
    pub statements: Vec<Statement>,
}

/// A block, and the later ones that run just when it does. In a loop no others count.
pub fn blocks(facts: &Facts, post_dominators: &PostDominators, first: Block) -> Vec<Block> {
    let is_outside_loops = |&block: &Block| facts.loops().innermost[block].is_none();
    if !is_outside_loops(&first) {
        return Vec::new();
    }
    let passed = post_dominators.from(first).take_while(|&block| facts.dominators().dominates(first, block));
    passed.filter(is_outside_loops).collect()
}

/// The value that a block's branch asks about, under any negations and comparisons with constants.
pub fn tested(function: &Function, block: Block) -> Option<Value> {
    let Terminator::Branch { condition, .. } = function[block].terminator else { return None };
    let source = |&value: &Value| match (function[value].op, &function[value].args[..]) {
        (Op::Unary(UnaryOp::Not) | Op::Convert, &[operand]) => Some(operand),
        (Op::Compare(_), &[left, right]) => function.as_constant(right).map(|_| left),
        _ => None,
    };
    std::iter::successors(Some(condition), source).take(MAX_DEPTH + 1).last()
}

/// Whether it is worth looking closer: one of the blocks tests what may be a constant, and not right after its join.
pub fn has_distant_test(function: &Function, blocks: &[Block], can_be_constant: &IndexVec<Value, bool>) -> bool {
    blocks.iter().skip(1).any(|&block| {
        let is_far = |value: Value| {
            let code = function[block].insts.iter().filter(|&&inst| !function[inst].is_marker());
            !function[block].params.contains(&value) || code.count() > MAX_DEPTH
        };
        tested(function, block).is_some_and(|value| can_be_constant[value] && is_far(value))
    })
}

impl Sequence {
    pub fn new(function: &Function, blocks: Vec<Block>) -> Sequence {
        let mut statements = Vec::new();
        for (position, &head) in blocks.iter().enumerate() {
            statements.extend(function[head].insts.iter().copied().map(Statement::Inst));
            let next = blocks.get(position + 1);
            statements.push(next.map_or(Statement::End(head), |&join| Statement::Region { head, join }));
        }
        Sequence { blocks, statements }
    }
}
