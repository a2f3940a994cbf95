//! Classes each piece of a flat step's state by how it gets from one step to the next.

use index_vec::{IndexVec, index_vec};

use super::flat::{Cell, Flat};
use super::flow::{Flow, Set, members};
use super::orbit::{Orbit, orbit};
use super::ring::Ring;
use crate::l0::{Args, Home, Op, Value};
use crate::opt::manager::Context;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Scalar};

const MOST_RING_BYTES: u32 = 6144;

#[derive(Clone, Debug)]
pub enum Recurrence {
    /// Its next value does not depend on it, so a vector of it is the next values moved along by a lane.
    Delay,
    /// It adds a constant.
    Induction { stride: Bits, starts_low: bool },
    /// It counts round `0..modulus`.
    Round { modulus: u32, stride: u32 },
    /// It soon stops changing, as a count of the first samples does. Vectors wait for that.
    Steady,
    /// Each step combines it with something by one associative operation, keeps it, or replaces it. With no operation
    /// it is a held value.
    Scan { op: Option<BinaryOp>, cycle: Set },
    /// A bool. Whatever a step does to it is one of four functions, and those compose.
    Flag { cycle: Set },
    /// None of these: one step after another.
    Serial,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// It is the same in every step.
    Invariant,
    Number,
    /// The field of the record at this offset.
    Field(u32),
    Cell(usize),
    /// An access to a ring: its store, or a load of what it got that many steps ago.
    Ring(usize, Option<u32>),
    /// A load from an array that no step writes.
    Table,
    /// Any other access to memory.
    Memory,
    Computed,
}

pub struct Analysis<'a> {
    pub flat: &'a Flat,
    pub recurrences: Vec<Recurrence>,
    pub rings: Vec<Ring>,
    pub sources: IndexVec<Value, Source>,
    pub flow: Flow,
}

impl<'a> Analysis<'a> {
    pub fn new(flat: &'a Flat, context: &Context) -> Self {
        let closed_forms: Vec<_> = flat.cells.iter().map(|&cell| closed_form(flat, cell, context)).collect();
        let mut room = MOST_RING_BYTES;
        let mut rings: Vec<Ring> =
            flat.objects.all.indices().filter_map(|id| Ring::new(flat, id, &closed_forms)).collect();
        rings.retain(|ring| room.checked_sub(ring.length * ring.element.size()).map(|left| room = left).is_some());
        loop {
            let sources = sources(flat, &closed_forms, &rings, context);
            let flow = Flow::new(flat, |value| needs(flat, value, sources[value], &closed_forms, &rings));
            // A ring that feeds itself is memory like any other.
            match rings.iter().position(|ring| flow.cycle(ring.store)[ring.store]) {
                Some(looped) => drop(rings.remove(looped)),
                None => {
                    let classify = |(&cell, known): (&Cell, &Option<_>)| {
                        known.clone().unwrap_or_else(|| classify(flat, &flow, cell))
                    };
                    let recurrences = flat.cells.iter().zip(&closed_forms).map(classify).collect();
                    return Analysis { flat, recurrences, rings, sources, flow };
                }
            }
        }
    }
}

fn closed_form(flat: &Flat, cell: Cell, context: &Context) -> Option<Recurrence> {
    let (function, ty) = (&flat.function, flat.function[cell.before].ty.scalar);
    let initial = context.initial.values(cell.address, ty.size(), ty).filter(|_| ty.is_integer())?;
    let &[initial] = &initial[..] else { return None };
    if let (Op::Binary(Add | AddWrap), &[operand, stride]) = (function[cell.after].op, &function[cell.after].args[..])
        && let Some(stride) = function.as_constant(stride).filter(|_| operand == cell.before)
        && (!function[cell.after].can_fault() || ty.holds(ty.to_integer(stride) << 12))
    {
        return Some(Recurrence::Induction { stride, starts_low: initial < 1 << 32 });
    }
    Some(match orbit(flat, cell, initial)? {
        Orbit::Round { modulus, stride } => Recurrence::Round { modulus, stride },
        Orbit::Steady => Recurrence::Steady,
    })
}

fn sources(
    flat: &Flat,
    closed_forms: &[Option<Recurrence>],
    rings: &[Ring],
    context: &Context,
) -> IndexVec<Value, Source> {
    let function = &flat.function;
    let mut sources = index_vec![Source::Invariant; function.values.len()];
    sources[flat.number] = Source::Number;
    for (index, cell) in
        flat.cells.iter().enumerate().filter(|&(index, _)| !matches!(closed_forms[index], Some(Recurrence::Steady)))
    {
        sources[cell.before] = Source::Cell(index);
    }
    for (index, ring) in rings.iter().enumerate() {
        sources[ring.store] = Source::Ring(index, None);
        ring.loads.iter().for_each(|&(load, delay)| sources[load] = Source::Ring(index, Some(delay)));
    }
    let mut follows_varying_check = false;
    for &inst in flat
        .insts()
        .iter()
        .filter(|&&inst| !rings.iter().any(|ring| flat.objects.of(inst) == flat.objects.of(ring.store)))
    {
        let data = &function[inst];
        let may_rest_on_check =
            data.has_precondition() && data.args.get(1).and_then(|&arg| function.as_constant(arg)).is_none();
        let varies = data.args.iter().any(|&arg| sources[arg] != Source::Invariant)
            || may_rest_on_check && follows_varying_check;
        sources[inst] = match (data.op, flat.objects.of(inst)) {
            (Op::Load(address), _) if matches!(context.regions[address.region].home, Home::Stream(_)) => {
                Source::Field(address.offset)
            }
            (_, Some(object)) if flat.objects.all[object].stores > 0 => Source::Memory,
            (Op::Emit(_), _) => Source::Computed,
            _ if !varies => Source::Invariant,
            (Op::Load(_), _) => Source::Table,
            _ => Source::Computed,
        };
        follows_varying_check |= varies && data.can_fault();
    }
    sources
}

fn needs(flat: &Flat, value: Value, source: Source, closed_forms: &[Option<Recurrence>], rings: &[Ring]) -> Args {
    match source {
        Source::Cell(index) if closed_forms[index].is_none() => Args::from_slice(&[flat.cells[index].after]),
        Source::Ring(_, None) => Args::from_slice(&flat.function[value].args[..1]),
        Source::Ring(index, Some(_)) => Args::from_slice(&[rings[index].store]),
        Source::Table | Source::Memory | Source::Computed => flat.function[value].args.clone(),
        Source::Invariant | Source::Number | Source::Field(_) | Source::Cell(_) => Args::new(),
    }
}

fn classify(flat: &Flat, flow: &Flow, cell: Cell) -> Recurrence {
    let (function, cycle) = (&flat.function, flow.cycle(cell.before));
    let others = || members(&cycle).filter(|&value| value != cell.before);
    if !cycle[cell.before] {
        return Recurrence::Delay;
    }
    if others().any(|value| matches!(function[value].op, Op::Param | Op::Load(_) | Op::Store(_))) {
        return Recurrence::Serial;
    }
    if function[cell.before].ty.scalar == Scalar::Bool {
        return Recurrence::Flag { cycle };
    }
    let mut found = None;
    for inst in others().map(|value| &function[value]) {
        let op = match (inst.op, &inst.args[..]) {
            (Op::Select, &[condition, ..]) if !cycle[condition] => continue,
            (Op::Binary(op), &[x, y]) if !cycle[y] || !cycle[x] && op.is_commutative(inst.ty.scalar) => op,
            _ => return Recurrence::Serial,
        };
        let op = match op {
            Add | Sub | AddWrap | SubWrap if inst.ty.scalar.is_integer() => AddWrap,
            And | Or | Xor | Min | Max | Lesser | Greater => op,
            _ => return Recurrence::Serial,
        };
        if *found.get_or_insert(op) != op {
            return Recurrence::Serial;
        }
    }
    Recurrence::Scan { op: found, cycle }
}

impl Recurrence {
    /// For remarks.
    pub fn describe(&self) -> Option<&'static str> {
        Some(match self {
            Recurrence::Scan { op: None, .. } => "this held value is carried along the lanes",
            Recurrence::Scan { op: Some(AddWrap), .. } => "this running sum is a prefix scan",
            Recurrence::Scan { op: Some(And | Or | Xor), .. } => "this bitwise fold is a prefix scan",
            Recurrence::Scan { .. } => "this running minimum or maximum is a prefix scan",
            Recurrence::Flag { .. } => "this flag is a prefix scan",
            Recurrence::Serial => "this value needs its own from the step before, so it is computed one step at a time",
            Recurrence::Delay | Recurrence::Induction { .. } | Recurrence::Round { .. } | Recurrence::Steady => {
                return None;
            }
        })
    }
}
