//! Jump threading: gives an edge its own copy of the blocks whose branches it decides, after Mueller and Whalley,
//! "Avoiding Conditional Branches by Code Replication" (1995). This is what joins a conditional message to its handler,
//! and the parts of `&&` and `||` to the code that they guard.

mod knowledge;

use std::collections::BTreeMap;

use index_vec::index_vec;
use knowledge::Knowledge;
use smallvec::SmallVec;

use super::edit::{Copier, drop_unreachable, is_hot};
use super::manager::{Context, Fact, Facts, Pass};
use super::reg2mem::demote_escaping;
use crate::l0::{Block, Function, Op, Terminator};

pub const PASS: Pass =
    Pass { name: "jump-threading", requires: &[Fact::Cfg, Fact::Dominators], preserves: &[], run: run::<true> };

/// Leaves each store to an array in one place, since only then can a ring be recognised.
pub const SPARING_ARRAYS: Pass = Pass { run: run::<false>, ..PASS };

/// The instructions that may be copied for each branch that is saved, and for one path in all.
const COPIES_A_BRANCH: usize = 6;
const COPIES_A_BRANCH_FOR_SIZE: usize = 1;
const MAX_COPIES: usize = 16;
/// What one round may copy in all, besides a quarter of the function.
const MIN_BUDGET: usize = 600;
/// A round that would find only one path in more blocks than this is not worth its time.
const MAX_BLOCKS_A_PATH: usize = 250;
/// The most blocks on a path, and the most instructions, markers and parameters in one of them.
const MAX_PATH_LENGTH: usize = 12;
const MAX_BLOCK_LENGTH: usize = 96;

/// One of a block's edges, by its position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    from: Block,
    side: usize,
}

/// Edges of which each leads to the block of the next.
type Path = SmallVec<[Way; 4]>;

fn run<const COPIES_STORES: bool>(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if !is_hot(function) {
        return false;
    }
    let allowance = if context.options.level.may_grow_code() { COPIES_A_BRANCH } else { COPIES_A_BRANCH_FOR_SIZE };
    // The edges into each path.
    let mut paths = BTreeMap::<Path, Vec<Way>>::new();
    let mut budget = MIN_BUDGET + function.insts().count() / 4;
    let mut knowledge = Knowledge::new(function, facts);
    for &from in &facts.cfg().order {
        for (side, edge) in function[from].terminator.edges().iter().enumerate() {
            if facts.cfg().predecessors[edge.target].len() > 1
                && let Some(path) = decided_path(function, facts, &mut knowledge, Way { from, side }, allowance)
                && (COPIES_STORES || !path.iter().any(|way| stores_by_index(function, way.from)))
            {
                if !paths.contains_key(&path) {
                    let length = |way: &Way| 1 + function[way.from].params.len() + function[way.from].insts.len();
                    let Some(left) = budget.checked_sub(path.iter().map(length).sum()) else { continue };
                    budget = left;
                }
                paths.entry(path).or_default().push(Way { from, side });
            }
        }
    }
    // The clean-up takes as long for one path as for all.
    if paths.len() <= function.blocks.len() / MAX_BLOCKS_A_PATH {
        return false;
    }
    let mut groups = index_vec![None; function.blocks.len()];
    paths.keys().flatten().for_each(|way| groups[way.from] = Some(way.from.index()));
    demote_escaping(function, &groups, context);
    let copies: Vec<Block> = paths.keys().map(|path| copy_path(function, path)).collect();
    for (ways_in, copy) in paths.values().zip(copies) {
        ways_in.iter().for_each(|way| function[way.from].terminator.edges_mut()[way.side].target = copy);
    }
    drop_unreachable(function);
    true
}

fn stores_by_index(function: &Function, block: Block) -> bool {
    function[block].insts.iter().any(|&inst| function[inst].is_store() && function[inst].place().is_some())
}

/// The longest path on from an edge that ends in a branch, on which the edge decides every branch, and that is worth
/// copying.
fn decided_path(
    function: &Function,
    facts: &Facts,
    known: &mut Knowledge,
    start: Way,
    allowance: usize,
) -> Option<Path> {
    known.start(start.from, start.side);
    let (mut path, mut way) = (Path::new(), start);
    let (mut copies, mut branches, mut worthwhile) = (0, 0, 0);
    while path.len() < MAX_PATH_LENGTH && copies <= MAX_COPIES {
        let edge = &function[way.from].terminator.edges()[way.side];
        let block = &function[edge.target];
        if facts.cfg().is_loop_header(edge.target) || block.params.len() + block.insts.len() > MAX_BLOCK_LENGTH {
            break;
        }
        copies += known.pass(edge);
        // To pass a later join is to bring its parameters' values to the one after.
        if !path.is_empty() {
            copies += edge.args.iter().filter(|&&arg| function[arg].op != Op::Undefined).count() / 2;
        }
        let side = match block.terminator {
            Terminator::Jump(_) => 0,
            Terminator::Branch { condition, .. } if let Some(truth) = known.truth(condition) => usize::from(!truth),
            _ => break,
        };
        way = Way { from: edge.target, side };
        // A loop keeps its one way in and its one way back.
        if facts.cfg().is_loop_header(block.terminator.edges()[side].target) {
            break;
        }
        path.push(way);
        branches += block.terminator.edges().len() - 1;
        if block.terminator.edges().len() > 1 && copies <= MAX_COPIES.min(branches * allowance) {
            worthwhile = path.len();
        }
    }
    path.truncate(worthwhile);
    (worthwhile > 0).then_some(path)
}

/// Copies the blocks of a path, which share no values, with jumps for their branches. Gives the first copy.
fn copy_path(function: &mut Function, path: &[Way]) -> Block {
    let blocks: Vec<Block> = path.iter().map(|way| way.from).collect();
    let copier = Copier::copy(function, &blocks);
    for way in path {
        let copy = &mut function[copier.block(way.from)];
        copy.terminator = Terminator::Jump(copy.terminator.edges()[way.side].clone());
    }
    copier.block(blocks[0])
}
