//! Running values as prefix scans.
//!
//! What a step does to such a cell is an [`Update`]. Two updates in a row are again one, so the lanes compose those of
//! all earlier lanes in a few doubling rounds.

use rustc_hash::FxHashMap;

use super::vector_loop::{Last, VectorLoop};
use crate::l0::{Args, Bias, Op, Value};
use crate::opt::edit::identity;
use crate::opt::ranges::Interval;
use crate::opt::vector::flow::{Set, members};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Comparison, Scalar};

/// In the lanes that `keep`, the cell is combined with `operand`. In the others it becomes that.
#[derive(Clone, Copy)]
struct Update {
    operand: Value,
    keeps: Value,
}

impl VectorLoop<'_, '_, '_> {
    /// A scanned cell before each step.
    pub fn scan_cell(&mut self, index: usize, op: Option<BinaryOp>, cycle: &Set) -> Value {
        let (flat, flow) = (self.plan.analysis.flat, &self.plan.analysis.flow);
        let (cell, function) = (flat.cells[index], &flat.function);
        let scalar = function[cell.before].ty.scalar;
        let origin = std::mem::replace(&mut self.b.origin, function[cell.after].origin);
        let update = self.update(cell.after, op, cycle, &mut FxHashMap::default());
        let is_safe = !members(cycle).any(|value| function[value].can_fault()) || self.require_headroom(index, cycle);
        let is_used =
            |value: Value| flow.users(value).iter().any(|&user| !cycle[user] && self.plan.phases[user].is_some());
        let is_read = members(cycle).any(is_used);
        let always_keeps = self.b.function.as_constant(update.keeps) == Some(1);

        let before = match op {
            // Floats would change places, and the first of two zeros must win.
            Some(op) if is_safe && !is_read && always_keeps && !scalar.is_float() => {
                let partial = self.carry(|this| this.neutral(Some(op), this.b.ty(update.operand).scalar));
                let next = self.b.binary(op, partial, update.operand);
                self.pass_on(partial, next);
                self.results.push((index, Last::Reduced(op, next)));
                // Nothing reads these.
                members(cycle).for_each(|value| _ = self.vectors.insert(value, next));
                next
            }
            _ => {
                let is_nan_test = |condition: Value| matches!(&function[condition].args[..], [x, y] if x == y);
                let mut selects = members(cycle).map(|value| &function[value].args).filter(|args| args.len() == 3);
                let seldom_resets = selects.all(|args| cycle[args[1]] && cycle[args[2]] || is_nan_test(args[0]));
                let [before, after] =
                    self.run_updates(index, op, update, seldom_resets).map(|vector| self.wrap(vector, scalar));
                self.vectors.insert(cell.before, before);
                // The last addition's result is there already, so only its check is left to do.
                if function[cell.after].can_fault() && scalar.size() == self.plan.lane_size() {
                    let operands: Args = function[cell.after].args.iter().map(|&arg| self.vector(arg)).collect();
                    self.check(cell.after, &operands, after);
                }
                if !function[cell.after].can_fault() || scalar.size() == self.plan.lane_size() || is_safe {
                    self.vectors.insert(cell.after, after);
                }
                before
            }
        };
        self.b.origin = origin;
        before
    }

    /// A bool cell before each step. A step leaves `if_false ^ (flag & (if_false ^ if_true))` in it.
    pub fn flag_cell(&mut self, index: usize, cycle: &Set) -> Value {
        let cell = self.plan.analysis.flat.cells[index];
        let [if_false, if_true] = [0, 1].map(|truth| {
            let assumed = self.b.constant(self.plan.vector(Scalar::Bool), truth);
            self.assuming(cell.after, cycle, &mut FxHashMap::from_iter([(cell.before, assumed)]))
        });
        let update = Update { operand: self.as_lanes(if_false), keeps: self.b.binary(Xor, if_false, if_true) };
        let [before, after] =
            self.run_updates(index, Some(Xor), update, false).map(|lanes| self.b.convert_or_test(lanes, Scalar::Bool));
        self.vectors.insert(cell.after, after);
        before
    }

    /// A value of a cycle where some of it is `known`, without its checks.
    fn assuming(&mut self, value: Value, cycle: &Set, known: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(vector) = known.get(&value).copied().or_else(|| (!cycle[value]).then(|| self.vector(value))) {
            return vector;
        }
        let args = &self.plan.analysis.flat.function[value].args;
        let operands: Args = args.iter().map(|&arg| self.assuming(arg, cycle, known)).collect();
        let vector = self.compute(value, &operands);
        known.insert(value, vector);
        vector
    }

    fn neutral(&mut self, op: Option<BinaryOp>, scalar: Scalar) -> Value {
        self.b.constant(self.plan.vector(scalar), op.and_then(|op| identity(op, scalar)).unwrap_or(0))
    }

    /// How a value follows from the cell of its cycle.
    fn update(
        &mut self,
        value: Value,
        op: Option<BinaryOp>,
        cycle: &Set,
        known: &mut FxHashMap<Value, Update>,
    ) -> Update {
        if let Some(&update) = known.get(&value) {
            return update;
        }
        let (inst, mask) = (&self.plan.analysis.flat.function[value], self.plan.vector(Scalar::Bool));
        let update = match (inst.op, &inst.args[..]) {
            _ if !cycle[value] => Update { operand: self.vector(value), keeps: self.b.constant(mask, 0) },
            (Op::Select, &[condition, x, y]) => {
                let (condition, [x, y]) =
                    (self.vector(condition), [x, y].map(|side| self.update(side, op, cycle, known)));
                Update {
                    operand: self.b.select(condition, x.operand, y.operand),
                    keeps: self.b.select(condition, x.keeps, y.keeps),
                }
            }
            (Op::Binary(own), &[x, y]) => {
                let (earlier, other) = if cycle[x] { (x, y) } else { (y, x) };
                let (earlier, other) = (self.update(earlier, op, cycle, known), self.vector(other));
                let own = if matches!(own, Sub | SubWrap) { SubWrap } else { op.unwrap_or(own) };
                Update { operand: self.b.binary(own, earlier.operand, other), ..earlier }
            }
            _ => Update {
                operand: self.neutral(op, self.plan.holder(inst.ty.scalar).scalar),
                keeps: self.b.constant(mask, 1),
            },
        };
        known.insert(value, update);
        update
    }

    fn apply(&mut self, op: Option<BinaryOp>, earlier: Value, update: Update) -> Value {
        let combined = op.map_or(earlier, |op| self.b.binary(op, earlier, update.operand));
        self.b.select(update.keeps, combined, update.operand)
    }

    /// For each lane, the update of all lanes up to it.
    fn compose(&mut self, op: Option<BinaryOp>, mut update: Update) -> Update {
        let neutral = self.neutral(op, self.b.ty(update.operand).scalar);
        let resets = self.b.not(update.keeps);
        let mut resets = self.as_lanes(resets);
        let none = self.b.constant(self.b.ty(resets), 0);
        for distance in (0..self.plan.lanes.ilog2()).map(|round| 1 << round) {
            let (earlier, earlier_resets) =
                (self.shift_in(neutral, update.operand, distance), self.shift_in(none, resets, distance));
            resets = self.b.binary(Or, resets, earlier_resets);
            update = Update {
                operand: self.apply(op, earlier, update),
                keeps: self.b.compare_with(Comparison::Eq, resets, 0),
            };
        }
        update
    }

    /// All lanes combined, in the last one.
    pub fn reduce(&mut self, op: BinaryOp, lanes: Value) -> Value {
        let keeps = self.b.constant(self.plan.vector(Scalar::Bool), 1);
        self.compose(Some(op), Update { operand: lanes, keeps }).operand
    }

    /// The cell before and after each step.
    fn run_updates(&mut self, index: usize, op: Option<BinaryOp>, update: Update, seldom_resets: bool) -> [Value; 2] {
        let carried = self.carry(|this| {
            let first = this.initial(index);
            this.as_lanes(first)
        });
        let results = match op {
            // A running extreme seldom moves, and while it does not there is nothing to scan.
            Some(op @ (Min | Max | Lesser | Greater)) if seldom_resets => {
                let beyond = self.b.compare(
                    if matches!(op, Min | Lesser) { Comparison::Lt } else { Comparison::Gt },
                    update.operand,
                    carried,
                );
                let resets = self.b.not(update.keeps);
                let moves = self.b.binary(Or, beyond, resets);
                let moves = self.any(moves);
                let (join, results) = self.b.open_if(moves, Bias::Unlikely, &[carried; 3]);
                let scanned = self.scan(Some(op), carried, update);
                self.b.jump(join, &scanned);
                self.b.block = join;
                [results[0], results[1], results[2]]
            }
            _ => self.scan(op, carried, update),
        };
        self.pass_on(carried, results[2]);
        self.results.push((index, Last::Lane(results[2])));
        [results[0], results[1]]
    }

    /// The cell before and after each step, and after the last in every lane, where it is `carried` at first.
    fn scan(&mut self, op: Option<BinaryOp>, carried: Value, update: Update) -> [Value; 3] {
        let (composed, last) = (self.compose(op, update), self.plan.lanes - 1);
        let after = self.apply(op, carried, composed);
        let always_keeps = self.b.function.as_constant(update.keeps) == Some(1);
        let before = match op {
            Some(AddWrap) if always_keeps => self.b.binary(SubWrap, after, update.operand),
            _ => self.shift_in(carried, after, 1),
        };
        // Where it can, the next turn waits for one operation and not for a shuffle too.
        let next = if always_keeps {
            let operand = self.b.shuffle(composed.operand, composed.operand, |_| last);
            self.apply(op, carried, Update { operand, ..composed })
        } else {
            self.b.shuffle(after, after, |_| last)
        };
        [before, after, next]
    }

    /// Replaces the checks of a sum whose terms are small by one that it starts the chunk far from its type's ends.
    fn require_headroom(&mut self, index: usize, cycle: &Set) -> bool {
        let flat = self.plan.analysis.flat;
        let scalar = flat.function[flat.cells[index].before].ty.scalar;
        let (mut drift, mut restarts) = (Interval::exactly(0), Interval::exactly(0));
        for inst in members(cycle).map(|value| &flat.function[value]) {
            for &outside in inst.args.iter().skip((inst.op == Op::Select).into()).filter(|&&arg| !cycle[arg]) {
                match inst.op {
                    Op::Binary(op) => drift = drift.apply(op, flat.range(outside).hull(Interval::exactly(0)), scalar),
                    _ => restarts = restarts.hull(flat.range(outside)),
                }
            }
        }
        let steps = i128::from(self.plan.chunk);
        let safe = Interval::new(scalar.least() - drift.low * steps, scalar.greatest() - drift.high * steps);
        if !restarts.is_within(safe) || safe.high < scalar.greatest() / 2 || safe.low > scalar.least() / 2 {
            return false;
        }
        self.checks.settled.extend(members(cycle));
        let is_near_end = self.ahead(|this| {
            let first = this.chunk.initial(this.b, index);
            let (low, high) = (
                this.b.compare_with(Comparison::Lt, first, safe.low),
                this.b.compare_with(Comparison::Gt, first, safe.high),
            );
            this.b.binary(Or, low, high)
        });
        self.checks.ahead.push(is_near_end);
        true
    }
}
