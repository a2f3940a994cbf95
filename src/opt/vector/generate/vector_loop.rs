//! A loop over the vectors of a chunk. It builds each value when something first asks for it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::{Chunk, stored};
use super::evidence::Checks;
use super::lanes::SQUARE_BYTES;
use super::pending::{Advance, GuardGroup, Reduction, TimerRun};
use crate::l0::{Args, Bias, Block, Edge, Op, Origin, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::classify::Recurrence;
use crate::opt::vector::phases::ChunkPhase;
use crate::opt::vector::plan::VectorPlan;
use crate::opt::vector::producer::Holding;
use crate::opt::vector::producer::Producer;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Comparison, Scalar};

pub struct VectorLoop<'l, 'f, 'c> {
    pub b: &'l mut Builder<'f>,
    pub chunk: &'l Chunk<'c>,
    pub plan: &'c VectorPlan<'c>,
    pub phase: ChunkPhase,
    /// The vector for each value of the step.
    pub vectors: FxHashMap<Value, Value>,
    pub slices: FxHashMap<Value, Value>,
    /// By their cells.
    pub timers: FxHashMap<usize, TimerRun>,
    pub checks: Checks,
    /// The position in the chunk of the first lane's step, and its record.
    pub position: Value,
    pub record: Option<Value>,
    /// For each cell, how its last value is had after the loop.
    pub results: Vec<(usize, LastValue)>,
    /// The columns of the records' words that have been built, by their index.
    pub columns: FxHashMap<u32, Value>,
    /// What each shift register was given in the iteration before, by its head.
    pub registers: FxHashMap<usize, Value>,
    /// What a stop has to take back.
    pub advances: Vec<Advance>,
    pub reductions: Vec<Reduction>,
    /// The groups that have been begun.
    begun: FxHashSet<usize>,
    /// The guards that wait for others with the same uniform part.
    pub waiting: Vec<GuardGroup>,
    entry: Block,
    header: Block,
    /// For each parameter of the header, its first value and its next.
    carried: Vec<(Value, Value)>,
    /// Parameters with their strides, which are added last so that the old value and the new are never both live.
    inductions: Vec<(Value, Value)>,
}

pub enum LastValue {
    /// It is that lane of this.
    Lane(Value, u32),
    Scalar(Value),
    /// It is the cell's first value and all these lanes, combined.
    Reduced(BinaryOp, Value),
}

impl<'l, 'f, 'c> VectorLoop<'l, 'f, 'c> {
    /// A loop whose lanes are consecutive steps. Gives the length of the list of emitting steps, if it makes one.
    pub fn build(b: &mut Builder, chunk: &mut Chunk, phase: ChunkPhase) -> Option<Value> {
        let zero = b.constant(Type::U64, 0);
        let mut this = VectorLoop::open(b, chunk, phase, zero);
        this.compute_all();
        let listed = (phase == ChunkPhase::After).then(|| this.emit_records()).flatten();
        this.close();
        let results = this.last_values();
        this.checks.give_up_if_flagged(b);
        chunk.results.extend(results);
        listed
    }

    /// Begins a loop at a position in the chunk.
    pub fn open(b: &'l mut Builder<'f>, chunk: &'l Chunk<'c>, phase: ChunkPhase, from: Value) -> Self {
        let (plan, abi) = (chunk.shared.plan, chunk.shared.abi);
        let (entry, header) = (b.block, b.add_block("vector"));
        b.block = header;
        let (vectors, checks, results, carried, inductions, columns, registers, advances, reductions, begun, waiting) =
            Default::default();
        let (slices, timers) = Default::default();
        let (position, record) = (from, None);
        let mut this = VectorLoop {
            b,
            chunk,
            plan,
            phase,
            vectors,
            checks,
            position,
            record,
            results,
            slices,
            timers,
            columns,
            registers,
            advances,
            reductions,
            begun,
            waiting,
            entry,
            header,
            carried,
            inductions,
        };
        let lanes = this.b.integer(Type::U64, plan.lanes);
        this.position = this.induction(|_| from, lanes);
        if let Some((port, first)) = abi.input.zip(chunk.start.record).filter(|_| phase != ChunkPhase::Serial) {
            let stride = this.b.integer(Type::U64, plan.lanes * port.stream.size);
            this.record = Some(this.induction(|_| first, stride));
        }
        this
    }

    /// Builds what the loop is for, but for its records: cells, checks, rings and buffers.
    pub fn compute_all(&mut self) {
        let (plan, function) = (self.plan, &self.plan.analysis.flat.function);
        let (flat, phase) = (plan.analysis.flat, self.phase);
        for &value in flat.insts().iter().filter(|&&value| !plan.analysis.is_stride(value)) {
            let inst = &function[value];
            let is_guessed = plan.analysis.group(value).is_some_and(|group| group.is_guessed());
            let is_own = plan.phases[value] == Some(phase) && !is_guessed;
            match inst.op {
                Op::Emit(_) | Op::Nop => {}
                Op::Guard(_) if is_own => self.check_guard(inst.args[0], inst.origin),
                _ if is_own && inst.has_effect() => self.provide(value),
                _ => {}
            }
        }
        self.check_uniform_guards();
        plan.values(phase).filter(|&value| flat.cell_of(value).is_some()).for_each(|cell| self.provide(cell));
        let kept = plan.buffered.iter().chain(&flat.exports);
        for &value in kept.filter(|&&value| plan.phases[value].unwrap_or(ChunkPhase::Before) == phase) {
            let vector = self.vector(if function[value].op == Op::Nop { function[value].args[0] } else { value });
            let (vector, index) = (self.b.convert(vector, stored(plan, value)), self.index());
            self.b.store(self.chunk.shared.buffers[&value].at(0), index, vector);
        }
    }

    /// Ends the loop at the end of the chunk, and goes on building after it.
    pub fn close(&mut self) {
        self.b.origin = Origin::CORE;
        self.accumulate_checks();
        for (param, stride) in std::mem::take(&mut self.inductions) {
            let next = self.b.binary(AddWrap, param, stride);
            self.pass_on(param, next);
        }
        let chunk = self.chunk;
        let end = self.ahead(|this| this.record.and(chunk.shared.abi.advance(this.b, chunk.start, chunk.steps).record));
        let (first, next): (Args, Args) = self.carried.iter().copied().unzip();
        let again = self.b.compare(Comparison::Ne, next[usize::from(end.is_some())], end.unwrap_or(chunk.steps));
        self.b.leave_if(again, Edge { target: self.header, args: next }, Bias::Unknown);
        self.ahead(|this| this.b.jump(this.header, &first));
    }

    /// The place of this iteration's vector in a buffer.
    pub fn index(&mut self) -> Option<Value> {
        Some(self.b.within(self.position, self.plan.chunk - self.plan.lanes + 1))
    }

    /// Builds something ahead of the loop.
    pub fn ahead<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let here = std::mem::replace(&mut self.b.block, self.entry);
        let result = build(self);
        self.b.block = here;
        result
    }

    /// A value that goes round the loop, from a first one that is built ahead of it. `pass_on` gives its next.
    pub fn carry(&mut self, first: impl FnOnce(&mut Self) -> Value) -> Value {
        let first = self.ahead(first);
        let param = self.b.function.add_param(self.header, self.b.ty(first));
        self.carried.push((first, param));
        param
    }

    pub fn pass_on(&mut self, param: Value, next: Value) {
        let position = self.b.function[self.header].params.iter().position(|&known| known == param);
        let (_, passed) = &mut self.carried[position.expect("`carry` made it")];
        *passed = next;
    }

    fn induction(&mut self, first: impl FnOnce(&mut Self) -> Value, stride: Value) -> Value {
        let param = self.carry(first);
        self.inductions.push((param, stride));
        param
    }

    /// A scalar of the step in every lane.
    pub fn splat(&mut self, scalar: Value) -> Value {
        let ty = self.plan.holder(self.b.ty(scalar).scalar);
        let scalar = self.b.convert(scalar, ty.scalar);
        self.b.build(Op::Splat, ty, &[scalar])
    }

    pub fn constants(&mut self, ty: Type, lane: impl Fn(u32) -> Bits) -> Value {
        self.ahead(|this| this.constants_here(ty, lane))
    }

    /// For code that runs too seldom to deserve a register.
    pub fn constants_here(&mut self, ty: Type, lane: impl Fn(u32) -> Bits) -> Value {
        let lanes: Vec<Value> =
            (0..ty.lanes.into()).map(|index| self.b.constant(ty.scalar, ty.scalar.wrap(lane(index)))).collect();
        self.b.push(Op::Pack, ty, &lanes)
    }

    /// `first`, `first + stride`, and so on, from turn to turn.
    pub fn sequence(&mut self, ty: Type, first: impl FnOnce(&mut Self) -> Value, stride: Bits) -> Value {
        let offsets = self.constants(ty, |lane| stride.wrapping_mul(lane.into()));
        let stride = self.b.integer(ty, stride.wrapping_mul(self.plan.lanes.into()));
        let first = |this: &mut Self| {
            let first = first(this);
            this.b.binary(AddWrap, first, offsets)
        };
        self.induction(first, stride)
    }

    /// A cell's value before the chunk, in every lane.
    pub fn initial(&mut self, cell: usize) -> Value {
        let scalar = self.chunk.initial(self.b, cell);
        self.splat(scalar)
    }

    /// The same, in a form that can move between lanes.
    pub fn initial_lanes(&mut self, cell: usize) -> Value {
        let first = self.initial(cell);
        self.as_lanes(first)
    }

    /// Builds a value in whatever form the loop holds it.
    pub fn provide(&mut self, value: Value) {
        match self.plan.analysis.holdings[value] {
            Holding::Timer(cell) => _ = self.run_timer(cell),
            Holding::Slice => _ = self.slice(value),
            Holding::Lanes | Holding::Either => _ = self.vector(value),
        }
    }

    pub fn vector(&mut self, value: Value) -> Value {
        if self.plan.analysis.holdings[value] == Holding::Slice {
            let slice = self.slice(value);
            return self.as_mask(slice);
        }
        if let Some(group) = self.plan.analysis.group_of[value].filter(|&group| self.begun.insert(group)) {
            let origin = self.b.origin;
            self.run_group(&self.plan.analysis.groups[group]);
            self.b.origin = origin;
        }
        if let Some(&vector) = self.vectors.get(&value) {
            return vector;
        }
        let (shared, inst) = (self.chunk.shared, &self.plan.analysis.flat.function[value]);
        let (ty, origin) = (self.plan.holder(inst.ty.scalar), self.b.origin);
        if !matches!(inst.op, Op::Param | Op::Const(_)) {
            self.b.origin = inst.origin;
        }
        let vector = match self.plan.analysis.producers[value] {
            _ if self.plan.is_fetched(value, self.phase) => {
                let index = self.index();
                let loaded = self.b.load(ty.with(stored(self.plan, value)), shared.buffers[&value].at(0), index);
                self.b.convert_or_test(loaded, ty.scalar)
            }
            Producer::Invariant => self.ahead(|this| {
                let scalar = shared.invariant(this.b, value);
                this.splat(scalar)
            }),
            Producer::Number => self.sequence(
                ty,
                |this| {
                    let number = this.b.convert(this.chunk.start.number, ty.scalar);
                    this.b.build(Op::Splat, ty, &[number])
                },
                1,
            ),
            Producer::Field(offset) => self.field(offset, inst.ty.scalar),
            Producer::Cell(index) => self.cell(index),
            Producer::Ring(ring, access) => {
                let elements = self.access_line(ring, access);
                if inst.ty == Type::BOOL { self.b.convert_or_test(elements, Scalar::Bool) } else { elements }
            }
            Producer::Computed if let Some(chosen) = self.branch_to_arm(value) => chosen,
            Producer::Computed if let Some(chosen) = self.merged_selects(value) => chosen,
            Producer::Table | Producer::Computed | Producer::Memory => {
                let operands: Args = inst.args.iter().map(|&arg| self.vector(arg)).collect();
                // Asking for an operand may have run the scan that gives this value.
                self.vectors.get(&value).copied().unwrap_or_else(|| self.compute_and_check(value, &operands))
            }
        };
        self.b.origin = origin;
        self.vectors.insert(value, vector);
        vector
    }

    fn cell(&mut self, index: usize) -> Value {
        let cell = self.plan.analysis.flat.cells[index];
        let scalar = self.plan.analysis.flat.function[cell.before].ty.scalar;
        let ty = self.plan.holder(scalar);
        match self.plan.analysis.recurrences[index] {
            Recurrence::Induction { stride, .. } => {
                let sequence = self.sequence(ty, |this| this.initial(index), stride);
                self.wrap(sequence, scalar)
            }
            Recurrence::Round { modulus, stride } => self.round(index, modulus, stride),
            Recurrence::Delay => self.tap(index),
            Recurrence::Scan(ref scan) => self.scan_cell(index, scan),
            Recurrence::Automaton(ref automaton) => {
                self.run_automaton(automaton);
                self.vectors[&cell.before]
            }
            Recurrence::Latch(_) | Recurrence::Timer(_) => unreachable!("it is sliced"),
            Recurrence::Steady | Recurrence::Serial => unreachable!("the plan puts it in no vector loop"),
        }
    }

    fn round(&mut self, index: usize, modulus: u32, stride: u32) -> Value {
        let ty = self.plan.vector(Scalar::integer(self.plan.lane_size(), false));
        let reduce = |b: &mut Builder, sum: Value| {
            let less = b.binary_with(SubWrap, sum, modulus);
            b.binary(Min, sum, less)
        };
        let offsets = self.constants(ty, |lane| (lane * stride % modulus).into());
        let counter = self.carry(|this| {
            let first = this.initial(index);
            let first = this.b.convert(first, ty.scalar);
            let sum = this.b.binary(AddWrap, first, offsets);
            reduce(this.b, sum)
        });
        let sum = self.b.binary_with(AddWrap, counter, self.plan.lanes * stride % modulus);
        let next = reduce(self.b, sum);
        self.pass_on(counter, next);
        let flat = self.plan.analysis.flat;
        self.b.convert(counter, self.plan.holder(flat.function[flat.cells[index].before].ty.scalar).scalar)
    }

    /// A mask as integers, which can move between lanes. Any other vector stays as it is.
    pub fn as_lanes(&mut self, vector: Value) -> Value {
        let is_mask = self.b.ty(vector).scalar == Scalar::Bool;
        if is_mask { self.b.convert(vector, Scalar::integer(self.plan.lane_size(), false)) } else { vector }
    }

    /// `later` moved up by some lanes, with the last of `earlier` coming in.
    pub fn shift_in(&mut self, earlier: Value, later: Value, by: u32) -> Value {
        let lanes = self.plan.lanes;
        let (side, half) = (SQUARE_BYTES / self.b.ty(later).scalar.size(), lanes / 2);
        if by == lanes {
            return earlier;
        }
        if side != half || by == half || self.plan.cpu.vector_size() > 2 * SQUARE_BYTES {
            return self.b.shuffle(earlier, later, |lane| lanes - by + lane);
        }
        // All distances share the one shuffle that crosses between the halves.
        let middle = self.shift_in(earlier, later, half);
        let (low, high) = if by < half { (middle, later) } else { (earlier, middle) };
        let source = |lane: u32| if lane % half < by % half { lane + half } else { lanes + lane } - by % half;
        self.b.shuffle(low, high, source)
    }

    /// The last lane in every lane.
    pub fn last_lane(&mut self, vector: Value) -> Value {
        let last = self.plan.lanes - 1;
        self.b.shuffle(vector, vector, |_| last)
    }

    pub fn last_values(&mut self) -> Vec<(usize, Value)> {
        let (flat, results) = (self.plan.analysis.flat, std::mem::take(&mut self.results));
        let last_value = |(index, last): (usize, LastValue)| {
            let (vector, lane) = match last {
                LastValue::Scalar(scalar) => return (index, scalar),
                LastValue::Lane(vector, lane) => (vector, lane),
                LastValue::Reduced(op, lanes) => {
                    let (update, first) = (self.combining(lanes), self.initial(index));
                    let all = self.compose(Some(op), update);
                    (self.apply(Some(op), first, all), self.plan.lanes - 1)
                }
            };
            (index, self.b.scalar_at(vector, lane, flat.function[flat.cells[index].before].ty.scalar))
        };
        results.into_iter().map(last_value).collect()
    }
}
