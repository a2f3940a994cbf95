//! Timers, streaks and flags, by relaxation: the lanes are guessed, and corrected until they agree with themselves.
//!
//! The guess is that each cell goes on as it did, standing still or counting. The step then gives each lane's next
//! value. The first lane is known, so the guess is right exactly if each lane ends as the following one begins.
//! A correction puts the first wrong lane right and keeps those before it, so there are fewer than there are lanes.

use rustc_hash::FxHashMap;

use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::{Address, Args, Bias, Edge, Op, Type, Value};
use crate::opt::vector::classify::{Relaxation, Scan};
use crate::opt::vector::flow::members;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar, UnaryOp};

/// The vectors that come of one guess.
struct Round {
    befores: Args,
    afters: Args,
    /// The lanes that fail a check, and then the values that code outside the cycle uses.
    results: Args,
}

impl VectorLoop<'_, '_, '_> {
    /// Gives the cells of the cycle their vectors, and all else in it that is used outside.
    pub fn relax(&mut self, relaxation: &Relaxation) {
        let (flat, flow, cycle) = (self.plan.analysis.flat, &self.plan.analysis.flow, &relaxation.cycle);
        let outside = members(cycle).flat_map(|value| flow.needs(value)).filter(|&&needed| !cycle[needed]);
        outside.for_each(|&needed| _ = self.vector(needed));
        self.b.origin = flat.function[flat.cells[relaxation.cells[0]].after].origin;
        if relaxation.scan.is_some() {
            self.require_headroom(relaxation.cells[0], cycle);
        }
        let is_shown = |&value: &Value| {
            flat.cell_of(value).is_some()
                || flow.users(value).iter().any(|&user| !cycle[user])
                || flat.function[value].can_fault()
        };
        let shown: Vec<Value> = members(cycle).filter(is_shown).collect();

        let guesses: Args =
            relaxation.cells.iter().map(|&cell| self.carry(|this| this.first_guess(cell, relaxation))).collect();
        let round = self.run_round(relaxation, &guesses, &shown);
        let (mut expected, mut next_guesses) = (Args::new(), Args::new());
        for (&cell, &guess) in relaxation.cells.iter().zip(&guesses) {
            let [after, next] = self.strides(cell, relaxation).map_or([guess; 2], |places| {
                places.map(|place| {
                    let stride = self.b.load(self.b.ty(guess), place, None);
                    self.b.binary(AddWrap, guess, stride)
                })
            });
            expected.push(after);
            next_guesses.push(next);
        }
        let (is_wrong, _) = self.disagreement(&round.afters, &expected);
        let as_guessed = [&next_guesses[..], &round.results].concat();
        let (join, settled) = self.b.open_if(is_wrong, Bias::Unlikely, &as_guessed);
        let round = match &relaxation.scan {
            Some(scan) => self.correct_by_scan(relaxation, scan, guesses[0], &shown),
            None => self.correct_by_rounds(relaxation, round, &shown),
        };
        let next_guess = |(position, &cell): (usize, &usize)| {
            self.next_guess(cell, relaxation, round.befores[position], round.afters[position])
        };
        let next_guesses: Args = relaxation.cells.iter().enumerate().map(next_guess).collect();
        self.b.jump(join, &[&next_guesses[..], &round.results].concat());
        self.b.block = join;

        let (next_guesses, results) = settled.split_at(guesses.len());
        for ((&cell, guess), &next) in relaxation.cells.iter().zip(guesses).zip(next_guesses) {
            self.pass_on(guess, next);
            self.results.push((cell, LastValue::Next(next)));
        }
        self.vectors.extend(shown.into_iter().zip(results[1..].iter().copied()));
        if members(cycle).any(|value| self.plan.analysis.can_flag(value) && !self.checks.settled.contains(&value)) {
            self.flag(results[0], 1);
        }
    }

    /// Where a counter's stride is kept, and that times the lanes.
    fn strides(&self, cell: usize, relaxation: &Relaxation) -> Option<[Address; 2]> {
        let flat = self.plan.analysis.flat;
        let counts = flat.function[flat.cells[cell].before].ty != Type::BOOL && relaxation.longest_stride > 0;
        counts.then(|| self.chunk.shared.strides(cell))
    }

    fn first_guess(&mut self, cell: usize, relaxation: &Relaxation) -> Value {
        let first = self.initial(cell);
        let Some([place, _]) = self.strides(cell, relaxation) else { return first };
        let stride = self.b.load(self.b.ty(first), place, None);
        self.count_from(first, stride)
    }

    /// The guess for the iteration after one that has been corrected.
    fn next_guess(&mut self, cell: usize, relaxation: &Relaxation, before: Value, after: Value) -> Value {
        let lanes = self.as_lanes(after);
        let last = self.last_lane(lanes);
        let Some([one, all]) = self.strides(cell, relaxation) else {
            return self.b.convert_or_test(last, self.b.ty(after).scalar);
        };
        let changes = self.b.binary(SubWrap, after, before);
        let change = self.last_lane(changes);
        let stride = self.stride(last, change, relaxation);
        let leap = self.b.binary_with(MulWrap, stride, self.plan.lanes);
        self.b.store(one, None, stride);
        self.b.store(all, None, leap);
        self.count_from(last, stride)
    }

    fn count_from(&mut self, first: Value, stride: Value) -> Value {
        let numbers = self.constants_here(self.b.ty(first), u64::from);
        let travelled = self.b.binary(MulWrap, numbers, stride);
        self.b.binary(AddWrap, first, travelled)
    }

    /// Builds the cycle once more. Nothing of it stays behind but the result.
    fn run_round(&mut self, relaxation: &Relaxation, befores: &[Value], shown: &[Value]) -> Round {
        let (cells, earlier) = (&self.plan.analysis.flat.cells, std::mem::take(&mut self.checks.evidence));
        self.vectors.extend(relaxation.cells.iter().map(|&cell| cells[cell].before).zip(befores.iter().copied()));
        let afters = relaxation.cells.iter().map(|&cell| self.vector(cells[cell].after)).collect();
        let mut results: Args = shown.iter().map(|&value| self.vector(value)).collect();
        results.insert(0, self.checks.take_flagged(self.b, self.plan.vector(Scalar::Bool)));
        self.checks.evidence = earlier;
        members(&relaxation.cycle).for_each(|value| _ = self.vectors.remove(&value));
        Round { befores: befores.into(), afters, results }
    }

    /// Whether any of these pairs of vectors differ, and a `u32` whose lowest bit that is set is the first such lane.
    fn disagreement(&mut self, these: &[Value], those: &[Value]) -> (Value, Value) {
        let all = self.b.constant(self.plan.vector(Scalar::Bool), 1);
        let agree = these.iter().zip(those).fold(all, |agree, (&this, &that)| {
            let is_same = self.b.compare(Comparison::Eq, this, that);
            self.b.binary(And, agree, is_same)
        });
        if let Some([differ]) = self.b.operands(agree, Op::Unary(UnaryOp::Not)) {
            return (self.b.any(differ), self.b.build(Op::MaskBits, Type::U32, &[differ]));
        }
        let bits = self.b.build(Op::MaskBits, Type::U32, &[agree]);
        (self.b.compare_with(Comparison::Ne, bits, (1 << self.plan.lanes) - 1), self.b.not(bits))
    }

    fn first_lane(&mut self, vector: Value) -> Value {
        let lanes = self.as_lanes(vector);
        self.b.shuffle(lanes, lanes, |_| 0)
    }

    fn correct_by_scan(&mut self, relaxation: &Relaxation, scan: &Scan, guess: Value, shown: &[Value]) -> Round {
        self.chunk.shared.charge(self.b, self.plan.correction_price / 2);
        let (flat, first) = (self.plan.analysis.flat, self.first_lane(guess));
        let cell = flat.cells[relaxation.cells[0]];
        let update = self.update(cell.after, scan, &mut FxHashMap::default());
        let [before, ..] = self.scan(scan.op, first, update);
        let before = self.wrap(before, flat.function[cell.before].ty.scalar);
        self.run_round(relaxation, &[before], shown)
    }

    fn correct_by_rounds(&mut self, relaxation: &Relaxation, guessed: Round, shown: &[Value]) -> Round {
        let firsts: Args = guessed.befores.iter().map(|&guess| self.first_lane(guess)).collect();
        let start = [guessed.befores, guessed.afters].concat();
        let (header, params) = self.b.add_join("correct", &start);
        self.b.jump(header, &start);
        self.b.block = header;
        self.chunk.shared.charge(self.b, self.plan.correction_price);
        let (befores, afters) = params.split_at(firsts.len());
        let (lanes, implied) = self.implied(&firsts, befores, afters);
        let (_, wrong) = self.disagreement(&lanes, &implied);
        // If only the last lane has ended unexpectedly, none is wrong.
        let wrong = self.b.binary_with(Or, wrong, 1 << (self.plan.lanes - 1));
        let first_wrong = self.b.unary(UnaryOp::TrailingZeros, wrong);
        let correct = |(position, &cell): (usize, &usize)| {
            let counts = self.strides(cell, relaxation).is_some();
            let corrected = self.correct(lanes[position], implied[position], first_wrong, counts.then_some(relaxation));
            self.b.convert_or_test(corrected, self.b.ty(befores[position]).scalar)
        };
        let corrected: Args = relaxation.cells.iter().enumerate().map(correct).collect();
        let round = self.run_round(relaxation, &corrected, shown);
        let (lanes, implied) = self.implied(&firsts, &round.befores, &round.afters);
        let (is_wrong, _) = self.disagreement(&lanes, &implied);
        let again = Edge { target: header, args: [&round.befores[..], &round.afters].concat().into() };
        self.b.leave_if(is_wrong, again, Bias::Unknown);
        round
    }

    /// What each lane has begun with, and what the lane before has left to it.
    fn implied(&mut self, firsts: &[Value], befores: &[Value], afters: &[Value]) -> (Args, Args) {
        let pair = |((&first, &before), &after): ((&Value, &Value), &Value)| {
            let [before, after] = [before, after].map(|vector| self.as_lanes(vector));
            (before, self.shift_in(first, after, 1))
        };
        firsts.iter().zip(befores).zip(afters).map(pair).unzip()
    }

    /// A better guess, which is right up to and with the first wrong lane, and goes on from there.
    fn correct(&mut self, guess: Value, implied: Value, first_wrong: Value, counting: Option<&Relaxation>) -> Value {
        let (own, ty) = (self.b.ty(guess), self.plan.vector(Scalar::integer(self.plan.lane_size(), true)));
        let first_wrong = self.b.convert(first_wrong, ty.scalar);
        let (at, numbers) = (self.b.build(Op::Splat, ty, &[first_wrong]), self.constants_here(ty, u64::from));
        let distances = self.b.binary(SubWrap, numbers, at);
        let mut onward = self.b.build(Op::Permute, own, &[implied, at]);
        if let Some(relaxation) = counting {
            let previous = self.b.binary_with(SubWrap, at, 1);
            let previous = self.b.build(Op::Permute, own, &[guess, previous]);
            let change = self.b.binary(SubWrap, onward, previous);
            let (stride, distances) = (self.stride(onward, change, relaxation), self.b.convert(distances, own.scalar));
            let travelled = self.b.binary(MulWrap, distances, stride);
            onward = self.b.binary(AddWrap, onward, travelled);
        }
        let is_later = self.b.compare_with(Comparison::Gt, distances, 0);
        self.b.select(is_later, onward, implied)
    }

    /// How a counter is taken to go on after it has changed by so much to that value. After a reset it stands still.
    fn stride(&mut self, value: Value, change: Value, relaxation: &Relaxation) -> Value {
        let (longest, ty) = (relaxation.longest_stride, self.b.ty(value));
        let unsigned = self.b.convert(change, ty.scalar.unsigned());
        let above_least = self.b.binary_with(AddWrap, unsigned, longest);
        let is_leap = self.b.compare_with(Comparison::Gt, above_least, 2 * longest);
        let is_zero = self.b.compare_with(Comparison::Eq, value, 0);
        let (is_reset, zero) = (self.b.binary(Or, is_leap, is_zero), self.b.constant(ty, 0));
        self.b.select(is_reset, zero, change)
    }
}
