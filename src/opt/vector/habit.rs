//! Whether the cells of a cycle are likely to go on as they did.
//!
//! This only chooses a guess. The code that it leads to checks every lane.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::flat::FlatStep;
use super::flow::ValueSet;
use super::producer::Producer;
use crate::l0::{Function, Op, Type, Value};
use crate::scalar::BinaryOp::*;

/// How deep the selects of a term are read.
const MAX_DEPTH: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// They only stand still, count, or are set, as timers, flags and peaks do.
    Calm,
    /// They can stand still, but some steps compute with them, as with a filter that skips bad samples.
    Rests,
    /// Nearly every step computes with one of them.
    Moves,
}

/// What can have become of a cell on the ways to a value.
#[derive(Clone, Copy)]
struct Ways {
    /// Whether along some way, and along every way, it has only been kept, counted or set.
    is_any_plain: bool,
    are_all_plain: bool,
    counts: bool,
}

impl Ways {
    const KEPT: Ways = Ways { is_any_plain: true, are_all_plain: true, counts: false };
    /// A value from the record seldom stays the same, but being set to one is plain enough.
    const REPLACED: Ways = Ways { is_any_plain: false, ..Ways::KEPT };
    const COMPUTED: Ways = Ways { are_all_plain: false, ..Ways::REPLACED };

    fn or(self, other: Ways) -> Ways {
        Ways {
            is_any_plain: self.is_any_plain || other.is_any_plain,
            are_all_plain: self.are_all_plain && other.are_all_plain,
            counts: self.counts || other.counts,
        }
    }
}

/// A term counts if it is one of a few fixed numbers.
fn stride(function: &Function, term: Value, is_fixed: &impl Fn(Value) -> bool, depth: u32) -> Ways {
    let part = |part: Value| stride(function, part, is_fixed, depth - 1);
    match (function[term].op, &function[term].args[..]) {
        _ if is_fixed(term) => Ways::KEPT,
        (Op::Convert, &[source]) if depth > 0 => part(source),
        (Op::Select, &[_, x, y]) if depth > 0 => part(x).or(part(y)),
        _ => Ways::COMPUTED,
    }
}

/// The habit of these cells, and those of them that count.
pub fn habit(
    flat: &FlatStep,
    producers: &IndexVec<Value, Producer>,
    cells: &[usize],
    cycle: &ValueSet,
) -> (Habit, Vec<usize>) {
    let function = &flat.function;
    let mut known: FxHashMap<Value, Ways> = cells.iter().map(|&cell| (flat.cells[cell].before, Ways::KEPT)).collect();
    let is_fixed = |value: Value| producers[value] == Producer::Invariant || function[value].ty == Type::BOOL;
    let stride = |term: Value| stride(function, term, &is_fixed, MAX_DEPTH);
    for &value in flat.insts().iter().filter(|&&value| cycle[value]) {
        let inst = &function[value];
        // A float that is set to a constant is mostly a filter that starts again.
        let is_setting = |value: Value| is_fixed(value) && !function[value].ty.scalar.is_float();
        let outside = |value: Value| if is_setting(value) { Ways::KEPT } else { Ways::REPLACED };
        let of = |value: Value| known.get(&value).copied().unwrap_or_else(|| outside(value));
        let ways = match (inst.op, &inst.args[..]) {
            _ if is_fixed(value) => Ways::KEPT,
            (Op::Select, &[_, x, y]) => of(x).or(of(y)),
            (Op::Convert, &[x]) => of(x),
            (Op::Binary(Min | Max | Lesser | Greater | And | Or), &[x, y]) => {
                let follows = |count: Value, other: Value| of(count).counts && !cycle[other] && !is_fixed(other);
                let bounded = [x, y].into_iter().filter(|&side| cycle[side]).map(of).reduce(Ways::or);
                bounded.filter(|_| !follows(x, y) && !follows(y, x)).unwrap_or(Ways::COMPUTED)
            }
            (Op::Binary(op @ (Add | AddWrap | Sub | SubWrap)), &[x, y]) if inst.ty.scalar.is_integer() => {
                let swaps = op.is_commutative(inst.ty.scalar) && (!cycle[x] || stride(x).are_all_plain);
                let (count, term) = if swaps { (of(y), stride(x)) } else { (of(x), stride(y)) };
                Ways {
                    is_any_plain: count.is_any_plain && term.is_any_plain,
                    are_all_plain: count.are_all_plain && term.are_all_plain,
                    counts: count.counts || term.are_all_plain,
                }
            }
            _ => Ways::COMPUTED,
        };
        known.insert(value, ways);
    }
    let of_cell = |cell: usize| known[&flat.cells[cell].after];
    let habit = |&cell: &usize| match of_cell(cell) {
        Ways { is_any_plain: false, .. } => Habit::Moves,
        Ways { are_all_plain: false, .. } => Habit::Rests,
        _ => Habit::Calm,
    };
    let is_counter = |&cell: &usize| of_cell(cell).counts && function[flat.cells[cell].before].ty.scalar.is_integer();
    (cells.iter().map(habit).fold(Habit::Calm, Habit::max), cells.iter().copied().filter(is_counter).collect())
}
