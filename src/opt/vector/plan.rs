//! The ways to run a chunk, each with its lanes and buffers.

use index_vec::IndexVec;

use super::analysis::StepAnalysis;
use super::classify::{OnFailure, Recurrence};
use super::flow::members;
use super::forgetting::{Forgets, forgets};
use super::obstacle::Obstacle;
use super::phases::{ChunkPhase, MAX_WORDS, SerialForm, assign, has_vector_form, word};
use super::producer::{Producer, RingAccess};
use super::taps::{Tap, taps};
use crate::interface::Stream;
use crate::l0::{Op, RegionId, Type, Value};
use crate::opt::abi::Abi;
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;
use crate::target::Cpu;

/// The low bits of a report, which are its status.
pub const STATUS_BITS: u32 = 2;
/// The stack that buffers between loops may take, so that they stay in the first cache.
const BUFFER_BYTES: u32 = 12 * 1024;
/// Long segments are worth more than that.
const SEGMENT_BYTES: u32 = 26 * 1024;
const MAX_CHUNK_LENGTH: u32 = 1024;
const MIN_CHUNK_LENGTH: u32 = 32;
const MIN_SEGMENT_LENGTH: u32 = 32;
/// A conditional record of more words than this is cheaper to write from a list of the steps that emit.
const MAX_COMPRESSED_WORDS: u32 = 3;

pub struct VectorPlan<'a> {
    pub analysis: &'a StepAnalysis<'a>,
    pub cpu: Cpu,
    pub shape: SerialForm,
    pub lanes: u32,
    pub chunk: u32,
    /// None for what is not needed, or is at hand in every loop.
    pub phases: IndexVec<Value, Option<ChunkPhase>>,
    /// The values that a later loop than their own uses.
    pub buffered: Vec<Value>,
    pub taps: Vec<Option<Tap>>,
    /// The instructions that a vector loop does one lane after another.
    pub scalarised: Vec<Value>,
    pub forgets: Forgets,
    /// How often a pass over segments may be repeated before scalar code is faster.
    pub spare_repeats: f32,
    /// What one stop costs, and a wrong guess about each group, as in a loop's report.
    pub stop_price: u32,
    pub correction_prices: Vec<u32>,
    pub cycles: f32,
}

impl<'a> VectorPlan<'a> {
    /// Every way to run a chunk on a processor, without its costs, and what to say if none of them pays.
    pub fn candidates(
        analysis: &'a StepAnalysis,
        cpu: Cpu,
        abi: &Abi,
        context: &Context,
    ) -> Result<(Vec<Self>, Obstacle), Obstacle> {
        let (flat, producers) = (analysis.flat, &analysis.producers);
        let function = &flat.function;
        let is_root = |&inst: &Value| {
            function[inst].has_effect() && producers[inst] != Producer::Invariant && !analysis.is_stride(inst)
        };
        let roots = flat.insts().iter().copied().filter(is_root).chain(flat.cells.iter().map(|cell| cell.before));
        let needed = analysis.flow.upstream(roots);
        let stops = analysis.on_failure == OnFailure::Stop;
        let (scalarised, scalar): (Vec<Value>, Vec<Value>) = members(&needed)
            .filter(|&value| !has_vector_form(analysis, value, cpu, abi, context))
            .partition(|&value| stops && matches!(producers[value], Producer::Table | Producer::Computed));
        // Steps that may not count must leave no trace.
        let is_front = !flat.exports.is_empty();
        let touches_memory = scalar.iter().any(|&value| producers[value] == Producer::Memory);
        if touches_memory || stops && !scalar.is_empty() {
            return Err(analysis.blame(&scalar));
        }

        let mut forgetting = scalar.iter().map(|&value| match producers[value] {
            Producer::Cell(index) => forgets(flat, flat.cells[index], &analysis.flow.cycle(value)),
            _ => Forgets::Never,
        });
        let least = forgetting.try_fold(Forgets::AtOnce, |least, own| (own != Forgets::Never).then(|| least.min(own)));
        let forgets = least.filter(|_| !scalar.is_empty()).unwrap_or(Forgets::Never);
        let segments = (forgets != Forgets::Never && !is_front).then_some(SerialForm::Segments);
        let plans = [SerialForm::Scalar].into_iter().chain(segments).filter_map(|shape| {
            let (phases, buffered) = (assign(analysis, &needed, &scalar, shape), Vec::new());
            VectorPlan {
                analysis,
                cpu,
                shape,
                lanes: 0,
                chunk: 0,
                phases,
                buffered,
                taps: Vec::new(),
                scalarised: scalarised.clone(),
                forgets,
                spare_repeats: 0.0,
                stop_price: 0,
                correction_prices: Vec::new(),
                cycles: 0.0,
            }
            .complete(abi)
        });
        Ok((plans.collect(), analysis.blame(&scalar)))
    }

    /// Settles the lanes, the emits and the buffers.
    fn complete(mut self, abi: &Abi) -> Option<Self> {
        let (analysis, function) = (self.analysis, &self.analysis.flat.function);
        let in_vectors = |value: &Value| self.phases[*value].is_some_and(|phase| self.is_vector_loop(phase));
        let vectorised = self.phases.indices().filter(in_vectors);
        let operands = vectorised
            .clone()
            .filter(|&value| !matches!(function[value].op, Op::Emit(_)))
            .flat_map(|value| analysis.flow.needs(value));
        let is_wide = vectorised.chain(operands.copied()).any(|value| analysis.needs_wide_lanes(value));
        self.lanes = self.cpu.vector_size() / if is_wide { 8 } else { 4 };

        for port in &abi.outputs {
            let emits = self.emits(port.region, ChunkPhase::After);
            let sizes = port.slots().into_iter().map(|slot| slot.scalar.size());
            let widest = sizes.fold(self.lane_size(), u32::max);
            let words = port.stream.size / word(port.stream, widest).size() * emits.len() as u32;
            let is_dense = match emits[..] {
                _ if emits.iter().all(|&emit| function.as_constant(function[emit].args[0]) == Some(1)) => {
                    words <= MAX_WORDS
                }
                // A record that is stamped with its step is an alert, which is not worth wider lanes.
                [emit] if widest > self.lane_size() && function[emit].args.contains(&analysis.flat.number) => false,
                [_] => words <= MAX_COMPRESSED_WORDS,
                _ => false,
            };
            if !is_dense {
                emits.into_iter().for_each(|emit| self.phases[emit] = Some(ChunkPhase::Sparse));
            } else if !emits.is_empty() {
                self.lanes = self.cpu.vector_size() / widest;
            }
        }
        let has_segments = self.shape == SerialForm::Segments;
        let crosses = |&value: &Value| {
            let mut users = analysis.flow.users(value).iter().filter_map(|&user| self.phases[user]);
            match analysis.producers[value] {
                Producer::Ring(_, RingAccess::Store) => false,
                _ => users.any(|phase| self.is_fetched(value, phase)),
            }
        };
        self.buffered = self.phases.indices().filter(crosses).collect();
        (self.chunk, self.taps) = (self.longest_chunk(), taps(analysis, &self.phases, self.lanes));
        let needs_consecutive_lanes = |value: Value| match analysis.producers[value] {
            Producer::Ring(_, access) => has_segments || matches!(access, RingAccess::Slot { .. }),
            _ => false,
        };
        // What a front has been proved to hold may rest on a check that the back makes.
        let may_trap = |value: Value| !analysis.flat.exports.is_empty() && function.needs_proof(value);
        let is_possible = self.chunk >= if has_segments { MIN_SEGMENT_LENGTH * self.lanes } else { MIN_CHUNK_LENGTH }
            && !self.values(ChunkPhase::Serial).any(|value| needs_consecutive_lanes(value) || may_trap(value));
        is_possible.then_some(self)
    }

    /// The most steps whose buffers and lines fit on the stack.
    fn longest_chunk(&self) -> u32 {
        let rings = &self.analysis.rings;
        let in_lines: u32 = rings.iter().map(|ring| ring.element.size()).sum();
        let (room, bytes_a_step, longest) = if self.shape == SerialForm::Segments {
            let histories: u32 = rings.iter().map(|ring| 3 * ring.length * ring.element.size()).sum();
            (SEGMENT_BYTES - histories, (self.buffered.len() as u32 + 1) * self.lane_size(), 2 * MAX_CHUNK_LENGTH)
        } else {
            (BUFFER_BYTES, (self.buffered.len() + self.analysis.flat.exports.len()) as u32 * 8, MAX_CHUNK_LENGTH)
        };
        1 << (room / (bytes_a_step + in_lines).max(1)).clamp(1, longest).ilog2()
    }

    /// Whether a loop gets a value from its buffer. Segments cannot count steps or read records for themselves.
    pub fn is_fetched(&self, value: Value, phase: ChunkPhase) -> bool {
        let is_out_of_reach = || {
            phase == ChunkPhase::Serial
                && self.shape == SerialForm::Segments
                && self.analysis.producers[value] != Producer::Invariant
        };
        self.phases[value].map_or_else(is_out_of_reach, |own| own != phase)
    }

    pub fn stops(&self) -> bool {
        self.analysis.on_failure == OnFailure::Stop
    }

    pub fn has(&self, phase: ChunkPhase) -> bool {
        self.values(phase).next().is_some()
    }

    /// The values that a loop computes: cells first, then instructions in order.
    pub fn values(&self, phase: ChunkPhase) -> impl Iterator<Item = Value> + Clone {
        let flat = self.analysis.flat;
        let all = flat.cells.iter().map(|cell| cell.before).chain(flat.insts().iter().copied());
        all.filter(move |&value| self.phases[value] == Some(phase))
    }

    pub fn emits(&self, stream: RegionId, phase: ChunkPhase) -> Vec<Value> {
        self.values(phase).filter(|&value| self.analysis.flat.function[value].op == Op::Emit(stream)).collect()
    }

    pub fn lane_size(&self) -> u32 {
        self.cpu.vector_size() / self.lanes
    }

    pub fn vector(&self, scalar: Scalar) -> Type {
        Type { scalar, lanes: self.lanes as u8 }
    }

    /// The vector that holds values of a type. An integer of another size than the lanes keeps its number in a signed
    /// one.
    pub fn holder(&self, ty: Scalar) -> Type {
        self.vector(if ty.is_integer() && ty.size() != self.lane_size() {
            Scalar::integer(self.lane_size(), true)
        } else {
            ty
        })
    }

    /// The unit in which a stream's records are taken apart and put together.
    pub fn word(&self, stream: &Stream) -> Scalar {
        word(stream, self.lane_size())
    }

    fn is_vector_loop(&self, phase: ChunkPhase) -> bool {
        matches!(phase, ChunkPhase::Before | ChunkPhase::After)
            || phase == ChunkPhase::Serial && self.shape == SerialForm::Segments
    }

    /// What the steps of a chunk are a multiple of.
    pub fn granule(&self) -> u32 {
        if self.shape == SerialForm::Segments { 4 * self.lanes } else { self.lanes }
    }

    pub fn min_steps(&self) -> u32 {
        let vectors = if self.shape == SerialForm::Segments { MIN_SEGMENT_LENGTH } else { 2 };
        (vectors * self.lanes).max(self.analysis.rings.iter().map(|ring| ring.length / 4).sum())
    }
}

impl StepAnalysis<'_> {
    /// Whether this is the addition of an induction, whose check covers a chunk at once.
    pub fn is_stride(&self, inst: Value) -> bool {
        let mut cells = self.flat.cells.iter().zip(&self.recurrences);
        cells.any(|(cell, recurrence)| cell.after == inst && matches!(recurrence, Recurrence::Induction { .. }))
    }

    /// Whether computing a value can raise the flag: it has a check, or is a division that guesses.
    pub fn can_flag(&self, value: Value) -> bool {
        let inst = &self.flat.function[value];
        let divides = matches!(inst.op, Op::Binary(Quotient | Remainder)) && inst.ty.size() == 8;
        inst.can_fault() || divides && self.flat.function.as_constant(inst.args[1]).is_none()
    }

    /// Whether 32 bits cannot hold a value, or not compute it.
    pub fn needs_wide_lanes(&self, value: Value) -> bool {
        let has_many_states =
            |cell: usize| matches!(&self.recurrences[cell], Recurrence::Automaton(machine) if machine.states() > 4);
        match self.producers[value] {
            Producer::Ring(ring, _) => return self.rings[ring].element.size() == 8,
            // A lane has a byte for each state.
            Producer::Cell(cell) if has_many_states(cell) => return true,
            _ => {}
        }
        let inst = &self.flat.function[value];
        let is_by_constant = |most: u64| self.flat.function.as_constant(inst.args[1]).is_some_and(|by| by <= most);
        let is_plain = match inst.op {
            Op::Binary(ShiftLeft | ShiftRight) => is_by_constant(31),
            Op::Binary(Quotient | Remainder) => is_by_constant(i32::MAX as u64),
            Op::Binary(op) => matches!(op, AddWrap | SubWrap | MulWrap | And | Or | Xor | Min | Max),
            op => !matches!(op, Op::Unary(_) | Op::Bitcast | Op::Load(_)),
        };
        let is_small = inst.ty.scalar.is_integer() && self.flat.range(value).fits(Scalar::I32);
        inst.ty.size() == 8 && !(is_plain && is_small)
    }
}
