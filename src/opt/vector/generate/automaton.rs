//! A small state machine as a prefix scan. What a step does is a table with a byte for each state, which fits a lane,
//! and one permute of bytes composes two such tables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::{Args, Op, Type, Value};
use crate::opt::vector::classify::{Automaton, Digit};
use crate::opt::vector::flat::FlatStep;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;

impl VectorLoop<'_, '_, '_> {
    /// Gives every cell of the machine its vector.
    pub fn run_automaton(&mut self, automaton: &Automaton) {
        let flat = self.plan.analysis.flat;
        let ty = self.plan.vector(Scalar::integer(self.plan.lane_size(), false));
        self.b.origin = flat.function[flat.cells[automaton.digits[0].cell].after].origin;
        let mut table = self.transitions(automaton, &automaton.flags, &mut FxHashMap::default());
        let unchanged = self.b.integer(ty, 0x0706_0504_0302_0100u64);
        for distance in self.rounds() {
            let earlier = self.shift_in(unchanged, table, distance);
            table = self.look_up_bytes(table, earlier);
        }
        let carried = self.carry(|this| this.encode(automaton, Self::initial));
        let after = self.look_up_bytes(table, carried);
        let after = self.b.binary_with(And, after, 0xff);
        let (before, last) = (self.shift_in(carried, after, 1), self.last_lane(after));
        self.pass_on(carried, last);

        for digit in &automaton.digits {
            let cell = flat.cells[digit.cell];
            let [before, after] = [before, after].map(|state| self.decode(automaton, digit, state));
            self.vectors.insert(cell.before, before);
            // A decoded state is always in range, so it would pass a check on which that range rests.
            if automaton.cycle[cell.after] && flat.cell_of(cell.after).is_none() && !is_checked(flat, cell.after) {
                self.vectors.insert(cell.after, after);
            }
            let last = self.as_lanes(after);
            self.results.push((digit.cell, LastValue::Lane(last, self.plan.lanes - 1)));
        }
    }

    /// Each step's table. It is a choice among constants if the machine hears of a step only through `flags`.
    fn transitions(&mut self, automaton: &Automaton, flags: &[Value], given: &mut FxHashMap<Value, Value>) -> Value {
        if let [flag, others @ ..] = flags {
            let [if_false, if_true] = [0, 1].map(|truth| {
                given.insert(*flag, self.b.constant(self.plan.vector(Scalar::Bool), truth));
                self.transitions(automaton, others, given)
            });
            let flag = self.vector(*flag);
            return self.b.select(flag, if_true, if_false);
        }
        let (flat, ty) = (self.plan.analysis.flat, self.plan.vector(Scalar::integer(self.plan.lane_size(), false)));
        let mut table = self.b.constant(ty, 0);
        for state in 0..automaton.states() {
            let assume = |digit: &Digit| {
                let before = flat.cells[digit.cell].before;
                let ty = self.plan.holder(flat.function[before].ty.scalar);
                (before, self.b.integer(ty, digit.least + i128::from(digit.of(state))))
            };
            let mut known = given.clone();
            known.extend(automaton.digits.iter().map(assume));
            let next =
                self.encode(automaton, |this, cell| this.assuming(flat.cells[cell].after, automaton, &mut known));
            // From a state that no run reaches, the next may be anything.
            let next = self.b.binary_with(And, next, self.plan.lane_size() - 1);
            let placed = self.b.binary_with(ShiftLeft, next, 8 * state);
            table = self.b.binary(Or, table, placed);
        }
        table
    }

    /// The state in which the cells have these values.
    fn encode(&mut self, automaton: &Automaton, mut value: impl FnMut(&mut Self, usize) -> Value) -> Value {
        let ty = self.plan.vector(Scalar::integer(self.plan.lane_size(), false));
        automaton.digits.iter().fold(self.b.constant(ty, 0), |state, digit| {
            let value = value(self, digit.cell);
            let number = self.b.convert(value, ty.scalar);
            let counted = self.b.binary_with(SubWrap, number, digit.least);
            let weighted = self.b.binary_with(MulWrap, counted, digit.weight);
            self.b.binary(AddWrap, state, weighted)
        })
    }

    fn decode(&mut self, automaton: &Automaton, digit: &Digit, state: Value) -> Value {
        let flat = self.plan.analysis.flat;
        let counted = if automaton.digits.len() == 1 {
            state
        } else {
            let digits = (0..automaton.states()).map(|state| u64::from(digit.of(state)) << (8 * state)).sum::<u64>();
            let table = self.b.integer(self.b.ty(state), digits);
            let found = self.look_up_bytes(table, state);
            self.b.binary_with(And, found, 0xff)
        };
        let number = self.b.binary_with(AddWrap, counted, digit.least);
        self.b.convert_or_test(number, self.plan.holder(flat.function[flat.cells[digit.cell].before].ty.scalar).scalar)
    }

    /// A value of the machine where its cells are `known`, without its checks.
    fn assuming(&mut self, value: Value, automaton: &Automaton, known: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&vector) = known.get(&value) {
            return vector;
        }
        if !automaton.cycle[value] {
            return self.vector(value);
        }
        let args = &self.plan.analysis.flat.function[value].args;
        let operands: Args = args.iter().map(|&arg| self.assuming(arg, automaton, known)).collect();
        let vector = self.compute(value, &operands);
        known.insert(value, vector);
        vector
    }

    /// For each byte of `indices`, the byte that it names in the same lane of `tables`.
    fn look_up_bytes(&mut self, tables: Value, indices: Value) -> Value {
        let (ty, size) = (self.b.ty(tables), self.plan.lane_size());
        let starts = self.constants(ty, |lane| u64::from(lane * size % 16) * 0x0101_0101_0101_0101);
        let indices = self.b.binary(Or, indices, starts);
        let bytes = Type { scalar: Scalar::U8, lanes: ty.size() as u8 };
        let [tables, indices] = [tables, indices].map(|lanes| self.b.build(Op::Bitcast, bytes, &[lanes]));
        let found = self.b.build(Op::Permute, bytes, &[tables, indices]);
        self.b.build(Op::Bitcast, ty, &[found])
    }
}

/// Whether the value, or anything that the step computes from it, can fault.
fn is_checked(flat: &FlatStep, value: Value) -> bool {
    let mut derived = FxHashSet::from_iter([value]);
    for &inst in flat.insts() {
        if flat.function[inst].args.iter().any(|arg| derived.contains(arg)) {
            derived.insert(inst);
        }
    }
    derived.iter().any(|&inst| flat.function[inst].can_fault())
}
