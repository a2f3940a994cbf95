//! Recognises loops that count, in SSA form. The verifier has its own test, for counters in memory.

use index_vec::IndexVec;

use crate::l0::analysis::Interval;
use crate::l0::analysis::{Cfg, Loop};
use crate::l0::{Block, Function, Op, Terminator, Value};
use crate::scalar::{BinaryOp, Comparison};

/// The most values that are read to bound a loop.
const MAX_SOURCES: usize = 128;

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

/// A loop whose header leaves it by comparing a parameter with a constant, and which adds a constant to that.
struct Counter {
    outside: Block,
    position: usize,
    stride: i128,
    first: Value,
    end: i128,
}

impl Counter {
    fn of(function: &Function, cfg: &Cfg, found: &Loop) -> Option<Counter> {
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
        Some(Counter { outside, position, stride, first, end: function.as_integer(end)? })
    }
}

impl Count {
    pub fn of(function: &Function, cfg: &Cfg, found: &Loop) -> Option<Count> {
        let Counter { outside, position, stride, first, end } = Counter::of(function, cfg, found)?;
        let first = function.as_integer(first)?;
        let distance = end - first;
        let iterations =
            usize::try_from(distance / stride).ok().filter(|&count| count > 0 && distance % stride == 0)?;
        let range = Interval::exactly(first).hull(Interval::exactly(end));
        Some(Count { outside, position, stride, iterations, range })
    }
}

/// The most iterations of a loop that counts down from a number that differs by the way taken to it, as the loop that
/// delivers the messages in a queue does. `homes` has the block that defines each value.
pub fn bound(function: &Function, cfg: &Cfg, homes: &IndexVec<Value, Option<Block>>, found: &Loop) -> Option<usize> {
    let Counter { first, end, .. } = Counter::of(function, cfg, found).filter(|counter| counter.stride == -1)?;
    let range = across_joins(function, cfg, homes, first, &mut { MAX_SOURCES })?;
    usize::try_from(range.high - end).ok().filter(|_| range.low >= end)
}

/// The interval of a number that is made of constants, sums and joins. It reads at most `budget` values.
fn across_joins(
    function: &Function,
    cfg: &Cfg,
    homes: &IndexVec<Value, Option<Block>>,
    value: Value,
    budget: &mut usize,
) -> Option<Interval> {
    *budget = budget.checked_sub(1)?;
    let (mut of, ty) = (|value| across_joins(function, cfg, homes, value, budget), function[value].ty.scalar);
    match (function[value].op, &function[value].args[..]) {
        (Op::Binary(op @ BinaryOp::AddWrap), &[x, y]) => Some(of(x)?.apply(op, of(y)?, ty).wrapped(ty)),
        (Op::Param, _) => {
            let join = homes[value].filter(|&join| !cfg.is_loop_header(join))?;
            let position = function[join].params.iter().position(|&param| param == value)?;
            let edges = cfg.predecessors[join].iter().flat_map(|&from| function[from].terminator.edges());
            edges
                .filter(|edge| edge.target == join)
                .map(|edge| of(edge.args[position]))
                .reduce(|a, b| Some(a?.hull(b?)))?
        }
        _ => function.as_integer(value).map(Interval::exactly),
    }
}
