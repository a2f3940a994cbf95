//! Modes and latches that the quiet step takes to keep their values.
//!
//! They are what ties the rest of the state together. With them fixed, a large recurrence falls apart into timers and
//! filters, and whatever tests them is the same in all lanes.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::l0::{Args, Block, Edge, Function, Op, Origin, Terminator, Value};
use crate::opt::edit::{Builder, Replacements};
use crate::opt::manager::Facts;
use crate::opt::vector::sources::{CellSet, Sources, are_tied, only};
use crate::scalar::BinaryOp::{And, Or, Xor};
use crate::scalar::{self, Bits, Comparison, Fault, Scalar, UnaryOp};

/// How deep conditions and selects are taken apart.
const MAX_DEPTH: u32 = 4;

pub struct HeldCell {
    index: usize,
    pub assigned_at: Origin,
}

/// The cells to hold: those that only switch among a few values, and that steer what switches them. A bool that
/// follows only itself has a cheaper way to change.
pub fn cells(step: &Function, facts: &Facts, sources: &Sources) -> Vec<HeldCell> {
    let afters = step.results();
    let follows = sources.of_cells(afters);
    let mut incoming: IndexVec<Value, Args> = index_vec![Args::new(); step.values.len()];
    let mut compared: CellSet = 0;
    for &block in &facts.cfg().order {
        for edge in step[block].terminator.edges() {
            step[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| incoming[param].push(arg));
        }
        let comparisons = step[block].insts.iter().filter_map(|&inst| step.as_comparison(inst));
        comparisons.for_each(|(_, left, _)| compared |= sources.of(left));
    }
    let held = |(index, (&before, &after)): (usize, (&Value, &Value))| {
        let is_tied = |other: usize| are_tied(&follows, index, other);
        let is_mode = step[before].ty.scalar != Scalar::Bool && compared & only(index) != 0 && is_tied(index);
        let steers = is_mode || (0..follows.len()).any(|other| other != index && is_tied(other));
        (steers && before != after && only_switches(step, &incoming, before, after))
            .then(|| HeldCell { index, assigned_at: first_assignment(step, index).unwrap_or(step[after].origin) })
    };
    step.carried_params().iter().zip(afters).enumerate().filter_map(held).collect()
}

fn first_assignment(step: &Function, cell: usize) -> Option<Origin> {
    let assigns = |&inst: &Value| {
        step[inst].op == Op::Bind(step.carried[cell]) && step[inst].args.iter().any(|&to| step[to].op != Op::Param)
    };
    step.insts().find(assigns).map(|inst| step[inst].origin)
}

/// Whether a cell can keep its value, and otherwise gets a constant, has bits set or cleared, or is a byte from elsewhere.
fn only_switches(step: &Function, incoming: &IndexVec<Value, Args>, before: Value, after: Value) -> bool {
    let ty = step[before].ty.scalar;
    let (mut pending, mut seen) = (vec![after], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        match step[value].op {
            _ if value == before => {}
            Op::Const(_) | Op::Undefined => {}
            Op::Param if !incoming[value].is_empty() => pending.extend_from_slice(&incoming[value]),
            Op::Select => pending.extend_from_slice(&step[value].args[1..]),
            Op::Binary(And | Or | Xor) => pending.extend_from_slice(&step[value].args),
            Op::Param | Op::Load(_) | Op::Convert if ty.size() == 1 => {}
            _ if ty == Scalar::Bool => {}
            _ => return false,
        }
    }
    !ty.is_float() && seen.contains(&before)
}

/// Makes the step leave these cells as they are, and check that it would have. Gives the blocks in which such a check
/// is sure to fail.
pub fn hold(step: &mut Function, facts: &Facts, held: &[HeldCell]) -> Vec<Block> {
    // The cell's value before the step, for each parameter that is the cell at some join.
    let mut versions = FxHashMap::<Value, Value>::default();
    let befores: FxHashMap<_, _> =
        held.iter().map(|cell| (step.carried[cell.index], step.carried_params()[cell.index])).collect();
    for block in step.blocks.iter().skip(1) {
        for &inst in &block.insts {
            if let (Op::Bind(cell), &[value]) = (step[inst].op, &step[inst].args[..])
                && let Some(&before) = befores.get(&cell).filter(|_| block.params.contains(&value))
            {
                versions.insert(value, before);
            }
        }
    }
    let mut replacements = Replacements::default();
    versions.iter().for_each(|(&version, &before)| replacements.set(version, before));
    replacements.apply(step);

    let (mut checked, mut changing) = (Vec::new(), Vec::new());
    let edges = step.blocks.iter_enumerated().flat_map(|(from, block)| {
        block.terminator.edges().iter().enumerate().map(move |(side, edge)| (from, side, edge))
    });
    for (from, side, edge) in edges {
        let passed = step[edge.target].params.iter().zip(&edge.args);
        let assignments: Vec<(Value, Value)> = passed
            .filter_map(|(param, &value)| Some((*versions.get(param)?, value)))
            .filter(|&(before, value)| value != before && step[value].op != Op::Undefined)
            .collect();
        let is_change = |&(before, value): &(Value, Value)| {
            step.as_constant(value).is_some_and(|bits| is_ruled_out(step, facts, (from, side), before, bits))
        };
        if !assignments.is_empty() {
            checked.push((from, side, assignments.iter().any(is_change), assignments));
        }
    }
    let mut b = Builder::new(step);
    for (from, side, is_change, assignments) in checked {
        b.origin = b.function[from].origin;
        b.block = b.add_block("holds");
        let onward = std::mem::replace(&mut b.function[from].terminator.edges_mut()[side], Edge::to(b.block));
        assignments.into_iter().for_each(|(before, value)| require_unchanged(&mut b, before, value));
        b.terminate(Terminator::Jump(onward));
        changing.extend(is_change.then_some(b.block));
    }

    let mut afters = Args::from_slice(b.function.results());
    b.block = b.function.blocks.position(|block| block.terminator.edges().is_empty()).expect("a step returns");
    for cell in held {
        let before = b.function.carried_params()[cell.index];
        b.origin = cell.assigned_at;
        require_unchanged(&mut b, before, std::mem::replace(&mut afters[cell.index], before));
    }
    b.function[b.block].terminator = Terminator::Return(afters);
    changing
}

fn require_unchanged(b: &mut Builder, before: Value, value: Value) {
    let is_unchanged = equals(b, before, value, MAX_DEPTH);
    b.guard(is_unchanged, Fault::Assert);
}

/// The comparison goes into the arms of selects, where it is mostly settled or the same in every step.
fn equals(b: &mut Builder, before: Value, value: Value, depth: u32) -> Value {
    match b.operands(value, Op::Select).filter(|_| depth > 0) {
        Some([condition, x, y]) => {
            let [x, y] = [x, y].map(|arm| equals(b, before, arm, depth - 1));
            b.select(condition, x, y)
        }
        None => b.compare(Comparison::Eq, before, value),
    }
}

/// The edges of branches that every way to a block takes, each as the branch's block and an index.
pub fn ways_into(step: &Function, facts: &Facts, block: Block) -> impl Iterator<Item = (Block, usize)> {
    let above = facts.dominators().from(block);
    above.filter_map(|block| {
        let &[from] = &facts.cfg().predecessors[block][..] else { return None };
        let [first, _] = step[from].terminator.edges() else { return None };
        Some((from, usize::from(first.target != block)))
    })
}

/// Whether the branches on the way to an edge show that the cell does not hold these bits.
fn is_ruled_out(step: &Function, facts: &Facts, edge: (Block, usize), cell: Value, bits: Bits) -> bool {
    ways_into(step, facts, edge.0).chain([edge]).any(|(block, side)| match step[block].terminator {
        Terminator::Branch { condition, .. } => truth_if(step, condition, cell, bits, MAX_DEPTH) == Some(side == 1),
        _ => false,
    })
}

/// What a condition is if the cell holds these bits, where that settles it.
fn truth_if(step: &Function, condition: Value, cell: Value, bits: Bits, depth: u32) -> Option<bool> {
    let part = |part: Value| truth_if(step, part, cell, bits, depth.checked_sub(1)?);
    match (step[condition].op, &step[condition].args[..]) {
        _ if condition == cell => Some(bits == 1),
        (Op::Compare(comparison), &[left, right]) if left == cell => {
            Some(scalar::compare(comparison, step[cell].ty.scalar, bits, step.as_constant(right)?))
        }
        (Op::Unary(UnaryOp::Not), &[inverse]) => part(inverse).map(|truth| !truth),
        (Op::Binary(op @ (And | Or)), &[x, y]) => [part(x), part(y)].contains(&Some(op == Or)).then_some(op == Or),
        _ => None,
    }
}
