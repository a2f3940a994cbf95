//! What packing needs to know of a scalar step: where values stand, who uses them, and what may move.

use std::cell::OnceCell;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::dependences::Dependences;
use crate::l0::analysis::{Cfg, Frequencies};
use crate::l0::{Block, Function, Op, RegionKind, Regions, Type, Value};
use crate::opt::edit::identity;
use crate::opt::memory::{Objects, index_length};
use crate::opt::pack::cost;
use crate::opt::pack::location::Location;
use crate::scalar::BinaryOp;

/// The most values that are searched for a dependence.
const MAX_SEARCH: usize = 200;

/// A scalar for each lane.
pub type Bundle = SmallVec<[Value; 16]>;

#[derive(Clone, Default)]
pub struct Spot {
    /// None for a constant.
    pub block: Option<Block>,
    /// Among the block's instructions, or among its parameters.
    pub position: usize,
    /// The longest chain of the block's instructions that ends in it.
    pub depth: u32,
    /// Without `Bind`s.
    pub users: SmallVec<[Value; 2]>,
    /// Whether a terminator uses it.
    pub is_passed: bool,
}

pub struct Survey<'a> {
    pub step: Function,
    pub regions: &'a Regions,
    pub cfg: Cfg,
    pub spots: IndexVec<Value, Spot>,
    pub frequencies: Frequencies,
    /// The right operand with which each of the step's operations does nothing.
    pub identities: FxHashMap<(BinaryOp, Type), Value>,
    objects: Objects,
    dependences: IndexVec<Block, OnceCell<Dependences>>,
}

impl<'a> Survey<'a> {
    pub fn new(mut step: Function, regions: &'a Regions) -> Self {
        let mut identities = FxHashMap::default();
        for inst in step.insts().collect::<Vec<_>>() {
            if let (Op::Binary(op), ty) = (step[inst].op, step[inst].ty)
                && let Some(bits) = identity(op, ty.scalar)
            {
                identities.entry((op, ty)).or_insert_with(|| step.constant(ty, bits));
            }
        }
        let mut spots = index_vec![Spot::default(); step.values.len()];
        for (block, data) in step.blocks.iter_enumerated() {
            for (position, &value) in data.params.iter().enumerate().chain(data.insts.iter().enumerate()) {
                let mut depth = 0;
                for &arg in step[value].args.iter().filter(|_| !step[value].is_marker()) {
                    spots[arg].users.push(value);
                    depth = depth.max(if spots[arg].block == Some(block) { spots[arg].depth + 1 } else { 0 });
                }
                (spots[value].block, spots[value].position, spots[value].depth) = (Some(block), position, depth);
            }
            let passed = data.terminator.edges().iter().flat_map(|edge| &edge.args);
            passed.chain(data.terminator.operands()).for_each(|&value| spots[value].is_passed = true);
        }
        let cfg = Cfg::new(&step);
        let (frequencies, objects) = (cost::frequencies(&step, &cfg), Objects::new(&step, regions));
        let dependences = step.blocks.iter().map(|_| OnceCell::new()).collect();
        Survey { step, regions, cfg, spots, frequencies, identities, objects, dependences }
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.spots[value].block.is_none()
    }

    pub fn common_op(&self, values: &[Value]) -> Option<Op> {
        Some(self.step[values[0]].op).filter(|&op| values.iter().all(|&value| self.step[value].op == op))
    }

    /// Whether an instruction is built where the schedule has it. Any other is built when it is first needed.
    pub fn is_pinned(&self, value: Value) -> bool {
        let inst = &self.step[value];
        match inst.op {
            // A routine writes its result there.
            Op::Load(address) if self.regions[address.region].kind == RegionKind::Arguments => true,
            Op::Load(_) => {
                inst.place().is_some() || self.objects.of(value).is_some_and(|id| self.objects.all[id].stores > 0)
            }
            _ => inst.has_effect() || self.step.needs_proof(value),
        }
    }

    /// What each edge into their block, or the step's end, gives to some parameters.
    pub fn incoming(&self, params: &[Value]) -> Vec<(Block, Bundle)> {
        let block = self.spots[params[0]].block.expect("a parameter has a block");
        let pick = |values: &[Value], skipped: usize| {
            params.iter().map(|&param| values[self.spots[param].position - skipped]).collect()
        };
        if block == Block::ENTRY {
            let ends = self.cfg.order.iter().filter(|&&end| self.step[end].terminator.edges().is_empty());
            return ends.map(|&end| (end, pick(self.step[end].terminator.operands(), 1))).collect();
        }
        let edges = |&from: &Block| self.step[from].terminator.edges().iter().map(move |edge| (from, edge));
        let edges = self.cfg.predecessors[block].iter().flat_map(edges).filter(|(_, edge)| edge.target == block);
        edges.map(|(from, edge)| (from, pick(&edge.args, 0))).collect()
    }

    /// Whether none of these values of one block is known to need another.
    pub fn are_independent(&self, values: &[Value]) -> bool {
        let (block, least) = (self.spots[values[0]].block, values.iter().map(|&value| self.spots[value].depth).min());
        let is_deeper = |value: &Value| self.spots[*value].block == block && Some(self.spots[*value].depth) > least;
        let mut pending: Vec<Value> = values.iter().copied().filter(is_deeper).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let args = &self.step[value].args;
            if seen.len() > MAX_SEARCH || args.iter().any(|arg| values.contains(arg)) {
                return false;
            }
            pending.extend(args.iter().copied().filter(|arg| is_deeper(arg) && seen.insert(*arg)));
        }
        true
    }

    /// Whether one vector access can do these loads or stores: their places follow each other.
    pub fn are_consecutive(&self, accesses: &[Value]) -> bool {
        let step = &self.step;
        let Some(first) = Location::of(step, accesses[0]) else { return false };
        let follows = |(lane, &access): (usize, &Value)| {
            Location::of(step, access).and_then(|place| first.distance_to(place)) == Some(lane as i32)
                && step[access].ty == step[accesses[0]].ty
                && (first.base.is_none() || step[access].op == step[accesses[0]].op)
        };
        let last_index = step[accesses[accesses.len() - 1]].place();
        accesses.iter().enumerate().all(follows)
            && last_index.is_none_or(|index| index_length(step, index) as usize >= accesses.len())
    }

    pub fn dependences(&self, block: Block) -> &Dependences {
        self.dependences[block].get_or_init(|| Dependences::new(&self.step, block, &self.objects, self.regions))
    }
}
