//! Dead code elimination by marking what is live (Cytron and others, 1991, section 7.1), with the clean-up of the graph
//! that goes with it: needless parameters, empty blocks, and jumps within a straight line.

use index_vec::{IndexVec, index_vec};

use super::edit::{Replacements, as_operand, drop_unreachable};
use super::manager::{Context, Fact, Facts, Pass};
use crate::l0::analysis::Cfg;
use crate::l0::{Address, Block, Function, Op, Terminator, Value};

pub const PASS: Pass = Pass { name: "dce", requires: &[Fact::Cfg], preserves: &[], run };

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    remove_dead_values(function, facts.cfg(), context.record);
    if straighten(function, facts.cfg()) {
        drop_unreachable(function);
    }
    true
}

/// The part of the pass that leaves the graph as it is. The markers of the `record` cell keep their values, so that a
/// debugger can always show the record.
pub fn remove_dead_values(function: &mut Function, cfg: &Cfg, record: Option<Address>) {
    replace_fixed_parameters(function, cfg);
    sweep(function, &live_values(function, cfg, record));
}

/// The values that edges pass to a block's parameter.
fn incoming<'a>(function: &'a Function, cfg: &'a Cfg, block: Block, position: usize) -> impl Iterator<Item = Value> {
    let edges = cfg.predecessors[block].iter().flat_map(|&from| function[from].terminator.edges());
    edges.filter(move |edge| edge.target == block).map(move |edge| edge.args[position])
}

/// Replaces each parameter that gets only one value besides itself.
fn replace_fixed_parameters(function: &mut Function, cfg: &Cfg) {
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        for position in 0..function[block].params.len() {
            let param = function[block].params[position];
            let mut values = incoming(function, cfg, block, position).map(|value| replacements.get(value));
            let is_same =
                |a: Value, b: Value| a == b || function[a].op == Op::Undefined && function[b].op == Op::Undefined;
            let first = values.find(|&value| value != param);
            if let Some(first) = first.filter(|&first| values.all(|value| is_same(value, first) || value == param)) {
                drop(values);
                replacements.set(param, as_operand(function, first));
            }
        }
    }
    replacements.apply(function);
}

fn live_values(function: &Function, cfg: &Cfg, record: Option<Address>) -> IndexVec<Value, bool> {
    let mut homes = index_vec![(Block::ENTRY, 0u32); function.values.len()];
    let mut pending = function[Block::ENTRY].params.clone();
    for (block, data) in function.blocks.iter_enumerated() {
        data.params.iter().enumerate().for_each(|(position, &param)| homes[param] = (block, position as u32));
        let is_root = |&inst: &Value| match function[inst].op {
            Op::Bind(cell) => Some(cell) == record,
            _ => function[inst].has_effect(),
        };
        pending.extend(data.insts.iter().copied().filter(is_root));
        pending.extend_from_slice(data.terminator.operands());
    }
    let mut is_live = index_vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value], true) {
            match function[value].op {
                Op::Param => {
                    let (block, position) = homes[value];
                    pending.extend(incoming(function, cfg, block, position as usize));
                }
                _ => pending.extend_from_slice(&function[value].args),
            }
        }
    }
    is_live
}

/// Removes the values that are not live, and empties the markers that name them.
fn sweep(function: &mut Function, is_live: &IndexVec<Value, bool>) {
    let Function { blocks, values, .. } = function;
    for block in blocks.indices() {
        blocks[block].insts.retain(|&inst| {
            let is_marker = values[inst].is_marker();
            if is_marker && let [value] = values[inst].args[..] {
                let op = values[value].op;
                if op == Op::Undefined || !is_live[value] && !matches!(op, Op::Const(_)) {
                    values[inst].args.clear();
                }
            }
            is_marker || is_live[inst]
        });
        for side in 0..blocks[block].terminator.edges().len() {
            let edge = &blocks[block].terminator.edges()[side];
            let params = &blocks[edge.target].params;
            if !params.iter().all(|&param| is_live[param]) {
                let args =
                    edge.args.iter().zip(params).filter(|&(_, &param)| is_live[param]).map(|(&arg, _)| arg).collect();
                blocks[block].terminator.edges_mut()[side].args = args;
            }
        }
    }
    blocks.iter_mut().for_each(|block| block.params.retain(|&param| is_live[param]));
}

/// Merges each block with a successor that has no other predecessor, and sends edges past empty blocks. Returns
/// whether that left any block out.
fn straighten(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        // The parameters of a block with one predecessor are gone by now.
        while let Terminator::Jump(edge) = &function[block].terminator
            && let (next, [_]) = (edge.target, &cfg.predecessors[edge.target][..])
        {
            let insts = std::mem::take(&mut function[next].insts);
            function[block].insts.extend(insts);
            function[block].terminator = function[next].terminator.take();
            function[block].origin = function[next].origin;
            changed = true;
        }
    }
    for &block in cfg.order.iter().rev() {
        for side in 0..function[block].terminator.edges().len() {
            let skipped = function[block].terminator.edges()[side].target;
            if let Terminator::Jump(onward) = &function[skipped].terminator
                && function[skipped].insts.is_empty()
                && function[skipped].params.is_empty()
                // A loop keeps its one way in and its one way back.
                && !cfg.is_loop_header(onward.target)
            {
                function[block].terminator.edges_mut()[side] = onward.clone();
                changed = true;
            }
        }
    }
    changed
}
