//! Recognises ring buffers: arrays that get a value in their next slot in every step.

use super::classify::Recurrence;
use super::flat::FlatStep;
use super::orbit::Formula;
use super::producer::RingAccess;
use crate::l0::analysis::Affine;
use crate::l0::{Address, Function, Op, Value};
use crate::opt::memory::{ObjectId, index_length};
use crate::scalar::{BinaryOp, Scalar};

/// No count of steps gets this far, or from here to the end of 64 bits.
pub const FAR_FROM_WRAPPING: i128 = 1 << 62;
/// A ring is copied to the stack and back for each chunk.
const MAX_RING_SIZE: u32 = 4096;

pub struct Ring {
    pub address: Address,
    /// A bool is taken as a byte.
    pub element: Scalar,
    pub length: u32,
    pub store: Value,
    pub loads: Vec<(Value, RingAccess)>,
    /// The counter or step number that the indices follow, and how the store's does.
    pub root: Value,
    pub index: Rotation,
    /// Whether the store's index goes up from step to step.
    pub ascends: bool,
}

/// `(offset + root) % length`, or `(offset - root) % length`.
#[derive(Clone, Copy)]
pub struct Rotation {
    pub offset: u32,
    pub follows_root: bool,
}

/// A counter that a ring's indices might follow.
struct Root {
    value: Value,
    ascends: bool,
    /// Whether it goes round with the ring, and does not run on.
    is_round: bool,
}

impl Root {
    fn running_on(value: Value) -> Root {
        Root { value, ascends: true, is_round: false }
    }
}

impl Ring {
    /// `recurrences` has the closed forms of the cells that have one.
    pub fn new(flat: &FlatStep, id: ObjectId, recurrences: &[Option<Recurrence>]) -> Option<Ring> {
        let (function, object) = (&flat.function, &flat.objects.all[id]);
        let element = Some(object.ty?.scalar).filter(|&element| element != Scalar::Bool).unwrap_or(Scalar::U8);
        let length = object.size / element.size();
        if object.stores != 1 || object.stride.is_some() || object.size > MAX_RING_SIZE || length < 3 {
            return None;
        }
        let accesses: Vec<Value> =
            flat.insts().iter().copied().filter(|&inst| flat.objects.of(inst) == Some(id)).collect();
        let position = accesses.iter().position(|&inst| function[inst].is_store())?;
        let counters = flat.cells.iter().zip(recurrences).filter_map(|(cell, recurrence)| match *recurrence {
            Some(Recurrence::Round { modulus, stride }) if modulus == length => {
                Some(Root { value: cell.before, ascends: stride == 1, is_round: true })
            }
            Some(Recurrence::Induction { stride: 1, starts_low: true }) => Some(Root::running_on(cell.before)),
            _ => None,
        });
        let mut roots = counters.chain([Root::running_on(flat.number)]);
        roots.find_map(|Root { value: root, ascends: root_ascends, is_round }| {
            let rotation = |inst: Value| {
                let index = function[inst].place().filter(|_| function[inst].op.address() == Some(object.address))?;
                let repeats = is_round || is_periodic(function, index, root, length);
                Rotation::new(function, index, root, length)
                    .filter(|_| repeats && index_length(function, index) == length)
            };
            let index = rotation(accesses[position])?;
            let ascends = index.follows_root == root_ascends;
            let access = |(at, &load): (usize, &Value)| {
                if function[load].place().is_none() {
                    let slot = (function[load].op.address()?.offset - object.address.offset) / element.size();
                    let slot = if ascends { slot } else { length - 1 - slot };
                    return Some((load, RingAccess::Slot { slot, follows_store: at > position }));
                }
                let read = rotation(load).filter(|read| read.follows_root == index.follows_root)?;
                let (later, earlier) = if ascends { (index.offset, read.offset) } else { (read.offset, index.offset) };
                let delay = (later + length - earlier) % length;
                Some((load, RingAccess::Delayed(if delay == 0 && at < position { length } else { delay })))
            };
            let loads =
                accesses.iter().enumerate().filter(|&(at, _)| at != position).map(access).collect::<Option<_>>()?;
            Some(Ring {
                address: object.address,
                element,
                length,
                store: accesses[position],
                loads,
                root,
                index,
                ascends,
            })
        })
    }
}

impl Rotation {
    fn new(function: &Function, index: Value, root: Value, length: u32) -> Option<Rotation> {
        let (mut formula, length) = (Formula::new(function, index, root)?, u64::from(length));
        let (offset, second) = (formula.at(0)?, formula.at(1)?);
        let follows_root = second == (offset + 1) % length;
        let expected = |root: u64| (offset + if follows_root { root } else { length - root }) % length;
        (0..length)
            .all(|root| formula.at(root) == Some(expected(root)))
            .then_some(Rotation { offset: offset as u32, follows_root })
    }
}

/// Whether a value is the same whenever a counter that runs on from near zero is the same modulo `period`.
fn is_periodic(function: &Function, value: Value, root: Value, period: u32) -> bool {
    let inst = &function[value];
    let constant = inst.args.get(1).and_then(|&arg| function.as_constant(arg));
    let is_mask = period.is_power_of_two() && constant == Some(u64::from(period) - 1);
    match inst.op {
        Op::Const(_) => true,
        Op::Binary(BinaryOp::And) if is_mask && is_shifted(function, inst.args[0], root, period.ilog2()) => true,
        // Far from both ends of 64 bits, the counter never wraps.
        Op::Binary(BinaryOp::Remainder)
            if constant == Some(period.into()) && is_shifted(function, inst.args[0], root, 64) =>
        {
            Formula::new(function, inst.args[0], root)
                .and_then(|mut first| first.at(0))
                .is_some_and(|first| first < 1 << 32)
        }
        Op::Param | Op::Load(_) => false,
        _ => inst.args.iter().all(|&arg| is_periodic(function, arg, root, period)),
    }
}

/// Whether a value is the root plus a constant, in its low `bits`.
fn is_shifted(function: &Function, value: Value, root: Value, bits: u32) -> bool {
    Affine::shifts(function, value, bits).any(|form| form.base == root)
}
