//! `run` for a core with several streams.
//!
//! A loop picks the stream whose step is next, and runs a copy of the step for that stream. Where one input has many
//! records before any other step is due, they go to that input's own batch loop, which sees them as all there is.
//!
//! Keys are compared as ranks: a key less the least value of its type, as a `u64`. A stream that has no step to offer
//! has the greatest rank, so only a real key of that rank needs a closer look.

use index_vec::IndexVec;

use super::lifecycle::require_running;
use super::{BATCH, batch, single};
use crate::interface::{Merged, Order, Status};
use crate::l0::{
    Address, Args, Bias, Callee, Edge, Function, FunctionId, Home, Op, RegionId, RegionKind, Role, Type, Value,
};
use crate::opt::abi::{Abi, Port};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::opt::steps::{self, Inlinee};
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

/// The timers' next step.
#[derive(Clone, Copy)]
struct Tick {
    exists: Value,
    rank: Value,
    source: Value,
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
    let mut alone = steps::with_residence(&step, residence::all_in_memory, context.options);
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
        let [ticks, records] = ["ticks", "records"].map(|label| b.add_block(label));
        b.jump(ticks, &[]);
        b.block = ticks;
        let done = b.load(Type::U64, abi.step_counter, None);
        let has_begun = b.compare_with(Ne, done, 0);
        let tick = self.earliest_tick(b, has_begun);
        b.jump(records, &[]);

        // But for the first, a record's step leaves the next tick as it is.
        b.block = records;
        let ranks: Vec<(usize, Value)> =
            self.inputs().map(|(source, port, key)| (source, self.offer(b, port, key))).collect();
        let (source, least) = self.choose(b, &ranks);
        for port in abi.outputs.iter().filter(|port| port.per_step > 0) {
            let is_short = port.open(b, self.io, port.per_step);
            b.return_if(is_short, Status::Full, Bias::Unlikely);
        }
        if ranks.len() < self.lanes.len() {
            let is_due = b.compare(Le, tick.rank, least);
            let (not_due, _) = b.open_if(is_due, Bias::Unlikely, &[]);
            let is_missing = b.not(tick.exists);
            b.leave_if(is_missing, Edge::to(not_due), Bias::Unknown);
            self.dispatch(b, tick.source, false, |b, _, lane| {
                self.tick(b, lane, tick.rank);
                b.jump(ticks, &[]);
            });
            b.block = not_due;
        }
        self.dispatch(b, source, true, |b, index, lane| {
            let Supply::Records { port, key, batch } = lane.supply else { unreachable!("it is an input") };
            if let Some(batch) = batch {
                let alone = b.add_block("alone");
                let others = ranks.iter().filter(|&&(other, _)| other != index);
                let horizon = others.fold(tick.rank, |least, &(_, rank)| b.binary(Min, least, rank));
                self.leave_unless_long(b, port, key, horizon, has_begun, Edge::to(alone));
                let limit = self.limit(b, &ranks, tick, index);
                self.run_batch(b, lane, port, key, limit, batch);
                b.jump(records, &[]);
                b.block = alone;
            }
            let record = b.load(Type::U64, port.next, Some(self.io));
            single::run_step(b, &lane.step, &lane.abi, self.io, Some(record));
            b.leave_if(has_begun, Edge::to(records), Bias::Likely);
            b.jump(ticks, &[]);
        });
    }

    /// Each input's place in the clock's list, its port and its key.
    fn inputs(&self) -> impl Iterator<Item = (usize, Port<'_>, Address)> {
        self.lanes.iter().enumerate().filter_map(|(source, lane)| match lane.supply {
            Supply::Records { port, key, .. } => Some((source, port, key)),
            Supply::Ticks { .. } => None,
        })
    }

    /// Branches to code for the input, or else the timer, that `source` names.
    fn dispatch(
        &self,
        b: &mut Builder,
        source: Value,
        are_inputs: bool,
        mut build: impl FnMut(&mut Builder, usize, &Lane),
    ) {
        let mut lanes =
            self.lanes.iter().enumerate().filter(|(_, lane)| lane.abi.input.is_some() == are_inputs).peekable();
        while let Some((index, lane)) = lanes.next() {
            let later = lanes.peek().map(|_| {
                let (later, is_other) = (b.add_block("stream"), b.compare_with(Ne, source, index as u64));
                b.leave_if(is_other, Edge::to(later), Bias::Unknown);
                later
            });
            let own = b.integer(Type::U32, index as u64);
            b.store(self.source, None, own);
            build(b, index, lane);
            b.block = later.unwrap_or(b.block);
        }
    }

    fn rank(&self, b: &mut Builder, key: Address, record: Option<Value>) -> Value {
        let key = b.load(self.key, key, record);
        let wide = b.convert(key, Scalar::U64);
        b.binary_with(AddWrap, wide, -self.key.least())
    }

    fn has_record(&self, b: &mut Builder, port: Port) -> Value {
        let [next, end] = [port.next, port.end].map(|pointer| b.load(Type::U64, pointer, Some(self.io)));
        b.compare(Ne, next, end)
    }

    /// The rank of an input's next record. The function returns if it has none and has not ended.
    fn offer(&self, b: &mut Builder, port: Port, key: Address) -> Value {
        let [next, end] = [port.next, port.end].map(|pointer| b.load(Type::U64, pointer, Some(self.io)));
        let (is_empty, none) = (b.compare(Eq, next, end), b.constant(Type::U64, u64::MAX));
        let ((join, rank), empty) = (b.add_join("offer", &[none]), b.add_block("empty"));
        b.leave_if(is_empty, Edge::to(empty), Bias::Unlikely);
        let own = self.rank(b, key, Some(next));
        b.jump(join, &[own]);
        b.block = empty;
        let ended = b.load(Scalar::U8, port.ended(), Some(self.io));
        let is_awaited = b.compare_with(Eq, ended, 0);
        b.return_if(is_awaited, Status::Done, Bias::Unknown);
        b.jump(join, &[none]);
        b.block = join;
        rank[0]
    }

    fn earliest_tick(&self, b: &mut Builder, has_begun: Value) -> Tick {
        let mut tick =
            Tick { exists: b.boolean(false), rank: b.constant(Type::U64, u64::MAX), source: b.constant(Type::U32, 0) };
        // Whichever is tried later wins a tie.
        for (source, lane) in self.lanes.iter().enumerate().rev() {
            let Supply::Ticks { period } = lane.supply else { continue };
            let own = self.next_tick(b, source, period, has_begun);
            let is_least = b.compare(Le, own.rank, tick.rank);
            let wins = b.binary(And, own.exists, is_least);
            let (rank, source) = (b.select(wins, own.rank, tick.rank), b.select(wins, own.source, tick.source));
            tick = Tick { exists: b.binary(Or, tick.exists, wins), rank, source };
        }
        tick
    }

    /// The first multiple of the period after the latest key, or that key if it was the tick of a timer listed earlier.
    fn next_tick(&self, b: &mut Builder, source: usize, period: u64, has_begun: Value) -> Tick {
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
        Tick { exists: b.binary(And, has_begun, is_reachable), rank, source: b.integer(Type::U32, source as u64) }
    }

    /// The input whose record is next, and its rank. The function returns if none has a record.
    fn choose(&self, b: &mut Builder, ranks: &[(usize, Value)]) -> (Value, Value) {
        let (mut source, mut least) = (b.integer(Type::U32, ranks[0].0 as u64), ranks[0].1);
        for &(index, rank) in &ranks[1..] {
            let (wins, index) = (b.compare(Lt, rank, least), b.integer(Type::U32, index as u64));
            (source, least) = (b.select(wins, index, source), b.binary(Min, rank, least));
        }
        let is_greatest = b.compare_with(Eq, least, u64::MAX);
        let (join, chosen) = b.open_if(is_greatest, Bias::Unlikely, &[source]);
        for (index, port, _) in self.inputs() {
            let (has_record, index) = (self.has_record(b, port), b.integer(Type::U32, index as u64));
            b.leave_if(has_record, Edge { target: join, args: Args::from_slice(&[index]) }, Bias::Unlikely);
        }
        b.return_status(Status::Done);
        b.block = join;
        (chosen[0], least)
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
    fn limit(&self, b: &mut Builder, ranks: &[(usize, Value)], tick: Tick, chosen: usize) -> Value {
        let unbounded = b.constant(Type::U64, u64::MAX);
        let below = |b: &mut Builder, rank: Value, exists: Value| {
            let before = b.binary_with(SubWrap, rank, 1);
            b.select(exists, before, unbounded)
        };
        let others = ranks.iter().zip(self.inputs()).filter(|((index, _), _)| *index != chosen);
        others.fold(below(b, tick.rank, tick.exists), |limit, (&(index, rank), (_, port, _))| {
            let exists = self.has_record(b, port);
            let own = if index < chosen { below(b, rank, exists) } else { rank };
            b.binary(Min, limit, own)
        })
    }

    /// Goes on only if the record [`MIN_RUN`] places on is not past the horizon. The first step is never part of a batch.
    fn leave_unless_long(
        &self,
        b: &mut Builder,
        port: Port,
        key: Address,
        horizon: Value,
        has_begun: Value,
        exit: Edge,
    ) {
        let (bytes, is_first) = (port.remaining(b, self.io), b.not(has_begun));
        let is_short = b.compare_with(Lt, bytes, u64::from(MIN_RUN) * u64::from(port.stream.size));
        b.leave_if(is_short, exit.clone(), Bias::Unknown);
        let (next, distance) = (b.load(Type::U64, port.next, Some(self.io)), b.integer(Type::U64, MIN_RUN - 1));
        let probe = port.skip(b, next, distance);
        let rank = self.rank(b, key, Some(probe));
        let is_beyond = b.compare(Lt, horizon, rank);
        b.leave_if(is_beyond, exit.clone(), Bias::Likely);
        b.leave_if(is_first, exit, Bias::Unlikely);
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
        let status = b.push(Op::Call(Callee::infallible(batch)), Type::U32, &[io]);
        b.store(port.end, Some(io), end);
        for stopped in [Status::Full, Status::Fault] {
            let has_stopped = b.compare_with(Eq, status, stopped as u32);
            b.return_if(has_stopped, stopped, Bias::Unlikely);
        }
    }
}
