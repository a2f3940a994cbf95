//! Removes a store to a cell that its block stores to again before anything can read it.

use index_vec::index_vec;

use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::memory::Objects;
use crate::l0::{Function, Op, Role, Type};

pub const PASS: Pass = Pass { name: "dead-stores", requires: &[], preserves: CONTROL_FLOW, run };

/// A fault in between does not matter, since it leaves the state unspecified.
fn run(function: &mut Function, _: &Facts, context: &mut Context) -> bool {
    if function.role != Role::Step {
        return false;
    }
    let objects = Objects::new(function, &context.regions);
    let mut is_behind = index_vec![false; objects.all.len()];
    // For each cell, its last store that nothing has read, and the block of that.
    let mut unread = index_vec![None; objects.all.len()];
    for (block, data) in function.blocks.iter_enumerated() {
        for &inst in &data.insts {
            let Some(cell) = objects.of(inst).filter(|&id| objects.all[id].is_cell) else { continue };
            let is_store = matches!(function.values[inst].op, Op::Store(_));
            let earlier = std::mem::replace(&mut unread[cell], is_store.then_some((inst, block)));
            if let Some((dead, _)) = earlier.filter(|&(_, home)| is_store && home == block) {
                function.values[dead].op = Op::Bind(objects.all[cell].address);
                is_behind[cell] = true;
            }
        }
    }
    // A debugger must now go by markers for these cells, so the stores that stay get one too.
    let changed = is_behind.contains(&true);
    let behind = |inst| objects.of(inst).filter(|&cell| is_behind[cell]).map(|cell| objects.all[cell].address);
    function
        .promoted
        .extend(objects.all.iter().zip(&is_behind).filter(|(_, is_behind)| **is_behind).map(|(cell, _)| cell.address));
    for block in function.blocks.indices().filter(|_| changed) {
        for inst in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(inst);
            if let (Op::Store(_), Some(cell)) = (function[inst].op, behind(inst)) {
                function.append(block, Op::Bind(cell), Type::NONE, &[function[inst].args[0]], function[inst].origin);
            }
        }
    }
    changed
}
