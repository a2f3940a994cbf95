//! Copies blocks within a function.

use rustc_hash::FxHashMap;

use crate::l0::{Block, BlockData, Function, Op, Value};

/// Makes copies of some blocks of a function in the same function. What they use from outside is shared.
#[derive(Default)]
pub struct Copier {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Copier {
    /// Copies `blocks`, in which every definition comes before its uses. Edges between them join the copies.
    pub fn copy(function: &mut Function, blocks: &[Block]) -> Copier {
        let mut copier = Copier::default();
        for &block in blocks {
            copier.blocks.insert(block, function.add_block(function[block].label, function[block].origin));
        }
        for &block in blocks {
            let BlockData { mut params, mut insts, mut terminator, label, origin } = function[block].clone();
            for value in params.iter_mut().chain(&mut insts) {
                let mut inst = function[*value].clone();
                debug_assert!(!matches!(inst.op, Op::OnFault(_)), "a fault exit belongs to one instruction");
                inst.args.iter_mut().for_each(|arg| *arg = copier.value(*arg));
                let copy = function.values.push(inst);
                copier.values.insert(std::mem::replace(value, copy), copy);
            }
            terminator.map_values(|value| copier.value(value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.target = copier.block(edge.target));
            function[copier.block(block)] = BlockData { params, insts, terminator, label, origin };
        }
        copier
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }
}
