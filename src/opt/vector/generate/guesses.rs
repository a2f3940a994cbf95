//! Comparisons that are guessed, because the scans that they steer are also what they compare.
//!
//! An iteration takes each to go as it last went, runs the scans, and then makes the comparisons. If any lane was guessed
//! wrongly it runs again with those answers, which puts at least one more lane right. Turns earn credit and repeats
//! spend it, so that data which is guessed badly soon goes to the scalar loop.

use rustc_hash::FxHashMap;

use super::vector_loop::VectorLoop;
use crate::l0::{Args, Bias, Block, Edge, Op, Type, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Comparison, Scalar};

/// The credit that a repeat takes, and that a chunk starts with: one repeat to learn how things stand, and three more.
const REPEAT: i64 = 64;
const FIRST_CREDIT: i64 = 4 * REPEAT;

/// The way back to the start of an iteration, and the parameters that it changes.
pub struct Repeat {
    from: Block,
    changes: FxHashMap<Value, Value>,
}

impl VectorLoop<'_, '_, '_> {
    /// Gives each guessed comparison its mask, and goes on only once they are all right.
    pub fn settle_guesses(&mut self) -> Option<Repeat> {
        let (guessed, mask) = (&self.plan.analysis.guessed, self.plan.vector(Scalar::Bool));
        if guessed.is_empty() {
            return None;
        }
        let credit = self.carry(|this| this.b.integer(Scalar::I64, FIRST_CREDIT));
        let earned = self.b.binary_with(AddWrap, credit, (self.plan.spare_repeats * REPEAT as f32) as i64);
        self.pass_on(credit, earned);
        let guess = |&comparison: &Value| {
            let (lanes, habit) =
                (self.carry(|this| this.b.constant(mask, 0)), self.carry(|this| this.b.constant(mask, 0)));
            self.pass_on(lanes, habit);
            self.vectors.insert(comparison, lanes);
            (lanes, habit)
        };
        let guesses: Vec<(Value, Value)> = guessed.iter().map(guess).collect();

        let (mut wrong, mut answers) = (self.b.constant(mask, 0), Vec::new());
        for (&comparison, &(lanes, _)) in guessed.iter().zip(&guesses) {
            let args = &self.plan.analysis.flat.function[comparison].args;
            let operands: Args = args.iter().map(|&arg| self.vector(arg)).collect();
            let answer = self.compute(comparison, &operands);
            let differs = self.b.binary(Xor, answer, lanes);
            wrong = self.b.binary(Or, wrong, differs);
            answers.push(answer);
        }
        let (is_wrong, repeat) = (self.b.any(wrong), self.b.add_block("repeat"));
        self.b.leave_if(is_wrong, Edge::to(repeat), Bias::Unlikely);

        let settled = std::mem::replace(&mut self.b.block, repeat);
        let left = self.b.binary_with(SubWrap, credit, REPEAT);
        let is_spent = self.b.compare_with(Comparison::Lt, left, 0);
        self.b.give_up_if(is_spent);
        let mut changes = FxHashMap::from_iter([(credit, left)]);
        for ((lanes, habit), answer) in guesses.into_iter().zip(answers) {
            let bits = self.b.build(Op::MaskBits, Type::U32, &[answer]);
            let last = self.b.compare_with(Comparison::Ge, bits, 1 << (self.plan.lanes - 1));
            changes.extend([(lanes, answer), (habit, self.splat(last))]);
        }
        Some(Repeat { from: std::mem::replace(&mut self.b.block, settled), changes })
    }

    /// Ends the way back, once the header has all its parameters.
    pub fn go_back(&mut self, repeat: Repeat, header: Block) {
        let changed = |param: &Value| *repeat.changes.get(param).unwrap_or(param);
        let args: Args = self.b.function[header].params.iter().map(changed).collect();
        let here = std::mem::replace(&mut self.b.block, repeat.from);
        self.b.jump(header, &args);
        self.b.block = here;
    }
}
