//! Grows packs from wanted vectors towards their operands. Each function gives the work that it saves in a step.

use smallvec::{SmallVec, smallvec};

use super::gather::{Gather, LaneSource};
use super::plan::{Pack, PackId, PackKind, PackPlan};
use super::survey::{Bundle, Survey};
use crate::l0::{Block, Op, Value};
use crate::opt::cost::{weights, work};
use crate::opt::pack::cost::vector_work;
use crate::opt::pack::lanes;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Scalar;
use crate::target::Cpu;

/// The most packs that one plan tries, and the longest chain of them from a seed.
const MAX_TRIES: usize = 2000;
const MAX_DEPTH: usize = 100;
/// Half of fewer lanes than this are no vector worth a second plan.
const MIN_HALVED: usize = 8;

pub struct Grower<'a> {
    pub survey: &'a Survey<'a>,
    pub cpu: Cpu,
    pub plan: PackPlan,
    /// The packs that something wants in another order.
    pub shuffled: Vec<PackId>,
    /// Whether some lanes had a type of which no vector holds so many, or would have packed as two halves.
    pub was_too_wide: bool,
    /// Whether to make every pack that is legal.
    pub is_eager: bool,
    tries: usize,
    depth: usize,
}

impl<'a> Grower<'a> {
    pub fn new(survey: &'a Survey<'a>, cpu: Cpu, is_eager: bool) -> Self {
        let plan = PackPlan::new(survey.step.values.len());
        Grower { survey, cpu, plan, shuffled: Vec::new(), was_too_wide: false, is_eager, tries: 0, depth: 0 }
    }

    /// Keeps the packs that `grow` adds if they save more than `least`.
    pub fn attempt(&mut self, least: f32, grow: impl FnOnce(&mut Self) -> Option<f32>) -> Option<f32> {
        let first = self.plan.packs.next_idx();
        let saving = grow(self).filter(|&saving| saving > least || self.is_eager);
        if saving.is_none() {
            self.plan.truncate(first);
        }
        saving
    }

    /// Provides a vector that a block needs, with a pack or else by gathering its lanes.
    pub fn want(&mut self, lanes: &[Value], at: Block) -> f32 {
        if self.plan.by_lanes.contains_key(lanes) {
            return 0.0;
        }
        let gather = Gather::new(self.survey, &self.plan, lanes, |_| true);
        let gathering = -gather.work * self.survey.frequencies[at];
        self.attempt(gathering, |grower| grower.pack(lanes)).unwrap_or_else(|| {
            let packs = gather
                .sources
                .iter()
                .filter_map(|source| if let LaneSource::Pack(id) = *source { Some(id) } else { None });
            self.shuffled.extend(packs);
            // Each half of the lanes may have been computed in a way of its own.
            let [low, high] =
                [&lanes[..lanes.len() / 2], &lanes[lanes.len() / 2..]].map(|half| self.survey.common_op(half));
            self.was_too_wide |= lanes.len() >= MIN_HALVED && low.is_some() && high.is_some() && low != high;
            gathering
        })
    }

    /// Adds a pack that computes these lanes, if there is one.
    pub fn pack(&mut self, lanes: &[Value]) -> Option<f32> {
        let survey = self.survey;
        if self.tries == MAX_TRIES || self.depth == MAX_DEPTH || lanes.iter().all(|&value| value == lanes[0]) {
            return None;
        }
        (self.tries, self.depth) = (self.tries + 1, self.depth + 1);
        let all = |is: fn(Op) -> bool| {
            let block = survey.spots[lanes[0]].block;
            lanes.iter().all(|&value| is(survey.step[value].op) && survey.spots[value].block == block)
        };
        let saving = if all(|op| op == Op::Param) {
            self.join(lanes)
        } else if all(|op| matches!(op, Op::Load(_))) || all(|op| matches!(op, Op::Store(_))) {
            self.access(lanes)
        } else {
            self.operation(lanes)
        };
        self.depth -= 1;
        saving
    }

    fn join(&mut self, params: &[Value]) -> Option<f32> {
        let block = self.survey.spots[params[0]].block.filter(|&block| block != Block::ENTRY)?;
        if self.survey.step[params[0]].ty.scalar == Scalar::Bool || self.newly_packed(params).count() < params.len() {
            return None;
        }
        self.plan.add(Pack { lanes: params.into(), block, kind: PackKind::Params }, |_| true);
        Some(self.pass(params))
    }

    /// Provides what is passed to a pack of parameters.
    pub fn pass(&mut self, params: &[Value]) -> f32 {
        self.survey.incoming(params).iter().map(|(from, passed)| self.want(passed, *from)).sum()
    }

    fn access(&mut self, accesses: &[Value]) -> Option<f32> {
        let (step, block) = (&self.survey.step, self.survey.spots[accesses[0]].block?);
        let is_load = step[accesses[0]].is_load();
        let stored: Bundle = accesses.iter().filter(|_| !is_load).map(|&store| step[store].args[0]).collect();
        if step[accesses[0]].ty == Scalar::Bool.into()
            || stored.iter().any(|&value| step[value].ty != step[stored[0]].ty)
        {
            return None;
        }
        let saving = self.saving(accesses, block, work(step, accesses[0]).max(weights(step).vector));
        if !self.survey.are_consecutive(accesses) || !self.plan.add_access(accesses, block, self.survey) {
            return None;
        }
        Some(saving + if is_load { 0.0 } else { self.want(&stored, block) })
    }

    /// Those of the values that have no home yet, each once.
    fn newly_packed(&self, values: &[Value]) -> impl Iterator<Item = Value> {
        let firsts = values.iter().enumerate().filter(|&(lane, value)| !values[..lane].contains(value));
        firsts.map(|(_, &value)| value).filter(|&value| self.plan.is_free(value))
    }

    fn saving(&self, replaced: &[Value], block: Block, packed_work: f32) -> f32 {
        let scalar_work: f32 = self.newly_packed(replaced).map(|value| work(&self.survey.step, value)).sum();
        (scalar_work - packed_work) * self.survey.frequencies[block]
    }

    fn operation(&mut self, lanes: &[Value]) -> Option<f32> {
        let (survey, step) = (self.survey, &self.survey.step);
        let is_like = |model: Value, value: Value| {
            let types = |value: Value| step[value].args.iter().map(|&arg| step[arg].ty);
            suit(step[value].op, step[model].op)
                && survey.spots[value].block == survey.spots[model].block
                && types(value).eq(types(model))
                && (self.plan.is_free(value) || self.plan.homes[value].is_some())
                && !survey.is_pinned(value)
        };
        // Some lanes may lack the operation, as folding leaves it out where it does nothing. Some may be in other packs
        // too, as equal values are shared.
        let spare = (lanes.len() - 1) / 2;
        let (model, members) = lanes[..=spare].iter().find_map(|&model| {
            let members: Bundle = lanes.iter().copied().filter(|&value| is_like(model, value)).collect();
            let is_enough = members.len() + spare >= lanes.len() && self.newly_packed(&members).count() >= 2;
            (is_enough && members.contains(&model)).then_some((model, members))
        })?;
        let block = survey.spots[model].block?;
        let operands = self.operands(lanes, &members, model)?;
        let last = operands.last()?;
        let is_fixed = survey.is_constant(last[0]) && last.iter().all(|&value| value == last[0]);
        if !lanes::has_vector_form(step, model, self.cpu, is_fixed) {
            return None;
        }
        let mut types = operands.iter().map(|operand| lanes::vector(step[operand[0]].ty.scalar, lanes.len()));
        if let Some(ty) = types.find(|&ty| !lanes::holds(self.cpu, ty)) {
            self.was_too_wide |= ty.size() > self.cpu.vector_size();
            return None;
        }
        if !survey.are_independent(
            &lanes.iter().copied().filter(|&value| survey.spots[value].block == Some(block)).collect::<Bundle>(),
        ) {
            return None;
        }
        let is_opposed = |value: Value| members.contains(&value) && step[value].op != step[model].op;
        let opposed = (0..lanes.len()).map(|lane| u16::from(is_opposed(lanes[lane])) << lane).sum();
        let saving = self.saving(&members, block, vector_work(step, model) * if opposed == 0 { 1.0 } else { 3.0 });
        let kind = PackKind::Operation { model, operands: operands.clone(), opposed };
        self.plan.add(Pack { lanes: lanes.into(), block, kind }, |value| members.contains(&value));
        Some(saving + operands.iter().map(|operand| self.want(operand, block)).sum::<f32>())
    }

    /// The vectors that the operation takes. A lane that is no member goes through it unchanged.
    fn operands(&self, lanes: &[Value], members: &[Value], model: Value) -> Option<SmallVec<[Bundle; 2]>> {
        let (survey, step) = (self.survey, &self.survey.step);
        let mut operands: SmallVec<[Bundle; 2]> = smallvec![Bundle::new(); step[model].args.len()];
        for &value in lanes {
            let mut args = step[value].args.clone();
            let mut op = step[value].op;
            if !members.contains(&value) {
                let Op::Binary(binary) = step[model].op else { return None };
                let home = survey.spots[value].block;
                let is_at_hand = home.is_none_or(|home| home == Block::ENTRY) || home == survey.spots[model].block;
                let identity = survey.identities.get(&(binary, step[model].ty)).filter(|_| is_at_hand)?;
                (args, op) = (smallvec![value, *identity], step[model].op);
            }
            if matches!(op, Op::Binary(op) if op.is_commutative(step[model].ty.scalar)) {
                let before = [0, 1].map(|side| operands[side].last().copied().unwrap_or(step[model].args[side]));
                let likeness = |x, y| self.likeness(before[0], x) + self.likeness(before[1], y);
                if likeness(args[1], args[0]) > likeness(args[0], args[1]) {
                    args.reverse();
                }
            }
            operands.iter_mut().zip(args).for_each(|(operand, arg)| operand.push(arg));
        }
        Some(operands)
    }

    /// How well two values suit one vector.
    fn likeness(&self, a: Value, b: Value) -> u32 {
        let (step, home) = (&self.survey.step, |value: Value| self.plan.homes[value].map(|home| home.0));
        let is_same_kind = match (step[a].op, step[b].op) {
            (Op::Const(_), Op::Const(_)) => true,
            (Op::Load(a), Op::Load(b)) => a.region == b.region,
            (a, b) => a == b,
        };
        if a == b || home(a).is_some() && home(a) == home(b) { 2 } else { is_same_kind.into() }
    }
}

/// Whether two operations can be lanes of one pack.
pub fn suit(a: Op, b: Op) -> bool {
    a == b || opposite(a).map(Op::Binary) == Some(b)
}

/// The subtraction for an addition, and the reverse.
pub fn opposite(op: Op) -> Option<BinaryOp> {
    let pairs = [(Add, Sub), (Sub, Add), (AddWrap, SubWrap), (SubWrap, AddWrap)];
    pairs.into_iter().find(|pair| op == Op::Binary(pair.0)).map(|pair| pair.1)
}
