//! If-conversion: replaces branches with selects, after Allen, Kennedy, Porterfield and Warren, "Conversion of Control
//! Dependence to Data Dependence" (1983). It does so where running every arm costs less than the branches and their
//! mispredictions.

mod cases;
mod conditions;
mod flatten;
mod hammock;
mod profit;

pub use conditions::PASS as CONDITIONS;
use flatten::Flattener;
use hammock::Hammock;
use profit::Profit;

use super::edit::{drop_unreachable, is_hot};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::ranges::Ranges;
use crate::l0::{Block, Function, Op};

pub const PASS: Pass = Pass {
    name: "if-convert",
    requires: CONTROL_FLOW,
    preserves: &[],
    run: |function, facts, context| {
        is_hot(function) && {
            let mut profit = Profit::new(function, facts, context);
            run(function, facts, context, profit::MAX_BLOCKS, |function, hammock| profit.accepts(function, hammock))
        }
    },
};

/// Converts every branch that can be, whatever it costs, as vectors need.
pub const ALL: Pass =
    Pass { run: |function, facts, context| run(function, facts, context, usize::MAX, |_, _| true), ..PASS };

/// Converts only the branches that leave a single comparison.
pub const CASES: Pass = Pass {
    name: "merge-cases",
    run: |function, facts, context| {
        let is_case = |&head: &Block| {
            Hammock::from(function, facts, head, 1).is_some_and(|found| cases::is_one_test(function, &found))
        };
        facts.cfg().order.iter().any(is_case) && flatten_if(function, facts, context, None, 1, cases::is_one_test)
    },
    ..PASS
};

fn run(
    function: &mut Function,
    facts: &Facts,
    context: &mut Context,
    max_blocks: usize,
    accepts: impl FnMut(&Function, &Hammock) -> bool,
) -> bool {
    let ranges = has_conditional_proofs(function, facts).then(|| Ranges::new(function, facts, context));
    flatten_if(function, facts, context, ranges, max_blocks, accepts)
}

fn flatten_if(
    function: &mut Function,
    facts: &Facts,
    context: &mut Context,
    ranges: Option<Ranges>,
    max_blocks: usize,
    mut accepts: impl FnMut(&Function, &Hammock) -> bool,
) -> bool {
    let mut flattener = Flattener::new(function, &context.regions, ranges);
    let mut changed = false;
    // Inner branches first.
    for &head in facts.cfg().order.iter().rev() {
        let function = flattener.function();
        if let Some(hammock) = Hammock::from(function, facts, head, max_blocks)
            && accepts(function, &hammock)
        {
            context.speculated.extend(function.insts_in(&hammock.inside).filter(|&inst| function[inst].is_store()));
            flattener.flatten(&hammock);
            changed = true;
        }
    }
    flattener.finish();
    if changed {
        drop_unreachable(function);
    }
    changed
}

/// Whether an arm of a branch holds an index whose proof may rest on that branch.
fn has_conditional_proofs(function: &Function, facts: &Facts) -> bool {
    let arms = &facts.cfg().order[1..];
    function.insts_in(arms).any(|inst| matches!(function[inst].op, Op::Within(_)))
}
