//! Traces each cell's value after a step back through joins, to the assignments and to its value before the step.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::l0::{Block, Function, Terminator, Value};
use crate::opt::manager::Facts;

pub struct Webs {
    /// Each cell's value after the step.
    pub afters: Vec<Value>,
    /// The cell of which a value is a version that memory can stand for. That is the cell's value before the step, or a
    /// join's parameter that along some way is still that value, or a constant.
    pub version_of: IndexVec<Value, Option<u32>>,
    /// For each cell, the other values that can be its last, each with the block by whose end it is.
    pub assigned: Vec<Vec<(Value, Block)>>,
}

impl Webs {
    pub fn new(step: &Function, facts: &Facts) -> Webs {
        let cfg = facts.cfg();
        let is_exit = |&&block: &&Block| matches!(step[block].terminator, Terminator::Return(_));
        let exit = *cfg.order.iter().rfind(is_exit).expect("a step returns");
        // What is stored in a loop had better wait for the loop's end, so its joins are not looked through.
        let mut joins = index_vec![None; step.values.len()];
        for &block in cfg.order[1..].iter().filter(|&&block| facts.loops().innermost[block].is_none()) {
            step[block].params.iter().enumerate().for_each(|(position, &param)| joins[param] = Some((block, position)));
        }
        let incoming = |(join, position): (Block, usize)| {
            cfg.predecessors[join].iter().flat_map(move |&from| {
                let edges = step[from].terminator.edges().iter().filter(move |edge| edge.target == join);
                edges.map(move |edge| (edge.args[position], from))
            })
        };
        let afters = step[exit].terminator.operands().to_vec();
        let mut version_of = index_vec![None; step.values.len()];
        (0..).zip(step.carried_params()).for_each(|(cell, &before)| version_of[before] = Some(cell));
        let mut trace = |(cell, &after): (u32, &Value)| {
            let (mut reached, mut pending, mut seen) = (Vec::new(), vec![after], FxHashSet::default());
            while let Some(value) = pending.pop() {
                if let Some(join) = joins[value].filter(|_| version_of[value].is_none() && seen.insert(value)) {
                    reached.push((value, join));
                    pending.extend(incoming(join).map(|(passed, _)| passed));
                }
            }
            reached.sort_unstable_by_key(|&(_, (block, position))| (cfg.rank(block), position));
            let (mut assigned, mut last_join) = (vec![(after, exit)], None);
            for (param, join) in reached {
                // A constant that is the cell's last value is stored in one instruction, and needs no register.
                let is_free = |passed: Value| {
                    version_of[passed] == Some(cell) || param == after && step.as_integer(passed).is_some()
                };
                // Memory can stand for only one parameter of a block.
                if last_join != Some(join.0) && incoming(join).any(|(passed, _)| is_free(passed)) {
                    (version_of[param], last_join) = (Some(cell), Some(join.0));
                    assigned.extend(incoming(join));
                }
            }
            assigned.retain(|&(value, _)| version_of[value] != Some(cell));
            assigned
        };
        let assigned = (0..).zip(&afters).map(&mut trace).collect();
        Webs { afters, version_of, assigned }
    }
}
