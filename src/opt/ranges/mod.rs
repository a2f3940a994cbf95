//! Value range propagation (Harrison, "Compiler Analysis of the Value Ranges for Variables", 1977), across steps too. It
//! drops the checks that cannot fail, and narrows operations.
//!
//! Only this core's code writes an actor's state, so what holds after `init` and is kept by a step always holds.

mod filters;
mod floats;
mod solve;
mod walk;

use rustc_hash::FxHashMap;
use solve::{Authority, solve};
use walk::RangeWalk;
pub use walk::Ranges;

use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::memory::Objects;
use crate::l0::analysis::Interval;
use crate::l0::{Function, Inst, Op, Role, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Scalar;

pub const PASS: Pass = Pass { name: "ranges", requires: CONTROL_FLOW, preserves: CONTROL_FLOW, run };

/// For what the first run's clean-up has brought to light. It is not worth the time in a large step.
pub const AGAIN: Pass = Pass {
    run: |function, facts, context| function.values.len() <= SMALL_STEP && run(function, facts, context),
    ..PASS
};

const SMALL_STEP: usize = 1500;

impl Ranges {
    /// It takes what the pass has proved of the state, and proves no more, since the function may be only one case of
    /// the step. `facts` has all of [`CONTROL_FLOW`].
    pub fn new(function: &Function, facts: &Facts, context: &Context) -> Ranges {
        let objects = Objects::new(function, &context.regions);
        let solution = solve(function, facts, &objects, Authority::Unknown, context);
        RangeWalk::run(function, facts, &objects, &solution.intervals, |_, _| {}).ranges
    }
}

/// A cheaper way to compute an instruction.
#[derive(Clone, Copy)]
enum Cheaper {
    Number(i128),
    Value(Value),
    /// The same operands, in another operation and type.
    Binary(BinaryOp, Scalar),
    /// This value, converted by way of that type.
    Convert(Value, Scalar),
    Within(u32),
    /// A remainder of what is less than twice the divisor.
    SubtractOnce,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    if function.role == Role::Setup {
        return false;
    }
    let mut found = FxHashMap::default();
    let objects = Objects::new(function, &context.regions);
    let solution = solve(function, facts, &objects, Authority::WholeStep, context);
    solution.invariants.iter().for_each(|(object, range)| context.assumptions.note(object, *range, &context.regions));
    let visit = |walk: &RangeWalk, inst| found.extend(cheaper(walk, inst).map(|way| (inst, way)));
    RangeWalk::run(function, facts, &objects, &solution.intervals, visit);
    let blocks = facts.cfg().order.iter().copied().filter(|_| !found.is_empty());
    rewrite(function, blocks, |_| true, |b, inst| found.get(&inst).map(|&way| build(b, inst, way)))
}

fn cheaper(walk: &RangeWalk, inst: Value) -> Option<Cheaper> {
    let data = &walk.function[inst];
    let ty = data.ty.scalar;
    if let Some(number) = walk.of(inst).single().filter(|_| !data.has_effect() && !ty.is_float()) {
        return Some(Cheaper::Number(number));
    }
    match (data.op, &data.args[..]) {
        (Op::Binary(op), &[x, y]) if ty.is_integer() => binary(walk, inst, op, x, y),
        (Op::Index(length), &[index]) => {
            walk.afresh(index).is_within(Interval::new(0, length - 1)).then_some(Cheaper::Within(length))
        }
        (Op::Convert, &[x]) => {
            let from = walk.function[x].ty.scalar;
            match (walk.function[x].op, &walk.function[x].args[..]) {
                // Processors convert signed integers best.
                _ if ty.is_float() => {
                    let signed = [Scalar::I32, Scalar::I64].into_iter().find(|&signed| walk.of(x).fits(signed))?;
                    (matches!(from, Scalar::U32 | Scalar::U64) && signed.size() <= from.size())
                        .then_some(Cheaper::Convert(x, signed))
                }
                (Op::Convert, &[source]) if from.is_integer() && walk.function[source].ty.scalar.is_integer() => {
                    walk.of(source).fits(from).then_some(Cheaper::Convert(source, ty))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn binary(walk: &RangeWalk, inst: Value, op: BinaryOp, x: Value, y: Value) -> Option<Cheaper> {
    let (ty, a, b) = (walk.function[x].ty.scalar, walk.of(x), walk.of(y));
    let fits =
        filters::exact(walk.function, inst, |value| walk.of(value)).unwrap_or_else(|| a.apply(op, b, ty)).fits(ty);
    let is_natural = a.low >= 0 && b.low >= 0;
    // Folding turns a division by this into a shift or a mask.
    let is_power_of_two = b.single().is_some_and(|divisor| divisor & (divisor - 1) == 0);
    Some(match op {
        Add if fits => Cheaper::Binary(AddWrap, ty),
        Sub if fits || is_natural && walk.is_at_least(x, y) => Cheaper::Binary(SubWrap, ty),
        Mul if fits => Cheaper::Binary(MulWrap, ty),
        Min | Max if a.high <= b.low => Cheaper::Value(if op == Min { x } else { y }),
        Min | Max if b.high <= a.low => Cheaper::Value(if op == Min { y } else { x }),
        And if is_natural && a.high <= b.low && b.single().is_some_and(|mask| mask & (mask + 1) == 0) => {
            Cheaper::Value(x)
        }
        Remainder if is_natural && a.high < b.low => Cheaper::Value(x),
        Remainder if is_natural && a.high < 2 * b.low && !is_power_of_two => Cheaper::SubtractOnce,
        Quotient | Remainder if is_natural => {
            let narrow = if ty.size() == 8 && a.hull(b).fits(Scalar::U32) && !is_power_of_two {
                Scalar::U32
            } else {
                ty.unsigned()
            };
            (narrow != ty).then_some(Cheaper::Binary(op, narrow))?
        }
        _ => return None,
    })
}

fn build(b: &mut Builder, inst: Value, way: Cheaper) -> Value {
    let Inst { ty, args, .. } = b.function[inst].clone();
    let result = match way {
        Cheaper::Number(number) => b.integer(ty, number),
        Cheaper::Value(value) => value,
        Cheaper::Binary(op, scalar) => {
            let (x, y) = (b.convert(args[0], scalar), b.convert(args[1], scalar));
            b.binary(op, x, y)
        }
        Cheaper::Convert(value, scalar) => b.convert(value, scalar),
        Cheaper::Within(length) => {
            let index = b.convert(args[0], Scalar::U64);
            b.within(index, length)
        }
        Cheaper::SubtractOnce => {
            let (x, y) = (b.convert(args[0], ty.scalar.unsigned()), b.convert(args[1], ty.scalar.unsigned()));
            let reduced = b.binary(SubWrap, x, y);
            b.binary(Min, x, reduced)
        }
    };
    b.convert(result, ty.scalar)
}
