//! Which loop of a chunk computes each value.

use index_vec::IndexVec;

use super::analysis::{Analysis, Source};
use super::classify::Recurrence;
use super::flow::{Set, members};
use crate::interface::Stream;
use crate::l0::{Home, Op, Value};
use crate::opt::abi::Abi;
use crate::opt::manager::Context;
use crate::opt::memory::index_length;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Scalar, UnaryOp};
use crate::target::Cpu;

/// The vectors that a table of constants may fill, for permutes to look it up.
const TABLE_VECTORS: u32 = 8;
/// The words of a step's records in one stream, up to which shuffles take them apart or put them together.
pub const MOST_WORDS: u32 = 24;

/// The loops over a chunk, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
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
pub enum Shape {
    /// One step at a time, if there is anything for it to do.
    Scalar,
    /// One step at a time, with all that depends on it.
    ScalarToTheEnd,
    /// In vectors, with a segment of the chunk in each lane.
    Segments,
}

/// Gives the serial loop what must be in it, and what lies between.
pub fn assign(analysis: &Analysis, needed: &Set, scalar: &[Value], shape: Shape) -> IndexVec<Value, Option<Phase>> {
    let ends = shape == Shape::ScalarToTheEnd;
    let (flow, function) = (&analysis.flow, &analysis.flat.function);
    let follows = flow.downstream(scalar.iter().copied());
    // An access or a division may be safe only because of a check, which must then not wait for a later loop.
    let between = flow.upstream(scalar.iter().copied());
    let is_guarded = |value: Value| function[value].place().is_some() || function[value].has_precondition();
    let rests_on_checks =
        shape != Shape::Segments && members(&follows).any(|value| between[value] && is_guarded(value));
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
            _ if ends && (follows[value] || is_emit) || follows[value] && precedes[value] => Some(Phase::Serial),
            _ if ends || precedes[value] => Some(Phase::Before),
            _ => Some(Phase::After),
        }
    };
    needed.indices().map(phase).collect()
}

pub fn has_vector_form(analysis: &Analysis, value: Value, cpu: Cpu, abi: &Abi, context: &Context) -> bool {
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

/// The unit in which records are taken apart and put together.
pub fn word(stream: &Stream, lane_size: u32) -> Scalar {
    Scalar::integer(1 << (stream.size | lane_size).trailing_zeros(), false)
}
