//! Loop vectorisation: runs several iterations of an inner loop at once.
//!
//! A vector loop is put before the loop, which keeps the last few iterations. Where an iteration would fault or leave,
//! or a guess fails, the vector loop stops before that vector has stored anything, and the loop goes on from there.

mod accumulate;
mod body;
mod classify;
mod generate;
mod hazard;
mod iterations;
mod limits;
mod refusal;

use std::cell::LazyCell;

use body::LoopBody;
use refusal::Refusal;

use crate::l0::{Function, Origin};
use crate::opt::Remark;
use crate::opt::counted::Count;
use crate::opt::edit::drop_unreachable;
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::ranges::Ranges;
use crate::target::Cpu;

/// The step with vector loops, if any loop can have one. `refusals` gets why the others cannot.
pub fn widen(step: &Function, cpu: Cpu, context: &Context, refusals: &mut Vec<Remark>) -> Option<Function> {
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let (loops, ranges) = (facts.loops(), LazyCell::new(|| Ranges::new(step, &facts, context)));
    let mut widened: Option<Function> = None;
    for (id, found) in loops.all.iter_enumerated() {
        let Some(count) = Count::of(step, facts.cfg(), found).filter(|_| loops.is_innermost(id)) else { continue };
        let outcome = LoopBody::new(step, found, count, &|value| ranges.of(step, value)).and_then(|body| {
            let lanes = limits::lanes(&body, cpu, &context.regions)?;
            generate::widen(widened.get_or_insert_with(|| step.clone()), &body, lanes);
            Ok(())
        });
        if let Err(Refusal(origin, cause)) = outcome {
            let origin = if origin == Origin::CORE { step[found.header].origin } else { origin };
            refusals.push(Remark { origin, message: format!("the loop is not vectorised: {cause}") });
        }
    }
    widened.iter_mut().for_each(drop_unreachable);
    widened
}
