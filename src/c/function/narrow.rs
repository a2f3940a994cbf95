//! Finds the integers that `int32_t` holds, such as a loop's counter and the indices made of it. A 32-bit processor
//! then spends one register on each, and their arithmetic needs no casts to keep it defined.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::structure::Skeleton;
use super::types::Types;
use crate::l0::analysis::Interval;
use crate::l0::{Block, Function, Op, Terminator, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar};

/// Gives the conversions and wrapping operations that never wrap in that type.
pub fn narrow(function: &Function, graph: &Skeleton, types: &mut Types) -> FxHashSet<Value> {
    let any = |value| function.as_integer(value).map_or(Interval::of(function[value].ty.scalar), Interval::exactly);
    let mut intervals: IndexVec<Value, Interval> = function.values.indices().map(any).collect();
    let mut is_exact = FxHashSet::default();
    for &block in &graph.cfg.order[..] {
        for (position, &param) in function[block].params.iter().enumerate() {
            let edges = graph.cfg.predecessors[block].iter().flat_map(|&from| function[from].terminator.edges());
            let args = edges.filter(|edge| edge.target == block).map(|edge| edge.args[position]);
            let passed = |arg| counted_to(function, graph, block, param, arg).unwrap_or(intervals[arg]);
            intervals[param] = args.map(passed).reduce(Interval::hull).unwrap_or(intervals[param]);
            if is_wide_integer(function, param, types) && intervals[param].fits(Scalar::I32) {
                types.of[param] = Scalar::I32.into();
            }
        }
        for &inst in &function[block].insts {
            let Some(interval) = Interval::derive(function, inst, |arg| intervals[arg]) else { continue };
            intervals[inst] = interval;
            let scalar = function[inst].ty.scalar;
            let fits = |interval: Interval| interval.fits(Scalar::I32) && interval.fits(scalar);
            let is_small = match (function[inst].op, &function[inst].args[..]) {
                (Op::Binary(op @ (BinaryOp::AddWrap | BinaryOp::SubWrap | BinaryOp::MulWrap)), &[a, b]) => {
                    fits(intervals[a]) && fits(intervals[b]) && fits(intervals[a].apply(op, intervals[b], scalar))
                }
                (Op::Convert, &[a]) => types.of[a] == Scalar::I32.into() && fits(intervals[a]),
                _ => false,
            };
            if is_small && (scalar == Scalar::I32 || is_wide_integer(function, inst, types)) {
                types.of[inst] = Scalar::I32.into();
                is_exact.insert(inst);
            }
        }
    }
    is_exact
}

fn is_wide_integer(function: &Function, value: Value, types: &Types) -> bool {
    let scalar = function[value].ty.scalar;
    matches!(scalar, Scalar::I64 | Scalar::U64) && types.of[value] == scalar.into()
}

/// If `next` is one more than a counter that the loop's header has found below a constant, it is at most that constant.
/// It is above the counter's first value, so the hull of that and of the constant holds all that the counter takes.
fn counted_to(function: &Function, graph: &Skeleton, header: Block, counter: Value, next: Value) -> Option<Interval> {
    let Terminator::Branch { condition, edges, .. } = &function[header].terminator else { return None };
    let (Comparison::Lt, tested, end) = function.as_comparison(*condition)? else { return None };
    let (Op::Binary(BinaryOp::AddWrap), &[from, stride]) = (function[next].op, &function[next].args[..]) else {
        return None;
    };
    let counts = tested == counter && from == counter && function.as_constant(stride) == Some(1);
    let leaves = graph.cfg.is_loop_header(header) && !graph.is_in_loop_of(edges[1].target, header);
    function.as_integer(end).filter(|_| counts && leaves).map(Interval::exactly)
}
