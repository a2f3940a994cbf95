//! Decides which loop of a chunk computes each value, and how wide the lanes are.

use index_vec::IndexVec;

use super::analysis::{Analysis, Source};
use super::classify::Recurrence;
use super::flow::{Set, members};
use super::ring::Access;
use super::{Obstacle, cost};
use crate::interface::Stream;
use crate::l0::{Function, Home, Op, Origin, RegionId, Type, Value};
use crate::opt::Remark;
use crate::opt::abi::Abi;
use crate::opt::manager::Context;
use crate::opt::memory::index_length;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Scalar, UnaryOp};
use crate::target::Cpu;

/// The stack that buffers between loops may take, so that they stay in the first cache.
const BUFFER_BYTES: u32 = 12 * 1024;
const LONGEST_CHUNK: u32 = 1024;
const SHORTEST_CHUNK: u32 = 32;
/// The vectors that a table of constants may fill, for permutes to look it up.
const TABLE_VECTORS: u32 = 8;
/// The words of a step's records in one stream, up to which shuffles take them apart or put them together.
const MOST_WORDS: u32 = 24;
/// A conditional record of more words than this is cheaper to write from a list of the steps that emit.
const MOST_COMPRESSED_WORDS: u32 = 3;

/// The loops over a chunk, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Vectors, for what the scalar loop needs.
    Before,
    Scalar,
    /// Vectors, for the rest.
    After,
    /// Scalars, over just the steps that emit a record.
    Sparse,
}

pub struct Plan<'a> {
    pub analysis: &'a Analysis<'a>,
    pub cpu: Cpu,
    pub lanes: u32,
    pub chunk: u32,
    /// None for what is not needed, or is at hand in every loop.
    pub phases: IndexVec<Value, Option<Phase>>,
    /// The values that a later loop than their own uses.
    pub buffered: Vec<Value>,
    /// Whether the scalar loop changes the state in memory. It is then the last, and reports its faults itself.
    pub writes_memory: bool,
    /// How often a turn may be repeated after a wrong guess, on average, before scalar code is faster.
    pub spare_repeats: f32,
}

impl<'a> Plan<'a> {
    pub fn new(
        analysis: &'a Analysis,
        step: &Function,
        cpu: Cpu,
        abi: &Abi,
        context: &Context,
    ) -> Result<Self, Obstacle> {
        let (flat, sources) = (analysis.flat, &analysis.sources);
        let function = &flat.function;
        let is_root = |&inst: &Value| {
            function[inst].has_effect() && sources[inst] != Source::Invariant && !analysis.is_stride(inst)
        };
        let roots = flat.insts().iter().copied().filter(is_root).chain(flat.cells.iter().map(|cell| cell.before));
        let needed = analysis.flow.upstream(roots);
        let scalar: Vec<Value> =
            members(&needed).filter(|&value| !has_vector_form(analysis, value, cpu, abi, context)).collect();
        let writes_memory = scalar.iter().any(|&value| sources[value] == Source::Memory);
        let has_other_state = !flat.cells.is_empty() || !analysis.rings.is_empty();
        let can_fault = flat.insts().iter().any(|&inst| function[inst].can_fault());
        if context.options.recoverable && writes_memory && (context.logs_writes || has_other_state && can_fault) {
            return Err(Obstacle(Origin::CORE, "writes to arrays must be taken back one step at a time"));
        }
        if !analysis.guessed.is_empty() && !scalar.is_empty() {
            return Err(analysis.blame(&scalar));
        }

        let shapes = [false, true].into_iter().filter(|&ends| if ends { !scalar.is_empty() } else { !writes_memory });
        let plans = shapes.filter_map(|ends| {
            let phases = assign(analysis, &needed, &scalar, ends);
            Plan { analysis, cpu, lanes: 0, chunk: 0, phases, buffered: Vec::new(), writes_memory, spare_repeats: 0.0 }
                .complete(abi)
        });
        let best = plans.map(|plan| (cost::of_plan(&plan), plan)).min_by(|a, b| a.0.total_cmp(&b.0));
        let without = cost::of_scalar_loop(analysis, step);
        let (cycles, plan) =
            best.filter(|&(cycles, _)| cost::pays(cycles, without, analysis)).ok_or_else(|| analysis.blame(&scalar))?;
        Ok(Plan { spare_repeats: cost::spare_repeats(cycles, without, plan.lanes), ..plan })
    }

    /// Settles the lanes, the emits and the buffers.
    fn complete(mut self, abi: &Abi) -> Option<Self> {
        let (analysis, function) = (self.analysis, &self.analysis.flat.function);
        let in_vectors = |value: &Value| matches!(self.phases[*value], Some(Phase::Before | Phase::After));
        let vectorised = self.phases.indices().filter(in_vectors);
        let operands = vectorised
            .clone()
            .filter(|&value| !matches!(function[value].op, Op::Emit(_)))
            .flat_map(|value| analysis.flow.needs(value));
        let is_wide = vectorised.chain(operands.copied()).any(|value| analysis.needs_wide_lanes(value));
        self.lanes = self.cpu.vector_size() / if is_wide { 8 } else { 4 };

        for port in &abi.outputs {
            let emits = self.emits(port.region, Phase::After);
            let widest = port
                .stream
                .fields
                .iter()
                .map(|field| field.shape.element.scalar().size())
                .fold(self.lane_size(), u32::max);
            let words = port.stream.size / word(port.stream, widest).size() * emits.len() as u32;
            let is_dense = match emits[..] {
                _ if emits.iter().all(|&emit| function.as_constant(function[emit].args[0]) == Some(1)) => {
                    words <= MOST_WORDS
                }
                // A record that is stamped with its step is an alert, which is not worth wider lanes.
                [emit] if widest > self.lane_size() && function[emit].args.contains(&analysis.flat.number) => false,
                [_] => words <= MOST_COMPRESSED_WORDS,
                _ => false,
            };
            if !is_dense {
                emits.into_iter().for_each(|emit| self.phases[emit] = Some(Phase::Sparse));
            } else if !emits.is_empty() {
                self.lanes = self.cpu.vector_size() / widest;
            }
        }
        let crosses = |&value: &Value| {
            let is_later = |&user: &Value| self.phases[user].is_some_and(|phase| Some(phase) != self.phases[value]);
            self.phases[value].is_some()
                && !matches!(analysis.sources[value], Source::Ring(_, Access::Store))
                && analysis.flow.users(value).iter().any(is_later)
        };
        self.buffered = self.phases.indices().filter(crosses).collect();
        let bytes_a_step =
            self.buffered.len() as u32 * 8 + analysis.rings.iter().map(|ring| ring.element.size()).sum::<u32>();
        self.chunk = 1 << (BUFFER_BYTES / bytes_a_step.max(1)).clamp(1, LONGEST_CHUNK).ilog2();
        let is_slot = |value: Value| matches!(analysis.sources[value], Source::Ring(_, Access::Slot { .. }));
        (self.chunk >= SHORTEST_CHUNK && !self.values(Phase::Scalar).any(is_slot)).then_some(self)
    }

    /// The values that a loop computes: cells first, then instructions in order.
    pub fn values(&self, phase: Phase) -> impl Iterator<Item = Value> + Clone {
        let flat = self.analysis.flat;
        let all = flat.cells.iter().map(|cell| cell.before).chain(flat.insts().iter().copied());
        all.filter(move |&value| self.phases[value] == Some(phase))
    }

    pub fn emits(&self, stream: RegionId, phase: Phase) -> Vec<Value> {
        self.values(phase).filter(|&value| self.analysis.flat.function[value].op == Op::Emit(stream)).collect()
    }

    pub fn lane_size(&self) -> u32 {
        self.cpu.vector_size() / self.lanes
    }

    pub fn vector(&self, scalar: Scalar) -> Type {
        Type { scalar, lanes: self.lanes as u8 }
    }

    /// The vector that holds values of a type. An integer of another size than the lanes keeps its number in a signed one.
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

    pub fn least_steps(&self) -> u32 {
        (2 * self.lanes).max(self.analysis.rings.iter().map(|ring| ring.length / 4).sum())
    }

    /// What holds for every instruction set is said `in_full` once.
    pub fn remarks(&self, in_full: bool) -> Vec<Remark> {
        let (analysis, function) = (self.analysis, &self.analysis.flat.function);
        let mut remarks =
            vec![(Origin::CORE, format!("steps are vectorised, {} at a time on {}", self.lanes, self.cpu.name()))];
        if in_full {
            let cells = analysis.flat.cells.iter().zip(&analysis.recurrences);
            remarks.extend(
                cells.filter_map(|(cell, recurrence)| {
                    Some((function[cell.after].origin, recurrence.describe()?.into()))
                }),
            );
            remarks.extend(
                analysis
                    .rings
                    .iter()
                    .map(|ring| (function[ring.store].origin, "this ring buffer is read as delayed lanes".into())),
            );
            let guessed = "this comparison is guessed to go as it last did; where it often changes, scalar code runs";
            remarks.extend(analysis.guessed.iter().map(|&comparison| (function[comparison].origin, guessed.into())));
            let accesses = self
                .values(Phase::Scalar)
                .filter(|&value| matches!(analysis.sources[value], Source::Memory | Source::Table));
            remarks.extend(
                accesses.map(|access| (function[access].origin, "this array is accessed one step at a time".into())),
            );
        }
        remarks.dedup();
        remarks.into_iter().map(|(origin, message)| Remark { origin, message }).collect()
    }
}

fn word(stream: &Stream, lane_size: u32) -> Scalar {
    Scalar::integer(1 << (stream.size | lane_size).trailing_zeros(), false)
}

/// Gives the scalar loop what must be in it and what lies between. If it `ends` the chunk, it also gets what follows.
fn assign(analysis: &Analysis, needed: &Set, scalar: &[Value], ends: bool) -> IndexVec<Value, Option<Phase>> {
    let (flow, function) = (&analysis.flow, &analysis.flat.function);
    let follows = flow.downstream(scalar.iter().copied());
    // An access or a division may be safe only because of a check, which must then not wait for a later loop.
    let between = flow.upstream(scalar.iter().copied());
    let is_guarded = |value: Value| function[value].place().is_some() || function[value].has_precondition();
    let rests_on_checks = members(&follows).any(|value| between[value] && is_guarded(value));
    let checks = members(needed).filter(|&value| rests_on_checks && function[value].can_fault());
    let precedes = flow.upstream(scalar.iter().copied().chain(checks));
    let phase = |value: Value| {
        let is_emit = matches!(function[value].op, Op::Emit(_));
        match analysis.sources[value] {
            _ if !needed[value] => None,
            Source::Invariant | Source::Number => None,
            Source::Field(_) if !follows[value] => None,
            Source::Cell(index)
                if matches!(analysis.recurrences[index], Recurrence::Induction { .. } | Recurrence::Round { .. }) =>
            {
                None
            }
            _ if ends && (follows[value] || is_emit) || follows[value] && precedes[value] => Some(Phase::Scalar),
            _ if ends || precedes[value] => Some(Phase::Before),
            _ => Some(Phase::After),
        }
    };
    needed.indices().map(phase).collect()
}

fn has_vector_form(analysis: &Analysis, value: Value, cpu: Cpu, abi: &Abi, context: &Context) -> bool {
    let function = &analysis.flat.function;
    let (inst, ty) = (&function[value], function[value].ty.scalar);
    match (analysis.sources[value], inst.op) {
        (Source::Cell(index), _) => !matches!(analysis.recurrences[index], Recurrence::Serial),
        (Source::Field(_), _) => {
            abi.input.is_some_and(|port| port.stream.size / word(port.stream, 8).size() <= MOST_WORDS)
        }
        (Source::Memory, _) => false,
        (Source::Table, Op::Load(address)) => {
            let size = index_length(function, inst.args[0]) * ty.size();
            matches!(context.regions[address.region].home, Home::Data(_)) && size <= TABLE_VECTORS * cpu.vector_size()
        }
        (Source::Computed, Op::Binary(Quotient | Remainder)) => {
            function.as_constant(inst.args[1]).map_or(cpu == Cpu::V4, |divisor| divisor != 0)
        }
        (Source::Computed, Op::Convert) => {
            let from = function[inst.args[0]].ty.scalar;
            let integer = if from.is_float() { ty } else { from };
            cpu == Cpu::V4
                || from.is_float() == ty.is_float()
                || integer.size() < 4
                || integer == Scalar::I32
                || ty == Scalar::F64
        }
        (Source::Computed, Op::Unary(UnaryOp::LeadingZeros)) => cpu == Cpu::V4,
        _ => true,
    }
}

impl Analysis<'_> {
    /// Whether this is the addition of an induction, whose check covers a chunk at once.
    pub fn is_stride(&self, inst: Value) -> bool {
        let mut cells = self.flat.cells.iter().zip(&self.recurrences);
        cells.any(|(cell, recurrence)| cell.after == inst && matches!(recurrence, Recurrence::Induction { .. }))
    }

    /// Whether 32 bits cannot hold a value, or not compute it.
    pub fn needs_wide_lanes(&self, value: Value) -> bool {
        match self.sources[value] {
            Source::Ring(ring, _) => return self.rings[ring].element.size() == 8,
            Source::Cell(cell) if matches!(&self.recurrences[cell], Recurrence::Automaton(machine) if machine.states() > 4) =>
            {
                return true;
            }
            _ => {}
        }
        let inst = &self.flat.function[value];
        if matches!(inst.op, Op::Binary(Quotient | Remainder)) && self.flat.function.as_constant(inst.args[1]).is_none()
        {
            return true;
        }
        let is_plain = match inst.op {
            Op::Binary(op) => matches!(op, AddWrap | SubWrap | MulWrap | And | Or | Xor | Min | Max),
            op => !matches!(op, Op::Unary(_) | Op::Bitcast | Op::Load(_)),
        };
        let is_small = inst.ty.scalar.is_integer() && self.flat.range(value).fits(Scalar::I32);
        inst.ty.size() == 8 && !(is_plain && is_small)
    }

    /// Why vectors gain nothing.
    fn blame(&self, scalar: &[Value]) -> Obstacle {
        let function = &self.flat.function;
        scalar.first().map_or(Obstacle(Origin::CORE, "scalar code is as fast"), |&value| match self.sources[value] {
            Source::Cell(index) => Obstacle(
                function[self.flat.cells[index].after].origin,
                "most of the time goes to this value, which needs its own from the step before",
            ),
            Source::Memory | Source::Table => Obstacle(
                function[value].origin,
                "most of the work depends on this array, which is accessed one step at a time",
            ),
            _ => {
                Obstacle(function[value].origin, "most of the work depends on this operation, which has no vector form")
            }
        })
    }
}
