//! Combines the lanes of a vector as late as its block allows.
//!
//! That takes long, and no later store can leave the processor before it is done. The next step's vector loads often
//! have to wait for just such a store.

use rustc_hash::FxHashSet;

use crate::l0::{Function, Op, Value};

pub fn folds(step: &mut Function) {
    for block in step.blocks.indices() {
        let (mut waiting, mut is_waiting) = (Vec::new(), FxHashSet::default());
        for inst in std::mem::take(&mut step[block].insts) {
            let data = &step[inst];
            let needs_waiting = data.args.iter().any(|arg| is_waiting.contains(arg));
            let can_wait = !data.has_effect() && !data.has_precondition() && data.op.address().is_none();
            if can_wait && (needs_waiting || begins_fold(step, inst)) {
                waiting.push(inst);
                is_waiting.insert(inst);
                continue;
            }
            if needs_waiting && data.is_marker() {
                step[inst].args.clear();
            } else if needs_waiting {
                is_waiting.clear();
                step[block].insts.append(&mut waiting);
            }
            step[block].insts.push(inst);
        }
        step[block].insts.append(&mut waiting);
    }
}

/// Whether an instruction exchanges the halves of a vector.
fn begins_fold(step: &Function, inst: Value) -> bool {
    let (Op::Shuffle(pattern), half) = (step[inst].op, step[inst].ty.lanes / 2) else { return false };
    step.patterns[pattern].iter().zip(0..).all(|(&source, lane)| source == lane ^ half)
}
