//! The loops of a chunk that take one step at a time.

use rustc_hash::FxHashMap;

use super::chunk::{Chunk, stored};
use crate::l0::{Args, Bias, Op, Origin, Type, Value};
use crate::opt::abi;
use crate::opt::edit::Builder;
use crate::opt::vector::phases::ChunkPhase;
use crate::opt::vector::producer::Producer;
use crate::opt::vector::producer::RingAccess;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// The instructions up to which a loop is unrolled. A chunk's steps are a multiple of the lanes.
const UNROLLED_SIZE: usize = 48;

/// Runs what has no vector form.
pub fn every_step(b: &mut Builder, chunk: &mut Chunk) {
    let (plan, flat) = (chunk.shared.plan, chunk.shared.plan.analysis.flat);
    let cells: Vec<usize> = plan.values(ChunkPhase::Serial).filter_map(|value| flat.cell_of(value)).collect();
    let unrolling =
        (1 << (UNROLLED_SIZE / plan.values(ChunkPhase::Serial).count()).max(1).ilog2()).min(plan.lanes).min(8);
    let mut first = Args::from_slice(&[b.constant(Type::U64, 0)]);
    first.extend(cells.iter().map(|&cell| chunk.initial(b, cell)));
    let last = b.repeat(&first, |b, values| {
        let mut carried = Args::from_slice(&values[1..]);
        for offset in 0..unrolling {
            let mut step = Step::new(b, chunk, ChunkPhase::Serial, values[0], offset);
            step.scalars.extend(cells.iter().map(|&cell| flat.cells[cell].before).zip(carried));
            step.run();
            carried = cells.iter().map(|&cell| step.scalar(flat.cells[cell].after)).collect();
        }
        let next = b.binary_with(AddWrap, values[0], unrolling);
        (b.compare(Comparison::Ne, next, chunk.steps), [next].into_iter().chain(carried).collect())
    });
    chunk.results.extend(cells.iter().copied().zip(last[1..].iter().copied()));
}

/// Emits the records of the first `count` steps of the list.
pub fn listed_steps(b: &mut Builder, chunk: &Chunk, count: Value) {
    let list = chunk.shared.list.expect("a plan with a sparse loop has a list");
    let (zero, any) = (b.constant(Type::U64, 0), b.compare_with(Comparison::Ne, count, 0));
    b.when(any, Bias::Unknown, &[zero], |b| {
        b.repeat(&[zero], |b, entry| {
            let index = b.within(entry[0], chunk.shared.plan.chunk);
            let position = b.load(Type::U32, list.at(0), Some(index));
            let position = b.convert(position, Scalar::U64);
            Step::new(b, chunk, ChunkPhase::Sparse, position, 0).run();
            let next = b.binary_with(AddWrap, entry[0], 1);
            (b.compare(Comparison::Ne, next, count), Args::from_slice(&[next]))
        })
    });
}

/// One step's share of a scalar loop.
struct Step<'s, 'f> {
    b: &'s mut Builder<'f>,
    chunk: &'s Chunk<'s>,
    phase: ChunkPhase,
    /// In the chunk.
    position: Value,
    progress: abi::Progress,
    scalars: FxHashMap<Value, Value>,
}

impl<'s, 'f> Step<'s, 'f> {
    fn new(b: &'s mut Builder<'f>, chunk: &'s Chunk<'s>, phase: ChunkPhase, base: Value, offset: u32) -> Self {
        let (abi, offset) = (chunk.shared.abi, b.constant(Type::U64, offset.into()));
        let at_base = abi.advance(b, chunk.start, base);
        let (progress, position) = (abi.advance(b, at_base, offset), b.binary(AddWrap, base, offset));
        Step { b, chunk, phase, position, progress, scalars: FxHashMap::default() }
    }

    fn run(&mut self) {
        let (shared, plan) = (self.chunk.shared, self.chunk.shared.plan);
        for value in plan.values(self.phase) {
            if !self.scalars.contains_key(&value) {
                self.b.origin = shared.step()[value].origin;
                let scalar = self.compute(value);
                self.scalars.insert(value, scalar);
            }
            if let Some(buffer) = shared.buffers.get(&value) {
                let (scalar, index) = (self.b.convert(self.scalars[&value], stored(plan, value)), self.index());
                self.b.store(buffer.at(0), index, scalar);
            }
        }
        self.b.origin = Origin::CORE;
    }

    fn index(&mut self) -> Option<Value> {
        Some(self.b.within(self.position, self.chunk.shared.plan.chunk))
    }

    fn compute(&mut self, value: Value) -> Value {
        let (shared, plan) = (self.chunk.shared, self.chunk.shared.plan);
        let inst = &shared.step()[value];
        match (plan.analysis.producers[value], inst.op) {
            (Producer::Field(_), _) => self.fetch(value),
            (Producer::Ring(ring, RingAccess::Delayed(delay)), _) => {
                let (address, index) = shared.lines[ring].place(self.b, self.position, delay, 1);
                let element = self.b.load(plan.analysis.rings[ring].element, address, index);
                self.b.convert_or_test(element, inst.ty.scalar)
            }
            (Producer::Ring(ring, _), _) => {
                let (address, index) = shared.lines[ring].place(self.b, self.position, 0, 1);
                let scalar = self.scalar(inst.args[0]);
                let element = self.b.convert(scalar, plan.analysis.rings[ring].element);
                self.b.store(address, index, element)
            }
            (_, Op::Emit(stream)) => {
                let (port, mut args) = (shared.abi.output(stream), self.operands(value));
                if self.phase == ChunkPhase::Sparse && plan.values(self.phase).count() == 1 {
                    args[0] = self.b.boolean(true);
                }
                port.emit(self.b, args[0], &args[1..], plan.emits(stream, self.phase).len() <= port.per_step as usize);
                args[0]
            }
            (_, op) => {
                let args = self.operands(value);
                self.b.build(op, inst.ty, &args)
            }
        }
    }

    fn operands(&mut self, value: Value) -> Args {
        self.chunk.shared.step()[value].args.iter().map(|&arg| self.scalar(arg)).collect()
    }

    fn scalar(&mut self, value: Value) -> Value {
        let scalar = self.scalars.get(&value).copied().unwrap_or_else(|| self.fetch(value));
        self.scalars.insert(value, scalar);
        scalar
    }

    /// A value that this loop does not compute.
    fn fetch(&mut self, value: Value) -> Value {
        let (shared, plan) = (self.chunk.shared, self.chunk.shared.plan);
        let inst = &shared.step()[value];
        match plan.analysis.producers[value] {
            Producer::Invariant => shared.invariant(self.b, value),
            Producer::Number => self.progress.number,
            Producer::Field(_) => self.b.push(inst.op, inst.ty, self.progress.record.as_slice()),
            Producer::Cell(cell) if let Some(counted) = self.chunk.counter(self.b, cell, self.position, false) => {
                counted
            }
            _ => {
                let index = self.index();
                let loaded = self.b.load(stored(plan, value), shared.buffers[&value].at(0), index);
                let scalar = self.b.convert_or_test(loaded, inst.ty.scalar);
                match inst.op {
                    Op::Index(length) | Op::Within(length) => self.b.within(scalar, length),
                    _ => scalar,
                }
            }
        }
    }
}
