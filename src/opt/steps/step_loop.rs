//! The scalar loop, which runs a given number of steps without testing for records or room.

use super::inline::Inlinee;
use crate::l0::{Args, Bias, Type, Value};
use crate::opt::abi::{Abi, Lifecycle, Progress};
use crate::opt::edit::Builder;
use crate::opt::options::Options;
use crate::scalar::BinaryOp::{AddWrap, And};
use crate::scalar::Comparison;

/// A larger step, or one with more outputs, writes back its cursors every time: that is cheap beside its own work,
/// and its checks then keep no value alive.
const MAX_IN_REGISTERS_SIZE: usize = 400;
const MAX_OUTPUTS_IN_REGISTERS: usize = 3;
/// A larger step has better uses for a register than its number, and takes longer than counting in memory does.
const MAX_NUMBERED_SIZE: usize = 80;
/// With this many, any step can spare a register for its number.
const MIN_AMPLE_REGISTERS: usize = 20;

pub struct StepLoop<'a> {
    step: &'a Inlinee,
    abi: &'a Abi<'a>,
    io: Value,
    /// Whether `io` learns only at the end, or at a fault, how far the streams have come.
    keeps_cursors: bool,
    /// The same for the state and the step's number.
    keeps_number: bool,
    is_recoverable: bool,
}

/// What one iteration gives the next. The loop ends by the record, or by the number if there is none.
struct Iteration {
    number: Option<Value>,
    record: Option<Value>,
    carried: Args,
}

impl Iteration {
    fn values(&self) -> Args {
        self.number.into_iter().chain(self.record).chain(self.carried.iter().copied()).collect()
    }

    /// One of the same form, from what [`values`](Self::values) gives.
    fn with(&self, values: &[Value]) -> Iteration {
        let mut values = values.iter().copied();
        let [number, record] = [self.number, self.record].map(|own| own.and_then(|_| values.next()));
        Iteration { number, record, carried: values.collect() }
    }
}

impl<'a> StepLoop<'a> {
    pub fn new(step: &'a Inlinee, abi: &'a Abi<'a>, io: Value, options: Options) -> Self {
        let keeps_cursors = options.level.may_grow_code()
            && step.size <= MAX_IN_REGISTERS_SIZE
            && abi.outputs.len() <= MAX_OUTPUTS_IN_REGISTERS;
        let has_room = step.function.cpu.target().integer_registers >= MIN_AMPLE_REGISTERS;
        let keeps_number = keeps_cursors && (has_room || step.size <= MAX_NUMBERED_SIZE || abi.input.is_none());
        StepLoop { step, abi, io, keeps_cursors, keeps_number, is_recoverable: options.recoverable }
    }

    /// Runs that many steps, which is at least one.
    pub fn build(&self, b: &mut Builder, steps: Value) {
        let start = self.abi.resume(b, self.io);
        let end = self.abi.advance(b, start, steps);
        let number = (self.keeps_number || start.record.is_none()).then_some(start.number);
        let first = Iteration { number, record: start.record, carried: self.step.load_carried(b) };
        let unrolling = self.unrolling();
        let last = if unrolling > 1 {
            let whole = b.binary_with(And, steps, -i64::from(unrolling));
            let (any, until) = (b.compare_with(Comparison::Ne, whole, 0), self.abi.advance(b, start, whole));
            let rest = b.when(any, Bias::Unknown, &first.values(), |b| self.run_until(b, &first, until, unrolling));
            let any = b.compare(Comparison::Ne, whole, steps);
            b.when(any, Bias::Unknown, &rest, |b| self.run_until(b, &first.with(&rest), end, 1))
        } else {
            self.run_until(b, &first, end, 1)
        };
        self.step.store_carried(b, &first.with(&last).carried);
        if self.keeps_number {
            b.store(self.abi.step_counter, None, end.number);
        }
        if self.keeps_cursors {
            self.abi.commit_cursors(b, self.io, end.record);
        }
    }

    fn unrolling(&self) -> u32 {
        let function = &self.step.function;
        match self.step.size {
            _ if !self.keeps_number || function.cpu.target().is_intermediate || function.blocks.len() > 1 => 1,
            ..=16 => 4,
            17..=32 => 2,
            _ => 1,
        }
    }

    fn run_until(&self, b: &mut Builder, first: &Iteration, end: Progress, unrolling: u32) -> Args {
        b.repeat(&first.values(), |b, values| {
            let next = (0..unrolling).fold(first.with(values), |now, _| self.run_one(b, &now));
            let now = next.record.or(next.number).expect("a loop without records keeps its number");
            (b.compare(Comparison::Ne, now, end.record.unwrap_or(end.number)), next.values())
        })
    }

    fn run_one(&self, b: &mut Builder, now: &Iteration) -> Iteration {
        let Self { step, abi, io, .. } = *self;
        if let Some((port, record)) = abi.input.zip(now.record) {
            b.store(port.cursor, None, record);
        }
        let kept_number = now.number.filter(|_| self.keeps_number);
        if kept_number.is_some() {
            b.bind(abi.step_counter, kept_number);
        }
        // The undo log starts again here, even if the checks that it was kept for have since been proved needless.
        if step.can_fault || abi.undo.is_some() {
            let mut writes = Vec::from_iter(kept_number.map(|number| (abi.step_counter, number)));
            if self.keeps_cursors {
                writes.extend(abi.cursors(b, now.record));
            }
            let cells = step.function.carried.iter().zip(&now.carried);
            for (&cell, &value) in cells.filter(|&(&cell, _)| self.is_recoverable && Some(cell) != step.scratch) {
                // A fault writes only scalars.
                if b.ty(value).is_vector() { _ = b.store(cell, None, value) } else { writes.push((cell, value)) }
            }
            abi.report_faults(b, io, Lifecycle::Faulted, writes);
        }
        let carried = step.inline(b, abi, now.number, &now.carried, now.record);
        let number = now.number.unwrap_or_else(|| b.load(Type::U64, abi.step_counter, None));
        let (number, one) = (b.binary_with(AddWrap, number, 1), b.constant(Type::U64, 1));
        if !self.keeps_number {
            b.store(abi.step_counter, None, number);
        } else if !b.function.promoted.contains(&abi.step_counter) {
            b.function.promoted.push(abi.step_counter);
        }
        let record = abi.input.zip(now.record).map(|(port, record)| port.skip(b, record, one));
        if !self.keeps_cursors {
            abi.commit_cursors(b, io, record);
        }
        Iteration { number: now.number.map(|_| number), record, carried }
    }
}
