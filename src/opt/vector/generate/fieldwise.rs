//! Records that need not be taken apart: each field comes from the input's field in the same place, through
//! operations with invariants. Fields that lack an operation get it with an operand that changes nothing.

use super::vector_loop::VectorLoop;
use crate::l0::{Op, Value};
use crate::opt::abi::Port;
use crate::opt::edit::identity;
use crate::opt::vector::producer::Producer;
use crate::scalar::BinaryOp;

/// The operations that make a field, the last first, each with its invariant operand.
type Chain = Vec<(BinaryOp, Value)>;

impl VectorLoop<'_, '_, '_> {
    /// The vectors that hold this iteration's records, if they can be had in place.
    pub fn fieldwise_rows(&mut self, port: &Port, emits: &[Value]) -> Option<Vec<Value>> {
        let (shared, function) = (self.chunk.shared, &self.plan.analysis.flat.function);
        let (input, &[emit]) = (shared.abi.input?, emits) else { return None };
        let (&condition, fields) = function[emit].args.split_first()?;
        let scalar = function[fields[0]].ty.scalar;
        let is_uniform = fields.iter().all(|&field| function[field].ty.scalar == scalar)
            && scalar.size() == self.plan.lane_size()
            && scalar.size() == self.plan.word(port.stream).size();
        if !is_uniform
            || fields.len() == 1
            || function.as_constant(condition) != Some(1)
            || input.stream.size != port.stream.size
        {
            return None;
        }
        let mut chains: Vec<Chain> =
            (0..).zip(fields).map(|(index, &field)| self.chain(field, index * scalar.size())).collect::<Option<_>>()?;

        let (ty, lanes) = (self.plan.vector(scalar), self.plan.lanes as usize);
        let mut rows: Vec<Value> = (0..fields.len() as u32)
            .map(|row| self.b.load(ty, input.region.at(row * ty.size()), self.record))
            .collect();
        while let Some(&(op, _)) = chains.iter().max_by_key(|chain| chain.len())?.last() {
            let neutral = self.b.constant(scalar, identity(op, scalar)?);
            let operand = |chain: &mut Chain| {
                chain.pop_if(|(own, _)| *own == op).map_or(neutral, |(_, operand)| shared.invariant(self.b, operand))
            };
            let operands: Vec<Value> = chains.iter_mut().map(operand).collect();
            for (index, row) in rows.iter_mut().enumerate() {
                let rotated: Vec<Value> =
                    (0..lanes).map(|lane| operands[(index * lanes + lane) % operands.len()]).collect();
                let operand = self.ahead(|this| this.b.push(Op::Pack, ty, &rotated));
                *row = self.b.binary(op, *row, operand);
            }
        }
        Some(rows.into_iter().map(|row| self.b.bitcast(row, scalar.unsigned())).collect())
    }

    fn chain(&self, mut value: Value, offset: u32) -> Option<Chain> {
        let (analysis, mut chain) = (self.plan.analysis, Chain::new());
        while analysis.producers[value] != Producer::Field(offset) {
            let inst = &analysis.flat.function[value];
            let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..]) else { return None };
            let swaps = analysis.producers[x] == Producer::Invariant && op.is_commutative(inst.ty.scalar);
            let (varying, operand) = if swaps { (y, x) } else { (x, y) };
            if inst.can_fault() || inst.has_precondition() || analysis.producers[operand] != Producer::Invariant {
                return None;
            }
            chain.push((op, operand));
            value = varying;
        }
        Some(chain)
    }
}
