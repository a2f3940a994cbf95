//! Chooses which early values the back loads, and which it computes for itself.

use index_vec::{IndexVec, index_vec};

use super::early::{Early, Time};
use super::survey::SplitSurvey;
use crate::l0::{Block, Op, Terminator, Type, Value};
use crate::opt::cost;

/// The work of loading a value in the back, and that of storing a vector of it.
const FETCH: f32 = 1.0;
const STORE: f32 = 5.0;
/// A value that takes less work than this is not worth a buffer.
const MIN_EXPORTED_WORK: f32 = 2.4;
const MAX_WORK: f32 = 100.0;
/// How many times cheaper work is in vectors. They do it for every step, whichever arm that takes.
const GAIN_OF_VECTORS: f32 = 3.0;
/// The work in vectors of a check, and of taking a field out of the records.
const CHECK: f32 = 3.0;
const FIELD: f32 = 4.5;
/// The work of a branch with its moves.
const BRANCH: f32 = 2.0;
/// The cycles that a scalar loop in the front takes for itself.
const SERIAL_LOOP: f32 = 0.7;

pub struct Exports {
    pub values: Vec<Value>,
    /// What the back computes.
    is_kept: IndexVec<Value, bool>,
    /// The blocks whose branches the back needs.
    pub keeps_branch: IndexVec<Block, bool>,
}

/// The work that each early value takes in scalars, with all that it needs. It is infinite for the front's state.
fn own_work(survey: &SplitSurvey, early: &Early) -> IndexVec<Value, f32> {
    let (step, mut work) = (survey.step, index_vec![0.0f32; survey.step.values.len()]);
    let is_changing = |value: &&Value| early.times[**value] == Time::Early;
    step.carried_params().iter().filter(is_changing).for_each(|&cell| work[cell] = f32::INFINITY);
    let of_operand = |work: &IndexVec<Value, f32>, arg: Value| if work[arg].is_finite() { work[arg] } else { FETCH };
    for &block in &survey.facts.cfg().order {
        for &inst in step[block].insts.iter().filter(is_changing) {
            let is_of_ring = survey.objects.of(inst).is_some_and(|object| survey.objects.all[object].stores > 0);
            let all = cost::work(step, inst) + step[inst].args.iter().map(|&arg| of_operand(&work, arg)).sum::<f32>();
            work[inst] = if is_of_ring { f32::INFINITY } else { all.min(MAX_WORK) };
        }
        for edge in step[block].terminator.edges() {
            for (param, &arg) in step[edge.target].params.iter().zip(&edge.args).filter(|(param, _)| is_changing(param))
            {
                work[*param] = (work[*param] + of_operand(&work, arg) + BRANCH).min(MAX_WORK);
            }
        }
    }
    work
}

impl Exports {
    /// Marks what is live in the back, with the branches that it depends on.
    pub fn new(survey: &SplitSurvey, early: &Early) -> Exports {
        let (step, work) = (survey.step, own_work(survey, early));
        let mut this = Exports {
            values: Vec::new(),
            is_kept: early.times.iter().map(|&time| time == Time::Late).collect(),
            keeps_branch: index_vec![false; step.blocks.len()],
        };
        let (mut is_wanted, mut is_busy) = (this.is_kept.clone(), index_vec![false; step.blocks.len()]);
        for &block in survey.facts.cfg().order.iter().rev() {
            let terminator = &step[block].terminator;
            let mut passes = false;
            for edge in terminator.edges() {
                for (_, &arg) in
                    step[edge.target].params.iter().zip(&edge.args).filter(|(param, _)| this.is_kept[**param])
                {
                    (is_wanted[arg], passes) = (true, true);
                }
            }
            let mut steered = survey.steered_by(block);
            let is_needed = passes || steered.any(|later| is_busy[later]) || !early.leaves_early(survey, block);
            match terminator {
                Terminator::Branch { condition, .. } if is_needed => {
                    (is_wanted[*condition], this.keeps_branch[block]) = (true, true)
                }
                Terminator::Return(afters) => {
                    let late = afters.iter().zip(step.carried_params()).filter(|&(_, &before)| !early.is_early(before));
                    late.for_each(|(&after, _)| is_wanted[after] = true);
                }
                _ => {}
            }
            is_busy[block] = passes || this.keeps_branch[block];
            let defined = step[block].insts.iter().rev().filter(|&&inst| !step[inst].is_marker());
            for &value in defined.chain(&step[block].params) {
                if !is_wanted[value] {
                    continue;
                }
                let share = survey.shares[value];
                let pays = work[value] >= MIN_EXPORTED_WORK
                    && share * (work[value] - FETCH) >= (work[value] + STORE) / GAIN_OF_VECTORS;
                if early.times[value] == Time::Early && (pays || work[value].is_infinite()) {
                    this.values.push(value);
                } else {
                    this.is_kept[value] = true;
                    step[value].args.iter().for_each(|&arg| is_wanted[arg] = true);
                }
                is_busy[block] = true;
            }
        }
        this
    }

    /// The cycles that the front takes for a step, and the work that it saves the back.
    pub fn trade(&self, survey: &SplitSurvey, early: &Early) -> (f32, f32) {
        let (step, weights) = (survey.step, cost::weights(survey.step));
        let mut is_computed = index_vec![false; step.values.len()];
        self.values.iter().for_each(|&value| is_computed[value] = true);
        let afters = step.results().iter().zip(step.carried_params());
        afters.for_each(|(&after, &before)| is_computed[after] |= early.times[before] == Time::Early);
        // A bool has to be tested again.
        let fetch =
            |&value: &Value| survey.shares[value] * FETCH * if step[value].ty == Type::BOOL { 2.0 } else { 1.0 };
        let fetches: f32 = self.values.iter().map(fetch).sum();
        let (mut in_vectors, mut saved, mut lane_size) = (STORE * self.values.len() as f32, -FETCH - fetches, 4);
        for &block in survey.facts.cfg().order.iter().rev() {
            let (share, terminator) = (survey.frequencies[block], &step[block].terminator);
            for edge in terminator.edges() {
                step[edge.target]
                    .params
                    .iter()
                    .zip(&edge.args)
                    .for_each(|(&param, &arg)| is_computed[arg] |= is_computed[param]);
            }
            if let Terminator::Branch { condition, .. } = *terminator
                && !self.keeps_branch[block]
            {
                (is_computed[condition], saved, in_vectors) = (true, saved + share * BRANCH, in_vectors + BRANCH);
            }
            for &value in step[block].insts.iter().rev().filter(|&&value| early.is_early(value)) {
                let (inst, work) = (&step[value], cost::work(step, value));
                let is_changing = early.times[value] == Time::Early;
                saved += survey.shares[value]
                    * if self.is_kept[value] || !is_changing { f32::from(inst.can_fault()) } else { work };
                if is_changing && (is_computed[value] || inst.has_effect()) {
                    inst.args.iter().for_each(|&arg| is_computed[arg] = true);
                    let is_index = matches!(inst.op, Op::Convert | Op::Index(_) | Op::Within(_));
                    lane_size = lane_size.max(if is_index { 0 } else { inst.ty.size() });
                    in_vectors += if inst.is_load() {
                        FIELD
                    } else if inst.can_fault() {
                        CHECK
                    } else {
                        work
                    };
                }
            }
        }
        let lanes = (survey.cpu.vector_size() / lane_size) as f32;
        let serial = if early.waiting > 0.0 { early.waiting + SERIAL_LOOP } else { 0.0 };
        (in_vectors / weights.vector_issue_width / lanes + serial, saved)
    }
}
