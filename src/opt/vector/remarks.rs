//! What `--remarks` says of a step.

use super::analysis::StepAnalysis;
use super::classify::{Recurrence, Scan};
use super::habit::Habit;
use super::obstacle::Obstacle;
use super::phases::{ChunkPhase, SerialForm};
use super::plan::VectorPlan;
use super::producer::Producer;
use crate::l0::{Origin, Value};
use crate::opt::options::Remark;
use crate::scalar::BinaryOp::*;

impl VectorPlan<'_> {
    pub fn headline(&self) -> Remark {
        let subject =
            if self.analysis.flat.exports.is_empty() { "steps are" } else { "the first part of each step is" };
        let message = format!("{subject} vectorised, {} at a time on {}", self.lanes, self.cpu.name());
        Remark { origin: Origin::CORE, message }
    }

    /// What became of each piece of state.
    pub fn details(&self) -> Vec<Remark> {
        let (analysis, function) = (self.analysis, &self.analysis.flat.function);
        let cells = analysis.flat.cells.iter().zip(&analysis.recurrences);
        let cells = cells.filter_map(|(cell, recurrence)| Some((cell.after, self.describe(recurrence, cell.before)?)));
        let rings = analysis.rings.iter().map(|ring| (ring.store, "this ring buffer is read as delayed lanes"));
        let lanewise = self.scalarised.iter().map(|&value| (value, "this is done for one lane after another"));
        let exports = analysis.flat.exports.iter();
        let exports =
            exports.map(|&export| (export, "this is computed ahead in vectors, for scalar code to go on from"));
        let is_access =
            |&value: &Value| analysis.producers[value] == Producer::Table && self.shape != SerialForm::Segments;
        let accesses = self
            .values(ChunkPhase::Serial)
            .filter(is_access)
            .map(|access| (access, "this array is accessed one step at a time"));
        let mut remarks: Vec<_> = cells
            .chain(rings)
            .chain(lanewise)
            .chain(exports)
            .chain(accesses)
            .map(|(value, text)| (function[value].origin, text))
            .collect();
        remarks.sort_unstable();
        remarks.dedup();
        remarks.into_iter().map(|(origin, text)| Remark { origin, message: text.into() }).collect()
    }

    fn describe(&self, recurrence: &Recurrence, before: Value) -> Option<&'static str> {
        let (phase, habit) = (self.phases[before], self.analysis.group(before).map(|group| group.habit));
        Some(match recurrence {
            Recurrence::Delay | Recurrence::Induction { .. } | Recurrence::Round { .. } | Recurrence::Steady => {
                return None;
            }
            Recurrence::Latch(_) => "this bool is computed for all lanes at once, as the bits of an integer",
            Recurrence::Timer(_) => {
                "this timer follows from the steps that restart it, which are the bits of an integer"
            }
            _ if phase == Some(ChunkPhase::Serial) && self.shape == SerialForm::Segments => {
                "this value is taken to forget its past, so each lane runs a segment of the steps; where it does \
                 not, scalar code runs"
            }
            _ if habit.is_some_and(|habit| habit != Habit::Moves) => {
                "this value is guessed to go on as it did; where it does not, it is computed one step at a time"
            }
            Recurrence::Serial => "this value needs its own from the step before, so it is computed one step at a time",
            _ if phase == Some(ChunkPhase::Serial) || habit.is_some() => {
                "this value follows from what is computed one step at a time"
            }
            Recurrence::Scan(Scan { scales: true, .. }) => "this linear recurrence is a prefix scan",
            Recurrence::Scan(Scan { op: None, .. }) => "this held value is carried along the lanes",
            Recurrence::Scan(Scan { op: Some(AddWrap), .. }) => "this running sum is a prefix scan",
            Recurrence::Scan(Scan { op: Some(And | Or | Xor), .. }) => "this bitwise fold is a prefix scan",
            Recurrence::Scan(_) => "this running minimum or maximum is a prefix scan",
            Recurrence::Automaton(_) => "this state machine's transitions are composed in a prefix scan",
        })
    }
}

impl StepAnalysis<'_> {
    /// Why vectors gain nothing.
    pub fn blame(&self, scalar: &[Value]) -> Obstacle {
        let function = &self.flat.function;
        let busy = self.groups.iter().filter(|group| group.habit != Habit::Calm);
        let first = scalar.iter().copied().chain(busy.map(|group| self.flat.cells[group.cells[0]].before)).next();
        first.map_or(Obstacle(Origin::CORE, "scalar code is as fast"), |value| match self.producers[value] {
            Producer::Cell(index) => Obstacle::serial(function[self.flat.cells[index].after].origin),
            Producer::Memory | Producer::Table => Obstacle(
                function[value].origin,
                "most of the work depends on this array, which is accessed one step at a time",
            ),
            _ => {
                Obstacle(function[value].origin, "most of the work depends on this operation, which has no vector form")
            }
        })
    }
}
