//! Finds where each value of a flat step comes from, and the recurrence of each piece of its state.

use index_vec::{IndexVec, index_vec};

use super::classify::{OnFailure, Recurrence};
use super::fission::{self, SerialGroup};
use super::flat::{CarriedCell, FlatStep};
use super::flow::{Dependences, members};
use super::habit::Habit;
use super::producer::{Holding, Producer, RingAccess};
use super::ring::Ring;
use crate::l0::{Args, Home, Op, Value};
use crate::opt::manager::Context;

const MAX_RING_BYTES: u32 = 6144;

pub struct StepAnalysis<'a> {
    pub flat: &'a FlatStep,
    pub recurrences: Vec<Recurrence>,
    pub rings: Vec<Ring>,
    pub producers: IndexVec<Value, Producer>,
    pub flow: Dependences,
    pub on_failure: OnFailure,
    /// Only a loop that stops has any.
    pub groups: Vec<SerialGroup>,
    pub group_of: IndexVec<Value, Option<usize>>,
    pub holdings: IndexVec<Value, Holding>,
}

impl<'a> StepAnalysis<'a> {
    pub fn new(flat: &'a FlatStep, on_failure: OnFailure, context: &Context) -> Self {
        let mut closed_forms: Vec<_> =
            flat.cells.iter().map(|&cell| Recurrence::closed_form(flat, cell, on_failure, context)).collect();
        let mut room = MAX_RING_BYTES;
        let mut rings: Vec<Ring> =
            flat.objects.all.indices().filter_map(|id| Ring::new(flat, id, &closed_forms)).collect();
        rings.retain(|ring| {
            let Some(left) = room.checked_sub(ring.length * ring.element.size()) else { return false };
            room = left;
            true
        });
        loop {
            let producers = producers(flat, &closed_forms, &rings, context);
            // A cell that is given the same in every step is steady after the first.
            let settles = |&cell: &usize| {
                let CarriedCell { before, after, .. } = flat.cells[cell];
                let is_exact = !flat.function[before].ty.scalar.is_float();
                closed_forms[cell].is_none() && producers[after] == Producer::Invariant && is_exact
            };
            let settling: Vec<usize> =
                (0..flat.cells.len()).filter(|_| on_failure == OnFailure::Stop).filter(settles).collect();
            if !settling.is_empty() {
                settling.into_iter().for_each(|cell| closed_forms[cell] = Some(Recurrence::Steady));
                continue;
            }
            let flow = Dependences::new(flat, |value| needs(flat, value, producers[value], &closed_forms, &rings));
            // A ring that feeds itself is memory like any other.
            match rings.iter().position(|ring| flow.cycle(ring.store)[ring.store]) {
                Some(looped) => drop(rings.remove(looped)),
                None => {
                    let classify = |(&cell, known): (&CarriedCell, &Option<_>)| {
                        known.clone().unwrap_or_else(|| Recurrence::new(flat, &flow, cell, on_failure))
                    };
                    let recurrences = flat.cells.iter().zip(&closed_forms).map(classify).collect();
                    let (groups, group_of) = (Vec::new(), index_vec![None; producers.len()]);
                    let holdings = index_vec![Holding::Lanes; producers.len()];
                    let mut this = StepAnalysis {
                        flat,
                        recurrences,
                        rings,
                        producers,
                        flow,
                        on_failure,
                        groups,
                        group_of,
                        holdings,
                    };
                    if on_failure == OnFailure::Stop {
                        this.form_groups();
                        this.find_sliced_cells();
                        this.spread_slices();
                    }
                    return this;
                }
            }
        }
    }

    /// Puts each cycle that has no better form in a group.
    fn form_groups(&mut self) {
        let (flat, mut cycles) = (self.flat, Vec::<SerialGroup>::new());
        for (cell, recurrence) in flat.cells.iter().zip(&self.recurrences) {
            match recurrence {
                Recurrence::Serial if !cycles.iter().any(|cycle| cycle.members[cell.before]) => {
                    cycles.push(SerialGroup::new(flat, &self.producers, self.flow.cycle(cell.before)));
                }
                // Guessing a timer is cheaper than its scan.
                Recurrence::Scan(scan) if scan.is_sum() => {
                    let cycle = SerialGroup::new(flat, &self.producers, scan.cycle.clone());
                    let is_timer = scan.restarts || cycle.inputs(&self.flow, &self.producers).is_empty();
                    cycles.extend((is_timer && cycle.habit == Habit::Calm).then_some(cycle));
                }
                _ => {}
            }
        }
        self.groups = fission::join(cycles, flat, &self.flow, &self.producers);
        self.number_groups();
    }

    pub fn number_groups(&mut self) {
        self.group_of.raw.fill(None);
        for (index, group) in self.groups.iter().enumerate() {
            members(&group.members).for_each(|member| self.group_of[member] = Some(index));
        }
    }

    pub fn group(&self, value: Value) -> Option<&SerialGroup> {
        self.group_of[value].map(|index| &self.groups[index])
    }
}

fn producers(
    flat: &FlatStep,
    closed_forms: &[Option<Recurrence>],
    rings: &[Ring],
    context: &Context,
) -> IndexVec<Value, Producer> {
    let function = &flat.function;
    let mut producers = index_vec![Producer::Invariant; function.values.len()];
    producers[flat.number] = Producer::Number;
    for (index, cell) in flat.cells.iter().enumerate() {
        if !matches!(closed_forms[index], Some(Recurrence::Steady)) {
            producers[cell.before] = Producer::Cell(index);
        }
    }
    for (index, ring) in rings.iter().enumerate() {
        producers[ring.store] = Producer::Ring(index, RingAccess::Store);
        ring.loads.iter().for_each(|&(load, access)| producers[load] = Producer::Ring(index, access));
    }
    let mut follows_varying_check = false;
    let is_of_ring = |inst: Value| rings.iter().any(|ring| flat.objects.of(inst) == flat.objects.of(ring.store));
    for &inst in flat.insts().iter().filter(|&&inst| !is_of_ring(inst)) {
        let data = &function[inst];
        let may_rest_on_check =
            data.has_precondition() && data.args.get(1).and_then(|&arg| function.as_constant(arg)).is_none();
        let varies = data.args.iter().any(|&arg| producers[arg] != Producer::Invariant)
            || may_rest_on_check && follows_varying_check;
        producers[inst] = match (data.op, flat.objects.of(inst)) {
            (Op::Load(address), _) if matches!(context.regions[address.region].home, Home::Stream(_)) => {
                Producer::Field(address.offset)
            }
            (_, Some(object)) if flat.objects.all[object].stores > 0 => Producer::Memory,
            (Op::Emit(_) | Op::Nop, _) => Producer::Computed,
            _ if !varies => Producer::Invariant,
            (Op::Load(_), _) => Producer::Table,
            _ => Producer::Computed,
        };
        follows_varying_check |= varies && data.can_fault();
    }
    producers
}

fn needs(flat: &FlatStep, value: Value, source: Producer, closed_forms: &[Option<Recurrence>], rings: &[Ring]) -> Args {
    match source {
        Producer::Cell(index) if closed_forms[index].is_none() => Args::from_slice(&[flat.cells[index].after]),
        Producer::Ring(_, RingAccess::Store) => Args::from_slice(&flat.function[value].args[..1]),
        Producer::Ring(index, _) => Args::from_slice(&[rings[index].store]),
        Producer::Table | Producer::Memory | Producer::Computed => flat.function[value].args.clone(),
        Producer::Invariant | Producer::Number | Producer::Field(_) | Producer::Cell(_) => Args::new(),
    }
}
