//! Fission by strongly connected components, after Allen and Kennedy, "Automatic Translation of FORTRAN Programs to
//! Vector Form" (1987). Only the true cycles of a step run one lane after another, between stretches of vector code.
//!
//! Cycles that share a scalar loop wait for their chains of operations side by side, so neighbours are joined where
//! that saves more than it costs to compute what lies between them in scalars too. A group holds every value on every
//! path between two of its members, so the groups can be run one after another.

use index_vec::IndexVec;

use super::flat::FlatStep;
use super::flow::{Dependences, ValueSet, members};
use super::habit::{Habit, habit};
use super::producer::Producer;
use crate::l0::{Function, Op, Value};
use crate::opt::cost;

pub struct SerialGroup {
    pub cells: Vec<usize>,
    /// Those that are guessed to change by the same amount in each step, and not just to stand still.
    pub counters: Vec<usize>,
    pub habit: Habit,
    pub members: ValueSet,
}

/// Whether a group's scalar code branches for a select. A guessed branch takes its condition off the chain, and choosing
/// a float is slow.
pub fn is_branch(function: &Function, value: Value) -> bool {
    function[value].op == Op::Select && function[value].ty.scalar.is_float()
}

impl SerialGroup {
    /// The cycle through a cell.
    pub fn new(flat: &FlatStep, producers: &IndexVec<Value, Producer>, cycle: ValueSet) -> SerialGroup {
        let cells = cells_in(flat, &cycle);
        let (habit, counters) = habit(flat, producers, &cells, &cycle);
        SerialGroup { cells, counters, habit, members: cycle }
    }

    pub fn is_guessed(&self) -> bool {
        self.habit != Habit::Moves
    }

    /// What it needs from outside that differs from step to step.
    pub fn inputs(&self, flow: &Dependences, producers: &IndexVec<Value, Producer>) -> Vec<Value> {
        let needed = members(&self.members).flat_map(|member| flow.needs(member).iter().copied());
        let mut inputs: Vec<Value> =
            needed.filter(|&value| !self.members[value] && producers[value] != Producer::Invariant).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// The cycles that a step of its scalar loop waits for the one before.
    pub fn chain(&self, flat: &FlatStep) -> f32 {
        let function = &flat.function;
        let is_steering =
            |value: Value| function.as_comparison(value).is_some_and(|(_, x, _)| function[x].ty.scalar.is_float());
        let latency =
            |function: &Function, value| if is_branch(function, value) { 0.0 } else { cost::latency(function, value) };
        flat.recurrence(|value| self.members[value] && !is_steering(value), latency)
    }

    /// Takes in a later group and all between them, if that pays.
    fn join(
        &mut self,
        later: &SerialGroup,
        flat: &FlatStep,
        flow: &Dependences,
        producers: &IndexVec<Value, Producer>,
    ) -> bool {
        if self.habit != later.habit {
            return false;
        }
        let (follows, precedes) = (flow.downstream(members(&self.members)), flow.upstream(members(&later.members)));
        let is_between = |&value: &Value| precedes[value] && !self.members[value] && !later.members[value];
        let between: Vec<Value> = members(&follows).filter(is_between).collect();
        let fits = |&value: &Value| match producers[value] {
            Producer::Cell(_) => !self.is_guessed(),
            producer => matches!(producer, Producer::Computed | Producer::Table),
        };
        let work: f32 = between.iter().map(|&value| cost::work(&flat.function, value)).sum();
        let saved = || self.chain(flat).min(later.chain(flat)) * cost::weights(&flat.function).issue_width;
        let pays = between.is_empty() || between.iter().all(fits) && work <= saved();
        if pays {
            between.into_iter().chain(members(&later.members)).for_each(|value| self.members[value] = true);
            self.cells = cells_in(flat, &self.members);
            self.counters.extend(&later.counters);
        }
        pays
    }
}

fn cells_in(flat: &FlatStep, set: &ValueSet) -> Vec<usize> {
    (0..flat.cells.len()).filter(|&cell| set[flat.cells[cell].before]).collect()
}

/// Joins cycles into groups. A calm one stays alone, so that its rare changes cost no other.
pub fn join(
    cycles: Vec<SerialGroup>,
    flat: &FlatStep,
    flow: &Dependences,
    producers: &IndexVec<Value, Producer>,
) -> Vec<SerialGroup> {
    let head = |group: &SerialGroup| flat.cells[group.cells[0]].before;
    let (mut calm, mut busy): (Vec<_>, Vec<_>) = cycles.into_iter().partition(|cycle| cycle.habit == Habit::Calm);
    let heads: Vec<Value> = busy.iter().map(head).collect();
    // A cycle needs more of the others than any that it follows, so this order is topological.
    busy.sort_by_cached_key(|cycle| {
        let needed = flow.upstream([head(cycle)]);
        (heads.iter().filter(|&&other| needed[other]).count(), cycle.habit)
    });
    busy.dedup_by(|later, group| group.join(later, flat, flow, producers));
    calm.retain(|cycle| !busy.iter().any(|group| group.members[head(cycle)]));
    busy.append(&mut calm);
    busy
}
