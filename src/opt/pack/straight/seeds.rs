//! Finds the vectors from which packs grow, and makes a plan of those that pay.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::chains::{self, MIN_LEAVES};
use super::grow::{Grower, suit};
use super::plan::{Pack, PackId, PackKind, PackPlan, Reduction};
use super::survey::{Bundle, Survey};
use crate::interface::Shape;
use crate::l0::{Address, Block, Function, Home, Op, Value};
use crate::opt::cost::{weights, work};
use crate::opt::manager::Context;
use crate::opt::memory::accessed_type;
use crate::opt::pack::cost::narrowest;
use crate::opt::pack::lanes::{self, MIN_LANE_SIZE};
use crate::opt::pack::location::Location;
use crate::scalar::{BinaryOp, Scalar};
use crate::target::Cpu;

/// How often a plan is made again without the carried cells that did not pay.
const MAX_ROUNDS: usize = 3;
/// Fewer copies of an expression than this, or those of a shallower one, do not pay for taking their vector apart.
const MIN_COPIES: usize = 4;
const MIN_COPIED_DEPTH: u32 = 4;
/// The most users of a value that are searched for one like another lane's.
const MAX_USERS: usize = 8;

/// A quick test that spares most steps the survey. There may be a seed in two cells, two stores, a record of several
/// fields, or a reduction, which has one operation fewer than it has leaves.
pub fn may_exist(step: &Function) -> bool {
    let counts = |inst: &Value| match step[*inst].op {
        Op::Store(_) => MIN_LEAVES / 2,
        Op::Emit(_) if step[*inst].args.len() > 2 => MIN_LEAVES,
        Op::Binary(op) => (lanes::reduces(op) || step[*inst].ty.scalar.is_float()).into(),
        _ => 0,
    };
    step.carried.len() > 1 || step.insts().map(|inst| counts(&inst)).sum::<usize>() + 1 >= MIN_LEAVES
}

pub fn plan(survey: &Survey, cpu: Cpu, context: &Context) -> PackPlan {
    let max_lanes = (cpu.vector_size() / MIN_LANE_SIZE) as usize;
    let (wide, saving) = Sower::sow(survey, cpu, context, max_lanes);
    let narrow = wide.was_too_wide.then(|| Sower::sow(survey, cpu, context, max_lanes / 2));
    let mut plan = narrow.filter(|narrow| narrow.1 > saving).map_or(wide.plan, |narrow| narrow.0.plan);
    plan.reschedule(survey);
    plan
}

/// Whether a vector may be filled up with copies of its last lane.
#[derive(Clone, Copy, PartialEq)]
enum Padding {
    None,
    Repeated,
}

struct Sower<'a> {
    survey: &'a Survey<'a>,
    grower: Grower<'a>,
    max_lanes: usize,
    saving: f32,
}

impl<'a> Sower<'a> {
    fn sow(survey: &'a Survey<'a>, cpu: Cpu, context: &Context, max_lanes: usize) -> (Grower<'a>, f32) {
        let mut sower =
            Sower { survey, grower: Grower::new(survey, cpu, context.options.eager), max_lanes, saving: 0.0 };
        let carried = sower.carried_vectors(context);
        sower.carry(carried);
        for &block in &survey.cfg.order {
            sower.stores(block);
        }
        for inst in survey.step.insts() {
            match survey.step[inst].op {
                Op::Emit(_) => sower.record(inst),
                Op::Binary(op) if lanes::reduces(op) && !sower.is_inner(inst) => sower.reduction(op, inst),
                _ => {}
            }
        }
        sower.follow_users();
        sower.copies();
        (sower.grower, sower.saving)
    }

    /// The numbers of lanes that a vector of that scalar may have, from the most.
    fn widths(&self, scalar: Scalar) -> impl Iterator<Item = usize> + use<> {
        let (cpu, most) = (self.grower.cpu, self.max_lanes);
        [16, 8, 4, 2].into_iter().filter(move |&count| count <= most && lanes::holds(cpu, lanes::vector(scalar, count)))
    }

    /// Offers `take` the widest vectors first, from the start of a run. Gives the vectors that it took, and alone each
    /// value that is in none.
    fn cut(
        &mut self,
        scalar: Scalar,
        mut run: &[Value],
        padding: Padding,
        mut take: impl FnMut(&mut Self, &[Value]) -> bool,
    ) -> Vec<Bundle> {
        let mut parts = Vec::new();
        while let Some(&last) = run.last() {
            let may_pad =
                padding == Padding::Repeated && run.len() > 1 && self.widths(scalar).all(|it| it != run.len());
            let widths = self.widths(scalar).filter(|&count| count <= run.len() * if may_pad { 2 } else { 1 });
            let mut offers =
                widths.map(|count| run.iter().copied().chain(std::iter::repeat(last)).take(count).collect());
            let part: Bundle = offers.find(|lanes: &Bundle| take(self, lanes)).unwrap_or_else(|| run[..1].into());
            run = &run[part.len().min(run.len())..];
            parts.push(part);
        }
        parts
    }

    /// Neighbouring carried cells that are of one array, or that are computed alike.
    fn carried_vectors(&mut self, context: &Context) -> Vec<Bundle> {
        let (survey, step) = (self.survey, &self.survey.step);
        let params = step.carried_params();
        let mut cells: Vec<(Address, Value)> = step.carried.iter().copied().zip(params.iter().copied()).collect();
        cells.sort_unstable();
        let array = |cell: Address| array_around(cell, &survey.regions[cell.region].home, context);
        let adjoin = |&(a, x): &(Address, Value), &(b, y): &(Address, Value)| {
            step[x].ty == step[y].ty && a.plus(step[x].ty.size()) == b && array(a) == array(b)
        };
        let mut vectors = Vec::new();
        for run in cells.chunk_by(adjoin).filter(|run| run.len() as u32 * step[run[0].1].ty.size() >= narrowest(step)) {
            let (is_array, params) = (array(run[0].0).is_some(), run.iter().map(|cell| cell.1).collect::<Vec<_>>());
            let Some(scalar) = Some(step[params[0]].ty.scalar).filter(|scalar| scalar.size() >= MIN_LANE_SIZE) else {
                continue;
            };
            self.cut(scalar, &params, Padding::None, |_, params| {
                let are_alike = |(_, results): &(Block, Bundle)| {
                    results[1..]
                        .iter()
                        .all(|&result| step[result].op == Op::Param || suit(step[result].op, step[results[0]].op))
                };
                let is_taken = is_array || survey.incoming(params).iter().all(are_alike);
                vectors.extend(is_taken.then(|| Bundle::from_slice(params)));
                is_taken
            });
        }
        vectors
    }

    /// Carried vectors need each other, so all are assumed at once, and those that lose are then left out.
    fn carry(&mut self, mut vectors: Vec<Bundle>) {
        for _ in 0..MAX_ROUNDS {
            for lanes in &vectors {
                self.grower
                    .plan
                    .add(Pack { lanes: lanes.clone(), block: Block::ENTRY, kind: PackKind::Params }, |_| true);
            }
            let (count, mut saving) = (vectors.len(), 0.0);
            vectors.retain(|params| {
                // A scalar that is carried takes a register, and often a move.
                let own = self.grower.pass(params) + (params.len() - 1) as f32;
                saving += own;
                own > 0.0 || self.grower.is_eager
            });
            if vectors.len() == count {
                self.saving = saving;
                return;
            }
            self.grower.plan.truncate(PackId::new(0));
        }
    }

    /// Adds what `grow` adds, if that saves any work.
    fn attempt(&mut self, grow: impl FnOnce(&mut Grower) -> Option<f32>) -> bool {
        self.grower.attempt(0.0, grow).inspect(|saving| self.saving += saving).is_some()
    }

    fn stores(&mut self, block: Block) {
        let step = &self.survey.step;
        let stores = step[block].insts.iter().copied().filter(|&inst| step[inst].is_store());
        let mut stores: Vec<(Location, Value)> =
            stores.filter_map(|store| Some((Location::of(step, store)?, store))).collect();
        stores.sort_by_key(|store| store.0);
        // The first stores to each place go together, then the second ones, and so on.
        let by_place = stores.chunk_by(|a, b| a.0 == b.0);
        let mut stores: Vec<_> = by_place.flat_map(|same| same.iter().copied().enumerate()).collect();
        stores.sort_by_key(|store| store.0);
        let scalar = |store: Value| accessed_type(step, store).scalar;
        for run in stores.chunk_by(|(_, a), (_, b)| a.0.distance_to(b.0) == Some(1) && scalar(a.1) == scalar(b.1)) {
            let run: Vec<Value> = run.iter().map(|(_, store)| store.1).collect();
            if scalar(run[0]) != Scalar::Bool {
                self.cut(scalar(run[0]), &run, Padding::None, |sower, stores| {
                    sower.attempt(|grower| grower.pack(stores))
                });
            }
        }
    }

    fn record(&mut self, emit: Value) {
        let (step, block) = (&self.survey.step, self.survey.spots[emit].block.expect("an instruction has a block"));
        let (fields, frequency) = (&step[emit].args[1..], self.survey.frequencies[block]);
        let ty = step[fields[0]].ty;
        let fits = ty.scalar.size() >= MIN_LANE_SIZE && self.widths(ty.scalar).any(|count| count == fields.len());
        let stores = work(step, emit) - weights(step).vector;
        if fits
            && fields.iter().all(|&field| step[field].ty == ty)
            && self.attempt(|grower| Some(grower.want(fields, block) + stores * frequency))
        {
            self.grower.plan.records.push(emit);
        }
    }

    /// Whether only the same operation uses a value, so that it is within a tree of that.
    fn is_inner(&self, value: Value) -> bool {
        let (step, spots) = (&self.survey.step, &self.survey.spots);
        let may_regroup = matches!(step[value].op, Op::Binary(op) if lanes::is_associative(op));
        let is_same = |user: Value| {
            (step[user].op, spots[user].block) == (step[value].op, spots[value].block)
                && (may_regroup || step[user].args[0] == value)
        };
        matches!(spots[value].users[..], [user] if is_same(user) && self.grower.plan.is_free(user))
            && !spots[value].is_passed
            && self.grower.plan.is_free(value)
    }

    fn reduction(&mut self, op: BinaryOp, root: Value) {
        let (survey, step) = (self.survey, &self.survey.step);
        // The leaves are found from the last to the first.
        let (mut pending, mut inner, mut leaves) = (step[root].args.to_vec(), Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if self.is_inner(value) {
                inner.push(value);
                pending.extend_from_slice(&step[value].args);
            } else {
                leaves.push(value);
            }
        }
        let (ty, Some(block)) = (step[root].ty, survey.spots[root].block) else { return };
        if leaves.len() < MIN_LEAVES || ty.is_vector() || !self.grower.plan.is_free(root) {
            return;
        }
        let weights = if op == BinaryOp::AddWrap { chains::weigh(step, &mut leaves) } else { FxHashMap::default() };
        if lanes::is_associative(op) {
            // Lanes of one pack come together, and the others in the order in which they are computed.
            let order =
                |&leaf: &Value| (self.grower.plan.homes[leaf], survey.spots[leaf].block, survey.spots[leaf].position);
            leaves.sort_by_key(order);
        } else {
            leaves.reverse();
        }
        inner.iter().chain([&root]).for_each(|&node| self.grower.plan.is_absorbed[node] = true);
        let (first, leaves) = leaves.split_at(usize::from(!lanes::is_associative(op)));
        let mut parts: Vec<Bundle> = first.chunks(1).map(Bundle::from_slice).collect();
        parts.extend(self.pack_leaves(op, leaves, !weights.is_empty(), survey.frequencies[block]));
        self.grower.plan.is_absorbed[root] = false;
        if parts.iter().all(|part| part.len() == 1) {
            inner.iter().for_each(|&node| self.grower.plan.is_absorbed[node] = false);
        } else {
            self.grower.plan.reductions.insert(root, Reduction { op, parts, weights });
        }
    }

    fn pack_leaves(&mut self, op: BinaryOp, leaves: &[Value], are_weighted: bool, frequency: f32) -> Vec<Bundle> {
        let (weights, scalar) = (weights(&self.survey.step), self.survey.step[leaves[0]].ty.scalar);
        let is_idempotent = !matches!(op, BinaryOp::AddWrap | BinaryOp::MulWrap | BinaryOp::Xor);
        let (padding, mut width) = (if is_idempotent { Padding::Repeated } else { Padding::None }, 0);
        self.cut(if scalar == Scalar::Bool { Scalar::U32 } else { scalar }, leaves, padding, |sower, leaves| {
            // Vectors of one width are combined before their lanes are, unless their order matters.
            let folding = weights.lane_move + 2.0 * weights.vector * leaves.len().ilog2() as f32;
            let combining = if width == leaves.len() && lanes::is_associative(op) { weights.vector } else { folding };
            let is_packed = sower.grower.plan.by_lanes.contains_key(leaves);
            let extracts = if is_packed { weights.lane_move } else { 0.0 };
            let products = if are_weighted { leaves.len() as f32 - weights.vector } else { 0.0 };
            let saving = frequency * ((1.0 + extracts) * leaves.len() as f32 + products - combining);
            let is_taken = sower.attempt(|grower| Some(saving + if is_packed { 0.0 } else { grower.pack(leaves)? }));
            width = if is_taken { leaves.len() } else { width };
            is_taken
        })
    }

    /// Packs the copies of one expression of the source, though their users are scalar. Those that are equally deep in
    /// their block cannot need each other. The deepest come first, as their packs take in those below them.
    fn copies(&mut self) {
        let (survey, step) = (self.survey, &self.survey.step);
        let mut classes = FxHashMap::<_, Vec<Value>>::default();
        for inst in step.insts().filter(|&inst| survey.spots[inst].depth >= MIN_COPIED_DEPTH) {
            let (data, spot) = (&step[inst], &survey.spots[inst]);
            if matches!(data.op, Op::Binary(_) | Op::Unary(_))
                && data.ty.scalar.size() >= MIN_LANE_SIZE
                && !survey.is_pinned(inst)
            {
                classes.entry((spot.block, spot.depth, data.origin, data.op, data.ty)).or_default().push(inst);
            }
        }
        let mut classes: Vec<_> = classes.into_values().filter(|class| class.len() >= MIN_COPIES).collect();
        classes.sort_by_key(|class| (Reverse(survey.spots[class[0]].depth), class[0]));
        for mut class in classes {
            let (ty, block) = (step[class[0]].ty, survey.spots[class[0]].block.expect("an instruction has a block"));
            class.retain(|&copy| self.grower.plan.is_free(copy) && !ty.is_vector());
            let extract = weights(step).lane_move * survey.frequencies[block];
            self.cut(ty.scalar, &class, Padding::Repeated, |sower, lanes| {
                sower.attempt(|grower| Some(grower.pack(lanes)? - extract * lanes.len() as f32))
            });
        }
    }

    /// Packs the like users of each pack's lanes, which would otherwise take it apart. A pack that is shuffled comes
    /// last, as its users are likely to be out of line with the other packs.
    fn follow_users(&mut self) {
        let mut pending: Vec<PackId> = self.grower.plan.packs.indices().rev().collect();
        pending.sort_by_cached_key(|id| !self.grower.shuffled.contains(id));
        while let Some(id) = pending.pop() {
            let (lanes, known) = (self.grower.plan.packs[id].lanes.clone(), self.grower.plan.packs.len());
            for &model in self.survey.spots[lanes[0]].users.iter().take(MAX_USERS) {
                if let Some(users) = self.like_users(&lanes, model) {
                    self.attempt(|grower| grower.pack(&users));
                }
            }
            pending.extend((known..self.grower.plan.packs.len()).map(PackId::new));
        }
    }

    /// For each lane, the instruction that uses it as `model` uses the first.
    fn like_users(&self, lanes: &[Value], model: Value) -> Option<Bundle> {
        let (step, spots, plan) = (&self.survey.step, &self.survey.spots, &self.grower.plan);
        let ty = step[model].ty;
        if ty.lanes != 1
            || !plan.is_free(model)
            || !lanes::holds(self.grower.cpu, lanes::vector(ty.scalar, lanes.len()))
        {
            return None;
        }
        let like = |lane: Value| {
            let users = spots[lane].users.iter().copied().take(MAX_USERS);
            users.filter(move |&user| {
                (step[user].op, step[user].ty, spots[user].block) == (step[model].op, ty, spots[model].block)
            })
        };
        let rank = like(lanes[0]).position(|user| user == model)?;
        lanes.iter().map(|&lane| like(lane).nth(rank)).collect()
    }
}

/// The bytes of the array that holds a cell of an actor's state.
fn array_around(cell: Address, home: &Home, Context { core, interface, .. }: &Context) -> Option<Range<u32>> {
    let actor = core.actors.iter().find(|actor| *home == Home::State(actor.offset) && !actor.fields.is_empty())?;
    let (mut fields, mut start) = (&actor.fields, 0);
    loop {
        let field = fields.iter().rfind(|field| start + field.offset <= cell.offset)?;
        start += field.offset;
        match &field.shape {
            Shape::Array(..) => return Some(start..start + interface.size_of(&field.shape)),
            Shape::Struct(id) => fields = &interface.structs[*id].fields,
            _ => return None,
        }
    }
}
