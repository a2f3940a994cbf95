//! How a piece of state gets from one step to the next.

use index_vec::{IndexVec, index_vec};

use super::analysis::{OnFailure, Producer};
use super::flat::{CarriedCell, FlatStep};
use super::flow::{Dependences, ValueSet, members};
use super::orbit::{Orbit, orbit};
use crate::l0::analysis::Interval;
use crate::l0::{Op, Value};
use crate::opt::manager::Context;
use crate::opt::memory::Object;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Scalar};

/// A lane has a byte for each state.
const MAX_STATES: i128 = 8;
const MAX_FLAGS: usize = 3;
/// Twice this still fits a lane.
const MAX_STRIDE: i128 = 1 << 29;
/// More than any chunk has. One check covers a counter for a chunk, if its type holds this many strides.
const STEPS_AT_ONCE: i128 = 4096;

#[derive(Clone, Debug)]
pub enum Recurrence {
    /// Its next value does not depend on it, so a vector of it is the next values moved along by a lane.
    Delay,
    /// It adds a constant.
    Induction {
        stride: Bits,
        /// Whether it counts steps from so near zero that 64 bits never wrap.
        starts_low: bool,
    },
    /// It counts round `0..modulus`.
    Round {
        modulus: u32,
        stride: u32,
    },
    /// It soon stops changing, as a count of the first samples does, or never changes. Vectors wait for that.
    Steady,
    Scan(Scan),
    Automaton(Automaton),
    Relaxed(Relaxation),
    /// None of these: one step after another.
    Serial,
}

/// Each step combines the cell with something by one associative operation, keeps it, or replaces it.
#[derive(Clone, Debug)]
pub struct Scan {
    /// A held value has none.
    pub op: Option<BinaryOp>,
    /// Whether steps also multiply it, in a way that distributes over `op`.
    pub scales: bool,
    /// The low bits that are all it ever has.
    pub mask: Option<Bits>,
    pub cycle: ValueSet,
}

/// Cells that depend on each other in any way, and have few states between them.
#[derive(Clone, Debug)]
pub struct Automaton {
    pub digits: Vec<Digit>,
    /// All that it gets from outside, if that is a few bools.
    pub flags: Vec<Value>,
    pub cycle: ValueSet,
}

/// Timers, streaks and flags: cells that only count by fixed amounts and are set to fixed values, so that they mostly go
/// on as they did.
#[derive(Clone, Debug)]
pub struct Relaxation {
    pub cells: Vec<usize>,
    /// The most that one step counts by.
    pub longest_stride: i128,
    /// It puts all lanes right at once, if there is one.
    pub scan: Option<Scan>,
    pub cycle: ValueSet,
}

/// One cell's part in the number of a state.
#[derive(Clone, Debug)]
pub struct Digit {
    pub cell: usize,
    pub least: i128,
    pub weight: u32,
    values: u32,
}

impl Digit {
    /// How far the cell is above its least value in that state.
    pub fn of(&self, state: u32) -> u32 {
        state / self.weight % self.values
    }
}

impl Recurrence {
    /// The recurrence of a cell that depends on nothing else, if it has a closed form.
    pub fn closed_form(
        flat: &FlatStep,
        cell: CarriedCell,
        on_failure: OnFailure,
        context: &Context,
    ) -> Option<Recurrence> {
        if cell.after == cell.before {
            return Some(Recurrence::Steady);
        }
        let (after, ty) = (&flat.function[cell.after], flat.function[cell.before].ty.scalar);
        let initial = context.initial.values(&Object::cell(cell.address, ty), ty).filter(|_| ty.is_integer())?;
        let (&[initial], stops) = (&initial[..], on_failure == OnFailure::Stop) else { return None };
        if let (Op::Binary(Add | AddWrap), &[operand, stride]) = (after.op, &after.args[..])
            && let Some(stride) = flat.function.as_constant(stride).filter(|_| operand == cell.before)
            && (!after.can_fault() || ty.holds(ty.to_integer(stride) * STEPS_AT_ONCE))
        {
            let starts_low = (flat.is_whole_step || stops) && stride == 1 && initial < 1 << 32;
            return Some(Recurrence::Induction { stride, starts_low });
        }
        Some(match orbit(flat, cell, initial)? {
            // Another case of the step may have put it off its orbit.
            Orbit::Round { modulus, .. } if !flat.range(cell.before).is_within(Interval::new(0, modulus - 1)) => {
                return None;
            }
            Orbit::Round { modulus, stride } => Recurrence::Round { modulus, stride },
            // Scalar code may start it again and again.
            Orbit::Steady if stops && !flat.is_whole_step => return None,
            Orbit::Steady => Recurrence::Steady,
        })
    }

    pub fn new(
        flat: &FlatStep,
        flow: &Dependences,
        producers: &IndexVec<Value, Producer>,
        cell: CarriedCell,
        on_failure: OnFailure,
    ) -> Recurrence {
        let cycle = flow.cycle(cell.before);
        if !cycle[cell.before] {
            return Recurrence::Delay;
        }
        let scan = Scan::new(flat, cell, &cycle);
        // Only a loop that stops keeps account of its guesses.
        let relaxation = (on_failure == OnFailure::Stop).then(|| Relaxation::new(flat, producers, &cycle)).flatten();
        match (scan, relaxation) {
            (None, Some(relaxation)) => Recurrence::Relaxed(relaxation),
            (Some(scan), Some(relaxation)) if scan.op == Some(AddWrap) && !scan.scales && scan.mask.is_none() => {
                Recurrence::Relaxed(Relaxation { scan: Some(scan), ..relaxation })
            }
            (Some(scan), _) => Recurrence::Scan(scan),
            (None, None) => Automaton::new(flat, cycle).map_or(Recurrence::Serial, Recurrence::Automaton),
        }
    }
}

impl Relaxation {
    fn new(flat: &FlatStep, producers: &IndexVec<Value, Producer>, cycle: &ValueSet) -> Option<Relaxation> {
        let function = &flat.function;
        let cells: Vec<usize> = (0..flat.cells.len()).filter(|&cell| cycle[flat.cells[cell].before]).collect();
        // Whether a value owes nothing to the record but choices.
        let mut is_calm = index_vec![false; function.values.len()];
        for value in function.values.indices() {
            is_calm[value] = producers[value] == Producer::Invariant || function[value].ty.scalar == Scalar::Bool;
        }
        // Whether it is a cell's count, give or take.
        let mut is_count = index_vec![false; function.values.len()];
        for before in cells.iter().map(|&cell| flat.cells[cell].before) {
            (is_calm[before], is_count[before]) = (true, function[before].ty.scalar != Scalar::Bool);
        }
        let mut longest_stride = 0;
        for &value in flat.insts() {
            let inst = &function[value];
            let counts = matches!(inst.op, Op::Binary(Add | AddWrap | Sub | SubWrap));
            let only_chooses = matches!(inst.op, Op::Select | Op::Convert | Op::Binary(Min | Max | And | Or));
            let strides = inst.args.iter().copied().filter(|&arg| !is_count[arg]);
            let is_plain = only_chooses || counts && strides.clone().next().is_some();
            is_calm[value] |= is_plain && inst.args.iter().all(|&arg| is_calm[arg]);
            let follows_count = inst.ty.scalar != Scalar::Bool && inst.args.iter().any(|&arg| is_count[arg]);
            if counts && follows_count && cycle[value] && is_calm[value] {
                longest_stride = strides.map(|stride| length(flat, stride)).fold(longest_stride, i128::max);
            }
            is_count[value] = follows_count;
        }
        let is_counter = |&cell: &usize| {
            let after = flat.cells[cell].after;
            is_calm[after] && !function[after].ty.scalar.is_float()
        };
        let is_closed = members(cycle).all(|value| producers[value] != Producer::Memory);
        (is_closed && cells.iter().all(is_counter)).then(|| Relaxation {
            cells,
            longest_stride,
            scan: None,
            cycle: cycle.clone(),
        })
    }
}

/// How far adding a value can move a counter, up or down.
fn length(flat: &FlatStep, stride: Value) -> i128 {
    let (ty, magnitude) = (flat.function[stride].ty.scalar, flat.range(stride).magnitude());
    let downwards = flat.function.as_constant(stride).map(|_| (1 << ty.bits()) - magnitude);
    downwards.unwrap_or(MAX_STRIDE).min(magnitude).min(MAX_STRIDE)
}

impl Scan {
    fn new(flat: &FlatStep, cell: CarriedCell, cycle: &ValueSet) -> Option<Scan> {
        let (function, ty) = (&flat.function, flat.function[cell.before].ty.scalar);
        let (mut ops, mut masks) = (Vec::new(), Vec::new());
        for inst in members(cycle).filter(|&value| value != cell.before).map(|value| &function[value]) {
            match (inst.op, &inst.args[..]) {
                (Op::Select, &[condition, ..]) if !cycle[condition] => {}
                (Op::Binary(op), &[x, y]) if !cycle[y] || !cycle[x] && op.is_commutative(ty) => {
                    ops.push(match op {
                        Add | Sub | SubWrap if ty.is_integer() => AddWrap,
                        Mul if ty.is_integer() => MulWrap,
                        ShiftLeft => {
                            function.as_constant(y).filter(|&count| count < ty.bits().min(32).into()).map(|_| op)?
                        }
                        _ => op,
                    });
                    masks.extend((op == And).then(|| function.as_constant(y)));
                }
                _ => return None,
            }
        }
        // Among other operations, an `And` can only be the modulus that the cell lives in.
        let mask = masks.first().copied().flatten().filter(|&mask| {
            let is_modulus =
                mask.wrapping_add(1).is_power_of_two() && flat.range(cell.before).is_within(Interval::new(0, mask));
            is_modulus && masks.iter().all(|&other| other == Some(mask)) && ops.iter().any(|&op| op != And)
        });
        let (multiplies, scales) = (ops.contains(&MulWrap), ops.contains(&MulWrap) || ops.contains(&ShiftLeft));
        ops.retain(|&op| !matches!(op, MulWrap | ShiftLeft) && (op != And || mask.is_none()));
        let op = ops.first().copied().or(scales.then_some(AddWrap));
        let is_associative = match op {
            None | Some(AddWrap) => true,
            Some(Or | Xor) => !multiplies,
            Some(And | Min | Max | Lesser | Greater) => !scales && mask.is_none(),
            Some(_) => false,
        };
        let is_scan = is_associative && ty != Scalar::Bool && ops.iter().all(|&other| Some(other) == op);
        is_scan.then(|| Scan { op, scales, mask, cycle: cycle.clone() })
    }
}

impl Automaton {
    fn new(flat: &FlatStep, cycle: ValueSet) -> Option<Automaton> {
        let is_written =
            |value: Value| flat.objects.of(value).is_some_and(|object| flat.objects.all[object].stores > 0);
        let (mut digits, mut states) = (Vec::new(), 1);
        for (index, cell) in flat.cells.iter().enumerate().filter(|(_, cell)| cycle[cell.before]) {
            let range = flat.range(cell.before);
            let values = Some(range.high - range.low + 1).filter(|&values| values <= MAX_STATES / states)?;
            digits.push(Digit { cell: index, least: range.low, weight: states as u32, values: values as u32 });
            states *= values;
        }
        let is_closed = !members(&cycle).any(is_written);
        let mut flags: Vec<Value> =
            members(&cycle).flat_map(|value| flat.function[value].args.iter().copied()).collect();
        flags.retain(|&value| !cycle[value] && flat.function.as_constant(value).is_none());
        flags.sort_unstable();
        flags.dedup();
        if flags.len() > MAX_FLAGS || flags.iter().any(|&flag| flat.function[flag].ty.scalar != Scalar::Bool) {
            flags.clear();
        }
        is_closed.then_some(Automaton { digits, flags, cycle })
    }

    pub fn states(&self) -> u32 {
        self.digits.iter().map(|digit| digit.values).product()
    }
}
