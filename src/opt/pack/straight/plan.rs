//! Which scalars become the lanes of which vectors.

use index_vec::{IndexVec, define_index_type, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::schedule::Schedule;
use super::survey::{Bundle, Survey};
use crate::l0::{Block, Value};
use crate::scalar::{BinaryOp, Bits};

define_index_type! { pub struct PackId = u32; }

pub struct Pack {
    pub lanes: Bundle,
    pub block: Block,
    pub kind: PackKind,
}

pub enum PackKind {
    Params,
    /// Loads or stores of consecutive places.
    Access,
    /// The operation of `model`. Where the model adds and a lane subtracts, or the reverse, that lane has its bit in
    /// `opposed`.
    Operation {
        model: Value,
        operands: SmallVec<[Bundle; 2]>,
        opposed: u16,
    },
}

/// A tree of one operation, by its leaves.
pub struct Reduction {
    pub op: BinaryOp,
    /// Vectors and single leaves, in order.
    pub parts: Vec<Bundle>,
    /// For a sum of multiples: the constant for each leaf, which then stands in one part only.
    pub weights: FxHashMap<Value, Bits>,
}

pub struct PackPlan {
    pub packs: IndexVec<PackId, Pack>,
    /// The pack that computes a value, and the lane.
    pub homes: IndexVec<Value, Option<(PackId, usize)>>,
    pub by_lanes: FxHashMap<Bundle, PackId>,
    /// By their roots.
    pub reductions: FxHashMap<Value, Reduction>,
    /// The inner nodes of those, which are not computed.
    pub is_absorbed: IndexVec<Value, bool>,
    /// The `Emit`s whose fields are one vector.
    pub records: Vec<Value>,
    /// Of the blocks with packs of accesses that are pinned.
    pub schedules: FxHashMap<Block, Schedule<PackId>>,
}

impl PackPlan {
    pub fn new(values: usize) -> PackPlan {
        PackPlan {
            packs: IndexVec::new(),
            homes: index_vec![None; values],
            by_lanes: FxHashMap::default(),
            reductions: FxHashMap::default(),
            is_absorbed: index_vec![false; values],
            records: Vec::new(),
            schedules: FxHashMap::default(),
        }
    }

    /// Adds a pack, as the home of the lanes that `computes` picks and that have none.
    pub fn add(&mut self, pack: Pack, computes: impl Fn(Value) -> bool) {
        let id = self.packs.next_idx();
        for (lane, &value) in pack.lanes.iter().enumerate().filter(|&(_, &value)| computes(value)) {
            self.homes[value].get_or_insert((id, lane));
        }
        self.by_lanes.insert(pack.lanes.clone(), id);
        self.packs.push(pack);
    }

    /// Adds a pack of consecutive accesses, if its block can still be scheduled with it.
    pub fn add_access(&mut self, accesses: &[Value], block: Block, survey: &Survey) -> bool {
        let pack = Pack { lanes: accesses.into(), block, kind: PackKind::Access };
        let is_admitted = schedule(&mut self.schedules, self.packs.next_idx(), &pack, survey);
        if is_admitted {
            self.add(pack, |_| true);
        }
        is_admitted
    }

    /// Schedules afresh, so that packs that were tried and taken back leave no trace in the order.
    pub fn reschedule(&mut self, survey: &Survey) {
        self.schedules.clear();
        for (id, pack) in self.packs.iter_enumerated().filter(|(_, pack)| matches!(pack.kind, PackKind::Access)) {
            assert!(schedule(&mut self.schedules, id, pack, survey), "a graph without some packs has no new cycle");
        }
    }

    /// Takes back the packs from this one on.
    pub fn truncate(&mut self, first: PackId) {
        for pack in self.packs.drain(first..) {
            pack.lanes.iter().for_each(|&value| _ = self.homes[value].take_if(|home| home.0 >= first));
            self.by_lanes.remove(&pack.lanes);
            if let (PackKind::Access, Some(schedule)) = (pack.kind, self.schedules.get_mut(&pack.block)) {
                schedule.withdraw(|id| id >= first);
            }
        }
    }

    /// Whether a value can still be given a home.
    pub fn is_free(&self, value: Value) -> bool {
        self.homes[value].is_none() && !self.is_absorbed[value] && !self.reductions.contains_key(&value)
    }
}

/// Finds a pack of accesses its place in its block. Loads of what nothing writes need none.
fn schedule(schedules: &mut FxHashMap<Block, Schedule<PackId>>, id: PackId, pack: &Pack, survey: &Survey) -> bool {
    if !pack.lanes.iter().any(|&access| survey.is_pinned(access)) {
        return true;
    }
    let positions: SmallVec<[usize; 16]> = pack.lanes.iter().map(|&access| survey.spots[access].position).collect();
    let schedule = schedules.entry(pack.block).or_insert_with(|| Schedule::new(survey.step[pack.block].insts.len()));
    schedule.admit(id, &positions, survey.dependences(pack.block))
}
