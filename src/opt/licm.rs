//! Loop-invariant code motion (Lowry and Medlock, "Object Code Optimization", 1969): moves what is the same in every
//! iteration out of innermost loops.

use rustc_hash::FxHashSet;

use super::edit::{self, defining_blocks};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use super::memory::Objects;
use crate::l0::{Function, Op, Value};

pub const PASS: Pass = Pass { name: "licm", requires: &[Fact::Cfg, Fact::Loops], preserves: CONTROL_FLOW, run };

/// Out of a larger loop a value would only move to the stack.
const MAX_LOOP_SIZE: usize = 600;

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let (cfg, loops) = (facts.cfg(), facts.loops());
    let is_small =
        |blocks: &[_]| blocks.len() <= MAX_LOOP_SIZE && edit::size(function, blocks.iter().copied()) <= MAX_LOOP_SIZE;
    // The loops that `api` puts around others repeat too seldom to be worth the registers.
    let chosen: Vec<_> =
        loops.all.iter_enumerated().filter(|&(id, found)| is_small(&found.blocks) && loops.is_innermost(id)).collect();
    if chosen.is_empty() {
        return false;
    }
    let objects = Objects::new(function, &context.regions);
    let (mut homes, mut changed) = (defining_blocks(function), false);
    for (id, found) in chosen {
        let mut outside = cfg.predecessors[found.header].iter().filter(|&&from| !cfg.is_back_edge(from, found.header));
        let (Some(&before), None) = (outside.next(), outside.next()) else { continue };
        let written: FxHashSet<_> = objects.written(function, &found.blocks).collect();
        let calls = function.insts_in(&found.blocks).any(|inst| matches!(function[inst].op, Op::Call(_)));
        for &block in &found.blocks {
            for inst in std::mem::take(&mut function[block].insts) {
                let data = &function[inst];
                let is_outside = |&arg: &Value| homes[arg].is_none_or(|home| loops.innermost[home] != Some(id));
                let is_unchanged = || !calls && objects.of(inst).is_some_and(|object| !written.contains(&object));
                let is_movable =
                    !data.has_effect() && !data.has_precondition() && (data.op.address().is_none() || is_unchanged());
                let home = if is_movable && data.args.iter().all(is_outside) { before } else { block };
                if home != block {
                    // On its own line, a debugger would show variables that have no value yet.
                    (function[inst].origin, changed) = (function[home].origin, true);
                }
                homes[inst] = Some(home);
                function[home].insts.push(inst);
            }
        }
    }
    changed
}
