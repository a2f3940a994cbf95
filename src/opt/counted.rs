//! Recognises loops that count, in SSA form. The verifier has its own test, for counters in memory.

use crate::l0::analysis::Interval;
use crate::l0::analysis::{Cfg, Loop};
use crate::l0::{Block, Function, Op, Terminator};
use crate::scalar::{BinaryOp, Comparison};

/// How a loop counts, if its header leaves it once a parameter has gone in equal strides from a constant to a constant.
#[derive(Clone, Copy)]
pub struct Count {
    /// The block that enters the loop.
    pub outside: Block,
    /// The counter's, among the header's parameters.
    pub position: usize,
    pub stride: i128,
    pub iterations: usize,
    /// The values that the header sees.
    pub range: Interval,
}

impl Count {
    pub fn of(function: &Function, cfg: &Cfg, found: &Loop) -> Option<Count> {
        let header = &function[found.header];
        let Terminator::Branch { condition, edges, .. } = &header.terminator else { return None };
        let (comparison, counter, end) = function.as_comparison(*condition)?;
        let position = header.params.iter().position(|&param| param == counter)?;
        let &[outside, latch] = &cfg.predecessors[found.header][..] else { return None };
        let passed = |from: Block| function[from].terminator.edges().iter().find(|edge| edge.target == found.header);
        let (first, next) = (passed(outside)?.args[position], &function[passed(latch)?.args[position]]);
        let leaves = found.blocks.contains(&edges[0].target) && !found.blocks.contains(&edges[1].target);
        if !leaves || next.op != Op::Binary(BinaryOp::AddWrap) || next.args[0] != counter {
            return None;
        }
        let ty = function[counter].ty.scalar;
        let stride = match comparison {
            Comparison::Lt => function.as_integer(next.args[1]).filter(|&stride| stride > 0)?,
            Comparison::Ne if function.as_constant(next.args[1]) == Some(ty.wrap(!0)) => -1,
            _ => return None,
        };
        let (first, end) = (function.as_integer(first)?, function.as_integer(end)?);
        let distance = end - first;
        let iterations =
            usize::try_from(distance / stride).ok().filter(|&iterations| iterations > 0 && distance % stride == 0)?;
        Some(Count {
            outside,
            position,
            stride,
            iterations,
            range: Interval::exactly(first).hull(Interval::exactly(end)),
        })
    }
}
