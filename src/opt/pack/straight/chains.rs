//! Brings long chains of one operation into the shape of reductions, which packing can then take whole.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::l0::analysis::{Cfg, Loops};
use crate::l0::{Block, Function, Op, Value};
use crate::opt::edit::{defining_blocks, rewrite};
use crate::opt::pack::{cost, lanes};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Comparison};

/// With fewer leaves than this, combining the lanes costs more than a vector saves.
pub const MIN_LEAVES: usize = 8;

/// A float's `min` or `max` as `expand` writes it: the operation, and its two operands.
fn extreme_or_nan(step: &Function, value: Value) -> Option<(BinaryOp, Value, Value)> {
    let (nan, extreme) = lanes::unless_nan(step, value)?;
    match (step[extreme].op, &step[extreme].args[..]) {
        (Op::Binary(op @ (Lesser | Greater)), &[earlier, leaf]) if leaf == nan => Some((op, earlier, leaf)),
        _ => None,
    }
}

/// Splits each long chain of `min` or `max` in two: one passes over NaNs, and the other notes whether there was any.
pub fn split_off_nans(step: &mut Function) -> bool {
    if step.insts().filter_map(|inst| extreme_or_nan(step, inst)).nth(MIN_LEAVES - 1).is_none() {
        return false;
    }
    let order = Cfg::new(step).order;
    let links: Vec<_> = step.insts_in(&order).filter_map(|inst| Some((inst, extreme_or_nan(step, inst)?))).collect();
    let mut lengths = index_vec![0; step.values.len()];
    links.iter().for_each(|&(link, (_, earlier, _))| lengths[link] = lengths[earlier] + 1);
    links.iter().rev().for_each(|&(link, (_, earlier, _))| lengths[earlier] = lengths[earlier].max(lengths[link]));
    let long: FxHashMap<_, _> = links.into_iter().filter(|&(link, _)| lengths[link] >= MIN_LEAVES).collect();
    let mut halves = FxHashMap::default();
    rewrite(
        step,
        order,
        |inst| inst.op == Op::Select,
        |b, link| {
            let &(op, earlier, leaf) = long.get(&link)?;
            let (extreme, has_nan) = halves.get(&(earlier, op)).copied().unwrap_or((earlier, b.boolean(false)));
            let (extreme, is_nan) = (b.binary(op, extreme, leaf), b.compare(Comparison::Ne, leaf, leaf));
            let has_nan = b.binary(Or, has_nan, is_nan);
            halves.insert((link, op), (extreme, has_nan));
            let nan = b.float(b.ty(leaf), f64::NAN);
            Some(b.select(has_nan, nan, extreme))
        },
    )
}

/// Takes the constant factors out of the leaves of a sum in which most have one. Folding has left some as shifts and
/// dropped others, so the products themselves are not alike.
pub fn weigh(step: &Function, leaves: &mut Vec<Value>) -> FxHashMap<Value, Bits> {
    let ty = step[leaves[0]].ty.scalar;
    let product = |leaf: Value| match (step[leaf].op, &step[leaf].args[..]) {
        (Op::Binary(MulWrap), &[term, factor]) => Some((term, step.as_constant(factor)?)),
        (Op::Binary(ShiftLeft), &[term, count]) => {
            Some((term, 1 << step.as_constant(count).filter(|&count| count < ty.bits().into())?))
        }
        _ => None,
    };
    let mut weights = FxHashMap::<Value, Bits>::default();
    if ty.size() == lanes::MIN_LANE_SIZE && 2 * leaves.iter().filter_map(|&leaf| product(leaf)).count() >= leaves.len()
    {
        for leaf in std::mem::take(leaves) {
            let (term, factor) = product(leaf).unwrap_or((leaf, 1));
            leaves.extend((!weights.contains_key(&term)).then_some(term));
            let weight = weights.entry(term).or_default();
            *weight = ty.wrap(weight.wrapping_add(factor));
        }
    }
    weights
}

/// Where the users of a value are going.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    Unused,
    In(Block),
    Scattered,
}

/// Sinks each long chain, with all that only it needs, into the block where it ends. An unrolled loop that branches
/// leaves its links in blocks of their own.
pub fn bring_together(step: &mut Function) {
    let cfg = Cfg::new(step);
    let mut lengths = index_vec![0; step.values.len()];
    for inst in step.insts_in(&cfg.order).filter(|&inst| matches!(step[inst].op, Op::Binary(op) if lanes::reduces(op)))
    {
        let links = step[inst].args.iter().filter(|&&arg| step[arg].op == step[inst].op);
        lengths[inst] = links.map(|&link| lengths[link]).max().unwrap_or(1) + 1;
    }
    if cfg.order.len() == 1 || lengths.iter().all(|&length| length < MIN_LEAVES) {
        return;
    }
    let targets = targets(step, &cfg, &lengths);
    let homes = defining_blocks(step);
    let mut arriving: IndexVec<Block, Vec<Value>> = index_vec![Vec::new(); step.blocks.len()];
    for &block in &cfg.order {
        let mut insts = std::mem::take(&mut arriving[block]);
        for inst in std::mem::take(&mut step[block].insts) {
            let has_left = |arg: &Value| targets[*arg].is_some_and(|to| to != block && Some(to) != homes[*arg]);
            if step[inst].is_marker() && step[inst].args.iter().any(has_left) {
                step[inst].args.clear();
            }
            targets[inst].filter(|&to| to != block).map_or(&mut insts, |to| &mut arriving[to]).push(inst);
        }
        step[block].insts = insts;
    }
}

/// For each value that belongs to a long chain, the block that it is to be in.
fn targets(step: &Function, cfg: &Cfg, lengths: &IndexVec<Value, usize>) -> IndexVec<Value, Option<Block>> {
    let (loops, frequencies) = (Loops::new(cfg), cost::frequencies(step, cfg));
    let mut demands = index_vec![Demand::Unused; step.values.len()];
    step.blocks.iter().flat_map(|block| block.terminator.values()).for_each(|it| demands[it] = Demand::Scattered);
    let mut targets = index_vec![None; step.values.len()];
    for &block in cfg.order.iter().rev() {
        // Frequencies are sums of floats, so equal ones may differ a little.
        let is_no_dearer =
            |to: Block| loops.innermost[to] == loops.innermost[block] && frequencies[to] <= 1.01 * frequencies[block];
        for &inst in step[block].insts.iter().rev().filter(|&&inst| !step[inst].is_marker()) {
            let data = &step[inst];
            let is_pure = !data.has_effect() && !data.has_precondition() && data.op.address().is_none();
            targets[inst] = match demands[inst] {
                Demand::In(to) if is_pure && is_no_dearer(to) => Some(to),
                _ => (lengths[inst] >= MIN_LEAVES).then_some(block),
            };
            let own = targets[inst].map_or(Demand::Scattered, Demand::In);
            for &arg in &data.args {
                demands[arg] = if [Demand::Unused, own].contains(&demands[arg]) { own } else { Demand::Scattered };
            }
        }
    }
    targets
}
