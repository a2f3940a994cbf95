//! What is known of values along one path through a function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::l0::analysis::Interval;
use crate::l0::{Block, Edge, Function, Op, Terminator, Value};
use crate::opt::edit::evaluate;
use crate::opt::manager::Facts;
use crate::scalar::{BinaryOp, Bits, Comparison, UnaryOp};

/// How many dominators back the branches that lead to a path are remembered.
const MAX_DOMINATORS: usize = 6;

pub struct Knowledge<'a> {
    function: &'a Function,
    facts: &'a Facts,
    /// The conditions of the branches that led to the path.
    conditions: SmallVec<[(Value, bool); 8]>,
    /// What the path's parameters and instructions come to.
    meanings: FxHashMap<Value, Meaning>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Constant(Bits),
    /// A value of which no more is known here than anywhere.
    Same(Value),
}

impl<'a> Knowledge<'a> {
    pub fn new(function: &'a Function, facts: &'a Facts) -> Self {
        Knowledge { function, facts, conditions: SmallVec::new(), meanings: FxHashMap::default() }
    }

    /// Forgets the last path, and begins one at an edge.
    pub fn start(&mut self, from: Block, side: usize) {
        self.meanings.clear();
        self.conditions.clear();
        self.learn(from, side == 0);
        let facts = self.facts;
        for block in facts.dominators().from(from).take(MAX_DOMINATORS) {
            if let &[parent] = &facts.cfg().predecessors[block][..] {
                self.learn(parent, self.function[parent].terminator.edges()[0].target == block);
            }
        }
    }

    fn learn(&mut self, branch: Block, truth: bool) {
        if let Terminator::Branch { condition, .. } = self.function[branch].terminator {
            self.conditions.push((condition, truth));
        }
    }

    /// Goes along an edge and through its target. Gives the number of instructions there that still have to run.
    pub fn pass(&mut self, edge: &Edge) -> usize {
        let block = &self.function[edge.target];
        for (&param, &arg) in block.params.iter().zip(&edge.args) {
            self.meanings.insert(param, self.meaning(arg));
        }
        let mut left = 0;
        for &inst in block.insts.iter().filter(|&&inst| !self.function[inst].is_marker()) {
            match self.fold(inst) {
                Some(bits) => _ = self.meanings.insert(inst, Meaning::Constant(bits)),
                None => left += 1,
            }
        }
        left
    }

    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.constant(condition).map(|bits| bits != 0)
    }

    fn meaning(&self, value: Value) -> Meaning {
        let constant = self.function.as_constant(value).map(Meaning::Constant);
        constant.or_else(|| self.meanings.get(&value).copied()).unwrap_or(Meaning::Same(value))
    }

    fn constant(&self, value: Value) -> Option<Bits> {
        match self.meaning(value) {
            Meaning::Constant(bits) => Some(bits),
            Meaning::Same(value) => {
                let direct = self.conditions.iter().find(|&&(condition, _)| condition == value);
                direct.map(|&(_, truth)| truth).or_else(|| self.implied(value)).map(Bits::from)
            }
        }
    }

    /// What an instruction on the path gives, if that is a constant.
    fn fold(&self, value: Value) -> Option<Bits> {
        let inst = &self.function[value];
        if !matches!(inst.op, Op::Compare(_) | Op::Binary(_) | Op::Unary(UnaryOp::Not) | Op::Convert) {
            return None;
        }
        match (inst.op, [0, 1].map(|position| inst.args.get(position).map_or(Some(0), |&arg| self.constant(arg)))) {
            _ if inst.has_precondition() => None,
            (_, [Some(a), Some(b)]) => evaluate(self.function, value, [a, b, 0]),
            (Op::Binary(BinaryOp::And), operands) if operands.contains(&Some(0)) => Some(0),
            _ => self.implied(value).map(Bits::from),
        }
    }

    /// The answer to a comparison, if the branches that led here asked the same or bounded its left side.
    fn implied(&self, value: Value) -> Option<bool> {
        let function = self.function;
        let (comparison, left, right) = function.as_comparison(value)?;
        let plain = |value: Value| match self.meanings.get(&value) {
            Some(&Meaning::Same(other)) => other,
            _ => value,
        };
        let (left, right, ty) = (plain(left), plain(right), function[left].ty.scalar);
        let mut range = Interval::of(ty);
        for &(condition, truth) in &self.conditions {
            let Some((asked, _, bound)) = function.as_comparison(condition).filter(|asked| asked.1 == left) else {
                continue;
            };
            let is_opposite =
                asked == comparison.negated() && (!ty.is_float() || matches!(asked, Comparison::Eq | Comparison::Ne));
            if bound == right && (asked == comparison || is_opposite) {
                return Some(truth != is_opposite);
            }
            if let Some(bound) = function.as_integer(bound) {
                range = range.given(asked.with_truth(truth), Interval::exactly(bound), ty);
            }
        }
        range.compare(comparison, Interval::exactly(function.as_integer(right)?))
    }
}
