//! Records too long for their scalars to wait for their `Emit`, which would take more stack than a call may have. Each
//! is written to the host's buffer as soon as it is known: the room is there, and only the cursor makes it count.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::interface::Slot;
use crate::l0::{Block, Function, Op, RegionId, Value};
use crate::opt::abi::Abi;

/// The scalars of a shorter record fit in a few spill slots.
const MIN_SCALARS: usize = 128;

/// A store of a value to a slot of a stream's next record.
#[derive(Clone, Copy)]
pub struct Write {
    pub stream: RegionId,
    pub slot: Slot,
    pub value: Value,
}

/// Whether an instruction is an `Emit` that leaves its stores to [`schedule`].
pub fn is_long(function: &Function, inst: Value) -> bool {
    let data = &function[inst];
    matches!(data.op, Op::Emit(_)) && data.args.len() > MIN_SCALARS && function.as_constant(data.args[0]) == Some(1)
}

/// The stores of a block's long records, by the instruction that each is to stand before.
pub fn schedule(function: &Function, block: Block, abi: &Abi) -> FxHashMap<Value, SmallVec<[Write; 1]>> {
    let (insts, mut writes) = (&function[block].insts, FxHashMap::<_, SmallVec<_>>::default());
    if !insts.iter().any(|&inst| is_long(function, inst)) {
        return writes;
    }
    // The place after each instruction so far, and after each stream's latest record.
    let (mut after, mut after_record) = (FxHashMap::default(), FxHashMap::default());
    for (place, &inst) in insts.iter().enumerate() {
        after.insert(inst, place + 1);
        let Op::Emit(stream) = function[inst].op else { continue };
        let earliest = after_record.insert(stream, place + 1).unwrap_or(0);
        if is_long(function, inst) {
            for (slot, &value) in abi.output(stream).slots().into_iter().zip(&function[inst].args[1..]) {
                let place = after.get(&value).map_or(earliest, |&known| earliest.max(known));
                writes.entry(insts[place]).or_default().push(Write { stream, slot, value });
            }
        }
    }
    writes
}
