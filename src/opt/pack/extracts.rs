//! Takes a wide vector apart through memory, where a load costs less than the two shuffles that reach an upper lane.

use rustc_hash::FxHashMap;

use super::cost::narrowest;
use crate::l0::{Function, Op, Type, Value};
use crate::opt::manager::Context;
use crate::scalar::Scalar;

/// With fewer extracts than this from one vector in one block, the store does not pay.
const MIN_EXTRACTS: usize = 3;

pub fn through_memory(step: &mut Function, context: &mut Context) {
    for block in step.blocks.indices() {
        let mut counts: FxHashMap<Value, usize> = FxHashMap::default();
        for (vector, _) in step[block].insts.iter().filter_map(|&inst| upper_lane(step, inst)) {
            *counts.entry(vector).or_default() += 1;
        }
        let mut slots = FxHashMap::default();
        for inst in std::mem::take(&mut step[block].insts) {
            if let Some((vector, offset)) = upper_lane(step, inst).filter(|(vector, _)| counts[vector] >= MIN_EXTRACTS)
            {
                let slot = *slots.entry(vector).or_insert_with(|| {
                    let slot = context.add_local("lanes", step[vector].ty.size()).at(0);
                    step.append(block, Op::Store(slot), Type::NONE, &[vector], step[inst].origin);
                    slot
                });
                step[inst].op = Op::Load(slot.plus(offset));
                step[inst].args.clear();
            }
            step[block].insts.push(inst);
        }
    }
}

/// The vector that an instruction takes an upper lane from, and that lane's offset in bytes.
fn upper_lane(step: &Function, inst: Value) -> Option<(Value, u32)> {
    let Op::Extract(lane) = step[inst].op else { return None };
    let offset = u32::from(lane) * step[inst].ty.size();
    (offset >= narrowest(step) && step[inst].ty.scalar != Scalar::Bool).then(|| (step[inst].args[0], offset))
}
