//! Chooses between the two vectorisers, [across steps](super::vector) and [within one](super::pack), and leaves what
//! they made for `api`. The step itself stays scalar, since vectors exist only in canonical code.

use super::abi::Abi;
use super::manager::{CONTROL_FLOW, Context, Pass, Vectorised, Wide};
use super::{edit, pack, specialise, vector};
use crate::interface::Clock;
use crate::l0::{self, Function, Role};

/// A smaller step that is vectorised across steps is not worth the time that trying to pack it takes.
const MIN_PACKED_WITH_RIVAL: usize = 32;

/// Keeps a copy of the step to make the quiet one from.
pub const KEEP_STEP: Pass = Pass {
    name: "keep-step",
    requires: &[],
    preserves: CONTROL_FLOW,
    run: |function, _, context| {
        if function.role == Role::Step && !matches!(context.core.clock, Clock::Merge(_)) {
            context.plain_step = Some(function.clone());
        }
        false
    },
};

pub fn run(core: &mut l0::Core, context: &mut Context) {
    // Each input of a merge has its own step, which `api` makes.
    if !matches!(context.core.clock, Clock::Merge(_)) {
        let step = &core.functions[core.function(Role::Step).expect("a split core has a step")];
        context.vectorised = choose(step, &Abi::new(context), context);
    }
}

pub fn choose(step: &Function, abi: &Abi, context: &mut Context) -> Vectorised {
    match abi.input.and_then(|_| specialise::after_first(step, context)) {
        None => choose_for(step, !matches!(context.core.clock, Clock::Merge(_)), abi, context),
        Some(later) => {
            context.plain_step = context.plain_step.take().and_then(|plain| specialise::after_first(&plain, context));
            let chosen = choose_for(&later, false, abi, context);
            Vectorised { step: chosen.step.or(Some(later)), skips_first: true, ..chosen }
        }
    }
}

fn choose_for(step: &Function, is_whole: bool, abi: &Abi, context: &mut Context) -> Vectorised {
    if context.options.scalar_only || context.options.candidates().next().is_none() {
        return Vectorised::default();
    }
    let earlier_remarks = context.remarks.len();
    let across = vector::loops(step, is_whole, abi, context);
    let (rival, its_remarks) =
        (across.first().and_then(|widest| widest.cycles), earlier_remarks..context.remarks.len());
    let within = if rival.is_none() || edit::size(step, step.blocks.indices()) >= MIN_PACKED_WITH_RIVAL {
        pack::versions(step, rival, context)
    } else {
        pack::Versions::default()
    };
    let wide = if within.wins {
        if !across.is_empty() {
            context.remarks.drain(its_remarks);
        }
        within.wider.into_iter().map(|pack::Version { step, saving }| Wide::Step { step, saving }).collect()
    } else {
        across.into_iter().map(|found| Wide::Loop { function: found.function, min_steps: found.min_steps }).collect()
    };
    Vectorised { step: within.named, skips_first: false, wide }
}
