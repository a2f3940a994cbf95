//! Running values as prefix scans, or as reductions where nothing reads them before the end.

use rustc_hash::FxHashMap;

use super::pending::Reduction;
use super::update::Update;
use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::analysis::Interval;
use crate::l0::{Args, Bias, Op, Type, Value};
use crate::opt::vector::classify::Scan;
use crate::opt::vector::flow::{ValueSet, members};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Comparison;

impl VectorLoop<'_, '_, '_> {
    /// A scanned cell before each step.
    pub fn scan_cell(&mut self, index: usize, scan: &Scan) -> Value {
        let (flat, cycle) = (self.plan.analysis.flat, &scan.cycle);
        let (cell, function) = (flat.cells[index], &flat.function);
        let scalar = function[cell.before].ty.scalar;
        self.b.origin = function[cell.after].origin;
        let update = self.update(cell.after, scan, &mut FxHashMap::default());
        let is_plain = scan.is_plain();
        let is_safe =
            !members(cycle).any(|value| function[value].can_fault()) || is_plain && self.require_headroom(index, cycle);

        // Floats would change places, and the first of two zeros must win.
        if let Some(op) = scan.op
            && is_safe
            && scan.is_reduction()
            && !scalar.is_float()
            && self.only_combines(update)
        {
            let partial = self.carry(|this| this.neutral(Some(op), this.b.ty(update.operand).scalar));
            let next = self.b.binary(op, partial, update.operand);
            self.pass_on(partial, next);
            if self.plan.stops() {
                self.reductions.push(Reduction { cell: index, op, earlier: partial, total: next });
            } else {
                self.results.push((index, LastValue::Reduced(op, next)));
            }
            members(cycle).for_each(|unread| _ = self.vectors.insert(unread, next));
            return next;
        }
        let is_nan_test = |condition: Value| matches!(&function[condition].args[..], [x, y] if x == y);
        let mut selects = members(cycle).map(|value| &function[value].args).filter(|args| args.len() == 3);
        let is_erratic = self.chunk.shared.erratic.contains(&function[cell.after].origin);
        let seldom_moves = !is_erratic && selects.all(|args| cycle[args[1]] && cycle[args[2]] || is_nan_test(args[0]));
        let [before, after, last] = self
            .run_updates(index, scan.op, update, seldom_moves || scan.op.is_none() && !is_erratic)
            .map(|vector| match scan.mask {
                Some(mask) => self.b.binary_with(And, vector, mask),
                None => self.wrap(vector, scalar),
            });
        self.results.push((index, LastValue::Lane(last, self.plan.lanes - 1)));
        self.vectors.insert(cell.before, before);
        if self.plan.stops() {
            self.store_trail(index, 0, before);
        }
        // The scan has the last operation's result, so that at most its check is left to do.
        let is_checked = function[cell.after].can_fault() && !is_safe;
        let shows_overflow = is_plain && scalar.size() == self.plan.lane_size();
        if is_checked && shows_overflow {
            let operands: Args = function[cell.after].args.iter().map(|&arg| self.vector(arg)).collect();
            self.check(cell.after, &operands, after);
        }
        if !is_checked || shows_overflow {
            self.vectors.insert(cell.after, after);
        }
        before
    }

    /// The cell before and after each step, and after the last one in every lane.
    fn run_updates(&mut self, index: usize, op: Option<BinaryOp>, update: Update, is_regular: bool) -> [Value; 3] {
        let carried = self.carry(|this| this.initial(index));
        let results = match op {
            // A running extreme seldom moves, and while it does not there is nothing to scan.
            Some(op @ (Min | Max | Lesser | Greater)) if is_regular => {
                let comparison = if matches!(op, Min | Lesser) { Comparison::Lt } else { Comparison::Gt };
                let (beyond, resets) = (self.b.compare(comparison, update.operand, carried), self.b.not(update.keeps));
                let moves = self.b.binary(Or, beyond, resets);
                let moves = self.b.any(moves);
                let (join, results) = self.b.open_if(moves, Bias::Unlikely, &[carried; 2]);
                let [_, after, last] = self.scan(Some(op), carried, update);
                self.b.jump(join, &[after, last]);
                self.b.block = join;
                [self.shift_in(carried, results[0], 1), results[0], results[1]]
            }
            // In a large step, a value is mostly held in all lanes or in none.
            None if is_regular && self.plan.stops() => {
                let bits = self.b.build(Op::MaskBits, Type::U32, &[update.keeps]);
                let carried_over = self.b.binary_with(AddWrap, bits, 1);
                let middle_bits = self.b.binary_with(And, carried_over, (1 << self.plan.lanes) - 2);
                let (is_mixed, alike) =
                    (self.b.compare_with(Comparison::Ne, middle_bits, 0), self.apply(op, carried, update));
                let (join, after) = self.b.open_if(is_mixed, Bias::Unlikely, &[alike]);
                let [_, scanned, _] = self.scan(op, carried, update);
                self.b.jump(join, &[scanned]);
                self.b.block = join;
                [self.shift_in(carried, after[0], 1), after[0], self.last_lane(after[0])]
            }
            _ => self.scan(op, carried, update),
        };
        self.pass_on(carried, results[2]);
        results
    }

    /// Like `run_updates`, from a cell that is `carried` at first.
    fn scan(&mut self, op: Option<BinaryOp>, carried: Value, update: Update) -> [Value; 3] {
        let composed = self.compose(op, update);
        let after = self.apply(op, carried, composed);
        let before = match op {
            Some(AddWrap) if self.only_combines(update) => self.b.binary(SubWrap, after, update.operand),
            _ => self.shift_in(carried, after, 1),
        };
        // Where it can, the next turn waits for one operation and not for a shuffle too.
        let last = if self.only_combines(update) {
            let operand = self.last_lane(composed.operand);
            self.apply(op, carried, Update { operand, ..composed })
        } else {
            self.last_lane(after)
        };
        [before, after, last]
    }

    /// Replaces the checks of a sum whose terms are small by one that it starts the chunk far from its type's ends.
    pub fn require_headroom(&mut self, index: usize, cycle: &ValueSet) -> bool {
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
