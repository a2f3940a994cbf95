//! Which loop of a chunk computes each value.

use index_vec::IndexVec;

use super::analysis::StepAnalysis;
use super::classify::Recurrence;
use super::flow::{ValueSet, members};
use super::producer::Producer;
use crate::interface::Stream;
use crate::l0::{Function, Home, Op, Value};
use crate::opt::abi::{Abi, Port};
use crate::opt::cost;
use crate::opt::manager::Context;
use crate::opt::memory::index_length;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;
use crate::target::{Cpu, Support};

/// The vectors that a table of constants may fill, for permutes to look it up.
const TABLE_VECTORS: u32 = 8;
/// The words of a step's records in one stream, up to which shuffles take them apart or put them together.
pub const MAX_WORDS: u32 = 24;

/// The loops over a chunk, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChunkPhase {
    /// Vectors, for what the serial loop needs.
    Before,
    /// What has no form with consecutive steps as lanes.
    Serial,
    /// Vectors, for the rest.
    After,
    /// Scalars, over just the steps that emit a record.
    Sparse,
}

/// How the serial loop runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SerialForm {
    /// One step at a time, if there is anything for it to do.
    Scalar,
    /// In vectors, with a segment of the chunk in each lane.
    Segments,
}

/// Whether the table that a load indexes is small enough for permutes to look it up.
pub fn suits_permutes(function: &Function, load: Value, cpu: Cpu) -> bool {
    index_length(function, function[load].args[0]) * function[load].ty.size() <= TABLE_VECTORS * cpu.vector_size()
}

/// Gives the serial loop what must be in it, and what lies between.
pub fn assign(
    analysis: &StepAnalysis,
    needed: &ValueSet,
    scalar: &[Value],
    shape: SerialForm,
) -> IndexVec<Value, Option<ChunkPhase>> {
    let (flow, function) = (&analysis.flow, &analysis.flat.function);
    let follows = flow.downstream(scalar.iter().copied());
    // An access or a division may be safe only because of a check, which must then not wait for a later loop.
    let between = flow.upstream(scalar.iter().copied());
    let is_guarded = |value: Value| function[value].place().is_some() || function[value].has_precondition();
    let rests_on_checks =
        shape != SerialForm::Segments && members(&follows).any(|value| between[value] && is_guarded(value));
    let checks = members(needed).filter(|&value| rests_on_checks && function[value].can_fault());
    let precedes = flow.upstream(scalar.iter().copied().chain(checks));
    let phase = |value: Value| match analysis.producers[value] {
        _ if !needed[value] => None,
        Producer::Invariant | Producer::Number => None,
        Producer::Field(_) if !follows[value] => None,
        Producer::Cell(index)
            if matches!(analysis.recurrences[index], Recurrence::Induction { .. } | Recurrence::Round { .. }) =>
        {
            None
        }
        _ if follows[value] && precedes[value] => Some(ChunkPhase::Serial),
        _ if precedes[value] => Some(ChunkPhase::Before),
        _ => Some(ChunkPhase::After),
    };
    needed.indices().map(phase).collect()
}

pub fn has_vector_form(analysis: &StepAnalysis, value: Value, cpu: Cpu, abi: &Abi, context: &Context) -> bool {
    let function = &analysis.flat.function;
    let (inst, ty) = (&function[value], function[value].ty.scalar);
    match (analysis.producers[value], inst.op) {
        (Producer::Cell(index), _) => {
            !matches!(analysis.recurrences[index], Recurrence::Serial) || analysis.group(value).is_some()
        }
        (Producer::Field(_), _) => {
            let word = |port: Port| word(port.stream, 8).size();
            abi.input.is_some_and(|port| word(port) >= 4 || port.stream.size / word(port) <= MAX_WORDS)
        }
        (Producer::Memory, _) => false,
        (Producer::Table, Op::Load(address)) => {
            matches!(context.regions[address.region].home, Home::Data(_)) && suits_permutes(function, value, cpu)
        }
        (Producer::Computed, op) => {
            let right = inst.args.get(1).and_then(|&arg| function.as_constant(arg));
            match op {
                // By a variable, they are divisions of floats.
                Op::Binary(Quotient | Remainder) => right != Some(0),
                Op::Convert if is_unsigned_conversion(function[inst.args[0]].ty.scalar, ty) => true,
                _ => cost::vector_support(function, value, cpu, right.is_some()) != Support::Missing,
            }
        }
        _ => true,
    }
}

/// Whether it is between a float and a `u32`, which any vectors can do by way of `i32`.
pub fn is_unsigned_conversion(from: Scalar, to: Scalar) -> bool {
    matches!((from, to), (Scalar::U32, Scalar::F32) | (Scalar::F32 | Scalar::F64, Scalar::U32))
}

/// The unit in which records are taken apart and put together.
pub fn word(stream: &Stream, lane_size: u32) -> Scalar {
    Scalar::integer(1 << (stream.size | lane_size).trailing_zeros(), false)
}
