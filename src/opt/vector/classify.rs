//! How a piece of state gets from one step to the next.

use super::flat::{CarriedCell, FlatStep};
use super::flow::{Dependences, ValueSet, members};
use super::latch::Latch;
use super::orbit::{Orbit, orbit};
use super::timer::Timer;
use crate::l0::analysis::Interval;
use crate::l0::{Op, Value};
use crate::opt::manager::Context;
use crate::opt::memory::Object;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Scalar};

/// A lane has a byte for each state.
const MAX_STATES: i128 = 8;
const MAX_FLAGS: usize = 3;
/// More than any chunk has. One check covers a counter for a chunk, if its type holds this many strides.
const STEPS_AT_ONCE: i128 = 4096;

/// What a loop does when a step fails a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    /// It drops the whole chunk, which costs nothing while no check fails.
    Drop,
    /// It keeps the steps before that one.
    Stop,
}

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
    /// It counts round `0..modulus`. Vectors wait while other code has put it outside that.
    Round {
        modulus: u32,
        stride: u32,
    },
    /// It soon stops changing, as a count of the first samples does, or never changes. Vectors wait for that.
    Steady,
    Scan(Scan),
    Automaton(Automaton),
    /// Only a loop that stops has these two.
    Latch(Latch),
    Timer(Timer),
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
    /// Whether some steps replace it.
    pub restarts: bool,
    /// Whether the rest of the step needs it.
    pub is_read: bool,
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
            Orbit::Round { modulus, stride } => Recurrence::Round { modulus, stride },
            Orbit::Steady if flat.restarted.contains(&cell.address) => return None,
            Orbit::Steady => Recurrence::Steady,
        })
    }

    pub fn new(flat: &FlatStep, flow: &Dependences, cell: CarriedCell, on_failure: OnFailure) -> Recurrence {
        let cycle = flow.cycle(cell.before);
        if !cycle[cell.before] {
            return Recurrence::Delay;
        }
        match Scan::new(flat, flow, cell, &cycle) {
            Some(scan) => Recurrence::Scan(scan),
            // Such a loop guesses what a machine does.
            None if on_failure == OnFailure::Stop => Recurrence::Serial,
            None => Automaton::new(flat, cycle).map_or(Recurrence::Serial, Recurrence::Automaton),
        }
    }
}

impl Scan {
    pub fn is_sum(&self) -> bool {
        self.op == Some(AddWrap) && self.is_plain()
    }

    /// Whether it is a fold by one operation, of which only the end is needed.
    pub fn is_reduction(&self) -> bool {
        self.op.is_some() && self.is_plain() && !self.restarts && !self.is_read
    }

    pub fn is_plain(&self) -> bool {
        !self.scales && self.mask.is_none()
    }

    fn new(flat: &FlatStep, flow: &Dependences, cell: CarriedCell, cycle: &ValueSet) -> Option<Scan> {
        let (function, ty) = (&flat.function, flat.function[cell.before].ty.scalar);
        let (mut ops, mut masks, mut restarts) = (Vec::new(), Vec::new(), false);
        for inst in members(cycle).filter(|&value| value != cell.before).map(|value| &function[value]) {
            match (inst.op, &inst.args[..]) {
                (Op::Select, &[condition, x, y]) if !cycle[condition] => restarts |= !cycle[x] || !cycle[y],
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
        let is_read = members(cycle).any(|value| flow.users(value).iter().any(|&user| !cycle[user]));
        is_scan.then(|| Scan { op, scales, mask, restarts, is_read, cycle: cycle.clone() })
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
