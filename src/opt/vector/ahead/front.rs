//! The front as a step of its own.

use super::Split;
use super::early::Time;
use crate::l0::{Args, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::opt::edit;

impl Split<'_> {
    /// It has a `Nop` with each exported value as its operand, and those are given in the same order.
    pub fn front(&self) -> (Function, Vec<Value>) {
        let (survey, early, step) = (&self.survey, &self.early, self.survey.step);
        let mut front = step.clone();
        let markers: Vec<Value> = self
            .exported()
            .iter()
            .map(|&value| front.create(Op::Nop, Type::NONE, &[value], step[value].origin))
            .collect();
        front.blocks.iter_mut().for_each(|block| block.insts.clear());
        for &block in &survey.facts.cfg().order {
            // What is early in a block that may not run is harmless, and runs as if it did.
            let mut above = survey.facts.dominators().from(block);
            let home = above.find(|&block| early.is_steered_early[block]).expect("the entry always runs");
            front[home].insts.extend(step[block].insts.iter().filter(|&&inst| early.is_early(inst)));
            let is_here = |value: &Value| step[block].insts.contains(value) || step[block].params.contains(value);
            front[home].insts.extend(
                self.exported().iter().zip(&markers).filter(|(value, _)| is_here(value)).map(|(_, marker)| marker),
            );

            if let Some(meeting) = survey.post_dominators.parent(block).filter(|_| !early.leaves_early(survey, block)) {
                front[block].terminator =
                    Terminator::Jump(Edge { target: meeting, args: step[meeting].params[..].into() });
            }
            let mut terminator = front[block].terminator.take();
            for edge in terminator.edges_mut() {
                let late =
                    edge.args.iter_mut().zip(&step[edge.target].params).filter(|(_, param)| !early.is_early(**param));
                late.for_each(|(arg, &param)| *arg = front.constant(step[param].ty, 0));
            }
            front[block].terminator = terminator;
        }
        keep_cells(&mut front, |before| early.times[before] != Time::Late);
        front.promoted.clone_from(&front.carried);
        edit::drop_unreachable(&mut front);
        (front, markers)
    }
}

/// Leaves a step only the cells whose parameters `keeps` picks.
pub fn keep_cells(step: &mut Function, keeps: impl Fn(Value) -> bool) {
    let kept: Vec<usize> = (0..step.carried.len()).filter(|&cell| keeps(step.carried_params()[cell])).collect();
    step.carried = kept.iter().map(|&cell| step.carried[cell]).collect();
    let params = &mut step[Block::ENTRY].params;
    *params = [params[0]].into_iter().chain(kept.iter().map(|&cell| params[cell + 1])).collect();
    for block in &mut step.blocks {
        if let Terminator::Return(afters) = &mut block.terminator {
            *afters = kept.iter().map(|&cell| afters[cell]).collect::<Args>();
        }
    }
}
