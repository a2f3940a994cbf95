//! Finds intervals that hold in every iteration of a loop and in every step: it guesses tight ones, and loosens each guess
//! that a walk refutes.

use rustc_hash::FxHashMap;

use super::walk::{Carrier, Intervals, RangeWalk};
use crate::interface::Clock;
use crate::l0::analysis::Interval;
use crate::l0::{Block, Function, Home, Op, RegionKind, Role};
use crate::opt::counted::Count;
use crate::opt::manager::{Context, Facts};
use crate::opt::memory::{Object, Objects};
use crate::scalar::{BinaryOp, Scalar};

/// In a function with more values than this, nothing is guessed of the state in memory.
const LARGE_FUNCTION: usize = 5000;
/// Guesses that still fail after this many walks give way to what holds without any.
const ROUNDS: usize = 9;
/// The bytes of a constant array that are searched for its extremes.
const MAX_TABLE_SIZE: u32 = 1 << 16;
/// For one carrier.
const MAX_THRESHOLDS: usize = 16;

struct Guess {
    carrier: Carrier,
    ty: Scalar,
    /// What it holds at first, if that does not come along an edge.
    initial: Option<Interval>,
}

/// Intervals that hold for the carriers of a function.
pub fn solve(function: &Function, facts: &Facts, objects: &Objects, context: &Context) -> Intervals {
    let (mut assumed, guesses) = carriers(function, facts, objects, context);
    if guesses.is_empty() {
        return assumed;
    }
    let observe = |assumed: &Intervals| {
        let observed = RangeWalk::run(function, facts, objects, assumed, |_, _| {}).observed;
        let seen = |guess: &Guess| {
            observed.get(&guess.carrier).copied().into_iter().chain(guess.initial).reduce(Interval::hull)
        };
        guesses.iter().map(|guess| seen(guess).unwrap_or(Interval::of(guess.ty))).collect::<Vec<_>>()
    };
    let carriers = || guesses.iter().map(|guess| guess.carrier);
    assumed.extend(guesses.iter().map(|guess| (guess.carrier, Interval::of(guess.ty))));
    // What comes round when nothing is assumed always holds.
    let limits = observe(&assumed);
    let thresholds = thresholds(function);
    let loosen = |guess: &Guess, seen: Interval, limit: Interval| {
        let marks = || thresholds.get(&guess.carrier).into_iter().flatten().copied().chain([0]);
        let low = marks().filter(|&mark| mark <= seen.low).max().unwrap_or(limit.low);
        let high = marks().filter(|&mark| mark >= seen.high.max(1)).min().unwrap_or(limit.high);
        Interval::new(low, high).meet(limit).hull(seen)
    };
    let first = |(guess, &limit): (&Guess, &Interval)| guess.initial.unwrap_or(Interval::exactly(0)).meet(limit);
    let mut current: Vec<Interval> = guesses.iter().zip(&limits).map(first).collect();
    for round in 0..ROUNDS {
        assumed.extend(carriers().zip(current.iter().copied()));
        let mut holds = true;
        for (index, seen) in observe(&assumed).into_iter().enumerate() {
            if !seen.is_within(current[index]) {
                // The first round finds the constants that are assigned, which is often all.
                let seen = seen.hull(current[index]);
                current[index] = if round == 0 { seen } else { loosen(&guesses[index], seen, limits[index]) };
                holds = false;
            }
        }
        if holds {
            return assumed;
        }
    }
    assumed.extend(carriers().zip(limits));
    assumed
}

/// What is known outright, and what there is to guess.
fn carriers(function: &Function, facts: &Facts, objects: &Objects, context: &Context) -> (Intervals, Vec<Guess>) {
    let (mut known, mut guesses) = (Intervals::default(), Vec::new());
    let initial = |address, size, ty: Scalar| {
        let values = context.initial.values(address, size, ty).filter(|_| ty.is_integer())?;
        values.into_iter().map(|bits| Interval::exactly(ty.to_integer(bits))).reduce(Interval::hull)
    };
    let is_step = function.role == Role::Step;
    if is_step && let [number, carried @ ..] = &function[Block::ENTRY].params[..] {
        if let Clock::Steps(steps) = context.core.clock {
            known.insert(Carrier::Param(*number), Interval::new(0, steps - 1));
        }
        for (&param, &address) in carried.iter().zip(&function.carried) {
            if let Some(&range) = context.proven.get(&address) {
                known.insert(Carrier::Param(param), range);
                continue;
            }
            let ty = function[param].ty.scalar;
            if let Some(first) = initial(address, ty.size(), ty) {
                guesses.push(Guess { carrier: Carrier::Param(param), ty, initial: Some(first) });
            }
        }
    }
    for found in &facts.loops().all {
        let count = Count::of(function, facts.cfg(), found);
        for (position, &param) in function[found.header].params.iter().enumerate() {
            let (carrier, ty) = (Carrier::Param(param), function[param].ty.scalar);
            match count.filter(|count| count.position == position) {
                Some(count) => _ = known.insert(carrier, count.range),
                None => guesses.extend(ty.is_integer().then_some(Guess { carrier, ty, initial: None })),
            }
        }
    }
    for (id, object) in objects.all.iter_enumerated() {
        let Some(ty) = object.ty.map(|ty| ty.scalar) else { continue };
        let region = &context.regions[object.address.region];
        match &region.home {
            Home::Data(bytes) => known.extend(table(object, bytes, ty).map(|range| (Carrier::Memory(id), range))),
            _ if is_step && region.kind == RegionKind::State && function.values.len() <= LARGE_FUNCTION => {
                let first = initial(object.address, object.size, ty);
                guesses.extend(first.map(|first| Guess { carrier: Carrier::Memory(id), ty, initial: Some(first) }));
            }
            _ => {}
        }
    }
    (known, guesses)
}

/// The interval of the integers in a constant array.
fn table(object: &Object, bytes: &[u8], ty: Scalar) -> Option<Interval> {
    if !ty.is_integer() || object.size > MAX_TABLE_SIZE {
        return None;
    }
    let elements = object.bytes().step_by(ty.size() as usize).map(|offset| ty.read(&bytes[offset as usize..]));
    elements.map(|bits| Interval::exactly(ty.to_integer(bits))).reduce(Interval::hull)
}

/// Where a parameter's bounds are likely to be: next to the constants that it is compared with or reset to.
fn thresholds(function: &Function) -> FxHashMap<Carrier, Vec<i128>> {
    let mut thresholds = FxHashMap::<Carrier, Vec<i128>>::default();
    for (_, mut compared, bound) in function.insts().filter_map(|inst| function.as_comparison(inst)) {
        let Some(bound) = function.as_integer(bound).filter(|_| function[bound].ty.scalar.is_integer()) else {
            continue;
        };
        if let Op::Binary(BinaryOp::Add | BinaryOp::AddWrap | BinaryOp::Sub) = function[compared].op {
            compared = function[compared].args[0];
        }
        if function[compared].op == Op::Param {
            let marks = thresholds.entry(Carrier::Param(compared)).or_default();
            marks.extend([bound - 1, bound].into_iter().take(MAX_THRESHOLDS.saturating_sub(marks.len())));
        }
    }
    thresholds
}
