//! An inner loop, as its vectoriser sees it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hazard::Hazard;
use crate::l0::{Block, Function, Op, Value};
use crate::opt::counted::Count;
use crate::scalar::{BinaryOp, Comparison};

/// How a value changes from iteration to iteration.
#[derive(Clone, Copy, PartialEq)]
pub enum Evolution {
    /// The same in every iteration.
    Steady,
    /// `stride * counter + base + offset`, modulo 2^32, where the stride is 1 or -1 and the base is steady.
    Linear {
        stride: i32,
        base: Option<Value>,
        offset: u32,
    },
    Varying,
    /// It needs the accumulator with this index.
    Partial(usize),
}

/// A value that one iteration hands to the next.
pub struct Accumulator {
    pub param: Value,
    pub position: usize,
    pub kind: Accumulation,
    /// The instructions that may use it, if it is no fold.
    pub users: SmallVec<[Value; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Accumulation {
    /// The operation may be done in any order. It is None until one is met.
    Fold(Option<BinaryOp>),
    /// The first of the candidates that none beats. `update` picks between the parameter and the candidate.
    Extreme { update: Value, candidate: Value, beats: Comparison },
    /// Something of the iteration that found the extreme with this index.
    Follower(usize),
}

/// Something that an iteration does.
#[derive(Clone, Copy)]
pub enum Action {
    Compute(Value),
    Avoid(Hazard),
}

pub struct LoopBody<'a> {
    pub step: &'a Function,
    pub header: Block,
    pub blocks: &'a [Block],
    pub count: Count,
    pub accumulators: Vec<Accumulator>,
    pub actions: Vec<Action>,
    pub(super) forms: FxHashMap<Value, Evolution>,
}

impl LoopBody<'_> {
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.actions.iter().filter_map(|action| if let Action::Compute(inst) = *action { Some(inst) } else { None })
    }

    pub fn hazards(&self) -> impl Iterator<Item = Hazard> {
        self.actions.iter().filter_map(|action| if let Action::Avoid(hazard) = *action { Some(hazard) } else { None })
    }

    pub fn avoid(&mut self, hazard: Hazard) {
        self.actions.push(Action::Avoid(hazard));
    }

    pub fn form(&self, value: Value) -> Evolution {
        self.forms.get(&value).copied().unwrap_or(Evolution::Steady)
    }

    pub fn is_partial(&self, value: Value) -> bool {
        matches!(self.form(value), Evolution::Partial(_))
    }

    /// What a block passes to the header's parameter at that position.
    fn passed(&self, from: Block, position: usize) -> Value {
        let edge = self.step[from].terminator.edges().iter().find(|edge| edge.target == self.header);
        edge.expect("the block leads to the header").args[position]
    }

    pub fn first(&self, position: usize) -> Value {
        self.passed(self.count.outside, position)
    }

    pub fn next(&self, position: usize) -> Value {
        self.passed(self.blocks[self.blocks.len() - 1], position)
    }

    /// Whether a vector of the value is made by counting up or down from its first lane.
    pub fn is_counted(&self, value: Value) -> bool {
        let is_exact = self.step[value].ty.size() == 4 || self.step[value].op == Op::Param;
        is_exact && matches!(self.form(value), Evolution::Linear { .. })
    }

    /// How far a value moves in each iteration, or 0 if it is not linear.
    pub fn stride(&self, value: Value) -> i32 {
        if let Evolution::Linear { stride, .. } = self.form(value) { stride } else { 0 }
    }

    /// Whether the first lane is the last iteration, as suits arrays that are walked backwards.
    pub fn is_reversed(&self) -> bool {
        self.insts().filter_map(|inst| self.step[inst].place()).map(|index| self.stride(index)).sum::<i32>() < 0
    }

    /// Whether an iteration that meets no hazard may be skipped. A check that is the same in every iteration is no
    /// hazard, so it must run.
    pub fn only_looks(&self) -> bool {
        let must_run = |inst: Value| {
            self.step[inst].is_store() || self.step[inst].can_fault() && self.form(inst) == Evolution::Steady
        };
        self.accumulators.is_empty() && !self.insts().any(must_run)
    }

    /// The values that must be vectors, apart from those that they need.
    pub fn roots(&self) -> Vec<Value> {
        let stores = self.insts().filter(|&inst| self.step[inst].is_store());
        let results = self.accumulators.iter().flat_map(|accumulator| match accumulator.kind {
            Accumulation::Extreme { update, .. } => [update, accumulator.param],
            _ => [self.next(accumulator.position), accumulator.param],
        });
        stores.chain(results).chain(self.hazards().map(Hazard::subject)).collect()
    }
}
