//! Runs a [timer](crate::opt::vector::timer) for a vector of steps in a few operations on scalars.
//!
//! Up to the first step that restarts it, a timer is its first value plus the lane's number. After that it is the length
//! of a run of ones in the slice of the steps that keep it. Counts are `i64`s, in which no sum overflows.

use super::chunk::Chunk;
use super::pending::TimerRun;
use super::vector_loop::VectorLoop;
use crate::l0::{Address, Args, Bias, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::classify::Recurrence;
use crate::opt::vector::plan::VectorPlan;
use crate::opt::vector::producer::Holding;
use crate::opt::vector::timer::{Reading, Timer};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar, UnaryOp};

/// A timer's trail is its [`TimerRun`], and the count with which the next iteration begins.
pub const TRAIL_SIZE: u32 = 32;
const FIRST: u32 = 0;
const STRIDE: u32 = 8;
const KEEPS: u32 = 16;
const NEXT: u32 = 24;
/// No count gets this far.
const NEVER: i128 = 1 << 40;

/// The slices of the steps in which a value follows from the cell, and in which one has been added to it.
#[derive(Clone, Copy)]
struct Progress {
    keeps: Value,
    counts: Value,
}

fn timer<'a>(plan: &'a VectorPlan, cell: usize) -> &'a Timer {
    let Recurrence::Timer(timer) = &plan.analysis.recurrences[cell] else { unreachable!("it is held as a timer") };
    timer
}

/// The most that the cell can hold.
fn limit(plan: &VectorPlan, cell: usize) -> i128 {
    timer(plan, cell).next().counted.expect("a timer counts")
}

impl TimerRun {
    /// The count before that lane's step, if the timer had no limit.
    fn count_at(self, b: &mut Builder, timer: &Timer, lane: Value) -> Value {
        let steps = b.convert(lane, Scalar::I64);
        let travelled = b.binary(MulWrap, steps, self.stride);
        let unbroken = b.binary(AddWrap, self.first, travelled);
        let Some(restart) = timer.next().restart else { return unbroken };
        let (restarts, lane) = (b.not(self.keeps), b.convert(lane, Scalar::U32));
        // No shift is by all 32 bits.
        let (raised, spare) = (b.binary_with(ShiftLeft, restarts, 1), b.binary_with(Xor, lane, u32::BITS - 1));
        let earlier = b.binary(ShiftLeft, raised, spare);
        let since = b.unary(UnaryOp::LeadingZeros, earlier);
        let since = b.convert(since, Scalar::I64);
        let travelled = b.binary(MulWrap, since, self.stride);
        let (anew, goes_on) = (b.binary_with(AddWrap, travelled, restart), b.compare_with(Comparison::Eq, earlier, 0));
        b.select(goes_on, unbroken, anew)
    }
}

impl VectorLoop<'_, '_, '_> {
    pub fn run_timer(&mut self, cell: usize) -> TimerRun {
        if let Some(&known) = self.timers.get(&cell) {
            return known;
        }
        let (plan, trail) = (self.plan, self.chunk.shared.trails[&cell]);
        let (after, origin) = (plan.analysis.flat.cells[cell].after, self.b.origin);
        self.ahead(|this| this.start_timer(cell, trail.at(NEXT)));
        let steering = |this: &mut Self| {
            let Progress { keeps, counts } = this.progress(after, cell, timer(plan, cell).next());
            let counting = this.b.binary(And, keeps, counts);
            let counting = this.b.binary_with(And, counting, (1 << plan.lanes) - 1);
            let moves = this.b.compare_with(Comparison::Ne, counting, 0);
            let moves = if timer(plan, cell).next().held.is_some() { moves } else { this.b.boolean(true) };
            (keeps, this.b.convert(moves, Scalar::I64))
        };
        let (keeps, stride) = if timer(plan, cell).is_uniform { self.ahead(steering) } else { steering(self) };
        self.b.origin = plan.analysis.flat.function[after].origin;
        let run = TimerRun { first: self.b.load(Scalar::I64, trail.at(NEXT), None), stride, keeps };
        let lanes = self.b.integer(Type::U64, plan.lanes);
        let next = run.count_at(self.b, timer(plan, cell), lanes);
        for (offset, value) in [(FIRST, run.first), (STRIDE, stride), (KEEPS, keeps), (NEXT, next)] {
            self.b.store(trail.at(offset), None, value);
        }
        self.b.origin = origin;
        self.timers.insert(cell, run);
        run
    }

    /// The chunk is dropped if other code has put the cell past its limit, or if it might overflow.
    fn start_timer(&mut self, cell: usize, next: Address) {
        let first = self.chunk.initial(self.b, cell);
        let room = if timer(self.plan, cell).can_overflow { self.plan.chunk } else { 0 };
        let most = limit(self.plan, cell).min(self.b.ty(first).scalar.greatest() - i128::from(room));
        let first = self.b.convert(first, Scalar::I64);
        self.b.store(next, None, first);
        self.checks.ahead.push(self.b.compare_with(Comparison::Gt, first, most));
    }

    /// The slice of a comparison between a value on a timer's cycle and an invariant.
    pub fn ask_timer(&mut self, question: Value) -> Value {
        let (analysis, shared) = (self.plan.analysis, self.chunk.shared);
        let (comparison, left, right) = analysis.flat.function.as_comparison(question).expect("only those use timers");
        let (comparison, member, bound, cell) = match (analysis.holdings[left], analysis.holdings[right]) {
            (Holding::Timer(cell), _) => (comparison, left, right, cell),
            (_, Holding::Timer(cell)) => (comparison.swapped(), right, left, cell),
            _ => unreachable!("one side is a timer"),
        };
        let (run, reading) = (self.run_timer(cell), timer(self.plan, cell).reading(member));
        let progress = self.progress(member, cell, reading);
        self.b.origin = analysis.flat.function[question].origin;
        let mut reaches = |excess: i32| {
            let bound = self.ahead(|this| {
                let bound = shared.invariant(this.b, bound);
                let bound = this.b.convert(bound, Scalar::I64);
                this.b.binary_with(AddWrap, bound, excess)
            });
            self.reading_reaches(cell, run, reading, progress, bound)
        };
        let holds = match comparison {
            Comparison::Ge | Comparison::Lt => reaches(0),
            Comparison::Gt | Comparison::Le => reaches(1),
            Comparison::Eq | Comparison::Ne => {
                let [reached, passed] = [0, 1].map(reaches);
                self.b.binary(Xor, reached, passed)
            }
        };
        if matches!(comparison, Comparison::Lt | Comparison::Le | Comparison::Ne) { self.b.not(holds) } else { holds }
    }

    fn reading_reaches(&mut self, cell: usize, run: TimerRun, reading: Reading, at: Progress, bound: Value) -> Value {
        let none = self.b.constant(Type::U32, 0);
        let [held, counted] = [(reading.held, 0), (reading.counted, 1)].map(|(own_limit, offset)| {
            own_limit.map_or(none, |own_limit| {
                let bound = self.ahead(|this| {
                    let most = own_limit.min(limit(this.plan, cell) + offset);
                    let is_beyond = this.b.compare_with(Comparison::Gt, bound, most);
                    let (never, lowered) =
                        (this.b.integer(Scalar::I64, NEVER), this.b.binary_with(SubWrap, bound, offset));
                    this.b.select(is_beyond, never, lowered)
                });
                self.cell_reaches(cell, run, bound)
            })
        });
        let restarted = self.ahead(|this| {
            let holds = this.b.compare_with(Comparison::Le, bound, reading.restart.unwrap_or(0));
            this.b.slice_of_scalar(holds)
        });
        let kept = self.b.select_bits(at.counts, counted, held);
        self.b.select_bits(at.keeps, kept, restarted)
    }

    /// The steps before which the cell would be at least `bound` if it had no limit.
    fn cell_reaches(&mut self, cell: usize, run: TimerRun, bound: Value) -> Value {
        if self.b.function.as_integer(bound) == Some(NEVER) {
            return self.b.constant(Type::U32, 0);
        }
        let flat = self.plan.analysis.flat;
        let least = flat.function[flat.cells[cell].before].ty.scalar.least();
        let (lanes, b) = (self.plan.lanes, &mut *self.b);
        let (reached, ones) = (b.binary(Min, run.first, bound), b.integer(Type::U64, u64::MAX));
        // Standing still, it takes more than all the lanes to make up for anything that is missing.
        let (missing, stands) = (b.binary(SubWrap, bound, reached), b.binary_with(Xor, run.stride, 1));
        let scale = b.binary_with(MulWrap, stands, lanes);
        let wait = b.binary(ShiftLeft, missing, scale);
        let is_near = b.function.as_integer(bound).is_some_and(|bound| bound - least < u64::BITS.into());
        let wait = if is_near && wait == missing { wait } else { b.binary_with(Min, wait, lanes) };
        let wait = b.convert(wait, Scalar::U64);
        let unbroken = b.binary(ShiftLeft, ones, wait);
        let unbroken = b.convert(unbroken, Scalar::U32);
        let Some(restart) = timer(self.plan, cell).next().restart else { return unbroken };
        let length = self.ahead(|this| {
            let length = this.b.binary_with(SubWrap, bound, restart);
            let length = this.b.binary_with(Max, length, 0);
            let length = this.b.binary_with(Min, length, lanes);
            this.b.convert(length, Scalar::U32)
        });
        let (b, anew) = (&mut *self.b, |b: &mut Builder| Args::from_slice(&[after_runs(b, run, length, lanes)]));
        let (is_short, none) = (b.compare_with(Comparison::Lt, length, lanes), b.constant(Type::U32, 0));
        let anew = match b.function.as_constant(is_short) {
            Some(0) => none,
            Some(_) => anew(b)[0],
            None => b.when(is_short, Bias::Unknown, &[none], anew)[0],
        };
        let carried_through = b.binary_with(AddWrap, run.keeps, 1);
        let up_to_restart = b.binary(Xor, run.keeps, carried_through);
        if restart > least {
            return b.select_bits(up_to_restart, unbroken, anew);
        }
        // A long enough run is as good before the first restart as after it.
        let early = b.binary(And, up_to_restart, unbroken);
        b.binary(Or, early, anew)
    }

    /// What is known of a value's forms makes one slice or both constant.
    fn progress(&mut self, member: Value, cell: usize, reading: Reading) -> Progress {
        let (found, [none, all]) =
            (self.trace(member, cell), [0, u32::MAX].map(|bits| self.b.integer(Type::U32, bits)));
        let counts = match reading {
            Reading { held: None, .. } => all,
            Reading { counted: None, .. } => none,
            _ => found.counts,
        };
        Progress { keeps: if reading.restart.is_some() { found.keeps } else { all }, counts }
    }

    /// For a value on a timer's cycle, or a term that is added to one.
    fn trace(&mut self, value: Value, cell: usize) -> Progress {
        let flat = self.plan.analysis.flat;
        let [none, all] = [0, u32::MAX].map(|bits| self.b.integer(Type::U32, bits));
        match (flat.function[value].op, &flat.function[value].args[..]) {
            _ if value == flat.cells[cell].before => Progress { keeps: all, counts: none },
            (Op::Const(bits), _) => Progress { keeps: none, counts: if bits == 0 { none } else { all } },
            (Op::Convert, &[flag]) => Progress { keeps: none, counts: self.slice(flag) },
            (Op::Select, &[condition, x, y]) => {
                let (chooses, [x, y]) = (self.slice(condition), [x, y].map(|arm| self.trace(arm, cell)));
                let keeps = self.b.select_bits(chooses, x.keeps, y.keeps);
                Progress { keeps, counts: self.b.select_bits(chooses, x.counts, y.counts) }
            }
            (Op::Binary(Min), &[count, _]) => self.trace(count, cell),
            (_, &[x, y]) => {
                let [x, y] = [x, y].map(|term| self.trace(term, cell));
                Progress { keeps: self.b.binary(Or, x.keeps, y.keeps), counts: self.b.binary(Or, x.counts, y.counts) }
            }
            _ => unreachable!("a timer has no other operation"),
        }
    }
}

/// The steps that follow `length` in a row that count.
fn after_runs(b: &mut Builder, run: TimerRun, length: Value, lanes: u32) -> Value {
    let (moves, is_empty) = (b.compare_with(Comparison::Ne, run.stride, 0), b.compare_with(Comparison::Eq, length, 0));
    let [moving, always] = [moves, is_empty].map(|truth| b.slice_of_scalar(truth));
    let counting = b.binary(And, run.keeps, moving);
    let mut runs = b.binary(AddWrap, counting, counting);
    for covered in (0..lanes.ilog2()).map(|round| 1 << round) {
        let longer = b.binary_with(Max, length, covered);
        let missing = b.binary_with(SubWrap, longer, covered);
        let distance = b.binary_with(Min, missing, covered);
        let earlier = b.binary(ShiftLeft, runs, distance);
        runs = b.binary(And, runs, earlier);
    }
    b.binary(Or, runs, always)
}

impl Chunk<'_> {
    /// What a timer holds before that lane's step.
    pub fn read_timer(&self, b: &mut Builder, cell: usize, lane: Value) -> Value {
        let (plan, trail) = (self.shared.plan, self.shared.trails[&cell]);
        let [first, stride] = [FIRST, STRIDE].map(|offset| b.load(Scalar::I64, trail.at(offset), None));
        let run = TimerRun { first, stride, keeps: b.load(Type::U32, trail.at(KEEPS), None) };
        let count = run.count_at(b, timer(plan, cell), lane);
        let count = b.binary_with(Min, count, limit(plan, cell));
        b.convert(count, self.shared.step()[plan.analysis.flat.cells[cell].before].ty.scalar)
    }
}
