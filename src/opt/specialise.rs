//! Copies of the step for the cases that the API tells apart: whose record it is, and whether it is among the first.
//!
//! The step is optimised whole, so that what is proved of the state holds for every case.

use super::manager::{Context, Facts};
use super::{dce, edit, gvn};
use crate::l0::{Block, Function, Inst, Op, Origin, RegionId, RegionKind, Terminator};
use crate::scalar::{Bits, Comparison};

/// A test of the step's number against more than this is no warm-up.
const MAX_WARM_UP: u64 = 4096;

/// The step of a merge, for the records of one stream.
pub fn for_stream(step: &Function, stream: RegionId, context: &mut Context) -> Function {
    let is_input: Vec<bool> = context.regions.iter().map(|region| region.kind == RegionKind::Input).collect();
    assuming(step, context, |inst| match inst.op {
        Op::HasRecord(region) => Some((region == stream).into()),
        Op::Load(address) if address.region != stream && is_input[address.region.index()] => Some(0),
        _ => None,
    })
}

/// The step without the actors' `initially`, if they have any. It may run only once a step has been completed.
pub fn after_first(step: &Function, context: &mut Context) -> Option<Function> {
    let number = step[Block::ENTRY].params[0];
    // No statement of the source asked for the test that guards `initially`.
    let outcome = |inst: &Inst| match (inst.op, &inst.args[..]) {
        (Op::Compare(test @ (Comparison::Eq | Comparison::Ne)), &[left, right])
            if inst.origin == Origin::CORE && left == number && step.as_constant(right) == Some(0) =>
        {
            Some((test == Comparison::Ne).into())
        }
        _ => None,
    };
    step.insts().any(|inst| outcome(&step[inst]).is_some()).then(|| assuming(step, context, outcome))
}

/// The step without its tests for a warm-up, and the number of steps that must have been completed before it runs.
pub fn after_warm_up(step: &Function, context: &mut Context) -> Option<(Function, u64)> {
    let number = step[Block::ENTRY].params[0];
    let test = |inst: &Inst| match (inst.op, &inst.args[..]) {
        (Op::Compare(test), &[left, right]) if left == number => {
            let bound = step.as_constant(right).filter(|&bound| bound < MAX_WARM_UP)?;
            Some((bound + 1, matches!(test, Comparison::Gt | Comparison::Ge | Comparison::Ne)))
        }
        _ => None,
    };
    let (length, _) = step.insts().filter_map(|inst| test(&step[inst])).max()?;
    Some((assuming(step, context, |inst| test(inst).map(|(_, truth)| truth.into())), length))
}

/// A copy in which the instructions whose results are `known` are constants, without the code that this makes dead.
fn assuming(step: &Function, context: &mut Context, known: impl Fn(&Inst) -> Option<Bits>) -> Function {
    let mut function = step.clone();
    edit::rewrite(
        &mut function,
        step.blocks.indices(),
        |inst| known(inst).is_some(),
        |b, inst| known(&b.function[inst]).map(|bits| b.constant(b.ty(inst), bits)),
    );
    for block in function.blocks.indices() {
        if let Terminator::Branch { condition, edges, .. } = &function[block].terminator
            && let Some(truth) = function.as_constant(*condition)
            && step.as_constant(step[block].terminator.operands()[0]).is_none()
        {
            function[block].terminator = Terminator::Jump(edges[1 - truth as usize].clone());
        }
    }
    edit::drop_unreachable(&mut function);
    if context.options.level.is_optimised() {
        let mut facts = Facts::default();
        for pass in [&dce::PASS, &gvn::PASS, &dce::PASS] {
            pass.apply(&mut function, &mut facts, context);
        }
    }
    function
}
