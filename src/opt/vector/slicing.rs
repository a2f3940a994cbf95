//! Bit-slicing: in a loop that stops, the bools of the state are integers with a bit for each lane, called slices.
//!
//! A delay is then a shift, a latch is an addition, and a [timer](super::timer) is one scalar. Their logic runs on the
//! integer units, beside the vectors.

use super::analysis::StepAnalysis;
use super::classify::Recurrence;
use super::flow::members;
use super::latch::{Latch, is_logic};
use super::producer::{Holding, Producer};
use super::timer::Timer;
use crate::l0::{Type, Value};

impl StepAnalysis<'_> {
    /// Takes the latches and timers out of the groups.
    pub fn find_sliced_cells(&mut self) {
        for index in (0..self.groups.len()).rev() {
            let (&[cell], cycle) = (&self.groups[index].cells[..], &self.groups[index].members) else { continue };
            let latch = Latch::new(&self.flat.function, self.flat.cells[cell].before, cycle).map(Recurrence::Latch);
            let timer = || Timer::new(self.flat, &self.flow, &self.producers, &self.group_of, cell, cycle);
            if let Some(recurrence) = latch.or_else(|| timer().map(Recurrence::Timer)) {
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
