//! Code hoisting and tail merging (Muchnick, "Advanced Compiler Design and Implementation", 1997, sections 13.5 and 18.8).
//! Moves what both arms of a branch begin by computing to before it, and a store that both end in to after it. What is
//! left is often small enough to convert.

use super::edit::{Replacements, is_hot};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Block, Function, Terminator, Value};

pub const PASS: Pass = Pass { name: "merge-arms", requires: &[Fact::Cfg], preserves: CONTROL_FLOW, run };

/// Longer arms would not be converted anyway.
const MAX_ARM_LENGTH: usize = 24;

fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    if !is_hot(function) {
        return false;
    }
    let (cfg, mut replacements, mut changed) = (facts.cfg(), Replacements::default(), false);
    for &join in &cfg.order {
        let &[first, second] = &cfg.predecessors[join][..] else { continue };
        let (&[head], &[other_head]) = (&cfg.predecessors[first][..], &cfg.predecessors[second][..]) else { continue };
        let is_arm = |arm: Block| {
            matches!(function[arm].terminator, Terminator::Jump(_)) && function[arm].insts.len() <= MAX_ARM_LENGTH
        };
        if head == other_head && is_arm(first) && is_arm(second) {
            changed |= hoist(function, head, [first, second], &mut replacements);
            changed |= sink(function, head, [first, second], join, &replacements);
        }
    }
    replacements.apply(function);
    changed
}

/// The instructions of an arm before the first that stores or checks, on which later ones may rest.
fn opening(function: &Function, arm: Block) -> Vec<Value> {
    let insts = function[arm].insts.iter().copied().filter(|&inst| !function[inst].is_marker());
    insts.take_while(|&inst| !function[inst].has_effect()).collect()
}

fn hoist(function: &mut Function, head: Block, arms: [Block; 2], replacements: &mut Replacements) -> bool {
    let [own, mut others] = arms.map(|arm| opening(function, arm));
    let unmatched = others.len();
    for inst in own {
        others.iter().chain([&inst]).for_each(|&inst| replacements.apply_to(function, inst));
        // Equal operands are from before the branch, or have been moved there.
        let data = &function[inst];
        let is_twin = |&other: &Value| {
            (function[other].op, function[other].ty, &function[other].args) == (data.op, data.ty, &data.args)
        };
        let Some(twin) = others.iter().position(is_twin).map(|position| others.remove(position)) else { continue };
        replacements.set(twin, inst);
        arms.into_iter().for_each(|arm| function[arm].insts.retain(|&kept| kept != inst && kept != twin));
        function[inst].origin = function[head].origin;
        function[head].insts.push(inst);
    }
    others.len() < unmatched
}

fn sink(function: &mut Function, head: Block, arms: [Block; 2], join: Block, replacements: &Replacements) -> bool {
    let last_store = |arm: Block| function[arm].insts.last().copied().filter(|&inst| function[inst].is_store());
    let [Some(store), Some(twin)] = arms.map(last_store) else { return false };
    let target = |store: Value| {
        let inst = &function[store];
        (inst.op, function[inst.args[0]].ty, inst.place().map(|place| replacements.get(place)))
    };
    if target(store) != target(twin) {
        return false;
    }
    let stored = function.add_param(join, target(store).1);
    for (arm, store) in arms.into_iter().zip([store, twin]) {
        let value = function[store].args[0];
        function[arm].insts.pop();
        function[arm].terminator.edges_mut()[0].args.push(value);
    }
    (function[store].args[0], function[store].origin) = (stored, function[head].origin);
    function[join].insts.insert(0, store);
    true
}
