//! Where a step's cells live while it runs: in registers that a loop carries, or in the state itself.
//!
//! The step is optimised with its cells as values, since that shows the most. Few of them deserve a register, though,
//! and in a call for one record none does. This is register promotion by benefit, as in Sastry and Ju, "A New Algorithm
//! for Scalar Register Promotion Based on SSA Form" (1998), done the other way round.

mod benefit;
mod rewrite;
mod webs;

use webs::Webs;

use super::dce;
use super::manager::{CONTROL_FLOW, Facts};
use crate::l0::Function;
use crate::l0::analysis::Cfg;

/// A copy of a step that carries only the cells that gain most from a loop's registers.
pub fn for_loop(step: &Function) -> Function {
    with_cells_in_memory(step, |webs, facts| benefit::left_in_memory(step, webs, facts))
}

/// A copy of a step that carries nothing.
pub fn all_in_memory(step: &Function) -> Function {
    with_cells_in_memory(step, |_, _| vec![true; step.carried.len()])
}

fn with_cells_in_memory(step: &Function, choose: impl FnOnce(&Webs, &Facts) -> Vec<bool>) -> Function {
    if step.carried.is_empty() {
        return step.clone();
    }
    let mut facts = Facts::default();
    facts.provide(step, CONTROL_FLOW);
    let webs = Webs::new(step, &facts);
    let in_memory = choose(&webs, &facts);
    if !in_memory.contains(&true) {
        return step.clone();
    }
    let mut function = rewrite::move_to_memory(step, &facts, &webs, &in_memory);
    // At once, or the loads for joins that no longer need them would stand in for later ones.
    let cfg = Cfg::new(&function);
    dce::remove_dead_values(&mut function, &cfg, None);
    function
}
