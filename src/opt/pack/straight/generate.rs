//! Builds the step that a plan describes.
//!
//! Pinned instructions and their packs are built in the order of the schedule, and everything else when it is first
//! needed. Where a scalar is needed before its pack can be built, it is computed on its own, so no plan can be
//! impossible. What turns out not to be needed is left for `dce`.

use std::borrow::Cow;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gather::{Gather, LaneSource};
use super::grow::opposite;
use super::plan::{PackId, PackKind, PackPlan, Reduction};
use super::schedule::{Schedule, Scheduled};
use super::survey::{Bundle, Survey};
use crate::l0::{Address, Args, Block, Function, Op, Terminator, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::memory::{accessed_type, index_length};
use crate::opt::pack::lanes;
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};

#[derive(Clone, Copy, PartialEq)]
enum Readiness {
    /// It can be built once this many nodes of its block's schedule have been passed.
    Waiting(usize),
    Building,
    Built(Value),
}

struct Generator<'a> {
    b: Builder<'a>,
    survey: &'a Survey<'a>,
    plan: &'a PackPlan,
    packs: IndexVec<PackId, Readiness>,
    /// The scalars that have been computed as such.
    scalars: IndexVec<Value, Option<Value>>,
    /// The vectors that this block has gathered, and how many of its nodes have been passed.
    gathered: FxHashMap<Bundle, Value>,
    passed: usize,
    /// The cells that vectors carry. A debugger is told nothing of them.
    hidden: FxHashSet<Address>,
}

pub fn step(survey: &Survey, plan: &PackPlan) -> Function {
    let mut function = survey.step.clone();
    let unchanged = |(value, inst): (Value, &crate::l0::Inst)| {
        (survey.is_constant(value) || inst.op == Op::Param && plan.homes[value].is_none()).then_some(value)
    };
    let mut generator = Generator {
        scalars: survey.step.values.iter_enumerated().map(unchanged).collect(),
        packs: earliest(survey, plan).into_iter().map(Readiness::Waiting).collect(),
        b: Builder::new(&mut function),
        survey,
        plan,
        gathered: FxHashMap::default(),
        passed: 0,
        hidden: FxHashSet::default(),
    };
    survey.cfg.order.iter().for_each(|&block| generator.parameters(block));
    survey.cfg.order.iter().for_each(|&block| generator.block(block));
    function
}

fn order<'a>(survey: &Survey, plan: &'a PackPlan, block: Block) -> Cow<'a, [Scheduled<PackId>]> {
    match plan.schedules.get(&block) {
        Some(schedule) => Cow::Borrowed(&schedule.order),
        None => Cow::Owned(Schedule::new(survey.step[block].insts.len()).order),
    }
}

/// For each pack, how many nodes of its block's schedule come up to the last pinned one that it needs.
fn earliest(survey: &Survey, plan: &PackPlan) -> IndexVec<PackId, usize> {
    let (step, spots) = (&survey.step, &survey.spots);
    let (mut needs, mut scheduled) = (index_vec![0; step.values.len()], index_vec![None; plan.packs.len()]);
    let latest = |needs: &IndexVec<Value, usize>, values: &[Value], block| {
        values.iter().filter(|&&value| spots[value].block == Some(block)).map(|&value| needs[value]).max().unwrap_or(0)
    };
    for block in step.blocks.indices() {
        for (node, passed) in order(survey, plan, block).iter().zip(1..) {
            match *node {
                Scheduled::Inst(position) => {
                    let inst = step[block].insts[position];
                    needs[inst] = if survey.is_pinned(inst) { passed } else { latest(&needs, &step[inst].args, block) };
                }
                Scheduled::Access(id, _) => {
                    scheduled[id] = Some(passed);
                    plan.packs[id].lanes.iter().for_each(|&lane| needs[lane] = passed);
                }
            }
        }
    }
    let packs = plan.packs.iter().zip(scheduled);
    packs.map(|(pack, passed)| passed.unwrap_or_else(|| latest(&needs, &pack.lanes, pack.block))).collect()
}

impl Generator<'_> {
    /// The parameters of a block that stay, and those that stand for their packs.
    fn slots(&self, block: Block) -> impl Iterator<Item = (usize, Option<PackId>)> + use<> {
        let params = self.survey.step[block].params.iter().enumerate();
        let slots = params.filter_map(|(position, &param)| match self.plan.homes[param] {
            None => Some((position, None)),
            Some((id, lane)) => (lane == 0).then_some((position, Some(id))),
        });
        slots.collect::<Vec<_>>().into_iter()
    }

    fn parameters(&mut self, block: Block) {
        let step = &self.survey.step;
        self.b.function[block].params.clear();
        for (position, pack) in self.slots(block) {
            match pack {
                Some(id) => {
                    self.packs[id] =
                        Readiness::Built(self.b.function.add_param(block, self.type_of(&self.plan.packs[id].lanes)))
                }
                None => self.b.function[block].params.push(step[block].params[position]),
            }
        }
        if block == Block::ENTRY {
            self.b.function.carried = self.slots(block).skip(1).map(|slot| step.carried[slot.0 - 1]).collect();
            let cells = step.carried.iter().zip(&step[block].params[1..]);
            self.hidden.extend(cells.filter(|cell| self.plan.homes[*cell.1].is_some()).map(|cell| *cell.0));
        }
    }

    fn block(&mut self, block: Block) {
        let (survey, plan, data) = (self.survey, self.plan, &self.survey.step[block]);
        self.b.block = block;
        self.b.function[block].insts.clear();
        self.gathered.clear();
        for (passed, node) in order(survey, plan, block).iter().enumerate() {
            self.passed = passed;
            match *node {
                Scheduled::Inst(position) => self.instruction(data.insts[position]),
                Scheduled::Access(id, _) => _ = self.build(id),
            }
        }
        self.passed = usize::MAX;
        plan.packs.indices().filter(|&id| plan.packs[id].block == block).for_each(|id| _ = self.build(id));
        for &inst in &data.insts {
            if plan.homes[inst].is_none() && !plan.is_absorbed[inst] && !survey.is_pinned(inst) {
                self.scalar(inst);
            }
        }
        self.b.origin = data.origin;
        let mut terminator = data.terminator.clone();
        match &mut terminator {
            Terminator::Branch { condition, .. } => *condition = self.scalar(*condition),
            Terminator::Return(results) => *results = self.pass(Block::ENTRY, results),
            _ => {}
        }
        terminator.edges_mut().iter_mut().for_each(|edge| edge.args = self.pass(edge.target, &edge.args));
        self.b.terminate(terminator);
    }

    fn instruction(&mut self, inst: Value) {
        let (plan, data) = (self.plan, &self.survey.step[inst]);
        self.b.origin = data.origin;
        match data.op {
            Op::Bind(cell) if self.hidden.contains(&cell) => {}
            Op::Bind(cell) => self.b.bind(cell, data.args.first().and_then(|&value| self.scalars[value])),
            Op::Emit(_) if plan.records.contains(&inst) => {
                let args = [self.scalar(data.args[0]), self.vector(&data.args[1..])];
                self.b.push(data.op, data.ty, &args);
            }
            Op::Store(_) if plan.homes[inst].is_some() => {}
            // Loading a lane again costs less than extracting it.
            Op::Load(_) => _ = self.compute(inst),
            _ if plan.homes[inst].is_some() || plan.is_absorbed[inst] || plan.reductions.contains_key(&inst) => {}
            _ if self.survey.is_pinned(inst) || data.args.iter().all(|&arg| self.is_at_hand(arg)) => {
                _ = self.scalar(inst)
            }
            _ => {}
        }
    }

    /// The values for a block's new parameters. Those for the entry are a step's results, and lack its number.
    fn pass(&mut self, target: Block, values: &[Value]) -> Args {
        let (survey, plan, skipped) = (self.survey, self.plan, usize::from(target == Block::ENTRY));
        let lanes = |id: PackId| -> Bundle {
            plan.packs[id].lanes.iter().map(|&param| values[survey.spots[param].position - skipped]).collect()
        };
        let slots = self.slots(target).skip(skipped);
        let each = |(position, pack): (usize, Option<PackId>)| match pack {
            Some(id) => self.vector(&lanes(id)),
            None => self.scalar(values[position - skipped]),
        };
        slots.map(each).collect()
    }

    fn type_of(&self, values: &[Value]) -> Type {
        lanes::vector(self.survey.step[values[0]].ty.scalar, values.len())
    }

    fn is_usable(&self, id: PackId) -> bool {
        match self.packs[id] {
            Readiness::Waiting(passed) => passed <= self.passed,
            readiness => readiness != Readiness::Building,
        }
    }

    fn is_at_hand(&self, value: Value) -> bool {
        self.scalars[value].is_some() || self.plan.homes[value].is_some_and(|home| self.is_usable(home.0))
    }

    fn scalar(&mut self, value: Value) -> Value {
        if let Some(known) = self.scalars[value] {
            return known;
        }
        match self.plan.homes[value].filter(|home| self.is_usable(home.0)) {
            Some((id, lane)) => {
                let vector = self.build(id);
                let held = self.b.build(Op::Extract(lane as u8), self.b.ty(vector).scalar.into(), &[vector]);
                self.b.convert(held, self.survey.step[value].ty.scalar)
            }
            None => self.compute(value),
        }
    }

    /// Computes a value on its own.
    fn compute(&mut self, value: Value) -> Value {
        let inst = &self.survey.step[value];
        let origin = std::mem::replace(&mut self.b.origin, inst.origin);
        let result = match self.plan.reductions.get(&value) {
            Some(reduction) => self.reduce(reduction),
            None => {
                let args: Args = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
                self.b.push(inst.op, inst.ty, &args)
            }
        };
        (self.scalars[value], self.b.origin) = (Some(result), origin);
        result
    }

    fn reduce(&mut self, &Reduction { op, ref parts, ref weights }: &Reduction) -> Value {
        let scalar = self.survey.step[parts[0][0]].ty.scalar;
        let mut results = Vec::new();
        if lanes::is_associative(op) {
            let mut parts: Vec<_> = parts.iter().collect();
            parts.sort_by_key(|part| part.len());
            for alike in parts.chunk_by(|a, b| a.len() == b.len()) {
                let values: Vec<Value> = alike.iter().map(|leaves| self.weighted_part(leaves, weights)).collect();
                let whole = values.into_iter().reduce(|a, b| self.b.binary(op, a, b)).expect("a chunk is not empty");
                let folded = if alike[0].len() == 1 { whole } else { self.b.fold_lanes(op, whole) };
                results.push(self.b.convert(folded, scalar));
            }
        } else {
            // The chain's first operand stands in for the leaves that are NaNs, and loses no tie by it.
            for leaves in parts {
                let mut part = self.part(leaves);
                if leaves.len() > 1 {
                    let first = self.b.splat_to(results[0], leaves.len());
                    let numbers = self.b.binary(op, first, part);
                    part = self.b.first_extreme(op, numbers);
                }
                results.push(part);
            }
        }
        results.into_iter().reduce(|a, b| self.b.binary(op, a, b)).expect("a reduction has leaves")
    }

    fn weighted_part(&mut self, leaves: &[Value], weights: &FxHashMap<Value, Bits>) -> Value {
        let part = self.part(leaves);
        if weights.is_empty() {
            return part;
        }
        let ty = self.b.ty(part);
        let factors: Args = leaves.iter().map(|leaf| self.b.constant(ty.scalar, weights[leaf])).collect();
        let factors = if let [factor] = factors[..] { factor } else { self.b.push(Op::Pack, ty, &factors) };
        self.b.binary(BinaryOp::MulWrap, part, factors)
    }

    fn part(&mut self, leaves: &[Value]) -> Value {
        if let [leaf] = *leaves { self.scalar(leaf) } else { self.vector(leaves) }
    }

    fn vector(&mut self, lanes: &[Value]) -> Value {
        if let Some(&id) = self.plan.by_lanes.get(lanes).filter(|&&id| self.is_usable(id)) {
            return self.build(id);
        }
        if let Some(&known) = self.gathered.get(lanes) {
            return known;
        }
        let Gather { sources, picks, .. } = Gather::new(self.survey, self.plan, lanes, |id| self.is_usable(id));
        let vectors: Vec<Value> = sources.iter().map(|&source| self.source(source, lanes)).collect();
        let count = lanes.len();
        let mut vector = vectors.first().copied().unwrap_or_else(|| self.pack(lanes));
        let is_in_place = picks.iter().enumerate().all(|(own, pick)| pick.1 == own);
        // The first shuffle puts the lanes of two sources in place, and each later one adds those of another.
        for (added, &other) in vectors.iter().enumerate().skip(usize::from(vectors.len() > 1 || is_in_place)) {
            vector = self.b.shuffle(vector, other, |own| match picks[own as usize] {
                (0, lane) if added <= 1 => lane as u32,
                (source, lane) if source == added => (count + lane) as u32,
                _ => own,
            });
        }
        self.gathered.insert(lanes.into(), vector);
        vector
    }

    fn source(&mut self, source: LaneSource, lanes: &[Value]) -> Value {
        let survey = self.survey;
        match source {
            LaneSource::Pack(id) => self.build(id),
            LaneSource::Splat(value) => {
                let scalar = self.scalar(value);
                self.b.splat_to(scalar, lanes.len())
            }
            LaneSource::Constants => {
                let ty = self.type_of(lanes);
                let bits = |&value: &Value| survey.step.as_constant(value);
                let filler = lanes.iter().find_map(bits).unwrap_or(0);
                if lanes.iter().filter_map(bits).all(|bits| bits == filler) {
                    return self.b.constant(ty, filler);
                }
                let constants: Args =
                    lanes.iter().map(|lane| self.b.constant(ty.scalar, bits(lane).unwrap_or(filler))).collect();
                self.b.push(Op::Pack, ty, &constants)
            }
        }
    }

    /// Makes a vector of scalars, one by one. A mask is made by way of integers.
    fn pack(&mut self, lanes: &[Value]) -> Value {
        let (ty, scalars) = (self.type_of(lanes), lanes.iter().map(|&lane| self.scalar(lane)).collect::<Args>());
        if ty.scalar != Scalar::Bool {
            let held: Args = scalars.iter().map(|&scalar| self.b.held(scalar)).collect();
            return self.b.push(Op::Pack, ty, &held);
        }
        let integer = if lanes.len() == 2 { Scalar::U64 } else { Scalar::U32 };
        let numbers: Args = scalars.iter().map(|&flag| self.b.convert(flag, integer)).collect();
        let numbers = self.b.push(Op::Pack, ty.with(integer), &numbers);
        self.b.compare_with(Comparison::Ne, numbers, 0)
    }

    fn build(&mut self, id: PackId) -> Value {
        if let Readiness::Built(vector) = self.packs[id] {
            return vector;
        }
        self.packs[id] = Readiness::Building;
        let (step, pack, origin) = (&self.survey.step, &self.plan.packs[id], self.b.origin);
        let vector = match pack.kind {
            PackKind::Params => unreachable!("parameters are made first"),
            PackKind::Access => self.access(&pack.lanes),
            PackKind::Operation { model, ref operands, opposed } => {
                self.b.origin = step[model].origin;
                let args: Args = operands.iter().map(|operand| self.vector(operand)).collect();
                let own = self.b.lanewise(step[model].op, step[model].ty.scalar, &args);
                match opposite(step[model].op).filter(|_| opposed != 0) {
                    Some(op) => {
                        let (other, count) =
                            (self.b.lanewise(Op::Binary(op), step[model].ty.scalar, &args), pack.lanes.len() as u32);
                        self.b.shuffle(own, other, |lane| lane + count * u32::from(opposed >> lane & 1))
                    }
                    None => own,
                }
            }
        };
        (self.packs[id], self.b.origin) = (Readiness::Built(vector), origin);
        vector
    }

    /// All the lanes have been passed, so each one's index is known to be in range.
    fn access(&mut self, accesses: &[Value]) -> Value {
        let (step, last) = (&self.survey.step, accesses.len() - 1);
        self.b.origin = step[accesses[0]].origin;
        let index = step[accesses[0]].place().zip(step[accesses[last]].place()).map(|(least, greatest)| {
            let least = self.scalar(least);
            let least =
                if let Op::Within(_) = self.b.function[least].op { self.b.function[least].args[0] } else { least };
            self.b.within(least, index_length(step, greatest) - last as u32)
        });
        let scalar = accessed_type(step, accesses[0]).scalar;
        match step[accesses[0]].op {
            Op::Store(address) => {
                let stored = self.vector(&accesses.iter().map(|&store| step[store].args[0]).collect::<Bundle>());
                self.b.store_lanes(scalar, stored, address, index)
            }
            op => self.b.load_lanes(scalar, accesses.len(), op.address().expect("it is a load"), index),
        }
    }
}
