//! Replaces a ladder of cases that only chooses constants with tables, as in Sayle, "A Superoptimizer Analysis of Multiway
//! Branch Code Generation" (2008). A decoder's cases come in no order that a processor could learn.
//!
//! It comes before jump threading, which would lead each case to a place of its own.

use std::collections::BTreeMap;

use index_vec::index_vec;

use super::edit::{Builder, drop_unreachable, is_hot};
use super::manager::{Context, Fact, Facts, Pass};
use crate::l0::analysis::Cfg;
use crate::l0::{Args, Block, Edge, Function, Home, Op, RegionKind, Terminator, Type, Value};
use crate::scalar::BinaryOp::{Min, SubWrap};
use crate::scalar::{Bits, Comparison, Scalar};

pub const PASS: Pass = Pass { name: "lookup", requires: &[Fact::Cfg], preserves: &[], run };

/// Fewer tests than this cost no more than a table.
const MIN_CASES: usize = 4;
/// The most by which the least and the greatest case differ.
const MAX_SPAN: i128 = 127;
/// Each result is one more table.
const MAX_RESULTS: usize = 4;

/// Tests of one integer against constants, each in the block that the one before goes on to.
struct Ladder {
    key: Value,
    rungs: Vec<Block>,
    /// The edge into the join for each case, and for any other key.
    cases: BTreeMap<i128, Edge>,
    otherwise: Edge,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if !is_hot(function) {
        return false;
    }
    let (cfg, mut changed) = (facts.cfg(), false);
    let mut is_rung = index_vec![false; function.blocks.len()];
    for &head in &cfg.order {
        if !is_rung[head]
            && let Some(ladder) = Ladder::from(function, cfg, head)
        {
            ladder.rungs.iter().for_each(|&rung| is_rung[rung] = true);
            if ladder.fits_tables(function, cfg) {
                ladder.replace(&mut Builder::new(function), context);
                changed = true;
            }
        }
    }
    if changed {
        drop_unreachable(function);
    }
    changed
}

/// The key and the case that a block's branch tests, and its edges.
fn test(function: &Function, block: Block) -> Option<(Value, i128, &[Edge; 2])> {
    let Terminator::Branch { condition, edges, .. } = &function[block].terminator else { return None };
    let (Comparison::Eq, key, case) = function.as_comparison(*condition)? else { return None };
    Some((key, function.as_integer(case)?, edges)).filter(|_| function[key].ty.scalar.is_integer())
}

/// Whether only one edge leads to a block, and it computes nothing but its own condition.
fn is_bare(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let data = &function[block];
    let is_test = |inst: &Value| matches!(function[*inst].op, Op::Compare(_)) && data.terminator.operands() == [*inst];
    cfg.predecessors[block].len() == 1
        && data.params.is_empty()
        && data.insts.iter().all(|inst| function[*inst].is_marker() || is_test(inst))
}

impl Ladder {
    fn from(function: &Function, cfg: &Cfg, head: Block) -> Option<Ladder> {
        let past_bare_block = |edge: &Edge| match &function[edge.target].terminator {
            Terminator::Jump(onward) if is_bare(function, cfg, edge.target) => onward.clone(),
            _ => edge.clone(),
        };
        let (key, ..) = test(function, head)?;
        let mut ladder = Ladder { key, rungs: Vec::new(), cases: BTreeMap::new(), otherwise: Edge::to(head) };
        while let rung = ladder.otherwise.target
            && (ladder.rungs.is_empty() || is_bare(function, cfg, rung))
            && let Some((_, case, [matched, onward])) = test(function, rung).filter(|&(own, ..)| own == key)
        {
            ladder.rungs.push(rung);
            ladder.cases.entry(case).or_insert_with(|| past_bare_block(matched));
            ladder.otherwise = past_bare_block(onward);
        }
        Some(ladder)
    }

    /// The least case and the greatest.
    fn bounds(&self) -> [i128; 2] {
        [self.cases.first_key_value(), self.cases.last_key_value()].map(|case| *case.expect("a ladder has a rung").0)
    }

    fn fits_tables(&self, function: &Function, cfg: &Cfg) -> bool {
        let (join, [first, last]) = (self.otherwise.target, self.bounds());
        let is_fixed = |&arg: &Value| matches!(function[arg].op, Op::Const(_) | Op::Undefined);
        self.cases.len() >= MIN_CASES
            && last - first <= MAX_SPAN
            && function[join].params.len() <= MAX_RESULTS
            && !cfg.is_loop_header(join)
            && self
                .cases
                .values()
                .chain([&self.otherwise])
                .all(|edge| edge.target == join && edge.args.iter().all(is_fixed))
    }

    /// Each table ends in an entry for all keys outside the bounds.
    fn replace(&self, b: &mut Builder, context: &mut Context) {
        let (join, [first, last]) = (self.otherwise.target, self.bounds());
        (b.block, b.origin) = (self.rungs[0], b.function[self.rungs[0]].origin);
        let length = (last - first + 2) as u32;
        let key = b.convert(self.key, b.ty(self.key).scalar.unsigned());
        let distance = b.binary_with(SubWrap, key, first);
        let index = b.binary_with(Min, distance, length - 1);
        let index = b.convert(index, Scalar::U64);
        let index = b.within(index, length);
        let look_up = |position: usize| {
            let ty = b.ty(self.otherwise.args[position]);
            let entry = |case| self.cases.get(&case).unwrap_or(&self.otherwise).args[position];
            let entries = (first..=last + 1).map(|case| b.function.as_constant(entry(case)).unwrap_or(0));
            let bytes = entries.flat_map(|bits: Bits| bits.to_le_bytes().into_iter().take(ty.size() as usize));
            let table =
                context.add_region("cases", length * ty.size(), RegionKind::Constant, Home::Data(bytes.collect()));
            if ty != Type::BOOL {
                return b.load(ty, table.at(0), Some(index));
            }
            let byte = b.load(Scalar::U8, table.at(0), Some(index));
            b.compare_with(Comparison::Ne, byte, 0)
        };
        let results: Args = (0..self.otherwise.args.len()).map(look_up).collect();
        b.jump(join, &results);
    }
}
