//! The tools with which passes change functions.

mod builder;
mod cases;
mod copy;
mod evaluate;
mod fold;
mod fold_select;

pub use builder::Builder;
pub use cases::Cases;
pub use copy::Copier;
pub use evaluate::evaluate;
pub use fold::{are_opposite, identity};
use index_vec::{IndexVec, index_vec};

use crate::l0::analysis::Cfg;
use crate::l0::{Block, Function, Inst, Op, Role, Value};

/// Values that stand for others.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, None);
        }
        self.0[old.index()] = Some(new);
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value.index()) {
            value = next;
        }
        value
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply_to(&self, function: &mut Function, inst: Value) {
        function[inst].args.iter_mut().for_each(|arg| *arg = self.get(*arg));
    }

    /// Rewrites every use in the function.
    pub fn apply(&self, function: &mut Function) {
        if self.is_empty() {
            return;
        }
        for block in &mut function.blocks {
            for &inst in &block.insts {
                function.values[inst].args.iter_mut().for_each(|arg| *arg = self.get(*arg));
            }
            block.terminator.map_values(|value| self.get(value));
        }
    }
}

/// Offers `replace` each instruction of `blocks` that `wants` picks, with a builder that inserts before it. An
/// instruction for which it gives a value is dropped for that value. Returns whether any was.
pub fn rewrite(
    function: &mut Function,
    blocks: impl IntoIterator<Item = Block>,
    wants: impl Fn(&Inst) -> bool,
    mut replace: impl FnMut(&mut Builder, Value) -> Option<Value>,
) -> bool {
    let mut replacements = Replacements::default();
    let mut builder = Builder::new(function);
    for block in blocks {
        if !builder.function[block].insts.iter().any(|&inst| wants(&builder.function[inst])) {
            continue;
        }
        builder.block = block;
        for inst in std::mem::take(&mut builder.function[block].insts) {
            replacements.apply_to(builder.function, inst);
            builder.origin = builder.function[inst].origin;
            match wants(&builder.function[inst]).then(|| replace(&mut builder, inst)).flatten() {
                Some(new) => replacements.set(inst, new),
                None => builder.keep(inst),
            }
        }
    }
    replacements.apply(function);
    !replacements.is_empty()
}

/// Whether a function is source code that may run in every step, and so deserves the passes for speed.
pub fn is_hot(function: &Function) -> bool {
    matches!(function.role, Role::Step | Role::Routine(_))
}

/// The instructions that become machine code.
pub fn size(function: &Function, blocks: impl IntoIterator<Item = Block>) -> usize {
    let is_code = |&&inst: &&Value| !matches!(function[inst].op, Op::Bind(_) | Op::Within(_) | Op::Nop);
    blocks.into_iter().map(|block| function[block].insts.iter().filter(is_code).count() + 1).sum()
}

/// The block that defines each instruction and parameter.
pub fn defining_blocks(function: &Function) -> IndexVec<Value, Option<Block>> {
    let mut blocks = index_vec![None; function.values.len()];
    for (block, data) in function.blocks.iter_enumerated() {
        data.params.iter().chain(&data.insts).for_each(|&value| blocks[value] = Some(block));
    }
    blocks
}

/// Keeps just these blocks, in this order. No edge leads from them to another.
pub fn keep_blocks(function: &mut Function, order: &[Block]) {
    let mut renumbered = index_vec![Block::ENTRY; function.blocks.len()];
    order.iter().enumerate().for_each(|(new, &old)| renumbered[old] = Block::new(new));
    let mut old: IndexVec<Block, _> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    function.blocks = order.iter().filter_map(|&block| old[block].take()).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
        edge.target = renumbered[edge.target];
    }
}

/// Drops the blocks that nothing reaches.
pub fn drop_unreachable(function: &mut Function) {
    let order = Cfg::new(function).order;
    if order.len() < function.blocks.len() {
        keep_blocks(function, &order);
    }
}

/// What may replace a parameter that gets only this value. Canonical code is undefined only on edges.
pub fn as_operand(function: &mut Function, value: Value) -> Value {
    let is_barred = function[value].op == Op::Undefined && function.role != Role::Step;
    if is_barred { function.constant(function[value].ty, 0) } else { value }
}
