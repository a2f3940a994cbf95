//! `run` for a core with several streams.
//!
//! A loop picks the stream whose step is next, and runs a copy of the step for that stream. Where one input has many
//! records before any other step is due, they go to that input's own batch loop, which sees them as all there is.
//!
//! Keys are compared as ranks: a key less the least value of its type, as a `u64`.

use index_vec::IndexVec;

use super::inline::Inlinee;
use super::lifecycle::require_running;
use super::{BATCH, batch, single};
use crate::interface::{Merged, Order, Status};
use crate::l0::{Address, Args, Bias, Edge, Function, FunctionId, Home, Op, RegionId, RegionKind, Role, Type, Value};
use crate::opt::abi::{Abi, Port};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::{residence, specialise, vectorise};
use crate::scalar::BinaryOp::{AddWrap, And, Min, Or, Remainder, SubWrap};
use crate::scalar::Comparison::{Eq, Ge, Le, Lt, Ne};
use crate::scalar::Scalar;

/// A shorter run of one input's records does not pay for the call of a batch loop.
const MIN_RUN: u32 = 16;
/// The keys of a run are read ahead of its steps, which should still find the records in the cache.
const MAX_RUN: u32 = 4096;

/// One of the merged streams.
struct Lane<'a> {
    /// Its input, if it has one, is this stream.
    abi: Abi<'a>,
    step: Inlinee,
    supply: Supply<'a>,
}

#[derive(Clone, Copy)]
enum Supply<'a> {
    Records { port: Port<'a>, key: Address, batch: Option<FunctionId> },
    Ticks { period: u64 },
}

/// What a stream has to offer at the top of the loop.
#[derive(Clone, Copy)]
struct Offer {
    /// Whether it has a step at all.
    exists: Value,
    rank: Value,
}

struct Merge<'a> {
    lanes: Vec<Lane<'a>>,
    key: Scalar,
    latest: Address,
    source: Address,
    pauses: Address,
    io: Value,
}

/// Adds the batch loops to `functions`, and gives `run`.
pub fn build<'a>(
    step: &Function,
    abi: &Abi<'a>,
    functions: &mut IndexVec<FunctionId, Function>,
    context: &mut Context<'a>,
) -> Function {
    let core = context.core;
    let order = core.order.as_ref().expect("a merge has a key");
    let latest = region_at(Home::State(order.offset + Order::LATEST), RegionKind::State, context).at(0);
    let lanes = core.clock.streams().map(|merged| lane(merged, step, order, latest, abi, functions, context)).collect();
    let rest = Home::State(order.offset + Order::SOURCE);
    let source = context.add_region("clock", Order::SIZE - Order::SOURCE, RegionKind::Control, rest).at(0);
    let (mut function, io) = abi.function(Role::Run);
    let merge = Merge {
        lanes,
        key: order.key.scalar(),
        latest,
        source,
        pauses: source.plus(Order::PAUSES - Order::SOURCE),
        io,
    };
    merge.build(&mut Builder::new(&mut function), abi);
    function
}

fn region_at(home: Home, kind: RegionKind, context: &Context) -> RegionId {
    context.regions.position(|region| region.home == home && region.kind == kind).expect("the verifier has seen it")
}

fn lane<'a>(
    Merged { stream, period }: Merged,
    step: &Function,
    order: &Order,
    latest: Address,
    abi: &Abi<'a>,
    functions: &mut IndexVec<FunctionId, Function>,
    context: &mut Context<'a>,
) -> Lane<'a> {
    let region = region_at(Home::Stream(stream), RegionKind::Input, context);
    let (abi, step) = (abi.reading(region), specialise::for_stream(step, region, context));
    let mut alone = super::with_residence(&step, residence::all_in_memory, context.options);
    let supply = match (period, abi.input) {
        (None, Some(port)) => {
            let batch = context.options.tunes_for_speed().then(|| {
                let vectorised = vectorise::choose(&step, &abi, context);
                let batch = super::run_function(BATCH, step, vectorised, &abi, functions, context);
                functions.push(batch)
            });
            let key = region.at(order.key_of(port.stream).expect("the verifier has seen the key").offset);
            Supply::Records { port, key, batch }
        }
        (period, _) => {
            // A tick's record is just its key, which is stored before its step begins.
            let reads = alone.values.iter_mut().filter(|inst| inst.op == Op::Load(region.at(0)));
            reads.for_each(|inst| (inst.op, inst.args) = (Op::Load(latest), Args::new()));
            Supply::Ticks { period: period.expect("only a timer has no port") }
        }
    };
    Lane { step: Inlinee::new(alone, &abi), abi, supply }
}

impl Merge<'_> {
    fn build(&self, b: &mut Builder, abi: &Abi) {
        require_running(b, abi, self.io);
        let again = b.add_block("again");
        b.jump(again, &[]);
        b.block = again;
        let done = b.load(Type::U64, abi.step_counter, None);
        let has_begun = b.compare_with(Ne, done, 0);
        let offers: Vec<Offer> = (0..self.lanes.len()).map(|source| self.offer(b, source, has_begun)).collect();
        let (source, rank) = self.choose(b, &offers);
        for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
            let is_short = port.open(b, self.io, port.per_step);
            b.return_if(is_short, Status::Full, Bias::Unlikely);
        }
        b.store(self.source, None, source);
        for (index, lane) in self.lanes.iter().enumerate() {
            let later = (index + 1 < self.lanes.len()).then(|| {
                let (later, is_other) = (b.add_block("stream"), b.compare_with(Ne, source, index as u64));
                let is_rare = matches!(lane.supply, Supply::Ticks { .. });
                b.leave_if(is_other, Edge::to(later), if is_rare { Bias::Likely } else { Bias::Unknown });
                later
            });
            match lane.supply {
                Supply::Ticks { .. } => self.tick(b, lane, rank),
                Supply::Records { port, key, batch } => {
                    if let Some(batch) = batch {
                        let (alone, limit) = (b.add_block("alone"), self.limit(b, &offers, index));
                        self.leave_unless_long(b, port, key, limit, has_begun, Edge::to(alone));
                        self.run_batch(b, lane, port, key, limit, batch);
                        b.jump(again, &[]);
                        b.block = alone;
                    }
                    let record = b.load(Type::U64, port.next, Some(self.io));
                    single::run_step(b, &lane.step, &lane.abi, self.io, Some(record));
                }
            }
            b.jump(again, &[]);
            b.block = later.unwrap_or(again);
        }
    }

    fn rank(&self, b: &mut Builder, key: Address, record: Option<Value>) -> Value {
        let key = b.load(self.key, key, record);
        let wide = b.convert(key, Scalar::U64);
        b.binary_with(AddWrap, wide, -self.key.least())
    }

    /// The function returns if an input that has not ended has no record.
    fn offer(&self, b: &mut Builder, source: usize, has_begun: Value) -> Offer {
        let (port, key) = match self.lanes[source].supply {
            Supply::Records { port, key, .. } => (port, key),
            Supply::Ticks { period } => return self.next_tick(b, source, period, has_begun),
        };
        let [next, end] = [port.next, port.end].map(|pointer| b.load(Type::U64, pointer, Some(self.io)));
        let (exists, none) = (b.compare(Ne, next, end), b.constant(Type::U64, u64::MAX));
        let (join, rank) = b.add_join("offer", &[none]);
        let (empty, is_empty) = (b.add_block("empty"), b.not(exists));
        b.leave_if(is_empty, Edge::to(empty), Bias::Unknown);
        let own = self.rank(b, key, Some(next));
        b.jump(join, &[own]);
        b.block = empty;
        let ended = b.load(Scalar::U8, port.ended(), Some(self.io));
        let is_awaited = b.compare_with(Eq, ended, 0);
        b.return_if(is_awaited, Status::Done, Bias::Unknown);
        b.jump(join, &[none]);
        b.block = join;
        Offer { exists, rank: rank[0] }
    }

    /// The first multiple of the period after the latest key, or that key if it was the tick of a timer listed earlier.
    fn next_tick(&self, b: &mut Builder, source: usize, period: u64, has_begun: Value) -> Offer {
        let latest = self.rank(b, self.latest, None);
        let (remainder, phase) = (b.binary_with(Remainder, latest, period), -self.key.least() % i128::from(period));
        let (is_before, phase) = (b.compare_with(Lt, remainder, phase), b.integer(Type::U64, phase));
        let (ahead, is_multiple) = (b.binary(SubWrap, phase, remainder), b.compare(Eq, remainder, phase));
        let mut is_owed = b.boolean(false);
        for (earlier, _) in (0u32..).zip(&self.lanes[..source]).filter(|(_, lane)| lane.abi.input.is_none()) {
            let before = b.load(Type::U32, self.source, None);
            let was_tick = b.compare_with(Eq, before, earlier);
            is_owed = b.binary(Or, is_owed, was_tick);
        }
        let is_owed = b.binary(And, is_owed, is_multiple);
        let (is_in_this_period, further) = (b.binary(Or, is_before, is_owed), b.binary_with(AddWrap, ahead, period));
        let gap = b.select(is_in_this_period, ahead, further);
        let rank = b.binary(AddWrap, latest, gap);
        let is_reachable = b.compare(Ge, rank, latest);
        Offer { exists: b.binary(And, has_begun, is_reachable), rank }
    }

    /// The stream whose step is next, and its rank. The function returns if no input has a record.
    fn choose(&self, b: &mut Builder, offers: &[Offer]) -> (Value, Value) {
        let (mut source, mut least) = (b.integer(Type::U32, offers.len() as u64), b.constant(Type::U64, u64::MAX));
        // Whichever is tried later wins a tie.
        for are_records in [true, false] {
            let offers = offers.iter().enumerate().filter(|&(at, _)| self.lanes[at].abi.input.is_some() == are_records);
            for (index, offer) in offers.rev() {
                let (is_least, index) = (b.compare(Le, offer.rank, least), b.integer(Type::U32, index as u64));
                let wins = b.binary(And, offer.exists, is_least);
                (source, least) = (b.select(wins, index, source), b.select(wins, offer.rank, least));
            }
            if are_records {
                let are_used_up = b.compare_with(Eq, source, self.lanes.len() as u64);
                b.return_if(are_used_up, Status::Done, Bias::Unlikely);
            }
        }
        (source, least)
    }

    fn tick(&self, b: &mut Builder, lane: &Lane, rank: Value) {
        let key = b.binary_with(SubWrap, rank, -self.key.least());
        let key = b.convert(key, self.key);
        // This is not taken back, so a tick that faults does not come again.
        b.store(self.latest, None, key);
        single::run_step(b, &lane.step, &lane.abi, self.io, None);
        let pauses = b.load(Type::U32, self.pauses, None);
        let pauses = b.compare_with(Ne, pauses, 0);
        b.return_if(pauses, Status::Full, Bias::Unknown);
    }

    /// The greatest rank that a record of the chosen input can have and still come before every other stream's step.
    fn limit(&self, b: &mut Builder, offers: &[Offer], chosen: usize) -> Value {
        let unbounded = b.constant(Type::U64, u64::MAX);
        let others = offers.iter().enumerate().filter(|&(index, _)| index != chosen);
        others.fold(unbounded, |limit, (index, offer)| {
            let wins_ties = index < chosen || self.lanes[index].abi.input.is_none();
            let own = b.binary_with(SubWrap, offer.rank, u32::from(wins_ties));
            let own = b.select(offer.exists, own, unbounded);
            b.binary(Min, limit, own)
        })
    }

    /// Goes on only if the record [`MIN_RUN`] places on is within the limit. The first step is never part of a batch.
    fn leave_unless_long(&self, b: &mut Builder, port: Port, key: Address, limit: Value, has_begun: Value, exit: Edge) {
        let (bytes, is_first) = (port.remaining(b, self.io), b.not(has_begun));
        let is_short = b.compare_with(Lt, bytes, u64::from(MIN_RUN) * u64::from(port.stream.size));
        let is_alone = b.binary(Or, is_short, is_first);
        b.leave_if(is_alone, exit.clone(), Bias::Unknown);
        let (next, distance) = (b.load(Type::U64, port.next, Some(self.io)), b.integer(Type::U64, MIN_RUN - 1));
        let probe = port.skip(b, next, distance);
        let rank = self.rank(b, key, Some(probe));
        let is_beyond = b.compare(Lt, limit, rank);
        b.leave_if(is_beyond, exit, Bias::Unknown);
    }

    /// Every key of the run is read, since records that are out of order must fault at their own step.
    fn run_batch(&self, b: &mut Builder, lane: &Lane, port: Port, key: Address, limit: Value, batch: FunctionId) {
        let io = self.io;
        let [next, end] = [port.next, port.end].map(|pointer| b.load(Type::U64, pointer, Some(io)));
        let is_bounded = b.compare_with(Ne, limit, u64::MAX);
        let stop = b.when(is_bounded, Bias::Unknown, &[end], |b| {
            let steps = batch::possible_steps(b, &lane.abi, io, None);
            let (steps, one) = (b.binary_with(Min, steps, MAX_RUN), b.constant(Type::U64, 1));
            let furthest = port.skip(b, next, steps);
            let (found, stop) = b.add_join("found", &[next]);
            let beyond = b.repeat(&[next], |b, record| {
                let following = port.skip(b, record[0], one);
                let is_last = b.compare(Eq, following, furthest);
                b.leave_if(is_last, Edge { target: found, args: Args::from_slice(&[following]) }, Bias::Unlikely);
                let rank = self.rank(b, key, Some(following));
                (b.compare(Le, rank, limit), Args::from_slice(&[following]))
            });
            b.jump(found, &beyond);
            b.block = found;
            stop
        });
        b.store(port.end, Some(io), stop[0]);
        let status = b.push(Op::Call(batch), Type::U32, &[io]);
        b.store(port.end, Some(io), end);
        for stopped in [Status::Full, Status::Fault] {
            let has_stopped = b.compare_with(Eq, status, stopped as u32);
            b.return_if(has_stopped, stopped, Bias::Unlikely);
        }
    }
}
