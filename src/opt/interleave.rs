//! Instruction scheduling (Gibbons and Muchnick, "Efficient Instruction Scheduling for a Pipelined Architecture", 1986)
//! for the one case that a processor cannot reorder by itself: long sums of floats, one after another, as in a matrix
//! product. A few at a time advance together, so that each waits for its last term while the others work.
//!
//! Only instructions without effects move, and only upwards within their block, to after their operands.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Function, Op, RegionKind, Regions, Role, Value};
use crate::scalar::BinaryOp::{Add, Sub};

pub const PASS: Pass = Pass { name: "interleave", requires: &[], preserves: CONTROL_FLOW, run };

/// A shorter sum fits a processor's window together with the next.
const MIN_TERMS: usize = 8;
/// The sums that advance together, each of which takes a register.
const WAYS: usize = 4;
/// How many instructions deep a term is brought along.
const MAX_TERM_DEPTH: u32 = 3;

/// Additions of which each takes the one before.
type Chain = Vec<Value>;

fn run(function: &mut Function, _: &Facts, context: &mut Context) -> bool {
    let mut changed = false;
    let is_step = matches!(function.role, Role::Run | Role::Helper(_));
    let mut is_pending = index_vec![false; if is_step { function.values.len() } else { 0 }];
    for block in function.blocks.indices().filter(|_| is_step) {
        let insts = &function[block].insts;
        let chains = chains(function, insts);
        if chains.len() > 1 {
            insts.iter().for_each(|&inst| is_pending[inst] = true);
            let order = Vec::with_capacity(insts.len());
            let weaver = Weaver { function, regions: &context.regions, is_pending: &mut is_pending, order };
            (function[block].insts, changed) = (weaver.weave(insts, &chains), true);
        }
    }
    changed
}

/// The long chains of a block, by where they begin.
fn chains(function: &Function, insts: &[Value]) -> Vec<Chain> {
    if insts.len() < 2 * MIN_TERMS {
        return Vec::new();
    }
    let is_sum = |&&inst: &&Value| {
        let inst = &function[inst];
        matches!(inst.op, Op::Binary(Add | Sub)) && inst.ty.scalar.is_float() && !inst.ty.is_vector()
    };
    let (mut chains, mut ends) = (Vec::<Chain>::new(), FxHashMap::default());
    for &inst in insts.iter().filter(is_sum) {
        let chain = function[inst].args.iter().find_map(|arg| ends.remove(arg)).unwrap_or(chains.len());
        chains.resize(chains.len().max(chain + 1), Chain::new());
        chains[chain].push(inst);
        ends.insert(inst, chain);
    }
    chains.retain(|chain| chain.len() >= MIN_TERMS);
    chains
}

struct Weaver<'a> {
    function: &'a Function,
    regions: &'a Regions,
    /// The block's instructions that have no place yet.
    is_pending: &'a mut IndexVec<Value, bool>,
    order: Vec<Value>,
}

impl Weaver<'_> {
    fn weave(mut self, insts: &[Value], chains: &[Chain]) -> Vec<Value> {
        let mut chains = chains.iter().map(Vec::as_slice).peekable();
        // What is left of the chain that the block has come to, and of those that keep up with it.
        let mut active: Vec<&[Value]> = Vec::new();
        for &inst in insts {
            while let Some(chain) = chains.next_if(|chain| chain[0] == inst) {
                active = vec![chain];
                while active.len() < WAYS
                    && let Some(follower) = chains.next_if(|follower| self.can_pull(follower[0], MAX_TERM_DEPTH))
                {
                    active.push(follower);
                }
            }
            self.pull(inst);
            if active.first().is_some_and(|leader| leader.first() == Some(&inst)) {
                for chain in &mut active {
                    if let [next, rest @ ..] = chain
                        && self.can_pull(*next, MAX_TERM_DEPTH)
                    {
                        self.pull(*next);
                        *chain = rest;
                    }
                }
            }
        }
        self.order
    }

    fn can_pull(&self, value: Value, depth: u32) -> bool {
        let inst = &self.function[value];
        let can_move = match inst.op {
            Op::Load(address) => {
                matches!(
                    self.regions[address.region].kind,
                    RegionKind::Params | RegionKind::Constant | RegionKind::Input
                )
            }
            Op::Unary(_) | Op::Binary(_) | Op::Convert => !inst.has_effect() && !inst.has_precondition(),
            _ => false,
        };
        !self.is_pending[value] || can_move && depth > 0 && inst.args.iter().all(|&arg| self.can_pull(arg, depth - 1))
    }

    fn pull(&mut self, value: Value) {
        if std::mem::take(&mut self.is_pending[value]) {
            self.function[value].args.iter().for_each(|&arg| self.pull(arg));
            self.order.push(value);
        }
    }
}
