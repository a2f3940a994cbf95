//! The back as a step of its own.

use super::Split;
use super::early::Time;
use super::front::keep_cells;
use crate::l0::{Address, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::opt::edit::{self, Builder, Replacements};
use crate::opt::manager::{Context, Facts};
use crate::opt::{dce, gvn};
use crate::scalar::{BinaryOp, Scalar};

impl Split<'_> {
    /// It counts its steps in the cell `position`. `fetch` loads the export with some index, given that count.
    pub fn back(
        &self,
        position: Address,
        fetch: impl Fn(&mut Builder, usize, Value) -> Value,
        context: &mut Context,
    ) -> Function {
        let (survey, early, step) = (&self.survey, &self.early, self.survey.step);
        let (mut back, mut replacements) = (step.clone(), Replacements::default());
        keep_cells(&mut back, |before| early.times[before] != Time::Early);
        back.carried.push(position);
        let count = back.add_param(Block::ENTRY, Type::U64);
        let b = &mut Builder::new(&mut back);
        for &block in &survey.facts.cfg().order {
            b.block = block;
            b.function[block].insts.clear();
            for &value in step[block].params.iter().chain(&step[block].insts) {
                b.origin = if step[value].op == Op::Param { step[block].origin } else { step[value].origin };
                match self.exported().iter().position(|&exported| exported == value) {
                    Some(index) => replacements.set(value, fetch(b, index, count)),
                    // Only dead code can use the front's cells.
                    None if step.carried_params().contains(&value) && early.times[value] == Time::Early => {
                        replacements.set(value, b.function.create(Op::Undefined, step[value].ty, &[], b.origin))
                    }
                    None if step[value].op == Op::Param => {}
                    None if !early.is_early(value) => b.keep(value),
                    None => keep_unchecked(b, value),
                }
            }
            match (&step[block].terminator, survey.post_dominators.parent(block)) {
                (Terminator::Branch { .. }, Some(meeting)) if !self.exports.keeps_branch[block] => {
                    let args = step[meeting]
                        .params
                        .iter()
                        .map(|&param| b.function.create(Op::Undefined, step[param].ty, &[], b.origin));
                    b.function[block].terminator = Terminator::Jump(Edge { target: meeting, args: args.collect() });
                }
                (Terminator::Return(_), _) => {
                    let next = b.binary_with(BinaryOp::AddWrap, count, 1);
                    if let Terminator::Return(afters) = &mut b.function[block].terminator {
                        afters.push(next);
                    }
                }
                _ => {}
            }
        }
        replacements.apply(&mut back);
        edit::drop_unreachable(&mut back);
        let mut facts = Facts::default();
        for pass in [&dce::PASS, &gvn::PASS] {
            pass.apply(&mut back, &mut facts, context);
        }
        back
    }
}

/// The front has made an early instruction's check or store.
fn keep_unchecked(b: &mut Builder, value: Value) {
    let inst = &b.function[value];
    b.function[value].op = match inst.op {
        Op::Guard(_) | Op::Store(_) => return,
        Op::Index(length) => {
            let index = inst.args[0];
            let wide = b.convert(index, Scalar::U64);
            b.function[value].args[0] = wide;
            Op::Within(length)
        }
        Op::Binary(op) if inst.can_fault() => Op::Binary(op.wrapping()),
        op => op,
    };
    b.keep(value);
}
