//! What a step does to a scanned cell. Two updates in a row are again one, so the lanes can compose those of all
//! earlier lanes in a few doubling rounds.

use rustc_hash::FxHashMap;

use super::vector_loop::VectorLoop;
use crate::l0::{Op, Value};
use crate::opt::edit::identity;
use crate::opt::vector::classify::Scan;
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Comparison, Scalar};

/// In the lanes that `keep` it, the cell is multiplied by `factor` and combined with `operand`. In the others it
/// becomes `operand`.
#[derive(Clone, Copy)]
pub struct Update {
    pub operand: Value,
    pub keeps: Value,
    pub factor: Option<Value>,
}

impl VectorLoop<'_, '_, '_> {
    pub fn neutral(&mut self, op: Option<BinaryOp>, scalar: Scalar) -> Value {
        self.b.constant(self.plan.vector(scalar), op.and_then(|op| identity(op, scalar)).unwrap_or(0))
    }

    /// The update that only combines.
    pub fn combining(&mut self, operand: Value) -> Update {
        Update { operand, keeps: self.b.constant(self.plan.vector(Scalar::Bool), 1), factor: None }
    }

    pub fn only_combines(&self, update: Update) -> bool {
        update.factor.is_none() && self.b.function.as_constant(update.keeps) == Some(1)
    }

    /// How a value follows from the cell of its cycle.
    pub fn update(&mut self, value: Value, scan: &Scan, known: &mut FxHashMap<Value, Update>) -> Update {
        if let Some(&update) = known.get(&value) {
            return update;
        }
        let inst = &self.plan.analysis.flat.function[value];
        let ty = self.plan.holder(inst.ty.scalar);
        let update = match (inst.op, &inst.args[..]) {
            // Where there are factors, one of zero forgets the cell.
            _ if !scan.cycle[value] => Update {
                operand: self.vector(value),
                keeps: self.b.constant(ty.with(Scalar::Bool), scan.scales.into()),
                factor: scan.scales.then(|| self.b.constant(ty, 0)),
            },
            (Op::Select, &[condition, x, y]) => {
                let (condition, [x, y]) = (self.vector(condition), [x, y].map(|side| self.update(side, scan, known)));
                Update {
                    operand: self.b.select(condition, x.operand, y.operand),
                    keeps: self.b.select(condition, x.keeps, y.keeps),
                    factor: x.factor.zip(y.factor).map(|(x, y)| self.b.select(condition, x, y)),
                }
            }
            (Op::Binary(op), &[x, y]) => {
                let (earlier, other) = if scan.cycle[x] { (x, y) } else { (y, x) };
                let (earlier, other) = (self.update(earlier, scan, known), self.vector(other));
                let op = op.wrapping();
                let factor = earlier.factor.map(|factor| match op {
                    MulWrap | ShiftLeft => self.b.binary(op, factor, other),
                    _ => factor,
                });
                let is_modulus = op == And && scan.mask.is_some();
                let operand = if is_modulus { earlier.operand } else { self.b.binary(op, earlier.operand, other) };
                Update { operand, factor, ..earlier }
            }
            _ => {
                let neutral = self.neutral(scan.op, ty.scalar);
                Update { factor: scan.scales.then(|| self.b.constant(ty, 1)), ..self.combining(neutral) }
            }
        };
        known.insert(value, update);
        update
    }

    pub fn apply(&mut self, op: Option<BinaryOp>, earlier: Value, update: Update) -> Value {
        let scaled = update.factor.map_or(earlier, |factor| self.b.binary(MulWrap, earlier, factor));
        let combined = op.map_or(scaled, |op| self.b.binary(op, scaled, update.operand));
        self.b.select(update.keeps, combined, update.operand)
    }

    /// The distances of the doubling rounds.
    pub fn rounds(&self) -> impl Iterator<Item = u32> + use<> {
        (0..self.plan.lanes.ilog2()).map(|round| 1 << round)
    }

    /// For each lane, the update of all lanes up to it.
    pub fn compose(&mut self, op: Option<BinaryOp>, mut update: Update) -> Update {
        let neutral = self.neutral(op, self.b.ty(update.operand).scalar);
        let resets = self.b.not(update.keeps);
        let mut resets = self.as_lanes(resets);
        let none = self.b.constant(self.b.ty(resets), 0);
        for distance in self.rounds() {
            let earlier = self.shift_in(neutral, update.operand, distance);
            let earlier_resets = self.shift_in(none, resets, distance);
            resets = self.b.binary(Or, resets, earlier_resets);
            update = Update {
                operand: self.apply(op, earlier, update),
                keeps: self.b.compare_with(Comparison::Eq, resets, 0),
                factor: update.factor.map(|factor| {
                    let one = self.b.constant(self.b.ty(factor), 1);
                    let earlier = self.shift_in(one, factor, distance);
                    self.b.binary(MulWrap, earlier, factor)
                }),
            };
        }
        update
    }
}
