//! Finds intervals that hold in every iteration of a loop and in every step. It guesses tight ones, and widens each
//! guess that a walk refutes to the next threshold, as Blanchet and others do in "A Static Analyzer for Large
//! Safety-Critical Software" (2003).

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::filters::Fraction;
use super::walk::{Carrier, Intervals, RangeWalk, of_constant};
use crate::interface::Clock;
use crate::l0::analysis::Interval;
use crate::l0::{Block, Function, Home, Op, RegionKind, Role, Terminator, Type, Value};
use crate::opt::counted::Count;
use crate::opt::manager::{Context, Facts};
use crate::opt::memory::{Object, Objects};
use crate::scalar::{BinaryOp, Comparison, Scalar};

/// A guess that still fails after this many walks is given up, and so are those that rest on it.
const WIDENING_ROUNDS: usize = 5;
/// Until this walk, a filter is guessed to settle at a multiple of what it has been seen to hold.
const SCALING_ROUNDS: usize = 3;
/// The walks after which all guesses are given up. Giving up one can break another only through a comparison.
const MAX_ROUNDS: usize = 12;
/// How far back a delay line is followed in one round.
const MAX_DELAY: usize = 64;
/// The bytes of a constant array that are searched for its extremes.
const MAX_TABLE_SIZE: u32 = 1 << 16;
/// For one carrier.
const MAX_THRESHOLDS: usize = 16;
/// How many instructions back from a comparison its carrier is looked for.
const MAX_THRESHOLD_DEPTH: usize = 3;
/// The share of its type that a leaking value is guessed to stay within is one in this many.
const HEADROOM: i128 = 8;

struct Guess {
    carrier: Carrier,
    ty: Scalar,
    /// If it is a piece of the state: which, and what that holds at first.
    state: Option<(Object, Interval)>,
}

impl Guess {
    fn initial(&self) -> Option<Interval> {
        self.state.as_ref().map(|&(_, initial)| initial)
    }
}

/// Whether a function is all that ever changes the state, so that new facts about that can be proved of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Authority {
    WholeStep,
    /// It may be the step for one input, or without its first time.
    Unknown,
}

pub struct Solution {
    /// For the carriers of the function.
    pub intervals: Intervals,
    /// What has newly been proved of the state.
    pub invariants: Vec<(Object, Interval)>,
}

pub fn solve(
    function: &Function,
    facts: &Facts,
    objects: &Objects,
    authority: Authority,
    context: &Context,
) -> Solution {
    let (known, guesses) = carriers(function, facts, objects, authority, context);
    let intervals = refine(function, facts, objects, known, &guesses);
    let invariants =
        guesses.into_iter().filter_map(|guess| Some((guess.state?.0, intervals[&guess.carrier]))).collect();
    Solution { intervals, invariants }
}

/// Adds intervals for the guesses to those that are known.
fn refine(
    function: &Function,
    facts: &Facts,
    objects: &Objects,
    mut assumed: Intervals,
    guesses: &[Guess],
) -> Intervals {
    if guesses.is_empty() {
        return assumed;
    }
    let observe = |assumed: &Intervals| {
        let observed = RangeWalk::run(function, facts, objects, assumed, |_, _| {}).observed;
        let seen = |guess: &Guess| {
            observed.get(&guess.carrier).copied().into_iter().chain(guess.initial()).reduce(Interval::hull)
        };
        guesses.iter().map(|guess| seen(guess).unwrap_or(Interval::of(guess.ty))).collect::<Vec<_>>()
    };
    let carriers = || guesses.iter().map(|guess| guess.carrier);
    assumed.extend(guesses.iter().map(|guess| (guess.carrier, Interval::of(guess.ty))));
    // What comes round when nothing is assumed always holds.
    let limits = observe(&assumed);
    let (thresholds, copied) = (thresholds(function, objects), copied_from(function, guesses));
    let widen = |guess: &Guess, seen: Interval, limit: Interval, round: usize| {
        let own = thresholds.get(&guess.carrier);
        let leak = own.filter(|_| round <= SCALING_ROUNDS).and_then(|own| own.leak);
        let settled = leak.into_iter().flat_map(|leak| [seen.low, seen.high].map(|end| end.saturating_mul(leak)));
        let marks = || own.iter().flat_map(|own| &own.marks).copied().chain(settled.clone()).chain([0]);
        let low = marks().filter(|&mark| mark <= seen.low).max().unwrap_or(limit.low);
        let high = marks().filter(|&mark| mark >= seen.high.max(1)).min().unwrap_or(limit.high);
        Interval::new(low, high).meet(limit).hull(seen)
    };
    let first = |(guess, &limit): (&Guess, &Interval)| guess.initial().unwrap_or(Interval::exactly(0)).meet(limit);
    let mut current: Vec<Interval> = guesses.iter().zip(&limits).map(first).collect();
    for round in 0..MAX_ROUNDS {
        assumed.extend(carriers().zip(current.iter().copied()));
        let mut refuted = Vec::new();
        for (index, seen) in observe(&assumed).into_iter().enumerate() {
            if current[index] != limits[index] && !seen.is_within(current[index]) {
                // The first round finds the constants that are assigned, which is often all.
                let seen = seen.hull(current[index]).meet(limits[index]);
                current[index] = if round == 0 { seen } else { widen(&guesses[index], seen, limits[index], round) };
                refuted.push(guesses[index].carrier);
            }
        }
        if refuted.is_empty() {
            return assumed;
        }
        // A value would otherwise take a walk for each cell of a delay line that it passes.
        for to in 0..guesses.len() {
            let line = std::iter::successors(Some(to), |&cell| copied[cell]).take(guesses.len().min(MAX_DELAY));
            current[to] = line.map(|from| current[from]).fold(current[to], Interval::hull).meet(limits[to]);
        }
        if round >= WIDENING_ROUNDS {
            let is_lost = fed_by(&refuted, function, objects);
            (0..guesses.len())
                .filter(|&index| is_lost(guesses[index].carrier))
                .for_each(|index| current[index] = limits[index]);
        }
    }
    assumed.extend(carriers().zip(limits));
    assumed
}

/// For each guess, that of the cell whose value it gets in every step, if there is one.
fn copied_from(function: &Function, guesses: &[Guess]) -> Vec<Option<usize>> {
    let position = |cell: Value| guesses.iter().position(|guess| guess.carrier == Carrier::Param(cell));
    let mut copied = vec![None; guesses.len()];
    if function.role == Role::Step {
        let cells = function.carried_params();
        for (&before, &after) in cells.iter().zip(function.results()).filter(|(_, after)| cells.contains(after)) {
            position(before).into_iter().for_each(|to| copied[to] = position(after).filter(|&from| from != to));
        }
    }
    copied
}

/// What is known outright, and what there is to guess.
fn carriers(
    function: &Function,
    facts: &Facts,
    objects: &Objects,
    authority: Authority,
    context: &Context,
) -> (Intervals, Vec<Guess>) {
    let (mut known, mut guesses) = (Intervals::default(), Vec::new());
    let tests_for_nan =
        |inst| function.as_comparison(inst).is_some_and(|(test, x, y)| test == Comparison::Ne && x == y);
    let wants_floats = function.insts().any(tests_for_nan);
    let is_wanted = |ty: Scalar| ty.is_integer() || ty.is_float() && wants_floats;
    let initial = |object: &Object, ty: Scalar| {
        let values = is_wanted(ty).then(|| context.initial.values(object, ty))??;
        Some((object.clone(), values.into_iter().map(|bits| of_constant(bits, ty)).reduce(Interval::hull)?))
    };
    let is_step = function.role == Role::Step;
    // The pieces of the state.
    let mut pieces: Vec<(Carrier, Object)> = Vec::new();
    if is_step && let [number, carried @ ..] = &function[Block::ENTRY].params[..] {
        if let Clock::Steps(steps) = context.core.clock {
            known.insert(Carrier::Param(*number), Interval::new(0, steps - 1));
        }
        for (&param, &address) in carried.iter().zip(&function.carried) {
            pieces.push((Carrier::Param(param), Object::cell(address, function[param].ty.scalar)));
        }
    }
    for found in &facts.loops().all {
        let count = Count::of(function, facts.cfg(), found);
        for (position, &param) in function[found.header].params.iter().enumerate() {
            let (carrier, ty) = (Carrier::Param(param), function[param].ty.scalar);
            match count.filter(|count| count.position == position) {
                Some(count) => _ = known.insert(carrier, count.range),
                None => guesses.extend(is_wanted(ty).then_some(Guess { carrier, ty, state: None })),
            }
        }
    }
    for (id, object) in objects.all.iter_enumerated().filter(|(_, object)| object.loads > 0) {
        let Some(ty) = object.ty.map(|ty| ty.scalar) else { continue };
        let (carrier, region) = (Carrier::Memory(id), &context.regions[object.address.region]);
        match &region.home {
            Home::Data(bytes) if is_wanted(ty) => known.extend(table(object, bytes, ty).map(|range| (carrier, range))),
            _ if is_step && region.kind == RegionKind::State => pieces.push((carrier, object.clone())),
            _ => {}
        }
    }
    for (carrier, object) in pieces {
        match (context.assumptions.of(&object, &context.regions), object.ty) {
            (Some(range), _) => _ = known.insert(carrier, range),
            (None, Some(Type { scalar: ty, .. })) if authority == Authority::WholeStep => {
                guesses.extend(initial(&object, ty).map(|first| Guess { carrier, ty, state: Some(first) }));
            }
            _ => {}
        }
    }
    (known, guesses)
}

/// The interval of the numbers in a constant array.
fn table(object: &Object, bytes: &[u8], ty: Scalar) -> Option<Interval> {
    let offsets = (object.size <= MAX_TABLE_SIZE).then(|| object.offsets(ty))?;
    offsets.map(|offset| of_constant(ty.read(&bytes[offset as usize..]), ty)).reduce(Interval::hull)
}

/// Where a carrier's bounds are likely to be.
#[derive(Default)]
struct Thresholds {
    /// Next to the constants that it is compared with. One that leaks stays within any bounds that are wide enough, so it
    /// is also given some that leave room for its arithmetic.
    marks: Vec<i128>,
    /// It loses one part in this many in each step.
    leak: Option<i128>,
}

fn thresholds(function: &Function, objects: &Objects) -> FxHashMap<Carrier, Thresholds> {
    let mut thresholds = FxHashMap::<Carrier, Thresholds>::default();
    // A join's parameter stands for whatever it was given first.
    let mut passed: IndexVec<Value, Option<Value>> = index_vec![None; function.values.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        let given = function[edge.target].params.iter().zip(&edge.args);
        for (&param, &arg) in given.filter(|&(_, &arg)| function.as_constant(arg).is_none()) {
            passed[param].get_or_insert(arg);
        }
    }
    let source = |&value: &Value| match function[value].op {
        Op::Binary(BinaryOp::Add | BinaryOp::AddWrap | BinaryOp::Sub) | Op::Convert => Some(function[value].args[0]),
        _ => passed[value],
    };
    let marks_of = |inst: Value| match function.as_comparison(inst) {
        Some((_, compared, bound)) => {
            function.as_integer(bound).map(|bound| (compared, [bound - 1, bound, bound + 1], None))
        }
        None => {
            let (fraction, ty) = (Fraction::of(function, inst)?, function[inst].ty.scalar);
            let whole = fraction.whole;
            // In `old + (new - old) / k`, it is the second that leaks.
            let is_gap = matches!(function[whole].op, Op::Binary(BinaryOp::Sub | BinaryOp::SubWrap));
            let leaking = if is_gap { function[whole].args[1] } else { whole };
            Some((leaking, [ty.least() / HEADROOM, 0, ty.greatest() / HEADROOM], Some(fraction.divisor())))
        }
    };
    for (compared, marks, leak) in function.insts().filter_map(marks_of) {
        for value in std::iter::successors(Some(compared), source).take(MAX_THRESHOLD_DEPTH + 1) {
            let carrier = match function[value].op {
                Op::Param => Carrier::Param(value),
                Op::Load(_) if let Some(object) = objects.of(value) => Carrier::Memory(object),
                _ => continue,
            };
            let Thresholds { marks: known, leak: known_leak } = thresholds.entry(carrier).or_default();
            *known_leak = leak.max(*known_leak);
            if known.len() < MAX_THRESHOLDS && !marks.iter().all(|mark| known.contains(mark)) {
                known.extend(marks);
            }
        }
    }
    thresholds
}

/// Tells the carriers into which the values of some others flow, in this step or a later one, and those others.
fn fed_by(sources: &[Carrier], function: &Function, objects: &Objects) -> impl Fn(Carrier) -> bool {
    // Objects are numbered after the values.
    let values = function.values.len();
    let node = move |carrier: Carrier| match carrier {
        Carrier::Param(param) => param.index(),
        Carrier::Memory(object) => values + object.index(),
    };
    let mut users = vec![SmallVec::<[usize; 2]>::new(); values + objects.all.len()];
    for block in &function.blocks {
        for &inst in &block.insts {
            match objects.of(inst).map(|object| node(Carrier::Memory(object))) {
                Some(object) if function[inst].is_load() => users[object].push(inst.index()),
                Some(object) => users[function[inst].args[0].index()].push(object),
                None => function[inst].args.iter().for_each(|arg| users[arg.index()].push(inst.index())),
            }
        }
        let mut pass = |args: &[Value], params: &[Value]| {
            args.iter().zip(params).for_each(|(arg, param)| users[arg.index()].push(param.index()));
        };
        match &block.terminator {
            Terminator::Return(results) => pass(results, function.carried_params()),
            other => other.edges().iter().for_each(|edge| pass(&edge.args, &function[edge.target].params)),
        }
    }
    let (mut is_fed, mut pending) = (vec![false; users.len()], Vec::from_iter(sources.iter().copied().map(node)));
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut is_fed[next], true) {
            pending.extend_from_slice(&users[next]);
        }
    }
    move |carrier| is_fed[node(carrier)]
}
