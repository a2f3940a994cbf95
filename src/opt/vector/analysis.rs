//! Finds where each value of a flat step comes from, and the recurrence of each piece of its state.

use index_vec::{IndexVec, index_vec};

use super::classify::Recurrence;
use super::flat::{CarriedCell, FlatStep};
use super::flow::{Dependences, members};
use super::ring::{Ring, RingAccess};
use crate::l0::{Args, Home, Op, Value};
use crate::opt::manager::Context;

const MAX_GUESSES: usize = 3;
/// The comparisons among which those are looked for.
const MAX_CANDIDATES: usize = 3 * MAX_GUESSES;
const MAX_RING_BYTES: u32 = 6144;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Producer {
    /// It is the same in every step.
    Invariant,
    Number,
    /// The field of the record at this offset.
    Field(u32),
    Cell(usize),
    Ring(usize, RingAccess),
    /// A load from an array that no step writes.
    Table,
    /// Any other access to memory.
    Memory,
    Computed,
}

pub struct StepAnalysis<'a> {
    pub flat: &'a FlatStep,
    pub recurrences: Vec<Recurrence>,
    pub rings: Vec<Ring>,
    pub producers: IndexVec<Value, Producer>,
    pub flow: Dependences,
    /// The comparisons whose answers are guessed. The recurrences take those answers as given.
    pub guessed: Vec<Value>,
}

impl<'a> StepAnalysis<'a> {
    pub fn new(flat: &'a FlatStep, context: &Context) -> Self {
        let closed_forms: Vec<_> =
            flat.cells.iter().map(|&cell| Recurrence::closed_form(flat, cell, context)).collect();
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
            let flow = Dependences::new(flat, |value| needs(flat, value, producers[value], &closed_forms, &rings));
            // A ring that feeds itself is memory like any other.
            match rings.iter().position(|ring| flow.cycle(ring.store)[ring.store]) {
                Some(looped) => drop(rings.remove(looped)),
                None => {
                    let classify = |(&cell, known): (&CarriedCell, &Option<_>)| {
                        known.clone().unwrap_or_else(|| Recurrence::new(flat, &flow, cell))
                    };
                    let recurrences = flat.cells.iter().zip(&closed_forms).map(classify).collect();
                    return StepAnalysis { flat, recurrences, rings, producers, flow, guessed: Vec::new() };
                }
            }
        }
    }

    /// Finds a few comparisons that leave no recurrence serial if their answers are guessed.
    pub fn with_guesses(mut self, context: &Context) -> Option<Self> {
        let (flat, cells) = (self.flat, &self.flat.cells);
        let serial: Vec<usize> =
            (0..cells.len()).filter(|&cell| matches!(self.recurrences[cell], Recurrence::Serial)).collect();
        let mut guessed: Vec<Value> =
            serial.iter().flat_map(|&cell| members(&self.flow.cycle(cells[cell].before)).collect::<Vec<_>>()).collect();
        guessed.retain(|&value| matches!(flat.function[value].op, Op::Compare(_)));
        guessed.sort_unstable();
        guessed.dedup();
        let classify = |guessed: &[Value]| {
            let needs = |value| if guessed.contains(&value) { Args::new() } else { self.flow.needs(value).into() };
            let flow = Dependences::new(flat, needs);
            let recurrences = serial.iter().map(|&cell| Recurrence::new(flat, &flow, cells[cell]));
            recurrences.map(|found| (!matches!(found, Recurrence::Serial)).then_some(found)).collect::<Option<Vec<_>>>()
        };
        if guessed.is_empty() || guessed.len() > MAX_CANDIDATES {
            return None;
        }
        let mut found = classify(&guessed)?;
        for needless in guessed.clone() {
            let fewer: Vec<Value> = guessed.iter().copied().filter(|&value| value != needless).collect();
            if let Some(simpler) = classify(&fewer) {
                (guessed, found) = (fewer, simpler);
            }
        }
        serial.into_iter().zip(found).for_each(|(cell, recurrence)| self.recurrences[cell] = recurrence);
        let is_hopeless = guessed.iter().any(|&value| context.erratic.contains(&flat.function[value].origin));
        (guessed.len() <= MAX_GUESSES && !is_hopeless).then_some(StepAnalysis { guessed, ..self })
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
            (Op::Emit(_), _) => Producer::Computed,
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
