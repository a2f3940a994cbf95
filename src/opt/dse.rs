//! Dead store elimination within a block (Aho, Sethi and Ullman, "Compilers", 1986, section 9.4): removes a store to a
//! cell that is stored to again before anything can read it.

use index_vec::{IndexVec, index_vec};

use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::memory::{ObjectId, Objects};
use crate::l0::{Function, Op, Role, Type};

pub const PASS: Pass = Pass { name: "dse", requires: &[], preserves: CONTROL_FLOW, run };

/// A fault in between does not matter, since it leaves the state unspecified.
fn run(function: &mut Function, _: &Facts, context: &mut Context) -> bool {
    if function.role != Role::Step {
        return false;
    }
    let objects = Objects::new(function, &context.regions);
    let is_behind = remove_overwritten(function, &objects);
    let changed = is_behind.contains(&true);
    if changed {
        mark_remaining(function, &objects, &is_behind);
    }
    changed
}

/// Turns each dead store into a marker. Gives, for each cell, whether its memory can now be behind its value.
fn remove_overwritten(function: &mut Function, objects: &Objects) -> IndexVec<ObjectId, bool> {
    let mut is_behind = index_vec![false; objects.all.len()];
    // For each cell, its last store that nothing has read, and the block of that.
    let mut unread = index_vec![None; objects.all.len()];
    for (block, data) in function.blocks.iter_enumerated() {
        for &inst in &data.insts {
            let Some(cell) = objects.of(inst).filter(|&id| objects.all[id].is_cell) else { continue };
            if !function.values[inst].is_store() {
                unread[cell] = None;
            } else if let Some((earlier, home)) = unread[cell].replace((inst, block))
                && home == block
            {
                function.values[earlier].op = Op::Bind(objects.all[cell].address);
                is_behind[cell] = true;
            }
        }
    }
    is_behind
}

/// A debugger must now go by markers for the cells that can be behind, so the stores that stay get one too.
fn mark_remaining(function: &mut Function, objects: &Objects, is_behind: &IndexVec<ObjectId, bool>) {
    let address_if_behind = |cell: ObjectId| is_behind[cell].then_some(objects.all[cell].address);
    function.promoted.extend(objects.all.indices().filter_map(address_if_behind));
    for block in function.blocks.indices() {
        for inst in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(inst);
            if function[inst].is_store()
                && let Some(cell) = objects.of(inst).and_then(address_if_behind)
            {
                function.append(block, Op::Bind(cell), Type::NONE, &[function[inst].args[0]], function[inst].origin);
            }
        }
    }
}
