//! Finds what can be computed ahead: whatever follows only from the record and from state that does too.

use index_vec::{IndexVec, index_vec};

use super::survey::SplitSurvey;
use crate::l0::{Block, Home, Op, Terminator, Value};
use crate::opt::cost;
use crate::opt::manager::Context;
use crate::opt::memory::ObjectId;
use crate::opt::vector::phases::suits_permutes;
use crate::opt::vector::sources::{CellSet, RECORD, are_tied, only};
use crate::scalar::BinaryOp::{Add, AddWrap, Sub, SubWrap};
use crate::target::Support;

/// The checks of a block that runs in a smaller share of the steps cost less where they are.
const MIN_SHARE_OF_CHECKS: f32 = 0.1;
/// A longer cycle is no counter, sum or small filter.
const MAX_CYCLE_LENGTH: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Time {
    /// It is the same in every step, so front and back each compute it.
    Fixed,
    Early,
    Late,
}

pub struct Early {
    pub times: IndexVec<Value, Time>,
    /// The blocks of which early branches alone decide whether they run.
    pub is_steered_early: IndexVec<Block, bool>,
    /// The cycles that a step of the front waits for the one before, where no vector form avoids that.
    pub waiting: f32,
}

/// How a cell depends on itself.
#[derive(Clone, Copy, PartialEq)]
enum Cycle {
    /// Not at all, or as a counter or a sum does.
    Simple,
    /// Through a few operations on integers, which take that many cycles.
    Short(f32),
    Other,
}

/// The early values without any serial cell, and with the short ones if there are any.
pub fn choices(survey: &SplitSurvey, context: &Context) -> Vec<Early> {
    let (step, afters) = (survey.step, survey.step.results());
    let follows = survey.sources.of_cells(afters);
    let cycles: Vec<Cycle> = (0..afters.len()).map(|cell| cycle(survey, &follows, cell)).collect();
    // A step that is taken back must not have left the front's state ahead of it.
    let may_have_state = !(context.options.recoverable && step.can_fault());
    let choose = |allows: fn(Cycle) -> bool| {
        let cells = cycles.iter().map(|&cycle| may_have_state && allows(cycle)).collect();
        let mut early = Early::new(survey, cells, &follows, may_have_state, context);
        let chains = cycles.iter().zip(step.carried_params()).filter(|&(_, &param)| early.times[param] == Time::Early);
        early.waiting =
            chains.map(|(cycle, _)| if let Cycle::Short(chain) = *cycle { chain } else { 0.0 }).fold(0.0, f32::max);
        early
    };
    let bold = choose(|cycle| cycle != Cycle::Other);
    let plain = (bold.waiting > 0.0).then(|| choose(|cycle| cycle == Cycle::Simple));
    plain.into_iter().chain([bold]).collect()
}

fn cycle(survey: &SplitSurvey, follows: &[CellSet], cell: usize) -> Cycle {
    let (step, sources) = (survey.step, &survey.sources);
    let tied =
        (0..follows.len()).filter(|&other| are_tied(follows, cell, other)).fold(0, |set, other| set | only(other));
    let (mut pending, mut operations) = (vec![step.results()[cell]], Vec::new());
    while let Some(value) = pending.pop() {
        if sources.of(value) & tied == 0 || step.carried_params().contains(&value) || operations.contains(&value) {
            continue;
        }
        let inst = &step[value];
        if inst.op == Op::Param || inst.is_load() || inst.ty.scalar.is_float() || operations.len() == MAX_CYCLE_LENGTH {
            return Cycle::Other;
        }
        operations.push(value);
        pending.extend_from_slice(&inst.args);
    }
    let is_term = |&value: &Value| {
        let own = step[value].args.iter().filter(|&&arg| sources.of(arg) & tied != 0).count();
        matches!(step[value].op, Op::Binary(Add | AddWrap | Sub | SubWrap)) && own == 1
    };
    if tied == 0 || tied == only(cell) && (follows[cell] == tied || operations.iter().all(is_term)) {
        return Cycle::Simple;
    }
    Cycle::Short(operations.iter().map(|&value| cost::latency(step, value)).sum::<f32>().max(1.0))
}

impl Early {
    /// Starts from the hope that these cells and all likely rings are early, and gives up those that turn out not to be.
    fn new(
        survey: &SplitSurvey,
        mut cells: Vec<bool>,
        follows: &[CellSet],
        has_rings: bool,
        context: &Context,
    ) -> Early {
        let (step, afters) = (survey.step, survey.step.results());
        let mut rings = likely_rings(survey, has_rings);
        loop {
            let changes = |&cell: &usize| !cells[cell] && afters[cell] != step.carried_params()[cell];
            let late = (0..cells.len()).filter(changes).fold(0, |set, cell| set | only(cell));
            cells.iter_mut().zip(follows).for_each(|(is_early, follows)| *is_early &= follows & late == 0);
            let early = Early::given(survey, &cells, &rings, context);
            let mut is_settled = true;
            for (is_early, _) in cells.iter_mut().zip(afters).filter(|&(_, &after)| !early.is_early(after)) {
                is_settled &= !std::mem::take(is_early);
            }
            for object in step.insts().filter(|&inst| !early.is_early(inst)).filter_map(|inst| survey.objects.of(inst))
            {
                is_settled &= !std::mem::take(&mut rings[object]);
            }
            if is_settled {
                return early;
            }
        }
    }

    fn given(survey: &SplitSurvey, cells: &[bool], rings: &IndexVec<ObjectId, bool>, context: &Context) -> Early {
        let (step, cfg) = (survey.step, survey.facts.cfg());
        let mut this = Early {
            times: index_vec![Time::Fixed; step.values.len()],
            is_steered_early: survey.facts.loops().innermost.iter().map(Option::is_none).collect(),
            waiting: 0.0,
        };
        this.times[step[Block::ENTRY].params[0]] = Time::Early;
        for ((&before, &after), &is_early) in step.carried_params().iter().zip(step.results()).zip(cells) {
            this.times[before] = if before == after {
                Time::Fixed
            } else if is_early {
                Time::Early
            } else {
                Time::Late
            };
        }
        for &block in &cfg.order {
            if block != Block::ENTRY {
                let is_chosen_early = cfg.predecessors[block].iter().all(|&from| this.leaves_early(survey, from));
                let least = if is_chosen_early && this.is_steered_early[block] { Time::Early } else { Time::Late };
                step[block].params.iter().for_each(|&param| this.times[param] = this.times[param].max(least));
            }
            for &inst in &step[block].insts {
                let own = this.own_time(survey, block, inst, rings, context);
                this.times[inst] = step[inst].args.iter().fold(own, |time, &arg| time.max(this.times[arg]));
            }
            let leaves_early = this.leaves_early(survey, block);
            for edge in step[block].terminator.edges() {
                let passed = step[edge.target].params.iter().zip(&edge.args);
                passed.for_each(|(&param, &arg)| this.times[param] = this.times[param].max(this.times[arg]));
            }
            survey.steered_by(block).filter(|_| !leaves_early).for_each(|later| this.is_steered_early[later] = false);
        }
        this
    }

    pub fn is_early(&self, value: Value) -> bool {
        self.times.get(value).is_none_or(|&time| time != Time::Late)
    }

    /// Whether the front knows when a block runs, and where it goes from there.
    pub fn leaves_early(&self, survey: &SplitSurvey, block: Block) -> bool {
        let is_known = match survey.step[block].terminator {
            Terminator::Branch { condition, .. } => self.is_early(condition),
            _ => true,
        };
        self.is_steered_early[block] && is_known
    }

    /// The earliest that an instruction could run if its operands were at hand.
    fn own_time(
        &self,
        survey: &SplitSurvey,
        block: Block,
        value: Value,
        rings: &IndexVec<ObjectId, bool>,
        context: &Context,
    ) -> Time {
        let (step, inst) = (survey.step, &survey.step[value]);
        let must_stay = inst.can_fault() || step.needs_proof(value) || inst.place().is_some();
        if must_stay && (!self.is_steered_early[block] || survey.frequencies[block] < MIN_SHARE_OF_CHECKS) {
            return Time::Late;
        }
        let if_so = |holds: bool, time: Time| if holds { time } else { Time::Late };
        match (inst.op, survey.objects.of(value)) {
            (_, Some(object)) if survey.objects.all[object].stores > 0 => {
                if_so(rings[object] && self.is_steered_early[block], Time::Early)
            }
            (Op::Load(address), object) => match (&context.regions[address.region].home, inst.place()) {
                (Home::Stream(_), None) => Time::Early,
                (Home::Data(_), Some(_)) => if_so(suits_permutes(step, value, survey.cpu), Time::Early),
                (Home::Data(_) | Home::State(_), None) => if_so(object.is_some(), Time::Fixed),
                _ => Time::Late,
            },
            // A proof may rest on a check that stays behind, so it gets no place among the invariants.
            _ if step.needs_proof(value) => Time::Early,
            (Op::Unary(_) | Op::Binary(_) | Op::Convert, _) => {
                let is_fixed = inst.args.get(1).is_some_and(|&arg| step.as_integer(arg).is_some());
                if_so(cost::vector_support(step, value, survey.cpu, is_fixed) != Support::Missing, Time::Fixed)
            }
            (Op::Compare(_) | Op::Select | Op::Bitcast | Op::Index(_) | Op::Guard(_), _) => Time::Fixed,
            _ => Time::Late,
        }
    }
}

/// The arrays to which every step stores one element, at an index that the record does not choose.
fn likely_rings(survey: &SplitSurvey, is_allowed: bool) -> IndexVec<ObjectId, bool> {
    let (step, mut rings) = (survey.step, index_vec![false; survey.objects.all.len()]);
    for &inst in survey.post_dominators.from(Block::ENTRY).flat_map(|block| &step[block].insts) {
        if let Some((id, index)) = survey.objects.of(inst).zip(step[inst].place()).filter(|_| step[inst].is_store()) {
            let object = &survey.objects.all[id];
            rings[id] =
                is_allowed && object.stores == 1 && object.stride.is_none() && survey.sources.of(index) & RECORD == 0;
        }
    }
    rings
}
