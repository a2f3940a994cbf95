//! Small changes to a copy of the function, and facts about its values, that the translation starts from.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::l0::analysis::{Cfg, Dominators};
use crate::l0::{Block, Function, Inst, Op, RegionId, Regions, Terminator, Value};
use crate::scalar::{self, BinaryOp, Bits, Scalar, UnaryOp};

/// The type that a load, store or fill has in memory.
pub fn accessed_scalar(function: &Function, inst: Value) -> Scalar {
    function[if function[inst].is_load() { inst } else { function[inst].args[0] }].ty.scalar
}

/// Leads each edge past the blocks that only jump, so that branches with the same outcome show it. The way into a loop
/// stays, as the place to declare its variables.
pub fn skip_empty_blocks(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &block in cfg.order.iter().rev() {
        let mut terminator = function[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let target = &function[edge.target];
            let is_empty = target.params.is_empty() && target.insts.iter().all(|&inst| function[inst].is_marker());
            if let (true, Terminator::Jump(onward)) = (is_empty, &target.terminator)
                && (!cfg.is_loop_header(onward.target) || cfg.is_back_edge(edge.target, onward.target))
            {
                *edge = onward.clone();
            }
        }
        function[block].terminator = terminator;
    }
}

/// Computes what has only constant operands, as is common at `-O0`. C compilers would warn of some of it, such as an
/// overflow that a check has already ruled out.
pub fn fold_constants(function: &mut Function, cfg: &Cfg) {
    for &block in &cfg.order {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&inst| {
            let Some(bits) = evaluate(function, inst) else { return function[inst].op != Op::Nop };
            function[inst].op = Op::Const(bits);
            function[inst].args.clear();
            false
        });
        function[block].insts = insts;
    }
}

fn evaluate(function: &Function, value: Value) -> Option<Bits> {
    let inst = &function[value];
    let (first, to) = (*inst.args.first()?, inst.ty.scalar);
    let (a, from) = (function.as_constant(first)?, function[first].ty.scalar);
    let b = || function.as_constant(inst.args[1]);
    match inst.op {
        Op::Imm | Op::Within(_) => Some(a),
        Op::Index(length) if a < length.into() => Some(a),
        Op::Convert => Some(scalar::convert(from, to, a)),
        Op::Unary(op) => scalar::unary(op, from, a).ok(),
        Op::Binary(op) if inst.can_fault() => scalar::binary(op, from, a, b()?).ok(),
        Op::Binary(op) => Some(scalar::binary(op, from, a, b()?).unwrap_or(0)),
        Op::Compare(comparison) => Some(scalar::compare(comparison, from, a, b()?).into()),
        _ => None,
    }
}

/// Drops the stores to those of these regions that nothing loads.
pub fn drop_unread(function: &mut Function, regions: impl Iterator<Item = RegionId>) {
    let mut unread: FxHashSet<RegionId> = regions.collect();
    for inst in function.insts() {
        if let Op::Load(address) = function[inst].op {
            unread.remove(&address.region);
        }
    }
    let is_needed = |op| !matches!(op, Op::Store(address) if unread.contains(&address.region));
    function.blocks.iter_mut().for_each(|block| block.insts.retain(|&inst| is_needed(function.values[inst].op)));
}

/// Whether a value is a constant float that is a power of two, or the negative of one.
pub fn is_power_of_two(function: &Function, value: Value) -> bool {
    function.as_constant(value).is_some_and(|bits| function[value].ty.scalar.to_float(bits).to_bits() << 12 == 0)
}

/// Whether each value can reach a sum without being rounded again on the way.
pub fn may_be_summed(function: &Function, regions: &Regions) -> IndexVec<Value, bool> {
    let mut may_be_summed = index_vec![false; function.values.len()];
    // Twice a value may become its sum with itself.
    let scales = |inst: &Inst| inst.args.iter().any(|&arg| is_power_of_two(function, arg));
    let passes_on = |inst: &Inst| match inst.op {
        Op::Binary(BinaryOp::Mul | BinaryOp::Div) => scales(inst),
        Op::Unary(UnaryOp::Sqrt) | Op::Compare(_) | Op::Bind(_) => false,
        Op::Store(address) => !regions[address.region].home.is_hosts(),
        _ => true,
    };
    let insts = function.insts().map(|inst| &function[inst]).filter(|inst| passes_on(inst));
    let terminators = function.blocks.iter().flat_map(|block| block.terminator.values());
    insts.flat_map(|inst| inst.args.iter().copied()).chain(terminators).for_each(|value| may_be_summed[value] = true);
    may_be_summed
}

/// For each instruction that can fault, the nearest `OnFault` that dominates it.
pub fn governors(function: &Function, dominators: &Dominators) -> IndexVec<Value, Option<Value>> {
    let mut governors = index_vec![None; function.values.len()];
    let mut at_end: IndexVec<Block, Option<Value>> = index_vec![None; function.blocks.len()];
    for &block in &dominators.preorder {
        at_end[block] = dominators.parent(block).and_then(|parent| at_end[parent]);
        for &inst in &function[block].insts {
            if let Op::OnFault(_) = function[inst].op {
                at_end[block] = Some(inst);
            } else if function[inst].can_fault() {
                governors[inst] = at_end[block];
            }
        }
    }
    governors
}
