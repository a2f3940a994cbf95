//! Bit-slicing: in a loop that stops, the bools of the state are integers with a bit for each lane, called slices.
//!
//! A delay is then a shift, a latch is an addition, and a [timer](super::timer) is one scalar. Their logic runs on the
//! integer units, beside the vectors.

use index_vec::{IndexVec, index_vec};

use super::analysis::StepAnalysis;
use super::classify::Recurrence;
use super::flow::{ValueSet, members};
use super::producer::Producer;
use super::timer::Timer;
use crate::l0::{Function, Op, Type, Value};
use crate::scalar::BinaryOp::{And, Or, Xor};
use crate::scalar::UnaryOp;

/// What a loop holds a value in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    Lanes,
    /// Logic that is cheaper as a slice, where one is wanted, since it has a part that is the same in all lanes.
    Either,
    Slice,
    /// It is on the cycle of the timer in that cell.
    Timer(usize),
}

/// A bool that follows only itself and other bools.
#[derive(Clone, Debug)]
pub struct Latch {
    pub cycle: ValueSet,
    /// Whether a step may give the opposite of whatever it held.
    pub can_toggle: bool,
}

/// Whether an instruction only combines bools.
pub fn is_logic(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    inst.ty == Type::BOOL && matches!(inst.op, Op::Binary(And | Or | Xor) | Op::Unary(UnaryOp::Not) | Op::Select)
}

impl Latch {
    fn new(analysis: &StepAnalysis, cell: usize, cycle: &ValueSet) -> Option<Latch> {
        let (function, before) = (&analysis.flat.function, analysis.flat.cells[cell].before);
        let mut operations = members(cycle).filter(|&member| member != before);
        let keeps_order = |member: Value| match function[member].op {
            Op::Select => !cycle[function[member].args[0]],
            op => matches!(op, Op::Binary(And | Or)),
        };
        let can_toggle = !operations.clone().all(keeps_order);
        operations.all(|member| is_logic(function, member)).then(|| Latch { cycle: cycle.clone(), can_toggle })
    }
}

impl StepAnalysis<'_> {
    /// Takes the latches and timers out of the groups.
    pub fn find_sliced_cells(&mut self) {
        for index in (0..self.groups.len()).rev() {
            let (&[cell], cycle) = (&self.groups[index].cells[..], &self.groups[index].members) else { continue };
            let latch = Latch::new(self, cell, cycle).map(Recurrence::Latch);
            if let Some(recurrence) = latch.or_else(|| Timer::new(self, cell, cycle).map(Recurrence::Timer)) {
                if matches!(recurrence, Recurrence::Timer(_)) {
                    members(cycle).for_each(|member| self.holdings[member] = Holding::Timer(cell));
                }
                self.recurrences[cell] = recurrence;
                self.groups.remove(index);
                self.number_groups();
            }
        }
    }

    /// Makes slices of the bools of the state, and of all logic that follows from them.
    pub fn spread_slices(&mut self) {
        let function = &self.flat.function;
        for (cell, recurrence) in self.flat.cells.iter().zip(&self.recurrences) {
            let is_delayed = matches!(recurrence, Recurrence::Delay) && function[cell.before].ty == Type::BOOL;
            if matches!(recurrence, Recurrence::Latch(_)) || is_delayed && self.group(cell.before).is_none() {
                self.holdings[cell.before] = Holding::Slice;
            }
        }
        for &value in self.flat.insts() {
            if function[value].ty != Type::BOOL || self.producers[value] != Producer::Computed {
                continue;
            }
            let has = |picks: fn(Holding) -> bool| function[value].args.iter().any(|&arg| picks(self.holdings[arg]));
            let is_partly_uniform = function[value].args.iter().any(|&arg| self.producers[arg] == Producer::Invariant);
            self.holdings[value] = match is_logic(function, value) {
                _ if self.group(value).is_some() => Holding::Lanes,
                _ if has(|holding| matches!(holding, Holding::Timer(_))) => Holding::Slice,
                true if has(|holding| holding == Holding::Slice) => Holding::Slice,
                true if is_partly_uniform || has(|holding| holding == Holding::Either) => Holding::Either,
                _ => Holding::Lanes,
            };
        }
    }

    /// Whether a value has no vector of its own.
    pub fn is_sliced(&self, value: Value) -> bool {
        matches!(self.holdings[value], Holding::Slice | Holding::Timer(_))
    }
}

pub fn all_in_lanes(function: &Function) -> IndexVec<Value, Holding> {
    index_vec![Holding::Lanes; function.values.len()]
}
