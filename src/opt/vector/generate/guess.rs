//! Timers, flags and whatever else mostly goes on as it did: the lanes are guessed, and the step checks them.
//!
//! The guess is that each cell stands still, or counts on by its last stride. The first lane is known, so the guess is
//! right exactly if each lane's step ends with the bits that the next lane's begins with. Where it is wrong, the group
//! runs [one lane after another](super::serial).

use super::chunk::stored;
use super::trail::{LEAP, NEXT, STRIDE};
use super::vector_loop::VectorLoop;
use crate::l0::{Args, Bias, Op, Type, Value};
use crate::opt::vector::classify::Recurrence;
use crate::opt::vector::fission::SerialGroup;
use crate::opt::vector::flow::members;
use crate::opt::vector::habit::Habit;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar, UnaryOp};

impl VectorLoop<'_, '_, '_> {
    /// Makes the group's checks, and gives a vector to each member that the rest of the step needs.
    pub fn guess(&mut self, group: &SerialGroup, inputs: &[Value]) {
        let (analysis, flat) = (self.plan.analysis, self.plan.analysis.flat);
        if let [cell] = group.cells[..]
            && matches!(&analysis.recurrences[cell], Recurrence::Scan(scan) if scan.is_sum())
        {
            self.require_headroom(cell, &group.members);
        }
        let is_needed = |&value: &Value| analysis.flow.users(value).iter().any(|&user| !group.members[user]);
        let shown: Vec<Value> =
            members(&group.members).filter(|value| flat.cell_of(*value).is_none() && is_needed(value)).collect();
        self.ahead(|this| this.first_guesses(group, inputs.is_empty()));

        let (mut guesses, mut expected) = (Args::new(), Args::new());
        for &cell in &group.cells {
            let guess = self.load_trail(cell, NEXT);
            self.store_trail(cell, 0, guess);
            guesses.push(self.as_cell(cell, guess));
            expected.push(if group.counters.contains(&cell) {
                let (stride, leap) = (self.load_trail(cell, STRIDE), self.load_trail(cell, LEAP));
                let next = self.b.binary(AddWrap, guess, leap);
                self.store_trail(cell, NEXT, next);
                self.b.binary(AddWrap, guess, stride)
            } else {
                guesses[guesses.len() - 1]
            });
        }
        let (afters, as_guessed) = self.run_round(group, &guesses, &shown);
        let is_wrong = self.any_differ(&afters, &expected);
        let bias = if group.habit == Habit::Calm { Bias::Unlikely } else { Bias::Unknown };
        let (join, results) = self.b.open_if(is_wrong, bias, &as_guessed);
        let befores = self.correct(group, inputs);
        let (_, corrected) = self.run_round(group, &befores, &shown);
        self.b.jump(join, &corrected);
        self.b.block = join;

        let befores = group.cells.iter().map(|&cell| flat.cells[cell].before);
        self.vectors.extend(befores.chain(shown).zip(results.iter().copied()));
        if members(&group.members).any(|value| analysis.can_flag(value) && !self.checks.settled.contains(&value)) {
            self.flag(results[results.len() - 1], 1);
        }
    }

    /// A group that follows nothing but itself shows its strides in one step. Any other is taken to stand still.
    fn first_guesses(&mut self, group: &SerialGroup, is_closed: bool) {
        let firsts: Args = group.cells.iter().map(|&cell| self.chunk.initial(self.b, cell)).collect();
        let shows_strides = is_closed && !group.counters.is_empty();
        let seconds =
            if shows_strides { self.chunk.shared.run_step(self.b, group, &firsts, None) } else { firsts.clone() };
        for ((&cell, first), second) in group.cells.iter().zip(firsts).zip(seconds) {
            self.prepare_guess(group, cell, first, [first, second]);
        }
    }

    /// Runs the lanes in order, and gives the cells' true vectors.
    fn correct(&mut self, group: &SerialGroup, inputs: &[Value]) -> Args {
        let analysis = self.plan.analysis;
        let index = analysis.group_of[analysis.flat.cells[group.cells[0]].before].expect("it is in this group");
        self.chunk.shared.charge(self.b, self.plan.correction_prices[index]);
        let firsts: Args = group.cells.iter().map(|&cell| self.trail_lane(cell, 0)).collect();
        let lasts = self.lane_after_lane(group, inputs, &firsts);
        let before = |(&cell, last): (&usize, Value)| {
            let previous = self.trail_lane(cell, self.plan.lanes - 1);
            self.prepare_guess(group, cell, last, [previous, last]);
            let lanes = self.load_trail(cell, 0);
            self.as_cell(cell, lanes)
        };
        group.cells.iter().zip(lasts).map(before).collect()
    }

    fn trail_lane(&mut self, cell: usize, lane: u32) -> Value {
        let lane = self.b.integer(Type::U64, lane);
        self.chunk.read_trail(self.b, cell, lane)
    }

    /// Guesses that the next iteration begins with `first`, and that a counter goes on as in that one step.
    fn prepare_guess(&mut self, group: &SerialGroup, cell: usize, first: Value, step: [Value; 2]) {
        let ty = self.plan.vector(stored(self.plan, self.plan.analysis.flat.cells[cell].before));
        let [first, from, to] = [first, step[0], step[1]].map(|scalar| self.b.convert(scalar, ty.scalar));
        let mut guess = self.b.build(Op::Splat, ty, &[first]);
        if group.counters.contains(&cell) {
            let stride =
                if step[0] == step[1] { self.b.constant(ty.scalar, 0) } else { self.b.binary(SubWrap, to, from) };
            let stride = self.b.build(Op::Splat, ty, &[stride]);
            let (numbers, leap) =
                (self.constants_here(ty, u64::from), self.b.binary_with(MulWrap, stride, self.plan.lanes));
            let travelled = self.b.binary(MulWrap, numbers, stride);
            guess = self.b.binary(AddWrap, guess, travelled);
            self.store_trail(cell, STRIDE, stride);
            self.store_trail(cell, LEAP, leap);
        }
        self.store_trail(cell, NEXT, guess);
    }

    /// Builds the group in vectors, and forgets it again. Gives the cells after each step; and the cells before it, the
    /// `shown` members and the lanes that fail a check.
    fn run_round(&mut self, group: &SerialGroup, befores: &[Value], shown: &[Value]) -> (Args, Args) {
        let (flat, earlier) = (self.plan.analysis.flat, std::mem::take(&mut self.checks.evidence));
        self.vectors.extend(group.cells.iter().map(|&cell| flat.cells[cell].before).zip(befores.iter().copied()));
        let afters = group.cells.iter().map(|&cell| self.vector(flat.cells[cell].after)).collect();
        let mut results: Args = befores.iter().copied().chain(shown.iter().map(|&value| self.vector(value))).collect();
        results.push(self.checks.take_flagged(self.b, self.plan.vector(Scalar::Bool)));
        self.checks.evidence = earlier;
        members(&group.members).for_each(|value| _ = self.vectors.remove(&value));
        (afters, results)
    }

    /// Whether any of these pairs of vectors differ in any bit.
    fn any_differ(&mut self, these: &[Value], those: &[Value]) -> Value {
        let all = self.b.constant(self.plan.vector(Scalar::Bool), 1);
        let agree = these.iter().zip(those).fold(all, |agree, (&this, &that)| {
            let scalar = self.b.ty(this).scalar;
            let [this, that] = [this, that]
                .map(|lanes| if scalar.is_float() { self.b.bitcast(lanes, scalar.unsigned()) } else { lanes });
            let is_same = self.b.compare(Comparison::Eq, this, that);
            self.b.binary(And, agree, is_same)
        });
        match self.b.operands(agree, Op::Unary(UnaryOp::Not)) {
            Some([differ]) => self.b.any(differ),
            None => {
                let bits = self.b.build(Op::MaskBits, Type::U32, &[agree]);
                self.b.compare_with(Comparison::Ne, bits, (1 << self.plan.lanes) - 1)
            }
        }
    }
}
