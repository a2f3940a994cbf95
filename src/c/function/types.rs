//! The C type of each value. To L0 a pointer is a `u64`, so pointers are found by following them from `io`.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::c::expression::CType;
use crate::c::members::Tree;
use crate::l0::analysis::Cfg;
use crate::l0::{Block, Function, Home, Op, RegionId, Regions, Value};
use crate::scalar::BinaryOp::*;

pub struct Types {
    pub of: IndexVec<Value, CType>,
    /// The locals that hold a pointer.
    pub pointers: FxHashMap<RegionId, CType>,
}

impl Types {
    pub fn infer(function: &Function, cfg: &Cfg, parameters: &[CType], regions: &Regions, io: &Tree) -> Types {
        let of = function.values.iter().map(|inst| inst.ty.scalar.into()).collect();
        let mut types = Types { of, pointers: FxHashMap::default() };
        function[Block::ENTRY].params.iter().zip(parameters).for_each(|(&param, &ty)| types.of[param] = ty);
        while cfg.order.iter().fold(false, |changed, &block| types.visit(function, block, regions, io) | changed) {}
        types
    }

    /// Covers the values that have been added to the function since.
    pub fn extend(&mut self, function: &Function, regions: &Regions, io: &Tree) {
        for value in function.values.indices().skip(self.of.len()) {
            self.of.push(self.result(function, value, regions, io).unwrap_or(function[value].ty.scalar.into()));
        }
    }

    /// Returns whether it found a pointer that earlier code may use.
    fn visit(&mut self, function: &Function, block: Block, regions: &Regions, io: &Tree) -> bool {
        let mut changed = false;
        for &inst in &function[block].insts {
            match (function[inst].op, &function[inst].args[..]) {
                (Op::Store(address), &[value]) if self.of[value].is_pointer() => {
                    changed |= self.pointers.insert(address.region, self.of[value]).is_none();
                }
                _ => self.of[inst] = self.result(function, inst, regions, io).unwrap_or(self.of[inst]),
            }
        }
        for edge in function[block].terminator.edges() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                if self.of[arg].is_pointer() && !self.of[param].is_pointer() {
                    self.of[param] = self.of[arg];
                    changed = true;
                }
            }
        }
        changed
    }

    fn result(&self, function: &Function, inst: Value, regions: &Regions, io: &Tree) -> Option<CType> {
        let pointer = |value: Value| Some(self.of[value]).filter(|ty| ty.is_pointer());
        let is_size = |value: Value| self.of[value] == CType::Size;
        let is_small = |value, limit| function.as_integer(value).is_some_and(|number| (0..limit).contains(&number));
        match (function[inst].op, &function[inst].args[..]) {
            (Op::Load(address), _) if regions[address.region].home == Home::Io => {
                Some(io.path::<()>(address.offset, &[])?.1)
            }
            (Op::Load(address), _) => self.pointers.get(&address.region).copied(),
            (Op::Binary(SubWrap), &[_, b]) if pointer(b).is_some() => Some(CType::Size),
            (Op::Binary(AddWrap | SubWrap), &[a, b]) | (Op::Select, &[_, a, b]) => pointer(a).or(pointer(b)),
            (Op::Binary(Quotient), &[a, b]) if is_size(a) && is_small(b, 1 << 32) => Some(CType::Size),
            (Op::Binary(ShiftRight), &[a, b]) if is_size(a) && is_small(b, 32) => Some(CType::Size),
            (Op::Binary(Min), &[a, b]) if is_size(a) && is_size(b) => Some(CType::Size),
            _ => None,
        }
    }
}
