//! Makes a bool that is read from scratch memory 0 or 1, whatever byte was there.
//!
//! Locals share bytes, and so do a queue's words. The emitter never reads one as another, but a unit from elsewhere
//! might, and a proof that an index is in range may rest on a bool being 0 or 1.

use super::edit::rewrite;
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Function, Inst, Op, RegionId, RegionKind, Type};
use crate::scalar::{Comparison, Scalar};

pub const PASS: Pass = Pass { name: "booleans", requires: &[], preserves: CONTROL_FLOW, run };

fn run(function: &mut Function, _: &Facts, context: &mut Context) -> bool {
    let is_scratch = |region: RegionId| {
        matches!(context.regions[region].kind, RegionKind::Local | RegionKind::Queue | RegionKind::Arguments)
    };
    let wants =
        |inst: &Inst| inst.ty == Type::BOOL && matches!(inst.op, Op::Load(address) if is_scratch(address.region));
    rewrite(function, function.blocks.indices(), wants, |b, load| {
        let byte = b.load(Scalar::U8, b.function[load].op.address()?, b.function[load].place());
        Some(b.compare_with(Comparison::Ne, byte, 0))
    })
}
